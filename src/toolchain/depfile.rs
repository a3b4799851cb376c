//! The files that a compiler or a linker says it read.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// The prerequisites of the one rule that `-MD` writes, with make's escapes.
pub fn from_compiler(rule: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut rest = rule;
    loop {
        let (byte, length) = match rest {
            [] | [b'\n', ..] => break,
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', escaped @ (b' ' | b'\t' | b'#'), ..] | [b'$', escaped @ b'$', ..] => (Some(*escaped), 2),
            [b' ', ..] => (None, 1),
            [byte, ..] => (Some(*byte), 1),
        };
        match (byte, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Vec::new()),
        }
        rest = &rest[length..];
    }
    let words = words.into_iter().filter(|word| !word.is_empty()).skip_while(|word| !word.ends_with(b":")).skip(1);
    words.map(|word| OsString::from_vec(word).into()).collect()
}

/// `--dependency-file` ends with an empty rule for each input, one to a line. Only lld escapes them.
pub fn from_linker(rules: &[u8]) -> Vec<PathBuf> {
    let rules = String::from_utf8_lossy(rules);
    rules.lines().filter_map(|line| line.strip_suffix(':')).map(|path| path.replace("\\ ", " ").into()).collect()
}
