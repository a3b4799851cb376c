//! One error for all the cells that fail alike.

use std::path::Path;

use super::Survey;
use crate::claim::describe_cells;
use crate::model::{Cell, Name, Problem, Skipped};
use crate::support::files;
use crate::support::groups::group_by;
use crate::syntax::Source;

pub fn merge(failures: Vec<(Problem, &Cell)>, all: &[Cell], source: &Source) -> Vec<Problem> {
    let keyed =
        failures.into_iter().map(|(problem, cell)| ((problem.message.clone(), position(&problem)), (problem, cell)));
    let mut merged = Vec::new();
    for ((message, position), alike) in group_by(keyed) {
        let cells: Vec<&Cell> = alike.iter().map(|(_, cell)| *cell).collect();
        let (file, line) = position.map_or((source.key.clone(), source.block_line), |(file, line)| (file, Some(line)));
        merged.push(Problem { message: message + &only_in(&cells, all), file: Some(file), line, ..alike[0].0.clone() });
    }
    merged
}

/// The line of this source that the compiler's first error names, with the error.
pub fn first_refusal(errors: &[Problem], source: &Source) -> Option<(u32, String)> {
    let (_, line) = position(errors.first()?).filter(|(file, _)| *file == source.key)?;
    Some((line, complaint(&errors[0]).into()))
}

/// A block that `--prose` only tried is no error if it does not build. It is skipped, with the first complaint.
pub fn skip_if_tried(survey: &mut Survey, source: &Source) {
    let (Some(_), Some(line)) = (&source.completion, source.block_line) else { return };
    for problem in survey.errors.extract_if(.., |problem| problem.output.is_some()) {
        let place =
            position(&problem).filter(|(file, _)| *file == source.key).map(|(_, line)| format!("line {line}: "));
        let message = problem.message.replace("the file", "the block");
        let reason = format!("{message}: {}{}", place.unwrap_or_default(), complaint(&problem));
        survey.skipped.push(Skipped { file: source.key.clone(), line, reason });
    }
}

fn complaint(problem: &Problem) -> &str {
    let output = problem.output.as_deref().unwrap_or_default();
    let first = output.lines().find_map(|line| Some(line.split_once("error: ")?.1));
    first.or(output.lines().last()).unwrap_or_default()
}

/// The end of a message that does not hold for every cell.
pub fn only_in(cells: &[&Cell], all: &[Cell]) -> String {
    if cells.len() >= all.len() { String::new() } else { format!(" ({})", describe_cells(cells.iter().copied(), all)) }
}

/// That of the compiler's first `file:line:column: error: text`, whose text may differ between targets.
fn position(problem: &Problem) -> Option<(Name, u32)> {
    let mut parts = problem.output.as_deref()?.lines().find(|line| line.contains("error: "))?.split(':');
    Some((files::key(Path::new(parts.next()?)), parts.next()?.parse().ok()?))
}
