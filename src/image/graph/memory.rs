//! What lies at each address: code or data, and of which function.

use std::ops::Range;

use object::{Object as _, ObjectSymbol};

use crate::image::symbols::{is_mapping_symbol, static_local};
use crate::image::{Image, Symbol, base_of};
use crate::model::SectionId;

/// Assembly often has entry points inside a function. This many are looked past for the function around them.
const NESTED_ENTRIES: usize = 8;

/// What the assembler's mapping symbols say of a run of bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Data,
    /// 32-bit ARM instructions, which are not decoded.
    ForeignCode,
    Code,
}

/// Overlays share addresses, so it takes the section to name a byte.
pub type Location = (SectionId, u64);

/// The code around an entry point.
#[derive(Clone)]
pub struct Extent<'a> {
    pub symbol: Option<&'a Symbol<'a>>,
    pub addresses: Range<u64>,
    /// The assembler was told where it ends.
    pub is_sized: bool,
}

pub struct Memory<'a> {
    pub image: &'a Image<'a>,
    /// For each section header, its section.
    headers: Vec<Option<SectionId>>,
    /// Where each run starts. Sorted, like the lists below.
    runs: Vec<(Location, Content)>,
    pub functions: Vec<&'a Symbol<'a>>,
    /// Data with a size.
    pub variables: Vec<&'a Symbol<'a>>,
    /// Labels of assembly code, and symbols of the linker script.
    pub labels: Vec<&'a Symbol<'a>>,
}

pub fn location_of(symbol: &Symbol) -> Location {
    (symbol.section, symbol.address)
}

pub fn addresses_of(symbol: &Symbol) -> Range<u64> {
    symbol.address..symbol.address.saturating_add(symbol.size)
}

/// What the source calls a variable: `n` for gcc's `n.0` and for clang's `f.n`.
pub fn source_name(symbol: &str) -> &str {
    static_local(symbol).map_or(base_of(symbol), |(_, name)| name)
}

/// GNU ld writes `__f_veneer`, and lld `__Thumbv7ABSLongThunk_f`.
pub fn is_veneer(name: &str) -> bool {
    name.starts_with("__") && (name.ends_with("_veneer") || name.starts_with("__Thumb") && name.contains("Thunk_"))
}

/// clang joins variables under such a symbol, to reach them from one address.
pub fn is_anchor(name: &str) -> bool {
    name.starts_with(".L") || name.contains("_MergedGlobals")
}

/// Those of some sorted symbols that start at or before a location in its section, and those after it.
pub fn split<'s, 'a>(symbols: &'s [&'a Symbol<'a>], at: Location) -> (&'s [&'a Symbol<'a>], &'s [&'a Symbol<'a>]) {
    let first = symbols.partition_point(|symbol| symbol.section < at.0);
    let end = symbols.partition_point(|symbol| symbol.section <= at.0);
    let own = &symbols[first..end];
    own.split_at(own.partition_point(|symbol| symbol.address <= at.1))
}

/// Those of some sorted symbols that start at a location.
pub fn starting_at<'s, 'a>(symbols: &'s [&'a Symbol<'a>], at: Location) -> &'s [&'a Symbol<'a>] {
    let rest = &symbols[symbols.partition_point(|symbol| location_of(symbol) < at)..];
    &rest[..rest.partition_point(|symbol| location_of(symbol) == at)]
}

/// The last of some sorted symbols that holds a location.
pub fn holder<'a>(symbols: &[&'a Symbol<'a>], at: Location) -> Option<&'a Symbol<'a>> {
    let before = split(symbols, at).0.iter().rev().take(NESTED_ENTRIES);
    before.copied().find(|symbol| addresses_of(symbol).contains(&at.1))
}

