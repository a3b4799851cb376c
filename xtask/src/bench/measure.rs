//! What one run of a command costs.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// Processor time and peak memory of the process itself, without its children.
    pub own_seconds: f64,
    pub peak_megabytes: f64,
}

/// `line` is split at spaces.
pub fn command(folder: &Path, program: impl AsRef<std::ffi::OsStr>, line: &str) -> Command {
    let mut command = Command::new(program);
    command.args(line.split_whitespace()).current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null());
    command
}

/// The command must succeed: a failing one may have skipped its work.
pub fn measure(mut command: Command) -> Result<Cost> {
    let started = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}; --setup installs it"))?;
    let read = |name: &str| std::fs::read_to_string(format!("/proc/{}/{name}", child.id())).unwrap_or_default();
    let has_exited = AtomicBool::new(false);
    let (seconds, peak_kilobytes) = std::thread::scope(|scope| {
        let sampler = scope.spawn(|| {
            let mut peak = 0.0;
            while !has_exited.load(Ordering::Relaxed) {
                let status = read("status");
                peak = status
                    .split_once("VmHWM:")
                    .and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok())
                    .unwrap_or(peak);
                std::thread::sleep(Duration::from_millis(10));
            }
            peak
        });
        // Not reaped yet, so that its processor time can still be read.
        let _ = waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        let seconds = started.elapsed().as_secs_f64();
        has_exited.store(true, Ordering::Relaxed);
        (seconds, sampler.join().unwrap_or(0.0))
    });
    // utime and stime, fields 14 and 15 in proc(5).
    let ticks: f64 = read("stat")
        .rsplit(')')
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .skip(11)
        .take(2)
        .flat_map(str::parse::<f64>)
        .sum();
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok(Cost {
        seconds,
        own_seconds: ticks / rustix::param::clock_ticks_per_second() as f64,
        peak_megabytes: peak_kilobytes / 1000.0,
    })
}

/// The median of a few runs, by time.
pub fn median(runs: usize, mut run: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    let mut costs = (0..runs).map(|_| run()).collect::<Result<Vec<_>>>()?;
    costs.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
    Ok(costs[runs / 2])
}
