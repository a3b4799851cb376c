//! What is known of the registers and the stack frame at one instruction, on every path to it.

use super::instruction::{Convention, Operation, REGISTERS, Register};
use super::relocations::RelocationId;

/// Enough for the spills of a large function. What does not fit is unknown.
const MOST_SLOTS: usize = 48;
/// Without a relocation, a number this near to zero is taken for a count or an offset.
pub const LOWEST_LIKELY_ADDRESS: u64 = 0x1_0000;
/// No frame is this deep, so a depth beyond it comes from arithmetic that is not about the stack.
const DEEPEST: i64 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Unknown,
    Constant(Constant),
    /// This many bytes below the stack pointer on entry, or at most so many.
    Stack {
        depth: i64,
        is_exact: bool,
    },
    /// A stack address shifted right, which is half of how ARMv6-M aligns one.
    ShiftedStack {
        depth: i64,
        bits: u8,
    },
    ReturnAddress,
    Entry(Entry),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constant {
    pub number: u64,
    /// The relocation that it stems from, which makes it an address.
    pub origin: Option<RelocationId>,
    /// It was made as the address of a function, as `-mlong-calls` does for each call.
    pub is_function: bool,
    pub precision: Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    /// Something unknown was added, as to index an array, or it has this value on only some paths.
    Indexed,
    /// A callee may have replaced it.
    Doubtful,
}

/// What was loaded from a table at a known address, which may be that of a `switch`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub table: u64,
    pub size: u8,
    pub is_signed: bool,
    /// It has since been shifted left by this, and then added to the address this far from the table.
    pub shift: u8,
    pub base: Option<i32>,
}

#[derive(Clone, PartialEq)]
pub struct State {
    pub registers: [Value; REGISTERS],
    /// The words of the frame whose values are known, by depth.
    slots: Vec<(i64, Value)>,
    /// The frame's address went somewhere that is not followed, so any call or store may change the frame.
    pub is_frame_shared: bool,
}

impl Constant {
    /// How surely it is an address. 0 is not at all.
    fn rank(self) -> u8 {
        let is_large = (self.number as i32).unsigned_abs() >= LOWEST_LIKELY_ADDRESS as u32;
        if self.is_function {
            3
        } else if self.origin.is_some() {
            2
        } else {
            is_large.into()
        }
    }

    /// Only its size suggests that it is an address.
    pub fn is_plain(self) -> bool {
        self.rank() < 2
    }
}

impl Value {
    pub fn number(number: u64) -> Self {
        Self::Constant(Constant { number, origin: None, is_function: false, precision: Precision::Exact })
    }

    pub fn exact(self) -> Option<u64> {
        match self {
            Self::Constant(Constant { number, precision: Precision::Exact, .. }) => Some(number),
            _ => None,
        }
    }

    /// It, if it is an address or may be one.
    pub fn address(self) -> Option<Constant> {
        match self {
            Self::Constant(constant) if constant.rank() > 0 => Some(constant),
            _ => None,
        }
    }

    pub fn is_stack(self) -> bool {
        matches!(self, Self::Stack { .. } | Self::ShiftedStack { .. })
    }

    /// What is left of it when it is no more precise than this. Only an address is worth keeping then.
    pub fn blurred(self, precision: Precision) -> Self {
        match self.address() {
            Some(address) => Self::Constant(Constant { precision: precision.max(address.precision), ..address }),
            None => Self::Unknown,
        }
    }

    fn stack(depth: i64, is_exact: bool) -> Self {
        if depth.abs() < DEEPEST { Self::Stack { depth, is_exact } } else { Self::Unknown }
    }

