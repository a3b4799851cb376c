//! Ties each record to the statements that declare it. The compiler names the subjects.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::{Declared, Position, Tie};
use super::stale;
use crate::image::{Facts, Owner, Record};
use crate::model::{Duration, Initializer, Kind, Name, Spot, UnitId, Written};
use crate::syntax::{Annotated, Form, Mention, Preprocessed, Role, Source, looks_like_macro};

const FILES_FOR_A_THREAD: usize = 8;

/// Where the image came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// varplace has just built it from these sources, the first of which is the example.
    Built,
    /// It is the user's own, and the sources may have changed since.
    Given,
}

/// Every variable and function of an image and its sources, with no place yet.
pub struct Declarations<'a> {
    pub(super) facts: &'a Facts,
    pub(super) origin: Origin,
    pub(super) files: Vec<File<'a>>,
    /// One for each of the image's records.
    pub(super) ties: Vec<Option<Box<Tie<'a>>>>,
    /// The declarations that left no debug entry.
    pub(super) unrecorded: Vec<(Record, Tie<'a>)>,
}

/// A source, and what the image shows of it.
pub(super) struct File<'a> {
    pub annotated: &'a Annotated,
    pub source: &'a Source,
    /// The declarators that have a record, by statement and position in it.
    pub tied: FxHashSet<(usize, usize)>,
    /// The statements that declare something whose name their tokens do not show.
    pub made_by_macro: FxHashSet<usize>,
    /// For each `#if` branch, whether it was compiled, as far as is known.
    pub taken: Vec<Option<bool>>,
    /// The first sign that it has changed since the image was built.
    pub stale: Option<String>,
    /// The tokens of the names that each unit's records have been tied to.
    used: FxHashSet<(Option<UnitId>, usize)>,
}

impl<'a> Declarations<'a> {
    pub fn new(facts: &'a Facts, sources: &'a [Arc<Annotated>], origin: Origin) -> Self {
        let mut files: Vec<File> = sources.iter().map(|file| File::new(file)).collect();
        let mut ties: Vec<_> = facts.records.iter().map(|_| None).collect();
        let by_key: FxHashMap<&str, usize> =
            files.iter().enumerate().map(|(index, file)| (file.source.key.as_str(), index)).collect();
        let relined: Vec<usize> = (0..files.len()).filter(|&index| files[index].source.has_line_marks()).collect();
        // Where namesakes are taken in order, one that has no storage must not take the place of one that has.
        let is_late = |record: &Record| {
            record.column == 0
                && record.storage.is_none()
                && !record.locations.on_stack
                && !record.locations.in_register
        };
        let (late, early): (Vec<usize>, Vec<usize>) =
            (0..ties.len()).filter(|_| !files.is_empty()).partition(|&at| is_late(&facts.records[at]));
        let order = early.iter().chain(&late).copied();
        let file_of = |at: usize| by_key.get(facts.records[at].file.as_str()).copied();
        // A file without `#line` can hold only its own records, so those files do not wait for each other.
        let mut own_records = vec![Vec::new(); files.len()];
        for at in order.clone() {
            file_of(at).into_iter().filter(|own| !relined.contains(own)).for_each(|own| own_records[own].push(at));
        }
        let tie_own = |(file, own): (&mut File<'a>, &Vec<usize>)| -> Vec<_> {
            file.tied.reserve(own.len());
            file.used.reserve(own.len());
            let ties = own.iter().map(|&at| file.tie(&facts.records[at], origin).map(Box::new)).collect();
            file.used = FxHashSet::default();
            ties
        };
        let tied: Vec<_> =
            files.par_iter_mut().zip(&own_records).with_min_len(FILES_FOR_A_THREAD).map(tie_own).collect();
        own_records.into_iter().flatten().zip(tied.into_iter().flatten()).for_each(|(at, tie)| ties[at] = tie);
        for at in order {
            if ties[at].is_some() {
                continue;
            }
            let (record, own) = (&facts.records[at], file_of(at));
            let mut candidates = own.iter().filter(|own| relined.contains(own)).chain(&relined);
            ties[at] = candidates.find_map(|&index| files[index].tie(record, origin)).map(Box::new);
            let may_be_stale = ties[at].is_none() && origin == Origin::Given && !stale::may_stray(record, facts);
            if let Some(index) = own.filter(|_| may_be_stale) {
                let file = &mut files[index];
                file.stale = file.stale.take().or_else(|| stale::misplaced(file.source, record));
            }
        }
        Self { facts, origin, files, ties, unrecorded: Vec::new() }
    }

