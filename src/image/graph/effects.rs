//! Applies one instruction's effects to a state, and notes the addresses that it uses.

use std::ops::Range;

use super::Program;
use super::decoder::Placed;
use super::instruction::{Access, Effect, Operand, Operation, Registers, members};
use super::relocations::{RelocationId, Role};
use super::state::{Constant, Entry, Precision, State, Value};
use crate::model::SectionId;

/// What an instruction does with an address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Use {
    pub at: u64,
    pub address: Constant,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    /// It makes the address, or loads it from a literal pool.
    Made,
    /// It loads or stores there.
    Accessed,
    /// It stores the address itself, outside the frame.
    Published,
    /// The address is left where other code may find it, such as in an argument register at a call.
    Left,
    /// It adds to the address or compares it, so the address may be only a means to reach something else.
    Base,
}

/// What running some instructions has shown.
#[derive(Default)]
pub struct Notes {
    pub uses: Vec<Use>,
    pub deepest: i64,
    /// The first instruction that gives the stack pointer an unknown value.
    pub unbounded_at: Option<u64>,
    /// The first instruction that makes another address than its relocation says.
    pub disagreement_at: Option<u64>,
}

impl Notes {
    pub fn append(&mut self, other: Self) {
        self.uses.extend(other.uses);
        self.deepest = self.deepest.max(other.deepest);
        self.unbounded_at = self.unbounded_at.or(other.unbounded_at);
        self.disagreement_at = self.disagreement_at.or(other.disagreement_at);
    }
}

