//! `run` directives against how the program ended.

use super::{Basis, Checked, Checker, Finding, NO_CELL, Outcome, Verdict, is_narrowed_away, never_checked};
use crate::claim::Aspect;
use crate::model::{Cell, Ending, Observation};
use crate::observe::{Example, Survey};
use crate::support::groups::group_by;

impl Checker<'_> {
    pub(super) fn check_runs(&self, example: &Example, survey: &Survey, left_out: &[Cell], checked: &mut Checked) {
        let source = example.source();
        let mut by_comment = group_by(survey.observations.iter().filter_map(|observation| {
            let (comment, expected) = example.run_in(observation.cell.as_ref()?)?;
            Some((comment, outcome(expected, observation)?))
        }));
        for (comment, _, condition) in example.runs.iter().filter(|_| !survey.observations.is_empty()) {
            checked.claims += 1;
            let Some(index) = by_comment.iter().position(|(other, _)| other == comment) else {
                checked.never_checked += 1;
                // A later directive may take over in just the cells of this run.
                if !is_narrowed_away(condition, left_out)
                    && example.runs.iter().all(|(.., other)| other.compilers.is_empty())
                {
                    checked.warnings.push(source.at_comment(*comment, never_checked(NO_CELL)));
                }
                continue;
            };
            let span = source.comments[*comment].span.clone();
            let line = source.line_of(span.start);
            let finding =
                Finding::new("program", Aspect::Run, Basis::Comment { line }, by_comment.swap_remove(index).1);
            let excerpt = finding.worst().fails_run(self.strict).then(|| source.excerpt(span, None));
            checked.findings.push(Finding { file: Some(source.key.clone()), line: Some(line), excerpt, ..finding });
        }
    }
}

fn outcome(expected: Ending, observation: &Observation) -> Option<Outcome> {
    let (verdict, found, reason) = match observation.run.as_ref()? {
        Ok(ending) if *ending == expected => (Verdict::Held, ending.to_string(), None),
        Ok(ending @ (Ending::TimedOut | Ending::Flooded)) if expected != Ending::Exit(0) => {
            (Verdict::Unknown, ending.to_string(), Some(format!("the program {}", ending.describe())))
        }
        Ok(ending) => {
            let last_words = observation.last_words.as_ref().map(|words| format!(": {words}")).unwrap_or_default();
            (Verdict::Failed, ending.to_string(), Some(format!("the program {}{last_words}", ending.describe())))
        }
        Err(why) => (Verdict::Unknown, "unknown".into(), Some(why.clone())),
    };
    Some(Outcome::new(observation.cell.clone(), expected.to_string(), found, verdict, reason.map(Into::into)))
}
