//! Ties each string literal to the constant that the build stored for it, if any.
//!
//! Equal literals share a constant, so it is not enough that one with the text is stored. It is this literal's if
//! nothing else can spell that text, if code from the literal's line uses it, or if the literal is still stored
//! when the program is built again with a text that only this literal has.

mod given;
mod lines;
mod respell;

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::given::stored_in_given;
use self::lines::{Line, Lines};
use self::respell::Respeller;
use super::arrange::Placed;
use crate::image::{Image, Scope, StoredString, base_of};
use crate::model::{Basis, Doubt, Duration, Kind, Level, Name, Object, Storage};
use crate::support::groups::{distinct, group_by};
use crate::syntax::{Annotated, Encoding, Literal, Preprocessed, Source};

/// A text with fewer bytes may be stored by chance, as a number.
const SHORTEST_TELLING: usize = 4;

/// One literal of a source.
pub struct Occurrence<'a> {
    source: &'a Source,
    statement: usize,
    /// Among the literals of its statement.
    index: usize,
    literal: Literal,
}

/// A way to build the program again.
pub trait Rebuild {
    fn can_replace(&self, source: &Source) -> bool;

    /// The constants that are stored with these in place of the sources of the same paths.
    fn constants_with(&self, sources: &[Source]) -> Option<Vec<StoredString>>;
}

/// The constants of one build.
pub struct Strings<'a> {
    /// By their text without trailing zeros.
    constants: FxHashMap<&'a [u8], Vec<Constant<'a>>>,
    /// For each text, the lines of the statements whose literals may be stored as that.
    spellers: FxHashMap<Vec<u8>, Vec<(Line<'a>, u32)>>,
    /// The words of the code and of the macros, from which `#` or a macro can make a literal.
    words: FxHashSet<&'a [u8]>,
    /// `None` if the line table cannot be trusted with single instructions.
    lines: Option<Lines<'a>>,
    sources: &'a [Arc<Annotated>],
    encoding: Encoding,
    has_cfstrings: bool,
}

struct Constant<'a> {
    string: &'a StoredString,
    lines: OnceCell<FxHashSet<Line<'a>>>,
}

