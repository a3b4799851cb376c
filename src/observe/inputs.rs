//! Every file whose content, or absence, a build depended on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::flags;
use crate::model::Name;
use crate::support::groups::distinct;
use crate::syntax::{Annotated, Source};
use crate::toolchain::Build;

/// Words that make a build depend on the clock, or on files that the compiler does not list.
const UNTRACKED: [&str; 7] =
    ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "__has_embed", ".incbin", ".include"];

pub fn is_repeatable(source: &Source) -> bool {
    UNTRACKED.iter().all(|word| memchr::memmem::find(&source.code.text, word.as_bytes()).is_none())
}

/// The files that the compiler read, and the places where a new header would hide one of them.
pub fn of_compilation(build: &Build, read: &[PathBuf], files: &[Arc<Annotated>]) -> Vec<PathBuf> {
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
