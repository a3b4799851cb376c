//! Puts objects in source order, merges the copies that a header leaves in each unit, and numbers namesakes.

use rustc_hash::FxHashMap;

use super::Origin;
use crate::image::Unit;
use crate::model::{Binding, Kind, Name, Object, Place, Storage};
use crate::support::groups::{distinct, group_by};

/// Works in place: an image may have a great many objects, nearly all in order already.
pub fn arrange(objects: &mut Vec<Object>, units: &[Unit], origin: Origin) -> Vec<Binding> {
    let files = objects.chunk_by(|left, right| left.file == right.file).map(|run| run[0].file.clone());
    let ranks: FxHashMap<Option<Name>, usize> =
        distinct(files.filter(Option::is_some).chain([None])).into_iter().zip(0..).collect();
    let mut last = (None, ranks[&None]);
    objects.sort_by_cached_key(|object| {
        if object.file != last.0 {
            last = (object.file.clone(), ranks[&object.file]);
        }
        // What has no line comes last in its file, and keeps the order of its addresses.
        (last.1, object.line.wrapping_sub(1), object.offset, object.column)
    });
    let is_together = |left: &Object, right: &Object| {
        left.line > 0
            && (left.line, left.offset, left.column, &left.file)
                == (right.line, right.offset, right.column, &right.file)
    };
    let note_unit = |object: &mut Object| {
        let unit = units.get(object.trace.unit as usize).map(|unit| &unit.file);
        if !object.is_external
            && object.has_static_storage()
            && object.line > 0
            && !object.storage.is_gone()
            && unit != object.file.as_ref()
        {
            object.copy_in = unit.cloned();
        }
    };
    for together in objects.chunk_by_mut(is_together).filter(|together| together.len() > 1) {
        let mut merged = Vec::new();
        for mut copies in copies_of_each(together.iter_mut().map(std::mem::take)).map(merge) {
            if copies.len() > 1 {
                copies.iter_mut().for_each(note_unit);
            }
            merged.append(&mut copies);
        }
        together.iter_mut().zip(merged).for_each(|(slot, object)| *slot = object);
    }
    // The slots that merging left over.
    objects.retain(|object| !object.name.is_empty());
    number_namesakes(objects);
    let mut bindings = Vec::new();
    for (index, object) in (0..).zip(objects) {
        if origin == Origin::Given {
            note_unit(object);
        }
        bindings.extend(object.trace.spots.drain(..).map(|(spot, offset)| Binding { spot, offset, object: index }));
    }
    bindings
}

/// Splits the objects of one source position into declarations, each with its copy from every unit.
fn copies_of_each(together: impl Iterator<Item = Object>) -> impl Iterator<Item = Vec<Object>> {
    let mut seen = FxHashMap::default();
    let keyed = together.map(|mut object| {
        let count = seen.entry((object.trace.unit, object.function.clone(), object.name.clone())).or_insert(0);
        object.twin += std::mem::replace(count, *count + 1);
        ((object.function.clone(), object.name.clone(), object.twin), object)
    });
    group_by(keyed).into_iter().map(|(_, copies)| copies)
}

fn merge(mut copies: Vec<Object>) -> Vec<Object> {
    let spots = distinct(copies.iter().flat_map(|copy| copy.trace.spots.clone()));
    copies.iter_mut().for_each(|copy| copy.trace.spots = spots.clone());
    let used = |uses: fn(&Place) -> bool| copies.iter().any(|copy| uses(&copy.storage.place));
    let automatic = Place::automatic(used(Place::uses_stack), used(Place::uses_register));
    let is_fixed = |copy: &Object| copy.storage.place.is_section() || copy.storage.place == Place::Unknown;
    if copies.iter().any(is_fixed) {
        copies.retain(is_fixed);
        copies.dedup_by(|later, first| later.storage == first.storage && later.is_external);
    } else {
        let duration = copies.iter().find_map(|copy| copy.duration);
        copies.truncate(1);
        (copies[0].storage, copies[0].duration) = (Storage::at(automatic, copies[0].ty.size), duration);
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
