//! The report of `explain`.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::Result;
use serde::ser::SerializeMap;
use serde_json::json;

use super::json::{self, Stream, target_and_level};
use super::table::code_span;
use super::{Format, Out, Problems, Table, to_bytes, to_stdout};
use crate::analysis::explain::{Entry, Facts, Variant, by_file};
use crate::claim::describe_cells;
use crate::model::{Basis, Cell, Kind, Layout, Level, Name, Observation, Piece, Process, Startup, short_target_name};
use crate::observe::Survey;
use crate::support::files::shown;
use crate::support::groups::{distinct, group_by};
use crate::support::words::{count, join, printable};

pub fn print(surveys: &[Survey], problems: &Problems, format: Format, shows_basis: bool) -> Result<()> {
    if format == Format::Json {
        return to_stdout(|out| write_json(out, surveys, problems));
    }
    problems.print()?;
    to_stdout(|out| {
        surveys.iter().try_for_each(|survey| write_survey(out, survey, format == Format::Markdown, shows_basis))
    })
}

fn write_survey(out: &mut Out, survey: &Survey, is_markdown: bool, shows_basis: bool) -> io::Result<()> {
    let (cells, is_colored) = (survey.built_cells(), out.is_colored);
    let heading = |out: &mut Out, text: &str| {
        if is_markdown { writeln!(out, "{}\n", code_span(&printable(text))) } else { out.heading(text) }
    };
    let write_file = |out: &mut Out, entries: &[Entry]| {
        let file = entries[0].object.file.as_ref().map_or("(no debug information)".into(), |file| shown(file.as_str()));
        let cell =
            if let [cell] = &cells[..] { format!(" on {} at {}", cell.target, cell.level) } else { String::new() };
        heading(out, &(file + &cell))?;
        let table = table(entries, &cells, is_markdown, shows_basis);
        if is_markdown { table.write_markdown(out, &["object", "place"]) } else { table.write(out) }?;
        writeln!(out)
    };
    for text in by_file(survey, shows_basis, |entries| to_bytes(is_colored, |out| write_file(out, entries))) {
        out.write_all(&text?)?;
    }
    for (observation, process) in
        survey.observations.iter().filter_map(|observation| Some((observation, observation.process.as_ref()?)))
    {
        let cell =
            observation.cell.as_ref().map(|cell| format!(" on {} at {}", cell.target, cell.level)).unwrap_or_default();
        heading(out, &format!("the running process{cell}, from low to high addresses"))?;
        if is_markdown { map(process).write_markdown(out, &["from", "holds"]) } else { map(process).write(out) }?;
        writeln!(out)?;
    }
    Ok(())
}

fn table<'a>(entries: &'a [Entry], all: &[Cell], repeats_names: bool, shows_basis: bool) -> Table<'a, 11> {
    let mut table = Table::new([
        ">line", "object", "place", ">size", "access", "region", "load", "start-up", "cells", "basis", "why",
    ]);
    for Entry { object, is_pointee, variants } in entries {
        let mut name: Cow<str> = match (object.kind, is_pointee) {
            (_, true) => format!("{} ->", object.label()).into(),
            (Kind::Function, _) => format!("{}()", object.label()).into(),
            _ if object.function.is_none() && object.ordinal.is_none() => object.name.as_str().into(),
            _ => object.label().into(),
        };
        let mut line: Cow<str> = if object.line > 0 { object.line.to_string().into() } else { "".into() };
        for variant @ Variant { facts, cells, details } in variants {
            let cells = match cells.len() {
                _ if all.len() <= 1 => String::new(),
                length if length >= all.len() => "all".into(),
                _ => describe_cells(cells.iter().copied(), all),
            };
            let text = |name: &'a Option<Name>| Cow::Borrowed(name.as_deref().unwrap_or_default());
            let once = |field: &mut Cow<'a, str>| if repeats_names { field.clone() } else { std::mem::take(field) };
            table.push([
                once(&mut line),
                once(&mut name),
                facts.place.as_str().into(),
                size_of(variant).into(),
                if details.is_empty() {
                    facts.permissions.into()
                } else {
                    join(distinct(details.iter().map(|(_, letters)| letters)), "/").into()
                },
                text(&facts.region),
                text(&facts.load),
                facts.startup.map_or("", Startup::as_str).into(),
                cells.into(),
                facts.basis.filter(|_| shows_basis).map_or("", Basis::describe).into(),
                Cow::Borrowed(&facts.why),
            ]);
        }
    }
    table
}

