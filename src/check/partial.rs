//! What a build still shows when statements were left out of its program.

use super::evidence::{Evidence, Thing};
use super::{Outcome, Verdict};
use crate::claim::{Aspect, Referent};
use crate::syntax::Missing;

/// Makes each outcome unknown that the missing code could change. Unoptimised, a declaration alone decides a place,
/// but whether the object gets memory at all depends on its uses.
pub fn doubt(outcomes: &mut [(Aspect, Outcome)], missing: &Missing, evidence: &Evidence) {
    let has_memory = |thing: &Thing| matches!(thing, Thing::Memory(memory) if !memory.storage.is_gone());
    let is_as_declared = evidence.level().is_some_and(|level| !level.is_optimized())
        && evidence.things(Referent::Object).iter().all(has_memory);
    for (aspect, outcome) in outcomes {
        let stands = match aspect {
            Aspect::Place(Referent::Object) => is_as_declared,
            Aspect::Size(Referent::Object) => is_as_declared && !missing.has_declaration,
            _ => false,
        };
        if !stands {
            let why = Some("it may depend on the code that does not compile, and was left out".into());
            *outcome = Outcome::new(outcome.cell.clone(), outcome.claimed.clone(), "unknown", Verdict::Unknown, why);
        }
    }
}
