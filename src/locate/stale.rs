//! Signs that a source file has changed since the image was built.
//!
//! clang records a checksum. gcc does not, so each name is looked for on its line, and `compare` does the rest.

use md5::{Digest, Md5};

use crate::image::{Facts, Owner, Record};
use crate::model::{Duration, Kind};
use crate::syntax::{Form, Source, Statement, is_declaration_word, looks_like_macro};

pub fn checksum_differs(source: &Source, facts: &Facts) -> bool {
    let files = facts.units.iter().flat_map(|unit| &unit.files);
    let mut sums = files.filter(|(file, _)| *file == source.key).filter_map(|(_, sum)| *sum).peekable();
    if sums.peek().is_none() || source.block_line.is_some() {
        return false;
    }
    // A checkout may convert line ends.
    let unix: Vec<u8> = source.code.text.iter().copied().filter(|&byte| byte != b'\r').collect();
    let windows = unix.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    let ours = [&source.code.text, &unix, &windows].map(|text| <[u8; 16]>::from(Md5::digest(text)));
    sums.any(|sum| !ours.contains(&sum))
}

/// Before version 8, gcc's LTO declares the locals of an inlined function anew, on a line of the caller.
pub fn may_stray(record: &Record, facts: &Facts) -> bool {
    record.owner != Owner::File && record.unit.is_some_and(|unit| facts.unit(unit).is_lto)
}

/// For a record whose name is not on its line. A macro may rename a declarator, so that alone proves nothing.
pub fn misplaced(source: &Source, record: &Record) -> Option<String> {
    let on_line = &source.statements[source.statements_in(source.line_span(record.line))];
    // FreeRTOS defines its tasks with `static portTASK_FUNCTION(name, parameter)`.
    let is_in_header = |statement: &Statement| {
        statement.is_function() && statement.tokens.clone().any(|token| source.code.word(token) == record.name)
    };
    if record.kind != Kind::Variable && on_line.iter().any(is_in_header) {
        return None;
    }
    let has_moved = !source.declarations_of(&record.name).is_empty() && record.owner == Owner::File;
    let may_be_renamed =
        on_line.iter().any(|statement| !statement.declarators.is_empty() || statement.form != Form::Jump);
    let in_macro_body =
        source.preprocessor_lines.iter().any(|line| line.contains(&source.line_span(record.line).start));
    let local_has_moved = source
        .declarations_of(&record.name)
        .iter()
        .any(|mention| source.function_name(mention.statement) == record.owner.function().map(|name| name.as_str()));
    (!source.has_line_marks() && !in_macro_body && (has_moved || local_has_moved || !may_be_renamed))
        .then(|| format!("the image has `{}` on line {}", record.name, record.line))
}

/// Whether a statement holds a macro call that can have declared this object.
pub fn may_be_made_by(source: &Source, statement: usize, record: &Record) -> bool {
    let (code, statement) = (&source.code, &source.statements[statement]);
    let is_name = |&token: &usize| code.is_identifier(token) && !is_declaration_word(code.word(token));
    let declared: Vec<usize> = statement
        .declarators
        .iter()
        .filter(|declarator| declarator.certain)
        .map(|declarator| declarator.name)
        .collect();
    // A statement of a function may use any macro, whose locals no claim on this line can be about.
    if matches!(record.duration, None | Some(Duration::Automatic)) && declared.is_empty() {
        return statement.tokens.clone().any(|token| is_name(&token));
    }
    let makes_it = |call: usize| match code.is(call + 1, b'(') {
        true => {
            let mut arguments = code.inside(call + 1).filter(is_name).map(|token| code.word(token)).peekable();
            arguments.peek().is_none() && looks_like_macro(code.word(call))
                || arguments.any(|argument| record.name.contains(argument))
        }
        false => looks_like_macro(code.word(call)) && statement.declarators.is_empty(),
    };
    statement.tokens.clone().filter(is_name).filter(|token| !declared.contains(token)).any(makes_it)
}
