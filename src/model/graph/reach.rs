//! What a function uses, and whether any of that lies where it must not.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, EdgeKind, Function, Gap, GapKind, Node, NodeId, NodeKind, View};
use crate::model::{Name, SectionId, overlaps};
use crate::support::interrupt::lock;

/// The answers for this many bans are kept, since claims and rules repeat a few.
const KEPT_BANS: usize = 16;

/// Where nothing may lie, and the names that are neither judged nor followed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ban {
    pub regions: Vec<Range<u64>>,
    pub sections: Vec<SectionId>,
    pub except: Vec<Name>,
}

/// A way through the graph.
#[derive(Clone, Debug)]
pub struct Chain {
    pub start: NodeId,
    /// `start` is not the function asked about, but one that it was inlined into.
    pub is_inlined: bool,
    pub edges: Vec<Edge>,
}

pub enum Reach {
    Clear,
    /// The shortest chain to something that is banned.
    Breaks(Chain),
    /// A chain to a gap, or else one with a `Maybe` edge to something that is banned.
    Unknown(Chain, Option<Gap>),
    /// It exists only inlined, and the function around this copy is not clear.
    Entangled(NodeId),
}

/// Everything that one function is known to use.
#[derive(Default)]
pub struct Reached {
    /// Nearest first, each with the node that uses it.
    pub uses: Vec<(NodeId, Edge)>,
    /// What it may use besides, each with the code that may.
    pub doubts: Vec<(NodeId, Edge)>,
    pub gaps: Vec<Gap>,
}

/// How far a node is from something bad, and the index of the edge that leads there.
type Route = Option<(u32, Option<u32>)>;

pub(super) struct Distances {
    is_excepted: Vec<bool>,
    /// For each host, the inlined copies of excepted functions.
    excepted_code: FxHashMap<NodeId, Vec<Range<u64>>>,
    /// An excepted function was inlined, perhaps leaving no trace in the debug information.
    excepts_inlined_code: bool,
    /// To what is banned, by sure edges.
    to_breach: Vec<Route>,
    /// To that or to a gap, by any edges.
    to_doubt: Vec<Route>,
}

impl Ban {
    fn covers(&self, section: Option<SectionId>, addresses: &Range<u64>) -> bool {
        section.is_some_and(|section| self.sections.contains(&section))
            || self.regions.iter().any(|region| overlaps(region, addresses))
    }
}

impl Chain {
    pub fn end(&self) -> NodeId {
        self.edges.last().map_or(self.start, |edge| edge.to)
    }
}

impl Distances {
    fn counts(&self, id: NodeId, at: u64) -> bool {
        self.excepted_code.get(&id).is_none_or(|copies| !copies.iter().any(|copy| copy.contains(&at)))
    }

    /// Debug information may give an inlined function's instructions to the code around it, whose line then does not
    /// name what they use.
    fn may_be_excepted(&self, id: NodeId, node: &Node, edge: &Edge) -> bool {
        let has_same_use = |copy: &Range<u64>| node.edges_in(copy).iter().any(|own| own.to == edge.to);
        let is_in_a_copy = || self.excepted_code.get(&id).is_some_and(|copies| copies.iter().any(has_same_use));
        edge.is_unwritten && (self.excepts_inlined_code && !edge.runs() || is_in_a_copy())
    }

    fn gaps<'a>(&self, id: NodeId, node: &'a Node) -> impl Iterator<Item = &'a Gap> {
        node.gaps.iter().filter(move |gap| gap.kind != GapKind::UnboundedStack && self.counts(id, gap.at))
    }
}

