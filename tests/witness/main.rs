//! Generated programs, placed by varplace and by a witness that shares none of its code and reads no DWARF.
//!
//! `docs/testing.md` describes the method and the `WITNESS_` variables.

mod compare;
mod compilers;
mod generate;
mod program;
#[allow(dead_code, reason = "shared with the tests of the commands, which use the rest")]
#[path = "../cli/project.rs"]
mod project;
#[path = "../shared/random.rs"]
mod random;
mod twin;
mod types;

use std::env;

use compare::{Comparison, Tally};
use compilers::{COMPILERS, Compiler, LEVELS};
use program::UNITS;
use project::Project;
use random::Random;
use twin::{Support, Twin};

/// `unknown` is always safe, so a limit on it keeps "no disagreement" from being won by saying nothing.
const CHECKS_PER_UNKNOWN: usize = 50;

fn setting(name: &str, default: &str) -> String {
    env::var(name).unwrap_or(default.into())
}

#[test]
fn places_and_sizes_agree_with_the_witness() {
    let first_seed: u64 = setting("WITNESS_SEED", "0").parse().expect("WITNESS_SEED is a number");
    let checks: usize = setting("WITNESS_CHECKS", "1000").parse().expect("WITNESS_CHECKS is a number");
    let mut total = Tally::default();
    for name in setting("WITNESS_COMPILERS", "m64,m32,arm,clang").split(',') {
        let compiler = COMPILERS.iter().find(|compiler| compiler.name == name);
        let compiler = compiler.unwrap_or_else(|| panic!("WITNESS_COMPILERS: {name} is not in compilers.rs"));
        let (support, mut tally, mut seed) = (Support::build(compiler), Tally::default(), first_seed);
        while tally.checks() < checks {
            tally.add(check(seed, compiler, &support));
            seed += 1;
        }
        println!(
            "{name}, seeds {first_seed}..{seed}: {} checks, {} agreed, {} agreed in part, {} unknown, {} disagreed",
            tally.checks(),
            tally.agreed,
            tally.agreed_in_part,
            tally.unknown.len(),
            tally.disagreed.len()
        );
        total.add(tally);
    }
    assert_eq!(total.disagreed.len(), 0, "varplace and the witness disagree");
    assert!(total.unknown.len() * CHECKS_PER_UNKNOWN <= total.checks(), "too many places are unknown");
}

/// One program in one cell.
fn check(seed: u64, compiler: &Compiler, support: &Support) -> Tally {
    // Each compiler gets programs of its own.
    let mut random =
        Random::new(compiler.name.bytes().fold(seed, |seed, byte| seed.wrapping_mul(257) ^ u64::from(byte)));
    let program = generate::generate(&mut random);
    let (level, flags) = (LEVELS[(seed % LEVELS.len() as u64) as usize], compiler.pick_flags(&mut random));
    let all_flags: Vec<&str> = compiler.flags.split(' ').chain(flags.split(' ')).collect();
    let mut files = program.original();
    files.push(("varplace.toml", format!("[target.tested]\ncc = {:?}\nflags = {all_flags:?}\n", compiler.command)));
    let project = files.iter().fold(Project::new(), |project, (name, text)| project.file(name, text));
    let twin = Twin::build(&program, compiler, &format!("{flags} -{level}"), support);
    let command = format!("explain {} --with {} --target tested --level {level} --no-cache", UNITS[0], UNITS[1]);
    // Otherwise it stays undefined, as a snippet's functions may, and varplace links in its own quick way.
    let with_support =
        if flags.contains("-fuse-ld") { format!("--with '{}'", support.object_file()) } else { String::new() };
    let explained = project.run(&format!("{command} {with_support} --format json"));
    let is_optimized = level != "O0";
    let merges_constants = is_optimized && compiler.command == "clang";
    let comparison =
        Comparison { program: &program, twin: &twin, sizes: &support.sizes, is_optimized, merges_constants };
    let mut tally = comparison.tally(&explained.json());
    if explained.status != Some(0) {
        tally.disagreed = vec![format!("varplace failed: {}", explained.json()["errors"])];
    }
    let cell = format!("{} seed {seed} -{level} {flags}", compiler.name);
    tally.unknown.iter().for_each(|line| println!("unknown: {cell}: {line}"));
    tally.disagreed.iter().for_each(|line| println!("DISAGREED: {cell}: {line}"));
    if !tally.disagreed.is_empty() {
        files.iter().for_each(|(name, text)| println!("---- {cell}: {name}\n{text}"));
        println!("---- varplace {command}");
    }
    tally
}
