//! Links a program with the part of the runtime that it needs, and runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::evidence::{self, Record};
use crate::model::{Ending, Input, Level, Name, Problem};
use crate::support::interrupt;
use crate::support::memo::Memo;
use crate::toolchain::{Build, Link, Linked, Machine};

pub(super) const PROBE_HEADER: (&str, &str) = ("probe.h", include_str!("runtime/probe.h"));
const SOURCES: [(&str, &str); 7] = [
    PROBE_HEADER,
    ("evidence.h", include_str!("runtime/evidence.h")),
    ("linux.c", include_str!("runtime/linux.c")),
    ("board.c", include_str!("runtime/board.c")),
    ("heap.c", include_str!("runtime/heap.c")),
    ("probe.c", include_str!("runtime/probe.c")),
    ("measure.c", include_str!("runtime/measure.c")),
];

/// The functions whose callers heap.c notes.
pub(super) const ALLOCATORS: [&str; 7] =
    ["malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "strdup", "strndup"];
const NEWLIB_ALLOCATORS: [&str; 5] = ["_malloc_r", "_calloc_r", "_realloc_r", "_memalign_r", "_free_r"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// Only to see how it ends.
    Plain,
    Probe,
    Measure,
}

type RuntimeKey = (Name, Vec<String>, Purpose);

/// The runtime's object code, compiled once for each target and purpose.
#[derive(Default)]
pub struct Runtimes(Memo<RuntimeKey, Result<Arc<Vec<u8>>, Problem>>);

/// Runs one example's program in one cell.
pub struct Runner<'a> {
    pub runtimes: &'a Runtimes,
    pub time_limit: Duration,
    pub input: Input,
    /// Whether to confine it. The error says why it may not run at all.
    pub is_confined: Result<bool, String>,
}

pub(super) struct Run {
    pub ending: Ending,
    pub records: Vec<Record>,
    /// What the program wrote, for a message about how it ended.
    pub output: String,
    /// Linux's list of the process's mappings, for [`Purpose::Measure`].
    pub maps: String,
}

