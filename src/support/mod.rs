//! Plumbing that knows nothing of C or of claims.

pub mod files;
pub mod groups;
pub mod interrupt;
pub mod memo;
pub mod words;
