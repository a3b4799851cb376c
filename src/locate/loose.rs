//! Gives the symbols that no debug entry leads to, to the variables that have no location.
//!
//! An unreferenced static local at O0 has storage and a symbol such as `n.3`, but no location, and
//! the suffixes of namesakes come in no dependable order. Size and initial value tell them apart.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::Declared;
use super::{Origin, compare};
use crate::image::{Facts, Loose, Owners, base_of};
use crate::model::{Basis, Doubt, Duration, Initializer, Kind, Object, Piece, Shape, Storage};
use crate::support::groups::group_by;

/// Which loose symbol belongs to which declaration.
pub struct Matches<'a> {
    /// By the index of a declaration.
    found: FxHashMap<usize, Match<'a>>,
    /// The symbols that no declaration may own.
    rest: Vec<&'a Loose>,
    /// Those of `rest` that are named as clones and parts are, by their function's name.
    pieces: FxHashMap<&'a str, Vec<&'a Loose>>,
}

pub enum Match<'a> {
    Owns(&'a Loose),
    /// It may own one of these, or none.
    Doubtful(Vec<&'a Loose>),
}

impl<'a> Matches<'a> {
    pub fn new(declared: &[Declared], loose: &'a [Loose]) -> Self {
        let mut symbols_by_name = FxHashMap::<(bool, &str), Vec<usize>>::default();
        for (index, symbol) in loose.iter().enumerate() {
            let key = symbol.static_local().map_or((false, base_of(&symbol.symbol)), |(_, name)| (true, name));
            symbols_by_name.entry(key).or_default().push(index);
        }
        let mut seekers = FxHashMap::<&[usize], Vec<usize>>::default();
        for (index, own) in declared.iter().enumerate().filter(|(_, own)| seeks_symbol(**own)) {
            if let Some(symbols) = symbols_by_name.get(&(own.is_local(), own.record.name.as_str())) {
                seekers.entry(symbols).or_default().push(index);
            }
        }
        let (mut found, mut is_given) = (FxHashMap::default(), vec![false; loose.len()]);
        for (symbols, seekers) in seekers {
            let namesakes: Vec<Declared> = seekers.iter().map(|&index| declared[index]).collect();
            let mut give = |symbol: usize| {
                is_given[symbol] = true;
                &loose[symbol]
            };
            for (index, outcome) in seekers.into_iter().zip(settle(&namesakes, symbols, loose)) {
                match outcome {
                    Outcome::Gone => None,
                    Outcome::Owns(symbol) => found.insert(index, Match::Owns(give(symbol))),
                    Outcome::Doubtful(all) => {
                        found.insert(index, Match::Doubtful(all.into_iter().map(&mut give).collect()))
                    }
                };
            }
        }
        let rest: Vec<&Loose> =
            loose.iter().zip(is_given).filter(|(_, is_given)| !is_given).map(|(symbol, _)| symbol).collect();
        let pieces = rest.iter().filter(|symbol| symbol.is_function && is_named_as_piece(&symbol.symbol));
        let pieces = group_by(pieces.map(|&symbol| (base_of(&symbol.symbol), symbol))).into_iter().collect();
        Self { found, rest, pieces }
    }

    /// A function's pieces that have no debug entry, as when gcc merged one with an equal piece of another function.
    pub fn pieces_of(&self, declared: Declared) -> Vec<Piece> {
        if declared.record.kind != Kind::Function {
            return Vec::new();
        }
        let namesakes = self.pieces.get(declared.record.name.as_str()).into_iter().flatten();
        let piece = |loose: &&Loose| {
            let (section, addresses) = loose.storage.extent.clone()?;
            Some(Piece { symbol: loose.symbol.clone(), is_inlined: false, section, addresses })
        };
        namesakes.filter(|loose| may_own(declared, loose)).filter_map(piece).collect()
    }

    pub fn of(&self, index: usize) -> Option<&Match<'a>> {
        self.found.get(&index)
    }

    /// What the symbol table says of a declaration. `None` if it has no symbol.
    pub fn fixed_storage(&self, index: usize, declared: Declared) -> Option<Storage> {
        match self.of(index) {
            None => declared.record.storage.clone(),
            Some(Match::Owns(symbol)) => Some(symbol.storage.clone().on_basis(Basis::MatchedSymbol)),
            Some(Match::Doubtful(symbols)) => {
                let shown = symbols.iter().take(4).map(|loose| (loose.symbol.clone(), loose.storage.place().clone()));
                Some(Storage::unknown(Doubt::NamesakeSymbols(shown.collect())))
            }
        }
    }

    /// What the compiler made for the user's code, and in the user's own image also what has no debug information.
    pub fn unowned(&self, facts: &Facts, origin: Origin) -> Vec<Object> {
        let sized = self.rest.iter().filter(|symbol| symbol.is_function || symbol.storage.size > Some(0));
        sized.filter_map(|symbol| unowned(symbol, facts, origin)).collect()
    }
}

