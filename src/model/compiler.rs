//! Which compiler made a build.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Family {
    #[default]
    Gcc,
    Clang,
}

/// Major, minor and patch number. A part that is not written is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Version(pub [u32; 3]);

/// As in `gcc 12.2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CompilerVersion {
    pub family: Family,
    pub version: Version,
}

impl Family {
    pub const ALL: [Family; 2] = [Self::Gcc, Self::Clang];

    pub fn as_str(self) -> &'static str {
        ["gcc", "clang"][self as usize]
    }

    pub fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|family| family.as_str().eq_ignore_ascii_case(word))
    }
}

impl CompilerVersion {
    pub fn is_clang(self) -> bool {
        self.family == Family::Clang
    }

    pub fn major(self) -> u32 {
        self.version.0[0]
    }

    /// `gcc 12` for `gcc 12.2`.
    pub fn series(self) -> Self {
        Self { version: Version([self.major(), 0, 0]), ..self }
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is no version");
        let mut parts = [0; 3];
        for (index, part) in text.split('.').enumerate() {
            *parts.get_mut(index).ok_or_else(invalid)? = part.parse().map_err(|_| invalid())?;
        }
        Ok(Self(parts))
    }
}

impl FromStr for CompilerVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (family, version) = text.trim().split_once(' ').unwrap_or_default();
        let family = Family::from_word(family).ok_or_else(|| format!("`{text}` is no compiler and version"))?;
        // A build may add its own suffix, as in `19.0.0git`.
        let number = version.trim().split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
        Ok(Self { family, version: number.trim_end_matches('.').parse()? })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            [major, 0, 0] => write!(f, "{major}"),
            [major, minor, 0] => write!(f, "{major}.{minor}"),
            [major, minor, patch] => write!(f, "{major}.{minor}.{patch}"),
        }
    }
}

impl fmt::Display for CompilerVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.family.as_str(), self.version)
    }
}
