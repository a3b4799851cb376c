//! The nodes for code: one for each address at which it is entered.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Program;
use super::decoder::Decoder;
use super::effects::{Manner, Use};
use super::memory::{Content, Extent, Location, is_veneer, location_of, starting_at};
use super::sources::{Identity, Instance};
use super::walk::{Walked, walk};
use crate::image::base_of;
use crate::model::{Edge, EdgeKind, Function, Gap, GapKind, InlinedCopy, Name, Node, NodeId, NodeKind, SectionId};

/// Code is walked once for each entry point, and real code has few. Past this many times its size, it is not.
const MOST_WALKS: u64 = 8;
const LEAST_BYTES_WALKED: u64 = 1 << 20;
/// Each thread decodes anew what another has, so it needs this many functions to be worth it.
const LEAST_FOR_A_THREAD: usize = 200;

pub struct Code<'a> {
    program: &'a Program<'a>,
    pub nodes: Vec<Node>,
    /// By where it is entered.
    pub entries: FxHashMap<Location, NodeId>,
    /// For each node that was walked, the addresses that it uses.
    pub uses: Vec<(NodeId, Vec<Use>)>,
    helpers: FxHashMap<Location, NodeId>,
    outside: FxHashMap<u64, NodeId>,
    pending: Vec<Location>,
}

impl<'a> Code<'a> {
    pub fn read(program: &'a Program<'a>) -> Result<Self> {
        let (entries, helpers, outside) = Default::default();
        let mut code = Self { program, nodes: vec![], entries, uses: vec![], helpers, outside, pending: vec![] };
        for symbol in &program.memory.functions {
            code.entry(location_of(symbol));
        }
        // Assembly often leaves out the `.type` that makes a label a function.
        for label in program.memory.labels.iter().filter(|label| label.group.is_none()) {
            let at = location_of(label);
            let is_code =
                program.memory.run_at(at.0, at.1).0 == Content::Code && program.memory.addresses(at.0).contains(&at.1);
            if is_code && !program.memory.extent(at).is_sized {
                code.entry(at);
            }
        }
        let bytes: usize = program.memory.image.contents.iter().map(|bytes| bytes.len()).sum();
        let mut budget = LEAST_BYTES_WALKED + MOST_WALKS * bytes as u64;
        while !code.pending.is_empty() {
            let mut entries = Vec::new();
            for entry in std::mem::take(&mut code.pending) {
                let extent = program.memory.extent(entry);
                budget = budget.saturating_sub(extent.addresses.end.saturating_sub(extent.addresses.start));
                match budget {
                    0 => code.add(entry, Walked::only(entry.1, GapKind::TooIntricate)),
                    _ => entries.push((entry, extent)),
                }
            }
            let share = entries.len().div_ceil(rayon::current_num_threads()).max(LEAST_FOR_A_THREAD);
            let walk_all = |entries: &[(Location, Extent)]| -> Result<Vec<Walked>> {
                let mut decoder = Decoder::new(program.set)?;
                Ok(entries.iter().map(|(entry, extent)| walk(program, &mut decoder, *entry, extent)).collect())
            };
            let walked: Vec<Vec<Walked>> = entries.par_chunks(share).map(walk_all).collect::<Result<_>>()?;
            for ((entry, _), walked) in entries.iter().zip(walked.into_iter().flatten()) {
                code.add(*entry, walked);
            }
        }
        Ok(code)
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId::new(self.nodes.len() - 1)
    }

    fn node_at(&self, at: Location) -> Node {
        let memory = &self.program.memory;
        let extent = memory.extent(at);
        let own = starting_at(&memory.functions, at).iter().rev().chain(starting_at(&memory.labels, at));
        let mut names: Vec<Name> = own.chain(&extent.symbol).map(|symbol| symbol.name.into()).collect();
        names.dedup();
        let name = names.first().cloned().unwrap_or_else(|| format!("the code at {:#x}", at.1).into());
        let kind = if is_veneer(&name) { NodeKind::Veneer } else { NodeKind::Function };
        names.extend(names.clone().iter().filter(|name| name.contains('.')).map(|name| base_of(name).into()));
        Node { names, ..Node::new(name, kind, Some(at.0), at.1..extent.addresses.end.max(at.1)) }
    }

    fn entry(&mut self, at: Location) -> NodeId {
        if let Some(&known) = self.entries.get(&at) {
            return known;
        }
        let id = self.push(self.node_at(at));
        self.entries.insert(at, id);
        self.pending.push(at);
        id
    }

    fn helper(&mut self, at: Location) -> NodeId {
        if let Some(&known) = self.helpers.get(&at) {
            return known;
        }
        let id = self.push(Node { kind: NodeKind::Helper, ..self.node_at(at) });
        self.helpers.insert(at, id);
        id
    }

