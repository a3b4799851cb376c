//! `varplace:` comments that change how a file is built or run.

use super::parse::{CONDITION_WORDS, fold, parse_condition};
use super::{Condition, SyntaxError};
use crate::model::{Ending, Level, Name, signal_name, target_name};
use crate::support::words::one_slip_from;

const KEYWORDS: [&str; 7] = ["flags", "targets", "levels", "with", "run", "args", "stdin"];

/// The conditions are boxed, as every claim of a source would otherwise take their room.
#[derive(Clone, Debug, PartialEq)]
pub enum Directive {
    Flags(Vec<String>, Box<Condition>),
    Targets(Vec<Name>),
    Levels(Vec<Level>),
    With(Vec<String>),
    Run(Ending, Box<Condition>),
    Args(Vec<String>, Box<Condition>),
    Stdin(Vec<u8>, Box<Condition>),
}

/// `None` if the text does not start like a directive.
pub(super) fn parse_directive(text: &str) -> Option<Result<Directive, SyntaxError>> {
    let (keyword, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    let keyword = fold(keyword).to_ascii_lowercase();
    if let Some(near) = one_slip_from(&keyword, KEYWORDS) {
        return Some(Err(error(format!("unknown directive `{keyword}`"), format!("did you mean `{near}`?"))));
    }
    match keyword.as_str() {
        // What a program is given stays as it was typed.
        "args" | "stdin" => Some(arguments(&keyword, rest)),
        known if KEYWORDS.contains(&known) => Some(arguments(known, &fold(rest))),
        _ => None,
    }
}

/// The text before the first of these words that stands outside quotation marks, and the text from it on.
fn split_at_word<'a>(text: &'a str, words: &[&str]) -> (&'a str, &'a str) {
    let (mut quote, mut is_escaped, mut starts_word) = (None, false, true);
    for (at, c) in text.char_indices() {
        if starts_word && text[at..].split(char::is_whitespace).next().is_some_and(|word| words.contains(&word)) {
            return text.split_at(at);
        }
        starts_word = c.is_whitespace() && quote.is_none() && !is_escaped;
        match (c, quote) {
            _ if is_escaped => is_escaped = false,
            ('\\', None | Some('"')) => is_escaped = true,
            ('"' | '\'', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    (text, "")
}

/// The bytes of one or more strings in C's notation, as in `"5\n" "7\n"`.
fn c_strings(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut is_inside) = (Vec::new(), false);
    let mut rest = text.as_bytes();
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'"' => is_inside = !is_inside,
            _ if !is_inside && byte.is_ascii_whitespace() => {}
            _ if !is_inside => return None,
            b'\\' => {
                let (value, length) = escape(rest)?;
                bytes.push(value);
                rest = &rest[length..];
            }
            _ => bytes.push(byte),
        }
    }
    (!is_inside && !text.trim().is_empty()).then_some(bytes)
}

/// The value and the length of what follows a backslash.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let (start, radix, most) = if text.first() == Some(&b'x') { (1, 16, 2) } else { (0, 8, 3) };
    let digits = text[start..].iter().take(most).take_while(|&&digit| char::from(digit).is_digit(radix)).count();
    if digits > 0 {
        return Some((
            u8::from_str_radix(str::from_utf8(&text[start..start + digits]).ok()?, radix).ok()?,
            start + digits,
        ));
    }
    let position = br#"abfnrtv\"'?"#.iter().position(|letter| Some(letter) == text.first())?;
    Some((b"\x07\x08\x0c\n\r\t\x0b\\\"'?"[position], 1))
}

fn arguments(keyword: &str, rest: &str) -> Result<Directive, SyntaxError> {
    let (before_note, note) = split_at_word(rest, &["--", "\u{2014}"]);
    let (values, condition) = split_at_word(before_note, &CONDITION_WORDS);
    let quote_it = "to pass `--`, `on`, `at`, `when` or `under` to the program, put it in quotation marks";
    let condition = parse_condition(&fold(condition))
        .map_err(|problem| if keyword == "args" { error(problem.message, quote_it.into()) } else { problem })?;
    if keyword == "args" && !note.is_empty() && condition.is_always() {
        return Err(error("this `--` could be an argument or the start of a note".into(), quote_it.into()));
    }
    let has_bare_hash = |word: &str| word.starts_with('#') && !split_at_word(values, &[word]).1.is_empty();
    if keyword == "args" && values.split_whitespace().any(has_bare_hash) {
        return Err(error("in a shell, this `#` would start a comment".into(), "put it in quotation marks".into()));
    }
    if keyword == "stdin" {
        let usage =
            || error("cannot read this `stdin` directive".into(), r#"write a string as in C: `stdin "5\n"`"#.into());
        return Ok(Directive::Stdin(c_strings(values).ok_or_else(usage)?, condition.into()));
    }
    let words = shlex::split(values)
        .ok_or_else(|| error("a quotation mark is not closed".into(), "quote as in a shell".into()))?;
    let list = || words.iter().flat_map(|word| word.split(',')).filter(|word| !word.is_empty());
    let usage =
        |example: &str| error(format!("cannot read this `{keyword}` directive"), format!("write it as `{example}`"));
    match keyword {
        "run" => match &words[..] {
            [] => Ok(Directive::Run(Ending::Exit(0), condition.into())),
            [name] => match (1..32).find(|&signal| signal_name(signal).eq_ignore_ascii_case(name)) {
                Some(signal) => Ok(Directive::Run(Ending::Signal(signal), condition.into())),
                None => Err(error(format!("unknown signal `{name}`"), "write it as `run SIGSEGV`".into())),
            },
            _ => Err(usage("run SIGSEGV on m64")),
        },
        "args" => Ok(Directive::Args(words, condition.into())),
        "flags" if words.is_empty() => Err(usage("flags -fcommon")),
        "flags" => Ok(Directive::Flags(words, condition.into())),
        _ if !condition.is_always() => {
            Err(error(format!("`{keyword}` takes no condition"), "only `flags`, `run`, `args` and `stdin` do".into()))
        }
        "with" if words.is_empty() => Err(usage("with helper.c")),
        "with" => Ok(Directive::With(words)),
        "targets" if list().next().is_none() => Err(usage("targets m64 m32")),
        "targets" => Ok(Directive::Targets(list().map(target_name).collect())),
        _ if list().next().is_none() => Err(usage("levels O0 O2")),
        _ => list()
            .map(|word| word.parse().map_err(|message| error(message, "write it as `levels O0 O2`".into())))
            .collect::<Result<_, _>>()
            .map(Directive::Levels),
    }
}

fn error(message: String, help: String) -> SyntaxError {
    SyntaxError { message, help, only_a_level: false }
}
