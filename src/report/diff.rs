//! The report of `diff`.

use std::io::{self, Write};

use anyhow::Result;
use serde::ser::SerializeMap;
use serde_json::json;

use super::ci::{self, Case, CaseResult};
use super::json::{self, target_and_level};
use super::{Diagnostic, Format, Out, Problems, Severity, Table, short, to_stdout};
use crate::analysis::diff::{Change, Diff, Movement, State};
use crate::claim::describe_cells;
use crate::model::Cell;
use crate::support::files::shown;
use crate::support::groups::group_by;
use crate::support::words::{count, count_of};

/// One change, with all the cells in which it is the same.
struct Collapsed<'a> {
    change: &'a Change,
    cells: String,
}

pub fn print(diff: &Diff, cells: &[Cell], problems: &Problems, format: Format) -> Result<()> {
    let keyed = diff
        .changes
        .iter()
        .map(|change| ((change.movement, change.object.identity(), &change.old, &change.new), change));
    let collapse = |(_, same): (_, Vec<_>)| {
        let these: Vec<&Cell> = same.iter().filter_map(|change: &&Change| change.cell.as_ref()).collect();
        Collapsed {
            change: same[0],
            cells: if these.is_empty() { String::new() } else { describe_cells(these, cells) },
        }
    };
    let mut changes: Vec<Collapsed> = group_by(keyed).into_iter().map(collapse).collect();
    changes.sort_by_key(|collapsed| collapsed.change.movement);
    let mut diagnostics = changes.iter().map(diagnostic).chain(problems.diagnostics());
    if format == Format::Text {
        problems.print()?;
    }
    to_stdout(|out| match format {
        Format::Json => write_json(out, diff, problems),
        Format::Github => diagnostics.try_for_each(|diagnostic| ci::github(out, &diagnostic)),
        Format::Short => {
            short::problems(out, problems)?;
            changes.iter().try_for_each(|change| short::write(out, &diagnostic(change)))
        }
        Format::Junit => {
            let unchanged = (changes.is_empty() && problems.errors.is_empty()).then(|| Case {
                file: None,
                line: None,
                name: "nothing moved".into(),
                result: CaseResult::Passed,
            });
            ci::junit(out, &diagnostics.map(Case::of).chain(unchanged).collect::<Vec<_>>())
        }
        _ if changes.is_empty() && !(problems.errors.is_empty() && diff.unknown.is_empty()) => Ok(()),
        _ if changes.is_empty() => writeln!(out, "nothing moved ({} compared)", count_of(diff.compared, "placement")),
        _ => write_text(out, &changes, diff, cells),
    })
}

fn describe(state: &State) -> String {
    let size = state.size.map(|size| format!(", {}", count(size, "byte"))).unwrap_or_default();
    let region = state.region.as_ref().map(|region| format!(" in {region}")).unwrap_or_default();
    let load = state
        .load
        .as_ref()
        .filter(|_| state.load != state.region)
        .map(|load| format!(", loaded from {load}"))
        .unwrap_or_default();
    format!("{}{region}{load}{size}", state.place)
}

fn diagnostic(Collapsed { change, cells }: &Collapsed) -> Diagnostic {
    let title = format!(
        "`{}` {}: was {}; is {} {cells}",
        change.object.label(),
        change.movement.as_str(),
        describe(&change.old),
        describe(&change.new)
    );
    let (file, line) = (
        change.object.file.as_ref().map(|file| shown(file.as_str())),
        Some(change.object.line).filter(|&line| line > 0),
    );
    let column = Some(change.object.column).filter(|&column| column > 0);
    Diagnostic { file, line, column, ..Diagnostic::new(Severity::Failure, title.trim_end().into()) }
}

fn write_text(out: &mut Out, changes: &[Collapsed], diff: &Diff, all: &[Cell]) -> io::Result<()> {
    for group in changes.chunk_by(|left, right| left.change.movement == right.change.movement) {
        let movement = group[0].change.movement;
        out.heading(&format!("{} ({})", movement.as_str(), group.len()))?;
        let mut table = Table::new(["file", "object", "was", "is", "cells"]);
        for Collapsed { change, cells } in group {
            let state = |state, unless: Movement| if movement == unless { String::new() } else { describe(state) };
            let file = change.object.file.as_ref().map(|file| shown(file.as_str())).unwrap_or_default();
            table.push(
                [
                    file,
                    change.object.label(),
                    state(&change.old, Movement::Appeared),
                    state(&change.new, Movement::Vanished),
                    cells.clone(),
                ]
                .map(Into::into),
            );
        }
        table.write(out)?;
        writeln!(out)?;
    }
    let is_images = diff.totals.iter().all(|total| total.cell.is_none());
    let mut table = Table::new(["", "", ">was", ">is", ">change", "cells"]);
    let totals = group_by(diff.totals.iter().map(|total| ((total.is_region, &total.name, &total.cell), total)));
    let sums = totals.into_iter().map(|((is_region, name, cell), totals)| {
        let sum = |side: fn(&crate::analysis::diff::Total) -> u64| {
            totals.iter().map(|total| i128::from(side(total))).sum::<i128>()
        };
        ((is_region, name, sum(|total| total.old), sum(|total| total.new)), cell)
    });
    let mut sums = group_by(sums);
    sums.sort_by_key(|((is_region, ..), _)| *is_region);
    for ((is_region, name, old, new), cells) in sums {
        let cells = if is_images { String::new() } else { describe_cells(cells.into_iter().flatten(), all) };
        table.push(
            [
                if is_region { "region" } else { "section" }.into(),
                name.to_string(),
                old.to_string(),
                new.to_string(),
                format!("{:+}", new - old),
                cells,
            ]
            .map(Into::into),
        );
    }
    if !diff.totals.is_empty() {
        out.heading(if is_images { "total bytes" } else { "total bytes of these objects" })?;
    }
    table.write(out)
}

fn write_json(out: &mut Out, diff: &Diff, problems: &Problems) -> io::Result<()> {
    let change = |Change { movement, object, cell, old, new }: &Change| {
        let (target, level) = target_and_level(cell.as_ref());
        let mut change = json!({
            "file": object.file.as_ref().map(|file| shown(file.as_str())), "function": object.function, "name": object.name,
            "change": movement.as_str(), "target": target, "level": level, "old": old, "new": new,
        });
        object.ordinal.into_iter().for_each(|ordinal| change["ordinal"] = ordinal.into());
        change
    };
    let totals = diff.totals.iter().map(|total| {
        let (target, level) = target_and_level(total.cell.as_ref());
        json!({"kind": if total.is_region { "region" } else { "section" }, "name": total.name, "target": target, "level": level, "old": total.old, "new": total.new})
    });
    json::document(out, problems, |map| {
        map.serialize_entry("changes", &diff.changes.iter().map(change).collect::<Vec<_>>())?;
        map.serialize_entry("totals", &totals.collect::<Vec<_>>())
    })
}
