//! ELF, DWARF and link maps, to facts about an image. Knows no sources and no claims.
//!
//! The path is: declaration, all its debug entries, its own symbol, that symbol's section.

mod account;
mod arch;
mod calls;
mod entries;
mod facts;
mod frames;
mod graph;
mod inputs;
mod lines;
mod location;
mod map;
mod members;
mod pointers;
mod provenance;
mod references;
mod resolve;
mod sections;
mod stack;
mod startup;
mod symbols;
mod type_units;
mod types;

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use object::{Object as _, ObjectKind, ObjectSection, ObjectSymbol as _, SymbolKind};

pub use calls::{Call, Line};
pub use facts::{Facts, Locations, Loose, Owner, Owners, Record, Unit};
pub use lines::LineTable;
pub use map::{LinkMap, MapError};
pub use members::TypeOffset;
pub use pointers::PointerValue;
pub use provenance::Provenance;
pub use references::{References, StoredString, Use};
pub use resolve::{Functions, Scope};
pub use startup::Boundaries;
pub use symbols::{Symbol, base_of};

use crate::model::{Basis, Place, Section, SectionId, Storage};

pub const LARGEST_IMAGE_MIB: u64 = 2048;
const LARGEST_DEBUG_DATA_MIB: u64 = 1024;

type Reader<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;

/// A linked ELF file.
pub struct Image<'a> {
    elf: object::File<'a>,
    pub sections: Vec<Section>,
    /// The file's bytes for each of `sections`.
    contents: Vec<&'a [u8]>,
    symbols: symbols::Symbols<'a>,
    debug: gimli::DwarfSections<Cow<'a, [u8]>>,
    relocations: std::sync::OnceLock<pointers::DynamicRelocations>,
}

/// Whether these bytes are an object file with no function and no variable.
pub fn defines_nothing(bytes: &[u8]) -> bool {
    object::File::parse(bytes).is_ok_and(|file| file.symbols().all(|symbol| symbol.kind() == SymbolKind::File))
}

