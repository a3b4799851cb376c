//! What one cell has to show: the objects, the nameless memory that pointers lead to, and the arrows.

use rustc_hash::FxHashMap;

use crate::analysis::explain::Facts;
use crate::bind::{Claims, Subject};
use crate::model::{
    Duration, Identity, Kind, Name, Object, Observation, Place, Pointee, SectionId, Sighting, Spot, Storage,
};
use crate::observe::Survey;
use crate::support::words::printable;
use crate::syntax::Source;

/// What makes items of two cells the same one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Object(Identity),
    Pointee(Spot, Name, usize),
}

pub struct Item<'a> {
    pub key: Key,
    pub name: String,
    /// Tells it from its namesakes: `in main`, `line 12`.
    pub scope: String,
    /// The index of its file in the survey, and its line there.
    pub origin: Option<(usize, u32)>,
    pub place: &'a Place,
    pub facts: Facts<'a>,
    /// The items that it points at.
    pub pointees: Vec<usize>,
    /// It points at no memory: `null` or `dangling`.
    pub dead_end: Option<&'a str>,
    /// For a literal that is stored once with an equal one: that item.
    pub merged_into: Option<usize>,
}

pub struct Scene<'a> {
    pub observation: &'a Observation,
    /// The observation's objects at their own indices, then the nameless pointees.
    pub items: Vec<Item<'a>>,
    by_key: FxHashMap<Key, usize>,
}

/// How an item differs from its counterpart in the cell that others are compared with.
pub enum Change<'a> {
    None,
    Appeared,
    Resized,
    Moved(&'a Item<'a>),
}

impl Item<'_> {
    /// `.data`, or `.data in RAM`.
    pub fn whereabouts(&self) -> String {
        self.facts.region.as_ref().map_or(self.place.to_string(), |region| format!("{} in {region}", self.place))
    }
}

impl<'a> Scene<'a> {
    pub fn of_each_cell(survey: &'a Survey, claims: &Claims) -> Vec<Self> {
        let subjects = claims.claims.iter().flat_map(|claim| {
            let spot = |statement| claim.source().spot(statement);
            claim
                .subjects
                .iter()
                .map(move |claimed| ((spot(claimed.statement), claimed.name.clone()), &claimed.subject))
        });
        let subjects = subjects.collect();
        survey.observations.iter().map(|observation| Self::new(survey, observation, &subjects)).collect()
    }

    fn new(survey: &Survey, observation: &'a Observation, subjects: &FxHashMap<(Spot, Name), &Subject>) -> Self {
        let items = observation.objects.iter().map(|object| object_item(object, observation, survey)).collect();
        let mut scene = Self { observation, items, by_key: FxHashMap::default() };
        scene.by_key = (0..).zip(&scene.items).map(|(index, item)| (item.key.clone(), index)).collect();
        let mut nameless = FxHashMap::default();
        for (index, object) in observation.objects.iter().enumerate() {
            if matches!(object.kind, Kind::String | Kind::Anonymous) {
                let first = *nameless.entry(Stored::of(&object.storage, &object.name)).or_insert(index);
                let is_copy = first != index && object.name == observation.objects[first].name;
                scene.items[index].merged_into = is_copy.then_some(first);
            }
        }
        for sighting in &observation.sightings {
            // A claim on an assignment speaks of a pointer that another statement declares.
            let assigned = subjects.get(&(sighting.spot.clone(), sighting.pointer.clone()));
            let declared = observation.at(&sighting.spot).find(|object| object.name == sighting.pointer);
            let pointer = declared.or_else(|| assigned?.objects(observation).into_iter().next());
            let pointer = pointer.and_then(|pointer| scene.by_key.get(&Key::Object(pointer.identity())).copied());
            for (number, pointee) in sighting.pointees.iter().enumerate() {
                let target = match pointee {
                    Pointee::Object(index) => Some(index.index()),
                    Pointee::Unnamed { what, storage, duration } => {
                        let known = nameless.get(&Stored::of(storage, what)).filter(|_| *duration == Duration::Static);
                        known.copied().or_else(|| scene.add_pointee(survey, sighting, number))
                    }
                    _ => None,
                };
                let Some(pointer) = pointer.map(|index| &mut scene.items[index]) else { continue };
                pointer.pointees.extend(target);
                if matches!(pointee, Pointee::Null | Pointee::Dangling) {
                    pointer.dead_end = Some(observation.place_of(pointee));
                }
            }
        }
        scene
    }

