//! The memory that one object has in one build.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Place;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub place: Place,
    pub size: Option<u64>,
    /// The index into [`Layout::sections`], and the addresses that it covers there.
    pub extent: Option<(u32, Range<u64>)>,
    /// Its initial bytes are all zero.
    pub is_zero: bool,
    /// Why the place is unknown.
    pub doubt: Option<Box<str>>,
}

impl Storage {
    pub fn at(place: Place, size: Option<u64>) -> Self {
        Self { size: size.filter(|_| place != Place::OptimizedOut), place, ..Self::default() }
    }

    pub fn unknown(doubt: impl Into<Box<str>>) -> Self {
        Self { place: Place::Unknown, doubt: Some(doubt.into()), ..Self::default() }
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Why the place is unknown, if it is.
    pub fn doubt(&self) -> Option<String> {
        self.doubt.as_deref().map(String::from)
    }

    pub fn is_gone(&self) -> bool {
        self.place == Place::OptimizedOut
    }

    /// The storage of an object that lies in several pieces.
    pub fn of_pieces(pieces: impl IntoIterator<Item = Storage>) -> Option<Storage> {
        pieces.into_iter().reduce(|mut whole, piece| match (&mut whole.extent, piece.extent) {
            (Some((section, all)), Some((other, addresses))) if *section == other => {
                *all = all.start.min(addresses.start)..all.end.max(addresses.end);
                whole.size = whole.size.zip(piece.size).map(|(left, right)| left.saturating_add(right));
                whole.is_zero &= piece.is_zero;
                whole
            }
            (None, _) => whole,
            _ => Storage::unknown(format!("the compiler split it between {} and {}", whole.place, piece.place)),
        })
    }
}
