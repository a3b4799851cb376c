//! What an instruction does, in terms that Thumb and RISC-V share.

use smallvec::SmallVec;

/// The architecture's own number for an integer register, below [`REGISTERS`].
pub type Register = u8;
pub const REGISTERS: usize = 32;

/// A set of registers, one bit for each.
pub type Registers = u32;

/// How an architecture's calling convention uses its registers.
pub struct Convention {
    pub stack_pointer: Register,
    /// Holds the return address on entry.
    pub link: Register,
    /// Holds `__global_pointer$`.
    pub global_pointer: Option<Register>,
    pub arguments: Registers,
    pub results: Registers,
    /// Those that a callee may change.
    pub scratch: Registers,
}

/// It is the same wherever it stands, so one decoding serves every copy of its bytes.
#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// In order. Each sees the results of those before it.
    pub effects: SmallVec<[Effect; 1]>,
    pub flow: Flow,
    /// For Thumb's `it`, how many of the next instructions may be skipped.
    pub guards: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(Register),
    Number(i64),
    /// The instruction's own address plus this.
    Here(i64),
    /// The same, from the address rounded down to a word.
    AlignedHere(i64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Add,
    /// Adds the low 32 bits and extends the sign.
    AddWords,
    Subtract,
    And,
    Or,
    ShiftLeft,
    ShiftRight,
    /// Thumb's `movt`.
    SetUpperHalf,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub base: Operand,
    pub offset: i64,
    pub size: u8,
}

#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Compute {
        to: Register,
        operation: Operation,
        left: Operand,
        right: Operand,
    },
    /// `to` is `None` for a floating-point register.
    Load {
        to: Option<Register>,
        from: Access,
        is_signed: bool,
    },
    /// `from` is `None` for a value that is not followed.
    Store {
        from: Option<Register>,
        to: Access,
    },
    Compare(Registers),
    /// A computation whose results are not followed.
    Other {
        reads: Registers,
        writes: Registers,
    },
}

/// Where the processor goes after an instruction's effects.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Flow {
    #[default]
    Next,
    /// To this offset from the instruction, or else to the next one.
    Branch(i64),
    Jump(Operand),
    /// A jump to a value that was just popped into this register: `pop {pc}`.
    Pop(Register),
    Call {
        target: Operand,
        link: Register,
    },
    /// `svc` or `ecall`.
    SystemCall,
    /// `bkpt` or `ebreak`. A debugger may resume it, and `__builtin_trap` counts on none doing so.
    Breakpoint,
    /// A trap, or a return from an interrupt.
    Stop,
    Undecodable,
}

impl Instruction {
    pub fn of(flow: Flow) -> Self {
        Self { flow, ..Self::default() }
    }

    pub fn compute(&mut self, to: Register, operation: Operation, left: Operand, right: Operand) {
        self.effects.push(Effect::Compute { to, operation, left, right });
    }

    pub fn copy(&mut self, to: Register, from: Operand) {
        self.compute(to, Operation::Add, from, Operand::Number(0));
    }

    /// Whether it does nothing, as the `nop` that pads a function.
    pub fn is_padding(&self) -> bool {
        self.effects.is_empty() && matches!(self.flow, Flow::Next | Flow::Stop) && self.guards == 0
    }
}

pub fn members(registers: Registers) -> impl Iterator<Item = Register> {
    let mut rest = registers;
    std::iter::from_fn(move || {
        let lowest = (rest != 0).then(|| rest.trailing_zeros() as Register)?;
        rest &= rest - 1;
        Some(lowest)
    })
}

pub fn set_of(registers: impl IntoIterator<Item = Register>) -> Registers {
    registers.into_iter().fold(0, |set, register| set | 1 << register)
}