    /// A block is named after its pointer, as a run does not tell whether two pointers share one.
    fn add_pointee(&mut self, survey: &Survey, sighting: &'a Sighting, number: usize) -> Option<usize> {
        let Pointee::Unnamed { what, duration, storage } = &sighting.pointees[number] else { return None };
        let (file, source) = file_of(survey, &sighting.spot.file)?;
        let line = source.first_line(sighting.spot.statement as usize);
        let mut facts = Facts::of_pointees(&sighting.pointees[number..=number], self.observation);
        let name = match duration {
            Duration::Static => without_folder(what, source),
            _ => format!("*{}", sighting.pointer),
        };
        facts.why = match duration {
            Duration::Static => format!("{} points at it", sighting.pointer),
            _ if storage.is_gone() => format!("{what}, which the optimiser did away with"),
            _ => format!("{what}, reached through {}", sighting.pointer),
        }
        .into();
        let key = Key::Pointee(sighting.spot.clone(), sighting.pointer.clone(), number);
        self.by_key.insert(key.clone(), self.items.len());
        self.items.push(Item::new(key, &name, format!("line {line}"), Some((file, line)), storage, facts));
        Some(self.items.len() - 1)
    }

    pub fn index_of(&self, item: &Item) -> Option<usize> {
        self.by_key.get(&item.key).copied()
    }

    /// How an item of another scene has changed since this one.
    pub fn change_of(&self, item: &Item) -> Change<'_> {
        match self.index_of(item).map(|index| &self.items[index]) {
            None => Change::Appeared,
            Some(old) if (old.place, &old.facts.region) != (item.place, &item.facts.region) => Change::Moved(old),
            Some(old) if old.facts.size != item.facts.size => Change::Resized,
            Some(_) => Change::None,
        }
    }

    /// The items of this scene that another lacks.
    pub fn missing_from(&self, other: &Scene) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(move |item| other.index_of(item).is_none())
    }

    pub fn places_differ(&self, other: &Scene) -> bool {
        self.items.len() != other.items.len()
            || other.items.iter().any(|item| matches!(self.change_of(item), Change::Moved(_) | Change::Appeared))
    }
}

impl<'a> Item<'a> {
    fn new(
        key: Key,
        name: &str,
        scope: String,
        origin: Option<(usize, u32)>,
        storage: &'a Storage,
        facts: Facts<'a>,
    ) -> Self {
        let (name, place) = (printable(name).into(), storage.place());
        Self { key, name, scope, origin, place, facts, pointees: Vec::new(), dead_end: None, merged_into: None }
    }
}

/// How a pointee with no name is matched with a literal.
#[derive(PartialEq, Eq, Hash)]
enum Stored<'a> {
    At(SectionId, u64),
    Nowhere(&'a str),
}

impl<'a> Stored<'a> {
    fn of(storage: &Storage, spelling: &'a str) -> Self {
        storage.extent.as_ref().map_or(Self::Nowhere(spelling), |(section, bytes)| Self::At(*section, bytes.start))
    }
}

fn file_of<'a>(survey: &'a Survey, key: &Name) -> Option<(usize, &'a Source)> {
    survey.files.iter().map(|file| &file.source).enumerate().find(|(_, source)| source.key == *key)
}

/// `__FILE__` would give this machine's folders away.
fn without_folder(text: &str, source: &Source) -> String {
    match source.path.parent().filter(|folder| folder.parent().is_some()) {
        Some(folder) => text.replace(&format!("{}/", folder.display()), ""),
        None => text.into(),
    }
}

fn object_item<'a>(object: &'a Object, observation: &'a Observation, survey: &Survey) -> Item<'a> {
    let mut facts = Facts::of(object, observation);
    let file = object.file.as_ref().and_then(|file| file_of(survey, file));
    let name = match (object.kind, file) {
        (Kind::Function, _) => format!("{}()", object.name),
        (Kind::String, Some((_, source))) => without_folder(&object.name, source),
        _ => object.name.to_string(),
    };
    // The length of code differs in nearly every cell, and would drown what moves.
    facts.size = facts.size.filter(|_| object.kind != Kind::Function);
    let scope = match (&object.function, object.ordinal) {
        (_, Some(_)) if object.line > 0 => format!("line {}", object.line),
        (Some(function), _) if object.kind != Kind::String => format!("in {function}"),
        _ => String::new(),
    };
    let origin = file.filter(|_| object.line > 0).map(|(file, _)| (file, object.line));
    Item::new(Key::Object(object.identity()), &name, scope, origin, &object.storage, facts)
}
