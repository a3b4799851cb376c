//! Whether an optimised build still makes the allocation that a probe saw.
//!
//! The evidence is a call to an allocator on the same line. The optimiser also merges equal
//! functions and branches, so a missing call proves nothing while a twin of it remains.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Watch;
use super::runner::ALLOCATORS;
use crate::bind::Annotated;
use crate::image::Functions;
use crate::observation::Object;
use crate::place::Name;
use crate::source::{Form, Source};

/// A file and a line.
pub type Call = (Name, u32);

pub struct Allocations {
    pub calls: FxHashSet<Call>,
    pub functions: Functions,
}

pub fn is_allocator(symbol: &str) -> bool {
    ALLOCATORS.contains(&symbol.trim_start_matches('_'))
}

impl Allocations {
    /// `None` if the build does not show it. `is_computed` says that the pointer has a value somewhere.
    pub fn keeps(
        &self,
        call: &Call,
        watch: &Watch,
        pointer: Option<&Object>,
        is_computed: bool,
        files: &[Arc<Annotated>],
    ) -> Option<bool> {
        let source_of = |file: &Name| files.iter().map(|known| &known.source).find(|source| source.key == *file);
        let (watched, caller) = (source_of(&watch.spot.file)?, source_of(&call.0)?);
        let on_line = caller.statements_in(caller.line_span(call.1));
        let statement = on_line.clone().next_back()?;
        let is_held =
            pointer.is_some_and(|pointer| !pointer.has_static_storage() && pointer.storage.place.uses_register());
        if is_held && is_only_value(watched, watch) {
            return Some(true);
        }
        if self.calls.contains(call) {
            // An inlined helper may have lost its call in only one place, and a line in only one of two.
            let is_own = call.0 == watch.spot.file
                && caller.statements[statement].function == watched.statements[watch.spot.statement as usize].function;
            let tokens = on_line.flat_map(|statement| caller.statements[statement].tokens.clone());
            return Some(
                is_computed || is_own && tokens.filter(|&token| is_allocator(caller.code.word(token))).count() <= 1,
            );
        }
        let function = caller.function_name(statement)?;
        if !is_computed || self.calls.is_empty() {
            Some(false)
        } else if self.functions.folded.contains(function) {
            Some(true)
        } else if self.functions.has_code(function) && !self.has_twin_in_another_branch(caller, statement) {
            Some(false)
        } else {
            None
        }
    }

    fn has_twin_in_another_branch(&self, source: &Source, statement: usize) -> bool {
        let (code, own) = (&source.code, &source.statements[statement]);
        let left_side = |statement: usize| {
            source.statements[statement]
                .assignments(code)
                .first()
                .map(|assignment| code.spelling(assignment.left.clone()))
        };
        let kept = self
            .calls
            .iter()
            .filter(|(file, _)| *file == source.key)
            .flat_map(|(_, line)| source.statements_in(source.line_span(*line)));
        kept.filter(|&other| {
            source.statements[other].function == own.function && left_side(other) == left_side(statement)
        })
        .any(|other| {
            let (first, second) = (own.tokens.start, source.statements[other].tokens.start);
            (first.min(second)..first.max(second))
                .any(|token| matches!(code.word(token), "else" | "case" | "default" | "return" | "goto"))
        })
    }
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
