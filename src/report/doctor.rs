//! The report of `doctor`.

use anyhow::Result;
use serde::ser::SerializeMap;

use super::{Format, Problems, Table, json, to_stdout};
use crate::model::Name;

#[derive(serde::Serialize)]
pub struct Toolchain {
    pub target: Name,
    pub command: String,
    /// `None` if it does not work.
    pub version: Option<String>,
    /// How its programs are run, or why they cannot be.
    pub runs: Option<String>,
}

pub fn print(toolchains: &[Toolchain], problems: &Problems, format: Format) -> Result<()> {
    if format == Format::Json {
        return to_stdout(|out| json::document(out, problems, |map| map.serialize_entry("targets", toolchains)));
    }
    let mut table = Table::new(["target", "compiler", "command", ""]);
    for Toolchain { target, command, version, runs } in toolchains {
        table.push(
            [target, version.as_deref().unwrap_or("does not work"), command, runs.as_deref().unwrap_or_default()]
                .map(Into::into),
        );
    }
    to_stdout(|out| table.write(out))?;
    problems.print()
}
