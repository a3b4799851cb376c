//! Under `--prose`, gives the prose reader each comment with the code beside it.

mod beside;
mod lines;
#[cfg(test)]
mod tests;

use super::Mark;
use crate::claim::prose::{self, Beside, Reading, Side};
use crate::claim::{Claim, Comment, Hint, Referent, Term};
use crate::support::words::join;
use crate::syntax::{Anchor, Source};
use beside::{beside, is_free};

/// `marks` has one entry for each comment of the source, ordinary ones too.
pub fn reread(source: &Source, marks: &mut [Mark]) {
    for mark in marks.iter_mut() {
        let is_in_code = |name: &str| !source.declarations_of(name).is_empty();
        if labels_free(source, mark) {
            mark.meaning = Comment::Ordinary;
        } else if let Comment::Claim { claim, explicit: false } = &mark.meaning
            && prose::parsed_by_accident(claim, is_in_code)
        {
            mark.meaning = Comment::Unread(Hint::UnclearProse);
        }
    }
    let goes_on = |one: &Mark, next: &Mark| {
        is_open(source, one) && is_open(source, next) && lines::continues(source, next.comment)
    };
    for passage in marks.chunk_by_mut(goes_on).filter(|passage| is_open(source, &passage[0])) {
        read_passage(source, passage);
    }
}

/// The strict reader has not settled what it means.
fn is_open(source: &Source, mark: &Mark) -> bool {
    match mark.meaning {
        Comment::Claim { .. } | Comment::Directive(_) | Comment::Invalid { explicit: true, .. } => false,
        _ => matches!(mark.anchor, Anchor::Code { .. } | Anchor::Nothing) && !mark.is_on_prototype(source),
    }
}

/// `free(p); // heap` has no subject, which would stop an article that cannot be edited.
fn labels_free(source: &Source, mark: &Mark) -> bool {
    let is_label = match &mark.meaning {
        Comment::Claim { claim, explicit: false } => claim.clauses.iter().all(|clause| clause.name.is_none()),
        other => *other == Comment::Unread(Hint::Phrase),
    };
    is_label && matches!(&source.statements[mark.statements(source)], [only] if is_free(source, only))
}

/// Comments on consecutive lines are one text: "not" may stand on one, and its place on the next.
fn read_passage(source: &Source, passage: &mut [Mark]) {
    let bodies: Vec<String> = passage.iter().map(|mark| source.comment_body(mark.comment)).collect();
    let text = join(&bodies, " ");
    let Some((anchor, beside, whole)) = locate(source, passage, &text) else { return };
    // Where each line means the same on its own, the report can show each with its own claim.
    let mut readings: Vec<Reading> = match &bodies[..] {
        [_] => vec![whole.clone()],
        _ => bodies.iter().map(|body| prose::read(body, &beside)).collect(),
    };
    let apart: Vec<&Term> = readings.iter().flat_map(terms).collect();
    let together: Vec<&Term> = terms(&whole).collect();
    let agree = apart.len() == together.len() && together.iter().all(|term| apart.contains(term));
    if !agree || together.is_empty() {
        readings.fill(Reading::Ordinary);
        readings[0] = whole.clone();
    }
    for (mark, reading) in passage.iter_mut().zip(readings) {
        match (reading, &mark.meaning) {
            (Reading::Claim(claim), _) => {
                (mark.meaning, mark.is_prose) = (Comment::Claim { claim: claim.into(), explicit: false }, true);
                mark.anchor = anchor.clone();
            }
            _ if matches!(whole, Reading::Claim(_)) => mark.meaning = Comment::Ordinary,
            (_, Comment::Invalid { .. }) => {}
            (Reading::Ordinary, Comment::IfRegion(_) | Comment::MayMention(_)) => {}
            (Reading::Ordinary, Comment::Unread(Hint::Slip | Hint::Term)) => {}
            (Reading::Ordinary, _) => mark.meaning = Comment::Ordinary,
            (Reading::Unread, _) => mark.meaning = Comment::Unread(Hint::UnclearProse),
        }
    }
}

fn terms(reading: &Reading) -> impl Iterator<Item = &Term> {
    let claim = if let Reading::Claim(claim) = reading { Some(claim) } else { None };
    claim.into_iter().flat_map(Claim::terms)
}

/// The code that a passage is about, and how it reads there.
fn locate(source: &Source, passage: &[Mark], text: &str) -> Option<(Anchor, Beside, Reading)> {
    let first = &passage[0];
    let read_at = |anchor: Anchor| {
        let beside = beside(source, &anchor)?;
        let reading = prose::read(text, &beside);
        Some((anchor, beside, reading))
    };
    if !source.stands_alone(first.comment) {
        return read_at(first.anchor.clone());
    }
    let below = read_at(first.anchor.clone());
    let above = lines::code_on(source, lines::first_line(source, first.comment) - 1).and_then(read_at);
    match prose::side_named(text) {
        Some(Side::Above) => return above,
        Some(Side::Below) => return below,
        None if lines::continues(source, first.comment) => return above,
        None => {}
    }
    let Some(above @ (_, _, Reading::Claim(_))) = above else { return below };
    let has_own_comment = first
        .comment
        .checked_sub(1)
        .is_some_and(|previous| lines::last_line(source, previous) + 1 == lines::first_line(source, first.comment));
    let is_named = |beside: &Beside| prose::mentions(text, beside);
    match below {
        Some((_, ref beside, Reading::Claim(_))) if is_named(beside) => below,
        Some((anchor, beside, reading @ Reading::Claim(_))) => match lines::comments_at_ends(source, first.comment) {
            (false, true) if !has_own_comment => Some(above),
            (true, true) => Some((anchor, beside, Reading::Unread)),
            _ => Some((anchor, beside, reading)),
        },
        _ if is_named(&above.1) => Some(above),
        _ if has_own_comment => below,
        _ if first.anchor == Anchor::Nothing => Some(above),
        // Any declaration could be "on the stack", but few lines have a target to be on the heap.
        _ if terms(&above.2).any(|term| matches!(term, Term::Place(Referent::Pointee, _))) => Some(above),
        _ => below,
    }
}
