//! Debug entries and symbols, together, to objects.

mod automatics;
mod loose;
mod statics;

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use gimli::UnitRef;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::image::entries::{self, Entry, Unit, UnitEntries};
use crate::image::frames::Frames;
use crate::image::lines::FileKeys;
use crate::image::location::stack_pointer;
use crate::image::symbols::{Symbol, base_of};
use crate::image::types::{self, LONGEST_CHAIN, TypeEntry};
use crate::image::{Image, Reader};
use crate::model::{Duration, Kind, Level, Name, Object, Storage, Type};
use crate::support::files::base_name;
pub use loose::{Loose, Owners};

/// Which units to read.
pub enum Scope<'a> {
    Everything,
    /// The files that varplace compiled, as it named them to the compiler. Libraries are skipped.
    Compiled(&'a [std::path::PathBuf], Level),
}

impl Scope<'_> {
    pub(in crate::image) fn takes(&self, unit: UnitRef<Reader>) -> bool {
        let Self::Compiled(files, _) = self else { return true };
        let name = unit.name.map_or(&[][..], |name| name.slice());
        let path = crate::image::lines::join_path([unit.comp_dir, unit.name]);
        name == b"<artificial>" || files.iter().any(|file| *file == path || file.as_os_str().as_encoded_bytes() == name)
    }
}

#[derive(Default)]
pub struct Resolved {
    pub units: Vec<Unit>,
    /// An object with no location is `optimized-out` here, until the loose symbols are given out.
    pub objects: Vec<Object>,
    pub loose: Vec<Loose>,
    pub functions: Functions,
    /// Variables that a unit declares `extern`.
    pub declared_variables: Vec<Name>,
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
    pub fn resolve(&self, scope: &Scope) -> Result<Resolved> {
        let (dwarf, keys) = (self.dwarf(), FileKeys::default());
        let damaged = "its debug information cannot be read";
        let headers: Vec<_> = dwarf.units().collect::<Result<_, _>>().context(damaged)?;
        let read = |(index, header): (usize, &gimli::UnitHeader<_>)| {
            let unit = dwarf.unit(*header)?;
            match scope.takes(unit.unit_ref(&dwarf)) {
                true => entries::read(unit.unit_ref(&dwarf), index as u32, &keys, stack_pointer(self.architecture())),
                false => Ok(UnitEntries::default()),
            }
        };
        // A snippet's cells already fill the threads.
        let units: Result<Vec<_>> = match scope {
            Scope::Everything => headers.par_iter().enumerate().map(read).collect(),
            Scope::Compiled(..) => headers.iter().enumerate().map(read).collect(),
        };
        let mut units = units.context(damaged)?;
        if let Scope::Compiled(_, level) = scope {
            units.iter_mut().for_each(|found| found.unit.level = Some(*level));
        }
        let mut resolver = Resolver::new(self, &units);
        // varplace's own links discard none.
        resolver.has_local_symbols |= matches!(scope, Scope::Compiled(..));
        let resolved = resolver.run();
        units.into_par_iter().with_min_len(64).for_each(drop);
        Ok(resolved)
    }
}

const UNTAKEN: u32 = u32::MAX;

struct Resolver<'a> {
    image: &'a Image<'a>,
    units: Vec<&'a Unit>,
    /// Sorted by offset.
    entries: Vec<&'a Entry<'a>>,
    /// For each unit that has any, sorted by offset.
    types: Vec<&'a [TypeEntry]>,
    frames: OnceLock<Frames>,
    /// By name, the entries that give 0 as an address.
    at_zero: OnceLock<FxHashMap<&'a str, Vec<&'a Entry<'a>>>>,
    /// For each function whose code survived linking, its symbols.
    live: FxHashMap<usize, Vec<usize>>,
    /// For each symbol, the unit whose debug entry leads to it, or [`UNTAKEN`].
    taken_by: Vec<AtomicU32>,
    has_local_symbols: bool,
}

