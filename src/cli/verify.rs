use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Status;
use super::context::Widener;
use super::options::{Building, OwnImage, formats};
use super::session::Session;
use super::watch::{Inputs, watch};
use crate::check::{Checked, Checker};
use crate::model::Problem;
use crate::observe::{Example, GivenImage, Wants, survey_image};
use crate::report::verify::{Deny, Report};
use crate::report::{Format, Problems};
use crate::snapshot::{Mode, Snapshots};
use crate::support::groups::distinct;
use crate::support::later::drop_later;

#[derive(clap::Args)]
pub struct Verify {
    /// C files, Markdown files or folders [default: the corpus of varplace.toml]; with --elf, where the sources are
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "junit", "github", "short"]))]
    format: Format,
    /// Fail on elided claims too
    #[arg(long)]
    strict: bool,
    /// Fail on these too: `unread` for unread comments and skipped files, and `warnings`
    #[arg(long, value_name = "WHAT,WHAT", value_delimiter = ',')]
    deny: Vec<Deny>,
    /// Accept new and changed snapshots, and remove orphaned ones
    #[arg(long, conflicts_with = "elf")]
    bless: bool,
    /// Execute nothing; the claims that need a run are then unknown
    #[arg(long)]
    no_run: bool,
    /// Check again whenever a file that the check reads is saved, until Ctrl-C
    #[arg(long, conflicts_with_all = ["bless", "setup"])]
    watch: bool,
    #[command(flatten)]
    image: OwnImage,
    #[command(flatten)]
    building: Building,
}

impl Verify {
    pub(super) fn run(self) -> Result<Status> {
        let mut inputs = Inputs::named(&self.paths, &self.image, &self.building);
        match self.watch {
            true => watch(inputs, |inputs| self.check(inputs).map(drop)).map(|never| match never {}),
            false => self.check(&mut inputs),
        }
    }

    /// Checks and reports, and adds what it read to `inputs`.
    fn check(&self, inputs: &mut Inputs) -> Result<Status> {
        let mut problems = Problems::default();
        let mut report = problems.attempt(|problems| {
            let session = Session::new(&self.building).inspect_err(|_| inputs.add_project())?;
            match &self.image.elf {
                Some(image) => self.check_image(&session, image, problems),
                None => self.check_examples(&session, problems, inputs),
            }
        });
        inputs.add_report(&report);
        inputs.add_missing(&problems.errors);
        gather_problems(&mut report, problems, self.image.elf.is_some());
        (report.strict, report.denied) = (self.strict, self.deny.clone());
        report.print(self.format)?;
        let status = Status::of(&report.problems, report.has_failures());
        drop_later(report);
        Ok(status)
    }

    fn check_image(&self, session: &Session, image: &Path, problems: &mut Problems) -> Result<Report> {
        let survey = survey_image(&GivenImage {
            wants_claims: true,
            wants_graph: session.config.has_rule_that_needs_graph(),
            ..session.given_image(image, self.image.map.as_deref(), &self.paths)
        })?;
        let checker = session.checker(self.strict);
        let mut results = vec![checker.check(&survey, None)];
        problems
            .attempt(|_| session.config.memory.check_placed(results[0].rules.regions.iter().map(|name| name.as_str())));
        results.push(checker.conclude_rules(&results, true));
        let report = Report { files: survey.files.len(), results, ..Report::default() };
        drop_later(survey);
        Ok(report)
    }

    fn snapshot_mode(&self, session: &Session) -> Mode {
        let has_every_level = session.config.levels.iter().all(|level| session.levels.contains(level));
        match self.bless {
            false => Mode::Compare,
            true if self.paths.is_empty() && has_every_level && !self.no_run => Mode::BlessAll,
            true => Mode::BlessPart,
        }
    }

