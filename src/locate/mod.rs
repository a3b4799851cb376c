//! The facts of an image and its sources, to one placement for each object.
//!
//! [`Declarations`] ties the image's records to the sources. [`Locator`] gathers the evidence on each, and
//! decides its place once.

mod arrange;
mod branches;
mod compare;
mod decide;
mod declarations;
mod declared;
mod folded;
mod loose;
mod pointees;
mod same_line;
mod second_build;
mod stale;
mod strings;
mod unrecorded;

use std::sync::Arc;

pub use arrange::Placed;
pub use decide::{InMemory, Locator};
pub use declarations::{Declarations, Origin};
pub use pointees::{StaticPointers, either, encoding_of};
pub use second_build::SecondBuild;
pub use strings::{Occurrence, Rebuild, Strings, stored_in_given};

use crate::image::{Image, Scope};
use crate::model::Observation;
use crate::syntax::Annotated;

/// The variables and functions of an image that varplace built from these sources, as far as it alone shows them.
pub fn objects_of(image: &Image, scope: &Scope, sources: &[Arc<Annotated>]) -> anyhow::Result<Observation> {
    let facts = image.facts(scope)?;
    let declarations = Declarations::new(&facts, sources, Origin::Built).complete();
    Ok(Locator::new(image, &declarations).locate(None).into_observation(Vec::new()).0)
}
