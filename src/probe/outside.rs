//! Whether a run can show something that its program and its input do not decide. The cache keeps no such run.

use object::{Object as _, ObjectSymbol};

use crate::config::flags;
use crate::toolchain::Build;

/// Parts of the names of the library functions that look at files, other programs, the clock or the system.
const LOOKS_OUTSIDE: &str = "open stat access dir link mk remove rename truncate chmod chown realpath glob ftw xattr \
    conf exec spawn system syscall dlsym ioctl socket kill time clock getrandom entropy arc4random getpid getppid uname \
    sysinfo nprocs rlimit rusage getauxval getpw getgr getgid gethost getaddr getserv getlogin getcwd locale tzset cpu";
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
    let imports_a_suspect = |bytes: &Vec<u8>| match object::File::parse(&bytes[..]) {
        Ok(file) if file.kind() == object::ObjectKind::Relocatable => {
            file.symbols().any(|symbol| symbol.is_undefined() && symbol.name().is_ok_and(is_suspect))
        }
        _ => true,
    };
    build.has_lto()
        || objects.iter().any(imports_a_suspect)
        || flags::values_of(&build.flags, "-l").any(|library| !STANDARD_LIBRARIES.contains(&library))
        || build.flags.iter().any(|flag| [".a", ".o", ".so"].iter().any(|extension| flag.ends_with(extension)))
}
