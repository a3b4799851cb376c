//! Runs: what pointers point at, how the program ends, and its peak stack and heap.
//!
//! A probe changes placement, so it only ever says *which* object a pointer points at.
//! Where that object lives comes from the unmodified build.
//!
//! A watched statement is marked in a copy of its source ([`marks`]). The copy is preprocessed ([`expanded`]), the
//! marks become calls of the runtime ([`instrument`]), and the program is built and run ([`watch`]). Its records
//! ([`evidence`]) are given names ([`identify`]), and each name is looked up in each unmodified build ([`settle`]).

mod allocation;
mod blocks;
mod doubts;
mod evidence;
mod expanded;
mod flow;
mod identify;
mod instrument;
mod levels;
mod marks;
mod measure;
mod origin;
mod outside;
mod padding;
mod plan;
mod runner;
mod runtime;
mod settle;
mod watch;

pub use marks::Watch;
pub use runner::Runner;
pub use runtime::Runtimes;
pub use settle::Unmodified;
pub use watch::{Probed, Program};
