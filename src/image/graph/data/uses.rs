//! The edges from a function to data, from what its instructions do with addresses.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Data, Key};
use crate::image::graph::effects::{Manner, Use};
use crate::image::graph::memory::{Location, holder};
use crate::image::graph::relocations::{RelocationId, Role, Target};
use crate::image::graph::state::{LOWEST_LIKELY_ADDRESS, Precision};
use crate::model::{EdgeKind, NodeId, NodeKind, SectionId};

/// An access below this may be through a null pointer, on a path that the compiler has left in and no run takes.
const LOWEST_SURE_ADDRESS: u64 = 0x1000;

impl Data<'_> {
    pub(super) fn add_uses(&mut self, user: NodeId, uses: &[Use]) {
        let (relocations, node) = (&self.program.relocations, &self.nodes[user.index()]);
        let Some(section) = node.section else { return };
        let extent = self.program.memory.extent((section, node.addresses.start)).addresses;
        // The run-time library computes with large numbers, none of which is an address.
        let is_arithmetic = node.names.iter().any(|name| name.starts_with("__aeabi_"));
        let is_whole = extent.start == node.addresses.start;
        let is_base = |used: &&Use| used.manner == Manner::Base && used.address.precision != Precision::Doubtful;
        let bases: FxHashSet<u64> = uses.iter().filter(is_base).map(|used| used.address.number).collect();
        let mut made: Vec<(RelocationId, u64, u64)> = Vec::new();
        for used in uses.iter().filter(|used| used.manner == Manner::Made) {
            made.extend(used.address.origin.map(|origin| (origin, used.at, used.address.number)));
        }
        made.sort_unstable();
        let mut seen: FxHashSet<RelocationId> = FxHashSet::default();
        for used in uses {
            let (address, is_sure) = (used.address.number, used.address.precision != Precision::Doubtful);
            let Some(origin) = used.address.origin else {
                if used.manner == Manner::Accessed || used.address.is_plain() && !is_arithmetic {
                    self.add_plain_access(user, section, used);
                }
                continue;
            };
            let earlier = &made[..made.partition_point(|maker| (maker.0, maker.1) <= (origin, used.at))];
            let maker = earlier.last().filter(|maker| maker.0 == origin);
            match (relocations[origin].target, used.manner) {
                (Target::Within(own), _) if own == section && extent.contains(&address) => {}
                (Target::Within(_), Manner::Made) => continue,
                (Target::Within(_), Manner::Base) => {}
                (Target::Within(own), Manner::Accessed) => {
                    self.add_access(user, own, used);
                    // Of an inlined function, debug information may keep only the instruction that makes the address.
                    if let Some(&(_, at, _)) = maker {
                        let to = self.piece((own, address));
                        self.link(user, to, EdgeKind::Maybe, at);
                    }
                }
                (Target::Within(own), manner) => {
                    // An anchor that is left in a register at a call is as a rule no argument.
                    let may_be_anchor = manner == Manner::Left
                        && bases.contains(&address)
                        && holder(&self.program.memory.variables, (own, address))
                            .is_some_and(|symbol| !self.is_named(symbol));
                    // The line that means an address is the one that made it, and not that of the next call.

                    let at = maker.filter(|maker| maker.2 == address).map_or(used.at, |maker| maker.1);
                    self.add_address(
                        user,
                        (own, address),
                        if is_sure && !may_be_anchor { EdgeKind::Data } else { EdgeKind::Maybe },
                        at,
                    );
                }
                (Target::Function, Manner::Accessed) if is_sure => self.add_plain_access(user, section, used),
                (target, Manner::Made | Manner::Accessed | Manner::Published) if is_sure => {
                    if let Some((to, kind)) = self.named(target) {
                        self.link(user, to, kind, used.at);
                    }
                }
                _ => continue,
            }
            seen.insert(origin);
        }
        let first_made = |id| made.get(made.partition_point(|maker| maker.0 < id)).filter(|maker| maker.0 == id);
        let mut rest: Vec<(RelocationId, u64, Option<u64>)> =
            made.iter().map(|&(id, at, value)| (id, at, Some(value))).collect();
        if is_whole {
            let unmade = relocations.within(section, &extent).filter(|&id| first_made(id).is_none());
            rest.extend(unmade.map(|id| (id, relocations[id].at.1, relocations[id].value)));
        }
        self.add_unseen(user, rest, &seen, &extent);
    }

    /// Whatever the instructions were taken to do, a function uses every section that its relocations name.
    /// `own` has each relocation, the instruction or word that makes its address, and that address.
    fn add_unseen(
        &mut self,
        user: NodeId,
        own: Vec<(RelocationId, u64, Option<u64>)>,
        seen: &FxHashSet<RelocationId>,
        extent: &Range<u64>,
    ) {
        let edges = self.nodes[user.index()].edges.iter().filter(|edge| edge.kind == EdgeKind::Data);
        let reached: FxHashSet<SectionId> = edges.filter_map(|edge| self.nodes[edge.to.index()].section).collect();
        for (id, at, value) in own {
            let relocation = &self.program.relocations[id];
            match (relocation.target, value) {
                (Target::Function, _) => {}
                (Target::Within(section), _) if seen.contains(&id) && reached.contains(&section) => {}
                (Target::Within(section), Some(address))
                    if section == relocation.at.0 && (extent.start..=extent.end).contains(&(address & !1)) => {}
                (Target::Within(section), Some(address)) => {
                    self.add_address(user, (section, address), EdgeKind::Data, at)
                }

                (Target::Within(_), None) => self.add_gap(user, at),
                _ if seen.contains(&id) => {}
                (target, _) => {
                    if let Some((to, kind)) = self.named(target) {
                        self.link(user, to, kind, at);
                    }
                    if relocation.role == Role::Other {
                        self.add_gap(user, at);
                    }
                }
            }
        }
    }

    /// A load or a store at a number, as of a peripheral, or by way of RISC-V's global pointer. A large
    /// number that is indexed or handed on may be an address.
    fn add_plain_access(&mut self, user: NodeId, section: SectionId, used: &Use) {
        let address = used.address.number;
        let is_direct = used.address.precision == Precision::Exact && used.manner == Manner::Accessed;
        if !is_direct && address < LOWEST_LIKELY_ADDRESS {
            return;
        }
        let is_exact = is_direct && address >= LOWEST_SURE_ADDRESS;
        let kind = if is_exact { EdgeKind::Data } else { EdgeKind::Maybe };
        let sections = self.program.memory.sections_at(address, section);
        for &section in &sections {
            let to = match is_exact {
                true => self.piece((section, address)),
                false => self.number(Some(section), address),
            };
            self.link(user, to, if sections.len() == 1 { kind } else { EdgeKind::Maybe }, used.at);
        }
        if sections.is_empty() {
            let to = self.number(None, address);
            self.link(user, to, kind, used.at);
        }
    }

    fn add_access(&mut self, user: NodeId, section: SectionId, used: &Use) {
        let at = (section, used.address.number);
        let kind = if used.address.precision == Precision::Doubtful { EdgeKind::Maybe } else { EdgeKind::Data };
        if used.address.precision == Precision::Exact {
            let to = self.piece(at);
            return self.link(user, to, kind, used.at);
        }
        // An array's first element lies in its first half. From further on, an index may lead to the next variable.
        let is_in_section = self.clamp(at) == at;
        let is_plain = match holder(&self.program.memory.variables, at) {
            Some(symbol) => at.1 - symbol.address < symbol.size.div_ceil(2),
            // Padding before an array is shorter than a word.
            None => is_in_section && self.end_of_gap(at) - at.1 >= 4,
        };
        self.add_inexact(user, at, kind, used.at, is_plain);
    }

    fn add_address(&mut self, user: NodeId, target: Location, kind: EdgeKind, at: u64) {
        // To hold a function's address is not to run it.
        if !self.is_code((target.0, target.1 & !1)) {
            self.add_inexact(user, target, kind, at, true);
        }
    }

    /// An address from which an unknown distance may be gone, in either direction. If it `is_plain`, it most likely
    /// means what lies there.
    fn add_inexact(&mut self, user: NodeId, target: Location, kind: EdgeKind, at: u64, is_plain: bool) {
        let (likely, variables) = (self.piece(target), &self.program.memory.variables);
        let Some(members) = self.neighbours_at(target) else { return self.link(user, likely, kind, at) };
        let mut indices = Vec::new();
        for namesakes in &self.named {
            let before = |end: usize| namesakes.partition_point(|index| *index < end);
            indices.extend_from_slice(&namesakes[before(members.start)..before(members.end)]);
        }
        indices.sort_unstable();
        let named: Vec<NodeId> = indices.into_iter().map(|index| self.variable(variables[index])).collect();
        let is_variable = self.nodes[likely.index()].kind == NodeKind::Variable;
        for &other in &named {
            self.link(user, other, EdgeKind::Maybe, at);
        }
        let is_confirmed = named.contains(&likely);
        let is_meant =
            if is_variable && !named.is_empty() { is_confirmed && (is_plain || named.len() == 1) } else { is_plain };
        if !is_meant && kind == EdgeKind::Data {
            let any = self.group(Key::AnyOf(members.clone()), &members);
            self.link(user, any, kind, at);
            return self.link(user, likely, EdgeKind::Maybe, at);
        }
        self.link(user, likely, kind, at);
        if is_confirmed || self.nodes[likely.index()].kind == NodeKind::String {
            return;
        }
        let unused = self.group(Key::UnusedOf(members.clone()), &members);
        self.link(user, unused, EdgeKind::Maybe, at);
        if is_variable
            && kind == EdgeKind::Data
            && self.constancy((target.0, self.nodes[likely.index()].addresses.start)) == Some(EdgeKind::Data)
            && self.blurred.insert(likely)
        {
            let any = self.group(Key::AnyOf(members.clone()), &members);
            self.link(likely, any, EdgeKind::Maybe, target.1);
        }
    }
}
