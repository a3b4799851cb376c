//! What the layout of lines tells about a comment that stands alone.

use crate::syntax::{Anchor, Source};

/// How far to look for the ends of a run of lines.
const LONGEST_RUN: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Comment,
    Code,
    /// Blank, a brace, a function header or a preprocessor line.
    Boundary,
}

pub fn first_line(source: &Source, comment: usize) -> u32 {
    source.line_of(source.comments[comment].span.start)
}

pub fn last_line(source: &Source, comment: usize) -> u32 {
    source.line_of(source.comments[comment].span.end - 1)
}

/// The text before a comment on its line.
fn lead(source: &Source, comment: usize) -> &[u8] {
    &source.code.text[source.line_span(first_line(source, comment)).start..source.comments[comment].span.start]
}

fn width(text: &[u8]) -> usize {
    text.iter().fold(0, |width, &byte| if byte == b'\t' { width / 4 * 4 + 4 } else { width + 1 })
}

fn indent(text: &[u8]) -> usize {
    width(&text[..text.len() - text.trim_ascii_start().len()])
}

pub fn stands_alone(source: &Source, comment: usize) -> bool {
    lead(source, comment).trim_ascii().is_empty() && code_on(source, last_line(source, comment)).is_none()
}

/// Whether a comment is the next line of the one before it.
pub fn continues(source: &Source, comment: usize) -> bool {
    let Some(previous) = comment.checked_sub(1) else { return false };
    if first_line(source, comment) != last_line(source, previous) + 1 || !stands_alone(source, comment) {
        return false;
    }
    let (own, earlier) = (width(lead(source, comment)), lead(source, previous));
    // Under a trailing comment it is set further in than any nested code would be.
    if stands_alone(source, previous) { own + 4 > width(earlier) } else { own > indent(earlier) + 4 }
}

/// The statements that end on a line, unless that line opens a block.
pub fn code_on(source: &Source, line: u32) -> Option<Anchor> {
    let statements = source.statements_in(source.line_span(line));
    let last = statements.clone().last()?;
    let is_whole = source.last_line(last) == line && !source.statements[last].is_function();
    is_whole.then_some(Anchor::Code { statements, share: None, above: true })
}

fn kind(source: &Source, line: u32) -> Line {
    let text = source.code.text[source.line_span(line)].trim_ascii_start();
    match code_on(source, line) {
        Some(_) => Line::Code,
        None if text.starts_with(b"//") || text.starts_with(b"/*") || text.starts_with(b"*") => Line::Comment,
        None => Line::Boundary,
    }
}

/// Whether the run of lines around a comment starts with a comment, and whether it ends with one.
pub fn comments_at_ends(source: &Source, comment: usize) -> (bool, bool) {
    let line = first_line(source, comment);
    let ends_in_comment = |lines: &mut dyn Iterator<Item = u32>| {
        let kinds = lines.take(LONGEST_RUN).map(|line| kind(source, line));
        kinds.take_while(|&kind| kind != Line::Boundary).last() == Some(Line::Comment)
    };
    (ends_in_comment(&mut (1..=line).rev()), ends_in_comment(&mut (line..)))
}
