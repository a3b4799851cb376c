//! Which code a comment speaks of.

use std::ops::Range;

use super::Source;
use super::declarator::{after_tag, is_tag_word};
use super::statement::Form;

#[derive(Clone, Debug, PartialEq)]
pub enum Anchor {
    /// On a preprocessor line, a member, an enumerator, or inside an initialiser or a call.
    Never,
    /// Beside no code at all.
    Nothing,
    Code {
        statements: Range<usize>,
        /// Where several comments share one statement, the bytes that this one speaks of.
        share: Option<Range<usize>>,
        /// It stands on its own line, above the code.
        above: bool,
    },
}

impl Source {
    pub fn anchor(&self, comment: usize) -> Anchor {
        let span = &self.comments[comment].span;
        if self.comments[comment].in_preprocessor_line {
            return Anchor::Never;
        }
        let next_token = self.token_at(span.end);
        let previous_end = next_token.checked_sub(1).map(|previous| self.code.tokens[previous].span.end);
        let trails = previous_end.is_some_and(|end| self.line_of(end - 1) == self.line_of(span.start));
        let following = self.statements.partition_point(|statement| statement.tokens.start < next_token);
        let inside = following.checked_sub(1).filter(|&index| self.statements[index].tokens.end > next_token);
        match inside {
            Some(index) if !self.may_interrupt(index, next_token, span, trails) => Anchor::Never,
            Some(index) if !trails => {
                let line = self.line_of(self.code.tokens[next_token].span.start);
                Anchor::Code { statements: index..index + 1, share: Some(self.line_span(line)), above: true }
            }
            _ if trails => self.trailing(comment, following, previous_end.unwrap_or(0)),
            _ => self.above(comment, next_token, following),
        }
    }

    /// The index of the first token at or after a byte offset.
    fn token_at(&self, offset: usize) -> usize {
        self.code.tokens.partition_point(|token| token.span.start < offset)
    }

    /// Whether a comment before `next_token`, in the middle of a statement, can be a claim.
    fn may_interrupt(&self, index: usize, next_token: usize, span: &Range<usize>, trails: bool) -> bool {
        let (code, statement) = (&self.code, &self.statements[index]);
        let declared = statement.declarators.partition_point(|declarator| declarator.name < next_token);
        let last_declarator = statement.declarators[..declared].last();
        let is_on_line = |token: usize| self.line_of(self.offset_of(token)) == self.line_of(span.start);
        // Attributes and the type may stand above the name, and the opening brace below it.
        let on_leading_line = is_on_line(statement.tokens.start)
            || last_declarator.is_some_and(|declarator| {
                let opener = declarator.initializer.as_ref().map(|value| value.start).filter(|&at| code.is(at, b'{'));
                is_on_line(declarator.name) || opener == Some(next_token - 1)
            });
        let ends_line = self.line_of(code.tokens[next_token].span.start) > self.line_of(span.end - 1);
        let enclosing =
            code.outermost(statement.tokens.start..next_token).last().filter(|&at| code.after(at) > next_token);
        let in_initializer = || {
            let initializer = last_declarator.and_then(|declarator| declarator.initializer.as_ref());
            initializer.is_some_and(|range| range.contains(&next_token))
        };
        let is_type_body = |brace: usize| {
            (statement.tokens.start..brace).any(|at| is_tag_word(code.word(at)) && after_tag(code, at) == brace)
        };
        match enclosing {
            _ if statement.is_function() => true,
            Some(brace) if code.is(brace, b'{') && is_type_body(brace) => {
                trails && on_leading_line && ends_line && next_token == brace + 1 && !statement.declarators.is_empty()
            }
            None if statement.form == Form::Declaration && !in_initializer() => true,
            _ => trails && on_leading_line && ends_line,
        }
    }

    fn trailing(&self, comment: usize, following: usize, previous_end: usize) -> Anchor {
        let line_start = self.line_span(self.line_of(previous_end - 1)).start;
        // An earlier comment on this line has taken the code before it.
        let earlier = self.comments[..comment].iter().rev().find(|earlier| earlier.span.end < previous_end);
        let from = earlier.map_or(line_start, |earlier| earlier.span.end.max(line_start));
        let from_token = self.token_at(from);
        let first = self.statements[..following].partition_point(|statement| statement.tokens.end <= from_token);
        let brace_of_header =
            following.checked_sub(1).filter(|&last| self.statements[last].form == Form::Function { body: from_token });
        let first = brace_of_header.map_or(first, |header| header.min(first));
        if first == following {
            return Anchor::Nothing;
        }
        let span = self.code.span(&self.statements[following - 1].tokens);
        let end = self.line_span(self.line_of(span.end - 1)).end;
        let beside = self.comments.partition_point(|other| other.span.start < span.start);
        let comments_there = self.comments[beside..].iter().take_while(|other| other.span.start < end);
        let shared = comments_there.take(2).count() > 1;
        Anchor::Code {
            statements: first..following,
            share: shared.then(|| from..self.comments[comment].span.start),
            above: false,
        }
    }

    fn above(&self, comment: usize, next_token: usize, following: usize) -> Anchor {
        let next_offset = self.code.tokens.get(next_token).map_or(usize::MAX, |token| token.span.start);
        let mut last_line = self.line_of(self.comments[comment].span.end - 1);
        // A few more comment lines may stand between a claim and its code.
        for other in self.comments[comment + 1..].iter().take(MOST_COMMENTS_BETWEEN) {
            if other.span.start > next_offset
                || other.in_preprocessor_line
                || self.line_of(other.span.start) > last_line + 1
            {
                break;
            }
            last_line = self.line_of(other.span.end - 1);
        }
        if self.code.text[self.line_span(last_line + 1)].trim_ascii_start().starts_with(b"#") {
            return Anchor::Never;
        }
        if following == self.statements.len() || self.first_line(following) > last_line + 1 {
            return Anchor::Nothing;
        }
        let line = self.first_line(following);
        let count = (following..self.statements.len()).take_while(|&index| self.first_line(index) == line).count();
        Anchor::Code { statements: following..following + count, share: None, above: true }
    }
}

const MOST_COMMENTS_BETWEEN: usize = 32;