    /// Code that the image does not hold, as in a boot ROM.
    fn outside(&mut self, address: u64) -> NodeId {
        if let Some(&known) = self.outside.get(&address) {
            return known;
        }
        let name = Name::from(format!("the code at {address:#x}"));
        let mut node = Node::new(name.clone(), NodeKind::Function, None, address..address);
        node.gaps.push(Gap {
            kind: GapKind::NotInImage,
            at: address,
            depth: 0,
            function: name,
            line: None,
            also: Vec::new(),
            sharers: Vec::new(),
        });
        let id = self.push(node);
        self.outside.insert(address, id);
        id
    }

    fn callee(&mut self, target: u64, user: SectionId) -> Result<Option<NodeId>, GapKind> {
        match self.program.memory.sections_at(target, user)[..] {
            // A weak function that nothing defines is at 0, and is tested before it is called.
            _ if target == 0 && self.program.function_at(0, user).is_none() => Ok(None),
            [] => Ok(Some(self.outside(target))),
            [section] => Ok(Some(self.entry((section, target)))),
            _ => Err(GapKind::Overlay),
        }
    }

    fn add(&mut self, entry: Location, mut walked: Walked) {
        let id = self.entries[&entry];
        let mut edges = Vec::new();
        for transfer in walked.transfers {
            match self.callee(transfer.target, entry.0) {
                Ok(to) => edges
                    .extend(to.map(|to| Edge { depth: transfer.depth, ..Edge::new(to, transfer.kind, transfer.at) })),
                Err(gap) => walked.gaps.push((transfer.at, gap, transfer.depth)),
            }
        }
        for (at, helper) in walked.helpers {
            edges.push(Edge::new(self.helper(helper), EdgeKind::Call, at));
        }
        let mut held = Vec::new();
        for used in walked.notes.uses.iter().filter(|used| used.manner == Manner::Made && used.address.is_function) {
            if !walked.merged_calls.is_empty() {
                held.extend(self.callee(used.address.number & !1, entry.0).ok().flatten());
            }
        }
        let also = |at| if walked.merged_calls.contains(&at) { held.clone() } else { Vec::new() };
        let node = &mut self.nodes[id.index()];
        let function = Name::from(base_of(&node.name));
        let sharers = |at| {
            let first = walked.sharers.partition_point(|(call, _)| *call < at);
            walked.sharers[first..]
                .iter()
                .take_while(|(call, _)| *call == at)
                .map(|(_, from)| (*from, function.clone()))
                .collect()
        };
        let gap = |(at, kind, depth)| Gap {
            kind,
            at,
            depth,
            function: function.clone(),
            line: None,
            also: also(at),
            sharers: sharers(at),
        };
        (node.edges, node.gaps) = (edges, walked.gaps.into_iter().map(gap).collect());
        node.gaps.sort_by_key(|gap| gap.at);
        node.frame = walked.notes.deepest.max(0) as u64;
        self.uses.push((id, walked.notes.uses));
    }

    /// The node that starts a run of a body's code. Debug information puts discarded functions at address 0.
    fn body_at(&self, code: &std::ops::Range<u64>, name: &str) -> Option<NodeId> {
        let sections = SectionId::all()
            .zip(&self.program.memory.image.sections)
            .filter(|(_, own)| own.addresses.contains(&code.start));
        let nodes: Vec<NodeId> =
            sections.filter_map(|(section, _)| self.entries.get(&(section, code.start)).copied()).collect();
        match nodes[..] {
            [only] if code.start != 0 => Some(only),
            _ => nodes.into_iter().find(|id| self.nodes[id.index()].names.iter().any(|own| own == name)),
        }
    }

    /// Sorted by name. Also gives each gap in an inlined copy to the function that was inlined.
    pub fn functions(&mut self, instances: Vec<Instance>) -> Vec<Function> {
        let mut functions: BTreeMap<Identity, (Vec<NodeId>, Vec<InlinedCopy>)> = BTreeMap::new();
        let mut bodies: Vec<Vec<NodeId>> = Vec::new();
        for Instance { function, code, host } in instances {
            let Some(host) = host else {
                let own: Vec<NodeId> = code.iter().filter_map(|code| self.body_at(code, &function.0)).collect();
                functions.entry(function).or_default().0.extend(&own);
                bodies.push(own);
                continue;
            };
            bodies.push(Vec::new());
            for addresses in code {
                let holds = |id: &&NodeId| self.nodes[id.index()].addresses.contains(&addresses.start);
                let Some(&host) = bodies[host].iter().find(holds) else { continue };
                let gaps = &mut self.nodes[host.index()].gaps;
                let first = gaps.partition_point(|gap| gap.at < addresses.start);
                for gap in gaps[first..].iter_mut().take_while(|gap| gap.at < addresses.end) {
                    gap.function = function.0.clone();
                }
                for (_, sharer) in
                    gaps.iter_mut().flat_map(|gap| &mut gap.sharers).filter(|(at, _)| addresses.contains(at))
                {
                    *sharer = function.0.clone();
                }
                functions.entry(function.clone()).or_default().1.push(InlinedCopy { host, addresses });
            }
        }
        let functions = functions.into_iter().filter(|(_, (bodies, copies))| !bodies.is_empty() || !copies.is_empty());
        functions.map(|((name, file, line), (bodies, copies))| Function { name, file, line, bodies, copies }).collect()
    }
}
