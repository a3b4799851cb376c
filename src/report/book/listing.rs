//! A source file, highlighted from the lexer's own tokens.

use std::ops::Range;

use maud::{Markup, html};
use rustc_hash::FxHashSet;

use crate::claim::Comment;
use crate::support::words::{join, printable};
use crate::syntax::{Annotated, Source, TokenKind, is_declaration_word};

const STATEMENT_WORDS: [&str; 14] = [
    "if",
    "else",
    "for",
    "while",
    "do",
    "switch",
    "case",
    "default",
    "break",
    "continue",
    "return",
    "goto",
    "sizeof",
    "__attribute__",
];

/// The lines that a block takes in its Markdown file. Those that `--prose` added come after them.
pub fn lines_of_block(source: &Source) -> Option<Range<u32>> {
    let start = source.block_line?;
    Some(start..start + source.decode_as_written(0..source.code.text.len()).lines().count() as u32)
}

/// The ids of one example's lines. The blocks of a Markdown file share a page, and may share a header.
#[derive(Clone)]
pub struct LineIds {
    pub block: Option<Range<u32>>,
}

impl LineIds {
    /// `file` is an index in the survey.
    pub fn of(&self, file: usize, line: u32) -> String {
        match &self.block {
            Some(block) if file > 0 || !block.contains(&line) => format!("B{}F{file}L{line}", block.start),
            None if file > 0 => format!("F{file}L{line}"),
            _ => format!("L{line}"),
        }
    }
}

/// The lines of a file without its `lesson` comment, each followed by what `beside` has for it.
pub fn listing(
    file: &Annotated,
    lesson: Range<usize>,
    id: impl Fn(u32) -> String,
    beside: impl Fn(u32) -> Option<Markup>,
) -> Markup {
    let source = &file.source;
    let spans = classified(file, &lesson);
    let is_blank = |bytes: Range<usize>| {
        source.decode(bytes).trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').is_empty()
    };
    let is_only_lesson = |line: Range<usize>| {
        !lesson.is_empty()
            && line.end > lesson.start
            && is_blank(line.start.min(lesson.start)..lesson.start)
            && is_blank(lesson.end..line.end.max(lesson.end))
    };
    let lines = source.line_of(0)..=source.line_of(source.code.text.len().saturating_sub(1));
    // Past the first line of code after the lesson, no line needs looking at.
    let after_lesson = source.line_of(lesson.start)..=*lines.end();
    let resumes = after_lesson.skip(1).find(|&line| !is_only_lesson(source.line_span(line))).unwrap_or(u32::MAX);
    let includes = source.completion.iter().flat_map(|completion| completion.prelude.lines());
    let written = lines_of_block(source).unwrap_or(0..u32::MAX);
    html! {
        @for include in includes { div.line data-line="+" { code { span.directive { (include) } } } }
        @for line in lines.filter(|&line| line >= resumes || !is_only_lesson(source.line_span(line))) {
            div.line id=(id(line)) data-line={ @if written.contains(&line) { (line) } @else { "+" } } {
                @let text = highlighted(source, source.line_span(line), &spans);
                // An empty element would not be copied as a line.
                code { @if text.0.is_empty() { br; } @else { (text) } }
                @if let Some(markup) = beside(line) { div.verdicts lang="en" { (markup) } }
            }
        }
    }
}

/// Disjoint and sorted. The lesson has no class.
fn classified(file: &Annotated, lesson: &Range<usize>) -> Vec<(Range<usize>, Option<&'static str>)> {
    let (source, code) = (&file.source, &file.source.code);
    let checked =
        file.marks.iter().filter(|mark| matches!(mark.meaning, Comment::Claim { .. } | Comment::Directive(_)));
    let checked: FxHashSet<usize> = checked.map(|mark| mark.comment).collect();
    let comments = source.comments.iter().enumerate().map(|(index, comment)| {
        let class = if checked.contains(&index) { "claim" } else { "comment" };
        (comment.span.clone(), (comment.span != *lesson).then_some(class))
    });
    let tokens = code.tokens.iter().enumerate().filter_map(|(index, token)| {
        let class = match token.kind {
            TokenKind::String | TokenKind::Character => "string",
            TokenKind::Number => "number",
            TokenKind::Identifier if is_declaration_word(code.word(index)) => "keyword",
            TokenKind::Identifier if STATEMENT_WORDS.contains(&code.word(index)) => "keyword",
            _ => return None,
        };
        Some((token.span(), Some(class)))
    });
    let directives = source.preprocessor_lines.iter().map(|line| {
        let next = source.comments.partition_point(|comment| comment.span.start < line.start);
        let end = source.comments.get(next).map_or(line.end, |comment| comment.span.start.min(line.end));
        (line.start..end, Some("directive"))
    });
    let mut spans: Vec<_> = comments.chain(tokens).chain(directives).collect();
    spans.sort_by_key(|(span, _)| span.start);
    spans
}

fn highlighted(source: &Source, line: Range<usize>, spans: &[(Range<usize>, Option<&str>)]) -> Markup {
    let text = |bytes: Range<usize>| {
        let decoded = source.decode(bytes).replace(['\n', '\r', '\u{feff}'], "");
        join(decoded.split('\t').map(printable), "\t")
    };
    let first = spans.partition_point(|(span, _)| span.end <= line.start);
    let (mut parts, mut at) = (Vec::new(), line.start);
    for (span, class) in spans[first..].iter().take_while(|(span, _)| span.start < line.end) {
        let (start, end) = (span.start.max(at), span.end.clamp(at, line.end));
        let before = text(at..start);
        // A narrow screen has no room for the spaces that line claims up.
        let has_gap = *class == Some("claim") && !source.decode(line.start..start).trim().is_empty();
        let (before, gap) = before.split_at(if has_gap { before.trim_end().len() } else { before.len() });
        parts.push(html! {
            (before)
            @if !gap.is_empty() { span.gap { (gap) } }
            @if let Some(class) = class { span class=(class) { (text(start..end)) } }
        });
        at = end;
    }
    html! { @for part in parts { (part) } (text(at..line.end)) }
}
