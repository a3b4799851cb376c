//! Where a comment stands, and so which code it speaks of.

use std::ops::Range;

use super::Source;
use super::declarator::{self, Role, after_tag, is_tag_word};
use super::statement::{Form, starts_declaration};

/// How many other comments may stand between a claim and the code below it.
const MOST_COMMENTS_BETWEEN: usize = 32;

/// The position of a comment in the code.
#[derive(Clone, Debug, PartialEq)]
pub enum Anchor {
    /// Beside or above whole statements, or among the names of a declaration.
    Code {
        statements: Range<usize>,
        /// The bytes that it speaks of, if that may be less than the statements: `b,` in a list of names.
        share: Option<Range<usize>>,
        /// It stands on its own line, above the code.
        above: bool,
    },
    /// In the middle of a call, a condition or an initialiser.
    Expression {
        statement: usize,
        /// The bytes that lead up to it on its line; for one on a line of its own, the line below.
        share: Range<usize>,
        /// After `.buffer = value` in the initialiser of `cfg`, this is `cfg.buffer`.
        member: Option<String>,
    },
    /// Beside a declaration in a block that is part of a statement, as in `x = ({ int n; ... });`.
    InnerDeclaration {
        statement: usize,
        /// The tokens that may be the declared names.
        names: Vec<usize>,
    },
    /// Beside something that has no place of its own.
    Aside(Aside),
    /// A line such as `#ifdef` stands between it and the code below.
    AbovePreprocessorLine,
    /// Beside no code at all.
    Nothing,
}

/// Something that has no place of its own in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aside {
    PreprocessorLine,
    Member,
    Enumerator,
    PrototypeParameter,
}

impl Anchor {
    /// The statements that it stands beside or in.
    pub fn statements(&self) -> Range<usize> {
        match *self {
            Self::Code { ref statements, .. } => statements.clone(),
            Self::Expression { statement, .. } | Self::InnerDeclaration { statement, .. } => statement..statement + 1,
            Self::Aside(_) | Self::AbovePreprocessorLine | Self::Nothing => 0..0,
        }
    }
}

/// The gap between two tokens in which a comment stands.
struct Gap {
    comment: usize,
    next_token: usize,
    /// The first statement that starts after it.
    next_statement: usize,
    /// There is code before the comment on its line.
    trails: bool,
}

impl Source {
    /// Where a comment stands.
    pub(super) fn anchor(&self, comment: usize) -> Anchor {
        let span = &self.comments[comment].span;
        if self.comments[comment].in_preprocessor_line {
            return Anchor::Aside(Aside::PreprocessorLine);
        }
        let next_token = self.token_at(span.end);
        let next_statement = self.statements.partition_point(|statement| statement.tokens.start < next_token);
        let trails =
            next_token > 0 && self.line_of(self.code.tokens[next_token - 1].span().end - 1) == self.line_of(span.start);
        let gap = Gap { comment, next_token, next_statement, trails };
        match next_statement.checked_sub(1) {
            Some(statement) if self.statements[statement].tokens.end > next_token => self.inside(statement, &gap),
            _ if trails => self.trailing(&gap),
            _ => self.above(&gap),
        }
    }

    /// The index of the first token at or after a byte offset.
    pub(super) fn token_at(&self, offset: usize) -> usize {
        self.code.tokens.partition_point(|token| token.span().start < offset)
    }

    /// The code that a comment stands by: its line up to it, less what an earlier comment has taken; or the next line.
    fn share_of(&self, gap: &Gap) -> Range<usize> {
        if !gap.trails {
            return self.line_span(self.line_of(self.offset_of(gap.next_token)));
        }
        // A spare `;`, as in `int n; /* note */; /* stack */`, is no code of its own.
        let last = gap.next_token - 1;
        let is_spare = last > 0
            && self.code.is(last, b';')
            && self.code.is(last - 1, b';')
            && self.line_of(self.offset_of(last - 1)) == self.line_of(self.offset_of(last));
        let code_end = self.code.tokens[last - usize::from(is_spare)].span().end;
        let line_start = self.line_span(self.line_of(code_end - 1)).start;
        let earlier = self.comments[..gap.comment].iter().rfind(|earlier| earlier.span.end < code_end);
        earlier.map_or(line_start, |earlier| earlier.span.end.max(line_start))..self.comments[gap.comment].span.start
    }

