//! How much of a declaration the image still vouches for, when its file was saved after the image was built.
//!
//! gcc records no checksum, and most such edits are to comments. So each declaration is compared with the image,
//! and whatever depends on text that the image does not reflect, such as a macro, is left unconfirmed.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::claim::STANDARD_SECTIONS;
use crate::model::{Confirmed, Initializer, Kind, Object, Observation, Shape};
use crate::syntax::{BYTE_ORDER_MARK, Mention, Source, TokenKind, integer, is_declaration_word};

/// The words that fix a type's size, the stronger first, as in `unsigned char`.
const TYPE_SIZES: [(&[&str], u64); 4] = [
    (&["char", "int8_t", "uint8_t", "bool", "_Bool"], 1),
    (&["short", "int16_t", "uint16_t"], 2),
    (&["double", "int64_t", "uint64_t"], 8),
    (&["int", "unsigned", "float", "int32_t", "uint32_t"], 4),
];

pub fn confirm_edited(observation: &mut Observation, edited: &[&Source]) {
    let edited: FxHashMap<_, _> = edited.iter().map(|&source| (&source.key, source)).collect();
    if edited.is_empty() {
        return;
    }
    for object in &mut observation.objects {
        let Some(source) = object.file.as_ref().and_then(|file| edited.get(file)) else { continue };
        let is_read_only = observation.layout.section_of(&object.storage).is_some_and(|section| section.is_read_only());
        let mention = source.declaration_at(object.offset as usize, &object.name);
        object.written.confirmed = match mention.map(|mention| Declaration { source, mention, object }) {
            Some(declaration) if declaration.explains_place(is_read_only) => match declaration.size() {
                Some(size) if object.storage.size == Some(size) => Confirmed::PlaceAndSize,
                _ => Confirmed::Place,
            },
            _ => Confirmed::Nothing,
        };
    }
}

struct Declaration<'a> {
    source: &'a Source,
    mention: Mention,
    object: &'a Object,
}

impl Declaration<'_> {
    fn explains_place(&self, is_read_only: bool) -> bool {
        let (object, place) = (self.object, self.object.storage.place.as_str());
        let is_explained = match object.kind {
            _ if !object.storage.place.is_section() => true,
            _ if object.written.names_section => self.names_only(place),
            Kind::Function => place == ".text" && !self.mentions_section(),
            // Whether a variable is ever written depends on all of the code.
            _ => STANDARD_SECTIONS.contains(&place) && place != ".noinit" && (object.ty.is_const || !is_read_only),
        };
        is_explained && self.keeps_column() && !self.has_macro() && self.suits_initial_value()
    }

    fn tokens(&self) -> Range<usize> {
        self.source.statements[self.mention.statement].tokens.clone()
    }

    /// Nearly any edit before the name moves it.
    fn keeps_column(&self) -> bool {
        let before = self.source.line_span(self.mention.line).start..self.object.offset as usize;
        let before = &self.source.code.text[before];
        before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(before).len() + 1 == self.object.column as usize
    }

    fn has_macro(&self) -> bool {
        let statement = &self.source.statements[self.mention.statement];
        statement.specifiers.opaque
            || self.source.declarator(self.mention).candidates.last() != Some(&self.mention.token)
    }

    fn mentions_section(&self) -> bool {
        self.tokens().any(|token| self.is_section_word(token))
    }

    fn is_section_word(&self, token: usize) -> bool {
        self.source.code.word(token).trim_matches('_') == "section"
    }

    fn names_only(&self, section: &str) -> bool {
        let code = &self.source.code;
        let mut attributes = self.tokens().filter(|&token| self.is_section_word(token));
        attributes.all(|token| code.word(token + 2).trim_matches('"') == section && code.is(token + 3, b')'))
    }

    fn suits_initial_value(&self) -> bool {
        let (code, storage) = (&self.source.code, &self.object.storage);
        let is_one_of = |token: usize, marks: &[u8]| marks.iter().any(|&mark| code.is(token, mark));
        let starts_value = |token: usize| is_one_of(token - 1 - usize::from(code.is(token - 1, b'-')), b"={,");
        // A whole value, and not part of an expression that may come to zero.
        let is_not_zero = |token: usize| match code.kind(token) {
            _ if !starts_value(token) => false,
            Some(TokenKind::Number) => {
                code.word(token).contains(|digit| matches!(digit, '1'..='9')) && is_one_of(token + 1, b",};")
            }
            kind => kind == Some(TokenKind::String) || code.is(token, b'&'),
        };
        let mut initializer = self.source.declarator(self.mention).initializer.clone().unwrap_or_default();
        match self.object.written.initializer {
            _ if self.object.kind == Kind::Function || self.object.ty.is_const || !storage.place.is_section() => true,
            Initializer::Absent | Initializer::Zero => storage.is_zero,
            Initializer::Integer(_) | Initializer::NonZero => !storage.is_zero,
            Initializer::Computed => !storage.is_zero && initializer.any(is_not_zero),
        }
    }

    /// Its size, if that is spelled out.
    fn size(&self) -> Option<u64> {
        let (code, declarator) = (&self.source.code, self.source.declarator(self.mention));
        if declarator.has_star {
            return self.object.ty.size.filter(|_| self.object.ty.shape == Shape::Pointer && !declarator.has_brackets);
        }
        let first_name = self.source.statements[self.mention.statement].declarators[0].name;
        let words: Vec<&str> = code.outermost(self.tokens().start..first_name).map(|token| code.word(token)).collect();
        let (spellings, element) =
            TYPE_SIZES.iter().find(|(spellings, _)| spellings.iter().any(|spelling| words.contains(spelling)))?;
        let is_plain = |word: &&str| spellings.contains(word) || is_declaration_word(word) && *word != "long";
        let brackets = (self.mention.token + 1..).step_by(3).take_while(|&token| code.is(token, b'['));
        let mut lengths = brackets.map(|token| integer(code.word(token + 1)).filter(|_| code.is(token + 2, b']')));
        lengths.try_fold(*element, |size, length| size.checked_mul(length?)).filter(|_| words.iter().all(is_plain))
    }
}
