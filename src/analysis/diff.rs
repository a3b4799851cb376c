//! What moved between two builds. Addresses, lines, folders and symbol suffixes never count.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::model::{Cell, Duration, Kind, Level, Name, Object, Observation, Place, Storage};
use crate::support::files::pair_paths;
use crate::support::groups::{distinct, group_by};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Movement {
    Moved,
    Vanished,
    Appeared,
    Resized,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct State {
    pub place: Name,
    pub size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<Name>,
}

pub struct Change {
    pub movement: Movement,
    /// As the newer build has it, where it has it.
    pub object: Object,
    pub cell: Option<Cell>,
    pub old: State,
    pub new: State,
}

/// A section or a region whose bytes differ.
pub struct Total {
    pub name: Name,
    pub is_region: bool,
    pub cell: Option<Cell>,
    pub old: u64,
    pub new: u64,
}

#[derive(Default)]
pub struct Diff {
    pub changes: Vec<Change>,
    pub totals: Vec<Total>,
    /// Objects whose place one of the builds does not show.
    pub unknown: Vec<Object>,
    pub compared: usize,
}

impl Movement {
    pub fn as_str(self) -> &'static str {
        ["moved", "vanished", "appeared", "resized"][self as usize]
    }
}

/// Functions are inlined and locals change registers with every level; that is noise, not movement.
fn is_compared(object: &Object, cell: Option<&Cell>) -> bool {
    let is_unoptimized_local =
        object.duration == Some(Duration::Automatic) && cell.is_some_and(|cell| cell.level == Level::O0);
    !object.storage.is_gone()
        && matches!(object.kind, Kind::Variable | Kind::Parameter | Kind::Function)
        && (is_unoptimized_local || object.duration != Some(Duration::Automatic))
}

fn files_of(observation: &Observation) -> Vec<&str> {
    let runs = observation.objects.chunk_by(|left, right| (&left.file, &left.copy_in) == (&right.file, &right.copy_in));
    distinct(runs.flat_map(|run| [&run[0].file, &run[0].copy_in]).flatten().map(Name::as_str))
}

/// A file as the newer build calls it.
fn path_now<'a>(file: &'a Option<Name>, is_new: bool, renamed: &'a FxHashMap<Name, Name>) -> Option<&'a Name> {
    file.as_ref().map(|file| renamed.get(file).filter(|_| !is_new).unwrap_or(file))
}

/// An object, and whether it is of the newer build.
type Entry<'a> = (&'a Object, bool);

impl Diff {
    pub fn add(&mut self, old: &Observation, new: &Observation) {
        let (old_files, new_files) = rayon::join(|| files_of(old), || files_of(new));
        let (cell, renamed) = (new.cell.as_ref(), pair_paths(&old_files, &new_files));
        let has_regions = !old.layout.regions.is_empty() && !new.layout.regions.is_empty();
        let state = |object: Option<&Object>, observation: &Observation| {
            let nothing = Storage::default();
            let storage = object.map_or(&nothing, |object| &object.storage);
            let layout = Some(&observation.layout).filter(|_| has_regions);
            State {
                place: storage.place().as_str().into(),
                size: storage.size,
                region: layout.and_then(|layout| layout.run_region(storage)),
                load: layout.and_then(|layout| layout.load_region(storage)),
            }
        };
        let compare = |namesakes: &[Entry], diff: &mut Diff| {
            for (was, is) in pair_up(namesakes) {
                let Some(object) = is.or(was) else { continue };
                let (old, new) = (state(was, old), state(is, new));
                let is_function = object.kind == Kind::Function;
                diff.compared += usize::from(!is_function);
                let movement = match (was, is) {
                    _ if [was, is].into_iter().flatten().any(|object| *object.storage.place() == Place::Unknown) => {
                        diff.unknown.extend((!is_function).then(|| object.clone()));
                        continue;
                    }
                    (Some(_), Some(_))
                        if (&old.place, &old.region, &old.load) != (&new.place, &new.region, &new.load) =>
                    {
                        Movement::Moved
                    }
                    _ if is_function || old == new => continue,
                    (None, _) => Movement::Appeared,
                    (_, None) => Movement::Vanished,
                    _ => Movement::Resized,
                };
                diff.changes.push(Change { movement, object: object.clone(), cell: cell.cloned(), old, new });
            }
        };
        let runs = [(new, true), (old, false)].into_iter().flat_map(|(observation, is_new)| {
            let runs = observation.objects.chunk_by(|left, right| left.file == right.file);
            runs.map(move |run| (run, is_new))
        });
        let files = group_by(runs.map(|(run, is_new)| (path_now(&run[0].file, is_new, &renamed), (run, is_new))));
        let compare_file = |(_, runs): &(_, Vec<(&[Object], bool)>)| {
            let all = runs.iter().flat_map(|&(run, is_new)| run.iter().map(move |object| (object, is_new)));
            let keyed = all.filter(|(object, _)| is_compared(object, cell)).map(|(object, is_new)| {
                ((&object.function, &object.name, path_now(&object.copy_in, is_new, &renamed)), (object, is_new))
            });
            let mut diff = Diff::default();
            group_by(keyed).iter().for_each(|(_, namesakes)| compare(namesakes, &mut diff));
            diff
        };
        let before = self.changes.len();
        for part in files.par_iter().map(compare_file).collect::<Vec<_>>() {
            self.changes.extend(part.changes);
            self.unknown.extend(part.unknown);
            self.compared += part.compared;
        }
        self.add_totals(old, new, before);
    }

