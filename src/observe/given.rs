//! An image that the user's own build made. Compiles nothing.

mod sources;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::sources::{Edits, Named, has_claims};
use super::Survey;
use super::read::Reader;
use crate::config::Memory;
use crate::image::{Facts, Image, LARGEST_IMAGE_MIB, LinkMap, MapError, Scope};
use crate::model::{Kind, Level, Name, Problem, Shape};
use crate::support::files;
use crate::syntax::{Reading, is_cpp};

const LARGEST_MAP_MIB: u64 = 512;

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
    /// The reference graph, even if no claim needs it.
    pub wants_graph: bool,
}

pub fn survey_image(given: &GivenImage) -> Result<Survey> {
    let bytes = files::read(given.path, LARGEST_IMAGE_MIB)?;
    let cannot_use = || format!("cannot use {}", files::shown(given.path));
    let image = Image::parse(&bytes).with_context(cannot_use)?;
    let facts = facts_of(&image).with_context(cannot_use)?;
    let map = read_map(given, &image)?;
    let regions = given.memory.regions(map.as_ref().map(|map| &map.regions[..]));
    let mut survey = Survey::default();
    let found = sources::find_relative(given, &facts);
    let facts = facts.with_files_moved(&found);
    let (edits, named) = (Edits::new(given, &facts), Named::find(given, &mut survey));
    let moved = named.moved(&facts);
    let facts = facts.with_files_moved(&moved).with_level(given.level);
    sources::read(given, named, &facts, &regions, &mut survey);

    // A claim in a C++ file is an error, so nothing is looked for there.
    let files: Vec<_> = survey.files.iter().filter(|file| !is_cpp(&file.source.path)).cloned().collect();
    let claimed: Vec<_> = files.iter().filter(|file| has_claims(file, &regions)).map(|file| &file.source).collect();
    let edited = edits.among(&claimed, &files, &facts);
    let reader = Reader {
        image: &image,
        facts: &facts,
        files: &files,
        map: map.as_ref(),
        regions,
        memory: given.memory,
        build: None,
        edited: edited.iter().map(|&(source, _)| source).collect(),
        wants_everything: false,
        wants_account: given.wants_account,
        wants_graph: given.wants_graph,
    };
    let mut observation = reader.read().map_err(|problem| anyhow!(problem.message))?.observation;
    observation.like_target = image.arch().target.map(Name::from);
    for (source, saved) in
        edited.iter().filter(|(source, _)| observation.stale.iter().all(|(stale, _)| stale != *source))
    {
        let what = if saved == *source { "it".into() } else { format!("its header {}", files::shown(saved.as_str())) };
        let message = format!("{what} was saved after the image was built; rebuild if more than comments changed");
        observation.warnings.push(Problem::new(message).in_file(source));
    }
    for symbol in given.memory.boundaries.symbols().filter(|symbol| !image.defines(symbol)) {
        observation.warnings.push(Problem::new(format!("[startup] names `{symbol}`, which the image does not define")));
    }
    survey.observations = vec![observation];
    Ok(survey)
}

fn facts_of(image: &Image) -> Result<Facts> {
    if let Some(why) = image.missing_debug_information() {
        bail!(image.foreign_debug_information().unwrap_or(why));
    }
    let facts = image.facts(&Scope::Everything)?;
    // A C library that was built with -g brings debug information into any image.
    let has_main = facts.records.iter().any(|record| record.kind == Kind::Function && record.name == "main");
    if facts.records.is_empty() || !has_main && image.defines("main") {
        let why = "it has no debug information for its own code; build it with -g";
        bail!(image.foreign_debug_information().unwrap_or(why));
    }
    let mut variables = facts.records.iter().filter(|record| record.kind == Kind::Variable).peekable();
    ensure!(
        variables.peek().is_none() || variables.any(|record| record.ty.shape != Shape::Unknown),
        "its debug information is too brief; build it with -g, not -g1"
    );
    Ok(facts)
}

/// Where an image's map is looked for.
pub fn maps_beside(image: &Path) -> [PathBuf; 2] {
    [image.with_extension("map"), format!("{}.map", image.display()).into()]
}

/// The map that the user named, or else one beside the image that describes it.
fn read_map(given: &GivenImage, image: &Image) -> Result<Option<LinkMap>> {
    let read = |path: &Path| -> Result<Result<LinkMap, MapError>> {
        let map = LinkMap::parse(&String::from_utf8_lossy(&files::read_text(path, LARGEST_MAP_MIB)?));
        Ok(map.and_then(|map| map.check_describes(&image.sections).map(|()| map)))
    };
    let Some(path) = given.map else {
        return Ok(maps_beside(given.path).iter().find_map(|path| read(path).ok()?.ok()));
    };
    match read(path)? {
        // lld's map has no regions, and needs none if varplace.toml gives them.
        Err(MapError::OfLld) if !given.memory.regions(None).is_empty() => Ok(None),
        map => map.map(Some).with_context(|| format!("cannot use the map {}", files::shown(path))),
    }
}
