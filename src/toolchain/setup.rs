//! Installs missing toolchains with apt. Nothing else in varplace installs anything.

use std::io::stderr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::machine::{QEMU_PACKAGE, qemu_version};
use crate::config::Target;
use crate::model::ARM_TARGET;
use crate::support::interrupt;

/// Where qemu goes when apt could install it only by removing something.
pub(super) const UNPACKED: &str = "/usr/local/lib/varplace/qemu";

fn can_build_x86() -> bool {
    cfg!(all(target_os = "linux", target_arch = "x86_64"))
}

/// How to get a built-in target, as the end of a sentence that says that it does not work.
pub(super) fn advice(target: &Target) -> Option<String> {
    let packages = (!target.packages.is_empty()).then(|| target.packages.join(" "))?;
    Some(match target.name == ARM_TARGET || can_build_x86() {
        true if which::which("apt-get").is_ok() => format!("; install {packages}, or run `varplace doctor --setup`"),
        true => format!("; install your system's equivalent of Debian's {packages}"),
        false => {
            format!("; it needs an x86-64 Linux host, and here only {ARM_TARGET} and targets of your own can work")
        }
    })
}

/// Installs what these targets lack, and qemu if one of them runs under it.
pub fn install_for(broken: &[&Target], needs_qemu: bool) -> Result<()> {
    let possible = broken.iter().filter(|target| target.name == ARM_TARGET || can_build_x86());
    install(&possible.flat_map(|target| target.packages).copied().collect::<Vec<_>>())?;
    if needs_qemu && qemu_version().is_none() {
        refresh_lists(&[QEMU_PACKAGE])?;
        let plan =
            output(Command::new("apt-get").args(["install", "--simulate", "--no-install-recommends", QEMU_PACKAGE]))?;
        let packages =
            |action: &'static str| plan.lines().filter_map(move |line| line.strip_prefix(action)?.split(' ').next());
        match packages("Remv ").next() {
            None => install(&[QEMU_PACKAGE])?,
            Some(conflict) => unpack(&packages("Inst ").collect::<Vec<_>>(), conflict)?,
        }
    }
    Ok(())
}

/// Installs those of the packages that are missing, and removes nothing.
pub fn install(packages: &[&str]) -> Result<()> {
    let is_installed = |package: &str| {
        output(Command::new("dpkg-query").args(["--show", "--showformat=${db:Status-Status}", package]))
            .is_ok_and(|status| status.starts_with("installed"))
    };
    let missing: Vec<&str> = packages.iter().copied().filter(|package| !is_installed(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    refresh_lists(&missing)?;
    as_root(&[&["apt-get", "install", "--yes", "--no-remove", "--no-install-recommends"], &missing[..]].concat())
}

fn refresh_lists(wanted: &[&str]) -> Result<()> {
    static DONE: std::sync::Once = std::sync::Once::new();
    if which::which("apt-get").is_err() {
        let x86 = if can_build_x86() {
            "m64 needs gcc, m32 its 32-bit libraries, and "
        } else {
            "m64 and m32 cannot work on this host; "
        };
        bail!(
            "there is no apt here, so install your system's equivalent of Debian's {} yourself: {x86}{ARM_TARGET} needs arm-none-eabi-gcc with newlib",
            wanted.join(" ")
        );
    }
    // One dead repository fails the update, and need not stop the install.
    DONE.call_once(|| drop(as_root(&["apt-get", "update"])));
    Ok(())
}

fn unpack(packages: &[&str], conflict: &str) -> Result<()> {
    eprintln!("apt would remove {conflict} to install {QEMU_PACKAGE}, so a private copy goes to {UNPACKED}");
    let scratch = interrupt::scratch_folder()?;
    announce(
        Command::new("apt-get")
            .args(["download", "-o", "APT::Sandbox::User=root"])
            .args(packages)
            .current_dir(scratch.path()),
    )?;
    as_root(&["mkdir", "-p", UNPACKED])?;
    // The program itself comes last, so that a broken-off run does not look finished.
    let mut archives: Vec<String> =
        std::fs::read_dir(scratch.path())?.flatten().map(|entry| entry.path().to_string_lossy().into()).collect();
    archives.sort_by_key(|archive| archive.contains(QEMU_PACKAGE));
    archives.iter().try_for_each(|archive| as_root(&["dpkg-deb", "--extract", archive, UNPACKED]))?;
    qemu_version().map(drop).context("the unpacked qemu does not start")
}

fn as_root(words: &[&str]) -> Result<()> {
    let sudo = (!rustix::process::geteuid().is_root()).then_some("sudo");
    let mut words = sudo.into_iter().chain(["env", "DEBIAN_FRONTEND=noninteractive"]).chain(words.iter().copied());
    announce(Command::new(words.next().unwrap_or_default()).args(words))
}

/// Prints a command, then runs it. Standard output is kept for the report.
fn announce(command: &mut Command) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = crate::support::words::join(words.map(|word| word.to_string_lossy()), " ");
    eprintln!("running: {line}");
    let status = command.stdout(stderr()).status().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.env("LC_ALL", "C").stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
