//! What one build shows of one subject.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use crate::bind::{Claimed, Objects, Subject};
use crate::claim::{Aspect, Referent, root_of};
use crate::model::{
    Basis, CompilerVersion, Confirmed, Duration, Kind, Level, MemberError, Object, Observation, Pointee, Sighting,
    Storage, Type,
};
use crate::syntax::Source;

pub struct Evidence<'a> {
    pub observation: &'a Observation,
    /// More than one where a header leaves a copy in each unit.
    objects: Objects<'a>,
    /// `None` for an object that a rule selected.
    claimed: Option<(&'a Claimed, &'a Source)>,
    /// All builds of the same program.
    builds: [&'a [Observation]; 2],
    /// What has no memory is elided at `O0` too.
    pub is_forgiving: bool,
}

/// One thing that a term is compared with. A pointer that is reached often may have several.
pub enum Thing<'a> {
    Memory(Memory<'a>),
    /// The pointer points at nothing: what was found, and why that is so.
    Fault(&'static str, &'static str),
    Doubt(String),
    Mistake(Mistake),
}

/// An error in a claim that only a build shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Mistake {
    NotAPointer,
    NotAFunction,
    Member(Box<MemberError>),
}

/// An object, a member of one, or what a pointer points at.
#[derive(Clone)]
pub struct Memory<'a> {
    pub storage: Cow<'a, Storage>,
    pub duration: Option<Duration>,
    /// The whole variable, function or literal, where it has a declaration.
    pub object: Option<&'a Object>,
    pub ty: Type,
    /// For a member, where it starts in `object`. For a pointee, the lowest and highest offset pointed at, if known.
    pub offsets: Option<RangeInclusive<u64>>,
    /// What to call it, if it is a pointee.
    pub name: Option<&'a str>,
}

impl<'a> Memory<'a> {
    fn of(object: &'a Object) -> Self {
        let storage = Cow::Borrowed(&object.storage);
        Self { storage, duration: object.duration, object: Some(object), ty: object.ty, offsets: None, name: None }
    }
}

impl<'a> Evidence<'a> {
    pub fn of(
        claimed: &'a Claimed,
        source: &'a Source,
        observation: &'a Observation,
        builds: [&'a [Observation]; 2],
    ) -> Self {
        Self {
            observation,
            objects: claimed.subject.objects(observation),
            claimed: Some((claimed, source)),
            builds,
            is_forgiving: false,
        }
    }

    pub fn forgiving(self, is_forgiving: bool) -> Self {
        Self { is_forgiving: is_forgiving && self.observation.cell.is_some(), ..self }
    }

    pub fn of_object(object: &'a Object, observation: &'a Observation) -> Self {
        Self { observation, objects: smallvec::smallvec![object], claimed: None, builds: [&[]; 2], is_forgiving: false }
    }

    /// Whether the image is known to reflect the text on which this aspect depends.
    pub fn is_current(&self, aspect: Aspect) -> bool {
        let needed = match aspect {
            _ if aspect.referent() != Referent::Object => Confirmed::Everything,
            Aspect::Size(_) => Confirmed::PlaceAndSize,
            Aspect::Place(_) | Aspect::Region(_) | Aspect::Load | Aspect::Startup => Confirmed::Place,
            _ => Confirmed::Everything,
        };
        self.claimed.is_none() || self.objects.iter().all(|object| object.confirmed() >= needed)
    }

    pub fn level(&self) -> Option<Level> {
        self.observation.cell.as_ref().map(|cell| cell.level).or_else(|| self.objects.first()?.level)
    }

    pub fn compiler(&self) -> Option<CompilerVersion> {
        self.observation.cell.as_ref().map(|cell| cell.compiler).or_else(|| self.objects.first()?.compiler)
    }

    /// Empty if this build does not have the subject.
    pub fn things(&self, referent: Referent) -> Vec<Thing<'a>> {
        let doubt = |why: &str| vec![Thing::Doubt(why.into())];
        let Some((claimed, source)) = self.claimed else {
            return self.objects.iter().map(|object| Memory::of(object).into()).collect();
        };
        if let Some(how) = self.observation.staleness(&source.key) {
            return doubt(&format!("the source has changed since the image was built ({how}); rebuild the image"));
        }
        let is_expression = claimed.subject == Subject::Expression;
        if self.objects.is_empty() && !is_expression {
            return Vec::new();
        }
        // The left side of an assignment may be any part of a variable, such as `table[i]` or a bit-field.
        let is_named = claimed.demands.iter().any(|demand| demand.name.is_some());
        let parts = self.objects.iter().map(|object| match self.part(object, &claimed.name) {
            Thing::Mistake(_) if !is_named => Memory::of(object).into(),
            part => part,
        });
        match referent {
            Referent::Pointee => {
                let mistakes: Vec<Thing> = parts.filter(|part| matches!(part, Thing::Mistake(_))).collect();
                match self.observation.sightings_of(&source.spot(claimed.statement), &claimed.name) {
                    _ if !mistakes.is_empty() => mistakes,
                    [] if self.observation.cell.is_none() => {
                        doubt("it takes a run to see this, and with --elf nothing runs")
                    }
                    [] => doubt("the build shows no value for this pointer"),
                    sightings => sightings.iter().flat_map(|sighting| self.pointees(sighting)).collect(),
                }
            }
            _ if is_expression => doubt("the left side is not a variable; for what it points at, write `->`"),
            _ => parts.collect(),
        }
    }

