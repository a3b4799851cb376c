//! Builds and runs a program with probes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::allocation::Tally;
use super::blocks::{HeapLayout, Journal};
use super::doubts::{EarlyEnd, Given, LINK_IT_IN, REFUSED};
use super::evidence::Record;
use super::expanded::Expanded;
use super::identify::{Identifier, Seen, frames};
use super::instrument::{Instrumenter, sites_reached_once};
use super::levels::{Variant, variants};
use super::marks::{Site, Watch, mark};
use super::padding::pad;
use super::plan::{self, Modes, plan};
use super::runner::{NoRun, Run, Runner};
use super::runtime::Purpose;
use crate::image::{Image, Scope};
use crate::locate;
use crate::model::{Ending, Level, Name, Problem};
use crate::support::groups::{distinct, group_by};
use crate::support::{alias, files, interrupt};
use crate::syntax::Annotated;
use crate::toolchain::{Build, Linked, Machine, undefined_symbols};

/// What to build, and what to watch in it.
pub struct Program<'a> {
    /// The user's C files and headers.
    pub sources: &'a [Arc<Annotated>],
    /// The files to compile or link.
    pub units: &'a [PathBuf],
    pub watches: &'a [Watch],
    /// Tells variables from functions among undefined symbols.
    pub extern_variables: &'a [Name],
    /// Also record which heap block is which.
    pub follows_blocks: bool,
}

/// What one run showed.
#[derive(Clone, Default)]
pub struct Probed {
    /// The levels for which it speaks.
    pub levels: Vec<Level>,
    /// For each watch.
    pub(super) seen: Vec<Vec<Seen>>,
    pub(super) early_end: Option<EarlyEnd>,
    pub(super) tally: Option<Tally>,
    pub(super) journal: Journal,
    pub(super) heap_layout: HeapLayout,
    /// The program can tell that it is optimised, and so may crash on finding that the probes have kept something.
    pub may_notice_probes: bool,
    /// In such a program, the sites that are reached at most once. No crash can hide a visit to them.
    pub(super) finished_sites: FxHashSet<usize>,
}

impl Probed {
    /// There was no run.
    pub fn unknown(why: String, levels: &[Level], watches: &[Watch]) -> Self {
        Self { levels: levels.into(), seen: vec![vec![Seen::Unknown(why)]; watches.len()], ..Self::default() }
    }

    /// How the program ended, if it crashed or had to be stopped.
    pub fn bad_ending(&self) -> Option<Ending> {
        match self.early_end {
            Some(EarlyEnd::Stopped(ending)) => Some(ending),
            _ => None,
        }
    }

    /// Optimised code does not show which variable an address on the stack belongs to, but the same code at `O0` does.
    fn add_likely_locals(&mut self, unoptimized: &Self) {
        for (seen, plain) in self.seen.iter_mut().zip(&unoptimized.seen) {
            let locals = distinct(plain.iter().filter_map(|seen| match seen {
                Seen::Local(identity, _) => Some(Seen::LikelyLocal(identity.clone())),
                _ => None,
            }));
            if seen.contains(&Seen::UnnamedStack) && !locals.is_empty() {
                seen.retain(|seen| *seen != Seen::UnnamedStack);
                seen.extend(locals);
            }
        }
    }
}

/// Flags that tie a program to one board, or that get in the way of watching it.
fn hinders_a_run(previous: &str, flag: &str) -> bool {
    const DROPPED: [&str; 9] =
        ["-T", "-nostdlib", "-nostartfiles", "-nodefaultlibs", "-flto", "-fsanitize", "-Werror", "--specs", "-specs"];
    const LAYOUT: [&str; 6] = ["-T", "--script", "--gc-sections", "-e", "--entry", "--section-start"];
    previous == "-T"
        || DROPPED.iter().any(|prefix| flag.starts_with(prefix))
        || flag.starts_with("-Wl,") && flag.split(',').any(|word| LAYOUT.iter().any(|prefix| word.starts_with(prefix)))
}

