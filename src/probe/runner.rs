//! Links a program with the part of the runtime that it needs, and runs it.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use object::{Object as _, ObjectSegment};
use serde::{Deserialize, Serialize};

use super::evidence::{self, Record};
use super::runtime::{Purpose, Runtimes, Wrapping, wrapping};
use super::{doubts, outside, plan};
use crate::cache::{self, Aspect, Done, Key};
use crate::model::{Ending, Input, Problem};
use crate::support::{files, interrupt};
use crate::toolchain::{Build, Link, Linked, Machine};

/// A board's memory, as runtime/board.c uses it: each figure leaves room for the first of the heap.
const ROOM_IN_LOW_RAM: u64 = (4 << 20) - (64 << 10);
const ROOM_IN_LARGE_RAM: u64 = 11 << 20;

/// Runs one example's program in one cell.
pub struct Runner<'a> {
    pub runtimes: &'a Runtimes,
    pub time_limit: Duration,
    pub input: Input,
    /// Whether to confine it. The error says why it may not run at all.
    pub is_confined: Result<bool, String>,
}

/// Why there was no run.
pub(super) enum NoRun {
    /// Nothing is wrong with the program, but it cannot be run here.
    Unable(String),
    Broken(Problem),
}

impl<T: Into<Problem>> From<T> for NoRun {
    fn from(problem: T) -> Self {
        Self::Broken(problem.into())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Run {
    pub ending: Ending,
    pub records: Vec<Record>,
    /// What the program wrote, for a message about how it ended.
    pub output: String,
    /// Linux's list of the process's mappings, for [`Purpose::Measure`].
    pub maps: String,
}

impl Runner<'_> {
    pub(super) fn link(
        &self,
        build: &Build,
        machine: Machine,
        objects: &[PathBuf],
        purpose: Purpose,
    ) -> Result<Linked, NoRun> {
        let contents: Vec<Vec<u8>> = objects.iter().flat_map(|path| fs::read(build.folder.join(path))).collect();
        let Wrapping { options: mut extra, wrappers } = wrapping(&contents, machine, purpose, build.has_lto());
        let may_look_outside = outside::may_look_outside(build, &contents);
        let mut objects = objects.to_vec();
        if machine != Machine::Native || purpose != Purpose::Plain || !extra.is_empty() {
            objects.push("varplace-runtime.o".into());
            fs::write(
                build.folder.join("varplace-runtime.o"),
                &*self.runtimes.get(build, machine, purpose, &wrappers)?,
            )?;
        }
        // The board needs semihosting's system calls, and the heap cannot be watched in a static glibc.
        let gets_in_the_way = |flag: &String| {
            flag.ends_with("nosys.specs")
                || flag.ends_with("rdimon.specs")
                || purpose != Purpose::Plain && flag.starts_with("-static")
        };
        let flags = build.flags.iter().filter(|flag| !gets_in_the_way(flag)).cloned().collect();
        let build = Build { flags, ..build.clone() };
        let link = |extra| {
            let linked =
                build.link(&objects, &Link { output: "program", is_complete: true, wants_map: false, extra })?;
            Ok::<_, Problem>(Linked { inputs: linked.inputs.filter(|_| !may_look_outside), ..linked })
        };
        let Machine::CortexM(board) = machine else { return Ok(link(extra)?) };
        extra.push("--specs=rdimon.specs".into());
        extra.push("-Wl,--section-start=.varplace_vectors=0,-u,varplace_vectors".into());
        let linked = link(extra.clone())?;
        let elf = object::File::parse(&linked.bytes[..]).map_err(anyhow::Error::from)?;
        match elf.segments().map(|segment| segment.address() + segment.size()).max().unwrap_or_default() {
            size if size <= ROOM_IN_LOW_RAM => Ok(linked),
            size if size <= ROOM_IN_LARGE_RAM => {
                extra.push(format!("-Wl,-Ttext-segment={:#x}", board.large_ram));
                Ok(link(extra)?)
            }
            size => Err(NoRun::Unable(format!(
                "the program takes {size} bytes, and does not fit the {} MiB that qemu's board has for it",
                ROOM_IN_LARGE_RAM >> 20
            ))),
        }
    }

    /// `plan` is for a program with the runtime of [`Purpose::Probe`].
    pub(super) fn execute(&self, build: &Build, machine: Machine, program: &Linked, plan: &[u8]) -> Result<Run, NoRun> {
        let is_confined = self.is_confined.clone().map_err(NoRun::Unable)?;
        let emulator = (machine != Machine::Native).then(Machine::emulator_path).flatten();
        let key = Key::new("run")
            .with_bytes(&program.bytes)
            .with_bytes(plan)
            .with(&emulator)
            .with((machine, &self.input, self.time_limit, is_confined, build.has_flag("-fsanitize")))
            .with((Machine::circumstances(), &program.inputs));
        let done = build.trail.step(key.finish(), None, || {
            let run = self.execute_afresh(build, machine, program, plan, is_confined)?;
            // The system kills a program when memory is short.
            let is_lasting = ![Ending::TimedOut, Ending::Signal(signal_hook::consts::SIGKILL)].contains(&run.ending);
            let emulator = emulator.iter().map(|path| cache::Input::new(Aspect::Content, path));
            let inputs =
                program.inputs.clone().and_then(|inputs| inputs.into_iter().map(Some).chain(emulator).collect());
            Ok(Done { inputs: inputs.filter(|_| is_lasting), value: run })
        });
        Ok(done?.value)
    }

    fn execute_afresh(
        &self,
        build: &Build,
        machine: Machine,
        program: &Linked,
        plan: &[u8],
        is_confined: bool,
    ) -> Result<Run, Problem> {
        // The evidence lies one folder above the program's, out of the way of its own files.
        let scratch = interrupt::scratch_folder()?;
        fs::write(scratch.path().join("plan"), plan)?;
        let is_sanitized = build.has_flag("-fsanitize");
        let finished =
            machine.run(&program.path, scratch.path(), &self.input, self.time_limit, is_sanitized, is_confined)?;
        let records = evidence::read(&scratch.path().join("evidence"));
        let signal = records.iter().find_map(|record| match record {
            Record::Signal(signal) => Some(Ending::Signal(*signal)),
            _ => None,
        });
        let has_started = records.iter().any(|record| matches!(record, Record::Started { .. }));
        if machine != Machine::Native && !has_started && signal.is_none() && finished.ending != Ending::TimedOut {
            let problem = Problem::new("the program does not start under qemu");
            return Err(Problem { output: Some(finished.output), ..problem });
        }
        let maps = files::read(&scratch.path().join("maps"), 64).unwrap_or_default();
        Ok(Run {
            ending: signal.unwrap_or(finished.ending),
            records,
            output: finished.output,
            maps: String::from_utf8_lossy(&maps).into(),
        })
    }

    pub(super) fn machine(&self, build: &Build) -> Result<Machine, NoRun> {
        let machine = Machine::for_target(build.compiler, &build.flags).map_err(NoRun::Unable)?;
        self.is_confined.clone().map(|_| machine).map_err(NoRun::Unable)
    }

    /// Whether confinement may have changed what a program did.
    pub(super) fn has_refused(&self, run: &Run) -> bool {
        let is_refusal = |record: &Record| matches!(record, Record::Lacked(lacks) if lacks.permission);
        self.is_confined == Ok(true) && run.records.iter().any(is_refusal)
    }

    /// Links and runs the unmodified object code.
    pub(super) fn run_unmodified(
        &self,
        build: &Build,
        objects: &[PathBuf],
        purpose: Purpose,
    ) -> Result<(Linked, Run), NoRun> {
        let machine = self.machine(build)?;
        let needs_own_board =
            build.has_linker_script() || build.has_flag("-nostdlib") || build.has_flag("-nostartfiles");
        if machine != Machine::Native && needs_own_board {
            return Err(NoRun::Unable(
                "it has its own linker script or start-up code, which qemu's board does not fit".into(),
            ));
        }
        let linked = self.link(build, machine, objects, purpose)?;
        let run = match purpose {
            // Its memory map is that of one process, and names the program's own file.
            Purpose::Measure => {
                build.trail.spoil();
                self.execute_afresh(build, machine, &linked, &plan::EMPTY, self.is_confined == Ok(true))?
            }
            _ => self.execute(build, machine, &linked, &plan::EMPTY)?,
        };
        Ok((linked, run))
    }

    /// Runs the unmodified program, for how it ends and its last words. The inner error says why it could not be run.
    pub fn ending(
        &self,
        build: &Build,
        objects: &[PathBuf],
        expected: Ending,
    ) -> Result<Result<(Ending, Option<String>), String>, Problem> {
        match self.run_unmodified(build, objects, Purpose::Plain) {
            Ok((_, run)) => {
                // Only the runtime can tell whether confinement is to blame.
                if run.ending != expected
                    && run.ending != Ending::TimedOut
                    && self.is_confined == Ok(true)
                    && self.run_unmodified(build, objects, Purpose::Probe).is_ok_and(|(_, run)| self.has_refused(&run))
                {
                    return Ok(Err(doubts::REFUSED.into()));
                }
                Ok(Ok((run.ending, run.last_words())))
            }
            Err(NoRun::Unable(why)) => Ok(Err(why)),
            Err(NoRun::Broken(problem)) => Err(problem),
        }
    }
}

impl Run {
    /// How far the program was loaded from the addresses in its image.
    pub fn load_bias(&self, image: &crate::image::Image) -> Option<u64> {
        let anchor = self.records.iter().find_map(|record| match record {
            Record::Started { anchor } => Some(*anchor),
            _ => None,
        })?;
        Some(anchor.wrapping_sub(image.address_of("varplace_anchor")?))
    }

    fn last_words(&self) -> Option<String> {
        let line = self.output.lines().next_back()?;
        (matches!(self.ending, Ending::Signal(_)) && line.len() < 300)
            .then(|| line.trim_start_matches("program: ").into())
    }
}
