//! Statement extents, from tokens and bracket depth alone. No input is an error here.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::code::Code;
use super::declarator::{self, Declarator, Role, Specifiers, is_attribute_word, is_declaration_word, is_tag_word};
use super::lex::Kind;

const CONTROL_WORDS: [&str; 4] = ["if", "for", "while", "switch"];
const JUMP_WORDS: [&str; 4] = ["return", "goto", "break", "continue"];

/// A declaration, a simple statement, or the header of a function or of a statement such as `if`.
#[derive(Clone, Debug)]
pub struct Statement {
    pub form: Form,
    /// For a function or a control statement, the header alone.
    pub tokens: Range<usize>,
    /// The token at which the names that it declares go out of scope.
    pub scope_end: usize,
    /// The statement that heads the function around it; for a header, itself.
    pub function: Option<usize>,
    pub specifiers: Specifiers,
    pub declarators: Vec<Declarator>,
}

/// What sort of statement it looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Declaration,
    /// `body` is the index of the opening brace.
    Function {
        body: usize,
    },
    /// `if (...)`, `for (...)`, `while (...)`, `switch (...)`, or a macro that heads a block.
    Control,
    Expression,
    Jump,
    /// A macro call with no `;`, which is a statement of its own or an attribute of the next.
    BareMacro,
}

/// `left = ...` inside a statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub left: Range<usize>,
    pub whole: Range<usize>,
}

/// All the statements of a file, in order.
pub fn statements(code: &Code) -> Vec<Statement> {
    let mut walker = Walker { code, statements: Vec::new(), block_ends: Vec::new(), function: None };
    let mut at = 0;
    while at < code.tokens.len() {
        at = walker.step(at).max(at + 1);
    }
    let mut statements = walker.statements;
    find_prototypes_by_name(code, &mut statements);
    statements
}

/// `handler_fn on_rx;` looks like a variable, but declares a function if the file defines one of that name.
fn find_prototypes_by_name(code: &Code, statements: &mut [Statement]) {
    let headers = statements.iter().filter(|statement| statement.is_function());
    let functions: FxHashSet<&str> = headers
        .filter_map(|header| header.declarators.first())
        .filter(|function| function.certain)
        .map(|function| code.word(function.name))
        .collect();
    for statement in statements.iter_mut().filter(|statement| statement.at_file_scope()) {
        for declarator in &mut statement.declarators {
            let is_plain = declarator.initializer.is_none() && !declarator.has_star && !declarator.has_brackets;
            if is_plain && functions.contains(code.word(declarator.name)) {
                declarator.role = Role::Function;
            }
        }
    }
}

struct Walker<'a> {
    code: &'a Code,
    statements: Vec<Statement>,
    block_ends: Vec<usize>,
    function: Option<usize>,
}

