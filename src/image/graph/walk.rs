//! Follows every path through one function, from one entry point, until what is known no longer changes.

mod helpers;
mod merges;
mod switches;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::Program;
use super::decoder::{Decoder, InstructionSet, Placed};
use super::effects::{Machine, Manner, Notes, Use};
use super::instruction::{Effect, Flow, Operand, Register, members};
use super::memory::{Extent, Location};
use super::state::{Constant, Precision, State, Value};
use super::unwind::Rows;
use crate::model::{EdgeKind, GapKind};

/// A block that is reached deeper this often lies in a loop that grows the stack.
const MOST_DEEPENINGS: u8 = 8;
/// Library code takes about 3.
const STEPS_FOR_EACH_INSTRUCTION: u64 = 200;
const LEAST_STEPS: u64 = 10_000;
/// On Cortex-M, a jump to an address from here on returns from an exception.
const EXCEPTION_RETURN: u64 = 0xffff_ff00;

/// A call or a jump that leaves the function.
pub struct Transfer {
    pub at: u64,
    pub target: u64,
    pub kind: EdgeKind,
    /// The bytes of stack in use at that moment.
    pub depth: i64,
}

#[derive(Default)]
pub struct Walked {
    pub transfers: Vec<Transfer>,
    /// The helpers that were run as a part of it: from which instruction, and where they lie.
    pub helpers: Vec<(u64, Location)>,
    /// Each with its instruction and the depth there.
    pub gaps: Vec<(u64, GapKind, i64)>,
    /// The calls through a register that holds, on some path, an address that the function made itself.
    pub merged_calls: Vec<u64>,
    /// Each call through a pointer, with the ends of the paths that may bring it different pointers. Sorted.
    pub sharers: Vec<(u64, u64)>,
    pub notes: Notes,
}

#[derive(Default)]
struct Block {
    /// A jump leads to this instruction.
    is_start: bool,
    is_reached: bool,
    deepenings: u8,
    /// The instructions that lead here.
    predecessors: Vec<u64>,
    state: Option<Box<State>>,
    /// What its latest run showed. Earlier runs had not seen every path to it.
    found: Option<Box<Walked>>,
}

struct Walker<'a> {
    machine: Machine<'a>,
    decoder: &'a mut Decoder,
    extent: &'a Extent<'a>,
    rows: Option<&'a Rows>,
    code: &'a [Placed],
    /// One for each instruction.
    blocks: Vec<Block>,
    pending: BTreeSet<usize>,
    /// The steps that it may still take, so that no input takes long.
    budget: u64,
    /// The addresses that the function names. One table ends where the next starts.
    table_starts: OnceCell<Vec<u64>>,
    has_local_calls: bool,
    /// The state at the deepest call or `switch`, for code that no known path reaches.
    deepest_state: Option<State>,
    /// Addresses that were dropped where two paths met.
    lost: Vec<Use>,
    walked: Walked,
}

impl Walked {
    /// For code that is not followed at all.
    pub fn only(at: u64, gap: GapKind) -> Self {
        Self { gaps: vec![(at, gap, 0)], ..Self::default() }
    }

    fn append(&mut self, other: Self) {
        self.transfers.extend(other.transfers);
        self.helpers.extend(other.helpers);
        self.gaps.extend(other.gaps);
        self.merged_calls.extend(other.merged_calls);
        self.notes.append(other.notes);
    }
}

