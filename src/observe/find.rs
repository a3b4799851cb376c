//! Paths to examples: the programs to build.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::Example;
use crate::bind::Unread;
use crate::config::Config;
use crate::model::{Name, Problem, Skipped};
use crate::support::files;
use crate::syntax::{Annotated, Reading, Source};

/// What lies under the paths that the user named.
#[derive(Default)]
pub struct Found {
    pub examples: Vec<Example>,
    pub errors: Vec<Problem>,
    /// The unread comments of Markdown blocks that hold no claim, and so are not built.
    pub unread: Vec<Unread>,
    skipped: Vec<Skipped>,
}

impl Found {
    /// What was passed over. `read` are the files that went into some example, such as its headers.
    pub fn skipped(&self, read: &FxHashSet<Name>) -> Vec<Skipped> {
        self.skipped.iter().filter(|skipped| !read.contains(&skipped.file)).cloned().collect()
    }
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
pub fn find_examples(paths: &[PathBuf], with: &[PathBuf], config: &Config, reading: Reading) -> Found {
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
    Found { examples, errors, ..Found::default() }
}
