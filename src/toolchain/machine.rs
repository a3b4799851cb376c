//! Where a built program can run: on this computer, or on an emulated Cortex-M board.

#[cfg_attr(not(target_os = "linux"), path = "machine/unsupported.rs")]
mod confine;
#[cfg(target_os = "linux")]
mod filter;

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Resource, getrlimit, setrlimit};

use self::confine::Confinement;
use super::Compiler;
use super::process::{self, Finished, limit};
use super::setup::UNPACKED;
use crate::model::Input;
use crate::support::interrupt;

pub const QEMU_PACKAGE: &str = "qemu-system-arm";

const MEMORY_LIMIT: u64 = 1 << 30;
const STACK_LIMIT: u64 = 8 << 20;
const FILE_SIZE_LIMIT: u64 = 64 << 20;
/// The buffer that newlib's start-up code has for the command line, less its NUL.
const LONGEST_BOARD_COMMAND_LINE: usize = 254;

/// What runs a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    Native,
    CortexM(Board),
}

/// One of qemu's boards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Board {
    name: &'static str,
    /// Where its 16 MiB of RAM start. It also has 4 MiB at 0, and 4 MiB at 0x20000000.
    pub large_ram: u32,
}

const CORTEX_M4: Board = Board { name: "mps2-an386", large_ram: 0x2100_0000 };
const CORTEX_M7: Board = Board { name: "mps2-an500", large_ram: 0x6000_0000 };

impl Machine {
    /// The error says why nothing can run this build.
    pub fn for_target(compiler: &Compiler, flags: &[String]) -> Result<Self, String> {
        let triple = &compiler.triple;
        let (architecture, host) = (triple.split('-').next().unwrap_or_default(), std::env::consts::ARCH);
        let is_compatible = architecture == host || host == "x86_64" && architecture.ends_with("86");
        if is_compatible && triple.contains("linux") && cfg!(target_os = "linux") {
            return Ok(Self::Native);
        }
        let cpu =
            flags.iter().rev().find_map(|flag| flag.strip_prefix("-mcpu=").or_else(|| flag.strip_prefix("-march=")));
        let board = match cpu.and_then(|cpu| cpu.split(['+', '.']).next()) {
            _ if triple != "arm-none-eabi" => None,
            Some(
                "cortex-m0" | "cortex-m0plus" | "cortex-m1" | "cortex-m3" | "cortex-m4" | "armv6-m" | "armv6s-m"
                | "armv7-m",
            ) => Some(CORTEX_M4),
            Some("cortex-m7" | "armv7e-m") => Some(CORTEX_M7),
            _ => None,
        };
        let board = board.ok_or_else(|| format!("varplace has no way to run programs for {}", compiler.target.name))?;
        // The runtime is built on newlib's start-up code and allocator. Some toolchains come with picolibc instead.
        if !compiler.facts.has_nosys {
            return Err("running it takes newlib, which this compiler does not have".into());
        }
        qemu()
            .map(|_| Self::CortexM(board))
            .ok_or_else(|| format!("running it takes {QEMU_PACKAGE}, which is not installed; `--setup` installs it"))
    }

    pub fn emulator_path() -> Option<PathBuf> {
        qemu().map(|command| command.get_program().into())
    }

    /// The user and the limits that a program inherits. Under others it may fare otherwise.
    pub fn circumstances() -> impl std::fmt::Debug {
        let ceilings =
            [Resource::As, Resource::Fsize, Resource::Stack, Resource::Cpu].map(|kind| getrlimit(kind).maximum);
        (rustix::process::geteuid(), ceilings, getrlimit(Resource::Data).current)
    }

