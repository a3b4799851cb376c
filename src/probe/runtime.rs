//! The C code that is linked into a program to run it, and the calls that are routed through that code.

use std::fs;
use std::sync::Arc;

use object::{Object as _, ObjectSymbol};
use rustc_hash::FxHashSet;

use crate::cache::{Done, Trail};
use crate::model::{Level, Name, Problem};
use crate::support::interrupt;
use crate::support::memo::Memo;
use crate::toolchain::{Build, Machine};

pub const PROBE_HEADER: &str = include_str!("runtime/probe.h");
const SOURCES: [(&str, &str); 12] = [
    ("probe.h", PROBE_HEADER),
    ("evidence.h", include_str!("runtime/evidence.h")),
    ("bytes.c", include_str!("runtime/bytes.c")),
    ("linux.c", include_str!("runtime/linux.c")),
    ("board.c", include_str!("runtime/board.c")),
    ("temporary.c", include_str!("runtime/temporary.c")),
    ("heap.c", include_str!("runtime/heap.c")),
    ("input.c", include_str!("runtime/input.c")),
    ("sightings.c", include_str!("runtime/sightings.c")),
    ("stacks.c", include_str!("runtime/stacks.c")),
    ("probe.c", include_str!("runtime/probe.c")),
    ("measure.c", include_str!("runtime/measure.c")),
];

/// The functions by which a program asks for a block of its own. What `fopen` or `getline` allocates is on the heap
/// too, but it is the library's request, which no optimiser can remove.
pub const ALLOCATORS: [&str; 11] = [
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "aligned_alloc",
    "posix_memalign",
    "memalign",
    "valloc",
    "pvalloc",
    "strdup",
    "strndup",
];

/// Those of input.c.
const INPUT_FUNCTIONS: [&str; 12] = [
    "_exit",
    "_Exit",
    "read",
    "getenv",
    "fopen",
    "fopen64",
    "freopen",
    "open",
    "open64",
    "abort",
    "__assert_fail",
    "__assert_func",
];
/// Functions that input.c has a macro for. The runtime gets a wrapper only if the program uses one.
const MAY_BE_REFUSED: &str = "socket socketpair connect bind syscall ioctl kill killpg sigqueue ptrace creat creat64 \
    mkdir mkdirat mkdtemp mkstemp mkstemp64 mkostemp mkstemps mkfifo mknod rmdir remove unlink unlinkat rename renameat \
    link linkat symlink symlinkat truncate truncate64 chmod fchmod fchmodat chown fchown lchown fchownat utime utimes \
    futimes futimens utimensat setxattr fsetxattr lsetxattr removexattr fremovexattr shm_open sem_open shmget semget \
    msgget mq_open getaddrinfo gethostbyname";
const LOOK_FOR_FILES: [&str; 7] = ["openat", "openat64", "access", "stat", "stat64", "lstat", "chdir"];

/// The line of C that wraps one of those.
fn optional_wrapper(name: &str) -> Option<String> {
    Some(match name {
        "system" | "pclose" => format!("VARPLACE_RUNS_COMMAND({name})\n"),
        "secure_getenv" => format!("VARPLACE_LOOKS_FOR_VARIABLE({name})\n"),
        "opendir" => format!("VARPLACE_LOOKS_FOR_FILE({name}, !result)\n"),
        _ if LOOK_FOR_FILES.contains(&name) => format!("VARPLACE_LOOKS_FOR_FILE({name}, (int)result < 0)\n"),
        _ if MAY_BE_REFUSED.split(' ').any(|other| other == name) => format!("VARPLACE_MAY_BE_REFUSED({name})\n"),
        _ => return None,
    })
}

/// Those of board.c, and of heap.c on a board.
const NEWLIB_SYSTEM_CALLS: [&str; 4] = ["_kill_r", "_read", "_exit", "_sbrk"];
const NEWLIB_ALLOCATORS: [&str; 5] = ["_malloc_r", "_calloc_r", "_realloc_r", "_memalign_r", "_free_r"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Only to see how it ends.
    Plain,
    /// To see what its pointers point at, and what it allocates.
    Probe,
    Measure,
}

type Key = (Name, Vec<String>, Purpose, String);
type ObjectCode = Done<Arc<Vec<u8>>>;

/// The runtime's object code, compiled once for each target and purpose.
#[derive(Default)]
pub struct Runtimes(Memo<Key, Result<ObjectCode, Problem>>);

