//! From what a probe saw, to where that lives in one unmodified build.

use std::cell::LazyCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::allocation::{Allocations, Fate, Request, Viewpoint};
use super::doubts::EarlyEnd;
use super::identify::{Seen, source_of};
use super::{Probed, Program, Runner, Watch};
use crate::image::{Functions, Image, Line, References, Scope, StoredString, base_of};
use crate::locate::either;
use crate::model::{
    Basis, Duration, Ending, Identity, Kind, Layout, Name, Object, ObjectId, Observation, Place, Pointee, Section,
    SectionId, Sighting, Storage,
};
use crate::support::groups::distinct;
use crate::syntax::Annotated;
use crate::toolchain::Build;

/// What an unmodified build shows beyond its objects. Both are `None` if its object code cannot be read.
#[derive(Default)]
pub struct Unmodified {
    strings: Option<Vec<StoredString>>,
    /// Read only for an optimised build with a claim on a pointee.
    allocations: Option<Allocations>,
}

const NO_OBJECT_CODE: &str = "the linker kept no object code in which to follow the optimiser";
const MAY_BE_GONE: &str =
    "it points at stack memory that a probe cannot name, and the optimised build does not show whether that is left";
const PARTLY_DELETED: &str = "the optimiser has removed or merged some allocations, and this may be one of them";

/// One unmodified build, and the run that speaks for it.
struct Settler<'a> {
    unmodified: &'a Unmodified,
    observation: &'a Observation,
    build: &'a Build<'a>,
    program: &'a Program<'a>,
    by_identity: FxHashMap<Identity, ObjectId>,
    /// Counts this build's allocations of one size against the probed run's.
    fate_by_count: &'a dyn Fn(u64, &Line) -> Option<Fate>,
}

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

    /// A sighting for each watch. `expected` is the ending that a `run` directive asks for.
    pub fn settle(
        &self,
        runner: &Runner,
        build: &Build,
        program: &Program,
        probed: &Probed,
        expected: Option<Ending>,
        observation: &mut Observation,
    ) -> Vec<Sighting> {
        add_library_sections(&mut observation.layout, probed);
        let own_run = LazyCell::new(|| runner.count_allocations(build, program, probed));
        let settler = Settler {
            unmodified: self,
            by_identity: ObjectId::all()
                .zip(&observation.objects)
                .map(|(index, object)| (object.identity(), index))
                .collect(),
            fate_by_count: &|size, line| probed.tally.as_ref()?.fate_in(&own_run.as_ref()?.0, size, line),
            observation,
            build,
            program,
        };
        // A crash that the example is about is its proper end.
        let early_end = probed.early_end.as_ref().filter(|_| expected.is_none() || probed.bad_ending() != expected);
        let sighting = |(site, watch): (usize, &Watch)| {
            settler.sighting(watch, &probed.seen[site], early_end.filter(|_| !probed.finished_sites.contains(&site)))
        };
        let sightings = program.watches.iter().enumerate().map(sighting).collect();
        let mut heap = probed.journal.settle(program.watches, |watch, seen| match settler.pointee(watch, seen) {
            Pointee::Unnamed { storage, .. } => Some(storage),
            _ => None,
        });
        // An allocation that the optimiser drops, or turns into `calloc`, moves the blocks that come after it.
        let lies_as_probed = || own_run.as_ref().is_some_and(|(_, layout)| *layout == probed.heap_layout);
        if build.level.is_optimized() && heap.blocks.len() > 1 && !lies_as_probed() {
            heap.blocks.iter_mut().for_each(|block| block.addresses = None);
        }
        (observation.arrangement.blocks, observation.arrangement.links) = (heap.blocks, heap.links);
        sightings
    }
}

/// An image that was linked without libraries may lack a section that only they fill.
fn add_library_sections(layout: &mut Layout, probed: &Probed) {
    for seen in probed.seen.iter().flatten() {
        if let Seen::Library { section, is_read_only, .. } = seen
            && layout.sections.iter().all(|other| other.name != *section)
        {
            layout.sections.push(Section { name: section.clone(), is_writable: !is_read_only, ..Section::default() });
        }
    }
}

fn unnamed(what: &str, duration: Duration, storage: Storage) -> Pointee {
    Pointee::Unnamed { what: what.into(), duration, storage }
}

fn stack_memory() -> Pointee {
    unnamed("stack memory", Duration::Automatic, Storage::at(Place::Stack, None))
}

