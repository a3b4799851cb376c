//! Sayings and the code beside them, to one claim.

use super::referent::{Area, is_about_initializer, referent};
use super::sayings::{Role, Saying, narrower};
use super::{Beside, Code, Shape, Why, why};
use crate::claim::{Claim, Clause, Places, Referent, Term, Wanted};
use crate::support::groups::{distinct, group_by};

/// An index into the variables, or none for a literal that stands alone.
type Target = (Option<usize>, Referent);

pub fn assemble(sayings: &[Saying], beside: &Beside) -> Result<Claim, Why> {
    let mut said: Vec<(Target, &Saying)> = Vec::new();
    let (mut previous, mut note) = (Vec::new(), None);
    for saying in sayings {
        if beside.variables.first().is_some_and(|first| is_about_initializer(saying, first)) {
            note = Some(format!("not checked: {}", why::INITIALIZER));
            continue;
        }
        // In "on the heap, not the stack" both halves are about one thing.
        if !(saying.continues && saying.is_negated()) {
            previous = targets(saying, beside)
                .or_else(|why| if saying.continues && !previous.is_empty() { Ok(previous) } else { Err(why) })?;
        }
        said.extend(previous.iter().map(|&target| (target, saying)));
    }
    // A size is about the term before it, so an object has to come before its target.
    said.sort_by_key(|(target, _)| *target);
    let mut clauses = Vec::new();
    let mut last_named = None;
    for ((variable, referent), sayings) in group_by(said) {
        let terms = terms(referent, &sayings).ok_or(why::SEVERAL_PLACES)?;
        let name = variable.filter(|_| variable != last_named).map(|index| beside.variables[index].name.clone());
        last_named = variable;
        clauses.push(Clause { name, terms, ..Clause::default() });
    }
    (!clauses.is_empty()).then_some(Claim { clauses, note }).ok_or(why::INITIALIZER)
}

fn targets(saying: &Saying, beside: &Beside) -> Result<Vec<Target>, Why> {
    let is_header = beside.code == Code::FunctionHeader;
    let is_meant = |&index: &usize| match &beside.variables[index] {
        // Above a function, a comment mostly tells what it does.
        variable if is_header && !beside.trails && variable.shape != Shape::Function => {
            saying.area() == Area::Stack && saying.role == Role::Itself && saying.is_plain
        }
        _ if !saying.names.is_empty() => saying.names.contains(&index),
        variable if is_header => (variable.shape == Shape::Function) != (saying.area() == Area::Stack),
        variable => variable.is_subject,
    };
    let variables: Vec<usize> = (0..beside.variables.len()).filter(is_meant).collect();
    // Beside a call, only its one literal can be meant, and a format is not what a comment calls the string.
    let has_lone_literal = matches!(&beside.literals[..], [only] if !only.contains('%'))
        || beside.code == Code::Print && variables.is_empty();
    if variables.is_empty() && has_lone_literal && matches!(saying.area(), Area::Constant | Area::Static) {
        let is_about_it = saying.role == Role::Text || saying.area() == Area::Constant && !saying.says(".text");
        return (is_about_it || beside.code == Code::Print)
            .then(|| vec![(None, Referent::String)])
            .ok_or(why::NO_SUBJECT);
    }
    // Among several variables, a size may be their sum, and a literal or an unknown name may belong to any one.
    let needs_one = saying.size.is_some()
        || beside.code != Code::Print && (saying.role == Role::Text || !saying.is_plain && beside.trails);
    if variables.is_empty() || needs_one && variables.len() > 1 {
        return Err(why::NO_SUBJECT);
    }
    variables.into_iter().map(|index| Ok((Some(index), referent(saying, &beside.variables[index], beside)?))).collect()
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
    // No variable is itself on the heap, so this goes without saying.
    if referent == Referent::Object {
        unwanted.retain(|place| *place != Wanted::Heap);
    }
    let sizes = distinct(sayings.iter().filter_map(|saying| saying.size));
    let is_muddled = sizes.len() > 1
        || wanted.iter().any(|place| unwanted.contains(place))
        || referent != Referent::Object && wanted.is_empty() && unwanted.is_empty();
    let place = |negated, any_of: Vec<Wanted>| {
        (!any_of.is_empty()).then_some(Term::Place(referent, Places { negated, any_of }))
    };
    let terms = [place(false, wanted), place(true, distinct(unwanted)), sizes.first().copied().map(Term::Size)];
    Some(terms.into_iter().flatten().collect::<Vec<_>>()).filter(|terms| !is_muddled && !terms.is_empty())
}
