//! Compile, link and run under limits. The only code that starts a process.

mod build;
mod by_hand;
mod compiler;
mod depfile;
mod library;
mod link;
mod loaded;
mod machine;
mod old_style;
mod plan;
mod process;
mod recipe;
pub mod setup;
mod stubs;

pub use build::Build;
pub use compiler::Compiler;
pub use link::{Link, Linked, undefined_symbols};
pub use machine::{Machine, qemu, qemu_version};
pub use old_style::OldStyle;
pub use process::Finished;