/// What the build itself shows of a literal.
enum Found<'a> {
    Own(Storage),
    /// These constants, each with the size of the text, may be this literal's or another's.
    Shared(Vec<(&'a StoredString, usize)>),
    Nothing,
}

impl<'a> Occurrence<'a> {
    pub fn all_in(statements: &[(&'a Source, usize)]) -> Vec<Self> {
        let of = |&(source, statement): &(&'a Source, usize)| {
            let literals = source.literals(statement).into_iter().enumerate();
            literals.map(move |(index, literal)| Self { source, statement, index, literal })
        };
        statements.iter().flat_map(of).collect()
    }

    /// Makes an object of each, with its storage.
    pub fn place_all(all: &[Self], storages: impl IntoIterator<Item = Storage>, level: Option<Level>) -> Vec<Placed> {
        let mut seen = FxHashMap::default();
        let mut placed = Vec::new();
        for (&Self { source, statement, ref literal, .. }, storage) in all.iter().zip(storages) {
            let name = Name::from(source.code.spelling(literal.tokens.clone()));
            let count = seen.entry((&source.key, statement, name.clone())).or_insert(0);
            let object = Object {
                file: Some(source.key.clone()),
                line: source.first_line(statement),
                offset: source.offset_of(literal.tokens.start) as u32,
                function: source.function_name(statement).map(Name::from),
                twin: std::mem::replace(count, *count + 1),
                name,
                kind: Kind::String,
                is_external: true,
                duration: Some(Duration::Static),
                level,
                storage,
                ..Object::default()
            };
            placed.push(Placed {
                spots: smallvec::smallvec![(source.spot(statement), object.offset)],
                object,
                unit: None,
            });
        }
        placed
    }

    /// The first line of its statement, and the last.
    fn lines(&self) -> (Line<'a>, u32) {
        ((&self.source.key, self.source.first_line(self.statement)), self.source.last_line(self.statement))
    }
}

impl<'a> Strings<'a> {
    pub fn new(
        stored: &'a [StoredString],
        image: &'a Image,
        scope: &'a Scope,
        sources: &'a [Arc<Annotated>],
        encoding: Encoding,
        has_exact_lines: bool,
    ) -> Self {
        let constants =
            stored.iter().map(|string| (trimmed(&string.bytes), Constant { string, lines: OnceCell::new() }));
        let mut strings = Self {
            constants: group_by(constants).into_iter().collect(),
            spellers: FxHashMap::default(),
            words: FxHashSet::default(),
            lines: has_exact_lines.then(|| Lines::new(image, scope, sources)),
            sources,
            encoding,
            has_cfstrings: image.has_cfstrings(),
        };
        for source in sources.iter().map(|file| &file.source) {
            let statements: Vec<_> = (0..source.statements.len()).map(|statement| (source, statement)).collect();
            for at in Occurrence::all_in(&statements) {
                for form in strings.forms(&at.literal) {
                    strings.spellers.entry(trimmed(&form).into()).or_default().push(at.lines());
                }
            }
            let tokens = source.code.tokens.iter().map(|token| &source.code.text[token.span()]);
            let macros = source.preprocessor_lines.iter().map(|line| &source.code.text[line.clone()]);
            strings.words.extend(tokens.filter(|token| !token.ends_with(b"\"")).chain(macros).flat_map(words_of));
        }
        strings.spellers.values_mut().for_each(|lines| lines.sort());
        strings
    }

    /// Whether only the preprocessor can tell what became of a literal, as a macro may have joined it to others.
    pub fn needs_expansion(&self, at: &Occurrence<'a>) -> bool {
        let forms = self.forms(&at.literal);
        let holds = |text: &[u8], part: &[u8]| text.len() > part.len() && contains(text, part);
        !matches!(self.find(at, &at.literal), Found::Own(_))
            && self.constants.keys().any(|text| forms.iter().any(|form| holds(text, trimmed(form))))
    }

    /// The storage of each literal. The program is built again once at most.
    pub fn storages(
        &self,
        all: &[Occurrence<'a>],
        expanded: Option<&Preprocessed>,
        rebuild: &impl Rebuild,
    ) -> Vec<Storage> {
        let found: Vec<Found> = all.iter().map(|at| self.find_whole_or_joined(at, expanded)).collect();
        let shared = all.iter().zip(&found).filter(|(_, found)| matches!(found, Found::Shared(_)));
        let respelled = self.respell(shared.map(|(at, _)| at).filter(|at| rebuild.can_replace(at.source)));
        let stored = if respelled.is_empty() { None } else { rebuild.constants_with(&respelled) };
        let by_text = stored.as_ref().map(|stored| stored.iter().map(|one| (trimmed(&one.bytes), one)).collect());
        let storage = |(at, found): (&Occurrence, Found)| match found {
            Found::Own(storage) => storage,
            Found::Nothing => Storage::gone(Basis::NoRelocation),
            Found::Shared(constants) => {
                let source = respelled.iter().find(|source| source.key == at.source.key);
                let settled = source
                    .zip(by_text.as_ref())
                    .and_then(|(source, stored)| self.settle(at, source, stored, constants));
                settled.unwrap_or_else(|| Storage::unknown(Doubt::EqualLiteral))
            }
        };
        all.iter().zip(found).map(storage).collect()
    }

    /// The byte strings that may stand for a literal, likeliest first.
    fn forms(&self, literal: &Literal) -> Vec<Vec<u8>> {
        // clang stores a CFString that is not ASCII as UTF-16.
        let unit = |unit: u16| if self.encoding.big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() };
        let text = self.has_cfstrings.then(|| literal.text()).filter(|text| !text.is_ascii());
        let as_utf16 = text.map(|text| text.encode_utf16().chain([0]).flat_map(unit).collect());
        [Some(literal.stored(self.encoding)), literal.stored_for_puts(self.encoding), as_utf16]
            .into_iter()
            .flatten()
            .collect()
    }

    fn find_whole_or_joined(&self, at: &Occurrence<'a>, expanded: Option<&Preprocessed>) -> Found<'a> {
        let text = at.literal.text();
        // `assert` also turns its argument into a string, in which the literal keeps its quotation marks.
        let holds_it = |whole: &Literal| {
            let whole = whole.text();
            whole != text && whole.contains(&text) && !whole.contains(&format!("\"{text}\""))
        };
        let joined = expanded.into_iter().flat_map(|expanded| expanded.literals(at.source, at.statement));
        let mut shared = Vec::new();
        for literal in std::iter::once(at.literal.clone()).chain(joined.filter(holds_it)) {
            match self.find(at, &literal) {
                Found::Own(storage) => return Found::Own(storage),
                Found::Shared(constants) => shared.extend(constants),
                Found::Nothing => {}
            }
        }
        if shared.is_empty() { Found::Nothing } else { Found::Shared(shared) }
    }

    /// `literal` is the one at `at`, or what a macro made of it.
    fn find(&self, at: &Occurrence<'a>, literal: &Literal) -> Found<'a> {
        let mut shared = Vec::new();
        for form in self.forms(literal) {
            let text = trimmed(&form);
            let spellers = self.spellers.get(text).map_or(&[][..], Vec::as_slice);
            for constant in self.constants.get(text).into_iter().flatten().filter(|own| own.string.is(&form)) {
                let is_only_speller =
                    spellers.len() == 1 && *literal == at.literal && !self.may_have_hidden_equal(at, text);
                if is_only_speller || is_alone_on_lines(at, spellers) && self.is_used_on_lines(at, constant) {
                    return Found::Own(constant.string.first(form.len()));
                }
                shared.push((constant.string, form.len()));
            }
        }
        if shared.is_empty() { Found::Nothing } else { Found::Shared(shared) }
    }

    /// Whether the text may also come from a macro, from `#name` or from `__func__`.
    fn may_have_hidden_equal(&self, at: &Occurrence, text: &[u8]) -> bool {
        let spelling = &at.source.code.text[at.source.code.span(&at.literal.tokens)];
        text.len() < SHORTEST_TELLING || words_of(spelling).all(|word| self.words.contains(word))
    }

    fn is_used_on_lines(&self, at: &Occurrence<'a>, constant: &Constant<'a>) -> bool {
        let Some(lines) = &self.lines else { return false };
        let (((file, first), last), used) =
            (at.lines(), constant.lines.get_or_init(|| lines.of(&constant.string.uses)));
        (first..=last).any(|line| used.contains(&(file, line)))
    }

    fn respell<'s>(&self, shared: impl Iterator<Item = &'s Occurrence<'s>>) -> Vec<Source> {
        let mut respeller = None;
        let by_source = group_by(shared.map(|at| (&at.source.key, at))).into_iter().filter_map(|(_, all)| {
            let respeller = respeller.get_or_insert_with(|| Respeller::new(self.sources));
            let source = all[0].source;
            let text = respeller.respell(source, all.iter().map(|at| &at.literal));
            source.with_text(text).ok()
        });
        by_source.collect()
    }

    /// Chooses among `constants` by what became of the literal once it had a text of its own.
    fn settle(
        &self,
        at: &Occurrence,
        respelled: &Source,
        stored: &FxHashMap<&[u8], &StoredString>,
        constants: Vec<(&StoredString, usize)>,
    ) -> Option<Storage> {
        let forms = self.forms(respelled.literals(at.statement).get(at.index)?);
        let own = self.forms(&at.literal);
        let is_joined = constants.iter().any(|(string, _)| !own.iter().any(|form| string.is(form)));
        let exact = forms.iter().find_map(|form| stored.get(trimmed(form)).copied());
        let within =
            || stored.values().copied().find(|one| forms.iter().any(|form| contains(&one.bytes, trimmed(form))));
        let Some(copy) = exact.or_else(|| is_joined.then(within).flatten()) else {
            // A constant that has lost its label runs on to the end of its section.
            let may_be_unlabelled = stored.values().any(|one| forms.iter().any(|form| one.bytes.starts_with(form)));
            return (!may_be_unlabelled).then(|| Storage::gone(Basis::Respelled));
        };
        let users = distinct(copy.uses.iter().map(|found| base_of(&found.symbol)));
        let rank = |(string, _): &&(&StoredString, usize)| {
            let has_other_length = trimmed(&string.bytes).len() != trimmed(&copy.bytes).len();
            (has_other_length, !string.uses.iter().any(|found| users.contains(&base_of(&found.symbol))))
        };
        let alike = constants.iter().filter(|(string, _)| string.storage.place() == copy.storage.place());
        alike.min_by_key(rank).map(|(string, size)| string.first(*size).on_basis(Basis::Respelled))
    }
}

/// Whether no other of these statements, which are sorted, has a line in common with the literal's.
fn is_alone_on_lines(at: &Occurrence, spellers: &[(Line, u32)]) -> bool {
    let ((file, first), last) = at.lines();
    let earlier = &spellers[..spellers.partition_point(|&(start, _)| start <= (file, last))];
    earlier.iter().rev().take(2).filter(|&&((other, _), end)| other == file && end >= first).count() < 2
}

fn trimmed(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    !needle.is_empty() && memchr::memmem::find(haystack, needle).is_some()
}

fn words_of(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty())
}
