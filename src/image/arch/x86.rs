//! x86, with 64 and 32 bits.

use super::{Arch, UNKNOWN};

pub const X86_64: Arch = Arch { target: Some("m64"), ..X32 };

pub const X32: Arch = Arch {
    stack_pointer: Some(gimli::X86_64::RSP.0),
    relative_bias: 4,
    has_anchors: false,
    may_use_red_zone,
    call_targets,
    ..UNKNOWN
};

pub const I386: Arch = Arch {
    target: Some("m32"),
    stack_pointer: Some(gimli::X86::ESP.0),
    has_anchors: false,
    may_use_red_zone: |_| false,
    call_targets,
    ..UNKNOWN
};

/// Finds `call rel32`.
fn call_targets(code: &[u8], start: u64) -> Vec<u64> {
    let target = |(end, bytes): (u64, &[u8])| match *bytes {
        [0xe8, a, b, c, d] => start.wrapping_add(end).checked_add_signed(i32::from_le_bytes([a, b, c, d]).into()),
        _ => None,
    };
    (5..).zip(code.windows(5)).filter_map(target).collect()
}

/// Looks for the three bytes of an operand such as `-8(%rsp)`: ModRM, SIB and a negative displacement.
/// Other instructions may hold such bytes too, which errs on the safe side.
fn may_use_red_zone(code: &[u8]) -> bool {
    code.windows(3).any(|bytes| bytes[0] & 0xc7 == 0x44 && bytes[1] & 0x07 == 0x04 && bytes[2] >= 0x80)
}
