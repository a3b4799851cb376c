//! Finds and reads the sources of the user's own image, and tells which were saved after it was built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::GivenImage;
use crate::claim::{Claim, Term};
use crate::image::{Facts, Owner, Owners, Provenance};
use crate::model::{Name, Problem, Region, Skipped};
use crate::observe::Survey;
use crate::observe::find::walk;
use crate::support::files;
use crate::support::groups::distinct;
use crate::syntax::{Annotated, CPP_EXTENSIONS, Mark, Source, has_extension, is_cpp};

fn extensions() -> Vec<&'static str> {
    [&["c", "h", "inc", "def"][..], &CPP_EXTENSIONS[..]].concat()
}

/// The sources under the paths that the user named.
pub struct Named(Vec<(PathBuf, Name)>);

impl Named {
    pub fn find(given: &GivenImage, survey: &mut Survey) -> Self {
        let (found, unreadable) = walk(given.sources, &extensions());
        survey.errors.extend(unreadable);
        Self(found.into_iter().map(|path| (path.clone(), files::key(&path))).collect())
    }

    /// Where each of the image's files is now.
    pub fn moved(&self, facts: &Facts) -> FxHashMap<Name, Name> {
        let recorded = distinct(facts.files().map(Name::as_str));
        let named: Vec<&str> = self.0.iter().map(|(_, key)| key.as_str()).collect();
        let (of_windows, of_unix): (Vec<&str>, Vec<&str>) =
            recorded.into_iter().partition(|path| path.get(1..3) == Some(":/"));
        let mut moved = files::pair_paths(&of_unix, &named);
        if !of_windows.is_empty() {
            moved.extend(pair_in_any_case(&of_windows, &named));
        }
        moved
    }
}

/// On Windows, `Core/Inc/Main.h` and `core/inc/main.h` are one file, and an image may name it both ways.
fn pair_in_any_case(recorded: &[&str], named: &[&str]) -> Vec<(Name, Name)> {
    let lower = |paths: &[&str]| paths.iter().map(|path| path.to_lowercase()).collect::<Vec<_>>();
    let (old, new) = (lower(recorded), lower(named));
    let pairs = files::pair_paths(&distinct(old.iter().map(String::as_str)), &distinct(new.iter().map(String::as_str)));
    let spelling: FxHashMap<&str, &str> = new.iter().map(String::as_str).zip(named.iter().copied()).collect();
    let pair =
        |(path, old): (&&str, &String)| Some(((*path).into(), spelling[pairs.get(old.as_str())?.as_str()].into()));
    recorded.iter().zip(&old).filter_map(pair).collect()
}

/// Where the files are that a prefix map such as `-ffile-prefix-map=$PWD=.` left with relative paths.
/// They are looked for from the image's folder up to the working folder, unless the user named the sources.
pub fn find_relative(given: &GivenImage, facts: &Facts) -> FxHashMap<Name, Name> {
    let image = files::absolute(given.path);
    let above = image.ancestors().skip(2).take_while(|folder| folder.starts_with(&*files::WORKING_FOLDER));
    let folders: Vec<&Path> =
        image.parent().into_iter().chain(above).chain([files::WORKING_FOLDER.as_path()]).collect();
    let find = |file: &Name| {
        let path = folders.iter().map(|folder| folder.join(file.as_str())).find(|path| path.is_file())?;
        Some((file.clone(), files::key(&path)))
    };
    let relative = facts.files().filter(|file| given.sources.is_empty() && !file.starts_with('/'));
    distinct(relative).into_iter().filter_map(find).collect()
}

/// Adds each source to `survey.files`, or says why not.
pub fn read(given: &GivenImage, named: Named, facts: &Facts, regions: &[Region], survey: &mut Survey) {
    let recorded: FxHashSet<&Name> = facts.files().collect();
    let mut paths = if given.sources.is_empty() { recorded_paths(given, facts, survey) } else { named.0 };
    if !given.wants_claims {
        let doubtful = doubtful_files(facts);
        paths.retain(|(_, key)| doubtful.contains(key));
    }
    paths.sort();
    let read = |(path, _): &(PathBuf, Name)| Annotated::new(Source::read(path, given.reading.encoding)?, given.reading);
    for ((path, key), file) in paths.iter().zip(paths.par_iter().map(read).collect::<Vec<_>>()) {
        let is_in_image = recorded.contains(key);
        let is_asked_for = is_in_image || given.sources.iter().any(|named| files::absolute(named) == *path);
        let mut skip = |line, reason: String| survey.skipped.push(Skipped { file: key.clone(), line, reason });
        match file {
            Ok(file) if is_asked_for || is_cpp(path) && has_claims(&file, regions) => survey.files.push(Arc::new(file)),
            Ok(file) if has_claims(&file, regions) => {
                let first = file.marks.iter().find(|mark| mark.claim().is_some()).or(file.marks.first());
                let line = first.map_or(1, |mark| file.source.line_of(file.source.comments[mark.comment].span.start));
                skip(line, "the image holds nothing from this file".into());
            }
            Err(error) if given.wants_claims && is_asked_for => survey.errors.push(Problem::from(error).in_file(key)),
            Err(error) if given.wants_claims => skip(1, format!("{error:#}")),
            _ => {}
        }
    }
}

