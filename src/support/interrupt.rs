//! What must not outlive varplace: child process groups and the scratch folder.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;

/// Held for reading by steps that must finish, and for writing by the final clean-up.
static GATE: RwLock<()> = RwLock::new(());
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
static SCRATCH: Mutex<Option<PathBuf>> = Mutex::new(None);

/// On Ctrl-C, a hang-up or a kill: cleans up, then dies of that signal.
pub fn install() -> Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _closed = GATE.write();
            for &group in lock(&GROUPS).iter() {
                let _ = kill_process_group(group, Signal::KILL);
            }
            remove_scratch();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// Holds an interruption back until the guard drops. Once one has begun, this never returns.
pub fn defer() -> RwLockReadGuard<'static, ()> {
    GATE.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn watch_group(group: Pid) {
    lock(&GROUPS).push(group);
}

pub fn forget_group(group: Pid) {
    lock(&GROUPS).retain(|&other| other != group);
}

/// A new folder inside this run's scratch folder.
pub fn scratch_folder() -> Result<TempDir> {
    let _uninterrupted = defer();
    let make = || {
        let root = match &mut *lock(&SCRATCH) {
            Some(root) => root.clone(),
            unset => unset.insert(TempDir::with_prefix("varplace-")?.keep().canonicalize()?).clone(),
        };
        TempDir::with_prefix_in("", root)
    };
    make().context("cannot make a scratch folder; check TMPDIR and the free disk space")
}

/// The one of [`scratch_folder`]'s folders that a path lies in.
pub fn scratch_folder_of(path: &Path) -> Option<PathBuf> {
    let root = lock(&SCRATCH);
    let root = root.as_ref()?;
    Some(root.join(path.strip_prefix(root).ok()?.components().next()?))
}

/// Whether the disk of the scratch folder is some way from full.
pub fn scratch_has_room() -> bool {
    let Some(Ok(disk)) = lock(&SCRATCH).clone().map(rustix::fs::statvfs) else { return false };
    // A file system that makes inodes on demand reports none.
    disk.f_bavail.saturating_mul(disk.f_frsize) >= 16 << 20 && (disk.f_files == 0 || disk.f_favail >= 100)
}

/// Removes the scratch folder and all that killed programs left running from it.
pub fn remove_scratch() {
    let Some(root) = lock(&SCRATCH).take() else { return };
    end_programs_from(&root);
    // A process that was just killed can still finish creating a file.
    for _ in 0..50 {
        if std::fs::remove_dir_all(&root).is_ok() || !root.exists() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// Kills programs built in `folder` that left their process group, as a daemon does.
pub fn end_programs_from(folder: &Path) {
    for _ in 0..100 {
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let strays = processes.filter_map(|entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            entry.path().join("exe").read_link().ok()?.starts_with(folder).then_some(pid)
        });
        let strays: Vec<Pid> = strays.collect();
        if strays.is_empty() {
            return;
        }
        for stray in strays {
            let _ = rustix::process::kill_process(stray, Signal::KILL);
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

/// Locks a mutex whose data stays valid even if another thread panicked.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
