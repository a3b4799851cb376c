//! What Thumb instructions do, from Capstone's decoding of them at address 0.

use capstone::arch::DetailsArchInsn;
use capstone::arch::arm::{ArmCC, ArmInsn, ArmInsnDetail, ArmOperand, ArmOperandType, ArmReg, ArmShift};
use capstone::{Insn, RegId};
use smallvec::SmallVec;

use super::instruction::Operand::{AlignedHere, Here, Number};
use super::instruction::{Access, Convention, Effect, Flow, Instruction, Operand, Operation, Register, set_of};

const SP: Register = 13;
const LR: Register = 14;
const PC: Register = 15;
/// Not a real register: it holds an address or a shifted operand within one instruction.
const TEMPORARY: Register = 16;
/// The program counter reads as the instruction's address plus this.
const PC_AHEAD: i64 = 4;

pub const CONVENTION: Convention = Convention {
    stack_pointer: SP,
    link: LR,
    global_pointer: None,
    arguments: 0b1111,
    results: 0b11,
    scratch: 0b1111 | 1 << 12 | 1 << LR,
};

struct Describer<'a> {
    operands: &'a [ArmOperand],
    writes_back: bool,
    described: Instruction,
}

/// `None` if it has operands that no instruction of its name is known to have.
pub fn describe(decoded: &Insn, detail: &ArmInsnDetail) -> Option<Instruction> {
    use ArmInsn::*;
    let operands: SmallVec<[ArmOperand; 4]> = detail.operands().collect();
    let writes_back = detail.writeback() || decoded.op_str()?.contains('!');
    let mut it = Describer { operands: &operands, writes_back, described: Instruction::default() };
    let name = ArmInsn::from(decoded.id().0);
    match name {
        ARM_INS_NOP | ARM_INS_HINT | ARM_INS_PLD | ARM_INS_PLI | ARM_INS_PLDW => {}
        // `it` guards one instruction, and `itte` three.
        ARM_INS_IT => it.described.guards = decoded.mnemonic()?.len() as u8 - 1,
        ARM_INS_UDF | ARM_INS_TRAP => it.described.flow = Flow::Stop,
        ARM_INS_BKPT => it.described.flow = Flow::Breakpoint,
        ARM_INS_SVC => it.described.flow = Flow::SystemCall,
        ARM_INS_B if detail.cc() == ArmCC::ARM_CC_AL => it.described.flow = Flow::Jump(Here(it.number(0)?)),
        ARM_INS_B => it.described.flow = Flow::Branch(it.number(0)?),
        ARM_INS_CBZ | ARM_INS_CBNZ => it.described.flow = Flow::Branch(it.number(1)?),
        ARM_INS_BX | ARM_INS_BXNS => it.described.flow = Flow::Jump(it.value(0)?),
        ARM_INS_BL => it.described.flow = Flow::Call { target: Here(it.number(0)?), link: LR },
        // With a number, `blx` leaves Thumb, which a Cortex-M cannot do.
        ARM_INS_BLX | ARM_INS_BLXNS => {
            it.described.flow = Flow::Call { target: Operand::Register(it.register(0)?), link: LR };
        }
        ARM_INS_TBB => it.table_branch(1)?,
        ARM_INS_TBH => it.table_branch(2)?,
        ARM_INS_MOV | ARM_INS_MOVS | ARM_INS_MOVW => {
            let (to, from) = (it.register(0)?, it.value(1)?);
            // `mov r8, r8` is the `nop` of ARMv6-M.
            if from != Operand::Register(to) {
                it.described.copy(to, from);
            }
        }
        ARM_INS_MOVT => it.arithmetic(Operation::SetUpperHalf)?,
        ARM_INS_ADR => it.described.copy(it.register(0)?, AlignedHere(PC_AHEAD + it.number(1)?)),
        ARM_INS_ADD | ARM_INS_ADDW => it.arithmetic(Operation::Add)?,
        ARM_INS_SUB | ARM_INS_SUBW => it.arithmetic(Operation::Subtract)?,
        ARM_INS_AND => it.arithmetic(Operation::And)?,
        ARM_INS_ORR => it.arithmetic(Operation::Or)?,
        ARM_INS_LSL => it.shift(Operation::ShiftLeft)?,
        ARM_INS_LSR => it.shift(Operation::ShiftRight)?,
        ARM_INS_RSB if operands.len() == 3 => {
            let (left, right) = (it.value(2)?, it.value(1)?);
            it.described.compute(it.register(0)?, Operation::Subtract, left, right);
        }
        ARM_INS_MVN if it.number(1).is_some() => it.described.copy(it.register(0)?, Number(!it.number(1)?)),
        ARM_INS_BIC if it.number(2).is_some() => {
            let left = it.value(1)?;
            it.described.compute(it.register(0)?, Operation::And, left, Number(!it.number(2)?));
        }
        ARM_INS_BFC => {
            let (to, cleared) = (it.register(0)?, ((1 << (it.number(2)? & 63)) - 1) << (it.number(1)? & 31));
            it.described.compute(to, Operation::And, Operand::Register(to), Number(!cleared));
        }
        ARM_INS_CMP | ARM_INS_CMN | ARM_INS_TST | ARM_INS_TEQ => {
            it.described.effects.push(Effect::Compare(set_of(it.registers(0))));
        }
        ARM_INS_PUSH | ARM_INS_VPUSH => it.multiple(SP, 0, Direction::Store, true, true),
        ARM_INS_POP | ARM_INS_VPOP => it.multiple(SP, 0, Direction::Load, false, true),
        ARM_INS_STM | ARM_INS_VSTMIA => it.multiple(it.register(0)?, 1, Direction::Store, false, it.writes_back),
        ARM_INS_STMDB | ARM_INS_VSTMDB => it.multiple(it.register(0)?, 1, Direction::Store, true, it.writes_back),
        ARM_INS_LDM | ARM_INS_VLDMIA => it.multiple(it.register(0)?, 1, Direction::Load, false, it.writes_back),
        ARM_INS_LDMDB | ARM_INS_VLDMDB => it.multiple(it.register(0)?, 1, Direction::Load, true, it.writes_back),
        ARM_INS_LDR | ARM_INS_LDRD | ARM_INS_VLDR => it.single(Direction::Load, 4)?,
        ARM_INS_LDRH => it.single(Direction::Load, 2)?,
        ARM_INS_LDRB => it.single(Direction::Load, 1)?,
        ARM_INS_LDRSH => it.single(Direction::LoadSigned, 2)?,
        ARM_INS_LDRSB => it.single(Direction::LoadSigned, 1)?,
        ARM_INS_STR | ARM_INS_STRD | ARM_INS_VSTR => it.single(Direction::Store, 4)?,
        ARM_INS_STRH => it.single(Direction::Store, 2)?,
        ARM_INS_STRB => it.single(Direction::Store, 1)?,
        ARM_INS_MSR => {
            let moves_stack = decoded.op_str()?.starts_with("msp,");
            let writes = set_of(moves_stack.then_some(SP));
            it.described.effects.push(Effect::Other { reads: set_of(it.registers(0)), writes });
        }
        // These write no integer register, though they name one first.
        ARM_INS_VMSR | ARM_INS_MCR | ARM_INS_MCR2 | ARM_INS_MCRR | ARM_INS_MCRR2 | ARM_INS_VLSTM | ARM_INS_VLLDM => {
            it.described.effects.push(Effect::Other { reads: set_of(it.registers(0)), writes: 0 });
        }
        // These move a base register in ways that are not described here.
        ARM_INS_FLDMDBX | ARM_INS_FLDMIAX | ARM_INS_FSTMDBX | ARM_INS_FSTMIAX if it.register(0)? == SP => return None,
        ARM_INS_SRSDB | ARM_INS_SRSIA | ARM_INS_RFEDB | ARM_INS_RFEIA | ARM_INS_ERET | ARM_INS_BXJ => return None,
        _ => it.other(decoded.mnemonic()?),
    }
    Some(it.finish())
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Load,
    LoadSigned,
    Store,
}

