//! Puts objects in source order, merges the copies that a header leaves in each unit, and numbers namesakes.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Origin;
use super::declared::Spots;
use crate::model::{Binding, Kind, Name, Object, ObjectId, Observation, Piece, Place, Storage, UnitId};
use crate::support::groups::{distinct, group_by};

/// An object with its place, as one unit has it.
pub struct Placed {
    pub object: Object,
    pub unit: Option<UnitId>,
    /// The statements that declare or hold it, and its offset in each.
    pub spots: Spots,
}

/// The further code of functions. Few objects have any, so it is kept beside them.
#[derive(Default)]
pub struct Pieces(FxHashMap<(Option<UnitId>, u32, Name), Vec<Piece>>);

impl Pieces {
    pub fn add(&mut self, function: &Placed, pieces: Vec<Piece>) {
        if !pieces.is_empty() {
            self.0.entry(Self::key(function)).or_default().extend(pieces);
        }
    }

    fn take(&mut self, placed: &Placed) -> Option<Vec<Piece>> {
        if placed.object.kind == Kind::Function { self.0.remove(&Self::key(placed)) } else { None }
    }

    fn key(function: &Placed) -> (Option<UnitId>, u32, Name) {
        (function.unit, function.object.line, function.object.name.clone())
    }

    /// A unit that only inlined a header's function leaves no object, so one that remains takes over its pieces.
    fn hand_on(&mut self, copies: &[Placed], remaining: &[bool]) {
        let Some(heir) = remaining.iter().position(|&remains| remains) else { return };
        for (dropped, _) in copies.iter().zip(remaining).filter(|(_, remains)| !**remains) {
            let pieces = self.take(dropped).unwrap_or_default();
            self.add(&copies[heir], pieces);
        }
    }
}

impl Placed {
    pub fn undeclared(object: Object) -> Self {
        Self { object, unit: None, spots: Spots::new() }
    }

    /// Notes the unit that holds this copy of a header's static. `units` are the files of all units.
    fn note_unit(&mut self, units: &[Name]) {
        let (object, unit) = (&mut self.object, self.unit.map(|id| &units[id.index()]));
        if !object.is_external
            && object.has_static_storage()
            && !object.storage.is_gone()
            && unit != object.file.as_ref()
        {
            object.copy_in = unit.cloned();
        }
    }
}

/// Works in place: an image may have a great many objects, nearly all in order already.
pub fn arrange(
    mut placed: Vec<Placed>,
    mut unsorted: Pieces,
    units: &[Name],
    origin: Origin,
    rest: Observation,
) -> Observation {
    sort(&mut placed);
    let is_together = |Placed { object: left, .. }: &Placed, Placed { object: right, .. }: &Placed| {
        left.line > 0
            && (left.line, left.offset, left.column, &left.file)
                == (right.line, right.offset, right.column, &right.file)
    };
    let mut is_kept = Vec::with_capacity(placed.len());
    for together in placed.chunk_by_mut(is_together) {
        match together {
            [_] => is_kept.push(true),
            _ => is_kept.extend(merge_copies(together, units, &mut unsorted)),
        }
    }
    let (mut bindings, mut pieces, mut may_repeat) = (Vec::with_capacity(placed.len()), Vec::new(), Vec::new());
    let (mut is_kept, mut count) = (is_kept.into_iter(), 0);
    let finish = |mut placed: Placed| {
        is_kept.next().filter(|&is_kept| is_kept)?;
        if origin == Origin::Given {
            placed.note_unit(units);
        }
        pieces.extend(unsorted.take(&placed).map(|own| (ObjectId::new(count), own)));
        bindings.extend(placed.spots.into_iter().map(|(spot, offset)| Binding {
            spot,
            offset,
            object: ObjectId::new(count),
        }));
        let object = placed.object;
        if object.function.is_some() || object.kind == Kind::String || object.file.is_none() {
            may_repeat.push(count);
        }
        count += 1;
        Some(object)
    };
    let mut objects: Vec<Object> = placed.into_iter().filter_map(finish).collect();
    number_namesakes(&mut objects, &may_repeat);
    Observation { objects, bindings, pieces, ..rest }
}

