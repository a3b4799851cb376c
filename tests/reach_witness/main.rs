//! Generated firmware, judged by varplace and by a witness that shares none of its analysis.
//!
//! `docs/reach.md` describes the method and the `REACH_` variables.

mod build;
mod generate;
#[allow(dead_code, reason = "shared with the tests of the commands, which use the rest")]
#[path = "../cli/project.rs"]
mod project;
#[path = "../shared/random.rs"]
mod random;
mod truth;

use std::collections::BTreeMap;

use rayon::prelude::*;

use build::Build;
use project::{Project, select};
use random::Random;

const FUNCTIONS_IN_A_FIRMWARE: usize = 40;
/// `unknown` is always safe, so a limit on it keeps "no disagreement" from being won by saying nothing.
const PERCENT_UNKNOWN: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    ReachHeld,
    ReachFailed,
    /// It fails on a path that the run did not take, or on what a listing does not show.
    ReachFailedUnconfirmed,
    ReachUnknown,
    /// The bound is the peak that was seen.
    DepthExact,
    DepthAbove,
    DepthUnknown,
    Disagreed,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is a number")))
}

#[test]
fn reach_and_depth_agree_with_the_witness() {
    let first = setting("REACH_SEED", 0);
    let seeds = first..first + setting("REACH_FUNCTIONS", 360).div_ceil(FUNCTIONS_IN_A_FIRMWARE as u64);
    let outcomes: Vec<(String, Outcome)> = seeds.into_par_iter().flat_map(check).collect();
    let mut tally: BTreeMap<&(String, Outcome), usize> = BTreeMap::new();
    outcomes.iter().for_each(|outcome| *tally.entry(outcome).or_default() += 1);
    tally.iter().for_each(|((processor, outcome), count)| println!("{processor:5} {outcome:?}: {count}"));
    let count = |wanted: Outcome| outcomes.iter().filter(|(_, outcome)| *outcome == wanted).count();
    assert_eq!(count(Outcome::Disagreed), 0, "varplace and the witness disagree");
    assert!(count(Outcome::ReachHeld) > 0 && count(Outcome::ReachFailed) > 0 && count(Outcome::DepthExact) > 0);
    for unknown in [Outcome::ReachUnknown, Outcome::DepthUnknown] {
        assert!(count(unknown) * 100 <= outcomes.len() / 2 * PERCENT_UNKNOWN, "too often {unknown:?}");
    }
}

/// One firmware. It is kept if it has a disagreement, or if `REACH_VERBOSE` is 1.
fn check(seed: u64) -> Vec<(String, Outcome)> {
    let mut random = Random::new(seed);
    let build = Build::pick(seed, &mut random);
    let firmware = generate::firmware(&mut random, FUNCTIONS_IN_A_FIRMWARE);
    let project = Project::with_source(&firmware.source);
    project.write("varplace.toml", format!("{}[calls]\n{}", build.regions(), firmware.calls));
    build.run(&project);
    let report = project.json("verify --elf a.elf");
    let is_verbose = setting("REACH_VERBOSE", 0) == 1;

    let (mut outcomes, mut notes) = (Vec::new(), String::new());
    for (entry, truth) in firmware.entries.iter().zip(truth::of(&firmware.entries, &build, &project)) {
        let [reach, depth] = ["reach", "stack-depth"].map(|aspect| {
            let checks = select(&report, "checks", &[("subject", &entry.name), ("aspect", aspect)]);
            *checks
                .first()
                .unwrap_or_else(|| panic!("seed {seed}: no {aspect} of {} in {}", entry.name, report["errors"]))
        });
        let of_reach = match (reach["verdict"].as_str().unwrap(), truth.uses_flash) {
            ("held", false) => Outcome::ReachHeld,
            ("failed", true) => Outcome::ReachFailed,
            ("failed", false) => Outcome::ReachFailedUnconfirmed,
            ("unknown", _) => Outcome::ReachUnknown,
            _ => Outcome::Disagreed,
        };
        let bound =
            depth["found"].as_str().and_then(|found| found.split(' ').next()?.replace(',', "").parse::<u64>().ok());
        let of_depth = match (depth["verdict"].as_str().unwrap(), bound) {
            ("held", Some(bound)) if bound == truth.stack => Outcome::DepthExact,
            ("held", Some(bound)) if bound > truth.stack => Outcome::DepthAbove,
            ("unknown", _) => Outcome::DepthUnknown,
            _ => Outcome::Disagreed,
        };
        for (outcome, check) in [(of_reach, reach), (of_depth, depth)] {
            let is_plain = matches!(outcome, Outcome::ReachHeld | Outcome::ReachFailed | Outcome::DepthExact);
            if outcome == Outcome::Disagreed || is_verbose && !is_plain {
                notes += &format!(
                    "  {outcome:?} {seed} {}: {truth:?}, {} {}\n",
                    entry.name, check["found"], check["reason"]
                );
            }
            outcomes.push((format!("{:?}", build.processor), outcome));
        }
    }
    if !notes.is_empty() {
        let folder = format!("{}/reach_witness/{seed}", env!("CARGO_TARGET_TMPDIR"));
        project.tool(&["mkdir", "-p", &folder]);
        project.tool(&["cp", "-Rp", ".", &folder]);
        print!("{folder}: {build:?}\n{notes}");
    }
    outcomes
}
