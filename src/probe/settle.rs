//! From what a probe saw, to where that lives in one unmodified build.

use rustc_hash::{FxHashMap, FxHashSet};

use super::runner::ALLOCATORS;
use super::{Seen, Watch};
use crate::image::{StoredString, base_of};
use crate::observation::{Duration, Identity, Kind, Observation, Pointee, Storage};
use crate::place::{Name, Place};

/// What an unmodified build shows beyond its objects. Both are `None` if its object code cannot be read.
#[derive(Default)]
pub struct Unmodified {
    pub strings: Option<Vec<StoredString>>,
    /// The lines on which it still calls an allocator.
    pub allocations: Option<FxHashSet<(Name, u32)>>,
}

const NO_OBJECT_CODE: &str = "the linker kept no object code in which to follow the optimiser";

pub fn is_allocator(symbol: &str) -> bool {
    ALLOCATORS.contains(&symbol.trim_start_matches('_'))
}

impl Unmodified {
    /// `is_own_call` says whether a line of a file belongs to the watched statement's function.
    pub fn settle(
        &self,
        observation: &Observation,
        watches: &[Watch],
        seen: &[Vec<Seen>],
        is_own_call: impl Fn(&Watch, &Name, u32) -> bool,
    ) -> Vec<Vec<Pointee>> {
        let by_identity: FxHashMap<Identity, u32> =
            (0..).zip(&observation.objects).map(|(index, object)| (object.identity(), index)).collect();
        let is_optimized = observation.cell.as_ref().is_some_and(|cell| cell.level.is_optimized());
        let settle = |watch: &Watch, seen: &Seen| {
            // A pointer of which the debug information knows no value was never computed.
            let pointer = watch.variable.objects(observation).into_iter().next();
            let is_computed =
                !is_optimized || pointer.is_none_or(|pointer| pointer.trace.has_value || !pointer.storage.is_gone());
            let unnamed = |what: &str, duration, storage| Pointee::Unnamed { what: what.into(), duration, storage };
            let kept_if = |is_kept: bool, place: Place, size| {
                Storage::at(if is_kept { place } else { Place::OptimizedOut }, size)
            };
            match seen {
                Seen::Object(identity) => by_identity.get(identity).map_or_else(
                    || Pointee::Unknown(format!("it points at `{}`, of which this build has no record", identity.name)),
                    |&index| Pointee::Object(index),
                ),
                Seen::Anonymous(name, size) => {
                    let alike = observation.objects.iter().filter(|object| {
                        object.kind == Kind::Anonymous && base_of(&object.name) == name && object.storage.size == *size
                    });
                    match &alike.collect::<Vec<_>>()[..] {
                        [] if is_optimized => unnamed(name, Duration::Static, Storage::default()),
                        [first, others @ ..]
                            if others.iter().all(|other| other.storage.place == first.storage.place) =>
                        {
                            unnamed(name, Duration::Static, first.storage.clone())
                        }
                        _ => Pointee::Unknown("it points at an unnamed object that cannot be told from others".into()),
                    }
                }
                Seen::Literal(bytes) => match &self.strings {
                    Some(strings) => {
                        let storage =
                            strings.iter().find(|string| string.is(bytes)).map(|string| string.first(bytes.len()));
                        let text = String::from_utf8_lossy(bytes).replace('\0', "");
                        match storage {
                            None if !is_optimized => {
                                Pointee::Unknown("it points at a constant that is not the program's own".into())
                            }
                            storage => unnamed(&format!("{text:?}"), Duration::Static, storage.unwrap_or_default()),
                        }
                    }
                    None => Pointee::Unknown(NO_OBJECT_CODE.into()),
                },
                Seen::Heap { size, call } => {
                    let is_kept = match (call.as_ref().filter(|_| is_optimized), &self.allocations) {
                        (None, _) => true,
                        (Some(_), None) => return Pointee::Unknown(NO_OBJECT_CODE.into()),
                        // A helper may have been inlined twice, and lost its call in only one place.
                        (Some(call), Some(kept)) => {
                            kept.contains(call) && (is_computed || is_own_call(watch, &call.0, call.1))
                        }
                    };
                    unnamed("a heap block", Duration::Allocated, kept_if(is_kept, Place::Heap, Some(*size)))
                }
                Seen::UnnamedStack => {
                    unnamed("stack memory", Duration::Automatic, kept_if(is_computed, Place::Stack, None))
                }
                Seen::Null => Pointee::Null,
                Seen::Dangling => Pointee::Dangling,
                Seen::NotAPointer => Pointee::NotAPointer,
                Seen::Unknown(why) => Pointee::Unknown(why.clone()),
            }
        };
        watches.iter().zip(seen).map(|(watch, seen)| seen.iter().map(|seen| settle(watch, seen)).collect()).collect()
    }
}