    /// An image's own totals; for examples, whose code differs with any compiler, those of the changed variables.
    fn add_totals(&mut self, old: &Observation, new: &Observation, first_change: usize) {
        let mut bytes: Vec<((Name, bool), (u64, u64))> = Vec::new();
        let mut note = |name: &Name, is_region: bool, size: u64, is_new: bool| {
            bytes.push(((name.clone(), is_region), if is_new { (0, size) } else { (size, 0) }))
        };
        for (layout, is_new) in [(&old.layout, false), (&new.layout, true)].into_iter().filter(|_| new.cell.is_none()) {
            layout.sections.iter().for_each(|section| note(&section.name, false, section.size(), is_new));
            layout.regions.iter().for_each(|region| note(&region.name, true, layout.used_in(region), is_new));
        }
        for change in self.changes[first_change..].iter().filter(|_| new.cell.is_some()) {
            for (state, is_new) in [(&change.old, false), (&change.new, true)]
                .into_iter()
                .filter(|(state, _)| state.place.starts_with('.'))
            {
                note(&state.place, false, state.size.unwrap_or(0), is_new);
                state.region.iter().for_each(|region| note(region, true, state.size.unwrap_or(0), is_new));
            }
        }
        for ((name, is_region), sizes) in group_by(bytes) {
            let (was, is) = sizes
                .iter()
                .fold((0u64, 0u64), |sum, size| (sum.0.saturating_add(size.0), sum.1.saturating_add(size.1)));
            self.totals.extend((was != is).then(|| Total {
                name,
                is_region,
                cell: new.cell.clone(),
                old: was,
                new: is,
            }));
        }
    }
}

/// Namesakes pair up in source order. Where their number differs, the ordinals say which is which.
fn pair_up<'a>(namesakes: &[Entry<'a>]) -> Vec<(Option<&'a Object>, Option<&'a Object>)> {
    let side = |is_new: bool| namesakes.iter().filter(move |(_, side)| *side == is_new).map(|(object, _)| *object);
    if side(false).count() == side(true).count() {
        return side(false).map(Some).zip(side(true).map(Some)).collect();
    }
    let numbered = |is_new: bool, ordinal: u32| side(is_new).find(|object| object.ordinal.unwrap_or(1) == ordinal);
    distinct(namesakes.iter().map(|(object, _)| object.ordinal.unwrap_or(1)))
        .into_iter()
        .map(|ordinal| (numbered(false, ordinal), numbered(true, ordinal)))
        .collect()
}