/// Runs the instructions of one function.
pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub section: SectionId,
    pub addresses: Range<u64>,
    relocations: Range<RelocationId>,
    pub notes: Notes,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, section: SectionId, addresses: Range<u64>) -> Self {
        let relocations = program.relocations.within(section, &addresses);
        Self { program, section, addresses, relocations, notes: Notes::default() }
    }

    pub fn value(&self, state: &State, operand: Operand, at: u64) -> Value {
        let number = match operand {
            Operand::Register(register) => match self.program.global_pointer {
                Some((own, address)) if own == register => address,
                _ => return state[register],
            },
            Operand::Number(number) => number as u64,
            Operand::Here(offset) => at.wrapping_add_signed(offset),
            Operand::AlignedHere(offset) => (at & !3).wrapping_add_signed(offset),
        };
        Value::number(number & self.program.set.mask())
    }

    fn note(&mut self, at: u64, value: Value, manner: Manner) {
        let matters = |address: &Constant| !address.is_plain() || manner == Manner::Left;
        self.notes.uses.extend(value.address().filter(matters).map(|address| Use { at, address, manner }));
    }

    fn note_made(&mut self, at: u64, value: &mut Value) {
        if let Value::Constant(constant) = value {
            // Only Thumb code is called through a register when its source has no pointer, and its addresses are odd.
            constant.is_function =
                constant.number & 1 == 1 && self.program.function_at(constant.number & !1, self.section).is_some();
        }
        self.note(at, *value, Manner::Made);
    }

    /// A value goes where it is not followed.
    fn release(&mut self, state: &mut State, at: u64, value: Value, manner: Manner) {
        state.is_frame_shared |= value.is_stack();
        self.note(at, value, manner);
    }

    /// A value goes into arithmetic that is not followed. A plain number is then a factor or a mask.
    fn consume(&mut self, state: &mut State, at: u64, value: Value) {
        if !value.address().is_some_and(Constant::is_plain) {
            self.release(state, at, value, Manner::Left);
        }
    }

    pub fn release_all(&mut self, state: &mut State, at: u64, registers: Registers) {
        for register in members(registers) {
            self.release(state, at, state[register], Manner::Left);
        }
    }

    pub fn run(&mut self, state: &mut State, placed: &Placed) {
        let (at, stack_pointer) = (placed.at, self.program.set.convention().stack_pointer);
        let relocation = self.program.relocations.find(&self.relocations, (self.section, at));
        let relocation = relocation.filter(|&id| self.program.relocations[id].role == Role::Instruction);
        let was_bounded = state[stack_pointer].is_stack();
        for effect in &placed.instruction.effects {
            match *effect {
                Effect::Compute { to, operation, left, right } => {
                    let result = self.compute(state, at, operation, left, right);
                    state[to] = self.relocated(at, result, relocation);
                    if relocation.is_some() || operation == Operation::SetUpperHalf {
                        self.note_made(at, &mut state[to]);
                    } else if let (Value::Constant(address), Some((register, _))) =
                        (result, self.program.global_pointer)
                        && left == Operand::Register(register)
                        && to != register
                    {
                        // Some linkers drop the relocation when they make an address relative to the global pointer.
                        self.notes.uses.push(Use { at, address, manner: Manner::Accessed });
                    }
                }
                Effect::Load { to, from, is_signed } => {
                    let address = self.access(state, at, from, relocation);
                    if let Some(to) = to {
                        state[to] = self.load(state, address, from, is_signed);
                        if matches!(from.base, Operand::AlignedHere(_)) {
                            self.note_made(at, &mut state[to]);
                        }
                    }
                }
                Effect::Store { from, to } => {
                    let address = self.access(state, at, to, relocation);
                    if let Value::Stack { depth, .. } = address
                        && to.base == Operand::Register(stack_pointer)
                    {
                        self.notes.deepest = self.notes.deepest.max(depth);
                    }
                    self.store(state, at, address, to.size, from.map_or(Value::Unknown, |from| state[from]));
                }
                Effect::Compare(registers) => {
                    members(registers).for_each(|register| self.note(at, state[register], Manner::Base));
                }
                Effect::Other { reads, writes } => {
                    members(reads).for_each(|register| self.consume(state, at, state[register]));
                    members(writes).for_each(|register| state[register] = Value::Unknown);
                }
            }
        }
        match state[stack_pointer] {
            Value::Stack { depth, .. } => self.notes.deepest = self.notes.deepest.max(depth),
            _ => {
                state[stack_pointer] = Value::Unknown;
                if was_bounded {
                    self.notes.unbounded_at.get_or_insert(at);
                }
            }
        }
    }

    fn compute(&mut self, state: &mut State, at: u64, operation: Operation, left: Operand, right: Operand) -> Value {
        let values = [self.value(state, left, at), self.value(state, right, at)];
        let result = match (operation, [left, right], values) {
            (Operation::Add, [_, Operand::Number(0)], [copied, _]) => return copied,
            // A table of distances from the instruction that jumps.
            (Operation::Add, [Operand::Here(_), _], [here, Value::Entry(entry)])
            | (Operation::Add, [_, Operand::Here(_)], [Value::Entry(entry), here]) => {
                let base = here.exact().and_then(|here| i32::try_from(here.wrapping_sub(entry.table) as i64).ok());
                base.filter(|_| entry.base.is_none()).map_or(Value::Unknown, |_| Value::Entry(Entry { base, ..entry }))
            }
            (
                Operation::Add | Operation::Subtract,
                [_, Operand::Number(-0x100..=0x100)],
                [Value::Unknown | Value::Entry(_), _],
            ) => Value::Unknown,
            _ => Value::compute(operation, values[0], values[1], self.program.set.mask()),
        };
        for value in values {
            let is_carried = value.is_stack() && result.is_stack()
                || value.address().zip(result.address()).is_some_and(|(own, new)| own.origin == new.origin);
            if is_carried { self.note(at, value, Manner::Base) } else { self.consume(state, at, value) }
        }
        result
    }

    /// The result of an instruction that has a relocation is an address.
    fn relocated(&mut self, at: u64, result: Value, relocation: Option<RelocationId>) -> Value {
        let Some(id) = relocation else { return result };
        let (number, precision) = match (self.program.relocations[id].value, result.exact()) {
            (Some(value), Some(number)) if value != number => {
                self.notes.disagreement_at.get_or_insert(at);
                return result;
            }
            (_, Some(result)) => (result, Precision::Exact),
            (Some(value), None) => (value, Precision::Indexed),
            (None, None) => return Value::Unknown,
        };
        Value::Constant(Constant { number, origin: relocation, is_function: false, precision })
    }

    /// The address that a load or a store goes to.
    fn access(&mut self, state: &mut State, at: u64, access: Access, relocation: Option<RelocationId>) -> Value {
        let base = self.value(state, access.base, at);
        self.note(at, base, Manner::Base);
        let mask = self.program.set.mask();
        let address = match base {
            Value::Constant(_) | Value::Stack { .. } => {
                Value::compute(Operation::Add, base, Value::number(access.offset as u64 & mask), mask)
            }
            _ => Value::Unknown,
        };
        let address = self.relocated(at, address, relocation);
        if let Value::Constant(address) = address
            && !self.addresses.contains(&address.number)
        {
            self.notes.uses.push(Use { at, address, manner: Manner::Accessed });
        }
        address
    }

    fn word(&self) -> u8 {
        self.program.memory.image.pointer_size() as u8
    }

    fn load(&self, state: &State, address: Value, from: Access, is_signed: bool) -> Value {
        match address {
            Value::Stack { depth, is_exact: true } if from.size == self.word() => state.slot(depth),
            // A literal pool is constant even in a writable section.
            Value::Constant(Constant { number, .. }) if matches!(from.base, Operand::AlignedHere(_)) => {
                let (at, relocations) = ((self.section, number), &self.program.relocations);
                let among = if self.addresses.contains(&number) {
                    &self.relocations
                } else {
                    &(0..relocations.all.len() as u32)
                };
                let origin = relocations.find(among, at).filter(|&id| relocations[id].role == Role::Word);
                self.program.memory.integer(at, from.size, is_signed).map_or(Value::Unknown, |number| {
                    let number = number & self.program.set.mask();
                    Value::Constant(Constant { number, origin, is_function: false, precision: Precision::Exact })
                })
            }
            Value::Constant(Constant { number: table, precision: Precision::Exact | Precision::Indexed, .. }) => {
                Value::Entry(Entry { table, size: from.size, is_signed, shift: 0, base: None })
            }
            _ => Value::Unknown,
        }
    }

    fn store(&mut self, state: &mut State, at: u64, address: Value, size: u8, value: Value) {
        match address {
            Value::Stack { depth, is_exact } => {
                self.release(state, at, value, Manner::Left);
                if is_exact { state.store(depth, size, self.word(), value) } else { state.doubt_slots() }
            }
            _ => {
                self.release(state, at, value, Manner::Published);
                if state.is_frame_shared {
                    state.doubt_slots();
                }
            }
        }
    }
}
