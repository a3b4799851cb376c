//! Checks comments that say where a C variable lives against what real compilers do.
//!
//! The product is the `varplace` command, which [`run`] is. `docs/architecture.md` is the map of its inside.

mod analysis;
mod bind;
mod cache;
mod check;
mod claim;
mod cli;
mod config;
mod image;
mod locate;
mod model;
mod observe;
mod probe;
mod report;
mod snapshot;
mod support;
mod syntax;
mod toolchain;

pub use cli::run;

/// What this repository's own tests, fuzz targets and `xtask` use. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::claim::{
        Claim, Clause, Comment, Compilers, Condition, Directive, Places, Referent, STANDARD_SECTIONS, Surroundings,
        Term, Wanted, body_of, parse as parse_claim, recognize,
    };
    pub use crate::image::{Facts, Image, LinkMap, Scope};
    pub use crate::locate::{Declarations, Locator, Origin};
    pub use crate::model::{CompilerVersion, Family, Level, Name, Startup, Version};
    pub use crate::snapshot::Table;
    pub use crate::support::interrupt::remove_scratch;
    pub use crate::syntax::{Annotated, Reading, Source};
    pub use crate::toolchain::{qemu, setup};
}
