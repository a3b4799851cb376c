//! Ties each object to the statements that declare it. The compiler names the subjects.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arrange::arrange;
use super::{escapes, folded, loose, same_line, stale};
use crate::image::Resolved;
use crate::model::{Duration, Initializer, Kind, Name, Object, Observation, Spot, Storage, Written};
use crate::syntax::{Annotated, Form, Mention, Preprocessed, Role, Source, looks_like_macro};

/// Where the image came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// varplace has just built it from these sources, the first of which is the example.
    Built,
    /// It is the user's own, and the sources may have changed since.
    Given,
}

pub struct Binder<'a> {
    resolved: Resolved,
    sources: &'a [Arc<Annotated>],
    origin: Origin,
    objects: Vec<Object>,
    /// For each source, its declarators that have an object.
    bound: Vec<FxHashSet<(usize, usize)>>,
    /// For each source, the statements with an object whose name their tokens do not show.
    made_by_macro: Vec<FxHashSet<usize>>,
    /// For each source and `#if` branch, whether it was compiled, as far as is known.
    taken: Vec<Vec<Option<bool>>>,
    stale: Vec<(Name, String)>,
}

impl<'a> Binder<'a> {
    pub fn new(mut resolved: Resolved, sources: &'a [Arc<Annotated>], origin: Origin) -> Self {
        let mut objects = std::mem::take(&mut resolved.objects);
        let never =
            |file: &Arc<Annotated>| file.source.branches.iter().map(|branch| branch.never.then_some(false)).collect();
        let mut binder = Self {
            resolved,
            sources,
            origin,
            objects: Vec::new(),
            bound: vec![FxHashSet::default(); sources.len()],
            made_by_macro: vec![FxHashSet::default(); sources.len()],
            taken: sources.iter().map(never).collect(),
            stale: Vec::new(),
        };
        let by_key: FxHashMap<&str, usize> =
            sources.iter().enumerate().map(|(index, file)| (file.source.key.as_str(), index)).collect();
        let relined: Vec<usize> = (0..sources.len()).filter(|&index| sources[index].source.has_line_marks()).collect();
        let mut used = FxHashSet::default();
        // Where namesakes are taken in order, one that has no storage must not take the place of one that has.
        let is_late = |object: &Object| object.column == 0 && object.storage.is_gone();
        let (late, early): (Vec<usize>, Vec<usize>) =
            (0..objects.len()).filter(|_| !sources.is_empty()).partition(|&at| is_late(&objects[at]));
        for at in early.into_iter().chain(late) {
            let object = &mut objects[at];
            let own = object.file.as_deref().and_then(|file| by_key.get(file).copied());
            let is_bound =
                own.into_iter().chain(relined.iter().copied()).any(|index| binder.locate(index, object, &mut used));
            if let Some(index) = own.filter(|_| !is_bound && origin == Origin::Given) {
                binder.stale.extend(stale::misplaced(&sources[index].source, object));
            }
        }
        // What the system's headers define is not the user's.
        objects.retain(|object| {
            origin == Origin::Given || object.file.as_deref().is_some_and(|file| by_key.contains_key(file))
        });
        binder.objects = objects;
        binder
    }

