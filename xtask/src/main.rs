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

/// Prints a command, and runs it in the project's root.
fn step(program: &str, arguments: &[&str]) -> Result<()> {
    let line = format!("{program} {}", arguments.join(" "));
    eprintln!("running: {line}");
    let status = Command::new(program).args(arguments).current_dir(project_root()).status();
    ensure!(
        status.with_context(|| format!("cannot start {program}; --setup installs it"))?.success(),
        "`{line}` failed"
    );
    Ok(())
}
