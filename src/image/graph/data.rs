//! The nodes for data: what the addresses in code lead to, and what constants point at.
//!
//! A relocation names a global variable, but for a static one it gives only a section and an address. That may be an
//! anchor from which several variables are reached, or lie outside its array, as for `table[i - 1]`. Where the
//! instructions do not settle which variable is meant, `Maybe` edges lead to the others. A variable that the source
//! names there is always among those.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use super::code::Code;
use super::effects::{Manner, Use};
use super::memory::{Content, Location, addresses_of, holder, location_of, source_name, split, starting_at};
use super::relocations::{RelocationId, Role, Target};
use super::state::{LOWEST_LIKELY_ADDRESS, Precision};
use super::text::Text;
use crate::image::Symbol;
use crate::model::{Edge, EdgeKind, Gap, GapKind, Name, Node, NodeId, NodeKind, Object, SectionId};

const LONGEST_QUOTE: usize = 24;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key<'a> {
    Piece(Location),
    Marker(&'a str, u64),
    Number(Option<SectionId>, u64),
    /// Any of these entries of [`super::memory::Memory::variables`].
    AnyOf(Range<usize>),
    /// Those of them that no code is seen to use. Since they exist, some inexact address must mean them.
    UnusedOf(Range<usize>),
}

struct Data<'a> {
    program: &'a Program<'a>,
    nodes: Vec<Node>,
    entries: FxHashMap<Location, NodeId>,
    known: FxHashMap<Key<'a>, NodeId>,
    /// The variables with debug information.
    declared: FxHashMap<Location, &'a Object>,
    /// Every address that something refers to, sorted. Data without a symbol is cut there.
    cuts: Vec<Location>,
    /// For each variable, those that may come from the same object file.
    neighbours: Vec<Range<usize>>,
    /// Constants whose pointers are yet to be followed, and how surely they are constant.
    pending: Vec<(NodeId, EdgeKind)>,
    /// The variables that have an edge to their neighbours.
    blurred: FxHashSet<NodeId>,
    /// The variables that the source of the current function names, sorted.
    named: Vec<usize>,
}

/// Adds the data to the nodes of the code.
pub fn add<'a>(
    program: &'a Program<'a>,
    code: Code,
    variables: impl Iterator<Item = &'a Object>,
    text: &Text,
) -> Vec<Node> {
    let declared = variables.filter_map(|variable| {
        let (section, addresses) = variable.storage.extent.as_ref()?;
        Some(((*section, addresses.start), variable))
    });
    let relocations = &program.relocations;
    let used = code.uses.iter().flat_map(|(_, uses)| uses).filter(|used| used.manner != Manner::Accessed);
    let used = used.filter_map(|used| Some((relocations[used.address.origin?].target, used.address.number)));
    let stored = relocations.all.iter().filter_map(|relocation| Some((relocation.target, relocation.value?)));
    let within = |(target, address)| if let Target::Within(section) = target { Some((section, address)) } else { None };
    let mut cuts: Vec<Location> = used.chain(stored).filter_map(within).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let mut data = Data {
        program,
        nodes: code.nodes,
        entries: code.entries,
        known: FxHashMap::default(),
        declared: declared.collect(),
        cuts,
        neighbours: neighbours(&program.memory.variables),
        pending: Vec::new(),
        blurred: FxHashSet::default(),
        named: Vec::new(),
    };
    if relocations.are_kept {
        for (user, uses) in &code.uses {
            let is_inexact = |used: &&Use| {
                let is_unnamed =
                    used.address.origin.is_some_and(|origin| matches!(relocations[origin].target, Target::Within(_)));
                is_unnamed && (used.manner != Manner::Accessed || used.address.precision != Precision::Exact)
            };
            data.named = text.variables_named(uses.iter().filter(is_inexact).map(|used| used.at));
            data.add_uses(*user, uses);
        }
        data.follow_pointers();
        data.fill_groups();
    }
    data.nodes
}

