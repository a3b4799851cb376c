//! Gives the symbols that no debug entry leads to, to the variables that have no location.
//!
//! An unreferenced static local at O0 has storage and a symbol such as `n.3`, but no location, and
//! the suffixes of namesakes come in no dependable order. Size and initial value tell them apart.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Origin;
use crate::image::{Loose, Owners, Resolved, base_of};
use crate::model::{Duration, Initializer, Kind, Level, Name, Object, Place, Shape, Storage};
use crate::support::groups::group_by;

pub fn give_out(placed: &mut Vec<Object>, resolved: &Resolved, origin: Origin) {
    let loose = &resolved.loose;
    let mut symbols_by_name = FxHashMap::<(bool, Name), Vec<usize>>::default();
    for (index, symbol) in loose.iter().enumerate() {
        let (is_local, name) = symbol.static_local().map_or((false, base_of(&symbol.symbol)), |(_, name)| (true, name));
        symbols_by_name.entry((is_local, name.into())).or_default().push(index);
    }
    let mut seekers = FxHashMap::<&[usize], Vec<usize>>::default();
    for (index, object) in placed.iter().enumerate() {
        let is_unplaced = object.storage.is_gone() || object.is_external && object.storage.place == Place::Unknown;
        if is_unplaced
            && object.duration != Some(Duration::Automatic)
            && let Some(symbols) = symbols_by_name.get(&(object.function.is_some(), object.name.clone()))
        {
            seekers.entry(symbols).or_default().push(index);
        }
    }
    let mut is_given = vec![false; loose.len()];
    for (symbols, seekers) in seekers {
        let objects: Vec<&Object> = seekers.iter().map(|&index| &placed[index]).collect();
        let outcomes = settle(&objects, symbols, loose);
        for (index, outcome) in seekers.into_iter().zip(outcomes) {
            let object = &mut placed[index];
            match outcome {
                Outcome::Gone => {}
                Outcome::Owns(symbol) => {
                    is_given[symbol] = true;
                    object.storage = loose[symbol].storage.clone();
                    object.duration =
                        Some(if loose[symbol].is_thread_local { Duration::Thread } else { Duration::Static });
                }
                Outcome::Doubtful(candidates) => {
                    candidates.iter().for_each(|&symbol| is_given[symbol] = true);
                    let names = crate::support::words::join(
                        candidates
                            .iter()
                            .take(4)
                            .map(|&symbol| format!("{} in {}", loose[symbol].symbol, loose[symbol].storage.place)),
                        ", ",
                    );
                    object.storage = Storage::unknown(format!(
                        "the debug information gives it no address, and it cannot be told from a namesake ({names}); rename one of them"
                    ));
                }
            }
        }
    }
    let rest = loose.iter().zip(is_given).filter(|(symbol, is_given)| !is_given && symbol.storage.size > Some(0));
    placed.extend(rest.filter_map(|(symbol, _)| unowned(symbol, resolved, origin)));
}

#[derive(Clone, PartialEq)]
enum Outcome {
    Gone,
    Owns(usize),
    Doubtful(Vec<usize>),
}

/// Matches variables and symbols that all have one name. `symbols` are in ascending order.
fn settle(objects: &[&Object], symbols: &[usize], loose: &[Loose]) -> Vec<Outcome> {
    let possible: Vec<Vec<usize>> = objects
        .iter()
        .map(|object| symbols.iter().copied().filter(|&symbol| may_own(object, &loose[symbol])).collect())
        .collect();
    let mut likely = possible.clone();
    for (object, likely) in objects.iter().zip(&mut likely) {
        let has_value = |&symbol: &usize| matches!(object.written.initializer, Initializer::Integer(value) if loose[symbol].value == Some(value));
        let value_tells = object.ty.shape == Shape::Scalar && likely.iter().any(has_value);
        likely.retain(|symbol| suits_initializer(object, &loose[*symbol]) && (!value_tells || has_value(symbol)));
    }
    let mut outcomes = vec![Outcome::Gone; objects.len()];
    let mut given = FxHashSet::default();
    let mut give_forced = |likely: &mut [Vec<usize>]| {
        while let Some(pairs) = forced_pairs(likely, loose) {
            for (seeker, symbol) in pairs {
                outcomes[seeker] = Outcome::Owns(symbol);
                likely[seeker].clear();
                given.insert(symbol);
            }
            likely.iter_mut().for_each(|list| list.retain(|symbol| !given.contains(symbol)));
        }
    };
    give_forced(&mut likely);
    // What must have a symbol comes before what was most likely eliminated.
    for (object, likely) in objects.iter().zip(&mut likely).filter(|(object, _)| !is_always_emitted(object)) {
        likely.retain(|&symbol| may_survive_unlocated(object, &loose[symbol]));
    }
    give_forced(&mut likely);
    for (outcome, mut possible) in outcomes.iter_mut().zip(possible) {
        possible.retain(|symbol| !given.contains(symbol));
        if *outcome == Outcome::Gone && !possible.is_empty() {
            *outcome = Outcome::Doubtful(possible);
        }
    }
    outcomes
}

