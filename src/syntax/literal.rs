//! String literals: from their spelling to the bytes that a compiler stores.

use std::ops::Range;

use super::lex::{Kind, Token, raw_string, splice_length};

/// One literal, or several adjacent ones, which the compiler joins.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    pub tokens: Range<usize>,
    width: Width,
    pieces: Vec<Piece>,
    /// It is the format of a `printf`, which may become `puts` and lose the newline.
    is_format: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Width {
    Bytes(usize),
    /// `wchar_t`, which is 4 bytes wide unless `-fshort-wchar` makes it 2.
    Wide,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Piece {
    /// From a numeric escape, or a byte that is no UTF-8: stored as it is.
    Unit(u32),
    Character(char),
}

/// How a target lays out wide characters.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub big_endian: bool,
    pub wchar_size: usize,
}

/// The literals among `range` of the tokens.
pub fn literals(text: &[u8], tokens: &[Token], range: Range<usize>) -> Vec<Literal> {
    let spelling = |index: usize| &text[tokens[index].span()];
    let mut found = Vec::new();
    let mut at = range.start;
    while at < range.end {
        let length = tokens[at..range.end].iter().take_while(|token| token.kind == Kind::String).count();
        if length > 0 {
            let width = (at..at + length).find_map(|index| match spelling(index) {
                [b'L', ..] => Some(Width::Wide),
                [b'u', b'"' | b'R', ..] => Some(Width::Bytes(2)),
                [b'U', ..] => Some(Width::Bytes(4)),
                _ => None,
            });
            let callee = at.checked_sub(2).filter(|_| spelling(at - 1) == b"(").map(spelling);
            found.push(Literal {
                tokens: at..at + length,
                width: width.unwrap_or(Width::Bytes(1)),
                pieces: (at..at + length).flat_map(|index| pieces(spelling(index))).collect(),
                // Also as the argument of "%s", and behind macros that call printf.
                is_format: callee.is_some() || at > 0 && spelling(at - 1) == b",",
            });
        }
        at += length.max(1);
    }
    found
}

impl Literal {
    /// The literal as stored, with its NUL.
    pub fn stored(&self, encoding: Encoding) -> Vec<u8> {
        let width = self.unit_size(encoding);
        let mut units = Vec::new();
        for piece in &self.pieces {
            match (*piece, width) {
                (Piece::Unit(unit), _) => units.push(unit),
                (Piece::Character(c), 1) => units.extend(c.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
                (Piece::Character(c), 2) => {
                    units.extend(c.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit)))
                }
                (Piece::Character(c), _) => units.push(c.into()),
            }
        }
        let bytes = |unit: u32| match encoding.big_endian {
            true => unit.to_be_bytes()[4 - width..].to_vec(),
            false => unit.to_le_bytes()[..width].to_vec(),
        };
        units.into_iter().chain([0]).flat_map(bytes).collect()
    }

    /// The size of one character, in bytes.
    pub fn unit_size(&self, encoding: Encoding) -> usize {
        match self.width {
            Width::Bytes(size) => size,
            Width::Wide => encoding.wchar_size,
        }
    }

    /// What is stored if the call that prints it became `puts`.
    pub fn stored_for_puts(&self, encoding: Encoding) -> Option<Vec<u8>> {
        let stored = self.stored(encoding);
        let line = stored.strip_suffix(b"\n\0").filter(|line| !line.is_empty())?;
        (self.is_format && self.width == Width::Bytes(1)).then(|| [line, b"\0"].concat())
    }

    /// Its characters, for showing.
    pub fn text(&self) -> String {
        let narrow = Self { width: Width::Bytes(1), ..self.clone() };
        let stored = narrow.stored(Encoding { big_endian: false, wchar_size: 1 });
        String::from_utf8_lossy(&stored[..stored.len() - 1]).into_owned()
    }
}

/// The text of one literal token.
pub fn narrow_text(spelling: &[u8]) -> String {
    Literal { tokens: 0..0, width: Width::Bytes(1), pieces: pieces(spelling), is_format: false }.text()
}

fn pieces(spelling: &[u8]) -> Vec<Piece> {
    if let Some((raw, _)) = raw_string(spelling) {
        // However the file ends its lines, the compiler stores a newline.
        let is_kept = |&at: &usize| !spelling[at..].starts_with(b"\r\n");
        return plain_pieces(&raw.filter(is_kept).map(|at| spelling[at]).collect::<Vec<u8>>()).collect();
    }
    let opening = spelling.iter().position(|&byte| byte == b'"').map_or(0, |at| at + 1);
    let body = &spelling[opening..];
    let mut rest = body.strip_suffix(b"\"").unwrap_or(body);
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let length = if let Some(length) = splice_length(rest) {
            length
        } else if let [b'\\', escaped @ ..] = rest
            && !escaped.is_empty()
        {
            let (piece, length) = escape(escaped);
            pieces.push(piece);
            length + 1
        } else {
            let plain = 1 + rest[1..].iter().take_while(|&&byte| byte != b'\\').count();
            pieces.extend(plain_pieces(&rest[..plain]));
            plain
        };
        rest = &rest[length..];
    }
    pieces
}

fn plain_pieces(text: &[u8]) -> impl Iterator<Item = Piece> {
    text.utf8_chunks().flat_map(|chunk| {
        let invalid = chunk.invalid().iter().map(|&byte| Piece::Unit(byte.into()));
        chunk.valid().chars().map(Piece::Character).chain(invalid)
    })
}

/// Reads what follows a backslash.
fn escape(text: &[u8]) -> (Piece, usize) {
    let number = |skip: usize, radix: u32, most: usize| {
        let digits = text[skip..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0u32, skip), |(value, length), digit| (value.wrapping_mul(radix).wrapping_add(digit), length + 1))
    };
    let unit = |(value, length)| (Piece::Unit(value), length);
    let character = |(value, length)| (char::from_u32(value).map_or(Piece::Unit(value), Piece::Character), length);
    match text[0] {
        b'0'..=b'7' => unit(number(0, 8, 3)),
        b'x' => unit(number(1, 16, usize::MAX)),
        b'u' => character(number(1, 16, 4)),
        b'U' => character(number(1, 16, 8)),
        letter => {
            let control = b"abeEfnrtv".iter().position(|&known| known == letter);
            unit((control.map_or(letter, |at| b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b"[at]).into(), 1))
        }
    }
}
