//! Every object by cells, with equal cells collapsed.

use rayon::prelude::*;

use crate::check::reason;
use crate::model::{Basis, Cell, Name, Object, Observation, Piece, Pointee, Sighting, Startup, Storage};
use crate::observe::Survey;
use crate::support::groups::{distinct, group_by};
use crate::support::words::join;

/// What is shown of an object in one cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Facts<'a> {
    pub place: Name,
    pub size: Option<u64>,
    /// Those of its segment, as in `rw-`.
    pub permissions: &'a str,
    pub region: Option<Name>,
    pub load: Option<Name>,
    pub startup: Option<Startup>,
    pub why: std::borrow::Cow<'a, str>,
    /// `None` where the place is unknown.
    pub basis: Option<Basis>,
}

pub struct Entry<'a> {
    pub object: &'a Object,
    /// The facts are about what it points at.
    pub is_pointee: bool,
    pub variants: smallvec::SmallVec<[Variant<'a>; 1]>,
}

/// The cells in which an object has one place, for one reason.
pub struct Variant<'a> {
    /// Those of the first of the cells.
    pub facts: Facts<'a>,
    pub cells: Vec<&'a Cell>,
    /// Where size and permissions differ between the cells: those of each.
    pub details: Vec<(Option<u64>, &'a str)>,
}

impl<'a> Facts<'a> {
    pub fn of_storage(storage: &'a Storage, observation: &'a Observation) -> Self {
        let layout = &observation.layout;
        let has_memory = storage.place().uses_stack() || *storage.place() == crate::model::Place::Heap;
        Self {
            place: storage.place().as_str().into(),
            size: storage.size,
            permissions: layout.section_of(storage).map_or(if has_memory { "rw-" } else { "" }, |section| {
                if section.is_thread_local { "rw-" } else { &section.permissions }
            }),
            region: layout.run_region(storage),
            load: layout.load_region(storage),
            startup: layout.startup(storage).ok().filter(|_| observation.cell.is_none() || !layout.regions.is_empty()),
            why: storage.doubt().unwrap_or_default().into(),
            basis: storage.basis(),
        }
    }

    pub fn of(object: &'a Object, observation: &'a Observation) -> Self {
        let facts = Self::of_storage(&object.storage, observation);
        let why = reason(object, observation).unwrap_or(facts.why);
        let why = match list_pieces(object, observation) {
            Some(pieces) if why.is_empty() => pieces.into(),
            Some(pieces) => format!("{why}; {pieces}").into(),
            None => why,
        };
        Self { why, ..facts }
    }

    pub fn of_pointees(pointees: &'a [Pointee], observation: &'a Observation) -> Self {
        static NOTHING: std::sync::LazyLock<Storage> = std::sync::LazyLock::new(Storage::default);
        let name = |pointee: &Pointee| match pointee {
            Pointee::Object(index) => Some(observation.objects[*index].label()),
            Pointee::Unnamed { what, .. } => Some(what.to_string()),
            Pointee::Unknown(why) => Some(why.clone()),
            _ => None,
        };
        let storage =
            if let [only] = pointees { observation.memory_of(only).map(|(storage, _)| storage) } else { None };
        let names = distinct(pointees.iter().filter_map(name));
        Self {
            place: join(distinct(pointees.iter().map(|pointee| observation.place_of(pointee))), " or ").into(),
            why: (join(names.iter().take(4), ", ") + if names.len() > 4 { ", ..." } else { "" }).into(),
            basis: Some(Basis::Pointer).filter(|_| pointees.iter().any(|one| !matches!(one, Pointee::Unknown(_)))),
            ..Self::of_storage(storage.unwrap_or(&NOTHING), observation)
        }
    }
}

