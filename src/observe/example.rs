//! One program to build, with what its directives ask for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::claim::{Comment, Condition, Directive};
use crate::config::{Config, untrusted};
use crate::model::{Cell, Ending, Input, Name, Problem};
use crate::support::files;
use crate::syntax::{Annotated, Reading, Source, uncommented};

#[derive(Clone)]
pub struct Example {
    pub file: Arc<Annotated>,
    flags: Vec<(Vec<String>, Condition)>,
    narrowing: Vec<Condition>,
    /// The other files to link in.
    pub with: Vec<PathBuf>,
    /// Those of `with` that are examples themselves, and so have their claims checked there.
    pub checked_elsewhere: Vec<Name>,
    /// The comment of each `run` directive, and what it expects where.
    pub runs: Vec<(usize, Ending, Condition)>,
    arguments: Vec<(Vec<String>, Condition)>,
    stdin: Vec<(Vec<u8>, Condition)>,
}

impl Example {
    pub(super) fn new(file: Arc<Annotated>, with: &[PathBuf], config: &Config) -> Result<Self, Problem> {
        let mut example = Self {
            file: file.clone(),
            flags: Vec::new(),
            narrowing: Vec::new(),
            with: with.into(),
            checked_elsewhere: Vec::new(),
            runs: Vec::new(),
            arguments: Vec::new(),
            stdin: Vec::new(),
        };
        let source = &file.source;
        for mark in &file.marks {
            let Comment::Directive(directive) = &mark.meaning else { continue };
            let result = match mark.branch(source) {
                Some(branch) if source.branches[branch].never => continue,
                Some(_) => Err(Problem::new(
                    "a directive cannot depend on `#if`; move it out, and give it a condition such as `on arm`",
                )),
                None => example.obey(directive, mark.comment, config),
            };
            result.map_err(|error| source.at_comment(mark.comment, error))?;
        }
        let mut linked = FxHashSet::from_iter([source.key.clone()]);
        example.with.retain(|path| linked.insert(files::key(path)));
        Ok(example)
    }

    fn obey(&mut self, directive: &Directive, comment: usize, config: &Config) -> Result<(), Problem> {
        let folder = self.file.source.path.parent().unwrap_or(Path::new("/")).to_owned();
        let known = |condition: &Condition| {
            condition
                .targets
                .iter()
                .flatten()
                .try_for_each(|name| config.check_target(name))
                .map(|()| condition.clone())
        };
        match directive {
            Directive::Flags(words, condition) => {
                self.flags.push((untrusted::vetted(words, &folder)?, known(condition)?))
            }
            Directive::Targets(names) => {
                self.narrowing.push(known(&Condition { targets: Some(names.clone()), ..Condition::default() })?)
            }
            Directive::Levels(levels) => {
                self.narrowing.push(Condition { levels: Some(levels.clone()), ..Condition::default() })
            }
            Directive::Run(ending, condition) => self.runs.push((comment, *ending, known(condition)?)),
            Directive::Args(words, condition) => self.arguments.push((words.clone(), known(condition)?)),
            Directive::Stdin(bytes, condition) => self.stdin.push((bytes.clone(), known(condition)?)),
            Directive::With(names) => {
                for name in names {
                    let path = files::absolute(&folder.join(name));
                    if !folder.join(name).is_file() {
                        let problem = Problem::new(format!("there is no file `{name}` beside this one"));
                        return Err(Problem { missing: Some(path.into()), ..problem });
                    }
                    self.with.push(path);
                }
            }
        }
        Ok(())
    }

    /// The same program with other comments. If they move its code, it is compiled from a copy, as a Markdown block is.
    pub fn with_text(&self, text: Vec<u8>, reading: Reading) -> Result<Self> {
        let has_moved = uncommented(&text) != uncommented(&self.source().code.text);
        let source = Source::new(&self.source().path, text, reading.encoding, has_moved.then_some(1))?;
        Ok(Self { file: Arc::new(Annotated::new(source, reading)?), ..self.clone() })
    }

    pub fn source(&self) -> &Source {
        &self.file.source
    }

    /// Whether its `targets` and `levels` directives leave it this cell.
    pub fn has_cell(&self, cell: &Cell) -> bool {
        self.narrowing.iter().all(|condition| condition.selects(cell))
    }

    /// Of several `args` or `stdin` directives, the last one that selects the cell counts.
    pub fn input_in(&self, cell: &Cell) -> Input {
        fn last<T: Clone>(list: &[(T, Condition)], cell: &Cell) -> Option<T> {
            list.iter().rfind(|(_, condition)| condition.selects(cell)).map(|(value, _)| value.clone())
        }
        Input { arguments: last(&self.arguments, cell).unwrap_or_default(), stdin: last(&self.stdin, cell) }
    }

    /// Those of its directives, in any cell.
    pub fn all_flags(&self) -> impl Iterator<Item = &String> {
        self.flags.iter().flat_map(|(flags, _)| flags)
    }

    pub fn flags_in(&self, cell: &Cell) -> impl Iterator<Item = &String> {
        self.flags.iter().filter(|(_, condition)| condition.selects(cell)).flat_map(|(flags, _)| flags)
    }

    /// The `run` directive that holds in a cell: the last one that selects it.
    pub fn run_in(&self, cell: &Cell) -> Option<(usize, Ending)> {
        self.runs
            .iter()
            .rfind(|(_, _, condition)| condition.selects(cell))
            .map(|(comment, ending, _)| (*comment, *ending))
    }
}
