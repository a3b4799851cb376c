//! Whether an optimised build still makes the allocation that a probe saw.
//!
//! The evidence is a call to an allocator on the same line. The optimiser also merges equal functions and
//! branches, so a missing call proves nothing while a twin of it remains. And it copies a helper into its callers,
//! so a call that remains may be another caller's.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Watch;
use super::runner::ALLOCATORS;
use crate::image::{Call, Functions, Image, Line, References, Scope};
use crate::model::Object;
use crate::support::groups::{distinct, group_by};
use crate::syntax::{Annotated, Form, Source, Statement};

#[derive(Default)]
pub struct Allocations {
    /// The calls of allocators, and those that may be of the user's functions.
    calls: Vec<Call>,
    /// Indices into `calls`, by every line from which they come.
    by_line: FxHashMap<Line, Vec<usize>>,
    has_all_calls: bool,
    functions: Functions,
}

fn is_allocator(symbol: &str) -> bool {
    ALLOCATORS.contains(&symbol.trim_start_matches('_'))
}

fn allocates(call: &Call) -> bool {
    call.callee.as_deref().is_some_and(is_allocator)
}

fn allocates_on(call: &Call, line: &Line) -> bool {
    allocates(call) && call.line.as_ref() == Some(line)
}

impl Allocations {
    pub fn read(image: &Image, scope: &Scope, references: &References, functions: Functions) -> anyhow::Result<Self> {
        if !references.imports.iter().any(|import| is_allocator(&import.name)) {
            return Ok(Self::default());
        }
        let found = image.calls(scope, references)?;
        let matters =
            |call: &Call| call.callee.as_ref().is_none_or(|name| is_allocator(name) || functions.has_code(name));
        let calls: Vec<Call> = found.all.into_iter().filter(matters).collect();
        let lines = calls.iter().enumerate().flat_map(|(index, call)| {
            distinct(call.line.iter().chain(&call.inlined_at)).into_iter().map(move |line| (line.clone(), index))
        });
        Ok(Self { by_line: group_by(lines).into_iter().collect(), calls, has_all_calls: found.is_complete, functions })
    }

    /// `None` if the build does not show it. `is_computed` says that the pointer has a value somewhere.
    pub fn keeps(
        &self,
        line: &Line,
        watch: &Watch,
        pointer: Option<&Object>,
        is_computed: bool,
        files: &[Arc<Annotated>],
    ) -> Option<bool> {
        let sources = || files.iter().map(|known| &known.source);
        let source_of = |file: &str| sources().find(|source| source.key == file);
        let (watched, caller) = (source_of(&watch.spot.file)?, source_of(&line.0)?);
        let on_line = caller.statements_in(caller.line_span(line.1));
        let statement = on_line.clone().next_back()?;
        let function = caller.function_name(statement)?;
        let is_held =
            pointer.is_some_and(|pointer| !pointer.has_static_storage() && pointer.storage.place().uses_register());
        let kept = self.calls_from(line).filter(|call| allocates_on(call, line)).count();
        if is_held && is_only_value(watched, watch) || kept > 0 && is_computed {
            return Some(true);
        }
        if kept == 0 {
            return self.is_kept_by_merging(caller, statement, function, is_computed);
        }
        let watched_statement = watch.spot.statement as usize;
        if line.0 == watch.spot.file && watched.function_name(watched_statement) == Some(function) {
            let tokens = on_line.flat_map(|statement| caller.statements[statement].tokens.clone());
            return Some(kept >= tokens.filter(|&token| is_allocator(caller.code.word(token))).count());
        }
        self.is_kept_for(watched, watched_statement, function, line, sources())
    }

