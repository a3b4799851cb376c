//! What RISC-V instructions do, from Capstone's decoding of them at address 0.

use capstone::RegId;
use capstone::arch::DetailsArchInsn;
use capstone::arch::riscv::{RiscVInsnDetail, RiscVOperand, RiscVReg};
use smallvec::SmallVec;

use super::instruction::Operand::{Here, Number};
use super::instruction::{Access, Convention, Effect, Flow, Instruction, Operand, Operation, Register, set_of};

/// `zero` always reads as 0, so its number is free to hold a jump's target within one instruction.
const ZERO: Register = 0;
const RA: Register = 1;

pub const CONVENTION: Convention = Convention {
    stack_pointer: 2,
    link: RA,
    global_pointer: Some(3),
    arguments: 0xff << 10,
    results: 0b11 << 10,
    scratch: 1 << RA | 0b111 << 5 | 0xff << 10 | 0xf << 28,
};

fn integer_register(id: RegId) -> Option<Register> {
    let id = u32::from(id.0);
    (RiscVReg::RISCV_REG_X0..=RiscVReg::RISCV_REG_X31).contains(&id).then(|| (id - RiscVReg::RISCV_REG_X0) as Register)
}

fn read(register: Register) -> Operand {
    if register == ZERO { Number(0) } else { Operand::Register(register) }
}

/// Capstone lists operands as the assembler writes them, so aliases such as `ret` and `mv` go by their own names.
/// `None` if it has operands that no instruction of its name is known to have.
pub fn describe(mnemonic: &str, detail: &RiscVInsnDetail) -> Option<Instruction> {
    // A floating-point register is `None`.
    let mut registers: SmallVec<[Option<Register>; 4]> = SmallVec::new();
    let mut number = None;
    for operand in detail.operands() {
        match operand {
            RiscVOperand::Reg(id) => registers.push(integer_register(id)),
            RiscVOperand::Imm(value) => number = Some(value),
            RiscVOperand::Mem(memory) => {
                registers.push(integer_register(memory.base()));
                number = Some(memory.disp());
            }
            RiscVOperand::Invalid => {}
        }
    }
    let register = |index: usize| registers.get(index).copied().flatten();
    let (first, last) = (register(0), registers.last().copied().flatten());
    let access = |size| Some(Access { base: read(last?), offset: number.unwrap_or(0), size });
    let load = |size, is_signed| Some(Effect::Load { to: first, from: access(size)?, is_signed });
    let store = |size| Some(Effect::Store { from: first.filter(|&from| from != ZERO), to: access(size)? });
    let compute = |operation, left, right| Some(Effect::Compute { to: first?, operation, left, right });
    // A compressed instruction names its first source only once, as its result.
    let arithmetic = |operation| match number {
        Some(number) => compute(operation, read(last?), Number(number)),
        None => compute(operation, read(register(registers.len().checked_sub(2)?)?), read(last?)),
    };
    let upper = || Some(i64::from((number? << 12) as i32));
    let all = set_of(registers.iter().flatten().copied().filter(|&register| register != ZERO));

    let name = mnemonic.strip_prefix("c.").unwrap_or(mnemonic);
    let effect = match name {
        "nop" => return Some(Instruction::default()),
        "unimp" | "mret" | "sret" | "uret" | "dret" => return Some(Instruction::of(Flow::Stop)),
        "ebreak" => return Some(Instruction::of(Flow::Breakpoint)),
        "ecall" => return Some(Instruction::of(Flow::SystemCall)),
        "j" => return Some(transfer(Here(number?), ZERO)),
        "jal" => return Some(transfer(Here(number?), first.unwrap_or(RA))),
        "ret" => return Some(transfer(read(RA), ZERO)),
        "jr" => return Some(transfer_through(last?, number, ZERO)),
        "jalr" => return Some(transfer_through(last?, number, if registers.len() == 2 { first? } else { RA })),
        "beq" | "bne" | "blt" | "bge" | "bltu" | "bgeu" | "beqz" | "bnez" | "blez" | "bgez" | "bltz" | "bgtz" => {
            let mut branch = Instruction::of(Flow::Branch(number?));
            branch.effects.push(Effect::Compare(all));
            return Some(branch);
        }
        "lui" => compute(Operation::Add, Number(upper()?), Number(0))?,
        "auipc" => compute(Operation::Add, Here(upper()?), Number(0))?,
        "li" => compute(Operation::Add, Number(number?), Number(0))?,
        "mv" => compute(Operation::Add, read(last?), Number(0))?,
        "neg" => compute(Operation::Subtract, Number(0), read(last?))?,
        "add" | "addi" | "addi16sp" | "addi4spn" => arithmetic(Operation::Add)?,
        // On RV64, `lui` and `addiw` build a constant, and `sext.w` widens an entry of a switch table.
        "addiw" => arithmetic(Operation::AddWords)?,
        "sext.w" => compute(Operation::AddWords, read(last?), Number(0))?,
        "sub" => arithmetic(Operation::Subtract)?,
        "and" | "andi" => arithmetic(Operation::And)?,
        "or" | "ori" => arithmetic(Operation::Or)?,
        "slli" => arithmetic(Operation::ShiftLeft)?,
        "srli" => arithmetic(Operation::ShiftRight)?,
        "lb" => load(1, true)?,
        "lbu" => load(1, false)?,
        "lh" => load(2, true)?,
        "lhu" => load(2, false)?,
        "lw" | "lwsp" | "flw" | "flwsp" => load(4, true)?,
        "lwu" => load(4, false)?,
        "ld" | "ldsp" | "fld" | "fldsp" => load(8, true)?,
        "sb" => store(1)?,
        "sh" => store(2)?,
        "sw" | "swsp" | "fsw" | "fswsp" => store(4)?,
        "sd" | "sdsp" | "fsd" | "fsdsp" => store(8)?,
        // These name no result: the register is what they write to a control register.
        "csrw" | "csrs" | "csrc" | "sfence.vma" => Effect::Other { reads: all, writes: 0 },
        "fscsr" | "fsrm" | "fsflags" if registers.len() == 1 => Effect::Other { reads: all, writes: 0 },
        _ => {
            let sources = if mnemonic.starts_with("c.") { &registers[..] } else { registers.get(1..).unwrap_or(&[]) };
            Effect::Other { reads: set_of(sources.iter().flatten().copied()) & all, writes: set_of(first) }
        }
    };
    let mut described = Instruction::default();
    if ["amo", "lr.", "sc."].iter().any(|prefix| name.starts_with(prefix)) {
        let size = if name.contains(".d") { 8 } else { 4 };
        described.effects.push(Effect::Store { from: None, to: Access { base: read(last?), offset: 0, size } });
    }
    described.effects.push(effect);
    Some(described)
}

fn transfer(target: Operand, link: Register) -> Instruction {
    Instruction::of(if link == ZERO { Flow::Jump(target) } else { Flow::Call { target, link } })
}

fn transfer_through(base: Register, offset: Option<i64>, link: Register) -> Instruction {
    let Some(offset) = offset.filter(|&offset| offset != 0) else { return transfer(read(base), link) };
    let mut described = transfer(Operand::Register(ZERO), link);
    described.compute(ZERO, Operation::Add, read(base), Number(offset));
    described
}
