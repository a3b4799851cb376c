//! The files that a reader must save, and the commands that build them, without this machine's folders.

use std::path::{Path, PathBuf};

use super::Book;
use crate::config::flags;
use crate::model::{Cell, Kind, Observation};
use crate::observe::{Example, Survey};
use crate::support::files::{self, base_name};
use crate::support::groups::distinct;
use crate::support::words::{join, printable};
use crate::syntax::{LARGEST_SOURCE_MIB, has_extension};
use crate::toolchain::Compiler;

const INCLUDE_OPTIONS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];
/// What lies here, such as a C library's headers, a reader would install in the same place.
const INSTALLED: [&str; 2] = ["/usr", "/opt"];
const PROGRAM: &str = "program";
/// With more, the whole table of symbols is shorter to ask for.
const MOST_SYMBOLS: usize = 12;

/// One example as a reader would build it, in one folder.
pub struct Recipe<'a> {
    book: &'a Book<'a>,
    example: &'a Example,
    survey: &'a Survey,
    /// The reader's folder stands for this one.
    base: PathBuf,
    /// Folders of headers that lie outside the project. Each is known by its last name.
    foreign: Vec<PathBuf>,
    /// What the build reads beside the checked C: linker scripts, assembly, and headers of an `-isystem` folder.
    pub other_files: Vec<(PathBuf, String)>,
}

impl Book<'_> {
    /// What every example of a target is built with.
    pub(super) fn command(&self, compiler: &Compiler) -> String {
        let words = compiler.target.command.iter().chain(&compiler.target.flags).chain(self.flags);
        quoted(words.map(|word| with_paths(word, last_name)))
    }

    fn flags_in(&self, example: &Example, cell: &Cell) -> Vec<String> {
        let target = &self.compilers[self.target_number(cell)].target;
        target.flags.iter().chain(self.flags).chain(example.flags_in(cell)).cloned().collect()
    }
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
    fn is_installed(&self, path: &Path) -> bool {
        let sources = self.survey.files.iter().map(|file| &file.source.path);
        let mut listed = sources.chain(self.other_files.iter().map(|(path, _)| path));
        is_in_installed_folder(path) && !path.starts_with(&self.base) && !listed.any(|file| file.starts_with(path))
    }

    /// One that builds it, and one that reads the places back. The second value says that it is not linked.
    pub fn commands(&self, observation: &Observation, cell: &Cell) -> ([String; 2], bool) {
        let compiler = &self.book.compilers[self.book.target_number(cell)];
        let of_target = |other: &&Observation| other.cell.as_ref().is_some_and(|other| other.target == cell.target);
        let link_options =
            self.survey.observations.iter().find(of_target).and_then(|first| first.link_options.as_ref());
        let flags = self.book.flags_in(self.example, cell);
        let (libraries, options): (Vec<_>, Vec<_>) = flags.iter().partition(|flag| is_library(flag));
        let source = &self.example.source().path;
        let named = |word: &String| {
            with_paths(
                word,
                |path| if self.is_installed(path) { path.display().to_string() } else { self.name_of(path) },
            )
        };

        let mut words: Vec<String> = compiler.target.command.iter().map(|word| with_paths(word, last_name)).collect();
        words.extend(options.into_iter().map(named).chain(observation.dialect.iter().cloned()));
        words.push(format!("-{}", cell.level));
        let name = self.name_of(source);
        words.extend(match has_extension(Path::new(&name), &["c"]) {
            true => vec![name],
            false => ["-x", "c", &name, "-x", "none"].map(String::from).into(),
        });
        let output = if let Some(link_options) = link_options {
            words.extend(self.example.with.iter().map(|path| self.name_of(path)));
            words.extend(libraries.into_iter().map(named).chain(link_options.iter().cloned()));
            let folders = flags::linker_scripts(&flags).filter_map(Path::parent).filter(|folder| folder.is_absolute());
            let folders = folders.map(|folder| self.name_of(folder)).filter(|folder| folder != ".");
            words.extend(folders.map(|folder| format!("-L{folder}")));
            PROGRAM.into()
        } else {
            words.push("-c".into());
            format!("{PROGRAM}.o")
        };
        words.extend(["-o".into(), output.clone()]);
        ([quoted(words), read_back(compiler, &output, observation)], link_options.is_none())
    }
}

fn is_in_installed_folder(path: &Path) -> bool {
    INSTALLED.iter().any(|folder| path.starts_with(folder))
}

/// The linker looks into one only for what the files before it lack.
fn is_library(flag: &str) -> bool {
    flag.len() > 2 && flag.starts_with("-l") || !flag.starts_with('-') && flag.ends_with(".a")
}

fn read_back(compiler: &Compiler, output: &str, observation: &Observation) -> String {
    let program = compiler.target.command.last().map_or("", |program| base_name(program));
    let prefix = program.rfind("-gcc").map_or("", |end| &program[..=end]);
    let table = quoted([format!("{prefix}objdump"), "-t".into(), output.into()]);
    let has_symbol = |kind| matches!(kind, Kind::Variable | Kind::Function);
    let placed =
        observation.objects.iter().filter(|object| has_symbol(object.kind) && object.storage.place().is_section());
    match distinct(placed.map(|object| object.name.as_str())) {
        names if names.is_empty() || names.len() > MOST_SYMBOLS => table,
        names => format!("{table} | grep -wE {}", quoted([names.join("|").replace('$', "[$]")])),
    }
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

fn quoted(words: impl IntoIterator<Item = String>) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_+=,./:@%".contains(c));
    let quote = |word: String| match shlex::try_quote(&word) {
        Ok(quoted) if !is_plain(&word) => printable(&quoted).into_owned(),
        _ => word,
    };
    join(words.into_iter().map(quote), " ")
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Renames each path of this machine in a word. A slash that starts none stays, as in `-DHALF=1/2`.
fn with_paths(word: &str, rename: impl Fn(&Path) -> String) -> String {
    let is_local = |path: &str| Path::new(path).ancestors().any(|folder| folder.parent().is_some() && folder.exists());
    let renamed = |part: &str| match part.find('/').map(|slash| part.split_at(slash)) {
        Some((option, path)) if is_local(path) => format!("{option}{}", rename(Path::new(path))),
        _ => part.into(),
    };
    join(word.split(',').map(renamed), ",")
}
