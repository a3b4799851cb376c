//! Gives literals texts of their own, so that a build shows which of several equal ones are stored.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::{Annotated, Literal, Source, raw_string};

const LETTERS: &[u8] = b"QZXJKVWYqzxjkvwyBCDFGHLMNPRSTbcdfghlmnprst";

/// Makes up spellings that no literal of the program has.
pub struct Respeller {
    /// The plain start of every literal, old or new.
    taken: FxHashSet<Vec<u8>>,
    /// For each spelling, how many others have been tried.
    tried: FxHashMap<Vec<u8>, usize>,
    suffixes: usize,
}

impl Respeller {
    pub fn new(sources: &[Arc<Annotated>]) -> Self {
        let mut taken = FxHashSet::default();
        for source in sources.iter().map(|file| &file.source) {
            for literal in (0..source.statements.len()).flat_map(|statement| source.literals(statement)) {
                let spelling = &source.code.text[first_token(source, &literal)];
                taken.extend(plain_start(spelling).map(|start| spelling[start].to_vec()));
            }
        }
        Self { taken, tried: FxHashMap::default(), suffixes: 0 }
    }

    /// The text of a source with these literals changed. Its lines and its tokens stay where they are.
    pub fn respell<'a>(&mut self, source: &Source, literals: impl Iterator<Item = &'a Literal>) -> Vec<u8> {
        let mut literals: Vec<&Literal> = literals.collect();
        literals.sort_by_key(|literal| literal.tokens.start);
        let (old, mut text, mut copied) = (&source.code.text, Vec::new(), 0);
        for literal in literals {
            let token = first_token(source, literal);
            let (replaced, new) = match self.with_other_letter(&old[token.clone()]) {
                Some(spelling) => (token, spelling),
                None => {
                    // Behind a NUL, no function of strings sees it.
                    let closing_quote = source.code.span(&literal.tokens).end - 1;
                    self.suffixes += 1;
                    (closing_quote..closing_quote, format!("\\000v{}", self.suffixes).into_bytes())
                }
            };
            text.extend(&old[copied..replaced.start]);
            text.extend(new);
            copied = replaced.end;
        }
        text.extend(&old[copied..]);
        text
    }

    /// Keeps the length, on which the choice between a copy and immediates depends, and every escape and format.
    fn with_other_letter(&mut self, spelling: &[u8]) -> Option<Vec<u8>> {
        let plain = plain_start(spelling)?;
        let places: Vec<usize> = plain.clone().rev().filter(|&at| spelling[at].is_ascii_alphanumeric()).collect();
        let tried = self.tried.entry(spelling.into()).or_default();
        loop {
            let mut new = spelling.to_vec();
            new[*places.get(*tried / LETTERS.len())?] = LETTERS[*tried % LETTERS.len()];
            *tried += 1;
            // `printf("x\n")` stores `"x"`, so what follows the letters does not make a text distinct.
            if self.taken.insert(new[plain.clone()].to_vec()) {
                return Some(new);
            }
        }
    }
}

/// The characters of a literal's token that come before any escape or format.
fn plain_start(spelling: &[u8]) -> Option<Range<usize>> {
    if let Some((raw, _)) = raw_string(spelling) {
        return Some(raw.start..memchr::memchr(b'%', &spelling[raw.clone()]).map_or(raw.end, |at| raw.start + at));
    }
    let start = memchr::memchr(b'"', spelling)? + 1;
    Some(start..start + memchr::memchr3(b'"', b'\\', b'%', &spelling[start..])?)
}

fn first_token(source: &Source, literal: &Literal) -> Range<usize> {
    source.code.span(&(literal.tokens.start..literal.tokens.start + 1))
}
