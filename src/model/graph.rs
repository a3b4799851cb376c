//! What each piece of an image's code and data refers to, and the questions that this answers.

mod depth;
mod reach;
mod view;

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

pub use self::depth::*;
pub use self::reach::*;
pub use self::view::*;
use super::{Name, Object, SectionId};

/// The reference graph of one linked image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The functions of the source that left any code, sorted by name.
    pub functions: Vec<Function>,
    /// The files that [`Line`]s are in.
    pub files: Vec<Name>,
    /// Without relocations it has only code: enough for stack depth, and not for reach.
    pub has_relocations: bool,
    #[serde(skip)]
    answers: Answers,
}

/// An index into [`Graph::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(u32);

/// A piece of code or data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    /// What to call it: a symbol, a quoted string or a description.
    pub name: Name,
    /// What `except` and `[calls]` may call it: its symbols, with and without the suffixes of clones.
    pub names: Vec<Name>,
    pub kind: NodeKind,
    /// `None` for an address outside every section.
    pub section: Option<SectionId>,
    pub addresses: Range<u64>,
    /// The most bytes of stack that its own instructions are known to take.
    pub frame: u64,
    /// For code, sorted by address, like `gaps`.
    pub edges: Vec<Edge>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NodeKind {
    /// Code from one entry point on, with its literal pools and inline tables.
    Function,
    /// The linker's stepping stone for a call that is too far for one instruction.
    Veneer,
    /// Code such as `__riscv_save_4`, whose stack and references count as those of its caller.
    Helper,
    Variable,
    String,
    SwitchTable,
    /// Other data without a symbol.
    Unnamed,
    /// An address that is given as a number, such as that of a peripheral.
    Number,
    /// A symbol without a size, such as `_sidata`.
    Marker,
    /// One of several variables, to each of which it has a `Maybe` edge.
    Group,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub to: NodeId,
    pub kind: EdgeKind,
    /// The address of the instruction or the pointer.
    pub at: u64,
    pub line: Option<Line>,
    /// For a call or a jump, the bytes of stack in use at that moment.
    pub depth: i64,
    /// Its line does not name the variable that it uses, or the function such as `memcpy` that it calls.
    pub is_unwritten: bool,
}

/// From the surest to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EdgeKind {
    Call,
    /// A tail call, or assembly code that runs on into the next function.
    Jump,
    Data,
    /// The image does not show whether this is used.
    Maybe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    /// An index into [`Graph::files`].
    pub file: u32,
    pub number: u32,
}

/// A spot beyond which code cannot be followed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gap {
    pub kind: GapKind,
    pub at: u64,
    pub line: Option<Line>,
    /// The bytes of stack in use there.
    pub depth: i64,
    /// The function of the source that it is in, which may have been inlined.
    pub function: Name,
    /// What a pointer call may call besides the targets in `[calls]`: the optimiser merges long calls with it.
    pub also: Vec<NodeId>,
    /// The optimiser may have merged the pointer calls of several inlined functions into this one. These are the
    /// last instructions of the paths that bring its pointer, each with its function of the source.
    pub sharers: Vec<(u64, Name)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GapKind {
    PointerCall,
    /// `[calls]` gives this name as a target, and the image has no such function.
    MissingTarget(Name),
    /// `svc` or `ecall`. Its handler is an interrupt, so it matters only to reach.
    SystemCall,
    /// `alloca`, a variable-length array, or a switch of stacks. It matters only to stack depth.
    UnboundedStack,
    /// An address is made in a way that is not followed. It matters only to reach.
    Relocation,
    Undecodable,
    NotInImage,
    /// A call of an address that several sections share.
    Overlay,
    TooIntricate,
}

/// A function of the source, and all of its code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: Name,
    pub file: Option<Name>,
    pub line: u32,
    /// Its own code, and the compiler's clones and pieces of it.
    pub bodies: Vec<NodeId>,
    pub copies: Vec<InlinedCopy>,
}

/// A run of instructions that were inlined into another function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InlinedCopy {
    pub host: NodeId,
    pub addresses: Range<u64>,
}

impl NodeId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    pub fn new(name: Name, kind: NodeKind, section: Option<SectionId>, addresses: Range<u64>) -> Self {
        Self { name, names: Vec::new(), kind, section, addresses, frame: 0, edges: Vec::new(), gaps: Vec::new() }
    }

    /// The addresses by which its region is told. A marker stands for one address.
    pub fn footprint(&self) -> Range<u64> {
        if self.kind == NodeKind::Marker { self.addresses.start..self.addresses.start } else { self.addresses.clone() }
    }

    /// The edges of the instructions at these addresses.
    pub fn edges_in(&self, addresses: &Range<u64>) -> &[Edge] {
        let rest = &self.edges[self.edges.partition_point(|edge| edge.at < addresses.start)..];
        &rest[..rest.partition_point(|edge| edge.at < addresses.end)]
    }
}

