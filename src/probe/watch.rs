//! Builds and runs an instrumented program.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::evidence::Record;
use super::identify::{Identifier, Seen, source_of};
use super::instrument::{Watch, instrument, obstacle};
use super::runner::{PROBE_HEADER, Purpose, Run, Runner};
use crate::image::{Image, Scope};
use crate::locate::{self, Clues};
use crate::model::{Ending, Name, Problem};
use crate::support::groups::{distinct, group_by};
use crate::syntax::Annotated;
use crate::toolchain::{Build, Linked, Machine, undefined_symbols};

#[derive(Default)]
pub struct Probed {
    /// For each watch.
    pub seen: Vec<Vec<Seen>>,
    pub warning: Option<Problem>,
    pub timed_out: bool,
    /// What the linker read, if it says.
    pub inputs: Option<Vec<PathBuf>>,
}

/// Flags that tie a program to one board, or that get in the way of watching it.
fn is_dropped(previous: &str, flag: &str) -> bool {
    const DROPPED: [&str; 9] =
        ["-T", "-nostdlib", "-nostartfiles", "-nodefaultlibs", "-flto", "-fsanitize", "-Werror", "--specs", "-specs"];
    let lays_out = |word: &str| {
        ["-T", "--script", "--gc-sections", "-e", "--entry", "--section-start"]
            .iter()
            .any(|prefix| word.starts_with(prefix))
    };
    previous == "-T"
        || DROPPED.iter().any(|prefix| flag.starts_with(prefix))
        || flag.starts_with("-Wl,") && flag.split(',').any(lays_out)
}