fn is_named_as_piece(symbol: &str) -> bool {
    symbol.split('.').skip(1).any(|suffix| ["part", "cold", "constprop", "isra"].contains(&suffix))
}

fn seeks_symbol(declared: Declared) -> bool {
    let record = declared.record;
    let is_unplaced = match &record.storage {
        Some(storage) => record.is_external && storage.extent.is_none(),
        None => !record.locations.on_stack && !record.locations.in_register && !record.locations.is_unreadable,
    };
    is_unplaced && declared.duration() != Some(Duration::Automatic)
}

#[derive(Clone, PartialEq)]
enum Outcome {
    Gone,
    Owns(usize),
    Doubtful(Vec<usize>),
}

/// Matches variables and symbols that all have one name. `symbols` are in ascending order.
fn settle(objects: &[Declared], symbols: &[usize], loose: &[Loose]) -> Vec<Outcome> {
    let possible: Vec<Vec<usize>> = objects
        .iter()
        .map(|object| symbols.iter().copied().filter(|&symbol| may_own(*object, &loose[symbol])).collect())
        .collect();
    let mut likely = possible.clone();
    for (object, likely) in objects.iter().zip(&mut likely) {
        let has_value = |&symbol: &usize| matches!(object.written().initializer, Initializer::Integer(value) if loose[symbol].value == Some(value));
        let value_tells = object.record.ty.shape == Shape::Scalar && likely.iter().any(has_value);
        likely.retain(|symbol| {
            compare::may_have(*object, &loose[*symbol].storage) && (!value_tells || has_value(symbol))
        });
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
    for (object, likely) in objects.iter().zip(&mut likely).filter(|(object, _)| !is_always_emitted(**object)) {
        likely.retain(|&symbol| may_survive_unlocated(*object, &loose[symbol]));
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
        let is_alike = own.iter().all(|&symbol| loose[symbol].storage.place() == loose[own[0]].storage.place());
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
fn is_always_emitted(declared: Declared) -> bool {
    declared.record.locations.is_in_live_code && (declared.is_taken_literally() || declared.written().is_kept)
}

/// Any other static has a symbol and no location only as an alias of an equal constant, as a thread-local
/// on ARM, or in a section that something else keeps alive.
fn may_survive_unlocated(declared: Declared, symbol: &Loose) -> bool {
    !declared.is_local()
        || declared.record.ty.is_volatile
        || declared.written().names_section
        || declared.written().is_kept
        || !matches!(symbol.storage.place().as_str(), ".data" | ".bss")
}

fn may_own(declared: Declared, symbol: &Loose) -> bool {
    let record = declared.record;
    let is_from_its_unit = match &symbol.owners {
        Owners::Global => record.is_external,
        Owners::AnyUnit => true,
        Owners::Units(units) => record.unit.is_some_and(|unit| units.contains(&unit)),
        Owners::Library => false,
    };
    let function = symbol.static_local().and_then(|(function, _)| function);
    // A flexible array member makes a struct larger than its type.
    let has_its_size = |size| {
        symbol.storage.size == Some(size) || record.ty.shape == Shape::Record && symbol.storage.size > Some(size)
    };
    is_from_its_unit
        && (symbol.is_thread_local || declared.duration() != Some(Duration::Thread))
        && (symbol.is_function == (record.kind == Kind::Function))
        && function.is_none_or(|function| declared.function().is_some_and(|own| own == function))
        && (record.is_external || record.ty.size.is_none_or(has_its_size))
}

fn unowned(symbol: &Loose, facts: &Facts, origin: Origin) -> Option<Object> {
    let name = symbol.symbol.as_str();
    let unit = match &symbol.owners {
        Owners::Units(units) if units.len() == 1 => Some(facts.unit(units[0])),
        _ => None,
    };
    let is_users = !matches!(symbol.owners, Owners::Global | Owners::Library);
    let has_made_up_name = !symbol.is_function && name.contains('.') && !name.contains(".lto_priv.")
        || name.starts_with("__compound_literal");
    let kind = if is_users && has_made_up_name || name.starts_with("CSWTCH.") {
        Kind::Anonymous
    } else if symbol.is_function {
        Kind::Function
    } else {
        Kind::Variable
    };
    let is_anonymous = kind == Kind::Anonymous;
    (is_anonymous && is_users || origin == Origin::Given).then(|| Object {
        file: unit.filter(|_| is_anonymous).map(|unit| unit.file.clone()),
        name: if is_anonymous { symbol.symbol.clone() } else { base_of(name).into() },
        kind,
        is_external: symbol.owners == Owners::Global,
        duration: Some(symbol.duration()),
        level: unit.and_then(|unit| unit.level),
        compiler: unit.and_then(|unit| unit.compiler),
        storage: symbol.storage.clone(),
        ..Object::default()
    })
}
