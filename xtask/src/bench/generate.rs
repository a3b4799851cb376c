//! Inputs for the benchmarks, from a seed.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;

/// The three built-in targets, with what each needs for a full link.
pub const TARGETS: [&str; 3] =
    ["gcc -m64", "gcc -m32", "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb --specs=nosys.specs"];
pub const LEVELS: [&str; 6] = ["-O0", "-Og", "-O1", "-O2", "-O3", "-Os"];

/// A definition of `name`, and its section.
fn variable(rng: &mut Rng, name: &str) -> (String, &'static str) {
    let (kind, length, value) =
        (["char", "short", "int", "long long"][rng.usize(..4)], rng.usize(1..40), rng.u8(1..100));
    match rng.u8(..3) {
        0 => (format!("{kind} {name}[{length}];"), ".bss"),
        1 => (format!("{kind} {name}[{length}] = {{{value}}};"), ".data"),
        _ => (format!("const {kind} {name}[{length}] = {{{value}}};"), ".rodata"),
    }
}

/// A small program of the kind that tutorials hold. It is also a lit test that checks the same sections.
pub fn program(rng: &mut Rng, claims_heap: bool) -> String {
    let mut text = String::from("#include <stdio.h>\n#include <stdlib.h>\n\n");
    let mut checks = String::new();
    let globals = rng.usize(4..9);
    for index in 0..globals {
        let (definition, section) = variable(rng, &format!("global{index}"));
        let _ = writeln!(text, "{definition} /* {section} */");
        let _ = writeln!(checks, "// CHECK-DAG: {{{{\\{section}[[:space:]]+[0-9a-f]+ +}}}}global{index}");
    }
    let (bytes, heap) = (rng.usize(8..200), if claims_heap { "/* heap */" } else { "" });
    let _ = write!(
        text,
        "
static int next(int step)
{{
    static int total = {bytes}; /* .data */
    return total += step;
}}

int main(int argc, char **argv)
{{
    char line[{bytes}]; /* stack */
    int *block = malloc({bytes}); {heap}
    int sum = 0; /* stack or register */
    for (int i = 0; i < argc; i++)
        sum += next(argv[i][0]) + global{}[0];
    snprintf(line, sizeof line, \"%d %p\", sum, (void *)block); /* .rodata string */
    puts(line);
    free(block);
    return 0;
}}

",
        rng.usize(..globals)
    );
    for (target, level) in TARGETS.iter().flat_map(|target| LEVELS.map(|level| (target, level))) {
        let _ = writeln!(text, "// RUN: {target} {level} -g %s -o %t && objdump -t --dwarf=info %t | FileCheck %s");
    }
    text + &checks + "// CHECK: DW_AT_name {{.*}} total\n"
}

pub fn corpus(folder: &Path, rng: &mut Rng, files: usize, claims_heap: bool) -> Result<()> {
    fs::create_dir_all(folder)?;
    (0..files).try_for_each(|index| Ok(fs::write(folder.join(format!("{index:04}.c")), program(rng, claims_heap))?))
}

/// A unit that holds nothing but variables, each with its claim.
pub fn variables(rng: &mut Rng, prefix: &str, count: usize) -> String {
    let line = |index| {
        let (definition, section) = variable(rng, &format!("{prefix}_{index}"));
        format!("{definition} /* {section} */\n")
    };
    (0..count).map(line).collect()
}
