//! What one cell has to show: the objects, the nameless memory that pointers lead to, and the arrows.

mod order;
mod pointers;

use rustc_hash::FxHashMap;

pub use order::Position;
pub use pointers::Pointer;

use crate::analysis::explain::Facts;
use crate::bind::Claims;
use crate::image::base_of;
use crate::model::{Freed, Identity, Kind, Name, Object, Observation, Place, Spot};
use crate::observe::Survey;
use crate::support::files::base_name;
use crate::support::groups::group_by;
use crate::support::words::printable;
use crate::syntax::Source;

/// The array that holds a function's name. `assert` uses one or another, as the C library chooses.
const FUNCTION_NAMES: [&str; 3] = ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];

/// What makes items of two cells the same one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Object(Identity),
    /// The nth of a family, such as the tables for `switch`. The compiler numbers them anew in each build.
    Made(Name, usize),
    /// The nth heap block that a pointer was the first to reach.
    Block(Spot, Name, usize),
    /// The nth pointee of a pointer, if that is static and has no name.
    Pointee(Spot, Name, usize),
    /// No object, but the end of each arrow of which only the place is known.
    Somewhere(Place),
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
    /// Itself, or its members, as far as they were seen to point.
    pub pointers: Vec<Pointer>,
    pub position: Option<Position>,
    /// The item in whose memory it lies.
    pub shares_with: Option<usize>,
    /// For a literal that is drawn once with an equal one: that item.
    pub merged_into: Option<usize>,
    /// For a block on the heap.
    pub freed: Option<Freed>,
}

pub struct Scene<'a> {
    pub observation: &'a Observation,
    pub items: Vec<Item<'a>>,
    /// For each of the observation's objects, its item.
    of_object: Vec<Option<usize>>,
    by_key: FxHashMap<Key, usize>,
}

/// How an item differs from its counterpart in the cell that others are compared with.
pub enum Change<'a> {
    None,
    Appeared,
    Resized,
    /// It has begun or ceased to share memory.
    Regrouped,
    Moved(&'a Item<'a>),
}

impl Change<'_> {
    pub fn is_move(&self) -> bool {
        matches!(self, Self::Appeared | Self::Regrouped | Self::Moved(_))
    }
}

impl<'a> Item<'a> {
    fn new(key: Key, name: &str, place: &'a Place, facts: Facts<'a>) -> Self {
        Self {
            key,
            name: printable(name).into(),
            scope: String::new(),
            origin: None,
            place,
            facts,
            pointers: Vec::new(),
            position: None,
            shares_with: None,
            merged_into: None,
            freed: None,
        }
    }

    /// `.data`, or `.data in RAM`.
    pub fn whereabouts(&self) -> String {
        self.facts.region.as_ref().map_or(self.place.to_string(), |region| format!("{} in {region}", self.place))
    }

    pub fn is_vague(&self) -> bool {
        matches!(self.key, Key::Somewhere(_))
    }

    /// A pointee may be missing from a cell only because no pointer was followed to it there.
    fn is_listed_by_every_build(&self) -> bool {
        matches!(self.key, Key::Object(_) | Key::Made(..))
    }

    pub fn pointees(&self) -> impl Iterator<Item = usize> {
        self.pointers.iter().flat_map(|pointer| &pointer.arrows).map(|arrow| arrow.to)
    }
}

impl<'a> Scene<'a> {
    pub fn of_each_cell(survey: &'a Survey, claims: &Claims) -> Vec<Self> {
        let subjects = pointers::subjects(claims);
        let scene = |observation| {
            let mut scene =
                Self { observation, items: Vec::new(), of_object: Vec::new(), by_key: FxHashMap::default() };
            scene.add_objects(survey);
            scene.follow_pointers(survey, &subjects);
            scene.find_shared_memory();
            scene
        };
        survey.observations.iter().map(scene).collect()
    }

    fn add(&mut self, item: Item<'a>) -> usize {
        self.by_key.insert(item.key.clone(), self.items.len());
        self.items.push(item);
        self.items.len() - 1
    }

