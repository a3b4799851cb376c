use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Status;
use super::context::Widener;
use super::options::Building;
use super::session::Session;
use crate::analysis::annotate::{Annotation, annotate, confirmed_allocations, possible_allocations};
use crate::check::Checker;
use crate::observe::{Wants, is_markdown};
use crate::report::{Problems, to_stdout};
use crate::snapshot::{Mode, Snapshots};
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
    /// Execute nothing; the claims that need a run are then left as they are, and none is added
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
        let snapshots = Snapshots::open(&session.config, &toolchains.compilers, Mode::Compare)?;
        let earlier = snapshots.as_ref().map(Snapshots::earlier_compilers).unwrap_or_default();
        let widener = Widener::new(&session, &toolchains.compilers, !self.no_run, earlier);
        let surveyor = session.surveyor(&toolchains.compilers, &session.levels, wants, &|_| ());
        let annotations = session.survey(&toolchains.compilers, &examples, wants, |index, survey| {
            let (example, encoding) = (&examples[index], self.building.encoding);
            let context = widener.context(example, &checker.check(&survey, Some(example))).unwrap_or_default();
            let checker = Checker { context: &context, ..checker.clone() };
            let mut allocations = if self.no_run { Default::default() } else { possible_allocations(example, &survey) };
            if !allocations.is_empty() {
                // Only a run shows which of them allocate, so a copy with `heap` on all of them is checked first.
                let trial = example.with_text(
                    annotate(&checker, example, &survey, encoding, &allocations).text,
                    session.reading(false),
                );
                let confirmed = trial
                    .map(|trial| confirmed_allocations(&checker, &trial, &surveyor.survey(&trial)))
                    .unwrap_or_default();
                allocations.retain(|pointer| confirmed.contains(pointer));
            }
            annotate(&checker, example, &survey, encoding, &allocations)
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
