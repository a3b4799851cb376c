//! Takes out of a block what its author never meant a C compiler to see. Every line keeps its number.

use std::ops::Range;

use anyhow::Result;

use super::slips::{with_mended_lines, with_semicolons};
use crate::support::groups::distinct;
use crate::support::words::join;
use crate::syntax::prose::trailing_comment;
use crate::syntax::{Source, TokenKind};

/// Typed with a Chinese keyboard, or copied from a web page.
const WIDE_MARKS: [(&str, u8); 6] =
    [("；", b';'), ("，", b','), ("（", b'('), ("）", b')'), ("\u{3000}", b' '), ("\u{a0}", b' ')];
/// Lines for C++ or for Windows that decide no place.
const FOREIGN_LINES: [&str; 6] =
    ["system(\"pause\")", "#include <iostream>", "#include<iostream>", "using namespace std", "cout", "std::cout"];
/// A comment with one of these marks a line that is there to be refused.
const REFUSALS: [&str; 6] = ["error", "illegal", "not allowed", "报错", "错误", "非法"];

pub fn tidied(source: &Source, steps: &mut Vec<String>) -> Result<Source> {
    // Statements are found only once the marks are C's.
    let source = source.with_text(with_plain_marks(source, steps))?;
    let source = source.with_text(with_mended_lines(&source, steps))?;
    let source = source.with_text(with_semicolons(&source, steps))?;
    let mut text = source.code.text.clone();
    let lines = source.line_of(0)..=source.line_of(text.len());
    let is_text = text_bytes(&source);
    let has_sentences = (0..text.len()).any(|at| !text[at].is_ascii() && !is_text[at]);
    let unwanted = |line| unmeant(&source, line).or(sentence(&source, line, &is_text).filter(|_| has_sentences));
    let left_out: Vec<_> = lines.filter_map(|line| Some((line, unwanted(line)?))).collect();
    left_out.iter().for_each(|(_, bytes)| replace(&mut text[bytes.clone()], b';'));
    tell(steps, "left out", left_out.iter().map(|(line, _)| *line));
    if let Some(start) = pasted_output(&source) {
        text[start..].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        steps.push(format!("left out the text from line {} on", source.line_of(start)));
    }
    source.with_text(text)
}

fn replace(bytes: &mut [u8], mark: u8) {
    bytes.fill(b' ');
    bytes[0] = mark;
}

pub fn tell(steps: &mut Vec<String>, step: &str, lines: impl IntoIterator<Item = u32>) {
    let lines = distinct(lines);
    let noun = if lines.len() > 1 { "lines" } else { "line" };
    steps.extend((!lines.is_empty()).then(|| format!("{step} {noun} {}", join(&lines, ", "))));
}

/// The text with ASCII for each wide mark, and without the dots that stand for more code.
fn with_plain_marks(source: &Source, steps: &mut Vec<String>) -> Vec<u8> {
    let (mut text, is_text) = (source.code.text.clone(), text_bytes(source));
    let (mut narrowed, mut dotted) = (Vec::new(), Vec::new());
    for at in (0..text.len()).filter(|&at| !is_text[at]) {
        let (before, rest) = text.split_at_mut(at);
        if let Some((wide, mark)) = WIDE_MARKS.iter().find(|(wide, _)| rest.starts_with(wide.as_bytes())) {
            replace(&mut rest[..wide.len()], *mark);
            narrowed.push(source.line_of(at));
        } else if (rest.starts_with(b"...") || rest.starts_with("…".as_bytes()))
            && before.iter().rfind(|byte| !b" \t".contains(byte)).is_none_or(|last| b"{};\n".contains(last))
        {
            let dots = rest.iter().take_while(|byte| ".…".as_bytes().contains(byte)).count();
            // At the end of a list of parameters, three dots are C.
            if !rest[dots..].trim_ascii_start().starts_with(b")") {
                rest[..dots].fill(b' ');
                dotted.push(source.line_of(at));
            }
        }
    }
    tell(steps, "replaced wide characters on", narrowed);
    tell(steps, "left out the dots on", dotted);
    text
}

/// For each byte, whether it lies in a comment or a literal.
pub fn text_bytes(source: &Source) -> Vec<bool> {
    let (code, mut is_text) = (&source.code, vec![false; source.code.text.len()]);
    let is_literal = |&token: &usize| code.kind(token) == Some(TokenKind::String) || code.word(token).ends_with('\'');
    let literals = (0..code.tokens.len()).filter(is_literal).map(|token| code.span(&(token..token + 1)));
    let comments = source.comments.iter().map(|comment| comment.span.clone());
    comments
        .chain(literals)
        .chain(source.preprocessor_lines.iter().cloned())
        .for_each(|bytes| is_text[bytes].fill(true));
    is_text
}

/// The bytes of a line that is foreign to C on Linux, or an assignment that its comment calls an error.
fn unmeant(source: &Source, line: u32) -> Option<Range<usize>> {
    let (code, span) = (&source.code, source.line_span(line));
    let text = source.decode(span.clone());
    let is_unmeant = match trailing_comment(source, line) {
        None => {
            FOREIGN_LINES.iter().any(|start| text.trim_start().starts_with(start))
                && text.trim_end().ends_with([';', '>'])
        }
        Some(comment) => {
            let statements = source.statements_in(span.clone());
            let is_assignment = statements.len() == 1 && {
                let first = source.statements[statements.start].tokens.start;
                source.first_line(statements.start) == source.last_line(statements.start)
                    && source.offset_of(first) == span.end - text.trim_start().len()
                    && code.is(first + 1, b'=')
            };
            let body = source.comment_body(comment).to_lowercase();
            is_assignment
                && source.comments[comment].span.end <= span.end
                && REFUSALS.iter().any(|word| body.contains(word))
        }
    };
    is_unmeant.then(|| span.start..span.start + text.trim_end().len())
}

/// The bytes of a line that has no mark of C, and is in another script or an item of a list.
fn sentence(source: &Source, line: u32, is_text: &[bool]) -> Option<Range<usize>> {
    let (text, span) = (&source.code.text, source.line_span(line));
    let outside: Vec<u8> = span.clone().filter(|&at| !is_text[at]).map(|at| text[at]).collect();
    let is_sentence =
        !outside.is_ascii() || [b"- ", b"* "].iter().any(|bullet| outside.trim_ascii_start().starts_with(*bullet));
    let is_alone = trailing_comment(source, line).is_none() && !*is_text[span.clone()].first()?;
    (is_sentence && is_alone && !outside.iter().any(|byte| b";{}".contains(byte)))
        .then(|| span.start..span.start + text[span].trim_ascii_end().len())
}

/// Where the text starts that follows `main`, if it has no `;` and no comment, and so is the program's output.
fn pasted_output(source: &Source) -> Option<usize> {
    let code = &source.code;
    let main = (0..source.statements.len()).find(|&index| source.function_name(index) == Some("main"))?;
    let rest = source.statements[main].scope_end..code.tokens.len();
    let start = rest.clone().next().map(|token| source.offset_of(token))?;
    let has_more = rest.into_iter().any(|token| code.is(token, b';') || code.is(token, b'{'))
        || source.comments.last().is_some_and(|last| last.span.start > start)
        || source.preprocessor_lines.last().is_some_and(|last| last.start > start);
    (!has_more).then_some(start)
}
