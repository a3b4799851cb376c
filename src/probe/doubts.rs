//! What a run cannot show, because it ended early or lacked its input.

use super::evidence::{Lacks, Record};
use super::identify::Seen;
use super::marks::Site;
use super::runner::Run;
use crate::model::{Ending, Input};

pub const LINK_IT_IN: &str = "link in the file that defines it, with `/* varplace: with FILE */` or --with";

pub const REFUSED: &str = "the program was refused something, as a confined one is a socket or a file outside its folder, or a command that it ran failed, and it may have taken another course; if you trust it, pass --unconfined";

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

/// What a run was given, against what its program asked for.
pub struct Given<'a> {
    input: &'a Input,
    /// By the end of the run.
    lacks: Lacks,
}

impl<'a> Given<'a> {
    pub fn new(input: &'a Input, run: &Run) -> Self {
        let lacks = run.records.iter().fold(Lacks::default(), |all, record| match record {
            Record::Lacked(more) => Lacks {
                arguments: all.arguments || more.arguments,
                stdin: all.stdin || more.stdin,
                file: all.file || more.file,
                environment: all.environment || more.environment,
                memory: all.memory || more.memory,
                permission: all.permission || more.permission,
            },
            _ => all,
        });
        Self { input, lacks }
    }

    /// What the program had gone without, and how to give it that.
    fn missing(&self, lacks: Lacks) -> Option<String> {
        let all = [
            (lacks.arguments, "it looks at its arguments, which `/* varplace: args a b */` gives it"),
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

    pub fn is_enough(&self) -> bool {
        self.missing(self.lacks).is_none()
    }

    /// What is left of a sighting, given what the program had gone without by then.
    pub fn weigh(&self, seen: Seen, lacks: Lacks, site: &Site) -> Seen {
        let Some(missing) = self.missing(lacks) else { return seen };
        match (&seen, site.origin.as_ref().filter(|origin| origin.explains(&seen))) {
            (Seen::NotAPointer | Seen::Unknown(_), _) => seen,
            (Seen::Null, _) => Seen::Unknown(format!("the pointer is null, but {missing}")),
            (_, Some(origin)) if origin.is_exact => seen,
            (_, Some(_)) => Seen::Unmeasured(seen.into()),
            (_, None) => {
                Seen::Unknown(format!("what it points at may depend on what the program is given, and {missing}"))
            }
        }
    }

    /// What stands for the visits to a site that the program might have made with its input.
    pub fn missed_visits(&self, seen: &[Seen], site: &Site) -> Vec<Seen> {
        let Some(missing) = self.missing(self.lacks) else { return Vec::new() };
        let missed = |seen: &Seen| match site.origin.as_ref().is_some_and(|origin| origin.explains(seen)) {
            true => self.weigh(seen.clone(), self.lacks, site),
            false if matches!(seen, Seen::Unknown(_) | Seen::Unmeasured(_)) => seen.clone(),
            false => Seen::Unknown(format!("there may be more visits to this line than were seen, as {missing}")),
        };
        seen.iter().map(missed).collect()
    }

    pub fn why_unreached(&self, site: &Site, early_end: Option<&EarlyEnd>) -> String {
        if let Some(function) = &site.uncalled {
            return format!("the program never reached this line, as nothing in it calls `{function}`");
        }
        let why = early_end
            .map_or("the program never reached this line".into(), |end| end.describe("before it reached this line"));
        match self.missing(self.lacks) {
            Some(missing) => format!("{why}, and {missing}"),
            None => why,
        }
    }
}
