//! The real binary, on real compilers.

mod project;
mod prose;