impl Runner<'_> {
    fn runtime(&self, build: &Build, machine: Machine, purpose: Purpose) -> Result<Arc<Vec<u8>>, Problem> {
        // Only what selects the processor and the ABI; the user's other flags could break the runtime.
        let mut flags: Vec<String> = build
            .flags
            .iter()
            .filter(|flag| flag.starts_with("-m") || flag.starts_with("--target") || flag.starts_with("--sysroot"))
            .cloned()
            .collect();
        flags.extend(["-std=gnu11", "-fno-builtin", "-fno-stack-protector", "-U_FORTIFY_SOURCE"].map(String::from));
        self.runtimes.0.get((build.compiler.target.name.clone(), flags.clone(), purpose), || {
            let scratch = interrupt::scratch_folder()?;
            for (name, text) in SOURCES {
                fs::write(scratch.path().join(name), text)?;
            }
            let platform = if machine == Machine::Native { "linux.c" } else { "board.c" };
            let parts = match purpose {
                Purpose::Plain => vec![platform],
                Purpose::Probe => vec![platform, "heap.c", "probe.c"],
                Purpose::Measure => vec![platform, "heap.c", "measure.c"],
            };
            let whole = scratch.path().join("varplace-runtime.c");
            fs::write(&whole, parts.iter().map(|part| format!("#include \"{part}\"\n")).collect::<String>())?;
            let compiled =
                Build { level: Level::Og, flags, folder: scratch.path(), ..build.clone() }.compile(&whole)?;
            Ok(Arc::new(fs::read(scratch.path().join(compiled.object))?))
        })
    }

    pub(super) fn link(
        &self,
        build: &Build,
        machine: Machine,
        objects: &[PathBuf],
        purpose: Purpose,
    ) -> Result<Linked, Problem> {
        let mut objects = objects.to_vec();
        let mut wrapped = match purpose {
            Purpose::Plain => Vec::new(),
            Purpose::Probe => ALLOCATORS.to_vec(),
            Purpose::Measure => [&ALLOCATORS[..], &["main", "exit"]].concat(),
        };
        let mut extra = Vec::new();
        if machine != Machine::Native {
            wrapped.extend(NEWLIB_ALLOCATORS.iter().filter(|_| purpose != Purpose::Plain).chain(&["_kill_r"]));
            extra.extend(
                ["--specs=rdimon.specs", "-Wl,--section-start=.varplace_vectors=0,-u,varplace_vectors"]
                    .map(String::from),
            );
        }
        if machine != Machine::Native || purpose != Purpose::Plain {
            objects.push("varplace-runtime.o".into());
            fs::write(build.folder.join("varplace-runtime.o"), &*self.runtime(build, machine, purpose)?)?;
        }
        extra.extend(wrapped.iter().map(|name| format!("-Wl,--wrap={name}")));
        // The board needs semihosting's system calls, and the heap cannot be watched in a static glibc.
        let gets_in_the_way = |flag: &String| {
            flag.ends_with("nosys.specs")
                || flag.ends_with("rdimon.specs")
                || purpose != Purpose::Plain && flag.starts_with("-static")
        };
        let build = Build {
            flags: build.flags.iter().filter(|flag| !gets_in_the_way(flag)).cloned().collect(),
            ..build.clone()
        };
        build.link(&objects, &Link { output: "program", is_complete: true, wants_map: false, extra })
    }

    pub(super) fn execute(&self, build: &Build, machine: Machine, program: &Path) -> Result<Run, Problem> {
        // The evidence lies one folder above the program's, out of the way of its own files.
        let scratch = interrupt::scratch_folder()?;
        let (is_sanitized, is_confined) =
            (build.has_flag("-fsanitize"), self.is_confined.clone().map_err(Problem::new)?);
        let finished = machine.run(program, scratch.path(), &self.input, self.time_limit, is_sanitized, is_confined)?;
        let read = |name: &str| crate::support::files::read(&scratch.path().join(name), 64).unwrap_or_default();
        let records = evidence::records(&read("evidence"));
        let signal = records
            .iter()
            .find_map(|record| if let Record::Signal(signal) = record { Some(Ending::Signal(*signal)) } else { None });
        let has_started = records.iter().any(|record| matches!(record, Record::Started { .. }));
        if machine != Machine::Native && !has_started && signal.is_none() && finished.ending != Ending::TimedOut {
            return Err(Problem {
                output: Some(finished.output),
                ..Problem::new("the program does not start under qemu")
            });
        }
        Ok(Run {
            ending: signal.unwrap_or(finished.ending),
            records,
            output: finished.output,
            maps: String::from_utf8_lossy(&read("maps")).into(),
        })
    }

    /// The error says why the program cannot be run.
    pub(super) fn machine(&self, build: &Build) -> Result<Machine, String> {
        let machine = Machine::for_target(build.compiler, &build.flags)?;
        self.is_confined.clone().map(|_| machine)
    }

    /// A program with its own start-up code or memory layout needs its own board.
    pub(super) fn machine_for_unmodified(&self, build: &Build) -> Result<Machine, String> {
        let machine = self.machine(build)?;
        match machine != Machine::Native
            && (build.has_linker_script() || build.has_flag("-nostdlib") || build.has_flag("-nostartfiles"))
        {
            true => Err("it has its own linker script or start-up code, which qemu's board does not fit".into()),
            false => Ok(machine),
        }
    }

    /// Runs the unmodified program, for how it ends and its last words. The inner error says why it could not be run.
    pub fn ending(
        &self,
        build: &Build,
        objects: &[PathBuf],
        inputs: &mut Vec<Option<Vec<PathBuf>>>,
    ) -> Result<Result<(Ending, Option<String>), String>, Problem> {
        let machine = match self.machine_for_unmodified(build) {
            Ok(machine) => machine,
            Err(why) => return Ok(Err(why)),
        };
        let linked = self.link(build, machine, objects, Purpose::Plain)?;
        inputs.push(linked.inputs);
        let run = self.execute(build, machine, &linked.path)?;
        Ok(Ok((run.ending, run.last_words())))
    }
}

impl Run {
    /// How far the program was loaded from the addresses in its image.
    pub fn load_bias(&self, image: &crate::image::Image) -> Option<u64> {
        let anchor = self
            .records
            .iter()
            .find_map(|record| if let Record::Started { anchor } = record { Some(*anchor) } else { None })?;
        Some(anchor.wrapping_sub(image.address_of("varplace_anchor")?))
    }

    fn last_words(&self) -> Option<String> {
        let line = self
            .output
            .lines()
            .next_back()
            .filter(|line| matches!(self.ending, Ending::Signal(_)) && line.len() < 300)?;
        Some(line.trim_start_matches("program: ").into())
    }

    /// A warning, if the program did not end by itself.
    pub fn warning(&self) -> Option<Problem> {
        let problem = Problem::new(format!("the program {}", self.ending.describe()));
        (!matches!(self.ending, Ending::Exit(_))).then_some(problem)
    }
}
