//! C text to tokens, comments and preprocessor lines. Works on bytes, as the compiler does.

use std::ops::Range;

/// The class of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Identifier,
    Number,
    String,
    Character,
    /// A one-byte punctuator.
    Mark(u8),
    /// `+=` and its kin.
    CompoundAssignment,
    /// Any other punctuator of several bytes.
    Operator,
}

/// A token, by the bytes that it covers.
#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Narrow, as tokens take more memory than anything else in a source.
    bytes: Range<u32>,
}

impl Token {
    pub fn span(&self) -> Range<usize> {
        self.bytes.start as usize..self.bytes.end as usize
    }
}

/// A comment, with its delimiters.
#[derive(Clone, Debug)]
pub struct Comment {
    pub span: Range<usize>,
    pub in_preprocessor_line: bool,
}

/// A line that starts with `#`, with its continuation lines.
pub struct PreprocessorLine {
    pub span: Range<usize>,
    /// Those after the `#`.
    pub tokens: Vec<Token>,
}

/// All that a text consists of. `tokens` has none of a preprocessor line.
#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Vec<Comment>,
    pub preprocessor_lines: Vec<PreprocessorLine>,
}

/// What some editors put at the start of a UTF-8 file.
pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// No input is an error: what the compiler would refuse becomes some tokens.
pub fn lex(text: &[u8]) -> Lexed {
    let mut lexed = Lexed::default();
    let mut directive: Option<PreprocessorLine> = None;
    let mut at_line_start = true;
    let mut at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    while at < text.len() {
        let rest = &text[at..];
        let start = at;
        if let Some(length) = splice_length(rest) {
            at += length;
        } else if matches!(rest[0], b'\n' | b'\r') {
            lexed.preprocessor_lines.extend(directive.take().map(|line| line.ending_at(at)));
            at_line_start = true;
            at += 1;
        } else if rest[0].is_ascii_whitespace() || matches!(rest[0], 0 | 0x0b) {
            at += 1;
        } else if let Some(length) = comment_length(rest) {
            at += length;
            lexed.comments.push(Comment { span: start..at, in_preprocessor_line: directive.is_some() });
        } else if rest[0] == b'#' && at_line_start {
            directive = Some(PreprocessorLine { span: start..start, tokens: Vec::new() });
            at_line_start = false;
            at += 1;
        } else {
            let (kind, length) = token(rest);
            at += length;
            at_line_start = false;
            let tokens = directive.as_mut().map_or(&mut lexed.tokens, |line| &mut line.tokens);
            tokens.push(Token { kind, bytes: start as u32..at as u32 });
        }
    }
    lexed.preprocessor_lines.extend(directive.map(|line| line.ending_at(text.len())));
    lexed
}

impl PreprocessorLine {
    fn ending_at(self, end: usize) -> Self {
        Self { span: self.span.start..end, ..self }
    }

    /// The spelling of a token after the `#`. Empty past the end.
    pub fn word<'a>(&self, index: usize, text: &'a [u8]) -> &'a [u8] {
        self.tokens.get(index).map_or(&[], |token| &text[token.span()])
    }
}

/// Where each line starts. Like gcc, this takes LF, CRLF and a lone CR.
pub fn line_starts(text: &[u8]) -> Vec<usize> {
    let ends_line = |&at: &usize| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n');
    std::iter::once(0).chain(memchr::memchr2_iter(b'\n', b'\r', text).filter(ends_line).map(|at| at + 1)).collect()
}

/// A backslash that joins two lines. gcc allows blanks before the line end.
pub fn splice_length(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"\\")?;
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 3),
        [b'\r' | b'\n', ..] => Some(blanks + 2),
        _ => None,
    }
}

fn comment_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'/', b'*', rest @ ..] => Some(rest.windows(2).position(|pair| pair == b"*/").map_or(text.len(), |at| at + 4)),
        [b'/', b'/', ..] => {
            let mut at = 2;
            while at < text.len() && !matches!(text[at], b'\n' | b'\r') {
                at += splice_length(&text[at..]).unwrap_or(1);
            }
            Some(at)
        }
        _ => None,
    }
}

fn token(text: &[u8]) -> (Kind, usize) {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    let prefix = match text {
        [b'u', b'8', ..] => 2,
        [b'L' | b'u' | b'U', ..] => 1,
        _ => 0,
    };
    if let Some((_, length)) = raw_string(text) {
        return (Kind::String, length);
    }
    match text[prefix..] {
        [b'"', ..] => return (Kind::String, prefix + quoted_length(&text[prefix..])),
        [b'\'', ..] => return (Kind::Character, prefix + quoted_length(&text[prefix..])),
        _ => {}
    }
    match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let continues = |at: &usize| match text[*at] {
                b'+' | b'-' => b"eEpP".contains(&text[at - 1]),
                b'\'' => text.get(at + 1).is_some_and(is_letter),
                byte => byte == b'.' || is_letter(&byte),
            };
            (Kind::Number, 1 + (1..text.len()).take_while(continues).count())
        }
        [first, ..] if is_letter(first) => (Kind::Identifier, text.iter().take_while(|byte| is_letter(byte)).count()),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => (Kind::CompoundAssignment, 3),
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => (Kind::CompoundAssignment, 2),
        [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'-', b'>' | b'-', ..] | [b'+', b'+', ..] => (Kind::Operator, 2),
        [b'&', b'&', ..] | [b'|', b'|', ..] => (Kind::Operator, 2),
        _ => (Kind::Mark(text[0]), 1),
    }
}

/// GNU C's `R"end(text)end"`, at the start of `text`: where its own text lies, and its whole length.
pub fn raw_string(text: &[u8]) -> Option<(Range<usize>, usize)> {
    const LONGEST_DELIMITER: usize = 16;
    let rest = match text {
        [b'R', b'"', rest @ ..] | [b'L' | b'u' | b'U', b'R', b'"', rest @ ..] => rest,
        _ => text.strip_prefix(b"u8R\"")?,
    };
    let delimiter = &rest[..rest.iter().take(LONGEST_DELIMITER + 1).position(|&byte| byte == b'(')?];
    if delimiter.iter().any(|byte| !byte.is_ascii_graphic() || b")\\\"".contains(byte)) {
        return None;
    }
    let (start, closing) = (text.len() - rest.len() + delimiter.len() + 1, [b")", delimiter, b"\""].concat());
    // As for gcc, one that is never closed takes the rest of the file.
    let end = memchr::memmem::find(&text[start..], &closing).map_or(text.len(), |length| start + length);
    Some((start..end, text.len().min(end + closing.len())))
}

/// An unclosed literal ends with its line, as text under `#if 0` needs.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() {
        match text[at] {
            b'\\' => at += splice_length(&text[at..]).unwrap_or(2),
            b'\n' | b'\r' => return at,
            byte if byte == text[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}
