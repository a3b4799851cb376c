use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::Status;
use super::options::{Building, formats};
use super::session::Session;
use crate::analysis::diff::Diff as Changes;
use crate::model::{Cell, Problem, target_name};
use crate::observe::{Wants, survey_image};
use crate::report::{self, Format, Problems};
use crate::support::groups::distinct;
use crate::support::later::drop_later;

#[derive(clap::Args)]
pub struct Diff {
    /// OLD.elf NEW.elf; with --cc, C files or folders [default: the corpus of varplace.toml]
    #[arg(required_unless_present = "cc")]
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "junit", "github", "short"]))]
    format: Format,
    /// GNU ld's maps of the two images, old then new; one serves both [default: those beside the images]
    #[arg(long, value_name = "MAP", conflicts_with = "cc")]
    map: Vec<PathBuf>,
    #[command(flatten)]
    building: Building,
}

impl Diff {
    pub(super) fn run(self) -> Result<Status> {
        let mut problems = Problems::default();
        let (changes, cells) =
            problems.attempt(
                |problems| if self.building.cc.is_empty() { self.of_images() } else { self.of_compilers(problems) },
            );
        let doubt = |object: &crate::model::Object| Problem {
            file: object.file.clone(),
            line: Some(object.line),
            ..Problem::new(format!(
                "cannot tell whether `{}` moved: one of the builds does not show its place",
                object.label()
            ))
        };
        problems.warnings.extend(distinct(changes.unknown.iter().map(doubt)));
        report::diff::print(&changes, &cells, &problems, self.format)?;
        Ok(Status::of(&problems, !changes.changes.is_empty() || !changes.unknown.is_empty()))
    }

    fn of_images(&self) -> Result<(Changes, Vec<Cell>)> {
        let [old, new] = &self.paths[..] else {
            bail!("name two images, or swap a compiler with --cc TARGET=COMPILER")
        };
        ensure!(self.map.len() <= 2, "there are two images, so --map can be given at most twice");
        let session = Session::new(&self.building)?;
        let read = |path: &Path, map: Option<&PathBuf>| {
            Ok::<_, anyhow::Error>(
                survey_image(&session.given_image(path, map.map(PathBuf::as_path), &[]))?.observations.swap_remove(0),
            )
        };
        let (old, new) =
            rayon::join(|| read(old, self.map.first().filter(|_| self.map.len() == 2)), || read(new, self.map.last()));
        let (mut old, new) = (old?, new?);
        if self.map.len() == 1 && old.layout.regions.is_empty() {
            old.layout.regions = new.layout.regions.clone();
        }
        let mut changes = Changes::default();
        changes.add(&old, &new);
        drop_later((old, new));
        Ok((changes, Vec::new()))
    }

    fn of_compilers(&self, problems: &mut Problems) -> Result<(Changes, Vec<Cell>)> {
        let swapped: Vec<String> = self.building.cc.iter().map(|(target, _)| target.clone()).collect();
        let is_wanted = |target: &String| {
            self.building.target.is_empty()
                || self.building.target.iter().any(|wanted| target_name(wanted) == target_name(target))
        };
        let new = Building { target: swapped.into_iter().filter(is_wanted).collect(), ..self.building.clone() };
        ensure!(!new.target.is_empty(), "--target leaves out every target that --cc changes");
        let old = Building { cc: Vec::new(), ..new.clone() };
        let (old, new) = (Session::new(&old)?, Session::new(&new)?);
        let examples = new.examples(&self.paths, problems)?;
        ensure!(!examples.is_empty() || !problems.errors.is_empty(), "no C files were found");
        let mut survey = |session: &Session| {
            Ok::<_, anyhow::Error>(session.surveys(
                &session.toolchains(problems)?.compilers,
                &examples,
                Wants::default(),
                problems,
            ))
        };
        let (old, new) = (survey(&old)?, survey(&new)?);
        let mut changes = Changes::default();
        for (old, new) in old.iter().zip(&new) {
            for new in &new.observations {
                let key = |cell: &Cell| (cell.target.clone(), cell.level);
                let before =
                    old.observations.iter().filter(|old| old.cell.as_ref().map(key) == new.cell.as_ref().map(key));
                before.for_each(|old| changes.add(old, new));
            }
        }
        (problems.errors, problems.warnings) =
            (distinct(problems.errors.drain(..)), distinct(problems.warnings.drain(..)));
        Ok((changes, distinct(new.iter().flat_map(|survey| survey.built_cells()))))
    }
}
