//! What static pointers point at, from an image and its relocations.

use std::cell::{LazyCell, OnceCell};
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::claim::{Claim, Referent, root_of};
use crate::image::{Image, PointerValue, References, StoredString, Symbol, base_of};
use crate::model::{
    Basis, Duration, Kind, Name, Object, ObjectId, Observation, Pointee, SectionId, Shape, Sighting, Spot, Storage,
};
use crate::support::groups::{distinct, group_by};
use crate::syntax::{Annotated, Encoding, Literal, Source, is_declaration_word};

pub fn encoding_of(image: &Image, flags: &[String]) -> Encoding {
    Encoding {
        big_endian: image.is_big_endian(),
        wchar_size: if flags.iter().any(|flag| flag == "-fshort-wchar") { 2 } else { 4 },
    }
}

/// The end of one object or the start of another, which have one address. Only what the two share is known.
pub fn either(observation: &Observation, pointees: [Pointee; 2], [ended, started]: [&str; 2]) -> Pointee {
    let what = format!("the end of `{ended}` or the start of `{started}`");
    match pointees.each_ref().map(|pointee| observation.memory_of(pointee)) {
        [Some((one, Some(duration))), Some((other, _))] if one.place() == other.place() && one.doubt().is_none() => {
            let mut storage = Storage::at(one.place().clone(), one.size.filter(|_| one.size == other.size));
            if let (Some((section, these)), Some((_, those))) = (&one.extent, &other.extent) {
                // It overlaps both and lies within neither, so `same as` is unknown for each.
                let (last, first) = (these.end.saturating_sub(1), those.start);
                storage.extent = Some((*section, last.min(first)..last.max(first) + 1));
            }
            Pointee::Unnamed { what: what.into(), duration, storage }
        }
        _ => Pointee::Unknown(format!("it points at {what}, which have one address")),
    }
}

/// The names in the initialisers of a statement. The relocation of a pointer to a `static` names only its section, so
/// these are all that can tell its start from the end of the variable before it.
#[derive(Default)]
struct Mentions<'a> {
    /// How often each stands for its own start, as in `table` and `&total`.
    starts: FxHashMap<&'a str, usize>,
    /// Those with an offset, and those that a macro is given.
    moved: FxHashSet<&'a str>,
}

impl<'a> Mentions<'a> {
    fn new(source: &'a Source, statement: usize) -> Self {
        let (code, mut mentions) = (&source.code, Self::default());
        let initializers = source.statements[statement].declarators.iter().filter_map(|one| one.initializer.clone());
        let (mut macro_end, mut sizeof_end) = (0, 0);
        for token in initializers.flatten().filter(|&token| code.is_identifier(token)) {
            let word = code.word(token);
            if word == "sizeof" {
                sizeof_end = sizeof_end.max(code.after(token + 1));
            }
            if token < sizeof_end || word == "NULL" || is_declaration_word(word) || code.is(token - 1, b'.') {
                continue;
            }
            if code.is(token + 1, b'(') {
                macro_end = macro_end.max(code.after(token + 1));
            }
            let is_first_element = code.is(token + 1, b'[') && code.word(token + 2) == "0";
            let next = if is_first_element { code.after(token + 1) } else { token + 1 };
            let next = (next..).find(|&at| !code.is(at, b')')).unwrap_or(next);
            if token < macro_end || matches!(code.word(next), "+" | "[") || code.is(token - 1, b'+') {
                mentions.moved.insert(word);
            } else {
                *mentions.starts.entry(word).or_default() += 1;
            }
        }
        mentions
    }

    fn has(&self, name: &str) -> bool {
        self.starts.contains_key(name) || self.moved.contains(name)
    }

    fn is_empty(&self) -> bool {
        self.starts.is_empty() && self.moved.is_empty()
    }
}

