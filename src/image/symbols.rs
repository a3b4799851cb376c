//! The symbol table, by address, by name and by the file that each local symbol came from.

use anyhow::{Context, Result};
use object::{Object as _, ObjectSymbol, SymbolKind};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::sections::SectionTable;
use super::{Image, arch};
use crate::model::{Alias, SectionId};

/// An entry of [`Symbols::all`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolId(u32);

#[derive(Clone, Debug)]
pub struct Symbol<'a> {
    pub name: &'a str,
    /// For a thread-local, its address in the template.
    pub address: u64,
    pub size: u64,
    pub section: SectionId,
    pub is_function: bool,
    pub is_thread_local: bool,
    /// For a local symbol, the index of the file symbol before it.
    pub group: Option<u32>,
}

#[derive(Default)]
pub struct Symbols<'a> {
    /// Functions, variables and markers, sorted by address.
    pub all: Vec<Symbol<'a>>,
    /// The assembler's `.L` labels on data, which varplace's own builds keep. Sorted by address.
    pub labels: Vec<Symbol<'a>>,
    /// The name of each file symbol.
    pub groups: Vec<&'a str>,
    pub tls_base: u64,
    /// Those of `all`, close together for searching.
    addresses: Vec<u64>,
    globals: FxHashMap<&'a str, SymbolId>,
    /// Symbols outside `all`, and local ones of no size, as linker scripts define.
    values: FxHashMap<&'a str, u64>,
}

impl<'a> Symbols<'a> {
    pub fn read(elf: &object::File<'a>, table: &SectionTable) -> Result<Self> {
        let mut symbols = Self { tls_base: table.tls_base, ..Self::default() };
        symbols.all.reserve(elf.symbols().count());
        let has_mode_bit = arch::of(elf.architecture()).has_mode_bit;
        for entry in elf.symbols() {
            let name = entry.name_bytes().context("its symbol table is damaged")?;
            let name = std::str::from_utf8(name).unwrap_or_default();
            let kind = entry.kind();
            if kind == SymbolKind::File {
                symbols.groups.push(name);
                continue;
            }
            if name.is_empty() || entry.is_undefined() || kind == SymbolKind::Section || is_mapping_symbol(name) {
                continue;
            }
            let section = entry.section_index().and_then(|index| *table.by_header.get(index.0)?);
            let is_label = name.starts_with(".L");
            if !is_label && (section.is_none() || entry.is_local() && entry.size() == 0) {
                symbols.values.insert(name, entry.address());
            }
            let Some(section) = section else { continue };
            let (is_function, is_thread_local) = (kind == SymbolKind::Text, kind == SymbolKind::Tls);
            let address = match entry.address() {
                offset if is_thread_local => offset.wrapping_add(table.tls_base),
                address => address & !u64::from(is_function && has_mode_bit),
            };
            let group = entry.is_local().then(|| symbols.groups.len().saturating_sub(1) as u32);
            let symbol = Symbol { name, address, size: entry.size(), section, is_function, is_thread_local, group };
            match is_label {
                true if is_data_label(name) => symbols.labels.push(symbol),
                true => {}
                false => symbols.all.push(symbol),
            }
        }
        symbols.all.par_sort_by_key(|symbol| symbol.address);
        symbols.labels.sort_by_key(|symbol| symbol.address);
        symbols.addresses = symbols.all.iter().map(|symbol| symbol.address).collect();
        let globals = symbols.all.iter().enumerate().filter(|(_, symbol)| symbol.group.is_none());
        symbols.globals.reserve(symbols.all.len());
        symbols.globals.extend(globals.map(|(index, symbol)| (symbol.name, SymbolId(index as u32))));
        Ok(symbols)
    }

    pub fn global(&self, name: &str) -> Option<SymbolId> {
        self.globals.get(name).copied()
    }

    pub fn value_of(&self, name: &str) -> Option<u64> {
        self.global(name).map(|id| self[id].address).or_else(|| self.values.get(name).copied())
    }

    /// The symbols of no size that are no functions, with their values.
    pub fn markers(&self) -> impl Iterator<Item = (&'a str, u64)> {
        let globals =
            self.all.iter().filter(|symbol| symbol.size == 0 && !symbol.is_function && symbol.group.is_none());
        let others = self.values.iter().map(|(name, value)| (*name, *value));
        globals.map(|symbol| (symbol.name, symbol.address)).chain(others)
    }

