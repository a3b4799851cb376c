//! Comments and observations, to claims with their subjects.

mod claims;
mod names;
mod outcome;
mod scene;
mod subjects;

pub use claims::{BoundClaim, Claims, Known, Unread, read_claims};
pub use subjects::{Claimed, Subject, declared_by};
