//! Observations to and from insta's `.snap` files.

mod table;

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use table::NewerFormat;
pub use table::Table;

use crate::bind::BoundClaim;
use crate::config::Config;
use crate::model::Name;
use crate::observe::{Example, Survey};
use crate::support::files;
use crate::syntax::Source;
use crate::toolchain::Compiler;

/// In the header of every snapshot of varplace's, and so in none that it must leave alone.
const EXPRESSION: &str = "varplace";
const COMPILERS: &str = "compilers.txt";
const LARGEST_SNAPSHOT_MIB: u64 = 256;

pub struct Snapshots<'a> {
    config: &'a Config,
    folder: &'a Path,
    bless: bool,
    /// Under CI a difference leaves no `.snap.new`.
    leaves_drafts: bool,
}

pub struct Comparison {
    pub path: PathBuf,
    pub state: State,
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
    pub fn new(config: &'a Config, bless: bool) -> Option<Self> {
        let is_ci = std::env::var("CI").is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
        Some(Self { config, folder: config.snapshots.as_deref()?, bless, leaves_drafts: !is_ci })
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
        let cells = self.config.targets.iter().flat_map(|target| {
            self.config.levels.iter().map(|&level| crate::model::Cell {
                target: target.clone(),
                level,
                compiler: Default::default(),
            })
        });
        let cells: Vec<_> = cells.filter(|cell| example.has_cell(cell)).collect();
        let (observed, unobserved) = Table::observe(example.source(), &survey.observations, claims);
        if !observed.cells.iter().any(|cell| cells.contains(cell)) {
            return Ok(None);
        }
        let is_complete = cells.iter().all(|cell| observed.cells.contains(cell)) && unobserved.is_empty();
        let stored = match path.exists().then(|| read(path)).transpose() {
            Err(error) if self.bless && is_complete && !error.is::<NewerFormat>() => None,
            other => other?,
        };
        // Only a run of every cell may drop those that the configuration no longer has.
        let kept = stored.iter().flat_map(|stored| &stored.cells).filter(|_| !is_complete);
        let cells = crate::support::groups::distinct(cells.iter().chain(kept).cloned());
        let table = stored.as_ref().unwrap_or(&Table::default()).updated(&observed, &unobserved, &cells);
        let mut state = match stored.map(|stored| stored.differences(&table)) {
            None => State::Missing,
            Some(differences) if differences.is_empty() => State::Same,
            Some(differences) => State::Different(differences),
        };
        let draft = draft_of(path);
        if state != State::Same && (self.bless || self.leaves_drafts) {
            let source = yaml_string(&self.relative_path(&example.source().path).unwrap_or_default().to_string_lossy());
            let text = format!("---\nsource: {source}\nexpression: {EXPRESSION}\n---\n{}", table.render());
            files::replace(if self.bless { path } else { &draft }, text.as_bytes())?;
            state = if self.bless { State::Blessed } else { state };
        }
        let is_settled = self.bless || state == State::Same && is_complete && self.leaves_drafts;
        if is_settled && draft.exists() && source_of(&draft).is_some() {
            fs::remove_file(&draft).with_context(|| format!("cannot remove {}", files::shown(&draft)))?;
        }
        Ok(Some(Comparison { path: path.into(), state }))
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
            if self.bless {
                fs::remove_file(&path).with_context(|| format!("cannot remove {}", files::shown(&path)))?;
                let _ = source_of(&draft_of(&path)).map(|_| fs::remove_file(draft_of(&path)));
            }
            orphans.push(Comparison { path, state: if self.bless { State::Blessed } else { State::Orphaned } });
        }
        Ok(orphans)
    }

    /// For each target, the compiler that the snapshots were blessed with.
    pub fn recorded_compilers(&self) -> Vec<(String, String)> {
        let text = fs::read_to_string(self.folder.join(COMPILERS)).unwrap_or_default();
        text.lines()
            .filter_map(|line| line.split_once(": "))
            .map(|(target, version)| (target.into(), version.trim().into()))
            .collect()
    }

    pub fn record_compilers(&self, compilers: &[Compiler]) -> Result<()> {
        let recorded = self.recorded_compilers();
        let line = |target: &Name| {
            let current = compilers
                .iter()
                .find(|compiler| compiler.target.name == *target)
                .map(|compiler| &compiler.facts.version);
            Some(format!(
                "{target}: {}\n",
                current.or(recorded.iter().find(|(name, _)| name == target).map(|(_, version)| version))?
            ))
        };
        files::replace(
            &self.folder.join(COMPILERS),
            self.config.targets.iter().filter_map(line).collect::<String>().as_bytes(),
        )
    }
}

/// Unquoted where insta would leave it so, so that accepting a snapshot there changes no more than `--bless` does.
fn yaml_string(path: &str) -> String {
    let is_plain = path.starts_with(|c: char| c.is_ascii_alphabetic())
        && path.contains('.')
        && path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if is_plain { path.into() } else { serde_json::Value::from(path).to_string() }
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

fn read(path: &Path) -> Result<Table> {
    let table =
        open(path).and_then(|snapshot| Table::parse(&snapshot.as_text().context("it holds no text")?.to_string()));
    table.with_context(|| format!("cannot read the snapshot {}", files::shown(path)))
}
