//! Placement comments in English and Chinese, read as claims. What could be meant in two ways is left unread.

mod assemble;
mod atoms;
mod referent;
mod sayings;
mod vocabulary;
mod words;

use super::{Claim, Term};
use crate::model::Name;
use vocabulary::{Class, VOCABULARY};
use words::Word;

/// A longer comment is an essay, and says too much for any one claim to be its meaning.
const MOST_WORDS: usize = 120;

/// The code beside a comment.
#[derive(Debug, Default)]
pub struct Beside {
    pub variables: Vec<Variable>,
    /// The text of each string literal, without quotation marks.
    pub literals: Vec<String>,
    pub identifiers: Vec<Name>,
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
    pub is_const: bool,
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
    /// None, or zero.
    Absent,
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
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Claim(Claim),
    /// It speaks of a place, but not plainly enough to be checked.
    Unread,
    Ordinary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Above,
    Below,
}

pub fn read(body: &str, beside: &Beside) -> Reading {
    let words = words::words(body, beside);
    if words.len() > MOST_WORDS {
        return Reading::Ordinary;
    }
    // Away from declarations and allocations, sentences about stacks and heaps are everywhere.
    let is_expected =
        beside.code == Code::Declaration || beside.variables.iter().any(|variable| variable.value == Value::Heap);
    match sayings::sayings(&words, beside.trails) {
        Ok(sayings) => match assemble::assemble(&sayings, beside) {
            Some(claim) => Reading::Claim(claim),
            None if is_expected || sayings.iter().any(|saying| !saying.is_everyday) => Reading::Unread,
            None => Reading::Ordinary,
        },
        Err(reading) if is_expected => reading,
        Err(_) => Reading::Ordinary,
    }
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

/// Whether a comment holds the name of one of these variables, or the text of one of these literals.
pub fn mentions(body: &str, beside: &Beside) -> bool {
    words::words(body, beside).iter().any(|word| matches!(word, Word::Name(_) | Word::Quotation))
}
