use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Status;
use super::options::{Building, OwnImage, formats};
use super::session::Session;
use crate::check::{Usage, usage_of};
use crate::model::Level;
use crate::observe::{GivenImage, Survey, Wants, survey_image};
use crate::report::{self, Format, Problems};

#[derive(clap::Args)]
pub struct Explain {
    /// C files or folders; with --elf, where the sources are
    #[arg(required_unless_present = "elf")]
    files: Vec<PathBuf>,
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "markdown"]))]
    format: Format,
    /// Run the program and show its memory map, at O0 unless --level says otherwise
    #[arg(long, conflicts_with = "elf")]
    run: bool,
    /// Show the evidence on which each place was decided
    #[arg(long)]
    basis: bool,
    /// With --elf, show the code and data that a function reaches, and its deepest stack
    #[arg(long, value_name = "FUNCTION", requires = "elf", conflicts_with = "basis")]
    uses: Option<String>,
    #[command(flatten)]
    image: OwnImage,
    #[command(flatten)]
    building: Building,
}

impl Explain {
    pub(super) fn run(self) -> Result<Status> {
        let mut problems = Problems::default();
        if let Some((function, image)) = self.uses.as_ref().zip(self.image.elf.as_ref()) {
            let usage = problems.attempt(|problems| self.usage(function, image, problems).map(Some));
            report::uses::print(usage.as_ref(), &problems, self.format)?;
            return Ok(Status::of(&problems, false));
        }
        let surveys = problems.attempt(|problems| self.survey(problems));
        report::explain::print(&surveys, &problems, self.format, self.basis)?;
        crate::support::later::drop_later(surveys);
        Ok(Status::of(&problems, false))
    }

    fn usage(&self, function: &str, image: &Path, problems: &mut Problems) -> Result<Usage> {
        let session = Session::new(&self.building)?;
        let given = session.given_image(image, self.image.map.as_deref(), &self.files);
        let mut survey = survey_image(&GivenImage { wants_graph: true, wants_claims: true, ..given })?;
        problems.take_from(&mut survey, None);
        usage_of(function, &survey.observations[0], &session.config.calls)
    }

    fn survey(&self, problems: &mut Problems) -> Result<Vec<Survey>> {
        let mut session = Session::new(&self.building)?;
        if let Some(image) = &self.image.elf {
            let mut survey = survey_image(&session.given_image(image, self.image.map.as_deref(), &self.files))?;
            problems.take_from(&mut survey, None);
            return Ok(vec![survey]);
        }
        if self.run && self.building.level.is_empty() {
            session.levels = vec![Level::O0];
        }
        let examples = session.examples(&self.files, problems)?;
        let wants = Wants { everything: true, runs_for_claims: self.run, process: self.run, ..Wants::default() };
        Ok(session.surveys(&session.toolchains(problems)?.compilers, &examples, wants, problems))
    }
}
