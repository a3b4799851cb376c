//! `[[rule]]`: a claim on code that cannot be edited.

use anyhow::{Context, Result, anyhow, ensure};
use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxHashSet;

use super::Config;
use super::file::{RuleKind, RuleTable};
use crate::claim::{self, Claim, Referent, Term};
use crate::model::{Kind, Object, Observation};

pub struct Rule {
    pub claim: Claim,
    name: GlobMatcher,
    file: Option<GlobMatcher>,
    kind: Option<RuleKind>,
}

impl Rule {
    pub(super) fn new(table: RuleTable, config: &Config) -> Result<Self> {
        let read = || {
            let claim = claim::parse(&table.claim).map_err(|error| anyhow!("{}; {}", error.message, error.help))?;
            ensure!(
                !claim.speaks_of(Referent::Pointee) && !claim.speaks_of(Referent::String),
                "a rule cannot speak of strings or pointees"
            );
            ensure!(
                claim.terms().filter_map(Term::other).all(|name| !name.contains(['*', '.', '['])),
                "after `same as`, a rule takes only the name of a variable or a function"
            );
            ensure!(
                claim.clauses.iter().all(|clause| clause.name.is_none()),
                "a rule's claim takes no `NAME:`; `name` selects the objects"
            );
            for target in claim.clauses.iter().flat_map(|clause| clause.condition.targets.iter().flatten()) {
                config.check_target(target)?;
            }
            let glob = |pattern: &str| {
                GlobBuilder::new(pattern).literal_separator(true).build().map(|glob| glob.compile_matcher())
            };
            let file = table.file.as_deref().map(|pattern| glob(pattern.trim_start_matches("./"))).transpose()?;
            Ok(Self { claim, name: glob(&table.name)?, file, kind: table.kind })
        };
        read().with_context(|| format!("the rule for `{}`", table.name))
    }

    /// The functions and the data with static storage that it selects, by their names or those of their aliases.
    pub fn select<'a>(&self, observation: &'a Observation) -> Vec<&'a Object> {
        let aliases = observation.aliases.iter().filter(|alias| self.name.is_match(alias.name.as_str()));
        let aliased: FxHashSet<_> = aliases.map(|alias| (alias.section, alias.address)).collect();
        let is_named = |object: &Object| {
            let start = object.storage.extent.as_ref().map(|(section, addresses)| (*section, addresses.start));
            // An alias with no debug information is an object of its own, and must not draw in its fellows.
            self.name.is_match(object.name.as_str())
                || object.file.is_some() && start.is_some_and(|start| aliased.contains(&start))
        };
        let exists = |object: &Object| !object.storage.is_gone() || !observation.pieces_of(object).is_empty();
        let is_selected =
            |object: &&Object| self.takes_kind(object) && is_named(object) && exists(object) && self.is_in_file(object);
        observation.objects.iter().filter(is_selected).collect()
    }

    fn takes_kind(&self, object: &Object) -> bool {
        // `*flash*` is not meant for `__flash_erase_veneer`, which lies beside the caller.
        let is_unwanted_veneer =
            object.is_veneer() && !["veneer", "Thunk"].iter().any(|word| self.pattern().contains(word));
        let has_kind = match self.kind {
            None | Some(RuleKind::Any) => true,
            Some(RuleKind::Function) => object.kind == Kind::Function,
            Some(RuleKind::Variable) => object.kind != Kind::Function,
        };
        has_kind && object.has_static_storage() && object.kind != Kind::String && !is_unwanted_veneer
    }

    /// The pattern may match any tail of a path, as an image may have been built in another folder.
    fn is_in_file(&self, object: &Object) -> bool {
        let Some(glob) = &self.file else { return true };
        let matches = |path: &str| {
            glob.is_match(path) || path.match_indices('/').any(|(slash, _)| glob.is_match(&path[slash + 1..]))
        };
        [&object.file, &object.copy_in].into_iter().flatten().any(|path| matches(path))
    }

    pub fn pattern(&self) -> &str {
        self.name.glob().glob()
    }

    pub fn describe(&self) -> String {
        let file = self.file.as_ref().map(|file| format!(" in `{}`", file.glob())).unwrap_or_default();
        format!("the rule for `{}`{file}", self.name.glob())
    }
}
