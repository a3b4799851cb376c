//! Whether an optimised build still makes the allocation that a probe saw.
//!
//! Mostly its call sites tell. But the optimiser also merges equal calls, and copies a helper into its callers. Then
//! the unmodified code is run, and its allocations are counted against those of the run with probes.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::Record;
use super::runtime::ALLOCATORS;
use crate::image::{Call, Functions, Image, Line, LineTable, References, Scope};
use crate::model::Name;
use crate::support::groups::group_by;

/// A call of an allocator, in the program with probes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub line: Line,
    pub function: Name,
    /// How many calls on that line name an allocator. One through a pointer does not.
    pub calls_on_line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Kept,
    Deleted,
}

/// The statement whose pointer points at the block.
pub struct Viewpoint {
    pub file: Name,
    pub lines: RangeInclusive<u32>,
    /// It declares the pointer, and the build has a value for that.
    pub has_value: bool,
}

/// The calls that an optimised build has left.
#[derive(Default)]
pub struct Allocations {
    by_line: FxHashMap<Line, Vec<Call>>,
    /// The functions whose machine code calls an allocator.
    allocating: FxHashSet<Name>,
    /// The lines that call one of the user's functions.
    calling: FxHashSet<Line>,
    functions: Functions,
}

/// How many blocks of each size a run asked for, and on which lines.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally(FxHashMap<u64, FxHashMap<Option<Line>, u64>>);

/// glibc's headers turn `strdup` into `__strdup`.
pub fn is_allocator(symbol: &str) -> bool {
    ALLOCATORS.contains(&symbol.trim_start_matches('_'))
}

impl Viewpoint {
    pub fn covers(&self, (file, line): &Line) -> bool {
        *file == self.file && self.lines.contains(line)
    }
}

impl Allocations {
    pub fn read(image: &Image, scope: &Scope, references: &References, functions: Functions) -> anyhow::Result<Self> {
        if !references.imports.iter().any(|import| is_allocator(&import.name)) {
            return Ok(Self::default());
        }
        let calls = image.calls(scope, references)?.all.into_iter();
        let (allocations, others): (Vec<Call>, Vec<Call>) =
            calls.partition(|call| call.callee.as_deref().is_some_and(is_allocator));
        let is_users = |call: &Call| call.callee.as_ref().is_none_or(|name| functions.has_code(name));
        Ok(Self {
            allocating: allocations.iter().map(|call| call.host.clone()).collect(),
            by_line: group_by(allocations.into_iter().filter_map(|call| Some((call.line.clone()?, call))))
                .into_iter()
                .collect(),
            calling: others.into_iter().filter(is_users).filter_map(|call| call.line).collect(),
            functions,
        })
    }

    /// `None` if the call sites do not tell.
    pub fn fate_of(&self, request: &Request, viewpoint: &Viewpoint) -> Option<Fate> {
        if request.calls_on_line == 0 {
            return None;
        }
        let hosts = self.functions.hosts.get(&request.function);
        let Some(calls) = self.by_line.get(&request.line) else {
            // Only a call in the same machine code, or in an equal function, can have been merged with it.
            let has_own_code = !self.functions.folded.contains(&request.function)
                && hosts.is_some_and(|hosts| hosts.is_disjoint(&self.allocating));
            return (self.allocating.is_empty() || has_own_code && self.functions.folded.is_empty())
                .then_some(Fate::Deleted);
        };
        let is_inlined_here = || calls.iter().flat_map(|call| &call.inlined_at).any(|line| viewpoint.covers(line));
        let is_never_inlined = || hosts.is_some_and(|hosts| hosts.iter().all(|host| *host == request.function));
        let is_called_here =
            || viewpoint.lines.clone().any(|line| self.calling.contains(&(viewpoint.file.clone(), line)));
        let is_kept = viewpoint.covers(&request.line)
            || viewpoint.has_value && (is_inlined_here() || is_never_inlined())
            || is_never_inlined() && is_called_here();
        (request.calls_on_line == 1 && is_kept).then_some(Fate::Kept)
    }

    pub fn has_call_on(&self, line: &Line) -> bool {
        self.by_line.contains_key(line)
    }
}

/// An address in the call that returns to this one, whose lowest bit is set in Thumb code.
pub fn call_before(return_address: u64) -> u64 {
    return_address.wrapping_sub(2)
}

impl Tally {
    /// `None` if the run lost count. `bias` is how far the program was loaded from its addresses.
    pub fn of(records: &[Record], lines: &LineTable, bias: u64) -> Option<Self> {
        // A board writes a record twice.
        let mut latest = FxHashMap::default();
        for record in records {
            match *record {
                Record::Allocated { size, caller, count, .. } => drop(latest.insert((size, caller), count)),
                Record::Uncounted | Record::Full => return None,
                _ => {}
            }
        }
        let mut tally = Self::default();
        for ((size, caller), count) in latest {
            let line = lines.at(call_before(caller.wrapping_sub(bias))).map(|(file, line)| (file.clone(), line));
            *tally.0.entry(size).or_default().entry(line).or_default() += count;
        }
        Some(tally)
    }

    fn total(&self, size: u64) -> u64 {
        self.0.get(&size).map_or(0, |by_line| by_line.values().sum())
    }

    /// What became of this run's blocks of one size and line in an optimised run. `None` if only some are left, or
    /// if that run asked for something new and so took another course.
    pub fn fate_in(&self, optimized: &Self, size: u64, line: &Line) -> Option<Fate> {
        if optimized.0.keys().any(|&size| optimized.total(size) > self.total(size)) {
            return None;
        }
        let (before, Some(after)) = (self.0.get(&size)?, optimized.0.get(&size)) else { return Some(Fate::Deleted) };
        if optimized.total(size) == self.total(size) {
            return Some(Fate::Kept);
        }
        // A merged call is on the line of any of those that it stands for.
        let has_merged = after.iter().any(|(line, count)| Some(count) > before.get(line));
        let line = Some(line.clone());
        match after.get(&line) {
            _ if has_merged => None,
            None => Some(Fate::Deleted),
            left => (left == before.get(&line)).then_some(Fate::Kept),
        }
    }
}
