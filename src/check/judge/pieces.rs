//! A claim on where a function is must hold for each of its clones, parts and inlined copies.

use std::borrow::Cow;

use super::{Judgement, decided, elided};
use crate::check::Verdict;
use crate::check::evidence::Memory;
use crate::check::reason::how_linked;
use crate::claim::{Term, Wanted};
use crate::model::{Observation, Piece};

/// `None` if this is no function with pieces, or the term is only about its body, as a size is.
pub fn judge(
    term: &Term,
    body: &Memory,
    observation: &Observation,
    judge_one: impl Fn(&Memory) -> Judgement,
) -> Option<Judgement> {
    let is_gone = body.storage.is_gone();
    let is_about_all = match term {
        Term::Place(_, places) => !is_gone || !places.any_of.contains(&Wanted::OptimizedOut),
        Term::Region { .. } | Term::Load(_) | Term::Startup(_) => true,
        _ => false,
    };
    let pieces = observation.pieces_of(body.object.filter(|_| is_about_all)?);
    if pieces.is_empty() {
        return None;
    }
    let mut worst = (!is_gone).then(|| judge_one(body));
    for piece in pieces {
        let storage = piece.storage(&observation.layout);
        let mut judgement = judge_one(&Memory { storage: Cow::Borrowed(&storage), ..body.clone() });
        if worst.as_ref().is_none_or(|worst| judgement.verdict > worst.verdict) {
            if judgement.verdict != Verdict::Held {
                let mut reasons = vec![describe(piece, is_gone, observation)];
                reasons.extend(judgement.reason.take());
                reasons.extend(how_linked(&storage, &observation.layout).filter(|_| !piece.is_inlined));
                judgement.reason = Some(reasons.join("; "));
            }
            worst = Some(judgement);
        }
    }
    match worst? {
        // Its own place is still `optimized-out`.
        Judgement { verdict: Verdict::Held, .. } if is_gone && matches!(term, Term::Place(..)) => {
            Some(if observation.cell.is_some() { elided(body) } else { decided(true, body.storage.place().as_str()) })
        }
        worst => Some(worst),
    }
}

fn describe(piece: &Piece, is_gone: bool, observation: &Observation) -> String {
    let (symbol, place) = (&piece.symbol, piece.whereabouts(&observation.layout));
    match (piece.is_inlined, is_gone) {
        (true, true) => format!("it has no code of its own, and was inlined into `{symbol}` ({place})"),
        (true, false) => format!("a copy of it was inlined into `{symbol}` ({place}); mark it noinline"),
        (false, _) => format!("the compiler moved some of its code into `{symbol}` ({place})"),
    }
}
