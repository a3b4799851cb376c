//! One example in one cell: compile, link, resolve, bind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Example, Surveyor, distinct_files, inputs};
use crate::claim::Referent;
use crate::config::flags;
use crate::image::{Image, References, Scope};
use crate::locate::{Binder, Origin, Strings, encoding_of, needs_expansion, static_pointees};
use crate::model::{Cell, Name, Object, Observation, Problem};
use crate::probe::Unmodified;
use crate::support::groups::distinct;
use crate::support::interrupt;
use crate::syntax::{Annotated, Preprocessed, Source};
use crate::toolchain::{Build, Link, Linked};

/// The flags that the reasons for a placement refer to.
const TELLING_FLAGS: [&str; 6] =
    ["-fcommon", "-fno-zero-initialized-in-bss", "-mcmodel", "-flto", "-Wl,--gc-sections", "-fwhole-program"];

pub struct Built {
    pub observation: Observation,
    pub files: Vec<Arc<Annotated>>,
    pub flags: Vec<String>,
    pub unmodified: Unmodified,
    pub extern_variables: Vec<Name>,
    /// `None` if it is not known what the result depends on.
    pub inputs: Option<Vec<Name>>,
}

/// A cell's object files, ready to link.
pub struct Objects<'a> {
    pub build: Build<'a>,
    pub units: &'a [PathBuf],
    pub paths: Vec<PathBuf>,
    pub files: Vec<Arc<Annotated>>,
}

