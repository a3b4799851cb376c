//! The memory that one object has in one build, and the evidence for it.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Name, Place, SectionId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub placement: Placement,
    pub size: Option<u64>,
    /// Its section, and the addresses that it covers there.
    pub extent: Option<(SectionId, Range<u64>)>,
    /// Its initial bytes are all zero.
    pub is_zero: bool,
}

/// Where an object is and how that is known, or why it is not known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Placement {
    Known { place: Place, basis: Basis },
    Unknown(Doubt),
}

/// The evidence on which a place was decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Basis {
    Symbol,
    MatchedSymbol,
    MergedConstant,
    Locations,
    SecondBuild,
    /// The optimiser split it, and its place is that of all the pieces together.
    Pieces,
    EqualFunction,
    Relocation,
    NoRelocation,
    Respelled,
    NoLocation,
    NoRecord,
    /// It is a local of a function of which the image holds no code, as an unused `static inline` one.
    FunctionNotEmitted,
    Pointer,
}

/// Why a place is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Doubt {
    NoLocalSymbols,
    UnreadableLocation,
    SplitBetween(Box<[Place; 2]>),
    MemberOfSplit,
    HiddenSlot,
    MergedFunction,
    NamesakeOnLine,
    /// With some of the symbols that may be its own.
    NamesakeSymbols(Box<[(Name, Place)]>),
    OnlyDeclared,
    OtherNameOnLine,
    OnAnotherLine,
    StringInGivenImage,
    NoObjectCode,
    NoLabel,
    EqualLiteral,
    OtherCharset,
}

impl Default for Placement {
    fn default() -> Self {
        Self::Known { place: Place::OptimizedOut, basis: Basis::NoRecord }
    }
}

impl Storage {
    /// Memory with no fixed address.
    pub fn known(place: Place, basis: Basis, size: Option<u64>) -> Self {
        let size = size.filter(|_| place != Place::OptimizedOut);
        Self { placement: Placement::Known { place, basis }, size, ..Self::default() }
    }

    /// Memory that a pointer was seen to point at.
    pub fn at(place: Place, size: Option<u64>) -> Self {
        Self::known(place, Basis::Pointer, size)
    }

    pub fn gone(basis: Basis) -> Self {
        Self::known(Place::OptimizedOut, basis, None)
    }

    pub fn unknown(doubt: Doubt) -> Self {
        Self { placement: Placement::Unknown(doubt), ..Self::default() }
    }

    /// The same memory, known on other evidence.
    pub fn on_basis(mut self, evidence: Basis) -> Self {
        if let Placement::Known { basis, .. } = &mut self.placement {
            *basis = evidence;
        }
        self
    }

    pub fn place(&self) -> &Place {
        match &self.placement {
            Placement::Known { place, .. } => place,
            Placement::Unknown(_) => &Place::Unknown,
        }
    }

    /// `None` if the place is unknown.
    pub fn basis(&self) -> Option<Basis> {
        match self.placement {
            Placement::Known { basis, .. } => Some(basis),
            Placement::Unknown(_) => None,
        }
    }

    /// Why the place is unknown, if it is.
    pub fn doubt(&self) -> Option<String> {
        match &self.placement {
            Placement::Known { .. } => None,
            Placement::Unknown(doubt) => Some(doubt.to_string()),
        }
    }

    pub fn is_gone(&self) -> bool {
        *self.place() == Place::OptimizedOut
    }

    /// The storage of an object that has one symbol, or one for each of its pieces.
    pub fn of_pieces(pieces: impl IntoIterator<Item = Storage>) -> Option<Storage> {
        pieces.into_iter().reduce(|mut whole, piece| match (&mut whole.extent, &piece.extent) {
            (Some((section, all)), Some((other, addresses))) if section == other => {
                *all = all.start.min(addresses.start)..all.end.max(addresses.end);
                whole.size = whole.size.zip(piece.size).map(|(left, right)| left.saturating_add(right));
                whole.is_zero &= piece.is_zero;
                whole.on_basis(Basis::Pieces)
            }
            (None, _) => whole,
            _ => Storage::unknown(Doubt::SplitBetween([whole.place().clone(), piece.place().clone()].into())),
        })
    }