pub fn walk(program: &Program, decoder: &mut Decoder, entry: Location, extent: &Extent) -> Walked {
    let only = |gap| Walked::only(entry.1, gap);
    let code = decoder.list(&program.memory, entry.0, extent.addresses.clone());
    let Ok(first) = code.binary_search_by_key(&entry.1, |placed| placed.at) else { return only(GapKind::Undecodable) };
    let mut walker = Walker {
        machine: Machine::new(program, entry.0, extent.addresses.clone()),
        decoder,
        extent,
        rows: program.unwinding.of(&extent.addresses),
        code: &code,
        blocks: code.iter().map(|_| Block::default()).collect(),
        pending: BTreeSet::new(),
        budget: LEAST_STEPS + STEPS_FOR_EACH_INSTRUCTION * code.len() as u64,
        table_starts: OnceCell::new(),
        has_local_calls: false,
        deepest_state: None,
        lost: Vec::new(),
        walked: Walked::default(),
    };
    walker.mark_branch_targets();
    walker.go_to(first, &State::on_entry(program.set.convention()), entry.1);
    walker.settle();
    let is_whole = entry.1 == extent.addresses.start;
    if is_whole && walker.rows.is_some() {
        walker.enter_unreached_code();
    }
    if walker.budget == 0 {
        return only(GapKind::TooIntricate);
    }
    let mut walked = walker.conclude();
    if is_whole && let Some(rows) = program.unwinding.of(&extent.addresses) {
        walked.notes.deepest = walked.notes.deepest.max(rows.deepest());
    }
    walked
}

