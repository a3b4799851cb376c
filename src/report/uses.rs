//! The report of `explain --uses`.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::Result;
use serde::ser::SerializeMap;

use super::{Format, Out, Problems, Table, json, to_stdout};
use crate::check::Usage;
use crate::model::Name;
use crate::support::words::{count, join, printable};

/// `usage` is `None` after an error.
pub fn print(usage: Option<&Usage>, problems: &Problems, format: Format) -> Result<()> {
    if format == Format::Json {
        return to_stdout(|out| {
            json::document(out, problems, |fields| {
                let Some(usage) = usage else { return Ok(()) };
                fields.serialize_entry("function", &usage.function)?;
                fields.serialize_entry("uses", &usage.uses)?;
                fields.serialize_entry("unknown", &usage.unknown)?;
                fields.serialize_entry("stack", &usage.stack)
            })
        });
    }
    problems.print()?;
    to_stdout(|out| usage.map_or(Ok(()), |usage| write_text(out, usage, format == Format::Markdown)))
}

fn write_text(out: &mut Out, usage: &Usage, is_markdown: bool) -> io::Result<()> {
    fn or_blank(name: &Option<Name>) -> Cow<'_, str> {
        name.as_deref().unwrap_or_default().into()
    }
    let mut table = Table::new(["uses", "kind", "place", "region", "via", "at"]);
    for used in &usage.uses {
        let (name, via, at) =
            (used.name.as_str().into(), used.via.as_str().into(), used.at.as_deref().unwrap_or_default());
        table.push([name, used.kind.into(), or_blank(&used.place), or_blank(&used.region), via, at.into()]);
    }
    let mut lines: Vec<String> = usage.unknown.iter().map(|why| format!("it may use more: {why}")).collect();
    let stack = &usage.stack;
    lines.push(match (stack.bytes, &stack.unknown) {
        (Some(bytes), _) => format!("stack: at most {}", count(bytes, "byte")),
        (None, why) => format!(
            "stack: unknown, at least {}: {}",
            count(stack.at_least, "byte"),
            why.as_deref().unwrap_or_default()
        ),
    });
    let steps = stack.path.iter().zip(&stack.frames).map(|(name, bytes)| format!("{name} ({bytes})"));
    lines.extend((!stack.path.is_empty()).then(|| format!("deepest path: {}", join(steps, " -> "))));

    match (usage.uses.is_empty(), is_markdown) {
        (true, _) => writeln!(out, "{} is not seen to use any other code or data", printable(&usage.function))?,
        (false, true) => table.write_markdown(out, &["uses", "place", "via"])?,
        (false, false) => table.write(out)?,
    }
    writeln!(out)?;
    lines.iter().try_for_each(|line| writeln!(out, "{}{}", if is_markdown { "- " } else { "" }, printable(line)))
}
