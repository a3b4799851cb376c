//! Decides the place of each declaration, once, from the strongest evidence that there is on it.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arrange::{Pieces, Placed, arrange};
use super::declarations::{Declarations, Origin};
use super::declared::Declared;
use super::folded::Folded;
use super::loose::{Match, Matches};
use super::{SecondBuild, compare, same_line, stale};
use crate::image::{Functions, Image, TypeOffset};
use crate::model::{
    Basis, Doubt, Duration, Kind, Name, Object, Observation, Place, Shape, Storage, Trace, TypeId, Types,
};

/// The evidence on the declarations of one image. Each is known by its index in `declared`.
pub struct Locator<'a> {
    image: &'a Image<'a>,
    declarations: &'a Declarations<'a>,
    declared: Vec<Declared<'a>>,
    matches: Matches<'a>,
    folded: Folded<'a>,
    /// Those that may have been tied to a namesake's declaration.
    confusable: FxHashSet<usize>,
    /// The sources that were saved after the image was built.
    edited: FxHashSet<&'a Name>,
    in_memory: Option<&'a InMemory>,
}

/// By a unit's file, if its compiler said so: names that include those of all its variables that lie in memory.
pub type InMemory = FxHashMap<Name, FxHashSet<Name>>;

/// The objects of an image, each with its place, and not yet in order.
pub struct Located {
    placed: Vec<Placed>,
    pieces: Pieces,
    functions: Functions,
    /// All but the objects.
    rest: Observation,
    units: Vec<Name>,
    origin: Origin,
}

impl<'a> Locator<'a> {
    pub fn new(image: &'a Image<'a>, declarations: &'a Declarations<'a>) -> Self {
        let declared = declarations.all();
        let matches = Matches::new(&declared, &declarations.facts.loose);
        let fixed = |index: usize| matches.fixed_storage(index, declared[index]);
        let folded = Folded::new(image, &declared, fixed, declarations.facts.has_lto);
        let confusable = same_line::confusable(&declared, fixed);
        Self {
            image,
            declarations,
            declared,
            matches,
            folded,
            confusable,
            edited: FxHashSet::default(),
            in_memory: None,
        }
    }

    /// Names the sources that may have been edited since the image was built.
    pub fn with_edited(self, edited: impl IntoIterator<Item = &'a Name>) -> Self {
        Self { edited: edited.into_iter().collect(), ..self }
    }

    pub fn with_in_memory(self, in_memory: Option<&'a InMemory>) -> Self {
        Self { in_memory, ..self }
    }

    fn may_hide_slot(&self, declared: Declared) -> bool {
        let name = &declared.record.name;
        // The compiler may spell other characters differently.
        let is_plain = || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let listed = || self.in_memory?.get(&declared.unit?.file).filter(|_| is_plain());
        declared.record.locations.may_hide_slot
            && !declared.has_static_storage()
            && listed().is_none_or(|names| names.contains(name))
    }

    /// Whether some place is unknown that a [`SecondBuild`] could settle.
    pub fn wants_second_build(&self) -> bool {
        let may_hide_slot = |(index, &declared): (usize, &Declared)| {
            self.may_hide_slot(declared) && self.matches.fixed_storage(index, declared).is_none()
        };
        self.folded.lacks_original() || self.declared.iter().enumerate().any(may_hide_slot)
    }

    /// The one decision.
    fn storage(&self, index: usize, second: Option<&SecondBuild>) -> Storage {
        let declared = self.declared[index];
        if self.confusable.contains(&index) {
            return Storage::unknown(Doubt::NamesakeOnLine);
        }
        if let Some(storage) = self.matches.fixed_storage(index, declared) {
            return storage;
        }
        let of_counterpart = |other: usize| self.by_locations(self.declared[other], second);
        match self.folded.storage(index, &self.declared, second, of_counterpart) {
            Some(storage) => storage,
            None => self.by_locations(declared, second),
        }
    }

    /// For what has no symbol: an automatic variable, or something that is gone.
    fn by_locations(&self, declared: Declared, second: Option<&SecondBuild>) -> Storage {
        let (record, locations) = (declared.record, declared.record.locations);
        if locations.is_unreadable {
            return Storage::unknown(Doubt::UnreadableLocation);
        }
        let has_hidden_slot = if self.may_hide_slot(declared) {
            second.and_then(|second| second.has_slot(declared))
        } else {
            Some(false)
        };
        let Some(has_hidden_slot) = has_hidden_slot else { return Storage::unknown(Doubt::HiddenSlot) };
        let place = Place::automatic(locations.on_stack || has_hidden_slot, locations.in_register);
        let has_code =
            |function: &Name| self.declarations.facts.hosts.contains_key(function) || self.folded.has(function);
        let basis = match place {
            Place::OptimizedOut if declared.function().is_some_and(|name| !has_code(name)) => Basis::FunctionNotEmitted,
            Place::OptimizedOut if declared.is_recorded => Basis::NoLocation,
            Place::OptimizedOut => Basis::NoRecord,
            _ if has_hidden_slot => Basis::SecondBuild,
            _ if locations.is_in_pieces => Basis::Pieces,
            _ => Basis::Locations,
        };
        Storage::known(place, basis, record.ty.size)
    }

