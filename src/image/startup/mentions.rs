//! Where an image holds certain addresses: as words of a table or a literal pool, or built by two instructions.
//!
//! Unlike the reference graph, this needs no relocations and no function symbols, which start-up code often lacks.

use std::ops::RangeInclusive;

use object::{Architecture, Object as _};

use crate::image::Image;

/// The most bytes between two addresses that one loop uses.
const NEAR: u64 = 128;

/// A compiler may start a loop one word early, and step before each access.
const SLACK: u64 = 4;

/// Each value that was found, and the address at which it stands. Sorted.
pub struct Mentions(Vec<(u64, u64)>);

/// The values that may stand for the start of a range.
pub fn start(address: u64) -> RangeInclusive<u64> {
    address.saturating_sub(SLACK)..=address
}

/// The values that may stand for the end of a range, which a compiler may round to count words.
pub fn end(address: u64) -> RangeInclusive<u64> {
    address.saturating_sub(SLACK - 1)..=address.saturating_add(SLACK - 1)
}

/// Whether [`Mentions`] knows how this image's code holds an address. Xtensa's loads them as words.
pub fn reads_code_of(image: &Image) -> bool {
    use Architecture::{Arm, Riscv32, Riscv64, Xtensa};
    matches!(image.architecture(), Arm | Riscv32 | Riscv64 | Xtensa)
        && image.sections.iter().all(|section| u32::try_from(section.addresses.end).is_ok())
}

impl Mentions {
    /// Looks for these values, and those within a word of them.
    pub fn find(image: &Image, wanted: impl IntoIterator<Item = u64>) -> Self {
        let mut wanted: Vec<u64> = wanted.into_iter().collect();
        wanted.sort_unstable();
        let mut found = Vec::new();
        for (section, bytes) in image.sections.iter().zip(&image.contents) {
            let base = section.addresses.start;
            let for_stack = match image.architecture() {
                Architecture::Arm => stack_pointer_words(bytes, base, image.elf.entry()),
                _ => Vec::new(),
            };
            let mut note = |value: u32, offset: usize| {
                let value = u64::from(value);
                let next = wanted.get(wanted.partition_point(|own| own.saturating_add(SLACK) < value));
                if next.is_some_and(|next| next.abs_diff(value) <= SLACK) && !for_stack.contains(&offset) {
                    found.push((value, base.wrapping_add(offset as u64)));
                }
            };
            let padding = (base.wrapping_neg() % 4) as usize;
            for (index, &word) in bytes.get(padding..).unwrap_or_default().as_chunks().0.iter().enumerate() {
                let value = if image.is_big_endian() { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) };
                note(value, padding + index * 4);
            }
            match image.architecture() {
                Architecture::Arm if section.is_code => {
                    in_arm(bytes, &mut note);
                    in_pure_thumb1(bytes, note);
                }
                Architecture::Riscv32 | Architecture::Riscv64 if section.is_code => {
                    in_riscv(bytes, base as u32, image.address_of("__global_pointer$"), note)
                }
                _ => {}
            }
        }
        found.sort_unstable();
        Self(found)
    }

    /// Whether one of each stands close together, as in one function or one row of a table.
    pub fn are_near(&self, first: RangeInclusive<u64>, second: RangeInclusive<u64>) -> bool {
        self.are_within(NEAR, first, second)
    }

    /// Whether two values stand side by side, as a start and a length do in a table.
    pub fn are_adjacent(&self, first: u64, second: u64) -> bool {
        self.are_within(4, first..=first, second..=second)
    }

    pub fn has(&self, values: RangeInclusive<u64>) -> bool {
        !self.of(values).is_empty()
    }

    /// Whether one of the values stands at one of these addresses.
    pub fn has_at(&self, values: RangeInclusive<u64>, addresses: &RangeInclusive<u64>) -> bool {
        self.of(values).iter().any(|(_, at)| addresses.contains(at))
    }

    fn of(&self, values: RangeInclusive<u64>) -> &[(u64, u64)] {
        let rest = &self.0[self.0.partition_point(|(value, _)| value < values.start())..];
        &rest[..rest.partition_point(|(value, _)| value <= values.end())]
    }

    fn are_within(&self, distance: u64, first: RangeInclusive<u64>, second: RangeInclusive<u64>) -> bool {
        let mut seconds: Vec<u64> = self.of(second).iter().map(|(_, at)| *at).collect();
        seconds.sort_unstable();
        self.of(first).iter().any(|&(_, at)| {
            let later = &seconds[seconds.partition_point(|&other| other < at.saturating_sub(distance))..];
            later.iter().take_while(|&&other| other <= at.saturating_add(distance)).any(|&other| other != at)
        })
    }
}

/// The four bytes at each even offset, where an instruction may start.
fn instructions(code: &[u8]) -> impl Iterator<Item = (usize, u32)> {
    code.windows(4)
        .enumerate()
        .step_by(2)
        .map(|(at, bytes)| (at, u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])))
}

