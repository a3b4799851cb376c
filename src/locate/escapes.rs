//! Automatic variables whose address is taken, and whose stack slot the debug information does not show.
//!
//! In optimised code gcc follows a parameter's value from register to register and leaves out the slot that
//! `f(&parameter)` needs. clang loses the slots of some locals, and gcc on ARM those of over-aligned ones.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::Resolved;
use crate::model::{Duration, Kind, Name, Object, Place, Storage};
use crate::support::groups::group_by;
use crate::syntax::{AddressTaken, Annotated, Source, looks_like_macro};

/// These look like calls, and compilers expand them in place.
const BUILT_IN: [&str; 7] = ["typeof", "assert", "memcpy", "memmove", "memset", "memcmp", "strlen"];

/// How far an address gets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// Perhaps only to code that the optimiser sees through.
    Taken,
    /// To a real call, unless that is in a dead branch or the compiler rewrote the callee.
    Passed,
    /// Always, to a function of which the compiler knows nothing.
    Escapes,
}

pub fn correct(objects: &mut [Object], sources: &[Arc<Annotated>], resolved: &Resolved) {
    if sources.is_empty() {
        return;
    }
    let functions = Functions::new(objects, sources, resolved);
    let sources: FxHashMap<&str, &Source> =
        sources.iter().map(|file| (file.source.key.as_str(), &file.source)).collect();
    let suspects = objects.iter().enumerate().filter(|(_, object)| may_hide_slot(object, resolved, &functions));
    let mut corrections = Vec::new();
    for (file, suspects) in group_by(suspects.map(|(index, object)| (object.file.as_deref(), index))) {
        let Some(source) = file.and_then(|file| sources.get(file)) else { continue };
        let keyed = source
            .addresses_taken()
            .into_iter()
            .map(|taken| ((source.function_name(taken.statement), taken.name), taken));
        let taken: FxHashMap<_, Vec<AddressTaken>> = group_by(keyed).into_iter().collect();
        for index in suspects {
            let object = &objects[index];
            let spots = &object.trace.spots;
            let is_from_macro = !source
                .code
                .text
                .get(object.offset as usize..)
                .is_some_and(|text| text.starts_with(object.name.as_bytes()));
            let is_declared_at = |token| spots.iter().any(|&(_, offset)| offset as usize == source.offset_of(token));
            let is_in_scope = |statement: usize| {
                spots.iter().map(|(spot, _)| spot.statement as usize).any(|own| {
                    own <= statement && source.statements[statement].tokens.start < source.statements[own].scope_end
                })
            };
            let reach = |taken: &AddressTaken| match taken.declaration {
                Some(mention) if is_declared_at(mention.token) => Some(functions.reach(taken)),
                Some(mention) if source.offset_of(mention.token) > object.offset as usize => None,
                // The macro may have put it in a block of its own, and this is then a namesake's address.
                _ => (is_from_macro && is_in_scope(taken.statement)).then(|| functions.reach(taken).min(Reach::Passed)),
            };
            let uses = taken.get(&(object.function.as_deref(), object.name.as_str())).into_iter().flatten();
            corrections.extend(uses.filter_map(reach).max().and_then(|reach| Some((index, corrected(object, reach)?))));
        }
    }
    for (index, storage) in corrections {
        objects[index].storage = storage;
    }
}

fn may_hide_slot(object: &Object, resolved: &Resolved, functions: &Functions) -> bool {
    let is_clang = resolved.units.get(object.trace.unit as usize).is_some_and(|unit| unit.is_clang);
    // clang leaves such a variable out of an inlined copy altogether.
    let has_code = || object.function.as_deref().is_some_and(|function| functions.inlined.contains(function));
    matches!(object.storage.place, Place::Register | Place::OptimizedOut)
        && object.duration.is_none_or(|duration| duration == Duration::Automatic)
        && (object.kind == Kind::Parameter || is_clang || object.ty.is_over_aligned)
        && (object.trace.is_in_live_code || is_clang && has_code())
}

fn corrected(object: &Object, reach: Reach) -> Option<Storage> {
    let is_sure = object.trace.is_in_live_code && object.duration == Some(Duration::Automatic);
    match (reach, object.trace.is_behind_pointer) {
        (Reach::Taken, false) => None,
        (Reach::Escapes, _) | (Reach::Passed, true) if is_sure => {
            Some(Storage::at(Place::automatic(true, object.storage.place.uses_register()), object.ty.size))
        }
        _ => Some(Storage::unknown("its address is taken, but the debug information shows no stack slot for it")),
    }
}

struct Functions<'a> {
    /// Those of the user's, and whether each has code of its own.
    defined: FxHashMap<&'a str, bool>,
    inlined: FxHashSet<&'a str>,
    macros: FxHashSet<&'a str>,
}

impl<'a> Functions<'a> {
    fn new(objects: &'a [Object], sources: &'a [Arc<Annotated>], resolved: &'a Resolved) -> Self {
        let functions = objects.iter().filter(|object| object.kind == Kind::Function);
        Self {
            defined: functions.map(|function| (function.name.as_str(), !function.storage.is_gone())).collect(),
            inlined: resolved
                .functions
                .hosts
                .iter()
                .filter(|(name, hosts)| hosts.iter().any(|host| host != *name))
                .map(|(name, _)| Name::as_str(name))
                .collect(),
            macros: sources.iter().flat_map(|file| file.source.macro_names()).chain(BUILT_IN).collect(),
        }
    }

    fn reach(&self, taken: &AddressTaken) -> Reach {
        let is_call = |callee: &&str| {
            !looks_like_macro(callee) && !self.macros.contains(callee) && !self.inlined.contains(callee)
        };
        match taken.callee.filter(is_call).map(|callee| self.defined.get(callee)) {
            None | Some(Some(false)) => Reach::Taken,
            Some(None) if taken.is_unconditional => Reach::Escapes,
            Some(_) => Reach::Passed,
        }
    }
}
