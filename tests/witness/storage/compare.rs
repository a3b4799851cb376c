//! varplace's answers against the witness, object by object.

use std::collections::HashMap;

use serde_json::Value;

use super::program::{Class, Object, Program, UNITS, Usage, name_of};
use crate::plain::{Printed, Symbol};
use crate::tally::Tally;

const GONE: &str = "optimized-out";

/// A place, with a size where that is known.
type Storage<'a> = (&'a str, Option<u64>);

#[derive(Debug)]
enum Expected<'a> {
    /// One for each copy that has storage.
    Exactly(Vec<Storage<'a>>),
    /// The pieces of one object lie in several sections, so no one place is true.
    Scattered,
    NoSection,
}

pub struct Comparison<'a> {
    pub program: &'a Program,
    /// The twin's, by unique name.
    pub symbols: HashMap<String, Vec<Symbol>>,
    pub printed: Printed,
    /// `sizeof` each of `TYPES`.
    pub sizes: Vec<u64>,
    pub is_optimized: bool,
    pub merges_constants: bool,
}

impl Comparison<'_> {
    pub fn tally(&self, explained: &[Value]) -> Tally {
        // A variable at file scope may be declared on several lines.
        let mut answers = HashMap::<(&str, Option<u64>, &str), Vec<Storage>>::new();
        for answer in explained {
            let text = |key: &str| answer[key].as_str().unwrap_or_default();
            let line = answer["line"].as_u64().filter(|_| !answer["function"].is_null());
            answers
                .entry((text("file"), line, text("name")))
                .or_default()
                .push((text("place"), answer["size"].as_u64()));
        }
        let key = |object: &Object| (object.file, object.function.map(|_| object.line as u64), object.name.clone());
        let mut tally = Tally::default();
        for (index, object) in self.program.objects.iter().enumerate() {
            let (file, line, name) = key(object);
            let mut found = answers.get(&(file, line, name.as_str())).cloned().unwrap_or_default();
            let neighbours = index.saturating_sub(1)..self.program.objects.len().min(index + 2);
            let on_its_line: Vec<usize> =
                neighbours.filter(|&other| key(&self.program.objects[other]) == key(object)).collect();
            if let [left, right] = on_its_line[..] {
                let has_storage =
                    |object| matches!(self.expected(object), Expected::Exactly(copies) if !copies.is_empty());
                match found.len() {
                    2 => found = vec![found[usize::from(index == right)]],
                    // Only one of the two is listed, which must be the one that has storage.
                    _ if has_storage(left + right - index) => found.retain(|(place, _)| *place == "unknown"),
                    _ => {}
                }
            }
            let expected = self.expected(index);
            let describe = || {
                let text = &self.program.files.iter().find(|(name, _)| *name == file).unwrap().1[object.line - 1];
                let text = text.replace(&name_of(index), &name);
                format!("{file}:{}: {name}: varplace {found:?}, witness {expected:?}: {text}", object.line)
            };
            // What was eliminated is listed only for the example itself, and only where its tokens show it.
            let may_be_unlisted = file != UNITS[0] || object.is_from_macro;
            let stored: Vec<Storage> = found.iter().copied().filter(|(place, _)| *place != GONE).collect();
            let is_unknown = found.iter().any(|(place, _)| *place == "unknown");
            match &expected {
                Expected::Scattered if is_unknown => tally.agreed += 1,
                _ if is_unknown => tally.unknown.push(describe()),
                _ if found.is_empty() && !may_be_unlisted || !self.was_printed_in(index, &stored) => {
                    tally.disagreed.push(describe())
                }
                Expected::Exactly(copies) if are_same(copies, &stored) => tally.agreed += 1,
                Expected::Exactly(copies)
                    if stored.len() > with_symbol(copies) && self.may_be_merged(object, &stored) =>
                {
                    tally.agreed_in_part += 1
                }
                Expected::NoSection if stored.iter().all(|(place, _)| !place.starts_with('.')) => {
                    tally.agreed_in_part += 1
                }
                _ => tally.disagreed.push(describe()),
            }
        }
        tally
    }

    /// A constant that clang merged with an equal one has storage, but no symbol.
    fn may_be_merged(&self, object: &Object, stored: &[Storage]) -> bool {
        let is_constant = |(place, size): &Storage| {
            [".rodata", ".data.rel.ro"].contains(place) && *size == object.ty.map(|ty| self.sizes[ty])
        };
        self.merges_constants
            && matches!(object.class, Class::Static | Class::Automatic)
            && object.usage != Usage::Unreferenced
            && stored.iter().all(is_constant)
    }

    fn was_printed_in(&self, object: usize, stored: &[Storage]) -> bool {
        let mut printed = self.printed.get(&object).into_iter().flatten();
        printed.all(|printed| stored.iter().any(|(place, _)| place.split('+').any(|part| part == printed)))
    }

    fn expected(&self, index: usize) -> Expected<'_> {
        let object = &self.program.objects[index];
        let mut copies = Vec::new();
        for symbols in self.program.unique_names(index).iter().filter_map(|name| self.symbols.get(name)) {
            if symbols.iter().any(|symbol| symbol.section != symbols[0].section) {
                return Expected::Scattered;
            }
            // Which of a function's clones and cold parts count towards its size is a matter of definition.
            let size = symbols.iter().map(|symbol| symbol.size).sum();
            copies.push((
                symbols[0].section.as_str(),
                (object.class != Class::Function || symbols.len() == 1).then_some(size),
            ));
        }
        let Some(function) = object.function.filter(|_| copies.is_empty() && object.class != Class::Static) else {
            return Expected::Exactly(copies);
        };
        let has_code = self.program.objects[function].usage == Usage::Called
            || self.program.unique_names(function).iter().any(|name| self.symbols.contains_key(name));
        // With no symbol, what has an address can only be on the stack.
        let has_address = object.usage == Usage::Shown
            || !self.is_optimized && object.class == Class::Automatic && object.usage == Usage::Updated;
        match (has_code, has_address) {
            (false, _) => Expected::Exactly(Vec::new()),
            (true, true) => Expected::Exactly(vec![("stack", object.ty.map(|ty| self.sizes[ty]))]),
            (true, false) => Expected::NoSection,
        }
    }
}

fn with_symbol(copies: &[Storage]) -> usize {
    copies.iter().filter(|(place, _)| place.starts_with('.')).count()
}

/// Pairs the copies off in any order. A variable on the stack may pass through a register too.
fn are_same(expected: &[Storage], found: &[Storage]) -> bool {
    let is_same = |(expected, found): (&Storage, &Storage)| {
        found.0.trim_end_matches("+register") == expected.0 && expected.1.is_none_or(|size| found.1 == Some(size))
    };
    expected.len() == found.len()
        && (expected.iter().zip(found).all(is_same) || expected.iter().rev().zip(found).all(is_same))
}
