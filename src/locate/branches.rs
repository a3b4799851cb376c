//! Which `#if` branches the user's image shows not to have been compiled.
//!
//! A missing record proves little: a compiler leaves none for a static that it drops. It must keep a global.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{Declarations, File};
use crate::image::Record;
use crate::support::groups::group_by;
use crate::syntax::{Declarator, Role, Source, Statement, is_declaration_word};

impl Declarations<'_> {
    pub(super) fn rule_out_branches(&mut self) {
        let facts = self.facts;
        let is_open = |file: &File| file.stale.is_none() && file.taken.contains(&None) && !file.source.has_line_marks();
        let open: FxHashSet<_> = self.files.iter().filter(|file| is_open(file)).map(|file| &file.source.key).collect();
        // clang's link-time optimisation drops the records of the globals that it drops.
        let keeps_globals = !facts.has_lto || facts.units.iter().all(|unit| !unit.is_clang());
        let own = facts.records.iter().filter(|record| keeps_globals && open.contains(&record.file));
        for (key, records) in group_by(own.map(|record| (&record.file, record))) {
            if let Some(file) = self.files.iter_mut().find(|file| file.source.key == *key) {
                file.rule_out_by_globals(&records);
            }
        }
        for file in self.files.iter_mut().filter(|file| is_open(file)) {
            // A header, or a file that is compiled twice, may take one branch in each unit.
            let key = &file.source.key;
            let mut units = facts.units.iter().filter(|unit| !unit.is_lto && unit.all_files().any(|own| own == key));
            if units.next().is_some_and(|unit| unit.file == *key) && units.next().is_none() {
                file.rule_out_alternatives();
            }
            for (index, branch) in file.source.branches.iter().enumerate() {
                if branch.parent.is_some_and(|parent| file.taken[parent] == Some(false)) {
                    file.taken[index].get_or_insert(false);
                }
            }
        }
    }
}

impl File<'_> {
    /// Of the branches of one `#if`, at most one is compiled.
    fn rule_out_alternatives(&mut self) {
        let source = self.source;
        let line_starts: FxHashMap<usize, usize> =
            source.preprocessor_lines.iter().map(|line| (line.end, line.start)).collect();
        // An `#else` line starts where one branch ends, and ends where the next starts.
        let mut first_by_end = FxHashMap::<usize, usize>::default();
        let mut firsts = Vec::new();
        for (index, branch) in source.branches.iter().enumerate() {
            let first = line_starts
                .get(&branch.span.start)
                .and_then(|start| first_by_end.get(start))
                .map_or(index, |&first| first);
            first_by_end.insert(branch.span.end, first);
            firsts.push(first);
        }
        let taken = firsts.iter().zip(&self.taken).filter(|(_, taken)| **taken == Some(true));
        let settled: FxHashSet<usize> = taken.map(|(first, _)| *first).collect();
        for (_, taken) in firsts.iter().zip(&mut self.taken).filter(|(first, _)| settled.contains(first)) {
            taken.get_or_insert(false);
        }
    }

    /// `records` are all that the image has from this file.
    fn rule_out_by_globals(&mut self, records: &[&Record]) {
        let source = self.source;
        let names: FxHashSet<&str> = records.iter().map(|record| record.name.as_str()).collect();
        let lines: FxHashSet<u32> = records.iter().map(|record| record.line).collect();
        for statement in &source.statements {
            let Some(branch) = source.branch_at(source.offset_of(statement.tokens.start)) else { continue };
            // A macro may have given it another name.
            let is_missing = |declarator: &Declarator| {
                !names.contains(source.code.word(declarator.name))
                    && !lines.contains(&source.line_of(source.offset_of(declarator.name)))
            };
            if statement.declarators.iter().any(|own| defines_global(source, statement, own) && is_missing(own)) {
                self.taken[branch].get_or_insert(false);
            }
        }
    }
}

fn defines_global(source: &Source, statement: &Statement, declarator: &Declarator) -> bool {
    let specifiers = statement.specifiers;
    let words = || (statement.tokens.start..declarator.name).map(|token| source.code.word(token));
    let is_definition = match declarator.role {
        Role::Function => statement.is_function() && !words().any(|word| word.contains("inline")),
        // `handler_fn on_rx;` may declare a function.
        Role::Variable => {
            let is_plain_type = |word: &str| is_declaration_word(word) || word.contains("int") && word.ends_with("_t");
            let is_object = declarator.initializer.is_some() || declarator.has_brackets || words().any(is_plain_type);
            statement.at_file_scope() && is_object
        }
        Role::Parameter => false,
    };
    is_definition
        && declarator.certain
        && !(specifiers.is_static || specifiers.is_extern || specifiers.is_typedef || specifiers.opaque)
}
