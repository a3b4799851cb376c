//! Describes the code at an anchor in the prose reader's terms.

use std::ops::Range;

use super::printed::{Printed, printed};
use crate::claim::Referent;
use crate::claim::prose::{Beside, Code, Shape, Value, Variable};
use crate::syntax::{Anchor, Assignment, Declarator, Role, Source, Statement, TokenKind};

const ALLOCATORS: [&str; 6] = ["malloc", "calloc", "realloc", "aligned_alloc", "strdup", "strndup"];
const SCALAR_TYPES: [&str; 10] =
    ["char", "short", "int", "long", "float", "double", "signed", "unsigned", "bool", "size_t"];

/// `None` where no comment is a claim: on a type, a prototype, an `extern` or a call of `free`.
pub fn beside(source: &Source, anchor: &Anchor, comment: &str) -> Option<Beside> {
    let Anchor::Code { statements, share, above } = anchor else { return None };
    let code = &source.code;
    let mut beside = Beside { trails: !above, ..Beside::default() };
    for index in statements.clone() {
        let statement = &source.statements[index];
        let defines_nothing = statement.specifiers.is_typedef
            || statement.is_prototype()
            || statement.specifiers.is_extern
                && !statement.is_function()
                && statement.declarators.iter().all(|declarator| declarator.initializer.is_none());
        if defines_nothing || is_free(source, statement) {
            return None;
        }
        let is_shared = |declarator: &&Declarator| {
            share.as_ref().is_some_and(|share| share.contains(&source.offset_of(declarator.name)))
        };
        let has_share = statement.declarators.iter().any(|declarator| is_shared(&declarator));
        for declarator in statement.declarators.iter().filter(|declarator| !has_share || is_shared(declarator)) {
            beside.variables.push(declared(source, statement, declarator));
            beside.code = if declarator.role == Role::Function { Code::FunctionHeader } else { beside.code };
        }
        if beside.code != Code::FunctionHeader && !statement.declarators.is_empty() {
            beside.code = Code::Declaration;
        }
        for variable in statement.assignments(code).iter().filter_map(|assignment| assigned(source, index, assignment))
        {
            beside.variables.retain(|earlier| earlier.name != variable.name);
            beside.variables.push(variable);
            beside.code = if beside.code == Code::Other { Code::Assignment } else { beside.code };
        }
        if beside.code == Code::Other {
            add_printed(source, index, &mut beside);
        }
        let text = |tokens: Range<usize>| source.decode(code.span(&tokens)).trim_matches('"').to_owned();
        beside.literals.extend(source.literals(index).into_iter().map(|literal| text(literal.tokens)));
    }
    let last = statements.clone().last()?;
    let names = || comment.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names_its_own = names().any(|name| beside.variables.iter().any(|own| own.name == name));
    for name in names() {
        let is_new = beside.variables.iter().all(|variable| variable.name != name);
        match in_scope(source, name, last).filter(|variable| is_new && variable.shape != Shape::Function) {
            Some(variable) if source.mentions(last, name) => {
                beside.variables.push(Variable { is_subject: false, ..variable })
            }
            // After the code, the lone name of a like variable is left over from a line that was copied.
            Some(variable)
                if *above
                    || names_its_own
                    || variable.is_static
                        && beside.variables.iter().all(|own| own.is_static && own.value != variable.value) =>
            {
                beside.strangers.push(name.into())
            }
            _ => {}
        }
    }
    Some(beside)
}

fn add_printed(source: &Source, statement: usize, beside: &mut Beside) {
    for argument in printed(source, statement) {
        let (Printed::AddressOf(token, _) | Printed::Value(token)) = argument else {
            beside.code = Code::Print;
            continue;
        };
        let Some(variable) = in_scope(source, source.code.word(token), statement) else { continue };
        let printed = match (argument, variable.shape) {
            (Printed::Value(_) | Printed::AddressOf(_, true), Shape::Pointer) => Referent::Pointee,
            (Printed::Value(_), Shape::Scalar | Shape::Other) => continue,
            _ => Referent::Object,
        };
        beside.code = Code::Print;
        match beside.variables.iter_mut().find(|earlier| earlier.name == variable.name) {
            Some(earlier) => earlier.printed = earlier.printed.filter(|&earlier| earlier == printed),
            None => beside.variables.push(Variable { printed: Some(printed), ..variable }),
        }
    }
}

/// What a name means in a statement. Its value there is not known.
fn in_scope(source: &Source, name: &str, statement: usize) -> Option<Variable> {
    let mention =
        source.visible_declaration(name, statement).or(source.linked_declarations_of(name).first().copied())?;
    let variable = declared(source, &source.statements[mention.statement], source.declarator(mention));
    let value = if variable.shape == Shape::Pointer { Value::Other } else { variable.value };
    (variable.name == name).then_some(Variable { value, ..variable })
}

