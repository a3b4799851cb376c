//! What preprocessor lines say about a file: `#if` branches, `#line` and `#include`.

use std::ops::Range;

use super::lex::{Kind, PreprocessorLine, Token};

/// The text between two of `#if`, `#elif`, `#else` and `#endif`.
#[derive(Clone, Debug)]
pub struct Branch {
    pub span: Range<usize>,
    pub parent: Option<usize>,
    /// It lies under `#if 0`.
    pub never: bool,
    /// It holds some C, and not only comments and preprocessor lines.
    pub has_code: bool,
    /// Its tokens are left out, because they would spoil the nesting of brackets.
    pub is_dropped: bool,
    /// It follows another branch of the same `#if`.
    follows: Option<usize>,
}

/// A `#line` directive: from `offset` on, the compiler counts from `line` in `file`.
#[derive(Clone, Debug)]
pub struct LineMark {
    pub offset: usize,
    pub line: u32,
    pub file: Option<String>,
}

/// The branches in source order. An include guard is none: it is always taken once.
pub fn branches(text: &[u8], lines: &[PreprocessorLine], tokens: &[Token]) -> Vec<Branch> {
    let mut branches: Vec<Branch> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let skipped = usize::from(has_include_guard(text, lines, tokens));
    for line in &lines[skipped..lines.len() - skipped] {
        let keyword = line.word(0, text);
        let mut follows = None;
        if keyword.starts_with(b"el") || keyword == b"endif" {
            follows = open.pop();
            let Some(closed) = follows else { continue };
            branches[closed].span.end = line.span.start;
        }
        if keyword.starts_with(b"el") || keyword.starts_with(b"if") {
            let parent = open.last().copied();
            let is_zero = line.tokens.len() == 2 && line.word(1, text) == b"0";
            let never = is_zero || parent.is_some_and(|parent| branches[parent].never);
            open.push(branches.len());
            branches.push(Branch {
                span: line.span.end..text.len(),
                parent,
                never,
                has_code: false,
                is_dropped: false,
                follows,
            });
        }
    }
    branches
}

fn has_include_guard(text: &[u8], lines: &[PreprocessorLine], tokens: &[Token]) -> bool {
    let [test, define, .., last] = lines else { return false };
    let mut depth = 0i32;
    let closes_early = lines[..lines.len() - 1].iter().any(|line| {
        let keyword = line.word(0, text);
        depth += i32::from(keyword.starts_with(b"if")) - i32::from(keyword == b"endif");
        depth == 0 || depth == 1 && keyword.starts_with(b"el")
    });
    test.word(0, text) == b"ifndef"
        && define.word(0, text) == b"define"
        && define.word(1, text) == test.word(1, text)
        && last.word(0, text) == b"endif"
        && !closes_early
        && tokens.first().is_none_or(|token| token.span().start > test.span.end)
        && tokens.last().is_none_or(|token| token.span().end < last.span.start)
}

/// Drops the branches that would spoil the bracket structure: text under `#if 0` that is no
/// whole statement, and every later one of alternatives that each open or close a block.
pub fn drop_unbalanced(tokens: Vec<Token>, branches: &mut [Branch]) -> Vec<Token> {
    let mut depths = vec![0i32];
    for token in &tokens {
        let step = match token.kind {
            Kind::Mark(b'{' | b'(' | b'[') => 1,
            Kind::Mark(b'}' | b')' | b']') => -1,
            _ => 0,
        };
        depths.push(depths[depths.len() - 1] + step);
    }
    let token_at = |offset: usize| tokens.partition_point(|token| token.span().start < offset);
    let mut dropped = vec![0i32; tokens.len() + 1];
    let mut unbalanced_kept = vec![false; branches.len()];
    for (index, branch) in branches.iter_mut().enumerate() {
        let (first, end) = (token_at(branch.span.start), token_at(branch.span.end));
        let unbalanced = depths[first] != depths[end];
        let after_unbalanced = branch.follows.is_some_and(|earlier| unbalanced_kept[earlier]);
        let whole = first == end || matches!(tokens[end - 1].kind, Kind::Mark(b';' | b'}'));
        let drop = if branch.never { unbalanced || !whole } else { unbalanced && after_unbalanced };
        unbalanced_kept[index] = after_unbalanced || unbalanced && !drop;
        (branch.has_code, branch.is_dropped) = (first < end, drop);
        dropped[first] += i32::from(drop);
        dropped[end] -= i32::from(drop);
    }
    let mut inside = 0;
    let kept = tokens.into_iter().zip(dropped).filter(|(_, step)| {
        inside += step;
        inside == 0
    });
    kept.map(|(token, _)| token).collect()
}

/// Reads `#line 5 "a.c"`, and the `# 5 "a.c"` of preprocessed text.
pub fn line_marks(text: &[u8], lines: &[PreprocessorLine]) -> Vec<LineMark> {
    let mark = |line: &PreprocessorLine| {
        let number_at = usize::from(line.word(0, text) == b"line");
        let number = std::str::from_utf8(line.word(number_at, text)).ok()?.parse().ok()?;
        let file = line.tokens.get(number_at + 1).filter(|token| token.kind == Kind::String);
        let file = file.map(|token| super::literal::narrow_text(&text[token.span()]));
        Some(LineMark { offset: line.span.end, line: number, file })
    };
    let mut marks: Vec<LineMark> = lines.iter().filter_map(mark).collect();
    for index in 1..marks.len() {
        if marks[index].file.is_none() {
            marks[index].file = marks[index - 1].file.clone();
        }
    }
    marks
}

/// The names in `#include "..."`, or `None` if a macro supplies one.
pub fn quoted_includes(text: &[u8], lines: &[PreprocessorLine]) -> Option<Vec<String>> {
    let includes = lines.iter().filter(|line| line.word(0, text).starts_with(b"include"));
    let names = includes.filter_map(|line| match line.word(1, text) {
        [b'"', name @ .., b'"'] => Some(Some(String::from_utf8_lossy(name).into_owned())),
        b"<" => None,
        _ => Some(None),
    });
    names.collect()
}

/// The operand of an `#include`.
pub enum Include {
    Quoted(String),
    Bracketed(String),
    /// A macro supplies it.
    Computed,
}

/// Every `#include` of a text, in whatever branch.
pub fn includes(text: &[u8]) -> Vec<Include> {
    let include = |line: &PreprocessorLine| {
        let operand = line.tokens.get(1).map_or(&[][..], |token| &text[token.span().start..line.span.end]);
        let name = |end: u8| {
            let name = &operand[1..1 + memchr::memchr(end, &operand[1..])?];
            String::from_utf8(name.into()).ok().filter(|name| !name.contains('\\'))
        };
        match operand.first() {
            Some(b'"') => name(b'"').map_or(Include::Computed, Include::Quoted),
            Some(b'<') => name(b'>').map_or(Include::Computed, Include::Bracketed),
            _ => Include::Computed,
        }
    };
    let lines = super::lex::lex(text).preprocessor_lines;
    lines
        .iter()
        .filter(|line| matches!(line.word(0, text), b"include" | b"include_next" | b"import"))
        .map(include)
        .collect()
}
