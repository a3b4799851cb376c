//! The types that `-fdebug-types-section` moves into units of their own, which others name by a signature.

use anyhow::Result;
use gimli::{AttributeValue, DebugTypeSignature, Section as _, UnitHeader, UnitType};
use rustc_hash::FxHashMap;

use super::Reader;
use super::members::TypeOffset;

#[derive(Default)]
pub struct TypeUnits<'a> {
    /// Each unit, and the offset from which its entries count.
    pub headers: Vec<(UnitHeader<Reader<'a>>, TypeOffset)>,
    offsets: FxHashMap<DebugTypeSignature, TypeOffset>,
}

impl<'a> TypeUnits<'a> {
    /// Takes DWARF 5's out of `headers`. DWARF 4 has them in `.debug_types`, which is counted as following `.debug_info`.
    pub fn take(dwarf: &gimli::Dwarf<Reader<'a>>, headers: &mut Vec<UnitHeader<Reader<'a>>>) -> Result<Self> {
        let mut units = Self::default();
        headers.retain(|header| !units.add(*header, header.offset().0));
        for header in dwarf.type_units() {
            let header = header?;
            units.add(header, dwarf.debug_info.reader().len() + header.offset().0);
        }
        Ok(units)
    }

    fn add(&mut self, header: UnitHeader<Reader<'a>>, base: TypeOffset) -> bool {
        let UnitType::Type { type_signature, type_offset } = header.type_() else { return false };
        self.offsets.insert(type_signature, base.wrapping_add(type_offset.0));
        self.headers.push((header, base));
        true
    }

    /// Where an attribute leads, in a unit whose entries count from `base`.
    pub fn follow(&self, value: AttributeValue<Reader>, base: usize) -> Option<usize> {
        match value {
            AttributeValue::UnitRef(offset) => Some(base.wrapping_add(offset.0)),
            AttributeValue::DebugInfoRef(offset) => Some(offset.0),
            AttributeValue::DebugTypesRef(signature) => self.offsets.get(&signature).copied(),
            _ => None,
        }
    }
}
