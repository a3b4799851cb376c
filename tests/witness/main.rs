//! Generated programs, placed by varplace and by a witness that shares none of its code and reads no DWARF.
//!
//! `docs/testing.md` describes the method and the `WITNESS_` variables.

mod cell;
mod claims;
mod compilers;
mod forms;
mod plain;
mod pointees;
#[allow(dead_code, reason = "shared with the tests of the commands, which use the rest")]
#[path = "../cli/project.rs"]
mod project;
#[path = "../shared/random.rs"]
mod random;
mod storage;
mod strings;
mod tally;

use std::env;

use rayon::prelude::*;

use cell::Cell;
use compilers::Compiler;
use project::Project;
use random::Random;
use tally::Tally;

/// `unknown` is always safe, so a limit on it keeps "no disagreement" from being won by saying nothing.
const GCC_PERCENT_UNKNOWN: usize = 1;
/// clang leaves less evidence: it gives no columns, and loses the stack slots of some variables.
const CLANG_PERCENT_UNKNOWN: usize = 4;

struct Kind {
    name: &'static str,
    /// Its share of each compiler's checks.
    percent: usize,
    /// Generates a program and checks it. The project holds the files that varplace was given.
    check: fn(&Cell, &mut Random) -> (Tally, Project),
}

const KINDS: [Kind; 3] = [
    Kind { name: "storage", percent: 70, check: storage::check },
    Kind { name: "pointee", percent: 18, check: pointees::check },
    Kind { name: "string", percent: 12, check: strings::check },
];

fn setting(name: &str, default: &str) -> String {
    env::var(name).unwrap_or(default.into())
}

#[test]
fn places_agree_with_the_witness() {
    let compilers: Vec<Compiler> =
        setting("WITNESS_COMPILERS", "m64,m32,arm,clang").split(',').map(Compiler::new).collect();
    let wanted = setting("WITNESS_KINDS", "storage,pointee,string");
    let kind_named = |name| KINDS.iter().find(|kind| kind.name == name).expect("WITNESS_KINDS names a kind");
    let kinds: Vec<&Kind> = wanted.split(',').map(kind_named).collect();
    let tallies: Vec<Vec<Tally>> = compilers
        .par_iter()
        .map(|compiler| kinds.par_iter().map(|kind| check_many(compiler, kind)).collect())
        .collect();

    println!("{}", Tally::HEADING);
    let mut total = Tally::default();
    let mut too_often_unknown = Vec::new();
    for (compiler, tallies) in compilers.iter().zip(&tallies) {
        let mut sum = Tally::default();
        for (kind, tally) in kinds.iter().zip(tallies) {
            println!("{}", tally.row(&compiler.name, kind.name));
            sum.add(tally);
        }
        let percent = if compiler.is_clang { CLANG_PERCENT_UNKNOWN } else { GCC_PERCENT_UNKNOWN };
        if sum.unknown.len() * 100 >= sum.checks() * percent {
            too_often_unknown.push(&compiler.name);
        }
        total.add(&sum);
    }
    println!("{}", total.row("all", "all"));
    assert_eq!(total.disagreed.len(), 0, "varplace and the witness disagree");
    assert!(too_often_unknown.is_empty(), "too many places are unknown with {too_often_unknown:?}");
}

fn check_many(compiler: &Compiler, kind: &Kind) -> Tally {
    let mut seed: u64 = setting("WITNESS_SEED", "0").parse().expect("WITNESS_SEED is a number");
    let checks: usize = setting("WITNESS_CHECKS", "2000").parse().expect("WITNESS_CHECKS is a number");
    let mut tally = Tally::default();
    while tally.checks() * 100 < checks * kind.percent {
        tally.add(&check_one(compiler, kind, seed));
        seed += 1;
    }
    tally
}

/// One program in one cell. It is kept if it has a disagreement or an unknown.
fn check_one(compiler: &Compiler, kind: &Kind, seed: u64) -> Tally {
    // Each compiler and kind gets programs of its own, and starts at another level.
    let names = compiler.name.bytes().chain(kind.name.bytes());
    let salt = names.fold(0, |salt: u32, byte| salt.wrapping_mul(257) ^ u32::from(byte));
    let mut random = Random::new(seed.rotate_left(32) ^ u64::from(salt));
    let cell = Cell::pick(compiler, seed + u64::from(salt), &mut random);
    let (tally, project) = (kind.check)(&cell, &mut random);
    if tally.agreed + tally.agreed_in_part < tally.checks() {
        let compiler = compiler.name.replace(['/', ' '], "_");
        let folder = format!("{}/witness/{compiler}-{}-{seed}", env!("CARGO_TARGET_TMPDIR"), kind.name);
        project.tool(&["mkdir", "-p", &folder]);
        project.tool(&["cp", "-R", ".", &folder]);
        let mut report = format!("{folder}: -{} {}\n", cell.level, cell.flags);
        report.extend(tally.unknown.iter().map(|line| format!("  unknown: {line}\n")));
        report.extend(tally.disagreed.iter().map(|line| format!("  DISAGREED: {line}\n")));
        print!("{report}");
    }
    tally
}
