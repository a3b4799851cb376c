//! Finds a target's compiler, proves that it works, and knows when it has changed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::build::{Hints, heeds_comments, with_aliases};
use super::loaded::with_libraries;
use super::plan::{Plan, banner};
use super::process::{self, Finished};
use super::recipe::{Recipe, Task};
use super::{library, setup};
use crate::cache::{Aspect, Cache, Digest, Input, Key};
use crate::config::{Target, TargetOrigin, flags};
use crate::model::{Cell, CompilerVersion, Level};
use crate::support::files::{self, WORKING_FOLDER};
use crate::support::interrupt;
use crate::support::memo::Memo;

pub(super) const COMPILE_TIME_LIMIT: Duration = Duration::from_secs(60);
const COMPILE_MEMORY_LIMIT: u64 = 4 << 30;

/// Lists of folders, in which a relative one starts from the user's working folder.
pub(super) const SEARCH_PATHS: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH"];

pub struct Compiler {
    pub target: Target,
    pub facts: Facts,
    /// As in `x86_64-linux-gnu`.
    pub triple: String,
    /// Changes with the compiler, its assembler, linker and start files, and the variables that they read.
    identity: Digest,
    /// Those programs and files. A step that ran while one of them changed is not kept.
    pub(super) files: Vec<Input>,
    /// The identity under each set of flags that chooses other tools.
    identities: Memo<Vec<String>, Digest>,
    /// The driver itself passes an option under which any comment may matter.
    pub(super) heeds_comments: bool,
    /// The driver itself passes `-MMD`, so its list of headers leaves some out.
    pub(super) hides_headers: bool,
    /// Where the driver itself has `#include "..."` look.
    pub(super) quoted_folders: Vec<PathBuf>,
    /// Where the linker is told to look for libraries.
    pub(super) library_folders: Vec<PathBuf>,
    pub(super) hints: Memo<PathBuf, Option<Arc<Hints>>>,
    /// Without a C library and its start files, programs link with `-nostdlib`.
    pub(super) has_library: bool,
    pub(super) driver: Driver,
    pub(super) recipes: Memo<(Task, Vec<String>), Option<Arc<Recipe>>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    pub compiler: CompilerVersion,
    /// As in `gcc 12.2.0`.
    pub version: String,
    /// The system's header folders, whether they exist or not.
    pub include_folders: Vec<PathBuf>,
    pub(super) linker: PathBuf,
    /// Its C library is newlib, with the system calls that do nothing.
    pub(super) has_nosys: bool,
    pub(super) has_gnu_linker: bool,
    pub(super) linker_lists_inputs: bool,
    /// The program is gcc's own driver, and no script or launcher that may do more.
    pub(super) is_plain_gcc: bool,
    pub(super) is_script: bool,
    /// Its choice of libraries depends on the level, as some toolchains' does on `-Os`.
    pub(super) has_libraries_by_level: bool,
}

pub(super) struct Driver {
    program: PathBuf,
    arguments: Vec<String>,
}

impl Driver {
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = tool(&self.program, folder);
        command.args(&self.arguments);
        command
    }
}

/// A step of a build, which keeps to its scratch folder and speaks English.
pub(super) fn tool(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env("TMPDIR", folder).env("LC_ALL", "C").env("PWD", folder);
    command.env_remove("DEPENDENCIES_OUTPUT").env_remove("SUNPRO_DEPENDENCIES");
    // ccache cannot hit in a new scratch folder, and with CCACHE_BASEDIR it rewrites the paths of the sources.
    command.env("CCACHE_DISABLE", "1").env_remove("CCACHE_NODISABLE");
    for name in SEARCH_PATHS {
        command.envs(
            std::env::join_paths(search_path(name)).ok().filter(|list| !list.is_empty()).map(|list| (name, list)),
        );
    }
    command
}

/// Has a compiler record the same folder in every build, so that equal code gives equal files.
/// It uses `PWD` where that leads to the working folder. A script may hand the variable to another process.
pub(super) fn hide_folder(command: &mut Command) {
    command.env("PWD", "/proc/self/cwd");
}

