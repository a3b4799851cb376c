//! Leaves a gap after each static variable, so that the end of one is never the start of the next.
//!
//! With `-fdata-sections` each has a section of its own, and that is made one byte longer.

use std::mem::offset_of;
use std::ops::Range;

use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, elf};

/// Sections that are read as a whole, and can have no gaps.
const LISTS: [&str; 8] = [".eh_frame", ".sframe", ".ARM.", ".ctors", ".dtors", ".init", ".fini", ".gcc_except"];

/// A section to make longer.
struct Growing {
    /// Where its header is in the file.
    header: usize,
    size: u32,
    /// Where its bytes are in the file. `.bss` has none.
    bytes: Option<Range<usize>>,
}

/// Anything but a little-endian ELF file is left as it is.
pub fn pad(object: &mut Vec<u8>) {
    type Header32 = elf::SectionHeader32<Endianness>;
    type Header64 = elf::SectionHeader64<Endianness>;
    let (sections, offset_field, size_field) = match object::FileKind::parse(&object[..]) {
        Ok(object::FileKind::Elf64) => {
            (to_grow::<elf::FileHeader64<_>>(object), offset_of!(Header64, sh_offset), offset_of!(Header64, sh_size))
        }
        _ => (to_grow::<elf::FileHeader32<_>>(object), offset_of!(Header32, sh_offset), offset_of!(Header32, sh_size)),
    };
    // The upper half of a 64-bit field is zero, and stays so.
    let set =
        |object: &mut [u8], field: usize, value: u32| object[field..field + 4].copy_from_slice(&value.to_le_bytes());
    for section in sections.unwrap_or_default() {
        set(object, section.header + size_field, section.size + 1);
        // gold refuses sections that overlap in the file, so the longer one goes at the end.
        if let Some(bytes) = section.bytes {
            let start = object.len().next_multiple_of(8);
            object.resize(start, 0);
            object.extend_from_within(bytes);
            object.push(0);
            set(object, section.header + offset_field, start as u32);
        }
    }
}

fn to_grow<Elf: FileHeader<Endian = Endianness>>(object: &[u8]) -> Option<Vec<Growing>> {
    let header = Elf::parse(object).ok().filter(|header| header.is_little_endian())?;
    let endian = Endianness::Little;
    let (sections, first_header) = (header.sections(endian, object).ok()?, header.e_shoff(endian).into() as usize);
    let mut growing = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        let (name, flags) = (sections.section_name(endian, section).ok()?, section.sh_flags(endian));
        let holds_variables = matches!(section.sh_type(endian), elf::SHT_PROGBITS | elf::SHT_NOBITS)
            && flags.contains(elf::SHF_ALLOC)
            && !flags.contains(elf::SHF_EXECINSTR)
            && !flags.contains(elf::SHF_MERGE);
        // A program can walk through a section that has no dot in its name, from `__start_NAME`.
        let is_list = !name.starts_with(b".") || LISTS.iter().any(|list| name.starts_with(list.as_bytes()));
        let size = i32::try_from(section.sh_size(endian).into()).ok()? as u32;
        if holds_variables && !is_list && size > 0 {
            let bytes = section.file_range(endian).map(|(start, size)| start as usize..(start + size) as usize);
            growing.push(Growing { header: first_header + index * size_of::<Elf::SectionHeader>(), size, bytes });
        }
    }
    Some(growing)
}