    /// `mask` has the bits of a register.
    pub fn compute(operation: Operation, left: Self, right: Self, mask: u64) -> Self {
        let plain = |value: Self| value.exact().filter(|_| value.address().is_none_or(Constant::is_plain));
        let signed = |number: u64| {
            if mask == u64::MAX { (number as i64).clamp(-DEEPEST, DEEPEST) } else { (number as i32).into() }
        };
        match (operation, left, plain(right)) {
            (Operation::Add, _, Some(0)) => left,
            // Widening an entry, or setting its Thumb bit, leaves its target as it was.
            (Operation::AddWords, Self::Entry(_), Some(0)) | (Operation::Or, Self::Entry(_), Some(1)) => left,
            (Operation::Add, Self::Stack { depth, is_exact }, Some(bytes)) => {
                Self::stack(depth - signed(bytes), is_exact)
            }
            (Operation::Subtract, Self::Stack { depth, is_exact }, Some(bytes)) => {
                Self::stack(depth + signed(bytes), is_exact)
            }
            (Operation::Add, _, None) if right.is_stack() && !left.is_stack() => {
                Self::compute(operation, right, left, mask)
            }
            (Operation::Add, ..) if left.is_stack() => Self::Unknown,
            // Clearing low bits moves a word-aligned address down by at most their worth.
            (Operation::And, Self::Stack { depth, .. }, Some(kept)) => {
                Self::stack(depth + signed(!kept & mask & !3).abs(), false)
            }
            (Operation::ShiftRight, Self::Stack { depth, .. }, Some(bits @ 0..31)) => {
                Self::ShiftedStack { depth, bits: bits as u8 }
            }
            (Operation::ShiftLeft, Self::ShiftedStack { depth, bits }, Some(back)) if back == u64::from(bits) => {
                Self::stack(depth + (((1 << bits) - 1) & !3), false)
            }
            (Operation::ShiftLeft, Self::Entry(entry @ Entry { shift: 0, base: None, .. }), Some(bits @ 0..4)) => {
                Self::Entry(Entry { shift: bits as u8, ..entry })
            }
            (Operation::Add, ..) => Self::sum(left, right, mask),
            (Operation::Subtract, _, Some(number)) => Self::sum(left, Self::number(number.wrapping_neg() & mask), mask),
            (Operation::Subtract, ..) if right.address().is_none_or(Constant::is_plain) => {
                left.blurred(Precision::Indexed)
            }
            // `0x08000000 + page * 1024` may be compiled as `(page + 0x20000) << 10`.
            (
                Operation::ShiftLeft,
                Self::Constant(part @ Constant { precision: Precision::Indexed, .. }),
                Some(bits @ 0..32),
            ) if part.is_plain() => Self::Constant(Constant { number: part.number << bits & mask, ..part }),
            (Operation::Or, ..)
                if left.exact().is_none() != right.exact().is_none() && !left.is_stack() && !right.is_stack() =>
            {
                left.join(right)
            }
            (_, _, Some(right)) => {
                let result = left.exact().and_then(|left| arithmetic(operation, left, right));
                result.map_or(Self::Unknown, |number| Self::number(number & mask))
            }
            _ => Self::Unknown,
        }
    }

    fn sum(left: Self, right: Self, mask: u64) -> Self {
        match (left, right) {
            (Self::Constant(left), Self::Constant(right)) => {
                let (base, other) = if (right.rank(), left.precision) > (left.rank(), right.precision) {
                    (right, left)
                } else {
                    (left, right)
                };
                // The constant part of an index says nothing of where its array starts.
                let is_index = other.precision != Precision::Exact && (other.rank() == 0 || !base.is_plain());
                let added = if is_index { 0 } else { other.number };
                let number = base.number.wrapping_add(added) & mask;
                Self::Constant(Constant { number, precision: base.precision.max(other.precision), ..base })
            }
            (Self::Entry(entry @ Entry { base: None, .. }), base)
            | (base, Self::Entry(entry @ Entry { base: None, .. }))
                if base.exact() == Some(entry.table) =>
            {
                Self::Entry(Entry { base: Some(0), ..entry })
            }
            (Self::Constant(constant), _) | (_, Self::Constant(constant)) => {
                Self::Constant(Constant { precision: constant.precision.max(Precision::Indexed), ..constant })
            }
            _ => Self::Unknown,
        }
    }

    /// What holds on both of two paths. An address is kept, so that what is read through it is not missed.
    fn join(self, other: Self) -> Self {
        match (self.address(), other.address()) {
            _ if self == other => self,
            (Some(own), Some(new))
                if (new.rank(), new.precision != Precision::Doubtful)
                    > (own.rank(), own.precision != Precision::Doubtful) =>
            {
                other.blurred(Precision::Indexed)
            }
            (Some(_), _) => self.blurred(Precision::Indexed),
            _ => other.blurred(Precision::Indexed),
        }
    }
}

