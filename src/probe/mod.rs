//! Runs: what pointers point at, how the program ends, and its peak stack and heap.
//!
//! A probe call changes placement, so a probe only ever says *which* object a pointer points at.
//! Where that object lives comes from the unmodified build.

mod allocation;
mod evidence;
mod identify;
mod instrument;
mod measure;
mod runner;
mod settle;
mod watch;

pub use allocation::Allocations;
pub use identify::Seen;
pub use instrument::Watch;
pub use runner::{Runner, Runtimes};
pub use settle::Unmodified;
pub use watch::Probed;
