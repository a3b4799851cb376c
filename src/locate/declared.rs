//! One declaration as the compiler recorded it, together with what its source says.

use smallvec::SmallVec;

use crate::image::{Owner, Record, Unit};
use crate::model::{Duration, Level, Name, Spot, Written};
use crate::syntax::{Mention, Source};

/// Both sides of a declaration. Where they differ, as on the line, its methods choose.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    /// For a declaration that left no debug entry, one that was made from the source.
    pub record: &'a Record,
    pub is_recorded: bool,
    pub unit: Option<&'a Unit>,
    pub tie: Option<&'a Tie<'a>>,
}

/// What the sources say of a declaration.
#[derive(Default)]
pub struct Tie<'a> {
    /// `None` if the sources only declare it again, as with `extern`.
    pub position: Option<Position<'a>>,
    /// Given where the debug information does not name the function.
    pub function: Option<Name>,
    pub duration: Option<Duration>,
    pub written: Written,
    /// The statements that declare it, and its offset in each.
    pub spots: Spots,
}

pub type Spots = SmallVec<[(Spot, u32); 1]>;

#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub source: &'a Source,
    /// The first line of its statement.
    pub line: u32,
    /// The byte at which its name stands, or the macro call that declares it.
    pub offset: u32,
    /// `None` if a macro declares it.
    pub mention: Option<Mention>,
}

impl<'a> Declared<'a> {
    pub fn position(self) -> Option<Position<'a>> {
        self.tie?.position
    }

    pub fn is_local(self) -> bool {
        self.record.owner != Owner::File
    }

    /// The function that it is local to, if its name is known.
    pub fn function(self) -> Option<&'a Name> {
        self.tie.and_then(|tie| tie.function.as_ref()).or(self.record.owner.function())
    }

    pub fn duration(self) -> Option<Duration> {
        self.tie.and_then(|tie| tie.duration).or(self.record.duration)
    }

    pub fn has_static_storage(self) -> bool {
        matches!(self.duration(), Some(Duration::Static | Duration::Thread))
    }

    pub fn written(self) -> Written {
        self.tie.map(|tie| tie.written).unwrap_or_default()
    }

    pub fn level(self) -> Option<Level> {
        self.unit?.level
    }

    /// The compiler may not drop or change its initial value, even if nothing reads that.
    pub fn is_taken_literally(self) -> bool {
        self.level() == Some(Level::O0) || self.record.ty.is_volatile
    }
}
