//! Further builds of a cell, for evidence that its own image lacks. Few cells need one.

use std::fs;
use std::path::PathBuf;

use super::cell::Objects;
use crate::image::{Image, StoredString};
use crate::locate::{Rebuild, SecondBuild};
use crate::support::interrupt;
use crate::syntax::Source;
use crate::toolchain::{Build, Linked};

/// Links object files, in the lean way or the full one.
pub type LinkStep<'a> = dyn Fn(&Build, &[PathBuf]) -> Option<Linked> + 'a;

/// An image that varplace built, and how.
#[derive(Clone, Copy)]
pub struct OwnBuild<'a> {
    pub objects: &'a Objects<'a>,
    pub linked: &'a Linked,
    pub link: &'a LinkStep<'a>,
}

impl OwnBuild<'_> {
    /// `None` if the build fails, or gives other code than `first`.
    pub fn with_more_evidence(&self, first: &Image) -> Option<SecondBuild> {
        let scratch = interrupt::scratch_folder().ok()?;
        let build = self.objects.build.with_more_evidence(scratch.path());
        let (mut paths, mut merged) = (Vec::new(), Vec::new());
        for unit in self.objects.units {
            paths.push(build.object_of(unit).ok()?.object);
            merged.extend(build.take_merged_functions());
        }
        let linked = (self.link)(&build, &paths)?;
        merged.extend(build.take_merged_functions());
        let image = Image::parse(&linked.bytes).ok().filter(|image| image.has_code_of(first))?;
        Some(SecondBuild::new(&image.facts(&self.objects.scope()).ok()?, merged))
    }

    /// The index of the unit that is compiled from a source. A Markdown block's is a copy.
    fn unit_of(&self, source: &Source) -> Option<usize> {
        self.objects.units.iter().position(|unit| *unit == source.path).or(source.block_line.map(|_| 0))
    }
}

impl Rebuild for OwnBuild<'_> {
    /// A header cannot be replaced without changing which file some `#include` finds.
    fn can_replace(&self, source: &Source) -> bool {
        self.unit_of(source).is_some()
    }

    fn constants_with(&self, sources: &[Source]) -> Option<Vec<StoredString>> {
        let scratch = interrupt::scratch_folder().ok()?;
        let build = Build { folder: scratch.path(), ..self.objects.build.clone() };
        let mut paths = Vec::new();
        for (index, unit) in self.objects.units.iter().enumerate() {
            let compiled = match sources.iter().find(|source| self.unit_of(source) == Some(index)) {
                None => build.object_of(unit),
                Some(source) => {
                    let copy = scratch.path().join(format!("copy-{index}")).join(unit.file_name()?);
                    fs::create_dir(copy.parent()?).ok()?;
                    fs::write(&copy, source.relocated(&source.code.text)).ok()?;
                    let beside = format!("-iquote{}", source.path.parent()?.display());
                    Build { flags: [&[beside, "-w".into()], &build.flags[..]].concat(), ..build.clone() }.compile(&copy)
                }
            };
            paths.push(compiled.ok()?.object);
        }
        let linked = (self.link)(&build, &paths)?;
        let machine_code = build.machine_code(&paths, &linked.path).ok()?;
        Some(Image::parse(&linked.bytes).ok()?.references(&machine_code).ok()?.strings)
    }
}
