//! The content of a snapshot: objects by cells, as data and as text.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::bind::BoundClaim;
use crate::claim::{Aspect, Condition, Referent, describe_cells, parse_condition, rectangles};
use crate::model::{Cell, Kind, Level, Name, Object, Observation, label};
use crate::support::groups::{distinct, group_by};
use crate::support::words::{join, printable};
use crate::syntax::Source;

pub const FORMAT: u32 = 1;
const COLUMNS: [&str; 6] = ["object", "cells", "place", "size", "region", "load"];
const EVERY_CELL: &str = "all";
const WIDEST_PADDED: usize = 40;

/// Place, size, region and load region. An empty one does not apply.
pub type Values = [Name; 4];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub cells: Vec<Cell>,
    pub rows: BTreeMap<String, BTreeMap<Cell, Values>>,
}

impl Table {
    /// Also returns the rows that `--no-run` kept from being observed.
    pub fn observe(example: &Source, observations: &[Observation], claims: &[BoundClaim]) -> (Self, Vec<String>) {
        let (mut table, mut unobserved) = (Self::default(), Vec::new());
        let qualified = |file: Option<&Name>, label: String| {
            let folder = Path::new(example.key.as_str()).parent().unwrap_or(Path::new(""));
            let other =
                file.filter(|file| **file != example.key).and_then(|file| pathdiff::diff_paths(file.as_str(), folder));
            escape(&other.map_or(label.clone(), |path| format!("{}: {label}", path.display())))
        };
        let name = |object: &Object| {
            qualified(
                object.file.as_ref(),
                object.label()
                    + &object
                        .copy_in
                        .as_ref()
                        .map(|unit| format!(" in {}", crate::support::files::base_name(unit)))
                        .unwrap_or_default(),
            )
        };
        let only_place = |place: &str| [escape(place).into(), Name::default(), Name::default(), Name::default()];
        for (observation, cell) in
            observations.iter().filter_map(|observation| Some((observation, observation.cell.as_ref()?)))
        {
            let cell = &Cell { compiler: Default::default(), ..cell.clone() };
            table.cells.push(cell.clone());
            let mut add =
                |row: String, values: Values| drop(table.rows.entry(row).or_default().insert(cell.clone(), values));
            for object in observation.objects.iter().filter(|object| object.is_variable()) {
                // Compilers differ in whether they record what a header declares and nothing uses.
                let is_noise = object.storage.is_gone() && object.file.as_ref() != Some(&example.key);
                let (storage, layout) = (&object.storage, &observation.layout);
                if object.has_static_storage() && !is_noise {
                    let size = storage.size.map(|size| size.to_string().into());
                    let values = [
                        Some(escape(storage.place().as_str()).into()),
                        size,
                        layout.run_region(storage),
                        layout.load_region(storage),
                    ];
                    add(name(object), values.map(Option::unwrap_or_default));
                } else if cell.level == Level::O0 && !is_noise && !object.name.starts_with("__") {
                    add(name(object), only_place(storage.place().as_str()));
                }
            }
            let subjects = || {
                claims
                    .iter()
                    .filter(|_| cell.level == Level::O0)
                    .flat_map(|claim| claim.subjects.iter().map(move |claimed| (claim.source(), claimed)))
            };
            for object in subjects()
                .flat_map(|(_, claimed)| claimed.subject.objects(observation))
                .filter(|object| matches!(object.kind, Kind::Function | Kind::String))
            {
                add(
                    name(object) + if object.kind == Kind::Function { "()" } else { "" },
                    only_place(object.storage.place().as_str()),
                );
            }
            let pointers = subjects().filter(|(_, claimed)| claimed.asks(Aspect::Place(Referent::Pointee)));
            let pointers = pointers.map(|(source, claimed)| {
                ((&source.key, source.function_name(claimed.statement), &claimed.name), source.spot(claimed.statement))
            });
            for ((file, function, pointer), spots) in group_by(pointers) {
                let spots = distinct(spots);
                for (ordinal, spot) in (1..).zip(&spots) {
                    let row =
                        qualified(Some(file), label(function, pointer, (spots.len() > 1).then_some(ordinal))) + " ->";
                    let sightings = observation.sightings_of(spot, pointer);
                    let mut places = distinct(
                        sightings
                            .iter()
                            .flat_map(|sighting| &sighting.pointees)
                            .map(|pointee| observation.place_of(pointee)),
                    );
                    places.sort();
                    match sightings.iter().any(|sighting| sighting.skipped) {
                        true => unobserved.push(row),
                        false if places.is_empty() => {}
                        false => add(row, only_place(&join(places, " or "))),
                    }
                }
            }
        }
        (table, unobserved)
    }

    /// This table with what was observed laid over it. `cells` are all that the result should cover, in order.
    pub fn updated(&self, observed: &Table, unobserved_rows: &[String], cells: &[Cell]) -> Table {
        let cells: Vec<Cell> =
            cells.iter().filter(|cell| self.cells.contains(cell) || observed.cells.contains(cell)).cloned().collect();
        let mut rows = self.rows.clone();
        for (row, values) in &mut rows {
            values.retain(|cell, _| !observed.cells.contains(cell) || unobserved_rows.contains(row));
        }
        for (row, values) in &observed.rows {
            rows.entry(row.clone()).or_default().extend(values.clone());
        }
        rows.values_mut().for_each(|values| values.retain(|cell, _| cells.contains(cell)));
        rows.retain(|_, values| !values.is_empty());
        Table { cells, rows }
    }

