//! The automatic variables of a function that the compiler or the linker found equal to another.
//!
//! It keeps a symbol, for the other's code or for a copy of it, and its variables get no locations. They lie where
//! their counterparts in the original do. Nothing says which function that is, so all that it may be must agree.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::Resolved;
use crate::model::{Kind, Object, Place, Shape, Storage};
use crate::support::groups::{distinct, group_by};

struct Function<'a> {
    object: &'a Object,
    /// Its parameters and automatic variables, each with its index among all objects.
    variables: Vec<(usize, &'a Object)>,
}

/// What a function shares with its original, from the surest sign to the weakest.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Code(u64),
    VariablesAndCodeSize(Vec<Option<u64>>, Option<u64>),
    Variables(Vec<Option<u64>>),
    Nothing,
}

pub fn follow_originals(objects: &mut [Object], resolved: &Resolved) {
    if !objects.iter().any(is_folded) {
        return;
    }
    let functions = functions(objects);
    let is_one_unit = resolved.units.iter().any(|unit| unit.is_lto);
    let keys = |function: &Function| {
        let (parameters, locals) = (function.sizes(Kind::Parameter), function.sizes(Kind::Variable));
        let unit = Some(function.object.trace.unit).filter(|_| !is_one_unit);
        let in_unit = [
            Likeness::VariablesAndCodeSize(locals.clone(), function.object.storage.size),
            Likeness::Variables(locals),
            Likeness::Nothing,
        ];
        // The linker also folds across units.
        let code = function.object.trace.code_digest.map(|digest| (None, Likeness::Code(digest)));
        let likenesses = code.into_iter().chain(in_unit.map(|likeness| (unit, likeness)));
        likenesses.map(move |likeness| (parameters.clone(), likeness))
    };
    let originals = functions.iter().filter(|function| function.object.trace.is_in_live_code);
    let originals = group_by(originals.flat_map(|function| keys(function).map(move |key| (key, function))));
    let originals: FxHashMap<_, _> = originals.into_iter().collect();
    // The symbol of a weak or inline definition may be another unit's, and its own code then never runs.
    let exported = functions.iter().map(|function| function.object);
    let exported: FxHashSet<_> = exported
        .filter(|object| object.is_external && object.trace.is_in_live_code)
        .map(|object| &object.name)
        .collect();
    let is_overridden = |object: &Object| object.is_external && exported.contains(&object.name);
    let mut found = Vec::new();
    for function in functions.iter().filter(|function| is_folded(function.object) && !is_overridden(function.object)) {
        let originals = keys(function).find_map(|key| originals.get(&key)).map_or(&[][..], Vec::as_slice);
        for &(index, variable) in &function.variables {
            let places = distinct(originals.iter().flat_map(|original| function.counterparts(variable, original)));
            found.push((index, agreed(&places, variable)));
        }
    }
    for (index, storage) in found {
        objects[index].storage = storage;
    }
}

fn is_folded(object: &Object) -> bool {
    object.kind == Kind::Function
        && object.file.is_some()
        && object.storage.place.is_section()
        && !object.trace.is_in_live_code
}

fn functions(objects: &[Object]) -> Vec<Function<'_>> {
    let is_automatic = |object: &Object| {
        object.is_variable()
            && object.ty.shape != Shape::Unknown
            && !object.has_static_storage()
            && !object.storage.place.is_section()
    };
    let variables = objects.iter().enumerate().filter(|(_, object)| is_automatic(object));
    let variables = variables.map(|(index, object)| ((object.trace.unit, object.function.as_ref()), (index, object)));
    let mut variables: FxHashMap<_, _> = group_by(variables).into_iter().collect();
    let functions = objects.iter().filter(|object| object.kind == Kind::Function && object.file.is_some());
    functions
        .map(|object| Function {
            object,
            variables: variables.remove(&(object.trace.unit, Some(&object.name))).unwrap_or_default(),
        })
        .collect()
}

fn agreed(places: &[Place], variable: &Object) -> Storage {
    match places {
        [place] if *place != Place::Unknown => Storage::at(place.clone(), variable.ty.size),
        // It has no memory in any case, and no register holds it by its own name.
        [_, _, ..] if places.iter().all(|place| matches!(place, Place::Register | Place::OptimizedOut)) => {
            Storage::default()
        }
        _ => Storage::unknown("its function was merged with an equal one, and has no debug information of its own"),
    }
}

impl Function<'_> {
    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.variables.iter().map(|&(_, variable)| variable).filter(move |variable| variable.kind == kind)
    }

    fn sizes(&self, kind: Kind) -> Vec<Option<u64>> {
        self.of_kind(kind).map(|variable| variable.ty.size).collect()
    }

    /// The places of the variables of `original` for which one of this function's may stand.
    fn counterparts(&self, variable: &Object, original: &Function) -> Vec<Place> {
        let place = |other: &Object| other.storage.place.clone();
        if variable.kind == Kind::Parameter {
            let pairs = self.of_kind(Kind::Parameter).zip(original.of_kind(Kind::Parameter));
            return pairs.filter(|(own, _)| std::ptr::eq(*own, variable)).map(|(_, other)| place(other)).collect();
        }
        let [own, theirs] = [self, original].map(|function| {
            function.of_kind(Kind::Variable).filter(|other| other.ty.size == variable.ty.size).collect::<Vec<_>>()
        });
        let is_copy = own.iter().map(|own| &own.name).eq(theirs.iter().map(|other| &other.name));
        let may_have_none = theirs.len() < own.len();
        let candidates = theirs.into_iter().filter(|other| !is_copy || other.name == variable.name);
        candidates.map(place).chain(may_have_none.then_some(Place::OptimizedOut)).collect()
    }
}