    /// A function's name is left out like the other strings of `assert`, unless a pointer leads to it.
    fn add_objects(&mut self, survey: &Survey) {
        let mut families = FxHashMap::<&str, usize>::default();
        for object in &self.observation.objects {
            let mut item = object_item(object, self.observation, survey);
            if object.kind == Kind::Anonymous && !object.name.starts_with("__compound_literal") {
                let family = base_of(&object.name);
                let count = families.entry(family).or_default();
                *count += 1;
                item.key = Key::Made(family.into(), *count);
            }
            let index = (!is_function_name(&object.name)).then(|| self.add(item));
            self.of_object.push(index);
        }
        self.place_locals();
        self.tell_namesakes_apart(survey);
    }

    /// Two files may each have a `static` of one name.
    fn tell_namesakes_apart(&mut self, survey: &Survey) {
        let declared = self.observation.objects.iter().zip(&self.of_object).filter_map(|(object, index)| {
            let (index, item) = index.map(|index| (index, &self.items[index]))?;
            let (file, _) = item.origin.filter(|_| matches!(object.kind, Kind::Variable | Kind::Function))?;
            Some(((item.name.clone(), item.scope.clone()), (index, file)))
        });
        for (_, namesakes) in group_by(declared) {
            if namesakes.iter().all(|(_, file)| *file == namesakes[0].1) {
                continue;
            }
            for (index, file) in namesakes {
                let (scope, file) =
                    (&mut self.items[index].scope, printable(base_name(&survey.files[file].source.key)));
                *scope = if scope.is_empty() { format!("in {file}") } else { format!("{scope}, {file}") };
            }
        }
    }

    pub fn index_of(&self, item: &Item) -> Option<usize> {
        self.by_key.get(&item.key).copied()
    }

    /// How an item of this scene has changed since `first`.
    pub fn change_of<'b>(&self, item: &Item, first: &'b Scene) -> Change<'b> {
        match first.index_of(item).map(|index| &first.items[index]) {
            None if item.is_listed_by_every_build() => Change::Appeared,
            None => Change::None,
            Some(old) if (old.place, &old.facts.region) != (item.place, &item.facts.region) => Change::Moved(old),
            Some(old) if self.partner_of(item).zip(first.partner_of(old)).is_some_and(|(new, old)| new != old) => {
                Change::Regrouped
            }
            Some(old) if old.facts.size != item.facts.size => Change::Resized,
            Some(_) => Change::None,
        }
    }

    /// What an item shares its memory with, if that is known. A block takes over memory, and never shares it.
    fn partner_of(&self, item: &Item) -> Option<Option<&Key>> {
        (item.position.is_some() && item.freed.is_none()).then(|| item.shares_with.map(|lead| &self.items[lead].key))
    }

    /// The items of this scene that another build lacks.
    pub fn missing_from(&self, other: &Scene) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(move |item| item.is_listed_by_every_build() && other.index_of(item).is_none())
    }

    pub fn places_differ(&self, other: &Scene) -> bool {
        self.missing_from(other).next().is_some()
            || other.items.iter().any(|item| other.change_of(item, self).is_move())
    }
}

fn is_function_name(symbol: &str) -> bool {
    FUNCTION_NAMES.contains(&base_of(symbol.trim_start_matches(".L")))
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
    let scope = match (&object.function, object.ordinal, &object.copy_in) {
        (_, _, Some(unit)) => format!("in {}", printable(base_name(unit))),
        (_, Some(_), _) if object.line > 0 => format!("line {}", object.line),
        (Some(function), ..) if object.kind != Kind::String => format!("in {function}"),
        _ => String::new(),
    };
    // The linker places common symbols in the order of its hash table, which differs from link to link.
    let is_common = observation.layout.inputs.of(&object.storage).is_some_and(|input| input.ends_with("COMMON"));
    Item {
        scope,
        origin: file.filter(|_| object.line > 0).map(|(file, _)| (file, object.line)),
        position: Position::of(&object.storage).filter(|_| !is_common),
        ..Item::new(Key::Object(object.identity()), &name, object.storage.place(), facts)
    }
}
