//! An image and its sources, to the place of each object.

mod arrange;
mod declarations;
mod edited;
mod escapes;
mod folded;
mod loose;
mod pointees;
mod same_line;
mod stale;
mod strings;

pub use declarations::{Binder, Origin};
pub use edited::confirm_edited;
pub use pointees::{Clues, Target, encoding_of, static_pointees, target_of};
pub use strings::{Strings, needs_expansion};

/// The variables and functions of an image that varplace built from these sources.
pub fn objects_of(
    image: &crate::image::Image,
    scope: &crate::image::Scope,
    sources: &[std::sync::Arc<crate::syntax::Annotated>],
) -> anyhow::Result<crate::model::Observation> {
    Ok(Binder::new(image.resolve(scope)?, sources, Origin::Built).finish(Vec::new()))
}
