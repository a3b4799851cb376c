//! The most stack that a function and its callees can take.

use super::{Edge, Function, Gap, GapKind, NodeId, View};

/// The answer for one function.
#[derive(Clone, Debug)]
pub struct Depth {
    /// What it is known to take on its deepest path.
    pub bytes: u64,
    /// The most that it can take, or why that is unknown. For an inlined function this may be more than `bytes`.
    pub bound: Result<u64, Unbounded>,
    /// Where the deepest path starts.
    start: Option<(NodeId, Option<Edge>)>,
}

#[derive(Clone, Debug)]
pub enum Unbounded {
    Gap(Box<Gap>),
    /// This call from this node closes a cycle.
    Recursion(NodeId, Edge),
}

/// A function on the deepest path.
pub struct Step {
    pub node: NodeId,
    /// Its share of the depth.
    pub bytes: u64,
    /// The call that leads on.
    pub call: Option<Edge>,
}

#[derive(Clone, Copy)]
enum Cause {
    Gap(u32),
    Cycle(u32),
}

#[derive(Clone, Copy, Default)]
struct Known {
    bytes: u64,
    /// The index of the edge that the deepest path takes.
    deepest: Option<u32>,
    unbounded: Option<(NodeId, Cause)>,
}

/// For each node.
pub(super) struct Depths(Vec<Known>);

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Open,
    Done,
}

impl View<'_> {
    /// One depth-first search, with its own stack. Whatever reaches an open node reaches a cycle.
    fn depths(&self) -> &[Known] {
        let search = || {
            let mut known = vec![Known::default(); self.graph.nodes.len()];
            let mut visits = vec![Visit::NotYet; known.len()];
            let mut path: Vec<(NodeId, usize)> = Vec::new();
            for root in self.graph.ids() {
                path.extend((visits[root.index()] == Visit::NotYet).then_some((root, 0)));
                while let Some((id, index)) = path.pop() {
                    if visits[id.index()] == Visit::NotYet {
                        visits[id.index()] = Visit::Open;
                        known[id.index()] = self.own_depth(id);
                    }
                    let Some(edge) = self[id].edges.get(index) else {
                        visits[id.index()] = Visit::Done;
                        continue;
                    };
                    let (callee, own) = (known[edge.to.index()], &mut known[id.index()]);
                    match visits[edge.to.index()] {
                        _ if !edge.runs() => {}
                        Visit::NotYet => {
                            path.extend([(id, index), (edge.to, 0)]);
                            continue;
                        }
                        Visit::Open => own.unbounded = own.unbounded.or(Some((id, Cause::Cycle(index as u32)))),
                        Visit::Done => {
                            own.unbounded = own.unbounded.or(callee.unbounded);
                            if callee.bytes.saturating_add_signed(edge.depth) > own.bytes {
                                (own.bytes, own.deepest) =
                                    (callee.bytes.saturating_add_signed(edge.depth), Some(index as u32));
                            }
                        }
                    }
                    path.push((id, index + 1));
                }
            }
            Depths(known)
        };
        &self.listed.depths.get_or_init(search).0
    }

    fn own_depth(&self, id: NodeId) -> Known {
        let matters = |gap: &Gap| !matches!(gap.kind, GapKind::SystemCall | GapKind::Relocation);
        let unbounded = self[id].gaps.iter().position(matters).map(|index| (id, Cause::Gap(index as u32)));
        Known { bytes: self[id].frame, deepest: None, unbounded }
    }

    fn bound(&self, id: NodeId) -> Result<u64, Unbounded> {
        match self.depths()[id.index()] {
            Known { bytes, unbounded: None, .. } => Ok(bytes),
            Known { unbounded: Some((at, Cause::Gap(index))), .. } => {
                Err(Unbounded::Gap(self[at].gaps[index as usize].clone().into()))
            }
            Known { unbounded: Some((at, Cause::Cycle(index))), .. } => {
                Err(Unbounded::Recursion(at, self[at].edges[index as usize]))
            }
        }
    }

    fn deepest_call(&self, id: NodeId) -> Option<Edge> {
        self.depths()[id.index()].deepest.map(|index| self[id].edges[index as usize])
    }

    /// An inlined copy has no frame of its own. It takes at least what it calls, and at most what its host takes.
    pub fn depth(&self, function: &Function) -> Depth {
        let copies = if function.is_only_inlined(self.graph) { &function.copies[..] } else { &[] };
        let calls = copies.iter().flat_map(|copy| self[copy.host].edges_in(&copy.addresses)).filter(|edge| edge.runs());
        let starts = function.bodies.iter().copied().chain(calls.map(|call| call.to));
        let deepest = starts.max_by_key(|id| self.depths()[id.index()].bytes);
        let mut all = function.bodies.iter().copied().chain(copies.iter().map(|copy| copy.host));
        Depth {
            bytes: deepest.map_or(0, |id| self.depths()[id.index()].bytes),
            bound: all.try_fold(0, |most, id| Ok(self.bound(id)?.max(most))),
            start: deepest.map(|id| (id, self.deepest_call(id))),
        }
    }

    pub fn deepest_path(&self, depth: &Depth) -> Vec<Step> {
        let next = |(_, call): &(NodeId, Option<Edge>)| call.map(|call| (call.to, self.deepest_call(call.to)));
        let step = |(node, call): (NodeId, Option<Edge>)| Step {
            node,
            bytes: call.map_or(self[node].frame, |call| call.depth.max(0) as u64),
            call,
        };
        std::iter::successors(depth.start, next).map(step).collect()
    }
}
