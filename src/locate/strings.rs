//! Ties each string literal to the constant that the build stored for it, if any.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::{Functions, StoredString};
use crate::model::{Duration, Kind, Level, Name, Object, Storage, Trace};
use crate::syntax::{Annotated, Encoding, Literal, Preprocessed, Source};

pub struct Strings<'a> {
    /// By their text without trailing zeros. The error says why they cannot be seen.
    stored: Result<FxHashMap<&'a [u8], Vec<&'a StoredString>>, &'a str>,
    functions: &'a Functions,
    /// For each text, the functions and variables in whose source a literal spells it.
    spellers: FxHashMap<Vec<u8>, FxHashSet<&'a str>>,
    sources: &'a [Arc<Annotated>],
    encoding: Encoding,
}

fn trimmed(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    !needle.is_empty() && memchr::memmem::find(haystack, needle).is_some()
}

impl<'a> Strings<'a> {
    pub fn new(
        stored: Result<&'a [StoredString], &'a str>,
        functions: &'a Functions,
        sources: &'a [Arc<Annotated>],
        encoding: Encoding,
    ) -> Self {
        let by_text = |stored: &'a [StoredString]| {
            crate::support::groups::group_by(stored.iter().map(|string| (trimmed(&string.bytes), string)))
        };
        let stored = stored.map(|stored| by_text(stored).into_iter().collect());
        let mut strings = Self { stored, functions, spellers: FxHashMap::default(), sources, encoding };
        for source in sources.iter().map(|file| &file.source) {
            for statement in 0..source.statements.len() {
                for literal in source.literals(statement) {
                    let owners = strings.owners(source, statement, &literal);
                    for form in strings.forms(&literal) {
                        strings.spellers.entry(form).or_default().extend(&owners);
                    }
                }
            }
        }
        strings
    }

    /// The byte strings that may stand for a literal, likeliest first.
    fn forms(&self, literal: &Literal) -> Vec<Vec<u8>> {
        [Some(literal.stored(self.encoding)), literal.stored_for_puts(self.encoding)].into_iter().flatten().collect()
    }

    /// The functions whose code holds a literal, and the variable that it initialises.
    fn owners(&self, source: &'a Source, statement: usize, literal: &Literal) -> Vec<&'a str> {
        let function = source.function_name(statement);
        let hosts =
            function.and_then(|function| self.functions.hosts.get(function)).into_iter().flatten().map(Name::as_str);
        let declarators = &source.statements[statement].declarators;
        let declarator =
            declarators[..declarators.partition_point(|declarator| declarator.name < literal.tokens.start)].last();
        let is_static = function.is_none() || source.statements[statement].specifiers.is_static;
        let variable = declarator.filter(|_| is_static).into_iter().flat_map(|declarator| &declarator.candidates);
        function.into_iter().chain(hosts).chain(variable.map(|&token| source.code.word(token))).collect()
    }

    fn find(&self, literal: &Literal, owners: &[&str]) -> Option<Storage> {
        let stored = self.stored.as_ref().ok()?;
        let forms = self.forms(literal);
        let matching = |form: &'_ Vec<u8>| {
            stored
                .get(trimmed(form))
                .into_iter()
                .flatten()
                .filter(|string| string.is(form))
                .copied()
                .collect::<Vec<_>>()
        };
        let with_user = |is_user: &dyn Fn(&[u8], &str) -> bool| {
            let found = |form: &Vec<u8>| {
                Some(
                    matching(form)
                        .into_iter()
                        .find(|string| string.users.iter().any(|user| is_user(form, user)))?
                        .first(form.len()),
                )
            };
            forms.iter().find_map(found)
        };
        // The optimiser also moves a literal into a clone of the function that it is passed to, or to where a
        // constant pointer is read. A user counts then if nothing in its own source can account for the text.
        let is_unexplained = |form: &[u8], user: &str| {
            let in_macro = |source: &Source| {
                source.preprocessor_lines.iter().any(|line| {
                    contains(
                        &source.code.text[line.clone()],
                        format!("\"{}", literal.text().lines().next().unwrap_or_default()).as_bytes(),
                    )
                })
            };
            !self.spellers.get(form).is_some_and(|spellers| spellers.contains(user))
                && !self.sources.iter().any(|file| in_macro(&file.source))
        };
        // The code of a function that was merged with an equal one is that one's.
        let is_folded = owners.iter().any(|owner| self.functions.folded.contains(*owner));
        with_user(&|_, user| is_folded || owners.contains(&user)).or_else(|| with_user(&is_unexplained))
    }

    /// Whether a longer constant holds this text, as when a macro joins it to other literals.
    fn may_be_joined(&self, literal: &Literal) -> bool {
        let forms = self.forms(literal);
        self.stored
            .iter()
            .flat_map(|stored| stored.keys())
            .any(|text| forms.iter().any(|form| contains(text, trimmed(form))))
    }

    /// The literals of a statement, as objects.
    pub fn of_statement(
        &self,
        source: &'a Source,
        statement: usize,
        expanded: Option<&Preprocessed>,
        level: Option<Level>,
    ) -> Vec<Object> {
        let mut seen = FxHashMap::default();
        let object = |literal: Literal| {
            let owners = self.owners(source, statement, &literal);
            let text = literal.text();
            let joined = || {
                let wholes = expanded?.literals(source, statement).into_iter();
                // `assert` also turns its argument into a string, in which the literal keeps its quotation marks.
                wholes
                    .filter(|whole| whole.text().contains(&text) && !whole.text().contains(&format!("\"{text}\"")))
                    .find_map(|whole| self.find(&whole, &owners))
            };
            let storage = match self.stored {
                Err(why) => Storage::unknown(why),
                Ok(_) => self.find(&literal, &owners).or_else(joined).unwrap_or_default(),
            };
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
                level,
                storage,
                ..Object::default()
            };
            let spots = vec![(source.spot(statement), object.offset)];
            Object { trace: Trace { spots, ..Trace::default() }, ..object }
        };
        source.literals(statement).into_iter().map(object).collect()
    }
}

/// Whether only the preprocessor can tell what became of one of a statement's literals.
pub fn needs_expansion<'a>(strings: &Strings<'a>, source: &'a Source, statement: usize) -> bool {
    let is_missing = |literal: &Literal| strings.find(literal, &strings.owners(source, statement, literal)).is_none();
    source.literals(statement).iter().any(|literal| is_missing(literal) && strings.may_be_joined(literal))
}
