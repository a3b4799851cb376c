//! Small helpers for wording messages.

use std::borrow::Cow;
use std::fmt::{Display, Write};

/// `1 file`, `2 files`.
pub fn count(number: impl Into<u64>, noun: &str) -> String {
    match number.into() {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// [`count`] for the length of a collection.
pub fn count_of(length: usize, noun: &str) -> String {
    count(length as u64, noun)
}

pub fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let mut joined = String::new();
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            joined.push_str(separator);
        }
        let _ = write!(joined, "{item}");
    }
    joined
}

/// The known word that `word` is a single typing slip away from.
pub fn one_slip_from<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = word.to_ascii_lowercase();
    known.into_iter().find(|candidate| {
        *candidate != word
            && candidate.len().abs_diff(word.len()) <= 1
            && strsim::osa_distance(&lower, &candidate.to_ascii_lowercase()) <= 1
    })
}

/// A hint that names the likeliest of `known`, or else all of them.
pub fn did_you_mean(word: &str, known: &[&str], plural: &str) -> String {
    match one_slip_from(word, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => format!("there are no {plural} here"),
        None => format!("the {plural} here are {}", known.join(", ")),
    }
}

/// Spells out the characters that a terminal would obey rather than show.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    // No early exit, so that it is vectorised.
    if text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~')) || !text.contains(obeyed) {
        return text.into();
    }
    let spell = |c: char| if obeyed(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}

/// [`printable`] for text that keeps its lines.
pub fn printable_lines(text: &str) -> String {
    join(text.lines().map(|line| printable(&line.replace('\t', "    ")).into_owned()), "\n")
}
