//! Sources and an image, to the objects that each claim is about.

mod arrange;
mod claims;
mod declarations;
mod edited;
mod escapes;
mod folded;
mod loose;
mod marks;
mod pointees;
mod prose;
mod same_line;
mod stale;
mod strings;
mod subjects;

pub use claims::{BoundClaim, Claims, Known, Unread, read_claims};
pub use declarations::{Binder, Origin};
pub use edited::confirm_edited;
pub use marks::{Annotated, Mark, Reading};
pub use pointees::{Clues, Target, encoding_of, static_pointees, target_of};
pub use strings::{Strings, needs_expansion};
pub use subjects::{Claimed, Subject, declared_by};
