//! What pointers point at: `verify` against what the same program prints.

use crate::cell::Cell;
use crate::claims::{self, Expected, GONE};
use crate::forms::{assemble, replace_each};
use crate::plain::Plain;
use crate::project::Project;
use crate::random::Random;
use crate::tally::Tally;

/// `CONSTANT`: addresses that can initialise a static pointer.
const CONSTANTS: &[&str] = &[
    "zeroed",
    "zeroed + 15",
    "filled",
    "&filled[3]",
    "hidden_zeroed",
    "hidden_filled + 1",
    "(char *)fixed",
    "(char *)&fixed[7]",
    "(char *)relocated",
    "in_first + 1",
    "in_second + 2",
    "&in_third[3]",
    "(char *)&global",
    "global.bytes",
    "\"text\"",
    "&\"more text\"[5]",
    "(char *)L\"wide\"",
];
/// `TARGET`: a constant, or one of these.
const COMPUTED: &[&str] = &[
    "local",
    "local + 15",
    "&spare[pick]",
    "automatic.bytes",
    "(char *)&automatic",
    "(char *)&number",
    "given",
    "(char *)alloca(8)",
    "(char *)malloc(24)",
    "(char *)malloc(8 + turn) + 4",
    "(char *)calloc(3, 4)",
    "(char *)realloc(opaque(malloc(4)), 40)",
    "strdup(\"copied\")",
    "(char *)__func__",
    "(char *)handler",
    "(char *)0",
    "opaque(CONSTANT)",
    "same(CONSTANT)",
    "(turn ? CONSTANT : local)",
];
const COMPUTED_ON_LINUX: &[&str] =
    &["thread_zeroed", "thread_filled + 1", "strerror(2)", "(char *)stdout", "(char *)localeconv()", "MAP_PAGE()"];
/// `PAST`: one past the end of an array.
const ENDS: &[&str] =
    &["zeroed + 16", "filled + sizeof filled", "(char *)fixed + 8", "&in_first[8]", "in_third + 8", "local + 16"];

pub fn check(cell: &Cell, random: &mut Random) -> (Tally, Project) {
    let mut targets = [&["CONSTANT"; 12], COMPUTED].concat();
    if cell.compiler.is_native {
        targets.extend(COMPUTED_ON_LINUX);
    }
    let source = assemble(include_str!("pointees.forms"), cell, random, |piece, random| {
        let piece = replace_each(&piece, "TARGET", || random.pick(&targets).into());
        let piece = replace_each(&piece, "CONSTANT", || random.pick(CONSTANTS).into());
        replace_each(&piece, "PAST", || random.pick(ENDS).into())
    });
    let plain = Plain::build(&[("a.c", source.clone())], cell);
    let (printed, symbols) = (plain.run(), plain.symbols());
    // Where the pointer is not printed, the optimiser may drop the pointer and keep the memory.
    let if_kept = |place: Option<&str>| match place {
        Some(place) => Expected { or_else: cell.is_optimized().then_some(GONE), ..Expected::exactly(place) },
        None => Expected::exactly(GONE),
    };
    claims::verify(&source, cell, random, |word, site| match word {
        "block" => if_kept(printed.contains_key(&site).then_some("heap")),
        "symbol" => if_kept(symbols.get(&format!("u{site}")).map(|symbols| symbols[0].section.as_str())),
        _ => Expected { places: printed[&site].clone(), or_else: None },
    })
}