impl<'a> Image<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        ensure!(!bytes.starts_with(b"!<arch>"), "it is an archive of object files, not a linked image");
        ensure!(bytes.starts_with(b"\x7fELF"), "it is not an ELF file; pass the linker's output, not a .bin or .hex");
        let elf = object::File::parse(bytes).context("it is truncated or damaged")?;
        match elf.kind() {
            ObjectKind::Executable | ObjectKind::Dynamic => {}
            ObjectKind::Relocatable => {
                bail!("it is an object file, not a linked image; only the linker decides where things go")
            }
            _ => bail!("it is no executable or shared library"),
        }
        ensure!(
            elf.symbol_table().is_some(),
            "it is stripped: it has no symbol table; pass the image from before `strip`"
        );
        let mut table = sections::read(&elf)?;
        let symbols = symbols::Symbols::read(&elf, &table)?;
        sections::restore_writability(&mut table.sections, &symbols.all);
        let mut budget = LARGEST_DEBUG_DATA_MIB << 20;
        let debug = gimli::DwarfSections::load(|id| debug_section(&elf, id.name(), &mut budget))?;
        Ok(Self {
            elf,
            sections: table.sections,
            contents: table.contents,
            symbols,
            debug,
            relocations: Default::default(),
        })
    }

    pub fn is_big_endian(&self) -> bool {
        !self.elf.is_little_endian()
    }

    pub fn architecture(&self) -> object::Architecture {
        self.elf.architecture()
    }

    pub fn arch(&self) -> &'static arch::Arch {
        arch::of(self.elf.architecture())
    }

    pub fn pointer_size(&self) -> u64 {
        if self.elf.is_64() { 8 } else { 4 }
    }

    /// Whether an operating system loads it. Position-independent firmware, unlike a shared library, has data to copy.
    pub fn is_hosted(&self) -> bool {
        let is_shared_library =
            self.elf.kind() == ObjectKind::Dynamic && !self.sections.iter().any(Section::is_relocated);
        is_shared_library || [".interp", ".note.ABI-tag"].iter().any(|name| self.elf.section_by_name(name).is_some())
    }

    pub fn has_cfstrings(&self) -> bool {
        self.sections.iter().any(|section| section.name == "cfstring")
    }

    pub fn defines(&self, name: &str) -> bool {
        self.symbols.value_of(name).is_some()
    }

    pub fn address_of(&self, name: &str) -> Option<u64> {
        self.symbols.value_of(name)
    }

    /// Why the image says nothing about variables, if it does not.
    pub fn missing_debug_information(&self) -> Option<&'static str> {
        match (self.elf.section_by_name(".debug_info"), self.elf.section_by_name(".gnu_debuglink")) {
            (Some(_), _) => None,
            (None, Some(_)) => {
                Some("its debug information was stripped into another file; pass the image from before that")
            }
            (None, None) => Some("it has no debug information; build it with -g, and do not strip it"),
        }
    }

    /// What else than a missing `-g` may have left the image with no debug information that can be used.
    pub fn foreign_debug_information(&self) -> Option<&'static str> {
        let comment = self.elf.section_by_name(".comment").and_then(|section| section.data().ok()).unwrap_or_default();
        if memchr::memmem::find(comment, b"rustc version").is_some() || self.defines("rust_begin_unwind") {
            Some("it was built by rustc, and has no debug information for a `main` in C; varplace does not read Rust")
        } else if self.elf.section_by_name(".stab").is_some() {
            Some("its debug information is in the old stabs format; build it with -gdwarf-4")
        } else {
            None
        }
    }

    fn endian(&self) -> gimli::RunTimeEndian {
        if self.is_big_endian() { gimli::RunTimeEndian::Big } else { gimli::RunTimeEndian::Little }
    }

    fn dwarf(&self) -> gimli::Dwarf<Reader<'_>> {
        self.debug.borrow(|section| Reader::new(section, self.endian()))
    }

    pub fn section(&self, id: SectionId) -> &Section {
        &self.sections[id]
    }

    /// Whether two images hold the same machine code at the same addresses.
    pub fn has_code_of(&self, other: &Image) -> bool {
        self.code().eq(other.code())
    }

    fn code(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let code = self.sections.iter().zip(&self.contents).filter(|(section, _)| section.is_code);
        code.map(|(section, bytes)| (section.addresses.start, *bytes))
    }

    pub fn section_at(&self, address: u64) -> Option<SectionId> {
        let holds = |section: &Section| section.takes_addresses() && section.addresses.contains(&address);
        self.sections.iter().position(holds).map(SectionId::new)
    }

    /// The initial bytes from an address to the end of a section. Empty where the file holds none.
    pub fn bytes_from(&self, section: SectionId, address: u64) -> &'a [u8] {
        let offset = address.checked_sub(self.sections[section].addresses.start);
        offset.and_then(|offset| self.contents[section.index()].get(offset as usize..)).unwrap_or_default()
    }

    /// The initial bytes of an object. Empty where the file holds none.
    pub fn bytes_of(&self, storage: &Storage) -> &'a [u8] {
        let Some((section, addresses)) = &storage.extent else { return &[] };
        self.bytes_from(*section, addresses.start).get(..(addresses.end - addresses.start) as usize).unwrap_or_default()
    }

    /// The initial value of an integer of up to 8 bytes.
    fn integer_at(&self, section: SectionId, address: u64, size: u64) -> Option<u64> {
        if self.sections[section].load.is_none() {
            return Some(0);
        }
        let bytes = self.bytes_from(section, address).get(..size as usize).filter(|_| size <= 8)?;
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Some(if self.is_big_endian() { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) })
    }

    pub fn storage_at(&self, section: SectionId, address: u64, size: Option<u64>) -> Storage {
        let length = size.unwrap_or(0);
        Storage {
            extent: Some((section, address..address.saturating_add(length))),
            is_zero: self.bytes_from(section, address).iter().take(length as usize).all(|&byte| byte == 0),
            ..Storage::known(Place::Section(self.section(section).name.clone()), Basis::Symbol, size)
        }
    }

    pub fn storage_of(&self, symbol: &Symbol) -> Storage {
        self.storage_at(symbol.section, symbol.address, Some(symbol.size))
    }
}

fn debug_section<'a>(elf: &object::File<'a>, name: &str, budget: &mut u64) -> Result<Cow<'a, [u8]>> {
    let Some(section) = elf.section_by_name(name) else { return Ok(Cow::Borrowed(&[])) };
    let damaged = || format!("its section {name} is truncated or damaged");
    let data = section.compressed_data().with_context(damaged)?;
    *budget = budget
        .checked_sub(data.uncompressed_size)
        .with_context(|| format!("its debug data is larger than the limit of {LARGEST_DEBUG_DATA_MIB} MiB"))?;
    data.decompress().with_context(damaged)
}
