//! What one compiler for each target does with one example: objects by cells.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::bind::BoundClaim;
use crate::claim::{Aspect, Referent, describe_cells};
use crate::model::{Cell, Kind, Level, Name, Object, Observation, label};
use crate::support::groups::{distinct, group_by};
use crate::support::words::{join, printable};
use crate::syntax::Source;

/// Place, size, region and load region. An empty one does not apply.
pub type Values = [Name; 4];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    pub cells: Vec<Cell>,
    pub rows: BTreeMap<String, BTreeMap<Cell, Values>>,
    /// The rows of variables that another compiler may not see: those under an `#if`, or in another file.
    pub conditional_rows: BTreeSet<String>,
}

/// A cell as a snapshot names it, whichever compiler builds it.
pub fn stored_cell(target: &Name, level: Level) -> Cell {
    Cell { target: target.clone(), level, compiler: Default::default() }
}

impl Results {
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
            let cell = &stored_cell(&cell.target, cell.level);
            table.cells.push(cell.clone());
            let mut add =
                |row: String, values: Values| drop(table.rows.entry(row).or_default().insert(cell.clone(), values));
            for object in observation.objects.iter().filter(|object| object.is_variable()) {
                // Compilers differ in whether they record what a header declares and nothing uses.
                let is_noise = object.storage.is_gone() && object.file.as_ref() != Some(&example.key);
                let (storage, layout) = (&object.storage, &observation.layout);
                if object.file.as_ref() != Some(&example.key) || example.branch_at(object.offset as usize).is_some() {
                    table.conditional_rows.insert(name(object));
                }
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
    pub fn updated(&self, observed: &Results, unobserved_rows: &[String], cells: &[Cell]) -> Results {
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
        Results { cells, rows, conditional_rows: observed.conditional_rows.clone() }
    }

    pub fn differs_on(&self, other: &Results, target: &Name) -> bool {
        let has_more = |these: &Results, those: &Results| {
            these.rows.iter().any(|(row, cells)| {
                let mut shared = cells.iter().filter(|(cell, _)| cell.target == *target && those.cells.contains(cell));
                shared.any(|(cell, values)| those.rows.get(row).and_then(|cells| cells.get(cell)) != Some(values))
            })
        };
        has_more(self, other) || has_more(other, self)
    }

    /// One line for each way in which `new` differs.
    pub fn differences(&self, new: &Results) -> Vec<String> {
        let all = distinct(new.cells.iter().chain(&self.cells).cloned());
        let only = |these: &Results, those: &Results, verb: &str| {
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
            let value = |table: &Results, cell: &Cell| {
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
