//! Observations to an explanation, a diff, a size account or annotations. Pure.

pub mod annotate;
pub mod diff;
pub mod explain;
pub mod size;