impl Walker<'_> {
    /// Reads what starts at `at`, and returns the index after it.
    fn step(&mut self, at: usize) -> usize {
        let code = self.code;
        while self.block_ends.last().is_some_and(|&end| end <= at) {
            self.block_ends.pop();
        }
        self.function = self.function.filter(|&header| at < self.statements[header].scope_end);
        let word = code.word(at);
        match word {
            "{" if self.function.is_some() => self.block_ends.push(code.after(at)),
            "{" | "}" | ";" | "else" | "do" => {}
            "extern" if code.kind(at + 1) == Some(Kind::String) => return at + 2,
            "case" => return code.outermost(at..code.tokens.len()).find(|&end| code.is(end, b':')).unwrap_or(at) + 1,
            _ if self.function.is_some() && code.is_identifier(at) && code.is(at + 1, b':') => return at + 2,
            _ if CONTROL_WORDS.contains(&word) && code.is(at + 1, b'(') => return self.control(at),
            _ => return self.simple(at),
        }
        at + 1
    }

    fn push(&mut self, form: Form, tokens: Range<usize>, declared: (Specifiers, Vec<Declarator>)) -> usize {
        let (mut specifiers, declarators) = declared;
        let end = tokens.end;
        specifiers.opaque |= self.statements.last().is_some_and(|last| last.form == Form::BareMacro);
        let function_end = self.function.map(|header| self.statements[header].scope_end);
        let scope_end = self.block_ends.last().copied().or(function_end).unwrap_or(self.code.tokens.len());
        self.statements.push(Statement { form, tokens, scope_end, function: self.function, specifiers, declarators });
        end
    }

    fn control(&mut self, at: usize) -> usize {
        let code = self.code;
        let first_clause = code.split(code.inside(at + 1), b';').swap_remove(0);
        let declares = code.word(at) == "for" && starts_declaration(code, first_clause.start);
        let declared =
            if declares { declarator::declaration(code, first_clause, Role::Variable) } else { Default::default() };
        let end = self.push(Form::Control, at..code.after(at + 1), declared);
        if let Some(header) = self.statements.last_mut().filter(|_| code.is(end, b'{')) {
            header.scope_end = code.after(end);
        }
        end
    }

    fn simple(&mut self, start: usize) -> usize {
        let code = self.code;
        let is_jump = JUMP_WORDS.contains(&code.word(start));
        let after_head = if code.is(start + 1, b'(') { code.after(start + 1) } else { start + 1 };
        let (mut in_expression, mut type_body) = (is_jump, None);
        let mut end = code.tokens.len();
        for at in code.outermost(start..end) {
            let word = code.word(at);
            if self.function.is_none()
                && !in_expression
                && let Some(body) = old_style_body(code, at)
            {
                return self.function(start..code.after(at), body);
            }
            if at == after_head && !is_jump && ends_bare_macro(code, start, at, self.function.is_some()) {
                return self.push(Form::BareMacro, start..at, Default::default());
            }
            match word {
                "=" => in_expression = true,
                ";" | "}" => {
                    end = at;
                    break;
                }
                "{" if in_expression || type_body == Some(at) || code.is(start, b'(') => {}
                "{" if self.function.is_some() && !(code.is(at - 1, b')') && starts_declaration(code, start)) => {
                    return self.push(Form::Control, start..at, Default::default());
                }
                "{" if self.function.is_some() => return self.nested_function(start..at),
                "{" => return self.function(start..at, at),
                _ if is_tag_word(word) => type_body = Some(declarator::after_tag(code, at)),
                _ => {}
            }
        }
        let tokens = start..end + usize::from(code.is(end, b';'));
        let is_lone_call = after_head == end && code.is(start + 1, b'(') && !is_declaration_word(code.word(start));
        if is_jump {
            self.push(Form::Jump, tokens, Default::default())
        } else if starts_declaration(code, start) || self.function.is_none() && !is_lone_call {
            let (specifiers, mut declarators) = declarator::declaration(code, start..end, Role::Variable);
            if specifiers.is_typedef {
                declarators.clear();
            }
            if self.function.is_some() && self.block_ends.is_empty() {
                declarators.iter_mut().for_each(|declarator| declarator.role = Role::Parameter);
            }
            self.push(Form::Declaration, tokens, (specifiers, declarators))
        } else {
            self.push(Form::Expression, tokens, Default::default())
        }
    }

    fn function(&mut self, header: Range<usize>, body: usize) -> usize {
        let index = self.statements.len();
        let end = self.nested_function(header);
        let statement = &mut self.statements[index];
        (statement.form, statement.function, statement.scope_end) =
            (Form::Function { body }, Some(index), self.code.after(body));
        self.function = Some(index);
        end
    }

    /// A header alone. The body of a GNU nested function counts as part of the outer one.
    fn nested_function(&mut self, header: Range<usize>) -> usize {
        let code = self.code;
        let (specifiers, mut declarators) = declarator::declaration(code, header.clone(), Role::Function);
        declarators.truncate(1);
        if let Some(list) = declarators.first().map(|function| function.name + 1).filter(|&list| code.is(list, b'(')) {
            for parameter in code.split(code.inside(list), b',') {
                declarators.extend(declarator::declaration(code, parameter, Role::Parameter).1);
            }
        }
        self.push(Form::Function { body: header.end }, header, (specifiers, declarators))
    }
}

/// For the parameter list of `f(a, b) int a; int b; {`, the index of that brace.
fn old_style_body(code: &Code, list: usize) -> Option<usize> {
    if !code.is(list, b'(') || !code.is_identifier(code.after(list)) {
        return None;
    }
    let names = code.split(code.inside(list), b',');
    if !names.iter().all(|name| name.len() == 1 && code.is_identifier(name.start) && code.word(name.start) != "void") {
        return None;
    }
    let rest =
        code.outermost(code.after(list)..code.tokens.len()).take_while(|&at| !code.is(at, b'{') && !code.is(at, b'='));
    rest.filter(|&at| code.is(at, b';')).take(names.len()).map(|at| at + 1).find(|&at| code.is(at, b'{'))
}

