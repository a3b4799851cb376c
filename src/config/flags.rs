//! Compiler flags: the paths in them, and which ones a source file may ask for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::support::files;

const FOLDER_OPTIONS: [&str; 7] = ["-I", "-L", "-B", "-isystem", "-iquote", "-idirafter", "--sysroot"];
const FILE_OPTIONS: [&str; 3] = ["-T", "-include", "-imacros"];
const WORD_OPTIONS: [&str; 6] = ["-D", "-U", "-l", "-u", "-e", "--param"];

const HARMLESS: [&str; 17] = [
    "-ansi",
    "-pedantic",
    "-pedantic-errors",
    "-w",
    "-pie",
    "-no-pie",
    "-static",
    "-static-pie",
    "-shared",
    "-nostdlib",
    "-nostartfiles",
    "-nodefaultlibs",
    "-nolibc",
    "-nostdinc",
    "-pthread",
    "-rdynamic",
    "-static-libgcc",
];
const HARMLESS_PREFIXES: [&str; 9] =
    ["-std=", "-gdwarf", "-ggdb", "-gz", "-gno-", "-gsplit-dwarf", "-gstrict-dwarf", "-O", "--param="];
/// `-f` and `-m` options that load code, run programs or take further options.
const UNSAFE_PREFIXES: [&str; 13] = [
    "-fplugin",
    "-fpass-plugin",
    "-fcompare-debug",
    "-fself-test",
    "-foffload",
    "-fopenmp-targets",
    "-fuse-ld",
    "-fmodule",
    "-fthinlto",
    "-fresolution",
    "-fltrans",
    "-mllvm",
    "-module",
];
const LINKER_FLAGS: [&str; 14] = [
    "--gc-sections",
    "--no-gc-sections",
    "--print-gc-sections",
    "--print-memory-usage",
    "--as-needed",
    "--no-as-needed",
    "--relax",
    "--no-relax",
    "--fatal-warnings",
    "--no-undefined",
    "-Bstatic",
    "-Bdynamic",
    "-N",
    "-n",
];
const LINKER_PREFIXES: [&str; 16] = [
    "-T",
    "-z",
    "--script=",
    "--defsym=",
    "--section-start=",
    "--entry=",
    "--undefined=",
    "--wrap=",
    "--sort-common",
    "--sort-section=",
    "--icf=",
    "--build-id",
    "--no-warn-",
    "--warn-",
    "--orphan-handling=",
    "--compress-debug-sections=",
];
const LINKER_OPTIONS: [&str; 8] = ["-T", "-z", "-e", "-u", "--defsym", "--section-start", "--wrap", "--script"];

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

/// Flags from a source file's directive. Only those known to run nothing and to write nowhere pass.
pub fn untrusted(flags: &[String], base: &Path) -> Result<Vec<String>> {
    let mut rest = flags.iter().map(String::as_str);
    while let Some(flag) = rest.next() {
        let takes_value = FOLDER_OPTIONS.iter().chain(&FILE_OPTIONS).chain(&WORD_OPTIONS).any(|option| *option == flag);
        let joined = match takes_value {
            true => format!(
                "{flag}{}{}",
                if flag == "--param" { "=" } else { "" },
                rest.next().with_context(|| format!("`{flag}` needs a value"))?
            ),
            false => flag.into(),
        };
        ensure!(
            is_harmless(&joined),
            "`{flag}` is refused in a source file, which may not make the compiler run other code or write elsewhere; \
             put it in varplace.toml or pass it with --flags"
        );
    }
    anchor(flags, base, false)
}

pub fn split(flags: &str) -> Result<Vec<String>> {
    shlex::split(flags).with_context(|| format!("a quotation mark is not closed in `{flags}`"))
}

fn is_harmless(flag: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
    // The driver passes some values on as words of their own, and `@file` is then read for more flags.
    let checked = if flag.starts_with("-D") { flag.split('=').next().unwrap_or(flag) } else { flag };
    if checked.contains('@') {
        return false;
    }
    if let Some(words) = flag.strip_prefix("-Wl,") {
        let mut words = words.split(',');
        while let Some(word) = words.next() {
            let is_known =
                LINKER_FLAGS.contains(&word) || LINKER_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
            let passes = if LINKER_OPTIONS.contains(&word) { words.next().is_some() } else { is_known };
            if !passes {
                return false;
            }
        }
        return true;
    }
    match flag.trim_start_matches('-').strip_prefix("specs=") {
        Some(name) => !name.contains('/'),
        None if ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-g", "-g1", "-g2", "-g3"].contains(&flag) => true,
        None if starts(&UNSAFE_PREFIXES) || starts(&["-Wa,", "-Wp,"]) => false,
        // Whatever file such an option writes then lands in the scratch folder.
        None if starts(&["-f", "-m", "-W"]) => !flag.contains('/') && !flag.contains(".."),
        None => {
            HARMLESS.contains(&flag)
                || starts(&HARMLESS_PREFIXES)
                || starts(&[
                    "-D",
                    "-U",
                    "-I",
                    "-L",
                    "-l",
                    "-T",
                    "-isystem",
                    "-iquote",
                    "-idirafter",
                    "-include",
                    "-imacros",
                ]) && !flag.starts_with("-include-pch")
                || starts(&["-u", "-e"]) && flag[2..].chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        }
    }
}

/// Makes paths absolute, as compilers run in a scratch folder.
fn anchor(flags: &[String], base: &Path, may_name_code: bool) -> Result<Vec<String>> {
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