/// Only a local symbol says which file it is from, so a file's variables end at a local symbol of another.
fn neighbours(variables: &[&Symbol]) -> Vec<Range<usize>> {
    // How many variables before each one, in this order, may share its file.
    let reach = |order: &mut dyn Iterator<Item = &&Symbol>| {
        let (mut counts, mut section, mut file) = (Vec::new(), None, None);
        let (mut start, mut after_local) = (0, 0);
        for (index, symbol) in order.enumerate() {
            if section.replace(symbol.section) != Some(symbol.section) {
                (start, after_local, file) = (index, index, None);
            }
            if symbol.group.is_some() {
                if file != symbol.group {
                    start = after_local;
                }
                (file, after_local) = (symbol.group, index + 1);
            }
            counts.push(index - start);
        }
        counts
    };
    let (before, after) = (reach(&mut variables.iter()), reach(&mut variables.iter().rev()));
    (0..variables.len())
        .zip(before)
        .zip(after.into_iter().rev())
        .map(|((own, before), after)| own - before..own + after + 1)
        .collect()
}

impl<'a> Data<'a> {
    fn node(&mut self, key: Key<'a>, make: impl FnOnce(&mut Self, NodeId) -> Node) -> NodeId {
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let id = NodeId::new(self.nodes.len());
        self.known.insert(key, id);
        let node = make(self, id);
        self.nodes.push(node);
        id
    }

    fn link(&mut self, from: NodeId, to: NodeId, kind: EdgeKind, at: u64) {
        self.nodes[from.index()].edges.push(Edge::new(to, kind, at));
    }

    fn variable(&mut self, symbol: &Symbol) -> NodeId {
        let at = location_of(symbol);
        self.node(Key::Piece(at), |data, id| {
            let aliases = starting_at(&data.program.memory.variables, at);
            let symbol = aliases.last().copied().unwrap_or(symbol);
            let is_table = symbol.name.starts_with("CSWTCH.");
            let constancy = if is_table { Some(EdgeKind::Data) } else { data.constancy(at) };
            data.pending.extend(constancy.map(|kind| (id, kind)));
            let name = if is_table { symbol.name } else { source_name(symbol.name) };
            let names =
                aliases.iter().flat_map(|alias| [alias.name, source_name(alias.name)]).map(Name::from).collect();
            let name = if name.is_empty() { symbol.name } else { name };
            Node { names, ..Node::new(name.into(), NodeKind::Variable, Some(at.0), addresses_of(symbol)) }
        })
    }

    /// How surely a variable keeps its initial value. A `const` one may be in a writable section, to be copied to RAM.
    fn constancy(&self, at: Location) -> Option<EdgeKind> {
        match self.declared.get(&at).map(|variable| variable.ty.is_const) {
            _ if self.program.memory.image.section(at.0).is_read_only() => Some(EdgeKind::Data),
            Some(true) => Some(EdgeKind::Data),
            Some(false) => None,
            None => Some(EdgeKind::Maybe),
        }
    }

    fn is_named(&self, symbol: &Symbol) -> bool {
        let variables = &self.program.memory.variables;
        let first = self.named.partition_point(|&index| location_of(variables[index]) < location_of(symbol));
        self.named.get(first).is_some_and(|&index| location_of(variables[index]) == location_of(symbol))
    }

    /// Where the bytes without a symbol that start here end.
    fn end_of_gap(&self, at: Location) -> u64 {
        let memory = &self.program.memory;
        let next = split(&memory.variables, at).1.first().into_iter().chain(split(&memory.functions, at).1.first());
        next.map(|symbol| symbol.address).fold(memory.addresses(at.0).end, u64::min)
    }

    /// A string, a switch table, or another constant that the compiler made.
    fn unnamed(&mut self, at: Location) -> NodeId {
        self.node(Key::Piece(at), |data, id| {
            let (memory, gap_end) = (&data.program.memory, data.end_of_gap(at));
            let cut = data.cuts.get(data.cuts.partition_point(|cut| *cut <= at)).filter(|cut| cut.0 == at.0);
            let addresses = at.1..cut.map_or(gap_end, |cut| cut.1.min(gap_end)).max(at.1);
            let pointers = data.program.relocations.within(at.0, &addresses);
            if let Some(text) = text_of(memory.bytes(at.0, at.1..gap_end)).filter(|_| pointers.is_empty()) {
                return Node::new(quote(text), NodeKind::String, Some(at.0), at.1..at.1 + text.len() as u64 + 1);
            }
            data.pending.push((id, EdgeKind::Data));
            let first = pointers.map(|id| &data.program.relocations[id]).find(|pointer| pointer.at == at);
            let (name, kind) = match first.and_then(|pointer| Some((pointer.target, pointer.value?))) {
                Some((Target::Within(section), label)) if data.is_label((section, label & !1)) => {
                    ("a switch table".into(), NodeKind::SwitchTable)
                }
                _ => (format!("the data at {:#x}", at.1).into(), NodeKind::Unnamed),
            };
            Node::new(name, kind, Some(at.0), addresses)
        })
    }

