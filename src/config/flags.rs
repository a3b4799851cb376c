//! Compiler flags, and the paths in them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::support::files;

const FOLDER_OPTIONS: [&str; 7] = ["-I", "-L", "-B", "-isystem", "-iquote", "-idirafter", "--sysroot"];
const FILE_OPTIONS: [&str; 3] = ["-T", "-include", "-imacros"];
const WORD_OPTIONS: [&str; 6] = ["-D", "-U", "-l", "-u", "-e", "--param"];

/// Flags from varplace.toml or the command line, whose relative paths start from `base`.
pub fn trusted(flags: &[String], base: &Path) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for flag in flags {
        match flag.strip_prefix('@') {
            Some(file) => expanded.extend(split(&String::from_utf8_lossy(&files::read_text(&base.join(file), 16)?))?),
            None => expanded.push(flag.clone()),
        }
    }
    anchor(&expanded, base, true)
}

pub fn split(flags: &str) -> Result<Vec<String>> {
    shlex::split(flags).with_context(|| format!("a quotation mark is not closed in `{flags}`"))
}

/// Makes paths absolute, as compilers run in a scratch folder.
pub(super) fn anchor(flags: &[String], base: &Path, may_name_code: bool) -> Result<Vec<String>> {
    let absolute = |path: &str| {
        files::normalize(&base.join(path)).to_string_lossy().into_owned() + if path.ends_with('/') { "/" } else { "" }
    };
    let if_it_exists =
        |path: &str| if !path.is_empty() && base.join(path).is_file() { absolute(path) } else { path.into() };
    let word = |previous: &str, word: &str| {
        let joined = |options: &[&str]| {
            options
                .iter()
                .find(|option| word.len() > option.len() && word.starts_with(**option))
                .map(|option| word.split_at(option.len()))
        };
        match (word.split_once('='), joined(&FOLDER_OPTIONS), joined(&FILE_OPTIONS)) {
            _ if FOLDER_OPTIONS.contains(&previous) => absolute(word),
            _ if WORD_OPTIONS.contains(&previous) || word.starts_with("-D") => word.into(),
            _ if !word.starts_with('-') => if_it_exists(word),
            (Some(("--sysroot", path)), ..) => format!("--sysroot={}", absolute(path)),
            (Some((option, path)), ..) if may_name_code || option == "--script" => {
                format!("{option}={}", if_it_exists(path))
            }
            (_, Some((option, path)), _) if !word.starts_with("-Bs") && !word.starts_with("-Bd") => {
                format!("{option}{}", absolute(path))
            }
            (_, _, Some((option, path))) => format!("{option}{}", if_it_exists(path)),
            _ => word.into(),
        }
    };
    let mut anchored = Vec::new();
    for (previous, flag) in std::iter::once("").chain(flags.iter().map(String::as_str)).zip(flags) {
        match flag.as_str() {
            level if level.starts_with("-O") && previous != "-Xlinker" => {
                bail!("`{level}` cannot be a flag: each cell sets the level; choose levels with --level or `levels`")
            }
            "-s" | "-c" | "-S" | "-E" => {
                bail!("`{flag}` cannot be a flag: varplace reads the linked image and its symbols")
            }
            list if list.starts_with("-Wl,") || previous == "-wrapper" => {
                let words: Vec<&str> = list.split(',').collect();
                anchored.push(crate::support::words::join(
                    std::iter::once(&"").chain(&words).zip(&words).map(|(before, this)| word(before, this)),
                    ",",
                ));
            }
            _ => anchored.push(word(previous, flag)),
        }
    }
    Ok(anchored)
}

/// The values of an option that is written `-I dir` or `-Idir`.
pub fn values_of<'a>(flags: &'a [String], option: &'a str) -> impl Iterator<Item = &'a str> {
    let words: Vec<&str> = flags
        .iter()
        .flat_map(|flag| flag.strip_prefix("-Wl,").map_or(vec![flag.as_str()], |list| list.split(',').collect()))
        .collect();
    (0..words.len()).filter_map(move |index| match words[index].strip_prefix(option)? {
        "" => words.get(index + 1).copied(),
        value => Some(value.strip_prefix('=').unwrap_or(value)),
    })
}

pub fn linker_scripts(flags: &[String]) -> impl Iterator<Item = &Path> {
    let is_address = |value: &&str| {
        ["text", "data", "bss", "rodata", "ldata"].iter().any(|section| value.starts_with(section))
            && !value.contains('.')
    };
    values_of(flags, "-T").filter(move |value| !is_address(value)).chain(values_of(flags, "--script")).map(Path::new)
}

/// The files that flags name.
pub fn named_files(flags: &[String]) -> impl Iterator<Item = PathBuf> {
    let words = flags.iter().flat_map(|flag| flag.split(',').chain([flag.as_str()]));
    words.filter_map(|word| Some(PathBuf::from(&word[word.find('/')?..]))).filter(|path| path.is_file())
}