/// Reads the initial values of static pointers from an image.
pub struct StaticPointers<'a> {
    image: &'a Image<'a>,
    observation: &'a Observation,
    references: &'a References,
    encoding: Encoding,
    by_address: OnceCell<FxHashMap<(SectionId, u64), ObjectId>>,
    /// The stored literals, by address.
    strings: OnceCell<Vec<(u64, &'a StoredString)>>,
}

#[derive(Default)]
pub struct StaticPointees {
    pub sightings: Vec<Sighting>,
    /// One of the pointers leads to a symbol that the image does not define.
    pub points_at_undefined: bool,
}

/// The statement that gives some pointers their values.
struct Initializer<'a> {
    source: &'a Source,
    mentions: Mentions<'a>,
    /// How many of the words that it fills hold each address.
    counts: FxHashMap<u64, usize>,
    literals: Vec<Literal>,
}

impl<'a> StaticPointers<'a> {
    pub fn new(
        image: &'a Image<'a>,
        observation: &'a Observation,
        references: &'a References,
        encoding: Encoding,
    ) -> Self {
        Self { image, observation, references, encoding, by_address: OnceCell::new(), strings: OnceCell::new() }
    }

    /// The pointers that these statements declare, and the members and elements that claims in `files` name there.
    /// `every_member` adds the members that no claim names.
    pub fn read<'s>(
        &self,
        files: &[Arc<Annotated>],
        statements: impl Iterator<Item = (&'s Source, usize)>,
        every_member: bool,
    ) -> StaticPointees {
        let paths = LazyCell::new(|| claimed_paths(files));
        let mut found = StaticPointees::default();
        for (source, statement) in statements {
            let spot = source.spot(statement);
            let initializer = LazyCell::new(|| Initializer {
                source,
                mentions: Mentions::new(source, statement),
                counts: self.addresses_given_at(&spot),
                literals: source.literals(statement),
            });
            for variable in
                self.observation.at(&spot).filter(|object| object.is_variable() && object.has_static_storage())
            {
                let mut pointers = vec![(&variable.name, variable.ty, variable.storage.clone())];
                let claimed = paths.get(&spot).into_iter().flatten().filter(|path| root_of(path) == variable.name);
                let unclaimed = if every_member { self.observation.pointer_members(variable) } else { Vec::new() };
                for path in distinct(claimed.chain(&unclaimed)) {
                    if let Ok(member) = self.observation.member(variable, path) {
                        pointers.push((path, member.ty, member.storage_in(variable)));
                    } else if variable.storage.is_gone() {
                        pointers.push((path, variable.ty, variable.storage.clone()));
                    }
                }
                for (name, ty, storage) in pointers {
                    let mut sighting = Sighting {
                        spot: spot.clone(),
                        pointer: name.clone(),
                        pointees: Vec::new(),
                        offsets: Vec::new(),
                        skipped: false,
                    };
                    let holds_pointers = matches!(ty.shape, Shape::Pointer | Shape::PointerArray);
                    match storage.doubt() {
                        Some(doubt) => sighting.pointees.push(Pointee::Unknown(doubt)),
                        None if storage.is_gone() => sighting.pointees.push(Pointee::Valueless {
                            duration: Duration::Static,
                            storage: Storage::gone(storage.basis().unwrap_or(Basis::NoRecord)),
                        }),
                        None if !holds_pointers && *name == variable.name => continue,
                        None if !holds_pointers => sighting.pointees.push(Pointee::NotAPointer),
                        // A flexible array member has no size of its own.
                        None if ty.size.is_some_and(|size| size > 0) && ty.size != storage.size => {
                            sighting.pointees.push(Pointee::Unknown("the optimiser changed how it is stored".into()));
                        }
                        None => found.points_at_undefined |= self.follow(&storage, &initializer, &mut sighting),
                    }
                    found.sightings.push(sighting);
                }
            }
        }
        found
    }

