//! An image that the user's own build made. Compiles nothing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use object::Architecture;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Survey;
use super::find::walk;
use crate::claim::{Claim, Referent, Term};
use crate::config::Memory;
use crate::image::{Image, LARGEST_IMAGE_MIB, LinkMap, Owners, Resolved, Scope};
use crate::locate::{Binder, Origin, Strings, confirm_edited, encoding_of, static_pointees};
use crate::model::{ARM_TARGET, Kind, Level, Name, Problem, Shape};
use crate::support::files;
use crate::support::groups::distinct;
use crate::syntax::{Annotated, Mark, Reading, Source};

const LARGEST_MAP_MIB: u64 = 512;
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/include/", "/usr/lib/", "/usr/local/include/"];

pub struct GivenImage<'a> {
    pub path: &'a Path,
    pub map: Option<&'a Path>,
    /// Where the sources are now, if not where the debug information says.
    pub sources: &'a [PathBuf],
    /// The user's word for the level at which it was compiled.
    pub level: Option<Level>,
    pub memory: &'a Memory,
    pub reading: Reading,
    /// Read every source for its claims, and not only those that settle a doubt.
    pub wants_claims: bool,
    pub wants_account: bool,
}

pub fn survey_image(given: &GivenImage) -> Result<Survey> {
    let bytes = files::read(given.path, LARGEST_IMAGE_MIB)?;
    let cannot_use = || format!("cannot use {}", files::shown(given.path));
    let image = Image::parse(&bytes).with_context(cannot_use)?;
    let mut resolved = resolve(&image).with_context(cannot_use)?;
    let map = read_map(given, &image)?;
    if given.level.is_some() {
        resolved.objects.iter_mut().for_each(|object| object.level = given.level);
    }
    let regions = given.memory.regions(map.as_ref().map(|map| &map.regions[..]));
    let has_claims = |file: &Annotated| {
        let terms = file.marks.iter().filter_map(Mark::claim).flat_map(Claim::terms);
        file.has_claims()
            || terms.filter_map(Term::region).any(|name| regions.iter().any(|region| region.name == *name))
    };
    let mut survey = Survey::default();
    let mut warnings = Vec::new();
    // A checksum says more than a file's time, and the time of a copy says nothing.
    let recorded = resolved.units.iter().flat_map(|unit| &unit.files);
    let dated: FxHashSet<Name> = recorded.filter(|(_, sum)| sum.is_none()).map(|(file, _)| file.clone()).collect();
    let paths = source_paths(given, &mut resolved, &mut survey.errors);
    let read = |(path, _): &(PathBuf, bool)| Annotated::new(Source::read(path, given.reading.encoding)?, given.reading);
    for ((path, is_in_image), file) in paths.iter().zip(paths.par_iter().map(read).collect::<Vec<_>>()) {
        match file {
            Ok(file) if *is_in_image || given.sources.iter().any(|named| files::absolute(named) == *path) => {
                survey.files.push(Arc::new(file))
            }
            Ok(file) if has_claims(&file) => warnings.push(
                Problem::new("its claims were never checked: the image holds nothing from this file")
                    .in_file(&file.source.key),
            ),
            Err(error) if given.wants_claims && *is_in_image => {
                survey.errors.push(Problem::from(error).in_file(&files::key(path)))
            }
            _ => {}
        }
    }
    let files = &survey.files;
    let modified = |path: &Path| std::fs::metadata(path).and_then(|file| file.modified()).ok();
    let built = modified(given.path);
    let is_edited = |source: &&Source| dated.contains(&source.key) && modified(&source.path) > built;
    let edited: Vec<&Source> =
        files.iter().filter(|file| has_claims(file)).map(|file| &file.source).filter(is_edited).collect();
    let binder = Binder::new(resolved, files, Origin::Given);
    let statements = |about| {
        files.iter().flat_map(move |file| {
            distinct(file.claimed_statements(Some(about))).into_iter().map(|statement| (&file.source, statement))
        })
    };
    let (encoding, no_functions) = (encoding_of(&image, &[]), Default::default());
    let strings = Strings::new(
        Err("an image does not show which code uses which string; only a build by varplace does"),
        &no_functions,
        &[],
        encoding,
    );
    let mut observation = binder.finish(
        statements(Referent::String)
            .flat_map(|(source, statement)| strings.of_statement(source, statement, None, None))
            .collect(),
    );
    observation.sightings =
        static_pointees(&image, &observation, statements(Referent::Pointee), &Default::default(), encoding);
    observation.sort();
    observation.layout = image.layout(regions, &given.memory.boundaries);
    observation.layout.script_sections =
        map.iter().flat_map(|map| &map.sections).map(|section| section.name.clone()).collect();
    observation.like_target = match image.architecture() {
        Architecture::X86_64 => Some("m64".into()),
        Architecture::I386 => Some("m32".into()),
        Architecture::Arm => Some(ARM_TARGET.into()),
        _ => None,
    };
    confirm_edited(&mut observation, &edited);
    for source in edited.into_iter().filter(|source| observation.staleness(&source.key).is_none()) {
        let message = "it was saved after the image was built; rebuild if more than comments changed";
        warnings.push(Problem::new(message).in_file(&source.key));
    }
    let undefined = given.memory.boundaries.symbols().filter(|symbol| !image.defines(symbol));
    warnings.extend(
        undefined.map(|symbol| Problem::new(format!("[startup] names `{symbol}`, which the image does not define"))),
    );
    observation.warnings = warnings;
    if given.wants_account {
        let is_users = |file: &str| !file.contains(".a(") && !files::base_name(file).contains("crt");
        observation.account = Some(image.account(&observation.objects, &[], map.as_ref(), is_users));
    }
    survey.observations = vec![observation];
    Ok(survey)
}