impl Walker<'_> {
    fn index_of(&self, address: u64) -> Option<usize> {
        self.code.binary_search_by_key(&address, |placed| placed.at).ok()
    }

    fn stack_pointer(&self) -> Register {
        self.machine.program.set.convention().stack_pointer
    }

    fn depth(&self, state: &State) -> i64 {
        if let Value::Stack { depth, .. } = state[self.stack_pointer()] { depth } else { 0 }
    }

    fn mark_branch_targets(&mut self) {
        for placed in self.code {
            if let Flow::Branch(offset) | Flow::Jump(Operand::Here(offset)) = placed.instruction.flow
                && let Some(target) = self.index_of(placed.at.wrapping_add_signed(offset))
            {
                self.blocks[target].is_start = true;
            }
        }
    }

    fn settle(&mut self) {
        while let Some(start) = self.pending.pop_first().filter(|_| self.budget > 0) {
            self.run_block(start);
            let found = Walked { notes: std::mem::take(&mut self.machine.notes), ..std::mem::take(&mut self.walked) };
            self.blocks[start].found = Some(Box::new(found));
        }
    }

    /// A compiler leaves no dead code. What seems so is entered some other way, as a C++ `catch` is.
    fn enter_unreached_code(&mut self) {
        for (index, placed) in self.code.iter().enumerate() {
            if self.blocks[index].is_reached || placed.instruction.is_padding() || self.budget == 0 {
                continue;
            }
            let mut state =
                self.deepest_state.clone().unwrap_or_else(|| State::on_entry(self.machine.program.set.convention()));
            state.forget_constants();
            if let Some(depth) = self.rows.and_then(|rows| rows.depth_at(placed.at)) {
                let is_exact = state[self.stack_pointer()] == Value::Stack { depth, is_exact: true };
                state[self.stack_pointer()] = Value::Stack { depth, is_exact };
            }
            self.go_to(index, &state, placed.at);
            self.settle();
        }
    }

    fn conclude(mut self) -> Walked {
        let mut walked = Walked::default();
        for block in &mut self.blocks {
            block.predecessors.sort_unstable();
            block.predecessors.dedup();
            if let Some(found) = block.found.take() {
                walked.append(*found);
            }
        }
        for (call, ..) in walked.gaps.iter().filter(|(_, kind, _)| *kind == GapKind::PointerCall) {
            walked.sharers.extend(self.paths_that_bring_pointer(*call).into_iter().map(|from| (*call, from)));
        }
        walked.notes.uses.extend(self.lost);
        walked.gaps.extend(walked.notes.unbounded_at.map(|at| (at, GapKind::UnboundedStack, 0)));
        walked.gaps.extend(walked.notes.disagreement_at.map(|at| (at, GapKind::Relocation, 0)));
        walked
    }

    /// Adds a path from the instruction at `from` to the one with this index.
    fn go_to(&mut self, index: usize, state: &State, from: u64) {
        self.budget = self.budget.saturating_sub(1);
        // The block that ran through here must now stop here, and hand on its state.
        if !self.blocks[index].is_start && self.blocks[index].is_reached {
            self.pending.extend(self.blocks[..index].iter().rposition(|block| block.state.is_some()));
        }
        let (stack_pointer, is_backward) = (self.stack_pointer(), self.code[index].at <= from);
        let block = &mut self.blocks[index];
        block.is_start = true;
        if block.predecessors.last() != Some(&from) {
            block.predecessors.push(from);
        }
        let Some(known) = &mut block.state else {
            block.state = Some(Box::new(state.clone()));
            self.pending.insert(index);
            return;
        };
        let before = known[stack_pointer];
        let has_changed = known.join(state, stack_pointer, |address| {
            // On the way round a loop, a pointer may have stepped past its array.
            let precision = if is_backward { Precision::Doubtful } else { address.precision };
            self.lost.push(Use { at: from, address: Constant { precision, ..address }, manner: Manner::Left });
        });
        if known[stack_pointer] != before {
            block.deepenings += 1;
            if block.deepenings > MOST_DEEPENINGS {
                known[stack_pointer] = Value::Unknown;
            }
        }
        if has_changed {
            self.pending.insert(index);
        }
    }

    fn run_block(&mut self, start: usize) {
        let Some(mut state) = self.blocks[start].state.as_deref().cloned() else { return };
        if !state[self.stack_pointer()].is_stack() {
            self.machine.notes.unbounded_at.get_or_insert(self.code[start].at);
        }
        for index in start.. {
            self.budget = self.budget.saturating_sub(1);
            self.blocks[index].is_reached = true;
            let placed = &self.code[index];
            let skipped = placed.is_conditional.then(|| state.clone());
            let before = state[self.stack_pointer()];
            self.machine.run(&mut state, placed);
            if self.undoes_realignment(before, &state, index) {
                self.machine.notes.unbounded_at = None;
            }
            let goes_on = self.follow(&mut state, placed);
            match skipped {
                Some(skipped) if goes_on => {
                    let (at, stack_pointer) = (placed.at, self.stack_pointer());
                    let uses = &mut self.machine.notes.uses;
                    state.join(&skipped, stack_pointer, |address| uses.push(Use { at, address, manner: Manner::Left }));
                }
                Some(skipped) => state = skipped,
                None if goes_on => {}
                None => return,
            }
            if self.code.get(index + 1).is_none_or(|next| next.at != placed.end()) {
                return self.run_off_end(&mut state, index);
            }
            if self.blocks[index + 1].is_start {
                return self.go_to(index + 1, &state, placed.at);
            }
        }
    }

    /// A handler with gcc's `interrupt` attribute pops the stack pointer that it had before aligning it, and returns.
    fn undoes_realignment(&self, before: Value, state: &State, index: usize) -> bool {
        let returns = Flow::Jump(Operand::Register(self.machine.program.set.convention().link));
        matches!(before, Value::Stack { is_exact: false, .. })
            && !state[self.stack_pointer()].is_stack()
            && self.machine.notes.unbounded_at == Some(self.code[index].at)
            && self.code.get(index + 1).is_some_and(|next| next.instruction.flow == returns)
    }

    /// The next bytes are data, or another function.
    fn run_off_end(&mut self, state: &mut State, last: usize) {
        let (at, end) = (self.code[last].at, self.code[last].end());
        let last_real = self.code[..=last].iter().rev().find(|placed| !placed.instruction.is_padding());
        let may_not_return = |placed: &Placed| {
            matches!(placed.instruction.flow, Flow::Call { .. } | Flow::SystemCall | Flow::Breakpoint)
                && !placed.is_conditional
        };
        let has_stopped = last_real.is_some_and(may_not_return);
        // Compiled code also ends so at `__builtin_unreachable()`.
        let is_complete = self.extent.is_sized && has_stopped || self.machine.program.is_compiled(self.extent);
        if end < self.extent.addresses.end && !has_stopped {
            // An instruction that was written as `.word`.
            self.gap(state, end, GapKind::Undecodable);
        } else if end >= self.extent.addresses.end && !is_complete {
            self.leave(state, at, end, EdgeKind::Jump);
        }
    }

    /// Follows an instruction's flow, and says whether the next instruction may run.
    fn follow(&mut self, state: &mut State, placed: &Placed) -> bool {
        let (at, convention) = (placed.at, self.machine.program.set.convention());
        match placed.instruction.flow {
            Flow::Next => return true,
            Flow::Breakpoint => return self.agrees_with_unwinding(at, placed.end()),
            Flow::Branch(offset) => {
                self.jump(state, at, at.wrapping_add_signed(offset) & self.machine.program.set.mask());
                return true;
            }
            Flow::Call { target, link } => {
                return self.call(state, placed, self.machine.value(state, target, at), link);
            }
            Flow::SystemCall => {
                self.gap(state, at, GapKind::SystemCall);
                self.machine.release_all(state, at, convention.arguments);
                self.return_from_call(state);
                return true;
            }
            Flow::Jump(target) => match self.machine.value(state, target, at) {
                value
                    if target == Operand::Register(convention.link)
                        && value.exact().is_none()
                        && !self.sets_link_before(at, value) =>
                {
                    self.finish(state, at)
                }
                value => self.jump_to_value(state, at, value),
            },
            Flow::Pop(register) => match (state[register], state[self.stack_pointer()]) {
                (value, Value::Stack { depth: 0.., is_exact: true }) => self.jump_to_value(state, at, value),
                // The slot is not known, or it belongs to the code that jumped here.
                _ => self.finish(state, at),
            },
            Flow::Stop => {}
            Flow::Undecodable => self.gap(state, at, GapKind::Undecodable),
        }
        false
    }

    /// `mov lr, r0; bx lr` is no return, except in the helpers for a `switch`, whose callers know the targets.
    fn sets_link_before(&self, at: u64, value: Value) -> bool {
        let link = self.machine.program.set.convention().link;
        let previous = self.index_of(at).and_then(|index| self.code.get(index.checked_sub(1)?));
        let copies = |placed: &Placed| matches!(placed.instruction.effects[..], [Effect::Compute { to, left: Operand::Register(_), right: Operand::Number(0), .. }] if to == link);
        value != Value::ReturnAddress
            && previous.is_some_and(copies)
            && self.extent.symbol.is_none_or(|symbol| !symbol.name.starts_with("__gnu_thumb1_case"))
    }

    fn gap(&mut self, state: &State, at: u64, kind: GapKind) {
        self.walked.gaps.push((at, kind, self.depth(state)));
    }

    /// Returns to the caller, which counts on finding the stack as it left it.
    fn finish(&mut self, state: &mut State, at: u64) {
        self.machine.release_all(state, at, self.machine.program.set.convention().results);
        if matches!(state[self.stack_pointer()], Value::Stack { depth: 1.., is_exact: true }) && !self.has_local_calls {
            self.gap(state, at, GapKind::UnboundedStack);
        }
    }

    fn jump(&mut self, state: &mut State, at: u64, target: u64) {
        match self.index_of(target) {
            Some(index) => self.go_to(index, state, at),
            None if target >= EXCEPTION_RETURN && self.machine.program.set == InstructionSet::Thumb => {}
            None if self.extent.addresses.contains(&target) => self.gap(state, at, GapKind::Undecodable),
            // A branch to `__builtin_unreachable()` may lead to the function's end.
            None if target == self.extent.addresses.end && self.is_unreachable_end(target) => {}
            None => self.leave(&mut state.clone(), at, target, EdgeKind::Jump),
        }
    }

    fn is_unreachable_end(&self, end: u64) -> bool {
        let program = self.machine.program;
        program.is_compiled(self.extent) && !program.memory.starts_function((self.machine.section, end))
    }

    fn jump_to_value(&mut self, state: &mut State, at: u64, value: Value) {
        if value == Value::ReturnAddress {
            return self.finish(state, at);
        }
        if let Some(target) = value.exact() {
            return self.jump(state, at, target & !1);
        }
        match self.switch_targets(value, at) {
            Some(targets) => self.switch(state, at, targets),
            None => self.call_through_pointer(state, at, value),
        }
    }

    fn switch(&mut self, state: &State, at: u64, targets: Vec<usize>) {
        self.remember_if_deepest(state);
        for target in targets {
            self.go_to(target, state, at);
        }
    }

    fn remember_if_deepest(&mut self, state: &State) {
        if self.deepest_state.as_ref().is_none_or(|known| self.depth(known) < self.depth(state)) {
            self.deepest_state = Some(state.clone());
        }
    }

    fn leave(&mut self, state: &mut State, at: u64, target: u64, kind: EdgeKind) {
        self.machine.release_all(state, at, self.machine.program.set.convention().arguments);
        self.walked.transfers.push(Transfer { at, target, kind, depth: self.depth(state) });
    }

    fn call_through_pointer(&mut self, state: &mut State, at: u64, pointer: Value) {
        self.walked.merged_calls.extend(pointer.address().filter(|address| address.is_function).map(|_| at));
        self.machine.release_all(state, at, self.machine.program.set.convention().arguments);
        self.gap(state, at, GapKind::PointerCall);
    }

    /// Says whether the call may return to the next instruction.
    fn call(&mut self, state: &mut State, placed: &Placed, target: Value, link: Register) -> bool {
        let (at, program) = (placed.at, self.machine.program);
        let exact = target.exact().map(|target| target & !1);
        let local_targets = match exact {
            Some(target) if program.memory.starts_function((self.machine.section, target)) => None,
            Some(target) => {
                self.index_of(target).filter(|_| target != self.extent.addresses.start).map(|index| vec![index])
            }
            None if matches!(target, Value::Constant(_)) => self.switch_targets(target, at),
            None => None,
        };
        // A subroutine of assembly code, or what gcc writes for a long jump on ARMv6-M.
        if let Some(targets) = local_targets {
            self.has_local_calls = true;
            state[link] = Value::ReturnAddress;
            self.switch(state, at, targets);
            state.forget_constants();
            return self.agrees_with_unwinding(at, placed.end());
        }
        match exact {
            Some(target) if self.is_helper(target, link) => return self.run_helper(state, placed, target, link),
            Some(target) => {
                self.leave(state, at, target, EdgeKind::Call);
                if let Some(targets) = self.case_helper_targets(target, placed) {
                    self.switch(state, at, targets);
                    return false;
                }
            }
            None => self.call_through_pointer(state, at, target),
        }
        self.return_from_call(state);
        self.remember_if_deepest(state);
        self.agrees_with_unwinding(at, placed.end())
    }

    /// gcc keeps values in scratch registers across a call where it knows that the callee leaves them alone.
    fn return_from_call(&mut self, state: &mut State) {
        let (program, section) = (self.machine.program, self.machine.section);
        let convention = program.set.convention();
        for register in members(convention.scratch) {
            let is_result = (convention.results | 1 << convention.link) & 1 << register != 0;
            let is_function = |address: u64| program.function_at(address & !1, section).is_some() && address != 0;
            let is_kept = state[register] == Value::ReturnAddress || state[register].exact().is_some_and(is_function);
            if is_result || !is_kept {
                state.is_frame_shared |= state[register].is_stack();
                state[register] = state[register].blurred(Precision::Doubtful);
            }
        }
        if state.is_frame_shared {
            state.doubt_slots();
        }
    }

    /// No path leads between two places with different frames, as from a call of `abort` to the code after it.
    fn agrees_with_unwinding(&self, from: u64, to: u64) -> bool {
        self.rows.is_none_or(|rows| rows.depth_at(from) == rows.depth_at(to))
    }
}
