//! SVG does not wrap or clip text, so long names are cut. Different names stay different.

use rustc_hash::FxHashMap;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::support::groups::{distinct, group_by};

/// How much is kept of a start that several names have in common, and of what leads up to their difference.
const CONTEXT: usize = 3;

/// For each name, a label of its own that is at most `columns` wide.
pub fn labels<'a>(names: impl IntoIterator<Item = &'a str>, columns: usize) -> FxHashMap<&'a str, String> {
    let mut labels = Vec::new();
    for (label, alike) in group_by(distinct(names).into_iter().map(|name| (shortened(name, columns), name))) {
        if let [only] = alike[..] {
            labels.push((label, only));
            continue;
        }
        let shared = |other: &&str| alike[0].chars().zip(other.chars()).take_while(|(one, other)| one == other).count();
        let common = alike.iter().map(shared).min().unwrap_or(0);
        for &name in &alike {
            let start = within(name.chars(), CONTEXT);
            let rest = within(name.chars().skip(common.saturating_sub(CONTEXT)), columns.saturating_sub(CONTEXT + 2));
            labels.push((format!("{}…{}…", String::from_iter(start), String::from_iter(rest)), name));
        }
    }
    let number_apart = |(label, alike): (String, Vec<&'a str>)| {
        let is_alone = alike.len() == 1;
        (1..).zip(alike).map(move |(number, name)| match format!(" ({number})") {
            _ if is_alone => (name, label.clone()),
            suffix => (name, shortened(name, columns.saturating_sub(suffix.len())) + &suffix),
        })
    };
    group_by(labels).into_iter().flat_map(number_apart).collect()
}

/// Keeps the start and the end.
pub fn shortened(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let room = columns.saturating_sub(1);
    let end = within(text.chars().rev(), room / 2);
    within(text.chars(), room - room / 2).into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

fn within(letters: impl Iterator<Item = char>, columns: usize) -> Vec<char> {
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used <= columns
    };
    letters.take_while(fits).collect()
}
