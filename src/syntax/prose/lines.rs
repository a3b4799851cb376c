//! What the layout of lines tells about a comment that stands alone.

use crate::claim::prose::Side;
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

/// Whether a comment is the next line of the one before it.
pub fn continues(source: &Source, comment: usize) -> bool {
    let Some(previous) = comment.checked_sub(1) else { return false };
    if first_line(source, comment) != last_line(source, previous) + 1 || !source.stands_alone(comment) {
        return false;
    }
    let own = source.column_of(source.comments[comment].span.start);
    let earlier = source.column_of(source.comments[previous].span.start);
    // Under a trailing comment it is set further in than any nested code would be.
    let is_beyond_code = |line: u32| own > source.indent_of(line) + 4;
    match source.stands_alone(previous) {
        true => own + 4 > earlier || is_beyond_code(last_line(source, comment) + 1),
        false => is_beyond_code(first_line(source, previous)),
    }
}

/// The statements that end on a line, unless that line opens a block.
pub fn code_on(source: &Source, line: u32) -> Option<Anchor> {
    let statements = source.as_written(source.statements_in(source.line_span(line)));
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

/// The comment that ends a line of code.
pub fn trailing_comment(source: &Source, line: u32) -> Option<usize> {
    let span = source.line_span(line);
    let last = source.comments.partition_point(|comment| comment.span.start < span.end).checked_sub(1)?;
    (source.comments[last].span.start >= span.start).then_some(last)
}

/// The further lines of code on one side of some statements, up to a blank line, a brace or a comment on its own line.
pub fn group(source: &Source, anchor: &Anchor, side: Side) -> impl Iterator<Item = Anchor> {
    let next = move |anchor: &Anchor| {
        let statements = anchor.statements();
        let later = if side == Side::Below { statements.end } else { statements.start };
        let earlier = later.checked_sub(1)?;
        let is_adjacent = source.statements.get(later)?.tokens.start == source.statements[earlier].tokens.end
            && source.first_line(later) == source.last_line(earlier) + 1;
        code_on(source, source.last_line(if side == Side::Below { later } else { earlier })).filter(|_| is_adjacent)
    };
    std::iter::successors(next(anchor), next)
}
