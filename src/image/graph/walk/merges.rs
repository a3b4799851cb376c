//! Finds the calls through a pointer that the optimiser may have made of several, by sharing the ends of paths.

use super::Walker;
use crate::image::graph::instruction::{Effect, Flow, Operand, Registers, members};

/// A shared end is short.
const LONGEST_LOOK_BACK: usize = 64;

fn read_by(operand: Operand) -> Registers {
    if let Operand::Register(register) = operand { 1 << register } else { 0 }
}

fn writes_and_reads(effect: &Effect) -> (Registers, Registers) {
    match *effect {
        Effect::Compute { to, left, right, .. } => (1 << to, read_by(left) | read_by(right)),
        Effect::Load { to: Some(to), from, .. } => (1 << to, read_by(from.base)),
        Effect::Other { reads, writes } => (writes, reads),
        _ => (0, 0),
    }
}

/// The registers before an effect on which these registers after it depend.
fn sources(needed: Registers, effect: &Effect) -> Registers {
    let (writes, reads) = writes_and_reads(effect);
    if needed & writes == 0 { needed } else { needed & !writes | reads }
}

impl Walker<'_> {
    /// Goes back from a call to where paths meet. If its pointer is not settled by then, gives the ends of those paths.
    /// An `it` block that chooses the pointer is such a meeting too.
    pub(super) fn paths_that_bring_pointer(&self, call: u64) -> Vec<u64> {
        let mut ends = Vec::new();
        let Some(mut index) = self.index_of(call) else { return ends };
        let mut needed = match self.code[index].instruction.flow {
            Flow::Call { target, .. } | Flow::Jump(target) => read_by(target),
            _ => return ends,
        };
        for _ in 0..LONGEST_LOOK_BACK {
            let placed = &self.code[index];
            let before = placed.instruction.effects.iter().rev().fold(needed, sources);
            if placed.is_conditional
                && placed.instruction.effects.iter().any(|effect| writes_and_reads(effect).0 & needed != 0)
            {
                ends.push(placed.at);
                needed |= before;
            } else {
                needed = before;
            }
            let block = &self.blocks[index];
            let previous = match (&block.state, &block.predecessors[..]) {
                _ if needed == 0 => None,
                (None, _) => index.checked_sub(1),
                (Some(_), [only]) => self.index_of(*only).filter(|&previous| previous != index),
                (Some(state), _) if members(needed).all(|register| state[register].exact().is_some()) => None,
                (Some(_), several) => return [&ends[..], several].concat(),
            };
            let Some(previous) = previous else { break };
            index = previous;
        }
        ends
    }
}
