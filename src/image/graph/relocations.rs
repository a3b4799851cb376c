//! The relocations that `--emit-relocs` leaves in a linked image. They tell an address from a number.

use std::ops::Range;

use object::elf::{self, RelocationType};
use object::{Object as _, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolKind};

use super::decoder::InstructionSet;
use super::memory::{Location, Memory, is_anchor};
use crate::model::SectionId;

/// An index into [`Relocations::all`].
pub type RelocationId = u32;

#[derive(Default)]
pub struct Relocations<'a> {
    /// The image was linked with `--emit-relocs`.
    pub are_kept: bool,
    /// Sorted. Those of calls and jumps are left out, since the instructions say the same.
    pub all: Vec<Relocation<'a>>,
}

pub struct Relocation<'a> {
    pub at: Location,
    pub role: Role,
    pub target: Target<'a>,
    /// The address that it makes. For Thumb's `movt`, it takes the `movw` before it to know that.
    pub value: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A word of data holds the address.
    Word,
    /// An instruction completes the address: `movt`, or one with `%lo`.
    Instruction,
    /// The address is made in a way that is not followed, as through a global offset table.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target<'a> {
    Function,
    Variable(Location),
    /// A label without a size, such as `_sidata`.
    Marker {
        name: &'a str,
        section: Option<SectionId>,
        address: u64,
    },
    /// Some place in this section. The assembler writes static variables, strings and anchors so.
    Within(SectionId),
}

enum Kind {
    Absolute(u8),
    Low,
    /// GNU ld may have taken the global pointer off the addend, so only the instruction gives the address.
    FromGlobalPointer,
    /// RISC-V's `auipc`, and the instructions that name its label and add the rest.
    HighFromHere,
    LowFromHere,
    Other,
}

/// `None` for one that adds nothing to the instructions or to its partner.
fn kind_of(set: InstructionSet, kind: RelocationType) -> Option<Kind> {
    if set == InstructionSet::Thumb {
        return match kind {
            elf::R_ARM_ABS32 | elf::R_ARM_TARGET1 => Some(Kind::Absolute(4)),
            elf::R_ARM_THM_MOVT_ABS => Some(Kind::Low),
            // R_ARM_THM_ALU_ABS_G0_NC to G3: `-mpure-code` on ARMv6-M builds an address byte by byte, the lowest last.
            RelocationType(132) => Some(Kind::Low),
            RelocationType(133..=135) => None,
            elf::R_ARM_NONE | elf::R_ARM_V4BX | elf::R_ARM_PREL31 | elf::R_ARM_THM_MOVW_ABS_NC => None,
            elf::R_ARM_THM_PC22 | elf::R_ARM_THM_JUMP24 | elf::R_ARM_THM_JUMP19 | elf::R_ARM_THM_JUMP6 => None,
            elf::R_ARM_THM_PC11 | elf::R_ARM_THM_PC9 | elf::R_ARM_CALL | elf::R_ARM_JUMP24 => None,
            elf::R_ARM_THM_PC8 | elf::R_ARM_THM_PC12 => None,
            _ => Some(Kind::Other),
        };
    }
    match kind {
        elf::R_RISCV_32 | elf::R_RISCV_ADD32 | elf::R_RISCV_32_PCREL => Some(Kind::Absolute(4)),
        elf::R_RISCV_64 | elf::R_RISCV_ADD64 => Some(Kind::Absolute(8)),
        elf::R_RISCV_LO12_I | elf::R_RISCV_LO12_S => Some(Kind::Low),
        elf::R_RISCV_GPREL_I | elf::R_RISCV_GPREL_S => Some(Kind::FromGlobalPointer),
        // The ABI has dropped RVC_LUI, GPREL_I and GPREL_S. GNU ld 2.44 still writes them, under these numbers.
        RelocationType(67) => None,
        RelocationType(68 | 69) => Some(Kind::FromGlobalPointer),
        elf::R_RISCV_PCREL_HI20 => Some(Kind::HighFromHere),
        elf::R_RISCV_PCREL_LO12_I | elf::R_RISCV_PCREL_LO12_S => Some(Kind::LowFromHere),
        elf::R_RISCV_NONE | elf::R_RISCV_RELAX | elf::R_RISCV_ALIGN | elf::R_RISCV_HI20 | elf::R_RISCV_RVC_LUI => None,
        elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT | elf::R_RISCV_JAL | elf::R_RISCV_BRANCH => None,
        elf::R_RISCV_RVC_JUMP | elf::R_RISCV_RVC_BRANCH | elf::R_RISCV_SUB32 | elf::R_RISCV_SUB64 => None,
        _ => Some(Kind::Other),
    }
}