impl Runtimes {
    /// `wrappers` are those of [`Wrapping`].
    pub(super) fn get(
        &self,
        build: &Build,
        machine: Machine,
        purpose: Purpose,
        wrappers: &str,
    ) -> Result<Arc<Vec<u8>>, Problem> {
        // Only what selects the processor and the ABI; the user's other flags could break the runtime.
        let selects = |flag: &&String| ["-m", "--target", "--sysroot"].iter().any(|prefix| flag.starts_with(prefix));
        let mut flags: Vec<String> = build.flags.iter().filter(selects).cloned().collect();
        flags.extend(["-std=gnu11", "-fno-builtin", "-fno-stack-protector", "-U_FORTIFY_SOURCE"].map(String::from));
        if machine == Machine::Native {
            // Otherwise its use of `stdin` would move that variable into the program.
            flags.push("-fPIC".into());
        }
        if !build.compiler.is_clang() {
            flags.push("-fno-var-tracking".into());
        }
        let done = self.0.get((build.compiler.target.name.clone(), flags.clone(), purpose, wrappers.into()), || {
            let scratch = interrupt::scratch_folder()?;
            for (name, text) in SOURCES {
                fs::write(scratch.path().join(name), text)?;
            }
            let whole = scratch.path().join("varplace-runtime.c");
            fs::write(&whole, source(machine, purpose) + wrappers)?;
            // Every example that uses it depends on its inputs.
            let trail = Trail::new(build.trail.cache);
            let own = Build { level: Level::O0, flags, folder: scratch.path(), trail: &trail, ..build.clone() };
            let value = Arc::new(fs::read(scratch.path().join(own.compile(&whole)?.object))?);
            Ok(Done { value, inputs: trail.into_inputs() })
        });
        build.trail.depends_on(done.as_ref().ok().and_then(|done| done.inputs.as_deref()));
        Ok(done?.value)
    }
}

fn source(machine: Machine, purpose: Purpose) -> String {
    let platform = if machine == Machine::Native { "linux.c" } else { "board.c" };
    let (mut text, parts) = match purpose {
        Purpose::Plain => (String::new(), &[][..]),
        Purpose::Probe => {
            ("#define VARPLACE_WATCHES\n".into(), &["heap.c", "input.c", "sightings.c", "stacks.c", "probe.c"][..])
        }
        Purpose::Measure => (String::new(), &["heap.c", "measure.c"][..]),
    };
    text.extend(["bytes.c", platform].iter().chain(parts).map(|part| format!("#include \"{part}\"\n")));
    if purpose != Purpose::Plain {
        text.extend(ALLOCATORS.map(|name| format!("VARPLACE_NOTE_CALLER({name})\n")));
    }
    text
}

/// What sends a program's calls through the runtime.
pub struct Wrapping {
    /// For the linker.
    pub options: Vec<String>,
    /// Lines of C that this program needs in the runtime.
    pub wrappers: String,
}

/// A name that the program defines is its own affair.
pub fn wrapping(objects: &[Vec<u8>], machine: Machine, purpose: Purpose, has_lto: bool) -> Wrapping {
    let (mut used, mut defined) = (FxHashSet::default(), FxHashSet::default());
    for object in objects.iter().flat_map(|bytes| object::File::parse(&bytes[..])) {
        for symbol in object.symbols().filter(|symbol| symbol.is_global()) {
            if symbol.is_undefined() { &mut used } else { &mut defined }.extend(symbol.name());
        }
    }
    let mut wrapped = match purpose {
        Purpose::Plain => Vec::new(),
        Purpose::Probe => [&ALLOCATORS[..], &INPUT_FUNCTIONS].concat(),
        Purpose::Measure => ALLOCATORS.to_vec(),
    };
    // The objects of an LTO build do not list their symbols.
    wrapped.retain(|name| has_lto || used.contains(name));
    let mut wrappers = String::new();
    let mut imported: Vec<&str> = used.difference(&defined).copied().filter(|_| purpose == Purpose::Probe).collect();
    imported.sort_unstable();
    for name in imported {
        if let Some(wrapper) = optional_wrapper(name) {
            wrappers += &wrapper;
            wrapped.push(name);
        }
    }
    if machine != Machine::Native {
        wrapped.extend(NEWLIB_SYSTEM_CALLS);
    }
    wrapped.retain(|name| !defined.contains(name));
    // The runtime's own references are weak, and would bring in nothing from a static library.
    let mut options: Vec<String> = wrapped.iter().map(|name| format!("-Wl,--wrap={name},-u,{name}")).collect();
    if machine != Machine::Native && purpose != Purpose::Plain {
        options.extend(NEWLIB_ALLOCATORS.map(|name| format!("-Wl,--wrap={name}")));
    }
    if !defined.contains("fopen") {
        let makers = ["tmpfile", "tmpfile64"].into_iter().filter(|name| used.contains(name) && !defined.contains(name));
        let makers: Vec<String> = makers.map(|name| format!("-Wl,--wrap={name},-u,fopen")).collect();
        if !makers.is_empty() {
            wrappers += "#include \"temporary.c\"\n";
        }
        options.extend(makers);
    }
    if purpose == Purpose::Measure {
        options.push("-Wl,--wrap=main,--wrap=exit".into());
    }
    Wrapping { options, wrappers }
}