/// The sources that are still where the debug information has them.
fn recorded_paths(given: &GivenImage, facts: &Facts, survey: &mut Survey) -> Vec<(PathBuf, Name)> {
    let (extensions, mut paths) = (extensions(), Vec::new());
    // The sources of a library are never at hand, nor are the headers that it was built with.
    let own_units = facts.units.iter().filter(|unit| Provenance::of_source(&unit.file) == Provenance::User);
    let of_own_units: FxHashSet<&Name> = own_units.flat_map(|unit| unit.all_files()).collect();
    for key in distinct(facts.files()) {
        let (path, provenance) = (Path::new(key.as_str()), Provenance::of_source(key));
        if provenance == Provenance::System || !has_extension(path, &extensions) {
            continue;
        }
        if path.is_file() {
            paths.push((path.to_owned(), key.clone()));
        } else if given.wants_claims && provenance == Provenance::User && of_own_units.contains(key) {
            let reason = "it is not where the image was built from; name the folder that holds it".into();
            survey.skipped.push(Skipped { file: key.clone(), line: 1, reason });
        }
    }
    paths
}

/// The files whose text can tell to whom a symbol belongs.
fn doubtful_files(facts: &Facts) -> FxHashSet<&Name> {
    let symbols = facts.loose.iter().filter(|symbol| symbol.owners != Owners::Library);
    let loose: FxHashSet<&str> = symbols.filter_map(|symbol| Some(symbol.static_local()?.1)).collect();
    let doubtful = facts.records.iter().filter(|record| match record.owner {
        Owner::File => false,
        Owner::UnnamedFunction { suggested: Some(_) } => true,
        _ => record.storage.is_none() && !record.locations.on_stack && loose.contains(record.name.as_str()),
    });
    doubtful.map(|record| &record.file).collect()
}

pub fn has_claims(file: &Annotated, regions: &[Region]) -> bool {
    let terms = file.marks.iter().filter_map(Mark::claim).flat_map(Claim::terms);
    file.has_claims() || terms.flat_map(Term::regions).any(|name| regions.iter().any(|region| region.name == *name))
}

/// Tells which sources may have changed since the image was built, by the times of the files.
pub struct Edits<'a> {
    given: &'a GivenImage<'a>,
    /// The files that have no checksum and have not moved. The time of a copy says nothing.
    dated: FxHashSet<Name>,
}

impl<'a> Edits<'a> {
    /// `facts` still name the files as the compiler did.
    pub fn new(given: &'a GivenImage, facts: &Facts) -> Self {
        let recorded = facts.units.iter().flat_map(|unit| &unit.files);
        Self { given, dated: recorded.filter(|(_, sum)| sum.is_none()).map(|(file, _)| file.clone()).collect() }
    }

    /// Each of `claimed` that may have changed, with the file that was saved: itself, or a header of its.
    pub fn among<'s>(&self, claimed: &[&'s Source], all: &[Arc<Annotated>], facts: &Facts) -> Vec<(&'s Name, Name)> {
        let modified = |path: &Path| std::fs::metadata(path).and_then(|file| file.modified()).ok();
        let built = modified(self.given.path);
        let is_newer = |key: &Name| modified(Path::new(key.as_str())) > built;
        let mut headers = Headers::new(self.given, all, facts);
        let mut edited = Vec::new();
        for source in claimed {
            let saved = if is_newer(&source.key) {
                Some(source.key.clone()).filter(|key| self.dated.contains(key))
            } else {
                headers.of(source).into_iter().find(is_newer)
            };
            edited.extend(saved.map(|saved| (&source.key, saved)));
        }
        edited
    }
}

/// Follows `#include "..."`. The debug information does not list a header that only defines macros.
struct Headers<'a> {
    given: &'a GivenImage<'a>,
    /// The folders of the known sources, in place of the include path, which the image does not record.
    folders: Vec<&'a Path>,
    loaded: FxHashMap<&'a Name, &'a Source>,
    included: FxHashMap<Name, Vec<Name>>,
    found: FxHashMap<String, Vec<Name>>,
}

impl<'a> Headers<'a> {
    fn new(given: &'a GivenImage<'a>, all: &'a [Arc<Annotated>], facts: &'a Facts) -> Self {
        let known = all.iter().map(|file| &file.source.key).chain(facts.files());
        let known = distinct(known).into_iter().filter(|key| Provenance::of_source(key) == Provenance::User);
        let folders = distinct(known.filter_map(|key| Path::new(key.as_str()).parent()));
        let loaded = all.iter().map(|file| (&file.source.key, &file.source)).collect();
        Self { given, folders, loaded, included: FxHashMap::default(), found: FxHashMap::default() }
    }

    fn of(&mut self, source: &Source) -> Vec<Name> {
        let mut all = indexmap::IndexSet::<Name, rustc_hash::FxBuildHasher>::from_iter([source.key.clone()]);
        let mut next = 0;
        while let Some(key) = all.get_index(next).cloned() {
            if !self.included.contains_key(&key) {
                let included = self.included_by(&key);
                self.included.insert(key.clone(), included);
            }
            all.extend(self.included[&key].iter().cloned());
            next += 1;
        }
        all.into_iter().skip(1).collect()
    }

    fn included_by(&mut self, key: &Name) -> Vec<Name> {
        let path = Path::new(key.as_str());
        let names = match self.loaded.get(key) {
            Some(source) => source.quoted_includes.clone(),
            None => Source::read(path, self.given.reading.encoding).ok().and_then(|source| source.quoted_includes),
        };
        let mut included = Vec::new();
        for name in names.unwrap_or_default() {
            match path.with_file_name(&name) {
                beside if beside.is_file() => included.push(files::key(&beside)),
                _ => included.extend_from_slice(self.found.entry(name).or_insert_with_key(|name| {
                    let paths = self.folders.iter().map(|folder| folder.join(name));
                    paths.filter(|path| path.is_file()).map(|path| files::key(&path)).collect()
                })),
            }
        }
        included
    }
}
