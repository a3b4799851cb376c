//! What one build shows of one subject.

use crate::bind::{Claimed, Subject};
use crate::claim::{Aspect, Referent};
use crate::model::{Confirmed, Duration, Level, Object, Observation, Pointee, Sighting, Storage};
use crate::syntax::Source;

pub const NOT_A_POINTER: &str = "not a pointer";

pub struct Evidence<'a> {
    pub observation: &'a Observation,
    /// More than one where a header leaves a copy in each unit.
    objects: Vec<&'a Object>,
    sightings: &'a [Sighting],
    /// Why nothing can be said of it at all.
    doubt: Option<String>,
    confirmed: Confirmed,
    is_expression: bool,
}

/// One thing that a term is compared with. A pointer that is reached often may have several.
pub enum Thing<'a> {
    Memory(Memory<'a>),
    /// The pointer points at nothing: what was found, and why that is so.
    Fault(&'static str, &'static str),
    Doubt(String),
}

#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub storage: &'a Storage,
    pub duration: Option<Duration>,
    pub object: Option<&'a Object>,
    /// What to call it, if it is a pointee.
    pub name: Option<&'a str>,
}

impl<'a> Evidence<'a> {
    pub fn of(claimed: &Claimed, source: &Source, observation: &'a Observation) -> Self {
        let stale = observation.staleness(&source.key);
        let objects = claimed.subject.objects(observation);
        Self {
            observation,
            confirmed: objects.iter().map(|object| object.confirmed()).min().unwrap_or_default(),
            objects,
            sightings: observation.sightings_of(&source.spot(claimed.statement), &claimed.name),
            doubt: stale
                .map(|how| format!("the source has changed since the image was built ({how}); rebuild the image")),
            is_expression: claimed.subject == Subject::Expression,
        }
    }

    pub fn of_object(object: &'a Object, observation: &'a Observation) -> Self {
        let confirmed = Confirmed::Everything;
        Self { observation, objects: vec![object], sightings: &[], doubt: None, confirmed, is_expression: false }
    }

    /// Whether the image is known to reflect the text on which this aspect depends.
    pub fn is_current(&self, aspect: Aspect) -> bool {
        self.confirmed
            >= match aspect {
                _ if aspect.referent() != Referent::Object => Confirmed::Everything,
                Aspect::Size(_) => Confirmed::PlaceAndSize,
                _ => Confirmed::Place,
            }
    }

    pub fn level(&self) -> Option<Level> {
        self.observation.cell.as_ref().map(|cell| cell.level).or_else(|| self.objects.first()?.level)
    }

    /// Empty if this build does not have the subject.
    pub fn things(&self, referent: Referent) -> Vec<Thing<'a>> {
        let doubt = |why: &str| vec![Thing::Doubt(why.into())];
        let of_object = |object: &'a Object, name| Memory {
            storage: &object.storage,
            duration: object.duration,
            object: Some(object),
            name,
        };
        let pointee = |pointee: &'a Pointee| match pointee {
            Pointee::Object(index) => {
                let object = &self.observation.objects[*index as usize];
                of_object(object, Some(&object.name)).into()
            }
            Pointee::Unnamed { what, duration, storage } => {
                Memory { storage, duration: Some(*duration), object: None, name: Some(what) }.into()
            }
            Pointee::Null => Thing::Fault("null", "the pointer is null there"),
            Pointee::Dangling => Thing::Fault(
                "dangling",
                "the pointer is dangling: its block was freed, or its variable's scope has ended",
            ),
            Pointee::NotAPointer => Thing::Fault(NOT_A_POINTER, "it is not a pointer"),
            Pointee::Unknown(why) => Thing::Doubt(why.clone()),
        };
        match (&self.doubt, referent) {
            (Some(why), _) => doubt(why),
            _ if self.objects.is_empty() && !self.is_expression => Vec::new(),
            (_, Referent::Pointee) if self.sightings.is_empty() && self.observation.cell.is_none() => {
                doubt("it takes a run to see this, and with --elf nothing runs")
            }
            (_, Referent::Pointee) if self.sightings.is_empty() => doubt("the build shows no value for this pointer"),
            (_, Referent::Pointee) => {
                self.sightings.iter().flat_map(|sighting| &sighting.pointees).map(pointee).collect()
            }
            _ if self.is_expression => doubt("the left side is not a variable; for what it points at, write `->`"),
            _ => self.objects.iter().map(|object| of_object(object, None).into()).collect(),
        }
    }
}

impl<'a> From<Memory<'a>> for Thing<'a> {
    fn from(memory: Memory<'a>) -> Self {
        memory.storage.doubt().map_or(Self::Memory(memory), Self::Doubt)
    }
}
