//! Further builds of an example, for a narrowed run in which a claim does not simply hold.

use std::sync::OnceLock;

use super::session::Session;
use crate::check::{Checked, Context, Verdict};
use crate::claim::Referent;
use crate::model::{Cell, CompilerVersion, Level, Name};
use crate::observe::{Example, Wants};
use crate::toolchain::Compiler;

/// Someone who narrows a run on a larger file than this wants it quick.
const LARGEST_WIDENED: usize = 64 << 10;

pub struct Widener<'a> {
    session: &'a Session<'a>,
    compilers: &'a [Compiler],
    may_run: bool,
    /// Compilers that the snapshots were blessed with, and that are not at hand.
    earlier: Vec<(Name, CompilerVersion)>,
    /// The configured compilers that this run left out or replaced, where they work.
    usual: OnceLock<Vec<Compiler>>,
}

impl<'a> Widener<'a> {
    pub fn new(
        session: &'a Session,
        compilers: &'a [Compiler],
        may_run: bool,
        earlier: Vec<(Name, CompilerVersion)>,
    ) -> Self {
        Self { session, compilers, may_run, earlier, usual: OnceLock::new() }
    }

    /// O0 shows what an eliminated object would have been. The other cells show what a correction must keep true.
    /// `None` if this run has all that `checked` calls for.
    pub fn context(&self, example: &Example, checked: &Checked) -> Option<Context> {
        let is_wanted = |verdict| matches!(verdict, Verdict::Elided | Verdict::Failed);
        let open = || {
            checked.findings.iter().filter(|finding| finding.outcomes.iter().any(|outcome| is_wanted(outcome.verdict)))
        };
        open().next()?;
        let corrects = open().any(|finding| finding.excerpt.is_some());
        let runs_for_claims = self.may_run && open().any(|finding| finding.aspect.referent() == Referent::Pointee);
        let configured = &self.session.config.levels;
        let is_missing = |level: &Level| {
            !self.session.levels.contains(level) && (*level == Level::O0 || corrects && configured.contains(level))
        };
        let levels: Vec<Level> = Level::ALL.into_iter().filter(is_missing).collect();
        let usual = if corrects { &self.usual.get_or_init(|| self.open_usual())[..] } else { &[] };
        let mut context = Context::default();
        let is_small = example.source().code.text.len() <= LARGEST_WIDENED;
        let unoptimized = &levels[..usize::from(levels.first() == Some(&Level::O0))];
        for (compilers, levels) in [
            (self.compilers, if is_small { &levels[..] } else { unoptimized }),
            (if is_small { usual } else { &[] }, configured),
        ] {
            if !compilers.is_empty() && !levels.is_empty() {
                let wants = Wants { runs_for_claims, ..Wants::default() };
                context
                    .observations
                    .extend(self.session.surveyor(compilers, levels, wants, &|_| ()).survey(example).observations);
            }
        }
        if corrects {
            context.cells = self.other_cells(usual);
            context.cells.retain(|cell| example.has_cell(cell) && !checked.cells.contains(cell));
        }
        (!context.observations.is_empty() || !context.cells.is_empty()).then_some(context)
    }

    fn open_usual(&self) -> Vec<Compiler> {
        let is_in_run = |name: &Name, command: &[String]| {
            self.compilers.iter().any(|compiler| compiler.target.name == *name && compiler.target.command == command)
        };
        let missing = self.session.usual_targets.iter().filter(|target| !is_in_run(&target.name, &target.command));
        missing.filter_map(|target| Compiler::open(target, &self.session.cache).ok()).collect()
    }

    /// Every configured cell, under each compiler that is known to build it.
    fn other_cells(&self, usual: &[Compiler]) -> Vec<Cell> {
        let at_hand =
            self.compilers.iter().chain(usual).map(|compiler| (compiler.target.name.clone(), compiler.facts.compiler));
        let mut builders: Vec<(Name, CompilerVersion)> = at_hand.collect();
        for (target, series) in &self.earlier {
            if !builders.iter().any(|(other, compiler)| other == target && compiler.series() == *series) {
                builders.push((target.clone(), *series));
            }
        }
        // A target that the user named and that is not installed is taken to have the same compiler as the others.
        for target in self.session.usual_targets.iter().filter(|target| target.is_required).map(|target| &target.name) {
            if builders.iter().all(|(other, _)| other != target) {
                builders.push((target.clone(), builders[0].1));
            }
        }
        let levels = &self.session.config.levels;
        builders
            .iter()
            .flat_map(|(target, compiler)| {
                levels.iter().map(|&level| Cell { target: target.clone(), level, compiler: *compiler })
            })
            .collect()
    }
}
