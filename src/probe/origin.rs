//! Statements that say outright what a pointer is given, as `p = malloc(4)` and `p = &total` do. Where a run bears
//! that out, no input can change it, and no other object at the same address can be meant.

use std::ops::Range;

use super::allocation::is_allocator;
use super::identify::Seen;
use crate::model::Name;
use crate::syntax::{Code, TokenKind, is_declaration_word};

#[derive(Clone, Debug)]
pub struct Origin {
    what: What,
    /// No variable goes into the size or the offset.
    pub is_exact: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum What {
    Allocation,
    Literal,
    /// `alloca`, and `argv` or its first element.
    Stack,
    Named(Name),
}

impl Origin {
    /// `value` is the right side of the assignment.
    pub fn of(code: &Code, mut value: Range<usize>) -> Option<Self> {
        // Casts.
        while code.is(value.start, b'(') && code.is(code.after(value.start) - 2, b'*') {
            value.start = code.after(value.start);
        }
        if value.is_empty() || code.outermost(value.clone()).any(|token| matches!(code.word(token), "?" | "=")) {
            return None;
        }
        let first = value.start + usize::from(code.is(value.start, b'&'));
        let (word, rest) = (code.word(first), first + 1..value.end);
        let what = match word {
            _ if code.kind(first) == Some(TokenKind::String) => What::Literal,
            _ if is_allocator(word) => What::Allocation,
            "alloca" => What::Stack,
            "argv" if rest.is_empty() || code.word(first + 2) == "0" => What::Stack,
            _ if code.is_identifier(first) && !code.is(first + 1, b'(') => What::Named(word.into()),
            _ => return None,
        };
        Some(Self { what, is_exact: is_constant(code, rest) })
    }

    pub fn names(&self, name: &str) -> bool {
        matches!(&self.what, What::Named(own) if own == name)
    }

    /// Whether what a run saw is what the statement says.
    pub fn explains(&self, seen: &Seen) -> bool {
        match seen {
            Seen::Heap { .. } => self.what == What::Allocation,
            Seen::Literal(_) => self.what == What::Literal,
            Seen::UnnamedStack => self.what == What::Stack,
            Seen::Static(identity, _) | Seen::Local(identity, _) => self.names(&identity.name),
            _ => false,
        }
    }
}

fn is_constant(code: &Code, tokens: Range<usize>) -> bool {
    let mut token = tokens.start;
    while token < tokens.end {
        if code.word(token) == "sizeof" {
            token = code.after(token + 1 + usize::from(code.is(token + 1, b'*')));
        } else if code.is_identifier(token) && !is_declaration_word(code.word(token)) && !code.is(token - 1, b'.') {
            return false;
        } else {
            token += 1;
        }
    }
    true
}
