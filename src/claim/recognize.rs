//! Which comments are claims. A typo must not pass, and an ordinary comment must raise no alarm.

use super::directive::parse_directive;
use super::parse::{fold, place_of, tokens};
use super::vocabulary::place_words;
use super::{Claim, Directive, SyntaxError, Term, Wanted, parse};
use crate::model::Name;
use crate::support::words::{join, one_slip_from};

#[derive(Clone, Debug, PartialEq)]
pub enum Comment {
    Ordinary,
    /// It mentions a place, but says nothing that can be checked.
    Unread,
    Claim {
        claim: Claim,
        explicit: bool,
    },
    /// A claim if the build has a region that it names; `in ms` is none.
    IfRegion(Claim),
    /// Unread if the build has one of these regions, and else ordinary.
    MayMentionRegion(Vec<Name>),
    Directive(Directive),
    Invalid {
        error: SyntaxError,
        explicit: bool,
    },
}

/// What the comment alone does not show.
#[derive(Default)]
pub struct Surroundings<'a> {
    /// The names declared beside the comment.
    pub names: &'a [Name],
    /// In firmware, `stack` on an array says what it is for, not where it is.
    pub firmware: bool,
}

/// A comment's text without its delimiters, doc markers and line decoration.
pub fn body_of(comment: &str) -> String {
    let inner = match comment.strip_prefix("/*") {
        Some(rest) => rest.strip_suffix("*/").unwrap_or(rest).trim_matches('*'),
        None => comment.trim_start_matches('/'),
    };
    let inner = inner.strip_prefix('!').unwrap_or(inner);
    let inner = inner.strip_prefix('<').unwrap_or(inner);
    let lines = inner.split(['\n', '\r']).map(|line| line.trim().trim_start_matches('*').trim());
    join(lines.filter(|line| !line.is_empty()), " ")
}

pub fn recognize(body: &str, around: &Surroundings) -> Comment {
    if let Some(rest) = after_prefix(body) {
        let parsed = match parse_directive(rest) {
            Some(directive) => directive.map(Comment::Directive),
            None => parse(rest).map(|claim| Comment::Claim { claim, explicit: true }),
        };
        return parsed.unwrap_or_else(|error| Comment::Invalid { error, explicit: true });
    }
    let folded = fold(body);
    let words = tokens(&folded);
    let dotted = |word: &&str| word.starts_with('.') && place_of(word).is_some();
    let error = match parse(body) {
        Ok(claim) => {
            let before_note =
                words.split(|word| matches!(*word, "-" | "\u{2014}" | "\u{2013}")).next().unwrap_or(&words);
            let names_place = match around.firmware {
                true => before_note.iter().any(dotted),
                false => claim.terms().any(|term| matches!(term, Term::Place(..))),
            };
            if names_place {
                return Comment::Claim { claim, explicit: false };
            }
            if claim.terms().any(|term| term.region().is_some()) {
                return Comment::IfRegion(claim);
            }
            None
        }
        Err(error) => Some(error),
    };
    let standard =
        |word: &&str| place_of(word).is_some_and(|wanted| wanted.is_standard()) && (!around.firmware || dotted(word));
    let starts_like_claim = match &words[..] {
        [first, ..] if standard(first) && dotted(first) => true,
        [first, "," | ";" | "->", ..] => standard(first),
        [name, ":", place, ..] => around.names.iter().any(|known| known == name) && standard(place),
        _ => false,
    };
    match (error, &words[..]) {
        (Some(error), _) if starts_like_claim || error.only_a_level && words.iter().any(standard) => {
            Comment::Invalid { error, explicit: false }
        }
        (_, [word]) if !around.firmware && word.len() > 2 && one_slip_from(word, place_words()).is_some() => {
            Comment::Unread
        }
        _ if mentions_place(&words, around.firmware) => Comment::Unread,
        (_, [word]) if looks_like_region(word) => Comment::MayMentionRegion(vec![(*word).into()]),
        _ => {
            let after_preposition =
                words.windows(2).filter(|pair| ["in", "from"].contains(&pair[0].to_lowercase().as_str()));
            let names: Vec<Name> =
                after_preposition.map(|pair| pair[1]).filter(|word| looks_like_region(word)).map(Name::from).collect();
            if names.is_empty() { Comment::Ordinary } else { Comment::MayMentionRegion(names) }
        }
    }
}

/// Linker scripts mostly name regions in capitals.
pub fn looks_like_region(word: &str) -> bool {
    word.len() > 2 && word.starts_with(|c: char| c.is_ascii_uppercase()) && !word.contains(char::is_lowercase)
}

fn after_prefix(body: &str) -> Option<&str> {
    let (head, rest) = body.split_once([':', '\u{ff1a}'])?;
    (head.len() < 40 && fold(head).trim().eq_ignore_ascii_case("varplace")).then_some(rest)
}

/// `register` is left out: it is too common as a verb and as a word for hardware.
fn mentions_place(words: &[&str], firmware: bool) -> bool {
    // Chinese sets no spaces around a Latin word.
    let mut latin = words.iter().flat_map(|word| word.split(|c: char| !c.is_ascii()));
    latin.any(|word| match place_of(word) {
        Some(Wanted::Register | Wanted::Mapping) | None => false,
        Some(wanted) => wanted.is_standard() && (!firmware || word.starts_with('.')),
    })
}
