//! What varplace needs to know of each architecture. To add one, add a constant and a line to [`of`].

mod arm;
mod x86;

use std::ops::Range;

use object::Architecture;

pub struct Arch {
    /// The built-in target of this architecture.
    pub target: Option<&'static str>,
    /// The DWARF number of the stack pointer. Without it, call-frame information alone names a frame's register.
    pub stack_pointer: Option<u16>,
    /// The lowest bit of a function's address selects the instruction set.
    pub has_mode_bit: bool,
    /// How far the program counter has moved past a relative relocation when the instruction runs.
    pub relative_bias: i64,
    /// Code may reach several constants from one address, so that no relocation names each.
    pub has_anchors: bool,
    /// If a function pushes the first of these registers, it does so to make room, and saves none of them.
    pub pushed_for_room: Range<u16>,
    /// Whether a function with this code may keep data below the stack pointer, outside its frame.
    pub may_use_red_zone: fn(code: &[u8]) -> bool,
    /// `None` where instructions hold addresses themselves, and load none from a literal pool.
    pub pool_loads: Option<PoolLoads>,
    /// Where the direct calls lead in code that starts at `start`. Other bytes may look like a call too.
    pub call_targets: fn(code: &[u8], start: u64) -> Vec<u64>,
}

/// The instructions that load the word at the address `word`, among code that starts at `start`.
pub type PoolLoads = fn(code: &[u8], start: u64, word: u64) -> Vec<u64>;

const UNKNOWN: Arch = Arch {
    target: None,
    stack_pointer: None,
    has_mode_bit: false,
    relative_bias: 0,
    has_anchors: true,
    pushed_for_room: 0..0,
    may_use_red_zone: |_| true,
    pool_loads: None,
    call_targets: |_, _| Vec::new(),
};

const AARCH64: Arch = Arch { stack_pointer: Some(gimli::AArch64::SP.0), may_use_red_zone: |_| false, ..UNKNOWN };
const RISCV: Arch = Arch { stack_pointer: Some(gimli::RiscV::SP.0), may_use_red_zone: |_| false, ..UNKNOWN };
const MIPS64: Arch = Arch { stack_pointer: Some(gimli::MIPS::SP.0), may_use_red_zone: |_| false, ..UNKNOWN };
const MIPS: Arch = Arch { has_mode_bit: true, ..MIPS64 };

pub fn of(architecture: Architecture) -> &'static Arch {
    match architecture {
        Architecture::X86_64 => &x86::X86_64,
        Architecture::X86_64_X32 => &x86::X32,
        Architecture::I386 => &x86::I386,
        Architecture::Arm => &arm::ARM,
        Architecture::Aarch64 => &AARCH64,
        Architecture::Riscv32 | Architecture::Riscv64 => &RISCV,
        Architecture::Mips => &MIPS,
        Architecture::Mips64 => &MIPS64,
        _ => &UNKNOWN,
    }
}
