use anyhow::Result;

use super::Status;
use super::options::{Building, formats};
use super::session::Session;
use crate::report::doctor::Toolchain;
use crate::report::{self, Format, Problems};
use crate::toolchain::{Machine, qemu_version};

#[derive(clap::Args)]
pub struct Doctor {
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json"]))]
    format: Format,
    #[command(flatten)]
    building: Building,
}

impl Doctor {
    pub(super) fn run(self) -> Result<Status> {
        let mut problems = Problems::default();
        let toolchains = problems.attempt(|problems| {
            let session = Session::new(&self.building)?;
            let opened = session.open_all()?;
            let none_works = opened.iter().all(|(_, compiler)| compiler.is_err());
            let confinement =
                Machine::can_confine().map_or_else(|why| format!("unconfined: {why}"), |()| "confined".into());
            let mut toolchains = Vec::new();
            for (target, compiler) in opened {
                let runs = compiler.as_ref().ok().map(|compiler| match Machine::for_target(compiler, &target.flags) {
                    Ok(Machine::Native) => format!("runs programs natively, {confinement}"),
                    Ok(Machine::CortexM(_)) => {
                        format!(
                            "runs programs under {}, {confinement}",
                            qemu_version().unwrap_or("a qemu that does not start".into())
                        )
                    }
                    Err(why) => why,
                });
                let command = crate::support::words::join(target.command.iter().chain(&target.flags), " ");
                toolchains.push(Toolchain {
                    target: target.name.clone(),
                    command,
                    version: compiler.as_ref().ok().map(|compiler| compiler.facts.version.clone()),
                    runs,
                });
                let list = if target.is_required || none_works { &mut problems.errors } else { &mut problems.warnings };
                list.extend(compiler.err().map(Into::into));
            }
            Ok(toolchains)
        });
        report::doctor::print(&toolchains, &problems, self.format)?;
        Ok(Status::of(&problems, false))
    }
}
