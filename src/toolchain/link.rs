//! Links one cell's object files.

use std::fs;
use std::path::{Path, PathBuf};

use super::build::{Build, DEPENDENCIES, failure, is_report, with_aliases};
use super::compiler::run_tool;
use super::{Finished, depfile, stubs};
use crate::cache::{Digest, Done, Input};
use crate::config::flags;
use crate::image::{LARGEST_IMAGE_MIB, LinkMap};
use crate::model::{Ending, Problem};
use crate::support::groups::distinct;
use crate::support::{alias, files};

const LEAN_IMAGE: &str = "lean.elf";
const STUBS: &str = "varplace-undefined.o";
const MAP: &str = "image.map";

/// How to link with the driver, the start files and the libraries.
#[derive(Default)]
pub struct Link<'a> {
    pub output: &'a str,
    /// Every symbol must be defined. Otherwise those that are not get stubs.
    pub is_complete: bool,
    pub wants_map: bool,
    pub extra: Vec<String>,
}

pub struct Linked {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub map: Option<LinkMap>,
    /// `None` if the linker cannot list them.
    pub inputs: Option<Vec<Input>>,
    pub lacks_entry: bool,
}

impl Build<'_> {
    /// Links with the default script and no libraries, which puts everything in the same sections
    /// at a tenth of the cost. `None` where that is not known to hold, or fails.
    pub fn link_lean(&self, objects: &[PathBuf]) -> Option<Linked> {
        if !self.is_plain() || !self.compiler.facts.has_gnu_linker {
            return None;
        }
        let code = self.machine_code(objects, Path::new(LEAN_IMAGE)).ok()?;
        let missing = stubs::missing_from(&code).ok()?;
        let objects = self.with_stubs(objects, &missing, &code).ok()?;
        let flags = with_aliases(&self.flags);
        let key = self.link_key("lean link", &flags, &objects).ok()?;
        let done = self.step(key, None, &|name| name == LEAN_IMAGE, || {
            let Some(recipe) = self.compiler.lean_link_recipe(&flags, LEAN_IMAGE, self.folder) else {
                return Ok(Done { value: false, inputs: Some(Vec::new()) });
            };
            let finished = run_tool(recipe.command(0, self.folder, Path::new(""), &objects))?;
            Ok(Done { value: finished.succeeded(), inputs: matches!(finished.ending, Ending::Exit(_)).then(Vec::new) })
        });
        let inputs = done.ok().filter(|done| done.value)?.inputs;
        let path = self.folder.join(LEAN_IMAGE);
        let bytes = read_image(&path, &missing).ok()?;
        Some(Linked { path, bytes, map: None, inputs, lacks_entry: false })
    }

    /// It covers the object files in the build's folder. The linker lists any other among its inputs.
    fn link_key(&self, purpose: &str, arguments: &[String], objects: &[PathBuf]) -> std::io::Result<Digest> {
        let mut key = self.key(purpose).with((arguments, objects));
        for object in objects.iter().filter(|object| object.is_relative()) {
            key = key.with_bytes(&fs::read(self.folder.join(object))?);
        }
        Ok(key.finish())
    }

    /// The objects, and one more that defines `missing`. `code` is their machine code.
    fn with_stubs(&self, objects: &[PathBuf], missing: &[String], code: &[Vec<u8>]) -> Result<Vec<PathBuf>, Problem> {
        if missing.is_empty() {
            return Ok(objects.into());
        }
        fs::write(self.folder.join(STUBS), stubs::object_defining(missing, code)?)?;
        Ok([objects, &[STUBS.into()]].concat())
    }

    /// What picks the C library, where the driver's default would not link.
    pub(super) fn library_option(&self, link: &Link) -> Option<&'static str> {
        let picks_library = self
            .flags
            .iter()
            .chain(&link.extra)
            .any(|flag| flag.contains("nosys.specs") || flag.contains("rdimon.specs") || flag == "-nostdlib");
        if !self.compiler.has_library {
            return Some("-nostdlib");
        }
        // newlib links only with some system calls; these are the ones that do nothing.
        (link.is_complete && !picks_library && !self.compiler.is_clang() && self.compiler.facts.has_nosys)
            .then_some("--specs=nosys.specs")
    }

    fn link_arguments(&self, link: &Link) -> Vec<String> {
        let facts = &self.compiler.facts;
        let mut arguments = self.arguments();
        // Without the level, levels with equal code share one link.
        let has_specs = self.has_flag("-specs") || self.has_flag("--specs");
        if facts.is_plain_gcc && !facts.has_libraries_by_level && !has_specs && !self.has_lto() && !self.has_flag("-O")
        {
            arguments.retain(|argument| *argument != format!("-{}", self.level));
        }
        arguments.extend(link.extra.iter().cloned());
        arguments.extend(["-Wl,--discard-none", "-o", link.output].map(String::from));
        arguments.extend(self.library_option(link).map(String::from));
        if self.has_lto() {
            arguments.push(if self.compiler.is_clang() { "-Wl,-plugin-opt=save-temps" } else { "-save-temps" }.into());
        }
        // A script's INCLUDE is looked for beside it.
        arguments.extend(self.script_folders().map(|folder| format!("-L{}", alias::of(folder).display())));
        arguments.extend(link.wants_map.then(|| format!("-Wl,-Map={MAP}")));
        arguments.extend(facts.linker_lists_inputs.then(|| format!("-Wl,--dependency-file={DEPENDENCIES}")));
        arguments
    }

    /// One run of the linker. Of its failures, only that for undefined symbols is kept.
    fn link_once(&self, objects: &[PathBuf], link: &Link) -> Result<Done<Finished>, Problem> {
        let arguments = self.link_arguments(link);
        let is_output = |name: &str| {
            name == link.output || name == MAP || is_report(name) && self.has_lto() || is_made_by_lto(name, link.output)
        };
        self.step(self.link_key("link", &arguments, objects)?, None, &is_output, || {
            let list = self.folder.join(DEPENDENCIES);
            let _ = fs::remove_file(&list);
            let mut command = self.driver();
            command.args(objects).args(&arguments);
            let finished = run_tool(command)?;
            let is_lasting = finished.succeeded()
                || matches!(finished.ending, Ending::Exit(_)) && !undefined_symbols(&finished.output).is_empty();
            let listed = fs::read(list).ok().filter(|_| is_lasting).map(|rules| depfile::from_linker(&rules));
            Ok(Done { value: finished, inputs: listed.and_then(|listed| self.inputs_of_link(listed)) })
        })
    }

    /// Only the linker knows what the libraries define, so stubs are added for as long as it asks for more.
    pub fn link(&self, objects: &[PathBuf], link: &Link) -> Result<Linked, Problem> {
        let (mut missing, mut linked) = (Vec::new(), objects.to_vec());
        let path = self.folder.join(link.output);
        let (finished, inputs) = loop {
            let Done { value: finished, inputs } = self.link_once(&linked, link)?;
            if finished.succeeded() {
                break (finished, inputs);
            }
            let mut undefined = undefined_symbols(&finished.output);
            undefined.retain(|name| !missing.contains(name));
            if undefined.is_empty() {
                return Err(failure("the program does not link", finished));
            } else if link.is_complete {
                let help = "link in the file that defines it, with `--with FILE` or `/* varplace: with FILE */`";
                return Err(failure("the program does not link", finished).help(help));
            }
            missing.extend(undefined);
            let mut code = self.machine_code(objects, &path)?;
            // gcc 9 keeps none after LTO. Its own object files at least show the machine.
            if code.is_empty() {
                code.push(fs::read(self.folder.join(&objects[0]))?);
            }
            linked = self.with_stubs(objects, &missing, &code)?;
        };
        let map = || LinkMap::parse(&String::from_utf8_lossy(&fs::read(self.folder.join(MAP)).ok()?)).ok();
        Ok(Linked {
            bytes: read_image(&path, &missing)?,
            path,
            map: link.wants_map.then(map).flatten(),
            inputs,
            lacks_entry: finished.output.contains("cannot find entry symbol"),
        })
    }

    pub(super) fn script_folders(&self) -> impl Iterator<Item = &Path> {
        flags::linker_scripts(&self.flags).filter_map(Path::parent).filter(|folder| folder.is_absolute())
    }

    /// The object files that hold the user's machine code. With LTO, those are the ones that the link made.
    pub fn machine_code(&self, objects: &[PathBuf], image: &Path) -> std::io::Result<Vec<Vec<u8>>> {
        if !self.has_lto() {
            return objects
                .iter()
                .filter(|object| object.is_relative())
                .map(|object| fs::read(self.folder.join(object)))
                .collect();
        }
        let paths = fs::read_dir(self.folder)?.flatten().map(|entry| entry.path());
        let is_generated = |path: &PathBuf| is_made_by_lto(&path.to_string_lossy(), &image.to_string_lossy());
        let mut generated: Vec<PathBuf> = paths.filter(is_generated).collect();
        generated.sort();
        generated.iter().map(fs::read).collect()
    }
}

/// Whether a file holds machine code that the link of `image` generated.
fn is_made_by_lto(file: &str, image: &str) -> bool {
    file.strip_prefix(image).is_some_and(|rest| rest.ends_with(".ltrans.o") || rest.contains(".lto.o"))
}

fn read_image(path: &Path, stubs: &[String]) -> anyhow::Result<Vec<u8>> {
    let mut bytes = files::read(path, LARGEST_IMAGE_MIB)?;
    if !stubs.is_empty() {
        stubs::undefine(&mut bytes, stubs)?;
    }
    Ok(bytes)
}

/// The symbols that GNU ld, gold or lld reported as undefined.
pub fn undefined_symbols(output: &str) -> Vec<String> {
    let name = |line: &str| {
        let leads = [
            "undefined reference to ",
            "undefined symbol: ",
            "undefined hidden symbol: ",
            "undefined protected symbol: ",
        ];
        let (_, rest) = leads.iter().find_map(|lead| line.split_once(lead))?;
        Some(rest.trim_matches(['`', '\'']).to_owned())
    };
    distinct(output.lines().filter_map(name))
}
