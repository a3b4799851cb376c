//! Variables, functions and strings.

use serde::{Deserialize, Serialize};

use super::{CompilerVersion, Level, Name, Storage, TypeId};

/// A declaration or a literal, and its memory in one build.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object {
    /// `None` for a symbol without debug information.
    pub file: Option<Name>,
    /// From 1, or 0 for what has no declaration.
    pub line: u32,
    pub column: u32,
    /// The byte at which its name stands, where its source was read.
    pub offset: u32,
    pub function: Option<Name>,
    pub name: Name,
    /// From 1 in source order, where a function has several objects of this name.
    pub ordinal: Option<u32>,
    /// Tells apart the namesakes that one macro call declares.
    pub twin: u32,
    /// For a header's static, of which each unit has its own copy: that unit.
    pub copy_in: Option<Name>,
    pub kind: Kind,
    pub is_external: bool,
    /// `None` where neither the image nor the source shows it.
    pub duration: Option<Duration>,
    pub ty: Type,
    /// For a struct or an array whose members a claim may name, its entry in [`super::Observation::types`].
    pub type_id: Option<TypeId>,
    pub written: Written,
    /// The level at which its unit was compiled, if that is known.
    pub level: Option<Level>,
    /// The compiler of its unit, if that is known.
    pub compiler: Option<CompilerVersion>,
    pub storage: Storage,
    #[serde(skip)]
    pub trace: Trace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    Function,
    Parameter,
    #[default]
    Variable,
    String,
    /// Made by the compiler: a compound literal, a switch table.
    Anonymous,
}

/// C's storage durations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Duration {
    Static,
    Thread,
    Automatic,
    Allocated,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Type {
    pub shape: Shape,
    pub size: Option<u64>,
    /// For an array, the number of its innermost elements.
    pub length: Option<u64>,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_variable_length: bool,
    pub is_over_aligned: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    #[default]
    Unknown,
    Scalar,
    Pointer,
    PointerArray,
    Array,
    Record,
}

/// What the declaration says, where its source was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Written {
    pub initializer: Initializer,
    pub names_section: bool,
    /// An attribute makes the compiler emit it, used or not.
    pub is_kept: bool,
    pub is_register: bool,
    /// It says `weak`, so that a definition in another file overrides it.
    pub is_weak: bool,
    pub confirmed: Confirmed,
}

/// How far the image is known to reflect a declaration as it now stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Confirmed {
    Nothing,
    Place,
    PlaceAndSize,
    #[default]
    Everything,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Initializer {
    Absent,
    Zero,
    Integer(u64),
    NonZero,
    /// Its value does not show in its tokens.
    #[default]
    Computed,
}

/// What the debug information says of an automatic variable's value. It is not kept in the cache.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trace {
    /// It can give the value somewhere.
    pub has_value: bool,
    pub slot: Option<Slot>,
    /// If `slot` is its only one: the address of the function whose frame has it.
    pub frame: Option<u64>,
}

/// A fixed place in a frame: a base register (`None` for the frame base) and an offset.
pub type Slot = (Option<u16>, i64);

impl Object {
    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Kind::Variable | Kind::Parameter)
    }

    pub fn has_static_storage(&self) -> bool {
        matches!(self.duration, Some(Duration::Static | Duration::Thread))
    }

    pub fn confirmed(&self) -> Confirmed {
        self.written.confirmed
    }

    pub fn holds_pointers(&self) -> bool {
        matches!(self.ty.shape, Shape::Pointer | Shape::PointerArray)
    }

    /// Whether the linker made it, to reach a function that is too far for one instruction.
    pub fn is_veneer(&self) -> bool {
        let is_of_gnu_ld = || ["_veneer", "_from_thumb", "_from_arm"].iter().any(|end| self.name.ends_with(end));
        let is_of_lld = || self.name.contains("Thunk_");
        self.kind == Kind::Function
            && self.file.is_none()
            && self.name.starts_with("__")
            && (is_of_gnu_ld() || is_of_lld())
    }

    pub fn identity(&self) -> Identity {
        let Self { file, function, name, copy_in, .. } = self;
        Identity {
            file: file.clone(),
            function: function.clone(),
            name: name.clone(),
            ordinal: self.ordinal.unwrap_or(1),
            copy_in: copy_in.clone(),
        }
    }

    /// `main::n#2`.
    pub fn label(&self) -> String {
        label(self.function.as_deref(), &self.name, self.ordinal)
    }
}

/// What makes two objects of different builds the same one. No address, line or symbol is part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub file: Option<Name>,
    pub function: Option<Name>,
    pub name: Name,
    pub ordinal: u32,
    pub copy_in: Option<Name>,
}

pub fn label(function: Option<&str>, name: &str, ordinal: Option<u32>) -> String {
    match (function, ordinal) {
        (None, None) => name.into(),
        (None, Some(ordinal)) => format!("{name}#{ordinal}"),
        (Some(function), None) => format!("{function}::{name}"),
        (Some(function), Some(ordinal)) => format!("{function}::{name}#{ordinal}"),
    }
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        ["function", "parameter", "variable", "string", "anonymous"][self as usize]
    }
}
