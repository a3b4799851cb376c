//! Marks the watched statements in a copy of a source. The marks pass through the preprocessor, so they show what
//! a statement has become once its macros are expanded.

use std::ops::Range;

use super::origin::Origin;
use crate::bind::Subject;
use crate::claim::root_of;
use crate::model::{Name, Spot};
use crate::support::groups::distinct;
use crate::syntax::{Code, Form, Role, Source, Statement};

/// Stands before a statement, with the number of the site.
pub const FROM: &str = "VARPLACE_FROM_";
/// Stands after it, with the number of the site and then the pointer in brackets.
pub const TO: &str = "VARPLACE_TO_";
/// With the number of a site, the variable that says whether its assignment has run.
pub const RAN: &str = "varplace_ran_";
/// Stands before an assignment whose value is looked at. probe.h defines it.
pub const VALUE_OF: &str = "VARPLACE_VALUE_OF";
/// With the number of a site, the variable that keeps the address to which its assignment wrote.
pub const HELD: &str = "varplace_held_";
/// Stands after a pointer that is declared with no value. probe.h defines it.
const UNSET: &str = "VARPLACE_UNSET";

/// A pointer to look at right after a statement. Its index among all of a program's is its *site*.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Watch {
    pub spot: Spot,
    /// A name, a path such as `table[2].name`, or the left side of an assignment.
    pub pointer: Name,
    /// [`Subject::Expression`] unless the pointer is a whole variable.
    pub variable: Subject,
    /// It is a whole variable, and an array of pointers.
    pub is_table: bool,
}

impl Watch {
    /// Whether the watched statement is the pointer's own declaration.
    pub fn declares_pointer(&self) -> bool {
        matches!(&self.variable, Subject::Declared { spot, .. } if *spot == self.spot)
    }
}

/// What the source says about a watch, that its expansion no longer shows.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// The statement assigns to the pointer, perhaps only on some paths, as in `n && (p = f())`.
    pub is_assigned: bool,
    /// The pointer may have no value until that assignment has run.
    pub may_be_unset: bool,
    /// It may have no value, and only the compiler's own filling of variables would show that.
    pub needs_filling: bool,
    /// The statement may declare names, so it must not be put in braces.
    pub declares: bool,
    /// A macro heads the block, as in `FOR_EACH(p, list) {`.
    pub is_macro_header: bool,
    /// Why the pointer cannot be watched.
    pub obstacle: Option<&'static str>,
    pub reading: Reading,
    pub origin: Option<Origin>,
    /// The name of its function, if nothing calls that.
    pub uncalled: Option<Name>,
    /// The pointer may have come from a call that has returned.
    pub may_be_stale: bool,
}

/// How a probe gets at a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reading {
    #[default]
    Name,
    /// Through the address that was assigned to, as `*at++` or `node->next` may mean something else afterwards.
    Address,
    /// As the value that is assigned, where that is the last thing that the statement does.
    Value,
}

/// Text to put in at a byte offset. At one offset, lower ranks come first.
#[derive(PartialEq, Eq, Hash, Clone)]
pub struct Insertion {
    pub offset: usize,
    pub rank: u8,
    pub text: String,
}

pub fn with_insertions(text: &[u8], mut insertions: Vec<Insertion>) -> Vec<u8> {
    insertions.sort_by_key(|insertion| (insertion.offset, insertion.rank));
    let mut result = Vec::new();
    let mut copied = 0;
    for insertion in insertions {
        result.extend(&text[copied..insertion.offset]);
        result.extend(format!(" {} ", insertion.text).as_bytes());
        copied = insertion.offset;
    }
    result.extend(&text[copied..]);
    result
}

