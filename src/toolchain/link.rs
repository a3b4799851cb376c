//! Links one cell's object files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::build::{Build, DEPENDENCIES, failure};
use super::compiler::run_tool;
use super::{Finished, depfile, stubs};
use crate::config::flags;
use crate::image::{LARGEST_IMAGE_MIB, LinkMap};
use crate::model::Problem;
use crate::support::files;
use crate::support::groups::distinct;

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
    pub inputs: Option<Vec<PathBuf>>,
    pub lacks_entry: bool,
}

impl Build<'_> {
    /// Links with the default script and no libraries, which puts everything in the same sections
    /// at a tenth of the cost. `None` where that is not known to hold, or fails.
    pub fn link_lean(&self, objects: &[PathBuf]) -> Option<Linked> {
        if !self.is_plain() || !self.compiler.facts.has_gnu_linker {
            return None;
        }
        let recipe = self.compiler.lean_link_recipe(&self.flags, LEAN_IMAGE, self.folder)?;
        let code = self.machine_code(objects, Path::new(LEAN_IMAGE)).ok()?;
        let missing = stubs::missing_from(&code).ok()?;
        let inputs = self.with_stubs(objects, &missing, &code).ok()?;
        run_tool(recipe.steps(self.folder, Path::new(""), &inputs).next()?).ok().filter(Finished::succeeded)?;
        let path = self.folder.join(LEAN_IMAGE);
        let bytes = read_image(&path, &missing).ok()?;
        Some(Linked { path, bytes, map: None, inputs: Some(Vec::new()), lacks_entry: false })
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

    fn link_command(&self, objects: &[PathBuf], link: &Link) -> Command {
        let mut command = self.driver();
        command.args(objects).args(self.arguments()).args(&link.extra).args(["-Wl,--discard-none", "-o", link.output]);
        command.args(self.library_option(link));
        if self.has_lto() && !self.compiler.is_clang() {
            command.arg("-save-temps");
        } else if self.has_lto() {
            command.arg("-Wl,-plugin-opt=save-temps");
        }
        // A script's INCLUDE is looked for beside it.
        command.args(self.script_folders().map(|folder| format!("-L{}", folder.display())));
        command.args(link.wants_map.then(|| format!("-Wl,-Map={MAP}")));
        let lists_inputs = self.compiler.facts.linker_lists_inputs;
        command.args(lists_inputs.then(|| format!("-Wl,--dependency-file={DEPENDENCIES}")));
        command
    }

    /// Only the linker knows what the libraries define, so stubs are added for as long as it asks for more.
    pub fn link(&self, objects: &[PathBuf], link: &Link) -> Result<Linked, Problem> {
        let (mut missing, mut inputs) = (Vec::new(), objects.to_vec());
        let path = self.folder.join(link.output);
        let finished = loop {
            let finished = run_tool(self.link_command(&inputs, link))?;
            if finished.succeeded() {
                break finished;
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
            inputs = self.with_stubs(objects, &missing, &code)?;
        };
        let lists_inputs = self.compiler.facts.linker_lists_inputs;
        let read = |name: &str| fs::read(self.folder.join(name)).ok();
        Ok(Linked {
            bytes: read_image(&path, &missing)?,
            path,
            map: link.wants_map.then(|| LinkMap::parse(&String::from_utf8_lossy(&read(MAP)?)).ok()).flatten(),
            inputs: lists_inputs
                .then(|| read(DEPENDENCIES))
                .flatten()
                .and_then(|rules| self.lasting_inputs(depfile::from_linker(&rules))),
            lacks_entry: finished.output.contains("cannot find entry symbol"),
        })
    }

    pub(super) fn script_folders(&self) -> impl Iterator<Item = &Path> {
        flags::linker_scripts(&self.flags).filter_map(Path::parent).filter(|folder| folder.is_absolute())
    }

    /// The linker's inputs outside the scratch folder. It lists an included script by the name that it was
    /// asked for, which stands for a file in any library folder; `None` if that is in none of the user's.
    fn lasting_inputs(&self, listed: Vec<PathBuf>) -> Option<Vec<PathBuf>> {
        let folders: Vec<&Path> =
            flags::values_of(&self.flags, "-L").map(Path::new).chain(self.script_folders()).collect();
        let mut inputs = Vec::new();
        for input in listed.into_iter().filter(|input| !input.starts_with(self.folder)) {
            if input.is_absolute() {
                inputs.push(input);
            } else if !self.folder.join(&input).exists() {
                folders.iter().find(|folder| folder.join(&input).exists())?;
                inputs.extend(folders.iter().map(|folder| folder.join(&input)));
            }
        }
        Some(inputs)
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
        let is_generated = |path: &PathBuf| {
            let rest = path.to_string_lossy().strip_prefix(&*image.to_string_lossy()).map(str::to_owned);
            rest.is_some_and(|rest| rest.ends_with(".ltrans.o") || rest.contains(".lto.o"))
        };
        let mut generated: Vec<PathBuf> = paths.filter(is_generated).collect();
        generated.sort();
        generated.iter().map(fs::read).collect()
    }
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
