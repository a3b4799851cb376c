//! Compile, link and run under limits. The only code that starts a process.

mod build;
mod compiler;
mod depfile;
mod machine;
mod process;
mod recipe;
pub mod setup;

pub use build::{Build, Compiled, Link, Linked, undefined_symbols};
pub use compiler::Compiler;
pub use machine::{Machine, QEMU_PACKAGE, qemu_version};
pub use process::Finished;