pub fn is_free(source: &Source, statement: &Statement) -> bool {
    source.code.word(statement.tokens.start) == "free" && source.code.is(statement.tokens.start + 1, b'(')
}

fn declared(source: &Source, statement: &Statement, declarator: &Declarator) -> Variable {
    let code = &source.code;
    let type_words = || (statement.tokens.start..statement.declarators[0].name).map(|token| code.word(token));
    let is_scalar = |word: &str| {
        SCALAR_TYPES.contains(&word) || word.trim_start_matches('u').starts_with("int") && word.ends_with("_t")
    };
    let value = declarator.initializer.clone().map_or(Value::Absent, |tokens| value_of(source, tokens));
    let is_parameter = declarator.role == Role::Parameter;
    let value = if is_parameter { Value::Other } else { value };
    let shape = match (declarator.has_star, declarator.has_brackets) {
        _ if declarator.role == Role::Function => Shape::Function,
        (_, true) if is_parameter => Shape::Pointer,
        (true, true) => Shape::PointerArray,
        (true, false) => Shape::Pointer,
        (false, true) if value != Value::Literal || type_words().any(is_scalar) => Shape::Array,
        (false, false) if matches!(value, Value::Heap | Value::Stack) => Shape::Pointer,
        (false, false) if type_words().any(is_scalar) => Shape::Scalar,
        _ => Shape::Other,
    };
    Variable {
        name: code.word(declarator.name).into(),
        shape,
        value,
        is_static: !is_parameter && (statement.at_file_scope() || statement.specifiers.is_static),
        is_global: !is_parameter && statement.at_file_scope(),
        is_const: match declarator.has_star {
            true => code.word(declarator.name.saturating_sub(1)) == "const",
            false => type_words().any(|word| word == "const"),
        },
        is_subject: true,
        printed: None,
    }
}

fn assigned(source: &Source, statement: usize, assignment: &Assignment) -> Option<Variable> {
    let (code, left) = (&source.code, assignment.left.clone());
    let value =
        if code.is(left.end, b'=') { value_of(source, left.end + 1..assignment.whole.end) } else { Value::Other };
    let is_name = |token: usize| code.is_identifier(token);
    let name = code.spelling(left.clone()).into();
    match source.visible_declaration(code.word(left.start), statement).filter(|_| left.len() == 1) {
        Some(mention) => {
            let variable = declared(source, &source.statements[mention.statement], source.declarator(mention));
            let is_pointer = matches!(value, Value::Heap | Value::Stack | Value::Literal);
            Some(Variable { name, value, shape: if is_pointer { Shape::Pointer } else { variable.shape }, ..variable })
        }
        None if value != Value::Literal && !(left.end..assignment.whole.end).any(is_name) => {
            // In `*p = 30`, `p[i] = 30` and `p->n = 30`, only the target has a place.
            let steps: Vec<&str> = code.outermost(left.clone()).map(|at| code.word(at)).collect();
            let (["*", pointer] | [pointer, "["] | [pointer, "->", _]) = steps[..] else {
                return None;
            };
            let pointer = in_scope(source, pointer, statement).filter(|variable| variable.shape == Shape::Pointer)?;
            Some(Variable { printed: Some(Referent::Pointee), ..pointer })
        }
        // Of a member or an element, only the value shows what it is.
        None => matches!(value, Value::Heap | Value::Stack | Value::Literal).then_some(Variable {
            name,
            shape: Shape::Pointer,
            value,
            is_static: false,
            is_global: false,
            is_const: false,
            is_subject: true,
            printed: None,
        }),
    }
}

fn value_of(source: &Source, tokens: Range<usize>) -> Value {
    let code = &source.code;
    let is_string = |token: usize| code.kind(token) == Some(TokenKind::String);
    // What is left when casts are passed over.
    let outer: Vec<usize> =
        code.outermost(tokens.clone()).filter(|&at| !code.is(at, b'(') && !code.is(at, b';')).collect();
    match outer[..] {
        [only] if matches!(code.word(only), "0" | "NULL" | "nullptr") => Value::Zero,
        [only] if ALLOCATORS.contains(&code.word(only)) => Value::Heap,
        [only] if code.word(only) == "alloca" => Value::Stack,
        [only] if code.is(only, b'{') && code.inside(only).any(is_string) => Value::Literal,
        [_, ..] if outer.iter().copied().all(is_string) => Value::Literal,
        _ => Value::Other,
    }
}
