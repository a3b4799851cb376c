//! Compiles and links one cell in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::compiler::{COMPILE_TIME_LIMIT, Compiler, run_tool, search_path};
use super::{Finished, depfile, recipe};
use crate::claim::Ending;
use crate::config::flags;
use crate::files;
use crate::image::{LARGEST_IMAGE_MIB, LinkMap};
use crate::place::Level;
use crate::problem::Problem;
use crate::words::distinct;

const DEPENDENCIES: &str = "inputs.d";
const LEAN_IMAGE: &str = "lean.elf";
const MAP: &str = "image.map";

/// What clang 16 and later need in place of gcc's `-fpermissive`.
const CLANG_PERMISSIVE: [&str; 5] = [
    "-Wno-error=implicit-int",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=return-type",
];

#[derive(Clone)]
pub struct Build<'a> {
    pub compiler: &'a Compiler,
    pub level: Level,
    /// The target's, the command line's and the file's.
    pub flags: Vec<String>,
    pub folder: &'a Path,
    /// `__FILE__` is relative to this, so that its length does not depend on the machine.
    pub root: &'a Path,
}

pub struct Compiled {
    /// Relative to the build's folder.
    pub object: PathBuf,
    pub inputs: Vec<PathBuf>,
    /// It is old-style C, which the compiler took only when told to.
    pub was_permitted: bool,
}

