//! `compilers.txt`: the compilers that each target was blessed with, in the order of their first blessing.

use std::path::Path;

use anyhow::{Context, Result};

use crate::model::{CompilerVersion, Name};
use crate::support::files;

const FILE_NAME: &str = "compilers.txt";

#[derive(Clone, Default, PartialEq)]
pub struct Roster(Vec<Entry>);

#[derive(Clone, PartialEq)]
struct Entry {
    target: Name,
    compiler: CompilerVersion,
    /// As the compiler prints it: `gcc 12.2.0`.
    spelling: String,
}

impl Roster {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let text = if path.exists() { files::read_text(&path, 1)? } else { Vec::new() };
        let mut roster = Self::default();
        for line in
            String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty())
        {
            let entry = line.split_once(':').and_then(|(target, spelling)| {
                Some(Entry {
                    target: target.trim().into(),
                    compiler: spelling.parse().ok()?,
                    spelling: spelling.trim().into(),
                })
            });
            roster.0.push(entry.with_context(|| {
                format!("cannot read `{line}` in {}; a line is like `m64: gcc 12.2.0`", files::shown(&path))
            })?);
        }
        Ok(roster)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let text: String = self.0.iter().map(|entry| format!("{}: {}\n", entry.target, entry.spelling)).collect();
        files::replace(&folder.join(FILE_NAME), text.as_bytes())
    }

    /// The family and major version of each, the first one blessed first.
    pub fn series_of(&self, target: &str) -> Vec<CompilerVersion> {
        self.0.iter().filter(|entry| entry.target == target).map(|entry| entry.compiler.series()).collect()
    }

    pub fn spelling(&self, target: &str, series: CompilerVersion) -> Option<&str> {
        let entry = self.0.iter().find(|entry| entry.target == target && entry.compiler.series() == series)?;
        Some(&entry.spelling)
    }

    /// A series that is there already keeps its place.
    pub fn add(&mut self, target: &Name, compiler: CompilerVersion, spelling: &str) {
        let entry = Entry { target: target.clone(), compiler, spelling: spelling.into() };
        match self.0.iter().position(|other| other.target == *target && other.compiler.series() == compiler.series()) {
            Some(known) => self.0[known] = entry,
            None => {
                let end =
                    self.0.iter().rposition(|other| other.target == *target).map_or(self.0.len(), |last| last + 1);
                self.0.insert(end, entry);
            }
        }
    }
}