impl Surveyor<'_> {
    pub(super) fn build_for<'a>(&'a self, example: &Example, cell: &Cell, folder: &'a Path) -> Build<'a> {
        let compiler =
            self.compilers.iter().find(|compiler| compiler.target.name == cell.target).unwrap_or(&self.compilers[0]);
        let mut flags: Vec<String> =
            compiler.target.flags.iter().chain(self.flags).chain(example.flags_in(cell)).cloned().collect();
        // A block of a Markdown file is compiled from a copy.
        let source = example.source();
        flags.extend(source.block_line.and(source.path.parent()).map(|folder| format!("-iquote{}", folder.display())));
        Build { compiler, level: cell.level, flags, folder, root: &self.config.root }
    }

    pub(super) fn observe(&self, example: &Example, units: &[PathBuf], cell: &Cell) -> Result<Built, Problem> {
        let scratch = interrupt::scratch_folder()?;
        let build = self.build_for(example, cell, scratch.path());
        let compiled = units.iter().map(|unit| build.object_of(unit)).collect::<Result<Vec<_>, _>>()?;
        let is_block = |path: &PathBuf| example.source().block_line.is_some() && *path == units[0];
        let read: Vec<PathBuf> =
            distinct(compiled.iter().flat_map(|unit| &unit.inputs).filter(|path| !is_block(path)).cloned());
        let files = self.users_files(example, &build, &read)?;
        let mut inputs = vec![Some(inputs::of_compilation(&build, &read, &files))];
        inputs.push(Some(example.with.clone()));
        let objects = Objects { build, units, paths: compiled.iter().map(|unit| unit.object.clone()).collect(), files };
        let build = &objects.build;
        let lean = (!self.wants.account && objects.paths.iter().all(|path| path.is_relative()))
            .then(|| build.link_lean(&objects.paths))
            .flatten();
        let mut built = match lean.map(|linked| self.read_image(&objects, &linked, true)).transpose()?.flatten() {
            Some(built) => built,
            None => {
                let wants_map = self.wants.account || build.has_linker_script();
                let linked = build.link(
                    &objects.paths,
                    &Link { output: "image.elf", is_complete: self.wants.account, wants_map, extra: Vec::new() },
                )?;
                inputs.push(linked.inputs.clone());
                self.read_image(&objects, &linked, false)?
                    .ok_or_else(|| Problem::new("the image cannot be read after linking"))?
            }
        };
        let observation = &mut built.observation;
        observation.cell = Some(cell.clone());
        observation.warnings.extend(compiled.iter().filter_map(|unit| unit.warning.clone()));
        let is_repeatable = self.run_unmodified(example, cell, &objects, observation, &mut inputs)?;
        built.inputs = inputs
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .filter(|_| is_repeatable)
            .and_then(|lists| inputs::names(lists.into_iter().flatten()));
        Ok(built)
    }

    /// The example, then the linked C files and the headers that are not the system's.
    fn users_files(&self, example: &Example, build: &Build, read: &[PathBuf]) -> Result<Vec<Arc<Annotated>>, Problem> {
        let declared_system: Vec<Name> =
            flags::values_of(&build.flags, "-isystem").map(|folder| self.key_of(Path::new(folder))).collect();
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
    fn read_image(&self, objects: &Objects, linked: &Linked, is_lean: bool) -> Result<Option<Built>, Problem> {
        let Objects { build, units, files, .. } = objects;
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
        let scope = Scope::Compiled(units, build.level);
        let resolved = image.resolve(&scope)?;
        if let Some(why) =
            image.missing_debug_information().filter(|_| !is_lean && !files[0].source.statements.is_empty())
        {
            return Err(Problem::new(format!("the image cannot be read after linking: {why}")));
        }
        // With nothing else in it, the linker drops the section of an empty object.
        if is_lean && resolved.objects.iter().any(|object| object.ty.size == Some(0)) {
            return Ok(None);
        }
        let extern_variables = resolved.declared_variables.clone();
        let mut binder = Binder::new(resolved, files, Origin::Built);
        let preprocess = || {
            let texts = units
                .iter()
                .filter(|unit| unit.extension().is_none_or(|extension| extension == "c" || *unit == &units[0]))
                .map(|unit| build.preprocess(unit));
            Ok::<_, Problem>(Preprocessed::new(
                texts.collect::<Result<Vec<_>, _>>()?.concat(),
                files.iter().map(|file| &file.source),
            ))
        };
        let has_hidden_literals = self.wants.everything && !files[0].source.branches.is_empty();
        let mut preprocessed = (binder.needs_preprocessor() || has_hidden_literals).then(preprocess).transpose()?;
        preprocessed.iter().for_each(|preprocessed| binder.learn_branches(preprocessed));
        let (string_statements, pointer_statements) =
            (self.statements(files, &binder, Referent::String), self.statements(files, &binder, Referent::Pointee));
        let needs_references = !string_statements.is_empty() || !pointer_statements.is_empty();
        let machine_code =
            if needs_references { build.machine_code(&objects.paths, &linked.path)? } else { Vec::new() };
        let references = (!machine_code.is_empty()).then(|| image.references(&machine_code)).transpose()?;
        let encoding = encoding_of(&image, &build.flags);
        let mut literals = Vec::new();
        if !string_statements.is_empty() {
            let stored = references
                .as_ref()
                .map(|references| &references.strings[..])
                .ok_or("the linker kept no object code in which to follow its relocations");
            let strings = Strings::new(stored, &binder.resolved().functions, files, encoding);
            if preprocessed.is_none()
                && string_statements.iter().any(|&(source, statement)| needs_expansion(&strings, source, statement))
            {
                preprocessed = Some(preprocess()?);
            }
            literals.extend(string_statements.iter().flat_map(|&(source, statement)| {
                strings.of_statement(source, statement, preprocessed.as_ref(), Some(build.level))
            }));
        }
        let functions = binder.resolved().functions.clone();
        let mut observation = binder.finish(literals);
        let no_references = References::default();
        let known = references.as_ref().unwrap_or(&no_references);
        let is_import = |pointer: &Object| {
            pointer.holds_pointers()
                && image.pointers_in(&pointer.storage).iter().any(|(at, _)| known.undefined.contains_key(at))
        };
        if is_lean
            && pointer_statements
                .iter()
                .any(|(source, statement)| observation.at(&source.spot(*statement)).any(is_import))
        {
            return Ok(None);
        }
        observation.sightings = static_pointees(&image, &observation, pointer_statements.into_iter(), known, encoding);
        observation.sort();
        self.describe_memory(&mut observation, &image, objects, linked, references.as_ref());
        let unmodified = Unmodified::read(build, &image, &scope, references, files, functions)?;
        Ok(Some(Built {
            observation,
            files: files.clone(),
            flags: build.flags.clone(),
            unmodified,
            extern_variables,
            inputs: None,
        }))
    }

    /// The compiled statements whose strings or pointees are wanted.
    fn statements<'a>(
        &self,
        files: &'a [Arc<Annotated>],
        binder: &Binder,
        about: Referent,
    ) -> Vec<(&'a Source, usize)> {
        let of_file = |(index, file): (usize, &'a Arc<Annotated>)| {
            let all = if self.wants.everything && index == 0 { 0..file.source.statements.len() } else { 0..0 };
            let wanted = distinct(all.chain(file.claimed_statements(Some(about))));
            wanted
                .into_iter()
                .filter(move |&statement| binder.may_have_taken(index, statement) != Some(false))
                .map(move |statement| (&file.source, statement))
        };
        files.iter().enumerate().flat_map(of_file).collect()
    }

    fn describe_memory(
        &self,
        observation: &mut Observation,
        image: &Image,
        objects: &Objects,
        linked: &Linked,
        references: Option<&References>,
    ) {
        let (build, memory) = (&objects.build, &self.config.memory);
        let mapped = linked.map.as_ref().map(|map| &map.regions[..]);
        observation.layout = image
            .layout(if build.has_linker_script() { memory.regions(mapped) } else { Vec::new() }, &memory.boundaries);
        observation.layout.is_hosted |= build.compiler.triple.contains("linux") && !build.has_linker_script();
        for script in flags::linker_scripts(&build.flags) {
            let text = String::from_utf8_lossy(&std::fs::read(script).unwrap_or_default()).into_owned();
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
            observation
                .layout
                .script_sections
                .extend(distinct(words.filter(|word| word.starts_with('.') && word.len() > 1).map(Name::from)));
        }
        observation
            .layout
            .script_sections
            .extend(linked.map.iter().flat_map(|map| &map.sections).map(|section| section.name.clone()));
        observation.is_clang = build.compiler.is_clang();
        observation.flags = build
            .flags
            .iter()
            .filter(|flag| TELLING_FLAGS.iter().any(|telling| flag.starts_with(telling)))
            .map(Name::from)
            .collect();
        if self.wants.account {
            let is_users =
                |file: &str| objects.paths.iter().any(|path| path.as_os_str() == file) || file.contains(".ltrans");
            let strings = references.map_or(&[][..], |references| &references.strings);
            observation.account = Some(image.account(&observation.objects, strings, linked.map.as_ref(), is_users));
        }
    }
}
