//! A marked unit after the preprocessor: its functions, its marks, and what its own code asks for.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Escapes;
use super::marks::{FROM, TO};
use crate::model::Name;
use crate::syntax::{Code, is_declaration_word};

/// What these give depends on how much the optimiser knows.
const OPTIMIZER_QUESTIONS: [&str; 3] =
    ["__builtin_constant_p", "__builtin_object_size", "__builtin_dynamic_object_size"];

pub struct Expanded {
    /// Without the marks.
    pub code: Code,
    pub marks: Vec<Mark>,
    /// Those that are not the compiler's or the C library's.
    pub functions: Vec<Function>,
    /// The tokens that come from files other than the compiler's and the C library's headers.
    own: Vec<Range<usize>>,
}

/// One expansion of a watched statement.
pub struct Mark {
    pub site: usize,
    /// Empty for a parameter, and then at the start of its function's body.
    pub tokens: Range<usize>,
    /// In brackets.
    pub pointer: String,
}

pub struct Function {
    /// From the end of whatever was defined before it.
    pub head: Range<usize>,
    /// With its braces.
    pub body: Range<usize>,
    /// The token of its name, unless that lies in brackets.
    pub name: Option<usize>,
}

/// The ways in which a function takes addresses.
#[derive(Default)]
pub struct AddressUse {
    /// The names that follow an `&`.
    pub taken: FxHashSet<Name>,
    /// Those that stand somewhere without an index, so that an array gives its address.
    pub bare: FxHashSet<Name>,
    /// Those in `&name + n`.
    pub passed: FxHashSet<Name>,
    pub escapes: Escapes,
}

impl Expanded {
    pub fn new(text: Vec<u8>, system_folders: &[PathBuf]) -> Self {
        let (marked, directives) = Code::lex(text);
        let (code, marks) = take_marks(marked);
        let token_at = |offset: usize| code.tokens.partition_point(|token| token.span().start < offset);
        let mut own = Vec::new();
        let mut own_since = None;
        for directive in directives {
            let Some(file) = file_named_by(&code.text[directive.clone()]) else { continue };
            let is_own = !system_folders.iter().any(|folder| Path::new(&file).starts_with(folder));
            match own_since {
                None if is_own => own_since = Some(token_at(directive.start)),
                Some(start) if !is_own => {
                    own.push(start..token_at(directive.start));
                    own_since = None;
                }
                _ => {}
            }
        }
        own.extend(own_since.map(|start| start..code.tokens.len()));
        let mut unit = Self { code, marks, functions: Vec::new(), own };
        unit.functions =
            functions(&unit.code).into_iter().filter(|function| unit.is_own(function.body.start)).collect();
        unit
    }

    fn own_words(&self) -> impl Iterator<Item = &str> {
        self.own.iter().cloned().flatten().map(|token| self.code.word(token))
    }

    /// The C library's own headers differ between levels, but mean the same at each.
    pub fn has_same_code_as(&self, other: &Self) -> bool {
        self.own_words().eq(other.own_words())
    }

    pub fn asks_the_optimizer(&self) -> bool {
        self.own_words().any(|word| OPTIMIZER_QUESTIONS.contains(&word))
    }

    pub fn is_own(&self, token: usize) -> bool {
        let later = self.own.partition_point(|tokens| tokens.end <= token);
        self.own.get(later).is_some_and(|tokens| tokens.contains(&token))
    }

    pub fn address_use(&self, function: &Function) -> AddressUse {
        let code = &self.code;
        let mut uses = AddressUse::default();
        for token in function.body.clone().filter(|&token| code.is_identifier(token)) {
            let before = (0..token).rev().find(|&other| !code.is(other, b'(')).unwrap_or_default();
            let after = (token + 1..).find(|&other| !code.is(other, b')')).unwrap_or_default();
            if code.is(before, b'&') {
                uses.taken.insert(code.word(token).into());
            }
            if code.is(before, b'&') && code.is(after, b'+') {
                uses.passed.insert(code.word(token).into());
            }
            if !code.is(after, b'[') || code.is(code.after(after), b'+') {
                uses.bare.insert(code.word(token).into());
            }
        }
        uses
    }
}

/// The file in a line such as `# 12 "a.c" 2`.
fn file_named_by(directive: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(directive);
    let rest = text.strip_prefix("# ").filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))?;
    Some(rest.split_once('"')?.1.rsplit_once('"')?.0.into())
}

/// Blanks out the marks, and notes which of the remaining tokens lie between each pair.
fn take_marks(marked: Code) -> (Code, Vec<Mark>) {
    let (mut kept, mut blanked, mut marks) = (Vec::new(), Vec::new(), Vec::new());
    let mut starts = FxHashMap::default();
    let mut token = 0;
    while token < marked.tokens.len() {
        let site_after = |prefix: &str| marked.word(token).strip_prefix(prefix)?.parse::<usize>().ok();
        let mut end = token + 1;
        if let Some(site) = site_after(FROM) {
            starts.insert(site, kept.len());
            blanked.push(token..end);
        } else if let Some(site) = site_after(TO) {
            end = marked.after(token + 1).min(marked.tokens.len());
            let pointer = marked.spelling(token + 1..end);
            marks.extend(starts.remove(&site).map(|start| Mark { site, tokens: start..kept.len(), pointer }));
            blanked.push(token..end);
        } else {
            kept.push(marked.tokens[token].clone());
        }
        token = end;
    }
    let mut text = marked.text;
    for token in blanked.into_iter().flatten() {
        text[marked.tokens[token].span()].fill(b' ');
    }
    (Code::new(text, kept), marks)
}

fn functions(code: &Code) -> Vec<Function> {
    let mut functions = Vec::new();
    // The outermost tokens of the declaration so far, without its attributes.
    let mut declaration: Vec<&str> = Vec::new();
    let mut head_start = 0;
    for token in code.outermost(0..code.tokens.len()) {
        match code.word(token) {
            ";" => declaration.clear(),
            "(" if matches!(declaration.last(), Some(&("__attribute__" | "__attribute"))) => {
                declaration.pop();
            }
            "[" if code.is(token + 1, b'[') => {}
            // An old-style definition has a `;` before its body.
            "{" if !declaration.contains(&"=") && matches!(declaration.last(), None | Some(&("(" | "["))) => {
                let is_name = |&at: &usize| {
                    let word = code.word(at);
                    let is_keyword = is_declaration_word(word) || word.starts_with("__attribute");
                    code.is_identifier(at) && code.is(at + 1, b'(') && !is_keyword
                };
                let name = code.outermost(head_start..token).filter(is_name).last();
                functions.push(Function { head: head_start..token, body: token..code.after(token), name });
                head_start = code.after(token);
                declaration.clear();
            }
            word => declaration.push(word),
        }
    }
    functions
}
