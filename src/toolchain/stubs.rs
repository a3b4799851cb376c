//! Stand-ins for what a snippet uses and does not define.
//!
//! Linkers differ in which undefined symbols they can be told to ignore: from 2.44 on, GNU ld for ARM takes no
//! undefined call. So each one is defined, with no size, for the link, and is made undefined again in the image.

use anyhow::{Context, Result};
use object::write::{self, StandardSection, SymbolSection};
use object::{
    Architecture, BinaryFormat, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};
use rustc_hash::FxHashSet;

use crate::support::groups::distinct;

/// The symbols that these object files need and that none of them defines.
pub fn missing_from(code: &[Vec<u8>]) -> Result<Vec<String>> {
    let objects = parsed(code)?;
    let globals = || objects.iter().flat_map(|file| file.symbols()).filter(ObjectSymbol::is_global);
    let defined: FxHashSet<&str> =
        globals().filter(|symbol| !symbol.is_undefined()).flat_map(|symbol| symbol.name()).collect();
    let needed = globals().filter(|symbol| symbol.is_undefined() && !symbol.is_weak()).flat_map(|symbol| symbol.name());
    Ok(distinct(needed.filter(|name| !defined.contains(name) && !is_made_by_linker(name)).map(String::from)))
}

/// Whether they define a name such as `_start`, which C keeps for the system. One with a `.` is the compiler's own.
pub fn defines_reserved_name(code: &[Vec<u8>]) -> bool {
    let is_reserved = |name: &str| name.starts_with('_') && !name.contains('.');
    parsed(code)
        .iter()
        .flatten()
        .flat_map(|file| file.symbols())
        .any(|symbol| symbol.is_global() && !symbol.is_undefined() && symbol.name().is_ok_and(is_reserved))
}

fn parsed(code: &[Vec<u8>]) -> object::Result<Vec<object::File<'_>>> {
    code.iter().map(|bytes| object::File::parse(&bytes[..])).collect()
}

/// Those of the default linker scripts. A stub would take their place.
fn is_made_by_linker(name: &str) -> bool {
    const NAMES: [&str; 11] = [
        "GLOBAL_OFFSET_TABLE",
        "DYNAMIC",
        "global_pointer$",
        "executable_start",
        "ehdr_start",
        "etext",
        "data_start",
        "edata",
        "bss_start",
        "bss_end",
        "end",
    ];
    NAMES.contains(&name.trim_matches('_'))
        || ["__start_", "__stop_", "__preinit_array_", "__init_array_", "__fini_array_"]
            .iter()
            .any(|start| name.starts_with(start))
}

/// An object file that defines `names` weakly, for the same machine as the object files in `code`.
pub fn object_defining(names: &[String], code: &[Vec<u8>]) -> Result<Vec<u8>> {
    let users = parsed(code)?;
    let model = users.first().context("the program does not link, and the linker kept no object code")?;
    let mut stubs = write::Object::new(BinaryFormat::Elf, model.architecture(), model.endianness());
    stubs.flags = model.flags();
    // Without this note, the linker would make the stack executable.
    if model.section_by_name(".note.GNU-stack").is_some() {
        stubs.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    }
    let symbols = users.iter().flat_map(|file| file.symbols()).filter(|symbol| symbol.is_undefined());
    let thread_locals: FxHashSet<&str> =
        symbols.filter(|symbol| symbol.kind() == SymbolKind::Tls).flat_map(|symbol| symbol.name()).collect();
    for name in names {
        let (kind, section) = match thread_locals.contains(name.as_str()) {
            true => (SymbolKind::Tls, stubs.section_id(StandardSection::UninitializedTls)),
            false => (SymbolKind::Text, stubs.section_id(StandardSection::Text)),
        };
        // A thread-local needs a block to lie in. AArch64 loads only from aligned addresses.
        let offset = match kind {
            SymbolKind::Tls => stubs.append_section_bss(section, 1, 1),
            _ => stubs.append_section_data(
                section,
                &[],
                if model.architecture() == Architecture::Aarch64 { 16 } else { 2 },
            ),
        };
        // On ARM an odd address marks Thumb code, which is all that a Cortex-M can call.
        let thumb_bit = u64::from(kind == SymbolKind::Text && model.architecture() == Architecture::Arm);
        stubs.add_symbol(write::Symbol {
            name: name.clone().into(),
            value: offset | thumb_bit,
            size: 0,
            kind,
            scope: SymbolScope::Dynamic,
            weak: true,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        });
    }
    Ok(stubs.write()?)
}

/// Makes the stubs undefined in a linked image's symbol table, so that nothing is found to lie at them.
pub fn undefine(image: &mut [u8], names: &[String]) -> Result<()> {
    let names: FxHashSet<&str> = names.iter().map(String::as_str).collect();
    let elf = object::File::parse(&*image)?;
    let Some((table, _)) = elf.section_by_name(".symtab").and_then(|table| table.file_range()) else { return Ok(()) };
    // The size of `Elf64_Sym` or `Elf32_Sym`, and the offset of its `st_shndx`.
    let (entry_size, section_field) = if elf.is_64() { (24, 6) } else { (16, 14) };
    let stubs =
        elf.symbols().filter(|symbol| symbol.size() == 0 && symbol.name().is_ok_and(|name| names.contains(name)));
    let fields: Vec<usize> =
        stubs.map(|symbol| table as usize + symbol.index().0 * entry_size + section_field).collect();
    for field in fields {
        image[field..field + 2].fill(0);
    }
    Ok(())
}
