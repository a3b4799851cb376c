//! What the compiler says when it builds the same code again and is asked for more.

use rustc_hash::FxHashMap;

use super::declared::Declared;
use crate::image::{Facts, Locations, Record};
use crate::model::{Name, Shape, UnitId};

/// Evidence from a build whose machine code is that of the image under test.
pub struct SecondBuild {
    /// Its debug information gives every stack slot. Namesakes at one position have several entries.
    locations: FxHashMap<Position, Vec<Locations>>,
    /// For each function that the compiler merged with an equal one, that one.
    originals: FxHashMap<Name, Name>,
}

type Position = (Option<UnitId>, Name, u32, u32, Name);

fn position(record: &Record) -> Position {
    (record.unit, record.file.clone(), record.line, record.column, record.name.clone())
}

impl SecondBuild {
    /// `merged` holds each merged function with its original.
    pub fn new(facts: &Facts, merged: Vec<(Name, Name)>) -> Self {
        let mut locations = FxHashMap::<_, Vec<_>>::default();
        for record in facts.records.iter().filter(|record| record.storage.is_none()) {
            locations.entry(position(record)).or_default().push(record.locations);
        }
        Self { locations, originals: merged.into_iter().collect() }
    }

    /// Whether a variable has a stack slot. `None` if this build does not show it either.
    pub(super) fn has_slot(&self, declared: Declared) -> Option<bool> {
        let record = declared.record;
        let Some([first, others @ ..]) = self.locations.get(&position(record)).map(Vec::as_slice) else {
            return Some(false);
        };
        // Before version 15, clang may give an array or a struct a slot of another type, and then loses track of it.
        let is_old_clang = declared.unit?.compiler.is_some_and(|compiler| compiler.is_clang() && compiler.major() < 15);
        let may_be_retyped = is_old_clang && !matches!(record.ty.shape, Shape::Scalar | Shape::Pointer);
        // gcc can lose a realigned variable in any build.
        let may_be_realigned = !declared.unit?.is_clang() && record.ty.is_over_aligned;
        let may_be_lost = may_be_retyped && !first.has_value || may_be_realigned && !first.on_stack;
        (!may_be_lost && others.iter().all(|other| other.on_stack == first.on_stack)).then_some(first.on_stack)
    }

    pub(super) fn original_of(&self, function: &str) -> Option<&Name> {
        self.originals.get(function)
    }
}
