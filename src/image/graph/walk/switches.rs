//! Where the jump of a `switch` can lead.

use super::Walker;
use crate::image::graph::decoder::Placed;
use crate::image::graph::instruction::{Access, Effect, Flow, Operand};
use crate::image::graph::memory::Content;
use crate::image::graph::relocations::Role;
use crate::image::graph::state::{Constant, Entry, Precision, Value};

/// libgcc's helpers for ARMv6-M, with the size and the sign of the entries that follow a call of each.
const CASE_HELPERS: [(&str, u8, bool); 5] = [
    ("__gnu_thumb1_case_sqi", 1, true),
    ("__gnu_thumb1_case_uqi", 1, false),
    ("__gnu_thumb1_case_shi", 2, true),
    ("__gnu_thumb1_case_uhi", 2, false),
    ("__gnu_thumb1_case_si", 4, true),
];

impl Walker<'_> {
    /// The instructions that a jump to this value can lead to. `None` if it may leave the function.
    pub(super) fn switch_targets(&mut self, value: Value, at: u64) -> Option<Vec<usize>> {
        match value {
            Value::Entry(entry) => self.table_targets(entry, at),
            Value::Constant(Constant { number, precision: Precision::Indexed, origin: None, is_function: false }) => {
                self.computed_targets(number & !1)
            }
            _ => None,
        }
    }

    /// Nothing says how long a table is. It ends where its entries no longer lead to this function's instructions.
    fn table_targets(&mut self, entry: Entry, at: u64) -> Option<Vec<usize>> {
        let program = self.machine.program;
        let [section] = program.memory.sections_at(entry.table, self.machine.section)[..] else { return None };
        let code = &self.extent.addresses;
        let is_inline = section == self.machine.section && code.contains(&entry.table);
        let end = match program.memory.run_at(section, entry.table) {
            (Content::Data, end) if is_inline => end.min(code.end),
            _ if is_inline || entry.size < 4 => return None,
            _ => program.memory.addresses(section).end,
        };
        let starts = self.table_starts();
        let end = starts.get(starts.partition_point(|start| *start <= entry.table)).map_or(end, |next| end.min(*next));
        let base = entry.base.map_or(0, |offset| entry.table.wrapping_add_signed(offset.into()));
        let (mut targets, mut is_switch) = (Vec::new(), false);
        for address in (entry.table..end).step_by(entry.size.into()) {
            self.budget = self.budget.checked_sub(1)?;
            let Some(value) = program.memory.integer((section, address), entry.size, entry.is_signed) else { break };
            let target = base.wrapping_add(value << entry.shift) & program.set.mask() & !1;
            // A table of function pointers may hold this function, or the next one.
            let is_label = code.start < target && target < code.end
                || target == code.end && !program.memory.starts_function((self.machine.section, target));
            match self.index_of(target).filter(|_| is_label) {
                Some(index) if self.agrees_with_unwinding(at, target) => targets.push(index),
                // Padding in an inline table, or a case that cannot happen.
                _ if is_label || target == code.end || is_inline && entry.base.is_some() => {}
                _ => break,
            }
            is_switch |= is_label;
        }
        targets.sort_unstable();
        targets.dedup();
        is_switch.then_some(targets)
    }

    /// The words of the function's literal pools, and the addresses that its relocations make.
    fn table_starts(&self) -> &[u64] {
        self.table_starts.get_or_init(|| {
            let (program, section) = (self.machine.program, self.machine.section);
            let relocations =
                program.relocations.within(section, &self.extent.addresses).map(|id| &program.relocations[id]);
            let made = relocations.filter(|relocation| relocation.role == Role::Instruction);
            let pooled = self.code.iter().filter_map(|placed| match placed.instruction.effects[..] {
                [Effect::Load { from: Access { base: Operand::AlignedHere(ahead), offset, size: 4 }, .. }] => {
                    program.memory.integer((section, (placed.at & !3).wrapping_add_signed(ahead + offset)), 4, false)
                }
                _ => None,
            });
            // With flash at address 0, a plain number may look like the address of an inline table's entry.
            let starts = made.filter_map(|relocation| relocation.value).chain(pooled);
            let mut starts: Vec<u64> = starts.filter(|start| !self.extent.addresses.contains(start)).collect();
            starts.sort_unstable();
            starts
        })
    }

    /// A jump to an address in this function plus something unknown.
    fn computed_targets(&self, base: u64) -> Option<Vec<usize>> {
        if base == self.extent.addresses.start || !self.extent.addresses.contains(&base) {
            return None;
        }
        // clang writes a table of jumps. Assembly, such as an unrolled `memset`, may go anywhere.
        let is_jump = |index: &usize| matches!(self.code[*index].instruction.flow, Flow::Jump(Operand::Here(_)));
        let jumps: Vec<usize> =
            (self.index_of(base).unwrap_or(self.code.len())..self.code.len()).take_while(is_jump).collect();
        Some(if jumps.len() > 1 { jumps } else { (0..self.code.len()).collect() })
    }

    /// The cases, if this calls a helper that jumps through the table after the call, or a veneer for one.
    pub(super) fn case_helper_targets(&mut self, callee: u64, call: &Placed) -> Option<Vec<usize>> {
        if self.index_of(call.end()).is_some_and(|next| !self.code[next].instruction.is_padding()) {
            return None;
        }
        let name = self.machine.program.function_at(callee, self.machine.section)?.name;
        let &(_, size, is_signed) = CASE_HELPERS.iter().find(|(helper, ..)| name.contains(helper))?;
        let (table, shift) = if size == 4 { (call.end().next_multiple_of(4), 0) } else { (call.end(), 1) };
        let targets = self.table_targets(Entry { table, size, is_signed, shift, base: Some(0) }, call.at);
        Some(targets.unwrap_or_else(|| (0..self.code.len()).collect()))
    }
}
