//! Observations to and from insta's `.snap` files.

mod digest;
mod results;
mod roster;
mod table;
mod text;

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use digest::Digests;
use results::{Results, stored_cell};
use roster::Roster;
pub use table::Table;
use table::{Code, Standing};
use text::NewerFormat;

use crate::bind::BoundClaim;
use crate::config::Config;
use crate::model::{Cell, CompilerVersion, Name};
use crate::observe::{Example, Survey};
use crate::support::files;
use crate::support::groups::distinct;
use crate::syntax::Source;
use crate::toolchain::Compiler;

/// In the header of every snapshot of varplace's, and so in none that it must leave alone.
const EXPRESSION: &str = "varplace";
const LARGEST_SNAPSHOT_MIB: u64 = 256;

pub struct Snapshots<'a> {
    config: &'a Config,
    compilers: &'a [Compiler],
    folder: &'a Path,
    roster: Roster,
    mode: Mode,
    /// Under CI a difference leaves no `.snap.new`.
    leaves_drafts: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Compare,
    /// Of some examples or levels.
    BlessPart,
    /// Of all that the corpus has for this run's targets, whose compilers then count as blessed.
    BlessAll,
}

pub struct Comparison {
    pub path: PathBuf,
    pub state: State,
    /// For one that differs, each target whose compiler is not the one that it was compared with.
    pub toolchain_changes: Vec<ToolchainChange>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ToolchainChange {
    pub target: Name,
    pub blessed: String,
    pub current: String,
}

#[derive(PartialEq)]
pub enum State {
    Same,
    Missing,
    Different(Vec<String>),
    Orphaned,
    /// `--bless` wrote or removed it.
    Blessed,
}

impl Comparison {
    pub fn fails_run(&self) -> bool {
        !matches!(self.state, State::Same | State::Blessed)
    }
}

impl<'a> Snapshots<'a> {
    pub fn open(config: &'a Config, compilers: &'a [Compiler], mode: Mode) -> Result<Option<Self>> {
        let Some(folder) = config.snapshots.as_deref() else { return Ok(None) };
        let is_ci = std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
        Ok(Some(Self { config, compilers, folder, roster: Roster::read(folder)?, mode, leaves_drafts: !is_ci }))
    }

    fn blesses(&self) -> bool {
        self.mode != Mode::Compare
    }

    /// An example's path from the project's folder, if it lies in the corpus.
    fn relative_path(&self, source: &Path) -> Option<PathBuf> {
        let within = |root: &PathBuf| {
            Some(root.join(source.strip_prefix(root).or_else(|_| source.strip_prefix(files::key(root).as_str())).ok()?))
        };
        pathdiff::diff_paths(self.config.corpus.iter().find_map(within)?, &self.config.root)
    }

    /// `block` numbers the examples of a Markdown file from 1.
    pub fn path_of(&self, source: &Source, block: Option<usize>) -> Option<PathBuf> {
        let relative = self.relative_path(&source.path)?;
        let inside: PathBuf = relative
            .components()
            .map(|part| if part == Component::ParentDir { "__".as_ref() } else { part.as_os_str() })
            .collect();
        let mut path = self.folder.join(inside).into_os_string();
        path.push(block.map_or(".snap".into(), |block| format!(".{block}.snap")));
        Some(path.into())
    }

