//! The source lines of instructions, and the names that those lines hold.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::SourceLines;
use super::memory::{Memory, source_name};
use crate::image::LineTable;
use crate::model::{Line, Name, Node, NodeKind};
use crate::support::groups::{distinct, group_by};

pub struct Text<'a> {
    lines: &'a LineTable,
    source: SourceLines<'a>,
    /// The indices into [`Memory::variables`] of each name, sorted.
    variables: FxHashMap<&'a [u8], Arc<[usize]>>,
}

/// What a line that uses it would say, for a variable, or for a function that the compiler also calls unasked.
fn written_name(node: &Node) -> Option<Name> {
    if node.kind == NodeKind::Variable {
        return Some(node.name.clone());
    }
    let names = [("memcpy", "memcpy"), ("memmove", "memmove"), ("memset", "memset"), ("memclr", "memset")];
    names.into_iter().find(|(part, _)| node.name.contains(part)).map(|(_, written)| written.into())
}

impl<'a> Text<'a> {
    pub fn new(memory: &Memory<'a>, lines: &'a LineTable, source: SourceLines<'a>) -> Self {
        let namesakes = group_by(memory.variables.iter().map(|symbol| source_name(symbol.name).as_bytes()).zip(0..));
        let variables = namesakes.into_iter().map(|(name, indices)| (name, indices.into())).collect();
        Self { lines, source, variables }
    }

    /// The variables whose names stand on the lines of these instructions, as a sorted list for each name.
    /// The lists are not merged, as every unit may have a static of one name.
    pub fn variables_named(&self, instructions: impl Iterator<Item = u64>) -> Vec<Arc<[usize]>> {
        let mut lines: Vec<(u32, &Name)> =
            instructions.filter_map(|at| self.lines.at(at)).map(|(file, line)| (line, file)).collect();
        lines.sort_unstable();
        lines.dedup();
        let texts = lines.into_iter().filter_map(|(line, file)| (self.source)(file, line));
        let words = texts.flat_map(|text| text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_'));
        let names = distinct(words.filter(|word| !word.is_empty() && self.variables.contains_key(word)));
        names.into_iter().map(|name| self.variables[name].clone()).collect()
    }

    /// Sorts the edges and gaps of the code, and gives each its line. Returns the files of those lines.
    pub fn add_lines(&self, nodes: &mut [Node]) -> Vec<Name> {
        let written: Vec<Option<Name>> = nodes.iter().map(written_name).collect();
        let mut files = indexmap::IndexSet::<&Name, rustc_hash::FxBuildHasher>::default();
        let mut line_at = |at: u64| {
            let (file, number) = self.lines.at(at).filter(|(_, number)| *number > 0)?;
            Some(Line { file: files.insert_full(file).0 as u32, number })
        };
        for node in nodes.iter_mut().filter(|node| node.kind.is_code()) {
            node.edges.sort_by_key(|edge| (edge.at, edge.to, edge.kind));
            node.edges.dedup_by_key(|edge| (edge.at, edge.to));
            for edge in &mut node.edges {
                edge.line = line_at(edge.at);
                if let Some(name) = &written[edge.to.index()] {
                    let text = self.lines.at(edge.at).and_then(|(file, line)| (self.source)(file, line));
                    edge.is_unwritten = text.is_some_and(|text| memchr::memmem::find(text, name.as_bytes()).is_none());
                }
            }
            node.gaps.sort_by_key(|gap| gap.at);
            node.gaps.iter_mut().for_each(|gap| gap.line = line_at(gap.at));
        }
        files.into_iter().cloned().collect()
    }
}
