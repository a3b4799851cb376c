//! Loads `vocabulary.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::atoms::atoms;
use crate::claim::Wanted;

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::load);

/// The lists under `[words]`, which says what each is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Register,
    Pointer,
    Itself,
    Variable,
    Parameter,
    Function,
    String,
    Literal,
    Contents,
    Elements,
    Type,
    Memory,
    PointsTo,
    PointerTo,
    Preposition,
    Verb,
    Takes,
    Bytes,
    Not,
    Or,
    And,
    Scope,
    Qualifier,
    Filler,
    Reason,
    Above,
    Below,
    Copy,
    Hedge,
    Condition,
    Doubt,
    Topic,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Place { wanted: Wanted, is_everyday: bool },
    Word(Class),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    traditional: String,
    places: BTreeMap<String, PlaceWords>,
    words: BTreeMap<Class, Vec<String>>,
    names: Names,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PlaceWords {
    terms: Vec<String>,
    everyday: Vec<String>,
    after_in: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Names {
    whole: Vec<String>,
    containing: Vec<String>,
    containers: Vec<String>,
}

type Phrases = FxHashMap<Vec<String>, Entry>;

pub struct Vocabulary {
    simplified: FxHashMap<char, char>,
    anywhere: Phrases,
    after_preposition: Phrases,
    longest: usize,
    names: Names,
}

impl Vocabulary {
    fn load() -> Self {
        let file: File = toml::from_str(include_str!("vocabulary.toml")).expect("the vocabulary is valid");
        let (mut anywhere, mut after_preposition) = (Phrases::default(), Phrases::default());
        let add = |phrases: &mut Phrases, list: &[String], entry: Entry| {
            for phrase in list {
                let key = atoms(phrase).iter().map(|atom| atom.to_ascii_lowercase()).collect();
                assert!(phrases.insert(key, entry.clone()).is_none(), "`{phrase}` is in the vocabulary twice");
            }
        };
        for (name, words) in &file.places {
            let wanted = Wanted::from_word(name).expect("the vocabulary names places of the claim language");
            let place = |is_everyday| Entry::Place { wanted: wanted.clone(), is_everyday };
            add(&mut anywhere, &words.terms, place(false));
            add(&mut anywhere, &words.everyday, place(true));
            add(&mut after_preposition, &words.after_in, place(true));
        }
        for (class, list) in &file.words {
            add(&mut anywhere, list, Entry::Word(*class));
        }
        let pair = |pair: &str| pair.chars().next().zip(pair.chars().nth(1));
        Self {
            simplified: file.traditional.split_whitespace().filter_map(pair).collect(),
            longest: anywhere.keys().chain(after_preposition.keys()).map(Vec::len).max().unwrap_or(0),
            anywhere,
            after_preposition,
            names: file.names,
        }
    }

    /// The form in which an atom is looked up.
    pub fn key(&self, atom: &str) -> String {
        atom.chars().map(|c| self.simplified.get(&c).copied().unwrap_or(c.to_ascii_lowercase())).collect()
    }

    /// The longest phrase with which `keys` starts, and its length.
    pub fn longest_match(&self, keys: &[String], follows_preposition: bool) -> Option<(usize, &Entry)> {
        (1..=self.longest.min(keys.len())).rev().find_map(|length| {
            let special = self.after_preposition.get(&keys[..length]).filter(|_| follows_preposition);
            Some((length, special.or_else(|| self.anywhere.get(&keys[..length]))?))
        })
    }

    pub fn lists(&self, word: &str) -> bool {
        self.anywhere.contains_key(&[word.to_owned()][..])
    }

    /// `text`, `data_seg`: a variable that stands for a part of memory.
    pub fn names_a_segment(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        self.names.whole.contains(&name) || self.names.containing.iter().any(|part| name.contains(part))
    }

    pub fn names_a_container(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        self.names.containers.iter().any(|part| name.contains(part))
    }
}