/// Flags that must not apply again to what is already preprocessed, and those that refuse GNU C.
fn hinders_probes(previous: &str, flag: &str) -> bool {
    const WITH_VALUE: [&str; 4] = ["-D", "-U", "-include", "-imacros"];
    WITH_VALUE.contains(&previous)
        || WITH_VALUE.iter().chain(&["-finput-charset", "-pedantic"]).any(|prefix| flag.starts_with(prefix))
}

fn can_fill_variables(build: &Build) -> bool {
    let compiler = build.compiler.facts.compiler;
    compiler.is_clang() || compiler.major() >= 12
}

fn without<'a>(build: &Build<'a>, is_dropped: fn(&str, &str) -> bool) -> Build<'a> {
    let previous = std::iter::once("").chain(build.flags.iter().map(String::as_str));
    let kept = previous.zip(&build.flags).filter(|(previous, flag)| !is_dropped(previous, flag));
    Build { flags: kept.map(|(_, flag)| flag.clone()).collect(), ..build.clone() }
}

impl Runner<'_> {
    /// Each of `levels` is among those of one result.
    pub fn probe(&self, build: &Build, program: &Program, levels: &[Level]) -> Vec<Probed> {
        let mut result = self.try_probe(build, program, levels);
        // Old-style C may need the older standard, and the preprocessor has to know that too.
        let compiler = build.compiler.facts.compiler;
        let is_c23 =
            !compiler.is_clang() && compiler.major() >= 15 && !build.has_flag("-std") && !build.has_flag("-ansi");
        if is_c23 && matches!(result, Err(NoRun::Broken(_))) {
            let older = Build { flags: [&build.flags[..], &["-std=gnu17".into()]].concat(), ..build.clone() };
            result = self.try_probe(&older, program, levels).or(result);
        }
        let why = match result {
            Ok(probed) => return probed,
            Err(NoRun::Unable(why)) => why,
            Err(NoRun::Broken(problem)) => {
                build.trail.spoil();
                // The linker's complaint has no `error:`, and comes before the driver's summary.
                let lines = || problem.output.iter().flat_map(|output| output.lines());
                let of_compiler = lines().find(|line| line.contains("error:") && Some(*line) != lines().next_back());
                match of_compiler.or(lines().next()) {
                    Some(detail) => format!("with probes added, {}: {detail}", problem.message),
                    None => problem.message,
                }
            }
        };
        vec![Probed::unknown(why, levels, program.watches)]
    }

    fn try_probe(&self, build: &Build, program: &Program, levels: &[Level]) -> Result<Vec<Probed>, NoRun> {
        let machine = self.machine(build)?;
        let (sites, copies, marked) = copy_with_marks(build, program)?;
        let expand = |level| {
            let build = Build { level, ..marked.clone() };
            let folders = &build.compiler.facts.include_folders;
            copies.iter().map(|copy| Ok(Expanded::new(build.preprocess(copy)?, folders))).collect()
        };
        let mut results = Vec::new();
        for variant in variants(build, program.sources, levels, expand)? {
            let run_at =
                |level| self.run_variant(&Build { level, ..build.clone() }, machine, program, &sites, &variant);
            let mut unoptimized = Probed { levels: variant.levels.clone(), ..run_at(Level::O0)? };
            if variant.differs_from_unoptimized {
                unoptimized.may_notice_probes = true;
            }
            // Neither of these endings casts doubt on what came before it.
            if unoptimized.may_notice_probes || matches!(unoptimized.early_end, Some(EarlyEnd::Undefined(_))) {
                unoptimized.finished_sites = variant.units.iter().flat_map(sites_reached_once).collect();
            }
            if !variant.asks_the_optimizer() {
                results.push(unoptimized);
                continue;
            }
            let for_level = |&level: &Level| {
                let mut probed = unoptimized.clone();
                if level.is_optimized() {
                    probed = run_at(level)?;
                    probed.add_likely_locals(&unoptimized);
                }
                Ok(Probed { levels: vec![level], ..probed })
            };
            results.extend(variant.levels.par_iter().map(for_level).collect::<Result<Vec<_>, NoRun>>()?);
        }
        Ok(results)
    }

    fn run_variant(
        &self,
        build: &Build,
        machine: Machine,
        program: &Program,
        sites: &[Site],
        variant: &Variant,
    ) -> Result<Probed, NoRun> {
        let scratch = interrupt::scratch_folder()?;
        let plain = Build { folder: scratch.path(), ..without(build, hinders_a_run) };
        let mut instrumenter = Instrumenter::new(
            program.watches,
            sites.into(),
            &variant.units,
            !build.level.is_optimized(),
            !self.input.arguments.is_empty(),
        );
        let compiled = compile(&plain, program, variant, &mut instrumenter)?;
        let (linked, stubs) = self.link_with_stubs(&plain, machine, compiled.objects, program.extern_variables)?;
        let image = Image::parse(&linked.bytes)?;
        let scope = Scope::Compiled(&compiled.units, build.level);
        let mut objects = locate::objects_of(&image, &scope, program.sources)?;
        // A header's static is told apart by its unit, which here is a copy.
        let keys = |units: &[PathBuf]| units.iter().map(|unit| files::key(&alias::of(unit))).collect::<Vec<_>>();
        let (copies, originals) = (keys(&compiled.units), keys(program.units));
        for unit in objects.objects.iter_mut().filter_map(|object| object.copy_in.as_mut()) {
            if let Some(index) = copies.iter().position(|copy| copy == unit) {
                *unit = originals[index].clone();
            }
        }
        let frames = frames(&objects, instrumenter.functions);
        let mut identifier = Identifier::new(&image, &scope, &objects, &compiled.machine_code, program.sources, build)?;
        let mut run_once = |holds_back: bool| {
            let modes = Modes { holds_back, follows_blocks: program.follows_blocks && !holds_back };
            let run = self.execute(&plain, machine, &linked, &plan(&linked.bytes, &frames, sites.len(), modes)?)?;
            let bias = self.check_usable(&run, &image)?;
            identifier.turn_to_run(&frames, bias, &stubs);
            let early_end = EarlyEnd::of(&run, &stubs);
            let given = Given::new(&self.input, &run);
            let mut seen =
                seen_by_site(&run, early_end.as_ref(), &identifier, program.watches, &instrumenter.sites, &given);
            if !given.is_enough() {
                let reached_once: FxHashSet<usize> = variant.units.iter().flat_map(sites_reached_once).collect();
                for (site, seen) in seen.iter_mut().enumerate().filter(|(site, _)| !reached_once.contains(site)) {
                    *seen = distinct([seen.clone(), given.missed_visits(seen, &sites[site])].concat());
                }
            }
            let tally = Tally::of(&run.records, &identifier.lines, bias);
            let journal = Journal::of(&run.records, |site, visit| {
                identifier.identify_all(&[visit], program.watches.get(site)?, &instrumenter.sites[site], &given).pop()
            });
            let heap_layout = HeapLayout::of(&run.records);
            Ok::<_, NoRun>((run.ending, Probed { seen, early_end, tally, journal, heap_layout, ..Probed::default() }))
        };
        let (ending, mut probed) = run_once(false)?;
        // Holding freed memory back shows which pointers dangle, but a program that compares addresses may notice it.
        let is_unclear = |seen: &Vec<Seen>| seen.iter().any(Seen::may_be_about_freed_memory);
        if probed.seen.iter().any(is_unclear)
            && ending != Ending::TimedOut
            && let Ok((second_ending, second)) = run_once(true)
            && (second_ending, &second.tally) == (ending, &probed.tally)
        {
            for (seen, clearer) in probed.seen.iter_mut().zip(second.seen).filter(|(seen, _)| is_unclear(seen)) {
                *seen = clearer;
            }
        }
        for (seen, site) in probed.seen.iter_mut().zip(&instrumenter.sites) {
            let unfilled = "it may have no value yet, which gcc shows only from version 12; claim it on its assignment";
            if let Some(why) = site.obstacle.or((site.needs_filling && !can_fill_variables(build)).then_some(unfilled))
            {
                *seen = vec![Seen::Unknown(why.into())];
            }
        }
        Ok(probed)
    }

    /// Returns how far the program was loaded from its addresses.
    fn check_usable(&self, run: &Run, image: &Image) -> Result<u64, NoRun> {
        if self.has_refused(run) {
            return Err(NoRun::Unable(REFUSED.into()));
        } else if run.records.iter().any(|record| matches!(record, Record::Full)) {
            return Err(NoRun::Unable("the run had no room for all that it had to record".into()));
        }
        let unstarted = || NoRun::Unable(format!("the program {} before it reached `main`", run.ending.describe()));
        run.load_bias(image).ok_or_else(unstarted)
    }

    /// Runs the unmodified code of an optimised build, to count its allocations.
    /// `None` unless it ends as the run with probes did.
    pub(super) fn count_allocations(
        &self,
        build: &Build,
        program: &Program,
        probed: &Probed,
    ) -> Option<(Tally, HeapLayout)> {
        if probed.bad_ending() == Some(Ending::TimedOut) {
            return None;
        }
        let scratch = interrupt::scratch_folder().ok()?;
        let mut flags = without(build, hinders_a_run).flags;
        flags.extend(build.flags.iter().filter(|flag| flag.starts_with("-flto") && build.has_lto()).cloned());
        let build = Build { flags, folder: scratch.path(), ..build.clone() };
        let machine = self.machine(&build).ok()?;
        // With the flags of the cell's own compilation, that is not done again.
        let telling = build.with_final_code();
        let objects =
            program.units.iter().map(|unit| Some(telling.object_of(unit).ok()?.object)).collect::<Option<_>>()?;
        let (linked, _) = self.link_with_stubs(&build, machine, objects, program.extern_variables).ok()?;
        let run = self.execute(&build, machine, &linked, &plan::EMPTY).ok()?;
        let bad_ending = (!matches!(run.ending, Ending::Exit(_))).then_some(run.ending);
        let image = Image::parse(&linked.bytes).ok()?;
        let lines = image.line_table(&Scope::Compiled(program.units, build.level)).ok()?;
        let tally = Tally::of(&run.records, &lines, run.load_bias(&image)?)?;
        (bad_ending == probed.bad_ending()).then(|| (tally, HeapLayout::of(&run.records)))
    }

    /// An undefined function becomes a stub that ends the run.
    fn link_with_stubs(
        &self,
        build: &Build,
        machine: Machine,
        mut objects: Vec<PathBuf>,
        extern_variables: &[Name],
    ) -> Result<(Linked, Vec<String>), NoRun> {
        let problem = match self.link(build, machine, &objects, Purpose::Probe) {
            Err(NoRun::Broken(problem)) => problem,
            result => return Ok((result?, Vec::new())),
        };
        let undefined = undefined_symbols(problem.output.as_deref().unwrap_or_default());
        let lacks = |what: String| Err(NoRun::Unable(format!("it takes a run to see this, and {what}; {LINK_IT_IN}")));
        if undefined.iter().any(|name| name == "main") {
            return lacks("there is no `main`".into());
        } else if let Some(name) =
            extern_variables.iter().find(|variable| undefined.iter().any(|name| name == *variable))
        {
            return lacks(format!("the variable `{name}` is not defined"));
        } else if undefined.is_empty() {
            return Err(problem.into());
        }
        let mut text = String::from("void varplace_undefined(unsigned);\n");
        for (index, name) in undefined.iter().enumerate() {
            text += &format!("void varplace_stub{index}(void) __asm__({name:?});\n");
            text += &format!("void varplace_stub{index}(void) {{ varplace_undefined({index}); }}\n");
        }
        let path = build.folder.join("varplace-stubs.c");
        fs::write(&path, text)?;
        objects.push(without(build, hinders_probes).compile(&path)?.object);
        Ok((self.link(build, machine, &objects, Purpose::Probe)?, undefined))
    }
}

