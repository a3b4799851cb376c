//! Rows in aligned columns, as text or as Markdown.

use std::borrow::Cow;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::Out;
use crate::support::words::printable;

/// A longer field runs over, so that it does not widen every row.
const WIDEST_PADDED: usize = 44;

pub struct Table<'a, const N: usize> {
    headings: [&'static str; N],
    rows: Vec<[Cow<'a, str>; N]>,
}

fn width(field: &str) -> usize {
    if field.is_ascii() { field.len() } else { field.width() }
}

impl<'a, const N: usize> Table<'a, N> {
    /// A heading that starts with `>` is of a column that is aligned to the right.
    pub fn new(headings: [&'static str; N]) -> Self {
        Self { headings, rows: Vec::new() }
    }

    pub fn push(&mut self, mut row: [Cow<'a, str>; N]) {
        for field in &mut row {
            if let Cow::Owned(escaped) = printable(field) {
                *field = escaped.into();
            }
        }
        self.rows.push(row);
    }

    /// A column with nothing in it is left out.
    fn columns(&self) -> Vec<usize> {
        (0..N).filter(|&column| self.rows.iter().any(|row| !row[column].is_empty())).collect()
    }

    pub fn write(&self, out: &mut Out) -> io::Result<()> {
        let columns = self.columns();
        let headings = self.headings.map(|heading| Cow::Borrowed(heading.trim_start_matches('>')));
        let widest = |column: usize| {
            self.rows
                .iter()
                .chain([&headings])
                .map(|row| width(&row[column]))
                .filter(|&width| width <= WIDEST_PADDED)
                .max()
        };
        let widths: Vec<usize> = columns.iter().map(|&column| widest(column).unwrap_or(0)).collect();
        let (mut line, spaces) = (String::new(), " ".repeat(WIDEST_PADDED));
        let has_headings = !self.rows.is_empty() && headings.iter().any(|heading| !heading.is_empty());
        for (index, row) in std::iter::once(&headings).chain(&self.rows).enumerate().skip(usize::from(!has_headings)) {
            line.clear();
            for (&column, &widest) in columns.iter().zip(&widths) {
                let (field, padding) = (&*row[column], &spaces[..widest.saturating_sub(width(&row[column]))]);
                line.extend(if self.headings[column].starts_with('>') {
                    ["  ", padding, field]
                } else {
                    ["  ", field, padding]
                });
            }
            match index {
                0 => writeln!(out, "{}", out.styled(anstyle::Style::new().dimmed(), line.trim_end()))?,
                _ => writeln!(out, "{}", line.trim_end())?,
            }
        }
        Ok(())
    }

    /// The fields of the `code` columns become code spans; all others are escaped.
    pub fn write_markdown(&self, out: &mut Out, code: &[&str]) -> io::Result<()> {
        let columns = self.columns();
        let mut line = |field: &dyn Fn(usize) -> String| {
            writeln!(out, "| {} |", crate::support::words::join(columns.iter().map(|&column| field(column)), " | "))
        };
        line(&|column| self.headings[column].trim_start_matches('>').into())?;
        line(&|column| if self.headings[column].starts_with('>') { "---:" } else { "---" }.into())?;
        self.rows.iter().try_for_each(|row| {
            line(&|column| {
                if code.contains(&self.headings[column]) { code_span(&row[column]) } else { escape(&row[column]) }
            })
        })
    }
}

pub fn code_span(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let space = if text.contains('`') { " " } else { "" };
    if text.is_empty() { String::new() } else { format!("{fence}{space}{}{space}{fence}", text.replace('|', "\\|")) }
}

fn escape(text: &str) -> String {
    text.chars().flat_map(|c| ["\\`*_[]<>|&~".contains(c).then_some('\\'), Some(c)]).flatten().collect()
}
