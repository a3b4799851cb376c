//! `varplace:` comments that change how a file is built or run.

use super::parse::{fold, parse_condition};
use super::{Condition, SyntaxError};
use crate::model::{Ending, Level, Name, signal_name, target_name};
use crate::support::words::one_slip_from;

const KEYWORDS: [&str; 7] = ["flags", "targets", "levels", "with", "run", "args", "stdin"];

#[derive(Clone, Debug, PartialEq)]
pub enum Directive {
    Flags(Vec<String>, Condition),
    Targets(Vec<Name>),
    Levels(Vec<Level>),
    With(Vec<String>),
    Run(Ending, Condition),
    Args(Vec<String>, Condition),
    Stdin(Vec<u8>, Condition),
}

/// `None` if the text does not start like a directive.
pub(super) fn parse_directive(text: &str) -> Option<Result<Directive, SyntaxError>> {
    let folded = fold(text);
    let (keyword, rest) = folded.trim().split_once(char::is_whitespace).unwrap_or((folded.trim(), ""));
    let keyword = keyword.to_ascii_lowercase();
    if let Some(near) = one_slip_from(&keyword, KEYWORDS) {
        return Some(Err(error(format!("unknown directive `{keyword}`"), format!("did you mean `{near}`?"))));
    }
    KEYWORDS.contains(&keyword.as_str()).then(|| arguments(&keyword, rest))
}

fn arguments(keyword: &str, rest: &str) -> Result<Directive, SyntaxError> {
    let padded = format!(" {rest} ");
    let before_note =
        [" -- ", " \u{2014} "].iter().fold(&*padded, |text, dash| text.split(dash).next().unwrap_or(text));
    let mut words = shlex::split(before_note)
        .ok_or_else(|| error("a quotation mark is not closed".into(), "quote as in a shell".into()))?;
    let condition_at = words.iter().position(|word| ["on", "at", "when"].contains(&word.as_str()));
    let condition = parse_condition(&words.split_off(condition_at.unwrap_or(words.len())).join(" "))?;
    let list = || words.iter().flat_map(|word| word.split(',')).filter(|word| !word.is_empty());
    let usage =
        |example: &str| error(format!("cannot read this `{keyword}` directive"), format!("write it as `{example}`"));
    match keyword {
        "run" => match &words[..] {
            [] => Ok(Directive::Run(Ending::Exit(0), condition)),
            [name] => match (1..32).find(|&signal| signal_name(signal).eq_ignore_ascii_case(name)) {
                Some(signal) => Ok(Directive::Run(Ending::Signal(signal), condition)),
                None => Err(error(format!("unknown signal `{name}`"), "write it as `run SIGSEGV`".into())),
            },
            _ => Err(usage("run SIGSEGV on m64")),
        },
        "args" => Ok(Directive::Args(words, condition)),
        "stdin" => Ok(Directive::Stdin(words.join(" ").replace("\\n", "\n").into(), condition)),
        "flags" if words.is_empty() => Err(usage("flags -fcommon")),
        "flags" => Ok(Directive::Flags(words, condition)),
        _ if !condition.is_always() => {
            Err(error(format!("`{keyword}` takes no condition"), "only `flags` and `run` do".into()))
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
