//! Sorts the comments of some files by what becomes of them.

use std::sync::Arc;

use rayon::prelude::*;

use super::Claimed;
use super::outcome::{Outcome, Reader, Reason};
use super::scene::Scene;
use crate::claim::Claim;
use crate::model::{Name, Observation, Problem};
use crate::syntax::{Annotated, Mark, Source};

/// A claim that can be checked, with what it is about.
pub struct BoundClaim {
    pub file: Arc<Annotated>,
    /// An index into the file's marks.
    pub mark: usize,
    /// Never empty.
    pub subjects: Vec<Claimed>,
}

/// A comment that was not checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unread {
    pub file: Name,
    pub line: u32,
    pub text: String,
    /// Why it was not checked.
    pub reason: String,
}

/// Each comment that is a claim or mentions a place is in exactly one of these lists.
#[derive(Default)]
pub struct Claims {
    pub claims: Vec<BoundClaim>,
    pub unread: Vec<Unread>,
    /// Claims in an `#if` branch that is known not to have been compiled.
    pub not_built: Vec<Unread>,
    /// Claims of a file that has no build: it did not compile, or the run has no cell for it.
    pub without_build: Vec<Unread>,
    pub errors: Vec<Problem>,
    /// Some of the unread comments seem to name regions, and the user's image came with none.
    pub lack_map: bool,
}

/// The names that the configuration gives.
#[derive(Clone, Default)]
pub struct Known {
    pub targets: Vec<Name>,
    pub regions: Vec<Name>,
}

impl BoundClaim {
    /// The file that it is in.
    pub fn source(&self) -> &Source {
        &self.file.source
    }

    /// Its comment.
    pub fn mark(&self) -> &Mark {
        &self.file.marks[self.mark]
    }

    /// The subjects that another claim would have in its place.
    pub fn subjects_of(&self, claim: &Claim, observations: &[Observation]) -> Option<Vec<Claimed>> {
        Scene::new(self.source(), self.mark(), observations).subjects(&claim.clone().into()).ok()
    }
}

impl Known {
    /// In a file that is not built, the line of the first comment that is a claim or mentions a place.
    pub fn first_line_that_counts(&self, file: &Annotated) -> Option<u32> {
        let reader = Reader::new(&[], self);
        file.marks.iter().find(|mark| reader.counts(mark)).map(|mark| mark.line(&file.source))
    }
}

/// Decides what becomes of each comment of some files, given their builds.
pub fn read_claims(files: &[Arc<Annotated>], observations: &[Observation], known: &Known) -> Claims {
    let reader = Reader::new(observations, known);
    let outcomes_of = |file: &Arc<Annotated>| -> Vec<(usize, Outcome)> {
        let counted = file.marks.iter().enumerate().filter(|(_, mark)| reader.counts(mark));
        counted.map(|(index, mark)| (index, reader.outcome(&file.source, mark))).collect()
    };
    let outcomes: Vec<_> = files.par_iter().with_min_len(8).map(outcomes_of).collect();
    let mut claims = Claims { claims: Vec::with_capacity(outcomes.iter().map(Vec::len).sum()), ..Claims::default() };
    for (file, outcomes) in files.iter().zip(outcomes) {
        let source = &file.source;
        for (index, outcome) in outcomes {
            let mark = &file.marks[index];
            let listed = |reason: String| Unread {
                file: source.key.clone(),
                line: mark.line(source),
                text: source.comment_body(mark.comment),
                reason,
            };
            match outcome {
                Outcome::Checked(subjects) => {
                    claims.claims.push(BoundClaim { file: file.clone(), mark: index, subjects });
                }
                Outcome::Error(problem) => claims.errors.push(source.at_comment(mark.comment, *problem)),
                Outcome::Unread(reason) => {
                    claims.lack_map |= matches!(reason, Reason::UnknownRegion(_)) && reader.lacks_map();
                    claims.unread.push(listed(reason.to_string()));
                }
                Outcome::NotBuilt(reason) => claims.not_built.push(listed(reason.into())),
                Outcome::WithoutBuild => claims.without_build.push(listed("its file could not be built".into())),
                Outcome::Directive => {}
            }
        }
    }
    claims
}