impl NodeKind {
    pub fn is_code(self) -> bool {
        matches!(self, Self::Function | Self::Veneer | Self::Helper)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Function | Self::Helper => "function",
            Self::Veneer => "veneer",
            Self::Variable | Self::Group => "variable",
            Self::String => "string",
            Self::SwitchTable | Self::Unnamed => "anonymous",
            Self::Number => "address",
            Self::Marker => "symbol",
        }
    }
}

impl Edge {
    pub fn new(to: NodeId, kind: EdgeKind, at: u64) -> Self {
        Self { to, kind, at, line: None, depth: 0, is_unwritten: false }
    }

    /// Whether the processor goes there.
    pub fn runs(&self) -> bool {
        self.kind <= EdgeKind::Jump
    }
}

impl Function {
    /// Whether its start survives only in inlined copies. A `.part` or `.cold` piece is not all of it.
    pub fn is_only_inlined(&self, graph: &Graph) -> bool {
        let is_piece = |id: &NodeId| graph[*id].name.contains(".part") || graph[*id].name.contains(".cold");
        !self.copies.is_empty() && self.bodies.iter().all(is_piece)
    }
}

impl Graph {
    pub fn new(nodes: Vec<Node>, functions: Vec<Function>, files: Vec<Name>, has_relocations: bool) -> Self {
        Self { nodes, functions, files, has_relocations, answers: Answers::default() }
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    pub fn functions_named(&self, name: &str) -> &[Function] {
        let rest = &self.functions[self.functions.partition_point(|function| function.name.as_str() < name)..];
        &rest[..rest.partition_point(|function| function.name == name)]
    }

    /// All the code of a function. `None` if the image has none.
    pub fn code_of(&self, object: &Object) -> Option<Function> {
        let own = object.storage.extent.as_ref().and_then(|(section, code)| self.code_at(*section, code.start));
        // The sources may have been moved since the image was built, so a file is matched by its last part.
        let base_name = |file: &Option<Name>| file.as_ref().and_then(|file| file.rsplit('/').next().map(Name::from));
        let tests: [&dyn Fn(&Function) -> bool; 4] = [
            &|function| own.is_some_and(|own| function.bodies.contains(&own)),
            &|function| function.file == object.file && function.line == object.line,
            &|function| object.file.is_some() && function.file == object.file,
            &|function| {
                object.file.is_some()
                    && base_name(&function.file) == base_name(&object.file)
                    && function.line == object.line
            },
        ];
        let namesakes = self.functions_named(&object.name);
        let test = tests.into_iter().find(|test| namesakes.iter().any(test));
        let (name, file) = (object.name.clone(), object.file.clone());
        let mut code =
            Function { name, file, line: object.line, bodies: own.into_iter().collect(), copies: Vec::new() };
        for function in namesakes.iter().filter(|function| test.is_some_and(|test| test(function))) {
            code.bodies.extend(function.bodies.iter().filter(|&&body| Some(body) != own));
            code.copies.extend_from_slice(&function.copies);
        }
        (!code.bodies.is_empty() || !code.copies.is_empty()).then_some(code)
    }

    /// The functions that a user may mean by a name: those of the source, or else those with that symbol.
    pub fn code_named(&self, name: &str) -> Vec<Function> {
        if !self.functions_named(name).is_empty() {
            return self.functions_named(name).to_vec();
        }
        let function = |id| Function { name: name.into(), file: None, line: 0, bodies: vec![id], copies: Vec::new() };
        let mut entries = self.entries_named(name);
        // Other nodes of the name are places inside it that assembly code jumps to.
        entries.sort_by_key(|id| self[*id].addresses.start);
        entries.dedup_by_key(|id| self[*id].addresses.end);
        entries.into_iter().map(function).collect()
    }

    /// The strings and other constants without a symbol that the code of these lines refers to.
    pub fn literals_at(&self, file: &str, lines: RangeInclusive<u32>) -> Vec<&Node> {
        let Some(file) = self.files.iter().position(|own| own == file) else { return Vec::new() };
        let all = self.literals();
        let before = |line: u64| all.partition_point(|(own, _)| (own.file as usize, own.number.into()) < (file, line));
        let within = all.get(before((*lines.start()).into())..before(u64::from(*lines.end()) + 1)).unwrap_or_default();
        let mut literals: Vec<NodeId> = within.iter().map(|(_, literal)| *literal).collect();
        literals.sort();
        literals.dedup();
        literals.into_iter().map(|literal| &self[literal]).collect()
    }
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}
