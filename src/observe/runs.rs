//! Runs of the unmodified program: how it ends, and its peaks.

use std::path::PathBuf;

use super::cell::Objects;
use super::{Example, Surveyor};
use crate::model::{Cell, Observation, Problem};
use crate::probe::Runner;

impl Surveyor<'_> {
    pub(super) fn runner(&self) -> Runner<'_> {
        Runner { runtimes: &self.shared.runtimes, time_limit: self.time_limit }
    }

    /// Returns whether the result may be cached.
    pub(super) fn run_unmodified(
        &self,
        example: &Example,
        cell: &Cell,
        objects: &Objects,
        observation: &mut Observation,
        inputs: &mut Vec<Option<Vec<PathBuf>>>,
    ) -> Result<bool, Problem> {
        let Objects { build, units, .. } = objects;
        if example.run_in(cell).is_some() {
            let run = match self.wants.runs_for_claims {
                true => self.runner().ending(build, &objects.paths, inputs)?,
                false => Err("--no-run forbids running it".into()),
            };
            observation.last_words = run.as_ref().ok().and_then(|(_, words)| words.clone());
            observation.run = Some(run.map(|(ending, _)| ending));
        }
        if self.wants.process {
            match self.runner().measure(build, &objects.paths, &objects.files, units) {
                Ok(process) => observation.process = Some(process),
                Err(problem) => observation.warnings.push(problem),
            }
        }
        Ok(!self.wants.process && observation.run != Some(Ok(crate::model::Ending::TimedOut)))
    }
}
