//! The automatic variables of a function that the compiler or the linker found equal to another.
//!
//! It keeps a symbol, for the other's code or for a copy of it, and its variables get no locations. They lie where
//! their counterparts in the original do. The original is the function with the same bytes of code, or the one that
//! the compiler names.

use rustc_hash::{FxHashMap, FxHashSet};

use super::SecondBuild;
use super::declared::Declared;
use crate::image::{Image, Record};
use crate::model::{Basis, Doubt, Kind, Name, Place, Shape, Storage};
use crate::support::groups::{distinct, group_by};

#[derive(Default)]
pub struct Folded<'a> {
    /// Those with a symbol and no code of their own.
    merged: Vec<Function<'a>>,
    /// Those with code of their own.
    originals: Vec<Function<'a>>,
    /// Indices into `originals`.
    by_code: FxHashMap<&'a [u8], Vec<usize>>,
    by_name: FxHashMap<&'a Name, Vec<usize>>,
    /// For each variable of a merged function, the index of that in `merged`.
    functions_of: FxHashMap<usize, usize>,
    names: FxHashSet<&'a Name>,
    /// An original may lie in another unit.
    has_lto: bool,
}

struct Function<'a> {
    record: &'a Record,
    code: &'a [u8],
    /// Its parameters and automatic variables, each with its index among all declarations.
    variables: Vec<(usize, &'a Record)>,
}

impl<'a> Folded<'a> {
    /// `fixed` gives the storage of a declaration that has a symbol.
    pub fn new(
        image: &Image<'a>,
        declared: &[Declared<'a>],
        fixed: impl Fn(usize) -> Option<Storage>,
        has_lto: bool,
    ) -> Self {
        let functions = || declared.iter().enumerate().filter(|(_, own)| own.record.kind == Kind::Function);
        let has_code = |function: &Declared| function.record.locations.is_in_live_code;
        // The symbol of a weak or inline definition may be another unit's, and its own code then never runs.
        let exported = functions().filter(|(_, own)| own.record.is_external && has_code(own));
        let exported: FxHashSet<&Name> = exported.map(|(_, own)| &own.record.name).collect();
        let is_merged = |index: usize, function: &Declared| {
            let is_overridden = function.record.is_external && exported.contains(&function.record.name);
            !has_code(function) && !is_overridden && fixed(index).is_some_and(|storage| storage.extent.is_some())
        };
        let mut folded = Self { has_lto, ..Self::default() };
        if !functions().any(|(index, function)| is_merged(index, function)) {
            return folded;
        }
        let automatics = declared.iter().enumerate().filter(|&(index, own)| {
            own.is_local()
                && own.record.ty.shape != Shape::Unknown
                && !own.has_static_storage()
                && fixed(index).is_none()
        });
        let automatics = automatics.map(|(index, own)| ((own.record.unit, own.function()), (index, own.record)));
        let mut variables: FxHashMap<_, _> = group_by(automatics).into_iter().collect();
        for (index, own) in functions() {
            let record = own.record;
            let function = Function {
                record,
                code: fixed(index).map_or(&[], |storage| image.bytes_of(&storage)),
                variables: variables.remove(&(record.unit, Some(&record.name))).unwrap_or_default(),
            };
            if has_code(own) {
                if !function.code.is_empty() {
                    folded.by_code.entry(function.code).or_default().push(folded.originals.len());
                }
                folded.by_name.entry(&record.name).or_default().push(folded.originals.len());
                folded.originals.push(function);
            } else if is_merged(index, own) {
                folded
                    .functions_of
                    .extend(function.variables.iter().map(|&(variable, _)| (variable, folded.merged.len())));
                folded.names.insert(&record.name);
                folded.merged.push(function);
            }
        }
        folded
    }

    pub fn has(&self, function: &Name) -> bool {
        self.names.contains(function)
    }

    pub fn names(&self) -> FxHashSet<Name> {
        self.names.iter().copied().cloned().collect()
    }

    /// Whether only the compiler can name the original of some function that has variables.
    pub fn lacks_original(&self) -> bool {
        self.merged.iter().any(|function| !function.variables.is_empty() && self.with_code_of(function).is_empty())
    }

    fn with_code_of(&self, function: &Function) -> Vec<&Function<'a>> {
        let same = self.by_code.get(function.code).into_iter().flatten().map(|&index| &self.originals[index]);
        same.filter(|original| original.parameter_sizes().eq(function.parameter_sizes())).collect()
    }

    fn named_by_compiler(&self, function: &Function, second: &SecondBuild) -> Vec<&Function<'a>> {
        let namesakes = second.original_of(&function.record.name).and_then(|name| self.by_name.get(name));
        let namesakes = namesakes.into_iter().flatten().map(|&index| &self.originals[index]);
        namesakes.filter(|original| self.has_lto || original.record.unit == function.record.unit).collect()
    }

    /// `None` unless this is a variable of a merged function. `storage_of` places a variable of an original.
    pub fn storage(
        &self,
        index: usize,
        declared: &[Declared],
        second: Option<&SecondBuild>,
        storage_of: impl Fn(usize) -> Storage,
    ) -> Option<Storage> {
        let (function, record) = (&self.merged[*self.functions_of.get(&index)?], declared[index].record);
        let mut originals = self.with_code_of(function);
        if let (true, Some(second)) = (originals.is_empty(), second) {
            originals = self.named_by_compiler(function, second);
        }
        let counterparts = originals.iter().flat_map(|original| function.counterparts(index, record, original));
        let place = |other: Option<usize>| other.map_or(Place::OptimizedOut, |other| storage_of(other).place().clone());
        Some(match &distinct(counterparts.map(place))[..] {
            [place] if *place != Place::Unknown => Storage::known(place.clone(), Basis::EqualFunction, record.ty.size),
            // It has no memory in any case, and no register holds it by its own name.
            places @ [_, _, ..]
                if places.iter().all(|place| matches!(place, Place::Register | Place::OptimizedOut)) =>
            {
                Storage::gone(Basis::EqualFunction)
            }
            _ => Storage::unknown(Doubt::MergedFunction),
        })
    }
}

impl Function<'_> {
    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (usize, &Record)> {
        self.variables.iter().copied().filter(move |(_, variable)| variable.kind == kind)
    }

    fn parameter_sizes(&self) -> impl Iterator<Item = Option<u64>> {
        self.of_kind(Kind::Parameter).map(|(_, parameter)| parameter.ty.size)
    }

    /// The variables of `original` for which one of this function's may stand, and `None` if it may stand for none.
    fn counterparts(&self, index: usize, variable: &Record, original: &Function) -> Vec<Option<usize>> {
        if variable.kind == Kind::Parameter {
            let pairs = self.of_kind(Kind::Parameter).zip(original.of_kind(Kind::Parameter));
            return pairs.filter(|((own, _), _)| *own == index).map(|(_, (other, _))| Some(other)).collect();
        }
        let [own, theirs] = [self, original].map(|function| {
            function.of_kind(Kind::Variable).filter(|(_, other)| other.ty.size == variable.ty.size).collect::<Vec<_>>()
        });
        let is_copy = own.iter().map(|(_, own)| &own.name).eq(theirs.iter().map(|(_, other)| &other.name));
        let may_have_none = theirs.len() < own.len();
        let candidates = theirs.into_iter().filter(|(_, other)| !is_copy || other.name == variable.name);
        candidates.map(|(other, _)| Some(other)).chain(may_have_none.then_some(None)).collect()
    }
}
