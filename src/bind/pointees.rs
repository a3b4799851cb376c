//! What an address in an image belongs to, and so what static pointers point at.

use rustc_hash::FxHashMap;

use crate::image::{Image, PointerValue, Symbol, base_of};
use crate::observation::{Duration, Kind, Object, Observation, Pointee, Sighting, Storage};
use crate::place::Name;
use crate::source::{Encoding, Source};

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

/// An address just past one array is also the start of whatever follows it; the statement shows which is meant.
pub fn target_of<'a>(
    image: &'a Image<'a>,
    address: u64,
    is_mentioned: impl Fn(&str) -> bool,
    is_users: impl Fn(&Symbol) -> bool,
) -> Target<'a> {
    let is_named = |symbol: &Symbol| symbol.name.split('.').any(&is_mentioned);
    let (holder, ender) = image.symbols_around(address);
    match (holder, ender.filter(|ender| is_users(ender)), image.section_at(address)) {
        (_, Some(ender), _) if is_named(ender) && !holder.is_some_and(is_named) => Target::Symbol(ender),
        (holder, Some(ender), Some(section))
            if ender.section != section && !holder.is_some_and(is_named) && !is_mentioned("\"") =>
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
/// `undefined` has, by address, the pointers that refer to something which the link left undefined.
pub fn static_pointees<'a>(
    image: &Image,
    observation: &Observation,
    statements: impl Iterator<Item = (&'a Source, usize)>,
    undefined: &FxHashMap<u64, Name>,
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
        let words = std::cell::LazyCell::new(|| {
            source.statements[statement]
                .tokens
                .clone()
                .map(|token| source.code.word(token))
                .collect::<rustc_hash::FxHashSet<_>>()
        });
        let is_mentioned = |name: &str| if name == "\"" { !literals.is_empty() } else { words.contains(name) };
        let pointee = |pointer: &Object, index: usize, address: u64| match target_of(
            image,
            address,
            |name| name != pointer.name && is_mentioned(name),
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
            let mut pointees: Vec<Pointee> = match &pointer.storage.doubt {
                Some(doubt) => vec![Pointee::Unknown(doubt.to_string())],
                None if pointer.storage.is_gone() => vec![unnamed("", Storage::default())],
                None if !pointer.holds_pointers() => continue,
                None if pointer.ty.size != pointer.storage.size => {
                    vec![Pointee::Unknown("the optimiser changed how it is stored".into())]
                }
                None => values
                    .map(|(index, (at, value))| match (undefined.get(&at), value) {
                        (_, PointerValue::Imported(name)) => {
                            Pointee::Unknown(format!("it points at `{name}`, which a shared library defines"))
                        }
                        (Some(name), _) => Pointee::Unknown(format!(
                            "it points at `{name}`, which is not defined here; link that in with `with`"
                        )),
                        (_, PointerValue::Null) => Pointee::Null,
                        (_, PointerValue::Address(address)) => pointee(pointer, index, address),
                    })
                    .collect(),
            };
            drop_terminators(&mut pointees);
            sightings.push(Sighting { spot: spot.clone(), pointer: pointer.name.clone(), pointees, skipped: false });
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
