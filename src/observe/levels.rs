//! What the cells of one target can learn from each other.

use rustc_hash::FxHashMap;

use super::cell::Built;
use crate::model::{Basis, Binding, Kind, Object, ObjectId, Storage};

/// What one level of a target shows of a declaration holds at the others: its type, its duration, and that
/// a macro declares it even where the optimiser left no trace of it.
pub fn share(built: &mut [Built]) {
    let target = |built: &Built| built.observation.cell.as_ref().map(|cell| cell.target.clone());
    for levels in built.chunk_by_mut(|left, right| target(left) == target(right) && left.flags == right.flags) {
        let Some((first, others)) = levels.split_first_mut() else { continue };
        let key = |binding: &Binding, object: &Object| {
            (binding.spot.clone(), binding.offset, object.name.clone(), object.twin)
        };
        for other in others {
            let (fullest, observation) = (&first.observation, &mut other.observation);
            let known: FxHashMap<_, ObjectId> = observation
                .bindings
                .iter()
                .map(|binding| (key(binding, &observation.objects[binding.object]), binding.object))
                .collect();
            // The types are copied only if an object needs them.
            let mut type_in_copy = None;
            for binding in &fullest.bindings {
                let model = &fullest.objects[binding.object];
                let source = first.files.iter().map(|file| &file.source).find(|source| source.key == binding.spot.file);
                let is_compiled = source.is_some_and(|source| {
                    observation.took(&source.key, source.branch_at(binding.offset as usize)) == Some(true)
                });
                let mut type_id = || {
                    let id = model.type_id?;
                    Some(type_in_copy.get_or_insert_with(|| observation.types.append(&fullest.types))(id))
                };
                match known.get(&key(binding, model)).map(|&index| &mut observation.objects[index]) {
                    Some(object) if object.storage.is_gone() => {
                        (object.duration, object.ty) = (model.duration.or(object.duration), model.ty);
                        object.type_id = object.type_id.or_else(type_id);
                    }
                    None if model.kind != Kind::String && is_compiled => {
                        let type_id = type_id();
                        let level = observation.cell.as_ref().map(|cell| cell.level);
                        observation
                            .bindings
                            .push(Binding { object: ObjectId::new(observation.objects.len()), ..binding.clone() });
                        observation.objects.push(Object {
                            storage: Storage::gone(Basis::NoRecord),
                            type_id,
                            level,
                            trace: Default::default(),
                            ..model.clone()
                        });
                    }
                    _ => {}
                }
            }
            observation.sort();
        }
    }
}
