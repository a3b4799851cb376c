//! Plumbing that knows nothing of C or of claims.

pub mod alias;
pub mod files;
pub mod groups;
pub mod interrupt;
pub mod later;
pub mod memo;
pub mod words;

/// A short string that is cheap to clone.
pub type Name = smol_str::SmolStr;