impl Runner<'_> {
    /// `units` are the files to compile; `extern_variables` tells variables from functions among undefined symbols.
    pub fn probe(
        &self,
        build: &Build,
        sources: &[Arc<Annotated>],
        units: &[PathBuf],
        watches: &[Watch],
        extern_variables: &[Name],
    ) -> Probed {
        let result = self
            .machine(build)
            .map_err(Problem::new)
            .and_then(|machine| self.try_probe(build, machine, sources, units, watches, extern_variables));
        let mut probed = result.unwrap_or_else(|problem| {
            let detail =
                problem.output.as_deref().and_then(|output| output.lines().find(|line| line.contains("error:")));
            let why = detail
                .map_or(problem.message.clone(), |detail| format!("with probes added, {}: {detail}", problem.message));
            // It may work next time: a tool may be installed, or the disk have room.
            Probed { seen: vec![vec![Seen::Unknown(why)]; watches.len()], ..Probed::default() }
        });
        for (watch, seen) in watches.iter().zip(&mut probed.seen) {
            if let Some(why) = source_of(sources, &watch.spot).and_then(|source| obstacle(source, watch)) {
                *seen = vec![Seen::Unknown(why.into())];
            }
        }
        probed
    }

    fn try_probe(
        &self,
        build: &Build,
        machine: Machine,
        sources: &[Arc<Annotated>],
        units: &[PathBuf],
        watches: &[Watch],
        extern_variables: &[Name],
    ) -> Result<Probed, Problem> {
        // Copies of all the user's files keep their places relative to each other, so `#include` finds the copies.
        let mirrored = |path: &Path| {
            build.folder.join("mirror").join(crate::support::files::normalize(path).strip_prefix("/").unwrap_or(path))
        };
        let mut functions = Vec::new();
        for source in sources.iter().map(|file| &file.source) {
            let copy = mirrored(&source.path);
            fs::create_dir_all(copy.parent().unwrap_or(build.folder))?;
            fs::write(copy, instrument(source, watches, &mut functions))?;
        }
        let header = build.folder.join(PROBE_HEADER.0);
        fs::write(&header, PROBE_HEADER.1)?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut flags: Vec<String> =
            build.user_include_folders().iter().map(|folder| format!("-I{}", text(&mirrored(folder)))).collect();
        let previous = std::iter::once("").chain(build.flags.iter().map(String::as_str));
        flags.extend(
            previous
                .zip(&build.flags)
                .filter(|(previous, flag)| !is_dropped(previous, flag))
                .map(|(_, flag)| flag.clone()),
        );
        flags.extend(units.iter().filter_map(|unit| Some(format!("-iquote{}", text(unit.parent()?)))));
        let plain = Build { flags: flags.clone(), ..build.clone() };
        flags.extend(["-w".into(), format!("-include{}", text(&header))]);
        flags.extend((!build.compiler.is_clang()).then(|| "-fstack-reuse=none".into()));
        let instrumented = Build { flags, ..build.clone() };
        let copies: Vec<PathBuf> = units
            .iter()
            .map(|unit| Some(mirrored(unit)).filter(|copy| copy.exists()).unwrap_or(unit.clone()))
            .collect();
        let object_of = |(unit, copy): (&PathBuf, &PathBuf)| {
            if unit == copy { plain.object_of(unit) } else { instrumented.object_of(copy) }
        };
        let objects: Vec<PathBuf> =
            units.iter().zip(&copies).map(|pair| Ok(object_of(pair)?.object)).collect::<Result<_, Problem>>()?;
        let (linked, stubs) = self.link_with_stubs(&plain, machine, objects, extern_variables)?;
        let run = self.execute(build, machine, &linked.path)?;
        let image = Image::parse(&linked.bytes)?;
        let scope = Scope::Compiled(&copies, build.level);
        let program = locate::objects_of(&image, &scope, sources)?;
        let lines = image.line_table(&scope).map_err(anyhow::Error::from)?;
        let bias = run
            .load_bias(&image)
            .ok_or_else(|| Problem::new(format!("the program {} before it reached `main`", run.ending.describe())))?;
        let identifier = Identifier::new(&image, &program, &lines, sources, &functions, bias, build);
        let mut seen = vec![Vec::new(); watches.len()];
        let sightings = run.records.iter().filter_map(|record| match record {
            Record::Sighting { site, value } => Some((*site, value)),
            _ => None,
        });
        for (site, values) in group_by(sightings) {
            if let Some(watch) = watches.get(site)
                && let Some(source) = source_of(sources, &watch.spot)
            {
                let clues = Clues::new(source, watch.spot.statement as usize);
                seen[site] = values.into_iter().map(|value| identifier.identify(value, watch, &clues)).collect();
            }
        }
        let seen = seen
            .into_iter()
            .map(|seen| if seen.is_empty() { vec![Seen::Unknown(why_unreached(&run, &stubs))] } else { distinct(seen) })
            .collect();
        Ok(Probed { seen, warning: run.warning(), timed_out: run.ending == Ending::TimedOut, inputs: linked.inputs })
    }

    /// An undefined function becomes a stub that ends the run.
    fn link_with_stubs(
        &self,
        build: &Build,
        machine: Machine,
        mut objects: Vec<PathBuf>,
        extern_variables: &[Name],
    ) -> Result<(Linked, Vec<String>), Problem> {
        let problem = match self.link(build, machine, &objects, Purpose::Probe) {
            Ok(linked) => return Ok((linked, Vec::new())),
            Err(problem) => problem,
        };
        let undefined = undefined_symbols(problem.output.as_deref().unwrap_or_default());
        let with = "link in the file that defines it, with `/* varplace: with FILE */` or --with";
        if undefined.iter().any(|name| name == "main") {
            return Err(Problem::new(format!("it takes a run to see this, and there is no `main`; {with}")));
        } else if let Some(name) =
            undefined.iter().find(|name| extern_variables.iter().any(|variable| variable == *name))
        {
            return Err(Problem::new(format!(
                "it takes a run to see this, and the variable `{name}` is not defined; {with}"
            )));
        } else if undefined.is_empty() {
            return Err(problem);
        }
        let stub = |(index, name): (usize, &String)| {
            format!(
                "void stub{index}(void) __asm__({name:?});\nvoid stub{index}(void) {{ varplace_undefined({index}); }}\n"
            )
        };
        let path = build.folder.join("varplace-stubs.c");
        fs::write(
            &path,
            "void varplace_undefined(unsigned);\n".to_owned()
                + &undefined.iter().enumerate().map(stub).collect::<String>(),
        )?;
        objects.push(build.compile(&path)?.object);
        Ok((self.link(build, machine, &objects, Purpose::Probe)?, undefined))
    }
}

fn why_unreached(run: &Run, stubs: &[String]) -> String {
    let stub = run
        .records
        .iter()
        .find_map(|record| if let Record::Undefined { stub } = record { stubs.get(*stub) } else { None });
    match (stub, run.ending) {
        (Some(name), _) => format!(
            "the run ended before this line, at the call of `{name}`, which is not defined; link that in with `/* varplace: with FILE */` or --with"
        ),
        (None, Ending::Exit(_)) => "the program never reached this line".into(),
        (None, ending) => format!("the program {} before it reached this line", ending.describe()),
    }
}
