//! What one build shows. Every command is a view of these.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::claim::Ending;
use crate::layout::Layout;
use crate::place::{Cell, Level, Name, Place};
use crate::problem::Problem;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    /// `None` for an image that the user built.
    pub cell: Option<Cell>,
    /// For an image that the user built, the built-in target of its architecture.
    pub like_target: Option<Name>,
    pub layout: Layout,
    pub objects: Vec<Object>,
    /// Which objects each statement declares or holds, sorted.
    pub bindings: Vec<Binding>,
    /// What pointers point at, sorted.
    pub sightings: Vec<Sighting>,
    /// For the `#if` branches that were looked into, sorted: file, branch, and whether it was compiled.
    pub branches: Vec<(Name, u32, bool)>,
    /// Sources that no longer match the image, and how they differ.
    pub stale: Vec<(Name, String)>,
    /// The flags that explain a placement, such as `-fcommon`.
    pub flags: Vec<Name>,
    pub is_clang: bool,
    /// How the unmodified program ended, or why it was not run.
    pub run: Option<Result<Ending, String>>,
    /// The last line that it wrote, if it crashed: that of a failed `assert`, say.
    pub last_words: Option<String>,
    pub account: Option<Account>,
    pub process: Option<Process>,
    pub warnings: Vec<Problem>,
}

/// A statement of a source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Spot {
    pub statement: u32,
    pub file: Name,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Binding {
    pub spot: Spot,
    /// The byte at which the statement names the object, or calls the macro that does.
    pub offset: u32,
    pub object: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object {
    /// `None` for a symbol without debug information.
    pub file: Option<Name>,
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
    pub written: Written,
    /// The level at which its unit was compiled, if that is known.
    pub level: Option<Level>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub place: Place,
    pub size: Option<u64>,
    /// The index into [`Layout::sections`], and the addresses that it covers there.
    pub extent: Option<(u32, Range<u64>)>,
    /// Its initial bytes are all zero.
    pub is_zero: bool,
    /// Why the place is unknown.
    pub doubt: Option<Box<str>>,
}

/// Facts that serve only while the image is at hand.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The statements that declare or hold it, and its offset in each.
    pub spots: Vec<(Spot, u32)>,
    pub unit: u32,
    /// The debug information can give its value somewhere.
    pub has_value: bool,
    /// It is, or belongs to, a function of which the debug information shows some code in the image.
    pub is_in_live_code: bool,
    /// Only its symbol names its function, and an equal constant of another function may share that symbol.
    pub is_function_guessed: bool,
    /// For a function, a hash of its code.
    pub code_digest: Option<u64>,
    /// Somewhere its value is in memory that a register points to, which may or may not be its own.
    pub is_behind_pointer: bool,
    /// Its fixed place in a frame: a base register (`None` for the frame base) and an offset.
    pub slot: Option<(Option<u16>, i64)>,
}

/// Everything that one pointer pointed at, right after one statement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub spot: Spot,
    pub pointer: Name,
    pub pointees: Vec<Pointee>,
    /// It takes a run to see, and `--no-run` forbade one.
    pub skipped: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pointee {
    /// An index into [`Observation::objects`].
    Object(u32),
    /// Memory that the user gave no name: a heap block, `alloca`, a library's variable.
    Unnamed {
        what: Name,
        duration: Duration,
        storage: Storage,
    },
    Null,
    Dangling,
    NotAPointer,
    Unknown(String),
}

/// Every byte that `size(1)` counts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    /// For each of [`Layout::sections`], its parts in address order.
    pub parts: Vec<Vec<Part>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub kind: PartKind,
    pub name: Name,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PartKind {
    Object,
    String,
    Padding,
    Library,
    Linker,
}

/// What a run of the whole program shows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Process {
    pub peak_stack: Option<u64>,
    /// The most bytes that the program's own calls had requested at one time.
    pub peak_heap: Option<u64>,
    /// The same with the C library's own requests, such as stdio buffers.
    pub peak_heap_with_library: Option<u64>,
    /// From low to high addresses.
    pub areas: Vec<Area>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Area {
    pub addresses: Range<u64>,
    pub permissions: Name,
    pub name: Name,
    pub contents: Vec<Name>,
}