fn resolve(image: &Image) -> Result<Resolved> {
    if let Some(why) = image.missing_debug_information() {
        bail!(why);
    }
    let resolved = image.resolve(&Scope::Everything)?;
    let main = |object: &crate::model::Object| object.kind == Kind::Function && object.name == "main";
    // A C library that was built with -g brings debug information into any image.
    let main_lacks_entry = image.defines("main") && !resolved.objects.iter().any(main);
    ensure!(
        !resolved.objects.is_empty() && !main_lacks_entry,
        "it has no debug information for its own code; build it with -g"
    );
    let mut variables = resolved.objects.iter().filter(|object| object.kind == Kind::Variable).peekable();
    ensure!(
        variables.peek().is_none() || variables.any(|object| object.ty.shape != Shape::Unknown),
        "its debug information is too brief; build it with -g, not -g1"
    );
    Ok(resolved)
}

/// The map that the user named, or else one beside the image that describes it.
fn read_map(given: &GivenImage, image: &Image) -> Result<Option<LinkMap>> {
    let read = |path: &Path| -> Result<LinkMap> {
        let text = files::read_text(path, LARGEST_MAP_MIB)?;
        let map = LinkMap::parse(&String::from_utf8_lossy(&text))
            .and_then(|map| map.check_describes(&image.sections).map(|()| map));
        map.with_context(|| format!("cannot use the map {}", files::shown(path)))
    };
    let beside = [given.path.with_extension("map"), format!("{}.map", given.path.display()).into()];
    match given.map.map(read) {
        // lld's map has no regions, and needs none if varplace.toml gives them.
        Some(Err(error)) if format!("{error:#}").contains("a map of lld") && !given.memory.regions(None).is_empty() => {
            Ok(None)
        }
        Some(map) => map.map(Some),
        None => Ok(beside.iter().find_map(|path| read(path).ok())),
    }
}

/// The sources to read, each with whether the image names it. Renames the image's files to where they are now.
fn source_paths(given: &GivenImage, resolved: &mut Resolved, errors: &mut Vec<Problem>) -> Vec<(PathBuf, bool)> {
    let named = |resolved: &Resolved| -> Vec<Name> {
        distinct(
            resolved
                .units
                .iter()
                .flat_map(|unit| std::iter::once(&unit.file).chain(unit.files.iter().map(|(file, _)| file)))
                .cloned(),
        )
    };
    let (found, unreadable) = walk(given.sources, &["c", "h", "inc", "def"]);
    errors.extend(unreadable);
    let keys: Vec<Name> = found.iter().map(|path| files::key(path)).collect();
    let recorded = named(resolved);
    let [recorded, present] = [&recorded, &keys].map(|paths| paths.iter().map(Name::as_str).collect::<Vec<_>>());
    let moved = files::pair_paths(&recorded, &present);
    let in_units = resolved
        .units
        .iter_mut()
        .flat_map(|unit| std::iter::once(&mut unit.file).chain(unit.files.iter_mut().map(|(file, _)| file)));
    if !moved.is_empty() {
        for file in in_units.chain(resolved.objects.iter_mut().filter_map(|object| object.file.as_mut())) {
            *file = moved.get(file).unwrap_or(file).clone();
        }
    }
    let recorded: FxHashSet<Name> = named(resolved).into_iter().collect();
    let mut paths: Vec<(PathBuf, bool)> = match given.sources {
        [] => {
            let is_users = |file: &&Name| {
                !SYSTEM_FOLDERS.iter().any(|folder| file.starts_with(folder))
                    && [".c", ".h", ".inc", ".def"].iter().any(|ending| file.ends_with(ending))
            };
            recorded
                .iter()
                .filter(is_users)
                .map(|file| (PathBuf::from(file.as_str()), true))
                .filter(|(path, _)| path.is_file())
                .collect()
        }
        _ => found.into_iter().zip(&keys).map(|(path, key)| (path, recorded.contains(key))).collect(),
    };
    if !given.wants_claims {
        let loose: FxHashSet<&str> = resolved
            .loose
            .iter()
            .filter(|symbol| symbol.owners != Owners::Units(Vec::new()))
            .filter_map(|symbol| Some(symbol.static_local()?.1))
            .collect();
        let seekers = resolved.objects.iter().filter(|object| {
            object.trace.is_function_guessed
                || object.function.is_some() && object.storage.is_gone() && loose.contains(object.name.as_str())
        });
        let doubtful: FxHashSet<&Name> = seekers.filter_map(|object| object.file.as_ref()).collect();
        paths.retain(|(path, _)| doubtful.contains(&files::key(path)));
    }
    paths.sort();
    paths
}
