//! What a driver says, under `-###`, that it would do. That is how a toolchain is known to be the same as before.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::build::with_aliases;
use super::compiler::{Driver, SEARCH_PATHS, first_error, run_tool, search_path};
use super::loaded::with_libraries;
use super::recipe;
use crate::cache::{Cache, Digest, Key};
use crate::config::Target;
use crate::support::{alias, files};

/// The variables that gcc, clang, as and ld read, other than lists of folders.
const VARIABLES: [&str; 8] = [
    "GCC_EXEC_PREFIX",
    "GCC_COMPARE_DEBUG",
    "SOURCE_DATE_EPOCH",
    "CCC_OVERRIDE_OPTIONS",
    "LD_RUN_PATH",
    "LDEMULATION",
    "GNUTARGET",
    "LD_PRELOAD",
];

/// What the driver says it would do to build a program.
pub struct Plan {
    pub text: String,
    /// Without the names of temporary files.
    commands: Vec<Vec<String>>,
}

impl Plan {
    pub fn ask(driver: &Driver, flags: &[String], scratch: &Path) -> Result<Self> {
        // The driver passes on only those library folders that exist.
        std::os::unix::fs::symlink(alias::project_folder(), scratch.join(alias::PROJECT))?;
        let mut ask = driver.command(scratch);
        ask.args(with_aliases(flags)).args(["-###", "-x", "c", "/dev/null", "-o", "image"]);
        let plan = run_tool(ask)?;
        ensure!(plan.succeeded(), "{}", first_error(&plan));
        let mut commands = recipe::commands(&plan.output);
        commands.iter_mut().for_each(|words| words.retain(|word| !word.contains(&*scratch.to_string_lossy())));
        Ok(Self { text: plan.output, commands })
    }

    pub fn words(&self) -> Vec<String> {
        self.commands.concat()
    }

    /// Each program and file that the commands name, and the libraries of those programs.
    pub fn files(&self, target: &Target, cache: &Cache) -> Vec<PathBuf> {
        let programs = self.commands.iter().filter_map(|words| words.first()).chain(&target.command);
        let programs = with_libraries(programs.filter_map(|name| which::which(name).ok()), cache);
        let named = self.words().into_iter().map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file());
        let specs = self.text.lines().filter_map(|line| line.strip_prefix("Reading specs from ")).map(PathBuf::from);
        programs.into_iter().chain(named).chain(specs).collect()
    }

    /// Covers the commands, their files, and the environment.
    pub fn digest(&self, target: &Target, cache: &Cache) -> Digest {
        // A link to a folder of headers may come to lead elsewhere.
        let folders = self.words().into_iter().map(PathBuf::from).chain(SEARCH_PATHS.into_iter().flat_map(search_path));
        let folders: Vec<_> =
            folders.filter(|path| path.is_absolute() && path.is_dir()).map(|path| files::key(&path)).collect();
        let versions: Vec<&str> = self.text.lines().filter(|line| banner(line).is_some()).collect();
        Key::new("plan")
            .with((&target.command, &self.commands, versions, folders))
            .with_bytes(&cache.fingerprint_files(self.files(target, cache)))
            .with((SEARCH_PATHS.map(search_path), VARIABLES.map(std::env::var_os)))
            .finish()
    }
}

/// The line that gives the compiler's version, and its rest from the number on.
pub fn banner(line: &str) -> Option<(&str, &str)> {
    line.split_once("gcc version ").or_else(|| line.split_once("clang version ")).map(|(_, rest)| (line, rest))
}