/// The offsets of the words that only set the stack pointer: the first of a vector table, and those that Thumb code
/// loads for it.
fn stack_pointer_words(code: &[u8], base: u64, entry: u64) -> Vec<usize> {
    let mut words = Vec::new();
    for (at, word) in instructions(code) {
        let pool = ((base.wrapping_add(at as u64 + 4)) & !3).wrapping_sub(base) as usize;
        let (register, next) = (word >> 8 & 7, word >> 16);
        if u64::from(word) == entry | 1 {
            words.extend(at.checked_sub(4));
        } else if word & 0xf000_ffff == 0xd000_f8df {
            words.push(pool.wrapping_add(next as usize & 0xfff)); // ldr sp
        } else if word & 0xf800 == 0x4800 && (next == 0x4685 | register << 3 || next == 0xf380 | register) {
            words.push(pool.wrapping_add((word as usize & 0xff) * 4)); // ldr, then mov sp or msr
        }
    }
    words
}

/// `movw` and then `movt` on one register, in Thumb or ARM code, and Thumb's `mov.w` of a shifted byte.
fn in_arm(code: &[u8], mut note: impl FnMut(u32, usize)) {
    let mut lower = [0; 16];
    for (at, word) in instructions(code) {
        let bits = |from: u32, count: u32| word >> from & ((1 << count) - 1);
        let rotation = bits(10, 1) << 4 | bits(28, 3) << 1 | bits(23, 1);
        if word & 0x8000_fbef == 0xf04f && rotation >= 8 {
            let value = (0x80 | bits(16, 7)).rotate_right(rotation);
            lower[bits(24, 4) as usize] = value & 0xffff;
            note(value, at);
        }
        let (is_upper, register, half) = if word & 0x8000_fb70 == 0xf240 {
            (bits(7, 1) == 1, bits(24, 4), bits(0, 4) << 12 | bits(10, 1) << 11 | bits(28, 3) << 8 | bits(16, 8))
        } else if word & 0xffb0_0000 == 0xe300_0000 {
            (bits(22, 1) == 1, bits(12, 4), bits(16, 4) << 12 | bits(0, 12))
        } else {
            continue;
        };
        if is_upper {
            note(half << 16 | lower[register as usize], at);
        } else {
            lower[register as usize] = half;
        }
    }
}

/// Cortex-M0 builds a round address with `movs` and `lsls`. With `-mpure-code` it builds any, with `adds` for each byte.
fn in_pure_thumb1(code: &[u8], mut note: impl FnMut(u32, usize)) {
    let mut values = [0u32; 8];
    for (index, &half) in code.as_chunks().0.iter().enumerate() {
        let half = u16::from_le_bytes(half);
        let (register, byte) = (usize::from(half >> 8 & 7), u32::from(half & 0xff));
        if half & 0xf800 == 0x2000 {
            values[register] = byte; // movs
        } else if half & 0xf800 == 0 {
            let (target, shift) = (usize::from(half & 7), half >> 6 & 31);
            values[target] = values[usize::from(half >> 3 & 7)] << shift; // lsls
            if shift > 8 {
                note(values[target], index * 2);
            }
        } else if half & 0xf800 == 0x3000 {
            values[register] = values[register].wrapping_add(byte); // adds
            note(values[register], index * 2);
        }
    }
}

/// `lui` or `auipc` and then `addi`, and the shorter forms that the linker makes of those.
fn in_riscv(code: &[u8], base: u32, global_pointer: Option<u64>, mut note: impl FnMut(u32, usize)) {
    const SP: usize = 2;
    const GP: usize = 3;
    let mut upper: [Option<u32>; 32] = [None; 32];
    // A `lui` to which nothing is added makes a round address by itself.
    let mut alone: [Option<(u32, usize)>; 32] = [None; 32];
    let mut next = 0;
    for (at, word) in instructions(code) {
        if at < next {
            continue;
        }
        next = at + if word & 3 == 3 { 4 } else { 2 };
        (upper[0], upper[GP]) = (Some(0), global_pointer.map(|address| address as u32));
        let (target, source) = ((word >> 7 & 31) as usize, (word >> 15 & 31) as usize);
        if matches!(word & 0x7f, 0x03 | 0x13 | 0x23) {
            alone[source] = None; // a load, an addition or a store
        }
        if word & 0x7f == 0x37 {
            if let Some((value, at)) = alone[target].replace((word & !0xfff, at)).filter(|_| target != SP) {
                note(value, at);
            }
            upper[target] = Some(word & !0xfff); // lui
        } else if word & 0x7f == 0x17 {
            upper[target] = Some((word & !0xfff).wrapping_add(base).wrapping_add(at as u32)); // auipc
        } else if word & 0xe003 == 0x6001 {
            let sign = if word & 0x1000 == 0 { 0 } else { 0xfffe_0000 };
            upper[target] = Some(sign | (word >> 2 & 31) << 12); // c.lui
        } else if let (0x13, Some(upper)) = (word & 0x707f, upper[source])
            && target != SP
        {
            note(upper.wrapping_add_signed(word as i32 >> 20), at); // addi
        }
    }
    alone[SP] = None;
    alone.into_iter().flatten().for_each(|(value, at)| note(value, at));
}
