//! The compiler, level and flags that one program is built with, and varplace run on it.

use serde_json::Value;

use crate::compilers::Compiler;
use crate::project::Project;
use crate::random::Random;
use crate::tally::Tally;

const LEVELS: [&str; 7] = ["O0", "O2", "Og", "O0", "Os", "O1", "O3"];

/// The name and text of each file of a program.
pub type Files = [(&'static str, String)];

pub struct Cell<'a> {
    pub compiler: &'a Compiler,
    pub level: &'static str,
    pub flags: String,
}

impl<'a> Cell<'a> {
    /// Successive values of `turn` go through every level.
    pub fn pick(compiler: &'a Compiler, turn: u64, random: &mut Random) -> Self {
        Self { compiler, level: LEVELS[(turn % LEVELS.len() as u64) as usize], flags: compiler.pick_flags(random) }
    }

    pub fn is_optimized(&self) -> bool {
        self.level != "O0"
    }

    /// A project with these files, in which this cell is the only one.
    pub fn project(&self, files: &Files) -> Project {
        let words = shlex::split(&format!("{} {}", self.compiler.command, self.flags)).unwrap();
        let (level, cc, flags) = (self.level, &words[0], &words[1..]);
        let configuration = format!("levels = [{level:?}]\n[target.tested]\ncc = {cc:?}\nflags = {flags:?}\n");
        let project = Project::new().file("varplace.toml", configuration);
        files.iter().fold(project, |project, (name, text)| project.file(name, text))
    }
}

/// Runs varplace and compares the `list` of its report. Each error is a disagreement too.
pub fn ask(project: &Project, command: &str, list: &str, compare: impl Fn(&[Value]) -> Tally) -> Tally {
    let report = project.json(command);
    let (answers, errors) = (report[list].as_array().unwrap(), report["errors"].as_array().unwrap());
    let mut tally = if answers.is_empty() && !errors.is_empty() { Tally::default() } else { compare(answers) };
    tally.disagreed.extend(errors.iter().map(|error| format!("an error: {error}")));
    tally
}
