//! What the text of a source, a header or a flag says about the inputs of a compilation.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::pasting;
use crate::support::files;
use crate::support::interrupt::scratch_folder_of;
use crate::syntax::{
    HEEDS_COMMENTS, Include, LARGEST_SOURCE_MIB, TokenKind, includes, lex, narrow_text, splice_length, uncommented,
};

/// Words that make a compilation depend on the clock, or on files that the compiler does not list.
const UNTRACKED_MACROS: [&str; 4] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed"];
/// The same for the assembler, which takes them in either case. Its own macros could spell the first two.
const UNTRACKED_DIRECTIVES: [&str; 4] = [".incbin", ".include", ".macro", ".irp"];

pub struct Hints {
    pub includes: Vec<Include>,
    /// The names in `__has_include`.
    pub asked: Vec<PathBuf>,
    /// A pragma switches on a warning that reads comments.
    pub heeds_comments: bool,
    /// It may say `#pragma once`.
    pub is_once_only: bool,
    /// See [`pasting::pieces_in`].
    pub pieces: Vec<String>,
    pub may_hold_assembly: bool,
}

pub fn is_untracked(text: &[u8]) -> bool {
    let is_directive = |rest: &[u8]| {
        let starts =
            |word: &&str| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        UNTRACKED_DIRECTIVES.iter().any(starts)
    };
    UNTRACKED_MACROS.iter().any(|word| has(text, word))
        || memchr::memchr_iter(b'.', text).any(|at| is_directive(&text[at..]))
}

/// The same for preprocessed C, in which several strings may make up one directive.
pub fn has_untracked_strings(text: &[u8]) -> bool {
    let strings = lex(text).tokens.into_iter().filter(|token| token.kind == TokenKind::String);
    is_untracked(strings.map(|token| narrow_text(&text[token.span()])).collect::<String>().as_bytes())
}

/// A `\` at the end of a line may stand inside any word.
fn with_lines_joined(text: &[u8]) -> Vec<u8> {
    let (mut joined, mut copied) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memchr_iter(b'\\', text) {
        if let Some(length) = splice_length(&text[at..]) {
            joined.extend(&text[copied..at]);
            copied = at + length;
        }
    }
    joined.extend(&text[copied..]);
    joined
}

fn has(text: &[u8], word: &str) -> bool {
    memmem::find(text, word.as_bytes()).is_some()
}

impl Hints {
    /// `None` if the file depends on something that cannot be watched.
    pub fn read(path: &Path, is_system: bool) -> Option<Arc<Self>> {
        let text = files::read(path, LARGEST_SOURCE_MIB).ok()?;
        let includes = if is_preprocessed(path) { Vec::new() } else { includes(&text) };
        // The comments of a system header are watched with the rest of it.
        let text = with_lines_joined(&if is_system || !is_c(path) { text } else { uncommented(&text) });
        let embeds = memmem::find_iter(&text, "embed").any(|at| text[..at].trim_ascii_end().ends_with(b"#"));
        let heeds_comments = has(&text, "diagnostic")
            && text.split(|&byte| byte == b'\n').any(|line| {
                has(line, "-W") && !has(line, "ignored") && HEEDS_COMMENTS.iter().any(|word| has(line, word))
            });
        let asked = asked_in(&text).filter(|_| !embeds && !is_untracked(&text))?;
        let is_once_only = memmem::find_iter(&text, "once").any(|at| {
            let before = text[..at].trim_ascii_end();
            before.ends_with(b"pragma") || before.ends_with(b"(\"")
        });
        let pieces = if is_preprocessed(path) { Vec::new() } else { pasting::pieces_in(&text) };
        let may_hold_assembly = !is_system && has(&text, "asm");
        Some(Arc::new(Self { includes, asked, heeds_comments, is_once_only, pieces, may_hold_assembly }))
    }
}

/// A copy that varplace has already had preprocessed.
pub fn is_preprocessed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "i") && scratch_folder_of(path).is_some()
}

/// Whether a file may have C's comments, and no others.
pub fn is_c(path: &Path) -> bool {
    !is_preprocessed(path) && !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("s"))
}

/// The names in `__has_include`. `None` if a macro supplies one.
fn asked_in(text: &[u8]) -> Option<Vec<PathBuf>> {
    let mut names = Vec::new();
    for at in memmem::find_iter(text, "__has_include") {
        let before = text[..at].trim_ascii_end();
        let before = before.strip_suffix(b"(").unwrap_or(before).trim_ascii_end();
        let rest = &text[at + "__has_include".len()..];
        let rest = rest.strip_prefix(b"_next").unwrap_or(rest);
        let rest = rest.strip_prefix(b"__").unwrap_or(rest).trim_ascii_start();
        let line = &text[memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1)..at];
        match rest.strip_prefix(b"(").map(<[u8]>::trim_ascii_start) {
            _ if before.ends_with(b"define") => {}
            // In a macro, the name is looked for beside whichever file uses that.
            Some([b'"', ..]) if has(line, "define ") => return None,
            Some([b'"' | b'<', name @ ..]) => {
                let end = memchr::memchr2(b'"', b'>', name)?;
                names.push(PathBuf::from(std::str::from_utf8(&name[..end]).ok()?));
            }
            // It asks whether the compiler has the operator, or it is a comment, as after `#endif`.
            None if [&b"def"[..], b"defined"].iter().any(|word| before.ends_with(word)) => {}
            None if has(line, "/*") || has(line, "//") || !line.contains(&b'#') && !line.is_empty() => {}
            _ => return None,
        }
    }
    Some(names)
}

/// Whether any comment may matter under these options.
pub fn heeds_comments(options: &[String]) -> bool {
    options.iter().any(|option| {
        let option = if option.starts_with('-') { option.clone() } else { format!("={option}") };
        option.split(',').any(|word| word == "-C" || word == "-CC")
            || HEEDS_COMMENTS.iter().any(|part| option.contains(part))
    })
}
