//! Whether `##` can build a word that makes a compilation depend on the clock, or on a file that is not listed.

use crate::syntax::lex;

const WORDS: [&str; 6] =
    ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed", "__has_include", "__has_include_next"];

/// The tokens of a text that are a part of one of those words, but not the whole.
pub fn pieces_in(text: &[u8]) -> Vec<String> {
    let lexed = lex(text);
    // The name of a directive, such as `include`, cannot be pasted.
    let tokens = lexed.tokens.iter().chain(lexed.preprocessor_lines.iter().flat_map(|line| line.tokens.iter().skip(1)));
    let is_piece = |token: &&str| WORDS.iter().any(|word| word.contains(token)) && !WORDS.contains(token);
    let mut pieces: Vec<&str> = tokens.flat_map(|token| str::from_utf8(&text[token.span()])).filter(is_piece).collect();
    pieces.sort();
    pieces.dedup();
    pieces.into_iter().map(String::from).collect()
}

/// Whether some of the pieces, end to end, spell one of the words.
pub fn may_spell_a_word(pieces: &[&String]) -> bool {
    WORDS.iter().any(|word| {
        let mut is_reached = vec![false; word.len() + 1];
        is_reached[0] = true;
        for at in 0..word.len() {
            for piece in pieces.iter().filter(|piece| word[at..].starts_with(piece.as_str())) {
                is_reached[at + piece.len()] |= is_reached[at];
            }
        }
        is_reached[word.len()]
    })
}