impl<'a> Resolver<'a> {
    fn new(image: &'a Image<'a>, units: &'a [UnitEntries<'a>]) -> Self {
        let symbols = &image.symbols.all;
        let mut entries = Vec::with_capacity(units.iter().map(|found| found.entries.len()).sum());
        entries.extend(units.iter().flat_map(|found| &found.entries));
        Self {
            image,
            units: units.iter().map(|found| &found.unit).collect(),
            entries,
            types: units.iter().map(|found| &found.types[..]).filter(|types| !types.is_empty()).collect(),
            frames: OnceLock::new(),
            at_zero: OnceLock::new(),
            live: FxHashMap::default(),
            taken_by: symbols.iter().map(|_| UNTAKEN.into()).collect(),
            has_local_symbols: symbols.iter().any(|symbol| symbol.group.is_some() && symbol.size > 0),
        }
    }

    fn run(mut self) -> Resolved {
        let mut resolved = Resolved::default();
        let mut instances: Vec<(&Entry, &Entry)> =
            self.entries.iter().map(|&entry| (self.root(entry), entry)).collect();
        instances.sort_by_key(|(root, _)| root.offset);
        for &(_, function) in instances.iter().filter(|(_, entry)| !entry.code_starts.is_empty()) {
            self.find_code(function);
        }
        let groups: Vec<_> = instances.chunk_by(|left, right| left.0.offset == right.0.offset).collect();
        // A global has a symbol of its own name, so nothing depends on the order in which these are placed.
        let is_plain = |group: &[(&Entry, &Entry)]| matches!(group, [(root, _)] if root.kind == Kind::Variable && root.is_external && !root.is_declaration);
        // One with no name stands for no object, and is dropped below.
        let declared = groups.par_iter().with_min_len(4096).map(|group| {
            let (root, entry) = group[0];
            let mut object = self.declare(root).unwrap_or_default();
            if is_plain(group) && !object.name.is_empty() {
                self.place_variable(&mut object, root, std::iter::once(entry));
            }
            object
        });
        // With room for the symbols that have no entry, so that adding those moves nothing.
        resolved.objects.reserve(groups.len() + self.taken_by.len());
        resolved.objects.par_extend(declared);
        for (group, object) in groups
            .iter()
            .zip(&mut resolved.objects)
            .filter(|(group, object)| !is_plain(group) && !object.name.is_empty())
        {
            let root = group[0].0;
            let instances = || group.iter().map(|&(_, entry)| entry);
            if root.is_declaration
                && instances().all(|entry| entry.location.addresses.is_empty() && entry.code_starts.is_empty())
            {
                let name = std::mem::take(&mut object.name);
                resolved.declared_variables.extend((root.kind == Kind::Variable).then_some(name));
                continue;
            }
            if root.kind == Kind::Function {
                let has_code = |entry: &&Entry| entry.is_inlined || self.live.contains_key(&entry.offset);
                let host_of =
                    |entry: &Entry| self.name_of(entry.host.filter(|_| entry.is_inlined).unwrap_or(entry.offset));
                for host in instances().filter(has_code).filter_map(host_of) {
                    resolved.functions.hosts.entry(object.name.clone()).or_default().insert(host);
                }
                object.trace.is_in_live_code = instances().any(|entry| has_code(&entry));
                self.place_function(object, root, instances());
            } else {
                self.place_variable(object, root, instances());
            }
        }
        resolved.objects.retain(|object| !object.name.is_empty());
        if self.units.iter().any(|unit| unit.is_lto) {
            share_external_storage(&mut resolved.objects);
        }
        resolved.loose = self.loose_symbols();
        let placed =
            resolved.objects.iter().filter(|object| object.kind == Kind::Function && !object.storage.is_gone());
        let with_symbol = placed
            .map(|function| &function.name)
            .chain(resolved.loose.iter().filter(|loose| loose.is_function).map(|loose| &loose.symbol));
        resolved.functions.folded = with_symbol.filter(|name| !resolved.functions.has_code(name)).cloned().collect();
        resolved.units = self.units.into_iter().cloned().collect();
        resolved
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

    fn declare(&self, root: &'a Entry<'a>) -> Option<Object> {
        if self.chain(root).any(|entry| entry.is_artificial) {
            return None;
        }
        let file_of = |entry: &Entry| Some(self.units[entry.unit as usize].files[entry.file? as usize].0.clone());
        let ty = self.chain(root).find_map(|entry| entry.ty).filter(|_| root.kind != Kind::Function);
        let ty = types::describe(&self.types, ty, self.image.pointer_size());
        let is_local = root.parent.is_some() && root.kind != Kind::Function;
        let mut object = Object {
            name: self.chain(root).find_map(|entry| entry.name.as_deref())?.into(),
            file: Some(self.chain(root).find_map(file_of)?),
            line: self.chain(root).find_map(|entry| entry.line).unwrap_or(0),
            column: self.chain(root).find_map(|entry| entry.column).unwrap_or(0),
            // clang leaves the name off a function that it inlined everywhere.
            function: root.parent.filter(|_| is_local).map(|parent| self.name_of(parent).unwrap_or_default()),
            kind: root.kind,
            is_external: self.chain(root).any(|entry| entry.is_external),
            duration: match root.kind {
                Kind::Parameter => Some(Duration::Automatic),
                _ => (!is_local).then_some(Duration::Static),
            },
            ty: Type { is_over_aligned: ty.is_over_aligned || root.is_aligned, ..ty },
            level: self.units[root.unit as usize].level,
            ..Object::default()
        };
        object.trace.unit = root.unit;
        Some(object)
    }

    /// The linker points discarded code and data at address 0, which is real flash on many chips.
    /// So an address counts only where a symbol of the right name, from the right file, survives.
    fn own_symbol(&self, address: u64, unit: u32, is_own: impl Fn(&Symbol) -> bool) -> Option<usize> {
        let symbols = &self.image.symbols;
        let unit = self.units[unit as usize];
        let is_zero = |symbol: &Symbol| address == if symbol.is_thread_local { symbols.tls_base } else { 0 };
        let from_this_unit = |symbol| {
            symbols.file_of(symbol).is_none_or(|file| is_mixed(file) || base_name(file) == base_name(&unit.file))
        };
        let may_be_own = |symbol| is_own(symbol) && (!is_zero(symbol) || unit.is_lto || from_this_unit(symbol));
        // Merged constants put several namesakes at one address.
        let rank = |index: usize| (!from_this_unit(&symbols.all[index]), self.taker(index).is_some());
        let own = symbols.at(address).filter(|&index| may_be_own(&symbols.all[index]));
        own.reduce(|best, other| if rank(other) < rank(best) { other } else { best })
    }

    fn take(&self, symbol: usize, unit: u32) {
        self.taken_by[symbol].fetch_min(unit, Ordering::Relaxed);
    }

    fn taker(&self, symbol: usize) -> Option<u32> {
        Some(self.taken_by[symbol].load(Ordering::Relaxed)).filter(|&unit| unit != UNTAKEN)
    }

    fn find_code(&mut self, function: &'a Entry<'a>) {
        let name = self.link_name(function);
        let is_own = |symbol: &Symbol| symbol.name == name || base_of(symbol.name) == base_of(name);
        let symbols: Vec<usize> =
            function.code_starts.iter().filter_map(|&start| self.own_symbol(start, function.unit, is_own)).collect();
        symbols.iter().for_each(|&symbol| self.take(symbol, function.unit));
        if !symbols.is_empty() || self.lost_its_symbol(function.code_starts[0]) {
            self.live.insert(function.offset, symbols);
        }
    }

    fn lost_its_symbol(&self, address: u64) -> bool {
        !self.has_local_symbols && address != 0 && self.image.section_at(address).is_some()
    }

    fn place_function(&self, object: &mut Object, root: &'a Entry<'a>, instances: impl Iterator<Item = &'a Entry<'a>>) {
        let all = &self.image.symbols.all;
        let live: Vec<&Vec<usize>> = instances.filter_map(|entry| self.live.get(&entry.offset)).collect();
        let is_part = |&symbol: &usize| all[symbol].name.split('.').any(|suffix| suffix == "cold" || suffix == "part");
        let (parts, mut whole): (Vec<usize>, Vec<usize>) = live.iter().copied().flatten().copied().partition(is_part);
        let symbols_were_discarded = live.iter().any(|symbols| symbols.is_empty());
        if whole.is_empty() {
            whole = self.global_symbol(object, root).map_or(parts, |symbol| vec![symbol]);
        }
        object.storage = match Storage::of_pieces(whole.iter().map(|&symbol| self.image.storage_of(&all[symbol]))) {
            Some(storage) => storage,
            None if symbols_were_discarded => Storage::unknown(NO_LOCAL_SYMBOLS),
            None => Storage::default(),
        };
        object.trace.code_digest = whole.first().map(|&symbol| &all[symbol]).and_then(|symbol| {
            let code = self.image.bytes_from(symbol.section, symbol.address).get(..symbol.size as usize)?;
            Some(FxBuildHasher.hash_one(code))
        });
    }

    fn global_symbol(&self, object: &Object, root: &'a Entry<'a>) -> Option<usize> {
        let symbol = self.image.symbols.global(self.link_name(root)).filter(|_| object.is_external)?;
        self.take(symbol, root.unit);
        Some(symbol)
    }
}

/// Weak and common definitions of one name are one object, of which link-time optimisation locates only one.
fn share_external_storage(objects: &mut [Object]) {
    let is_global = |object: &Object| object.is_external && object.kind == Kind::Variable;
    let placed = objects.iter().filter(|object| is_global(object) && object.storage.place.is_section());
    let placed: FxHashMap<Name, Storage> = placed.map(|object| (object.name.clone(), object.storage.clone())).collect();
    for object in objects.iter_mut().filter(|object| is_global(object) && object.storage.is_gone()) {
        object.storage = placed.get(&object.name).cloned().unwrap_or_default();
    }
}

const NO_LOCAL_SYMBOLS: &str = "the image's local symbols were discarded; link it without -x";

/// Whether a file symbol heads the output of link-time optimisation, or symbols that the linker made local.
fn is_mixed(file: &str) -> bool {
    matches!(file, "" | "<artificial>" | "ld-temp.o") || file.contains(".ltrans")
}