/// How to link with the driver, the start files and the libraries.
#[derive(Default)]
pub struct Link<'a> {
    pub output: &'a str,
    /// Every symbol must be defined.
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
    pub fn has_flag(&self, prefix: &str) -> bool {
        self.flags.iter().any(|flag| flag.starts_with(prefix))
    }

    pub fn has_lto(&self) -> bool {
        self.flags
            .iter()
            .rfind(|flag| flag.starts_with("-flto") || *flag == "-fno-lto")
            .is_some_and(|flag| flag != "-fno-lto")
    }

    pub fn deletes_unreachable(&self) -> bool {
        self.has_lto() || self.flags.iter().any(|flag| flag.split(',').any(|word| word == "--gc-sections"))
    }

    pub fn has_linker_script(&self) -> bool {
        flags::linker_scripts(&self.flags).next().is_some()
    }

    /// The folders, other than the system's, in which headers are looked for.
    pub fn user_include_folders(&self) -> Vec<PathBuf> {
        let named = ["-I", "-iquote", "-isystem", "-idirafter"]
            .into_iter()
            .flat_map(|option| flags::values_of(&self.flags, option));
        named.map(PathBuf::from).chain(search_path("CPATH")).collect()
    }

    fn is_plain(&self) -> bool {
        self.compiler.facts.is_plain_gcc && recipe::are_plain(&self.flags)
    }

    /// The user's flags, then the level, then what varplace needs to read the result. None of that moves anything.
    fn arguments(&self) -> Vec<String> {
        let facts = &self.compiler.facts;
        let hides_sources = |flag: &str| {
            ["-fdebug-prefix-map", "-gsplit-dwarf", "-g0", "-g1", "-gline-tables", "-gmlt"]
                .iter()
                .any(|prefix| flag.starts_with(prefix))
        };
        let mut arguments = Vec::new();
        if facts.major_version >= if facts.is_clang { 10 } else { 8 } && !self.root.to_string_lossy().contains('=') {
            arguments.push(format!("-fmacro-prefix-map={}/=", self.root.display()));
        }
        let users = self.flags.iter().filter(|flag| !hides_sources(flag));
        arguments.extend(users.map(|flag| flag.replacen("-ffile-prefix-map", "-fmacro-prefix-map", 1)));
        arguments.extend([format!("-{}", self.level), "-g".into(), "-Wa,-L".into()]);
        arguments.push(if facts.is_clang { "-Qunused-arguments" } else { "-gno-record-gcc-switches" }.into());
        arguments
    }

    fn driver(&self) -> Command {
        self.compiler.driver.command(self.folder)
    }

    /// Names the object file after the source, as a linker script may select by that name.
    fn object_name(&self, source: &Path) -> PathBuf {
        let stem = source.file_stem().unwrap_or_default().to_string_lossy().replace(',', "_");
        let stem = if stem.starts_with(['-', '@']) { format!("_{stem}") } else { stem };
        let names = (0..).map(|repeat| PathBuf::from(format!("{}{stem}.o", "_".repeat(repeat))));
        names.into_iter().find(|name| !self.folder.join(name).exists()).unwrap_or_default()
    }

    /// Compiles C or assembly. An object file or a library is linked as it is.
    pub fn object_of(&self, file: &Path) -> Result<Compiled, Problem> {
        match file.extension().is_some_and(|extension| ["o", "a", "so"].iter().any(|binary| extension == *binary)) {
            true => Ok(Compiled { object: file.into(), inputs: vec![file.into()], was_permitted: false }),
            false => self.compile(file),
        }
    }

    pub fn compile(&self, source: &Path) -> Result<Compiled, Problem> {
        // The compiler's list of headers has no way to spell one.
        if source.as_os_str().as_encoded_bytes().contains(&b'\n') {
            return Err(Problem::new("a file cannot be compiled from a path that holds a line break"));
        }
        let object = self.object_name(source);
        let mut arguments = self.arguments();
        arguments.extend(["-MD", "-MF", DEPENDENCIES, "-MT", "object"].map(String::from));
        let first = self.compile_with(&arguments, source, &object)?;
        let was_permitted = !first.succeeded();
        if was_permitted {
            match self.compiler.facts.is_clang {
                true => arguments.extend(CLANG_PERMISSIVE.map(String::from)),
                false => arguments.push("-fpermissive".into()),
            }
            let may_be_old_style = first.output.contains("[-W") && matches!(first.ending, Ending::Exit(_));
            if !may_be_old_style || !self.compile_with(&arguments, source, &object)?.succeeded() {
                return Err(failure("the file does not compile", first));
            }
        }
        // Plain assembly is not preprocessed, and gets no list.
        let inputs = depfile::from_compiler(&fs::read(self.folder.join(DEPENDENCIES)).unwrap_or_default());
        Ok(Compiled { object, inputs, was_permitted })
    }

    fn compile_with(&self, arguments: &[String], source: &Path, object: &Path) -> anyhow::Result<Finished> {
        let is_assembly = source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("s"));
        let recipe =
            (self.is_plain() && !is_assembly).then(|| self.compiler.compile_recipe(arguments, self.folder)).flatten();
        let Some(recipe) = recipe else {
            let mut command = self.driver();
            command.args(arguments).arg("-c").args(if is_assembly { &[][..] } else { &["-x", "c"] });
            command.arg(source).arg("-o").arg(object);
            return run_tool(command);
        };
        let mut last = Finished { ending: Ending::Exit(0), output: String::new() };
        for step in recipe.steps(self.folder, source, &[object.into()]) {
            if last.succeeded() {
                last = run_tool(step)?;
            }
        }
        Ok(last)
    }

    pub fn preprocess(&self, source: &Path) -> Result<Vec<u8>, Problem> {
        let mut command = self.driver();
        command.args(self.arguments()).args(["-E", "-x", "c"]).arg(source).args(["-o", "output.i"]);
        match run_tool(command)? {
            finished if finished.succeeded() => Ok(files::read(&self.folder.join("output.i"), LARGEST_IMAGE_MIB)?),
            finished => Err(failure("the file cannot be preprocessed", finished)),
        }
    }

    /// Links with the default script and no libraries, which puts everything in the same sections
    /// at a tenth of the cost. `None` where that is not known to hold, or fails.
    pub fn link_lean(&self, objects: &[PathBuf]) -> Option<Linked> {
        if !self.is_plain() || !self.compiler.facts.has_gnu_linker {
            return None;
        }
        let recipe = self.compiler.lean_link_recipe(&self.flags, LEAN_IMAGE, self.folder)?;
        run_tool(recipe.steps(self.folder, Path::new(""), objects).next()?).ok().filter(Finished::succeeded)?;
        let path = self.folder.join(LEAN_IMAGE);
        let bytes = files::read(&path, LARGEST_IMAGE_MIB).ok()?;
        Some(Linked { path, bytes, map: None, inputs: Some(Vec::new()), lacks_entry: false })
    }

    pub fn link(&self, objects: &[PathBuf], link: &Link) -> Result<Linked, Problem> {
        let mut command = self.driver();
        command.args(objects).args(self.arguments()).args(&link.extra).args(["-Wl,--discard-none", "-o", link.output]);
        let picks_library = self
            .flags
            .iter()
            .chain(&link.extra)
            .any(|flag| flag.contains("nosys.specs") || flag.contains("rdimon.specs") || flag == "-nostdlib");
        if link.is_complete
            && !picks_library
            && !self.compiler.facts.is_clang
            && self.compiler.triple.ends_with("none-eabi")
        {
            // newlib links only with some system calls; these are the ones that do nothing.
            command.arg("--specs=nosys.specs");
        }
        if !link.is_complete {
            command.arg("-Wl,--unresolved-symbols=ignore-all");
        }
        if self.has_lto() && !self.compiler.facts.is_clang {
            command.arg("-save-temps");
        } else if self.has_lto() {
            command.arg("-Wl,-plugin-opt=save-temps");
        }
        // A script's INCLUDE is looked for beside it.
        command.args(self.script_folders().map(|folder| format!("-L{}", folder.display())));
        command.args(link.wants_map.then(|| format!("-Wl,-Map={MAP}")));
        let lists_inputs = self.compiler.facts.linker_lists_inputs;
        command.args(lists_inputs.then(|| format!("-Wl,--dependency-file={DEPENDENCIES}")));
        let finished = run_tool(command)?;
        if !finished.succeeded() {
            let undefined = undefined_symbols(&finished.output);
            let problem = failure("the program does not link", finished);
            return Err(if undefined.is_empty() {
                problem
            } else {
                problem.help("link in the file that defines it, with `--with FILE` or `/* varplace: with FILE */`")
            });
        }
        let path = self.folder.join(link.output);
        let read = |name: &str| fs::read(self.folder.join(name)).ok();
        Ok(Linked {
            bytes: files::read(&path, LARGEST_IMAGE_MIB)?,
            path,
            map: link.wants_map.then(|| LinkMap::parse(&String::from_utf8_lossy(&read(MAP)?)).ok()).flatten(),
            inputs: lists_inputs
                .then(|| read(DEPENDENCIES))
                .flatten()
                .and_then(|rules| self.lasting_inputs(depfile::from_linker(&rules))),
            lacks_entry: finished.output.contains("cannot find entry symbol"),
        })
    }

    fn script_folders(&self) -> impl Iterator<Item = &Path> {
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

fn failure(what: &str, finished: Finished) -> Problem {
    let message = match finished.ending {
        Ending::TimedOut => format!("{what} within the limit of {} seconds", COMPILE_TIME_LIMIT.as_secs()),
        Ending::Signal(_) => format!("{what}: the compiler {}", finished.ending.describe()),
        _ => what.into(),
    };
    Problem {
        output: Some(finished.output.trim_end().to_owned()).filter(|output| !output.is_empty()),
        ..Problem::new(message)
    }
}

/// The symbols that GNU ld, gold or lld reported as undefined.
pub fn undefined_symbols(output: &str) -> Vec<String> {
    let name = |line: &str| {
        let (_, rest) = line.split_once("undefined reference to ").or_else(|| line.split_once("undefined symbol: "))?;
        Some(rest.trim_matches(['`', '\'']).to_owned())
    };
    distinct(output.lines().filter_map(name))
}
