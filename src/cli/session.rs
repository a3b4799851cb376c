//! Options and varplace.toml, to what every command works with.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::options::Building;
use crate::bind::Known;
use crate::cache::Cache;
use crate::check::{Checker, Context};
use crate::config::{self, Config, Target, flags};
use crate::model::{ARM_TARGET, Level, Name};
use crate::observe::{self, Example, Found, GivenImage, Survey, Surveyor, Wants};
use crate::report::Problems;
use crate::support::alias;
use crate::support::files::{self, WORKING_FOLDER};
use crate::syntax::Reading;
use crate::toolchain::{Compiler, setup};

pub struct Session<'a> {
    options: &'a Building,
    pub config: Config,
    pub targets: Vec<Name>,
    /// The configured targets, before `--cc` changes them.
    pub usual_targets: Vec<Target>,
    pub levels: Vec<Level>,
    pub cache: Cache,
    pub flags: Vec<String>,
    with: Vec<PathBuf>,
}

/// The compilers that work.
pub struct Toolchains {
    pub compilers: Vec<Compiler>,
    /// The built-in targets that nobody asked for and that are not installed.
    pub left_out: Vec<Name>,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Building) -> Result<Self> {
        // A second session in one process keeps the first one's threads.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(options.jobs.map_or(0, usize::from)).build_global();
        let mut config = Config::find()?;
        alias::set_project_folder(&config.root);
        let usual_targets =
            config.known_targets.iter().filter(|target| config.targets.contains(&target.name)).cloned().collect();
        for (target, compiler) in &options.cc {
            config.target_mut(target)?.use_compiler(compiler, &WORKING_FOLDER)?;
        }
        let targets =
            if options.target.is_empty() { config.targets.clone() } else { config.require(&options.target)? };
        let levels =
            if options.level.is_empty() { config.levels.clone() } else { config::parse_levels(&options.level)? };
        let words = options.flags.iter().map(|words| flags::split(words)).collect::<Result<Vec<_>>>()?;
        for path in &options.with {
            ensure!(path.is_file(), "--with: there is no file {}", path.display());
        }
        let folder = options.cache_dir.clone().or_else(Cache::default_folder).filter(|_| !options.no_cache);
        Ok(Self {
            cache: Cache::new(folder.as_deref()),
            flags: flags::trusted(&words.concat(), &WORKING_FOLDER)?,
            with: options.with.iter().map(|path| files::absolute(path)).collect(),
            options,
            config,
            targets,
            usual_targets,
            levels,
        })
    }

    /// Each target, with its compiler or with why it does not work. `--setup` first installs what is missing.
    pub fn open_all(&self) -> Result<Vec<(&Target, Result<Compiler>)>> {
        let targets = self
            .targets
            .iter()
            .map(|name| Ok(&self.config.known_targets[self.config.find_target(name)?]))
            .collect::<Result<Vec<_>>>()?;
        let open = |cache: &Cache| {
            targets.par_iter().map(|&target| (target, Compiler::open(target, cache))).collect::<Vec<_>>()
        };
        if self.options.setup {
            let broken: Vec<&Target> = open(&Cache::new(None))
                .into_iter()
                .filter(|(_, compiler)| compiler.is_err())
                .map(|(target, _)| target)
                .collect();
            setup::install_for(
                &broken,
                self.targets
                    .iter()
                    .any(|name| name == ARM_TARGET || name.starts_with("thumb") && name.contains("-none-")),
            )?;
        }
        Ok(open(&self.cache))
    }

    /// A target that was named and does not work is an error, which does not stop the others.
    pub fn toolchains(&self, problems: &mut Problems) -> Result<Toolchains> {
        let mut toolchains = Toolchains { compilers: Vec::new(), left_out: Vec::new() };
        let mut unasked = Vec::new();
        for (target, compiler) in self.open_all()? {
            match compiler {
                Ok(compiler) => toolchains.compilers.push(compiler),
                Err(error) if target.is_required => problems.errors.push(error.into()),
                Err(error) => {
                    toolchains.left_out.push(target.name.clone());
                    unasked.push(error.into());
                }
            }
        }
        if toolchains.compilers.is_empty() {
            problems.errors.extend(unasked);
            return Err(problems.errors.pop().map_or(anyhow!("there is no target"), |last| anyhow!(last.message)));
        }
        Ok(toolchains)
    }

    pub fn reading(&self, firmware: bool) -> Reading {
        Reading { encoding: self.options.encoding, prose: self.options.prose && !firmware, firmware }
    }

    pub fn checker(&self, strict: bool) -> Checker<'_> {
        let image_target = if let [only] = &self.targets[..] { Some(only.clone()) } else { None };
        let configured = self
            .config
            .targets
            .iter()
            .flat_map(|target| self.config.levels.iter().map(|&level| (target.clone(), level)))
            .collect();
        let known = Known::from_config(&self.config);
        Checker {
            known,
            rules: &self.config.rules,
            calls: &self.config.calls,
            strict,
            prose: self.options.prose,
            image_target,
            configured,
            context: Context::NONE,
        }
    }

    /// The examples under these paths, or with none, those of the corpus.
    pub fn examples(&self, paths: &[PathBuf], problems: &mut Problems) -> Result<Vec<Example>> {
        Ok(self.find(paths, problems)?.examples)
    }

    pub fn find(&self, paths: &[PathBuf], problems: &mut Problems) -> Result<Found> {
        let paths = if paths.is_empty() { &self.config.corpus } else { paths };
        ensure!(!paths.is_empty(), "name a file or a folder, or set `corpus` in {}", config::FILE_NAME);
        let mut found = observe::find_examples(paths, &self.with, &self.config, self.reading(false));
        problems.errors.append(&mut found.errors);
        Ok(found)
    }

    pub fn surveyor<'b>(
        &'b self,
        compilers: &'b [Compiler],
        levels: &'b [Level],
        wants: Wants,
        progress: &'b (dyn Fn(usize) + Sync),
    ) -> Surveyor<'b> {
        Surveyor {
            config: &self.config,
            compilers,
            levels,
            flags: &self.flags,
            reading: self.reading(false),
            wants,
            time_limit: self.options.timeout,
            is_unconfined: self.options.unconfined,
            cache: &self.cache,
            progress,
            shared: Default::default(),
        }
    }

    /// Surveys the examples in parallel, and keeps only what `digest` makes of each, in their order.
    pub fn survey<T: Send>(
        &self,
        compilers: &[Compiler],
        examples: &[Example],
        wants: Wants,
        digest: impl Fn(usize, Survey) -> T + Sync,
    ) -> Vec<T> {
        // It draws only on a terminal.
        let bar = ProgressBar::new(0).with_style(
            ProgressStyle::with_template("{bar:40} {pos}/{len} builds").unwrap_or(ProgressStyle::default_bar()),
        );
        let progress = |cells| bar.inc(cells as u64);
        let surveyor = self.surveyor(compilers, &self.levels, wants, &progress);
        bar.set_length(examples.iter().map(|example| surveyor.cells_of(example).len() as u64).sum());
        let results = examples
            .par_iter()
            .with_max_len(1)
            .enumerate()
            .map(|(index, example)| digest(index, surveyor.survey(example)))
            .collect();
        bar.finish_and_clear();
        results
    }

    /// Surveys of every example, with their errors and warnings moved to `problems`.
    pub fn surveys(
        &self,
        compilers: &[Compiler],
        examples: &[Example],
        wants: Wants,
        problems: &mut Problems,
    ) -> Vec<Survey> {
        let mut surveys = self.survey(compilers, examples, wants, |_, survey| survey);
        for (survey, example) in surveys.iter_mut().zip(examples) {
            problems.take_from(survey, Some(&example.source().key));
        }
        surveys
    }

    /// What is asked of an image by default: its objects, with no sources beyond those that settle a doubt.
    pub fn given_image<'b>(&'b self, path: &'b Path, map: Option<&'b Path>, sources: &'b [PathBuf]) -> GivenImage<'b> {
        let level = if let [only] = self.levels[..] { Some(only) } else { None };
        GivenImage {
            path,
            map,
            sources,
            level,
            memory: &self.config.memory,
            reading: self.reading(true),
            wants_claims: false,
            wants_graph: false,
            wants_account: false,
        }
    }
}

impl Problems {
    pub(super) fn take_from(&mut self, survey: &mut Survey, file: Option<&Name>) {
        self.errors.append(&mut survey.errors);
        self.warnings.extend(survey.warnings(crate::check::layout_warnings, file));
    }

    /// The value, or else its default with the error noted, so that every format still gets its document.
    pub(super) fn attempt<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> T {
        work(self).unwrap_or_else(|error| {
            self.errors.push(error.into());
            T::default()
        })
    }
}
