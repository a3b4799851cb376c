//! The addresses that a statement prints.

use std::ops::Range;

use crate::syntax::{Form, Source, TokenKind};

/// One argument of a printing call.
pub enum Printed {
    /// The token of `x` in `&x`, `&x.member` or `&x[1]`, and whether an index follows it.
    AddressOf(usize, bool),
    /// The token of a name alone, which is an address if it is a pointer, an array or a function.
    Value(usize),
    Literal,
}

/// Empty unless the statement calls `printf`, one of its kin, or a macro of this file that does.
pub fn printed(source: &Source, statement: usize) -> Vec<Printed> {
    let (code, statement) = (&source.code, &source.statements[statement]);
    let callee = statement.tokens.start;
    if !matches!(statement.form, Form::Expression | Form::BareMacro) || !code.is(callee + 1, b'(') {
        return Vec::new();
    }
    let mut arguments = code.split(code.inside(callee + 1), b',');
    let is_text = |tokens: &Range<usize>| code.kind(tokens.start) == Some(TokenKind::String);
    let definition = definition_of(source, code.word(callee));
    match (&definition, arguments.iter().position(is_text)) {
        (Some(definition), _)
            if definition.contains("print") && (definition.contains("%p") || definition.contains('&')) =>
        {
            arguments.retain(|tokens| !is_text(tokens))
        }
        (None, Some(format)) if code.word(callee).to_ascii_lowercase().contains("print") => {
            let text = code.spelling(arguments[format].clone()).replace("%%", "");
            let conversion = |after: &str| after.chars().find(|c| c.is_ascii_alphabetic() && !"lhzjt".contains(*c));
            let mut conversions = text.split('%').skip(1).map(conversion);
            arguments.drain(..=format);
            arguments.retain(|_| !matches!(conversions.next().flatten(), Some('s' | 'c') | None));
        }
        _ => return Vec::new(),
    }
    let macro_takes_address = definition.is_some_and(|definition| definition.replace("&&", "").contains('&'));
    let read = |tokens: Range<usize>| {
        let tokens = without_casts(source, tokens);
        let has_ampersand = code.is(tokens.start, b'&');
        let operand = without_casts(source, tokens.start + usize::from(has_ampersand)..tokens.end);
        let name = operand.start;
        let stays_inside =
            code.outermost(operand.clone()).all(|at| code.is_identifier(at) || code.is(at, b'.') || code.is(at, b'['));
        match code.kind(name)? {
            TokenKind::String => Some(Printed::Literal),
            TokenKind::Mark(b'*') if macro_takes_address && operand.len() == 2 => Some(Printed::Value(name + 1)),
            TokenKind::Identifier if has_ampersand || macro_takes_address => {
                stays_inside.then_some(Printed::AddressOf(name, code.is(name + 1, b'[')))
            }
            TokenKind::Identifier => (operand.len() == 1).then_some(Printed::Value(name)),
            _ => None,
        }
    };
    arguments.into_iter().filter(|tokens| !tokens.is_empty()).filter_map(read).collect()
}

/// Whether these are one call with a literal and nothing else.
pub fn is_title(source: &Source, statements: Range<usize>) -> bool {
    let is_literal = |token: usize| source.code.kind(token) == Some(TokenKind::String);
    matches!(&source.statements[statements], [only] if only.tokens.len() == 5 && is_literal(only.tokens.start + 2))
}

/// Leaves out leading casts, and brackets around the whole.
fn without_casts(source: &Source, mut tokens: Range<usize>) -> Range<usize> {
    let code = &source.code;
    while !tokens.is_empty() && code.is(tokens.start, b'(') {
        let after = code.after(tokens.start);
        tokens = if after >= tokens.end { code.inside(tokens.start) } else { after..tokens.end };
    }
    tokens
}

fn definition_of(source: &Source, name: &str) -> Option<String> {
    source.preprocessor_lines.iter().find_map(|line| {
        let text = source.decode(line.clone());
        let rest = text.trim_start_matches(['#', ' ', '\t']).strip_prefix("define")?.trim_start().strip_prefix(name)?;
        rest.starts_with('(').then(|| rest.into())
    })
}
