//! The files that a reader must save to build an example, and what to call them.

use std::path::{Path, PathBuf};

use super::Book;
use crate::config::flags;
use crate::observe::{Example, Survey};
use crate::support::files;
use crate::support::groups::distinct;
use crate::syntax::{LARGEST_SOURCE_MIB, has_extension};

const INCLUDE_OPTIONS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];
/// What lies here, such as a C library's headers, a reader would install in the same place.
const INSTALLED: [&str; 2] = ["/usr", "/opt"];

/// One example as a reader would build it, in one folder.
pub struct Recipe<'a> {
    pub book: &'a Book<'a>,
    pub example: &'a Example,
    pub survey: &'a Survey,
    /// The reader's folder stands for this one.
    base: PathBuf,
    /// Folders of headers that lie outside the project. Each is known by its last name.
    foreign: Vec<PathBuf>,
    /// What the build reads beside the checked C: linker scripts, assembly, and headers of an `-isystem` folder.
    pub other_files: Vec<(PathBuf, String)>,
}

impl<'a> Recipe<'a> {
    pub fn new(book: &'a Book<'a>, example: &'a Example, survey: &'a Survey) -> Self {
        let own = example.source().path.parent().unwrap_or(Path::new("/"));
        let project = if own.starts_with(book.root) { book.root } else { own };
        let flags: Vec<String> = survey.cells.iter().flat_map(|cell| book.flags_in(example, cell)).collect();
        let folders = INCLUDE_OPTIONS.iter().flat_map(|option| flags::values_of(&flags, option)).map(PathBuf::from);
        let (inside, foreign): (Vec<_>, Vec<_>) =
            distinct(folders).into_iter().partition(|folder| folder.starts_with(project));
        let headers = survey.observations.iter().flat_map(|observation| &observation.system_headers);
        let headers = headers.map(|key| PathBuf::from(key.as_str()));
        let own_headers = headers.filter(|path| path.starts_with(project) || !is_in_installed_folder(path));
        let other_files = other_files(example, &flags, own_headers);
        let paths = survey.files.iter().map(|file| files::normalize(&file.source.path));
        let is_named =
            |path: &PathBuf| example.with.contains(path) || flags::named_files(&flags).any(|named| named == *path);
        // `#include "../common.h"` must still find its header.
        let is_included = |path: &PathBuf| !is_named(path) && !foreign.iter().any(|folder| path.starts_with(folder));
        let paths = paths.filter(|path| path.starts_with(project) || is_included(path));
        let paths =
            paths.chain(other_files.iter().map(|(path, _)| path.clone()).filter(|path| path.starts_with(project)));
        let mut base = own.to_owned();
        for path in paths.chain(inside) {
            while !path.starts_with(&base) && base.pop() {}
        }
        Self { book, example, survey, base, foreign, other_files }
    }

    /// What the reader is to call a file or a folder.
    pub fn name_of(&self, path: &Path) -> String {
        let source = self.example.source();
        let path = match source.block_line {
            Some(_) if path == source.path => path.with_extension("c"),
            _ => files::normalize(path),
        };
        let foreign = self.foreign.iter().find(|folder| path.starts_with(folder)).and_then(|folder| folder.parent());
        match path.strip_prefix(&self.base).ok().or_else(|| path.strip_prefix(foreign?).ok()).map(Path::to_string_lossy)
        {
            Some(name) if name.is_empty() => ".".into(),
            Some(name) if name.starts_with(['-', '@']) => format!("./{name}"),
            Some(name) => name.into(),
            None => last_name(&path),
        }
    }

    /// Whether a path leads to a part of the toolchain, and to nothing that the page lists.
    pub fn is_installed(&self, path: &Path) -> bool {
        let sources = self.survey.files.iter().map(|file| &file.source.path);
        let mut listed = sources.chain(self.other_files.iter().map(|(path, _)| path));
        is_in_installed_folder(path) && !path.starts_with(&self.base) && !listed.any(|file| file.starts_with(path))
    }
}

fn is_in_installed_folder(path: &Path) -> bool {
    INSTALLED.iter().any(|folder| path.starts_with(folder))
}

/// Each with its text. A script that the linker found along its own search path is not the user's.
fn other_files(example: &Example, flags: &[String], headers: impl Iterator<Item = PathBuf>) -> Vec<(PathBuf, String)> {
    let assembly = example.with.iter().filter(|path| has_extension(path, &["s", "S"])).cloned();
    let mut paths = distinct(headers.chain(assembly).chain(flags::linker_scripts(flags).map(Path::to_owned)));
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(path) = paths.get(next).cloned() {
        next += 1;
        let Ok(bytes) = files::read_text(&path, LARGEST_SOURCE_MIB) else { continue };
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let names = text.lines().filter_map(|line| line.trim().strip_prefix("INCLUDE "));
        let included = names.map(|name| files::normalize(&path.with_file_name(name.trim_matches([' ', '"', ';']))));
        let new: Vec<PathBuf> = distinct(included.filter(|path| !paths.contains(path)));
        paths.extend(new);
        found.push((path, text));
    }
    found
}

pub fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
