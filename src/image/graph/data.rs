//! The nodes for data: what the addresses in code lead to, and what constants point at.
//!
//! A relocation names a global variable, but for a static one it gives only a section and an address. That may be an
//! anchor from which several variables are reached, or lie outside its array, as for `table[i - 1]`. Where the
//! instructions do not settle which variable is meant, `Maybe` edges lead to the others. A variable that the source
//! names there is always among those.

mod uses;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use super::code::Code;
use super::effects::{Manner, Use};
use super::memory::{Content, Location, addresses_of, holder, location_of, source_name, split, starting_at};
use super::relocations::{RelocationId, Target};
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
    /// The variables that the source of the current function names, as a sorted list for each name.
    named: Vec<std::sync::Arc<[usize]>>,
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
        let has_it = |namesakes: &[usize]| {
            namesakes.binary_search_by_key(&location_of(symbol), |&index| location_of(variables[index])).is_ok()
        };
        self.named.iter().any(|namesakes| has_it(namesakes))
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
