//! One message about a place in a source, which every format renders in its own way.

use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::Out;
use crate::model::{Excerpt, Problem};
use crate::support::files::{self, WORKING_FOLDER};
use crate::support::words::{join, printable, printable_lines};

const MOST_OUTPUT_LINES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// A check did not pass.
    Failure,
    /// Something could not be checked.
    Error,
    Warning,
}

pub struct Diagnostic {
    pub severity: Severity,
    pub title: String,
    /// As users see it.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Where there is no excerpt to give one.
    pub column: Option<u32>,
    pub excerpt: Option<Box<Excerpt>>,
    /// For the marked part of the excerpt.
    pub label: Option<String>,
    /// As in `help: ...`.
    pub notes: Vec<(&'static str, String)>,
    /// Another program's own words.
    pub output: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, title: String) -> Self {
        Self {
            severity,
            title,
            file: None,
            line: None,
            column: None,
            excerpt: None,
            label: None,
            notes: Vec::new(),
            output: None,
        }
    }

    pub fn of_problem(problem: &Problem, severity: Severity) -> Self {
        Self {
            file: problem.file.as_ref().map(|file| files::shown(file.as_str())),
            line: problem.line,
            excerpt: problem.excerpt.clone(),
            notes: problem.help.iter().map(|help| ("help", help.clone())).collect(),
            output: problem.output.as_deref().map(shorten),
            ..Self::new(severity, problem.message.clone())
        }
    }

    /// Everything but the title and the position.
    pub fn details(&self) -> String {
        let notes = self.notes.iter().map(|(kind, text)| format!("{kind}: {text}"));
        join(self.label.iter().cloned().chain(self.output.clone()).chain(notes), "\n")
    }

    pub fn full_message(&self) -> String {
        format!("{}\n{}", self.title, self.details()).trim_end().into()
    }

    pub fn write(&self, out: &mut Out) -> io::Result<()> {
        let level = if self.severity == Severity::Warning { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.primary_title(printable_lines(&self.title)));
        let path = self.file.as_deref().map(printable);
        match (&self.excerpt, path) {
            (Some(excerpt), path) => {
                let part = |bytes: std::ops::Range<usize>| {
                    excerpt
                        .text
                        .get(bytes)
                        .unwrap_or_default()
                        .split('\n')
                        .map(|line: &str| join(line.split('\t').map(printable), "\t"))
                        .collect::<Vec<_>>()
                        .join("\n")
                };
                let (before, marked) = (part(0..excerpt.marked.start), part(excerpt.marked.clone()));
                let mark = AnnotationKind::Primary
                    .span(before.len()..before.len() + marked.len())
                    .label(self.label.as_deref().map(printable));
                let text = before + &marked + &part(excerpt.marked.end..excerpt.text.len());
                group = group.element(
                    Snippet::source(text)
                        .line_start(excerpt.first_line as usize)
                        .path(path)
                        .fold(false)
                        .annotation(mark),
                );
            }
            (None, Some(path)) if self.line.is_some() || !self.title.contains(&*path) => {
                group = group
                    .element(self.line.into_iter().fold(Origin::path(path), |origin, line| origin.line(line as usize)));
            }
            _ => {}
        }
        let label = self.label.iter().filter(|_| self.excerpt.is_none()).map(|label| ("note", label));
        for (kind, text) in label.chain(self.notes.iter().map(|(kind, text)| (*kind, text))) {
            group = group.element(Level::NOTE.with_name(kind).message(printable_lines(text)));
        }
        let renderer = if out.is_colored { Renderer::styled() } else { Renderer::plain() };
        writeln!(out, "{}", renderer.term_width(200).render(&[group]))?;
        self.output.iter().try_for_each(|output| writeln!(out, "{}", printable_lines(output)))?;
        writeln!(out)
    }
}

/// The start of a compiler's output, with paths as users see them.
fn shorten(output: &str) -> String {
    let prefix = format!("{}/", WORKING_FOLDER.display());
    let lines = output
        .lines()
        .take(MOST_OUTPUT_LINES)
        .map(|line| line.replace(&prefix, "").chars().take(400).collect::<String>());
    let more = output
        .lines()
        .count()
        .checked_sub(MOST_OUTPUT_LINES)
        .filter(|&more| more > 0)
        .map(|more| format!("... and {more} more lines"));
    join(lines.chain(more), "\n")
}
