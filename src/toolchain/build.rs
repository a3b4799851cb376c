//! Compiles one cell in a scratch folder.

mod aliases;
mod evidence;
mod hints;
mod inputs;
mod pasting;
mod step;

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(super) use self::aliases::with_aliases;
pub(super) use self::evidence::is_report;
pub(super) use self::hints::{Hints, heeds_comments};
use super::compiler::{COMPILE_TIME_LIMIT, Compiler, hide_folder, run_tool, search_path};
use super::{Finished, OldStyle, depfile, old_style, recipe};
use crate::cache::{Aspect, Digest, Done, Input, Trail};
use crate::config::flags;
use crate::image::LARGEST_IMAGE_MIB;
use crate::model::{Ending, Level, Problem};
use crate::support::{alias, files, interrupt};

pub(super) const DEPENDENCIES: &str = "inputs.d";
const PREPROCESSED: &str = "output.i";

#[derive(Clone)]
pub struct Build<'a> {
    pub compiler: &'a Compiler,
    pub level: Level,
    /// The target's, the command line's and the file's.
    pub flags: Vec<String>,
    pub folder: &'a Path,
    pub trail: &'a Trail<'a>,
}

pub struct Compiled {
    /// Relative to the build's folder.
    pub object: PathBuf,
    pub inputs: Vec<PathBuf>,
    pub old_style: Option<OldStyle>,
}

