//! `cargo xtask COMMAND` is `varplace COMMAND`, plus the maintainers' own commands.

mod bench;
mod debian;
mod test;

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    let result = match arguments.split_first() {
        Some((command, rest)) if command == "test" => test::run(rest),
        Some((command, rest)) if command == "bench" => bench::run(rest),
        Some((command, rest)) if command == "debian" => debian::run(rest),
        _ => return varplace::run(std::env::args_os()),
    };
    varplace::internal::remove_scratch();
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

/// Prints a command, and runs it in the project's root. It must succeed.
fn step(program: &str, arguments: &[&str]) -> Result<()> {
    ensure!(start(program, arguments, Command::status)?.success(), "`{program} {}` failed", arguments.join(" "));
    Ok(())
}

fn start<T>(program: &str, arguments: &[&str], run: fn(&mut Command) -> std::io::Result<T>) -> Result<T> {
    eprintln!("running: {program} {}", arguments.join(" "));
    run(Command::new(program).args(arguments).current_dir(project_root()))
        .with_context(|| format!("cannot start {program}; --setup installs it"))
}
