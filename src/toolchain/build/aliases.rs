//! Flags as the tools are given them, with an [alias] in place of the project's folder.

use std::path::Path;

use crate::support::alias::{self, PROJECT};
use crate::toolchain::compiler::search_path;

/// Each takes a path, in the same word or the next. Other paths stay real, which ties a build to its checkout:
/// gcc gives system headers by their real paths, and a program keeps the path of a library that it names.
const PATH_OPTIONS: [&str; 9] =
    ["-I", "-iquote", "-include", "-imacros", "-T", "-L", "-Wl,-T,", "-Wl,-T", "-Wl,--script="];
const MACRO_MAP: &str = "-fmacro-prefix-map=";

pub fn with_aliases(flags: &[String]) -> Vec<String> {
    let spelled = |path: &str| alias::of(Path::new(path)).to_string_lossy().into_owned();
    let mut result = Vec::new();
    for (previous, flag) in std::iter::once("").chain(flags.iter().map(String::as_str)).zip(flags) {
        let joined = PATH_OPTIONS.iter().find_map(|option| Some((option, flag.strip_prefix(option)?)));
        result.push(match joined {
            _ if PATH_OPTIONS.contains(&previous) => spelled(flag),
            Some((option, path)) => format!("{option}{}", spelled(path)),
            None => flag.clone(),
        });
        result.extend(map_for_alias(flag));
    }
    result
}

/// What does for the alias what a user's `-fmacro-prefix-map` does for the real paths.
fn map_for_alias(flag: &str) -> Option<String> {
    let (old, new) = flag.strip_prefix(MACRO_MAP)?.split_once('=')?;
    let project = alias::project_folder().join("");
    let project = project.to_str()?;
    match project.strip_prefix(old) {
        Some(rest) => Some(format!("{MACRO_MAP}{PROJECT}/={new}{rest}")),
        None => Some(format!("{MACRO_MAP}{PROJECT}/{}={new}", old.strip_prefix(project)?)),
    }
}

/// Makes `__FILE__` relative to the project, so that its length does not depend on the machine.
/// `flags` are those of [`with_aliases`].
pub fn relative_file_macro(flags: &[String]) -> Vec<String> {
    let project = alias::project_folder();
    let real = project.to_string_lossy();
    let mut searched = ["CPATH", "C_INCLUDE_PATH"].into_iter().flat_map(search_path);
    let has_real_paths =
        flags.iter().any(|flag| flag.contains(&*real)) || searched.any(|folder| folder.starts_with(&project));
    let folders = [Some(PROJECT), (has_real_paths && !real.contains('=')).then_some(&*real)];
    folders.into_iter().flatten().map(|folder| format!("{MACRO_MAP}{folder}/=")).collect()
}
