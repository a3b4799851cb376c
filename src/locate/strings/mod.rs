//! Ties each string literal to the constant that the build stored for it, if any.
//!
//! Equal literals share a constant, so it is not enough that one is stored: something must use it for this literal.

mod code;
mod occurrence;

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::code::Code;
use self::occurrence::{Occurrence, Purpose};
use super::Located;
use super::arrange::Placed;
use crate::image::{Image, Scope, StoredString, Use};
use crate::model::{Basis, Doubt, Duration, Kind, Level, Name, Object, Storage};
use crate::support::groups::{distinct, group_by};
use crate::syntax::{Annotated, Encoding, Literal, Preprocessed, Source};

/// The constants of a build, and what is needed to follow their uses.
pub struct Stored<'a> {
    pub strings: &'a [StoredString],
    pub image: &'a Image<'a>,
    pub scope: &'a Scope<'a>,
    pub level: Level,
    /// A flag such as `-fexec-charset` may have changed the bytes.
    pub has_other_charset: bool,
}

pub struct Strings<'a> {
    /// The error says why they cannot be seen.
    finder: Result<Finder<'a>, Doubt>,
}

struct Finder<'a> {
    stored: Stored<'a>,
    /// By their text without trailing zeros.
    by_text: FxHashMap<&'a [u8], Vec<Constant<'a>>>,
    /// For a text and a function or variable, how many literals spell the text there.
    spelled: FxHashMap<Vec<u8>, FxHashMap<&'a str, usize>>,
    /// By the byte of their name in their source, the declared objects.
    objects: FxHashMap<(&'a Name, u32), &'a Object>,
    located: &'a Located,
    code: Code<'a>,
    sources: &'a [Arc<Annotated>],
    encoding: Encoding,
}

struct Constant<'a> {
    string: &'a StoredString,
    /// The names of what refers to it, each with whether it is data.
    users: OnceCell<FxHashMap<&'a str, bool>>,
    /// The lines of the code that refers to it, if all are known.
    lines: OnceCell<(FxHashSet<(&'a Name, u32)>, bool)>,
}

fn trimmed(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    !needle.is_empty() && memchr::memmem::find(haystack, needle).is_some()
}

impl<'a> Strings<'a> {
    pub fn new(
        stored: Result<Stored<'a>, Doubt>,
        located: &'a Located,
        sources: &'a [Arc<Annotated>],
        encoding: Encoding,
    ) -> Self {
        Self { finder: stored.map(|stored| Finder::new(stored, located, sources, encoding)) }
    }

    /// Whether only the preprocessor can tell what became of one of a statement's literals.
    pub fn needs_expansion(&self, source: &'a Source, statement: usize) -> bool {
        let Ok(finder) = &self.finder else { return false };
        source.literals(statement).iter().any(|literal| {
            finder.find(literal, &finder.occurrence(source, statement, literal)).is_gone()
                && finder.may_be_joined(literal)
        })
    }

    /// The literals of a statement, as objects.
    pub fn of_statement(&self, source: &'a Source, statement: usize, expanded: Option<&Preprocessed>) -> Vec<Placed> {
        let mut seen = FxHashMap::default();
        let mut placed = Vec::new();
        for literal in source.literals(statement) {
            let name = Name::from(source.code.spelling(literal.tokens.clone()));
            let count = seen.entry(name.clone()).or_insert(0);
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
                level: self.finder.as_ref().ok().map(|finder| finder.stored.level),
                storage: match &self.finder {
                    Ok(finder) => finder.storage(source, statement, &literal, expanded),
                    Err(doubt) => Storage::unknown(doubt.clone()),
                },
                ..Object::default()
            };
            placed.push(Placed { spots: vec![(source.spot(statement), object.offset)], object, unit: None });
        }
        placed
    }
}

impl<'a> Finder<'a> {
    fn new(stored: Stored<'a>, located: &'a Located, sources: &'a [Arc<Annotated>], encoding: Encoding) -> Self {
        let constant = |string| Constant { string, users: OnceCell::new(), lines: OnceCell::new() };
        let by_text = group_by(stored.strings.iter().map(|string| (trimmed(&string.bytes), constant(string))));
        let objects = located.placed.iter().map(|placed| &placed.object);
        let mut finder = Self {
            by_text: by_text.into_iter().collect(),
            spelled: FxHashMap::default(),
            objects: objects.filter_map(|object| Some(((object.file.as_ref()?, object.offset), object))).collect(),
            code: Code::new(stored.image, stored.scope, sources, located),
            stored,
            located,
            sources,
            encoding,
        };
        for source in sources.iter().map(|file| &file.source) {
            for statement in 0..source.statements.len() {
                for literal in source.literals(statement) {
                    let owners = finder.occurrence(source, statement, &literal).owners;
                    for form in finder.forms(&literal) {
                        let counts = finder.spelled.entry(form).or_default();
                        owners.iter().for_each(|&owner| *counts.entry(owner).or_default() += 1);
                    }
                }
            }
        }
        finder
    }

