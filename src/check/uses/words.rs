//! Chains, gaps and deepest paths, in words.

use crate::model::{Chain, Depth, Edge, Function, Gap, GapKind, Layout, Line, Name, Node, NodeKind, Unbounded, View};
use crate::support::files::shown;
use crate::support::words::join;

/// A longer chain is shown without its middle.
const LONGEST_SHOWN: usize = 24;

pub struct Words<'a> {
    pub view: &'a View<'a>,
    pub layout: &'a Layout,
}

/// What the compiler calls a library function for, if no source calls it by name.
fn purpose_of(helper: &str) -> Option<&'static str> {
    let has = |parts: &[&str]| parts.iter().any(|part| helper.contains(part));
    let name = helper.strip_prefix("__")?;
    let is_float = match name.strip_prefix("aeabi_") {
        Some(name) => {
            name.starts_with(['d', 'f']) || name.starts_with("cd") || name.starts_with("cf") || has(&["2d", "2f"])
        }
        None => {
            has(&["sf2", "df2", "tf2", "sf3", "df3", "tf3"]) || name.starts_with("fix") || name.starts_with("float")
        }
    };
    let is_integer =
        name.starts_with("aeabi_") || ["si2", "di2", "si3", "di3", "ti3", "di4"].iter().any(|end| name.ends_with(end));
    match name {
        _ if has(&["__gnu_thumb1_case"]) => Some("a switch"),
        _ if has(&["__riscv_save", "__riscv_restore"]) => Some("-msave-restore"),
        _ if has(&["__stack_chk"]) => Some("the stack protector"),
        _ if has(&["aeabi_mem"]) => None,
        _ if is_float => Some("floating-point arithmetic"),
        _ if is_integer && has(&["div", "mod"]) => Some("a division"),
        _ if is_integer => Some("arithmetic that the processor has no instruction for"),
        _ => None,
    }
}

fn arrows(mut links: Vec<String>) -> String {
    if links.len() > LONGEST_SHOWN {
        let middle = LONGEST_SHOWN / 2..links.len() - LONGEST_SHOWN / 2;
        links.splice(middle.clone(), [format!("({} more)", middle.len())]);
    }
    join(links, " -> ")
}

