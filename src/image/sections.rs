//! The sections that take memory, with what the program headers say of them.

use anyhow::{Context, Result, bail};
use object::elf;
use object::read::elf::{ElfFile, FileHeader, ProgramHeader, SectionHeader};

use super::Symbol;
use crate::model::{Section, SectionId, covers};

#[derive(Default)]
pub struct SectionTable<'a> {
    pub sections: Vec<Section>,
    pub contents: Vec<&'a [u8]>,
    /// For each section header, its index in `sections`.
    pub by_header: Vec<Option<SectionId>>,
    /// The address of the thread-local template, from which TLS symbols count.
    pub tls_base: u64,
}

pub fn read<'a>(file: &object::File<'a>) -> Result<SectionTable<'a>> {
    let table = match file {
        object::File::Elf32(file) => read_from(file),
        object::File::Elf64(file) => read_from(file),
        _ => bail!("it is not an ELF file"),
    };
    table.context("its section headers are truncated or damaged")
}

/// GNU ld for ARM marks a section read-only when it adds a veneer to it, even `.data` with a function in it.
pub fn restore_writability(sections: &mut [Section], symbols: &[Symbol]) {
    for (id, section) in SectionId::all().zip(sections) {
        let own = || symbols.iter().filter(|symbol| symbol.section == id);
        if !section.is_writable
            && section.is_code
            && section.is_relocated()
            && own().any(|symbol| symbol.is_function && symbol.name.ends_with("_veneer"))
            && own().any(|symbol| !symbol.is_function && symbol.size > 0)
        {
            (section.is_writable, section.permissions) = (true, "rwx".into());
        }
    }
}

fn read_from<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>) -> Result<SectionTable<'a>> {
    let endian = file.endian();
    let segments = |kind| file.elf_program_headers().iter().filter(move |segment| segment.p_type(endian) == kind);
    let span = |start: u64, length: u64| start..start.saturating_add(length);
    let in_memory = |segment: &Elf::ProgramHeader| span(segment.p_vaddr(endian).into(), segment.p_memsz(endian).into());
    let mut table = SectionTable {
        tls_base: segments(elf::PT_TLS).map(|tls| tls.p_vaddr(endian).into()).next().unwrap_or(0),
        ..Default::default()
    };
    // The gABI leaves physical addresses unspecified, and some linkers write 0 for all. binutils ignores those too.
    let has_load_addresses = segments(elf::PT_LOAD).count() == 1
        || segments(elf::PT_LOAD).any(|segment| segment.p_paddr(endian).into() != 0);
    for header in file.elf_section_table().iter() {
        let flags = header.sh_flags(endian);
        if !flags.contains(elf::SHF_ALLOC) {
            table.by_header.push(None);
            continue;
        }
        let addresses = span(header.sh_addr(endian).into(), header.sh_size(endian).into());
        let in_file = header.file_range(endian).map(|(offset, size)| span(offset, size));
        // Overlays share addresses, so only the file offset tells their segments apart.
        let segment = segments(elf::PT_LOAD).find(|segment| {
            let (offset, size) = segment.file_range(endian);
            covers(&in_memory(segment), &addresses)
                && in_file.as_ref().is_none_or(|bytes| covers(&span(offset, size), bytes))
        });
        let load = in_file.map(|bytes| match segment.filter(|_| has_load_addresses) {
            Some(segment) => segment.p_paddr(endian).into().wrapping_add(bytes.start - segment.p_offset(endian).into()),
            None => addresses.start,
        });
        let (is_writable, is_code) = (flags.contains(elf::SHF_WRITE), flags.contains(elf::SHF_EXECINSTR));
        let is_thread_local = flags.contains(elf::SHF_TLS);
        // The template may be protected; each thread's copy of it is not.
        let is_relro =
            !is_thread_local && segments(elf::PT_GNU_RELRO).any(|relro| covers(&in_memory(relro), &addresses));
        let (may_write, may_execute) = segment.map_or((is_writable, is_code), |segment| {
            (segment.p_flags(endian).contains(elf::PF_W), segment.p_flags(endian).contains(elf::PF_X))
        });
        let name = file.elf_section_table().section_name(endian, header)?;
        table.by_header.push(Some(SectionId::new(table.sections.len())));
        table.contents.push(header.data(endian, file.data())?);
        table.sections.push(Section {
            name: String::from_utf8_lossy(name).into(),
            permissions: ["r--", "r-x", "rw-", "rwx"]
                [usize::from(may_write && !is_relro) * 2 + usize::from(may_execute)]
            .into(),
            addresses,
            load,
            is_writable,
            is_code,
            is_thread_local,
            is_relro,
        });
    }
    Ok(table)
}
