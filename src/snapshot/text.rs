//! A snapshot's table as text. Format 1 is format 2 without `under` and `absent`.

use std::cmp::Reverse;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};

use super::results::{Values, stored_cell};
use super::table::{Table, Versions};
use crate::claim::{Condition, parse_condition, rectangles};
use crate::model::Family;
use crate::support::groups::{distinct, group_by};
use crate::support::words::join;

const FORMAT: u32 = 2;
const COLUMNS: [&str; 6] = ["object", "cells", "place", "size", "region", "load"];
const EVERY_CELL: &str = "all";
/// In brackets, which no section's name has.
const ABSENT: &str = "(absent)";
const WIDEST_PADDED: usize = 40;

/// A snapshot that a later varplace wrote, which must not be overwritten.
#[derive(Debug)]
pub struct NewerFormat(u32);

struct Line {
    fields: [String; 6],
    is_for_every_compiler: bool,
}

impl Table {
    pub fn render(&self) -> String {
        let mut text = format!("format: {FORMAT}\n");
        for condition in rectangles(&self.cells, &self.cells) {
            let cells = || self.cells.iter().filter(|cell| condition.selects(cell));
            let targets = Some(distinct(cells().map(|cell| cell.target.clone())));
            let levels = Some(distinct(cells().map(|cell| cell.level)));
            text += &format!("cells: {}\n", Condition { targets, levels, ..Condition::default() });
        }
        let lines = self.lines();
        let has_regions = lines[1..].iter().any(|line| line.fields[4..].iter().any(|field| !field.is_empty()));
        // A new compiler's lines widen no column, so that they are all that it changes.
        let width = |column: usize| {
            let widths =
                lines.iter().filter(|line| line.is_for_every_compiler).map(|line| line.fields[column].chars().count());
            widths.filter(|&width| width <= WIDEST_PADDED).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..if has_regions { 6 } else { 4 }).map(width).collect();
        for line in &lines {
            let padded = join(line.fields.iter().zip(&widths).map(|(field, width)| format!("{field:width$}")), " | ");
            text += &format!("\n{}", padded.trim_end_matches([' ', '|']));
        }
        text + "\n"
    }

    fn lines(&self) -> Vec<Line> {
        let mut lines = vec![Line { fields: COLUMNS.map(String::from), is_for_every_compiler: true }];
        for (row, cells) in &self.rows {
            let variants = self
                .cells
                .iter()
                .flat_map(|cell| cells.get(cell).into_iter().flatten().map(move |variant| (variant, cell)));
            let mut groups = group_by(variants);
            groups.sort_by_key(|((versions, _), _)| **versions);
            for ((versions, values), cells) in groups {
                for condition in rectangles(cells, &self.cells) {
                    let cells = if condition.is_always() { EVERY_CELL.into() } else { condition.to_string() };
                    let absent = || [ABSENT, "", "", ""].map(String::from);
                    let [place, size, region, load] =
                        values.clone().map_or_else(absent, |values| values.map(String::from));
                    let fields = [row.clone(), format!("{cells}{versions}"), place, size, region, load];
                    lines.push(Line { fields, is_for_every_compiler: *versions == Versions::Every });
                }
            }
        }
        lines
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
        let format = lines.next().and_then(|line| line.strip_prefix("format: ")?.trim().parse::<u32>().ok());
        let format = format.filter(|&format| format > 0).context("it has no `format` line")?;
        ensure!(format <= FORMAT, NewerFormat(format));
        let mut stored = Self::default();
        while let Some(line) = lines.next_if(|line| line.starts_with("cells: ")) {
            let Condition { targets: Some(targets), levels: Some(levels), .. } = condition(&line["cells: ".len()..])?
            else {
                bail!("`{line}` is cut short")
            };
            stored
                .cells
                .extend(targets.iter().flat_map(|target| levels.iter().map(|&level| stored_cell(target, level))));
        }
        let is_heading = |line: &str| line.split('|').map(str::trim).take(4).eq(COLUMNS[..4].iter().copied());
        ensure!(lines.next().is_some_and(is_heading), "its table has no heading");
        for line in lines {
            let fields: Vec<&str> = line.split('|').map(str::trim).collect();
            let [row, cells, values @ ..] = &fields[..] else { bail!("the row `{line}` is cut short") };
            ensure!((1..=4).contains(&values.len()), "the row `{line}` has the wrong number of columns");
            let (cells, versions) = match cells.split_once(" under ") {
                Some((cells, text)) => {
                    (cells, versions(text).with_context(|| format!("cannot read the compiler `{text}`"))?)
                }
                None => (*cells, Versions::Every),
            };
            let condition = if cells == EVERY_CELL { Condition::default() } else { condition(cells)? };
            let values: Values = std::array::from_fn(|index| values.get(index).copied().unwrap_or_default().into());
            let values = (values[0] != ABSENT).then_some(values);
            for cell in stored.cells.iter().filter(|cell| condition.selects(cell)) {
                stored
                    .rows
                    .entry((*row).into())
                    .or_default()
                    .entry(cell.clone())
                    .or_default()
                    .insert(versions, values.clone());
            }
        }
        Ok(stored)
    }
}

fn condition(text: &str) -> Result<Condition> {
    let condition =
        parse_condition(text).ok().filter(|condition| !condition.is_always() && condition.compilers.is_empty());
    condition.with_context(|| format!("cannot read the cells `{text}`"))
}

fn versions(text: &str) -> Option<Versions> {
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [family] => Family::from_word(family).map(Versions::Family),
        [family, ">=", major] => format!("{family} {major}").parse().ok().map(Versions::From),
        [family, "<=", major] => format!("{family} {major}").parse().ok().map(|last| Versions::UpTo(Reverse(last))),
        _ => None,
    }
}

/// What follows the cells in a row.
impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Every => Ok(()),
            Self::Family(family) => write!(f, " under {}", family.as_str()),
            Self::From(first) => write!(f, " under {} >= {}", first.family.as_str(), first.version),
            Self::UpTo(Reverse(last)) => write!(f, " under {} <= {}", last.family.as_str(), last.version),
        }
    }
}

impl fmt::Display for NewerFormat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "it has format {}, and this varplace knows formats up to {FORMAT}; upgrade varplace", self.0)
    }
}
