//! Leaves a gap after each static variable, so that the end of one is never the start of the next.
//!
//! With `-fdata-sections` each has a section of its own, and that is made one byte longer.

use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, elf};

/// Sections that are read as a whole, and can have no gaps.
const LISTS: [&str; 8] = [".eh_frame", ".sframe", ".ARM.", ".ctors", ".dtors", ".init", ".fini", ".gcc_except"];

/// Anything but a little-endian ELF file is left as it is.
pub fn pad(object: &mut [u8]) {
    let sizes = match object::FileKind::parse(&*object) {
        Ok(object::FileKind::Elf64) => sizes_to_grow::<elf::FileHeader64<_>>(
            object,
            std::mem::offset_of!(elf::SectionHeader64<Endianness>, sh_size),
        ),
        _ => sizes_to_grow::<elf::FileHeader32<_>>(
            object,
            std::mem::offset_of!(elf::SectionHeader32<Endianness>, sh_size),
        ),
    };
    for (offset, size) in sizes.unwrap_or_default() {
        object[offset..offset + 4].copy_from_slice(&size.to_le_bytes());
    }
}

/// Where in the file each size is kept, and what it should become.
fn sizes_to_grow<Elf: FileHeader<Endian = Endianness>>(object: &[u8], size_field: usize) -> Option<Vec<(usize, u32)>> {
    let header = Elf::parse(object).ok().filter(|header| header.is_little_endian())?;
    let endian = Endianness::Little;
    let (sections, first_header) = (header.sections(endian, object).ok()?, header.e_shoff(endian).into() as usize);
    let mut sizes = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        let (name, flags) = (sections.section_name(endian, section).ok()?, section.sh_flags(endian));
        let holds_variables = matches!(section.sh_type(endian), elf::SHT_PROGBITS | elf::SHT_NOBITS)
            && flags.contains(elf::SHF_ALLOC)
            && !flags.contains(elf::SHF_EXECINSTR)
            && !flags.contains(elf::SHF_MERGE);
        // A program can walk through a section that has no dot in its name, from `__start_NAME`.
        let is_list = !name.starts_with(b".") || LISTS.iter().any(|list| name.starts_with(list.as_bytes()));
        let size: u64 = section.sh_size(endian).into();
        if holds_variables && !is_list && size > 0 {
            let offset = first_header + index * size_of::<Elf::SectionHeader>() + size_field;
            sizes.extend(u32::try_from(size + 1).map(|size| (offset, size)));
        }
    }
    Some(sizes)
}
