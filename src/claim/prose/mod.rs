//! Placement comments in English and Chinese, read as claims. What could be meant in two ways is left unread.

mod assemble;
mod atoms;
mod referent;
mod sayings;
mod vocabulary;
mod words;

use super::{Claim, Referent, Term, Wanted};
use crate::model::Name;
use vocabulary::{Class, VOCABULARY};
use words::{Word, has};

/// A longer comment is an essay, and says too much for any one claim to be its meaning.
const MOST_WORDS: usize = 120;
/// Fewer words after the first sentence may only qualify it.
const EXPLANATION: usize = 10;

/// The reason that the report gives for an unread comment.
pub type Why = &'static str;

pub mod why {
    pub const HEDGED: &str = "it holds a hedge, a condition, a question, code or another subject";
    pub const MENTION: &str = "it mentions a place, but does not say that anything lies there";
    pub const NO_SUBJECT: &str = "it is not plain which variable, function or literal it is about";
    pub const POINTER_OR_TARGET: &str = "it could be about the variable, or about what that points at";
    pub const PURPOSE: &str = "it may say what the variable is for, and not where it is";
    pub const SEVERAL_PLACES: &str = "it names several places for one thing";
    pub const COVER_TERM: &str = "its data segment may take in .bss or .rodata";
    pub const INITIALIZER: &str = "the literal only fills the array, and need not be stored";
    pub const ELSEWHERE: &str = "it names a place that is no standard section, nor the stack or the heap";
    pub const SCOPE: &str = "the fragment does not settle whether its variable is local or global";
    pub const LEFT_OUT: &str = "it is about code that was left out, or a name which that code declares";
    pub const TWO_LINES: &str = "it could be about the line above or the line below";
}

/// The code beside a comment.
#[derive(Debug, Default)]
pub struct Beside {
    pub variables: Vec<Variable>,
    /// The text of each string literal, without quotation marks.
    pub literals: Vec<String>,
    /// The variables that the comment names and this code does not use.
    pub strangers: Vec<Name>,
    /// The program has a stack or a heap of its own.
    pub has_containers: bool,
    pub code: Code,
    /// The comment starts on a line of that code, so it cannot be about any other.
    pub trails: bool,
}

