//! Text to its smallest pieces: Latin words, section names, quotations, single Chinese characters and marks.

use crate::claim::parse::fold;

pub fn atoms(text: &str) -> Vec<String> {
    let text = fold(text).replace(['“', '”', '「', '」', '『', '』'], "\"").replace(['‘', '’'], "'");
    let mut atoms = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let (rest, follows_word) = (&text[at..], text[..at].ends_with(is_letter));
        let next_is_letter = rest[first.len_utf8()..].starts_with(|c: char| c.is_ascii_alphabetic());
        let (length, is_kept) = match first {
            '"' => rest[1..].find('"').map_or((1, false), |end| (end + 2, true)),
            '\\' if rest.starts_with("\\0") || rest.starts_with("\\n") => (2, false),
            '-' if follows_word && next_is_letter => (1, false),
            '.' if !follows_word && next_is_letter => (word_length(rest, '.'), true),
            '\'' | '`' | '的' => (first.len_utf8(), false),
            _ if ["->", "=>", "//", "/*"].iter().any(|mark| rest.starts_with(mark)) => (2, true),
            _ if is_letter(first) => (word_length(rest, '\''), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        if is_kept {
            atoms.push(rest[..length].to_owned());
        }
        at += length;
    }
    atoms
}

pub fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// `joiner` stays inside the word where a letter follows it.
fn word_length(text: &str, joiner: char) -> usize {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if digits > 0 && text[digits..].starts_with("byte") {
        return digits;
    }
    let ends = |&(at, c): &(usize, char)| !(is_letter(c) || c == joiner && text[at + 1..].starts_with(is_letter));
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}