    fn calls_from(&self, line: &Line) -> impl Iterator<Item = &Call> + use<'_> {
        self.by_line.get(line).into_iter().flatten().map(|&index| &self.calls[index])
    }

    fn is_hosted_by(&self, function: &str, host: &str) -> bool {
        self.functions.hosts.get(function).is_some_and(|hosts| hosts.contains(host))
    }

    fn is_inlined(&self, function: &str) -> bool {
        self.functions.hosts.get(function).is_some_and(|hosts| hosts.iter().any(|host| host != function))
    }

    /// For an allocation with no call on its own line.
    fn is_kept_by_merging(&self, source: &Source, statement: usize, function: &str, is_computed: bool) -> Option<bool> {
        let allocations = || self.calls.iter().filter(|call| allocates(call));
        let has_merged_call = allocations().any(|call| call.line.is_none() && self.is_hosted_by(function, &call.host));
        let lines = allocations().flat_map(|call| &call.line).filter(|(file, _)| *file == source.key);
        let mut kept = lines.flat_map(|(_, line)| source.statements_in(source.line_span(*line)));
        let is_twin = |other: usize| are_alternatives(source, statement, other);
        if self.functions.folded.contains(function) {
            Some(is_computed)
        } else if has_merged_call {
            let calls_one = |&other: &usize| ALLOCATORS.iter().any(|name| source.mentions(other, name));
            (is_computed && (0..source.statements.len()).filter(calls_one).any(is_twin)).then_some(true)
        } else if kept.any(is_twin) || is_computed && !self.calls.is_empty() && !self.functions.has_code(function) {
            None
        } else {
            Some(false)
        }
    }

    /// Whether the allocation on `line` of `helper` survives on the way to a statement of another function.
    fn is_kept_for<'a>(
        &self,
        watched: &Source,
        statement: usize,
        helper: &str,
        line: &Line,
        sources: impl Iterator<Item = &'a Source>,
    ) -> Option<bool> {
        if self.callees(watched, statement).next().is_some() {
            return self.is_reached_from(watched, statement, line);
        }
        // The pointer is a copy, which may come from any use of the helper.
        let statements = sources.flat_map(|source| (0..source.statements.len()).map(move |at| (source, at)));
        let uses = statements.filter(|&(source, at)| {
            source.mentions(at, helper)
                && !source.statements[at].is_prototype()
                && source.function_name(at) != Some(helper)
        });
        let outcomes = uses.map(|(source, at)| {
            self.callees(source, at).find(|&callee| callee == helper)?;
            let has_other_copies = self.is_inlined(source.function_name(at)?);
            self.is_reached_from(source, at, line).filter(|&is_kept| !is_kept || !has_other_copies)
        });
        match distinct(outcomes)[..] {
            [] => Some(true),
            [only] => only,
            _ => None,
        }
    }

    /// The user's functions that a statement calls by name.
    fn callees<'a>(&'a self, source: &'a Source, statement: usize) -> impl Iterator<Item = &'a str> {
        let (code, statement) = (&source.code, &source.statements[statement]);
        let called = statement.tokens.clone().filter(|&token| code.is(token + 1, b'(') && !statement.is_function());
        called.map(|token| code.word(token)).filter(|name| self.functions.has_code(name))
    }

    /// Whether a statement still makes the allocation on `line`, in inlined code or through a real call.
    fn is_reached_from(&self, source: &Source, statement: usize, line: &Line) -> Option<bool> {
        let lines = source.first_line(statement)..=source.last_line(statement);
        let calls = lines.flat_map(|at| self.calls_from(&(source.key.clone(), at)));
        let (allocations, others): (Vec<&Call>, Vec<&Call>) = calls.partition(|call| allocates(call));
        let is_real =
            |call: &&Call| self.callees(source, statement).all(|callee| !self.is_hosted_by(callee, &call.host));
        if allocations.iter().any(|call| allocates_on(call, line)) {
            Some(true)
        } else if others.is_empty() {
            self.has_all_calls.then_some(false)
        } else {
            (others.len() >= self.callees(source, statement).count() && others.iter().all(is_real)).then_some(true)
        }
    }
}

/// Whether two statements of one function assign to the same thing in different branches.
fn are_alternatives(source: &Source, own: usize, other: usize) -> bool {
    let code = &source.code;
    let [own, other] = [own, other].map(|index| &source.statements[index]);
    let left_side = |statement: &Statement| {
        statement.assignments(code).first().map(|assignment| code.spelling(assignment.left.clone()))
    };
    let mut between = own.tokens.start.min(other.tokens.start)..own.tokens.start.max(other.tokens.start);
    own.function == other.function
        && left_side(own) == left_side(other)
        && between.any(|token| matches!(code.word(token), "else" | "case" | "default" | "return" | "goto"))
}

/// Whether the watched statement is the only one that can give a local pointer a value.
fn is_only_value(source: &Source, watch: &Watch) -> bool {
    let (code, index) = (&source.code, watch.spot.statement as usize);
    let (statement, Some(header)) = (&source.statements[index], source.statements[index].function) else {
        return false;
    };
    let body = source.statements[header].tokens.end..source.statements[header].scope_end;
    let mut elsewhere = body.filter(|token| !statement.tokens.contains(token) && code.word(*token) == watch.pointer);
    let is_parameter =
        source.statements[header].declarators.iter().any(|declarator| code.word(declarator.name) == watch.pointer);
    !is_parameter
        && matches!(statement.form, Form::Declaration | Form::Expression)
        && !elsewhere
            .any(|token| code.is(token + 1, b'=') && !is_dereferenced(source, token) || code.is(token - 1, b'&'))
}

/// `*p = 1`, as against the declaration `int *p = 0`.
fn is_dereferenced(source: &Source, token: usize) -> bool {
    source.code.is(token - 1, b'*') && matches!(source.code.word(token - 2), ";" | "{" | "}" | ")")
}