/// Files keep their order. What has no line comes last in its file, and keeps the order of its addresses.
fn sort(placed: &mut [Placed]) {
    let mut files = IndexSet::<Name, FxBuildHasher>::default();
    let mut last = (None, usize::MAX);
    let mut key = |Placed { object, .. }: &Placed| {
        if object.file != last.0 {
            last = (object.file.clone(), object.file.clone().map_or(usize::MAX, |file| files.insert_full(file).0));
        }
        (last.1, object.line == 0, object.line, object.offset, object.column)
    };
    // This pass also ranks the files.
    let keys: Vec<_> = placed.iter().map(&mut key).collect();
    if !keys.is_sorted() {
        placed.sort_by_cached_key(key);
    }
}

/// Merges the objects of one source position that are copies of one declaration. Returns which objects remain.
fn merge_copies(together: &mut [Placed], units: &[Name], pieces: &mut Pieces) -> Vec<bool> {
    let mut seen = FxHashMap::default();
    let mut order = FxHashMap::default();
    for Placed { object, unit, .. } in together.iter_mut() {
        let count = seen.entry((*unit, object.function.clone(), object.name.clone())).or_insert(0);
        object.twin += std::mem::replace(count, *count + 1);
        let next = order.len();
        order.entry((object.function.clone(), object.name.clone(), object.twin)).or_insert(next);
    }
    let declaration =
        |Placed { object, .. }: &Placed| order[&(object.function.clone(), object.name.clone(), object.twin)];
    together.sort_by_cached_key(declaration);
    let mut is_kept = Vec::new();
    for copies in together.chunk_by_mut(|left, right| declaration(left) == declaration(right)) {
        let remaining = merge(copies);
        pieces.hand_on(copies, &remaining);
        if remaining.iter().filter(|&&remains| remains).count() > 1 {
            copies.iter_mut().for_each(|copy| copy.note_unit(units));
        }
        is_kept.extend(remaining);
    }
    is_kept
}

/// Each static copy is an object of its own. An automatic variable is one, in the places of all its copies.
fn merge(copies: &mut [Placed]) -> Vec<bool> {
    let spots = distinct(copies.iter().flat_map(|copy| copy.spots.clone()));
    copies.iter_mut().for_each(|copy| copy.spots = spots.iter().cloned().collect());
    let objects = || copies.iter().map(|copy| &copy.object);
    let is_fixed = |object: &Object| matches!(object.storage.place(), Place::Section(_) | Place::Unknown);
    if objects().any(is_fixed) {
        let mut last: Option<&Storage> = None;
        let mut remaining = Vec::new();
        for object in objects() {
            let is_repeat = last.is_some_and(|last| {
                (object.is_external || !object.has_static_storage())
                    && (last.place(), &last.extent) == (object.storage.place(), &object.storage.extent)
            });
            let remains = is_fixed(object) && !is_repeat;
            if remains {
                last = Some(&object.storage);
            }
            remaining.push(remains);
        }
        return remaining;
    }
    let uses = |uses: fn(&Place) -> bool| objects().any(|object| uses(object.storage.place()));
    let place = Place::automatic(uses(Place::uses_stack), uses(Place::uses_register));
    let fullest = objects().min_by_key(|object| object.storage.is_gone()).and_then(|object| object.storage.basis());
    let duration = objects().find_map(|object| object.duration);
    let first = &mut copies[0].object;
    if let Some(basis) = fullest {
        (first.storage, first.duration) = (Storage::known(place, basis, first.ty.size), duration);
    }
    (0..copies.len()).map(|index| index == 0).collect()
}

/// `may_repeat` are the indices of the objects that can have a namesake.
fn number_namesakes(objects: &mut [Object], may_repeat: &[usize]) {
    let keyed = may_repeat.iter().map(|&index| (index, &objects[index]));
    let groups = group_by(keyed.map(|(index, object)| ((&object.file, &object.function, &object.name), index)));
    let groups: Vec<Vec<usize>> =
        groups.into_iter().map(|(_, namesakes)| namesakes).filter(|namesakes| namesakes.len() > 1).collect();
    for namesakes in groups {
        let position =
            |index: usize| (objects[index].line, objects[index].offset, objects[index].column, objects[index].twin);
        let declarations: Vec<&[usize]> =
            namesakes.chunk_by(|&left, &right| objects[left].line > 0 && position(left) == position(right)).collect();
        for (ordinal, copies) in (1..).zip(&declarations).filter(|_| declarations.len() > 1) {
            copies.iter().for_each(|&index| objects[index].ordinal = Some(ordinal));
        }
    }
}
