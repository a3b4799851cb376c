//! What pointers point at.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Duration, Name, ObjectId, Observation, Place, Spot, Storage};

/// Everything that one pointer pointed at, right after one statement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub spot: Spot,
    pub pointer: Name,
    pub pointees: Vec<Pointee>,
    /// For each [`Pointee::Object`] where it is known: the lowest and the highest offset into that object.
    /// The pointer really had both.
    pub offsets: Vec<(ObjectId, RangeInclusive<u64>)>,
    /// It takes a run to see, and `--no-run` forbade one.
    pub skipped: bool,
}

impl Sighting {
    /// The offsets at which it pointed into the object with this index.
    pub fn offsets_in(&self, object: ObjectId) -> Option<RangeInclusive<u64>> {
        self.offsets.iter().find(|(index, _)| *index == object).map(|(_, offsets)| offsets.clone())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pointee {
    Object(ObjectId),
    /// Memory that the user gave no name: a heap block, `alloca`, a library's variable.
    Unnamed {
        what: Name,
        duration: Duration,
        storage: Storage,
    },
    /// The pointer itself has no memory in this build, so it has no value. `storage` says how that is known.
    Valueless {
        duration: Duration,
        storage: Storage,
    },
    Null,
    Dangling,
    NotAPointer,
    Unknown(String),
}

impl Pointee {
    /// Something in a shared library, or in memory from `mmap`.
    pub fn mapping() -> Self {
        let storage = Storage::at(Place::Mapping, None);
        Self::Unnamed { what: "a shared library or an `mmap`".into(), duration: Duration::Static, storage }
    }
}

impl Observation {
    /// The storage and duration of a pointee that is real memory.
    pub fn memory_of<'a>(&'a self, pointee: &'a Pointee) -> Option<(&'a Storage, Option<Duration>)> {
        match pointee {
            Pointee::Object(index) => {
                let object = &self.objects[*index];
                Some((&object.storage, object.duration))
            }
            Pointee::Unnamed { storage, duration, .. } | Pointee::Valueless { storage, duration } => {
                Some((storage, Some(*duration)))
            }
            _ => None,
        }
    }

    /// A pointee's place, or what is wrong with the pointer.
    pub fn place_of<'a>(&'a self, pointee: &'a Pointee) -> &'a str {
        match (self.memory_of(pointee), pointee) {
            (Some((storage, _)), _) => storage.place().as_str(),
            (_, Pointee::Null) => "null",
            (_, Pointee::Dangling) => "dangling",
            _ => "unknown",
        }
    }
}