#[derive(Debug)]
pub struct Variable {
    pub name: Name,
    pub shape: Shape,
    /// What it is given on this line.
    pub value: Value,
    /// It has static storage duration.
    pub is_static: bool,
    /// It is declared outside any function.
    pub is_global: bool,
    /// It is itself `const`, whatever it points at.
    pub is_const: bool,
    /// The code declares it, assigns to it or prints it. Any other is meant only if it is named.
    pub is_subject: bool,
    /// Whose address the code prints, or stores a constant at.
    pub printed: Option<Referent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Pointer,
    Array,
    PointerArray,
    Function,
    /// A struct, or a type that a name hides.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Absent,
    Zero,
    Literal,
    /// From `malloc` or its kin.
    Heap,
    /// From `alloca`.
    Stack,
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Code {
    Declaration,
    /// `variables` holds the function, then its parameters.
    FunctionHeader,
    /// `variables` holds the left sides.
    Assignment,
    /// It prints an address.
    Print,
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Claim(Claim),
    /// It speaks of a place, but not plainly enough to be checked.
    Unread(Why),
    Ordinary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Above,
    Below,
}

pub fn read(body: &str, beside: &Beside) -> Reading {
    let words = words::words(body, beside);
    let whole = read_words(body, &words, beside);
    // A long comment may state the place, and then go on to explain it.
    let end = [". ", ": ", "。"].iter().filter_map(|stop| body.find(stop)).min();
    let first =
        end.filter(|_| matches!(whole, Reading::Unread(_)) && !has(&words, &[Class::Doubt])).map(|end| &body[..end]);
    let first = first
        .map(|first| (first, words::words(first, beside)))
        .filter(|(_, first)| first.len() + EXPLANATION < words.len());
    first
        .map(|(first, words)| read_words(first, &words, beside))
        .filter(|first| matches!(first, Reading::Claim(_)))
        .unwrap_or(whole)
}

/// Whether a comment holds code that was commented out.
pub fn is_code(body: &str) -> bool {
    body.split_once('=').is_some_and(|(_, value)| value.contains(';')) || body.contains(");")
}

fn read_words(body: &str, words: &[Word], beside: &Beside) -> Reading {
    let has_term = words.iter().any(|word| matches!(word, Word::Place { is_everyday: false, .. }));
    if words.len() > MOST_WORDS {
        return if has_term { Reading::Unread(why::MENTION) } else { Reading::Ordinary };
    }
    let claim = match sayings::sayings(words, beside) {
        Ok(sayings) if sayings.is_empty() => return Reading::Ordinary,
        Ok(_) if is_code(body) => Err(why::HEDGED),
        sayings => sayings.and_then(|sayings| assemble::assemble(&sayings, beside)),
    };
    // The words "data segment" can take in .bss, but the names in "(.data, .bss)" are a list.
    let is_narrowed = |claim: &Claim| {
        let has = |section: &str| claim.terms().flat_map(Term::sections).any(|name| name == section);
        body.contains(".data") && body.contains(".bss") && has(".bss") && !has(".data")
    };
    let claim = claim.and_then(|claim| if is_narrowed(&claim) { Err(why::SEVERAL_PLACES) } else { Ok(claim) });
    // Away from declarations, the bare words "stack" and "heap" are everywhere.
    let is_expected = has_term
        || !matches!(beside.code, Code::Other | Code::FunctionHeader)
        || has(words, &[Class::Preposition, Class::Postposition, Class::Verb, Class::PointsTo]);
    claim.map_or_else(|why| if is_expected { Reading::Unread(why) } else { Reading::Ordinary }, Reading::Claim)
}

/// Prose that the strict grammar took by accident: "in the stack" names no region `the`, and `.bss段` no section.
pub fn parsed_by_accident(claim: &Claim, is_in_code: impl Fn(&str) -> bool) -> bool {
    let is_prose = |name: &Name| (!name.is_ascii() || VOCABULARY.lists(name)) && !is_in_code(name);
    let names = claim.clauses.iter().filter_map(|clause| clause.name.as_ref());
    names.chain(claim.terms().flat_map(Term::regions)).any(is_prose)
        || claim.terms().flat_map(Term::sections).any(|name| !name.is_ascii())
}

/// The side on which a comment says that its code is.
pub fn side_named(body: &str) -> Option<Side> {
    let words = words::words(body, &Beside::default());
    // After the place, 上面 is only "on": 在栈上面.
    words.iter().take_while(|word| !word.is_place()).find_map(|word| match word {
        Word::Known(Class::Above) => Some(Side::Above),
        Word::Known(Class::Below) => Some(Side::Below),
        _ => None,
    })
}

/// Whether a comment holds the name of one of this code's subjects, or the text of one of its literals.
pub fn mentions(body: &str, beside: &Beside) -> bool {
    let is_subject = |word: &Word| matches!(word, &Word::Name(index) if beside.variables[index].is_subject);
    words::words(body, beside)
        .iter()
        .any(|word| is_subject(word) || *word == Word::Quotation && beside.code != Code::Print)
}

/// Whether a comment is drawn as a rule: `--- stack ---`.
pub fn is_ruled(body: &str) -> bool {
    ["--", "==", "##", "──"].iter().any(|rule| body.starts_with(rule))
}

/// Whether a comment is drawn as a rule, or speaks of several things.
pub fn is_heading(body: &str) -> bool {
    is_ruled(body)
        || VOCABULARY.is_name_of("plurals", body)
        || has(&words::words(body, &Beside::default()), &[Class::Several])
}

/// Whether a comment calls its subject local, or else global.
pub fn calls_local(body: &str) -> Option<bool> {
    let words = words::words(body, &Beside::default());
    let is_asserted = |phrase: &&[Word]| !has(phrase, &[Class::Not, Class::Modal, Class::Contrast, Class::Condition]);
    let words: Vec<Word> =
        (0..words.len()).filter(|&at| !is_no_scope(&words, at)).map(|at| words[at].clone()).collect();
    let mut asserted = words.split(|word| word.is(&[Class::Pause])).filter(is_asserted).flatten();
    asserted.find(|word| word.is(&[Class::Local, Class::Global])).map(|word| word.is(&[Class::Local]))
}

/// Whether "local" or "global" belongs to a place or a target: "in the local frame", "global/static area", 全局（静态）区.
fn is_no_scope(words: &[Word], at: usize) -> bool {
    let previous = words[..at].iter().rfind(|word| !word.is(&[Class::Filler]));
    let is_led = previous.is_some_and(|word| word.is(&[Class::Preposition, Class::PointsTo, Class::PointerTo]));
    let mut rest = words[at + 1..].iter().filter(|word| !word.is(&[Class::Filler, Class::Or, Class::And]));
    let starts_place = match [rest.next(), rest.next(), rest.next()] {
        [Some(Word::Known(Class::Pause)), Some(Word::Place { wanted: Wanted::StaticStorage, .. }), _] => true,
        [Some(Word::Known(Class::Pause)), Some(Word::Known(Class::Pause)), next] | [next, ..] => {
            next.is_some_and(Word::is_place)
        }
    };
    words[at].is(&[Class::Local]) && is_led || words[at].is(&[Class::Global]) && (is_led || starts_place)
}

/// Whether a name shows that the program has a stack or a heap of its own.
pub fn names_a_container(name: &str) -> bool {
    VOCABULARY.is_name_of("containers", name)
}
