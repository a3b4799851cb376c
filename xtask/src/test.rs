//! `cargo xtask test [--setup]`: formatting, lints, the tests, the corpus and the docs.

#[path = "../../tests/cli/book/chromium.rs"]
mod chromium;

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use varplace::internal::setup;

use crate::{debian, project_root, start, step};

/// What the tests need beyond the built-in targets and a browser.
const PACKAGES: [&str; 10] = [
    "binutils",
    "clang",
    "lld",
    "gcc-riscv64-unknown-elf",
    "picolibc-riscv64-unknown-elf",
    "gcc-avr",
    "avr-libc",
    "ccache",
    "cppcheck",
    "shellcheck",
];

const RUNTIME: &str = "src/probe/runtime";
const BOOK_SCRIPT: &str = "src/report/book/book.js";

pub fn run(arguments: &[String]) -> Result<()> {
    match arguments {
        [] => {}
        [flag] if flag == "--setup" => install()?,
        _ => bail!("usage: cargo xtask test [--setup]"),
    }
    step("cargo", &["fmt", "--all", "--check"])?;
    // Most linters use one core, as do the last tests of each kind, so they fill each other's gaps.
    let (tested, linted) = std::thread::scope(|scope| {
        let linting = scope.spawn(lint);
        (test(), linting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    if let (Err(error), Err(_)) = (&tested, &linted) {
        eprintln!("error: {error:#}");
    }
    linted.and(tested)
}

fn test() -> Result<()> {
    step("cargo", &["test", "--workspace", "--locked", "--no-fail-fast"])?;
    // With the tests' own binary and cache, the corpus is not compiled again.
    let binary = std::env::current_exe()?.with_file_name("varplace");
    let cache = binary.ancestors().nth(2).context("xtask is not in a target folder")?.join("tmp");
    let verify = ["verify", "--cache-dir", &cache.to_string_lossy()].map(String::from);
    for paths in [&[][..], &["README.md", "CONTRIBUTING.md", "docs"]] {
        let arguments: Vec<&str> = verify.iter().map(String::as_str).chain(paths.iter().copied()).collect();
        step(&binary.to_string_lossy(), &arguments)?;
    }
    Ok(())
}

/// Cargo's come last, as they wait for the build of the tests.
fn lint() -> Result<()> {
    lint_runtime()?;
    lint_book_script()?;
    quiet_step("shellcheck", &[".ci/run", "xtask/debian/enter.sh", "xtask/debian/chromium.sh"])?;
    quiet_step("cargo", &["clippy", "--workspace", "--all-targets", "--locked", "--", "-D", "warnings"])?;
    check_fuzz_targets()
}

/// [`step`], with its output held back for its error, so that this does not get lost among the tests' output.
fn quiet_step(program: &str, arguments: &[&str]) -> Result<()> {
    let output = start(program, arguments, Command::output)?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success(), "`{program} {}` failed:\n{stdout}{stderr}", arguments.join(" "));
    Ok(())
}

fn install() -> Result<()> {
    step("cargo", &["xtask", "doctor", "--setup"])?;
    setup::install(&PACKAGES)?;
    // Since binutils 2.44, gold is a package of its own.
    if which::which("ld.gold").is_err() {
        setup::install(&["binutils-gold"])?;
    }
    // One that npm installed may lie where the package would put its own.
    let eslint = ["eslint", "node-chalk", "node-strip-ansi", "node-text-table"];
    for (program, packages) in [("eslint", &eslint[..]), ("tsc", &["node-typescript"])] {
        if which::which(program).is_err() {
            setup::install(packages)?;
        }
    }
    if chromium::find().is_none() {
        install_browser()?;
    }
    for (command, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        step("cargo", &[command, "--version"]).or_else(|_| step("rustup", &["component", "add", component]))?;
    }
    Ok(())
}

/// Ubuntu has Chromium only as a snap, so every system but Debian gets a private copy of Debian's.
fn install_browser() -> Result<()> {
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    if release.lines().any(|line| line == "ID=debian") {
        return setup::install(&["chromium"]);
    }
    let root = chromium::PRIVATE_ROOT;
    debian::run_inside(root, &["xtask/debian/chromium.sh"], &["sh", "chromium.sh", root])
}

/// Fuzzing needs a nightly compiler, but a stable one shows that the targets still compile.
fn check_fuzz_targets() -> Result<()> {
    // Starting from the workspace's versions lets cargo reuse what it has checked already.
    std::fs::copy(project_root().join("Cargo.lock"), project_root().join("fuzz/Cargo.lock"))?;
    quiet_step(
        "cargo",
        &["check", "--manifest-path", "fuzz/Cargo.toml", "--no-default-features", "--target-dir", "target"],
    )
}

fn lint_book_script() -> Result<()> {
    // Only Debian's own Node.js looks for modules where Debian keeps them. ESLint 9 must be told to read .eslintrc.json.
    let variables = ["NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs", "ESLINT_USE_FLAT_CONFIG=false"];
    quiet_step("env", &[&variables[..], &["eslint", "--max-warnings", "0", BOOK_SCRIPT]].concat())?;
    quiet_step("tsc", &["--project", "src/report/book/jsconfig.json"])
}

/// The C that is linked into users' programs. A file whose name starts with a platform's is only for that platform.
fn lint_runtime() -> Result<()> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(project_root().join(RUNTIME)).context(RUNTIME)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    let compilers: [(&str, &[&str], &str); 2] =
        [("gcc", &[], "board"), ("arm-none-eabi-gcc", &["-mcpu=cortex-m0", "-mthumb"], "linux")];
    for (compiler, flags, other_platform) in compilers {
        let sources = names.iter().filter(|name| name.ends_with(".c") && !name.starts_with(other_platform));
        let paths: Vec<String> = sources.map(|name| format!("{RUNTIME}/{name}")).collect();
        let mut arguments = [flags, &["-fsyntax-only", "-Wall", "-Wextra", "-Werror"]].concat();
        arguments.extend(paths.iter().map(String::as_str));
        quiet_step(compiler, &arguments)?;
    }
    // Newer versions cannot parse a variable that is tied to a register, and count a note on their own limits as an error.
    let for_any_version = ["-D__asm__(name)=", "--force", "--suppress=normalCheckLevelMaxBranches"];
    let checks = ["--quiet", "--error-exitcode=1", "--enable=warning,portability", RUNTIME];
    quiet_step("cppcheck", &[&for_any_version[..], &checks].concat())
}