    /// Whether this system can confine a program. The error says what it lacks.
    pub fn can_confine() -> Result<(), &'static str> {
        Confinement::check()
    }

    /// Runs a program with an empty environment, in a new folder inside `scratch`.
    /// A confined one can change nothing outside `scratch`.
    pub fn run(
        self,
        program: &Path,
        scratch: &Path,
        input: &Input,
        time_limit: Duration,
        is_sanitized: bool,
        is_confined: bool,
    ) -> Result<Finished> {
        let folder = scratch.join("run");
        fs::create_dir(&folder)?;
        let mut command = match self {
            Self::Native => {
                let mut command = Command::new(program);
                command.args(&input.arguments).env_clear();
                command
            }
            Self::CortexM(board) => {
                let mut command = qemu().context("qemu-system-arm is gone")?;
                command.args([
                    "-M", board.name, "-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none",
                ]);
                // qemu's options spell a comma as two.
                let line = board_command_line(&input.arguments)?.replace(',', ",,");
                command.arg("-semihosting-config").arg(format!("enable=on,target=native,arg={line}"));
                // Semihosting's SYS_TMPNAM names a file there.
                command.arg("-kernel").arg(program).env("TMPDIR", &folder);
                command
            }
        };
        // qemu and the sanitizers reserve far more addresses than they use.
        let memory = (self == Self::Native && !is_sanitized).then_some((Resource::As, MEMORY_LIMIT));
        let limits = [
            Some((Resource::Core, 0)),
            Some((Resource::Fsize, FILE_SIZE_LIMIT)),
            Some((Resource::Stack, STACK_LIMIT)),
            // Ends a stray child even if varplace itself is killed.
            Some((Resource::Cpu, time_limit.as_secs().saturating_mul(4).saturating_add(10))),
            memory,
        ];
        let mut confinement = is_confined.then(|| Confinement::to(scratch)).transpose()?;
        let restrict = move || {
            for (resource, most) in limits.into_iter().flatten() {
                setrlimit(resource, limit(most.min(getrlimit(resource).maximum.unwrap_or(most))))?;
            }
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
            confinement.as_mut().map_or(Ok(()), Confinement::enter)
        };
        // SAFETY: between fork and exec this makes only system calls, and neither allocates nor locks.
        unsafe { command.current_dir(folder).pre_exec(restrict) };
        let stdin = scratch.join("stdin");
        fs::write(&stdin, input.stdin.as_deref().unwrap_or_default())?;
        let finished = process::run_with_input(command, fs::File::open(stdin)?.into(), time_limit, None);
        if self == Self::Native {
            interrupt::end_programs_from(program);
        }
        finished
    }
}

/// Semihosting passes one line. newlib splits it at spaces, except in a word that starts with a quote.
fn board_command_line(arguments: &[String]) -> Result<String> {
    let mut line = String::from("program");
    for argument in arguments {
        if !argument.is_empty() && !argument.contains(' ') && !argument.starts_with(['"', '\'']) {
            line += &format!(" {argument}");
        } else if let Some(quote) = ['"', '\''].into_iter().find(|&quote| !argument.contains(quote)) {
            line += &format!(" {quote}{argument}{quote}");
        } else {
            bail!("qemu's board cannot be given an argument that holds both kinds of quote");
        }
    }
    ensure!(
        line.len() <= LONGEST_BOARD_COMMAND_LINE,
        "qemu's board takes a command line of at most {LONGEST_BOARD_COMMAND_LINE} bytes"
    );
    Ok(line)
}

/// The system's qemu, or else the copy that `--setup` unpacked.
pub fn qemu() -> Option<Command> {
    if let Ok(path) = which::which(QEMU_PACKAGE) {
        return Some(Command::new(path));
    }
    let root = Path::new(UNPACKED);
    let program = Some(root.join("usr/bin").join(QEMU_PACKAGE)).filter(|program| program.is_file())?;
    let libraries =
        ["usr/lib", "lib"].map(|folder| root.join(folder).join(format!("{}-linux-gnu", std::env::consts::ARCH)));
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", std::env::join_paths(libraries).ok()?);
    Some(command)
}

pub fn qemu_version() -> Option<String> {
    let mut command = qemu()?;
    command.arg("--version");
    let finished = process::run(command, Duration::from_secs(10), None).ok().filter(Finished::succeeded)?;
    Some(format!("qemu {}", finished.output.split_once("version ")?.1.split_whitespace().next()?))
}
