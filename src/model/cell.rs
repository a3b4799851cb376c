//! Targets, optimisation levels, and the cells that they make.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{CompilerVersion, Name};

pub const ARM_TARGET: &str = "arm-none-eabi";

/// The full name of a target as a user typed it.
pub fn target_name(typed: &str) -> Name {
    if typed == "arm" { ARM_TARGET } else { typed }.into()
}

/// Whether a name is a Rust target triple, such as `thumbv6m-none-eabi`.
pub fn is_triple(name: &str) -> bool {
    name.contains('-') && name.parse::<target_lexicon::Triple>().is_ok()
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

/// One target at one optimisation level, with the compiler that builds it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell {
    pub target: Name,
    pub level: Level,
    pub compiler: CompilerVersion,
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.target, self.level)
    }
}