    fn is_code(&self, at: Location) -> bool {
        let memory = &self.program.memory;
        holder(&memory.functions, at).is_some() && memory.run_at(at.0, at.1).0 != Content::Data
    }

    /// Whether it is an instruction inside a function.
    fn is_label(&self, at: Location) -> bool {
        self.is_code(at) && !self.program.memory.starts_function(at)
    }

    /// An address may lie just outside the section that its relocation names.
    fn clamp(&self, (section, address): Location) -> Location {
        let addresses = self.program.memory.addresses(section);
        (section, address.min(addresses.end.saturating_sub(1)).max(addresses.start))
    }

    fn piece(&mut self, at: Location) -> NodeId {
        let at = self.clamp(at);
        match holder(&self.program.memory.variables, at) {
            Some(symbol) => self.variable(symbol),
            None => self.unnamed(at),
        }
    }

    /// A marker such as `__init_array_start` may start a table, which ends at the next marker.
    fn marker(&mut self, name: &'a str, section: Option<SectionId>, address: u64) -> NodeId {
        self.node(Key::Marker(name, address), |data, id| {
            let memory = &data.program.memory;
            let section =
                section.filter(|&own| (memory.addresses(own).start..=memory.addresses(own).end).contains(&address));
            let mut end = address;
            if let Some(section) = section {
                let labels = split(&memory.labels, (section, address)).1;
                let next = labels.first().into_iter().chain(split(&memory.functions, (section, address)).1.first());
                end = next.map(|symbol| symbol.address).fold(memory.addresses(section).end, u64::min);
                if memory.image.section(section).is_read_only() && !data.is_code((section, address)) {
                    data.pending.push((id, EdgeKind::Maybe));
                }
            }
            Node { names: vec![name.into()], ..Node::new(name.into(), NodeKind::Marker, section, address..end) }
        })
    }

    /// What a relocation names, if it names a variable or a marker.
    fn named(&mut self, target: Target<'a>) -> Option<(NodeId, EdgeKind)> {
        match target {
            Target::Variable(at) => Some((self.piece(at), EdgeKind::Data)),
            Target::Marker { name, section, address } => {
                let kind =
                    if section.is_none() && address < LOWEST_LIKELY_ADDRESS { EdgeKind::Maybe } else { EdgeKind::Data };
                Some((self.marker(name, section, address), kind))
            }
            Target::Function | Target::Within(_) => None,
        }
    }