fn arithmetic(operation: Operation, left: u64, right: u64) -> Option<u64> {
    match operation {
        Operation::Add => Some(left.wrapping_add(right)),
        Operation::AddWords => Some(left.wrapping_add(right) as i32 as u64),
        Operation::Subtract => Some(left.wrapping_sub(right)),
        Operation::And => Some(left & right),
        Operation::Or => Some(left | right),
        Operation::ShiftLeft => left.checked_shl(right.try_into().ok()?),
        Operation::ShiftRight => left.checked_shr(right.try_into().ok()?),
        Operation::SetUpperHalf => Some(left & 0xffff | right << 16),
    }
}

impl State {
    pub fn on_entry(convention: &Convention) -> Self {
        let mut state = Self { registers: [Value::Unknown; REGISTERS], slots: Vec::new(), is_frame_shared: false };
        state[convention.stack_pointer] = Value::Stack { depth: 0, is_exact: true };
        state[convention.link] = Value::ReturnAddress;
        state
    }

    pub fn slot(&self, depth: i64) -> Value {
        self.slots.iter().find(|(other, _)| *other == depth).map_or(Value::Unknown, |(_, value)| *value)
    }

    /// Stores `size` bytes at a depth. Only a whole `word` is remembered.
    pub fn store(&mut self, depth: i64, size: u8, word: u8, value: Value) {
        self.slots.retain(|(other, _)| *other <= depth - i64::from(size) || *other - i64::from(word) >= depth);
        if size == word && value != Value::Unknown && self.slots.len() < MOST_SLOTS {
            self.slots.push((depth, value));
        }
    }

    /// After something that may have written to the frame. Nothing that C allows changes the return address.
    pub fn doubt_slots(&mut self) {
        self.slots.retain_mut(|(_, value)| {
            if *value != Value::ReturnAddress {
                *value = value.blurred(Precision::Indexed);
            }
            *value != Value::Unknown
        });
    }

    /// Keeps only what says where the frame and the return address are.
    pub fn forget_constants(&mut self) {
        for value in self.registers.iter_mut().filter(|value| !value.is_stack() && **value != Value::ReturnAddress) {
            *value = value.blurred(Precision::Doubtful);
        }
        self.doubt_slots();
    }

    /// Takes in another path, and says whether that changed anything. `lose` gets each address that is dropped.
    pub fn join(&mut self, other: &Self, stack_pointer: Register, mut lose: impl FnMut(Constant)) -> bool {
        let (mut has_changed, mut is_frame_shared) = (false, self.is_frame_shared || other.is_frame_shared);
        let mut join = |own: &mut Value, new: Value, is_stack_pointer: bool| {
            if *own == new {
                return;
            }
            let joined = match (*own, new) {
                (Value::Stack { depth, .. }, Value::Stack { depth: other, .. })
                    if is_stack_pointer || depth == other =>
                {
                    Value::Stack { depth: depth.max(other), is_exact: false }
                }
                _ => own.join(new),
            };
            is_frame_shared |= (own.is_stack() || new.is_stack()) && !joined.is_stack();
            let kept = joined.address().map(|kept| kept.number);
            [*own, new]
                .into_iter()
                .filter_map(Value::address)
                .filter(|old| Some(old.number) != kept)
                .for_each(&mut lose);
            has_changed |= *own != joined;
            *own = joined;
        };
        for (register, (own, new)) in self.registers.iter_mut().zip(&other.registers).enumerate() {
            join(own, *new, register == usize::from(stack_pointer));
        }
        // An address that only the other path has in a slot is kept too. A slot stays listed, so that this ends.
        for (depth, value) in &other.slots {
            if value.address().is_some()
                && self.slots.len() < MOST_SLOTS
                && self.slots.iter().all(|(own, _)| own != depth)
            {
                self.slots.push((*depth, Value::Unknown));
            }
        }
        for (depth, own) in &mut self.slots {
            join(own, other.slot(*depth), false);
        }
        has_changed |= self.is_frame_shared != is_frame_shared;
        self.is_frame_shared = is_frame_shared;
        has_changed
    }
}

impl std::ops::Index<Register> for State {
    type Output = Value;

    fn index(&self, register: Register) -> &Value {
        &self.registers[usize::from(register)]
    }
}

impl std::ops::IndexMut<Register> for State {
    fn index_mut(&mut self, register: Register) -> &mut Value {
        &mut self.registers[usize::from(register)]
    }
}