    fn check_examples(&self, session: &Session, problems: &mut Problems, inputs: &mut Inputs) -> Result<Report> {
        inputs.add_session(session, self.paths.is_empty());
        let found = session.find(&self.paths, problems)?;
        let examples = &found.examples;
        inputs.add_examples(examples);
        let unreadable: Vec<_> = problems.errors.iter().filter_map(|problem| problem.file.clone()).collect();
        let toolchains = session.toolchains(problems)?;
        let checker = session.checker(self.strict);
        let snapshots = Snapshots::open(&session.config, &toolchains.compilers, self.snapshot_mode(session))?;
        let paths = snapshot_paths(snapshots.as_ref(), examples);
        let wants = Wants { runs_for_claims: !self.no_run, ..Wants::default() };
        let earlier = snapshots.as_ref().map(Snapshots::earlier_compilers).unwrap_or_default();
        let widener = Widener::new(session, &toolchains.compilers, !self.no_run, earlier);
        // What is left of a program may do anything, so it is not run.
        let salvager = session.surveyor(&toolchains.compilers, &session.levels, Wants::default(), &|_| ());
        let results = session.survey(&toolchains.compilers, examples, wants, |index, survey| {
            let example = &examples[index];
            if let Some((rest, survey)) = salvager.salvage(example, &survey) {
                return (checker.check(&survey, Some(&rest)), None);
            }
            let claims = checker.claims(&survey, Some(example));
            let mut checked = checker.check_claims(&claims, &survey, Some(example));
            if let Some(context) = &widener.context(example, &checked) {
                checked = Checker { context, ..checker.clone() }.check_claims(&claims, &survey, Some(example));
            }
            // A snapshot of a file with errors would lack whatever they hide.
            let compare =
                |(snapshots, path): (&Snapshots, &PathBuf)| snapshots.compare(path, example, &survey, &claims.claims);
            let comparison = snapshots
                .as_ref()
                .zip(paths[index].as_ref())
                .filter(|_| checked.errors.is_empty() && survey.skipped.is_empty())
                .map(compare)
                .transpose();
            let comparison = comparison.map_err(|error| checked.errors.push(error.into())).unwrap_or_default();
            (checked, comparison.flatten())
        });
        let (mut results, comparisons): (Vec<Checked>, Vec<_>) = results.into_iter().unzip();
        results.push(conclude_rules(session, &checker, &self.paths, &results, problems));
        let read = results.iter().flat_map(|checked| checked.files.clone()).collect();
        results.push(Checked { skipped: found.skipped(&read), unread: found.unread.clone(), ..Checked::default() });
        let files = distinct(examples.iter().map(|example| &example.source().key)).len();
        let mut report = Report {
            files,
            results,
            snapshots: comparisons.into_iter().flatten().collect(),
            left_out: toolchains.left_out,
            ..Report::default()
        };
        if let Some(snapshots) = &snapshots {
            report.has_cargo = session.config.root.ancestors().any(|folder| folder.join("Cargo.toml").is_file());
            if self.paths.is_empty() {
                let expected = paths.iter().flatten().map(PathBuf::as_path).collect();
                report.snapshots.extend(problems.attempt(|_| snapshots.orphans(&expected, &unreadable)));
            }
            problems.attempt(|_| snapshots.record_compilers(&report.snapshots));
        }
        Ok(report)
    }
}

/// Gives a report all the run's errors and warnings. Finding no claim is one.
pub(super) fn gather_problems(report: &mut Report, mut problems: Problems, is_image: bool) {
    for checked in &mut report.results {
        problems.errors.append(&mut checked.errors);
        problems.warnings.append(&mut checked.warnings);
    }
    if report.claims() == 0
        && report.results.iter().all(|checked| checked.not_built.is_empty())
        && problems.errors.is_empty()
    {
        let help = match is_image {
            true => {
                "here a claim holds a dotted section or a region, as in `/* .bss in RAM */`; if the sources have moved, name their folder"
            }
            false if report.results.iter().any(|checked| !checked.skipped.is_empty()) => {
                "the report says what was skipped, and why"
            }
            false => {
                "a claim is a comment such as `/* .bss */`; `varplace annotate` writes them, and --prose reads plain language"
            }
        };
        problems.errors.push(Problem::new("no claims were found").help(help));
    }
    // A header is read once for each example that includes it.
    report.problems = Problems { errors: distinct(problems.errors), warnings: distinct(problems.warnings) };
}

/// Only a run that saw everything can tell that a rule matches nothing.
pub(super) fn conclude_rules(
    session: &Session,
    checker: &Checker,
    paths: &[PathBuf],
    results: &[Checked],
    problems: &Problems,
) -> Checked {
    let is_whole = paths.is_empty() || session.config.corpus.is_empty();
    let is_complete = is_whole
        && session.targets == session.config.targets
        && problems.errors.is_empty()
        && results.iter().all(|checked| checked.errors.is_empty() && checked.skipped.is_empty());
    checker.conclude_rules(
        results,
        is_whole && (is_complete || session.config.corpus.is_empty() && problems.errors.is_empty()),
    )
}

fn snapshot_paths(snapshots: Option<&Snapshots>, examples: &[Example]) -> Vec<Option<PathBuf>> {
    let of_file = examples.chunk_by(|left, right| left.source().key == right.source().key);
    let numbered = of_file.flat_map(|blocks| blocks.iter().zip(1..));
    numbered
        .map(|(example, block)| snapshots?.path_of(example.source(), example.source().block_line.map(|_| block)))
        .collect()
}
