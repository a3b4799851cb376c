//! Whether a saying is about a variable, its target or a literal. An error wherever an author could mean either.

use super::sayings::{Role, Saying};
use super::vocabulary::VOCABULARY;
use super::{Beside, Code, Shape, Value, Variable, Why, why};
use crate::claim::{Referent, Wanted};

/// The family of places that a saying names.
#[derive(Clone, Copy, PartialEq)]
pub enum Area {
    Stack,
    Heap,
    Constant,
    Static,
    /// A size with no place.
    Open,
}

impl Saying {
    pub fn area(&self) -> Area {
        self.places.as_ref().map_or(Area::Open, |places| match &places.any_of[0] {
            Wanted::Stack | Wanted::Register => Area::Stack,
            Wanted::Heap | Wanted::Mapping => Area::Heap,
            Wanted::ReadOnlyData => Area::Constant,
            Wanted::Section(name) if name == ".rodata" || name == ".text" => Area::Constant,
            _ => Area::Static,
        })
    }

    pub fn says(&self, section: &str) -> bool {
        self.places.as_ref().is_some_and(|places| places.any_of.contains(&Wanted::Section(section.into())))
    }

    pub fn is_negated(&self) -> bool {
        self.places.as_ref().is_some_and(|places| places.negated)
    }
}

pub fn referent(saying: &Saying, variable: &Variable, beside: &Beside) -> Result<Referent, Why> {
    let (role, has_literal) = (saying.role, variable.value == Value::Literal);
    // "Locals go on the stack", beside a global, is a remark on other variables.
    let is_zero = beside.code == Code::Declaration && matches!(variable.value, Value::Absent | Value::Zero);
    if saying.calls_local && variable.is_global && saying.area() == Area::Stack
        || saying.calls_nonzero && is_zero && saying.says(".data")
    {
        return Err(why::NO_SUBJECT);
    }
    // "On the stack", beside `*top = 0`, tells what the code does.
    let is_store = beside.code == Code::Assignment && variable.printed.is_some();
    if is_store && (!saying.is_known || saying.is_everyday && saying.area() != Area::Heap) {
        return Err(why::PURPOSE);
    }
    let own_area = if variable.is_static { Area::Static } else { Area::Stack };
    let names_own_place = !saying.names.is_empty() && role == Role::Unsaid && saying.area() == own_area;
    let referent = match (variable.shape, variable.printed) {
        (Shape::Pointer, Some(Referent::Pointee)) if names_own_place => return Err(why::POINTER_OR_TARGET),
        (shape, Some(printed)) if shape != Shape::Pointer || role < Role::Itself => printed,
        (Shape::Function, _) if saying.says(".text") && saying.size.is_none() => return Ok(Referent::Object),
        (Shape::Function, _) => return Err(why::NO_SUBJECT),
        (Shape::PointerArray, _) if role == Role::Either => Referent::Object,
        (Shape::Pointer | Shape::PointerArray, _) => of_pointer(saying, variable).ok_or(why::POINTER_OR_TARGET)?,
        (Shape::Array, _) => Referent::Object,
        (_, _) if role == Role::Text && has_literal => Referent::String,
        (_, _) if role == Role::Text || role == Role::Pointee && variable.is_subject => return Err(why::NO_SUBJECT),
        // A typedef may hide a pointer.
        (_, _) if has_literal && saying.area() == Area::Constant => return Err(why::POINTER_OR_TARGET),
        (_, _) => Referent::Object,
    };
    let is_unnamed = saying.names.is_empty() && role != Role::Itself;
    let may_be_container = saying.is_everyday && beside.has_containers;
    match referent {
        _ if may_be_container && variable.value != Value::Heap => Err(why::PURPOSE),
        // A comment on an assignment is about the value, unless it names the variable.
        Referent::Object if beside.code == Code::Assignment && is_unnamed => Err(why::POINTER_OR_TARGET),
        Referent::Object if variable.printed.is_none() && tells_purpose(saying, variable, beside) => Err(why::PURPOSE),
        _ => Ok(referent),
    }
}

/// In `char s[] = "abc"` the literal only fills the array, and need not exist anywhere.
pub fn is_about_initializer(saying: &Saying, variable: &Variable) -> bool {
    let is_filled = variable.shape == Shape::Array && variable.value == Value::Literal;
    let is_text = saying.names.is_empty() && (saying.role != Role::Unsaid || !saying.is_plain);
    is_filled && is_text && saying.area() == Area::Constant && !(variable.is_static && variable.is_const)
}

fn of_pointer(saying: &Saying, variable: &Variable) -> Option<Referent> {
    let target = match variable.value {
        Value::Absent | Value::Zero => None,
        Value::Literal => Some(Referent::String),
        _ => Some(Referent::Pointee),
    };
    let is_named = !saying.names.is_empty();
    match (saying.role, saying.area(), variable.value) {
        (Role::Itself, Area::Heap, _) => None,
        (Role::Itself, ..) => Some(Referent::Object),
        (Role::Pointee | Role::Text, ..) | (_, Area::Heap, _) | (Role::Either, Area::Constant, _) => target,
        (_, _, Value::Absent | Value::Zero) => Some(Referent::Object),
        _ if saying.is_negated() => None,
        (_, Area::Constant, _) => target.filter(|_| !is_named && !variable.is_const),
        (_, Area::Open, _) => is_named.then_some(Referent::Object),
        (_, Area::Stack, Value::Stack) if !is_named => target,
        (_, Area::Static, Value::Literal) if !variable.is_static && !is_named => target,
        (_, _, Value::Heap | Value::Literal) => Some(Referent::Object),
        (Role::Either, ..) => None,
        // A place that cannot be the pointer's may well be its target's.
        (_, Area::Stack, _) => (!variable.is_static).then_some(Referent::Object),
        _ => (variable.is_static && (is_named || !saying.says(".bss"))).then_some(Referent::Object),
    }
}

/// `static int s[100]; // 栈` says what the variable is, not where. What C rules out is taken only from plain words.
fn tells_purpose(saying: &Saying, variable: &Variable, beside: &Beside) -> bool {
    let is_sentence = saying.has_preposition && (saying.has_verb || !saying.names.is_empty());
    let is_sure = saying.is_plain && (is_sentence || !saying.is_everyday);
    let may_hold_segment = variable.value == Value::Absent && VOCABULARY.is_name_of("segments", &variable.name);
    match saying.area() {
        _ if saying.is_negated() => false,
        Area::Open => false,
        // Above a line, "remove from stack" tells what the code does.
        Area::Stack if !beside.trails && saying.is_everyday && !saying.is_plain && !saying.has_verb => true,
        Area::Stack => variable.is_static && !is_sure && !(saying.is_plain && variable.shape == Shape::Scalar),
        Area::Heap => !is_sure || !saying.is_known || !beside.trails,
        _ if saying.says(".text") && !variable.is_const => !(is_sure && saying.has_preposition && beside.trails),
        _ if !variable.is_static => {
            !(is_sure || saying.is_plain && saying.has_preposition && variable.is_const)
                || variable.shape == Shape::Array && variable.value == Value::Absent && !is_sentence
        }
        _ if saying.has_preposition => false,
        _ => may_hold_segment || saying.is_everyday && saying.says(".data") && variable.value == Value::Absent,
    }
}
