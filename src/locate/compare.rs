//! Compares what a declaration says with the storage that the image has.
//!
//! That tells namesakes apart, shows that a source has changed, and shows how much of an edited one still holds.

use std::ops::Range;

use super::declared::Declared;
use crate::claim::STANDARD_SECTIONS;
use crate::image::Image;
use crate::model::{Confirmed, Initializer, Kind, Shape, Storage};
use crate::syntax::{BYTE_ORDER_MARK, Declarator, Mention, Source, Statement, TokenKind, integer, is_declaration_word};

/// The words that fix a type's size, the stronger first, as in `unsigned char`.
const TYPE_SIZES: [(&[&str], u64); 4] = [
    (&["char", "int8_t", "uint8_t", "bool", "_Bool"], 1),
    (&["short", "int16_t", "uint16_t"], 2),
    (&["double", "int64_t", "uint64_t"], 8),
    (&["int", "unsigned", "float", "int32_t", "uint32_t"], 4),
];

/// Whether the initial bytes are those of the initialiser, as far as being zero goes. `None` if they tell nothing.
fn has_initial_value(declared: Declared, storage: &Storage) -> Option<bool> {
    match declared.written().initializer {
        _ if !storage.place().is_section() => None,
        Initializer::Absent | Initializer::Zero => Some(storage.is_zero),
        Initializer::Computed => None,
        _ if !storage.is_zero => Some(true),
        // The optimiser may drop a value that is never read, and the loader fills in an address.
        _ => {
            let keeps_value = declared.record.is_external || declared.is_taken_literally();
            (keeps_value && !declared.written().names_section && storage.place().as_str() == ".bss").then_some(false)
        }
    }
}

/// Whether a declaration can have led to this storage.
pub fn may_have(declared: Declared, storage: &Storage) -> bool {
    let ty = declared.record.ty;
    let is_const_telling =
        declared.is_taken_literally() && !declared.written().names_section && ty.shape != Shape::Unknown;
    let suits_const = match storage.place().as_str() {
        ".rodata" if is_const_telling => ty.is_const,
        ".data" | ".bss" if is_const_telling => !ty.is_const || ty.is_volatile,
        _ => true,
    };
    // Another unit may override a weak definition, or give a common one its value.
    declared.record.is_external || suits_const && has_initial_value(declared, storage) != Some(false)
}

/// What a declaration says that the image does not, as in "it differs in its length".
pub fn contradiction(declared: Declared, storage: &Storage) -> Option<&'static str> {
    let (record, text) = (declared.record, Text::of(declared)?);
    let is_alone = declared.is_local() || text.source.linked_declarations_of(&record.name).len() == 1;
    let specifiers = text.statement.specifiers;
    if record.kind != Kind::Variable
        || record.ty.size.is_none()
        || !is_alone
        || text.has_directive()
        || specifiers.opaque
    {
        return None;
    }
    let is_plain = text.specifiers().all(is_declaration_word) && !text.declarator.has_star;
    // With an attribute, it may be a weak definition that another unit overrides.
    let is_only_definition = !record.is_external || is_plain && text.has_no_attribute();
    // Before version 8, gcc records a global as link-time optimisation left it, which may be static.
    let shows_linkage = !declared.is_local() && declared.unit.is_none_or(|unit| !unit.is_lto);
    let length = match text.lengths().collect::<Vec<_>>()[..] {
        [length] => length,
        _ => None,
    };
    if is_plain && text.specifiers().any(|word| word == "const") != record.ty.is_const {
        Some("`const`")
    } else if is_plain && length.zip(record.ty.length).is_some_and(|(written, found)| written != found) {
        Some("length")
    } else if is_only_definition && has_initial_value(declared, storage) == Some(false) {
        Some("initial value")
    } else if is_plain && shows_linkage && !specifiers.is_extern && specifiers.is_static == record.is_external {
        Some("`static`")
    } else {
        None
    }
}

/// How much of a declaration the image vouches for, when its file was saved after the image was built.
///
/// gcc records no checksum, and most such edits are to comments. What depends on text that the image does not
/// reflect, such as a macro, is left unconfirmed.
pub fn confirmed(declared: Declared, storage: &Storage, image: &Image) -> Confirmed {
    let Some(text) = Text::of(declared) else { return Confirmed::Nothing };
    let (record, place) = (declared.record, storage.place().as_str());
    let explains_section = match &storage.extent {
        None => true,
        Some(_) if declared.written().names_section => text.names_only_section(place),
        Some(_) if record.kind == Kind::Function => place == ".text" && text.section_words().next().is_none(),
        // Whether a variable is ever written depends on all of the code.
        Some((section, _)) => {
            let is_standard = STANDARD_SECTIONS.contains(&place) && place != ".noinit";
            is_standard && (record.ty.is_const || !image.section(*section).is_read_only())
        }
    };
    let explains_value = match has_initial_value(declared, storage) {
        _ if record.kind == Kind::Function || record.ty.is_const || storage.extent.is_none() => true,
        Some(agrees) => agrees,
        None => !storage.is_zero && text.spells_non_zero_value(),
    };
    if !explains_section || !explains_value || text.column() != record.column as usize || text.has_macro() {
        return Confirmed::Nothing;
    }
    let is_one_pointer = record.ty.shape == Shape::Pointer && !text.declarator.has_brackets;
    let size = if text.declarator.has_star { record.ty.size.filter(|_| is_one_pointer) } else { text.size() };
    if size.is_some() && size == storage.size { Confirmed::PlaceAndSize } else { Confirmed::Place }
}