    /// The `size` bytes at `offset` of an object whose type takes `whole` bytes.
    pub(super) fn part(&self, offset: u64, size: Option<u64>, whole: Option<u64>) -> Storage {
        if self.is_gone() || self.basis().is_none() {
            return self.clone();
        }
        if self.basis() == Some(Basis::Pieces) || self.size < whole {
            return Storage::unknown(Doubt::MemberOfSplit);
        }
        // A flexible array member takes the rest of the object.
        let size = size.or(self.size.map(|all| all.saturating_sub(offset)));
        let extent = self.extent.as_ref().map(|(section, addresses)| {
            let start = addresses.start.saturating_add(offset);
            (*section, start..start.saturating_add(size.unwrap_or(0)))
        });
        Storage { size, extent, ..self.clone() }
    }
}

impl Basis {
    /// Its name in JSON.
    pub fn key(self) -> &'static str {
        self.words().0
    }

    pub fn describe(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Symbol => ("symbol", "its symbol"),
            Self::MatchedSymbol => ("matched-symbol", "the symbol that fits its name, size and initial value"),
            Self::MergedConstant => ("merged-constant", "the address of an equal constant"),
            Self::Locations => ("locations", "its locations in the debug information"),
            Self::SecondBuild => ("second-build", "a build of the same code that records every stack slot"),
            Self::Pieces => ("pieces", "the places of its pieces"),
            Self::EqualFunction => ("equal-function", "its counterpart in an equal function"),
            Self::Relocation => ("relocation", "a relocation that leads to it"),
            Self::NoRelocation => ("no-relocation", "no relocation leads to it"),
            Self::Respelled => ("respelled", "a build in which no other literal has its text"),
            Self::NoLocation => ("no-location", "it has neither a location nor a symbol"),
            Self::NoRecord => ("no-record", "it has neither a debug entry nor a symbol"),
            Self::FunctionNotEmitted => ("function-not-emitted", "the image has no code of its function"),
            Self::Pointer => ("pointer", "the pointer's value"),
        }
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.describe())
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NoLocalSymbols => "the image's local symbols were discarded; link it without -x",
            Self::UnreadableLocation => "its location uses a DWARF operation that varplace cannot read",
            Self::SplitBetween(places) => {
                return write!(f, "the compiler split it between {} and {}", places[0], places[1]);
            }
            Self::MemberOfSplit => "the optimiser split the variable that it is part of",
            Self::HiddenSlot => "its function's frame has room that the debug information gives to no variable",
            Self::MergedFunction => "its function was merged with an equal one, and has no debug information of its own",
            Self::NamesakeOnLine => "clang does not tell it from a namesake on the same line; give each a line of its own",
            Self::NamesakeSymbols(symbols) => {
                let symbols: Vec<String> = symbols.iter().map(|(name, place)| format!("{name} in {place}")).collect();
                return write!(
                    f,
                    "the debug information gives it no address, and it cannot be told from a namesake ({}); rename one of them",
                    symbols.join(", ")
                );
            }
            Self::OnlyDeclared => "it is only declared here; link in the file that defines it, with `with`",
            Self::OtherNameOnLine => "the image has another name on this line; rebuild it if the source has changed",
            Self::OnAnotherLine => "link-time optimisation recorded a local of this name on another line",
            Self::StringInGivenImage => "nothing from its statement is seen to refer to its text; in code, that takes Cortex-M or RISC-V and -Wl,--emit-relocs",
            Self::NoLabel => "it is stored, but link-time optimisation kept no label that shows where",
            Self::NoObjectCode => "the linker kept no object code in which to follow its relocations",
            Self::EqualLiteral => "an equal literal is stored, and the code does not show whether this one shares it",
            Self::OtherCharset => "the flags change the character set, so its bytes are not known",
        })
    }
}
