//! Debug entries and symbols, together, to objects.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use gimli::UnitRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::{self, Entry, Unit, UnitEntries};
use super::frames::Frames;
use super::lines::FileKeys;
use super::location::{Address, stack_pointer};
use super::symbols::{Symbol, base_of, static_local};
use super::types::{self, LONGEST_CHAIN, TypeEntry};
use super::{Image, Reader};
use crate::files::base_name;
use crate::observation::{Duration, Kind, Object, Storage, Type};
use crate::place::{Level, Name, Place};
use crate::words::group_by;

/// Which units to read.
pub enum Scope<'a> {
    Everything,
    /// The files that varplace compiled, as it named them to the compiler. Libraries are skipped.
    Compiled(&'a [std::path::PathBuf], Level),
}

impl Scope<'_> {
    pub(super) fn takes(&self, unit: UnitRef<Reader>) -> bool {
        let Self::Compiled(files, _) = self else { return true };
        let name = unit.name.map_or(&[][..], |name| name.slice());
        let path = super::lines::join_path([unit.comp_dir, unit.name]);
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

/// A symbol to which no debug entry leads.
#[derive(Clone, Debug)]
pub struct Loose {
    pub symbol: Name,
    pub owners: Owners,
    pub storage: Storage,
    /// Its initial value, if it fits an integer.
    pub value: Option<u64>,
    pub is_function: bool,
    pub is_thread_local: bool,
}

/// The units that a symbol may have come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Owners {
    Global,
    /// Link-time optimisation has mixed them.
    AnyUnit,
    /// None, for a library without debug information.
    Units(Vec<u32>),
}