fn seen_by_site(
    run: &Run,
    early_end: Option<&EarlyEnd>,
    identifier: &Identifier,
    watches: &[Watch],
    sites: &[Site],
    given: &Given,
) -> Vec<Vec<Seen>> {
    let mut seen: Vec<_> = sites.iter().map(|site| vec![Seen::Unknown(given.why_unreached(site, early_end))]).collect();
    let sightings = run.records.iter().filter_map(|record| match record {
        Record::Sighting { site, visit } if *site < watches.len() => Some((*site, visit)),
        _ => None,
    });
    for (site, visits) in group_by(sightings) {
        seen[site] = distinct(identifier.identify_all(&visits, &watches[site], &sites[site], given));
    }
    seen
}

/// Copies all the user's files with their marks. They keep their places relative to each other, so `#include` finds
/// the copies. Returns the sites, the copies of the units, and a build that looks for headers among the copies.
fn copy_with_marks<'a>(build: &Build<'a>, program: &Program) -> Result<(Vec<Site>, Vec<PathBuf>, Build<'a>), Problem> {
    let in_mirror = |path: &Path| build.folder.join("mirror").join(path.strip_prefix("/").unwrap_or(path));
    // The project's part is reached through a link, whose name is the same for every checkout.
    let (project, link) = (alias::project_folder(), build.folder.join("project"));
    if !link.exists() {
        fs::create_dir_all(in_mirror(&project))?;
        std::os::unix::fs::symlink(in_mirror(&project), &link)?;
    }
    let mirrored = |path: &Path| {
        let path = files::normalize(path);
        path.strip_prefix(&project).map_or_else(|_| in_mirror(&path), |rest| link.join(rest))
    };
    let mut sites = vec![Site::default(); program.watches.len()];
    for source in program.sources.iter().map(|file| &file.source) {
        let copy = mirrored(&source.path);
        fs::create_dir_all(copy.parent().unwrap_or(build.folder))?;
        fs::write(copy, mark(source, program.watches, program.follows_blocks, &mut sites))?;
    }
    let mut flags = Vec::new();
    // `-iquote` folders are searched before all `-I` ones.
    flags.extend(
        crate::config::flags::values_of(&build.flags, "-iquote")
            .map(|folder| format!("-iquote{}", mirrored(Path::new(folder)).display())),
    );
    flags.extend(build.user_include_folders().iter().map(|folder| format!("-I{}", mirrored(folder).display())));
    flags.extend(without(build, hinders_a_run).flags);
    flags.extend(program.units.iter().filter_map(|unit| Some(format!("-iquote{}", unit.parent()?.display()))));
    flags.push("-w".into());
    let copies = program.units.iter().filter(|unit| program.is_source(unit)).map(|unit| mirrored(unit)).collect();
    Ok((sites, copies, Build { flags, ..build.clone() }))
}