fn integer_register(id: RegId) -> Option<Register> {
    match u32::from(id.0) {
        ArmReg::ARM_REG_SP => Some(SP),
        ArmReg::ARM_REG_LR => Some(LR),
        ArmReg::ARM_REG_PC => Some(PC),
        id @ ArmReg::ARM_REG_R0..=ArmReg::ARM_REG_R12 => Some((id - ArmReg::ARM_REG_R0) as Register),
        _ => None,
    }
}

fn is_double(operand: &ArmOperand) -> bool {
    matches!(operand.op_type, ArmOperandType::Reg(id) if (ArmReg::ARM_REG_D0..=ArmReg::ARM_REG_D31).contains(&id.0.into()))
}

impl Describer<'_> {
    fn register(&self, index: usize) -> Option<Register> {
        match self.operands.get(index)?.op_type {
            ArmOperandType::Reg(id) => integer_register(id),
            _ => None,
        }
    }

    /// The integer registers among the operands from `first` on.
    fn registers(&self, first: usize) -> impl Iterator<Item = Register> {
        (first..self.operands.len()).filter_map(|index| self.register(index))
    }

    fn number(&self, index: usize) -> Option<i64> {
        let operand = self.operands.get(index)?;
        match operand.op_type {
            ArmOperandType::Imm(number) if operand.subtracted => Some(-i64::from(number).abs()),
            ArmOperandType::Imm(number) => Some(number.into()),
            _ => None,
        }
    }

    /// An operand, after its shift.
    fn value(&mut self, index: usize) -> Option<Operand> {
        if let Some(number) = self.number(index) {
            return Some(Number(number));
        }
        Some(self.shifted(self.register(index)?, self.operands[index].shift))
    }

    fn shifted(&mut self, register: Register, shift: ArmShift) -> Operand {
        let plain = if register == PC { Here(PC_AHEAD) } else { Operand::Register(register) };
        match shift {
            ArmShift::Invalid => return plain,
            ArmShift::Lsl(bits) => self.described.compute(TEMPORARY, Operation::ShiftLeft, plain, Number(bits.into())),
            ArmShift::Lsr(bits) => self.described.compute(TEMPORARY, Operation::ShiftRight, plain, Number(bits.into())),
            _ => self.described.effects.push(Effect::Other { reads: 1 << register, writes: 1 << TEMPORARY }),
        }
        Operand::Register(TEMPORARY)
    }

    /// `add r0, r1` or `add r0, r1, r2`.
    fn arithmetic(&mut self, operation: Operation) -> Option<()> {
        let last = self.operands.len().checked_sub(1)?;
        let (left, right) = match (self.value(last.checked_sub(1)?)?, self.value(last)?) {
            // `addw r0, pc, #8` is `adr`.
            (Here(ahead), right @ Number(_)) => (AlignedHere(ahead), right),
            operands => operands,
        };
        self.described.compute(self.register(0)?, operation, left, right);
        Some(())
    }

    /// Capstone gives the amount as an operand, or as the shift of the second one.
    fn shift(&mut self, operation: Operation) -> Option<()> {
        if self.operands.len() == 2 && self.operands[1].shift != ArmShift::Invalid {
            let from = self.value(1)?;
            self.described.copy(self.register(0)?, from);
            return Some(());
        }
        self.arithmetic(operation)
    }

    /// The base and the offset of the memory operand at `index`.
    fn address(&mut self, index: usize) -> Option<(Operand, i64)> {
        let operand = &self.operands[index];
        let ArmOperandType::Mem(memory) = operand.op_type else { return None };
        let base = integer_register(memory.base())?;
        if let Some(register) = integer_register(memory.index()) {
            let (index, base) = (self.shifted(register, operand.shift), self.shifted(base, ArmShift::Invalid));
            self.described.compute(TEMPORARY, Operation::Add, base, index);
            return Some((Operand::Register(TEMPORARY), 0));
        }
        let offset = match memory.disp() {
            // How Capstone writes `#-0`.
            i32::MIN => 0,
            offset if operand.subtracted => -i64::from(offset).abs(),
            offset => offset.into(),
        };
        Some((if base == PC { AlignedHere(PC_AHEAD) } else { Operand::Register(base) }, offset))
    }

    fn memory_operand(&self) -> Option<usize> {
        self.operands.iter().position(|operand| matches!(operand.op_type, ArmOperandType::Mem(_)))
    }

    /// Loads or stores the registers that these operands name, one after the other. Gives the bytes moved.
    fn transfer(&mut self, operands: std::ops::Range<usize>, direction: Direction, first: Access) -> i64 {
        let mut access = first;
        let overwrites_base =
            operands.clone().any(|index| self.register(index).map(Operand::Register) == Some(first.base));
        if direction != Direction::Store && operands.len() > 1 && overwrites_base {
            self.described.copy(TEMPORARY, first.base);
            access.base = Operand::Register(TEMPORARY);
        }
        for index in operands {
            access.size = if is_double(&self.operands[index]) { 8 } else { first.size };
            self.described.effects.push(match direction {
                Direction::Store => Effect::Store { from: self.register(index), to: access },
                _ => Effect::Load {
                    to: self.register(index),
                    from: access,
                    is_signed: direction == Direction::LoadSigned,
                },
            });
            access.offset += i64::from(access.size);
        }
        access.offset - first.offset
    }

    /// `ldr r0, [r1, #4]`, `ldr r0, [r1, #4]!` or `ldr r0, [r1], #4`, and the like.
    fn single(&mut self, direction: Direction, size: u8) -> Option<()> {
        let memory = self.memory_operand()?;
        let (base, offset) = self.address(memory)?;
        self.transfer(0..memory, direction, Access { base, offset, size });
        let step = self.number(memory + 1).or(self.writes_back.then_some(offset));
        if let (Some(step), Operand::Register(register)) = (step, base) {
            self.described.compute(register, Operation::Add, base, Number(step));
            if register == SP && direction == Direction::Load && self.register(0) == Some(PC) {
                self.described.flow = Flow::Pop(PC);
            }
        }
        Some(())
    }

    /// `push`, `pop`, `ldm` and `stm`, whose list starts with the operand `first`.
    fn multiple(&mut self, base: Register, first: usize, direction: Direction, is_downward: bool, writes_back: bool) {
        let list = first..self.operands.len();
        let bytes: i64 = self.operands[list.clone()].iter().map(|operand| if is_double(operand) { 8 } else { 4 }).sum();
        let is_loaded = |register| direction == Direction::Load && self.registers(first).any(|other| other == register);
        let (loads_base, loads_pc) = (is_loaded(base), is_loaded(PC));
        let start = Access { base: Operand::Register(base), offset: if is_downward { -bytes } else { 0 }, size: 4 };
        self.transfer(list, direction, start);
        if writes_back && !loads_base {
            self.described.compute(base, Operation::Add, start.base, Number(if is_downward { -bytes } else { bytes }));
        }
        if base == SP && loads_pc {
            self.described.flow = Flow::Pop(PC);
        }
    }

    /// `tbb` and `tbh` jump forward by twice an entry of a table.
    fn table_branch(&mut self, size: u8) -> Option<()> {
        let (base, offset) = self.address(self.memory_operand()?)?;
        let from = Access { base, offset, size };
        self.described.effects.push(Effect::Load { to: Some(PC), from, is_signed: false });
        self.described.compute(PC, Operation::ShiftLeft, Operand::Register(PC), Number(1));
        self.described.compute(PC, Operation::Add, Operand::Register(PC), Here(PC_AHEAD));
        Some(())
    }

    /// Any other instruction writes its first operand, or its first two, and may read and write its memory operand.
    fn other(&mut self, mnemonic: &str) {
        const WITH_TWO_RESULTS: [&str; 10] =
            ["umull", "smull", "umlal", "smlal", "umaal", "smlsld", "ldrexd", "ldaexd", "vmov", "mrrc"];
        let results = match mnemonic {
            // Their results follow the coprocessor's number.
            _ if mnemonic.starts_with("mrc") || mnemonic.starts_with("mrrc") => self.operands.len(),
            // `vmov s0, r0` writes no integer register.
            _ if self.register(0).is_none() => 0,
            _ if WITH_TWO_RESULTS.iter().any(|name| mnemonic.starts_with(name)) => 2,
            _ => 1,
        };
        let mut writes = set_of((0..results).filter_map(|index| self.register(index)));
        let memory = self.memory_operand();
        if let Some((base, offset)) = memory.and_then(|index| self.address(index)) {
            let access = Access { base, offset, size: 8 };
            self.described.effects.push(match mnemonic.starts_with("ld") {
                true => Effect::Load { to: None, from: access, is_signed: false },
                false => Effect::Store { from: None, to: Access { size: 4, ..access } },
            });
            if let Operand::Register(register) = base
                && (self.writes_back || memory.is_some_and(|index| index + 1 < self.operands.len()))
            {
                writes |= 1 << register;
            }
        }
        // With two operands, as in `eors r0, r1`, the first is read too. Otherwise it is only written.
        let is_first_read = self.operands.len() == 2 && mnemonic.ends_with('s') || mnemonic.starts_with("st");
        let reads = set_of(self.registers(usize::from(!is_first_read)));
        self.described.effects.push(Effect::Other { reads, writes });
    }

    /// Whatever writes the program counter is a jump.
    fn finish(mut self) -> Instruction {
        let writes_pc = |effect: &Effect| match *effect {
            Effect::Compute { to, .. } | Effect::Load { to: Some(to), .. } => to == PC,
            Effect::Other { writes, .. } => writes & 1 << PC != 0,
            _ => false,
        };
        if self.described.flow == Flow::Next && self.described.effects.iter().any(writes_pc) {
            let is_return = matches!(
                self.described.effects[..],
                [Effect::Compute { left: Operand::Register(LR), right: Number(0), .. }]
            );
            self.described.flow = Flow::Jump(Operand::Register(if is_return { LR } else { PC }));
        }
        self.described
    }
}
