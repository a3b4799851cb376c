//! The kinds of memory that an object can be in.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Name;

/// Where an object was found.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Place {
    /// An output section of the linked image.
    Section(Name),
    Stack,
    Register,
    StackAndRegister,
    Heap,
    /// A shared library or an `mmap`.
    Mapping,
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
            Self::Mapping => "mapping",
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
