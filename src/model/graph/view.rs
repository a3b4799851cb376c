//! A graph together with what `[calls]` says of its pointers, and the answers that are kept between questions.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::depth::Depths;
use super::reach::{Ban, Distances};
use super::{Edge, EdgeKind, Gap, GapKind, Graph, Line, Node, NodeId, NodeKind};
use crate::model::{Name, SectionId};
use crate::support::groups::distinct;
use crate::support::interrupt::lock;

/// For a function that calls through pointers, the functions that those can point at.
type Calls = BTreeMap<Name, Vec<Name>>;

/// What has been worked out from a graph. Each is found for all functions at once, in linear time.
#[derive(Default)]
pub(super) struct Answers {
    entries: OnceLock<Entries>,
    literals: OnceLock<Vec<(Line, NodeId)>>,
    listed: Mutex<Option<Arc<Listed>>>,
}

struct Entries {
    by_location: FxHashMap<(SectionId, u64), NodeId>,
    by_name: FxHashMap<Name, Vec<NodeId>>,
}

/// The answers that depend on `[calls]`.
pub(super) struct Listed {
    calls: Calls,
    /// The nodes whose pointer calls became edges.
    changed: FxHashMap<NodeId, Node>,
    pub depths: OnceLock<Depths>,
    /// For each node, the edges that lead to it: their node, and their index there.
    pub users: OnceLock<Vec<Vec<(NodeId, u32)>>>,
    /// The latest last.
    pub distances: Mutex<Vec<(Ban, Arc<Distances>)>>,
}

/// A graph in which the listed calls through pointers are edges.
pub struct View<'a> {
    pub graph: &'a Graph,
    pub(super) listed: Arc<Listed>,
}

impl Clone for Answers {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Answers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("..")
    }
}

impl Graph {
    fn entries(&self) -> &Entries {
        self.answers.entries.get_or_init(|| {
            let mut entries = Entries { by_location: FxHashMap::default(), by_name: FxHashMap::default() };
            for id in self.ids().filter(|&id| matches!(self[id].kind, NodeKind::Function | NodeKind::Veneer)) {
                entries.by_location.extend(self[id].section.map(|section| ((section, self[id].addresses.start), id)));
                for name in &self[id].names {
                    entries.by_name.entry(name.clone()).or_default().push(id);
                }
            }
            entries
        })
    }

    pub(super) fn code_at(&self, section: SectionId, address: u64) -> Option<NodeId> {
        self.entries().by_location.get(&(section, address)).copied()
    }

    pub(super) fn entries_named(&self, name: &str) -> Vec<NodeId> {
        self.entries().by_name.get(name).cloned().unwrap_or_default()
    }

    /// Sorted by line.
    pub(super) fn literals(&self) -> &[(Line, NodeId)] {
        self.answers.literals.get_or_init(|| {
            let edges = self.nodes.iter().flat_map(|node| &node.edges).filter(|edge| edge.kind == EdgeKind::Data);
            let to_literals = edges.filter(|edge| matches!(self[edge.to].kind, NodeKind::String | NodeKind::Unnamed));
            let mut literals: Vec<_> = to_literals.filter_map(|edge| Some((edge.line?, edge.to))).collect();
            literals.sort_by_key(|(line, _)| (line.file, line.number));
            literals
        })
    }

    pub fn with_calls(&self, calls: &Calls) -> View<'_> {
        let mut known = lock(&self.answers.listed);
        let listed = known.take().filter(|listed| listed.calls == *calls).unwrap_or_else(|| {
            let changed = self.ids().filter_map(|id| Some((id, self.with_listed_targets(&self[id], calls)?))).collect();
            let (depths, users, distances) = Default::default();
            Arc::new(Listed { calls: calls.clone(), changed, depths, users, distances })
        });
        *known = Some(listed.clone());
        View { graph: self, listed }
    }

    /// `None` if `calls` says nothing of it.
    fn with_listed_targets(&self, node: &Node, calls: &Calls) -> Option<Node> {
        let targets_of = |gap: &Gap| match gap.kind {
            // Unless it is in an inlined copy, any alias of the function will do.
            GapKind::PointerCall | GapKind::SystemCall if node.names.contains(&gap.function) => {
                calls.get(&gap.function).or_else(|| node.names.iter().find_map(|name| calls.get(name)))
            }
            GapKind::PointerCall | GapKind::SystemCall => calls.get(&gap.function),
            _ => None,
        };
        node.gaps.iter().find_map(targets_of)?;
        let mut changed = Node { gaps: Vec::new(), ..node.clone() };
        let mut gaps = Vec::new();
        for gap in &node.gaps {
            let functions =
                distinct(std::iter::once(&gap.function).chain(gap.sharers.iter().map(|(_, function)| function)));
            gaps.extend(functions.into_iter().map(|function| Gap { function: function.clone(), ..gap.clone() }));
        }
        for gap in &gaps {
            let Some(targets) = targets_of(gap) else {
                changed.gaps.push(gap.clone());
                continue;
            };
            let kind = if gap.kind == GapKind::PointerCall { EdgeKind::Call } else { EdgeKind::Data };
            let edge = |to| Edge { line: gap.line, depth: gap.depth, ..Edge::new(to, kind, gap.at) };
            changed.edges.extend(gap.also.iter().copied().map(edge));
            for target in targets {
                let entries = self.entries_named(target);
                if entries.is_empty() {
                    changed.gaps.push(Gap { kind: GapKind::MissingTarget(target.clone()), ..gap.clone() });
                }

                changed.edges.extend(entries.into_iter().map(edge));
            }
        }
        changed.edges.sort_by_key(|edge| edge.at);
        Some(changed)
    }
}

impl std::ops::Index<NodeId> for View<'_> {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        self.listed.changed.get(&id).unwrap_or(&self.graph[id])
    }
}
