//! The files on which the result of a `verify` depends, whether they exist or not.
//!
//! A build that fails does not say what it read, so this goes by the options and the sources too. A file too many
//! costs only a check.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cli::options::{Building, OwnImage};
use crate::cli::session::Session;
use crate::config::{FILE_NAME, find_root, flags};
use crate::model::Problem;
use crate::observe::{Example, HEADER_EXTENSIONS, maps_beside, source_extensions, walk_folders};
use crate::report::verify::Report;
use crate::support::files::{self, WORKING_FOLDER};
use crate::syntax::{Source, has_extension};

/// A linker script may include others, and `-l` finds a library.
const LINKED_EXTENSIONS: [&str; 4] = ["ld", "lds", "x", "a"];
const INCLUDE_OPTIONS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];

#[derive(Clone, Default)]
pub struct Inputs {
    pub has_image: bool,
    /// Each may include the headers and scripts beside it, so those count too.
    sources: BTreeSet<PathBuf>,
    others: BTreeSet<PathBuf>,
    /// Searched for sources, scripts and snapshots.
    trees: BTreeSet<PathBuf>,
    /// Searched for headers, scripts and libraries.
    search_path: BTreeSet<PathBuf>,
    /// The same, without their subfolders.
    library_path: BTreeSet<PathBuf>,
}

/// The inputs as they now stand.
#[derive(Default)]
pub struct Listing {
    pub files: BTreeSet<PathBuf>,
    /// Those in which one of the files can change or appear.
    pub folders: BTreeSet<PathBuf>,
}

impl Inputs {
    /// What the command line names.
    pub fn named(paths: &[PathBuf], image: &OwnImage, building: &Building) -> Self {
        let mut inputs = Self { has_image: image.elf.is_some(), ..Self::default() };
        inputs.add_paths(paths);
        inputs.sources.extend(building.with.iter().map(|path| files::absolute(path)));
        let maps = image.elf.iter().flat_map(|elf| maps_beside(elf)).chain(image.map.clone());
        let words = building.flags.iter().flat_map(|flags| flags::split(flags).unwrap_or_default());
        let flag_files = words.filter_map(|word| Some(PathBuf::from(word.strip_prefix('@')?)));
        inputs.others.extend(maps.chain(image.elf.clone()).chain(flag_files).map(|path| files::absolute(&path)));
        // A nearer one would take over.
        let folders =
            WORKING_FOLDER.ancestors().take_while(|folder| folder.starts_with(find_root().unwrap_or(&WORKING_FOLDER)));
        inputs.others.extend(folders.map(|folder| folder.join(FILE_NAME)));
        inputs
    }

    fn add_paths(&mut self, paths: &[PathBuf]) {
        self.trees.extend(paths.iter().map(|path| files::absolute(path)));
        self.sources.extend(paths.iter().filter(|path| !path.is_dir()).map(|path| files::absolute(path)));
    }

    /// For a configuration that cannot be read, as it may name a file that is yet to be written.
    pub fn add_project(&mut self) {
        self.search_path.extend(find_root().map(PathBuf::from));
    }

    pub fn add_session(&mut self, session: &Session, checks_corpus: bool) {
        let config = &session.config;
        self.add_paths(if checks_corpus { &config.corpus } else { &[] });
        self.trees.extend(config.snapshots.clone());
        self.add_flags(&session.flags);
        for target in config.known_targets.iter().filter(|target| session.targets.contains(&target.name)) {
            self.add_flags(&target.flags);
        }
    }

    pub fn add_examples(&mut self, examples: &[Example]) {
        for example in examples {
            self.sources.extend(example.with.iter().chain([&example.source().path]).cloned());
            self.add_flags(&example.all_flags().cloned().collect::<Vec<_>>());
        }
    }

    fn add_flags(&mut self, words: &[String]) {
        self.sources.extend(flags::named_files(words));
        let folders = INCLUDE_OPTIONS.into_iter().flat_map(|option| flags::values_of(words, option));
        self.search_path.extend(folders.map(PathBuf::from));
        self.library_path.extend(flags::values_of(words, "-L").map(PathBuf::from));
    }

