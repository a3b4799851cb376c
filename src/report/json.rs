//! What every JSON document shares.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Diagnostic, Out, Problems, Severity};
use crate::model::{Cell, Level, Problem};

const VERSION: u32 = 1;

/// A list that is written as it is made.
pub struct Stream<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Stream<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((self.0)())
    }
}

pub fn target_and_level(cell: Option<&Cell>) -> (Option<&str>, Option<Level>) {
    cell.map(|cell| (cell.target.as_str(), cell.level)).unzip()
}

#[derive(serde::Serialize)]
struct Message {
    file: Option<String>,
    line: Option<u32>,
    message: String,
}

fn messages(problems: &[Problem]) -> Vec<Message> {
    let diagnostics = problems.iter().map(|problem| Diagnostic::of_problem(problem, Severity::Error));
    diagnostics
        .map(|diagnostic| Message { message: diagnostic.full_message(), file: diagnostic.file, line: diagnostic.line })
        .collect()
}

pub type Fields<'a, 'b, 'c> = <&'a mut serde_json::Serializer<&'b mut Out<'c>> as Serializer>::SerializeMap;

/// Writes the version, the command's own fields, and the problems.
pub fn document(
    out: &mut Out,
    problems: &Problems,
    fields: impl FnOnce(&mut Fields) -> serde_json::Result<()>,
) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::new(&mut *out);
    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry("version", &VERSION)?;
    fields(&mut map)?;
    map.serialize_entry("warnings", &messages(&problems.warnings))?;
    map.serialize_entry("errors", &messages(&problems.errors))?;
    map.end()?;
    writeln!(out)
}