    fn add_uses(&mut self, user: NodeId, uses: &[Use]) {
        let (relocations, node) = (&self.program.relocations, &self.nodes[user.index()]);
        let Some(section) = node.section else { return };
        let extent = self.program.memory.extent((section, node.addresses.start)).addresses;
        let is_whole = extent.start == node.addresses.start;
        let bases: FxHashSet<u64> =
            uses.iter().filter(|used| used.manner == Manner::Base).map(|used| used.address.number).collect();
        let mut made: Vec<(RelocationId, u64, u64)> = Vec::new();
        for used in uses.iter().filter(|used| used.manner == Manner::Made) {
            made.extend(used.address.origin.map(|origin| (origin, used.at, used.address.number)));
        }
        made.sort_unstable();
        let origins = |manner| -> FxHashSet<RelocationId> {
            let sure =
                uses.iter().filter(|used| used.manner == manner && used.address.precision != Precision::Doubtful);
            sure.filter_map(|used| used.address.origin).collect()
        };
        let (accessed, left) = (origins(Manner::Accessed), origins(Manner::Left));
        let mut seen: FxHashSet<RelocationId> = FxHashSet::default();
        for used in uses {
            let (address, is_sure) = (used.address.number, used.address.precision != Precision::Doubtful);
            let Some(origin) = used.address.origin else {
                if used.manner == Manner::Accessed || used.address.is_plain() {
                    self.add_plain_access(user, section, used);
                }
                continue;
            };
            match (relocations[origin].target, used.manner) {
                (Target::Within(own), _) if own == section && extent.contains(&address) => {}
                (Target::Within(_), Manner::Made) => continue,
                (Target::Within(_), Manner::Base) => {}
                (Target::Within(own), Manner::Accessed) => self.add_access(user, own, used),
                (Target::Within(own), manner) => {
                    // An anchor that is left in a register at a call is as a rule no argument.
                    let may_be_anchor = manner == Manner::Left
                        && bases.contains(&address)
                        && holder(&self.program.memory.variables, (own, address))
                            .is_some_and(|symbol| !self.is_named(symbol));
                    // The line that means an address is the one that made it, and not that of the next call.
                    let maker = made[..made.partition_point(|maker| (maker.0, maker.1) <= (origin, used.at))].last();
                    let at =
                        maker.filter(|maker| (maker.0, maker.2) == (origin, address)).map_or(used.at, |maker| maker.1);
                    self.add_address(
                        user,
                        (own, address),
                        if is_sure && !may_be_anchor { EdgeKind::Data } else { EdgeKind::Maybe },
                        at,
                    );
                }
                (Target::Function, Manner::Accessed) if is_sure => self.add_plain_access(user, section, used),
                // The accesses tell which inlined function uses it. Where its address is made does not.
                (_, Manner::Made) if accessed.contains(&origin) && !left.contains(&origin) => continue,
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

    fn add_gap(&mut self, user: NodeId, at: u64) {
        let node = &mut self.nodes[user.index()];
        node.gaps.push(Gap {
            kind: GapKind::Relocation,
            at,
            depth: 0,
            function: node.name.clone(),
            line: None,
            also: Vec::new(),
            sharers: Vec::new(),
        });
    }

    /// A load or a store at a number, as of a peripheral, or by way of RISC-V's global pointer. A large
    /// number that is indexed or handed on may be an address.
    fn add_plain_access(&mut self, user: NodeId, section: SectionId, used: &Use) {
        let (address, is_exact) =
            (used.address.number, used.address.precision == Precision::Exact && used.manner == Manner::Accessed);
        if !is_exact && address < LOWEST_LIKELY_ADDRESS {
            return;
        }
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

    /// What lies at an address that is given as a number.
    fn number(&mut self, section: Option<SectionId>, address: u64) -> NodeId {
        let name = || format!("the address {address:#x}").into();
        self.node(Key::Number(section, address), |_, _| Node::new(name(), NodeKind::Number, section, address..address))
    }

    /// The variables around an address, of which it may mean any.
    fn neighbours_at(&self, at: Location) -> Option<Range<usize>> {
        let variables = &self.program.memory.variables;
        let next = variables.partition_point(|symbol| location_of(symbol) <= at);
        let is_near = |index: &usize| variables.get(*index).is_some_and(|symbol| symbol.section == at.0);
        let before = next.checked_sub(1).filter(is_near);
        let is_inside = before.is_some_and(|index| addresses_of(variables[index]).contains(&at.1));
        let after = Some(next).filter(|index| !is_inside && is_near(index));
        Some(self.neighbours[before.or(after)?].start..self.neighbours[after.or(before)?].end)
    }

    fn group(&mut self, key: Key<'a>, members: &Range<usize>) -> NodeId {
        self.node(key, |data, _| {
            let members = &data.program.memory.variables[members.clone()];
            let (first, last) = (members[0], members[members.len() - 1]);
            let name = match members.len() {
                1 => source_name(first.name).into(),
                _ => format!("one of the variables from {} to {}", source_name(first.name), source_name(last.name))
                    .into(),
            };
            Node::new(
                name,
                NodeKind::Group,
                Some(first.section),
                first.address..addresses_of(last).end.max(first.address),
            )
        })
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
        let before = |end: usize| self.named.partition_point(|index| *index < end);
        let indices = self.named[before(members.start)..before(members.end)].to_vec();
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

    fn follow_pointers(&mut self) {
        while let Some((id, certainty)) = self.pending.pop() {
            let node = &self.nodes[id.index()];
            let Some(section) = node.section else { continue };
            let (kind, addresses) = (node.kind, node.addresses.clone());
            for pointer in self.program.relocations.within(section, &addresses) {
                if let Some((to, kind)) = self.pointee(id, pointer) {
                    self.link(id, to, kind.max(certainty), self.program.relocations[pointer].at.1);
                }
            }
            if self.declared.get(&(section, addresses.start)).is_some_and(|variable| variable.holds_pointers()) {
                self.add_plain_pointers(id, section, addresses.clone(), certainty);
            }
            // A constant without a symbol may go on past an address that other code refers to.
            if kind == NodeKind::Unnamed
                && self.holds_pointers(section, addresses.end..self.end_of_gap((section, addresses.start)))
            {
                let next = self.unnamed((section, addresses.end));
                self.link(id, next, EdgeKind::Maybe, addresses.end);
            }
        }
    }

    /// Pointers whose initial value is a number, as in `(int *)0x08020000`.
    fn add_plain_pointers(&mut self, holder: NodeId, section: SectionId, addresses: Range<u64>, kind: EdgeKind) {
        let (memory, relocations) = (&self.program.memory, &self.program.relocations);
        let (size, among) = (memory.image.pointer_size() as u8, relocations.within(section, &addresses));
        for at in addresses.step_by(size.into()) {
            let Some(address) = memory.integer((section, at), size, false) else { break };
            if address != 0 && relocations.find(&among, (section, at)).is_none() {
                let to = self.number(memory.sections_at(address, section).first().copied(), address);
                self.link(holder, to, kind, at);
            }
        }
    }

    /// Whether the first pointer among these addresses is one that no switch table has.
    fn holds_pointers(&self, section: SectionId, addresses: Range<u64>) -> bool {
        let first = self.program.relocations.within(section, &addresses).next().map(|id| &self.program.relocations[id]);
        first.is_some_and(|pointer| match (pointer.target, pointer.value) {
            (Target::Within(section), Some(address)) => !self.is_label((section, address & !1)),
            _ => true,
        })
    }

    fn pointee(&mut self, holder: NodeId, pointer: RelocationId) -> Option<(NodeId, EdgeKind)> {
        let relocation = &self.program.relocations[pointer];
        let function =
            |data: &Self, section, address: u64| Some((*data.entries.get(&(section, address & !1))?, EdgeKind::Data));
        match (relocation.target, relocation.value) {
            (Target::Function | Target::Within(_), None) => {
                self.add_gap(holder, relocation.at.1);
                None
            }
            (Target::Function, Some(address)) => {
                match self.program.memory.sections_at(address & !1, relocation.at.0)[..] {
                    [] => Some((self.number(None, address & !1), EdgeKind::Data)),
                    [section] => function(self, section, address),
                    _ => {
                        self.add_gap(holder, relocation.at.1);
                        None
                    }
                }
            }
            // A label is part of the function that reads the table.
            (Target::Within(section), Some(address)) if self.is_code((section, address & !1)) => {
                function(self, section, address)
            }
            (Target::Within(_), Some(_)) if self.nodes[holder.index()].kind == NodeKind::SwitchTable => None,
            (Target::Within(section), Some(address)) => Some((self.piece((section, address)), EdgeKind::Data)),
            (target, _) => self.named(target),
        }
    }

    /// Gives each group its members, once it is known which variables nothing uses.
    fn fill_groups(&mut self) {
        let used: FxHashSet<NodeId> = self.nodes.iter().flat_map(|node| &node.edges).map(|edge| edge.to).collect();
        let mut groups: Vec<(NodeId, Range<usize>, bool)> = Vec::new();
        for (key, &id) in &self.known {
            match key {
                Key::AnyOf(members) => groups.push((id, members.clone(), true)),
                Key::UnusedOf(members) => groups.push((id, members.clone(), false)),
                _ => {}
            }
        }
        groups.sort_by_key(|(id, ..)| *id);
        for (group, members, takes_all) in groups {
            for symbol in &self.program.memory.variables[members] {
                let member = self.variable(symbol);
                if takes_all || symbol.group.is_some() && !used.contains(&member) {
                    self.link(group, member, EdgeKind::Maybe, symbol.address);
                }
            }
        }
        self.follow_pointers();
    }
}

/// The text that these bytes start with, if they read as a C string.
fn text_of(bytes: &[u8]) -> Option<&str> {
    let is_text = |byte: &u8| *byte >= b' ' && *byte != 0x7f || b"\t\n\r\x1b".contains(byte);
    let length = bytes.iter().position(|byte| !is_text(byte)).filter(|&length| bytes[length] == 0)?;
    std::str::from_utf8(&bytes[..length]).ok().filter(|text| !text.is_empty())
}

fn quote(text: &str) -> Name {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{:?}...", &text[..end]).into(),
        None => format!("{text:?}").into(),
    }
}
