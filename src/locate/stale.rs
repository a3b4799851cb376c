//! Signs that a source file has changed since the image was built.
//!
//! clang records a checksum. gcc does not, so each declaration is compared with what the image says of it.

use md5::{Digest, Md5};

use crate::image::Resolved;
use crate::model::{Initializer, Kind, Level, Name, Object};
use crate::syntax::{Form, Mention, Source, integer, is_declaration_word, looks_like_macro};

type Difference = Option<(Name, String)>;

pub fn checksum(source: &Source, resolved: &Resolved) -> Difference {
    let files = resolved.units.iter().flat_map(|unit| &unit.files);
    let mut sums = files.filter(|(file, _)| *file == source.key).filter_map(|(_, sum)| *sum).peekable();
    sums.peek().filter(|_| source.block_line.is_none())?;
    // A checkout may convert line ends.
    let unix: Vec<u8> = source.code.text.iter().copied().filter(|&byte| byte != b'\r').collect();
    let windows = unix.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    let ours = [&source.code.text, &unix, &windows].map(|text| <[u8; 16]>::from(Md5::digest(text)));
    sums.any(|sum| !ours.contains(&sum)).then(|| (source.key.clone(), "its checksum differs".into()))
}

/// For an object whose name is not on its line. A macro may rename a declarator, so that alone proves nothing.
pub fn misplaced(source: &Source, object: &Object) -> Difference {
    let on_line = &source.statements[source.statements_in(source.line_span(object.line))];
    let has_moved = !source.declarations_of(&object.name).is_empty() && object.function.is_none();
    let may_be_renamed =
        on_line.iter().any(|statement| !statement.declarators.is_empty() || statement.form != Form::Jump);
    let in_macro_body =
        source.preprocessor_lines.iter().any(|line| line.contains(&source.line_span(object.line).start));
    let local_has_moved = source
        .declarations_of(&object.name)
        .iter()
        .any(|mention| source.function_name(mention.statement) == object.function.as_deref());
    (!source.has_line_marks() && !in_macro_body && (has_moved || local_has_moved || !may_be_renamed))
        .then(|| (source.key.clone(), format!("the image has `{}` on line {}", object.name, object.line)))
}

/// Whether a statement holds a macro call that can have declared this object.
pub fn may_be_made_by(source: &Source, statement: usize, object: &Object) -> bool {
    let (code, statement) = (&source.code, &source.statements[statement]);
    let is_name = |&token: &usize| code.is_identifier(token) && !is_declaration_word(code.word(token));
    let declared: Vec<usize> = statement
        .declarators
        .iter()
        .filter(|declarator| declarator.certain)
        .map(|declarator| declarator.name)
        .collect();
    // A statement of a function may use any macro, whose locals no claim on this line can be about.
    if object.function.is_some() && !object.has_static_storage() && declared.is_empty() {
        return statement.tokens.clone().any(|token| is_name(&token));
    }
    let makes_it = |call: usize| match code.is(call + 1, b'(') {
        true => {
            let mut arguments = code.inside(call + 1).filter(is_name).map(|token| code.word(token)).peekable();
            arguments.peek().is_none() && looks_like_macro(code.word(call))
                || arguments.any(|argument| object.name.contains(argument))
        }
        false => looks_like_macro(code.word(call)) && statement.declarators.is_empty(),
    };
    statement.tokens.clone().filter(is_name).filter(|token| !declared.contains(token)).any(makes_it)
}

/// Whether an object that no statement accounts for has the position of this name.
pub fn stands_at(object: &Object, source: &Source, token: usize) -> bool {
    object.offset == 0
        && object.line == source.line_of(source.offset_of(token))
        && object.file.as_ref() == Some(&source.key)
}

/// For an object that was found by name: what its declarator says that the image does not.
pub fn contradiction(source: &Source, mention: Mention, object: &Object) -> Difference {
    let (code, statement, declarator) =
        (&source.code, &source.statements[mention.statement], source.declarator(mention));
    let is_alone = object.function.is_some() || source.linked_declarations_of(&object.name).len() == 1;
    let span = code.span(&statement.tokens);
    let next_directive = source.preprocessor_lines.partition_point(|line| line.start < span.start);
    let has_directive = source.preprocessor_lines.get(next_directive).is_some_and(|line| line.start < span.end);
    if object.kind != Kind::Variable
        || object.ty.size.is_none()
        || !is_alone
        || has_directive
        || statement.specifiers.opaque
    {
        return None;
    }
    let first_name = statement.declarators[0].name;
    let words = || (statement.tokens.start..first_name).map(|token| code.word(token));
    let has_plain_type = words().all(is_declaration_word) && !declarator.has_star;
    let length = Some(mention.token + 2)
        .filter(|&at| declarator.has_brackets && code.is(at + 1, b']') && !code.is(at + 2, b'['));
    let length = length.and_then(|at| integer(code.word(at)));
    // Another unit may override a weak definition, or give a common one its value.
    let is_only_definition =
        !object.is_external || declarator.initializer.is_some() && declarator.candidates.len() == 1 && has_plain_type;
    let keeps_value = object.is_external || object.level == Some(Level::O0) || object.ty.is_volatile;
    let differs = match object.written.initializer {
        _ if !object.storage.place.is_section() => false,
        Initializer::Absent if object.is_external => {
            !object.storage.is_zero && has_plain_type && code.is(code.after(mention.token), b';')
        }
        Initializer::Absent | Initializer::Zero => !object.storage.is_zero && is_only_definition,
        Initializer::Integer(_) | Initializer::NonZero => {
            object.storage.place.as_str() == ".bss"
                && keeps_value
                && is_only_definition
                && !statement.specifiers.names_section
        }
        Initializer::Computed => false,
    };
    let what = if has_plain_type && words().any(|word| word == "const") != object.ty.is_const {
        "`const`"
    } else if has_plain_type && length.zip(object.ty.length).is_some_and(|(written, found)| written != found) {
        "length"
    } else if differs {
        "initial value"
    } else if object.function.is_none()
        && !statement.specifiers.is_extern
        && has_plain_type
        && statement.specifiers.is_static == object.is_external
    {
        "`static`"
    } else {
        return None;
    };
    Some((source.key.clone(), format!("`{}` differs in its {what}", object.name)))
}
