//! `verify --watch`.
//!
//! Editors save in many ways: in place, by renaming a draft, or by moving the old file aside. So no event is
//! interpreted. An event only says when to look, and a check starts if the files differ from the last look.

mod inputs;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use notify::{ErrorKind, RecommendedWatcher, RecursiveMode, Watcher as _};

pub use self::inputs::Inputs;
use crate::report::to_stderr;
use crate::support::files::shown;
use crate::support::interrupt;
use crate::support::words::printable;

/// A save is taken to be complete after this long without an event.
const QUIET: Duration = Duration::from_millis(10);
/// A linker takes longer, and writes the map after the image.
const QUIET_AFTER_LINKING: Duration = Duration::from_millis(200);
/// A log that is written beside the sources may never be quiet.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Tells one version of a file from another.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    /// Unlike the time of modification, no program can set this back.
    changed: SystemTime,
}

/// The inputs that exist.
type Stamps = BTreeMap<PathBuf, Stamp>;

/// Checks, and again after each change of the inputs. A check adds those that it comes to know.
pub fn watch(mut inputs: Inputs, mut check: impl FnMut(&mut Inputs) -> Result<()>) -> Result<Infallible> {
    let mut watcher = Watcher::new().context("cannot watch files")?;
    let quiet = if inputs.has_image { QUIET_AFTER_LINKING } else { QUIET };
    let mut before = watcher.look(&inputs)?;
    loop {
        let (started, known) = (SystemTime::now(), inputs.clone());
        check(&mut inputs)?;
        interrupt::remove_scratch();
        inputs.follow_includes();
        inputs.follow_flag_files();
        // What the check came to know is as it read it, unless it was saved meanwhile.
        let mut learnt = watcher.look(&inputs)?;
        let of_known = watcher.look(&known)?;
        learnt.retain(|path, stamp| stamp.changed < started && !of_known.contains_key(path));
        before.extend(learnt);
        say("watching for changes; Ctrl-C ends")?;
        loop {
            watcher.settle(quiet);
            let now = watcher.look(&inputs)?;
            if let Some(path) = now.keys().chain(before.keys()).find(|path| now.get(*path) != before.get(*path)) {
                say(&format!("\nchecking again, as {} changed", printable(&shown(path))))?;
                before = now;
                break;
            }
            watcher.events.recv().context("cannot watch files any longer")?;
        }
    }
}

fn say(line: &str) -> Result<()> {
    to_stderr(|out| writeln!(out, "{line}"))
}

struct Watcher {
    system: RecommendedWatcher,
    events: Receiver<()>,
}

impl Watcher {
    fn new() -> notify::Result<Self> {
        let (sender, events) = channel();
        // After an error, such as lost events, there is all the more reason to look.
        let system = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.send(());
            }
        })?;
        Ok(Self { system, events })
    }

    fn settle(&self, quiet: Duration) {
        let started = Instant::now();
        while started.elapsed() < LONGEST_WAIT && self.events.recv_timeout(quiet).is_ok() {}
    }

    /// Any change after this brings an event.
    fn look(&mut self, inputs: &Inputs) -> Result<Stamps> {
        let mut listing = inputs.list();
        loop {
            // Folders, since a watch on a file ends when it is replaced. And anew, since a folder may be replaced too.
            listing.folders.iter().try_for_each(|folder| self.add(folder))?;
            let watched = std::mem::replace(&mut listing, inputs.list()).folders;
            if listing.folders == watched {
                return Ok(listing.files.into_iter().filter_map(|path| Some((path.clone(), stamp(&path)?))).collect());
            }
        }
    }

    /// A folder that is gone or unreadable is for the check to report.
    fn add(&mut self, folder: &Path) -> Result<()> {
        match self.system.watch(folder, RecursiveMode::NonRecursive) {
            Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => anyhow::bail!(
                "cannot watch {}: the system allows no more; name fewer folders, or raise fs.inotify.max_user_watches",
                shown(folder)
            ),
            _ => Ok(()),
        }
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok().filter(|file| !file.is_dir())?;
    let changed = Duration::new(file.ctime().try_into().unwrap_or(0), file.ctime_nsec() as u32);
    Some(Stamp { inode: file.ino(), size: file.size(), changed: SystemTime::UNIX_EPOCH + changed })
}
