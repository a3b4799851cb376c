//! Bytes to instructions, through Capstone.

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, anyhow};
use capstone::Capstone;
use capstone::arch::{BuildsCapstone, BuildsCapstoneExtraMode, arm, riscv as rv};
use rustc_hash::FxHashMap;

use super::instruction::{Convention, Flow, Instruction};
use super::memory::{Content, Memory};
use super::{riscv, thumb};
use crate::model::SectionId;

#[derive(Clone, Copy, PartialEq)]
pub enum InstructionSet {
    Thumb,
    RiscV32,
    RiscV64,
}

pub struct Decoder {
    set: InstructionSet,
    capstone: Capstone,
    /// By encoding. Capstone is slow, and most encodings occur many times.
    known: FxHashMap<u32, Rc<Instruction>>,
}

/// An instruction at its address.
pub struct Placed {
    pub at: u64,
    pub size: u8,
    /// It stands in an `it` block.
    pub is_conditional: bool,
    pub instruction: Rc<Instruction>,
}

impl Placed {
    pub fn end(&self) -> u64 {
        self.at + u64::from(self.size)
    }
}

impl InstructionSet {
    pub fn of(architecture: object::Architecture) -> Option<Self> {
        match architecture {
            object::Architecture::Arm => Some(Self::Thumb),
            object::Architecture::Riscv32 => Some(Self::RiscV32),
            object::Architecture::Riscv64 => Some(Self::RiscV64),
            _ => None,
        }
    }

    pub fn convention(self) -> &'static Convention {
        if self == Self::Thumb { &thumb::CONVENTION } else { &riscv::CONVENTION }
    }

    /// The bits that a register has.
    pub fn mask(self) -> u64 {
        if self == Self::RiscV64 { u64::MAX } else { u32::MAX.into() }
    }

    /// The size of the instruction that starts with this half-word.
    fn size(self, first: u16) -> u8 {
        let is_wide = if self == Self::Thumb { first >= 0xe800 } else { first & 3 == 3 };
        if is_wide { 4 } else { 2 }
    }
}

impl Decoder {
    pub fn new(set: InstructionSet) -> Result<Self> {
        let riscv = |mode| {
            Capstone::new().riscv().mode(mode).extra_mode([rv::ArchExtraMode::RiscVC].into_iter()).detail(true).build()
        };
        let capstone = match set {
            InstructionSet::Thumb => {
                let extras = [arm::ArchExtraMode::MClass, arm::ArchExtraMode::V8];
                Capstone::new().arm().mode(arm::ArchMode::Thumb).extra_mode(extras.into_iter()).detail(true).build()
            }
            InstructionSet::RiscV32 => riscv(rv::ArchMode::RiscV32),
            InstructionSet::RiscV64 => riscv(rv::ArchMode::RiscV64),
        };
        let capstone = capstone.map_err(|error| anyhow!("cannot start the instruction decoder: {error}"))?;
        Ok(Self { set, capstone, known: FxHashMap::default() })
    }

    /// The instructions at these addresses, without the data among them.
    pub fn list(&mut self, memory: &Memory, section: SectionId, addresses: Range<u64>) -> Vec<Placed> {
        let mut listed = Vec::new();
        let mut at = addresses.start;
        while at < addresses.end {
            let (content, end) = memory.run_at(section, at);
            let end = end.min(addresses.end);
            if content != Content::Data {
                self.list_run(memory.bytes(section, at..end), at, content, &mut listed);
            }
            at = end;
        }
        listed
    }

    fn list_run(&mut self, mut bytes: &[u8], mut at: u64, content: Content, listed: &mut Vec<Placed>) {
        let mut guarded = 0u8;
        while let Some(first) = bytes.first_chunk() {
            let size = self.set.size(u16::from_le_bytes(*first));
            let Some((own, rest)) = bytes.split_at_checked(size.into()).filter(|_| content == Content::Code) else {
                let instruction = Rc::new(Instruction::of(Flow::Undecodable));
                listed.push(Placed { at, size: 2, is_conditional: false, instruction });
                return;
            };
            let instruction = self.decode(own);
            let is_conditional = guarded > 0;
            guarded = guarded.saturating_sub(1).max(instruction.guards);
            listed.push(Placed { at, size, is_conditional, instruction });
            (bytes, at) = (rest, at + u64::from(size));
        }
    }

    fn decode(&mut self, bytes: &[u8]) -> Rc<Instruction> {
        let encoding = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let decode = || {
            let decoded = self.capstone.disasm_count(bytes, 0, 1).ok()?;
            let decoded = decoded.first().filter(|decoded| decoded.len() == bytes.len())?;
            let detail = self.capstone.insn_detail(decoded).ok()?;
            match self.set {
                InstructionSet::Thumb => thumb::describe(decoded, detail.arch_detail().arm()?),
                _ => riscv::describe(decoded.mnemonic()?, detail.arch_detail().riscv()?),
            }
        };
        let unknown = || Instruction::of(Flow::Undecodable);
        self.known.entry(encoding).or_insert_with(|| Rc::new(decode().unwrap_or_else(unknown))).clone()
    }
}
