//! Whether a saying is about a variable, its target or a literal. `None` wherever an author could mean either.

use super::sayings::{Role, Saying};
use super::vocabulary::VOCABULARY;
use super::{Beside, Code, Shape, Value, Variable};
use crate::claim::{Referent, Wanted};

/// The family of places that a saying names.
#[derive(Clone, Copy, PartialEq)]
enum Area {
    Stack,
    Heap,
    Constant,
    Writable,
    Static,
    /// Choices from several families, or a size with no place.
    Open,
}

fn area(saying: &Saying) -> Area {
    let mut areas = saying.places.iter().flat_map(|places| &places.any_of).map(|wanted| match wanted {
        Wanted::Stack | Wanted::Register => Area::Stack,
        Wanted::Heap | Wanted::Mapping => Area::Heap,
        Wanted::ReadOnlyData => Area::Constant,
        Wanted::Section(name) if name == ".rodata" || name == ".text" => Area::Constant,
        Wanted::Section(_) => Area::Writable,
        Wanted::StaticStorage | Wanted::OptimizedOut => Area::Static,
    });
    let first = areas.next().unwrap_or(Area::Open);
    if areas.all(|area| area == first) { first } else { Area::Open }
}

fn names(saying: &Saying, section: &str) -> bool {
    saying.places.as_ref().is_some_and(|places| places.any_of.contains(&Wanted::Section(section.into())))
}

fn is_negated(saying: &Saying) -> bool {
    saying.places.as_ref().is_some_and(|places| places.negated)
}

pub fn referent(saying: &Saying, variable: &Variable, beside: &Beside) -> Option<Referent> {
    let (role, area) = (saying.subject.role, area(saying));
    let referent = match variable.shape {
        Shape::Function => (names(saying, ".text") && saying.size.is_none()).then_some(Referent::Object)?,
        _ if role == Role::Function => return None,
        Shape::Pointer => of_pointer(saying, variable)?,
        Shape::PointerArray => match role {
            Role::String | Role::Literal | Role::Pointee => {
                (variable.value == Value::Literal && saying.size.is_none()).then_some(Referent::String)?
            }
            Role::Pointer | Role::Itself => Referent::Object,
            _ => (area != Area::Constant || variable.value != Value::Literal).then_some(Referent::Object)?,
        },
        Shape::Array => match role {
            Role::Pointer | Role::Pointee => return None,
            Role::Literal if variable.value != Value::Literal => return None,
            _ if is_about_initializer(saying, variable) => return None,
            _ => Referent::Object,
        },
        Shape::Scalar | Shape::Other => {
            let may_be_pointer = variable.shape == Shape::Other && variable.value == Value::Literal;
            let fits = matches!(role, Role::Unsaid | Role::Itself | Role::Memory | Role::Parameter);
            (fits && !(may_be_pointer && area == Area::Constant)).then_some(Referent::Object)?
        }
    };
    let is_unnamed = saying.subject.names.is_empty() && !matches!(role, Role::Pointer | Role::Itself);
    let is_unsure = match referent {
        Referent::Object => {
            // A comment on an assignment is about the value, unless it names the variable.
            beside.code == Code::Assignment && is_unnamed
                || area == Area::Heap && !is_negated(saying)
                || tells_purpose(saying, variable, beside)
        }
        Referent::Pointee => variable.value == Value::Other && saying.is_everyday && handles_container(beside),
        Referent::String => false,
    };
    (!is_unsure).then_some(referent)
}

/// In `char s[] = "abc"` the literal only fills the array, and need not exist anywhere.
pub fn is_about_initializer(saying: &Saying, variable: &Variable) -> bool {
    variable.shape == Shape::Array
        && variable.value == Value::Literal
        && matches!(saying.subject.role, Role::String | Role::Literal)
        && area(saying) == Area::Constant
        && !(variable.is_static && variable.is_const)
}

fn of_pointer(saying: &Saying, variable: &Variable) -> Option<Referent> {
    let area = area(saying);
    let target = match variable.value {
        Value::Absent => None,
        Value::Literal => Some(Referent::String),
        _ => Some(Referent::Pointee),
    };
    let is_named = !saying.subject.names.is_empty();
    match (saying.subject.role, area, variable.value) {
        (Role::Pointer | Role::Itself | Role::Parameter, ..) => Some(Referent::Object),
        (Role::Literal, ..) => target.filter(|&target| target == Referent::String),
        (Role::Pointee | Role::String | Role::Contents, ..) => target,
        (Role::Either, Area::Heap | Area::Constant, _) => target,
        (Role::Either, ..) => None,
        (_, Area::Constant, Value::Literal) if !is_named && !is_negated(saying) => target,
        (_, Area::Constant, _) => None,
        (_, Area::Heap, Value::Heap) => target,
        (_, Area::Heap, _) => target.filter(|_| saying.has_preposition || saying.has_verb || !saying.is_everyday),
        (_, _, Value::Absent) => Some(Referent::Object),
        _ if is_negated(saying) => None,
        (_, Area::Open, _) => (is_named && saying.places.is_none()).then_some(Referent::Object),
        (_, Area::Stack, Value::Stack) if !is_named => target,
        (Role::Memory, _, Value::Heap) => None,
        (_, _, Value::Heap) | (_, Area::Stack, Value::Literal) => Some(Referent::Object),
        (_, Area::Static, Value::Literal) if !variable.is_static && !is_named => target,
        // A place that cannot be the pointer's may well be its target's.
        (_, Area::Stack, _) => (!variable.is_static).then_some(Referent::Object),
        (_, _, value) => {
            let may_be_target = value != Value::Literal && names(saying, ".bss");
            (variable.is_static && !may_be_target).then_some(Referent::Object)
        }
    }
}

/// `int s[100]; // 栈` and `char *text; // text segment` say what the variable is, not where.
fn tells_purpose(saying: &Saying, variable: &Variable, beside: &Beside) -> bool {
    if variable.shape == Shape::Function || saying.places.is_none() || is_negated(saying) {
        return false;
    }
    let is_sentence = saying.has_verb && saying.has_preposition || !saying.subject.names.is_empty();
    let is_label = !saying.has_preposition && !is_sentence;
    match area(saying) {
        Area::Stack if variable.is_static && !is_sentence => {
            let may_be_stack = variable.shape != Shape::Scalar || handles_container(beside);
            may_be_stack && (saying.is_everyday || is_label && handles_container(beside))
        }
        Area::Stack | Area::Heap => false,
        _ if saying.is_everyday && !variable.is_static && !is_sentence => true,
        _ if !is_label => false,
        _ if names(saying, ".text") && !variable.is_const => true,
        _ => {
            let is_buffer = variable.shape == Shape::Array && !variable.is_static && variable.value == Value::Absent;
            // A static with a value is hardly where a program keeps a segment's bounds.
            let is_filled_later = !variable.is_static || variable.value == Value::Absent;
            let may_hold_segment = is_filled_later && VOCABULARY.names_a_segment(&variable.name);
            is_buffer && names(saying, ".data") || may_hold_segment
        }
    }
}

fn handles_container(beside: &Beside) -> bool {
    beside.identifiers.iter().any(|identifier| VOCABULARY.names_a_container(identifier))
}

/// Beside a call, only its one literal can be meant, and a format is not what a comment calls the string.
pub fn is_about_lone_literal(saying: &Saying, beside: &Beside) -> bool {
    let [literal] = &beside.literals[..] else { return false };
    matches!(saying.subject.role, Role::Literal | Role::String)
        && !literal.contains('%')
        && matches!(area(saying), Area::Constant | Area::Static | Area::Writable)
}
