//! Every file whose content, or absence, a build depended on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::Surveyor;
use crate::config::flags;
use crate::model::Name;
use crate::support::groups::distinct;
use crate::syntax::{Annotated, Source};
use crate::toolchain::Build;

/// Words that make a build depend on the clock, or on files that the compiler does not list.
const UNTRACKED: [&str; 7] =
    ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "__has_embed", ".incbin", ".include"];

pub fn is_repeatable(source: &Source) -> bool {
    UNTRACKED.iter().all(|word| memmem::find(&source.code.text, word.as_bytes()).is_none())
}

/// The names that a header looks for with `__has_include`. `None` if it depends on something that cannot be watched.
pub type Probes = Option<Arc<[PathBuf]>>;

impl Surveyor<'_> {
    /// `read` is what the compiler lists, and `files` are the user's among those. `None` if there is no telling.
    pub(super) fn inputs_of_compilation(
        &self,
        build: &Build,
        read: &[PathBuf],
        files: &[Arc<Annotated>],
    ) -> Option<Vec<PathBuf>> {
        if build.flags.iter().any(|flag| flag.starts_with("-D") && UNTRACKED.iter().any(|word| flag.contains(word))) {
            return None;
        }
        let mut inputs = of_compilation(build, read, files);
        let users: FxHashSet<&Path> = files.iter().map(|file| file.source.path.as_path()).collect();
        let (system, named) = (&build.compiler.facts.include_folders, build.user_include_folders());
        let is_header = |path: &&PathBuf| {
            path.extension().is_none_or(|own| !["o", "a", "so", "gch"].iter().any(|binary| own == *binary))
        };
        for header in read.iter().filter(|path| !users.contains(path.as_path())).filter(is_header) {
            let probes = self.shared.probes.get(header.clone(), || probes_in(&std::fs::read(header).ok()?))?;
            for folder in system.iter().chain(&named).map(PathBuf::as_path).chain(header.parent()) {
                inputs.extend(probes.iter().map(|name| folder.join(name)));
            }
        }
        Some(inputs)
    }
}

/// The C library's headers use `__has_include`, so it cannot simply rule out the cache.
fn probes_in(text: &[u8]) -> Probes {
    if UNTRACKED
        .iter()
        .any(|word| !matches!(*word, "__has_include" | ".include") && memmem::find(text, word.as_bytes()).is_some())
    {
        return None;
    }
    let mut names = Vec::new();
    for at in memmem::find_iter(text, "__has_include") {
        let rest = &text[at + "__has_include".len()..];
        let rest = rest.strip_prefix(b"_next").unwrap_or(rest).trim_ascii_start();
        // Without brackets, it only asks whether the compiler has the operator.
        let Some(operand) = rest.strip_prefix(b"(") else { continue };
        match operand.trim_ascii_start() {
            [b'"' | b'<', name @ ..] => {
                let end = memchr::memchr2(b'"', b'>', name)?;
                names.push(PathBuf::from(std::str::from_utf8(&name[..end]).ok()?));
            }
            _ if text[..at].trim_ascii_end().ends_with(b"define") => {}
            _ => return None,
        }
    }
    Some(names.into())
}

/// The files that the compiler read, and the places where a new header would hide one of them.
fn of_compilation(build: &Build, read: &[PathBuf], files: &[Arc<Annotated>]) -> Vec<PathBuf> {
    let (system, users) = (&build.compiler.facts.include_folders, build.user_include_folders());
    let beside: Vec<&Path> = distinct(files.iter().filter_map(|file| file.source.path.parent()));
    let names_in = |folders: &[&Path]| -> Vec<&Path> {
        distinct(read.iter().flat_map(|path| folders.iter().filter_map(move |folder| path.strip_prefix(folder).ok())))
    };
    let all: Vec<&Path> = system.iter().chain(&users).map(PathBuf::as_path).chain(beside.iter().copied()).collect();
    let spelled: Option<Vec<&Vec<String>>> = files.iter().map(|file| file.source.quoted_includes.as_ref()).collect();
    let mut inputs = read.to_vec();
    // A system folder is watched as a whole; a user's changes too often for that.
    let subfolders = distinct(names_in(&all).into_iter().filter_map(Path::parent));
    inputs.extend(system.iter().flat_map(|folder| subfolders.iter().map(move |subfolder| folder.join(subfolder))));
    let quoted: Vec<&Path> =
        spelled.map_or_else(|| names_in(&all), |lists| lists.into_iter().flatten().map(Path::new).collect());
    let anywhere = if users.is_empty() { Vec::new() } else { names_in(&all) };
    let in_users = users.iter().flat_map(|folder| anywhere.iter().chain(&quoted).map(move |name| folder.join(name)));
    for path in in_users.chain(beside.iter().flat_map(|folder| quoted.iter().map(move |name| folder.join(name)))) {
        inputs.extend([PathBuf::from(format!("{}.gch", path.display())), path]);
    }
    inputs
        .extend(flags::named_files(&build.flags).chain(
            flags::values_of(&build.flags, "-L").chain(flags::values_of(&build.flags, "-B")).map(PathBuf::from),
        ));
    inputs
}

/// The names under which the cache watches these paths. `None` if one cannot be named as text.
pub fn names(paths: impl IntoIterator<Item = PathBuf>) -> Option<Vec<Name>> {
    paths.into_iter().map(|path| path.to_str().map(Name::from)).collect()
}
