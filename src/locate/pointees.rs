//! What an address in an image belongs to, and so what static pointers point at.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::{Image, PointerValue, References, Symbol, base_of};
use crate::model::{Duration, Kind, Object, Observation, Pointee, Sighting, Storage};
use crate::syntax::{Encoding, Source};

pub enum Target<'a> {
    Symbol(&'a Symbol<'a>),
    /// Bytes of this section that no symbol covers, as those of a literal.
    Unnamed(u32),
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
}

impl<'a> Clues<'a> {
    pub fn new(source: &'a Source, statement: usize) -> Self {
        let words = source.statements[statement].tokens.clone().map(|token| source.code.word(token)).collect();
        Self { words, has_literal: !source.literals(statement).is_empty() }
    }

    pub fn names(&self, name: &str, pointer: &str) -> bool {
        name != pointer && !name.starts_with(|c: char| c.is_ascii_digit()) && self.words.contains(name)
    }

    /// Whether the statement computes an address from this object, as `table + 4` and `&table[4]` do.
    pub fn goes_past(&self, name: &str, pointer: &str) -> bool {
        self.names(name, pointer) && (self.has_arithmetic() || self.words.contains("[") && self.words.contains("&"))
    }

    pub fn has_arithmetic(&self) -> bool {
        ["+", "+=", "++"].iter().any(|operator| self.words.contains(operator))
    }
}

/// `section` is the one that the pointer's relocation names, where that is known.
pub fn target_of<'a>(
    image: &'a Image<'a>,
    (pointer, address, section): (&str, u64, Option<u32>),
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
                image.sections[section as usize].name
            ))
        }
        (Some(holder), ..) => Target::Symbol(holder),
        (None, _, Some(section)) => Target::Unnamed(section),
        (None, Some(ender), None) => Target::Symbol(ender),
        (None, None, None) => Target::Unknown(format!("its value, {address:#x}, lies in no section of the image")),
    }
}

/// The pointees of the static pointers that these statements declare.
pub fn static_pointees<'a>(
    image: &Image,
    observation: &Observation,
    statements: impl Iterator<Item = (&'a Source, usize)>,
    references: &References,
    encoding: Encoding,
) -> Vec<Sighting> {
    let start =
        |object: &Object| object.storage.extent.as_ref().map(|(section, addresses)| (*section, addresses.start));
    let by_address = std::cell::LazyCell::new(|| {
        let placed = (0..)
            .zip(&observation.objects)
            .filter(|(_, object)| object.kind != Kind::String && object.storage.size != Some(0));
        placed.filter_map(|(index, object)| Some((start(object)?, index))).collect::<FxHashMap<_, u32>>()
    });
    let object_of = |symbol: &Symbol| by_address.get(&(symbol.section, symbol.address)).copied();
    let mut sightings = Vec::new();
    for (source, statement) in statements {
        let spot = source.spot(statement);
        let literals = std::cell::LazyCell::new(|| source.literals(statement));
        let clues = std::cell::LazyCell::new(|| Clues::new(source, statement));
        let pointee = |pointer: &Object, index: usize, at: u64, address: u64| match target_of(
            image,
            (&pointer.name, address, references.target_sections.get(&at).copied()),
            &clues,
            |symbol| object_of(symbol).is_some(),
        ) {
            Target::Symbol(symbol) => object_of(symbol)
                .map_or_else(|| unnamed(base_of(symbol.name), image.storage_of(symbol)), Pointee::Object),
            Target::Unnamed(section) => {
                let bytes = image.bytes_from(section, address);
                // In a table the literals mostly come in the order of the pointers.
                let literal = literals
                    .get(index)
                    .into_iter()
                    .chain(literals.iter().take(64))
                    .find(|literal| bytes.starts_with(&literal.stored(encoding)));
                let what = literal.map_or("a constant".into(), |literal| source.code.spelling(literal.tokens.clone()));
                unnamed(
                    &what,
                    image.storage_at(section, address, literal.map(|literal| literal.stored(encoding).len() as u64)),
                )
            }
            Target::Unknown(why) => Pointee::Unknown(why),
        };
        for pointer in observation.at(&spot).filter(|object| object.is_variable() && object.has_static_storage()) {
            let values = image.pointers_in(&pointer.storage).into_iter().enumerate();
            let mut pointees: Vec<Pointee> = match pointer.storage.doubt() {
                Some(doubt) => vec![Pointee::Unknown(doubt)],
                None if pointer.storage.is_gone() => vec![unnamed("", Storage::default())],
                None if !pointer.holds_pointers() => continue,
                None if pointer.ty.size != pointer.storage.size => {
                    vec![Pointee::Unknown("the optimiser changed how it is stored".into())]
                }
                None => values
                    .map(|(index, (at, value))| match (references.undefined.get(&at), value) {
                        (_, PointerValue::Imported(name)) => {
                            Pointee::Unknown(format!("it points at `{name}`, which a shared library defines"))
                        }
                        (Some(name), _) => Pointee::Unknown(format!(
                            "it points at `{name}`, which is not defined here; link that in with `with`"
                        )),
                        (_, PointerValue::Null) => Pointee::Null,
                        (_, PointerValue::Address(address)) => pointee(pointer, index, at, address),
                    })
                    .collect(),
            };
            drop_terminators(&mut pointees);
            sightings.push(Sighting {
                spot: spot.clone(),
                pointer: pointer.name.clone(),
                pointees,
                offsets: Vec::new(),
                skipped: false,
            });
        }
    }
    sightings
}

fn unnamed(what: &str, storage: Storage) -> Pointee {
    Pointee::Unnamed { what: what.into(), duration: Duration::Static, storage }
}

/// The null entries of a table point at nothing to check, unless all of them are null.
fn drop_terminators(pointees: &mut Vec<Pointee>) {
    pointees.retain(|pointee| *pointee != Pointee::Null);
    if pointees.is_empty() {
        pointees.push(Pointee::Null);
    }
}
