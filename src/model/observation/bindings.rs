//! Which objects each statement declares or holds.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::model::{Name, Object, ObjectId, Observation};

/// A statement of a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spot {
    pub statement: u32,
    pub file: Name,
}

/// By file first, so that the look-ups for one file stay in one part of a large table.
impl Ord for Spot {
    fn cmp(&self, other: &Self) -> Ordering {
        // Equal names mostly share their memory, which `==` notices and `cmp` does not.
        if self.file == other.file { self.statement.cmp(&other.statement) } else { self.file.cmp(&other.file) }
    }
}

impl PartialOrd for Spot {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Binding {
    pub spot: Spot,
    /// The byte at which the statement names the object, or calls the macro that does.
    pub offset: u32,
    pub object: ObjectId,
}

/// Each file's part of [`Observation::bindings`]. It is built on first use.
#[derive(Debug, Default)]
pub struct BindingsByFile(OnceLock<FxHashMap<Name, Range<usize>>>);

/// A copy starts empty, as its bindings may be changed.
impl Clone for BindingsByFile {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Observation {
    /// The objects that a statement names in these bytes, each with its offset.
    pub fn within(&self, spot: &Spot, bytes: Range<u32>) -> impl Iterator<Item = (u32, &Object)> + use<'_> {
        let (all, statement) = (self.bindings_in(&spot.file), spot.statement);
        let first = all.partition_point(|binding| (binding.spot.statement, binding.offset) < (statement, bytes.start));
        all[first..]
            .iter()
            .take_while(move |binding| binding.spot.statement == statement && binding.offset < bytes.end)
            .map(|binding| (binding.offset, &self.objects[binding.object]))
    }

    /// The objects that a statement declares or holds.
    pub fn at(&self, spot: &Spot) -> impl Iterator<Item = &Object> + use<'_> {
        self.within(spot, 0..u32::MAX).map(|(_, object)| object)
    }

    fn bindings_in(&self, file: &Name) -> &[Binding] {
        let by_file = self.bindings_by_file.0.get_or_init(|| {
            let mut end = 0;
            let part = |run: &[Binding]| {
                end += run.len();
                (run[0].spot.file.clone(), end - run.len()..end)
            };
            self.bindings.chunk_by(|left, right| left.spot.file == right.spot.file).map(part).collect()
        });
        by_file.get(file).map_or(&[], |part| &self.bindings[part.clone()])
    }

    pub(super) fn sort_bindings(&mut self) {
        self.bindings.par_sort();
        self.bindings.dedup();
        self.bindings_by_file = BindingsByFile::default();
    }
}
