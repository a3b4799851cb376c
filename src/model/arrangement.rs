//! How the stack and the heap are laid out. No verdict depends on it: it is for drawing them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Name, ObjectId, Spot, Storage};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arrangement {
    /// A function comes after those that call it, as far as recursion allows.
    pub frames: Vec<Frame>,
    /// In the order in which a run first saw them.
    pub blocks: Vec<Block>,
    /// In the order in which a run first saw them.
    pub links: Vec<Link>,
}

/// The stack frame of one function of the machine code, with what was inlined into it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    pub function: Name,
    /// An earlier frame, whose function calls this one, perhaps through others.
    pub caller: Option<Name>,
    /// The function calls itself, perhaps through others, so it may have many frames at once.
    pub is_recursive: bool,
    /// Each with its distance from one point of the frame.
    pub locals: Vec<(ObjectId, i64)>,
}

/// One allocation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub number: u32,
    pub storage: Storage,
    /// In the run with probes. `None` once the probes had taken memory from the same heap, or if this build lays its
    /// heap out otherwise.
    pub addresses: Option<Range<u64>>,
    pub freed: Freed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Freed {
    /// Before the last of the links was seen.
    Meanwhile,
    Later,
    NotSeen,
}

/// A watched pointer that pointed into a block, or lay in one, or both.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub spot: Spot,
    pub pointer: Name,
    /// The number of the block that the pointer lay in, and how far into that.
    pub holder: Option<(u32, u64)>,
    pub target: LinkTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LinkTarget {
    Block(u32),
    NoBlock,
    /// The pointer had more links than a run follows.
    Unfollowed,
}