impl Settler<'_> {
    fn is_optimized(&self) -> bool {
        self.build.level.is_optimized()
    }

    fn sighting(&self, watch: &Watch, all: &[Seen], early_end: Option<&EarlyEnd>) -> Sighting {
        let mut pointees = Vec::new();
        let mut offsets = FxHashMap::<ObjectId, RangeInclusive<u64>>::default();
        for seen in all {
            let pointee = self.pointee(watch, seen);
            if let (Pointee::Object(index), Seen::Static(_, more) | Seen::Local(_, more)) = (&pointee, seen) {
                let known = offsets.get(index).unwrap_or(more);
                offsets.insert(*index, *known.start().min(more.start())..=*known.end().max(more.end()));
            }
            pointees.push(pointee);
        }
        for seen in all.iter().filter(|seen| matches!(seen, Seen::Unmeasured(_))) {
            if let Pointee::Object(index) = self.pointee(watch, seen) {
                offsets.remove(&index);
            }
        }
        pointees.dedup();
        // What was seen can still refute a claim.
        if let Some(early_end) = early_end.filter(|_| !all.iter().any(|seen| matches!(seen, Seen::Unknown(_)))) {
            pointees.insert(0, Pointee::Unknown(early_end.why_unproven()));
        }
        let (spot, pointer) = (watch.spot.clone(), watch.pointer.clone());
        Sighting { spot, pointer, pointees, offsets: offsets.into_iter().collect(), skipped: false }
    }

    fn pointee(&self, watch: &Watch, seen: &Seen) -> Pointee {
        match seen {
            Seen::Static(identity, _) | Seen::Local(identity, _) => self.object(identity),
            Seen::Either(ended, started) => {
                either(self.observation, [self.object(ended), self.object(started)], [&ended.name, &started.name])
            }
            Seen::Unmeasured(seen) => match self.pointee(watch, seen) {
                Pointee::Unnamed { what, duration: Duration::Allocated, storage } => {
                    Pointee::Unnamed { what, duration: Duration::Allocated, storage: Storage { size: None, ..storage } }
                }
                pointee => pointee,
            },
            Seen::LikelyLocal(identity) => self.likely_local(watch, identity),
            Seen::UnnamedStack => self.unnamed_stack(watch),
            Seen::Anonymous(name, size) => self.anonymous(name, *size),
            Seen::Literal(bytes) => self.literal(bytes),
            Seen::Heap { size, request } => self.block(watch, *size, request.as_ref()),
            Seen::Library { what, section, size, .. } => self.in_library(what, section, *size),
            Seen::ReusedBlock => Pointee::Unknown(
                "it points into memory that was freed and handed out again, and may be left from the earlier block"
                    .into(),
            ),
            Seen::Stray(address) => Pointee::Unknown(format!(
                "its value, {address:#x}, lies in no section, stack, heap block or mapping of the program"
            )),
            Seen::Mapping => Pointee::mapping(),
            Seen::Null => Pointee::Null,
            Seen::Dangling => Pointee::Dangling,
            Seen::NotAPointer => Pointee::NotAPointer,
            Seen::Unknown(why) => Pointee::Unknown(why.clone()),
        }
    }

    fn object(&self, identity: &Identity) -> Pointee {
        match self.by_identity.get(identity) {
            // Without optimisation, what the program points at exists.
            Some(&index) if self.is_optimized() || !self.observation.objects[index].storage.is_gone() => {
                Pointee::Object(index)
            }
            _ => Pointee::Unknown(format!("it points at `{}`, whose place this build does not record", identity.name)),
        }
    }

    /// Whether the debug information knows a value of the pointer anywhere. `None` if the pointer is no variable.
    fn has_value(&self, watch: &Watch) -> Option<bool> {
        let pointer = watch.variable.objects(self.observation).into_iter().next()?;
        Some(pointer.trace.has_value || !pointer.storage.is_gone())
    }

    fn unnamed_stack(&self, watch: &Watch) -> Pointee {
        let pointer = watch.variable.objects(self.observation).into_iter().next();
        let Some(pointer) = pointer.filter(|_| self.is_optimized() && self.has_value(watch) == Some(false)) else {
            return stack_memory();
        };
        // These have no fixed slot, so a probe cannot name them, but the build says whether they are left.
        let is_slotless = |object: &&Object| {
            (object.ty.is_variable_length || object.ty.is_over_aligned)
                && (&object.file, &object.function) == (&pointer.file, &pointer.function)
        };
        let slotless = self.observation.objects.iter().filter(is_slotless);
        if distinct(slotless.map(|object| object.storage.place().uses_stack())) == [true] {
            stack_memory()
        } else if self.is_unused(watch) == Some(true) {
            Pointee::Valueless { duration: Duration::Automatic, storage: Storage::at(Place::OptimizedOut, None) }
        } else {
            // The debug information also loses pointers that the code still has.
            Pointee::Unknown(MAY_BE_GONE.into())
        }
    }

    /// Whether the watched statement declares the pointer, and nothing after it names that.
    fn is_unused(&self, watch: &Watch) -> Option<bool> {
        let source = source_of(self.program.sources, &watch.spot)?;
        let statement = &source.statements[watch.spot.statement as usize];
        let mut later = statement.tokens.end..statement.scope_end;
        Some(
            watch.declares_pointer()
                && statement.declarators.len() == 1
                && !later.any(|token| source.code.word(token) == watch.pointer),
        )
    }

    fn likely_local(&self, watch: &Watch, identity: &Identity) -> Pointee {
        let local = self.object(identity);
        let is_on_stack = self.observation.memory_of(&local).is_some_and(|(storage, _)| storage.place().uses_stack());
        let is_kept = watch.variable.objects(self.observation).iter().any(|pointer| !pointer.storage.is_gone());
        if is_on_stack || is_kept { stack_memory() } else { Pointee::Unknown(MAY_BE_GONE.into()) }
    }

    fn anonymous(&self, name: &Name, size: Option<u64>) -> Pointee {
        let objects = self.observation.objects.iter();
        let alike = objects.filter(|object| {
            object.kind == Kind::Anonymous && base_of(&object.name) == name && object.storage.size == size
        });
        match &alike.collect::<Vec<_>>()[..] {
            [] if self.is_optimized() => unnamed(name, Duration::Static, Storage::at(Place::OptimizedOut, None)),
            [only] => unnamed(name, Duration::Static, only.storage.clone()),
            [first, others @ ..] if others.iter().all(|other| other.storage.place() == first.storage.place()) => {
                unnamed(name, Duration::Static, first.storage.clone().on_basis(Basis::Pointer))
            }
            _ => Pointee::Unknown("it points at an unnamed object that cannot be told from others".into()),
        }
    }

    fn literal(&self, bytes: &[u8]) -> Pointee {
        let Some(strings) = &self.unmodified.strings else { return Pointee::Unknown(NO_OBJECT_CODE.into()) };
        let text = format!("{:?}", String::from_utf8_lossy(bytes).replace('\0', ""));
        match strings.iter().find(|string| string.is(bytes)) {
            Some(string) => unnamed(&text, Duration::Static, string.first(bytes.len())),
            None if self.is_optimized() => unnamed(&text, Duration::Static, Storage::at(Place::OptimizedOut, None)),
            None => Pointee::Unknown(format!("it points at {text}, which the build without probes does not store")),
        }
    }

    fn in_library(&self, what: &str, section: &str, size: Option<u64>) -> Pointee {
        let mut sections = SectionId::all().zip(&self.observation.layout.sections);
        match sections.find(|(_, other)| other.name == section) {
            Some((index, section)) if !self.build.has_linker_script() => {
                // Its address in this build is not known, so it takes up no part of the section.
                let mut storage = Storage::at(Place::Section(section.name.clone()), size);
                storage.extent = Some((index, section.addresses.end..section.addresses.end));
                unnamed(what, Duration::Static, storage)
            }
            _ => Pointee::Unknown(format!("it points at {what}, which the linker script may put anywhere")),
        }
    }

    fn block(&self, watch: &Watch, size: u64, request: Option<&Request>) -> Pointee {
        let fate = match (request.filter(|_| self.is_optimized()), &self.unmodified.allocations) {
            (None, _) => Some(Fate::Kept),
            (Some(_), None) => return Pointee::Unknown(NO_OBJECT_CODE.into()),
            (Some(request), Some(allocations)) => self.fate_of(watch, size, request, allocations),
        };
        let block = |place| unnamed("a heap block", Duration::Allocated, Storage::at(place, Some(size)));
        match fate {
            Some(Fate::Kept) => block(Place::Heap),
            Some(Fate::Deleted) => block(Place::OptimizedOut),
            None => Pointee::Unknown(PARTLY_DELETED.into()),
        }
    }

    fn fate_of(&self, watch: &Watch, size: u64, request: &Request, allocations: &Allocations) -> Option<Fate> {
        let (source, statement) = (source_of(self.program.sources, &watch.spot)?, watch.spot.statement as usize);
        let viewpoint = Viewpoint {
            file: source.key.clone(),
            lines: source.first_line(statement)..=source.last_line(statement),
            has_value: watch.declares_pointer() && self.has_value(watch) == Some(true),
        };
        let fate = allocations.fate_of(request, &viewpoint).or_else(|| (self.fate_by_count)(size, &request.line));
        // Of this line's blocks some are left and others not, but this pointer has been given one.
        fate.or((viewpoint.has_value && allocations.has_call_on(&request.line)).then_some(Fate::Kept))
    }
}
