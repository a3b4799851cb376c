//! 32-bit ARM, in the Thumb and A32 instruction sets.

use super::{Arch, UNKNOWN};
use crate::model::ARM_TARGET;

pub const ARM: Arch = Arch {
    target: Some(ARM_TARGET),
    stack_pointer: Some(gimli::Arm::SP.0),
    has_mode_bit: true,
    // At Os, gcc writes `push {r0, r1, r2, lr}` for a frame of 12 bytes.
    pushed_for_room: 0..4,
    may_use_red_zone: |_| false,
    pool_loads: Some(pool_loads),
    call_targets,
    ..UNKNOWN
};

/// Finds Thumb's BL, in its encoding T1.
fn call_targets(code: &[u8], start: u64) -> Vec<u64> {
    let target = |(end, bytes): (u64, &[u8])| {
        let [first, second] = [0, 2].map(|at| i64::from(u16::from_le_bytes([bytes[at], bytes[at + 1]])));
        let sign = first >> 10 & 1;
        let [upper, lower] = [13, 11].map(|bit| !(second >> bit ^ sign) & 1);
        let offset = -sign << 24 | upper << 23 | lower << 22 | (first & 0x3ff) << 12 | (second & 0x7ff) << 1;
        let is_call = first & 0xf800 == 0xf000 && second & 0xd000 == 0xd000;
        start.wrapping_add(end).checked_add_signed(offset).filter(|_| is_call)
    };
    (4..).zip(code.windows(4)).step_by(2).filter_map(target).collect()
}

/// The offset of `ldr r0, [pc, #offset]` has at most 12 bits.
const REACH: u64 = 4096 + 8;

/// Finds the encodings T1, T2 and A1 of LDR (literal).
fn pool_loads(code: &[u8], start: u64, word: u64) -> Vec<u64> {
    let half = |at: u64| {
        let bytes = code.get(at.checked_sub(start)? as usize..)?.first_chunk()?;
        Some(u64::from(u16::from_le_bytes(*bytes)))
    };
    let target = |at: u64| {
        let (first, second) = (half(at)?, half(at.checked_add(2)?)?);
        let (base, offset, is_forward) = if first & 0xf800 == 0x4800 {
            ((at & !3) + 4, (first & 0xff) * 4, true)
        } else if first & 0xff7f == 0xf85f {
            ((at & !3) + 4, second & 0xfff, first & 0x80 != 0)
        } else if at.is_multiple_of(4) && second & 0x0f7f == 0x051f {
            (at + 8, first & 0xfff, second & 0x80 != 0)
        } else {
            return None;
        };
        if is_forward { base.checked_add(offset) } else { base.checked_sub(offset) }
    };
    let near = word.saturating_sub(REACH).max(start) & !1..word.saturating_add(REACH);
    near.step_by(2).filter(|&at| target(at) == Some(word)).collect()
}
