//! One example in one cell: compile, link, and read the image.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::again::{LinkStep, OwnBuild};
use super::read::{Read, Reader};
use super::{Example, Surveyor, distinct_files};
use crate::cache::Trail;
use crate::claim::Claim;
use crate::config::flags;
use crate::image::{Image, Scope, defines_nothing};
use crate::locate::InMemory;
use crate::model::{Cell, Name, Observation, Problem};
use crate::probe::Unmodified;
use crate::support::groups::distinct;
use crate::support::interrupt;
use crate::syntax::{Annotated, Preprocessed};
use crate::toolchain::{Build, Link, Linked, OldStyle};

/// The flags that the reasons for a placement refer to.
const TELLING_FLAGS: [&str; 6] =
    ["-fcommon", "-fno-zero-initialized-in-bss", "-mcmodel", "-flto", "-Wl,--gc-sections", "-fwhole-program"];

pub struct Built {
    pub observation: Observation,
    pub files: Vec<Arc<Annotated>>,
    pub flags: Vec<String>,
    pub unmodified: Unmodified,
    pub extern_variables: Vec<Name>,
}

/// A cell's object files, ready to link.
pub struct Objects<'a> {
    pub build: Build<'a>,
    pub units: &'a [PathBuf],
    pub paths: Vec<PathBuf>,
    pub in_memory: InMemory,
    pub files: Vec<Arc<Annotated>>,
}

impl Objects<'_> {
    pub fn scope(&self) -> Scope<'_> {
        Scope::Compiled(self.units, self.build.level)
    }

    pub fn preprocess(&self) -> Result<Preprocessed, Problem> {
        let is_c =
            |unit: &&PathBuf| unit.extension().is_none_or(|extension| extension == "c") || **unit == self.units[0];
        let texts = self.units.iter().filter(is_c).map(|unit| self.build.preprocess(unit));
        Ok(Preprocessed::new(
            texts.collect::<Result<Vec<_>, _>>()?.concat(),
            self.files.iter().map(|file| &file.source),
        ))
    }

    /// Of a file whose statics are all unused, clang leaves nothing, not even debug information.
    fn are_empty(&self) -> bool {
        self.paths.iter().all(|path| fs::read(self.build.folder.join(path)).is_ok_and(|bytes| defines_nothing(&bytes)))
    }

    /// Whether a file that the link map names is one of these, or was made from them.
    pub fn is_linked_as(&self, file: &str) -> bool {
        self.paths.iter().any(|path| path.as_os_str() == file) || file.contains(".ltrans")
    }
}