/// `None` for a weak symbol that nothing defines.
fn target_of<'a>(memory: &Memory, symbol: &object::Symbol<'a, '_>) -> Option<Target<'a>> {
    let (name, section) = (symbol.name().unwrap_or_default(), memory.section_of(symbol));
    Some(match (symbol.kind(), section) {
        _ if symbol.is_undefined() => return None,
        (SymbolKind::Text, _) => Target::Function,
        (SymbolKind::Section, section) => Target::Within(section?),
        (_, Some(section)) if name.is_empty() || is_anchor(name) => Target::Within(section),
        (_, Some(section)) if symbol.size() > 0 => Target::Variable((section, symbol.address())),
        _ => Target::Marker { name, section, address: symbol.address() },
    })
}

impl<'a> Relocations<'a> {
    pub fn read(memory: &Memory<'a>, set: InstructionSet) -> Self {
        let file = &memory.image.elf;
        let mut relocations = Self::default();
        for header in file.sections() {
            // Debug information always has some, even where the code needs none.
            relocations.are_kept |= header.relocations().next().is_some();
            if let Some(section) = memory.section_with_header(header.index()) {
                relocations.read_section(memory, set, section, &header);
            }
        }
        relocations.all.sort_by_key(|relocation| relocation.at);
        relocations
    }

    fn read_section(&mut self, memory: &Memory<'a>, set: InstructionSet, section: SectionId, header: &object::Section) {
        let mut high_parts = rustc_hash::FxHashMap::default();
        let mut low_parts = Vec::new();
        for (address, entry) in header.relocations() {
            let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index)) = (entry.flags(), entry.target())
            else {
                continue;
            };
            let Some(kind) = kind_of(set, r_type) else { continue };
            let Ok(symbol) = memory.image.elf.symbol_by_index(index) else { continue };
            let Some(target) = target_of(memory, &symbol) else { continue };
            let at = (section, address);
            // On ARM the addend was in the bytes that the linker has since filled in.
            let sum = (!entry.has_implicit_addend()).then(|| symbol.address().wrapping_add_signed(entry.addend()));
            let (role, value) = match kind {
                Kind::Absolute(size) => (Role::Word, sum.or_else(|| memory.integer(at, size, false))),
                Kind::Low => (Role::Instruction, sum),
                Kind::FromGlobalPointer => (Role::Instruction, None),
                Kind::Other => (Role::Other, None),
                Kind::HighFromHere => {
                    high_parts.insert(address, (target, sum));
                    continue;
                }
                Kind::LowFromHere => {
                    low_parts.push((at, sum));
                    continue;
                }
            };
            self.all.push(Relocation { at, role, target, value: value.map(|value| value & set.mask()) });
        }
        for (at, label) in low_parts {
            if let Some(&(target, value)) = label.and_then(|label| high_parts.get(&label)) {
                self.all.push(Relocation {
                    at,
                    role: Role::Instruction,
                    target,
                    value: value.map(|sum| sum & set.mask()),
                });
            }
        }
    }

    pub fn within(&self, section: SectionId, addresses: &Range<u64>) -> Range<RelocationId> {
        let before =
            |address| self.all.partition_point(|relocation| relocation.at < (section, address)) as RelocationId;
        before(addresses.start)..before(addresses.end)
    }

    /// The one at a location, among some.
    pub fn find(&self, among: &Range<RelocationId>, at: Location) -> Option<RelocationId> {
        let candidates = self.all.get(among.start as usize..among.end as usize)?;
        candidates.binary_search_by_key(&at, |relocation| relocation.at).ok().map(|index| among.start + index as u32)
    }
}

impl<'a> std::ops::Index<RelocationId> for Relocations<'a> {
    type Output = Relocation<'a>;

    fn index(&self, id: RelocationId) -> &Relocation<'a> {
        &self.all[id as usize]
    }
}
