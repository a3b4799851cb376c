//! Paths to examples: the programs to build, each with what its directives ask for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use crate::bind::{Annotated, Reading};
use crate::claim::{Comment, Condition, Directive, Ending};
use crate::config::{Config, flags};
use crate::files;
use crate::place::{Cell, Level, Name};
use crate::problem::Problem;
use crate::source::Source;

pub struct Example {
    pub file: Arc<Annotated>,
    flags: Vec<(Vec<String>, Condition)>,
    narrowing: Vec<Condition>,
    /// The other files to link in.
    pub with: Vec<PathBuf>,
    /// Those of `with` that are examples themselves, and so have their claims checked there.
    pub checked_elsewhere: Vec<Name>,
    /// The comment of each `run` directive, and what it expects where.
    pub runs: Vec<(usize, Ending, Condition)>,
}

/// The files under some paths, sorted within each and with no repeats. Folders give those with the extensions.
pub fn walk(paths: &[PathBuf], extensions: &[&str]) -> (Vec<PathBuf>, Vec<Problem>) {
    let (mut found, mut errors, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let is_wanted = |path: &Path| {
        path.extension().is_some_and(|extension| {
            extensions
                .iter()
                .any(|wanted| extension == *wanted || wanted.len() > 1 && extension.eq_ignore_ascii_case(wanted))
        })
    };
    for path in paths {
        let is_entered = |entry: &walkdir::DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0 || !is_hidden && !entry.path().join("CACHEDIR.TAG").exists()
        };
        let mut entries = WalkDir::new(files::absolute(path))
            .follow_links(true)
            .sort_by(|left, right| left.file_name().cmp(right.file_name()))
            .into_iter()
            .filter_entry(is_entered);
        while let Some(entry) = entries.next() {
            match entry {
                // Links can reach one folder by very many routes.
                Ok(entry) if entry.file_type().is_dir() && !seen.insert(files::key(entry.path())) => {
                    entries.skip_current_dir()
                }
                Ok(entry) if entry.file_type().is_dir() || entry.depth() > 0 && !is_wanted(entry.path()) => {}
                Ok(entry) => found.extend(seen.insert(files::key(entry.path())).then(|| files::absolute(entry.path()))),
                Err(error) => {
                    let (Some(cause), Some(path)) = (error.io_error(), error.path()) else { continue };
                    if error.depth() == 0 || is_wanted(path) || path.is_dir() {
                        errors.push(
                            Problem::new(format!("cannot read {}: {cause}", files::shown(path)))
                                .in_file(&files::key(path)),
                        );
                    }
                }
            }
        }
    }
    (found, errors)
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown"))
}

/// `with` are the files that the command line links into every example.
pub fn find_examples(
    paths: &[PathBuf],
    with: &[PathBuf],
    config: &Config,
    reading: Reading,
) -> (Vec<Example>, Vec<Problem>) {
    let (paths, mut errors) = walk(paths, &["c", "md", "markdown"]);
    let read = |path: &PathBuf| -> Result<Vec<Annotated>> {
        if !is_markdown(path) {
            return Ok(vec![Annotated::new(Source::read(path, reading.encoding)?, reading)?]);
        }
        let blocks =
            Source::read_markdown(path, reading.encoding)?.into_iter().map(|block| Annotated::new(block, reading));
        blocks.filter(|block| block.as_ref().map_or(true, Annotated::has_claims)).collect()
    };
    let mut examples = Vec::new();
    for (path, result) in paths.iter().zip(paths.par_iter().map(read).collect::<Vec<_>>()) {
        let files =
            result.map_err(|error| errors.push(Problem::from(error).in_file(&files::key(path)))).unwrap_or_default();
        for file in files {
            match Example::new(Arc::new(file), with, config) {
                Ok(example) => examples.push(example),
                Err(problem) => errors.push(problem),
            }
        }
    }
    let companions: FxHashSet<Name> =
        examples.iter().flat_map(|example| &example.with).map(|path| files::key(path)).collect();
    examples.retain(|example| example.file.has_claims() || !companions.contains(&example.file.source.key));
    let own: FxHashSet<Name> = examples.iter().map(|example| example.file.source.key.clone()).collect();
    for example in &mut examples {
        example.checked_elsewhere =
            example.with.iter().map(|path| files::key(path)).filter(|key| own.contains(key)).collect();
    }
    (examples, errors)
}

impl Example {
    fn new(file: Arc<Annotated>, with: &[PathBuf], config: &Config) -> Result<Self, Problem> {
        let mut example = Self {
            file: file.clone(),
            flags: Vec::new(),
            narrowing: Vec::new(),
            with: with.into(),
            checked_elsewhere: Vec::new(),
            runs: Vec::new(),
        };
        let source = &file.source;
        for mark in &file.marks {
            let Comment::Directive(directive) = &mark.meaning else { continue };
            let result = match mark.branch(source) {
                Some(branch) if source.branches[branch].never => continue,
                Some(_) => Err(anyhow!(
                    "a directive cannot depend on `#if`; move it out, and give it a condition such as `on arm`"
                )),
                None => example.obey(directive, mark.comment, config),
            };
            result.map_err(|error| source.at_comment(mark.comment, error.into()))?;
        }
        let mut linked = FxHashSet::from_iter([source.key.clone()]);
        example.with.retain(|path| linked.insert(files::key(path)));
        Ok(example)
    }

    fn obey(&mut self, directive: &Directive, comment: usize, config: &Config) -> Result<()> {
        let folder = self.file.source.path.parent().unwrap_or(Path::new("/")).to_owned();
        let known = |condition: &Condition| {
            condition
                .targets
                .iter()
                .flatten()
                .try_for_each(|name| config.find_target(name).map(drop))
                .map(|()| condition.clone())
        };
        match directive {
            Directive::Flags(words, condition) => {
                self.flags.push((flags::untrusted(words, &folder)?, known(condition)?))
            }
            Directive::Targets(names) => {
                self.narrowing.push(known(&Condition { targets: Some(names.clone()), levels: None })?)
            }
            Directive::Levels(levels) => self.narrowing.push(Condition { targets: None, levels: Some(levels.clone()) }),
            Directive::Run(ending, condition) => self.runs.push((comment, *ending, known(condition)?)),
            Directive::With(names) => {
                for name in names {
                    ensure!(folder.join(name).is_file(), "there is no file `{name}` beside this one");
                    self.with.push(files::absolute(&folder.join(name)));
                }
            }
        }
        Ok(())
    }

    pub fn source(&self) -> &Source {
        &self.file.source
    }

    /// Those of these cells that its directives leave.
    pub fn cells(&self, targets: &[Name], levels: &[Level]) -> Vec<Cell> {
        let all = targets.iter().flat_map(|target| levels.iter().map(|&level| Cell { target: target.clone(), level }));
        all.filter(|cell| self.narrowing.iter().all(|condition| condition.selects(cell))).collect()
    }

    pub fn flags_in(&self, cell: &Cell) -> impl Iterator<Item = &String> {
        self.flags.iter().filter(|(_, condition)| condition.selects(cell)).flat_map(|(flags, _)| flags)
    }

    /// The `run` directive that holds in a cell: the last one that selects it.
    pub fn run_in(&self, cell: &Cell) -> Option<(usize, Ending)> {
        self.runs
            .iter()
            .rfind(|(_, _, condition)| condition.selects(cell))
            .map(|(comment, ending, _)| (*comment, *ending))
    }
}
