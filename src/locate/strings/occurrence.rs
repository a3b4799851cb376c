//! Where a literal stands in its source, and what it is there for.

use std::ops::RangeInclusive;

use super::Finder;
use super::code::Code;
use crate::model::{Name, Object, Shape};
use crate::support::groups::distinct;
use crate::syntax::{Declarator, Literal, Source};

/// Compilers evaluate calls whose names start like this, or expand them in place.
const FOLDED_CALLS: [&str; 7] = ["sizeof", "str", "stp", "mem", "wcs", "sprintf", "__builtin_"];

pub struct Occurrence<'a> {
    pub source: &'a Source,
    statement: usize,
    /// Those of its statement.
    pub lines: RangeInclusive<u32>,
    pub purpose: Purpose,
    /// The functions whose code holds it, and the static variable that it initialises.
    pub owners: Vec<&'a str>,
    pub static_variable: Option<Variable<'a>>,
    /// The declarator whose initialiser it is part of.
    declarator: Option<&'a Declarator>,
    /// The debug information shows some code of its function.
    pub has_code: bool,
    pub is_in_merged_function: bool,
}

#[derive(Clone, Copy)]
pub struct Variable<'a> {
    /// `None` if the compiler left no record of it.
    pub object: Option<&'a Object>,
}

/// This chooses which evidence counts, and gives no place by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// As in `char a[] = "x"`. It is stored only if code copies it from there.
    FillsArray,
    /// As in `strlen("x")` and `"x"[0]`, which need no address.
    MayBeFolded,
    Address,
}

impl<'a> Finder<'a> {
    pub(super) fn occurrence(&self, source: &'a Source, statement: usize, literal: &Literal) -> Occurrence<'a> {
        let (own, functions) = (&source.statements[statement], &self.located.functions);
        let function = source.function_name(statement);
        let hosts = function.and_then(|function| functions.hosts.get(function));
        let declarator =
            own.declarators[..own.declarators.partition_point(|other| other.name < literal.tokens.start)].last();
        let names = || declarator.into_iter().flat_map(|declarator| declarator.candidates.iter().copied());
        let object =
            names().find_map(|token| self.objects.get(&(&source.key, source.offset_of(token) as u32)).copied());
        let is_static =
            function.is_none() || own.specifiers.is_static || object.is_some_and(Object::has_static_storage);
        let static_variable = (is_static && declarator.is_some()).then_some(Variable { object });
        let variable_names = names().filter(|_| is_static).map(|token| source.code.word(token));
        let purpose =
            if declarator.is_some_and(|own| fills_array(literal, own, object, literal.unit_size(self.encoding))) {
                Purpose::FillsArray
            } else if may_be_folded(source, statement, literal) {
                Purpose::MayBeFolded
            } else {
                Purpose::Address
            };
        Occurrence {
            source,
            statement,
            lines: source.first_line(statement)..=source.last_line(statement),
            purpose,
            owners: distinct(
                function.into_iter().chain(hosts.into_iter().flatten().map(Name::as_str)).chain(variable_names),
            ),
            static_variable,
            declarator,
            has_code: hosts.is_some(),
            is_in_merged_function: function.is_some_and(|function| functions.folded.contains(function)),
        }
    }
}

fn fills_array(literal: &Literal, declarator: &Declarator, object: Option<&Object>, unit_size: usize) -> bool {
    let is_whole = declarator.initializer.as_ref() == Some(&literal.tokens);
    match object.map(|object| object.ty).filter(|ty| ty.shape != Shape::Unknown) {
        // Also `char names[2][8] = {"a", "b"}`.
        Some(ty) => ty.shape == Shape::Array && (is_whole || unit_size == 1 && ty.size == ty.length),
        None => is_whole && declarator.has_brackets,
    }
}

fn may_be_folded(source: &Source, statement: usize, literal: &Literal) -> bool {
    let (code, tokens) = (&source.code, &literal.tokens);
    let start = source.statements[statement].tokens.start;
    let before = if tokens.start > start { code.word(tokens.start - 1) } else { "" };
    // The calls that matter have few arguments.
    let near = (start + 1).max(tokens.start.saturating_sub(32))..tokens.start;
    let opener = near.rev().find(|&token| code.is(token, b'(') && code.after(token) > tokens.start);
    let callee = opener.map(|opener| code.word(opener - 1));
    matches!(before, "sizeof" | "*")
        || code.is(tokens.end, b'[') && before != "&"
        || callee.is_some_and(|callee| FOLDED_CALLS.iter().any(|start| callee.starts_with(start)))
}

impl Occurrence<'_> {
    /// Whether an equal literal stands on one of its lines.
    pub fn shares_line(&self, literal: &Literal) -> bool {
        let bytes = self.source.line_span(*self.lines.start()).start..self.source.line_span(*self.lines.end()).end;
        let near = self.source.statements_in(bytes).flat_map(|statement| self.source.literals(statement));
        let text = literal.text();
        near.filter(|other| other.text() == text).count() > 1
    }

    /// Whether its statement has code, or a later one that reads the variable that it initialises.
    pub fn reaches_code(&self, code: &Code) -> bool {
        let source = self.source;
        let has_code =
            |statement: usize| code.is_on(source, source.first_line(statement)..=source.last_line(statement));
        let scope_end = source.statements[self.statement].scope_end;
        let mut later = (self.statement + 1..source.statements.len())
            .take_while(|&at| source.statements[at].tokens.start < scope_end);
        has_code(self.statement)
            || self
                .declarator
                .is_some_and(|own| later.any(|at| source.mentions(at, source.code.word(own.name)) && has_code(at)))
    }
}
