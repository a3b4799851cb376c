//! Plain data that every step shares. Nothing here reads a file or decides anything.

mod account;
mod arrangement;
mod cell;
mod compiler;
mod graph;
mod ids;
mod layout;
mod object;
mod observation;
mod place;
mod pointee;
mod problem;
mod run;
mod storage;

pub use account::*;
pub use arrangement::*;
pub use cell::*;
pub use compiler::*;
pub use graph::*;
pub use ids::*;
pub use layout::*;
pub use object::*;
pub use observation::*;
pub use place::*;
pub use pointee::*;
pub use problem::*;
pub use run::*;
pub use storage::*;

pub use crate::support::Name;