    pub fn add_missing(&mut self, errors: &[Problem]) {
        self.others.extend(errors.iter().filter_map(|error| error.missing.as_deref()).cloned());
    }

    /// The `@file`s of the configuration. It need not be valid: one of them may be what it lacks.
    pub(super) fn follow_flag_files(&mut self) {
        let Some(root) = find_root() else { return };
        let text = files::read_text(&root.join(FILE_NAME), 16).unwrap_or_default();
        let mut pending = Vec::from_iter(toml::from_slice(&text).map(toml::Value::Table));
        while let Some(value) = pending.pop() {
            match value {
                toml::Value::Table(table) => pending.extend(table.into_iter().map(|(_, value)| value)),
                toml::Value::Array(values) => pending.extend(values),
                toml::Value::String(text) => {
                    self.others.extend(text.strip_prefix('@').map(|name| files::absolute(&root.join(name))))
                }
                _ => {}
            }
        }
    }

    pub fn add_report(&mut self, report: &Report) {
        for checked in &report.results {
            let troubled = checked.errors.iter().filter_map(|error| error.file.as_ref());
            let all = checked.files.iter().chain(troubled).chain(checked.skipped.iter().map(|skipped| &skipped.file));
            self.sources.extend(all.map(|file| PathBuf::from(file.as_str())).filter(|path| path.is_absolute()));
        }
    }

    /// Adds what `#include "..."` names, which may be missing, or too broken for the compiler to list.
    pub(super) fn follow_includes(&mut self) {
        let is_c = |path: &PathBuf| has_extension(path, &["c"]) || has_extension(path, &HEADER_EXTENSIONS);
        let mut pending: Vec<PathBuf> = self.sources.iter().cloned().collect();
        while let Some(path) = pending.pop() {
            let source =
                Some(&path).filter(|path| is_c(path)).and_then(|path| Source::read(path, encoding_rs::UTF_8).ok());
            for name in source.and_then(|source| source.quoted_includes).unwrap_or_default() {
                let included = files::absolute(&path.with_file_name(name));
                if self.sources.insert(included.clone()) {
                    pending.push(included);
                }
            }
        }
    }

    pub(super) fn list(&self) -> Listing {
        let included = [&HEADER_EXTENSIONS[..], &LINKED_EXTENSIONS].concat();
        let any = [&source_extensions()[..], &LINKED_EXTENSIONS, &["snap"]].concat();
        let Listing { mut files, mut folders } = Listing::default();
        for (roots, extensions) in [(&self.trees, &any), (&self.search_path, &included)] {
            let roots: Vec<PathBuf> = roots.iter().cloned().collect();
            files.extend(walk_folders(&roots, extensions, |folder| folders.extend([folder.into()])).0);
            files.extend(roots);
        }
        let parents = self.sources.iter().filter_map(|source| source.parent());
        for folder in parents.chain(self.library_path.iter().map(PathBuf::as_path)).collect::<BTreeSet<_>>() {
            folders.extend(folder.is_dir().then(|| folder.into()));
            let beside = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            files.extend(beside.filter(|path| has_extension(path, &included) && !is_hidden(path)));
        }
        files.extend(self.sources.iter().chain(&self.others).cloned());
        // A link changes with its target, and a file in a missing folder starts as a change further up.
        let targets: Vec<PathBuf> =
            files.iter().filter(|path| path.is_symlink()).flat_map(|path| path.canonicalize()).collect();
        for parent in files.iter().chain(&targets).filter_map(|path| path.parent()).collect::<BTreeSet<_>>() {
            folders.extend(parent.ancestors().find(|folder| folder.is_dir()).map(PathBuf::from));
        }
        Listing { files, folders }
    }
}

/// As are the lock files of Emacs, such as `.#config.h`.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