    /// Compares what this run observed. The snapshot's other cells are kept as they are.
    pub fn compare(
        &self,
        path: &Path,
        example: &Example,
        survey: &Survey,
        claims: &[BoundClaim],
    ) -> Result<Option<Comparison>> {
        let cells = self
            .config
            .targets
            .iter()
            .flat_map(|target| self.config.levels.iter().map(|&level| stored_cell(target, level)));
        let cells: Vec<Cell> = cells.filter(|cell| example.has_cell(cell)).collect();
        let (observed, unobserved) = Results::observe(example.source(), &survey.observations, claims);
        if !observed.cells.iter().any(|cell| cells.contains(cell)) {
            return Ok(None);
        }
        let is_complete = cells.iter().all(|cell| observed.cells.contains(cell)) && unobserved.is_empty();
        let file = match path.exists().then(|| read(path)).transpose() {
            Err(error) if self.blesses() && is_complete && !error.is::<NewerFormat>() => None,
            other => other?,
        };
        let exists = file.is_some();
        let (stored, mut digests) = file.unwrap_or_default();
        let standings = self.standings(&stored);
        // Only a run of every cell may drop those that the configuration no longer has.
        let cells = distinct(cells.iter().chain(stored.cells.iter().filter(|_| !is_complete)).cloned());
        let expected = stored.expected(&standings);
        let found = expected.updated(&observed, &unobserved, &cells);
        let mut state = match expected.differences(&found) {
            _ if !exists => State::Missing,
            differences if differences.is_empty() => State::Same,
            differences => State::Different(differences),
        };
        let draft = draft_of(path);
        if self.blesses() || state != State::Same && self.leaves_drafts {
            let digest = digest::of(self.config, example);
            let code = |target: &Name| {
                digests
                    .0
                    .get(target)
                    .map_or(Code::Unknown, |old| if *old == digest { Code::Same } else { Code::Edited })
            };
            let blessed = stored.blessed(&found, &standings, code);
            let mut is_worth_writing = state != State::Same || blessed.rows != stored.rows;
            let is_observed = |standing: &&Standing| {
                found.cells.iter().any(|cell| cell.target == standing.target && observed.cells.contains(cell))
            };
            for standing in standings.iter().filter(is_observed).filter(|standing| standing.is_blessed() || !exists) {
                let old = digests.0.insert(standing.target.clone(), digest.clone());
                // Or else another compiler's difference would be put down to an edit that moved nothing here.
                is_worth_writing |= standing.has_company() && old.is_some_and(|old| old != digest);
            }
            if is_worth_writing {
                self.write(if self.blesses() { path } else { &draft }, example, &blessed, &digests)?;
                state = if self.blesses() { State::Blessed } else { state };
            }
        }
        let is_settled = self.blesses() || state == State::Same && is_complete && self.leaves_drafts;
        if is_settled && draft.exists() && source_of(&draft).is_some() {
            fs::remove_file(&draft).with_context(|| format!("cannot remove {}", files::shown(&draft)))?;
        }
        let differs = |standing: &&Standing| {
            matches!(state, State::Different(_)) && expected.differs_on(&found, &standing.target)
        };
        let toolchain_changes =
            standings.iter().filter(differs).filter_map(|standing| self.toolchain_change(standing)).collect();
        Ok(Some(Comparison { path: path.into(), state, toolchain_changes }))
    }

    fn standings(&self, stored: &Table) -> Vec<Standing> {
        let joins = self.mode == Mode::BlessAll;
        let standing =
            |compiler: &Compiler| stored.standing(&self.roster, &compiler.target.name, compiler.facts.compiler, joins);
        self.compilers.iter().map(standing).collect()
    }

    fn toolchain_change(&self, standing: &Standing) -> Option<ToolchainChange> {
        let current = &self.compilers.iter().find(|compiler| compiler.target.name == standing.target)?.facts.version;
        let blessed = match self.roster.spelling(&standing.target, standing.reference()) {
            Some(spelling) => spelling.into(),
            None if standing.is_blessed() => return None,
            None => standing.reference().to_string(),
        };
        (blessed != *current).then(|| ToolchainChange {
            target: standing.target.clone(),
            blessed,
            current: current.clone(),
        })
    }

    /// The other compilers that this run's targets were blessed with, where this run's own is new.
    pub fn earlier_compilers(&self) -> Vec<(Name, CompilerVersion)> {
        let mut earlier = Vec::new();
        for Compiler { target, facts, .. } in self.compilers {
            let blessed = self.roster.series_of(&target.name);
            if !blessed.contains(&facts.compiler.series()) {
                earlier.extend(blessed.into_iter().map(|series| (target.name.clone(), series)));
            }
        }
        earlier
    }

