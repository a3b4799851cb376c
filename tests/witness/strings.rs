//! Where literals are stored: `verify` against the addresses that the program prints. A literal whose address cannot be
//! printed is looked for in the bytes of a twin, in which no two literals are equal.

use std::collections::HashMap;

use crate::cell::Cell;
use crate::claims::{self, Expected, GONE};
use crate::forms::assemble;
use crate::plain::Plain;
use crate::project::Project;
use crate::random::Random;
use crate::tally::Tally;

const SITE_DIGITS: usize = 4;
/// Every text is an end of this one, so many are equal and the linker can merge the rest.
const LONGEST: &str = "pack my box with five dozen liquor jugs and a quiz";
const LENGTHS: [usize; 7] = [5, 6, 7, 11, 19, 26, 50];

pub fn check(cell: &Cell, random: &mut Random) -> (Tally, Project) {
    let (mut texts, mut unique_texts) = (HashMap::new(), HashMap::new());
    // `$1231` stands for the text of site 1231. Those of one piece are equal.
    let marked = assemble(include_str!("strings.forms"), cell, random, |piece, random| {
        let text = &LONGEST[LONGEST.len() - random.pick(&LENGTHS)..];
        for site in piece.split('$').skip(1).map(site_at_start) {
            texts.insert(site, text.to_owned());
            unique_texts.insert(site, format!("Z{site}{}", &text[1 + SITE_DIGITS..]));
        }
        piece
    });
    let source = with_texts(&marked, &texts);
    let printed = Plain::build(&[("a.c", source.clone())], cell).run();
    let constants = Plain::build(&[("a.c", with_texts(&marked, &unique_texts))], cell).constants();
    // clang keeps a constant after turning its last use into instructions, and the linker drops only whole sections.
    let may_leave_unused_bytes = cell.compiler.is_clang || cell.flags.contains("--gc-sections");
    let is_stored = |site: usize, end: &str, character_size: usize| {
        let characters = unique_texts[&site].bytes().chain(end.bytes());
        let bytes: Vec<u8> = characters.flat_map(|byte| [byte, 0, 0, 0].into_iter().take(character_size)).collect();
        constants.windows(bytes.len()).any(|window| window == bytes)
    };
    let stored_if = |is_stored: bool| match is_stored {
        true => Expected { or_else: may_leave_unused_bytes.then_some(GONE), ..Expected::exactly(".rodata") },
        false => Expected::exactly(GONE),
    };
    claims::verify(&source, cell, random, |word, site| match word {
        "bytes" => stored_if(is_stored(site, "\0", 1)),
        "wide" => stored_if(is_stored(site, "\0", 4)),
        // A `printf` that becomes `puts` loses its line break.
        "line" => stored_if(is_stored(site, "\0", 1) || is_stored(site, "\n\0", 1)),
        // The initial value of a static array is the array itself, and no literal is stored.
        "static" => Expected::exactly(GONE),
        _ => Expected { places: printed[&site].clone(), or_else: None },
    })
}

fn site_at_start(text: &str) -> usize {
    text[..SITE_DIGITS].parse().unwrap()
}

fn with_texts(marked: &str, texts: &HashMap<usize, String>) -> String {
    let mut parts = marked.split('$');
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |source, part| source + &texts[&site_at_start(part)] + &part[SITE_DIGITS..])
}
