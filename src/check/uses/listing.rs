//! All that one function uses, and its deepest stack, for `explain --uses`.

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::words::Words;
use super::{NO_RELOCATIONS, OTHER_ARCHITECTURE};
use crate::config::Calls;
use crate::model::{Edge, Function, Name, NodeId, Observation};
use crate::support::groups::distinct;
use crate::support::words::one_slip_from;

#[derive(Serialize)]
pub struct Usage {
    pub function: Name,
    /// Nearest first.
    pub uses: Vec<Used>,
    /// Why it may use more.
    pub unknown: Vec<String>,
    pub stack: Stack,
}

#[derive(Serialize)]
pub struct Used {
    pub name: Name,
    pub kind: &'static str,
    pub place: Option<Name>,
    pub region: Option<Name>,
    pub address: u64,
    /// The code or data that refers to it, and the line that does.
    pub via: Name,
    pub at: Option<String>,
}

#[derive(Serialize)]
pub struct Stack {
    /// The most that it can take. `None` if that is unknown.
    pub bytes: Option<u64>,
    /// What it takes on the deepest path that is known.
    pub at_least: u64,
    pub path: Vec<Name>,
    /// The bytes that each function of the path adds.
    pub frames: Vec<u64>,
    pub unknown: Option<String>,
}

/// Static functions of one name are taken together.
pub fn usage_of(name: &str, observation: &Observation, calls: &Calls) -> Result<Usage> {
    let graph = observation.graph.as_ref().context(OTHER_ARCHITECTURE)?;
    let mut function = Function { name: name.into(), file: None, line: 0, bodies: Vec::new(), copies: Vec::new() };
    let namesakes = graph.code_named(name);
    if namesakes.is_empty() {
        let known = graph.functions.iter().map(|function| function.name.as_str());
        let hint = one_slip_from(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        bail!("the image has no code of a function `{name}`{hint}");
    }
    let view = &graph.with_calls(calls);
    let words = Words { view, layout: &observation.layout };
    let depths: Vec<_> = namesakes.iter().map(|namesake| view.depth(namesake)).collect();
    for namesake in namesakes {
        function.bodies.extend(namesake.bodies);
        function.copies.extend(namesake.copies);
    }

    let reached = view.reached(&function);
    // Assembly code may be entered at several addresses.
    let mut listed = FxHashSet::default();
    let is_new = |(_, edge): &&(NodeId, Edge)| listed.insert((&view[edge.to].name, view[edge.to].addresses.end));
    let uses = reached.uses.iter().filter(is_new).map(|(user, edge)| Used {
        name: view[edge.to].name.clone(),
        kind: view[edge.to].kind.as_str(),
        place: words.section(&view[edge.to]).cloned(),
        region: words.region(&view[edge.to]).cloned(),
        address: view[edge.to].addresses.start,
        via: view[*user].name.clone(),
        at: edge.line.map(|line| words.line(line)),
    });
    // A large number is seldom an address if it lies in no memory.
    let doubts = reached
        .doubts
        .iter()
        .filter(|(_, edge)| view[edge.to].section.is_some() || words.region(&view[edge.to]).is_some());
    let doubt = |(user, edge): &(NodeId, Edge)| {
        format!("`{}` may use {} ({})", view[*user].name, view[edge.to].name, words.place(&view[edge.to]))
    };
    let gaps = reached.gaps.iter().map(|gap| words.gap(gap)).chain(doubts.map(doubt));
    let unknown = distinct((!graph.has_relocations).then(|| NO_RELOCATIONS.into()).into_iter().chain(gaps));

    let deepest = depths.iter().max_by_key(|depth| depth.bytes).unwrap_or(&depths[0]);
    let bound = depths.iter().try_fold(0, |most, depth| depth.bound.as_ref().map(|&bound| bound.max(most)));
    let path = view.deepest_path(deepest);
    let stack = Stack {
        bytes: bound.ok(),
        at_least: deepest.bytes,
        path: path.iter().map(|step| view[step.node].name.clone()).collect(),
        frames: path.iter().map(|step| step.bytes).collect(),
        unknown: bound.err().map(|why| words.unbounded(why)),
    };
    Ok(Usage { function: name.into(), uses: uses.collect(), unknown, stack })
}