    /// Finds an object's declaration in one source, by its position.
    fn locate(&mut self, index: usize, object: &mut Object, used: &mut FxHashSet<(usize, u32, Mention)>) -> bool {
        let source = &self.sources[index].source;
        let lines = source.physical_lines(object.file.as_deref().unwrap_or_default(), object.line);
        let at_column = |line: u32| source.line_span(line).start + object.column.saturating_sub(1) as usize;
        let unit = object.trace.unit;
        // clang gives no column, so namesakes on one line are then taken in order.
        let rank = |mention: &&Mention| {
            let statement = &source.statements[mention.statement];
            let is_static = statement.specifiers.is_static;
            let contradicts = object.duration.is_some_and(|duration| (duration == Duration::Automatic) == is_static);
            let is_exact = object.column > 0 && source.offset_of(mention.token) == at_column(mention.line);
            (!is_exact, statement.specifiers.is_extern, used.contains(&(index, unit, **mention)), contradicts)
        };
        let suits = |mention: &&Mention| match (source.declarator(**mention).role, object.kind) {
            (role, Kind::Function) => role == Role::Function,
            (_, _) => {
                source.statements[mention.statement].at_file_scope() == object.function.is_none() || object.is_external
            }
        };
        let namesakes = lines.iter().flat_map(|&line| source.declarations_on(line, &object.name));
        let statement = if let Some(&mention) = namesakes.filter(suits).min_by_key(rank) {
            used.insert((index, unit, mention));
            self.attach(index, mention, object);
            mention.statement
        } else {
            let found = lines.iter().find_map(|&line| Some((macro_call(source, line, at_column(line))?, line)));
            let Some((statement, line)) = found else { return false };
            if self.origin == Origin::Given && !stale::may_be_made_by(source, statement, object) {
                return false;
            }
            object.offset = at_column(line).max(source.offset_of(source.statements[statement].tokens.start)) as u32;
            (object.file, object.line) = (Some(source.key.clone()), source.first_line(statement));
            let specifiers = source.statements[statement].specifiers;
            object.duration = object.duration.or(specifiers.is_static.then_some(Duration::Static));
            self.made_by_macro[index].insert(statement);
            let start = source.line_span(line).start.max(source.offset_of(source.statements[statement].tokens.start));
            object.trace.spots.push((source.spot(statement), start as u32));
            statement
        };
        if object.function.as_deref() == Some("") {
            object.function = source.function_name(statement).map(Name::from);
        } else if let Some(name) = source.function_name(statement).filter(|_| object.trace.is_function_guessed)
            && !looks_like_macro(name)
        {
            object.function = Some(name.into());
        }
        let innermost = source.branch_at(object.offset as usize);
        for branch in std::iter::successors(innermost, |&branch| source.branches[branch].parent) {
            self.taken[index][branch] = Some(true);
        }
        true
    }

    /// Gives an object what its declarator says.
    fn attach(&mut self, index: usize, mention: Mention, object: &mut Object) {
        let source = &self.sources[index].source;
        let (statement, declarator) = (&source.statements[mention.statement], source.declarator(mention));
        let line = if declarator.role == Role::Parameter { mention.line } else { source.first_line(mention.statement) };
        (object.file, object.line, object.offset) =
            (Some(source.key.clone()), line, source.offset_of(mention.token) as u32);
        if object.kind == Kind::Variable {
            let specifiers = statement.specifiers;
            object.written = Written {
                initializer: if specifiers.is_extern && declarator.initializer.is_none() {
                    Initializer::Computed
                } else {
                    declarator.initial_value(&source.code)
                },
                names_section: specifiers.names_section,
                is_kept: specifiers.is_kept,
                is_register: specifiers.is_register,
                ..Written::default()
            };
            object.duration = match (object.duration, specifiers.duration(statement.at_file_scope())) {
                // A const local that the compiler keeps in a section is still automatic; a macro may hide `static`.
                (Some(Duration::Static), Some(Duration::Automatic)) if object.ty.is_const => Some(Duration::Automatic),
                (Some(Duration::Static), Some(Duration::Thread)) | (None, _) => {
                    specifiers.duration(statement.at_file_scope())
                }
                (found, _) => found,
            };
        }
        if self.origin == Origin::Given {
            self.stale.extend(stale::contradiction(source, mention, object));
        }
        // An old-style definition names each parameter twice.
        let is_twin = |other: &&Mention| {
            source.statements[other.statement].function == statement.function
                && source.declarator(**other).role == Role::Parameter
        };
        let all = source.declarations_of(&object.name);
        let position = all.partition_point(|other| other.token < mention.token);
        let neighbours = all[position.saturating_sub(1)..all.len().min(position + 2)].iter();
        for mention in neighbours.filter(|other| **other == mention || object.kind == Kind::Parameter && is_twin(other))
        {
            self.bound[index].insert((mention.statement, mention.declarator));
            object.trace.spots.push(spot_of(source, *mention));
        }
    }

    fn took(&self, index: usize, offset: usize) -> Option<bool> {
        self.sources[index].source.branch_at(offset).map_or(Some(true), |branch| self.taken[index][branch])
    }

    /// Whether a comment that matters lies in a branch of which the debug information says nothing.
    pub fn needs_preprocessor(&self) -> bool {
        let undecided = |(index, file): (usize, &Arc<Annotated>)| {
            file.marks
                .iter()
                .filter_map(|mark| mark.branch(&file.source))
                .any(|branch| self.taken[index][branch].is_none())
        };
        self.sources.iter().enumerate().any(undecided)
    }

