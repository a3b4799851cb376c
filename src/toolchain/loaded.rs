//! The shared libraries that a tool loads. Most of clang is in those, and so is most of as and ld.

use std::path::{Path, PathBuf};

use super::compiler::{run_tool, search_path, tool};
use crate::cache::{Aspect, Cache, Input, Key};
use crate::support::groups::distinct;

const SEARCH_PATH: &str = "LD_LIBRARY_PATH";
const LOADER_INDEX: &str = "/etc/ld.so.cache";

/// The programs, and then their libraries.
pub fn with_libraries(programs: impl IntoIterator<Item = PathBuf>, cache: &Cache) -> Vec<PathBuf> {
    let programs = distinct(programs);
    if programs.is_empty() || !cache.is_kept() {
        return programs;
    }
    let searched = search_path(SEARCH_PATH);
    let key = Key::new("libraries").with((&programs, &searched)).finish();
    let libraries = cache.get(&key, None).map(|(libraries, _)| libraries).unwrap_or_else(|| {
        let Some(libraries) = ask_the_loader(&programs) else { return Vec::new() };
        let read = programs.iter().chain(&libraries).map(PathBuf::as_path).chain([Path::new(LOADER_INDEX)]);
        let mut inputs: Vec<Input> = read.flat_map(|path| Input::new(Aspect::Content, path)).collect();
        // Another library of the same name may come to hide one.
        for folder in
            distinct(libraries.iter().flat_map(|path| path.parent()).chain(searched.iter().map(PathBuf::as_path)))
        {
            let names = libraries.iter().flat_map(|path| path.file_name());
            inputs.extend(names.flat_map(|name| Input::new(Aspect::Presence, &folder.join(name))));
        }
        cache.put(&key, &libraries, &inputs, None);
        libraries
    });
    [programs, libraries].concat()
}

fn ask_the_loader(programs: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let mut command = tool("ldd", Path::new("/"));
    // The loader's `$ORIGIN` is the folder of the real file, and ldd would take that of a link to it.
    command.args(programs.iter().flat_map(|program| program.canonicalize()));
    // It fails if one of them is a script, and lists the others all the same.
    let output = run_tool(command).ok()?.output;
    let library = |line: &str| Some(PathBuf::from(line.split_once(" => ")?.1.rsplit_once(" (")?.0));
    Some(distinct(output.lines().filter_map(library)))
}