    /// Whether a comment that matters lies in a branch of which the debug information says nothing.
    pub fn needs_preprocessor(&self) -> bool {
        self.files.iter().any(|file| {
            let mut branches = file.annotated.marks.iter().filter_map(|mark| mark.branch(file.source));
            branches.any(|branch| file.taken[branch].is_none())
        })
    }

    pub fn learn_branches(&mut self, preprocessed: &Preprocessed) {
        for file in &mut self.files {
            for (branch, taken) in file.taken.iter_mut().enumerate() {
                taken.get_or_insert_with(|| preprocessed.took(file.source, branch));
            }
        }
    }

    /// Whether a statement of the source at this index was compiled, if that is known.
    pub fn took(&self, source: usize, statement: usize) -> Option<bool> {
        self.files[source].took_statement(statement)
    }

    /// Adds what only the sources show. What is known of their `#if` branches must have been learnt by now.
    pub fn complete(mut self) -> Self {
        if self.origin == Origin::Given {
            self.rule_out_branches();
        }
        self.tie_redeclarations();
        self.add_unrecorded();
        self
    }

    /// The user's own: what the system's headers define in a snippet is left out.
    pub(super) fn all(&self) -> Vec<Declared<'_>> {
        let unit = |record: &Record| record.unit.map(|id| self.facts.unit(id));
        let recorded = self.facts.records.iter().zip(&self.ties).filter(|(record, tie)| self.is_users(record, tie));
        let recorded = recorded.map(|(record, tie)| Declared {
            record,
            is_recorded: true,
            unit: unit(record),
            tie: tie.as_deref(),
        });
        let unrecorded = self.unrecorded.iter();
        let unrecorded =
            unrecorded.map(|(record, tie)| Declared { record, is_recorded: false, unit: unit(record), tie: Some(tie) });
        recorded.chain(unrecorded).collect()
    }

    fn is_users(&self, record: &Record, tie: &Option<Box<Tie>>) -> bool {
        self.origin == Origin::Given || tie.is_some() || self.files.iter().any(|file| file.source.key == record.file)
    }

    /// The compiler records one line for a variable, however often it is declared.
    fn tie_redeclarations(&mut self) {
        let mut declarers = FxHashMap::<&str, Vec<usize>>::default();
        for (index, file) in self.files.iter().enumerate() {
            let source = file.source;
            for (at, statement) in source.statements.iter().enumerate().filter(|(_, own)| !own.is_prototype()) {
                let declarators = statement.declarators.iter().enumerate();
                let untied = declarators.filter(|(position, _)| !file.tied.contains(&(at, *position)));
                for &token in untied.flat_map(|(_, declarator)| &declarator.candidates) {
                    let list = declarers.entry(source.code.word(token)).or_default();
                    list.extend((list.last() != Some(&index)).then_some(index));
                }
            }
        }
        if declarers.is_empty() {
            return;
        }
        let records = &self.facts.records;
        let mut order: Vec<usize> = (0..records.len()).filter(|&at| records[at].owner == Owner::File).collect();
        order.retain(|&at| {
            declarers.contains_key(records[at].name.as_str()) && self.is_users(&records[at], &self.ties[at])
        });
        // A unit's own static hides a global of the same name.
        order.sort_by_key(|&at| records[at].is_external);
        for at in order {
            let record = &records[at];
            for &index in &declarers[record.name.as_str()] {
                let file = &mut self.files[index];
                let source = file.source;
                let is_in_unit =
                    record.unit.is_some_and(|id| self.facts.unit(id).all_files().any(|own| *own == source.key));
                for &mention in source.linked_declarations_of(&record.name) {
                    let (statement, declarator) = (&source.statements[mention.statement], source.declarator(mention));
                    let may_be_elsewhere = record.is_external
                        && only_refers(source, mention)
                        && (statement.specifiers.is_extern || self.origin == Origin::Built);
                    if (is_in_unit || may_be_elsewhere)
                        && file.took_statement(mention.statement) == Some(true)
                        && (record.kind == Kind::Function) == (declarator.role == Role::Function)
                        && file.tied.insert((mention.statement, mention.declarator))
                    {
                        let tie = self.ties[at].get_or_insert_default();
                        tie.spots.push(spot_of(source, mention));
                        if declarator.initializer.is_some() {
                            tie.written.initializer = declarator.initial_value(&source.code);
                        }
                        tie.written.names_section |= statement.specifiers.names_section;
                    }
                }
            }
        }
    }
}

