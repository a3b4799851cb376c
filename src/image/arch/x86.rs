//! x86, with 64 and 32 bits.

use super::{Arch, UNKNOWN};

pub const X86_64: Arch = Arch { target: Some("m64"), ..X32 };

pub const X32: Arch = Arch {
    stack_pointer: Some(gimli::X86_64::RSP.0),
    relative_bias: 4,
    has_anchors: false,
    may_use_red_zone,
    ..UNKNOWN
};

pub const I386: Arch = Arch {
    target: Some("m32"),
    stack_pointer: Some(gimli::X86::ESP.0),
    has_anchors: false,
    may_use_red_zone: |_| false,
    ..UNKNOWN
};

/// Looks for the three bytes of an operand such as `-8(%rsp)`: ModRM, SIB and a negative displacement.
/// Other instructions may hold such bytes too, which errs on the safe side.
fn may_use_red_zone(code: &[u8]) -> bool {
    code.windows(3).any(|bytes| bytes[0] & 0xc7 == 0x44 && bytes[1] & 0x07 == 0x04 && bytes[2] >= 0x80)
}
