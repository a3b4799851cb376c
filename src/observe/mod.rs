//! Examples and cells through all the steps, to observations. Parallel, and cached.

mod again;
mod cell;
mod example;
mod failures;
mod find;
mod given;
mod levels;
mod pointers;
mod read;
mod runs;
mod salvage;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use example::Example;
pub use find::{Found, HEADER_EXTENSIONS, find_examples, is_markdown, source_extensions, walk_folders};
pub use given::{GivenImage, maps_beside, survey_image};

use crate::bind::Known;
use crate::cache::{self, Cache, Key, Trail};
use crate::config::Config;
use crate::model::{Cell, Level, Name, Observation, Problem, Skipped};
use crate::probe::Runtimes;
use crate::support::groups::{distinct, group_by};
use crate::support::memo::Memo;
use crate::support::{files, interrupt};
use crate::syntax::{Annotated, Reading, Source};
use crate::toolchain::{Compiler, Machine};

/// What to find out beyond what the claims ask.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wants {
    /// Every string and every static pointer's pointee.
    pub everything: bool,
    /// Programs may run where a claim needs it.
    pub runs_for_claims: bool,
    /// Link fully, and account for every byte.
    pub account: bool,
    /// Run the program for its peaks and its memory map.
    pub process: bool,
    /// The order of the stack, which heap block is which, and how to link by hand.
    pub book: bool,
}

pub struct Surveyor<'a> {
    pub config: &'a Config,
    pub compilers: &'a [Compiler],
    pub levels: &'a [Level],
    /// From the command line.
    pub flags: &'a [String],
    pub reading: Reading,
    pub wants: Wants,
    pub time_limit: Duration,
    /// `--unconfined`: programs run with all the user's rights.
    pub is_unconfined: bool,
    pub cache: &'a Cache,
    /// Told how many more cells are done.
    pub progress: &'a (dyn Fn(usize) + Sync),
    pub shared: Shared,
}

/// Work that examples have in common.
#[derive(Default)]
pub struct Shared {
    headers: Memo<PathBuf, Result<Arc<Annotated>, Problem>>,
    keys: Memo<PathBuf, Name>,
    runtimes: Runtimes,
}

/// All that is known of one example, or of the user's image.
#[derive(Default)]
pub struct Survey {
    /// The example itself, then the user's other files that went into it.
    pub files: Vec<Arc<Annotated>>,
    /// Those that were asked for. One that could not be built has no observation.
    pub cells: Vec<Cell>,
    pub observations: Vec<Observation>,
    pub errors: Vec<Problem>,
    pub skipped: Vec<Skipped>,
    /// The line of the example that the compiler's first error names, with the error.
    pub refusal: Option<(u32, String)>,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    /// Each with its key.
    other_files: Vec<(PathBuf, Name)>,
    observations: std::borrow::Cow<'a, [Observation]>,
}

impl Known {
    pub fn from_config(config: &Config) -> Self {
        Self {
            targets: config.known_targets.iter().map(|target| target.name.clone()).collect(),
            regions: config.memory.region_names().collect(),
        }
    }
}