impl<'a> File<'a> {
    fn new(annotated: &'a Annotated) -> Self {
        let source = &annotated.source;
        Self {
            annotated,
            source,
            tied: FxHashSet::default(),
            made_by_macro: FxHashSet::default(),
            taken: source.branches.iter().map(|branch| branch.never.then_some(false)).collect(),
            stale: None,
            used: FxHashSet::default(),
        }
    }

    pub fn took(&self, offset: usize) -> Option<bool> {
        self.source.branch_at(offset).map_or(Some(true), |branch| self.taken[branch])
    }

    fn took_statement(&self, statement: usize) -> Option<bool> {
        self.took(self.source.offset_of(self.source.statements[statement].tokens.start))
    }

    /// Finds a record's declaration, by its position.
    fn tie(&mut self, record: &Record, origin: Origin) -> Option<Tie<'a>> {
        let source = self.source;
        let lines = source.physical_lines(&record.file, record.line);
        let (statement, mut tie) = match self.declaration_on(&lines, record) {
            Some(mention) => {
                self.used.insert((record.unit, mention.token));
                (mention.statement, self.tie_to_declarator(mention, record))
            }
            None => self.tie_to_macro(&lines, record, origin)?,
        };
        if let Owner::UnnamedFunction { suggested } = &record.owner {
            let name = source.function_name(statement);
            tie.function = name.filter(|name| suggested.is_none() || !looks_like_macro(name)).map(Name::from);
        }
        let innermost = source.branch_at(tie.position?.offset as usize);
        for branch in std::iter::successors(innermost, |&branch| source.branches[branch].parent) {
            self.taken[branch] = Some(true);
        }
        Some(tie)
    }

    /// clang gives no column, so namesakes on one line are then taken in order.
    fn declaration_on(&self, lines: &[u32], record: &Record) -> Option<Mention> {
        let source = self.source;
        let suits = |mention: &Mention| match record.kind {
            Kind::Function => source.declarator(*mention).role == Role::Function,
            _ => {
                record.is_external
                    || source.statements[mention.statement].at_file_scope() == (record.owner == Owner::File)
            }
        };
        let rank = |mention: &Mention| {
            let specifiers = source.statements[mention.statement].specifiers;
            let contradicts = record.duration.is_some_and(|own| (own == Duration::Automatic) == specifiers.is_static);
            let is_exact =
                record.column > 0 && source.offset_of(mention.token) == at_column(source, mention.line, record);
            (!is_exact, specifiers.is_extern, self.used.contains(&(record.unit, mention.token)), contradicts)
        };
        lines
            .iter()
            .flat_map(|&line| source.declarations_on(line, &record.name))
            .copied()
            .filter(suits)
            .min_by_key(rank)
    }

    fn tie_to_macro(&mut self, lines: &[u32], record: &Record, origin: Origin) -> Option<(usize, Tie<'a>)> {
        let source = self.source;
        let (statement, line) =
            lines.iter().find_map(|&line| Some((macro_call(source, line, at_column(source, line, record))?, line)))?;
        if origin == Origin::Given && !stale::may_be_made_by(source, statement, record) {
            return None;
        }
        self.made_by_macro.insert(statement);
        let start = source.offset_of(source.statements[statement].tokens.start);
        let offset = at_column(source, line, record).max(start) as u32;
        let tie = Tie {
            position: Some(Position { source, line: source.first_line(statement), offset, mention: None }),
            duration: record.duration.or(source.statements[statement].specifiers.is_static.then_some(Duration::Static)),
            spots: [(source.spot(statement), source.line_span(line).start.max(start) as u32)].into(),
            ..Tie::default()
        };
        Some((statement, tie))
    }

    pub fn tie_to_declarator(&mut self, mention: Mention, record: &Record) -> Tie<'a> {
        let source = self.source;
        let (statement, declarator) = (&source.statements[mention.statement], source.declarator(mention));
        let line = if declarator.role == Role::Parameter { mention.line } else { source.first_line(mention.statement) };
        let offset = source.offset_of(mention.token) as u32;
        let mut tie =
            Tie { position: Some(Position { source, line, offset, mention: Some(mention) }), ..Tie::default() };
        if record.kind == Kind::Variable {
            let specifiers = statement.specifiers;
            let is_defined_elsewhere = specifiers.is_extern && declarator.initializer.is_none();
            tie.written = Written {
                initializer: if is_defined_elsewhere {
                    Initializer::Computed
                } else {
                    declarator.initial_value(&source.code)
                },
                names_section: specifiers.names_section,
                is_kept: specifiers.is_kept,
                is_register: specifiers.is_register,
                ..Written::default()
            };
            tie.duration = match (record.duration, specifiers.duration(statement.at_file_scope())) {
                // A const local that the compiler keeps in a section is still automatic; a macro may hide `static`.
                (Some(Duration::Static), Some(Duration::Automatic)) if record.ty.is_const => Some(Duration::Automatic),
                (Some(Duration::Static), written @ Some(Duration::Thread)) | (None, written) => written,
                (found, _) => found,
            };
        }
        tie.written.is_weak = record.is_external && says_weak(source, mention);
        // An old-style definition names each parameter twice.
        let is_same_parameter = |other: Mention| {
            record.kind == Kind::Parameter
                && source.statements[other.statement].function == statement.function
                && source.declarator(other).role == Role::Parameter
        };
        let all = source.declarations_of(&record.name);
        let position = all.partition_point(|other| other.token < mention.token);
        for &other in &all[position.saturating_sub(1)..all.len().min(position + 2)] {
            if other == mention || is_same_parameter(other) {
                self.tied.insert((other.statement, other.declarator));
                tie.spots.push(spot_of(source, other));
            }
        }
        tie
    }
}

