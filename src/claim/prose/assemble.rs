//! Sayings and the code beside them, to one claim.

use super::referent::{is_about_initializer, is_about_lone_literal, referent};
use super::sayings::{Role, Saying, narrower};
use super::{Beside, Code, Shape};
use crate::claim::{Claim, Clause, Places, Referent, Term, Wanted};
use crate::support::groups::{distinct, group_by};

/// An index into the variables, or none for a literal that stands alone.
type Target = (Option<usize>, Referent);

pub fn assemble(sayings: &[Saying], beside: &Beside) -> Option<Claim> {
    let mut said: Vec<(Target, &Saying)> = Vec::new();
    let mut previous = Vec::new();
    for saying in sayings {
        if matches!(&beside.variables[..], [only] if is_about_initializer(saying, only)) {
            continue;
        }
        // In "on the heap, not the stack" both halves are about one thing.
        let is_contrast = saying.continues && saying.places.as_ref().is_some_and(|places| places.negated);
        if !is_contrast {
            previous = targets(saying, beside)?;
        }
        said.extend(previous.iter().map(|&target| (target, saying)));
    }
    // A size is about the term before it, so an object has to come before its target.
    said.sort_by_key(|(target, _)| *target);
    let mut clauses = Vec::new();
    let mut last_named = None;
    for ((variable, referent), sayings) in group_by(said) {
        let terms = terms(referent, &sayings)?;
        let name = variable.filter(|_| variable != last_named).map(|index| beside.variables[index].name.clone());
        last_named = variable;
        clauses.push(Clause { name, terms, ..Clause::default() });
    }
    (!clauses.is_empty()).then_some(Claim { clauses, note: None })
}

fn targets(saying: &Saying, beside: &Beside) -> Option<Vec<Target>> {
    let subject = &saying.subject;
    if beside.variables.is_empty() {
        return is_about_lone_literal(saying, beside).then(|| vec![(None, Referent::String)]);
    }
    let is_function = |index: &usize| beside.variables[*index].shape == Shape::Function;
    let all = 0..beside.variables.len();
    let variables: Vec<usize> = match (beside.code, subject.role) {
        _ if !subject.names.is_empty() => distinct(subject.names.iter().copied()),
        (Code::FunctionHeader, _) if subject.is_stale => return None,
        (Code::FunctionHeader, Role::Parameter) => all.filter(|index| !is_function(index)).collect(),
        (Code::FunctionHeader, _) => all.filter(is_function).collect(),
        _ => all.collect(),
    };
    // Among several variables, a size may be their sum, and a stale name or a literal may belong to any one.
    let needs_one = saying.size.is_some() || subject.is_stale || subject.role == Role::Literal;
    if variables.is_empty() || needs_one && variables.len() > 1 {
        return None;
    }
    let target = |index: usize| Some((Some(index), referent(saying, &beside.variables[index], beside)?));
    variables.into_iter().map(target).collect()
}

/// `None` if the sayings disagree.
fn terms(referent: Referent, sayings: &[&Saying]) -> Option<Vec<Term>> {
    let (mut wanted, mut unwanted): (Vec<Wanted>, Vec<Wanted>) = Default::default();
    for places in sayings.iter().filter_map(|saying| saying.places.as_ref()) {
        match (&wanted[..], &places.any_of[..]) {
            (_, any_of) if places.negated => unwanted.extend_from_slice(any_of),
            ([], any_of) => wanted = any_of.to_vec(),
            ([one], [other]) => wanted = vec![narrower(one, other)?],
            _ => return None,
        }
    }
    // No variable is itself on the heap, and the claim language has no way to say so.
    if referent == Referent::Object {
        unwanted.retain(|place| *place != Wanted::Heap);
    }
    let sizes = distinct(sayings.iter().filter_map(|saying| saying.size));
    let is_muddled = sizes.len() > 1
        || wanted.iter().any(|place| unwanted.contains(place))
        || referent == Referent::Object && wanted.contains(&Wanted::Heap)
        || referent != Referent::Object && wanted.is_empty() && unwanted.is_empty();
    let place = |negated, any_of: Vec<Wanted>| {
        (!any_of.is_empty()).then_some(Term::Place(referent, Places { negated, any_of }))
    };
    let terms = [place(false, wanted), place(true, distinct(unwanted)), sizes.first().copied().map(Term::Size)];
    Some(terms.into_iter().flatten().collect::<Vec<_>>()).filter(|terms| !is_muddled && !terms.is_empty())
}
