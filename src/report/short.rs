//! `file:line:column: error: message`, the form of a compiler's errors, which editors and build logs know.

use std::io::{self, Write};

use super::{Diagnostic, Out, Problems, Severity};
use crate::support::words::{join, printable};

/// Each warning and error on its own: an editor marks the files one by one.
pub fn problems(out: &mut Out, problems: &Problems) -> io::Result<()> {
    for (list, severity) in [(&problems.warnings, Severity::Warning), (&problems.errors, Severity::Error)] {
        list.iter().try_for_each(|problem| write(out, &Diagnostic::of_problem(problem, severity)))?;
    }
    Ok(())
}

/// One line, and then any that a compiler or a linker wrote, without their quotations of the source.
pub fn write(out: &mut Out, diagnostic: &Diagnostic) -> io::Result<()> {
    let position = match &diagnostic.excerpt {
        Some(excerpt) => excerpt.position,
        None => (diagnostic.line.unwrap_or(1), diagnostic.column.unwrap_or(1)),
    };
    let notes = diagnostic.notes.iter().map(|(kind, text)| format!("{kind}: {text}"));
    let message = join([diagnostic.title.clone()].into_iter().chain(diagnostic.label.clone()).chain(notes), "; ");
    let kind = if diagnostic.severity == Severity::Warning { "warning" } else { "error" };
    line(out, diagnostic.file.as_deref().map(|file| (file, position)), kind, &message)?;
    let mut output = diagnostic.output.iter().flat_map(|output| output.lines());
    output.try_for_each(|line| if is_quotation(line) { Ok(()) } else { writeln!(out, "{}", printable(line)) })
}

/// What belongs to no file is given to `varplace`, as a compiler's driver does.
pub fn line(out: &mut Out, spot: Option<(&str, (u32, u32))>, kind: &str, message: &str) -> io::Result<()> {
    let spot = spot.map_or("varplace".into(), |(file, (line, column))| format!("{file}:{}:{column}", line.max(1)));
    writeln!(out, "{}: {kind}: {}", printable(&spot), printable(&join(message.lines().map(str::trim), " ")))
}

/// gcc and clang set source lines and their carets after a margin, as in `    3 | int x`.
fn is_quotation(line: &str) -> bool {
    line.trim_start_matches(|c: char| c == ' ' || c == '+' || c.is_ascii_digit()).starts_with('|')
}