/// Returns the marked text, and fills in `sites` for the watches in this source.
/// `notes_places` also tells the runtime where each assignment writes to.
pub fn mark(source: &Source, watches: &[Watch], notes_places: bool, sites: &mut [Site]) -> Vec<u8> {
    let mut insertions = Vec::new();
    for (number, watch) in watches.iter().enumerate().filter(|(_, watch)| watch.spot.file == source.key) {
        sites[number] = mark_one(source, number, watch, notes_places, &mut insertions)
            .unwrap_or_else(|why| Site { obstacle: Some(why), ..Site::default() });
    }
    // Several watches may ask for one pointer to be marked as unset.
    let (unset, others): (Vec<_>, Vec<_>) = insertions.into_iter().partition(|insertion| insertion.text == UNSET);
    source.relocated(&with_insertions(&source.code.text, [distinct(unset), others].concat()))
}

fn mark_one(
    source: &Source,
    number: usize,
    watch: &Watch,
    notes_places: bool,
    out: &mut Vec<Insertion>,
) -> Result<Site, &'static str> {
    let (code, index) = (&source.code, watch.spot.statement as usize);
    let statement = &source.statements[index];
    let header = &source.statements[statement.function.ok_or("it lies in no function")?];
    let before = |token: usize, rank, text| Insertion { offset: code.tokens[token].span().start, rank, text };
    let after = |token: usize, rank, text| Insertion { offset: code.tokens[token].span().end, rank, text };
    let (from, to) = (format!("{FROM}{number}"), format!("{TO}{number} ({})", watch.pointer));
    let root = root_of(&watch.pointer);
    let declared = source.visible_declaration(root, index);
    let is_declared_here = declared.is_some_and(|mention| mention.statement == index);
    let is_parameter = declared.is_some_and(|mention| source.declarator(mention).role == Role::Parameter);
    if is_declared_here
        && is_parameter
        && let Form::Function { body } = header.form
    {
        out.push(after(body, 2, format!("{from} {to}")));
        return Ok(Site::default());
    }
    let is_fixed = is_fixed_place(&watch.pointer);
    let assignments = assignments_to(code, statement, &watch.pointer, !is_fixed);
    let starts_unset = declared.is_some_and(|mention| {
        let declaration = &source.statements[mention.statement];
        let is_automatic = !declaration.at_file_scope() && !declaration.specifiers.is_static;
        is_automatic
            && !declaration.specifiers.is_extern
            && !is_parameter
            && source.declarator(mention).initializer.is_none()
    });
    let is_passed_on = statement.tokens.clone().any(|token| code.is(token, b'&') && code.word(token + 1) == root);
    let may_be_unset = starts_unset && !is_passed_on;
    if may_be_unset && is_declared_here && assignments.is_empty() {
        return Err("it has no value yet on this line; put the claim on the assignment");
    }
    let mut needs_filling = starts_unset && assignments.is_empty();
    if let Some(mention) = declared.filter(|_| starts_unset && watch.pointer == root) {
        let name = source.declarator(mention).name;
        if code.word(name) == root && matches!(code.word(name + 1), "," | ";") {
            out.push(after(name, 0, UNSET.into()));
            needs_filling = false;
        }
    }
    let ends_statement =
        matches!(&assignments[..], [only] if code.is(only.end, b';') && only.end + 1 == statement.tokens.end);
    let reading = match is_fixed {
        _ if assignments.is_empty() => Reading::Name,
        false if ends_statement => Reading::Value,
        true if may_be_unset && statement.form == Form::Jump => Reading::Value,
        false => Reading::Address,
        true => Reading::Name,
    };
    let site = Site {
        is_assigned: !assignments.is_empty(),
        may_be_unset,
        needs_filling,
        declares: statement.form == Form::Declaration || watch.declares_pointer(),
        is_macro_header: !matches!(code.word(statement.tokens.start), "for" | "while"),
        reading,
        origin: only_value(code, statement, &watch.pointer, &assignments).and_then(|value| Origin::of(code, value)),
        ..Site::default()
    };
    if reading == Reading::Name && (watch.pointer.contains("++") || watch.pointer.contains("--")) {
        return Err("reading it again would change what the program does");
    }
    for assignment in assignments {
        let (open, last, close) = match reading {
            Reading::Name => (format!("({RAN}{number} = 1,"), assignment.end - 1, ")".into()),
            Reading::Value => (format!("{VALUE_OF} ("), assignment.end - 1, format!(") VARPLACE_IS_SEEN({number})")),
            Reading::Address => (
                "VARPLACE_PLACE_OF (".into(),
                operator_of(code, &assignment) - 1,
                format!(") VARPLACE_IS_HELD({number})"),
            ),
        };
        out.extend([before(assignment.start, 4, open), after(last, 0, close)]);
        if notes_places && reading == Reading::Value && !is_fixed {
            let (open, close) = ("VARPLACE_PLACE_OF (".into(), ") VARPLACE_IS_ORIGINAL".into());
            out.extend([before(assignment.start, 5, open), after(operator_of(code, &assignment) - 1, 0, close)]);
        }
    }
    out.extend([before(statement.tokens.start, 3, from), after(statement.tokens.end - 1, 1, to)]);
    Ok(site)
}