    pub fn learn_branches(&mut self, preprocessed: &Preprocessed) {
        for (file, taken) in self.sources.iter().zip(&mut self.taken) {
            for (branch, taken) in taken.iter_mut().enumerate() {
                taken.get_or_insert_with(|| preprocessed.took(&file.source, branch));
            }
        }
    }

    /// Whether a statement may have been compiled.
    pub fn may_have_taken(&self, index: usize, statement: usize) -> Option<bool> {
        let source = &self.sources[index].source;
        self.took(index, source.offset_of(source.statements[statement].tokens.start))
    }

    pub fn resolved(&self) -> &Resolved {
        &self.resolved
    }

    /// `strings` are further objects, each with its statement.
    pub fn finish(mut self, strings: Vec<Object>) -> Observation {
        self.attach_redeclarations();
        for index in 0..self.sources.len() {
            self.add_eliminated(index);
        }
        loose::give_out(&mut self.objects, &self.resolved, self.origin);
        escapes::correct(&mut self.objects, self.sources, &self.resolved);
        folded::follow_originals(&mut self.objects, &self.resolved);
        same_line::doubt(&mut self.objects, self.sources, &self.resolved);
        self.objects.extend(strings);
        self.stale.extend(self.sources.iter().filter_map(|file| stale::checksum(&file.source, &self.resolved)));
        let mut objects = self.objects;
        let bindings = arrange(&mut objects, &self.resolved.units, self.origin);
        let mut branches = Vec::new();
        for (file, taken) in self.sources.iter().zip(self.taken) {
            branches
                .extend((0..).zip(taken).filter_map(|(branch, taken)| Some((file.source.key.clone(), branch, taken?))));
        }
        branches.sort();
        self.stale.sort_by(|left, right| left.0.cmp(&right.0));
        self.stale.dedup_by(|later, first| later.0 == first.0);
        let mut observation = Observation { objects, bindings, branches, stale: self.stale, ..Observation::default() };
        observation.sort();
        observation
    }

    /// The compiler records one line for a variable, however often it is declared.
    fn attach_redeclarations(&mut self) {
        let mut declarers = FxHashMap::<&str, Vec<usize>>::default();
        for (index, file) in self.sources.iter().enumerate() {
            for (at, statement) in
                file.source.statements.iter().enumerate().filter(|(_, statement)| !statement.is_prototype())
            {
                let unbound = statement
                    .declarators
                    .iter()
                    .enumerate()
                    .filter(|(position, _)| !self.bound[index].contains(&(at, *position)));
                for &token in unbound.flat_map(|(_, declarator)| &declarator.candidates) {
                    let list = declarers.entry(file.source.code.word(token)).or_default();
                    list.extend((list.last() != Some(&index)).then_some(index));
                }
            }
        }
        if declarers.is_empty() {
            return;
        }
        // A unit's own static hides a global of the same name.
        let mut order: Vec<usize> = (0..self.objects.len()).filter(|&at| self.objects[at].function.is_none()).collect();
        order.retain(|&at| declarers.contains_key(self.objects[at].name.as_str()));
        order.sort_by_key(|&at| self.objects[at].is_external);
        for at in order {
            let object = &self.objects[at];
            let (name, unit) = (object.name.clone(), &self.resolved.units[object.trace.unit as usize]);
            for &index in &declarers[name.as_str()] {
                let source = &self.sources[index].source;
                let is_in_unit = unit.file == source.key || unit.files.iter().any(|(file, _)| *file == source.key);
                for &mention in source.linked_declarations_of(&name) {
                    let (statement, declarator) = (&source.statements[mention.statement], source.declarator(mention));
                    let is_taken = self.may_have_taken(index, mention.statement);
                    let object = &mut self.objects[at];
                    // A macro such as `STATIC` may stand for the keyword.
                    let is_static = statement.specifiers.is_static
                        || statement.specifiers.opaque
                            && (statement.tokens.start..mention.token)
                                .any(|at| source.code.word(at).contains("STATIC"));
                    let only_refers = declarator.initializer.is_none() && !is_static && !statement.is_function();
                    let is_same = is_in_unit
                        || object.is_external
                            && only_refers
                            && (statement.specifiers.is_extern || self.origin == Origin::Built);
                    if is_same
                        && is_taken == Some(true)
                        && (object.kind == Kind::Function) == (declarator.role == Role::Function)
                        && self.bound[index].insert((mention.statement, mention.declarator))
                    {
                        object.trace.spots.push(spot_of(source, mention));
                        if declarator.initializer.is_some() {
                            object.written.initializer = declarator.initial_value(&source.code);
                        }
                        object.written.names_section |= statement.specifiers.names_section;
                    }
                }
            }
        }
    }

