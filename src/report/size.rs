//! The report of `size`.

use std::io::{self, Write};

use anyhow::Result;
use serde::ser::SerializeMap;
use serde_json::{Value, json};

use super::json::{self, target_and_level};
use super::{Format, Out, Problems, Table, to_stdout};
use crate::analysis::size::{SectionSize, Sizes};
use crate::model::{Column, Observation, PartKind};
use crate::support::words::{count, join};

/// Of one kind in one section, as text. JSON has them all.
const MOST_PARTS: usize = 12;
const KINDS: [(PartKind, &str); 5] = [
    (PartKind::Object, "yours"),
    (PartKind::String, "strings"),
    (PartKind::Padding, "padding"),
    (PartKind::Library, "library"),
    (PartKind::Linker, "linker"),
];

/// One program in one cell.
pub struct Sized {
    pub title: String,
    pub observation: Observation,
    /// The program that it is compared with.
    pub base: Option<Observation>,
}

pub fn print(cells: &[Sized], problems: &Problems, format: Format) -> Result<()> {
    if format == Format::Json {
        return to_stdout(|out| {
            json::document(out, problems, |map| {
                map.serialize_entry("cells", &cells.iter().map(to_json).collect::<Vec<_>>())
            })
        });
    }
    problems.print()?;
    to_stdout(|out| cells.iter().try_for_each(|sized| write_text(out, sized)))
}

fn write_text(out: &mut Out, Sized { title, observation, base }: &Sized) -> io::Result<()> {
    let cell =
        observation.cell.as_ref().map(|cell| format!(" on {} at {}", cell.target, cell.level)).unwrap_or_default();
    out.heading(&format!("{title}{cell}"))?;
    let own = Sizes::of(observation);
    let growth = base.as_ref().map(|base| own.growth_over(&Sizes::of(base)));
    let sizes = growth.as_ref().unwrap_or(&own);
    let number = |size: i128| if growth.is_some() && size != 0 { format!("{size:+}") } else { size.to_string() };
    let mut columns = Table::new(["", ">bytes", ">now", ""]);
    for column in Column::ALL {
        let kinds =
            KINDS.iter().map(|(kind, name)| (sizes.of_kind(column, *kind), name)).filter(|(size, _)| *size != 0);
        let kinds = join(kinds.map(|(size, name)| format!("{} {name}", number(size))), ", ");
        let now = growth.as_ref().map(|_| own.total(column).to_string()).unwrap_or_default();
        columns.push([column.as_str().into(), number(sizes.total(column)).into(), now.into(), kinds.into()]);
    }
    columns.push(["in the file".into(), number(sizes.file_bytes()).into(), "".into(), "".into()]);
    columns.push(["in memory".into(), number(sizes.memory_bytes()).into(), "".into(), "".into()]);
    if let Some(process) = &observation.process {
        let with_library = process.peak_heap_with_library.filter(|all| Some(*all) != process.peak_heap);
        let note = with_library
            .map(|all| format!("requested; {} with the C library's own", count(all, "byte")))
            .unwrap_or("requested".into());
        let peak = |bytes: Option<u64>| bytes.map_or("unknown".into(), |bytes| bytes.to_string());
        columns.push(["peak stack".into(), peak(process.peak_stack).into(), "".into(), "".into()]);
        columns.push(["peak heap".into(), peak(process.peak_heap).into(), "".into(), note.into()]);
    }
    columns.write(out)?;
    writeln!(out)?;
    let mut parts = Table::new(["column", "section", ">bytes", "kind", ">", "part"]);
    for column in Column::ALL {
        let mut name = column.as_str();
        for section in sizes.in_column(column).filter(|section| !section.parts.is_empty()) {
            let mut head = [std::mem::take(&mut name).to_owned(), section.name.to_string(), number(section.size)];
            for (kind, size, part) in rows_of(section) {
                let [column, section, total] = std::mem::take(&mut head).map(Into::into);
                parts.push([column, section, total, kind.into(), number(size).into(), part.into()]);
            }
        }
    }
    parts.write(out)?;
    let layout = &observation.layout;
    let mut regions = Table::new(["region", ">used", ">of", ">full", ">budget"]);
    for region in &layout.regions {
        let (used, length) = (layout.used_in(region), region.addresses.end - region.addresses.start);
        let budget = region
            .budget
            .map(|budget| format!("{budget}{}", if used > budget { " (over)" } else { "" }))
            .unwrap_or_default();
        regions.push(
            [
                region.name.to_string(),
                used.to_string(),
                length.to_string(),
                format!("{:.1}%", used as f64 * 100.0 / length.max(1) as f64),
                budget,
            ]
            .map(Into::into),
        );
    }
    if !layout.regions.is_empty() {
        writeln!(out)?;
    }
    regions.write(out)?;
    writeln!(out)
}

/// By kind, and the largest first.
fn rows_of(section: &SectionSize) -> Vec<(&'static str, i128, String)> {
    let mut rows = Vec::new();
    for (kind, name) in KINDS {
        let mut parts: Vec<_> = section.parts.iter().filter(|part| part.kind == kind).collect();
        parts.sort_by_key(|part| std::cmp::Reverse(part.size.abs()));
        let rest = parts.split_off(if parts.len() > MOST_PARTS + 1 { MOST_PARTS } else { parts.len() });
        let shown = |part: &str| {
            if part == section.name || kind == PartKind::Padding {
                String::new()
            } else {
                part.chars().take(60).collect()
            }
        };
        rows.extend(parts.iter().map(|part| (name, part.size, shown(&part.name))));
        rows.extend(
            (!rest.is_empty())
                .then(|| (name, rest.iter().map(|part| part.size).sum(), format!("({} more)", rest.len()))),
        );
    }
    rows
}

fn sizes_json(sizes: &Sizes) -> Value {
    let section = |section: &SectionSize| json!({"name": section.name, "size": section.size, "column": section.column.as_str(), "parts": section.parts});
    let [text, data, bss] = Column::ALL.map(|column| sizes.total(column));
    json!({
        "text": text, "data": data, "bss": bss, "file_bytes": sizes.file_bytes(), "memory_bytes": sizes.memory_bytes(),
        "sections": sizes.sections.iter().map(section).collect::<Vec<_>>(),
    })
}

fn to_json(Sized { observation, base, .. }: &Sized) -> Value {
    let (own, layout, process) =
        (Sizes::of(observation), &observation.layout, observation.process.clone().unwrap_or_default());
    let (target, level) = target_and_level(observation.cell.as_ref());
    let regions = layout.regions.iter().map(|region| {
        json!({"name": region.name, "origin": region.addresses.start, "length": region.addresses.end - region.addresses.start, "used": layout.used_in(region), "budget": region.budget})
    });
    let mut cell = sizes_json(&own);
    (cell["target"], cell["level"], cell["regions"]) = (json!(target), json!(level), regions.collect());
    (cell["peak_stack"], cell["peak_heap"]) = (json!(process.peak_stack), json!(process.peak_heap));
    cell["peak_heap_with_library"] = json!(process.peak_heap_with_library);
    if let Some(base) = base.as_ref().map(Sizes::of) {
        (cell["growth"], cell["against"]) = (sizes_json(&own.growth_over(&base)), sizes_json(&base));
    }
    cell
}
