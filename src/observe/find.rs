//! Paths to examples: the programs to build.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::Example;
use crate::bind::{Claims, Known, Unread, read_claims};
use crate::claim::Comment;
use crate::config::Config;
use crate::model::{Name, Problem, Skipped};
use crate::support::files;
use crate::syntax::{Annotated, Article, CPP_EXTENSIONS, PassedOver, Reading, Source, has_extension, is_cpp};

const MARKDOWN_EXTENSIONS: [&str; 2] = ["md", "markdown"];
/// C that is compiled only as a part of another file.
pub const HEADER_EXTENSIONS: [&str; 5] = ["h", "H", "inc", "inl", "def"];

/// What lies under the paths that the user named.
#[derive(Default)]
pub struct Found {
    pub examples: Vec<Example>,
    pub errors: Vec<Problem>,
    /// The unread comments of Markdown blocks that hold no claim, and so are not built.
    pub unread: Vec<Unread>,
    skipped: Vec<Skipped>,
    /// Each is skipped unless an example turns out to include it.
    headers: Vec<Skipped>,
}

impl Found {
    /// What was passed over. `read` are the files that went into some example, such as its headers.
    pub fn skipped(&self, read: &FxHashSet<Name>) -> Vec<Skipped> {
        let unused_headers = self.headers.iter().filter(|header| !read.contains(&header.file));
        self.skipped.iter().chain(unused_headers).cloned().collect()
    }
}

/// The files under some paths, sorted within each and with no repeats. Folders give those with the extensions.
pub fn walk(paths: &[PathBuf], extensions: &[&str]) -> (Vec<PathBuf>, Vec<Problem>) {
    walk_folders(paths, extensions, |_| ())
}

/// [`walk`], which also tells each folder that it searches.
pub fn walk_folders(
    paths: &[PathBuf],
    extensions: &[&str],
    mut on_folder: impl FnMut(&Path),
) -> (Vec<PathBuf>, Vec<Problem>) {
    let (mut found, mut errors, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let is_wanted = |path: &Path| has_extension(path, extensions);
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
                Ok(entry) if entry.file_type().is_dir() => on_folder(entry.path()),
                Ok(entry) if entry.depth() > 0 && !is_wanted(entry.path()) => {}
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

/// Those of the files that are read in a folder of examples.
pub fn source_extensions() -> Vec<&'static str> {
    [&["c"][..], &MARKDOWN_EXTENSIONS, &HEADER_EXTENSIONS, &CPP_EXTENSIONS].concat()
}

/// Whether a file's name says that it is Markdown.
pub fn is_markdown(path: &Path) -> bool {
    has_extension(path, &MARKDOWN_EXTENSIONS)
}

/// `with` are the files that the command line links into every example.
pub fn find_examples(paths: &[PathBuf], with: &[PathBuf], config: &Config, reading: Reading) -> Found {
    let named: FxHashSet<Name> = paths.iter().map(|path| files::key(path)).collect();
    let (paths, errors) = walk(paths, &source_extensions());
    let finder = Finder { with, config, reading };
    let parts: Vec<Found> = paths.par_iter().map(|path| finder.read(path, named.contains(&files::key(path)))).collect();
    let mut found = Found { errors, ..Found::default() };
    for part in parts {
        found.examples.extend(part.examples);
        found.errors.extend(part.errors);
        found.unread.extend(part.unread);
        found.skipped.extend(part.skipped);
        found.headers.extend(part.headers);
    }
    settle_linked_files(&mut found.examples);
    found
}

/// A file that another links in is an example of its own only if it has claims, which are then checked there.
fn settle_linked_files(examples: &mut Vec<Example>) {
    let companions: FxHashSet<Name> =
        examples.iter().flat_map(|example| &example.with).map(|path| files::key(path)).collect();
    examples.retain(|example| example.file.has_claims() || !companions.contains(&example.file.source.key));
    let own: FxHashSet<Name> = examples.iter().map(|example| example.file.source.key.clone()).collect();
    for example in examples {
        example.checked_elsewhere =
            example.with.iter().map(|path| files::key(path)).filter(|key| own.contains(key)).collect();
    }
}

struct Finder<'a> {
    with: &'a [PathBuf],
    config: &'a Config,
    reading: Reading,
}

