//! The order of the stack: locals by their slots, and frames by the calls in the machine code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Image, Symbol, base_of};
use crate::model::{Frame, Name, Object, ObjectId};
use crate::support::groups::group_by;

impl Image<'_> {
    /// The frames in which some of these objects have a slot.
    pub fn stack_frames(&self, objects: &[Object]) -> Vec<Frame> {
        let slotted = ObjectId::all().zip(objects).filter(|(_, object)| object.storage.place().uses_stack());
        let slots = slotted.filter_map(|(id, object)| {
            let (base, offset) = object.trace.slot?;
            Some((object.trace.frame?, (base, (id, offset))))
        });
        let hosts = group_by(slots);
        let mut starts: Vec<u64> = hosts.iter().map(|(start, _)| *start).collect();
        starts.sort_by_key(|&start| self.function_at(start).is_some_and(|symbol| symbol.name == "main"));
        let mut slots: FxHashMap<u64, _> = hosts.into_iter().collect();
        let mut callers = FxHashMap::<u64, Name>::default();
        let mut frames = Vec::new();
        let calls = self.callers_first(starts);
        let recursive = recursive_functions(&calls);
        for (start, callees) in calls {
            let mut nearest = callers.get(&start).cloned();
            if let (Some(slots), Some(symbol)) = (slots.remove(&start), self.function_at(start)) {
                // Distances from different registers cannot be compared.
                let locals = group_by(slots).into_iter().map(|(_, locals)| locals).max_by_key(Vec::len);
                let function = Name::from(base_of(symbol.name));
                let caller = nearest.replace(function.clone());
                frames.push(Frame {
                    function,
                    caller,
                    is_recursive: recursive.contains(&start),
                    locals: locals.unwrap_or_default(),
                });
            }
            callers.extend(callees.into_iter().filter_map(|callee| Some((callee, nearest.clone()?))));
        }
        frames
    }

    fn function_at(&self, start: u64) -> Option<&Symbol<'_>> {
        self.symbols_around(start).0.filter(|symbol| symbol.is_function && symbol.address == start)
    }

    fn callees(&self, start: u64) -> Vec<u64> {
        let code = self.function_at(start).map_or(&[][..], |symbol| self.bytes_of(&self.storage_of(symbol)));
        let mut targets = (self.arch().call_targets)(code, start);
        targets.retain(|&target| self.function_at(target).is_some());
        targets
    }

    /// These functions and all that they reach, each with its callees. The last of `starts` comes first if it can.
    fn callers_first(&self, starts: Vec<u64>) -> Vec<(u64, Vec<u64>)> {
        let (mut finished, mut seen) = (Vec::new(), FxHashSet::default());
        // A function is met twice: to enter it, and with its callees, once those are finished.
        let mut pending: Vec<(u64, Option<Vec<u64>>)> = starts.into_iter().rev().map(|start| (start, None)).collect();
        while let Some((start, callees)) = pending.pop() {
            if let Some(callees) = callees {
                finished.push((start, callees));
            } else if seen.insert(start) {
                let callees = self.callees(start);
                pending.push((start, Some(callees.clone())));
                pending.extend(callees.into_iter().map(|callee| (callee, None)));
            }
        }
        finished.reverse();
        finished
    }
}

/// Those on a cycle of `calls`, which has callers first. This is the second pass of Kosaraju's algorithm.
fn recursive_functions(calls: &[(u64, Vec<u64>)]) -> FxHashSet<u64> {
    let edges = calls.iter().flat_map(|(caller, callees)| callees.iter().map(move |&callee| (callee, *caller)));
    let callers: FxHashMap<u64, Vec<u64>> = group_by(edges).into_iter().collect();
    let (mut recursive, mut seen) = (FxHashSet::default(), FxHashSet::default());
    for (start, callees) in calls {
        // A caller that comes later in `calls` is one that `start` reaches.
        let (mut pending, mut cycle) = (vec![*start], Vec::new());
        while let Some(function) = pending.pop() {
            if seen.insert(function) {
                cycle.push(function);
                pending.extend(callers.get(&function).into_iter().flatten());
            }
        }
        if cycle.len() > 1 || callees.contains(start) {
            recursive.extend(cycle);
        }
    }
    recursive
}
