//! Atoms to words with a meaning, from the vocabulary and from the code beside the comment.

use super::atoms::atoms;
use super::vocabulary::{Class, Use, VOCABULARY};
use super::{Beside, Shape};
use crate::claim::Wanted;

#[derive(Clone, Debug, PartialEq)]
pub enum Word {
    Place {
        wanted: Wanted,
        is_everyday: bool,
    },
    Known(Class),
    /// An index into the variables beside the comment.
    Name(usize),
    /// The text of a literal.
    Quotation,
    Number(u64),
    Unknown,
}

impl Word {
    pub fn is(&self, classes: &[Class]) -> bool {
        matches!(self, Self::Known(class) if classes.contains(class))
    }

    pub fn is_place(&self) -> bool {
        matches!(self, Self::Place { .. })
    }
}

pub fn has(words: &[Word], classes: &[Class]) -> bool {
    words.iter().any(|word| word.is(classes))
}

pub fn words(body: &str, beside: &Beside) -> Vec<Word> {
    let atoms = atoms(body);
    let keys: Vec<String> = atoms.iter().map(|atom| VOCABULARY.key(atom)).collect();
    let literals: Vec<Vec<String>> = beside.literals.iter().map(|text| self::atoms(text)).collect();
    let mut words: Vec<Word> = Vec::new();
    let mut at = 0;
    while at < atoms.len() {
        let (atom, next) = (atoms[at].as_str(), class_at(&keys[at + 1..]));
        let known = VOCABULARY.words.starting(&keys[at..]).next().map(|(length, class)| (length, Word::Known(*class)));
        let known = known.into_iter().chain(place(&keys[at..], &words)).max_by_key(|(length, _)| *length);
        let quoted = literals.iter().filter(|text| atoms[at..].starts_with(text)).map(Vec::len).max().unwrap_or(0);
        // In "a local" and "heap memory" a variable's name has its plain meaning, but not in "a is" and "heap is".
        let is_name = match &known {
            _ if quoted > 1 => false,
            Some((2.., _) | (_, Word::Known(Class::String | Class::Contents))) => false,
            Some((_, Word::Place { .. })) => keys.get(at + 1).is_some_and(|key| key == "is"),
            Some(_) if atom == "a" && atoms.get(at + 1).is_some_and(|next| next.starts_with(char::is_lowercase)) => {
                keys[at + 1] == "is" || matches!(next, Some(Class::Preposition | Class::Verb | Class::And))
            }
            _ => true,
        };
        let name = beside.variables.iter().position(|variable| {
            variable.name == atom && is_name && (variable.is_subject || known.is_none() || atom.len() == 1)
        });
        let is_stranger = beside.strangers.iter().any(|name| name == atom);
        let (length, word) = match (name, known) {
            (Some(index), _) => (1, Word::Name(index)),
            _ if is_stranger && is_name && atom == "a" => (1, Word::Known(Class::Hedge)),
            (_, Some((length, word))) if length >= quoted => (length, word),
            _ if quoted > 0 && next != Some(Class::Bytes) => (quoted, Word::Quotation),
            _ if atom.starts_with('"') => (1, Word::Quotation),
            _ if is_stranger => (1, Word::Known(Class::Hedge)),
            _ if !atom.contains(char::is_alphanumeric) => (1, Word::Known(Class::Filler)),
            _ => (1, atom.parse().map_or(Word::Unknown, Word::Number)),
        };
        let is_pointer = |word: &Word| matches!(word, &Word::Name(at) if beside.variables[at].shape == Shape::Pointer);
        let last = words.iter().rfind(|word| !word.is(&[Class::Pause]));
        let next_atom = atoms.get(at + 1).map_or("", String::as_str);
        match atom {
            "->" | "=>" if last.is_some_and(is_pointer) => {
                words.extend([Class::Contents, Class::Preposition].map(Word::Known))
            }
            "->" | "=>" if matches!(last, Some(Word::Name(_) | Word::Quotation)) => {
                words.push(Word::Known(Class::Preposition))
            }
            "->" | "=>" => words.extend([Class::Pause, Class::Preposition].map(Word::Known)),
            "*" if beside.variables.iter().any(|variable| variable.name == next_atom) => {
                words.push(Word::Known(Class::Contents))
            }
            "&" => words.push(Word::Known(Class::Itself)),
            // A section that only some linker script has.
            _ if word == Word::Unknown && atom.starts_with('.') => words.push(Word::Known(Class::Elsewhere)),
            _ => words.push(word),
        }
        at += length;
    }
    words
}

fn class_at(keys: &[String]) -> Option<Class> {
    VOCABULARY.words.starting(keys).next().map(|(_, class)| *class)
}

/// The place that `keys` starts with, and its length.
fn place(keys: &[String], before: &[Word]) -> Option<(usize, Word)> {
    let dotted = keys[0].strip_prefix('.').and_then(|rest| {
        let named = [&keys[0], rest].into_iter().filter_map(Wanted::from_word).find(Wanted::is_standard)?;
        Some((1, (named, Use::Terms)))
    });
    let listed = VOCABULARY.places.starting(keys).map(|(length, meaning)| (length, meaning.clone()));
    let is_led = before.iter().rfind(|word| !word.is(&[Class::Filler]));
    let is_led = is_led.is_none_or(|word| word.is(&[Class::Preposition, Class::Pause]));
    dotted.into_iter().chain(listed).find_map(|(length, (wanted, how))| {
        let next = VOCABULARY.words.starting(&keys[length..]).next();
        let ends = keys.len() == length || matches!(next, Some((_, Class::Pause | Class::Postposition)));
        match (next, how) {
            (Some((more, Class::Segment)), _) => Some((length + more, Word::Place { wanted, is_everyday: false })),
            (_, Use::Prefixes) => None,
            (_, Use::Alone) if !is_led || !ends => None,
            _ => Some((length, Word::Place { wanted, is_everyday: how != Use::Terms })),
        }
    })
}
