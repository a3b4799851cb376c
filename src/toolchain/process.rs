//! Runs a process under limits, and leaves nothing of it behind.

use std::io::{ErrorKind, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use serde::{Deserialize, Serialize};

use crate::model::Ending;
use crate::support::interrupt;

const LARGEST_OUTPUT: usize = 16 << 20;
const KEPT_OUTPUT: usize = 1 << 20;
const LONGEST_NAP: Duration = Duration::from_millis(20);

#[derive(Clone, Serialize, Deserialize)]
pub struct Finished {
    pub ending: Ending,
    /// The start of standard output and standard error together.
    pub output: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exit(0)
    }
}

pub fn limit(bytes: u64) -> Rlimit {
    Rlimit { current: Some(bytes), maximum: Some(bytes) }
}

/// Runs a command that has nothing to read.
pub fn run(command: Command, time_limit: Duration, data_limit: Option<u64>) -> Result<Finished> {
    run_with_input(command, Stdio::null(), time_limit, data_limit)
}

/// `data_limit` is set just after the start, which keeps the cheap way of spawning.
pub fn run_with_input(
    mut command: Command,
    stdin: Stdio,
    time_limit: Duration,
    data_limit: Option<u64>,
) -> Result<Finished> {
    let (mut reader, writer) = std::io::pipe()?;
    command.stdin(stdin).stdout(writer.try_clone()?).stderr(writer).process_group(0);
    let uninterrupted = interrupt::defer();
    let mut child = spawn(&mut command).with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let group = Pid::from_child(&child);
    interrupt::watch_group(group);
    drop((uninterrupted, command));
    #[cfg(target_os = "linux")]
    if let Some(bytes) = data_limit {
        let _ = rustix::process::prlimit(Some(group), Resource::Data, limit(bytes));
    }
    let mut output = Vec::new();
    let stopped = watch(group, &mut reader, &mut output, time_limit);
    // The leader is not reaped yet, so its number cannot have gone to another group.
    let _ = kill_process_group(group, Signal::KILL);
    interrupt::forget_group(group);
    let status = child.wait()?;
    // If an interruption killed it, that is no result.
    drop(interrupt::defer());
    let ending = stopped?.or(status.signal().map(Ending::Signal)).unwrap_or(Ending::Exit(status.code().unwrap_or(-1)));
    Ok(Finished { ending, output: String::from_utf8_lossy(&output).into() })
}

/// A program that was just written cannot start while another thread's new child still has it open.
fn spawn(command: &mut Command) -> std::io::Result<Child> {
    let started = Instant::now();
    loop {
        match command.spawn() {
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && started.elapsed().as_secs() < 10 => {
                std::thread::sleep(Duration::from_millis(1))
            }
            result => return result,
        }
    }
}

/// Collects output until the process exits, or until it passes a limit, which is then returned.
fn watch(
    process: Pid,
    reader: &mut std::io::PipeReader,
    output: &mut Vec<u8>,
    time_limit: Duration,
) -> Result<Option<Ending>> {
    let started = Instant::now();
    let (mut total, mut is_open, mut nap) = (0, true, Duration::from_micros(20));
    let mut buffer = [0; 1 << 14];
    loop {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let has_exited = waitid(WaitId::Pid(process), options)?.is_some();
        let wait = Timespec::try_from(if has_exited { Duration::ZERO } else { LONGEST_NAP })?;
        if is_open && poll(&mut [PollFd::new(reader, PollFlags::IN)], Some(&wait)).is_ok_and(|ready| ready > 0) {
            match reader.read(&mut buffer) {
                Ok(count) => {
                    (total, is_open) = (total + count, count > 0);
                    output.extend(&buffer[..count.min(KEPT_OUTPUT - output.len())]);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        } else if has_exited {
            return Ok(None);
        } else if !is_open {
            std::thread::sleep(nap);
            nap = LONGEST_NAP.min(nap * 2);
        }
        if total > LARGEST_OUTPUT {
            return Ok(Some(Ending::Flooded));
        }
        if started.elapsed() > time_limit {
            return Ok((!has_exited).then_some(Ending::TimedOut));
        }
    }
}
