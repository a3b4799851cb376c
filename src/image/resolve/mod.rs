//! Debug entries and symbols, together, to a record for each declaration.

mod automatics;
mod functions;
mod loose;
mod statics;
mod takers;

use std::sync::OnceLock;

use anyhow::{Context, Result};
use gimli::UnitRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::takers::Takers;
use crate::image::entries::{self, Entry, UnitEntries};
use crate::image::frames::Frames;
use crate::image::lines::FileKeys;
use crate::image::symbols::{Symbol, SymbolId};
use crate::image::type_units::TypeUnits;
use crate::image::types::{self, LONGEST_CHAIN, TypeEntry};
use crate::image::{Facts, Image, Owner, Reader, Record, Unit};
use crate::model::{Duration, Kind, Level, Name, Storage, Type, UnitId};
use crate::support::alias;
use crate::support::files::base_name;
use crate::support::memo::Memo;

/// Which units to read.
pub enum Scope<'a> {
    Everything,
    /// The files that varplace compiled, Libraries are skipped.
    Compiled(&'a [std::path::PathBuf], Level),
}

impl Scope<'_> {
    pub(in crate::image) fn takes(&self, unit: UnitRef<Reader>) -> bool {
        let Self::Compiled(files, _) = self else { return true };
        let name = unit.name.map_or(&[][..], |name| name.slice());
        let path = crate::image::lines::join_path([unit.comp_dir, unit.name]);
        let is_unit =
            |file: &std::path::PathBuf| *file == path || alias::of(file).as_os_str().as_encoded_bytes() == name;
        name == b"<artificial>" || files.iter().any(is_unit)
    }
}

/// What became of each function's code, by its name in the source.
#[derive(Clone, Default)]
pub struct Functions {
    /// For each, the functions that hold a copy of its code: itself, and those into which it was inlined.
    pub hosts: FxHashMap<Name, FxHashSet<Name>>,
    /// Those that have a symbol and no code of their own, as the compiler merged them with an equal one.
    pub folded: FxHashSet<Name>,
}

impl Functions {
    pub fn has_code(&self, function: &str) -> bool {
        self.hosts.contains_key(function)
    }
}

impl Image<'_> {
    /// Reads the debug information, and follows it to the symbols.
    pub fn facts(&self, scope: &Scope) -> Result<Facts> {
        let (dwarf, keys) = (self.dwarf(), FileKeys::default());
        let damaged = "its debug information cannot be read";
        let mut headers: Vec<_> = dwarf.units().collect::<Result<_, _>>().context(damaged)?;
        let type_units = TypeUnits::take(&dwarf, &mut headers).context(damaged)?;
        if let Scope::Compiled(..) = scope {
            // A unit that cannot be read stays, for its error.
            headers.retain(|header| dwarf.unit(*header).map_or(true, |unit| scope.takes(unit.unit_ref(&dwarf))));
        }
        let read_at = |header: &gimli::UnitHeader<_>, position: (UnitId, usize)| {
            let unit = dwarf.unit(*header)?;
            entries::read(unit.unit_ref(&dwarf), position, &keys, &type_units, self.arch().stack_pointer)
        };
        let read =
            |(index, header): (usize, &gimli::UnitHeader<_>)| read_at(header, (UnitId::new(index), header.offset().0));
        // A snippet's cells already fill the threads.
        let units: Result<Vec<_>> = match scope {
            Scope::Everything => headers.par_iter().enumerate().map(read).collect(),
            Scope::Compiled(..) => headers.iter().enumerate().map(read).collect(),
        };
        let mut units = units.context(damaged)?;
        if let Scope::Compiled(_, level) = scope {
            units.iter_mut().for_each(|found| found.unit.level = Some(*level));
        }
        let types =
            type_units.headers.iter().map(|(header, base)| Ok(read_at(header, (UnitId::default(), *base))?.types));
        let types: Vec<Vec<TypeEntry>> = types.collect::<Result<_>>().context(damaged)?;
        let facts = Resolver::new(self, &units, &types, scope).run();
        units.into_par_iter().with_min_len(64).for_each(drop);
        Ok(facts)
    }
}

/// Each entry of one declaration, with the entry that stands for the declaration itself.
type Instances<'a> = [(&'a Entry<'a>, &'a Entry<'a>)];

/// Functions are known by the offsets of their entries.
struct Resolver<'a> {
    image: &'a Image<'a>,
    units: Vec<&'a Unit>,
    /// Sorted by offset.
    entries: Vec<&'a Entry<'a>>,
    /// For each unit that has any, sorted by offset.
    types: Vec<&'a [TypeEntry]>,
    frames: OnceLock<Frames>,
    rooms: Memo<usize, Option<u64>>,
    fixed_slots: Memo<usize, std::sync::Arc<[std::ops::Range<i64>]>>,
    /// By name, the entries that give 0 as an address.
    at_zero: OnceLock<FxHashMap<&'a str, Vec<&'a Entry<'a>>>>,
    /// For each function whose code survived linking, its symbols.
    live: FxHashMap<usize, Vec<SymbolId>>,
    /// For each declared function, those that hold a copy of its code.
    hosts: FxHashMap<usize, Vec<usize>>,
    takers: Takers,
    has_local_symbols: bool,
}

