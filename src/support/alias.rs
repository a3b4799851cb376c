//! The names under which the tools see the project's files and the copies that varplace makes.
//!
//! A build's folder has a symbolic link for each alias, so a compiler is given `varplace~project/src/a.c`. What it
//! makes then does not depend on where the checkout or the scratch folder lies, and the cache can serve any other.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::interrupt::{lock, scratch_folder_of};

/// Stands for the folder of `varplace.toml`, or without one, for the working folder.
pub const PROJECT: &str = "varplace~project";
/// Stands for the scratch folder that holds the file being compiled.
pub const COPIES: &str = "varplace~copies";

static PROJECT_FOLDER: Mutex<Option<PathBuf>> = Mutex::new(None);

pub fn set_project_folder(folder: &Path) {
    *lock(&PROJECT_FOLDER) = Some(folder.into());
}

pub fn project_folder() -> PathBuf {
    lock(&PROJECT_FOLDER).clone().unwrap_or_else(|| super::files::WORKING_FOLDER.clone())
}

/// How a tool is told of a path. One outside the project and the scratch folders stays as it is.
pub fn of(path: &Path) -> PathBuf {
    let (alias, folder) = match scratch_folder_of(path) {
        Some(folder) => (COPIES, folder),
        None => (PROJECT, project_folder()),
    };
    path.strip_prefix(folder).map_or_else(|_| path.into(), |rest| Path::new(alias).join(rest))
}

/// The path that a tool means. Debug information puts the build's folder before an alias, and that is dropped.
/// Without `copies`, a copy gets a path that is the same for every build, and that does not exist.
pub fn resolve<'a>(path: &'a Path, copies: Option<&Path>) -> Cow<'a, Path> {
    let mut rest = path.components();
    match rest.find(|part| part.as_os_str() == PROJECT || part.as_os_str() == COPIES) {
        None => path.into(),
        Some(alias) if alias.as_os_str() == PROJECT => project_folder().join(rest).into(),
        Some(_) => copies.map_or_else(|| Path::new("/").join(COPIES), PathBuf::from).join(rest).into(),
    }
}

/// A tool's message, with the real path of each of the project's files.
pub fn resolve_in(text: &str) -> String {
    let (alias, folder) = (format!("{PROJECT}/"), project_folder().join(""));
    let mut parts: Vec<&str> = text.split(&alias).collect();
    let last = parts.pop().unwrap_or_default();
    let without_build_folder = |part: &str| {
        let word = part.rsplit([' ', '\n', '`', '\'', '"', '(']).next().unwrap_or_default();
        let kept = if word.starts_with('/') && word.ends_with('/') { part.len() - word.len() } else { part.len() };
        format!("{}{}", &part[..kept], folder.display())
    };
    parts.into_iter().map(without_build_folder).collect::<String>() + last
}
