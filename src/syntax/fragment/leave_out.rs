//! Takes the code of one line out of a program. Comments stay, and each keeps the subject that it had.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashSet;

use super::functions::needs_function;
use crate::claim::prose::why;
use crate::claim::{Comment, Hint, root_of};
use crate::syntax::{Anchor, Annotated, Form, Mark, Source, Statement, is_declaration_word};

/// What is known of the code that a program lacks.
#[derive(Clone, Copy, Debug)]
pub struct Missing {
    /// Some of it may declare a name.
    pub has_declaration: bool,
}

impl Annotated {
    /// The program without the statements on a line, and the lines that they took up. A function goes as a whole.
    /// `None` if there are none, or if the rest might mean something else without them.
    pub fn without_code_on(&self, line: u32) -> Option<(Self, RangeInclusive<u32>)> {
        let (source, code) = (&self.source, &self.source.code);
        let named = source.as_written(source.statements_in(source.line_span(line)));
        let lost = &source.statements[named.clone()];
        let tokens = lost.first()?.tokens.start..lost.iter().map(|statement| extent(statement).end).max()?;
        // A macro with no `;` may be an attribute of the next declaration.
        let has_macro = lost.iter().any(|statement| statement.form == Form::BareMacro);
        // A loose statement shows a fragment, whose declarations may not be meant as globals.
        let is_loose = lost.iter().any(|own| own.at_file_scope() && !own.is_function() && needs_function(source, own));
        if source.has_line_marks()
            || has_macro
            || is_loose
            || lost.iter().any(|statement| defines_type(source, statement))
        {
            return None;
        }
        let mut text = code.text.clone();
        lost.iter().try_for_each(|statement| blank(source, statement, &mut text))?;
        let names: FxHashSet<&str> = lost.iter().flat_map(|statement| names_declared(source, statement)).collect();
        let has_declaration = !names.is_empty() || source.missing.is_some_and(|missing| missing.has_declaration);
        // Like a block, it is compiled from a copy.
        let rest = Source::new(&source.path, text, source.encoding, source.block_line.or(Some(1))).ok()?;
        let rest = Source { completion: source.completion.clone(), missing: Some(Missing { has_declaration }), ..rest };
        let (bytes, is_local) = (code.span(&tokens), lost.iter().all(|own| !own.at_file_scope() && !own.is_function()));
        let gone = source.statements_in(bytes.clone());
        let is_affected = |mark: &Mark| {
            let own = mark.anchor.statements();
            let beside = own.clone().flat_map(|index| source.statements[index].tokens.clone()).map(|at| code.word(at));
            let claimed = mark.claim().into_iter().flat_map(|claim| &claim.clauses);
            let claimed = claimed.filter_map(|clause| Some(root_of(clause.name.as_ref()?.trim_start_matches('*'))));
            // Without its declaration, a name may mean another variable.
            let is_in_reach = !is_local || own.end > gone.start;
            own.start < gone.end && own.end > gone.start
                || is_in_reach && beside.chain(claimed).any(|name| names.contains(name))
        };
        let carried = |mark: &Mark| {
            let is_claim = mark.claim().is_some() || matches!(mark.meaning, Comment::Invalid { .. });
            let anchor = moved(mark, source, &rest).filter(|_| !is_affected(mark));
            let meaning = match anchor {
                None if is_claim => Comment::Unread(Hint::UnclearProse(why::LEFT_OUT)),
                _ => mark.meaning.clone(),
            };
            Mark { anchor: anchor.unwrap_or(Anchor::Nothing), meaning, ..*mark }
        };
        if rest.comments.len() != source.comments.len() {
            return None;
        }
        let marks = self.marks.iter().map(carried).collect();
        Some((Self { source: rest, marks }, source.line_of(bytes.start)..=source.line_of(bytes.end - 1)))
    }
}

/// A statement's tokens, with the body if it heads a function.
fn extent(statement: &Statement) -> Range<usize> {
    statement.tokens.start..if statement.is_function() { statement.scope_end } else { statement.tokens.end }
}

/// Overwrites a statement with one that does nothing. `None` if its braces do not pair, or if there is no room.
fn blank(source: &Source, statement: &Statement, text: &mut [u8]) -> Option<()> {
    let (code, tokens) = (&source.code, extent(statement));
    let stand_in = match (statement.form, code.word(tokens.start)) {
        (Form::Control, "while") => "while(0)",
        (Form::Control, "switch") => "switch(0)",
        (Form::Control, "if") => "if(0)",
        (Form::Control, _) => "if(1)",
        _ => ";",
    };
    for token in tokens.clone() {
        text[code.tokens[token].span()].iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
    }
    let count = |brace| tokens.clone().filter(|&token| code.is(token, brace)).count();
    let room = text[code.span(&tokens)].get_mut(..stand_in.len())?;
    (count(b'{') == count(b'}') && room.iter().all(|byte| b" \t".contains(byte)))
        .then(|| room.copy_from_slice(stand_in.as_bytes()))
}

/// Without it, other declarations could get another type of the same name.
fn defines_type(source: &Source, statement: &Statement) -> bool {
    let code = &source.code;
    let has_body = |at: usize| {
        matches!(code.word(at), "struct" | "union" | "enum") && (code.is(at + 1, b'{') || code.is(at + 2, b'{'))
    };
    statement.tokens.clone().any(|at| code.word(at) == "typedef" || has_body(at))
}

/// Where a `;` is missing, one statement hides a second, so each name after a word or a `*` counts too.
fn names_declared<'a>(source: &'a Source, statement: &'a Statement) -> impl Iterator<Item = &'a str> {
    let (code, start) = (&source.code, statement.tokens.start);
    let follows_type = move |at: usize| {
        code.is_identifier(at - 1) && code.word(at - 1) != "return" || at > start + 1 && code.is(at - 1, b'*')
    };
    let hidden = (start + 1..statement.tokens.end).filter(move |&at| !statement.is_function() && follows_type(at));
    let plain = statement.declarators.iter().take(if statement.is_function() { 1 } else { usize::MAX });
    let tokens = plain.map(|declarator| declarator.name).chain(hidden);
    tokens.filter(|&at| code.is_identifier(at)).map(|at| code.word(at)).filter(|word| !is_declaration_word(word))
}

/// A mark's anchor in the rest of the program, where bytes are the same but statements have other numbers.
fn moved(mark: &Mark, source: &Source, rest: &Source) -> Option<Anchor> {
    let Anchor::Code { statements, share, above } = &mark.anchor else {
        return Some(if mark.anchor.statements().is_empty() { mark.anchor.clone() } else { rest.anchor(mark.comment) });
    };
    let own = &source.statements[statements.clone()];
    let found = rest.statements_in(source.code.span(&(own.first()?.tokens.start..own.last()?.tokens.end)));
    (found.len() == own.len()).then(|| Anchor::Code { statements: found, share: share.clone(), above: *above })
}
