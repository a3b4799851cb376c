//! A seccomp filter that refuses what Landlock lets through: sockets, and changes to a file's mode, owner, times and
//! attributes. A filter cannot read a path, so these fail inside the scratch folder too.
//!
//! It is assembled here because `seccompiler` has no i386, and would kill every `m32` program.

use std::io;

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter};

/// One numbering of the system calls. The numbers are those of the kernel's `asm/unistd.h`.
struct Numbering {
    /// Its `AUDIT_ARCH_` constant.
    architecture: u32,
    ioctl: u32,
    refused: &'static [u32],
}

/// io_uring_setup, fchmodat2, setxattrat, removexattrat, file_setattr. New calls have one number everywhere.
const REFUSED_EVERYWHERE: [u32; 5] = [425, 452, 463, 466, 469];

const X86_64: Numbering = Numbering {
    architecture: 0xC000_003E,
    ioctl: 16,
    refused: &[
        41, 53, // socket, socketpair
        90, 91, 268, // chmod, fchmod, fchmodat
        92, 93, 94, 260, // chown, fchown, lchown, fchownat
        132, 235, 261, 280, // utime, utimes, futimesat, utimensat
        188, 189, 190, 197, 198, 199, // setxattr and removexattr, each also with `l` and `f`
    ],
};

const I386: Numbering = Numbering {
    architecture: 0x4000_0003,
    ioctl: 54,
    refused: &[
        102, 359, 360, // socketcall, socket, socketpair
        15, 94, 306, // chmod, fchmod, fchmodat
        16, 95, 182, 198, 207, 212, 298, // lchown, fchown and chown, each also with `32`; fchownat
        30, 271, 299, 320, 412, // utime, utimes, futimesat, utimensat, utimensat_time64
        226, 227, 228, 235, 236, 237, // setxattr and removexattr, each also with `l` and `f`
    ],
};

const AARCH64: Numbering = Numbering {
    architecture: 0xC000_00B7,
    ioctl: 29,
    refused: &[
        198, 199, // socket, socketpair
        52, 53, 54, 55, 88, // fchmod, fchmodat, fchownat, fchown, utimensat
        5, 6, 7, 14, 15, 16, // setxattr and removexattr, each also with `l` and `f`
    ],
};

const RISCV64: Numbering = Numbering { architecture: 0xC000_00F3, ..AARCH64 };

/// Calls of the x32 ABI come as those of x86-64, with this added to their numbers.
const FIRST_X32_CALL: u32 = 0x4000_0000;

/// Offsets into `struct seccomp_data`, on a little-endian machine.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const SECOND_ARGUMENT: u32 = 24;

const ALLOW: sock_filter = instruction(BPF_RET, libc::SECCOMP_RET_ALLOW);
const REFUSE: sock_filter = instruction(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32);

/// A classic BPF program.
pub struct Filter(Vec<sock_filter>);

impl Filter {
    pub fn is_supported() -> bool {
        let action = libc::SECCOMP_RET_ERRNO;
        // SAFETY: the kernel only reads `action`.
        let answer = unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &raw const action) };
        answer == 0 && !numberings().is_empty()
    }

    pub fn new() -> Self {
        let mut program = Vec::new();
        for numbering in numberings() {
            let checks = numbering.checks();
            program.extend([load(ARCHITECTURE), only_if(BPF_JEQ, numbering.architecture, checks.len() as u8)]);
            program.extend(checks);
        }
        program.push(REFUSE);
        Self(program)
    }

    /// The process must have `no_new_privs` set.
    pub fn install(&mut self) -> io::Result<()> {
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() };
        // SAFETY: the kernel copies the instructions, which outlive the call.
        match unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, &raw const program) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

fn numberings() -> &'static [Numbering] {
    match std::env::consts::ARCH {
        "x86_64" => &[X86_64, I386],
        "aarch64" if cfg!(target_endian = "little") => &[AARCH64],
        "riscv64" => &[RISCV64],
        _ => &[],
    }
}

impl Numbering {
    fn checks(&self) -> Vec<sock_filter> {
        let mut checks = vec![load(NUMBER), only_if(BPF_JGE, FIRST_X32_CALL, 1), REFUSE];
        for &call in self.refused.iter().chain(&REFUSED_EVERYWHERE) {
            checks.extend([only_if(BPF_JEQ, call, 1), REFUSE]);
        }
        // An ioctl can set the attributes of a file that is only open for reading. Those of group `T`, such as
        // `isatty` makes, cannot.
        let ioctl = [
            load(SECOND_ARGUMENT),
            instruction(BPF_ALU | BPF_AND, 0xFF00),
            only_if(BPF_JEQ, u32::from(b'T') << 8, 1),
            ALLOW,
            REFUSE,
        ];
        checks.push(only_if(BPF_JEQ, self.ioctl, ioctl.len() as u8));
        checks.extend(ioctl);
        checks.push(ALLOW);
        checks
    }
}

const fn instruction(code: u32, operand: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k: operand }
}

fn load(offset: u32) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset)
}

/// Skips the next `count` instructions unless the comparison holds.
fn only_if(comparison: u32, value: u32, count: u8) -> sock_filter {
    sock_filter { jf: count, ..instruction(BPF_JMP | comparison, value) }
}