    /// Adds what each pointer in `storage` points at. Returns whether any leads to an undefined symbol.
    fn follow(&self, storage: &Storage, initializer: &Initializer, sighting: &mut Sighting) -> bool {
        let mut points_at_undefined = false;
        let mut offsets = FxHashMap::<ObjectId, RangeInclusive<u64>>::default();
        for (index, (at, value)) in self.image.pointers_in(storage).into_iter().enumerate() {
            let undefined = self.references.undefined.get(&at);
            points_at_undefined |= undefined.is_some();
            let pointee = match (undefined, &value) {
                (_, PointerValue::Imported(name)) if self.image.takes_from_library(name) => Pointee::mapping(),
                (_, PointerValue::Imported(name)) => {
                    Pointee::Unknown(format!("it points at `{name}`, whose address only the loader knows"))
                }
                (Some(name), _) => Pointee::Unknown(format!(
                    "it points at `{name}`, which is not defined here; link that in with `with`"
                )),
                // The null entries of a table point at nothing to check, unless all of them are null.
                (_, PointerValue::Null) => continue,
                (_, PointerValue::Outside(address)) => outside_the_image(*address),
                (_, PointerValue::Address(address)) => self.pointee(index, at, *address, initializer),
            };
            if let (Pointee::Object(object), PointerValue::Address(address)) = (&pointee, value)
                && let Some((_, addresses)) = &self.observation.objects[*object].storage.extent
            {
                let offset = address.wrapping_sub(addresses.start);
                let known = offsets.entry(*object).or_insert(offset..=offset);
                *known = offset.min(*known.start())..=offset.max(*known.end());
            }
            sighting.pointees.push(pointee);
        }
        if sighting.pointees.is_empty() {
            sighting.pointees.push(Pointee::Null);
        }
        sighting.offsets = offsets.into_iter().collect();
        points_at_undefined
    }

    fn object_of(&self, symbol: &Symbol) -> Option<ObjectId> {
        let by_address = self.by_address.get_or_init(|| {
            let objects = ObjectId::all().zip(&self.observation.objects);
            let placed = objects.filter(|(_, object)| object.kind != Kind::String && object.storage.size != Some(0));
            let start = |object: &Object| {
                object.storage.extent.as_ref().map(|(section, addresses)| (*section, addresses.start))
            };
            placed.filter_map(|(index, object)| Some((start(object)?, index))).collect()
        });
        by_address.get(&(symbol.section, symbol.address)).copied()
    }

    fn addresses_given_at(&self, spot: &Spot) -> FxHashMap<u64, usize> {
        let mut counts = FxHashMap::default();
        for variable in self.observation.at(spot).filter(|object| object.is_variable()) {
            for (_, value) in self.image.pointers_in(&variable.storage) {
                if let PointerValue::Address(address) = value {
                    *counts.entry(address).or_default() += 1;
                }
            }
        }
        counts
    }