/// The tokens of a declaration that spells its name.
struct Text<'a> {
    source: &'a Source,
    mention: Mention,
    statement: &'a Statement,
    declarator: &'a Declarator,
}

impl<'a> Text<'a> {
    fn of(declared: Declared<'a>) -> Option<Self> {
        let position = declared.position()?;
        let (source, mention) = (position.source, position.mention?);
        Some(Self {
            source,
            mention,
            statement: &source.statements[mention.statement],
            declarator: source.declarator(mention),
        })
    }

    /// The tokens before the statement's first name.
    fn head(&self) -> Range<usize> {
        self.statement.tokens.start..self.statement.declarators[0].name
    }

    fn specifiers(&self) -> impl Iterator<Item = &str> {
        self.head().map(|token| self.source.code.word(token))
    }

    /// That of its name. Nearly any edit before the name moves it.
    fn column(&self) -> usize {
        let before = self.source.line_span(self.mention.line).start..self.source.offset_of(self.mention.token);
        let before = &self.source.code.text[before];
        before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(before).len() + 1
    }

    fn has_directive(&self) -> bool {
        let (span, lines) = (self.source.code.span(&self.statement.tokens), &self.source.preprocessor_lines);
        lines.get(lines.partition_point(|line| line.start < span.start)).is_some_and(|line| line.start < span.end)
    }

    fn has_macro(&self) -> bool {
        self.statement.specifiers.opaque || self.declarator.candidates.last() != Some(&self.mention.token)
    }

    fn has_no_attribute(&self) -> bool {
        match self.declarator.initializer {
            Some(_) => self.declarator.candidates.len() == 1,
            None => self.source.code.is(self.mention.token + 1, b';'),
        }
    }

    fn section_words(&self) -> impl Iterator<Item = usize> {
        self.statement.tokens.clone().filter(|&token| self.source.code.word(token).trim_matches('_') == "section")
    }

    fn names_only_section(&self, section: &str) -> bool {
        let code = &self.source.code;
        self.section_words().all(|token| code.word(token + 2).trim_matches('"') == section && code.is(token + 3, b')'))
    }

    /// Whether its initialiser has a whole value that is not zero, and no part of an expression that may come to zero.
    fn spells_non_zero_value(&self) -> bool {
        let code = &self.source.code;
        let is_one_of = |token: usize, marks: &[u8]| marks.iter().any(|&mark| code.is(token, mark));
        let starts_value = |&token: &usize| is_one_of(token - 1 - usize::from(code.is(token - 1, b'-')), b"={,");
        self.declarator.initializer.clone().unwrap_or_default().filter(starts_value).any(|token| {
            match code.kind(token) {
                Some(TokenKind::Number) => {
                    code.word(token).contains(|digit| matches!(digit, '1'..='9')) && is_one_of(token + 1, b",};")
                }
                kind => kind == Some(TokenKind::String) || code.is(token, b'&'),
            }
        })
    }

    /// The length of each dimension of an array, where that is a number.
    fn lengths(&self) -> impl Iterator<Item = Option<u64>> {
        let code = &self.source.code;
        let brackets = std::iter::successors(Some(self.mention.token + 1), |&token| Some(code.after(token)));
        let brackets = brackets.take_while(|&token| code.is(token, b'['));
        brackets.map(|token| integer(code.word(token + 1)).filter(|_| code.is(token + 2, b']')))
    }

    /// Its size, if that is spelled out.
    fn size(&self) -> Option<u64> {
        let code = &self.source.code;
        let words: Vec<&str> = code.outermost(self.head()).map(|token| code.word(token)).collect();
        let (spellings, element) =
            TYPE_SIZES.iter().find(|(spellings, _)| spellings.iter().any(|spelling| words.contains(spelling)))?;
        let is_plain = |word: &&str| spellings.contains(word) || is_declaration_word(word) && *word != "long";
        self.lengths()
            .try_fold(*element, |size, length| size.checked_mul(length?))
            .filter(|_| words.iter().all(is_plain))
    }
}
