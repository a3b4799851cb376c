//! The real binary, on real compilers.

mod addresses;
mod annotate;
mod automatics;
mod book;
mod cache;
mod comments;
mod conditions;
mod configuration;
mod damaged;
mod diff;
mod elided;
mod files;
mod firmware;
mod pointees;
mod project;
mod prose;
#[path = "../shared/random.rs"]
mod random;
mod reach;
mod running;
mod short;
mod size;
mod snapshots;
mod statics;
mod strings;
mod terms;
mod toolchains;
mod verdicts;
mod watch;
mod witnessed;