impl Loose {
    /// The function, where the symbol shows it, and the name of the static local that it would belong to.
    pub fn static_local(&self) -> Option<(Option<&str>, &str)> {
        static_local(&self.symbol).filter(|_| !self.is_function)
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
                self.place_function(object, root, instances());
            } else {
                self.place_variable(object, root, instances());
            }
        }
        resolved.objects.retain(|object| !object.name.is_empty());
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
    }

    fn global_symbol(&self, object: &Object, root: &'a Entry<'a>) -> Option<usize> {
        let symbol = self.image.symbols.global(self.link_name(root)).filter(|_| object.is_external)?;
        self.take(symbol, root.unit);
        Some(symbol)
    }

    fn place_variable(
        &self,
        object: &mut Object,
        root: &'a Entry<'a>,
        instances: impl Iterator<Item = &'a Entry<'a>> + Clone,
    ) {
        let image = self.image;
        let mut symbols = smallvec::SmallVec::<[usize; 1]>::new();
        let mut doubt = None;
        let start_of = |symbol: usize| image.symbols.all[symbol].address;
        for entry in instances.clone() {
            for &address in &entry.location.addresses {
                match (self.symbol_for(object, root, entry, address), address) {
                    (Some(symbol), _) if symbols.iter().any(|&known| start_of(known) == start_of(symbol)) => {}
                    (Some(symbol), _) => {
                        self.take(symbol, entry.unit);
                        symbols.push(symbol);
                    }
                    (None, Address::Fixed(address)) if self.lost_its_symbol(address) => doubt = Some(NO_LOCAL_SYMBOLS),
                    (None, Address::Fixed(_)) => {}
                    (None, Address::ThreadOffset(_)) => object.duration = Some(Duration::Thread),
                }
            }
        }
        if symbols.is_empty() {
            symbols.extend(self.global_symbol(object, root));
        }
        let symbols = symbols.iter().map(|&symbol| &image.symbols.all[symbol]);
        if let Some(first) = symbols.clone().next() {
            object.duration = Some(if first.is_thread_local { Duration::Thread } else { Duration::Static });
            if let Some((Some(function), _)) =
                static_local(first.name).filter(|_| object.function.as_deref() == Some(""))
            {
                object.function = Some(function.into());
            }
        }
        let size = |symbol: &Symbol| Some(symbol.size).filter(|&size| size > 0).or(object.ty.size).or(Some(0));
        match Storage::of_pieces(symbols.map(|symbol| image.storage_at(symbol.section, symbol.address, size(symbol)))) {
            Some(storage) => object.storage = storage,
            None => match instances.clone().find_map(|entry| self.merged_constant(object, entry)) {
                Some(storage) => (object.storage, object.duration) = (storage, Some(Duration::Static)),
                None => self.place_automatic(object, instances, doubt),
            },
        }
    }

    fn symbol_for(&self, object: &Object, root: &'a Entry<'a>, entry: &Entry, address: Address) -> Option<usize> {
        let (name, is_local) = (self.link_name(root), object.function.is_some());
        if is_local && address.is_zero() && self.has_namesake_at(root, address) {
            return None;
        }
        let (is_zero, is_clang) = (address.is_zero(), self.units[root.unit as usize].is_clang);
        let (address, is_thread_local) = match address {
            Address::Fixed(address) => (address, false),
            Address::ThreadOffset(offset) => (offset.wrapping_add(self.image.symbols.tls_base), true),
        };
        // A discarded static is not the global that lies at 0. Link-time optimisation renames those that it exports.
        let has_its_linkage = |symbol: &Symbol| object.is_external || symbol.group.is_some() || symbol.name != name;
        let fits = |symbol: &Symbol| {
            !symbol.is_function && symbol.is_thread_local == is_thread_local && (!is_zero || has_its_linkage(symbol))
        };
        let is_named = |symbol: &Symbol| match is_local && name == object.name {
            true => object.kind == Kind::Variable && static_local(symbol.name).is_some_and(|(_, local)| local == name),
            // gcc's `n.0` is a local, and clang's a piece of `n`.
            false if is_zero && !is_clang && static_local(symbol.name).is_some() => false,
            false => symbol.name == name || base_of(symbol.name) == name,
        };
        // gcc records no linkage name for a static that `asm("x")` renames.
        let is_renamed = |symbol: &Symbol| {
            let has_no_entry = || !self.entries.iter().any(|other| other.name.as_deref() == Some(base_of(symbol.name)));
            !is_zero
                && symbol.group.is_some()
                && Some(symbol.size) == object.ty.size
                && !symbol.name.contains('.')
                && has_no_entry()
        };
        self.own_symbol(address, entry.unit, |symbol| fits(symbol) && is_named(symbol)).or_else(|| {
            self.own_symbol(address, entry.unit, |symbol| {
                fits(symbol) && !entry.location.in_register && is_renamed(symbol)
            })
        })
    }

    /// Discarded locals all point at 0, where one of their namesakes may really be. Its symbol is then left loose.
    fn has_namesake_at(&self, root: &'a Entry<'a>, address: Address) -> bool {
        let at_zero = self.at_zero.get_or_init(|| {
            let is_at_zero = |entry: &&Entry| entry.location.addresses.iter().any(|address| address.is_zero());
            let named = self.entries.iter().copied().filter(is_at_zero).map(|entry| (self.link_name(entry), entry));
            group_by(named).into_iter().collect()
        });
        at_zero.get(self.link_name(root)).into_iter().flatten().any(|other| {
            let other_root = self.root(other);
            other_root.offset != root.offset
                && other_root.parent.is_some()
                && other.location.addresses.contains(&address)
        })
    }

    /// clang keeps one of several equal constants, with its symbol, and gives the others its address.
    fn merged_constant(&self, object: &Object, entry: &Entry) -> Option<Storage> {
        let [Address::Fixed(address @ 1..)] = entry.location.addresses[..] else { return None };
        let index = self.image.section_at(address).filter(|_| self.units[entry.unit as usize].is_clang)?;
        let section = &self.image.sections[index as usize];
        let is_read_only = !section.is_writable || section.name == ".data.rel.ro";
        // What it was merged with may be a string or an initialiser, which has no symbol.
        let is_in_use = matches!(section.name.as_str(), ".rodata" | ".data.rel.ro")
            || self.image.symbols.at(address).next().is_some();
        (is_read_only && is_in_use).then(|| self.image.storage_at(index, address, object.ty.size))
    }

    fn place_automatic(
        &self,
        object: &mut Object,
        instances: impl Iterator<Item = &'a Entry<'a>>,
        mut doubt: Option<&str>,
    ) {
        let (mut on_stack, mut in_register) = (false, false);
        // In optimised code, memory behind a pointer is borrowed, unless the variable cannot have a plain slot.
        let owns_any_memory =
            object.level == Some(Level::O0) || object.ty.is_variable_length || object.ty.is_over_aligned;
        for entry in instances {
            let Some(host) = self.entry(entry.host) else {
                in_register |= entry.location.in_register;
                continue;
            };
            if !self.live.contains_key(&host.offset) {
                continue;
            }
            let location = &entry.location;
            let is_frame = |(register, over): &(u16, _)| {
                let frames = self.frames.get_or_init(|| Frames::read(self.image));
                host.code_starts.iter().any(|&start| frames.is_frame_register(start, *register, over))
            };
            // clang describes no borrowed memory, and reaches a realigned frame through a register of its choice.
            let is_clang = self.units[entry.unit as usize].is_clang;
            on_stack = on_stack
                || is_clang && !location.based.is_empty()
                || location.on_stack
                || owns_any_memory && (location.indirect || !location.based.is_empty())
                || location.based.iter().any(is_frame);
            in_register |= location.in_register;
            object.trace.is_in_live_code = true;
            object.trace.is_behind_pointer |= !location.based.is_empty();
            object.trace.has_value |= location.has_value;
            object.trace.slot = object.trace.slot.or(location.slot);
            doubt = doubt
                .or(location.unreadable.then_some("its location uses a DWARF operation that varplace cannot read"));
        }
        if on_stack || in_register {
            object.duration.get_or_insert(Duration::Automatic);
        }
        object.storage = doubt
            .map_or_else(|| Storage::at(Place::automatic(on_stack, in_register), object.ty.size), Storage::unknown);
    }

    fn loose_symbols(&self) -> Vec<Loose> {
        let symbols = &self.image.symbols;
        // The unit of each group of local symbols, where an address has proved it.
        let group_units: FxHashMap<u32, u32> = symbols
            .all
            .iter()
            .enumerate()
            .filter_map(|(index, symbol)| Some((symbol.group?, self.taker(index)?)))
            .collect();
        let proven: FxHashSet<u32> = group_units.values().copied().collect();
        let mut unproven = FxHashMap::<&str, Vec<u32>>::default();
        for (index, unit) in (0..).zip(&self.units).filter(|(index, _)| !proven.contains(index)) {
            unproven.entry(base_name(&unit.file)).or_default().push(index);
        }
        let has_lto = self.units.iter().any(|unit| unit.is_lto) || symbols.groups.contains(&"ld-temp.o");
        let owners =
            |symbol: &Symbol| match (symbols.file_of(symbol), symbol.group.and_then(|group| group_units.get(&group))) {
                // A static that another partition uses is made global under a new name.
                _ if symbol.name.contains(".lto_priv.") || symbol.name.contains(".llvm.") => Owners::AnyUnit,
                _ if symbol.group.is_none() => Owners::Global,
                (None, _) => Owners::AnyUnit,
                (Some(file), _) if is_mixed(file) => {
                    if has_lto {
                        Owners::AnyUnit
                    } else {
                        Owners::Global
                    }
                }
                (_, Some(&unit)) if self.units[unit as usize].is_lto => Owners::AnyUnit,
                (_, Some(&unit)) => Owners::Units(vec![unit]),
                (Some(file), None) => Owners::Units(unproven.get(base_name(file)).cloned().unwrap_or_default()),
            };
        let untaken =
            symbols.all.iter().enumerate().filter(|(index, _)| self.taker(*index).is_none()).map(|(_, symbol)| symbol);
        let tables = symbols.labels.iter().filter(|label| label.name.starts_with(".Lswitch"));
        let loose = |symbol: &Symbol| Loose {
            symbol: symbol.name.into(),
            owners: owners(symbol),
            storage: self.image.storage_of(symbol),
            value: self.image.integer_at(symbol.section, symbol.address, symbol.size),
            is_function: symbol.is_function,
            is_thread_local: symbol.is_thread_local,
        };
        untaken.chain(tables).map(loose).collect()
    }
}

const NO_LOCAL_SYMBOLS: &str = "the image's local symbols were discarded; link it without -x";

/// Whether a file symbol heads the output of link-time optimisation, or symbols that the linker made local.
fn is_mixed(file: &str) -> bool {
    matches!(file, "" | "<artificial>" | "ld-temp.o") || file.contains(".ltrans")
}