    /// The byte strings that may stand for a literal, likeliest first.
    fn forms(&self, literal: &Literal) -> Vec<Vec<u8>> {
        let text = literal.text();
        // clang stores a CFString that is not ASCII as UTF-16.
        let unit = |unit: u16| if self.encoding.big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() };
        let as_utf16 = (!text.is_ascii() && self.stored.image.has_cfstrings())
            .then(|| text.encode_utf16().chain([0]).flat_map(unit).collect());
        distinct(
            [Some(literal.stored(self.encoding)), literal.stored_for_puts(self.encoding), as_utf16]
                .into_iter()
                .flatten(),
        )
    }

    fn storage(
        &self,
        source: &'a Source,
        statement: usize,
        literal: &Literal,
        expanded: Option<&Preprocessed>,
    ) -> Storage {
        let occurrence = self.occurrence(source, statement, literal);
        let own = self.find(literal, &occurrence);
        if !own.is_gone() {
            return own;
        }
        let text = literal.text();
        // `assert` also turns its argument into a string, in which the literal keeps its quotation marks.
        let holds_it = |whole: &Literal| whole.text().contains(&text) && !whole.text().contains(&format!("\"{text}\""));
        let wholes = expanded.map(|expanded| expanded.literals(source, statement)).unwrap_or_default();
        let mut joined = wholes.into_iter().filter(holds_it).map(|whole| self.find(&whole, &occurrence));
        match joined.find(|storage| !storage.is_gone()) {
            Some(storage) => storage,
            None if self.stored.has_other_charset => Storage::unknown(Doubt::OtherCharset),
            None => own,
        }
    }

    /// Whether a longer constant holds this text, as when a macro joins it to other literals.
    fn may_be_joined(&self, literal: &Literal) -> bool {
        let forms = self.forms(literal);
        let holds = |text: &[u8], form: &[u8]| text.len() > form.len() && contains(text, form);
        self.by_text.keys().any(|text| forms.iter().any(|form| holds(text, trimmed(form))))
    }

    fn find(&self, literal: &Literal, occurrence: &Occurrence<'a>) -> Storage {
        let mut found = Storage::gone(Basis::NoRelocation);
        for form in self.forms(literal) {
            for constant in self.by_text.get(trimmed(&form)).into_iter().flatten().filter(|own| own.string.is(&form)) {
                match self.is_used_for(constant, literal, &form, occurrence) {
                    Some(true) => return constant.string.first(form.len()),
                    Some(false) => {}
                    None => found = Storage::unknown(Doubt::EqualLiteral),
                }
            }
        }
        found
    }

    /// Whether a constant with a literal's text is that literal. `None` if the build does not show it.
    fn is_used_for(
        &self,
        constant: &Constant<'a>,
        literal: &Literal,
        form: &[u8],
        at: &Occurrence<'a>,
    ) -> Option<bool> {
        let is_optimized = self.stored.level.is_optimized();
        let users = constant.users.get_or_init(|| {
            let names = |found: &'a Use| found.names().map(|name| (name, !found.is_in_code));
            constant.string.uses.iter().flat_map(names).collect()
        });
        let spelled = |user: &str| self.spelled.get(form).and_then(|counts| counts.get(user)).copied().unwrap_or(0);
        // The optimiser also moves a literal into a clone of the function that it is passed to, or to where a
        // constant pointer is read. A user counts then if nothing in its own source can account for the text.
        let has_moved = || {
            users.iter().any(|(user, &is_data)| spelled(user) == 0 && (is_optimized || is_data))
                && !self.is_in_macro(literal)
        };
        if let Some(variable) = at.static_variable {
            let extent = variable.object.and_then(|object| object.storage.extent.as_ref());
            let holds =
                |found: &Use| !found.is_in_code && extent.is_some_and(|(_, bytes)| bytes.contains(&found.address));
            let is_named = at.owners.iter().any(|owner| users.get(owner) == Some(&true));
            return match at.purpose {
                Purpose::FillsArray => Some(false),
                _ if is_named || constant.string.uses.iter().any(holds) || has_moved() => Some(true),
                // Its variable was folded into the code, or is unused.
                _ if is_optimized && extent.is_none() => None,
                _ => Some(false),
            };
        }
        let has_own_user = at.owners.iter().any(|owner| users.contains_key(owner));
        let has_rival = at.owners.iter().any(|owner| spelled(owner) > 1);
        if at.purpose == Purpose::Address && (at.is_in_merged_function || has_own_user && !has_rival) {
            return Some(true);
        }
        let (lines, has_all_lines) = constant.lines.get_or_init(|| self.code.lines_of(&constant.string.uses));
        let is_on_its_line = at.lines.clone().any(|line| lines.contains(&(&at.source.key, line)));
        if is_on_its_line && (at.purpose == Purpose::Address || !has_rival || !at.shares_line(literal)) {
            return Some(true);
        }
        if at.purpose != Purpose::Address && self.code.holds_text(&at.owners, form) {
            return Some(false);
        }
        if !has_own_user {
            return match at.purpose {
                Purpose::Address if has_moved() => Some(true),
                Purpose::MayBeFolded if has_moved() => None,
                // Its function was merged with an equal one, was inlined without a trace, or is never called.
                _ if at.is_in_merged_function || is_optimized && !at.has_code => None,
                _ => Some(false),
            };
        }
        // Its function uses the constant on another line. Only the optimiser moves or shares a load.
        if !is_optimized {
            (*has_all_lines && !is_on_its_line || !has_rival).then_some(!*has_all_lines)
        } else if !has_rival {
            Some(true)
        } else {
            (at.purpose == Purpose::Address && at.reaches_code(&self.code)).then_some(true)
        }
    }

    fn is_in_macro(&self, literal: &Literal) -> bool {
        let start = format!("\"{}", literal.text().lines().next().unwrap_or_default());
        self.sources.iter().map(|file| &file.source).any(|source| {
            source.preprocessor_lines.iter().any(|line| contains(&source.code.text[line.clone()], start.as_bytes()))
        })
    }
}
