//! The commands that gcc's driver would run, learnt once from `-###` and then run without it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use super::compiler::{Compiler, hide_folder, run_tool, tool};

const SOURCE: &str = "/varplace-input.c";
const OBJECT: &str = "varplace-output.o";
pub const ASSEMBLY: &str = "output.s";

#[derive(PartialEq, Eq, Hash)]
pub enum Task {
    Preprocess,
    Compile,
    Link,
}

/// Programs with their arguments, in which [`SOURCE`] and [`OBJECT`] stand for files.
pub struct Recipe(Vec<(PathBuf, Vec<String>)>);

/// The commands in the output of `-###`.
pub fn commands(plan: &str) -> Vec<Vec<String>> {
    plan.lines().filter(|line| line.starts_with(' ')).filter_map(shlex::split).collect()
}

/// Whether flags leave the driver nothing to do but pass them on, and need no library at link time.
pub fn are_plain(flags: &[String]) -> bool {
    const PLAIN: [&str; 13] =
        ["-m", "-f", "-D", "-U", "-I", "-i", "-W", "-w", "-std=", "-g", "-pie", "-no-pie", "-pedantic"];
    const SPECIAL: [&str; 10] = [
        "-Wl,",
        "-flto",
        "-fuse-l",
        "-fsanitize",
        "-fprofile",
        "-fplugin",
        "-fcompare",
        "-gsplit",
        "-fopen",
        "-fwhole",
    ];
    let starts = |flag: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
    let is_value = |index: usize| {
        index > 0 && matches!(flags[index - 1].as_str(), "-D" | "-U" | "-I" | "-isystem" | "-iquote" | "-include")
    };
    flags.iter().enumerate().all(|(index, flag)| is_value(index) || starts(flag, &PLAIN) && !starts(flag, &SPECIAL))
}

impl Recipe {
    /// The command of a step, counted from 0.
    pub fn command(&self, step: usize, folder: &Path, source: &Path, objects: &[PathBuf]) -> Command {
        let (program, arguments) = &self.0[step];
        let mut command = tool(program, folder);
        hide_folder(&mut command);
        for argument in arguments {
            match argument.as_str() {
                SOURCE => command.arg(source),
                OBJECT => command.args(objects),
                other => command.arg(other),
            };
        }
        command
    }
}

impl Compiler {
    fn plan(&self, arguments: &[String], files: &[&str], folder: &Path) -> Option<Vec<Vec<String>>> {
        let mut command = self.driver.command(folder);
        command.args(arguments).arg("-###").args(files);
        run_tool(command).ok().filter(|plan| plan.succeeded()).map(|plan| commands(&plan.output))
    }

    /// cc1 alone. `None` if the driver would do anything else.
    pub(super) fn preprocess_recipe(&self, arguments: &[String], folder: &Path) -> Option<Arc<Recipe>> {
        self.recipes.get((Task::Preprocess, arguments.into()), || {
            let [words] = &self.plan(arguments, &["-E", "-x", "c", SOURCE, "-o", OBJECT], folder)?[..] else {
                return None;
            };
            Some(Arc::new(Recipe(vec![(which::which(words.first()?).ok()?, words[1..].into())])))
        })
    }

    /// cc1 and as. `None` if the driver would do anything else.
    pub(super) fn compile_recipe(&self, arguments: &[String], folder: &Path) -> Option<Arc<Recipe>> {
        self.recipes.get((Task::Compile, arguments.into()), || {
            let [compile, assemble] = &self.plan(arguments, &["-c", "-x", "c", SOURCE, "-o", OBJECT], folder)?[..]
            else {
                return None;
            };
            let temporary = assemble.last()?;
            let step = |words: &[String]| {
                let rename = |word: &String| if word == temporary { ASSEMBLY.into() } else { word.clone() };
                Some((which::which(words.first()?).ok()?, words[1..].iter().map(rename).collect()))
            };
            Some(Arc::new(Recipe(vec![step(compile)?, step(assemble)?])))
        })
    }

    /// ld with the driver's options and its default script, but no start files and no libraries.
    pub(super) fn lean_link_recipe(&self, flags: &[String], output: &str, folder: &Path) -> Option<Arc<Recipe>> {
        self.recipes.get((Task::Link, flags.into()), || {
            let [link] = &self.plan(flags, &[OBJECT, "-o", output], folder)?[..] else { return None };
            let mut kept: Vec<String> = Vec::new();
            for (previous, word) in link.iter().zip(&link[1..]) {
                let is_value = ["-m", "-z", "-o", "-dynamic-linker"].contains(&previous.as_str());
                let is_dropped = ["-plugin", "-l", "-L", "--build-id", "--start-group", "--end-group"]
                    .iter()
                    .any(|prefix| word.starts_with(prefix));
                if is_value || word == OBJECT || word.starts_with('-') && !is_dropped {
                    kept.push(word.clone());
                }
            }
            kept.extend(["--unresolved-symbols=ignore-all", "-e0", "--discard-none"].map(String::from));
            Some(Arc::new(Recipe(vec![(which::which(&self.facts.linker).ok()?, kept)])))
        })
    }
}
