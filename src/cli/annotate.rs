use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Status;
use super::options::Building;
use super::session::Session;
use crate::analysis::annotate::{Annotation, annotate};
use crate::observe::{Wants, is_markdown};
use crate::report::{Problems, to_stdout};
use crate::support::files;
use crate::support::words::{count_of, printable};
use crate::syntax::Source;

#[derive(clap::Args)]
pub struct Annotate {
    /// C files or folders
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Replace the files, and do not print them
    #[arg(long)]
    write: bool,
    /// Write claims that pass `verify --strict`
    #[arg(long)]
    strict: bool,
    /// Execute nothing; the claims that need a run are then left as they are
    #[arg(long)]
    no_run: bool,
    #[command(flatten)]
    building: Building,
}

impl Annotate {
    pub(super) fn run(self) -> Result<Status> {
        let (session, mut problems) = (Session::new(&self.building)?, Problems::default());
        ensure!(!self.files.iter().any(|path| is_markdown(path)), "annotate works on C files, not on Markdown");
        let mut examples = session.examples(&self.files, &mut problems)?;
        examples.retain(|example| example.source().block_line.is_none());
        let errors_so_far = problems.errors.len();
        let (toolchains, checker) = (session.toolchains(&mut problems)?, session.checker(self.strict));
        // A claim that was not tried on a target that the user named may be false there.
        examples.truncate(if problems.errors.len() > errors_so_far { 0 } else { examples.len() });
        let wants = Wants { runs_for_claims: !self.no_run, ..Wants::default() };
        let annotations = session.survey(&toolchains.compilers, &examples, wants, |index, survey| {
            annotate(&checker, &examples[index], &survey, self.building.encoding)
        });
        for (example, mut annotation) in examples.iter().zip(annotations) {
            problems.warnings.append(&mut annotation.unsettled);
            match annotation.errors.is_empty() {
                true => problems.attempt(|_| self.deliver(example.source(), &annotation)),
                false => problems.errors.append(&mut annotation.errors),
            }
        }
        problems.print()?;
        Ok(Status::of(&problems, !problems.warnings.is_empty()))
    }

    fn deliver(&self, source: &Source, annotation: &Annotation) -> Result<()> {
        if !self.write {
            return to_stdout(|out| out.write_all(&annotation.text));
        }
        let name = files::shown(&source.path);
        if annotation.text != source.code.text {
            ensure!(
                std::fs::read(&source.path)? == source.code.text,
                "{name} changed while it was being checked, so it was not written"
            );
            files::replace(&source.path, &annotation.text)?;
        }
        to_stdout(|out| {
            writeln!(
                out,
                "{}: {} added, {} corrected",
                printable(&name),
                count_of(annotation.added, "claim"),
                annotation.corrected
            )
        })
    }
}