    /// For a comment between two tokens of one statement.
    fn inside(&self, index: usize, gap: &Gap) -> Anchor {
        let (code, statement, next) = (&self.code, &self.statements[index], gap.next_token);
        let beside = |share| match gap.trails {
            true => Anchor::Code { statements: self.trailed(gap), share, above: false },
            false => Anchor::Code { statements: index..index + 1, share, above: true },
        };
        if statement.is_function() {
            return beside(Some(self.share_of(gap)));
        }
        let brackets = code.open_at(statement.tokens.start, next);
        let ends_leading_line = self.ends_leading_line(index, gap);
        if let Some(&brace) = brackets.iter().rfind(|&&bracket| code.is(bracket, b'{')) {
            let opens_declaration =
                ends_leading_line && next == brace + 1 && brackets[0] == brace && !statement.declarators.is_empty();
            match self.tag_of_body(brace) {
                _ if opens_declaration => {}
                Some("enum") => return Anchor::Aside(Aside::Enumerator),
                Some(_) => return Anchor::Aside(Aside::Member),
                None if self.is_block(brace) && !(ends_leading_line && next == brace + 1) => {
                    return self.in_inner_block(index, brace, gap);
                }
                None => {}
            }
        }
        let declarator = self.declarator_before(index, next);
        let initializer = declarator.and_then(|declarator| declarator.initializer.clone());
        let initializer = initializer.filter(|tokens| tokens.contains(&next));
        if statement.is_prototype() && !brackets.is_empty() && declarator.is_some_and(|function| function.certain) {
            return Anchor::Aside(Aside::PrototypeParameter);
        }
        let is_among_names = statement.form == Form::Declaration && brackets.is_empty() && initializer.is_none();
        let is_before_semicolon = brackets.is_empty() && code.is(next, b';');
        let share = self.share_of(gap);
        if is_before_semicolon && gap.trails {
            self.trailing(gap)
        } else if is_among_names || is_before_semicolon {
            // After a value of several lines, the name stands further up.
            let name = declarator.filter(|_| gap.trails).map(|declarator| self.offset_of(declarator.name));
            beside(Some(name.unwrap_or(share.start).min(share.start)..share.end))
        } else if ends_leading_line {
            // The rest of the value, with its literals, is still to come.
            beside(initializer.map(|tokens| share.start..code.span(&tokens).end))
        } else {
            let token = if gap.trails { next - 1 } else { next };
            let member = initializer.and(declarator).and_then(|declarator| self.designated_at(declarator, token));
            Anchor::Expression { statement: index, share, member }
        }
    }

    fn declarator_before(&self, statement: usize, token: usize) -> Option<&declarator::Declarator> {
        let declarators = &self.statements[statement].declarators;
        declarators[..declarators.partition_point(|declarator| declarator.name < token)].last()
    }

    /// Whether a comment ends the first line of a statement, the line of a declared name, or that of the `{` after it.
    fn ends_leading_line(&self, statement: usize, gap: &Gap) -> bool {
        let span = &self.comments[gap.comment].span;
        if !gap.trails || self.line_of(self.offset_of(gap.next_token)) == self.line_of(span.end - 1) {
            return false;
        }
        let is_on_line = |token: usize| self.line_of(self.offset_of(token)) == self.line_of(span.start);
        is_on_line(self.statements[statement].tokens.start)
            || self.declarator_before(statement, gap.next_token).is_some_and(|declarator| {
                let value = declarator.initializer.as_ref().map(|tokens| tokens.start);
                is_on_line(declarator.name)
                    || value == Some(gap.next_token - 1) && self.code.is(gap.next_token - 1, b'{')
            })
    }

