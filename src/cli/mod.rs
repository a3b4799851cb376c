//! The command line: one short file for each command.

mod annotate;
mod book;
mod context;
mod diff;
mod doctor;
mod explain;
mod options;
mod session;
mod size;
mod verify;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::report::{Problems, to_stdout};
use crate::support::interrupt;

/// Checks comments that say where a C variable lives against what real compilers do.
///
/// Exit status: 0 all is well; 1 a check failed or is unknown, or something moved;
/// 2 something could not be checked.
#[derive(Parser)]
#[command(name = "varplace", bin_name = "varplace", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check the claims in C files, folders or Markdown, or against a built image
    Verify(verify::Verify),
    /// Show where everything is, and why; needs no claims
    Explain(explain::Explain),
    /// Add true claims to a source, and correct its false ones
    Annotate(annotate::Annotate),
    /// Account for every byte that size(1) counts
    Size(size::Size),
    /// Show what moved between two images, or when a compiler is swapped
    Diff(diff::Diff),
    /// Write the corpus as a static web site, if all its claims hold
    Book(book::Book),
    /// Show which toolchains work, and how to get the missing ones
    Doctor(doctor::Doctor),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Passed = 0,
    Failed = 1,
    NotChecked = 2,
}

impl Status {
    fn of(problems: &Problems, has_failures: bool) -> Self {
        match (&problems.errors[..], has_failures) {
            ([], false) => Self::Passed,
            ([], true) => Self::Failed,
            _ => Self::NotChecked,
        }
    }
}

/// Runs a command line, whose first word is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let command = Cli::parse_from(arguments).command;
    let result = interrupt::install().and_then(|()| dispatch(command));
    interrupt::remove_scratch();
    let status = result.unwrap_or_else(|error| {
        // There is nowhere left to report a failure to report.
        let _ = Problems::from_error(error).print();
        Status::NotChecked
    });
    ExitCode::from(status as u8)
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Verify(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Annotate(command) => command.run(),
        Command::Size(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Book(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "varplace", &mut script);
            to_stdout(|out| std::io::Write::write_all(out, &script)).map(|()| Status::Passed)
        }
    }
}