    /// One line for each way in which `new` differs.
    pub fn differences(&self, new: &Table) -> Vec<String> {
        let all = distinct(new.cells.iter().chain(&self.cells).cloned());
        let only = |these: &Table, those: &Table, verb: &str| {
            let cells: Vec<&Cell> = these.cells.iter().filter(|cell| !those.cells.contains(cell)).collect();
            (!cells.is_empty()).then(|| format!("cells {verb}: {}", describe_cells(cells, &all)))
        };
        let mut lines: Vec<String> =
            [only(new, self, "added"), only(self, new, "removed")].into_iter().flatten().collect();
        let shared = || new.cells.iter().filter(|cell| self.cells.contains(cell));
        for row in distinct(self.rows.keys().chain(new.rows.keys()))
            .into_iter()
            .filter(|row| self.rows.get(*row) != new.rows.get(*row))
        {
            let value = |table: &Table, cell: &Cell| {
                table.rows.get(row).and_then(|values| values.get(cell)).map_or("absent".into(), describe)
            };
            let changes =
                shared().map(|cell| ((value(self, cell), value(new, cell)), cell)).filter(|((old, new), _)| old != new);
            lines.extend(
                group_by(changes)
                    .into_iter()
                    .map(|((old, new), cells)| format!("{row}: was {old}; is {new} {}", describe_cells(cells, &all))),
            );
        }
        lines
    }

    pub fn render(&self) -> String {
        let explicit = |condition: Condition| Condition {
            targets: condition
                .targets
                .clone()
                .or_else(|| Some(distinct(self.cells.iter().map(|cell| cell.target.clone())))),
            levels: Some(distinct(self.cells.iter().filter(|cell| condition.selects(cell)).map(|cell| cell.level))),
            compilers: Vec::new(),
        };
        let mut text = format!("format: {FORMAT}\n");
        rectangles(&self.cells, &self.cells)
            .into_iter()
            .for_each(|condition| text += &format!("cells: {}\n", explicit(condition)));
        let mut lines = vec![COLUMNS.map(String::from)];
        for (row, values) in &self.rows {
            for (values, cells) in group_by(self.cells.iter().filter_map(|cell| Some((values.get(cell)?, cell)))) {
                for condition in rectangles(cells, &self.cells) {
                    let cells = if condition.is_always() { EVERY_CELL.into() } else { condition.to_string() };
                    let [place, size, region, load] = values.clone().map(String::from);
                    lines.push([row.clone(), cells, place, size, region, load]);
                }
            }
        }
        let columns = if lines[1..].iter().any(|line| !line[4].is_empty() || !line[5].is_empty()) { 6 } else { 4 };
        let width = |column: usize| {
            lines
                .iter()
                .map(|line| line[column].chars().count())
                .filter(|&width| width <= WIDEST_PADDED)
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..columns).map(width).collect();
        let line = |line: &[String; 6]| {
            join(line.iter().zip(&widths).map(|(field, width)| format!("{field:width$}")), " | ")
                .trim_end_matches([' ', '|'])
                .to_owned()
        };
        format!("{text}\n{}\n", join(lines.iter().map(line), "\n"))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
        let format = lines
            .next()
            .and_then(|line| line.strip_prefix("format: ")?.trim().parse::<u32>().ok())
            .context("it has no `format` line")?;
        ensure!(format == FORMAT, NewerFormat(format));
        let condition = |text: &str| {
            parse_condition(text)
                .ok()
                .filter(|_| !text.is_empty())
                .with_context(|| format!("cannot read the cells `{text}`"))
        };
        let mut table = Self::default();
        while let Some(line) = lines.next_if(|line| line.starts_with("cells: ")) {
            let Condition { targets: Some(targets), levels: Some(levels), .. } = condition(&line["cells: ".len()..])?
            else {
                bail!("`{line}` is cut short")
            };
            table.cells.extend(targets.iter().flat_map(|target| {
                levels.iter().map(|&level| Cell { target: target.clone(), level, compiler: Default::default() })
            }));
        }
        ensure!(
            lines.next().is_some_and(|line| line.split('|').map(str::trim).take(4).eq(COLUMNS[..4].iter().copied())),
            "its table has no heading"
        );
        for line in lines {
            let fields: Vec<&str> = line.split('|').map(str::trim).collect();
            let [row, cells, values @ ..] = &fields[..] else { bail!("the row `{line}` is cut short") };
            ensure!((1..=4).contains(&values.len()), "the row `{line}` has the wrong number of columns");
            let condition = if *cells == EVERY_CELL { Condition::default() } else { condition(cells)? };
            let values: Values = std::array::from_fn(|index| values.get(index).copied().unwrap_or_default().into());
            table.rows.entry((*row).into()).or_default().extend(
                table.cells.iter().filter(|cell| condition.selects(cell)).map(|cell| (cell.clone(), values.clone())),
            );
        }
        Ok(table)
    }
}

/// A snapshot that a later varplace wrote, which must not be overwritten.
#[derive(Debug)]
pub struct NewerFormat(u32);

impl std::fmt::Display for NewerFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "it has format {}, and this varplace knows only format {FORMAT}; upgrade varplace", self.0)
    }
}

fn escape(field: &str) -> String {
    printable(field.trim()).replace('|', "\\x7c")
}

fn describe([place, size, region, load]: &Values) -> String {
    let parts = [(place, "", ""), (size, "", " bytes"), (region, "in ", ""), (load, "loaded from ", "")];
    join(
        parts
            .iter()
            .filter(|(value, ..)| !value.is_empty())
            .map(|(value, before, after)| format!("{before}{value}{after}")),
        ", ",
    )
}
