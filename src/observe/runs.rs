//! Runs of the unmodified program: how it ends, and its peaks.

use std::path::Path;

use super::cell::Objects;
use super::{Example, Surveyor};
use crate::model::{Cell, Observation, Problem};
use crate::probe::Runner;
use crate::support::files;
use crate::toolchain::Machine;

impl Surveyor<'_> {
    pub(super) fn runner(&self, example: &Example, cell: &Cell) -> Runner<'_> {
        Runner {
            runtimes: &self.shared.runtimes,
            time_limit: self.time_limit,
            input: example.input_in(cell),
            is_confined: self.is_confined(example),
        }
    }

    /// Where nothing can be confined, the project's own examples are trusted, as its `varplace.toml` is.
    pub(super) fn is_confined(&self, example: &Example) -> Result<bool, String> {
        if self.is_unconfined {
            return Ok(false);
        }
        let Err(why) = Machine::can_confine() else { return Ok(true) };
        let path = Path::new(example.source().key.as_str());
        if self.config.corpus.iter().any(|root| path.starts_with(files::key(root).as_str())) {
            return Ok(false);
        }
        Err(format!(
            "it takes a run, and this system cannot confine one ({why}); if you trust the code, pass --unconfined"
        ))
    }

    pub(super) fn run_unmodified(
        &self,
        example: &Example,
        cell: &Cell,
        objects: &Objects,
        observation: &mut Observation,
    ) -> Result<(), Problem> {
        let Objects { build, units, .. } = objects;
        if let Some((_, expected)) = example.run_in(cell) {
            let run = match self.wants.runs_for_claims {
                true => self.runner(example, cell).ending(build, &objects.paths, expected)?,
                false => Err("--no-run forbids running it".into()),
            };
            observation.last_words = run.as_ref().ok().and_then(|(_, words)| words.clone());
            observation.run = Some(run.map(|(ending, _)| ending));
        }
        if self.wants.process {
            match self.runner(example, cell).measure(build, &objects.paths, &objects.files, units) {
                Ok(process) => observation.process = Some(process),
                Err(problem) => observation.warnings.push(problem),
            }
        }
        Ok(())
    }
}
