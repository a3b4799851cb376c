//! Which flags a source file may ask for.
//!
//! Every word that reaches the compiler is safe by itself. An option and its value are first made one word, so that
//! no value can be left over to be read as a flag.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};

use super::flags::anchor;

static SAFE_FLAGS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    include_str!("safe_flags.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace)
        .collect()
});

/// These only name a macro, or a file or folder to read.
const VALUE_OPTIONS: [&str; 10] =
    ["-D", "-U", "-I", "-L", "-l", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];
/// They look like `-T` with a script, and set a section's address.
const ADDRESS_OPTIONS: [&str; 6] =
    ["-Ttext", "-Tdata", "-Tbss", "-Ttext-segment", "-Trodata-segment", "-Tldata-segment"];

/// Flags from a directive, whose relative paths start from `base`.
pub fn vetted(flags: &[String], base: &Path) -> Result<Vec<String>> {
    let mut vetted = Vec::new();
    let mut words = flags.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let flag = match word.strip_prefix("-Wl,") {
            Some(list) => linker_flag(list, base)?,
            // `-u_printf_float` goes to the linker by its long name, as clang would read `-undefined` as another option.
            None if word.len() > 2
                && ["-u", "-e"].iter().any(|option| word.starts_with(option))
                && word != "-undef" =>
            {
                driver_spelling(&word[..2]).map(|option| option + &word[2..]).filter(|flag| is_safe(flag, base))
            }
            None => Some(joined(word, &mut words, driver_spelling(word))?).filter(|flag| is_safe(flag, base)),
        };
        vetted.push(flag.with_context(|| {
            format!(
                "`{word}` is refused in a source file, which may hold only flags that are known to run no other code \
                 and to write nowhere; put it in varplace.toml or pass it with --flags"
            )
        })?);
    }
    anchor(&vetted, base, false)
}

/// For a compiler's option whose value is the next word, how the two start as one word.
fn driver_spelling(option: &str) -> Option<String> {
    match option {
        "-u" => Some("-Wl,--undefined=".into()),
        "-e" => Some("-Wl,--entry=".into()),
        "--param" => Some("--param=".into()),
        _ if ADDRESS_OPTIONS.contains(&option) => Some(format!("{option}=")),
        _ => (option == "-T" || VALUE_OPTIONS.contains(&option)).then(|| option.into()),
    }
}

/// The same for the linker.
fn linker_spelling(option: &str) -> Option<String> {
    match option {
        "-T" | "-z" => Some(option.into()),
        "-u" => Some("--undefined=".into()),
        "-e" => Some("--entry=".into()),
        "--defsym" | "--section-start" | "--wrap" | "--script" | "--entry" | "--undefined" => {
            Some(format!("{option}="))
        }
        _ => ADDRESS_OPTIONS.contains(&option).then(|| format!("{option}=")),
    }
}

fn joined<'a>(word: &str, rest: &mut impl Iterator<Item = &'a str>, spelling: Option<String>) -> Result<String> {
    let Some(spelling) = spelling else { return Ok(word.into()) };
    let value = rest.next().unwrap_or_default();
    ensure!(!value.is_empty(), "`{word}` needs a value");
    Ok(spelling + value)
}

fn linker_flag(list: &str, base: &Path) -> Result<Option<String>> {
    let mut flag = String::from("-Wl");
    let mut words = list.split(',');
    while let Some(word) = words.next() {
        let word = joined(word, &mut words, linker_spelling(word))?;
        if !is_safe_for_linker(&word, base) {
            return Ok(None);
        }
        flag += &format!(",{word}");
    }
    Ok(Some(flag))
}

fn is_safe_for_linker(word: &str, base: &Path) -> bool {
    match word.split_once('=') {
        Some(("--defsym" | "--script", value)) => is_plain_value(value),
        _ if word.starts_with("-T") => is_script_or_address(word, base),
        _ => !word.contains(',') && is_listed(&format!("-Wl,{word}")),
    }
}

fn is_safe(flag: &str, base: &Path) -> bool {
    let value = VALUE_OPTIONS.iter().find_map(|option| flag.strip_prefix(option));
    match (flag.strip_prefix("-Wl,"), value) {
        (Some(word), _) => is_safe_for_linker(word, base),
        // clang has options that start with `-lazy_`.
        (_, Some(value)) => is_plain_value(value) && !flag.starts_with("-lazy_"),
        _ if flag.starts_with("-T") => is_script_or_address(flag, base),
        // With a comma, `-Wa,` and `-Wp,` pass options on.
        _ if flag.starts_with("-W") => flag.chars().all(|c| c != ',' && is_value_character(c)),
        _ => is_listed(flag),
    }
}

/// The driver passes a value on as a word of its own, where `@file` is read for more flags.
/// With a dash it could spell another option, as in `-include-pch`.
fn is_plain_value(value: &str) -> bool {
    !value.is_empty() && !value.starts_with(['@', '-'])
}

fn is_script_or_address(flag: &str, base: &Path) -> bool {
    match flag.split_once('=') {
        Some((option, address)) if ADDRESS_OPTIONS.contains(&option) => {
            !address.is_empty() && address.chars().all(|c| c.is_ascii_alphanumeric())
        }
        // A script that exists gets its full path. Any other name needs a dot, or it could abbreviate `-Tbss`.
        _ => is_plain_value(&flag[2..]) && (flag.contains('.') || base.join(&flag[2..]).is_file()),
    }
}

fn is_value_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-+.,=:#".contains(c)
}

fn is_listed(flag: &str) -> bool {
    let fits = |pattern: &&str| {
        let Some((start, end)) = pattern.split_once('*') else { return *pattern == flag };
        let value = flag.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
        // An option that ends in `=` may take its value from the next word.
        value.is_some_and(|value| value.chars().all(is_value_character)) && !flag.ends_with('=') && !flag.contains("..")
    };
    SAFE_FLAGS.iter().any(fits)
}
