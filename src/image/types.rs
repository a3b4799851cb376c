//! The little that placement needs to know of a C type.

use gimli::DwTag;

use super::Reader;
use super::members::TypeOffset;
use crate::model::{Shape, Type};

/// More links than any real chain of typedefs, qualifiers or origins has.
pub const LONGEST_CHAIN: usize = 256;

type Die<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

#[derive(Clone, Debug)]
pub struct TypeEntry {
    pub offset: TypeOffset,
    tag: DwTag,
    inner: Option<TypeOffset>,
    pub size: Option<u64>,
    is_aligned: bool,
    /// For an array, the product of its dimensions.
    length: Option<u64>,
    is_variable_length: bool,
}

impl TypeEntry {
    /// `inner` is the type that it names, qualifies, points at or is an array of.
    pub fn read(die: &Die, offset: TypeOffset, inner: Option<TypeOffset>) -> Self {
        Self {
            offset,
            // An entry that only leads to a type unit is another name for the type there.
            tag: if die.has_attr(gimli::DW_AT_signature) { gimli::DW_TAG_typedef } else { die.tag() },
            inner,
            size: die.attr(gimli::DW_AT_byte_size).and_then(gimli::Attribute::udata_value),
            is_aligned: die.has_attr(gimli::DW_AT_alignment),
            length: Some(1),
            is_variable_length: false,
        }
    }

    pub fn add_dimension(&mut self, subrange: &Die) {
        let count = length_of(subrange);
        self.length = self.length.zip(count).and_then(|(length, count)| length.checked_mul(count));
        // Even a bound that was optimised away: no variable of automatic duration has an incomplete type.
        self.is_variable_length |= count.is_none();
    }

    /// `None` for a typedef or a qualifier.
    pub fn shape(&self) -> Option<Shape> {
        shape_of(self.tag)
    }

    pub fn qualify(&self, ty: &mut Type) {
        ty.is_over_aligned |= self.is_aligned;
        ty.is_const |= self.tag == gimli::DW_TAG_const_type;
        ty.is_volatile |= self.tag == gimli::DW_TAG_volatile_type;
    }
}

/// The length of one dimension of an array.
pub fn length_of(subrange: &Die) -> Option<u64> {
    let number = |name| subrange.attr(name).and_then(gimli::Attribute::udata_value);
    number(gimli::DW_AT_count).or_else(|| number(gimli::DW_AT_upper_bound)?.checked_add(1))
}

/// `units` holds each unit's types, and all are sorted by offset.
pub fn describe(units: &[&[TypeEntry]], start: Option<TypeOffset>, pointer_size: u64) -> Type {
    // A chain nearly always stays in one unit.
    let mut entries: &[TypeEntry] = &[];
    let mut find = |offset: Option<TypeOffset>| {
        let offset = offset?;
        if entries.last().is_none_or(|last| offset < entries[0].offset || offset > last.offset) {
            entries = units[..units.partition_point(|entries| entries[0].offset <= offset)].last()?;
        }
        Some(&entries[entries.binary_search_by_key(&offset, |entry| entry.offset).ok()?])
    };
    let mut ty = Type::default();
    let (mut is_array, mut length) = (false, Some(1u64));
    for entry in std::iter::successors(find(start), |entry| find(entry.inner)).take(LONGEST_CHAIN) {
        entry.qualify(&mut ty);
        let Some(shape) = entry.shape() else { continue };
        if shape == Shape::Array {
            (is_array, ty.shape) = (true, Shape::Array);
            length = length.zip(entry.length).and_then(|(outer, inner)| outer.checked_mul(inner));
            ty.is_variable_length |= entry.is_variable_length;
            continue;
        }
        let size = entry.size.or((shape == Shape::Pointer).then_some(pointer_size));
        ty.shape = match shape {
            Shape::Pointer if is_array => Shape::PointerArray,
            _ if is_array => Shape::Array,
            _ => shape,
        };
        ty.size = size.zip(length).and_then(|(size, length)| size.checked_mul(length));
        ty.length = length.filter(|_| is_array);
        break;
    }
    ty
}

fn shape_of(tag: DwTag) -> Option<Shape> {
    match tag {
        gimli::DW_TAG_array_type => Some(Shape::Array),
        gimli::DW_TAG_pointer_type => Some(Shape::Pointer),
        gimli::DW_TAG_base_type | gimli::DW_TAG_enumeration_type => Some(Shape::Scalar),
        gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type | gimli::DW_TAG_class_type => Some(Shape::Record),
        _ => None,
    }
}

pub fn is_type(tag: DwTag) -> bool {
    shape_of(tag).is_some()
        || matches!(
            tag,
            gimli::DW_TAG_atomic_type
                | gimli::DW_TAG_const_type
                | gimli::DW_TAG_restrict_type
                | gimli::DW_TAG_typedef
                | gimli::DW_TAG_volatile_type
        )
}
