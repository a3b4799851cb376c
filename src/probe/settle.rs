//! From what a probe saw, to where that lives in one unmodified build.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Allocations, Seen, Watch};
use crate::image::{Functions, Image, References, Scope, StoredString, base_of};
use crate::model::{Duration, Identity, Kind, Observation, Place, Pointee, Storage};
use crate::syntax::Annotated;
use crate::toolchain::Build;

/// What an unmodified build shows beyond its objects. Both are `None` if its object code cannot be read.
#[derive(Default)]
pub struct Unmodified {
    pub strings: Option<Vec<StoredString>>,
    /// Read only for an optimised build with a claim on a pointee.
    pub allocations: Option<Allocations>,
}

const NO_OBJECT_CODE: &str = "the linker kept no object code in which to follow the optimiser";
const MERGED_OR_DELETED: &str = "the optimiser either deleted this allocation or merged it with another";

impl Unmodified {
    pub fn read(
        build: &Build,
        image: &Image,
        scope: &Scope,
        references: Option<References>,
        files: &[Arc<Annotated>],
        functions: Functions,
    ) -> anyhow::Result<Self> {
        // Only the optimiser drops an allocation, and only a claim on a pointee asks whether it has.
        let follows_allocations = build.level.is_optimized() && files.iter().any(|file| file.claims_pointees());
        let allocations = |references| Allocations::read(image, scope, references, functions);
        let allocations = references.as_ref().filter(|_| follows_allocations).map(allocations).transpose()?;
        Ok(Self { strings: references.map(|references| references.strings), allocations })
    }

    pub fn settle(
        &self,
        observation: &Observation,
        watches: &[Watch],
        seen: &[Vec<Seen>],
        files: &[Arc<Annotated>],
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
                Seen::Object(identity) => match by_identity.get(identity) {
                    // Without optimisation, what the program points at exists.
                    Some(&index) if is_optimized || !observation.objects[index as usize].storage.is_gone() => {
                        Pointee::Object(index)
                    }
                    _ => Pointee::Unknown(format!(
                        "it points at `{}`, whose place this build does not record",
                        identity.name
                    )),
                },
                Seen::Anonymous(name, size) => {
                    let alike = observation.objects.iter().filter(|object| {
                        object.kind == Kind::Anonymous && base_of(&object.name) == name && object.storage.size == *size
                    });
                    match &alike.collect::<Vec<_>>()[..] {
                        [] if is_optimized => unnamed(name, Duration::Static, Storage::default()),
                        [first, others @ ..]
                            if others.iter().all(|other| other.storage.place() == first.storage.place()) =>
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
                        (None, _) => Some(true),
                        (Some(_), None) => return Pointee::Unknown(NO_OBJECT_CODE.into()),
                        (Some(call), Some(allocations)) => allocations.keeps(call, watch, pointer, is_computed, files),
                    };
                    match is_kept {
                        Some(is_kept) => {
                            unnamed("a heap block", Duration::Allocated, kept_if(is_kept, Place::Heap, Some(*size)))
                        }
                        // Whatever became of the block, this build has no such pointer to it.
                        None if !is_computed => unnamed("", Duration::Allocated, Storage::default()),
                        None => Pointee::Unknown(MERGED_OR_DELETED.into()),
                    }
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
