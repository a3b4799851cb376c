//! Puts a fragment's loose statements into functions, and has its functions called.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::claim::prose::calls_local;
use crate::model::Name;
use crate::syntax::prose::trailing_comment;
use crate::syntax::statement::starts_declaration;
use crate::syntax::{Form, Mention, Role, Source, Statement, looks_like_macro};

/// How many statements after a declaration are searched for a comment on it.
const FURTHEST_USE: usize = 64;

/// Where a statement outside any function has to stand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Function,
    File,
    Either,
    /// It is called global, but C allows it only in a function.
    Neither,
}

/// The insertions that complete a block.
#[derive(Default)]
pub struct Plan {
    pub insertions: Vec<(usize, String)>,
    pub steps: Vec<String>,
    pub guessed: FxHashMap<(Name, u32), Scope>,
    /// The functions for `main` to call.
    calls: Vec<String>,
}

impl Plan {
    /// Between two functions, everything from the first statement that needs a function goes into one.
    pub fn wrap_statements(&mut self, source: &Source) {
        let has_functions = source.statements.iter().any(Statement::is_function);
        let all: Vec<usize> = (0..source.statements.len()).collect();
        for run in all.split(|&index| !source.statements[index].at_file_scope()) {
            let scopes = scopes(source, run);
            let needy = scopes.iter().position(|scope| matches!(scope, Scope::Function | Scope::Neither));
            // Among whole functions and nothing else, a declaration is plainly global.
            if needy.is_some() || !has_functions {
                for (&index, &scope) in run.iter().zip(&scopes) {
                    if matches!(scope, Scope::Either | Scope::Neither) {
                        self.guessed
                            .extend(variables_of_either_scope(source, index).into_iter().map(|key| (key, scope)));
                    }
                }
            }
            let Some(needy) = needy else { continue };
            // With no function in sight, the declarations that lead up to a statement are local too.
            let is_led_up_to = !has_functions && needs_function(source, &source.statements[run[needy]]);
            let leading = scopes[..needy].iter().rev().take_while(|&&scope| scope == Scope::Either && is_led_up_to);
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
    pub fn add_main(&mut self, source: &Source) {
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
        // Of unused statics alone, clang leaves nothing to read.
        let is_all_static = !has_main
            && self.calls.is_empty()
            && source.statements.iter().all(|statement| statement.specifiers.is_static);
        self.steps.extend(is_all_static.then(|| "added an empty `main`".into()));
        if is_all_static || !self.calls.is_empty() {
            let header = if has_main { "__attribute__((constructor)) static int fragments" } else { "int main" };
            let calls: String = self.calls.iter().map(|name| format!("{name}(); ")).collect();
            self.insertions.push((code.text.len(), format!("\n\n{header}(void) {{ {calls}return 0; }}\n")));
        }
    }
}

/// The name and line of each variable of a statement whose storage turns on whether it stands in a function.
fn variables_of_either_scope(source: &Source, index: usize) -> Vec<(Name, u32)> {
    let (code, statement) = (&source.code, &source.statements[index]);
    let is_open = is_definition(source, statement)
        && !statement.specifiers.is_static
        && code.open_at(0, statement.tokens.start).is_empty();
    let variables = statement.declarators.iter().filter(|declarator| is_open && declarator.role == Role::Variable);
    variables.map(|variable| (code.word(variable.name).into(), source.first_line(index))).collect()
}

/// The scope of each of some statements that stand outside any function. The place that a comment claims has no say,
/// or the claim would prove itself.
fn scopes(source: &Source, run: &[usize]) -> Vec<Scope> {
    let said_by = |comment: usize| calls_local(&source.comment_body(comment));
    // Of a declaration with no comment, the line that prints its address may tell.
    let said_of_use = |statement: &Statement, from: usize| {
        let name = source.code.word(statement.declarators.first()?.name);
        let uses = run.iter().skip(from).take(FURTHEST_USE).filter(|&&index| source.mentions(index, name));
        uses.filter_map(|&index| said_by(trailing_comment(source, source.last_line(index))?))
            .max()
            .filter(|local| !local)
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
        let said = trailing_comment(source, previous_line).and_then(said_by).or(heading);
        match said.or_else(|| said_of_use(statement, index - run[0])) {
            _ if said == Some(false) && needs_function(source, statement) => Scope::Neither,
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
pub fn needs_function(source: &Source, statement: &Statement) -> bool {
    let (code, start) = (&source.code, statement.tokens.start);
    let is_computed = |token: usize| {
        let is_call = code.is(token + 1, b'(') && code.word(token) != "sizeof" && !looks_like_macro(code.word(token));
        let is_read = |declared: &Mention| {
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

/// Whether it defines variables. Outside a function, `p = q;` has the form of a declaration too.
pub fn is_definition(source: &Source, statement: &Statement) -> bool {
    let is_declaration =
        statement.form == Form::Declaration && starts_declaration(&source.code, statement.tokens.start);
    is_declaration && !statement.specifiers.is_extern && !statement.is_prototype()
}
