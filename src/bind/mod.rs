//! Comments and observations, to claims with their subjects.

mod claims;
mod subjects;

pub use claims::{BoundClaim, Claims, Known, Unread, read_claims};
pub use subjects::{Claimed, Subject, declared_by};
