//! Errors and warnings as data, for `report` to render.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Problem {
    pub file: Option<Name>,
    pub line: Option<u32>,
    pub message: String,
    pub help: Option<String>,
    /// Another program's own words.
    pub output: Option<String>,
    pub excerpt: Option<Box<Excerpt>>,
    /// A file that was asked for and is not there, for `--watch` to wait for.
    #[serde(skip)]
    pub missing: Option<std::sync::Arc<std::path::PathBuf>>,
}

/// Source lines with one part marked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Excerpt {
    pub first_line: u32,
    pub text: String,
    pub marked: Range<usize>,
    /// Where that part starts in its file: the line, and the column in characters, both from 1.
    pub position: (u32, u32),
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn in_file(self, file: &Name) -> Self {
        Self { file: Some(file.clone()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self::new(format!("{error:#}"))
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// A file or a Markdown block that may hold claims, and that was passed over.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Skipped {
    pub file: Name,
    pub line: u32,
    pub reason: String,
}
