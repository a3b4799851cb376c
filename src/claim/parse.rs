//! The grammar of claims.

use unicode_normalization::UnicodeNormalization;

use super::vocabulary::place_words;
use super::{Claim, Clause, Compilers, Condition, Places, Referent, Term, Wanted};
use crate::model::{CompilerVersion, Family, Level, Name, Startup, target_name};
use crate::support::words::one_slip_from;

pub(super) const CONDITION_WORDS: [&str; 4] = ["on", "at", "when", "under"];
const GRAMMAR_WORDS: [&str; 12] = [
    "bytes",
    "string",
    "loaded",
    "from",
    "copied",
    "cleared",
    "untouched",
    "when",
    "optimized",
    "not",
    "byte",
    "under",
];

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    pub message: String,
    pub help: String,
    /// It has the whole shape of a claim about a place, and only a level in it is unknown.
    pub only_a_level: bool,
}

pub fn parse(text: &str) -> Result<Claim, SyntaxError> {
    let (claim, note) = split_note(text);
    let claim = fold(claim);
    let mut parser = Parser::new(&claim);
    let mut clauses = vec![parser.clause()?];
    while parser.eat(";") && parser.peek().is_some() {
        clauses.push(parser.clause()?);
    }
    let claim = Claim { clauses, note };
    parser.finish(claim.terms().any(|term| matches!(term, Term::Place(..))))?;
    Ok(claim)
}

pub fn parse_condition(text: &str) -> Result<Condition, SyntaxError> {
    let mut parser = Parser::new(text);
    let condition = parser.condition()?;
    parser.finish(false)?;
    Ok(condition)
}

/// What starts a note: `--`, and the dashes that editors and input methods make of it.
pub const NOTE_DASHES: [&str; 5] = ["--", "\u{ff0d}\u{ff0d}", "\u{2014}\u{2014}", "\u{2014}", "\u{2013}"];

fn split_note(text: &str) -> (&str, Option<String>) {
    let first = NOTE_DASHES.iter().filter_map(|dash| Some((text.find(dash)?, dash.len()))).min_by_key(|(at, _)| *at);
    match first {
        Some((at, length)) => {
            let note = text[at + length..].trim();
            (&text[..at], (!note.is_empty()).then(|| note.into()))
        }
        None => (text, None),
    }
}

/// Reduces full-width, non-breaking and typographic characters to their ASCII twins.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.into();
    }
    let mut folded = String::with_capacity(text.len());
    for c in text.nfkc() {
        match c {
            '\u{3001}' => folded.push(','),
            '\u{3002}' => folded.push('.'),
            '\u{2010}' | '\u{2212}' => folded.push('-'),
            '\u{2265}' => folded.push_str(">="),
            '\u{2192}' => folded.push_str("->"),
            '\u{200b}' | '\u{feff}' => {}
            c => folded.push(c),
        }
    }
    folded
}

/// Words, section names, numbers, `->` and single punctuation marks.
pub(super) fn tokens(text: &str) -> Vec<&str> {
    let is_letter = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let letter_at = |at: usize| rest[at..].starts_with(is_letter);
        let is_section = first == '.' && rest[1..].starts_with(|c: char| c.is_alphabetic() || c == '_');
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let length = if rest.starts_with("->") || rest.starts_with(">=") {
            2
        } else if digits > 0 && rest[digits..].starts_with("byte") {
            digits
        } else if is_letter(first) || is_section || first == '-' && rest[1..].starts_with('O') {
            let continues = |&(at, c): &(usize, char)| is_letter(c) || matches!(c, '.' | '-') && letter_at(at + 1);
            rest.char_indices().find(|pair| !continues(pair)).map_or(rest.len(), |(at, _)| at)
        } else {
            first.len_utf8()
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '$')) || token.starts_with("-O")
}

