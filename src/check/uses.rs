//! `uses nothing in` and `at most N bytes of stack`.

use super::judge::{Judgement, unknown};
use crate::claim::Term;
use crate::config::Calls;
use crate::model::{Object, Observation};

/// `None` if the image has none of the function's code.
pub fn judge(_term: &Term, _function: &Object, _observation: &Observation, _calls: &Calls) -> Option<Judgement> {
    Some(unknown("the image's references were not read"))
}