impl View<'_> {
    fn users(&self) -> &[Vec<(NodeId, u32)>] {
        self.listed.users.get_or_init(|| {
            let mut users = vec![Vec::new(); self.graph.nodes.len()];
            for id in self.graph.ids() {
                for (index, edge) in (0..).zip(&self[id].edges) {
                    users[edge.to.index()].push((id, index));
                }
            }
            users
        })
    }

    fn distances(&self, ban: &Ban) -> Arc<Distances> {
        let mut kept = lock(&self.listed.distances);
        if let Some((_, distances)) = kept.iter().find(|(known, _)| known == ban) {
            return distances.clone();
        }
        if kept.len() == KEPT_BANS {
            kept.remove(0);
        }
        let distances = Arc::new(self.measure(ban));
        kept.push((ban.clone(), distances.clone()));
        distances
    }

    fn measure(&self, ban: &Ban) -> Distances {
        let except: FxHashSet<&Name> = ban.except.iter().collect();
        let is_excepted =
            self.graph.nodes.iter().map(|node| node.names.iter().any(|name| except.contains(name))).collect();
        let mut excepted_code = FxHashMap::<NodeId, Vec<Range<u64>>>::default();
        for function in ban.except.iter().flat_map(|name| self.graph.functions_named(name)) {
            for copy in &function.copies {
                excepted_code.entry(copy.host).or_default().push(copy.addresses.clone());
            }
        }
        let has_no_node = |name: &Name| self.graph.nodes.iter().all(|node| !node.names.contains(name));
        let excepts_inlined_code = !excepted_code.is_empty() || ban.except.iter().any(has_no_node);
        let distances =
            Distances { is_excepted, excepted_code, excepts_inlined_code, to_breach: vec![], to_doubt: vec![] };
        let is_banned = |node: &Node| ban.covers(node.section, &node.footprint());
        let is_breach = |id: NodeId| match &self[id] {
            group @ Node { kind: NodeKind::Group, .. } => group
                .edges
                .iter()
                .all(|member| is_banned(&self[member.to]) && !distances.is_excepted[member.to.index()]),
            node => is_banned(node),
        };
        let is_doubt = |id: NodeId| {
            self[id].kind != NodeKind::Group && is_banned(&self[id]) || distances.gaps(id, &self[id]).next().is_some()
        };
        let to_breach = self.search_back(&distances, is_breach, EdgeKind::Data);
        let to_doubt = self.search_back(&distances, is_doubt, EdgeKind::Maybe);
        Distances { to_breach, to_doubt, ..distances }
    }

    /// One breadth-first search from all the goals, against the edges that are at least as sure as `least_sure`.
    fn search_back(&self, distances: &Distances, is_goal: impl Fn(NodeId) -> bool, least_sure: EdgeKind) -> Vec<Route> {
        let mut routes: Vec<Route> = vec![None; self.graph.nodes.len()];
        let goals = self.graph.ids().filter(|&id| !distances.is_excepted[id.index()] && is_goal(id));
        let mut queue: VecDeque<(NodeId, u32)> = goals.map(|id| (id, 0)).collect();
        queue.iter().for_each(|(id, _)| routes[id.index()] = Some((0, None)));
        while let Some((id, distance)) = queue.pop_front() {
            for &(user, index) in &self.users()[id.index()] {
                let edge = &self[user].edges[index as usize];
                let is_open = routes[user.index()].is_none() && !distances.is_excepted[user.index()];
                let is_sure_enough = least_sure == EdgeKind::Maybe
                    || edge.kind <= least_sure && !distances.may_be_excepted(user, &self[user], edge);
                if is_open && is_sure_enough && distances.counts(user, edge.at) {
                    routes[user.index()] = Some((distance + 1, Some(index)));
                    queue.push_back((user, distance + 1));
                }
            }
        }
        routes
    }

    /// The shortest chain from any of a function's code along these routes.
    fn shortest(
        &self,
        function: &Function,
        distances: &Distances,
        routes: &[Route],
        least_sure: EdgeKind,
    ) -> Option<Chain> {
        let bodies = function.bodies.iter().filter_map(|&body| Some((routes[body.index()]?.0, body, None)));
        let copies = function.copies.iter().flat_map(|copy| {
            let edges = self[copy.host].edges_in(&copy.addresses).iter();
            let edges = edges.filter(|edge| edge.kind <= least_sure && distances.counts(copy.host, edge.at));
            edges.filter_map(|edge| Some((routes[edge.to.index()]?.0 + 1, copy.host, Some(*edge))))
        });
        let (_, start, first) = bodies.chain(copies).min_by_key(|(distance, ..)| *distance)?;
        let mut chain = Chain { start, is_inlined: first.is_some(), edges: first.into_iter().collect() };
        while let Some((_, Some(index))) = routes[chain.end().index()] {
            chain.edges.push(self[chain.end()].edges[index as usize]);
        }
        Some(chain)
    }

    pub fn reach(&self, function: &Function, ban: &Ban) -> Reach {
        if ban.except.contains(&function.name) {
            return Reach::Clear;
        }
        let distances = self.distances(ban);
        let in_host = |host| Chain { start: host, is_inlined: true, edges: Vec::new() };
        if let Some(copy) = function.copies.iter().find(|copy| ban.covers(self[copy.host].section, &copy.addresses)) {
            return Reach::Breaks(in_host(copy.host));
        }
        if let Some(chain) = self.shortest(function, &distances, &distances.to_breach, EdgeKind::Data) {
            return Reach::Breaks(chain);
        }
        for copy in &function.copies {
            if let Some(gap) = distances.gaps(copy.host, &self[copy.host]).find(|gap| copy.addresses.contains(&gap.at))
            {
                return Reach::Unknown(in_host(copy.host), Some(gap.clone()));
            }
        }
        if let Some(chain) = self.shortest(function, &distances, &distances.to_doubt, EdgeKind::Maybe) {
            let end = &self[chain.end()];
            let gap = distances.gaps(chain.end(), end).next().filter(|_| !ban.covers(end.section, &end.footprint()));
            return Reach::Unknown(chain, gap.cloned());
        }
        // The optimiser shares instructions between a copy and its host, and gives each to only one of them.
        let is_unclear =
            |host: &NodeId| distances.to_doubt[host.index()].is_some() || distances.is_excepted[host.index()];
        let entangled = function.copies.iter().map(|copy| copy.host).find(is_unclear);
        entangled.filter(|_| function.is_only_inlined(self.graph)).map_or(Reach::Clear, Reach::Entangled)
    }

    pub fn reached(&self, function: &Function) -> Reached {
        let mut reached = Reached::default();
        let mut seen: FxHashSet<NodeId> = function.bodies.iter().copied().collect();
        let mut queue: VecDeque<(NodeId, Option<&Range<u64>>)> =
            function.bodies.iter().map(|&body| (body, None)).collect();
        queue.extend(function.copies.iter().map(|copy| (copy.host, Some(&copy.addresses))));
        while let Some((id, part)) = queue.pop_front() {
            let node = &self[id];
            for edge in part.map_or(&node.edges[..], |part| node.edges_in(part)) {
                if edge.kind == EdgeKind::Maybe {
                    let is_telling = node.kind.is_code() && self[edge.to].kind != NodeKind::Group;
                    reached.doubts.extend(is_telling.then_some((id, *edge)));
                } else if seen.insert(edge.to) {
                    reached.uses.push((id, *edge));
                    queue.push_back((edge.to, None));
                }
            }
            let gaps = node.gaps.iter().filter(|gap| part.is_none_or(|part| part.contains(&gap.at)));
            reached.gaps.extend(gaps.filter(|gap| gap.kind != GapKind::UnboundedStack).cloned());
        }
        reached.doubts.retain(|(_, edge)| seen.insert(edge.to));
        reached
    }
}