/// Whether `NAME` or `NAME(...)`, which ends before `next`, stands alone with no `;`.
fn ends_bare_macro(code: &Code, start: usize, next: usize, in_function: bool) -> bool {
    let (head, word) = (code.word(start), code.word(next));
    if !code.is_identifier(start) || is_declaration_word(head) || is_attribute_word(head) {
        return false;
    }
    let gap = &code.text[code.tokens[next - 1].span().end..code.tokens[next].span().start];
    let is_call = next > start + 1;
    // In `TYPE(x)\n name;` the macro is the type.
    let then_only_name = !is_declaration_word(word) && matches!(code.word(next + 1), ";" | ",");
    let starts_another = match code.is_identifier(next) {
        true if in_function => !then_only_name,
        true => is_declaration_word(word) || is_call && !then_only_name && !code.is(next + 1, b'['),
        false => in_function && matches!(word, "*" | "++" | "--"),
    };
    let is_macro = is_call
        || head.starts_with(|c: char| c.is_ascii_uppercase())
            && (declarator::looks_like_macro(head) || head.contains('_'));
    CONTROL_WORDS.contains(&word)
        || JUMP_WORDS.contains(&word)
        || is_macro && starts_another && gap.iter().any(|byte| matches!(byte, b'\n' | b'\r'))
}

pub(super) fn starts_declaration(code: &Code, mut start: usize) -> bool {
    // C23's attributes, as in `[[maybe_unused]] int n;`.
    while code.is(start, b'[') && code.is(start + 1, b'[') {
        start = code.after(start);
    }
    let first = code.word(start);
    if !code.is_identifier(start) || matches!(first, "asm" | "__asm" | "__asm__" | "sizeof") {
        return false;
    }
    if is_declaration_word(first) || is_attribute_word(first) {
        return true;
    }
    if code.is(start + 1, b'(') {
        let next = code.after(start + 1);
        return code.is_identifier(next) || code.is(start + 2, b'*') && (code.is(next, b'(') || code.is(next, b'['));
    }
    let after_stars = (start + 1..).find(|&at| !code.is(at, b'*')).unwrap_or(start);
    code.is_identifier(after_stars)
}

impl Statement {
    /// Whether it is the header of a function's definition.
    pub fn is_function(&self) -> bool {
        matches!(self.form, Form::Function { .. })
    }

    /// Whether it lies outside every function.
    pub fn at_file_scope(&self) -> bool {
        self.function.is_none()
    }

    /// It looks like the declaration of functions only.
    pub fn is_prototype(&self) -> bool {
        let mut roles = self.declarators.iter().map(|declarator| declarator.role);
        self.form == Form::Declaration && roles.len() > 0 && roles.all(|role| role == Role::Function)
    }

    /// For a statement such as `p++;` or `--s.at;`, the tokens of what it steps.
    pub fn stepped(&self, code: &Code) -> Option<Range<usize>> {
        let Range { start, end } = self.tokens;
        if self.form != Form::Expression || end - start < 3 || !code.is(end - 1, b';') {
            return None;
        }
        let is_step = |at: usize| matches!(code.word(at), "++" | "--");
        let operand = match (is_step(start), is_step(end - 2)) {
            (true, false) => start + 1..end - 1,
            (false, true) => start..end - 2,
            _ => return None,
        };
        // Reading it again must change nothing, which rules out calls and further steps.
        let is_plain = |at: usize| {
            matches!(code.kind(at), Some(Kind::Identifier | Kind::Number))
                || matches!(code.word(at), "." | "->" | "[" | "]")
        };
        operand.clone().all(is_plain).then_some(operand)
    }

    /// The outermost assignments. In a `for` header, those of the first clause that has any.
    pub fn assignments(&self, code: &Code) -> Vec<Assignment> {
        match self.form {
            Form::Expression if !self.at_file_scope() => assignments_in(code, self.tokens.clone()),
            Form::Jump => assignments_in(code, self.tokens.start + 1..self.tokens.end),
            Form::Control if self.declarators.is_empty() && code.is(self.tokens.start + 1, b'(') => {
                let clauses = code.split(code.inside(self.tokens.start + 1), b';').into_iter();
                clauses.map(|clause| assignments_in(code, clause)).find(|found| !found.is_empty()).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }
}

fn assignments_in(code: &Code, range: Range<usize>) -> Vec<Assignment> {
    let mut found = Vec::new();
    for part in code.split(range, b';').into_iter().flat_map(|statement| code.split(statement, b',')) {
        let is_operator = |&at: &usize| code.is(at, b'=') || code.kind(at) == Some(Kind::CompoundAssignment);
        let mut outermost = code.outermost(part.clone()).take_while(|&at| !code.is(at, b'?'));
        match outermost.find(is_operator).filter(|&at| at > part.start) {
            Some(operator) => found.push(Assignment { left: part.start..operator, whole: part }),
            None => {
                let groups = code.outermost(part).filter(|&at| code.is(at, b'('));
                found.extend(groups.flat_map(|group| assignments_in(code, code.inside(group))));
            }
        }
    }
    found
}