    /// The symbols that start at an address.
    pub fn at(&self, address: u64) -> impl Iterator<Item = SymbolId> {
        let first = self.addresses.partition_point(|&start| start < address);
        (first..self.all.len())
            .take_while(move |&index| self.addresses[index] == address)
            .map(|index| SymbolId(index as u32))
    }

    pub fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    pub fn file_of(&self, symbol: &Symbol) -> Option<&'a str> {
        self.groups.get(symbol.group? as usize).copied()
    }
}

impl SymbolId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'a> std::ops::Index<SymbolId> for Symbols<'a> {
    type Output = Symbol<'a>;

    fn index(&self, id: SymbolId) -> &Symbol<'a> {
        &self.all[id.index()]
    }
}

impl<'a> Image<'a> {
    /// The functions and variables that share their start with another. A marker such as `_sbss` is no alias.
    pub fn aliases(&self) -> Vec<Alias> {
        let mut aliases = Vec::new();
        for together in self.symbols.all.chunk_by(|left, right| left.address == right.address) {
            let named = together.iter().filter(|symbol| symbol.is_function || symbol.size > 0);
            if named.clone().nth(1).is_some() {
                aliases.extend(named.map(|symbol| Alias {
                    name: symbol.name.into(),
                    section: symbol.section,
                    address: symbol.address,
                }));
            }
        }
        aliases
    }

    /// The thread-local that lies this far from another in each thread's block.
    pub fn thread_local_near(&self, other: &str, distance: u64) -> Option<&Symbol<'a>> {
        let address = self.address_of(other)?.wrapping_add(distance);
        self.symbols
            .all
            .iter()
            .find(|symbol| symbol.is_thread_local && address.wrapping_sub(symbol.address) < symbol.size)
    }

    /// The symbol that holds an address, and the one that ends just there: C may point one past an array.
    pub fn symbols_around(&self, address: u64) -> (Option<&Symbol<'a>>, Option<&Symbol<'a>>) {
        let all = &self.symbols.all;
        let below = |end: usize| all[..end].iter().rev().find(|symbol| symbol.size > 0 && !symbol.is_thread_local);
        let holder = below(all.partition_point(|symbol| symbol.address <= address));
        let ender = below(all.partition_point(|symbol| symbol.address < address));
        (
            holder.filter(|symbol| address - symbol.address < symbol.size),
            ender.filter(|symbol| !symbol.is_function && address - symbol.address == symbol.size),
        )
    }
}

/// ARM, AArch64 and RISC-V mark runs of code and data with `$t`, `$d.1`, `$xrv64i`.
pub fn is_mapping_symbol(name: &str) -> bool {
    matches!(name.as_bytes(), [b'$', b'a' | b'd' | b't' | b'x'] | [b'$', b'a' | b'd' | b't' | b'x', b'.', ..])
        || name.starts_with("$xrv")
}

/// gcc's `.LC0`, and clang's `.L.str`, `.L__const.f.x`, `.L_unnamed_1`, `.Lstr` and `.Lswitch.table.f`.
pub fn is_data_label(name: &str) -> bool {
    let numbered = name.strip_prefix(".LC").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let prefixes = [".L.", ".L__", ".L_unnamed", ".Lstr", ".Lswitch", ".Lreltable", ".Lconstinit"];
    numbered || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// A symbol's name without the suffixes of clones and LTO: `f` for `f.constprop.0`.
pub fn base_of(symbol: &str) -> &str {
    symbol.split(['.', '@']).next().unwrap_or(symbol)
}

/// Reads a static local's symbol: `n.0` from gcc, or `f.n` and `f.n.1` from clang.
pub fn static_local(symbol: &str) -> Option<(Option<&str>, &str)> {
    let mut parts = symbol.split('.');
    match (parts.next()?, parts.next()?) {
        ("", _) | (_, "lto_priv" | "llvm" | "") => None,
        (name, number) if number.starts_with(|c: char| c.is_ascii_digit()) => Some((None, name)),
        (function, name) => Some((Some(function), name)),
    }
}