    /// An uncalled static function leaves no debug entries. The source tells "eliminated" from "no such variable".
    fn add_eliminated(&mut self, index: usize) {
        let file = &self.sources[index];
        let source = &file.source;
        let claimed: FxHashSet<usize> = file.claimed_statements(None).collect();
        let units = &self.resolved.units;
        let unit = units.iter().position(|unit| unit.file == source.key);
        let unit =
            unit.or_else(|| units.iter().position(|unit| unit.files.iter().any(|(file, _)| *file == source.key)));
        let unit = unit.or_else(|| {
            units.iter().position(|unit| !unit.file.is_empty() && !unit.is_lto).filter(|_| self.origin == Origin::Built)
        });
        let level = unit.or((self.origin == Origin::Built).then_some(0)).and_then(|unit| units.get(unit)?.level);
        for (at, statement) in source.statements.iter().enumerate() {
            let is_claimed = claimed.contains(&at);
            let is_wanted = is_claimed || index == 0 && self.origin == Origin::Built;
            for (position, declarator) in statement.declarators.iter().enumerate().filter(|_| is_wanted) {
                let offset = source.offset_of(declarator.name);
                let is_compiled = match self.origin {
                    Origin::Built => self.took(index, offset) == Some(true),
                    Origin::Given => source.branch_at(offset).is_none(),
                };
                let is_nameable = declarator.certain || is_claimed && !source.code.is(declarator.name + 1, b'(');
                let is_prototype = declarator.role == Role::Function && !statement.is_function();
                let only_refers =
                    statement.specifiers.is_extern && declarator.initializer.is_none() && !statement.is_function();
                if !is_compiled
                    || !is_nameable
                    || is_prototype
                    || only_refers && !is_claimed
                    || self.bound[index].contains(&(at, position))
                    || self.made_by_macro[index].contains(&at)
                {
                    continue;
                }
                let kind = match declarator.role {
                    Role::Variable => Kind::Variable,
                    Role::Parameter => Kind::Parameter,
                    Role::Function => Kind::Function,
                };
                let is_local = kind != Kind::Function && !statement.at_file_scope() && !only_refers;
                let mut object = Object {
                    name: source.code.word(declarator.name).into(),
                    function: source.function_name(at).filter(|_| is_local).map(Name::from),
                    kind,
                    is_external: !is_local && !statement.specifiers.is_static,
                    duration: [(Kind::Function, Duration::Static), (Kind::Parameter, Duration::Automatic)]
                        .iter()
                        .find(|(of, _)| *of == kind)
                        .map(|(_, duration)| *duration),
                    level,
                    ..Object::default()
                };
                object.trace.unit = unit.map_or(u32::MAX, |unit| unit as u32);
                object.ty.is_const = statement
                    .tokens
                    .clone()
                    .take_while(|&token| token < declarator.name)
                    .any(|token| source.code.word(token) == "const");
                if only_refers {
                    object.storage =
                        Storage::unknown("it is only declared here; link in the file that defines it, with `with`");
                } else if self.origin == Origin::Given
                    && self.objects.iter().any(|other| stale::stands_at(other, source, declarator.name))
                {
                    object.storage = Storage::unknown(
                        "the image has another name on this line; rebuild it if the source has changed",
                    );
                }
                let mention = Mention {
                    statement: at,
                    declarator: position,
                    token: declarator.name,
                    line: source.line_of(offset),
                };
                self.attach(index, mention, &mut object);
                self.objects.push(object);
            }
        }
    }
}

fn spot_of(source: &Source, mention: Mention) -> (Spot, u32) {
    (source.spot(mention.statement), source.offset_of(mention.token) as u32)
}

/// The statement on a line that a macro may have turned into a declaration.
fn macro_call(source: &Source, line: u32, offset: usize) -> Option<usize> {
    let on_line = source.statements_in(source.line_span(line));
    let at_column = source.statements_in(offset..offset + 1).next().filter(|_| offset > source.line_span(line).start);
    let is_call = |&index: &usize| matches!(source.statements[index].form, Form::Expression | Form::BareMacro);
    at_column.or_else(|| on_line.clone().find(is_call)).or(on_line.clone().next())
}