    fn write(&self, path: &Path, example: &Example, stored: &Table, digests: &Digests) -> Result<()> {
        let source = yaml_string(&self.relative_path(&example.source().path).unwrap_or_default().to_string_lossy());
        let description = if digests.0.is_empty() {
            String::new()
        } else {
            format!("description: {}\n", yaml_string(&digests.to_string()))
        };
        let header = format!("---\nsource: {source}\n{description}expression: {EXPRESSION}\n---\n");
        files::replace(path, (header + &stored.render()).as_bytes())
    }

    /// The snapshots that belong to no example. `unreadable` are sources that may still have one.
    pub fn orphans(&self, expected: &FxHashSet<&Path>, unreadable: &[Name]) -> Result<Vec<Comparison>> {
        let entries = WalkDir::new(self.folder)
            .sort_by(|left, right| left.file_name().cmp(right.file_name()))
            .into_iter()
            .flatten();
        let mut orphans = Vec::new();
        for path in entries.map(walkdir::DirEntry::into_path).filter(|path| {
            path.extension().is_some_and(|extension| extension == "snap") && !expected.contains(path.as_path())
        }) {
            let Some(source) = source_of(&path).map(|source| files::key(&self.config.root.join(source))) else {
                continue;
            };
            if unreadable.iter().any(|file| Path::new(source.as_str()).starts_with(file.as_str())) {
                continue;
            }
            if self.blesses() {
                fs::remove_file(&path).with_context(|| format!("cannot remove {}", files::shown(&path)))?;
                let _ = source_of(&draft_of(&path)).map(|_| fs::remove_file(draft_of(&path)));
            }
            let state = if self.blesses() { State::Blessed } else { State::Orphaned };
            orphans.push(Comparison { path, state, toolchain_changes: Vec::new() });
        }
        Ok(orphans)
    }

    /// Adds this run's compilers to the roster, as far as the snapshots now speak for them.
    ///
    /// A target's first compiler is added as soon as anything is written for it, as a draft may be accepted by hand.
    pub fn record_compilers(&self, comparisons: &[Comparison]) -> Result<()> {
        let is_written = |comparison: &Comparison| match comparison.state {
            State::Blessed => true,
            State::Missing | State::Different(_) => self.leaves_drafts,
            _ => false,
        };
        let has_written = comparisons.iter().any(is_written);
        let mut roster = self.roster.clone();
        for Compiler { target, facts, .. } in
            self.compilers.iter().filter(|compiler| self.config.targets.contains(&compiler.target.name))
        {
            let blessed = self.roster.series_of(&target.name);
            let is_new = !blessed.contains(&facts.compiler.series());
            if blessed.is_empty() && has_written
                || self.mode == Mode::BlessAll && (has_written || is_new && !comparisons.is_empty())
            {
                roster.add(&target.name, facts.compiler, &facts.version);
            }
        }
        if roster == self.roster { Ok(()) } else { roster.write(self.folder) }
    }
}

/// Unquoted where insta would leave it so, so that accepting a snapshot there changes no more than `--bless` does.
fn yaml_string(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.contains(['.', ' '])
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._- ".contains(c));
    if is_plain { text.into() } else { serde_json::Value::from(text).to_string() }
}

fn draft_of(path: &Path) -> PathBuf {
    path.with_extension("snap.new")
}

fn open(path: &Path) -> Result<insta::Snapshot> {
    // insta takes a file with no header for its oldest format, and prints a warning of its own.
    anyhow::ensure!(files::read(path, LARGEST_SNAPSHOT_MIB)?.starts_with(b"---"), "it has no header");
    insta::Snapshot::from_file(path).map_err(|error| anyhow!("{error}"))
}

/// The example that a snapshot of varplace's was taken of.
fn source_of(path: &Path) -> Option<String> {
    let snapshot = open(path).ok().filter(|snapshot| snapshot.metadata().expression() == Some(EXPRESSION))?;
    snapshot.metadata().source().map(str::to_owned)
}

fn read(path: &Path) -> Result<(Table, Digests)> {
    let read = |snapshot: insta::Snapshot| {
        let stored = Table::parse(&snapshot.as_text().context("it holds no text")?.to_string())?;
        Ok((stored, Digests::parse(snapshot.metadata().description().unwrap_or_default())))
    };
    open(path).and_then(read).with_context(|| format!("cannot read the snapshot {}", files::shown(path)))
}
