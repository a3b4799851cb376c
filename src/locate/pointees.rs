//! What an address in an image belongs to, and so what static pointers point at.

use std::cell::{LazyCell, OnceCell};
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::claim::{Claim, Referent, root_of};
use crate::image::{Image, PointerValue, References, StoredString, Symbol, base_of};
use crate::model::{
    Duration, Kind, Name, Object, ObjectId, Observation, Pointee, SectionId, Shape, Sighting, Spot, Storage,
};
use crate::support::groups::{distinct, group_by};
use crate::syntax::{Annotated, Encoding, Literal, Source};

/// What an address lies in.
pub enum Target<'a> {
    Symbol(&'a Symbol<'a>),
    /// Bytes of this section that no symbol covers, as those of a literal.
    Unnamed(SectionId),
    Unknown(String),
}

pub fn encoding_of(image: &Image, flags: &[String]) -> Encoding {
    Encoding {
        big_endian: image.is_big_endian(),
        wchar_size: if flags.iter().any(|flag| flag == "-fshort-wchar") { 2 } else { 4 },
    }
}

/// What tells the end of one array from the start of whatever follows it, which has the same address.
pub struct Clues<'a> {
    /// Those of the statement that gives the pointer its value.
    words: FxHashSet<&'a str>,
    has_literal: bool,
    /// It adds something, other than in an index.
    pub has_arithmetic: bool,
}

impl<'a> Clues<'a> {
    pub fn new(source: &'a Source, statement: usize) -> Self {
        let (code, tokens) = (&source.code, source.statements[statement].tokens.clone());
        let (mut has_arithmetic, mut token) = (false, tokens.start);
        while token < tokens.end {
            has_arithmetic |= matches!(code.word(token), "+" | "+=" | "++");
            token = if code.is(token, b'[') { code.after(token) } else { token + 1 };
        }
        let words = tokens.map(|token| code.word(token)).collect();
        Self { words, has_literal: !source.literals(statement).is_empty(), has_arithmetic }
    }

    pub fn names(&self, name: &str, pointer: &str) -> bool {
        name != pointer && !name.starts_with(|c: char| c.is_ascii_digit()) && self.words.contains(name)
    }

    /// Whether the statement computes an address from this object, as `table + 4` and `&table[4]` do.
    pub fn goes_past(&self, name: &str, pointer: &str) -> bool {
        self.names(name, pointer) && (self.has_arithmetic || self.words.contains("[") && self.words.contains("&"))
    }
}

/// `section` is the one that the pointer's relocation names, where that is known.
pub fn target_of<'a>(
    image: &'a Image<'a>,
    (pointer, address, section): (&str, u64, Option<SectionId>),
    clues: &Clues,
    is_users: impl Fn(&Symbol) -> bool,
) -> Target<'a> {
    let is_named = |symbol: &Symbol| symbol.name.split('.').any(|part| clues.names(part, pointer));
    let is_passed = |symbol: &Symbol| symbol.name.split('.').any(|part| clues.goes_past(part, pointer));
    let is_possible = |symbol: &&Symbol| section.is_none_or(|section| section == symbol.section);
    let (holder, ender) = image.symbols_around(address);
    let ender = ender.filter(is_possible).filter(|ender| is_users(ender) && base_of(ender.name) != pointer);
    let holder = holder.filter(is_possible);
    match (holder, ender, image.section_at(address).filter(|&found| section.is_none_or(|section| section == found))) {
        (_, Some(ender), _) if is_passed(ender) && !holder.is_some_and(is_named) => Target::Symbol(ender),
        (holder, Some(ender), Some(section))
            if ender.section != section && !holder.is_some_and(is_named) && !clues.has_literal =>
        {
            Target::Unknown(format!(
                "its value is both the end of `{}` and the start of {}",
                base_of(ender.name),
                image.sections[section].name
            ))
        }
        (Some(holder), ..) => Target::Symbol(holder),
        (None, _, Some(section)) => Target::Unnamed(section),
        (None, Some(ender), None) => Target::Symbol(ender),
        (None, None, None) => Target::Unknown(format!("its value, {address:#x}, lies in no section of the image")),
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
    clues: Clues<'a>,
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
    pub fn read<'s>(
        &self,
        files: &[Arc<Annotated>],
        statements: impl Iterator<Item = (&'s Source, usize)>,
    ) -> StaticPointees {
        let paths = claimed_paths(files);
        let mut found = StaticPointees::default();
        for (source, statement) in statements {
            let spot = source.spot(statement);
            let initializer = LazyCell::new(|| Initializer {
                source,
                clues: Clues::new(source, statement),
                literals: source.literals(statement),
            });
            for variable in
                self.observation.at(&spot).filter(|object| object.is_variable() && object.has_static_storage())
            {
                let mut pointers = vec![(&variable.name, variable.ty, variable.storage.clone())];
                for path in paths.get(&spot).into_iter().flatten().filter(|path| root_of(path) == variable.name) {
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
                        None if storage.is_gone() => sighting.pointees.push(unnamed("", Storage::default())),
                        None if !holds_pointers && *name == variable.name => continue,
                        None if !holds_pointers => sighting.pointees.push(Pointee::NotAPointer),
                        None if ty.size != storage.size => {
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
                (_, PointerValue::Address(address)) => {
                    self.pointee(&sighting.pointer, index, at, *address, initializer)
                }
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

    /// What the `index`th pointer of a variable, which is kept `at` an address, points at.
    fn pointee(&self, pointer: &str, index: usize, at: u64, address: u64, initializer: &Initializer) -> Pointee {
        let value = (root_of(pointer), address, self.references.target_sections.get(&at).copied());
        let section = match target_of(self.image, value, &initializer.clues, |symbol| self.object_of(symbol).is_some())
        {
            Target::Symbol(symbol) => {
                let of_library = || unnamed(base_of(symbol.name), self.image.storage_of(symbol));
                return self.object_of(symbol).map_or_else(of_library, Pointee::Object);
            }
            Target::Unknown(why) => return Pointee::Unknown(why),
            Target::Unnamed(section) => section,
        };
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
