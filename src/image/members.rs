//! The members and elements of a type. They are read only when asked for, as few claims name one.

use gimli::{AttributeValue, DebugInfoOffset, UnitOffset, UnitRef};
use rustc_hash::FxHashMap;

use super::types::{self, LONGEST_CHAIN, TypeEntry};
use super::{Image, Reader};
use crate::model::{Field, Inside, Shape, Type, TypeId, Types};

/// Where a type is described, from the start of `.debug_info`.
pub type TypeOffset = usize;

impl Image<'_> {
    /// A table of these types, and the entry of each that can be read.
    pub fn types(&self, mut wanted: Vec<TypeOffset>) -> (Types, FxHashMap<TypeOffset, TypeId>) {
        wanted.sort_unstable();
        wanted.dedup();
        let (mut table, mut ids) = (Types::default(), FxHashMap::default());
        let dwarf = self.dwarf();
        for header in dwarf.units().map_while(Result::ok) {
            let later = &wanted[wanted.partition_point(|&offset| offset < header.offset().0)..];
            let own: Vec<_> = later.iter().map_while(|&at| DebugInfoOffset(at).to_unit_offset(&header)).collect();
            let Some(Ok(unit)) = (!own.is_empty()).then(|| dwarf.unit(header)) else { continue };
            let unit = unit.unit_ref(&dwarf);
            let mut reader = TypeReader { unit, table: &mut table, ids: &mut ids, pointer_size: self.pointer_size() };
            for offset in own {
                reader.read(offset, 0);
            }
        }
        (table, ids)
    }
}

type Die<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

struct TypeReader<'a, 'u> {
    unit: UnitRef<'u, Reader<'a>>,
    table: &'u mut Types,
    ids: &'u mut FxHashMap<TypeOffset, TypeId>,
    pointer_size: u64,
}

impl<'a> TypeReader<'a, '_> {
    fn read(&mut self, offset: UnitOffset, depth: usize) -> Option<TypeId> {
        let key = self.unit.header.offset().0 + offset.0;
        if let Some(&id) = self.ids.get(&key) {
            return Some(id);
        }
        let die = self.unit.entry(offset).ok().filter(|_| depth < LONGEST_CHAIN)?;
        let entry = TypeEntry::read(&die, key, None);
        let id = match entry.shape() {
            Some(Shape::Array) => self.array(&die, depth)?,
            Some(shape) => {
                let size = entry.size.or((shape == Shape::Pointer).then_some(self.pointer_size));
                let inside = if shape == Shape::Record { self.fields(&die, depth)? } else { Inside::Nothing };
                self.table.add(Type { shape, size, ..Type::default() }, inside)
            }
            // A typedef or a qualifier.
            None => {
                let inner = self.type_of(&die, depth)?;
                let (mut ty, inside) = self.table.get(inner).clone();
                entry.qualify(&mut ty);
                self.table.add(ty, inside)
            }
        };
        self.ids.insert(key, id);
        Some(id)
    }

    fn type_of(&mut self, die: &Die<'a>, depth: usize) -> Option<TypeId> {
        let AttributeValue::UnitRef(offset) = die.attr_value(gimli::DW_AT_type)? else { return None };
        self.read(offset, depth + 1)
    }

    fn children(&self, die: &Die<'a>, tag: gimli::DwTag) -> Option<Vec<Die<'a>>> {
        let mut tree = self.unit.entries_tree(Some(die.offset())).ok()?;
        let mut children = tree.root().ok()?.children();
        let mut found = Vec::new();
        while let Some(child) = children.next().ok()? {
            if child.entry().tag() == tag {
                found.push(child.entry().clone());
            }
        }
        Some(found)
    }

    /// `int a[2][3]` becomes an array of 2 arrays of 3.
    fn array(&mut self, die: &Die<'a>, depth: usize) -> Option<TypeId> {
        let mut element = self.type_of(die, depth)?;
        for dimension in self.children(die, gimli::DW_TAG_subrange_type)?.iter().rev() {
            let (inner, length) = (self.table.get(element).0, types::length_of(dimension));
            let is_array = matches!(inner.shape, Shape::Array | Shape::PointerArray);
            let holds_pointers = matches!(inner.shape, Shape::Pointer | Shape::PointerArray);
            let times = |each: Option<u64>| each?.checked_mul(length?);
            let ty = Type {
                shape: if holds_pointers { Shape::PointerArray } else { Shape::Array },
                size: times(inner.size),
                length: if is_array { times(inner.length) } else { length },
                ..inner
            };
            element = self.table.add(ty, Inside::Elements { element, length });
        }
        Some(element)
    }

    fn fields(&mut self, die: &Die<'a>, depth: usize) -> Option<Inside> {
        // The members of a struct that is only declared here are in a type unit or another file.
        if die.has_attr(gimli::DW_AT_declaration) || die.has_attr(gimli::DW_AT_signature) {
            return None;
        }
        let mut fields = Vec::new();
        for member in self.children(die, gimli::DW_TAG_member)? {
            let name = member.attr_value(gimli::DW_AT_name).and_then(|name| self.unit.attr_string(name).ok());
            let offset = if member.has_attr(gimli::DW_AT_bit_size) { None } else { Some(self.offset_of(&member)?) };
            let ty = self.type_of(&member, depth)?;
            fields.push(Field { name: name.map(|name| name.to_string_lossy().into()), offset, ty });
        }
        Some(Inside::Fields(fields))
    }

    /// A member of a union has no location, and DWARF 2 writes one as an expression.
    fn offset_of(&self, member: &Die<'a>) -> Option<u64> {
        let Some(location) = member.attr(gimli::DW_AT_data_member_location) else { return Some(0) };
        location.udata_value().or_else(|| {
            match location.exprloc_value()?.operations(self.unit.encoding()).next().ok()?? {
                gimli::Operation::PlusConstant { value } => Some(value),
                _ => None,
            }
        })
    }
}