impl Finder<'_> {
    /// `is_named` says that the user gave the file itself, and not its folder.
    fn read(&self, path: &Path, is_named: bool) -> Found {
        let mut found = Found::default();
        let result = if is_markdown(path) {
            self.read_article(path, &mut found)
        } else if is_cpp(path) && is_named {
            Err(anyhow!("{} is C++, which varplace cannot check yet", files::shown(path)))
        } else if !is_named && !has_extension(path, &["c"]) {
            self.read_bystander(path, &mut found);
            Ok(())
        } else {
            self.annotated(path).map(|file| self.add_example(file, &mut found))
        };
        found.errors.extend(result.err().map(|error| Problem::from(error).in_file(&files::key(path))));
        found
    }

    fn annotated(&self, path: &Path) -> Result<Annotated> {
        Annotated::new(Source::read(path, self.reading.encoding)?, self.reading)
    }

    fn add_example(&self, file: Annotated, found: &mut Found) {
        match Example::new(Arc::new(file), self.with, self.config) {
            Ok(example) => found.examples.push(example),
            Err(problem) => found.errors.push(problem),
        }
    }

    /// A header or a C++ file in a folder. It is not compiled, but its claims must not go unnoticed.
    fn read_bystander(&self, path: &Path, found: &mut Found) {
        let file = match self.annotated(path) {
            Ok(file) => Arc::new(file),
            Err(error) => {
                return found.headers.push(Skipped { file: files::key(path), line: 1, reason: format!("{error:#}") });
            }
        };
        if !is_cpp(path) {
            return found.headers.extend(self.skip(&file, "no file that was built includes it".into()));
        }
        let errors = read_claims(std::slice::from_ref(&file), &[], &Known::from_config(self.config)).errors;
        if errors.is_empty() {
            found.headers.extend(self.skip(&file, "it is C++, which varplace cannot check yet".into()));
        }
        found.errors.extend(errors);
    }

    fn read_article(&self, path: &Path, found: &mut Found) -> Result<()> {
        let article = Article::read(path, self.reading)?;
        let blocks = article.blocks.into_iter().map(|block| Annotated::new(block, self.reading));
        for block in blocks.collect::<Result<Vec<_>>>()? {
            // A directive may bring the linker script that makes `in RAM` a claim.
            let has_directive = block.marks.iter().any(|mark| matches!(mark.meaning, Comment::Directive(_)));
            if block.has_claims() || has_directive && block.marks.iter().any(|mark| mark.claim().is_some()) {
                self.add_example(block, found);
            } else {
                let Claims { unread, not_built, without_build, .. } =
                    read_claims(&[Arc::new(block)], &[], &Known::from_config(self.config));
                let reason = "a region alone does not get a block built; start the comment with `varplace:`";
                let regions = without_build.into_iter().map(|comment| Unread { reason: reason.into(), ..comment });
                found.unread.extend(unread.into_iter().chain(not_built).chain(regions));
            }
        }
        for (source, why) in article.others {
            let block = Annotated::new(source, self.reading)?;
            // Other languages have comments about their own stacks and sections.
            if block.has_claims() || why.may_be_c() {
                found.skipped.extend(self.skip(&block, describe(&why)));
            }
        }
        Ok(())
    }

    /// Points at the first comment that is lost with a file, if there is one.
    fn skip(&self, file: &Annotated, reason: String) -> Option<Skipped> {
        let line = Known::from_config(self.config).first_line_that_counts(file)?;
        Some(Skipped { file: file.source.key.clone(), line, reason })
    }
}

fn describe(why: &PassedOver) -> String {
    match why {
        PassedOver::Untagged => "its fence names no language; mark it `c`".into(),
        PassedOver::Language(language) => format!("its fence is marked `{language}`, not `c`"),
        PassedOver::Ignored => "its fence is marked `ignore`".into(),
        PassedOver::Indented => "its block is indented; put it in a fence marked `c`, at the margin".into(),
        PassedOver::Inline => "it is inline code; put it in a fence marked `c`".into(),
        PassedOver::NoBlock => {
            "plain Markdown sees no code block here; put it in a fence marked `c`, at the margin".into()
        }
    }
}