impl<'a> Memory<'a> {
    pub fn new(image: &'a Image<'a>) -> anyhow::Result<Self> {
        let headers = crate::image::sections::read(&image.elf)?.by_header;
        let mut memory = Self { image, headers, runs: vec![], functions: vec![], variables: vec![], labels: vec![] };
        for symbol in image.elf.symbols() {
            let Some(name) = symbol.name().ok().filter(|name| is_mapping_symbol(name)) else { continue };
            let Some(section) = memory.section_of(&symbol) else { continue };
            let content = match name.as_bytes()[1] {
                b'd' => Content::Data,
                b'a' => Content::ForeignCode,
                _ => Content::Code,
            };
            memory.runs.push(((section, symbol.address()), content));
        }
        for symbol in image.symbols.all.iter().filter(|symbol| !symbol.is_thread_local && !is_anchor(symbol.name)) {
            match symbol {
                Symbol { is_function: true, .. } => memory.functions.push(symbol),
                Symbol { size: 0, .. } => memory.labels.push(symbol),
                _ => memory.variables.push(symbol),
            }
        }
        // Of aliases, the last is the largest, and a global one if there is one.
        for symbols in [&mut memory.functions, &mut memory.variables, &mut memory.labels] {
            symbols.sort_by_key(|symbol| (location_of(symbol), symbol.size, symbol.group.is_none()));
        }
        // A RISC-V image may have no mapping symbols, or keep one for padding that the linker took out.
        if !image.arch().has_mode_bit {
            memory.runs.extend(memory.functions.iter().map(|function| (location_of(function), Content::Code)));
        }
        memory.runs.sort();
        Ok(memory)
    }

    pub fn section_of(&self, symbol: &object::Symbol) -> Option<SectionId> {
        self.section_with_header(symbol.section_index()?)
    }

    pub fn section_with_header(&self, header: object::SectionIndex) -> Option<SectionId> {
        *self.headers.get(header.0)?
    }

    pub fn addresses(&self, section: SectionId) -> &Range<u64> {
        &self.image.section(section).addresses
    }

    /// The sections that hold an address, as code in `user` sees it. Overlays make that several.
    pub fn sections_at(&self, address: u64, user: SectionId) -> smallvec::SmallVec<[SectionId; 1]> {
        if self.addresses(user).contains(&address) {
            return [user].into();
        }
        let sections = SectionId::all().zip(&self.image.sections);
        let holders = sections.filter(|(_, section)| section.takes_addresses() && section.addresses.contains(&address));
        holders.map(|(id, _)| id).collect()
    }

    /// What lies at an address, and where that run ends.
    pub fn run_at(&self, section: SectionId, address: u64) -> (Content, u64) {
        let next = self.runs.partition_point(|(start, _)| *start <= (section, address));
        let end =
            self.runs.get(next).filter(|((other, _), _)| *other == section).map_or(u64::MAX, |((_, end), _)| *end);
        match self.runs[..next].last() {
            Some(((other, _), content)) if *other == section => (*content, end),
            _ => (Content::Data, end),
        }
    }

    /// Cut short where the file holds fewer.
    pub fn bytes(&self, section: SectionId, addresses: Range<u64>) -> &'a [u8] {
        let bytes = self.image.bytes_from(section, addresses.start);
        bytes.get(..addresses.end.saturating_sub(addresses.start) as usize).unwrap_or(bytes)
    }

    /// The initial value of an integer, if the file holds it.
    pub fn integer(&self, (section, address): Location, size: u8, is_signed: bool) -> Option<u64> {
        self.image.section(section).load?;
        let (value, unused) = (self.image.integer_at(section, address, size.into())?, 64 - 8 * u32::from(size));
        Some(if is_signed { ((value << unused) as i64 >> unused) as u64 } else { value })
    }

    pub fn starts_function(&self, at: Location) -> bool {
        !starting_at(&self.functions, at).is_empty()
    }

    /// Without a size, code runs from its label to the next function or variable.
    pub fn extent(&self, at: Location) -> Extent<'a> {
        let section = self.addresses(at.0);
        if let Some(symbol) = holder(&self.functions, at) {
            let addresses = symbol.address..addresses_of(symbol).end.min(section.end);
            return Extent { symbol: Some(symbol), addresses, is_sized: true };
        }
        let (functions, labels) = (split(&self.functions, at), split(&self.labels, at));
        let next = functions.1.first().into_iter().chain(split(&self.variables, at).1.first());
        let end = next.map(|symbol| symbol.address).fold(section.end, u64::min);
        let before = labels.0.last().into_iter().chain(functions.0.last());
        let symbol = before.max_by_key(|symbol| symbol.address).copied().filter(|symbol| symbol.size == 0);
        Extent { symbol, addresses: symbol.map_or(at.1, |symbol| symbol.address)..end, is_sized: false }
    }
}
