//! `[[rule]]`: a claim on code that cannot be edited.

use anyhow::{Context, Result, anyhow, ensure};
use globset::{GlobBuilder, GlobMatcher};

use super::Config;
use super::file::{RuleKind, RuleTable};
use crate::claim::{self, Claim, Referent, Term};
use crate::model::{Kind, Object};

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

    /// The objects with static storage that it selects. With no `kind`, functions count only where
    /// no data does: `*_dma_*` is meant for buffers, and not for `uart_dma_start`.
    pub fn select<'a>(&self, objects: &'a [Object]) -> Vec<&'a Object> {
        let exists =
            |object: &&Object| object.has_static_storage() && object.kind != Kind::String && !object.storage.is_gone();
        let matching = objects
            .iter()
            .filter(exists)
            .filter(|object| self.name.is_match(object.name.as_str()) && self.is_in_file(object));
        let (functions, data): (Vec<_>, Vec<_>) = matching.partition(|object| object.kind == Kind::Function);
        match self.kind {
            Some(RuleKind::Any) => [data, functions].concat(),
            Some(RuleKind::Function) => functions,
            None if data.is_empty() => functions,
            _ => data,
        }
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