/// What is known of the text that a step gave to an assembler.
#[derive(Clone, Copy, PartialEq)]
enum Assembly {
    /// It names no file, or there was none.
    SelfContained,
    MayReadFiles,
    Unseen,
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
            ["-fdebug-prefix-map", "-gsplit-dwarf", "-g0", "-g1", "-gline-tables", "-gmlt", "-MMD", "--write-user-dep"]
                .iter()
                .any(|prefix| flag.starts_with(prefix))
        };
        let mut arguments = Vec::new();
        let users = self.flags.iter().filter(|flag| !hides_sources(flag));
        let users: Vec<String> =
            users.map(|flag| flag.replacen("-ffile-prefix-map", "-fmacro-prefix-map", 1)).collect();
        let users = with_aliases(&users);
        if facts.compiler.major() >= if facts.compiler.is_clang() { 10 } else { 8 } {
            arguments.extend(aliases::relative_file_macro(&users));
        }
        arguments.extend(users);
        arguments.extend([format!("-{}", self.level), "-g".into(), "-Wa,-L".into()]);
        arguments
            .push(if facts.compiler.is_clang() { "-Qunused-arguments" } else { "-gno-record-gcc-switches" }.into());
        arguments
    }

    pub(super) fn driver(&self) -> Command {
        let mut command = self.compiler.driver.command(self.folder);
        if !self.compiler.facts.is_script {
            hide_folder(&mut command);
        }
        command
    }

    /// See [`Compiler::identity_under`].
    pub fn toolchain_identity(&self) -> Digest {
        self.compiler.identity_under(&self.flags, self.trail.cache)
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
            true => Ok(Compiled { object: file.into(), inputs: vec![file.into()], old_style: None }),
            false => self.compile(file),
        }
    }

    pub fn compile(&self, source: &Path) -> Result<Compiled, Problem> {
        // The compiler's list of headers has no way to spell one.
        if source.as_os_str().as_encoded_bytes().contains(&b'\n') {
            return Err(Problem::new("a file cannot be compiled from a path that holds a line break"));
        }
        let object = self.object_name(source);
        let is_output = |name: &str| object == Path::new(name) || is_report(name);
        let (old_style, inputs) = self.translate(source, &object, &is_output, |arguments, assembled| {
            let compile =
                |options: &[String]| self.compile_with(&[arguments, options].concat(), source, &object, assembled);
            match compile(&[])? {
                first if first.succeeded() => Ok(None),
                first => match old_style::retry(self, &first, compile)? {
                    None => Err(failure("the file does not compile", first)),
                    taken => Ok(taken),
                },
            }
        })?;
        Ok(Compiled { object, inputs, old_style })
    }

    /// A cached step that reads a source and its headers, and returns their paths. `work` is given the compiler's
    /// arguments, and a place to say what it had assembled. It may find old-style C.
    fn translate(
        &self,
        source: &Path,
        output: &Path,
        is_output: step::IsOutput,
        work: impl Fn(&[String], &Cell<Assembly>) -> Result<Option<OldStyle>, Problem>,
    ) -> Result<(Option<OldStyle>, Vec<PathBuf>), Problem> {
        let mut arguments = self.arguments();
        arguments.extend(["-MD", "-MF", DEPENDENCIES, "-MT", "object"].map(String::from));
        let copies = interrupt::scratch_folder_of(source);
        let copies = copies.as_deref();
        let aspect = if hints::is_c(source) { Aspect::Code } else { Aspect::Content };
        let code = self.trail.cache.fingerprint(Input::new(aspect, source).as_slice(), copies);
        let key = self.key("translate").with((&arguments, alias::of(source), output)).with_bytes(&code).finish();
        let done = self.step(key, copies, is_output, || {
            let (list, assembled) = (self.folder.join(DEPENDENCIES), Cell::new(Assembly::SelfContained));
            let _ = fs::remove_file(&list);
            let old_style = work(&arguments, &assembled)?;
            let mut listed = depfile::from_compiler(&fs::read(list).unwrap_or_default());
            // Plain assembly is not preprocessed, and gets no list.
            if source.extension().is_some_and(|extension| extension == "s") {
                listed = vec![alias::of(source)];
            }
            let inputs = match assembled.get() {
                Assembly::MayReadFiles => None,
                assembly => self.inputs_of_compilation(&listed, copies, assembly == Assembly::Unseen),
            };
            Ok(Done { value: (old_style, listed), inputs })
        })?;
        let (old_style, listed) = done.value;
        Ok((old_style, listed.iter().map(|path| alias::resolve(path, copies).into()).collect()))
    }

    fn compile_with(
        &self,
        arguments: &[String],
        source: &Path,
        object: &Path,
        assembled: &Cell<Assembly>,
    ) -> Result<Finished, Problem> {
        let source = alias::of(source);
        let is_assembly = source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("s"));
        let recipe =
            (self.is_plain() && !is_assembly).then(|| self.compiler.compile_recipe(arguments, self.folder)).flatten();
        let Some(recipe) = recipe else {
            assembled.set(Assembly::Unseen);
            let mut command = self.driver();
            command.args(arguments).arg("-c").args(if is_assembly { &[][..] } else { &["-x", "c"] });
            command.arg(source).arg("-o").arg(object);
            return Ok(run_tool(command)?);
        };
        let command = |step| recipe.command(step, self.folder, &source, &[object.into()]);
        let compiled = run_tool(command(0))?;
        if !compiled.succeeded() {
            return Ok(compiled);
        }
        // Levels often give the same assembly.
        let assembly = fs::read(self.folder.join(recipe::ASSEMBLY))?;
        assembled.set(if hints::is_untracked(&assembly) { Assembly::MayReadFiles } else { Assembly::SelfContained });
        let key = self.key("assemble").with(command(1).get_args()).with_bytes(&assembly).finish();
        self.shared_step(key, &|name| object == Path::new(name), || Ok(run_tool(command(1))?))
    }

    pub fn preprocess(&self, source: &Path) -> Result<Vec<u8>, Problem> {
        self.translate(source, Path::new(PREPROCESSED), &|name| name == PREPROCESSED, |arguments, _| {
            let (source, output) = (alias::of(source), [PREPROCESSED.into()]);
            let command =
                match self.is_plain().then(|| self.compiler.preprocess_recipe(arguments, self.folder)).flatten() {
                    Some(recipe) => recipe.command(0, self.folder, &source, &output),
                    None => {
                        let mut command = self.driver();
                        command.args(arguments).args(["-E", "-x", "c"]).arg(source).arg("-o").args(output);
                        command
                    }
                };
            match run_tool(command)? {
                finished if finished.succeeded() => Ok(None),
                finished => Err(failure("the file cannot be preprocessed", finished)),
            }
        })?;
        Ok(files::read(&self.folder.join(PREPROCESSED), LARGEST_IMAGE_MIB)?)
    }
}

pub(super) fn failure(what: &str, finished: Finished) -> Problem {
    let message = match finished.ending {
        Ending::TimedOut => format!("{what} within the limit of {} seconds", COMPILE_TIME_LIMIT.as_secs()),
        Ending::Signal(_) => format!("{what}: the compiler {}", finished.ending.describe()),
        _ => what.into(),
    };
    Problem {
        output: Some(alias::resolve_in(finished.output.trim_end())).filter(|output| !output.is_empty()),
        ..Problem::new(message)
    }
}