impl Surveyor<'_> {
    pub fn cells_of(&self, example: &Example) -> Vec<Cell> {
        let cells = self.compilers.iter().flat_map(|compiler| self.levels.iter().map(|&level| compiler.cell(level)));
        cells.filter(|cell| example.has_cell(cell)).collect()
    }

    pub fn survey(&self, example: &Example) -> Survey {
        let cells = self.cells_of(example);
        let mut survey = Survey { files: vec![example.file.clone()], cells, ..Survey::default() };
        if survey.cells.is_empty() {
            return survey;
        }
        let key = self.key(example, &survey.cells);
        let load = |(path, key): &(PathBuf, Name)| self.load(path).ok().filter(|file| file.source.key == *key);
        if let Some((stored, _)) = self.cache.get::<Stored>(&key, None)
            && let Some(others) = stored.other_files.iter().map(load).collect::<Option<Vec<_>>>()
        {
            survey.files.extend(others);
            survey.observations = stored.observations.into_owned();
            (self.progress)(survey.cells.len());
        } else if let Err(problem) = self.build(example, &key, &mut survey) {
            survey.errors.push(problem.in_file(&example.source().key));
        }
        survey.refusal = failures::first_refusal(&survey.errors, example.source());
        failures::skip_if_tried(&mut survey, example.source());
        survey
    }

    fn key(&self, example: &Example, cells: &[Cell]) -> cache::Digest {
        let source = example.source();
        let emulator = self.wants.runs_for_claims.then(Machine::emulator_path).flatten();
        let trail = Trail::new(self.cache);
        let toolchain = |cell| self.build_for(example, cell, Path::new(""), &trail).toolchain_identity();
        let flags: Vec<_> = self.compilers.iter().map(|compiler| &compiler.target.flags).collect();
        Key::new("survey")
            .with((&source.path, &source.key, source.block_line, &example.with, &example.checked_elsewhere, cells))
            .with_bytes(&source.code.text)
            .with_bytes(cells.iter().map(toolchain).collect::<Vec<_>>().as_flattened())
            .with((
                (flags, self.flags),
                self.reading,
                self.wants,
                (self.time_limit, self.is_confined(example), Machine::circumstances()),
                &self.config.root,
                (&self.config.memory, self.config.rules.iter().map(|rule| &rule.claim).collect::<Vec<_>>()),
                self.config.target_names(),
            ))
            .with(emulator)
            .finish()
    }

    fn build(&self, example: &Example, key: &cache::Digest, survey: &mut Survey) -> Result<(), Problem> {
        let scratch = interrupt::scratch_folder()?;
        let trail = Trail::new(self.cache);
        let source = example.source();
        let mut units = [std::slice::from_ref(&source.path), &example.with].concat();
        if source.block_line.is_some() {
            units[0] = scratch.path().join(source.path.with_extension("c").file_name().unwrap_or_default());
            std::fs::write(&units[0], source.relocated(&source.code.text))?;
        }
        let observe = |cell| self.observe(example, &units, cell, &trail);
        let results: Vec<_> = survey.cells.par_iter().map(observe).inspect(|_| (self.progress)(1)).collect();
        let (mut built, mut failures) = (Vec::new(), Vec::new());
        for (cell, result) in survey.cells.iter().zip(results) {
            match result {
                Ok(one) => built.push(one),
                Err(problem) => failures.push((problem, cell)),
            }
        }
        survey.errors = failures::merge(failures, &survey.cells, source);
        survey.files.extend(distinct_files(built.iter().flat_map(|built| &built.files[1..])));
        levels::share(&mut built);
        self.watch_pointers(example, &survey.files, &mut built, &trail);
        survey.observations = built.into_iter().map(|built| built.observation).collect();
        // The hash in the key is of the text that was read, which the compiler read again later.
        let is_as_read = |file: &Arc<Annotated>| {
            file.source.block_line.is_some()
                || std::fs::read(&file.source.path).is_ok_and(|text| text == file.source.code.text)
        };
        if let Some(inputs) =
            trail.into_inputs().filter(|_| survey.errors.is_empty() && survey.files.iter().all(is_as_read))
        {
            let others = survey.files[1..].iter().map(|file| (file.source.path.clone(), file.source.key.clone()));
            let stored = Stored { other_files: others.collect(), observations: (&survey.observations).into() };
            self.cache.put(key, &stored, &inputs, None);
        }
        Ok(())
    }

    /// A header or a linked file.
    fn load(&self, path: &Path) -> Result<Arc<Annotated>, Problem> {
        self.shared.headers.get(path.into(), || {
            Ok(Arc::new(Annotated::new(Source::read(path, self.reading.encoding)?, self.reading)?))
        })
    }

    fn key_of(&self, path: &Path) -> Name {
        self.shared.keys.get(path.into(), || files::key(path))
    }
}

impl Survey {
    /// The files whose claims belong to this example.
    pub fn checked_files(files: &[Arc<Annotated>], example: Option<&Example>) -> Vec<Arc<Annotated>> {
        let is_elsewhere = |file: &&Arc<Annotated>| {
            example.is_some_and(|example| example.checked_elsewhere.contains(&file.source.key))
        };
        files.iter().filter(|file| !is_elsewhere(file)).cloned().collect()
    }

    /// The observations' warnings and those that `more` finds, each once, with the cells that have it.
    pub fn warnings(&self, more: impl Fn(&Observation) -> Vec<Problem>, file: Option<&Name>) -> Vec<Problem> {
        let all = self.built_cells();
        let of = |observation: &Observation| distinct(observation.warnings.iter().cloned().chain(more(observation)));
        let keyed = self
            .observations
            .iter()
            .flat_map(|observation| of(observation).into_iter().map(|warning| (warning, observation.cell.as_ref())));
        let merge = |(warning, cells): (Problem, Vec<Option<&Cell>>)| {
            let cells = failures::only_in(&cells.into_iter().flatten().collect::<Vec<_>>(), &all);
            Problem { message: warning.message + &cells, file: warning.file.or(file.cloned()), ..warning }
        };
        group_by(keyed).into_iter().map(merge).collect()
    }

    /// The cells that were built.
    pub fn built_cells(&self) -> Vec<Cell> {
        self.observations.iter().filter_map(|observation| observation.cell.clone()).collect()
    }
}

fn distinct_files<'a>(files: impl Iterator<Item = &'a Arc<Annotated>>) -> Vec<Arc<Annotated>> {
    group_by(files.map(|file| (&file.source.key, file))).into_iter().map(|(_, same)| same[0].clone()).collect()
}
