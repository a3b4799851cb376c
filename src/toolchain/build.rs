//! Compiles one cell in a scratch folder.

mod evidence;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::compiler::{COMPILE_TIME_LIMIT, Compiler, run_tool, search_path};
use super::{Finished, depfile, old_style, recipe};
use crate::config::flags;
use crate::image::LARGEST_IMAGE_MIB;
use crate::model::{Ending, Level, Problem};
use crate::support::files;

pub(super) const DEPENDENCIES: &str = "inputs.d";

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
    /// That it is old-style C, which the compiler took only when told to.
    pub warning: Option<Problem>,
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

    pub(super) fn is_plain(&self) -> bool {
        self.compiler.facts.is_plain_gcc && recipe::are_plain(&self.flags)
    }

    /// The user's flags, then the level, then what varplace needs to read the result. None of that moves anything.
    pub(super) fn arguments(&self) -> Vec<String> {
        let facts = &self.compiler.facts;
        let hides_sources = |flag: &str| {
            ["-fdebug-prefix-map", "-gsplit-dwarf", "-g0", "-g1", "-gline-tables", "-gmlt"]
                .iter()
                .any(|prefix| flag.starts_with(prefix))
        };
        let mut arguments = Vec::new();
        if facts.compiler.major() >= if facts.compiler.is_clang() { 10 } else { 8 }
            && !self.root.to_string_lossy().contains('=')
        {
            arguments.push(format!("-fmacro-prefix-map={}/=", self.root.display()));
        }
        let users = self.flags.iter().filter(|flag| !hides_sources(flag));
        arguments.extend(users.map(|flag| flag.replacen("-ffile-prefix-map", "-fmacro-prefix-map", 1)));
        arguments.extend([format!("-{}", self.level), "-g".into(), "-Wa,-L".into()]);
        arguments
            .push(if facts.compiler.is_clang() { "-Qunused-arguments" } else { "-gno-record-gcc-switches" }.into());
        arguments
    }

    pub(super) fn driver(&self) -> Command {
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
            true => Ok(Compiled { object: file.into(), inputs: vec![file.into()], warning: None }),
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
        let mut warning = None;
        if !first.succeeded() {
            let retry = |options: &[String]| self.compile_with(&[&arguments[..], options].concat(), source, &object);
            warning = old_style::retry(self, &first, retry)?;
            if warning.is_none() {
                return Err(failure("the file does not compile", first));
            }
        }
        // Plain assembly is not preprocessed, and gets no list.
        let inputs = depfile::from_compiler(&fs::read(self.folder.join(DEPENDENCIES)).unwrap_or_default());
        Ok(Compiled { object, inputs, warning })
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
}

pub(super) fn failure(what: &str, finished: Finished) -> Problem {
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
