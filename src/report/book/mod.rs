//! The corpus as a static web site, with no script and nothing fetched.

mod bands;
mod command;
mod example;
mod frame;
mod lesson;
mod listing;
mod map;
mod markdown;
mod objects;
mod outline;
mod output;
mod pages;
mod scene;
mod switch;
mod verdicts;

use std::path::PathBuf;

pub use example::Rendered;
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

/// What is known before anything is built, so that each page can be rendered as soon as its example is checked.
pub struct Book<'a> {
    outline: Outline,
    examples: &'a [Example],
    compilers: &'a [Compiler],
    levels: &'a [Level],
    /// From the command line.
    flags: &'a [String],
}

/// How the examples are built.
pub struct Builds<'a> {
    pub compilers: &'a [Compiler],
    pub levels: &'a [Level],
    pub flags: &'a [String],
}

impl<'a> Book<'a> {
    /// `roots` are the paths under which the examples were found.
    pub fn new(
        roots: &[PathBuf],
        examples: &'a [Example],
        encoding: TextEncoding,
        Builds { compilers, levels, flags }: Builds<'a>,
    ) -> anyhow::Result<Self> {
        Ok(Self { outline: Outline::new(roots, examples, encoding)?, examples, compilers, levels, flags })
    }

    /// The whole site, given each example's page in the order of the examples.
    pub fn files(&self, examples: Vec<Rendered>) -> Vec<File> {
        let style = format!("/* {} */\n{}{}", output::SIGNATURE, include_str!("book.css"), self.switch_rules());
        let mut files =
            vec![self.contents_page(), self.compilers_page(), File { name: STYLE_SHEET.into(), text: style }];
        files.extend(self.outline.has_myths.then(|| self.myths_page(&examples)));
        files.extend((0..self.outline.chapters.len()).map(|chapter| self.chapter_page(chapter)));
        files.extend(examples.into_iter().map(|example| example.file));
        files
    }
}
