//! Completes a block of an article to a program. No line moves: text goes in beside the code, or after it.

mod functions;
mod guesses;
mod leave_out;
mod prelude;
mod slips;
mod tidy;

use std::ops::Range;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Source, Statement};
use crate::model::Name;
use functions::{Plan, Scope};
pub(super) use guesses::doubt_guessed_scopes;
pub use leave_out::Missing;

/// What `--prose` did to make a block compile.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    /// Includes and stand-ins, which the compiler reads before the text.
    pub prelude: String,
    /// The bytes of the text that the article does not have.
    pub inserted: Vec<Range<usize>>,
    /// Each step, for the report.
    pub steps: Vec<String>,
    /// The name and line of each variable that may have been meant as a local or as a global.
    guessed: FxHashMap<(Name, u32), Scope>,
}

impl Source {
    /// The programs in a block, each completed. `language` is its fence's tag, if that is not C's.
    pub fn programs(self, language: Option<&str>) -> Result<Vec<Self>> {
        let ends = self.ends_of_programs();
        let starts = std::iter::once(self.line_of(0)).chain(ends.iter().map(|end| end + 1));
        let ends = ends.iter().map(|&end| self.line_span(end).end).chain([self.code.text.len()]);
        let program = |(line, end): (u32, usize)| {
            let text = self.code.text[self.line_span(line).start.min(end)..end].into();
            Self::new(&self.path, text, self.encoding, Some(line))?.completed(language)
        };
        starts.zip(ends).map(program).collect()
    }

    /// The last line of each program but the last. Notes set several `main`s in a block, or two ways to declare a name.
    fn ends_of_programs(&self) -> Vec<u32> {
        let (code, has_functions) = (&self.code, self.statements.iter().any(Statement::is_function));
        let (mut ends, mut names, mut end_of_main) = (Vec::new(), FxHashSet::default(), None);
        for (index, statement) in self.statements.iter().enumerate() {
            let start = statement.tokens.start;
            if self.branch_at(self.offset_of(start)).is_some() {
                continue;
            } else if statement.is_function() && self.function_name(index) == Some("main") {
                ends.extend(end_of_main.replace(self.line_of(self.offset_of(statement.scope_end - 1))));
            } else if !has_functions && functions::is_definition(self, statement) && code.open_at(0, start).is_empty() {
                let own = || statement.declarators.iter().map(|declarator| code.word(declarator.name));
                if own().any(|name| names.contains(name)) && self.last_line(index - 1) < self.first_line(index) {
                    ends.push(self.line_of(self.offset_of(start - 1)));
                    names.clear();
                }
                names.extend(own());
            }
        }
        ends
    }

    /// The block with what it needs to compile and to run.
    fn completed(self, language: Option<&str>) -> Result<Self> {
        let mut plan = Plan::default();
        plan.steps.extend(language.map(|language| format!("took this `{language}` block as C")));
        let source = tidy::tidied(&self, &mut plan.steps)?;
        let prelude = prelude::prelude(&source, &mut plan.steps);
        plan.wrap_statements(&source);
        plan.add_main(&source);
        plan.insertions.sort_by_key(|(offset, _)| *offset);
        let (mut text, mut inserted, mut copied) = (Vec::new(), Vec::new(), 0);
        for (offset, insertion) in &plan.insertions {
            text.extend(&source.code.text[copied..*offset]);
            inserted.push(text.len()..text.len() + insertion.len());
            text.extend(insertion.as_bytes());
            copied = *offset;
        }
        text.extend(&source.code.text[copied..]);
        let completion = Some(Completion { prelude, inserted, steps: plan.steps, guessed: plan.guessed });
        Ok(Self { completion, ..source.with_text(text)? })
    }

    fn inserted(&self) -> &[Range<usize>] {
        self.completion.as_ref().map_or(&[], |completion| &completion.inserted)
    }

    /// Some statements, less a function header that was put in before them.
    pub(super) fn as_written(&self, statements: Range<usize>) -> Range<usize> {
        let is_inserted = |&statement: &usize| {
            let last = self.offset_of(self.statements[statement].tokens.end - 1);
            self.inserted().iter().any(|bytes| bytes.contains(&last))
        };
        statements.start + statements.clone().take_while(is_inserted).count()..statements.end
    }

    /// The text of some bytes, as the article has it.
    pub fn decode_as_written(&self, bytes: Range<usize>) -> String {
        let (mut text, mut from) = (String::new(), bytes.start);
        for inserted in
            self.inserted().iter().filter(|inserted| inserted.start < bytes.end && inserted.end > bytes.start)
        {
            text += &self.decode(from..inserted.start.max(from));
            from = inserted.end.min(bytes.end);
        }
        text + &self.decode(from..bytes.end)
    }
}