impl Program<'_> {
    /// As against assembly or an object file.
    fn is_source(&self, unit: &Path) -> bool {
        self.sources.iter().any(|file| files::normalize(&file.source.path) == files::normalize(unit))
    }
}

#[derive(Default)]
struct Compiled {
    /// What the compiler was given for each of the program's units.
    units: Vec<PathBuf>,
    objects: Vec<PathBuf>,
    /// The objects with probes, before they were padded.
    machine_code: Vec<Vec<u8>>,
}

fn compile(
    plain: &Build,
    program: &Program,
    variant: &Variant,
    instrumenter: &mut Instrumenter,
) -> Result<Compiled, Problem> {
    let mut build = without(plain, hinders_probes);
    build.flags.extend(["-w", "-fdata-sections", "-Ulinux", "-Uunix", "-Ui386"].map(String::from));
    if !build.compiler.is_clang() {
        // Each local keeps its slot for the whole call.
        build.flags.push("-fstack-reuse=none".into());
    }
    if can_fill_variables(&build) {
        // A pointer with no value then shows as such. See probe.h.
        build.flags.push("-ftrivial-auto-var-init=pattern".into());
    }
    let mut compiled = Compiled::default();
    let mut expansions = variant.units.iter().enumerate();
    for (index, unit) in program.units.iter().enumerate() {
        let Some((number, expanded)) = program.is_source(unit).then(|| expansions.next()).flatten() else {
            compiled.units.push(unit.clone());
            compiled.objects.push(plain.object_of(unit)?.object);
            continue;
        };
        let path = build.folder.join(format!("unit{index}.i"));
        fs::write(&path, instrumenter.instrument(number, expanded))?;
        let object = build.compile(&path)?.object;
        let mut bytes = fs::read(build.folder.join(&object))?;
        compiled.machine_code.push(bytes.clone());
        pad(&mut bytes);
        fs::write(build.folder.join(&object), bytes)?;
        compiled.units.push(path);
        compiled.objects.push(object);
    }
    Ok(compiled)
}