impl Words<'_> {
    pub fn line(&self, line: Line) -> String {
        format!("{}:{}", shown(self.view.graph.files[line.file as usize].as_str()), line.number)
    }

    pub fn section(&self, node: &Node) -> Option<&Name> {
        node.section.map(|section| &self.layout.sections[section].name)
    }

    pub fn region(&self, node: &Node) -> Option<&Name> {
        let holds_start = || self.layout.region_at(&(node.addresses.start..node.addresses.start));
        self.layout.region_at(&node.footprint()).or_else(holds_start).map(|region| &region.name)
    }

    /// `.rodata in FLASH`.
    pub fn place(&self, node: &Node) -> String {
        match (self.section(node), self.region(node)) {
            (Some(section), Some(region)) => format!("{section} in {region}"),
            (Some(section), None) => section.to_string(),
            (None, Some(region)) => format!("in {region}"),
            (None, None) => format!("at {:#x}", node.addresses.start),
        }
    }

    /// The links of a chain: each use, and the code or data that makes it. Veneers are passed over.
    fn links<'c>(&'c self, function: &'c Function, chain: &'c Chain) -> Vec<(&'c Name, Edge)> {
        let mut links: Vec<(&Name, Edge)> = Vec::new();
        let mut user = if chain.is_inlined { &function.name } else { &self.view[chain.start].name };
        for edge in &chain.edges {
            match links.last_mut() {
                Some((_, last)) if self.view[last.to].kind == NodeKind::Veneer => last.to = edge.to,
                _ => links.push((user, *edge)),
            }
            user = &self.view[edge.to].name;
        }
        links
    }

    /// `erase -> crc -> crc_table`.
    pub fn names(&self, function: &Function, chain: &Chain) -> String {
        let links = self.links(function, chain);
        arrows(links.iter().map(|(user, _)| *user).chain([&self.view[chain.end()].name]).map(Name::to_string).collect())
    }

    /// `erase -> crc -> crc_table (.rodata in FLASH)`.
    pub fn chain(&self, function: &Function, chain: &Chain) -> String {
        format!("{} ({})", self.names(function, chain), self.place(&self.view[chain.end()]))
    }

    /// `crc_table (.rodata in FLASH)`.
    pub fn culprit(&self, function: &Function, chain: &Chain) -> String {
        let end = &self.view[chain.end()];
        format!("{} ({})", if chain.edges.is_empty() { &function.name } else { &end.name }, self.place(end))
    }

    /// A chain with its source lines, and the calls that the compiler added.
    pub fn breach(&self, function: &Function, chain: &Chain) -> String {
        let (links, start) = (self.links(function, chain), &self.view[chain.start]);
        if links.is_empty() {
            return match (chain.is_inlined, start.name == function.name) {
                (true, _) => format!("it is inlined into {} ({})", start.name, self.place(start)),
                (false, true) => format!("its own code lies in {}", self.place(start)),
                (false, false) => format!("its code {} lies in {}", start.name, self.place(start)),
            };
        }
        let mut sentences = vec![self.chain(function, chain)];
        if chain.is_inlined {
            sentences.push(format!("{} is inlined into {} there", function.name, start.name));
        }
        for (user, edge) in links.iter().take(LONGEST_SHOWN) {
            let (used, verb) = (&self.view[edge.to], if edge.runs() { "calls" } else { "uses" });
            let at = edge.line.map(|line| format!(" at {}", self.line(line)));
            match self.why_added(user, edge) {
                Some(why) => sentences.push(format!(
                    "the compiler added the call of {}{}, for {why}",
                    used.name,
                    at.unwrap_or_default()
                )),
                None => sentences.extend(at.map(|at| format!("{user} {verb} {}{at}", used.name))),
            }
        }
        join(sentences, "; ")
    }

    fn why_added(&self, user: &str, edge: &Edge) -> Option<&'static str> {
        let callee = &self.view[edge.to];
        if !edge.runs() || user.starts_with("__") {
            return None;
        }
        match callee.name.as_str() {
            name if edge.is_unwritten && (name.contains("memset") || name.contains("memclr")) => {
                Some("an initializer or a loop that fills memory")
            }
            _ if edge.is_unwritten => Some("a struct copy or a loop that copies"),
            _ => callee.names.iter().find_map(|name| purpose_of(name)),
        }
    }

    pub fn gap(&self, gap: &Gap) -> String {
        let (function, at) = (&gap.function, gap.line.map_or_else(|| format!("{:#x}", gap.at), |line| self.line(line)));
        let list = || format!("as `{function} = [...]` under [calls] in varplace.toml");
        match &gap.kind {
            GapKind::PointerCall => {
                format!("`{function}` calls through a pointer at {at}; list its targets {}", list())
            }
            GapKind::SystemCall => format!("`{function}` makes a supervisor call at {at}; list its handler {}", list()),
            GapKind::MissingTarget(name) => {
                format!(
                    "[calls] lists `{name}` for the pointer that `{function}` calls at {at}, and the image has no such function"
                )
            }
            GapKind::UnboundedStack => format!(
                "`{function}` moves the stack pointer by an unknown amount at {at}, as for alloca or a variable-length array"
            ),
            GapKind::Relocation => {
                format!("`{function}` makes an address at {at} in a way that varplace does not follow, as -fPIC does")
            }
            GapKind::Undecodable => format!("`{function}` has an instruction at {at} that varplace cannot decode"),
            GapKind::NotInImage => format!("it calls {function}, which is not in the image"),
            GapKind::Overlay => format!("`{function}` calls an address at {at} that several overlays share"),
            GapKind::TooIntricate => format!("the code of `{function}` at {at} is too intricate to follow"),
        }
    }

    pub fn unbounded(&self, why: &Unbounded) -> String {
        match why {
            Unbounded::Gap(gap) => self.gap(gap),
            Unbounded::Recursion(caller, call) => {
                let (caller, callee) = (&self.view[*caller].name, &self.view[call.to].name);
                let at = call.line.map(|line| format!(" at {}", self.line(line))).unwrap_or_default();
                match caller == callee {
                    true => format!("recursion has no known limit: `{caller}` calls itself{at}"),
                    false => {
                        format!("recursion has no known limit: `{caller}` calls `{callee}`{at}, which leads back to it")
                    }
                }
            }
        }
    }

    /// `main (8) -> mid (2008) -> leaf (104)`.
    pub fn path(&self, depth: &Depth) -> String {
        let steps = self.view.deepest_path(depth).into_iter();
        let steps = steps.filter(|step| self.view[step.node].kind != NodeKind::Veneer || step.bytes > 0);
        arrows(steps.map(|step| format!("{} ({})", self.view[step.node].name, step.bytes)).collect())
    }
}
