//! Loads `vocabulary.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::atoms::atoms;
use crate::claim::Wanted;

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::load);

/// In atoms.
const LONGEST_PHRASE: usize = 8;

/// The lists under `[words]`, which says what each is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Segment,
    Register,
    Elsewhere,
    Itself,
    Parameter,
    Variable,
    String,
    Contents,
    PointsTo,
    PointerTo,
    Local,
    Global,
    Several,
    Preposition,
    From,
    Postposition,
    Verb,
    Takes,
    Bytes,
    Each,
    Not,
    Or,
    And,
    Qualifier,
    Nonzero,
    Filler,
    Pause,
    Above,
    Below,
    Copy,
    Hedge,
    Modal,
    Contrast,
    Doubt,
    Condition,
    Topic,
    Container,
}

/// The lists under `[places]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Use {
    Terms,
    Everyday,
    Alone,
    Prefixes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    traditional: String,
    misspelt: Vec<String>,
    places: BTreeMap<String, BTreeMap<Use, Vec<String>>>,
    words: BTreeMap<Class, Vec<String>>,
    names: BTreeMap<String, Vec<String>>,
}

/// Lists of atoms, with their meanings.
pub struct Phrases<T>(FxHashMap<Vec<String>, T>);

impl<T: Clone> Phrases<T> {
    fn new<'a>(lists: impl Iterator<Item = (T, &'a Vec<String>)>) -> Self {
        let mut phrases = FxHashMap::default();
        for (meaning, list) in lists {
            for phrase in list {
                let key: Vec<String> = atoms(phrase).iter().map(|atom| atom.to_ascii_lowercase()).collect();
                assert!(key.len() <= LONGEST_PHRASE && phrases.insert(key, meaning.clone()).is_none(), "{phrase}");
            }
        }
        Self(phrases)
    }

    /// The phrases with which `keys` starts, longest first, each with its length.
    pub fn starting(&self, keys: &[String]) -> impl Iterator<Item = (usize, &T)> {
        (1..=LONGEST_PHRASE.min(keys.len())).rev().filter_map(|length| Some((length, self.0.get(&keys[..length])?)))
    }
}

pub struct Vocabulary {
    pub places: Phrases<(Wanted, Use)>,
    pub words: Phrases<Class>,
    simplified: FxHashMap<char, char>,
    file: File,
}

impl Vocabulary {
    fn load() -> Self {
        let file: File = toml::from_str(include_str!("vocabulary.toml")).expect("the vocabulary is valid");
        let places = file.places.iter().flat_map(|(name, lists)| {
            let wanted = Wanted::from_word(name).expect("the vocabulary names places of the claim language");
            lists.iter().map(move |(how, list)| ((wanted.clone(), *how), list))
        });
        let pair = |pair: &str| pair.chars().next().zip(pair.chars().nth(1));
        Self {
            places: Phrases::new(places),
            words: Phrases::new(file.words.iter().map(|(class, list)| (*class, list))),
            simplified: file.traditional.split_whitespace().filter_map(pair).collect(),
            file,
        }
    }

    /// The form in which an atom is looked up.
    pub fn key(&self, atom: &str) -> String {
        let key: String = atom.chars().map(|c| *self.simplified.get(&c).unwrap_or(&c.to_ascii_lowercase())).collect();
        let key = if key.ends_with("n't") { "not".into() } else { key };
        // The first letter tells "unitialized" from "initialized".
        let is_meant = |word: &&String| {
            key.starts_with(&word[..1]) && strsim::osa_distance(&key, word) <= if word.len() > 10 { 2 } else { 1 }
        };
        self.file.misspelt.iter().find(is_meant).filter(|_| !self.lists(&key)).cloned().unwrap_or(key)
    }

    pub fn lists(&self, word: &str) -> bool {
        let key = [word.to_owned()];
        self.words.starting(&key).next().is_some() || self.places.starting(&key).next().is_some()
    }

    /// Whether a name holds a word of this list under `[names]`.
    pub fn is_name_of(&self, list: &str, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        self.file.names[list].iter().any(|part| name.contains(part))
    }
}
