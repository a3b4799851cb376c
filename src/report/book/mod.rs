//! The corpus as a static web site, which fetches nothing.

mod bands;
mod cjk;
mod command;
mod frame;
mod lab;
mod lesson;
mod listing;
mod map;
mod markdown;
mod names;
mod objects;
mod outline;
mod output;
mod pages;
mod recipe;
mod scene;
mod switch;
mod targets;
mod verdicts;

use std::path::{Path, PathBuf};

pub use lab::Lab;
pub use output::{File, write};

use crate::model::Level;
use crate::observe::Example;
use crate::syntax::TextEncoding;
use crate::toolchain::Compiler;
use outline::Outline;

pub const CONTENTS: &str = "index.html";
const MYTHS: &str = "myths.html";
const COMPILERS: &str = "compilers.html";
const STYLE_SHEET: &str = "book.css";

/// What is known before anything is built, so that each example can be rendered as soon as it is checked.
pub struct Book<'a> {
    outline: Outline,
    examples: &'a [Example],
    compilers: &'a [Compiler],
    levels: &'a [Level],
    /// From the command line.
    flags: &'a [String],
    root: &'a Path,
    /// The one that the user named for every page.
    language: Option<&'a str>,
}

/// How the examples are built.
pub struct Builds<'a> {
    pub compilers: &'a [Compiler],
    pub levels: &'a [Level],
    pub flags: &'a [String],
    /// The project's folder.
    pub root: &'a Path,
}

impl<'a> Book<'a> {
    /// `roots` are the paths under which the examples were found.
    pub fn new(
        roots: &[PathBuf],
        examples: &'a [Example],
        encoding: TextEncoding,
        language: Option<&'a str>,
        Builds { compilers, levels, flags, root }: Builds<'a>,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            outline: Outline::new(roots, examples, encoding)?,
            examples,
            compilers,
            levels,
            flags,
            root,
            language,
        })
    }

    /// The whole site, given a lab for each of the examples.
    pub fn files(&self, labs: &[Lab]) -> Vec<File> {
        let style = format!("/* {} */\n{}{}", output::SIGNATURE, include_str!("book.css"), self.switch_rules());
        let mut files =
            vec![self.contents_page(labs), self.compilers_page(), File { name: STYLE_SHEET.into(), text: style }];
        files.extend((!self.outline.cases.is_empty()).then(|| self.myths_page(labs)));
        files.extend((0..self.outline.chapters.len()).map(|chapter| self.chapter_page(chapter, labs)));
        files.extend(self.outline.entries.iter().map(|entry| self.lesson_page(entry, labs)));
        files
    }
}
