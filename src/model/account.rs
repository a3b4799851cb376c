//! How much memory a program takes, in its image and while it runs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Name;

/// Every byte that `size(1)` counts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    /// For each of [`Layout::sections`], its parts in address order.
    pub parts: Vec<Vec<Part>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub kind: PartKind,
    pub name: Name,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PartKind {
    Object,
    String,
    Padding,
    Library,
    Linker,
}

/// What a run of the whole program shows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Process {
    pub peak_stack: Option<u64>,
    /// The most bytes that the program's own calls had requested at one time.
    pub peak_heap: Option<u64>,
    /// The same with the C library's own requests, such as stdio buffers.
    pub peak_heap_with_library: Option<u64>,
    /// From low to high addresses.
    pub areas: Vec<Area>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Area {
    pub addresses: Range<u64>,
    pub permissions: Name,
    pub name: Name,
    pub contents: Vec<Name>,
}
