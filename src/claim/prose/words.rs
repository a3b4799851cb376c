//! Atoms to words with a meaning, from the vocabulary and from the code beside the comment.

use super::atoms::{atoms, is_letter};
use super::vocabulary::{Class, Entry, VOCABULARY};
use super::{Beside, Shape};
use crate::claim::Wanted;
use crate::support::words::one_slip_from;

#[derive(Clone, Debug, PartialEq)]
pub enum Word {
    Place {
        wanted: Wanted,
        is_everyday: bool,
    },
    Known(Class),
    /// An index into the variables beside the comment.
    Name(usize),
    /// It looks like a name, but the code beside the comment does not have it.
    StaleName,
    /// The text of a literal.
    Quotation,
    Number(u64),
    Break,
    Unknown,
}

impl Word {
    pub fn is(&self, class: Class) -> bool {
        *self == Self::Known(class)
    }

    pub fn is_place(&self) -> bool {
        matches!(self, Self::Place { .. })
    }
}

pub fn words(body: &str, beside: &Beside) -> Vec<Word> {
    let atoms = atoms(body);
    let keys: Vec<String> = atoms.iter().map(|atom| VOCABULARY.key(atom)).collect();
    let literals: Vec<Vec<String>> = beside.literals.iter().map(|text| self::atoms(text)).collect();
    let mut words: Vec<Word> = Vec::new();
    let mut at = 0;
    while at < atoms.len() {
        let previous = words.iter().rfind(|word| !word.is(Class::Filler));
        let follows_preposition = previous.is_some_and(|word| word.is(Class::Preposition));
        let known = VOCABULARY.longest_match(&keys[at..], follows_preposition);
        let quoted = literals.iter().filter(|text| atoms[at..].starts_with(text)).map(Vec::len).max().unwrap_or(0);
        let name = beside.variables.iter().position(|variable| variable.name == atoms[at]);
        let counts_bytes = || VOCABULARY.longest_match(&keys[at + 1..], false).is_some_and(is_bytes);
        let (length, word) = match (known, name) {
            (Some((length, entry @ Entry::Place { .. })), _) if follows_preposition => (length, meaning(entry)),
            (None | Some((1, _)), Some(index)) if quoted <= 1 => (1, Word::Name(index)),
            (Some((length, entry)), _) if length >= quoted => (length, meaning(entry)),
            _ if quoted > 0 && !counts_bytes() => (quoted, Word::Quotation),
            _ if is_stale_digits(&keys[at..], beside) => (1, Word::Quotation),
            _ => (1, unlisted(&atoms, at, beside)),
        };
        // As in "local variable -> stack", unless it is a pointer's own arrow.
        if matches!(atoms[at].as_str(), "->" | "=>") {
            let is_pointer = |index: usize| beside.variables[index].shape == Shape::Pointer;
            let last = words.iter().rfind(|word| **word != Word::Break);
            match last {
                Some(&Word::Name(index)) if is_pointer(index) => words.push(Word::Known(Class::PointerTo)),
                _ => words.extend([Word::Break, Word::Known(Class::Preposition)]),
            }
        } else if word.is(Class::Reason) {
            words.extend([Word::Break, Word::Unknown]);
        } else {
            words.push(word);
        }
        at += length;
    }
    words
}

/// "123456在常量区" beside the literal `"123"`.
fn is_stale_digits(keys: &[String], beside: &Beside) -> bool {
    let is_digits = |text: &String| text.bytes().all(|byte| byte.is_ascii_digit());
    let next = VOCABULARY.longest_match(&keys[1..], false);
    matches!(&beside.literals[..], [only] if is_digits(only))
        && is_digits(&keys[0])
        && matches!(next, Some((_, Entry::Word(Class::Preposition | Class::Verb))))
}

fn is_bytes((_, entry): (usize, &Entry)) -> bool {
    *entry == Entry::Word(Class::Bytes)
}

fn meaning(entry: &Entry) -> Word {
    match entry {
        Entry::Place { wanted, is_everyday } => Word::Place { wanted: wanted.clone(), is_everyday: *is_everyday },
        Entry::Word(class) => Word::Known(*class),
    }
}

fn unlisted(atoms: &[String], at: usize, beside: &Beside) -> Word {
    let atom = atoms[at].as_str();
    let previous = at.checked_sub(1).map_or("", |at| atoms[at].as_str());
    let next = atoms.get(at + 1).map_or("", String::as_str);
    let precedes_name = beside.variables.iter().any(|variable| variable.name == next);
    match atom {
        // A hyphen may start a compiler flag.
        "-" if next.starts_with('f') && previous != "-" && next.len() > 8 => Word::Known(Class::Doubt),
        "," | ";" | ":" | "." | "!" | "(" | ")" | "【" | "】" | "-" | "—" | "–" => Word::Break,
        "/" => Word::Known(Class::Or),
        // After a word, a star is part of a type.
        "*" if precedes_name && !previous.starts_with(is_letter) => Word::Known(Class::PointsTo),
        "&" if precedes_name => Word::Known(Class::Itself),
        _ if atom.starts_with('"') => Word::Quotation,
        _ if atom.starts_with('.') => match Wanted::from_word(atom).filter(Wanted::is_standard) {
            Some(wanted) => Word::Place { wanted, is_everyday: false },
            None => Word::Known(Class::Doubt),
        },
        // A slip in a size must not pass as a remark.
        _ if previous.parse::<u64>().is_ok() && one_slip_from(atom, ["bytes"]).is_some() => Word::Known(Class::Doubt),
        _ if atom.starts_with(|c: char| c.is_ascii_digit()) => atom.parse().map_or(Word::Unknown, Word::Number),
        _ if is_stale_name(previous, atom, next, beside) => Word::StaleName,
        _ => Word::Unknown,
    }
}

/// An English word before "in stack" is far more often part of a sentence than a name.
fn is_stale_name(previous: &str, atom: &str, next: &str, beside: &Beside) -> bool {
    let is_no_english = atom.len() == 1
        || atom.contains(|c: char| c.is_ascii_digit() || c == '_')
        || atom.starts_with(char::is_lowercase) && atom.contains(char::is_uppercase)
        || !next.is_ascii();
    beside.trails
        && atom.chars().all(is_letter)
        && (is_no_english || !previous.starts_with(is_letter) && matches!(next, "is" | "lives" | "resides"))
        && beside.identifiers.iter().all(|identifier| identifier != atom)
}
