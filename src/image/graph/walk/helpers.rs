//! Helpers that ignore the calling convention, and so are run as a part of their caller.
//!
//! `__riscv_save_4` builds its caller's frame. clang's `OUTLINED_FUNCTION_0` is a few of its caller's instructions.

use super::Walker;
use crate::image::graph::decoder::Placed;
use crate::image::graph::effects::Machine;
use crate::image::graph::instruction::{Flow, Register};
use crate::image::graph::state::{State, Value};
use crate::model::{EdgeKind, GapKind};

/// A helper has no loop, and jumps only to share its end with others.
const MOST_JUMPS: usize = 16;

impl Walker<'_> {
    pub(super) fn is_helper(&self, target: u64, link: Register) -> bool {
        let program = self.machine.program;
        link != program.set.convention().link
            || program.has_outlined_code
                && program
                    .function_at(target, self.machine.section)
                    .is_some_and(|symbol| symbol.name.contains("OUTLINED_FUNCTION"))
    }

    /// Says whether it returns.
    pub(super) fn run_helper(&mut self, state: &mut State, call: &Placed, mut target: u64, link: Register) -> bool {
        let program = self.machine.program;
        state[link] = Value::number(call.end());
        for _ in 0..MOST_JUMPS {
            let [section] = program.memory.sections_at(target, self.machine.section)[..] else { break };
            self.walked.helpers.push((call.at, (section, target)));
            let addresses = target..program.memory.extent((section, target)).addresses.end;
            self.budget = self.budget.saturating_sub(addresses.end.saturating_sub(target));
            if self.budget == 0 {
                break;
            }
            let code = self.decoder.list(&program.memory, section, addresses.clone());
            let mut machine = Machine::new(program, section, addresses);
            let mut next = None;
            for placed in code.iter().take_while(|placed| !placed.is_conditional) {
                machine.run(state, placed);
                next = match placed.instruction.flow {
                    Flow::Next => Some(Value::number(placed.end())),
                    Flow::Jump(to) => Some(machine.value(state, to, placed.at)),
                    Flow::Pop(register) => Some(state[register]),
                    Flow::Call { target, .. } => {
                        self.call_from_helper(state, call.at, machine.value(state, target, placed.at));
                        next = Some(Value::number(placed.end()));
                        continue;
                    }
                    _ => None,
                };
                if placed.instruction.flow != Flow::Next {
                    break;
                }
            }
            machine.notes.uses.iter_mut().for_each(|used| used.at = call.at);
            self.machine.notes.append(machine.notes);
            let Some(next) = next else { break };
            match next.exact().map(|next| next & !1) {
                Some(next) if next == call.end() => return true,
                Some(next) if self.is_helper(next, link) || program.function_at(next, section).is_none() => {
                    target = next
                }
                // It ends in a tail call, which returns in its stead.
                _ => {
                    self.call_from_helper(state, call.at, next);
                    return true;
                }
            }
        }
        self.gap(state, call.at, GapKind::TooIntricate);
        false
    }

    fn call_from_helper(&mut self, state: &mut State, at: u64, target: Value) {
        match target.exact() {
            Some(target) => self.leave(state, at, target & !1, EdgeKind::Call),
            None => self.call_through_pointer(state, at, target),
        }
        self.return_from_call(state);
    }
}
