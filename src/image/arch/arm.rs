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
    ..UNKNOWN
};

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
