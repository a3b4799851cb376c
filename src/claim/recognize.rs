//! Which comments are claims. A typo must not pass, and an ordinary comment must raise no alarm.

use super::directive::parse_directive;
use super::parse::{fold, place_of, tokens};
use super::vocabulary::place_words;
use super::{Claim, Directive, Referent, SharedClaim, SyntaxError, Term, Wanted, parse};
use crate::model::Name;
use crate::support::words::{join, one_slip_from};

/// What a comment's text is, wherever it stands.
#[derive(Clone, Debug, PartialEq)]
pub enum Comment {
    Ordinary,
    /// It mentions a place, but says nothing that can be checked.
    Unread(Hint),
    Claim {
        claim: SharedClaim,
        /// It starts with `varplace:`.
        explicit: bool,
    },
    /// A claim if the build has a region that it names; `in ms` is none.
    IfRegion(SharedClaim),
    /// Unread if the build has a region or a section of one of these names, and else ordinary.
    MayMention(Vec<Name>),
    Directive(Directive),
    /// It starts like a claim, and does not parse.
    Invalid {
        error: Box<SyntaxError>,
        explicit: bool,
    },
}

/// What suggests that a comment says where something lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// `stack` or `heap`, which have other meanings: `top of stack`.
    Word,
    /// One of those words, used as a place: `on the heap`, `stack section`.
    Phrase,
    /// A word with no other meaning, such as `.bss`, `rodata` or `read-only-data`.
    Term,
    /// One word that is a typing slip away from a place: `stak`.
    Slip,
    /// It parses, but in firmware a claim also needs a dotted section or a region.
    NoSection,
    /// It parses, but `from .name` needs a place beside it.
    NoPlace,
    /// `--prose` found a place in it, and for this reason could not tell what is said to be there.
    UnclearProse(&'static str),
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

/// Reads a comment's body.
pub fn recognize(body: &str, around: &Surroundings) -> Comment {
    if let Some(rest) = after_prefix(body) {
        let parsed = match parse_directive(rest) {
            Some(directive) => directive.map(Comment::Directive),
            None => parse(rest).map(|claim| Comment::Claim { claim: claim.into(), explicit: true }),
        };
        return parsed.unwrap_or_else(|error| Comment::Invalid { error: error.into(), explicit: true });
    }
    let folded = fold(body);
    let words = tokens(&folded);
    match parse(body) {
        Ok(claim) if is_claim_by_itself(&claim, &words, around.firmware) => {
            Comment::Claim { claim: claim.into(), explicit: false }
        }
        Ok(claim) if claim.terms().any(|term| term.names_region()) => Comment::IfRegion(claim.into()),
        Ok(claim) if claim.terms().any(names_place) => Comment::Unread(Hint::NoSection),
        Ok(claim) if claim.terms().any(|term| matches!(term, Term::Input(_))) => Comment::Unread(Hint::NoPlace),
        Err(error) if is_failed_claim(&error, &words, around) => {
            Comment::Invalid { error: error.into(), explicit: false }
        }
        _ => remark(&words, around.firmware),
    }
}

/// Whether a text holds something that only a claim would: `->`, a dotted name, or a word such as `bss`.
/// `stack` and `heap, grows up` do not.
pub fn is_unmistakable(body: &str) -> bool {
    let folded = fold(body);
    let words = tokens(&folded);
    hint_in(&words) == Some(Hint::Term) || words.iter().any(|word| *word == "->" || is_dotted(word))
}

fn names_place(term: &Term) -> bool {
    matches!(term, Term::Place(..))
}

fn is_dotted(word: &str) -> bool {
    word.starts_with('.') && place_of(word).is_some()
}

fn is_claim_by_itself(claim: &Claim, words: &[&str], firmware: bool) -> bool {
    let mut before_note = words.iter().take_while(|word| !matches!(**word, "-" | "\u{2014}" | "\u{2013}"));
    let has_place = claim.terms().any(names_place);
    let points_at_name = claim.terms().any(|term| matches!(term, Term::Same { of: Referent::Pointee, .. }));
    points_at_name
        || claim.terms().any(Term::needs_graph)
        || has_place && (!firmware || before_note.any(|word| is_dotted(word)))
}

/// Whether a text that does not parse was surely meant to: `.bss because...`, `stack, I think`, `x: heap?`.
fn is_failed_claim(error: &SyntaxError, words: &[&str], around: &Surroundings) -> bool {
    let is_place = |word: &str| match place_of(word) {
        None | Some(Wanted::Mapping) => false,
        Some(wanted) => wanted.is_standard() && (!around.firmware || is_dotted(word)),
    };
    if error.only_a_level && words.iter().any(|word| is_place(word)) {
        return true;
    }
    match words {
        ["uses", "nothing", "in", ..] => true,
        [first, ..] if is_place(first) && is_dotted(first) => true,
        [first, "," | ";" | "->", ..] => is_place(first),
        [name, ":", place, ..] => around.names.iter().any(|known| known == name) && is_place(place),
        _ => false,
    }
}

/// A text that is no claim, and may still mention a place.
fn remark(words: &[&str], firmware: bool) -> Comment {
    let says = |word: &str| is_one_of(word, words);
    match (hint_in(words), words) {
        // A bound on the stack that does not parse: `at most 1K of stack`.
        (Some(_), _) if says("at") && says("most") && says("stack") => return Comment::Unread(Hint::Term),
        (Some(hint), _) if hint == Hint::Term || !firmware => return Comment::Unread(hint),
        (_, [word]) if !firmware && is_slip(word) => return Comment::Unread(Hint::Slip),
        // `optimized out`, `read-only data`.
        (_, [_, _] | [_, _, _]) if !firmware && place_of(&words.join("-")).is_some_and(|place| place.is_standard()) => {
            return Comment::Unread(Hint::Slip);
        }
        (_, [word]) if looks_like_region(word) => return Comment::MayMention(vec![(*word).into()]),
        _ => {}
    }
    let regions = words.windows(2).filter(|pair| is_one_of(pair[0], &["in", "from"]) && looks_like_region(pair[1]));
    let sections = words.iter().copied().filter(|word| is_dotted(word));
    let names: Vec<Name> = regions.map(|pair| pair[1]).chain(sections).map(Name::from).collect();
    if names.is_empty() { Comment::Ordinary } else { Comment::MayMention(names) }
}

fn is_slip(word: &str) -> bool {
    word.len() > 2 && one_slip_from(word, place_words().filter(|place| *place != "mapping")).is_some()
}

fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Linker scripts mostly name regions in capitals.
pub fn looks_like_region(word: &str) -> bool {
    word.len() > 2 && word.starts_with(|c: char| c.is_ascii_uppercase()) && !word.contains(char::is_lowercase)
}

fn after_prefix(body: &str) -> Option<&str> {
    let (head, rest) = body.split_once([':', '\u{ff1a}'])?;
    (head.len() < 40 && fold(head).trim().eq_ignore_ascii_case("varplace")).then_some(rest)
}

/// The strongest sign of a place among some words. `register` and `mapping` are too common to be one.
fn hint_in(words: &[&str]) -> Option<Hint> {
    let mut strongest = None;
    for (at, whole) in words.iter().enumerate() {
        // `varplace:` that does not start its comment.
        if whole.eq_ignore_ascii_case("varplace") && words.get(at + 1) == Some(&":") {
            return Some(Hint::Term);
        }
        // Chinese sets no spaces around a Latin word.
        for place in whole.split(|c: char| !c.is_ascii()).filter_map(place_of) {
            match place {
                Wanted::Register | Wanted::Mapping => {}
                Wanted::Stack | Wanted::Heap if is_used_as_place(words, at) => strongest = Some(Hint::Phrase),
                Wanted::Stack | Wanted::Heap => strongest = strongest.or(Some(Hint::Word)),
                other if other.is_standard() => return Some(Hint::Term),
                _ => {}
            }
        }
    }
    strongest
}

fn is_used_as_place(words: &[&str], at: usize) -> bool {
    const NOUNS: [&str; 7] = ["section", "segment", "area", "region", "memory", "variable", "allocated"];
    let before = words[..at].iter().rfind(|word| !word.eq_ignore_ascii_case("the"));
    before.is_some_and(|word| is_one_of(word, &["on", "in", "->"]))
        || words.get(at + 1).is_some_and(|word| is_one_of(word, &NOUNS))
}
