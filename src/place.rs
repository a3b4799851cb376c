//! The words that every step shares: levels, cells and places.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A short string that is cheap to clone.
pub type Name = smol_str::SmolStr;

pub const ARM_TARGET: &str = "arm-none-eabi";

/// The full name of a target as a user typed it.
pub fn target_name(typed: &str) -> Name {
    if typed == "arm" { ARM_TARGET } else { typed }.into()
}

/// The shortest way to type a target.
pub fn short_target_name(name: &str) -> &str {
    if name == ARM_TARGET { "arm" } else { name }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Level {
    O0,
    Og,
    O1,
    O2,
    O3,
    Os,
}

impl Level {
    pub const ALL: [Level; 6] = [Self::O0, Self::Og, Self::O1, Self::O2, Self::O3, Self::Os];
    pub const OPTIMIZED: [Level; 5] = [Self::Og, Self::O1, Self::O2, Self::O3, Self::Os];

    pub fn as_str(self) -> &'static str {
        ["O0", "Og", "O1", "O2", "O3", "Os"][self as usize]
    }

    pub fn is_optimized(self) -> bool {
        self != Self::O0
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let bare = word.strip_prefix('-').unwrap_or(word);
        Self::ALL
            .into_iter()
            .find(|level| level.as_str().eq_ignore_ascii_case(bare))
            .ok_or_else(|| format!("unknown level `{word}`; the levels are O0 Og O1 O2 O3 Os"))
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One target at one optimisation level.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell {
    pub target: Name,
    pub level: Level,
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.target, self.level)
    }
}

/// Where an object was found.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Place {
    /// An output section of the linked image.
    Section(Name),
    Stack,
    Register,
    StackAndRegister,
    Heap,
    /// It has no storage of its own.
    #[default]
    OptimizedOut,
    Unknown,
}

impl Place {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Section(name) => name,
            Self::Stack => "stack",
            Self::Register => "register",
            Self::StackAndRegister => "stack+register",
            Self::Heap => "heap",
            Self::OptimizedOut => "optimized-out",
            Self::Unknown => "unknown",
        }
    }

    pub fn is_section(&self) -> bool {
        matches!(self, Self::Section(_))
    }

    /// The place of an automatic variable, from what its locations use.
    pub fn automatic(on_stack: bool, in_register: bool) -> Self {
        match (on_stack, in_register) {
            (true, true) => Self::StackAndRegister,
            (true, false) => Self::Stack,
            (false, true) => Self::Register,
            (false, false) => Self::OptimizedOut,
        }
    }

    pub fn uses_stack(&self) -> bool {
        matches!(self, Self::Stack | Self::StackAndRegister)
    }

    pub fn uses_register(&self) -> bool {
        matches!(self, Self::Register | Self::StackAndRegister)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// What start-up code does to an object's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Startup {
    Copied,
    Cleared,
    Untouched,
}

impl Startup {
    pub const ALL: [Startup; 3] = [Self::Copied, Self::Cleared, Self::Untouched];

    pub fn as_str(self) -> &'static str {
        ["copied", "cleared", "untouched"][self as usize]
    }
}
