//! `cargo xtask test [--setup]`: everything that CI checks.

use anyhow::{Result, bail};
use varplace::toolchain::setup;

use crate::step;

/// What the tests need beyond the built-in targets.
const PACKAGES: [&str; 6] = ["binutils", "clang", "lld", "gcc-riscv64-unknown-elf", "chromium", "cppcheck"];

const RUNTIME: &str = "src/probe/runtime";

pub fn run(arguments: &[String]) -> Result<()> {
    match arguments {
        [] => {}
        [flag] if flag == "--setup" => install()?,
        _ => bail!("usage: cargo xtask test [--setup]"),
    }
    step("cargo", &["fmt", "--all", "--check"])?;
    step("cargo", &["clippy", "--workspace", "--all-targets", "--locked", "--", "-D", "warnings"])?;
    lint_runtime()?;
    step("cargo", &["test", "--workspace", "--locked", "--no-fail-fast"])?;
    step("cargo", &["xtask", "verify"])?;
    step("cargo", &["xtask", "verify", "README.md", "CONTRIBUTING.md", "docs"])
}

fn install() -> Result<()> {
    step("cargo", &["xtask", "doctor", "--setup"])?;
    setup::install(&PACKAGES)?;
    for (command, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        step("cargo", &[command, "--version"]).or_else(|_| step("rustup", &["component", "add", component]))?;
    }
    Ok(())
}

/// The C that is linked into users' programs.
fn lint_runtime() -> Result<()> {
    let compilers: [(&str, &[&str], &str); 2] =
        [("gcc", &[], "linux"), ("arm-none-eabi-gcc", &["-mcpu=cortex-m0", "-mthumb"], "board")];
    for (compiler, flags, platform) in compilers {
        let files = [platform, "heap", "probe", "measure"].map(|name| format!("{RUNTIME}/{name}.c"));
        step(
            compiler,
            &[flags, &["-fsyntax-only", "-Wall", "-Wextra", "-Werror"], &files.each_ref().map(String::as_str)].concat(),
        )?;
    }
    step("cppcheck", &["--quiet", "--error-exitcode=1", "--enable=warning,portability", RUNTIME])
}