pub(super) fn search_path(variable: &str) -> Vec<PathBuf> {
    let list = std::env::var_os(variable).filter(|list| !list.is_empty());
    list.iter().flat_map(std::env::split_paths).map(|folder| WORKING_FOLDER.join(folder)).collect()
}

pub(super) fn run_tool(command: Command) -> Result<Finished> {
    let mut finished = process::run(command, COMPILE_TIME_LIMIT, Some(COMPILE_MEMORY_LIMIT))?;
    // Flags or a wrapper may turn colour on.
    finished.output = anstream::adapter::strip_str(&finished.output).to_string();
    Ok(finished)
}

impl Compiler {
    pub fn is_clang(&self) -> bool {
        self.facts.compiler.is_clang()
    }

    pub fn cell(&self, level: Level) -> Cell {
        Cell { target: self.target.name.clone(), level, compiler: self.facts.compiler }
    }

    pub fn open(target: &Target, cache: &Cache) -> Result<Self> {
        Self::identify(target, cache).map_err(|error| {
            anyhow!("the target {} does not work: {error:#}{}", target.name, setup::advice(target).unwrap_or_default())
        })
    }

    fn identify(target: &Target, cache: &Cache) -> Result<Self> {
        let program = which::which(&target.command[0]).map_err(|_| anyhow!("{} was not found", target.command[0]))?;
        let driver = Driver { program, arguments: target.command[1..].into() };
        let scratch = interrupt::scratch_folder()?;
        let mut target = target.clone();
        let has_library =
            target.origin != TargetOrigin::Triple || library::provide_headers(&driver, &mut target, scratch.path())?;
        let target = &target;
        // Asked on every run: it shows what a wrapper script or a specs file does today.
        let plan = Plan::ask(&driver, &target.flags, scratch.path())?;
        let digest = plan.digest(target, cache);
        let key = Key::new("compiler").with_bytes(&digest).with(&target.flags).finish();
        let linker_files = |facts: &Facts| with_libraries(which::which(&facts.linker), cache);
        let linker_of = |facts: &Facts| cache.fingerprint_files(linker_files(facts));
        let facts = match cache.get::<(Facts, Digest)>(&key, None) {
            Some(((facts, linker), _)) if linker == linker_of(&facts) => facts,
            _ => {
                let facts = learn(&driver, target, &plan.text, scratch.path())?;
                cache.put(&key, &(&facts, linker_of(&facts)), &[], None);
                facts
            }
        };
        let linker = linker_of(&facts);
        let files = plan.files(target, cache).into_iter().chain(linker_files(&facts));
        let is_c90 = !facts.compiler.is_clang() && facts.compiler.major() < 5;
        let words = plan.words();
        let has = |option: &str| words.iter().any(|word| word == option);
        let lists_only_some = has("-MMD") || has("-dependency-file") && !has("-sys-header-deps");
        Ok(Self {
            hides_headers: lists_only_some && !target.flags.iter().any(|flag| flag == "-MMD"),
            quoted_folders: flags::values_of(&words, "-iquote")
                .map(PathBuf::from)
                .filter(|path| path.is_absolute())
                .collect(),
            target: target.clone(),
            triple: plan.text.lines().find_map(|line| line.strip_prefix("Target: ")).unwrap_or_default().into(),
            identity: Key::new("toolchain").with_bytes(&digest).with_bytes(&linker).finish(),
            files: files.filter_map(|path| Input::new(Aspect::Content, &path)).collect(),
            identities: Memo::default(),
            heeds_comments: is_c90 || heeds_comments(&words),
            library_folders: flags::values_of(&words, "-L")
                .map(|path| files::key(path.as_ref()).as_str().into())
                .collect(),
            hints: Memo::default(),
            facts,
            has_library,
            driver,
            recipes: Memo::default(),
        })
    }