impl<'a> Resolver<'a> {
    fn new(
        image: &'a Image<'a>,
        units: &'a [UnitEntries<'a>],
        more_types: &'a [Vec<TypeEntry>],
        scope: &Scope,
    ) -> Self {
        let symbols = &image.symbols.all;
        let mut entries = Vec::with_capacity(units.iter().map(|found| found.entries.len()).sum());
        entries.extend(units.iter().flat_map(|found| &found.entries));
        let types = units.iter().map(|found| &found.types).chain(more_types);
        let mut types: Vec<&[TypeEntry]> = types.filter(|types| !types.is_empty()).map(Vec::as_slice).collect();
        types.sort_by_key(|types| types[0].offset);
        Self {
            image,
            units: units.iter().map(|found| &found.unit).collect(),
            entries,
            types,
            frames: OnceLock::new(),
            rooms: Memo::default(),
            fixed_slots: Memo::default(),
            at_zero: OnceLock::new(),
            live: FxHashMap::default(),
            hosts: FxHashMap::default(),
            takers: Takers::new(symbols.len()),
            // varplace's own links discard none.
            has_local_symbols: matches!(scope, Scope::Compiled(..))
                || symbols.iter().any(|symbol| symbol.group.is_some() && symbol.size > 0),
        }
    }

    fn run(mut self) -> Facts {
        let mut instances: Vec<(&Entry, &Entry)> =
            self.entries.iter().map(|&entry| (self.root(entry), entry)).collect();
        instances.sort_by_key(|(root, _)| root.offset);
        for &(root, function) in instances.iter().filter(|(_, entry)| entry.kind == Kind::Function) {
            self.find_code(root, function);
        }
        let groups: Vec<&Instances> = instances.chunk_by(|left, right| left.0.offset == right.0.offset).collect();
        // A global has a symbol of its own name, so nothing depends on the order in which these are followed.
        let is_plain = |group: &Instances| matches!(group, [(root, _)] if root.kind == Kind::Variable && root.is_external && !root.is_declaration);
        let start = |group: &&'_ Instances<'a>| {
            let record = self.declare(group[0].0)?;
            Some(if is_plain(group) { self.follow(record, group) } else { record })
        };
        let started: Vec<Option<Record>> = groups.par_iter().with_min_len(4096).map(start).collect();
        let mut declared_variables = Vec::new();
        let finish = |(record, group): (Option<Record>, &Instances<'a>)| {
            let record = record?;
            let has_address = |entry: &Entry| {
                !entry.location.addresses.is_empty() || !entry.is_inlined && !entry.code_starts.is_empty()
            };
            if group[0].0.is_declaration && !group.iter().any(|(_, entry)| has_address(entry)) {
                declared_variables.extend((record.kind == Kind::Variable).then_some(record.name));
                return None;
            }
            Some(if is_plain(group) { record } else { self.follow(record, group) })
        };
        let mut records: Vec<Record> = started.into_iter().zip(groups).filter_map(finish).collect();
        if self.units.iter().any(|unit| unit.is_lto) {
            share_external_storage(&mut records);
        }
        let mut hosts = FxHashMap::<Name, FxHashSet<Name>>::default();
        for (&function, holders) in &self.hosts {
            let Some(name) = self.name_of(function) else { continue };
            hosts.entry(name).or_default().extend(holders.iter().filter_map(|&host| self.name_of(host)));
        }
        let (loose, has_lto) = (self.loose_symbols(), self.has_lto());
        Facts { units: self.units.into_iter().cloned().collect(), records, loose, hosts, declared_variables, has_lto }
    }

    fn follow(&self, mut record: Record, group: &Instances<'a>) -> Record {
        let (root, instances) = (group[0].0, group.iter().map(|&(_, entry)| entry));
        if root.kind == Kind::Function {
            record.locations.is_in_live_code = self.hosts.contains_key(&root.offset);
            record.storage = self.body_of(&record, root, instances.clone());
            record.pieces = self.pieces_of(&record, root, instances).into();
        } else {
            self.follow_variable(&mut record, root, instances);
        }
        record
    }

    fn has_lto(&self) -> bool {
        self.units.iter().any(|unit| unit.is_lto) || self.image.symbols.groups.contains(&"ld-temp.o")
    }

    fn unit(&self, entry: &Entry) -> &'a Unit {
        self.units[entry.unit.index()]
    }

    fn entry(&self, offset: Option<usize>) -> Option<&'a Entry<'a>> {
        Some(self.entries[self.entries.binary_search_by_key(&offset?, |entry| entry.offset).ok()?])
    }

    /// The entry that stands for the declaration itself, and not for an instance of it.
    fn root(&self, entry: &'a Entry<'a>) -> &'a Entry<'a> {
        std::iter::successors(Some(entry), |entry| self.entry(entry.origin)).take(LONGEST_CHAIN).last().unwrap_or(entry)
    }

    /// An entry, then those from which it inherits attributes.
    fn chain(&self, entry: &'a Entry<'a>) -> impl Iterator<Item = &'a Entry<'a>> {
        std::iter::successors(Some(entry), |entry| self.entry(entry.origin.or(entry.specification))).take(LONGEST_CHAIN)
    }

    fn name_of(&self, offset: usize) -> Option<Name> {
        self.chain(self.entry(Some(offset))?).find_map(|entry| entry.name.as_deref()).map(Name::from)
    }

    /// The name that its symbols are made from, which `asm("x")` changes.
    fn link_name(&self, entry: &'a Entry<'a>) -> &'a str {
        let renamed = self.chain(entry).find_map(|entry| entry.linkage_name).map(|name| name.trim_start_matches('*'));
        renamed.or_else(|| self.chain(entry).find_map(|entry| entry.name.as_deref())).unwrap_or_default()
    }

    /// What the declaration itself says. `None` for what the compiler declared, as `this` or `__func__`.
    fn declare(&self, root: &'a Entry<'a>) -> Option<Record> {
        if self.chain(root).any(|entry| entry.is_artificial) {
            return None;
        }
        let file_of = |entry: &Entry| Some(self.unit(entry).files[entry.file? as usize].0.clone());
        let type_offset = self.chain(root).find_map(|entry| entry.ty).filter(|_| root.kind != Kind::Function);
        let ty = types::describe(&self.types, type_offset, self.image.pointer_size());
        let owner = match root.parent.filter(|_| root.kind != Kind::Function) {
            Some(parent) => self.name_of(parent).map_or(Owner::UnnamedFunction { suggested: None }, Owner::Function),
            None => Owner::File,
        };
        Some(Record {
            name: self.chain(root).find_map(|entry| entry.name.as_deref()).filter(|name| !name.is_empty())?.into(),
            file: self.chain(root).find_map(file_of)?,
            line: self.chain(root).find_map(|entry| entry.line).unwrap_or(0),
            column: self.chain(root).find_map(|entry| entry.column).unwrap_or(0),
            kind: root.kind,
            is_external: self.chain(root).any(|entry| entry.is_external),
            duration: match root.kind {
                Kind::Parameter => Some(Duration::Automatic),
                _ => (owner == Owner::File).then_some(Duration::Static),
            },
            owner,
            ty: Type { is_over_aligned: ty.is_over_aligned || root.is_aligned, ..ty },
            type_offset,
            unit: Some(root.unit),
            ..Record::default()
        })
    }

    /// The linker points discarded code and data at address 0, which is real flash on many chips.
    /// So an address counts only where a symbol of the right name, from the right file, survives.
    fn own_symbol(&self, address: u64, unit: UnitId, is_own: impl Fn(&Symbol) -> bool) -> Option<SymbolId> {
        let symbols = &self.image.symbols;
        let unit = self.units[unit.index()];
        let is_zero = |symbol: &Symbol| address == if symbol.is_thread_local { symbols.tls_base } else { 0 };
        let from_this_unit = |symbol| {
            symbols.file_of(symbol).is_none_or(|file| is_mixed(file) || base_name(file) == base_name(&unit.file))
        };
        let may_be_own = |symbol| is_own(symbol) && (!is_zero(symbol) || unit.is_lto || from_this_unit(symbol));
        // Merged constants put several namesakes at one address.
        let rank = |id: SymbolId| (!from_this_unit(&symbols[id]), self.takers.of(id).is_some());
        let own = symbols.at(address).filter(|&id| may_be_own(&symbols[id]));
        own.reduce(|best, other| if rank(other) < rank(best) { other } else { best })
    }

    fn lost_its_symbol(&self, address: u64) -> bool {
        !self.has_local_symbols && address != 0 && self.image.section_at(address).is_some()
    }

    fn global_symbol(&self, record: &Record, root: &'a Entry<'a>) -> Option<SymbolId> {
        let symbol = self.image.symbols.global(self.link_name(root)).filter(|_| record.is_external)?;
        self.takers.take(symbol, root.unit);
        Some(symbol)
    }
}

/// Weak and common definitions of one name are one object, of which link-time optimisation locates only one.
fn share_external_storage(records: &mut [Record]) {
    let is_global = |record: &Record| record.is_external && record.kind == Kind::Variable;
    let located = records.iter().filter(|record| is_global(record)).filter_map(|record| {
        Some((record.name.clone(), record.storage.clone().filter(|storage| storage.extent.is_some())?))
    });
    let located: FxHashMap<Name, Storage> = located.collect();
    for record in records.iter_mut().filter(|record| is_global(record) && record.storage.is_none()) {
        record.storage = located.get(&record.name).cloned();
    }
}

/// Whether a file symbol heads the output of link-time optimisation, or symbols that the linker made local.
fn is_mixed(file: &str) -> bool {
    matches!(file, "" | "<artificial>" | "ld-temp.o") || file.contains(".ltrans")
}