impl Observation {
    /// The objects that a statement names in these bytes, each with its offset.
    pub fn within(&self, spot: &Spot, bytes: Range<u32>) -> impl Iterator<Item = (u32, &Object)> + use<'_> {
        let before =
            |offset: u32| self.bindings.partition_point(|binding| (&binding.spot, binding.offset) < (spot, offset));
        self.bindings[before(bytes.start)..before(bytes.end)]
            .iter()
            .map(|binding| (binding.offset, &self.objects[binding.object as usize]))
    }

    /// The objects that a statement declares or holds.
    pub fn at(&self, spot: &Spot) -> impl Iterator<Item = &Object> + use<'_> {
        self.within(spot, 0..u32::MAX).map(|(_, object)| object)
    }

    /// A macro call may declare several pointers of one name.
    pub fn sightings_of(&self, spot: &Spot, pointer: &Name) -> &[Sighting] {
        let rest =
            &self.sightings[self.sightings.partition_point(|other| (&other.spot, &other.pointer) < (spot, pointer))..];
        &rest[..rest.partition_point(|other| (&other.spot, &other.pointer) == (spot, pointer))]
    }

    /// Restores the order that the look-ups rely on.
    pub fn sort(&mut self) {
        self.bindings.sort();
        self.bindings.dedup();
        self.sightings.sort_by(|left, right| (&left.spot, &left.pointer).cmp(&(&right.spot, &right.pointer)));
    }

    /// Whether an `#if` branch was compiled, if that is known. Code under no `#if` was.
    pub fn took(&self, file: &Name, branch: Option<usize>) -> Option<bool> {
        let Some(branch) = branch else { return Some(true) };
        let found = self.branches.binary_search_by(|(other, index, _)| (other, *index as usize).cmp(&(file, branch)));
        found.ok().map(|at| self.branches[at].2)
    }

    /// How a source differs from the one that the image was built from, if it is known to.
    pub fn staleness(&self, file: &Name) -> Option<&str> {
        self.stale.iter().find(|(stale, _)| stale == file).map(|(_, how)| how.as_str())
    }

    pub fn has_flag(&self, prefix: &str) -> bool {
        self.flags.iter().any(|flag| flag.starts_with(prefix))
    }

    /// The storage and duration of a pointee that is real memory.
    pub fn memory_of<'a>(&'a self, pointee: &'a Pointee) -> Option<(&'a Storage, Option<Duration>)> {
        match pointee {
            Pointee::Object(index) => {
                let object = &self.objects[*index as usize];
                Some((&object.storage, object.duration))
            }
            Pointee::Unnamed { storage, duration, .. } => Some((storage, Some(*duration))),
            _ => None,
        }
    }

    /// A pointee's place, or what is wrong with the pointer.
    pub fn place_of<'a>(&'a self, pointee: &'a Pointee) -> &'a str {
        match (self.memory_of(pointee), pointee) {
            (Some((storage, _)), _) => storage.place.as_str(),
            (_, Pointee::Null) => "null",
            (_, Pointee::Dangling) => "dangling",
            _ => "unknown",
        }
    }
}

impl Object {
    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Kind::Variable | Kind::Parameter)
    }

    pub fn has_static_storage(&self) -> bool {
        matches!(self.duration, Some(Duration::Static | Duration::Thread))
    }

    pub fn holds_pointers(&self) -> bool {
        matches!(self.ty.shape, Shape::Pointer | Shape::PointerArray)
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

impl Storage {
    pub fn at(place: Place, size: Option<u64>) -> Self {
        Self { size: size.filter(|_| place != Place::OptimizedOut), place, ..Self::default() }
    }

    pub fn unknown(doubt: impl Into<Box<str>>) -> Self {
        Self { place: Place::Unknown, doubt: Some(doubt.into()), ..Self::default() }
    }

    pub fn is_gone(&self) -> bool {
        self.place == Place::OptimizedOut
    }

    /// The storage of an object that lies in several pieces.
    pub fn of_pieces(pieces: impl IntoIterator<Item = Storage>) -> Option<Storage> {
        pieces.into_iter().reduce(|mut whole, piece| match (&mut whole.extent, piece.extent) {
            (Some((section, all)), Some((other, addresses))) if *section == other => {
                *all = all.start.min(addresses.start)..all.end.max(addresses.end);
                whole.size = whole.size.zip(piece.size).map(|(left, right)| left.saturating_add(right));
                whole.is_zero &= piece.is_zero;
                whole
            }
            (None, _) => whole,
            _ => Storage::unknown(format!("the compiler split it between {} and {}", whole.place, piece.place)),
        })
    }
}