    /// `struct`, `union` or `enum`, if this brace opens the body of one.
    fn tag_of_body(&self, brace: usize) -> Option<&str> {
        let code = &self.code;
        let head = (0..brace).rev().take_while(|&at| !matches!(code.word(at), ";" | "{" | "}" | "="));
        // C23 writes `enum colour : char {`.
        let opens = |at: usize| after_tag(code, at) == brace || code.is(after_tag(code, at), b':');
        head.filter(|&at| is_tag_word(code.word(at))).find(|&at| opens(at)).map(|at| code.word(at))
    }

    /// Whether a brace holds statements, and not values.
    fn is_block(&self, brace: usize) -> bool {
        let inside = self.code.inside(brace);
        !inside.is_empty() && (self.code.is(inside.end - 1, b';') || self.code.is(brace.saturating_sub(1), b'('))
    }

    /// For a comment in a statement expression, or in a block that is passed to a macro.
    fn in_inner_block(&self, statement: usize, brace: usize, gap: &Gap) -> Anchor {
        let (code, share) = (&self.code, self.share_of(gap));
        let mut names = Vec::new();
        for inner in code.split(code.inside(brace), b';') {
            if !inner.is_empty() && starts_declaration(code, inner.start) {
                let declarators = declarator::declaration(code, inner, Role::Variable).1;
                let candidates = declarators.into_iter().flat_map(|declarator| declarator.candidates);
                names.extend(candidates.filter(|&token| share.contains(&self.offset_of(token))));
            }
        }
        Anchor::InnerDeclaration { statement, names }
    }

    /// The statements that a trailing comment follows on its line.
    fn trailed(&self, gap: &Gap) -> Range<usize> {
        let from_token = self.token_at(self.share_of(gap).start);
        let earlier = &self.statements[..gap.next_statement];
        // A function's `{` on a line of its own counts as its header.
        if earlier.last().is_some_and(|last| last.form == Form::Function { body: from_token }) {
            return gap.next_statement - 1..gap.next_statement;
        }
        earlier.partition_point(|statement| statement.tokens.end <= from_token)..gap.next_statement
    }

    fn trailing(&self, gap: &Gap) -> Anchor {
        let statements = self.trailed(gap);
        if statements.is_empty() {
            return Anchor::Nothing;
        }
        let span = self.code.span(&self.statements[statements.end - 1].tokens);
        let end = self.line_span(self.line_of(span.end - 1)).end;
        let first_beside = self.comments.partition_point(|other| other.span.start < span.start);
        let has_several_comments = self.comments.get(first_beside + 1).is_some_and(|second| second.span.start < end);
        Anchor::Code { statements, share: has_several_comments.then(|| self.share_of(gap)), above: false }
    }

    fn above(&self, gap: &Gap) -> Anchor {
        let next_offset = self.code.tokens.get(gap.next_token).map_or(usize::MAX, |token| token.span().start);
        let mut last_line = self.line_of(self.comments[gap.comment].span.end - 1);
        for other in self.comments[gap.comment + 1..].iter().take(MOST_COMMENTS_BETWEEN) {
            if other.span.start > next_offset
                || other.in_preprocessor_line
                || self.line_of(other.span.start) > last_line + 1
            {
                break;
            }
            last_line = self.line_of(other.span.end - 1);
        }
        let below = self.line_span(last_line + 1);
        if let Some(directive) = self.code.text[below.clone()].trim_ascii_start().strip_prefix(b"#")
            && next_offset > below.start
        {
            let directive = directive.trim_ascii_start();
            // Above these, a comment describes the line itself.
            let is_described = directive.starts_with(b"define") || directive.starts_with(b"include");
            return if is_described { Anchor::Aside(Aside::PreprocessorLine) } else { Anchor::AbovePreprocessorLine };
        }
        let first = gap.next_statement;
        if first == self.statements.len() || self.first_line(first) > last_line + 1 {
            return Anchor::Nothing;
        }
        if (gap.next_token..self.statements[first].tokens.start).any(|token| self.code.is(token, b'}'))
            && self.statements[first].form != Form::Control
        {
            return Anchor::Nothing;
        }
        let line = self.first_line(first);
        let count = (first..self.statements.len()).take_while(|&index| self.first_line(index) == line).count();
        Anchor::Code { statements: first..first + count, share: None, above: true }
    }
}
