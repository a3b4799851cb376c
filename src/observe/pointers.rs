//! The claims on pointers that only a run can settle.

use std::sync::Arc;

use rayon::prelude::*;

use super::cell::Built;
use super::{Example, Survey, Surveyor, inputs};
use crate::bind::{Known, Subject, read_claims};
use crate::claim;
use crate::claim::Referent;
use crate::model::{Cell, Level, Observation, Shape, Sighting};
use crate::probe::{Probed, Seen, Watch};
use crate::support::groups::{distinct, group_by};
use crate::support::interrupt;
use crate::syntax::Annotated;

/// The macros by which a program can tell the level that it is compiled at.
const LEVEL_MACROS: [&str; 2] = ["__OPTIMIZE", "__NO_INLINE__"];

impl Surveyor<'_> {
    /// Which object a pointer points at does not depend on the level, so one run serves all of a target's cells.
    pub(super) fn watch_pointers(&self, example: &Example, files: &[Arc<Annotated>], built: &mut [Built]) {
        if !files.iter().any(|file| file.claims_pointees()) {
            return;
        }
        let observations: Vec<Observation> =
            built.iter_mut().map(|built| std::mem::take(&mut built.observation)).collect();
        let watches =
            watches(&Survey::checked_files(files, Some(example)), &observations, &Known::from_config(self.config));
        built.iter_mut().zip(observations).for_each(|(built, observation)| built.observation = observation);
        let mentions =
            |file: &Arc<Annotated>, word: &str| memchr::memmem::find(&file.source.code.text, word.as_bytes()).is_some();
        let tells_levels = files.iter().any(|file| LEVEL_MACROS.iter().any(|word| mentions(file, word)));
        let keyed = built.iter_mut().filter_map(|built| {
            let cell = built.observation.cell.clone()?;
            let input = example.input_in(&cell);
            Some((
                (Cell { level: if tells_levels { cell.level } else { Level::O0 }, ..cell }, built.flags.clone(), input),
                built,
            ))
        });
        group_by(keyed).into_par_iter().for_each(|((cell, ..), mut group)| {
            let is_asked = |condition: &claim::Condition| {
                group.iter().flat_map(|built| &built.observation.cell).any(|cell| condition.selects(cell))
            };
            let watches: Vec<Watch> = distinct(
                watches
                    .iter()
                    .filter(|(_, conditions)| conditions.iter().any(is_asked))
                    .map(|(watch, _)| watch.clone()),
            );
            if !watches.is_empty() {
                let probed = self.probe(example, cell.level, group[0], &watches);
                group.iter_mut().for_each(|built| self.record(example, built, &watches, &probed));
            }
        });
    }

    fn probe(&self, example: &Example, level: Level, built: &Built, watches: &[Watch]) -> Probed {
        let unseen = |why: String, inputs| Probed {
            seen: vec![vec![Seen::Unknown(why)]; watches.len()],
            inputs,
            ..Probed::default()
        };
        let (Some(cell), true) = (&built.observation.cell, self.wants.runs_for_claims) else {
            return unseen("it takes a run to see this, and --no-run forbids one".into(), Some(Vec::new()));
        };
        match interrupt::scratch_folder() {
            Ok(scratch) => {
                let build = crate::toolchain::Build { level, ..self.build_for(example, cell, scratch.path()) };
                let units = [std::slice::from_ref(&example.source().path), &example.with].concat();
                self.runner(example, cell).probe(&build, &built.files, &units, watches, &built.extern_variables)
            }
            Err(error) => unseen(format!("{error:#}"), None),
        }
    }

    fn record(&self, example: &Example, built: &mut Built, watches: &[Watch], probed: &Probed) {
        let observation = &mut built.observation;
        let pointees = built.unmodified.settle(observation, watches, &probed.seen, &built.files);
        let sighting = |(watch, pointees): (&Watch, _)| Sighting {
            spot: watch.spot.clone(),
            pointer: watch.pointer.clone(),
            pointees,
            offsets: Vec::new(),
            skipped: !self.wants.runs_for_claims,
        };
        observation.sightings.extend(watches.iter().zip(pointees).map(sighting));
        observation.sort();
        let is_expected = observation.cell.as_ref().and_then(|cell| example.run_in(cell)).is_some();
        observation.warnings.extend(
            probed
                .warning
                .clone()
                .filter(|_| !is_expected)
                .map(|warning| warning.help("what its pointers pointed at before that still counts")),
        );
        let linked = probed.inputs.clone().filter(|_| !probed.timed_out).and_then(inputs::names);
        built.inputs = built.inputs.take().zip(linked).map(|(compiled, linked)| [compiled, linked].concat());
    }
}

/// Each pointer to watch, with the conditions of the terms that speak of it.
fn watches(
    files: &[Arc<Annotated>],
    observations: &[Observation],
    known: &Known,
) -> Vec<(Watch, Vec<claim::Condition>)> {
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
