//! Finds a browser for the book's tests. `cargo xtask test --setup` uses this file too, to see if one is missing.

use std::path::{Path, PathBuf};

/// Where `--setup` puts Debian's Chromium on a system that has no package of it, such as Ubuntu.
pub const PRIVATE_ROOT: &str = "/var/cache/varplace/chromium";

const NAMES: [&str; 5] = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];

/// The first Chromium or Chrome on `PATH` that is no snap, or else the private copy.
pub fn find() -> Option<PathBuf> {
    let mut installed = NAMES.into_iter().filter_map(|name| which::which_all(name).ok()).flatten();
    installed.find(|program| !is_snap(program)).or_else(|| which::which(Path::new(PRIVATE_ROOT).join("chromium")).ok())
}

/// A snap has a `/tmp` of its own, so it cannot open the tests' pages. It is started by a link to `snap`, or by a
/// script that calls such a link.
fn is_snap(program: &Path) -> bool {
    program.canonicalize().is_ok_and(|file| file.ends_with("snap"))
        || std::fs::read_to_string(program).is_ok_and(|script| script.contains("/snap/bin/"))
}
