//! The commands that build an example and read its places back, without this machine's folders.

use std::path::Path;

use super::Book;
use super::recipe::{Recipe, last_name};
use crate::config::flags;
use crate::model::{Cell, Kind, Observation};
use crate::observe::Example;
use crate::support::files::base_name;
use crate::support::groups::distinct;
use crate::support::words::{join, printable};
use crate::syntax::has_extension;
use crate::toolchain::Compiler;

const PROGRAM: &str = "program";
/// With more, the whole table of symbols is shorter to ask for.
const MOST_SYMBOLS: usize = 12;

impl Book<'_> {
    /// What every example of a target is built with.
    pub(super) fn command(&self, compiler: &Compiler) -> String {
        let words = compiler.target.command.iter().chain(&compiler.target.flags).chain(self.flags);
        quoted(words.map(|word| with_paths(word, last_name)))
    }

    pub(super) fn flags_in(&self, example: &Example, cell: &Cell) -> Vec<String> {
        let target = &self.compilers[self.target_number(cell)].target;
        target.flags.iter().chain(self.flags).chain(example.flags_in(cell)).cloned().collect()
    }
}

impl Recipe<'_> {
    /// One that builds it, and one that reads the places back. The second value says that it is not linked.
    pub fn commands(&self, observation: &Observation, cell: &Cell) -> ([String; 2], bool) {
        let compiler = &self.book.compilers[self.book.target_number(cell)];
        let of_target = |other: &&Observation| other.cell.as_ref().is_some_and(|other| other.target == cell.target);
        let link_options =
            self.survey.observations.iter().find(of_target).and_then(|first| first.link_options.as_ref());
        let flags = self.book.flags_in(self.example, cell);
        let (libraries, options): (Vec<_>, Vec<_>) = flags.iter().partition(|flag| is_library(flag));
        let source = &self.example.source().path;
        let named = |word: &String| {
            with_paths(
                word,
                |path| if self.is_installed(path) { path.display().to_string() } else { self.name_of(path) },
            )
        };

        let mut words: Vec<String> = compiler.target.command.iter().map(|word| with_paths(word, last_name)).collect();
        words.extend(options.into_iter().map(named).chain(observation.dialect.iter().cloned()));
        words.push(format!("-{}", cell.level));
        let name = self.name_of(source);
        words.extend(match has_extension(Path::new(&name), &["c"]) {
            true => vec![name],
            false => ["-x", "c", &name, "-x", "none"].map(String::from).into(),
        });
        let output = if let Some(link_options) = link_options {
            words.extend(self.example.with.iter().map(|path| self.name_of(path)));
            words.extend(libraries.into_iter().map(named).chain(link_options.iter().cloned()));
            let folders = flags::linker_scripts(&flags).filter_map(Path::parent).filter(|folder| folder.is_absolute());
            let folders = folders.map(|folder| self.name_of(folder)).filter(|folder| folder != ".");
            words.extend(folders.map(|folder| format!("-L{folder}")));
            PROGRAM.into()
        } else {
            words.push("-c".into());
            format!("{PROGRAM}.o")
        };
        words.extend(["-o".into(), output.clone()]);
        ([quoted(words), read_back(compiler, &output, observation)], link_options.is_none())
    }
}

/// The linker looks into one only for what the files before it lack.
fn is_library(flag: &str) -> bool {
    flag.len() > 2 && flag.starts_with("-l") || !flag.starts_with('-') && flag.ends_with(".a")
}

fn read_back(compiler: &Compiler, output: &str, observation: &Observation) -> String {
    let program = compiler.target.command.last().map_or("", |program| base_name(program));
    let prefix = program.rfind("-gcc").map_or("", |end| &program[..=end]);
    let table = quoted([format!("{prefix}objdump"), "-t".into(), output.into()]);
    let has_symbol = |kind| matches!(kind, Kind::Variable | Kind::Function);
    let placed =
        observation.objects.iter().filter(|object| has_symbol(object.kind) && object.storage.place().is_section());
    match distinct(placed.map(|object| object.name.as_str())) {
        names if names.is_empty() || names.len() > MOST_SYMBOLS => table,
        names => format!("{table} | grep -wE {}", quoted([names.join("|").replace('$', "[$]")])),
    }
}

fn quoted(words: impl IntoIterator<Item = String>) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_+=,./:@%".contains(c));
    let quote = |word: String| match shlex::try_quote(&word) {
        Ok(quoted) if !is_plain(&word) => printable(&quoted).into_owned(),
        _ => word,
    };
    join(words.into_iter().map(quote), " ")
}

/// Renames each path of this machine in a word. A slash that starts none stays, as in `-DHALF=1/2`.
fn with_paths(word: &str, rename: impl Fn(&Path) -> String) -> String {
    let is_local = |path: &str| Path::new(path).ancestors().any(|folder| folder.parent().is_some() && folder.exists());
    let renamed = |part: &str| match part.find('/').map(|slash| part.split_at(slash)) {
        Some((option, path)) if is_local(path) => format!("{option}{}", rename(Path::new(path))),
        _ => part.into(),
    };
    join(word.split(',').map(renamed), ",")
}