    /// Changes with the tools that these flags lead to, and with the variables that those read.
    pub fn identity_under(&self, flags: &[String], cache: &Cache) -> Digest {
        let chooses_tools = |flag: &String| {
            ["-B", "-specs", "--specs", "-fuse-ld", "--ld-path", "--config", "-wrapper", "--gcc-"]
                .iter()
                .any(|start| flag.starts_with(start))
                || flag.ends_with("=native")
        };
        if flags.iter().all(|flag| !chooses_tools(flag) || self.target.flags.contains(flag)) {
            return self.identity;
        }
        self.identities.get(with_aliases(flags), || {
            let ask = || {
                let scratch = interrupt::scratch_folder()?;
                let plan = Plan::ask(&self.driver, flags, scratch.path())?;
                let mut command = self.driver.command(scratch.path());
                command.args(flags).arg("-print-prog-name=ld");
                let linker = which::which(run_tool(command)?.output.lines().last().unwrap_or("ld"));
                anyhow::Ok([plan.digest(&self.target, cache), cache.fingerprint_files(with_libraries(linker, cache))])
            };
            // Without an answer, nothing is taken from another run.
            Key::new("toolchain").with(self.identity).with(ask().map_err(|_| SystemTime::now())).finish()
        })
    }
}

fn learn(driver: &Driver, target: &Target, plan: &str, scratch: &Path) -> Result<Facts> {
    let (banner, number) = plan.lines().find_map(banner).context("it is neither gcc nor clang")?;
    let is_clang = banner.contains("clang version");
    let number = number.split([' ', '-']).next().unwrap_or(number);
    let ask = |arguments: &[&str]| {
        let mut command = driver.command(scratch);
        command.args(&target.flags).args(arguments);
        run_tool(command)
    };
    let is_hosted = target.origin == TargetOrigin::BuiltIn
        && !target.flags.iter().any(|flag| flag == "-nostdinc" || flag == "-ffreestanding");
    std::fs::write(scratch.join("test.c"), if is_hosted { "#include <errno.h>\n#include <stdio.h>\n" } else { "" })?;
    let search = ask(&["-E", "-v", "test.c", "-o", "test.i"])?;
    ensure!(search.succeeded(), "{}", first_error(&search));
    let searched = search
        .output
        .lines()
        .skip_while(|line| !line.starts_with("#include <...>"))
        .skip(1)
        .map_while(|line| line.strip_prefix(' '));
    let missing = search
        .output
        .lines()
        .filter_map(|line| line.strip_prefix("ignoring nonexistent directory \"")?.strip_suffix('"'));
    let users: Vec<PathBuf> =
        flags::values_of(&target.flags, "-I").map(PathBuf::from).chain(search_path("CPATH")).collect();
    let include_folders = searched.chain(missing).map(PathBuf::from).filter(|folder| !users.contains(folder));
    let linker = PathBuf::from(ask(&["-print-prog-name=ld"])?.output.lines().last().unwrap_or("ld"));
    let mut help = self::tool(&linker, scratch);
    help.arg("--help");
    let help = run_tool(help).map(|finished| finished.output).unwrap_or_default();
    let real_name = driver.program.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_binary = files::read(&driver.program, 64).is_ok_and(|bytes| bytes.starts_with(b"\x7fELF"));
    let version = format!("{} {number}", if is_clang { "clang" } else { "gcc" });
    Ok(Facts {
        compiler: version.parse().map_err(anyhow::Error::msg)?,
        version,
        include_folders: include_folders.map(|folder| PathBuf::from(files::key(&folder).as_str())).collect(),
        linker,
        has_nosys: ask(&["-print-file-name=nosys.specs"])?.output.starts_with('/'),
        has_gnu_linker: help.contains("--print-memory-usage") && help.contains("supported emulations"),
        linker_lists_inputs: help.contains("--dependency-file"),
        is_plain_gcc: !is_clang && is_binary && real_name.contains("gcc"),
        is_script: !is_binary,
        has_libraries_by_level: ask(&["-print-multi-lib"])?.output.contains("@O"),
    })
}

pub(super) fn first_error(finished: &Finished) -> String {
    let line = finished.output.lines().find(|line| line.contains("error:")).or_else(|| finished.output.lines().next());
    line.map_or_else(|| format!("the compiler {}", finished.ending.describe()), str::to_owned)
}
