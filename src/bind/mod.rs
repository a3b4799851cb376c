//! Comments and builds, to claims with their subjects.
//!
//! `outcome` decides what becomes of each comment, and `scene` finds what a claim is about.

mod claims;
mod names;
mod outcome;
mod scene;
mod subjects;

pub use claims::{BoundClaim, Claims, Known, Unread, read_claims};
pub use subjects::{Claimed, Objects, Subject, declared_by};
