//! One short error for a failure that many files share, as when a linker is at fault and none of the sources.

use super::{Diagnostic, Severity};
use crate::model::Problem;
use crate::support::files::shown;
use crate::support::groups::{distinct, group_by};
use crate::support::words::{count_of, join};

const FEWEST_FILES: usize = 3;
const MOST_LINES_QUOTED: usize = 6;

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    /// What failed, and the tool's reason.
    Shared(&'a str, String),
    /// It is shown as it is.
    Alone(usize),
}

pub fn diagnostics(errors: &[Problem]) -> Vec<Diagnostic> {
    let key = |(index, error)| (shared_key(error).unwrap_or(Key::Alone(index)), error);
    let mut diagnostics = Vec::new();
    for (_, alike) in group_by(errors.iter().enumerate().map(key)) {
        let spot = |error: &&Problem| {
            Some(shown(error.file.as_deref()?) + &error.line.map(|line| format!(":{line}")).unwrap_or_default())
        };
        let spots = distinct(alike.iter().filter_map(spot));
        if spots.len() < FEWEST_FILES {
            diagnostics.extend(alike.into_iter().map(|error| Diagnostic::of_problem(error, Severity::Error)));
            continue;
        }
        let output = alike[0].output.as_deref().unwrap_or_default();
        let has_same_cells = alike.iter().all(|error| error.message == alike[0].message);
        let what = if has_same_cells { &alike[0].message } else { without_cells(&alike[0].message) };
        let merged = Problem {
            output: Some(join(output.lines().take(MOST_LINES_QUOTED), "\n")),
            help: alike[0].help.clone(),
            ..Problem::new(format!(
                "{what}, in {}; this is the start of the first one's error",
                count_of(spots.len(), "file")
            ))
        };
        let mut diagnostic = Diagnostic::of_problem(&merged, Severity::Error);
        diagnostic.notes.insert(0, ("files", join(spots, ", ")));
        diagnostics.push(diagnostic);
    }
    diagnostics
}

fn without_cells(message: &str) -> &str {
    message.split(" (").next().unwrap_or(message)
}

/// The tool's reason is the compiler's first error, or else the linker's last words, without the names of files.
fn shared_key(error: &Problem) -> Option<Key<'_>> {
    let is_from_driver = |line: &&str| line.starts_with("collect2") || line.contains("linker command failed");
    let mut lines = error.output.as_deref()?.lines().filter(|line| !is_from_driver(line));
    let reason = match lines.clone().find_map(|line| line.split_once("error: ")) {
        Some((_, reason)) => reason,
        None => lines.next_back()?.rsplit(": ").next()?,
    };
    let words = reason.split(' ').filter(|word| !word.contains(".o") && !word.contains('/'));
    Some(Key::Shared(without_cells(&error.message), join(words, " ")))
}
