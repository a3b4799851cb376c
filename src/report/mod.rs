//! Results as text, JSON, JUnit, GitHub annotations and lines for editors. Renders, and decides nothing.

mod alike;
pub mod book;
mod ci;
mod diagnostic;
pub mod diff;
pub mod doctor;
pub mod explain;
mod json;
mod short;
pub mod size;
mod table;
pub mod uses;
pub mod verify;

use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};

pub use diagnostic::{Diagnostic, Severity};
pub use table::Table;

use crate::model::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Github,
    Short,
    Markdown,
}

/// What went wrong beside a command's own result.
#[derive(Default)]
pub struct Problems {
    pub warnings: Vec<Problem>,
    pub errors: Vec<Problem>,
}

/// A buffered stream that knows whether it may be coloured.
pub struct Out<'a> {
    writer: BufWriter<Box<dyn Write + 'a>>,
    is_colored: bool,
}

impl Write for Out<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Out<'_> {
    pub fn styled(&self, style: anstyle::Style, text: &str) -> String {
        if self.is_colored { format!("{style}{text}{style:#}") } else { text.into() }
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        writeln!(self, "{}", self.styled(anstyle::Style::new().bold(), &crate::support::words::printable(text)))
    }
}

/// Writes to standard output. A reader that has closed the pipe has seen all that it wants.
pub fn to_stdout(write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    let is_colored = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    finish(Out { writer: BufWriter::with_capacity(1 << 16, Box::new(io::stdout().lock())), is_colored }, write)
}

pub fn to_stderr(write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    let is_colored = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    finish(Out { writer: BufWriter::new(Box::new(io::stderr().lock())), is_colored }, write)
}

fn to_bytes(is_colored: bool, write: impl FnOnce(&mut Out) -> io::Result<()>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut out = Out { writer: BufWriter::new(Box::new(&mut bytes)), is_colored };
    write(&mut out).and_then(|()| out.flush())?;
    drop(out);
    Ok(bytes)
}

fn finish(mut out: Out, write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the report"),
    }
}

impl Problems {
    pub fn from_error(error: anyhow::Error) -> Self {
        Self { errors: vec![error.into()], ..Self::default() }
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        let warnings = self.warnings.iter().map(|problem| Diagnostic::of_problem(problem, Severity::Warning));
        warnings.chain(alike::diagnostics(&self.errors))
    }

    /// As text, on standard error.
    pub fn print(&self) -> Result<()> {
        to_stderr(|out| self.diagnostics().try_for_each(|diagnostic| diagnostic.write(out)))
    }
}
