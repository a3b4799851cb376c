//! The output of `cc -E`, traced back to the user's lines.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::lex::{self, Token};
use super::literal::{Literal, literals};
use super::{Source, preprocessor};
use crate::model::Name;
use crate::support::files;

/// A preprocessed unit.
pub struct Preprocessed {
    text: Vec<u8>,
    tokens: Vec<Token>,
    /// For each of the user's files and lines, the tokens that it turned into.
    lines: FxHashMap<Name, BTreeMap<u32, Vec<Range<usize>>>>,
}

impl Preprocessed {
    /// `text` is the compiler's output, and `sources` are the user's files.
    pub fn new<'a>(text: Vec<u8>, sources: impl Iterator<Item = &'a Source> + Clone) -> Self {
        let lexed = lex::lex(&text);
        let marks = preprocessor::line_marks(&text, &lexed.preprocessor_lines);
        let starts = lex::line_starts(&text);
        let line_of = |offset: usize| starts.partition_point(|&start| start <= offset) as u32;
        let mut keys = FxHashMap::default();
        let mut lines = FxHashMap::<Name, BTreeMap<u32, Vec<_>>>::default();
        let mut first = 0;
        for row in lexed.tokens.chunk_by(|left, right| line_of(left.span().start) == line_of(right.span().start)) {
            let tokens = first..first + row.len();
            first = tokens.end;
            let offset = row[0].span().start;
            let Some(mark) = marks[..marks.partition_point(|mark| mark.offset <= offset)].last() else { continue };
            let name = mark.file.as_deref().unwrap_or_default();
            let file = keys.entry(name).or_insert_with(|| files::key(Path::new(name)));
            let line = mark.line + (line_of(offset) - line_of(mark.offset)).saturating_sub(1);
            for source in sources.clone() {
                for physical in source.physical_lines(file, line) {
                    lines.entry(source.key.clone()).or_default().entry(physical).or_default().push(tokens.clone());
                }
            }
        }
        Self { text, tokens: lexed.tokens, lines }
    }

    fn rows(&self, source: &Source, lines: RangeInclusive<u32>) -> impl Iterator<Item = &Range<usize>> {
        let file = self.lines.get(&source.key).filter(|_| !lines.is_empty());
        file.into_iter().flat_map(move |file| file.range(lines.clone())).flat_map(|(_, rows)| rows)
    }

    /// Whether any code of an `#if` branch reached the compiler.
    pub fn took(&self, source: &Source, branch: usize) -> bool {
        let span = &source.branches[branch].span;
        self.rows(source, source.line_of(span.start)..=source.line_of(span.end)).next().is_some()
    }

    /// The literals of a statement once its macros are expanded.
    pub fn literals(&self, source: &Source, statement: usize) -> Vec<Literal> {
        let mut joined: Vec<Range<usize>> = Vec::new();
        for row in self.rows(source, source.first_line(statement)..=source.last_line(statement)) {
            match joined.last_mut() {
                Some(last) if last.end == row.start => last.end = row.end,
                _ => joined.push(row.clone()),
            }
        }
        joined.into_iter().flat_map(|range| literals(&self.text, &self.tokens, range)).collect()
    }
}
