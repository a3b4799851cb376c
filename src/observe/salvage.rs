//! Under `--prose`, builds what is left of a program without the statements that the compiler refuses.

use std::sync::Arc;

use super::{Example, Survey, Surveyor};
use crate::model::Skipped;

/// A program with more errors than this is hardly C.
const MOST_TRIES: usize = 5;

impl Surveyor<'_> {
    /// The rest of an example that built in no cell, with its survey, which lists each refused line as skipped.
    pub fn salvage(&self, example: &Example, failed: &Survey) -> Option<(Example, Survey)> {
        // A `run` directive is a claim on the whole program.
        if !self.reading.prose || !failed.observations.is_empty() || !example.runs.is_empty() {
            return None;
        }
        let (mut rest, mut refusal, mut skipped) = (example.clone(), failed.refusal.clone(), Vec::new());
        for _ in 0..MOST_TRIES {
            let (line, error) = refusal?;
            let (file, lines) = rest.file.without_code_on(line).filter(|(file, _)| file.has_claims())?;
            let reason = match (*lines.start(), *lines.end()) {
                (first, last) if first == last => format!("left out line {first}, which does not compile: {error}"),
                (first, last) => format!("left out lines {first} to {last}, which do not compile: {error}"),
            };
            skipped.push(Skipped { file: file.source.key.clone(), line, reason });
            rest.file = Arc::new(file);
            let mut survey = self.survey(&rest);
            // A header's claims would be judged as if the program were whole.
            if survey.files[1..].iter().any(|file| file.has_claims()) {
                return None;
            } else if !survey.observations.is_empty() {
                survey.skipped.extend(skipped);
                return Some((rest, survey));
            }
            refusal = survey.refusal;
        }
        None
    }
}
