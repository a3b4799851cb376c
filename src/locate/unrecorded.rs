//! Declarations that left no debug entry, as those of an uncalled static function.
//!
//! Only the source tells "eliminated" from "no such variable", so these get records that are made from it.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::declarations::{Declarations, File, Origin};
use super::stale;
use crate::image::{Facts, Owner, Record};
use crate::model::{Doubt, Duration, Kind, Name, Storage, Type, UnitId};
use crate::syntax::{Mention, Role, Source, is_declaration_word};

impl Declarations<'_> {
    /// Adds all of the example's, and those of other files that have a claim.
    pub(super) fn add_unrecorded(&mut self) {
        let (facts, origin) = (self.facts, self.origin);
        let untied = facts.records.iter().zip(&self.ties).filter(|(_, tie)| tie.is_none() && !self.files.is_empty());
        let lines_of_others: FxHashSet<(&Name, u32)> =
            untied.clone().map(|(record, _)| (&record.file, record.line)).collect();
        let strays = untied.map(|(record, _)| record).filter(|record| stale::may_stray(record, facts));
        let strays: FxHashSet<&str> = strays.map(|record| record.name.as_str()).collect();
        for (index, file) in self.files.iter_mut().enumerate() {
            let source = file.source;
            let declarators: usize = source.statements.iter().map(|statement| statement.declarators.len()).sum();
            if file.tied.len() == declarators {
                continue;
            }
            let claimed: FxHashSet<usize> = file.annotated.claimed_statements(None).collect();
            let unit = LazyCell::new(|| unit_of(source, facts, origin));
            let is_example = index == 0 && origin == Origin::Built;
            for (at, statement) in source.statements.iter().enumerate() {
                let is_claimed = claimed.contains(&at);
                for (position, declarator) in
                    statement.declarators.iter().enumerate().filter(|_| is_claimed || is_example)
                {
                    if file.tied.contains(&(at, position)) || file.made_by_macro.contains(&at) {
                        continue;
                    }
                    let line = source.line_of(source.offset_of(declarator.name));
                    let mention = Mention { statement: at, declarator: position, token: declarator.name, line };
                    if !declares_object(file, mention, is_claimed, origin)
                        || is_hidden_prototype(source, mention, facts, origin)
                    {
                        continue;
                    }
                    let doubt = if is_only_declared(source, mention) {
                        Some(Doubt::OnlyDeclared)
                    } else if origin == Origin::Given && lines_of_others.contains(&(&source.key, line)) {
                        Some(Doubt::OtherNameOnLine)
                    } else if !statement.at_file_scope() && strays.contains(source.code.word(mention.token)) {
                        Some(Doubt::OnAnotherLine)
                    } else {
                        None
                    };
                    let record =
                        Record { unit: *unit, storage: doubt.map(Storage::unknown), ..record_of(source, mention) };
                    let tie = file.tie_to_declarator(mention, &record);
                    self.unrecorded.push((record, tie));
                }
            }
        }
    }
}

fn unit_of(source: &Source, facts: &Facts, origin: Origin) -> Option<UnitId> {
    let own = facts.unit_ids().find(|&id| facts.unit(id).file == source.key);
    own.or_else(|| facts.unit_ids().find(|&id| facts.unit(id).all_files().any(|file| *file == source.key)))
        .or_else(|| facts.unit_ids().filter(|_| origin == Origin::Built).min_by_key(|&id| facts.unit(id).is_lto))
}

fn is_only_declared(source: &Source, mention: Mention) -> bool {
    let statement = &source.statements[mention.statement];
    statement.specifiers.is_extern && source.declarator(mention).initializer.is_none() && !statement.is_function()
}

fn declares_object(file: &File, mention: Mention, is_claimed: bool, origin: Origin) -> bool {
    let (source, offset) = (file.source, file.source.offset_of(mention.token));
    let declarator = source.declarator(mention);
    let is_compiled = match origin {
        Origin::Built => file.took(offset) == Some(true),
        Origin::Given => source.branch_at(offset).is_none(),
    };
    let is_nameable = declarator.certain || is_claimed && !source.code.is(declarator.name + 1, b'(');
    let is_prototype = declarator.role == Role::Function && !source.statements[mention.statement].is_function();
    is_compiled && is_nameable && !is_prototype && (is_claimed || !is_only_declared(source, mention))
}

/// A global variable leaves a debug entry or a symbol. With neither, `handler_fn on_rx;` declares a function.
fn is_hidden_prototype(source: &Source, mention: Mention, facts: &Facts, origin: Origin) -> bool {
    let (statement, declarator) = (&source.statements[mention.statement], source.declarator(mention));
    let (specifiers, name) = (statement.specifiers, source.code.word(mention.token));
    let mut words = (statement.tokens.start..mention.token).map(|token| source.code.word(token));
    origin == Origin::Built
        && !facts.has_lto
        && declarator.role == Role::Variable
        && statement.at_file_scope()
        && !(specifiers.is_static || specifiers.is_extern || specifiers.opaque)
        && !(declarator.has_star || declarator.has_brackets || declarator.initializer.is_some())
        && !words.any(is_declaration_word)
        && !facts.loose.iter().any(|loose| loose.symbol == name && !loose.is_function)
}

fn record_of(source: &Source, mention: Mention) -> Record {
    let statement = &source.statements[mention.statement];
    let (kind, duration) = match source.declarator(mention).role {
        Role::Variable => (Kind::Variable, None),
        Role::Parameter => (Kind::Parameter, Some(Duration::Automatic)),
        Role::Function => (Kind::Function, Some(Duration::Static)),
    };
    let is_local = kind != Kind::Function && !statement.at_file_scope() && !is_only_declared(source, mention);
    let function = source.function_name(mention.statement).filter(|_| is_local);
    let is_const = (statement.tokens.start..mention.token).any(|token| source.code.word(token) == "const");
    Record {
        name: source.code.word(mention.token).into(),
        file: source.key.clone(),
        line: mention.line,
        owner: function.map_or(Owner::File, |name| Owner::Function(name.into())),
        kind,
        is_external: !is_local && !statement.specifiers.is_static,
        duration,
        ty: Type { is_const, ..Type::default() },
        ..Record::default()
    }
}