impl Surveyor<'_> {
    pub(super) fn build_for<'a>(
        &'a self,
        example: &Example,
        cell: &Cell,
        folder: &'a Path,
        trail: &'a Trail,
    ) -> Build<'a> {
        let compiler =
            self.compilers.iter().find(|compiler| compiler.target.name == cell.target).unwrap_or(&self.compilers[0]);
        let mut flags: Vec<String> =
            compiler.target.flags.iter().chain(self.flags).chain(example.flags_in(cell)).cloned().collect();
        // A block of a Markdown file is compiled from a copy.
        let source = example.source();
        flags.extend(source.block_line.and(source.path.parent()).map(|folder| format!("-iquote{}", folder.display())));
        Build { compiler, level: cell.level, flags, folder, trail }
    }

    pub(super) fn observe(
        &self,
        example: &Example,
        units: &[PathBuf],
        cell: &Cell,
        trail: &Trail,
    ) -> Result<Built, Problem> {
        let scratch = interrupt::scratch_folder()?;
        let build = self.build_for(example, cell, scratch.path(), trail);
        let (mut compiled, mut in_memory, telling) = (Vec::new(), FxHashMap::default(), build.with_final_code());
        for unit in units {
            compiled.push(telling.object_of(unit)?);
            in_memory.extend(telling.take_names_in_memory().map(|names| (self.key_of(unit), names)));
        }
        let is_block = |path: &PathBuf| example.source().block_line.is_some() && *path == units[0];
        let read: Vec<PathBuf> =
            distinct(compiled.iter().flat_map(|unit| &unit.inputs).filter(|path| !is_block(path)).cloned());
        let files = self.users_files(example, &build, &read)?;
        let objects = Objects {
            build,
            units,
            paths: compiled.iter().map(|unit| unit.object.clone()).collect(),
            files,
            in_memory,
        };
        let build = &objects.build;
        let lean: &LinkStep = &|build, paths| build.link_lean(paths);
        let mut claims = objects.files.iter().flat_map(|file| &file.marks).filter_map(|mark| mark.claim());
        let needs_addresses =
            claims.any(Claim::needs_full_link) || self.config.rules.iter().any(|rule| rule.claim.needs_full_link());
        let is_complete = self.wants.account || needs_addresses;
        let may_be_lean = !is_complete && objects.paths.iter().all(|path| path.is_relative());
        let linked = may_be_lean.then(|| lean(build, &objects.paths)).flatten();
        let mut built = match linked.map(|linked| self.read_image(&objects, &linked, lean, true)).transpose()?.flatten()
        {
            Some(built) => built,
            None => {
                let wants_map = self.wants.account || build.has_linker_script();
                let extra = needs_addresses.then(|| "-Wl,--emit-relocs".into()).into_iter().collect();
                let link = Link { output: "image.elf", is_complete, wants_map, extra };
                let linked = build.link(&objects.paths, &link)?;
                self.read_image(&objects, &linked, &|build, paths| build.link(paths, &link).ok(), false)?
                    .ok_or_else(|| Problem::new("the image cannot be read after linking"))?
            }
        };
        let observation = &mut built.observation;
        observation.cell = Some(cell.clone());
        if self.wants.book && self.cells_of(example).iter().find(|first| first.target == cell.target) == Some(cell) {
            let has_main = observation.objects.iter().any(|object| object.is_external && object.name == "main");
            observation.link_options = build.options_to_link_by_hand(&objects.paths, has_main);
        }
        if self.wants.book {
            let (folders, headers) = (self.declared_system_folders(build), read.iter().map(|path| self.key_of(path)));
            let is_inside =
                |key: &Name| folders.iter().any(|folder| Path::new(key.as_str()).starts_with(folder.as_str()));
            observation.system_headers = headers.filter(is_inside).collect();
        }
        for OldStyle { warning, options } in compiled.iter().filter_map(|unit| unit.old_style.clone()) {
            observation.warnings.push(warning);
            observation.dialect.extend(options);
        }
        self.run_unmodified(example, cell, &objects, observation)?;
        Ok(built)
    }

    fn declared_system_folders(&self, build: &Build) -> Vec<Name> {
        flags::values_of(&build.flags, "-isystem").map(|folder| self.key_of(Path::new(folder))).collect()
    }

    /// The example, then the linked C files and the headers that are not the system's.
    fn users_files(&self, example: &Example, build: &Build, read: &[PathBuf]) -> Result<Vec<Arc<Annotated>>, Problem> {
        let declared_system = self.declared_system_folders(build);
        let system = || {
            build
                .compiler
                .facts
                .include_folders
                .iter()
                .map(PathBuf::as_path)
                .chain(declared_system.iter().map(|key| Path::new(key.as_str())))
        };
        let is_users = |path: &&PathBuf| {
            let is_binary_or_assembly = path
                .extension()
                .is_some_and(|extension| ["o", "a", "so", "s", "S", "gch"].iter().any(|other| extension == *other));
            !system().any(|folder| path.starts_with(folder)) && !is_binary_or_assembly && {
                let key = self.key_of(path);
                key != example.source().key && !system().any(|folder| Path::new(key.as_str()).starts_with(folder))
            }
        };
        let others = read.iter().filter(is_users).map(|path| self.load(path)).collect::<Result<Vec<_>, _>>()?;
        Ok(distinct_files(std::iter::once(&example.file).chain(&others)))
    }

    /// `None` if the link was lean and this program needs the full one.
    fn read_image(
        &self,
        objects: &Objects,
        linked: &Linked,
        link: &LinkStep,
        is_lean: bool,
    ) -> Result<Option<Built>, Problem> {
        let Objects { build, files, .. } = objects;
        let image = Image::parse(&linked.bytes)?;
        let has_own_entry = build.has_flag("-nostdlib")
            || build.has_flag("-nostartfiles")
            || build.has_flag("-shared")
            || build.has_linker_script();
        if build.deletes_unreachable() && (linked.lacks_entry || !has_own_entry && !image.defines("main")) {
            return Err(Problem::new(
                "the program has no entry point, so -flto or --gc-sections would delete all of it",
            )
            .help("add a `main`, or link one in with `with`"));
        }
        let facts = image.facts(&objects.scope())?;
        if let Some(why) = image.missing_debug_information().filter(|_| !is_lean && !objects.are_empty()) {
            return Err(Problem::new(format!("the image cannot be read after linking: {why}")));
        }
        // With nothing else in it, the linker drops the section of an empty object.
        if is_lean && facts.records.iter().any(|record| record.ty.size == Some(0)) {
            return Ok(None);
        }
        let (memory, map) = (&self.config.memory, linked.map.as_ref());
        let reader = Reader {
            image: &image,
            facts: &facts,
            files,
            map,
            regions: if build.has_linker_script() {
                memory.regions(map.map(|map| &map.regions[..]))
            } else {
                Vec::new()
            },
            memory,
            build: Some(OwnBuild { objects, linked, link }),
            edited: Vec::new(),
            wants_everything: self.wants.everything,
            wants_account: self.wants.account,
            wants_graph: self.config.has_rule_that_needs_graph(),
        };
        let Read { mut observation, functions, references, points_at_undefined } = reader.read()?;
        if is_lean && points_at_undefined {
            return Ok(None);
        }
        describe_build(&mut observation, build);
        if self.wants.book {
            observation.arrangement.frames = image.stack_frames(&observation.objects);
        }
        let unmodified = Unmodified::read(build, &image, &objects.scope(), references, files, functions)?;
        Ok(Some(Built {
            observation,
            files: files.clone(),
            flags: build.flags.clone(),
            unmodified,
            extern_variables: facts.declared_variables,
        }))
    }
}

/// Adds what the flags and the linker script say.
fn describe_build(observation: &mut Observation, build: &Build) {
    let layout = &mut observation.layout;
    layout.is_hosted |= build.compiler.triple.contains("linux") && !build.has_linker_script();
    for script in flags::linker_scripts(&build.flags) {
        let text = String::from_utf8_lossy(&std::fs::read(script).unwrap_or_default()).into_owned();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
        layout
            .script_sections
            .extend(distinct(words.filter(|word| word.starts_with('.') && word.len() > 1).map(Name::from)));
    }
    let telling = build.flags.iter().filter(|flag| TELLING_FLAGS.iter().any(|telling| flag.starts_with(telling)));
    observation.flags = telling.map(Name::from).collect();
}
