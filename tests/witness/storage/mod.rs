//! Where variables and functions lie: `explain` against the symbols of a twin in which every name is unique.

mod compare;
mod generate;
mod program;
mod types;

use crate::cell::{Cell, ask};
use crate::plain::{Plain, Printed};
use crate::project::Project;
use crate::random::Random;
use crate::tally::Tally;
use compare::Comparison;
use program::UNITS;
use types::{DEFINITIONS, TYPES};

pub fn check(cell: &Cell, random: &mut Random) -> (Tally, Project) {
    let program = generate::generate(random);
    let twin = Plain::build(&program.twin(), cell);
    // The board has no thread-local storage, which these programs use.
    let printed = if cell.compiler.is_native { twin.run() } else { Printed::new() };
    let comparison = Comparison {
        program: &program,
        symbols: twin.symbols(),
        printed,
        sizes: sizes(cell),
        is_optimized: cell.is_optimized(),
        merges_constants: cell.is_optimized() && cell.compiler.is_clang,
    };
    let mut command = format!("explain {} --with {}", UNITS[0], UNITS[1]);
    // Otherwise it stays undefined, as a snippet's functions may, and varplace links in its own quick way.
    if cell.flags.contains("-fuse-ld") {
        command += &format!(" --with {}", cell.compiler.runtime("support.o"));
    }
    let project = cell.project(&program.original());
    (ask(&project, &command, "objects", |objects| comparison.tally(objects)), project)
}

/// `sizeof` each of `TYPES`, from lines such as `.size u3, 8` in the compiler's assembly.
fn sizes(cell: &Cell) -> Vec<u64> {
    let mut source = DEFINITIONS.to_owned();
    for (index, ty) in TYPES.iter().enumerate() {
        source += &format!("char u{index}[sizeof({})] = {{1}};", ty.name());
    }
    let assembly = Project::with_source(source).shell(&format!("{} -S a.c -o -", cell.compiler.command));
    let sizes = assembly.lines().filter_map(|line| line.trim().strip_prefix(".size"));
    sizes.map(|rest| rest.rsplit(' ').next().unwrap().parse().unwrap()).collect()
}
