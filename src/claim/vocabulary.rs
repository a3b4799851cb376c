//! The words that name places.

use std::fmt;

use crate::model::Name;

pub const STANDARD_SECTIONS: [&str; 17] = [
    ".text",
    ".rodata",
    ".data",
    ".data.rel.ro",
    ".bss",
    ".noinit",
    ".tdata",
    ".tbss",
    ".sdata",
    ".sbss",
    ".srodata",
    ".sdata2",
    ".sbss2",
    ".ldata",
    ".lbss",
    ".lrodata",
    ".ltext",
];

pub(super) const PLACE_KEYWORDS: [(&str, Wanted); 8] = [
    ("stack", Wanted::Stack),
    ("register", Wanted::Register),
    ("heap", Wanted::Heap),
    ("mapping", Wanted::Mapping),
    ("optimized-out", Wanted::OptimizedOut),
    ("optimised-out", Wanted::OptimizedOut),
    ("static-storage", Wanted::StaticStorage),
    ("read-only-data", Wanted::ReadOnlyData),
];

/// No other section name is safe from being an ordinary word.
pub(super) const DOTLESS_SECTIONS: [&str; 2] = ["bss", "rodata"];

/// A place as a claim names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wanted {
    Section(Name),
    Stack,
    Register,
    Heap,
    Mapping,
    OptimizedOut,
    StaticStorage,
    ReadOnlyData,
}

impl Wanted {
    pub fn from_word(word: &str) -> Option<Self> {
        let is = |known: &str| known.eq_ignore_ascii_case(word);
        if word.starts_with('.') {
            let standard = STANDARD_SECTIONS.into_iter().find(|name| is(name));
            return Some(Self::Section(standard.unwrap_or(word).into()));
        }
        if let Some(name) = DOTLESS_SECTIONS.into_iter().find(|name| is(name)) {
            return Some(Self::Section(format!(".{name}").into()));
        }
        PLACE_KEYWORDS.into_iter().find(|(keyword, _)| is(keyword)).map(|(_, wanted)| wanted)
    }

    /// No variable can be there, so it is always said of a pointee.
    pub fn is_only_pointed_at(&self) -> bool {
        matches!(self, Self::Heap | Self::Mapping)
    }

    /// A keyword or a standard section: something that is surely meant as a place.
    pub fn is_standard(&self) -> bool {
        match self {
            Self::Section(name) => STANDARD_SECTIONS.contains(&name.as_str()),
            _ => true,
        }
    }
}

/// Every spelling of a standard place.
pub(super) fn place_words<'a>() -> impl Iterator<Item = &'a str> {
    let keywords = PLACE_KEYWORDS.into_iter().map(|(keyword, _)| keyword);
    keywords.chain(STANDARD_SECTIONS).chain(DOTLESS_SECTIONS)
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Section(name) => f.write_str(name),
            keyword => {
                let spelling = PLACE_KEYWORDS.iter().find(|(_, wanted)| wanted == keyword);
                f.write_str(spelling.map_or("", |(word, _)| word))
            }
        }
    }
}