/// `4`, or `4 (8 on m64)`, or for sizes that differ by more than the target, `96..204`.
fn size_of(Variant { facts, cells, details }: &Variant) -> String {
    let mut sizes = group_by(details.iter().zip(cells).filter_map(|((size, _), cell)| Some(((*size)?, &cell.target))));
    sizes.sort_by_key(|(_, targets)| std::cmp::Reverse(targets.len()));
    match &sizes[..] {
        [] | [_] => facts.size.map(|size| size.to_string()).unwrap_or_default(),
        [(usual, most), (other, few)] if few.iter().all(|target| !most.contains(target)) => {
            format!("{usual} ({other} on {})", join(distinct(few.iter().map(|target| short_target_name(target))), ", "))
        }
        _ => {
            let all = || sizes.iter().map(|(size, _)| *size);
            format!("{}..{}", all().min().unwrap_or(0), all().max().unwrap_or(0))
        }
    }
}

fn map(process: &Process) -> Table<'_, 5> {
    let mut table = Table::new(["from", ">size", "access", "area", "holds"]);
    let digits = process.areas.last().map_or(0, |area| format!("{:x}", area.addresses.start).len()) + 2;
    for area in &process.areas {
        let mut contents = area.contents.iter().map(|line| Cow::Borrowed(line.as_str()));
        let (from, size) =
            (format!("{:#0digits$x}", area.addresses.start), count(area.addresses.end - area.addresses.start, "byte"));
        table.push([
            from.into(),
            size.into(),
            area.permissions.as_str().into(),
            area.name.as_str().into(),
            contents.next().unwrap_or_default(),
        ]);
        contents.for_each(|line| table.push(["".into(), "".into(), "".into(), "".into(), line]));
    }
    table
}

#[derive(serde::Serialize)]
struct Row<'a> {
    file: Option<Name>,
    line: Option<u32>,
    function: Option<&'a str>,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    ordinal: Option<u32>,
    kind: &'a str,
    target: Option<&'a str>,
    level: Option<Level>,
    place: Name,
    size: Option<u64>,
    region: Option<Name>,
    load: Option<Name>,
    startup: Option<&'a str>,
    permissions: Option<&'a str>,
    reason: Option<Cow<'a, str>>,
    basis: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pieces: Vec<PieceRow<'a>>,
}

#[derive(serde::Serialize)]
struct PieceRow<'a> {
    symbol: &'a str,
    inlined: bool,
    place: &'a str,
    size: Option<u64>,
    region: Option<Name>,
}

fn piece_row<'a>(piece: &'a Piece, layout: &'a Layout) -> PieceRow<'a> {
    let storage = piece.storage(layout);
    PieceRow {
        symbol: &piece.symbol,
        inlined: piece.is_inlined,
        place: &layout.sections[piece.section].name,
        size: storage.size,
        region: layout.run_region(&storage),
    }
}

fn rows(observation: &Observation) -> impl Iterator<Item = Row<'_>> {
    let (target, level) = target_and_level(observation.cell.as_ref());
    observation.objects.chunk_by(|left, right| left.file == right.file).flat_map(move |objects| {
        let file = objects[0].file.as_ref().map(|file| Name::from(shown(file.as_str())));
        objects.iter().map(move |object| {
            let Facts { place, size, permissions, region, load, startup, why, basis } = Facts::of(object, observation);
            Row {
                file: file.clone(),
                line: Some(object.line).filter(|&line| line > 0),
                function: object.function.as_deref(),
                name: &object.name,
                ordinal: object.ordinal,
                kind: object.kind.as_str(),
                target,
                level,
                place,
                size,
                region,
                load,
                startup: startup.map(Startup::as_str),
                permissions: Some(permissions).filter(|letters| !letters.is_empty()),
                reason: Some(why).filter(|why| !why.is_empty()),
                basis: basis.map(Basis::key),
                pieces: observation
                    .pieces_of(object)
                    .iter()
                    .map(|piece| piece_row(piece, &observation.layout))
                    .collect(),
            }
        })
    })
}

fn write_json(out: &mut Out, surveys: &[Survey], problems: &Problems) -> io::Result<()> {
    let maps = surveys.iter().flat_map(|survey| survey.observations.iter().map(move |observation| (survey, observation))).filter_map(|(survey, observation)| {
        let (target, level) = target_and_level(observation.cell.as_ref());
        let areas = observation.process.as_ref()?.areas.iter().map(|area| {
            json!({"start": area.addresses.start, "end": area.addresses.end, "permissions": area.permissions, "name": area.name, "holds": area.contents})
        });
        Some(json!({"file": shown(&survey.files.first()?.source.path), "target": target, "level": level, "areas": areas.collect::<Vec<_>>()}))
    });
    json::document(out, problems, |map| {
        map.serialize_entry(
            "objects",
            &Stream(|| surveys.iter().flat_map(|survey| &survey.observations).flat_map(rows)),
        )?;
        map.serialize_entry("maps", &maps.collect::<Vec<_>>())
    })
}
