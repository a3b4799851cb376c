//! Completes a block of an article to a program. No line moves: text goes in beside the code, or after it.

mod headers;

use std::ops::Range;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::prose::trailing_comment;
use super::statement::starts_declaration;
use super::{Form, Role, Source, Statement, looks_like_macro};
use crate::claim::prose::{calls_local, puts_on_stack};
use crate::support::words::join;

/// What `--prose` did to make a block compile.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    /// `#include` lines, which the compiler reads before the text.
    pub includes: String,
    /// The bytes of the text that the article does not have.
    pub inserted: Vec<Range<usize>>,
    /// Each step, for the report.
    pub steps: Vec<String>,
}

/// Where a statement outside any function has to stand.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Function,
    File,
    Either,
}

/// The insertions that complete a block.
#[derive(Default)]
struct Plan {
    insertions: Vec<(usize, String)>,
    steps: Vec<String>,
    /// The functions for `main` to call.
    calls: Vec<String>,
}

impl Source {
    /// The programs in a block, each completed: notes often set several `main`s in one. `language` is a tag that is not C's.
    pub fn programs(self, language: Option<&str>) -> Result<Vec<Self>> {
        let is_main =
            |&index: &usize| self.statements[index].is_function() && self.function_name(index) == Some("main");
        let mains = (0..self.statements.len()).filter(is_main).map(|index| &self.statements[index]);
        let unconditional = mains.filter(|main| self.branch_at(self.offset_of(main.tokens.start)).is_none());
        let mut ends: Vec<u32> = unconditional.map(|main| self.line_of(self.offset_of(main.scope_end - 1))).collect();
        ends.pop();
        let starts = std::iter::once(self.line_of(0)).chain(ends.iter().map(|end| end + 1));
        let ends = ends.iter().map(|&end| self.line_span(end).end).chain([self.code.text.len()]);
        let program = |(line, end): (u32, usize)| {
            let text = self.code.text[self.line_span(line).start.min(end)..end].into();
            Self::new(&self.path, text, self.encoding, Some(line))?.completed(language)
        };
        starts.zip(ends).map(program).collect()
    }

    /// The block with what it needs to compile and to run.
    fn completed(self, language: Option<&str>) -> Result<Self> {
        let mut plan = Plan::default();
        plan.steps.extend(language.map(|language| format!("took this `{language}` block as C")));
        let headers = headers::missing(&self);
        if !headers.is_empty() {
            plan.steps.push(format!("included {}", join(headers.iter().map(|header| format!("<{header}>")), ", ")));
        }
        let source = self.without_ellipses(&mut plan.steps)?;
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
        let includes = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
        let completion = Some(Completion { includes, inserted, steps: plan.steps });
        Ok(Self { completion, ..source.with_text(text)? })
    }

