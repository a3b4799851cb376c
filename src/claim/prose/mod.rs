//! Placement comments in English and Chinese, read as claims.

use super::Claim;
use crate::place::Name;

/// The code beside a comment.
#[derive(Debug, Default)]
pub struct Beside {
    pub variables: Vec<Variable>,
    /// The text of each string literal, without quotation marks.
    pub literals: Vec<String>,
    pub code: Code,
}

#[derive(Debug, Default)]
pub struct Variable {
    pub name: Name,
    pub is_pointer: bool,
    pub is_array: bool,
    /// It is given a value on this line.
    pub is_initialized: bool,
    /// That value is a string literal.
    pub from_literal: bool,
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

#[derive(Debug, PartialEq)]
pub enum Reading {
    Claim(Claim),
    /// It speaks of a place, but not plainly enough to be checked.
    Unread,
    Ordinary,
}

pub fn read(_body: &str, _beside: &Beside) -> Reading {
    Reading::Ordinary
}
