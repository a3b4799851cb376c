//! `cargo xtask debian`: the corpus on a minimal Debian 13, whose compilers may be newer than the host's.

use anyhow::{Context, Result, ensure};
use varplace::internal::setup;

use crate::step;

/// Kept between runs. It belongs to root, so in `target/` it would make `cargo clean` fail.
const ROOT: &str = "/var/cache/varplace/debian-13";

/// Runs the README's first command there, with this very program, which is also `varplace`.
pub fn run(arguments: &[String]) -> Result<()> {
    ensure!(arguments.is_empty(), "usage: cargo xtask debian");
    let program = std::env::current_exe()?;
    let program = program.to_str().context("the path of xtask is not UTF-8")?;
    run_inside(ROOT, &[program, "varplace.toml", "corpus", "snapshots"], &["./xtask", "verify", "--setup"])
}

/// Runs a command as root, beside copies of `files`, in the Debian 13 system in `root`. Makes the system if need be.
pub fn run_inside(root: &str, files: &[&str], command: &[&str]) -> Result<()> {
    setup::install(&["debootstrap", "debian-archive-keyring"])?;
    let words = [&["unshare", "--mount", "sh", "xtask/debian/enter.sh", root], files, &["--"], command].concat();
    if rustix::process::geteuid().is_root() { step(words[0], &words[1..]) } else { step("sudo", &words) }
}