    pub fn locate(&self, second: Option<&SecondBuild>) -> Located {
        let (facts, origin) = (self.declarations.facts, self.declarations.origin);
        let (types, type_ids) = self.types();
        let unowned = self.matches.unowned(facts, origin);
        let mut placed = Vec::with_capacity(self.declared.len() + unowned.len());
        let place = |index: usize| self.placed(index, self.storage(index, second), &type_ids);
        placed.par_extend((0..self.declared.len()).into_par_iter().with_min_len(4096).map(place));
        let mut rest =
            Observation { types, stale: self.stale(&placed), aliases: self.image.aliases(), ..Observation::default() };
        let mut pieces = Pieces::default();
        for (&declared, placed) in
            self.declared.iter().zip(&placed).filter(|(own, _)| own.record.kind == Kind::Function)
        {
            pieces.add(placed, [&declared.record.pieces[..], &self.matches.pieces_of(declared)].concat());
        }
        placed.extend(unowned.into_iter().map(Placed::undeclared));
        for file in &self.declarations.files {
            let known = (0..).zip(&file.taken).filter_map(|(branch, taken)| Some((branch, (*taken)?)));
            rest.branches.extend(known.map(|(branch, taken)| (file.source.key.clone(), branch, taken)));
        }
        rest.branches.sort();
        let functions = Functions { hosts: facts.hosts.clone(), folded: self.folded.names() };
        Located {
            placed,
            pieces,
            functions,
            rest,
            units: facts.units.iter().map(|unit| unit.file.clone()).collect(),
            origin,
        }
    }

    /// The types of the structs and arrays whose members a claim may name. A large image has far more.
    fn types(&self) -> (Types, FxHashMap<TypeOffset, TypeId>) {
        let files = &self.declarations.files;
        let named: Option<FxHashSet<&str>> = (self.declarations.origin == Origin::Given)
            .then(|| files.iter().flat_map(|file| file.annotated.roots_of_paths()).collect());
        let has_members = |declared: &&Declared| {
            declared.tie.is_some()
                && named.as_ref().is_none_or(|named| named.contains(declared.record.name.as_str()))
                && matches!(declared.record.ty.shape, Shape::Record | Shape::Array | Shape::PointerArray)
        };
        self.image.types(
            self.declared.iter().filter(has_members).filter_map(|declared| declared.record.type_offset).collect(),
        )
    }

    fn duration(&self, index: usize, storage: &Storage) -> Option<Duration> {
        let declared = self.declared[index];
        match self.matches.of(index) {
            Some(Match::Owns(symbol)) => Some(symbol.duration()),
            // Only an automatic variable can have memory without a symbol.
            None if declared.record.storage.is_none() && !storage.is_gone() && !self.confusable.contains(&index) => {
                declared.duration().or(Some(Duration::Automatic))
            }
            _ => declared.duration(),
        }
    }

    fn placed(&self, index: usize, storage: Storage, type_ids: &FxHashMap<TypeOffset, TypeId>) -> Placed {
        let declared = self.declared[index];
        let (record, position) = (declared.record, declared.position());
        let file = position.map_or(&record.file, |position| &position.source.key);
        let mut written = declared.written();
        if self.edited.contains(file) {
            written.confirmed = compare::confirmed(declared, &storage, self.image);
        }
        let object = Object {
            file: Some(file.clone()),
            line: position.map_or(record.line, |position| position.line),
            column: record.column,
            offset: position.map_or(0, |position| position.offset),
            function: declared.function().cloned().or_else(|| declared.is_local().then(|| "(unnamed)".into())),
            name: record.name.clone(),
            kind: record.kind,
            is_external: record.is_external,
            duration: self.duration(index, &storage),
            ty: record.ty,
            type_id: record.type_offset.and_then(|offset| type_ids.get(&offset).copied()),
            written,
            level: declared.level(),
            compiler: declared.unit.and_then(|unit| unit.compiler),
            storage,
            trace: Trace {
                has_value: record.locations.has_value,
                slot: record.locations.slot,
                frame: record.locations.frame,
            },
            ..Object::default()
        };
        let spots = declared.tie.map(|tie| tie.spots.clone()).unwrap_or_default();
        Placed { object, unit: record.unit, spots }
    }

    /// The sources that no longer match the image, and the first difference in each.
    fn stale(&self, placed: &[Placed]) -> Vec<(Name, String)> {
        let files = &self.declarations.files;
        let mut stale = Vec::new();
        if self.declarations.origin == Origin::Given {
            stale.extend(files.iter().filter_map(|file| Some((file.source.key.clone(), file.stale.clone()?))));
            stale.par_extend(self.declared.par_iter().zip(placed).filter_map(|(&declared, placed)| {
                let difference = compare::contradiction(declared, &placed.object.storage)?;
                Some((placed.object.file.clone()?, format!("`{}` differs in its {difference}", declared.record.name)))
            }));
            // A cached build of varplace's own may have the checksum of a text with other comments.
            let changed = files.iter().filter(|file| stale::checksum_differs(file.source, self.declarations.facts));
            stale.extend(changed.map(|file| (file.source.key.clone(), "its checksum differs".into())));
        }
        stale.sort_by(|left, right| left.0.cmp(&right.0));
        stale.dedup_by(|later, first| later.0 == first.0);
        stale
    }
}

impl Located {
    pub fn placed(&self) -> &[Placed] {
        &self.placed
    }
    /// `literals` are further objects, from [`super::Strings`].
    pub fn into_observation(mut self, literals: Vec<Placed>) -> (Observation, Functions) {
        self.placed.extend(literals);
        let mut observation = arrange(self.placed, self.pieces, &self.units, self.origin, self.rest);
        observation.sort();
        (observation, self.functions)
    }
}
