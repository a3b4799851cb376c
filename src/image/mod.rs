//! ELF and DWARF to objects with places, sizes and regions. Knows no claims.
//!
//! The path is: declaration, all its debug entries, its own symbol, that symbol's section.

mod account;
mod calls;
mod entries;
mod frames;
mod lines;
mod location;
mod map;
mod pointers;
mod references;
mod resolve;
mod sections;
mod startup;
mod symbols;
mod types;

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use object::{Object as _, ObjectKind, ObjectSection};

pub use calls::{Call, Line};
pub use entries::Unit;
pub use lines::LineTable;
pub use map::LinkMap;
pub use pointers::PointerValue;
pub use references::{References, StoredString};
pub use resolve::{Functions, Loose, Owners, Resolved, Scope};
pub use startup::Boundaries;
pub use symbols::{Symbol, base_of};

use crate::model::{Place, Section, Storage};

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
        let table = sections::read(&elf)?;
        let symbols = symbols::Symbols::read(&elf, &table)?;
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

    pub fn pointer_size(&self) -> u64 {
        if self.elf.is_64() { 8 } else { 4 }
    }

    pub fn is_hosted(&self) -> bool {
        [".interp", ".note.ABI-tag"].iter().any(|name| self.elf.section_by_name(name).is_some())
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

    fn endian(&self) -> gimli::RunTimeEndian {
        if self.is_big_endian() { gimli::RunTimeEndian::Big } else { gimli::RunTimeEndian::Little }
    }

    fn dwarf(&self) -> gimli::Dwarf<Reader<'_>> {
        self.debug.borrow(|section| Reader::new(section, self.endian()))
    }

    pub fn section_at(&self, address: u64) -> Option<u32> {
        let holds = |section: &Section| section.takes_addresses() && section.addresses.contains(&address);
        self.sections.iter().position(holds).map(|index| index as u32)
    }

    /// The initial bytes from an address to the end of a section. Empty where the file holds none.
    pub fn bytes_from(&self, section: u32, address: u64) -> &'a [u8] {
        let offset = address.checked_sub(self.sections[section as usize].addresses.start);
        offset.and_then(|offset| self.contents[section as usize].get(offset as usize..)).unwrap_or_default()
    }

    /// The initial value of an integer of up to 8 bytes.
    fn integer_at(&self, section: u32, address: u64, size: u64) -> Option<u64> {
        if self.sections[section as usize].load.is_none() {
            return Some(0);
        }
        let bytes = self.bytes_from(section, address).get(..size as usize).filter(|_| size <= 8)?;
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Some(if self.is_big_endian() { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) })
    }

    pub fn storage_at(&self, section: u32, address: u64, size: Option<u64>) -> Storage {
        let length = size.unwrap_or(0);
        Storage {
            place: Place::Section(self.sections[section as usize].name.clone()),
            size,
            extent: Some((section, address..address.saturating_add(length))),
            is_zero: self.bytes_from(section, address).iter().take(length as usize).all(|&byte| byte == 0),
            doubt: None,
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
