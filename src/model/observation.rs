//! What one build shows. Every command is a view of these.

mod bindings;
mod members;
mod pieces;

use serde::{Deserialize, Serialize};

pub use self::bindings::*;
pub use self::members::*;
pub use self::pieces::*;
use super::{Account, Arrangement, Cell, Ending, Graph, Layout, Name, Object, ObjectId, Problem, Process, Sighting};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    /// `None` for an image that the user built.
    pub cell: Option<Cell>,
    /// For an image that the user built, the built-in target of its architecture.
    pub like_target: Option<Name>,
    pub layout: Layout,
    pub objects: Vec<Object>,
    /// For each function that has clones, parts or inlined copies, in the order of `objects`.
    pub pieces: Vec<(ObjectId, Vec<Piece>)>,
    pub aliases: Vec<Alias>,
    pub types: Types,
    /// Which objects each statement declares or holds, sorted.
    pub bindings: Vec<Binding>,
    #[serde(skip)]
    pub bindings_by_file: BindingsByFile,
    /// What pointers point at, sorted.
    pub sightings: Vec<Sighting>,
    /// For the `#if` branches that were looked into, sorted: file, branch, and whether it was compiled.
    pub branches: Vec<(Name, u32, bool)>,
    /// Sources that no longer match the image, and how they differ.
    pub stale: Vec<(Name, String)>,
    /// The flags that explain a placement, such as `-fcommon`.
    pub flags: Vec<Name>,
    /// How the unmodified program ended, or why it was not run.
    pub run: Option<Result<Ending, String>>,
    /// The last line that it wrote, if it crashed: that of a failed `assert`, say.
    pub last_words: Option<String>,
    pub account: Option<Account>,
    /// Only where something asks for it, and only for the architectures whose code is decoded.
    pub graph: Option<Box<Graph>>,
    pub process: Option<Process>,
    /// Only for the book.
    pub arrangement: Arrangement,
    /// Only for the book, at a target's first level: what a plain command needs to link the program, if it can.
    pub link_options: Option<Vec<String>>,
    /// Only for the book: the headers that came from an `-isystem` folder. They are not checked.
    pub system_headers: Vec<Name>,
    /// The options without which the compiler refused old-style C.
    pub dialect: Vec<String>,
    pub warnings: Vec<Problem>,
}

impl Observation {
    /// A macro call may declare several pointers of one name.
    pub fn sightings_of(&self, spot: &Spot, pointer: &Name) -> &[Sighting] {
        let rest =
            &self.sightings[self.sightings.partition_point(|other| (&other.spot, &other.pointer) < (spot, pointer))..];
        &rest[..rest.partition_point(|other| (&other.spot, &other.pointer) == (spot, pointer))]
    }

    /// Restores the order that the look-ups rely on.
    pub fn sort(&mut self) {
        self.sort_bindings();
        self.sightings.sort_by(|left, right| (&left.spot, &left.pointer).cmp(&(&right.spot, &right.pointer)));
    }

    /// Whether an `#if` branch was compiled, if that is known. Code under no `#if` was.
    pub fn took(&self, file: &Name, branch: Option<usize>) -> Option<bool> {
        let Some(branch) = branch else { return Some(true) };
        let found = self.branches.binary_search_by(|(other, index, _)| (other, *index as usize).cmp(&(file, branch)));
        found.ok().map(|at| self.branches[at].2)
    }

    /// How a source differs from the one that the image was built from, if it is known to.
    pub fn staleness(&self, file: &Name) -> Option<&str> {
        self.stale.iter().find(|(stale, _)| stale == file).map(|(_, how)| how.as_str())
    }

    pub fn has_flag(&self, prefix: &str) -> bool {
        self.flags.iter().any(|flag| flag.starts_with(prefix))
    }
}