fn operator_of(code: &Code, assignment: &Range<usize>) -> usize {
    let is_operator = |&token: &usize| matches!(code.word(token), "=" | "+=" | "-=");
    code.outermost(assignment.clone()).find(is_operator).unwrap_or(assignment.end)
}

/// The expression that a statement always gives to a pointer, if nothing after it can give it another.
fn only_value(code: &Code, statement: &Statement, pointer: &str, assignments: &[Range<usize>]) -> Option<Range<usize>> {
    let declarator = statement.declarators.iter().find(|declarator| code.word(declarator.name) == pointer);
    let value = match (declarator, assignments) {
        (Some(declarator), []) => declarator.initializer.clone()?,
        (None, [only]) if code.is(operator_of(code, only), b'=') => operator_of(code, only) + 1..only.end,
        _ => return None,
    };
    let may_be_skipped =
        (statement.tokens.start..value.start).any(|at| matches!(code.word(at), "?" | "&&" | "||" | "for"));
    let may_be_changed =
        (value.end..statement.tokens.end).any(|at| code.is(at, b'(') || code.word(at) == root_of(pointer));
    (!may_be_skipped && !may_be_changed).then_some(value)
}

/// Whether this is a variable, or a member or element of one with constant indices.
fn is_fixed_place(pointer: &str) -> bool {
    let is_word = |part: &str| part.trim().chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'));
    let is_index = |rest: &str| rest.split(']').next().is_some_and(|index| index.trim().parse::<u64>().is_ok());
    pointer.split(['.', '[', ']']).all(is_word) && pointer.split('[').skip(1).all(is_index)
}

/// The tokens of each assignment to `pointer` in a statement, at any depth. `+=` and its kin count if `compound`.
fn assignments_to(code: &Code, statement: &Statement, pointer: &str, compound: bool) -> Vec<Range<usize>> {
    let wanted: String = pointer.split_whitespace().collect();
    let mut found = Vec::new();
    for start in statement.tokens.clone() {
        let starts_expression = start == statement.tokens.start
            || matches!(code.word(start - 1), "(" | "," | ";" | "?" | ":" | "=" | "return");
        if !starts_expression || statement.declarators.iter().any(|declarator| declarator.candidates.contains(&start)) {
            continue;
        }
        let (mut rest, mut operator) = (wanted.as_str(), start);
        while operator < statement.tokens.end
            && !rest.is_empty()
            && let Some(shorter) = rest.strip_prefix(code.word(operator))
        {
            (rest, operator) = (shorter, operator + 1);
        }
        if rest.is_empty() && (code.is(operator, b'=') || compound && matches!(code.word(operator), "+=" | "-=")) {
            found.push(start..end_of_assignment(code, operator..statement.tokens.end));
        }
    }
    found
}

fn end_of_assignment(code: &Code, tokens: Range<usize>) -> usize {
    let mut open_questions = 0;
    for token in code.outermost(tokens.clone()) {
        match code.word(token) {
            "?" => open_questions += 1,
            ":" if open_questions > 0 => open_questions -= 1,
            "," if open_questions > 0 => {}
            "," | ":" | ";" | ")" | "]" | "}" => return token,
            _ => {}
        }
    }
    tokens.end
}
