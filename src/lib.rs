//! Checks comments that say where a C variable lives against what real compilers do.
//!
//! The product is the `varplace` command; this library is its inside, and makes no promise
//! of a stable interface. `docs/architecture.md` is the map.

pub mod analysis;
pub mod bind;
pub mod cache;
pub mod check;
pub mod claim;
pub mod cli;
pub mod config;
pub mod image;
pub mod locate;
pub mod model;
pub mod observe;
pub mod probe;
pub mod report;
pub mod snapshot;
pub mod support;
pub mod syntax;
pub mod toolchain;