    /// What the `index`th pointer of a variable, which is kept `at` an address, points at.
    fn pointee(&self, index: usize, at: u64, address: u64, initializer: &Initializer) -> Pointee {
        let named = self.references.target_symbols.get(&at).copied();
        let target = named.map(|(section, _)| section).or(self.references.target_sections.get(&at).copied());
        let is_possible = |section: SectionId| target.is_none_or(|target| target == section);
        let (holder, ender) = self.image.symbols_around(address);
        let (holder, section) = (
            holder.filter(|symbol| is_possible(symbol.section)),
            self.image.section_at(address).filter(|&one| is_possible(one)),
        );
        let started = match (holder, section) {
            (Some(symbol), _) => {
                let of_library = || unnamed(base_of(symbol.name), self.image.storage_of(symbol));
                self.object_of(symbol).map_or_else(of_library, Pointee::Object)
            }
            (None, Some(section)) => self.constant(section, index, address, initializer),
            (None, None) => outside_the_image(address),
        };
        let ender = ender.filter(|symbol| is_possible(symbol.section));
        let Some((ender, ended)) = ender.and_then(|symbol| Some((symbol, self.object_of(symbol)?))) else {
            return started;
        };
        // Without relocations, the literals are not known.
        let starts_literal = self.start_of_literal(address) == Some(address)
            || target.is_none() && section.is_some_and(|section| self.image.sections[section].is_read_only());
        match named {
            Some((_, start)) if start == ender.address => return Pointee::Object(ended),
            Some(_) => return started,
            None if holder.is_none() && !starts_literal => return Pointee::Object(ended),
            None => {}
        }
        let ended_name = self.observation.objects[ended].name.as_str();
        let started_name = match &started {
            Pointee::Object(object) => self.observation.objects[*object].name.as_str(),
            Pointee::Unnamed { what, .. } => what.as_str(),
            _ => return started,
        };
        let Initializer { mentions, counts, literals, .. } = initializer;
        let starts =
            if holder.is_some() { mentions.starts.get(started_name).copied().unwrap_or(0) } else { literals.len() };
        let count = counts.get(&address).copied().unwrap_or(1);
        let is_only_pointer = counts.len() == 1 && count == 1;
        if mentions.is_empty() || starts >= count && !mentions.moved.contains(ended_name) {
            started
        } else if is_only_pointer && mentions.has(ended_name) && starts == 0 && !mentions.has(started_name) {
            Pointee::Object(ended)
        } else {
            either(self.observation, [Pointee::Object(ended), started.clone()], [ended_name, started_name])
        }
    }

    /// Bytes of a section that no symbol covers, as those of a literal.
    fn constant(&self, section: SectionId, index: usize, address: u64, initializer: &Initializer) -> Pointee {
        let start = self.start_of_literal(address).unwrap_or(address);
        let bytes = self.image.bytes_from(section, start);
        // In a table the literals mostly come in the order of the pointers.
        let mut likely = initializer.literals.get(index).into_iter().chain(initializer.literals.iter().take(64));
        match likely.find(|literal| bytes.starts_with(&literal.stored(self.encoding))) {
            Some(literal) => {
                let size = literal.stored(self.encoding).len() as u64;
                let what = initializer.source.code.spelling(literal.tokens.clone());
                unnamed(&what, self.image.storage_at(section, start, Some(size)))
            }
            None => unnamed("a constant", self.image.storage_at(section, start, None)),
        }
    }

    fn start_of_literal(&self, address: u64) -> Option<u64> {
        let strings = self.strings.get_or_init(|| {
            let with_address = |string: &'a StoredString| Some((string.storage.extent.as_ref()?.1.start, string));
            let mut strings: Vec<_> = self.references.strings.iter().filter_map(with_address).collect();
            strings.sort_by_key(|(start, _)| *start);
            strings
        });
        let (start, string) = strings[..strings.partition_point(|(start, _)| *start <= address)].last()?;
        (address - start < string.bytes.len() as u64).then_some(*start)
    }
}

fn outside_the_image(address: u64) -> Pointee {
    Pointee::Unknown(format!("its value, {address:#x}, lies in no section of the image"))
}

/// By statement, the members and elements whose pointees are claimed.
fn claimed_paths(files: &[Arc<Annotated>]) -> FxHashMap<Spot, Vec<Name>> {
    let mut paths = Vec::new();
    for file in files {
        for mark in &file.marks {
            let demands = mark.claim().map(Claim::demands).unwrap_or_default();
            let names = demands
                .into_iter()
                .filter(|demand| demand.aspect.referent() == Referent::Pointee)
                .filter_map(|demand| demand.name);
            for path in names.filter(|name| root_of(name) != name) {
                paths
                    .extend(mark.statements(&file.source).map(|statement| (file.source.spot(statement), path.clone())));
            }
        }
    }
    group_by(distinct(paths)).into_iter().collect()
}

fn unnamed(what: &str, storage: Storage) -> Pointee {
    Pointee::Unnamed { what: what.into(), duration: Duration::Static, storage }
}
