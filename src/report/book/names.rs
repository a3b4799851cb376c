//! The order of files, and the names and titles that their paths give to pages.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::support::files::WORKING_FOLDER;
use crate::support::words::join;

/// At four bytes each, these still fit in a file name.
const LONGEST_SLUG: usize = 60;

/// Which root a file lies under, and a path for it that holds none of this machine's folders.
pub fn locate(path: &Path, roots: &[PathBuf]) -> (usize, PathBuf) {
    let index = roots.iter().position(|root| path.starts_with(root)).unwrap_or(0);
    let root = roots.get(index).filter(|root| path.starts_with(root)).map_or(path, PathBuf::as_path);
    let base = match root.parent() {
        _ if roots.len() == 1 && root != path => root,
        _ if root.starts_with(&*WORKING_FOLDER) => WORKING_FOLDER.as_path(),
        parent => parent.unwrap_or(root),
    };
    (index, path.strip_prefix(base).unwrap_or(path).into())
}

/// A sort key by which `2-b` comes before `10-a`.
pub fn natural(path: &Path) -> Vec<Vec<Vec<u8>>> {
    let padded = |run: &[u8]| match run[0].is_ascii_digit() {
        true => format!("{:0>20}", String::from_utf8_lossy(run)).into_bytes(),
        false => run.to_ascii_lowercase(),
    };
    let alike = |left: &u8, right: &u8| left.is_ascii_digit() == right.is_ascii_digit();
    path.iter().map(|name| name.as_encoded_bytes().chunk_by(alike).map(padded).collect()).collect()
}

/// `03-bare-metal/dma` to `Bare metal / Dma`.
pub fn folder_title(folder: &Path) -> String {
    let title = |name: &std::ffi::OsStr| {
        let name = name.to_string_lossy();
        let words = name.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['-', '_', ' ']);
        let words = words.filter(|words| !words.is_empty()).unwrap_or(&name).replace(['-', '_'], " ");
        let mut letters = words.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    join(folder.iter().map(title), " / ")
}

/// A file name that needs no escaping in a link, and is unique even where letter case is ignored.
pub fn unique_name(path: &Path, taken: &mut FxHashSet<String>) -> String {
    let letters: String = path.to_string_lossy().nfkd().filter(|&c| !is_combining_mark(c)).nfc().collect();
    let letters = letters.to_lowercase();
    let words = join(letters.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()), "-");
    let slug: String = if words.is_empty() { "page".into() } else { words.chars().take(LONGEST_SLUG).collect() };
    let mut name = format!("{slug}.html");
    let mut number = 1;
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{slug}-{number}.html");
    }
    name
}
