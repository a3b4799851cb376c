//! Chinese, Japanese and Korean text, for which Markdown's rules were not made.

use pulldown_cmark::Event;
use unicode_width::UnicodeWidthChar;

/// A noncharacter, which Markdown takes for a letter. It is removed again after parsing.
pub const FILLER: char = '\u{fdd0}';

/// The language of a text that is mostly in one of these scripts.
pub fn language_of(text: &str) -> Option<&'static str> {
    let count = |is_counted: fn(char) -> bool| text.chars().filter(|&letter| is_counted(letter)).count();
    let wide = count(|letter| is_wide(letter) && letter.is_alphabetic());
    // Each of their characters says about as much as four letters.
    if wide * 4 <= count(char::is_alphabetic) - wide {
        None
    } else if count(is_hangul) * 2 > wide {
        Some("ko")
    } else if count(|letter| matches!(letter, '\u{3041}'..='\u{30fa}')) * 10 > wide {
        Some("ja")
    } else {
        Some("zh")
    }
}

fn is_wide(letter: char) -> bool {
    letter.width() == Some(2)
}

fn is_hangul(letter: char) -> bool {
    matches!(letter, '\u{ac00}'..='\u{d7a3}')
}

/// Markdown finds no emphasis in `**注意：**这里`, as it expects a space after punctuation. A filler hides that.
pub fn with_fillers(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let is_punctuation = |letter: char| !letter.is_alphanumeric() && !letter.is_whitespace() && letter != '\\';
    let (mut filled, mut at) = (String::with_capacity(text.len()), 0usize);
    for run in letters.chunk_by(|one, next| one == next) {
        let [before, after] =
            [at.checked_sub(1), Some(at + run.len())].map(|at| *at.and_then(|at| letters.get(at)).unwrap_or(&' '));
        let is_delimiter = matches!(run, ['*', ..] | ['~', '~']) && (is_wide(before) || is_wide(after));
        filled.extend((is_delimiter && is_punctuation(before) && after.is_alphanumeric()).then_some(FILLER));
        filled.extend(run);
        filled.extend((is_delimiter && before.is_alphanumeric() && is_punctuation(after)).then_some(FILLER));
        at += run.len();
    }
    filled
}

/// Whether a line break between these events is no space: Chinese and Japanese put none between words.
pub fn joins_lines<'a, 'b: 'a>(
    mut before: impl Iterator<Item = &'a Event<'b>>,
    mut after: impl Iterator<Item = &'a Event<'b>>,
) -> bool {
    let text_of = |event: &'a Event<'b>| match event {
        Event::Text(text) | Event::Code(text) => Some(text.trim_matches(FILLER)).filter(|text| !text.is_empty()),
        Event::SoftBreak => Some(" "),
        _ => None,
    };
    let sides = [
        before.find_map(text_of).and_then(|text| text.chars().last()),
        after.find_map(text_of).and_then(|text| text.chars().next()),
    ];
    let is_unspaced = |side: &Option<char>| side.is_some_and(|letter| is_wide(letter) && !is_hangul(letter));
    let is_stop = |side: &Option<char>| matches!(side, Some('\u{3001}'..='\u{301f}' | '\u{ff01}'..='\u{ff1f}'));
    sides.iter().all(is_unspaced) || sides.iter().any(is_stop)
}
