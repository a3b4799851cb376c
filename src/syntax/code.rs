//! Tokens with their brackets paired.

use std::ops::Range;

use super::lex::{Kind, Token};

/// A text's tokens, without its comments and preprocessor lines. A token is referred to by its index.
pub struct Code {
    pub text: Vec<u8>,
    pub tokens: Vec<Token>,
    /// For an opening bracket, the index of its closing one; for any other token, its own.
    closers: Vec<u32>,
    /// For each token, the innermost opening bracket before it that is still open there; with none, its own index.
    parents: Vec<u32>,
    /// The most brackets that are open at once.
    pub(super) deepest_nesting: usize,
}

impl Code {
    /// Pairs the brackets. One that is never closed ends with the text.
    pub fn new(text: Vec<u8>, tokens: Vec<Token>) -> Self {
        // A copy has no room to spare; `shrink_to_fit` leaves the block as it is under mimalloc.
        let tokens = tokens.to_vec();
        let mut closers: Vec<u32> = (0..tokens.len() as u32).collect();
        let mut open = Vec::new();
        let mut parents = Vec::with_capacity(tokens.len());
        let mut deepest_nesting = 0;
        for (index, token) in tokens.iter().enumerate() {
            parents.push(*open.last().unwrap_or(&index) as u32);
            match token.kind {
                Kind::Mark(b'(' | b'[' | b'{') => open.push(index),
                Kind::Mark(b')' | b']' | b'}') => {
                    open.pop().into_iter().for_each(|opener| closers[opener] = index as u32)
                }
                _ => {}
            }
            deepest_nesting = deepest_nesting.max(open.len());
        }
        for unclosed in open {
            closers[unclosed] = tokens.len() as u32 - 1;
        }
        Self { text, tokens, closers, parents, deepest_nesting }
    }

    /// The tokens of a text, and the bytes of its preprocessor lines.
    pub fn lex(text: Vec<u8>) -> (Self, Vec<Range<usize>>) {
        let lexed = super::lex::lex(&text);
        (Self::new(text, lexed.tokens), lexed.preprocessor_lines.into_iter().map(|line| line.span).collect())
    }

    /// `None` past the end.
    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    /// Whether a token is this one-byte punctuator, such as `;`.
    pub fn is(&self, index: usize, mark: u8) -> bool {
        self.kind(index) == Some(Kind::Mark(mark))
    }

    /// Keywords count too.
    pub fn is_identifier(&self, index: usize) -> bool {
        self.kind(index) == Some(Kind::Identifier)
    }

    /// A token's spelling. Empty past the end, and for one that is no UTF-8.
    pub fn word(&self, index: usize) -> &str {
        let bytes = self.tokens.get(index).map_or(&[][..], |token| &self.text[token.span()]);
        std::str::from_utf8(bytes).unwrap_or_default()
    }

    /// The index after this token, or after the whole group that it opens.
    pub fn after(&self, index: usize) -> usize {
        self.closers.get(index).map_or(index, |&closer| closer as usize) + 1
    }

    /// The tokens between a bracket and its partner.
    pub fn inside(&self, opener: usize) -> Range<usize> {
        opener + 1..(self.after(opener) - 1).max(opener + 1)
    }

    /// The tokens of `range` that lie in no bracket; a group shows as its opening bracket.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&index| Some(self.after(index)))
            .take_while(move |&index| index < range.end)
    }

    fn parent(&self, token: usize) -> Option<usize> {
        Some(self.parents[token] as usize).filter(|&opener| opener != token)
    }

    /// The first token of the list item that holds a token: what follows the bracket or the comma before it.
    pub(super) fn item_start(&self, token: usize) -> usize {
        let parent = self.parent(token);
        let is_before_item = |&at: &usize| Some(at) == parent || self.parent(at) == parent && self.is(at, b',');
        (0..token).rfind(is_before_item).map_or(0, |at| at + 1)
    }

    /// The brackets from `start` on that are open just before a token, outermost first.
    pub(super) fn open_at(&self, start: usize, token: usize) -> Vec<usize> {
        let parent = |&index: &usize| self.parent(index);
        let mut open: Vec<usize> =
            std::iter::successors(parent(&token), parent).take_while(|&at| at >= start).collect();
        open.reverse();
        open
    }

    /// The parts of `range` between the marks that lie in no bracket.
    pub fn split(&self, range: Range<usize>, mark: u8) -> Vec<Range<usize>> {
        let mut start = range.start;
        let ends = self.outermost(range.clone()).filter(|&index| self.is(index, mark)).chain([range.end]);
        ends.map(|end| std::mem::replace(&mut start, end + 1)..end).collect()
    }

    /// The bytes that a non-empty range of tokens covers.
    pub fn span(&self, range: &Range<usize>) -> Range<usize> {
        self.tokens[range.start].span().start..self.tokens[range.end - 1].span().end
    }

    /// The tokens as written, with any gap between two reduced to one space.
    pub fn spelling(&self, range: Range<usize>) -> String {
        let mut spelling = String::new();
        for index in range.clone() {
            let span = self.tokens[index].span();
            if index > range.start && self.tokens[index - 1].span().end < span.start {
                spelling.push(' ');
            }
            spelling.push_str(&String::from_utf8_lossy(&self.text[span]).replace("\r\n", "\n"));
        }
        spelling
    }
}
