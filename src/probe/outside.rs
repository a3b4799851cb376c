//! Whether a run can show something that its program and its input do not decide. The cache keeps no such run.

use memchr::memmem;
use object::{Architecture, Object as _, ObjectSection, ObjectSymbol, SectionKind};

use crate::config::flags;
use crate::syntax::has_extension;
use crate::toolchain::Build;

/// Parts of the names of the library functions that look at files, other programs, the clock or the system.
const LOOKS_OUTSIDE: &str = "open stat access dir link mk remove rename truncate chmod chown realpath glob ftw xattr \
    conf exec spawn system syscall dlsym ioctl socket kill time clock getrandom entropy arc4random getpid getppid uname \
    sysinfo nprocs rlimit rusage getauxval getpw getgr getgid gethost getaddr getserv getlogin getcwd locale tzset cpu \
    shmget semget msgget ftok mntent ifaddrs getnameinfo getproto getnet getut loadavg phys_pages wordexp mpnam gettext";
/// Parts of names that only look so.
const HARMLESS: [&str; 4] = ["varplace_", "gmtime", "asctime", "difftime"];
/// The parts of the C library that have names of their own.
const STANDARD_LIBRARIES: [&str; 6] = ["c", "m", "gcc", "pthread", "atomic", "nosys"];

/// `objects` are the bytes of the program's own object files.
pub fn may_look_outside(build: &Build, objects: &[Vec<u8>]) -> bool {
    let is_suspect = |name: &str| {
        !HARMLESS.iter().any(|part| name.contains(part)) && LOOKS_OUTSIDE.split(' ').any(|part| name.contains(part))
    };
    // An archive or a shared library does not show what the program uses of it, and nor does an object for LTO.
    let holds_a_suspect = |bytes: &Vec<u8>| match object::File::parse(&bytes[..]) {
        Ok(file) if file.kind() == object::ObjectKind::Relocatable => {
            file.symbols().any(|symbol| symbol.is_undefined() && symbol.name().is_ok_and(is_suspect))
                || may_ask_the_system(&file)
        }
        _ => true,
    };
    build.has_lto()
        || objects.iter().any(holds_a_suspect)
        || flags::values_of(&build.flags, "-l").any(|library| !STANDARD_LIBRARIES.contains(&library))
        // Any other file may be code under any name, or a script that links some in.
        || flags::named_files(&build.flags).any(|path| !has_extension(&path, &["h"]))
}

/// Whether the code holds the bytes of an instruction that reaches the system without the C library.
/// They may be part of another instruction, which costs only a run.
fn may_ask_the_system(file: &object::File) -> bool {
    let instructions: &[&[u8]] = match file.architecture() {
        // syscall, sysenter, int 0x80, call *%gs:…, rdtsc, rdtscp, cpuid
        Architecture::X86_64 | Architecture::X86_64_X32 | Architecture::I386 => {
            &[b"\x0f\x05", b"\x0f\x34", b"\xcd\x80", b"\x65\xff\x15", b"\x0f\x31", b"\x0f\x01\xf9", b"\x0f\xa2"]
        }
        // Semihosting's bkpt 0xab, and svc 0 in Thumb and in Arm code.
        Architecture::Arm => &[b"\xab\xbe", b"\x00\xdf", b"\x00\x00\x00\xef"],
        // svc 0
        Architecture::Aarch64 => &[b"\x01\x00\x00\xd4"],
        _ => return true,
    };
    let holds_one = |code: &[u8]| instructions.iter().any(|bytes| memmem::find(code, bytes).is_some());
    file.sections().any(|section| section.kind() == SectionKind::Text && section.data().map_or(true, holds_one))
}
