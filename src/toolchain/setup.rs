//! Installs missing toolchains with apt. Nothing else in varplace installs anything.

use std::io::stderr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::machine::{QEMU_PACKAGE, qemu_version};
use crate::config::Target;
use crate::support::interrupt;

/// Where qemu goes when apt could install it only by removing something.
pub(super) const UNPACKED: &str = "/usr/local/lib/varplace/qemu";

/// Well-known cross compilers, with Debian's packages of each and of its C library.
const CROSS_COMPILERS: [(&str, &[&str]); 9] = [
    ("arm-none-eabi-gcc", &["gcc-arm-none-eabi", "libnewlib-arm-none-eabi"]),
    ("riscv64-unknown-elf-gcc", &["gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf"]),
    ("avr-gcc", &["gcc-avr", "avr-libc"]),
    ("xtensa-lx106-elf-gcc", &["gcc-xtensa-lx106"]),
    ("aarch64-linux-gnu-gcc", &["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"]),
    ("arm-linux-gnueabi-gcc", &["gcc-arm-linux-gnueabi", "libc6-dev-armel-cross"]),
    ("arm-linux-gnueabihf-gcc", &["gcc-arm-linux-gnueabihf", "libc6-dev-armhf-cross"]),
    ("i686-linux-gnu-gcc", &["gcc-i686-linux-gnu", "libc6-dev-i386-cross"]),
    ("riscv64-linux-gnu-gcc", &["gcc-riscv64-linux-gnu", "libc6-dev-riscv64-cross"]),
];

/// The packages that a broken target may lack: its own list, or else those of a cross compiler that is not on `PATH`.
fn packages_of(target: &Target) -> &'static [&'static str] {
    if !target.packages.is_empty() {
        return target.packages;
    }
    for (compiler, packages) in CROSS_COMPILERS {
        if target.command.iter().any(|word| word == compiler) && which::which(compiler).is_err() {
            return packages;
        }
    }
    &[]
}

/// The host's own gcc takes `-m32` and `-m64` only on x86-64, so on another host no package can help.
fn needs_another_host(target: &Target) -> bool {
    let is_x86 = target.command == ["gcc"] && target.flags.iter().any(|flag| flag == "-m32" || flag == "-m64");
    is_x86 && !cfg!(all(target_os = "linux", target_arch = "x86_64"))
}

/// How to get a target's compiler, as the end of a sentence that says that the target does not work.
pub(super) fn advice(target: &Target) -> Option<String> {
    let packages = packages_of(target).join(" ");
    if packages.is_empty() {
        None
    } else if needs_another_host(target) {
        Some("; it needs an x86-64 Linux host".into())
    } else if which::which("apt-get").is_ok() {
        Some(format!("; install {packages}, or run this command again with --setup"))
    } else {
        Some(format!("; install your system's equivalent of Debian's {packages}"))
    }
}

/// Installs what these targets lack, and qemu if one of them runs under it.
pub fn install_for(broken: &[&Target], needs_qemu: bool) -> Result<()> {
    let mut packages = Vec::new();
    for target in broken.iter().filter(|target| !needs_another_host(target)) {
        let missing = not_installed(packages_of(target));
        if missing.is_empty() {
            continue;
        }
        refresh_lists(&missing)?;
        // A package that this release has dropped, or that conflicts with another, must not stop the other targets.
        let together = [&packages[..], &missing].concat();
        match simulate(&[&["--no-remove"], &together[..]].concat()) {
            Ok(_) => packages = together,
            Err(error) => eprintln!("apt cannot install {} for {}: {error}", missing.join(" "), target.name),
        }
    }
    install(&packages)?;
    if needs_qemu && qemu_version().is_none() {
        refresh_lists(&[QEMU_PACKAGE])?;
        let plan = simulate(&[QEMU_PACKAGE])?;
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
    let missing = not_installed(packages);
    if missing.is_empty() {
        return Ok(());
    }
    refresh_lists(&missing)?;
    as_root(&[&["apt-get", "install", "--yes", "--no-remove", "--no-install-recommends"], &missing[..]].concat())
}

fn not_installed<'a>(packages: &[&'a str]) -> Vec<&'a str> {
    let is_installed = |package: &str| {
        output(Command::new("dpkg-query").args(["--show", "--showformat=${db:Status-Status}", package]))
            .is_ok_and(|status| status.starts_with("installed"))
    };
    packages.iter().copied().filter(|package| !is_installed(package)).collect()
}

/// What `apt-get install` would do with these arguments.
fn simulate(arguments: &[&str]) -> Result<String> {
    output(Command::new("apt-get").args(["install", "--simulate", "--no-install-recommends"]).args(arguments))
}

fn refresh_lists(wanted: &[&str]) -> Result<()> {
    static DONE: std::sync::Once = std::sync::Once::new();
    ensure!(
        which::which("apt-get").is_ok(),
        "there is no apt here, so install your system's equivalent of Debian's {} yourself",
        wanted.join(" ")
    );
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