/// `its piece f.part.0 (.text in FLASH), inlined into main (.text in FLASH)`, with those in other sections first.
/// A snippet lists only those that leave the section which it would expect, as its cells would all differ otherwise.
fn list_pieces(object: &Object, observation: &Observation) -> Option<String> {
    const MOST: usize = 4;
    let layout = &observation.layout;
    let home = layout.section_of(&object.storage).map_or(".text", |section| &section.name);
    let is_at_home = |piece: &Piece| layout.sections[piece.section].name == home;
    let pieces = observation.pieces_of(object).iter();
    let mut pieces: Vec<&Piece> = pieces.filter(|piece| observation.cell.is_none() || !is_at_home(piece)).collect();
    pieces.sort_by_key(|piece| is_at_home(piece));
    let describe = |piece: &&Piece| {
        let how = if piece.is_inlined { "inlined into" } else { "its piece" };
        format!("{how} {} ({})", piece.symbol, piece.whereabouts(layout))
    };
    let mut words: Vec<String> = pieces.iter().take(MOST).map(describe).collect();
    if pieces.len() > MOST {
        words.push(format!("and {} more", pieces.len() - MOST));
    }
    (!words.is_empty()).then(|| words.join(", "))
}

/// What `digest` makes of each file's entries. Files are taken in parallel, and so are never all in memory.
/// With `by_basis`, cells are collapsed only if they also have their place on the same evidence.
pub fn by_file<T: Send>(survey: &Survey, by_basis: bool, digest: impl Fn(&[Entry]) -> T + Sync) -> Vec<T> {
    match &survey.observations[..] {
        [observation] if observation.sightings.is_empty() => {
            let entry = |object| {
                let (facts, cells) = (Facts::of(object, observation), observation.cell.iter().collect());
                Entry { object, is_pointee: false, variants: [Variant { facts, cells, details: Vec::new() }].into() }
            };
            let files = observation.objects.par_chunk_by(|left, right| left.file == right.file);
            files.map(|objects| digest(&objects.iter().map(entry).collect::<Vec<_>>())).collect()
        }
        _ => collapse(survey, by_basis)
            .chunk_by(|left, right| left.object.file == right.object.file)
            .map(digest)
            .collect(),
    }
}

/// In source order, with each pointer's pointee after it.
fn collapse<'a>(survey: &'a Survey, by_basis: bool) -> Vec<Entry<'a>> {
    let mut rows = Vec::new();
    for observation in &survey.observations {
        let cell = observation.cell.as_ref();
        rows.extend(
            observation
                .objects
                .iter()
                .map(|object| ((object.identity(), false), (object, Facts::of(object, observation), cell))),
        );
        let pointer =
            |sighting: &Sighting| observation.at(&sighting.spot).find(|object| object.name == sighting.pointer);
        let pointers = observation
            .sightings
            .iter()
            .filter(|sighting| !sighting.skipped)
            .filter_map(|sighting| Some((pointer(sighting).filter(|pointer| pointer.holds_pointers())?, sighting)));
        rows.extend(pointers.map(|(object, sighting)| {
            ((object.identity(), true), (object, Facts::of_pointees(&sighting.pointees, observation), cell))
        }));
    }
    let entry = |((_, is_pointee), rows): ((_, bool), Vec<(_, Facts<'a>, Option<&'a Cell>)>)| {
        let object = rows[0].0;
        let keyed = rows.into_iter().map(|(_, facts, cell)| {
            (
                Facts { size: None, permissions: "", basis: facts.basis.filter(|_| by_basis), ..facts.clone() },
                (facts, cell),
            )
        });
        let variant = |(_, same): (_, Vec<(Facts<'a>, Option<&'a Cell>)>)| Variant {
            cells: same.iter().filter_map(|(_, cell)| *cell).collect(),
            details: same.iter().map(|(facts, _)| (facts.size, facts.permissions)).collect(),
            facts: same[0].0.clone(),
        };
        Entry { object, is_pointee, variants: group_by(keyed).into_iter().map(variant).collect() }
    };
    let mut entries: Vec<Entry> = group_by(rows).into_iter().map(entry).collect();
    let rank = |file: &Option<Name>| {
        survey.files.iter().position(|known| Some(&known.source.key) == file.as_ref()).unwrap_or(usize::MAX)
    };
    entries.sort_by_cached_key(|Entry { object, is_pointee, .. }| {
        (rank(&object.file), object.file.clone(), object.line.wrapping_sub(1), object.offset, object.twin, *is_pointee)
    });
    entries
}
