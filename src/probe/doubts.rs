//! What a run cannot show, because it ended early or lacked its input.

use super::evidence::{Lacks, Record};
use super::runner::Run;
use crate::model::{Ending, Input};

pub const LINK_IT_IN: &str = "link in the file that defines it, with `/* varplace: with FILE */` or --with";

pub const REFUSED: &str = "the program was refused something, as a confined one is a socket or a file outside its folder, and may have taken another course; if you trust it, pass --unconfined";

/// How a run was cut short.
#[derive(Clone, Debug)]
pub enum EarlyEnd {
    /// It called a function that is not defined.
    Undefined(String),
    Stopped(Ending),
}

impl EarlyEnd {
    /// `stubs` are the undefined functions.
    pub fn of(run: &Run, stubs: &[String]) -> Option<Self> {
        let stub = run.records.iter().find_map(|record| match record {
            Record::Undefined { stub } => stubs.get(*stub),
            _ => None,
        });
        match (stub, run.ending) {
            (Some(name), _) => Some(Self::Undefined(name.clone())),
            (None, Ending::Exit(_)) => None,
            (None, ending) => Some(Self::Stopped(ending)),
        }
    }

    /// Why what was seen at a line is not the whole truth.
    pub fn why_unproven(&self) -> String {
        self.describe("so it may not have seen every visit to this line")
    }

    fn describe(&self, consequence: &str) -> String {
        match self {
            Self::Undefined(name) => {
                format!("the run ended at the call of `{name}`, which is not defined, {consequence}; {LINK_IT_IN}")
            }
            Self::Stopped(ending) => format!("the program {}, {consequence}", ending.describe()),
        }
    }
}

/// What a run was given, against what its program looks for.
pub struct Given<'a> {
    pub input: &'a Input,
    pub reads_arguments: bool,
}

impl Given<'_> {
    /// What the program had gone without, and how to give it that.
    fn missing(&self, lacks: Lacks) -> Option<String> {
        let all = [
            (
                self.reads_arguments && self.input.arguments.is_empty(),
                "it looks at its arguments, which `/* varplace: args a b */` gives it",
            ),
            (
                lacks.stdin && self.input.stdin.is_none(),
                "it reads standard input, which `/* varplace: stdin \"text\\n\" */` gives it",
            ),
            (lacks.file, "it could not open a file, and it runs in an empty folder, so name the file by its full path"),
            (lacks.environment, "it looks for an environment variable, and its environment is empty"),
        ];
        let missing: Vec<&str> = all.into_iter().filter_map(|(is_missing, text)| is_missing.then_some(text)).collect();
        match missing.is_empty() {
            true => lacks.memory.then(|| "the memory of qemu's board ran out".into()),
            false => Some(format!("the run had no input: {}", missing.join("; "))),
        }
    }

    /// Why a null proves nothing, if it does not.
    pub fn doubt_of_null(&self, lacks: Lacks) -> Option<String> {
        self.missing(lacks).map(|missing| format!("the pointer is null, but {missing}"))
    }

    pub fn why_unreached(&self, run: &Run, early_end: Option<&EarlyEnd>) -> String {
        let lacks = run.records.iter().fold(Lacks::default(), |all, record| match record {
            Record::Lacked(more) => Lacks {
                stdin: all.stdin || more.stdin,
                file: all.file || more.file,
                environment: all.environment || more.environment,
                memory: all.memory || more.memory,
                permission: all.permission || more.permission,
            },
            _ => all,
        });
        let why = early_end
            .map_or("the program never reached this line".into(), |end| end.describe("before it reached this line"));
        match self.missing(lacks) {
            Some(missing) => format!("{why}, and {missing}"),
            None => why,
        }
    }
}
