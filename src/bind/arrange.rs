//! Puts objects in source order, merges the copies that a header leaves in each unit, and numbers namesakes.

use rustc_hash::FxHashMap;

use super::Origin;
use crate::image::Unit;
use crate::observation::{Binding, Kind, Object, Spot, Storage};
use crate::place::{Name, Place};
use crate::words::group_by;

/// An object with the statements that declare or hold it, and its offset in each.
pub struct Placed {
    pub object: Object,
    pub spots: Vec<(Spot, u32)>,
}

pub fn arrange(placed: Vec<Placed>, units: &[Unit], origin: Origin) -> (Vec<Object>, Vec<Binding>) {
    let mut files: Vec<&Option<Name>> = placed.iter().map(|placed| &placed.object.file).collect();
    files.dedup();
    files.sort_by_key(|file| (file.is_none(), *file));
    files.dedup();
    let ranks: FxHashMap<_, usize> = files.into_iter().zip(0..).collect();
    // What has no line comes last in its file, and keeps the order of its addresses.
    let position = |(index, Placed { object, .. }): (usize, &Placed)| {
        (ranks[&object.file], object.line.wrapping_sub(1), object.offset, object.column, index)
    };
    let mut order: Vec<_> = placed.iter().enumerate().map(position).collect();
    order.sort_unstable();
    let mut placed: Vec<Option<Placed>> = placed.into_iter().map(Some).collect();
    let (mut objects, mut bindings) = (Vec::with_capacity(placed.len()), Vec::new());
    let mut emit = |Placed { mut object, spots }: Placed, has_copies: bool| {
        let unit = units.get(object.trace.unit as usize).map(|unit| &unit.file);
        let is_copy = !object.is_external
            && object.has_static_storage()
            && object.line > 0
            && !object.storage.is_gone()
            && unit != object.file.as_ref();
        object.copy_in = unit.filter(|_| is_copy && (has_copies || origin == Origin::Given)).cloned();
        bindings.extend(spots.into_iter().map(|(spot, offset)| Binding { spot, offset, object: objects.len() as u32 }));
        objects.push(object);
    };
    for together in order.chunk_by(|left, right| {
        left.1 != u32::MAX && (left.0, left.1, left.2, left.3) == (right.0, right.1, right.2, right.3)
    }) {
        let together = together.iter().filter_map(|position| placed[position.4].take());
        if together.size_hint().1 == Some(1) {
            together.for_each(|alone| emit(alone, false));
            continue;
        }
        for copies in copies_of_each(together) {
            let merged = merge(copies);
            let has_copies = merged.len() > 1;
            merged.into_iter().for_each(|copy| emit(copy, has_copies));
        }
    }
    number_namesakes(&mut objects);
    (objects, bindings)
}

/// Splits the objects of one source position into declarations, each with its copy from every unit.
fn copies_of_each(together: impl Iterator<Item = Placed>) -> impl Iterator<Item = Vec<Placed>> {
    let mut seen = FxHashMap::default();
    let keyed = together.map(|mut placed| {
        let object = &mut placed.object;
        let count = seen.entry((object.trace.unit, object.function.clone(), object.name.clone())).or_insert(0);
        object.twin += std::mem::replace(count, *count + 1);
        ((object.function.clone(), object.name.clone(), object.twin), placed)
    });
    group_by(keyed).into_iter().map(|(_, copies)| copies)
}

fn merge(mut copies: Vec<Placed>) -> Vec<Placed> {
    let spots = crate::words::distinct(copies.iter().flat_map(|copy| copy.spots.clone()));
    copies.iter_mut().for_each(|copy| copy.spots = spots.clone());
    let used = |uses: fn(&Place) -> bool| copies.iter().any(|copy| uses(&copy.object.storage.place));
    let automatic = Place::automatic(used(Place::uses_stack), used(Place::uses_register));
    let is_fixed =
        |copy: &Placed| copy.object.storage.place.is_section() || copy.object.storage.place == Place::Unknown;
    if copies.iter().any(is_fixed) {
        copies.retain(is_fixed);
        copies.dedup_by(|later, first| later.object.storage == first.object.storage && later.object.is_external);
    } else {
        let duration = copies.iter().find_map(|copy| copy.object.duration);
        copies.truncate(1);
        let object = &mut copies[0].object;
        (object.storage, object.duration) = (Storage::at(automatic, object.ty.size), duration);
    }
    copies
}

fn number_namesakes(objects: &mut [Object]) {
    let may_repeat =
        |object: &Object| object.function.is_some() || object.kind == Kind::String || object.file.is_none();
    let keyed = objects.iter().enumerate().filter(|(_, object)| may_repeat(object));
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