/// Every symbol has an owner. So where as many symbols as variables fit each other and lie in one
/// section, or where a symbol fits one variable alone, the places are certain.
fn forced_pairs(likely: &[Vec<usize>], loose: &[Loose]) -> Option<Vec<(usize, usize)>> {
    // Variables that fit the same symbols are settled together.
    let classes = group_by(likely.iter().zip(0..).filter(|(own, _)| !own.is_empty()));
    let mut claimants = FxHashMap::<usize, usize>::default();
    for (own, seekers) in &classes {
        own.iter().for_each(|&symbol| *claimants.entry(symbol).or_default() += seekers.len());
    }
    classes.iter().find_map(|(own, seekers)| {
        let is_alike = own.iter().all(|&symbol| loose[symbol].storage.place == loose[own[0]].storage.place);
        let mut choice = own.to_vec();
        choice.sort_by_key(|symbol| claimants[symbol]);
        let only_its = choice.iter().take_while(|symbol| claimants[symbol] == 1).count();
        let rivals = || {
            let overlapping =
                classes.iter().filter(|(other, _)| other.iter().any(|symbol| own.binary_search(symbol).is_ok()));
            overlapping.map(|(_, seekers)| seekers.len()).sum::<usize>()
        };
        let is_forced = only_its == 1 || is_alike && (only_its > 0 || rivals() <= own.len());
        is_forced.then(|| seekers.iter().copied().zip(choice).collect())
    })
}

/// gcc keeps the unreferenced statics of a live function at O0, and volatile or `used` ones at every level.
fn is_always_emitted(object: &Object) -> bool {
    object.trace.is_in_live_code && (object.level == Some(Level::O0) || object.ty.is_volatile || object.written.is_kept)
}

/// Any other static has a symbol and no location only as an alias of an equal constant, as a thread-local
/// on ARM, or in a section that something else keeps alive.
fn may_survive_unlocated(object: &Object, symbol: &Loose) -> bool {
    object.function.is_none()
        || object.ty.is_volatile
        || object.written.names_section
        || object.written.is_kept
        || !matches!(symbol.storage.place.as_str(), ".data" | ".bss")
}

fn may_own(object: &Object, symbol: &Loose) -> bool {
    let is_from_its_unit = match &symbol.owners {
        Owners::Global => object.is_external,
        Owners::AnyUnit => true,
        Owners::Units(units) => units.contains(&object.trace.unit),
    };
    let function = symbol.static_local().and_then(|(function, _)| function);
    // A flexible array member makes a struct larger than its type.
    let has_its_size = |size| {
        symbol.storage.size == Some(size) || object.ty.shape == Shape::Record && symbol.storage.size > Some(size)
    };
    is_from_its_unit
        && (symbol.is_thread_local || object.duration != Some(Duration::Thread))
        && (symbol.is_function == (object.kind == Kind::Function))
        && function.is_none_or(|function| object.function.as_deref() == Some(function))
        && (object.is_external || object.ty.size.is_none_or(has_its_size))
}

/// Only what holds at every level counts: the optimiser may drop a value that is never read, unless it is volatile.
fn suits_initializer(object: &Object, symbol: &Loose) -> bool {
    let is_literal = (object.level == Some(Level::O0) || object.ty.is_volatile) && !object.written.names_section;
    let value_suits = match object.written.initializer {
        Initializer::Absent | Initializer::Zero => symbol.storage.is_zero || object.is_external,
        Initializer::Integer(_) | Initializer::NonZero => {
            !is_literal || !symbol.storage.is_zero || symbol.storage.place.as_str() != ".bss"
        }
        Initializer::Computed => true,
    };
    let constness_suits = match symbol.storage.place.as_str() {
        _ if !is_literal || object.is_external || object.ty.shape == Shape::Unknown => true,
        ".rodata" => object.ty.is_const,
        ".data" | ".bss" => !object.ty.is_const || object.ty.is_volatile,
        _ => true,
    };
    value_suits && constness_suits
}

/// What the compiler made for the user's code, and in the user's own image also what has no debug information.
fn unowned(symbol: &Loose, resolved: &Resolved, origin: Origin) -> Option<Object> {
    let unit = match &symbol.owners {
        Owners::Units(units) if units.len() == 1 => resolved.units.get(units[0] as usize),
        _ => None,
    };
    let is_users = symbol.owners != Owners::Global && symbol.owners != Owners::Units(Vec::new());
    let is_anonymous =
        is_users && !symbol.is_function && symbol.symbol.contains('.') && !symbol.symbol.contains(".lto_priv.");
    let is_anonymous = is_anonymous
        || symbol.symbol.starts_with("CSWTCH.")
        || symbol.symbol.starts_with("__compound_literal") && is_users;
    (is_anonymous && is_users || origin == Origin::Given).then(|| Object {
        file: unit.filter(|_| is_anonymous).map(|unit| unit.file.clone()),
        name: if is_anonymous { symbol.symbol.clone() } else { base_of(&symbol.symbol).into() },
        kind: if is_anonymous {
            Kind::Anonymous
        } else if symbol.is_function {
            Kind::Function
        } else {
            Kind::Variable
        },
        is_external: symbol.owners == Owners::Global,
        duration: Some(if symbol.is_thread_local { Duration::Thread } else { Duration::Static }),
        level: unit.and_then(|unit| unit.level),
        storage: symbol.storage.clone(),
        ..Object::default()
    })
}