fn number(token: &str) -> Option<u64> {
    let hex = token.strip_prefix("0x").or_else(|| token.strip_prefix("0X"));
    hex.map_or(token.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}

pub(super) fn place_of(token: &str) -> Option<Wanted> {
    (token != ".").then(|| Wanted::from_word(token)).flatten()
}

struct Parser<'a> {
    tokens: Vec<&'a str>,
    next: usize,
    unknown_level: Option<String>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { tokens: tokens(text), next: 0, unknown_level: None }
    }

    fn peek(&self) -> Option<&'a str> {
        self.tokens.get(self.next).copied()
    }

    fn at(&self, word: &str) -> bool {
        self.peek().is_some_and(|token| token.eq_ignore_ascii_case(word))
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.at(word);
        self.next += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> SyntaxError {
        let found = self.peek().map_or("the end of the comment".into(), |token| format!("`{token}`"));
        let near = self.peek().and_then(|token| one_slip_from(token, place_words().chain(GRAMMAR_WORDS)));
        let help = match near {
            Some(near) if self.peek().is_some_and(is_word) => format!("did you mean `{near}`?"),
            _ => "free text goes after ` -- `, as in `.bss, 4 bytes -- a note`".into(),
        };
        SyntaxError { message: format!("expected {what}, found {found}"), help, only_a_level: false }
    }

    fn finish(&mut self, names_a_place: bool) -> Result<(), SyntaxError> {
        if self.peek().is_some() {
            return Err(self.expected("`;`, `--` or the end of the claim"));
        }
        match self.unknown_level.take() {
            Some(message) => Err(SyntaxError {
                message,
                help: "write `at O2`, `at O0, Og` or `when optimized`".into(),
                only_a_level: names_a_place,
            }),
            None => Ok(()),
        }
    }

    fn word(&mut self, what: &str) -> Result<&'a str, SyntaxError> {
        let word = self.peek().filter(|token| is_word(token)).ok_or_else(|| self.expected(what))?;
        self.next += 1;
        Ok(word)
    }

    fn at_condition(&self) -> bool {
        // `at 0x2000` and `at most` start terms.
        let starts_term =
            |next: &&str| next.starts_with("0x") || next.starts_with("0X") || next.eq_ignore_ascii_case("most");
        CONDITION_WORDS.iter().any(|word| self.at(word))
            && !(self.at("at") && self.tokens.get(self.next + 1).is_some_and(starts_term))
    }

    /// A variable, or a member or element of one: `count`, `cfg.buffer`, `table[2].name`.
    fn name(&mut self) -> Result<Name, SyntaxError> {
        let mut name = self.word("a name")?.to_owned();
        while self.eat("[") {
            let index = self.number("an index")?;
            self.expect(&["]"])?;
            name += &format!("[{index}]");
            if let Some(members) = self.peek().filter(|token| token.len() > 1 && token.starts_with('.')) {
                name += members;
                self.next += 1;
            }
        }
        Ok(name.into())
    }

    fn clause(&mut self) -> Result<Clause, SyntaxError> {
        let start = self.next;
        let may_be_named = matches!(self.tokens.get(start + 1), Some(&(":" | "[")));
        let name = may_be_named.then(|| self.name().ok()).flatten().filter(|_| self.eat(":"));
        if name.is_none() {
            self.next = start;
        }
        let mut terms = vec![self.term(Referent::Object)?];
        while self.peek().is_some() && !self.at(";") {
            let after_comma = self.eat(",");
            if self.at_condition() {
                break;
            }
            // A region is the pointee's after `->`, and the literal's only right after `string`.
            let subject = terms.iter().rev().find_map(|term| match term {
                Term::Place(of, _) | Term::Region { of, .. } => Some(*of),
                Term::Same { of: Referent::Pointee, .. } => Some(Referent::Pointee),
                _ => None,
            });
            let follows_string = !after_comma && matches!(terms.last(), Some(Term::Place(Referent::String, _)));
            terms.push(
                self.term(subject.filter(|&of| of == Referent::Pointee || follows_string).unwrap_or(Referent::Object))?,
            );
        }
        Ok(Clause { name, terms, condition: self.condition()? })
    }

    /// `region_of` is what a region with no `->` or `string` before it would be about.
    fn term(&mut self, region_of: Referent) -> Result<Term, SyntaxError> {
        let of = if self.eat("->") { Referent::Pointee } else { Referent::Object };
        if let Some(same) = self.same_as(of)? {
            return Ok(same);
        }
        let start = self.next;
        let region_of = match of {
            Referent::Object if self.eat("string") => Referent::String,
            Referent::Object => region_of,
            pointee => pointee,
        };
        if let Some(region) = self.region(region_of)? {
            return Ok(region);
        }
        self.next = start;
        if of == Referent::Pointee {
            return Ok(Term::Place(of, self.places()?));
        } else if let Some(term) = self.measure()? {
            return Ok(term);
        } else if let Some(startup) = Startup::ALL.into_iter().find(|startup| self.eat(startup.as_str())) {
            return Ok(Term::Startup(startup));
        } else if self.eat("loaded") {
            self.expect(&["from"])?;
            return Ok(Term::Load(self.word("a region")?.into()));
        } else if self.eat("from") {
            let is_input = |token: &&str| *token == "COMMON" || token.len() > 1 && token.starts_with('.');
            let name = self.peek().filter(is_input).ok_or_else(|| self.expected("an input section or `COMMON`"))?;
            self.next += 1;
            return Ok(Term::Input(name.into()));
        } else if self.eat("uses") {
            return self.reach();
        }
        let places = self.places()?;
        let referent = if self.eat("string") {
            Referent::String
        } else if places.any_of.iter().any(Wanted::is_only_pointed_at) {
            Referent::Pointee
        } else {
            Referent::Object
        };
        Ok(Term::Place(referent, places))
    }

    fn expect(&mut self, words: &[&str]) -> Result<(), SyntaxError> {
        words.iter().try_for_each(|word| if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) })
    }

    fn number(&mut self, what: &str) -> Result<u64, SyntaxError> {
        let value = self.peek().and_then(number).ok_or_else(|| self.expected(what))?;
        self.next += 1;
        Ok(value)
    }

    fn bytes(&mut self) -> Result<u64, SyntaxError> {
        let bytes = self.number("a number of bytes")?;
        if self.eat("bytes") || self.eat("byte") { Ok(bytes) } else { Err(self.expected("`bytes`")) }
    }

    /// A term with a number in it.
    fn measure(&mut self) -> Result<Option<Term>, SyntaxError> {
        let start = self.next;
        let term = if self.peek().is_some_and(|token| token.starts_with(|c: char| c.is_ascii_digit())) {
            Term::Size(self.bytes()?)
        } else if self.eat("multiple") {
            self.expect(&["of"])?;
            Term::SizeMultipleOf(self.bytes()?)
        } else if self.eat("aligned") {
            let bytes = self.number("a number")?;
            let _ = self.eat("bytes") || self.eat("byte");
            Term::Aligned(bytes)
        } else if self.at_condition() || !self.eat("at") {
            return Ok(None);
        } else if !self.eat("most") {
            Term::Address(self.number("an address")?)
        } else {
            let bytes = self.bytes()?;
            if self.eat("of") {
                self.expect(&["stack"]).map(|()| Term::StackDepth(bytes))?
            } else {
                Term::SizeAtMost(bytes)
            }
        };
        if let Term::Aligned(0) | Term::SizeMultipleOf(0) = term {
            self.next = start + if term == Term::Aligned(0) { 1 } else { 2 };
            return Err(self.expected("a number above 0"));
        }
        Ok(Some(term))
    }

    fn region(&mut self, of: Referent) -> Result<Option<Term>, SyntaxError> {
        let negated = self.eat("not");
        if !self.eat("in") {
            return Ok(None);
        }
        let mut any_of = Vec::new();
        while any_of.is_empty() || self.eat("or") {
            // `in the stack` is English, and no region called `the`.
            if self.at("the") {
                return Err(self.expected("a region"));
            }
            any_of.push(self.word("a region")?.into());
        }
        Ok(Some(Term::Region { of, negated, any_of }))
    }

    /// What follows `uses`.
    fn reach(&mut self) -> Result<Term, SyntaxError> {
        self.expect(&["nothing", "in"])?;
        let (mut places, mut except) = (Vec::new(), Vec::new());
        while places.is_empty() || self.eat("or") {
            match self.peek().filter(|token| token.starts_with('.')).and_then(place_of) {
                Some(section) => {
                    self.next += 1;
                    places.push(section.to_string().into());
                }
                None => places.push(self.word("a region or a section")?.into()),
            }
        }
        let mut has_more = self.eat("except");
        while has_more {
            except.push(self.word("a name")?.into());
            // After a comma comes another name, unless it is the next term or a condition.
            let start = self.next;
            has_more = self.eat(",") && !self.at_condition() && self.term(Referent::Object).is_err();
            self.next = start + usize::from(has_more);
        }
        Ok(Term::Reach { places, except })
    }

    fn same_as(&mut self, of: Referent) -> Result<Option<Term>, SyntaxError> {
        let start = self.next;
        let negated = self.eat("not");
        if !self.eat("same") {
            self.next = start;
            return Ok(None);
        }
        self.expect(&["as"])?;
        let star = if self.eat("*") { "*" } else { "" };
        Ok(Some(Term::Same { of, negated, name: format!("{star}{}", self.name()?).into() }))
    }

    fn places(&mut self) -> Result<Places, SyntaxError> {
        let negated = self.eat("not");
        let mut any_of = Vec::with_capacity(1);
        loop {
            any_of.push(self.peek().and_then(place_of).ok_or_else(|| self.expected("a place"))?);
            self.next += 1;
            if !self.eat("or") {
                return Ok(Places { negated, any_of });
            }
        }
    }

    fn condition(&mut self) -> Result<Condition, SyntaxError> {
        let mut condition = Condition::default();
        loop {
            let levels = if self.eat("on") {
                let targets = self.list("a target")?;
                condition.targets.get_or_insert_default().extend(targets.into_iter().map(target_name));
                continue;
            } else if self.eat("under") {
                condition.compilers.push(self.compilers()?);
                continue;
            } else if self.at_condition() && self.eat("at") {
                let words = self.list("a level")?;
                let known = |word: &str| word.parse().map_err(|error| self.unknown_level = Some(error)).ok();
                words.into_iter().filter_map(known).collect()
            } else if self.eat("when") {
                if !self.eat("optimized") && !self.eat("optimised") {
                    return Err(self.expected("`optimized`"));
                }
                Level::OPTIMIZED.to_vec()
            } else {
                return Ok(condition);
            };
            let both = |level: &Level| levels.contains(level) && condition.selects_level(*level);
            condition.levels = Some(Level::ALL.into_iter().filter(both).collect());
        }
    }

    fn compilers(&mut self) -> Result<Vec<Compilers>, SyntaxError> {
        let help = "write `under clang`, `under gcc >= 13` or `under gcc < 13, clang`";
        let expected = |parser: &Self, what| SyntaxError { help: help.into(), ..parser.expected(what) };
        let mut list = Vec::new();
        loop {
            let family = self.peek().and_then(Family::from_word).ok_or_else(|| expected(self, "`gcc` or `clang`"))?;
            self.next += 1;
            let is_lower_bound = self.eat(">=");
            if is_lower_bound || self.eat("<") {
                let version =
                    self.peek().and_then(|word| word.parse().ok()).ok_or_else(|| expected(self, "a version"))?;
                self.next += 1;
                let bound = CompilerVersion { family, version };
                list.push(if is_lower_bound { Compilers::AtLeast(bound) } else { Compilers::Below(bound) });
            } else {
                list.push(Compilers::All(family));
            }
            let after_comma = self.eat(",");
            if self.at_condition() || !after_comma && (self.peek().is_none() || self.at(";")) {
                return Ok(list);
            }
        }
    }

    fn list(&mut self, what: &str) -> Result<Vec<&'a str>, SyntaxError> {
        let mut words = vec![self.word(what)?];
        loop {
            let after_comma = self.eat(",");
            if self.at_condition() || !after_comma && !self.peek().is_some_and(is_word) {
                return Ok(words);
            }
            words.push(self.word(what)?);
        }
    }
}
