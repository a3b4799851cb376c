use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Status;
use super::options::{Building, OwnImage, formats};
use super::session::Session;
use crate::model::{Level, Observation};
use crate::observe::{GivenImage, Wants, survey_image};
use crate::report::size::Sized;
use crate::report::{self, Format, Problems};
use crate::support::files::shown;

#[derive(clap::Args)]
pub struct Size {
    /// A C program, built at O0 on each target unless --level says otherwise
    #[arg(required_unless_present = "elf", conflicts_with = "elf")]
    file: Option<PathBuf>,
    /// Show the growth over this program; with --elf, over this image
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json"]))]
    format: Format,
    /// Run the program, for its peak stack and heap
    #[arg(long, conflicts_with = "elf")]
    run: bool,
    #[command(flatten)]
    image: OwnImage,
    #[command(flatten)]
    building: Building,
}

impl Size {
    pub(super) fn run(self) -> Result<Status> {
        let mut problems = Problems::default();
        let cells = problems.attempt(|problems| self.measure(problems));
        report::size::print(&cells, &problems, self.format)?;
        crate::support::later::drop_later(cells);
        Ok(Status::of(&problems, false))
    }

    fn measure(&self, problems: &mut Problems) -> Result<Vec<Sized>> {
        let mut session = Session::new(&self.building)?;
        let Some(path) = self.image.elf.as_ref().or(self.file.as_ref()) else { return Ok(Vec::new()) };
        if self.building.level.is_empty() && self.image.elf.is_none() {
            session.levels = vec![Level::O0];
        }
        let own = self.observe(&session, path, true, problems)?;
        let mut bases = self.against.as_ref().map(|base| self.observe(&session, base, false, problems)).transpose()?;
        let title =
            self.against.as_ref().map_or(shown(path), |base| format!("{} against {}", shown(path), shown(base)));
        let pair = |observation: Observation| {
            let base = match &mut bases {
                Some(bases) => Some(bases.swap_remove(bases.iter().position(|base| base.cell == observation.cell)?)),
                None => None,
            };
            Some(Sized { title: title.clone(), observation, base })
        };
        Ok(own.into_iter().filter_map(pair).collect())
    }

    fn observe(
        &self,
        session: &Session,
        path: &Path,
        is_subject: bool,
        problems: &mut Problems,
    ) -> Result<Vec<Observation>> {
        if self.image.elf.is_some() {
            let map = self.image.map.as_deref().filter(|_| is_subject);
            let mut survey = survey_image(&GivenImage { wants_account: true, ..session.given_image(path, map, &[]) })?;
            problems.take_from(&mut survey, None);
            return Ok(survey.observations);
        }
        ensure!(!path.is_dir(), "{} is a folder; `size` takes one program", shown(path));
        let examples = session.examples(&[path.into()], problems)?;
        let wants = Wants { everything: true, account: true, process: self.run && is_subject, ..Wants::default() };
        let surveys = session.surveys(&session.toolchains(problems)?.compilers, &examples, wants, problems);
        Ok(surveys.into_iter().flat_map(|survey| survey.observations).collect())
    }
}
