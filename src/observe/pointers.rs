//! The claims on pointers that only a run can settle.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::cell::Built;
use super::{Example, Survey, Surveyor};
use crate::bind::{Known, Subject, read_claims};
use crate::cache::Trail;
use crate::claim::{Condition, Referent};
use crate::model::{Cell, Ending, Level, Observation, Problem, Shape, Sighting};
use crate::probe::{Probed, Program, Watch};
use crate::support::groups::{distinct, group_by};
use crate::support::interrupt;
use crate::syntax::Annotated;

impl Surveyor<'_> {
    /// Cells that differ only in their level are probed together, as one run mostly serves them all.
    pub(super) fn watch_pointers(
        &self,
        example: &Example,
        files: &[Arc<Annotated>],
        built: &mut [Built],
        trail: &Trail,
    ) {
        if !files.iter().any(|file| file.claims_pointees()) {
            return;
        }
        let observations: Vec<Observation> =
            built.iter_mut().map(|built| std::mem::take(&mut built.observation)).collect();
        let watches =
            watches(&Survey::checked_files(files, Some(example)), &observations, &Known::from_config(self.config));
        built.iter_mut().zip(observations).for_each(|(built, observation)| built.observation = observation);
        let keyed = built.iter_mut().filter_map(|built| {
            let cell = built.observation.cell.clone()?;
            Some(((cell.target.clone(), built.flags.clone(), example.input_in(&cell)), (cell, built)))
        });
        group_by(keyed).into_par_iter().for_each(|(_, group)| {
            let is_asked = |condition: &Condition| group.iter().any(|(cell, _)| condition.selects(cell));
            let asked = watches.iter().filter(|(_, conditions)| conditions.iter().any(is_asked));
            let watches = distinct(asked.map(|(watch, _)| watch.clone()));
            if !watches.is_empty() {
                self.watch_in(example, group, &watches, trail);
            }
        });
    }

    fn watch_in(&self, example: &Example, group: Vec<(Cell, &mut Built)>, watches: &[Watch], trail: &Trail) {
        // A header may be included at some levels only.
        let sources = super::distinct_files(group.iter().flat_map(|(_, built)| &built.files));
        let extern_variables = distinct(group.iter().flat_map(|(_, built)| built.extern_variables.clone()));
        let units = [std::slice::from_ref(&example.source().path), &example.with].concat();
        let program = Program {
            sources: &sources,
            units: &units,
            watches,
            extern_variables: &extern_variables,
            follows_blocks: self.wants.book,
        };
        let levels: Vec<Level> = group.iter().map(|(cell, _)| cell.level).collect();
        let scratch = interrupt::scratch_folder();
        let results = match (&scratch, &group[0].0) {
            _ if !self.wants.runs_for_claims => {
                let why = "it takes a run to see this, and --no-run forbids one".into();
                vec![Probed::unknown(why, &levels, watches)]
            }
            (Ok(scratch), cell) => self.runner(example, cell).probe(
                &self.build_for(example, cell, scratch.path(), trail),
                &program,
                &levels,
            ),
            (Err(error), _) => {
                trail.spoil();
                vec![Probed::unknown(format!("{error:#}"), &levels, watches)]
            }
        };
        group.into_par_iter().for_each(|(cell, built)| {
            if let Some(probed) = results.iter().find(|probed| probed.levels.contains(&cell.level)) {
                self.record(example, &cell, built, &program, probed, trail);
            }
        });
    }

    fn record(
        &self,
        example: &Example,
        cell: &Cell,
        built: &mut Built,
        program: &Program,
        probed: &Probed,
        trail: &Trail,
    ) {
        let observation = &mut built.observation;
        let expected = example.run_in(cell).map(|(_, ending)| ending);
        // A run that counts allocations makes a folder of its own.
        let (runner, build) = (self.runner(example, cell), self.build_for(example, cell, Path::new(""), trail));
        for sighting in built.unmodified.settle(&runner, &build, program, probed, expected, observation) {
            observation.sightings.push(Sighting { skipped: !self.wants.runs_for_claims, ..sighting });
        }
        observation.sort();
        if let Some(ending) = probed.bad_ending().filter(|_| expected.is_none() && !probed.may_notice_probes) {
            let mut warning = Problem::new(format!("the program {}", ending.describe()));
            if let Ending::Signal(_) = ending {
                warning = warning.help(format!("if it is meant to, say so with `/* varplace: run {ending} */`"));
            }
            observation.warnings.push(warning);
        }
    }
}

/// Each pointer to watch, with the conditions of the terms that speak of it.
fn watches(files: &[Arc<Annotated>], observations: &[Observation], known: &Known) -> Vec<(Watch, Vec<Condition>)> {
    let mut watches = Vec::new();
    for claim in read_claims(files, observations, known).claims {
        for claimed in claim
            .subjects
            .iter()
            .filter(|claimed| claimed.demands.iter().any(|demand| demand.aspect.referent() == Referent::Pointee))
        {
            let spot = claim.source().spot(claimed.statement);
            let objects = || observations.iter().flat_map(|observation| claimed.subject.objects(observation));
            let is_declared_here =
                matches!(&claimed.subject, Subject::Declared { spot: declared, .. } if *declared == spot);
            if is_declared_here && objects().any(|object| object.has_static_storage()) {
                continue;
            }
            let is_whole = !claimed.name.contains(['[', '.']);
            let is_table = is_whole && objects().any(|object| object.ty.shape == Shape::PointerArray);
            let variable = if is_whole { claimed.subject.clone() } else { Subject::Expression };
            let demands = claimed.demands.iter().filter(|demand| demand.aspect.referent() == Referent::Pointee);
            watches.push((
                Watch { spot, pointer: claimed.name.clone(), variable, is_table },
                demands.map(|demand| demand.condition.clone()).collect(),
            ));
        }
    }
    watches
}