    /// Empties the lines that hold only `...`.
    fn without_ellipses(&self, steps: &mut Vec<String>) -> Result<Self> {
        let mut text = self.code.text.clone();
        for line in self.line_of(0)..=self.line_of(text.len()) {
            let written = self.decode(self.line_span(line));
            if written.trim().len() > 2 && written.trim().chars().all(|c| matches!(c, '.' | '…' | '。')) {
                text[self.line_span(line)][..written.trim_end().len()].fill(b' ');
                steps.push(format!("left out line {line}"));
            }
        }
        self.with_text(text)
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

impl Plan {
    /// Between two functions, everything from the first statement that needs a function goes into one.
    fn wrap_statements(&mut self, source: &Source) {
        let has_functions = source.statements.iter().any(Statement::is_function);
        let all: Vec<usize> = (0..source.statements.len()).collect();
        for run in all.split(|&index| !source.statements[index].at_file_scope()) {
            let scopes = scopes(source, run, has_functions);
            let Some(needy) = scopes.iter().position(|&scope| scope == Scope::Function) else { continue };
            // With no function in sight, the declarations that lead up to a statement are local too.
            let leading = scopes[..needy].iter().rev().take_while(|&&scope| scope == Scope::Either && !has_functions);
            let first = needy - leading.count();
            let (code, last) = (&source.code, run[run.len() - 1]);
            let mut start = source.statements[run[first]].tokens.start;
            start -= (0..start).rev().take_while(|&token| matches!(code.word(token), "{" | "do")).count();
            let end = source.statements.get(last + 1).map_or(code.tokens.len(), |next| next.tokens.start) - 1;
            let name = format!("fragment_{}", self.calls.len() + 1);
            self.insertions.push((source.offset_of(start), format!("int {name}(void) {{ ")));
            self.insertions.push((code.tokens[end].span().end, " }".into()));
            self.steps.push(match (source.line_of(source.offset_of(start)), source.line_of(source.offset_of(end))) {
                (from, to) if from == to => format!("put line {from} into a function"),
                (from, to) => format!("put lines {from} to {to} into a function"),
            });
            self.calls.push(name);
            for (&index, _) in run.iter().zip(&scopes).skip(first).filter(|(_, scope)| **scope == Scope::File) {
                let statement = &source.statements[index];
                self.insertions.push((source.offset_of(statement.tokens.start), "static ".into()));
                self.steps.push(format!("made the global on line {} static there", source.first_line(index)));
            }
        }
    }

    /// A pointer is seen only in code that runs.
    fn add_main(&mut self, source: &Source) {
        let code = &source.code;
        let headers = source.statements.iter().filter(|statement| statement.is_function());
        let functions: Vec<usize> = headers.filter_map(|header| Some(header.declarators.first()?.name)).collect();
        let bodies = source.statements.iter().filter(|statement| !statement.is_function() && !statement.is_prototype());
        let used: FxHashSet<&str> =
            bodies.flat_map(|statement| statement.tokens.clone()).map(|at| code.word(at)).collect();
        let takes_nothing = |name: usize| matches!(code.spelling(code.inside(name + 1)).as_str(), "" | "void");
        let has_main = functions.iter().any(|&name| code.word(name) == "main");
        for name in
            functions.into_iter().filter(|&name| !has_main && takes_nothing(name) && !used.contains(code.word(name)))
        {
            self.steps.push(format!("called `{}`", code.word(name)));
            self.calls.push(code.word(name).into());
        }
        if !self.calls.is_empty() {
            let header = if has_main { "__attribute__((constructor)) static int fragments" } else { "int main" };
            let calls: String = self.calls.iter().map(|name| format!("{name}(); ")).collect();
            self.insertions.push((code.text.len(), format!("\n\n{header}(void) {{ {calls}return 0; }}\n")));
        }
    }
}

/// The scope of each of some statements that stand outside any function.
fn scopes(source: &Source, run: &[usize], has_functions: bool) -> Vec<Scope> {
    let said_by = |comment: usize| {
        let body = source.comment_body(comment);
        // Beside whole functions, "on the stack" may be a false claim about a global.
        calls_local(&body).or(puts_on_stack(&body).filter(|&on_stack| !on_stack || !has_functions))
    };
    let (mut heading, mut previous_line) = (None, 0);
    let scope = |&index: &usize| {
        let (statement, line) = (&source.statements[index], source.first_line(index));
        if line > previous_line + 1 {
            let above = source.comments.partition_point(|comment| source.line_of(comment.span.start) < line);
            let since = (0..above)
                .rev()
                .take_while(|&comment| source.line_of(source.comments[comment].span.start) > previous_line);
            heading = since.filter(|&comment| source.stands_alone(comment)).find_map(said_by);
        }
        previous_line = source.last_line(index);
        let is_variable = statement.declarators.iter().any(|declarator| declarator.role == Role::Variable);
        match trailing_comment(source, previous_line).and_then(said_by).or(heading) {
            _ if needs_function(source, statement) => Scope::Function,
            _ if !is_variable || statement.specifiers.is_static || statement.specifiers.is_extern => Scope::Either,
            Some(true) => Scope::Function,
            Some(false) => Scope::File,
            None => Scope::Either,
        }
    };
    run.iter().map(scope).collect()
}

/// Whether C allows it only in a function: it is no declaration, or its initial value is computed.
fn needs_function(source: &Source, statement: &Statement) -> bool {
    let (code, start) = (&source.code, statement.tokens.start);
    let is_computed = |token: usize| {
        let is_call = code.is(token + 1, b'(') && code.word(token) != "sizeof" && !looks_like_macro(code.word(token));
        let is_read = |declared: &super::Mention| {
            let declarator = source.declarator(*declared);
            declarator.role == Role::Variable
                && !declarator.has_brackets
                && !matches!(code.word(token - 1), "&" | "." | "(")
        };
        code.is_identifier(token) && (is_call || source.declarations_of(code.word(token)).iter().any(is_read))
    };
    let mut values = statement.declarators.iter().filter_map(|declarator| declarator.initializer.clone()).flatten();
    match statement.form {
        Form::BareMacro => false,
        Form::Declaration if starts_declaration(code, start) => {
            matches!(code.word(start), "auto" | "register") || values.any(is_computed)
        }
        _ => true,
    }
}