    /// The part of an object that a name such as `cfg.buffer` stands for.
    fn part(&self, object: &'a Object, name: &str) -> Thing<'a> {
        if !object.is_variable() || root_of(name) == name {
            return Memory::of(object).into();
        }
        match self.observation.member(object, name) {
            Ok(member) => {
                let (storage, offsets) = (Cow::Owned(member.storage_in(object)), Some(member.offset..=member.offset));
                Memory { storage, ty: member.ty, offsets, ..Memory::of(object) }.into()
            }
            Err(MemberError::NotRecorded { .. }) if object.storage.is_gone() => {
                Memory { ty: Type::default(), ..Memory::of(object) }.into()
            }
            Err(error @ MemberError::NotRecorded { .. }) => Thing::Doubt(error.to_string()),
            Err(error) => Thing::Mistake(Mistake::Member(error.into())),
        }
    }

    fn pointees(&self, sighting: &'a Sighting) -> impl Iterator<Item = Thing<'a>> + use<'a> {
        let objects = &self.observation.objects;
        sighting.pointees.iter().map(move |pointee| match pointee {
            Pointee::Object(index) => {
                let object = &objects[*index];
                Memory { name: Some(&object.name), offsets: sighting.offsets_in(*index), ..Memory::of(object) }.into()
            }
            Pointee::Unnamed { what, duration, storage } => {
                let (storage, duration) = (Cow::Borrowed(storage), Some(*duration));
                Memory { storage, duration, object: None, ty: Type::default(), offsets: None, name: Some(what) }.into()
            }
            Pointee::Valueless { duration, storage } => {
                let (storage, duration) = (Cow::Borrowed(storage), Some(*duration));
                Memory { storage, duration, object: None, ty: Type::default(), offsets: None, name: None }.into()
            }
            Pointee::Null => Thing::Fault("null", "the pointer is null there"),
            Pointee::Dangling => Thing::Fault(
                "dangling",
                "the pointer is dangling: its block was freed, or its variable's scope has ended",
            ),
            Pointee::NotAPointer => Thing::Mistake(Mistake::NotAPointer),
            Pointee::Unknown(why) => Thing::Doubt(why.clone()),
        })
    }

    /// What the name after `same as` stands for in this build.
    pub fn other(&self, written: &str) -> Thing<'a> {
        let path = written.trim_start_matches('*');
        let objects = match self.claimed.and_then(|(claimed, _)| claimed.other(written)) {
            Some(subject) => subject.objects(self.observation),
            None => self
                .observation
                .objects
                .iter()
                .filter(|object| object.function.is_none() && object.name == path)
                .collect(),
        };
        let object = match objects[..] {
            [only] => only,
            [] => return Thing::Doubt(format!("this build has no `{}`", root_of(path))),
            _ => return Thing::Doubt(format!("this build has more than one `{}`", root_of(path))),
        };
        if path == written {
            return self.part(object, path);
        }
        let declarations = self
            .observation
            .bindings
            .iter()
            .filter(|binding| std::ptr::eq(&self.observation.objects[binding.object], object));
        let sighting =
            declarations.flat_map(|binding| self.observation.sightings_of(&binding.spot, &path.into())).next();
        let mut pointees: Vec<Thing> = sighting
            .filter(|_| object.has_static_storage())
            .into_iter()
            .flat_map(|sighting| self.pointees(sighting))
            .collect();
        match pointees.pop() {
            Some(only @ (Thing::Memory(_) | Thing::Doubt(_))) if pointees.is_empty() => only,
            _ => Thing::Doubt(format!(
                "`{written}` works only for a static pointer to one object, with a `->` claim on its declaration"
            )),
        }
    }

    /// The same subject in each build for this target.
    pub fn siblings(&self) -> Vec<Evidence<'a>> {
        let Some((claimed, source)) = self.claimed else { return Vec::new() };
        let target = |build: &'a Observation| build.cell.as_ref().map(|cell| &cell.target);
        let builds = self.builds.into_iter().flatten().filter(|build| target(build) == target(self.observation));
        builds.map(|build| Evidence::of(claimed, source, build, [&[]; 2])).collect()
    }

    /// The memory that the same subject has in the other builds for this target.
    pub fn elsewhere(&self, referent: Referent) -> Vec<(Memory<'a>, &'a Observation)> {
        let mut found = Vec::new();
        for sibling in self.siblings() {
            for thing in sibling.things(referent) {
                match thing {
                    Thing::Memory(memory) if !memory.storage.is_gone() => found.push((memory, sibling.observation)),
                    _ => {}
                }
            }
        }
        found
    }

    /// Whether the subject is, or lies in, a function that the compiler left out, as it may an unused `static inline` one.
    pub fn was_never_emitted(&self) -> bool {
        let is_left_out =
            |object: &Object| object.kind == Kind::Function && object.storage.basis() == Some(Basis::NoRecord);
        self.objects.iter().any(|object| {
            let is_its_function =
                |other: &&Object| other.file == object.file && Some(&other.name) == object.function.as_ref();
            is_left_out(object)
                || object.storage.basis() == Some(Basis::FunctionNotEmitted)
                || object.kind == Kind::String
                    && self.observation.objects.iter().filter(is_its_function).any(is_left_out)
        })
    }
}

impl<'a> From<Memory<'a>> for Thing<'a> {
    fn from(memory: Memory<'a>) -> Self {
        memory.storage.doubt().map_or(Self::Memory(memory), Self::Doubt)
    }
}
