//! `at`, `aligned`, bounds on sizes, `in A or B`, and the regions of pointees and strings.

use crate::project::{Project, values, verdicts, verify_once};

const SOURCE: &str = r#"#include "keep.h"
char first = 1;
__attribute__((section(".ccm_zero"))) char odd[3]; @odd
__attribute__((section(".dma_pool"), aligned(32))) char ring[96]; @ring
const char *name = "name"; @name
int main(void) { @main
    KEEP(&first); KEEP(odd); KEEP(ring); KEEP(&name);
    KEEP("text"); @text
    return 0;
}"#;

const BOARD: &str = "levels = ['Os']\n[target.board]\ncc = 'arm-none-eabi-gcc'\nflags = ['-mcpu=cortex-m4', '-mthumb', '-nostdlib']\nlinker-script = 'board.ld'";

/// The source with one claim, built into `a.elf` as the target `board` builds it.
fn board(at: &str, claim: &str) -> Project {
    let line = |line: &str| match line.split_once(" @") {
        Some((code, mark)) if mark == at => format!("{code} /* {claim} */\n"),
        Some((code, _)) => format!("{code}\n"),
        None => format!("{line}\n"),
    };
    let project =
        Project::with_source(SOURCE.lines().map(line).collect::<String>()).copy("tests/fixtures/firmware", "");
    project.shell("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -g -nostdlib -T board.ld -Wl,-Map=a.map,--emit-relocs a.c -o a.elf");
    project.file("varplace.toml", BOARD)
}

fn address_of(name: &str) -> u64 {
    let symbols = board("", "").shell("arm-none-eabi-nm a.elf");
    let line = symbols.lines().find(|line| line.ends_with(&format!(" {name}"))).unwrap();
    u64::from_str_radix(&line[..8], 16).unwrap()
}

#[test]
fn each_term_holds_or_fails_as_the_symbol_table_says() {
    let (ring, main) = (address_of("ring"), address_of("main"));
    let too_strict = 2 << ring.trailing_zeros();
    let cases = [
        ("ring", format!("in RAM, at {ring:#x}, aligned 32, multiple of 32 bytes, at most 96 bytes"), 0),
        ("ring", format!("in RAM at {:#x}", ring + 1), 1),
        ("ring", format!("in RAM, aligned {too_strict}"), 1),
        ("ring", "in RAM, multiple of 64 bytes".into(), 1),
        ("ring", "in RAM, at most 95 bytes".into(), 1),
        ("main", format!("in FLASH, at {main:#x}, aligned 2"), 0),
        ("main", format!("in FLASH, at {:#x}", main | 1), 1),
        ("odd", "in RAM or CCM".into(), 0),
        ("odd", "in RAM or FLASH".into(), 1),
        ("odd", "not in RAM or CCM".into(), 1),
        ("odd", "in RAM or CMM".into(), 2),
        ("name", "in RAM -> .rodata in FLASH".into(), 0),
        ("name", "-> in RAM".into(), 1),
        ("name", "-> not in RAM, at most 5 bytes".into(), 0),
    ];
    for (at, claim, status) in cases {
        let project = board(at, &claim);
        project.run("verify a.c").exits(status);
        project.run("verify --elf a.elf").exits(status);
    }
}

#[test]
fn a_region_after_string_is_the_literals_unless_a_comma_parts_them() {
    for (at, claim, status) in [
        ("text", "string in FLASH", 0),
        ("text", "string in RAM", 1),
        ("name", ".rodata string in FLASH", 0),
        ("name", ".rodata string, in RAM", 0),
    ] {
        board(at, claim).run("verify a.c").exits(status);
    }
}

#[test]
fn the_terms_work_in_rules_and_get_no_correction() {
    let project = board("ring", "in RAM, at most 8 bytes");
    project
        .write("varplace.toml", format!("{BOARD}\n[[rule]]\nname = 'odd'\nclaim = 'aligned 4, multiple of 4 bytes'"));
    for command in ["verify a.c", "verify --elf a.elf"] {
        let report = project.json(command);
        assert_eq!(
            ["alignment", "size"].map(|aspect| verdicts(&report, "odd", &[("aspect", aspect)])),
            ["held", "failed"]
        );
        assert_eq!(values(&report, "checks", &[], "correction"), "null");
    }
}

#[test]
fn alone_they_are_remarks_and_a_loader_chooses_the_addresses_of_a_pie() {
    verify_once("char a[3]; /* aligned 32 */\nchar b[3]; /* at most 2 bytes */\nint c; /* .bss */")
        .exits(0)
        .says("1 claim in");
    let source = "__attribute__((aligned(64))) char a[3]; /* .bss, aligned 64 */\nchar b; /* .bss at 0x4000 */\nint main(void) { return 0; }";
    let report = Project::with_source(source).json("verify a.c --target m64 --level O0 --flags '-fPIE -pie'");
    assert_eq!(
        ["alignment", "address"].map(|aspect| values(&report, "checks", &[("aspect", aspect)], "verdict")),
        ["held", "unknown"]
    );
}

#[test]
fn a_bound_on_the_stack_is_a_claim_by_itself_on_a_function_or_its_prototype() {
    let project = board("main", "at most 4096 bytes of stack");
    project.write("b.c", "int deep(int); /* at most 8 bytes of stack */\nint deep(int i) { volatile char b[64]; return b[i]; }\nint main(void) { return 0; }");
    project.run("verify a.c").exits(0).says("1 held");
    project.run("verify --elf a.elf").exits(0).says("1 held");
    project.run("verify b.c").exits(1).says("1 failed");
}

#[test]
fn a_bound_on_the_stack_that_does_not_parse_is_not_dropped() {
    for near_miss in ["at most 1K of stack", "uses at most 16 bytes of stack"] {
        board("main", near_miss).run("verify --elf a.elf").says("1 comment unread");
    }
}