fn at_column(source: &Source, line: u32, record: &Record) -> usize {
    source.line_span(line).start + record.column.saturating_sub(1) as usize
}

/// Whether a declaration has the attribute, or a macro such as `__WEAK`.
fn says_weak(source: &Source, mention: Mention) -> bool {
    let tokens = source.statements[mention.statement].tokens.clone();
    let end = source.declarator(mention).initializer.as_ref().map_or(tokens.end, |value| value.start);
    let is_weak = |token: usize| source.code.word(token).trim_matches('_').eq_ignore_ascii_case("weak");
    (tokens.start..end).any(|token| token != mention.token && is_weak(token))
}

fn spot_of(source: &Source, mention: Mention) -> (Spot, u32) {
    (source.spot(mention.statement), source.offset_of(mention.token) as u32)
}

/// Whether a declaration may stand for a global that another file defines.
fn only_refers(source: &Source, mention: Mention) -> bool {
    let statement = &source.statements[mention.statement];
    // A macro such as `STATIC` may stand for the keyword.
    let has_static_macro = statement.specifiers.opaque
        && (statement.tokens.start..mention.token).any(|at| source.code.word(at).contains("STATIC"));
    source.declarator(mention).initializer.is_none()
        && !statement.specifiers.is_static
        && !has_static_macro
        && !statement.is_function()
}

/// The statement on a line that a macro may have turned into a declaration.
fn macro_call(source: &Source, line: u32, offset: usize) -> Option<usize> {
    let on_line = source.statements_in(source.line_span(line));
    let at_column = source.statements_in(offset..offset + 1).next().filter(|_| offset > source.line_span(line).start);
    let is_call = |&index: &usize| matches!(source.statements[index].form, Form::Expression | Form::BareMacro);
    at_column.or_else(|| on_line.clone().find(is_call)).or(on_line.clone().next())
}
