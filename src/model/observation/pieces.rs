//! The code that a function has outside its own body, and the other names of symbols.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Observation;
use crate::model::{Basis, Layout, Name, Object, Place, SectionId, Storage};

/// A clone such as `f.constprop.0`, a part such as `f.cold`, or an inlined copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// The symbol that holds it. For an inlined copy, that of the function that it was inlined into.
    pub symbol: Name,
    pub is_inlined: bool,
    pub section: SectionId,
    /// Those of `symbol`.
    pub addresses: Range<u64>,
}

/// One of several symbols that start at the same address.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alias {
    pub name: Name,
    pub section: SectionId,
    pub address: u64,
}

impl Piece {
    pub fn storage(&self, layout: &Layout) -> Storage {
        let place = Place::Section(layout.sections[self.section].name.clone());
        let size = (!self.is_inlined).then_some(self.addresses.end - self.addresses.start);
        Storage { extent: Some((self.section, self.addresses.clone())), ..Storage::known(place, Basis::Symbol, size) }
    }

    /// `.text in FLASH`.
    pub fn whereabouts(&self, layout: &Layout) -> String {
        let section = &layout.sections[self.section].name;
        match layout.run_region(&self.storage(layout)) {
            Some(region) => format!("{section} in {region}"),
            None => section.to_string(),
        }
    }
}

impl Observation {
    /// The further code of one of [`Self::objects`]. Empty for all but some functions.
    pub fn pieces_of(&self, object: &Object) -> &[Piece] {
        let address = std::ptr::from_ref(object);
        let found = self.pieces.binary_search_by_key(&address, |(id, _)| std::ptr::from_ref(&self.objects[*id]));
        found.map_or(&[], |at| &self.pieces[at].1)
    }
}
