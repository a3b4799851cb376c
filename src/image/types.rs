//! The little that placement needs to know of a C type.

use gimli::DwTag;

use crate::model::{Shape, Type};

/// More links than any real chain of typedefs, qualifiers or origins has.
pub const LONGEST_CHAIN: usize = 256;

#[derive(Clone, Debug)]
pub struct TypeEntry {
    pub offset: usize,
    pub tag: DwTag,
    pub inner: Option<usize>,
    pub size: Option<u64>,
    pub is_aligned: bool,
    /// For an array, the product of its dimensions.
    pub length: Option<u64>,
    pub is_variable_length: bool,
}

/// `units` holds each unit's types, and all are sorted by offset.
pub fn describe(units: &[&[TypeEntry]], start: Option<usize>, pointer_size: u64) -> Type {
    let find = |offset: Option<usize>| {
        let offset = offset?;
        let entries = units[..units.partition_point(|entries| entries[0].offset <= offset)].last()?;
        Some(&entries[entries.binary_search_by_key(&offset, |entry| entry.offset).ok()?])
    };
    let mut ty = Type::default();
    let (mut is_array, mut length) = (false, Some(1u64));
    for entry in std::iter::successors(find(start), |entry| find(entry.inner)).take(LONGEST_CHAIN) {
        ty.is_over_aligned |= entry.is_aligned;
        ty.is_const |= entry.tag == gimli::DW_TAG_const_type;
        ty.is_volatile |= entry.tag == gimli::DW_TAG_volatile_type;
        let (shape, size) = match entry.tag {
            gimli::DW_TAG_array_type => {
                (is_array, ty.shape) = (true, Shape::Array);
                length = length.zip(entry.length).and_then(|(outer, inner)| outer.checked_mul(inner));
                ty.is_variable_length |= entry.is_variable_length;
                continue;
            }
            gimli::DW_TAG_pointer_type if is_array => (Shape::PointerArray, entry.size.or(Some(pointer_size))),
            gimli::DW_TAG_pointer_type => (Shape::Pointer, entry.size.or(Some(pointer_size))),
            gimli::DW_TAG_base_type | gimli::DW_TAG_enumeration_type => (Shape::Scalar, entry.size),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type | gimli::DW_TAG_class_type => {
                (Shape::Record, entry.size)
            }
            _ => continue,
        };
        ty.shape = if is_array && shape != Shape::PointerArray { Shape::Array } else { shape };
        ty.size = size.zip(length).and_then(|(size, length)| size.checked_mul(length));
        ty.length = length.filter(|_| is_array);
        break;
    }
    ty
}

pub fn is_type(tag: DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_array_type
            | gimli::DW_TAG_atomic_type
            | gimli::DW_TAG_base_type
            | gimli::DW_TAG_class_type
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_enumeration_type
            | gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_restrict_type
            | gimli::DW_TAG_structure_type
            | gimli::DW_TAG_typedef
            | gimli::DW_TAG_union_type
            | gimli::DW_TAG_volatile_type
    )
}
