//! What every blessed compiler does with one example.
//!
//! An object's value in a cell is stored once, for the target's first compiler. Each further value is stored with
//! the version at which it starts, so a compiler that agrees with its neighbour adds nothing.

use std::collections::BTreeMap;

use super::results::{Results, Values};
use super::roster::Roster;
use crate::model::{Cell, CompilerVersion, Family, Name};
use crate::support::groups::distinct;

/// The compilers for which a value holds. Of several that hold, the last in this order counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Versions {
    Every,
    Family(Family),
    From(CompilerVersion),
    UpTo(std::cmp::Reverse<CompilerVersion>),
}

/// `None` where those compilers do not have the object.
pub type Variants = BTreeMap<Versions, Option<Values>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub cells: Vec<Cell>,
    pub rows: BTreeMap<String, BTreeMap<Cell, Variants>>,
}

/// One target's part in a run.
pub struct Standing {
    pub target: Name,
    /// The family and major version of the compiler that this run used.
    pub current: CompilerVersion,
    /// Those that the snapshot speaks for, the first one blessed first. Never empty.
    blessed: Vec<CompilerVersion>,
    /// Those of them that the roster has, and not only the snapshot itself.
    listed: Vec<CompilerVersion>,
}

/// Whether the example or its flags changed since the snapshot was written.
#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    Same,
    Edited,
    /// Format 1 does not say.
    Unknown,
}

impl Versions {
    fn contains(self, compiler: CompilerVersion) -> bool {
        match self {
            Self::Every => true,
            Self::Family(family) => compiler.family == family,
            Self::From(first) => compiler.family == first.family && compiler >= first,
            Self::UpTo(last) => compiler.family == last.0.family && compiler <= last.0,
        }
    }

    fn named(self) -> Option<CompilerVersion> {
        match self {
            Self::From(compiler) | Self::UpTo(std::cmp::Reverse(compiler)) => Some(compiler),
            _ => None,
        }
    }
}

fn value_under(variants: Option<&Variants>, compiler: CompilerVersion) -> Option<&Values> {
    variants?.iter().rfind(|(versions, _)| versions.contains(compiler))?.1.as_ref()
}

impl Standing {
    pub fn is_blessed(&self) -> bool {
        self.blessed.contains(&self.current)
    }

    /// Whether the target was blessed with more than one compiler.
    pub fn has_company(&self) -> bool {
        self.blessed.len() > 1
    }

    /// The blessed compiler that this run is compared with: the nearest of its family, and of two the older.
    pub fn reference(&self) -> CompilerVersion {
        let family = self.blessed.iter().filter(|blessed| blessed.family == self.current.family);
        *family
            .min_by_key(|blessed| (blessed.major().abs_diff(self.current.major()), **blessed))
            .unwrap_or(&self.blessed[0])
    }

    /// The shortest variants that give each compiler its value. `values` starts with the first one blessed.
    fn variants(&self, values: &[(CompilerVersion, Option<Values>)]) -> Variants {
        let (first, common) = values[0].clone();
        let mut variants = Variants::from_iter(common.is_some().then_some((Versions::Every, common)));
        let mut sorted: Vec<_> = values.iter().collect();
        sorted.sort();
        // Outwards from the first one, so that each need only differ from the one before.
        let (older, rest): (Vec<_>, Vec<_>) =
            sorted.into_iter().partition(|(other, _)| other.family == first.family && *other < first);
        for (compiler, value) in older.into_iter().rev().chain(rest) {
            let is_oldest = values.iter().all(|(other, _)| other.family != compiler.family || other >= compiler);
            let versions = match compiler.family == first.family {
                true if *compiler < first => Versions::UpTo(std::cmp::Reverse(*compiler)),
                // A compiler that the roster lacks is known only by the version in its rows.
                false if is_oldest && self.listed.contains(compiler) => Versions::Family(compiler.family),
                _ => Versions::From(*compiler),
            };
            if value_under(Some(&variants), *compiler) != value.as_ref() {
                variants.insert(versions, value.clone());
            }
        }
        variants
    }
}

impl Table {
    /// `joins` says that this run adds its compiler to the roster.
    pub fn standing(&self, roster: &Roster, target: &Name, current: CompilerVersion, joins: bool) -> Standing {
        let mut listed = roster.series_of(target);
        if listed.is_empty() {
            listed.push(current.series());
        }
        let cells = self.rows.values().flatten().filter(|(cell, _)| cell.target == *target);
        let named = cells.flat_map(|(_, variants)| variants.keys()).filter_map(|versions| versions.named());
        let blessed = distinct(listed.iter().copied().chain(named));
        listed.extend(joins.then_some(current.series()));
        Standing { target: target.clone(), current: current.series(), blessed, listed }
    }

    /// What this run should find. Targets that are not in it are left out of the rows.
    pub fn expected(&self, standings: &[Standing]) -> Results {
        let mut table = Results { cells: self.cells.clone(), ..Results::default() };
        for standing in standings {
            let reference = standing.reference();
            for (row, cells) in &self.rows {
                for (cell, variants) in cells.iter().filter(|(cell, _)| cell.target == standing.target) {
                    if let Some(values) = value_under(Some(variants), reference) {
                        table.rows.entry(row.clone()).or_default().insert(cell.clone(), values.clone());
                    }
                }
            }
        }
        table
    }

    /// With `found` as the results of this run's compilers.
    ///
    /// What an edit changed, it changed for every compiler that agreed with this one. Any other difference is this
    /// compiler's own.
    pub fn blessed(&self, found: &Results, standings: &[Standing], code: impl Fn(&Name) -> Code) -> Table {
        let mut rows = self.rows.clone();
        for row in distinct(self.rows.keys().chain(found.rows.keys())) {
            let cells = rows.entry(row.clone()).or_default();
            cells.retain(|cell, _| found.cells.contains(cell));
            for cell in &found.cells {
                let Some(standing) = standings.iter().find(|standing| standing.target == cell.target) else { continue };
                let old = self.rows.get(row).and_then(|cells| cells.get(cell));
                let was = value_under(old, standing.reference());
                let is = found.rows.get(row).and_then(|cells| cells.get(cell));
                let is_edit = match (standing.is_blessed(), code(&cell.target)) {
                    _ if !self.cells.contains(cell) => true,
                    (true, code) => code != Code::Same,
                    // Under a new compiler, only a new object that no `#if` hides is put down to the edit.
                    (false, code) => code == Code::Edited && old.is_none() && !found.conditional_rows.contains(row),
                };
                let value_of = |compiler: CompilerVersion| match (value_under(old, compiler), was, is) {
                    _ if compiler == standing.current => is.cloned(),
                    // A compiler that chose another place still follows a change of size.
                    (Some(own), Some(was), Some(is)) if is_edit => Some(std::array::from_fn(|field| {
                        if own[field] == was[field] { is[field].clone() } else { own[field].clone() }
                    })),
                    (own, ..) if is_edit && (own == was || was.is_some() && is.is_none()) => is.cloned(),
                    (own, ..) => own.cloned(),
                };
                let compilers = distinct(standing.blessed.iter().copied().chain([standing.current]));
                let values: Vec<_> = compilers.into_iter().map(|compiler| (compiler, value_of(compiler))).collect();
                // Variants that still give every compiler its value stay as they were written.
                if values.iter().any(|(compiler, value)| value_under(old, *compiler) != value.as_ref()) {
                    cells.insert(cell.clone(), standing.variants(&values));
                }
            }
            cells.retain(|_, variants| !variants.is_empty());
        }
        rows.retain(|_, cells| !cells.is_empty());
        Table { cells: found.cells.clone(), rows }
    }
}
