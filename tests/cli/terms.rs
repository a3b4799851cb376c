//! Members as subjects, `same as`, `from`, and the directives that give a program input.

use crate::project::{Project, all_hold, values, verdicts, verify_once};

/// Checks that every claim holds, and that each fails once `old` is replaced by `new`.
#[track_caller]
fn holds_and_can_fail(source: &str, options: &str, mutations: &[(&str, &str)]) {
    all_hold(source, options);
    for (old, new) in mutations {
        let project = Project::with_source(source);
        project.edit("a.c", old, new);
        let report = project.json(&format!("verify a.c {options}"));
        assert!(report["summary"]["failed"].as_u64() > Some(0) && report["summary"]["unknown"] == 0, "{new}: {report}");
    }
}

const MEMBERS: &str = r#"#include <stdlib.h>
int errors;
struct entry { const char *name; union { short pair[2][3]; int *count; }; int flag : 1; };
/* .data; table[1].pair[1]: .data, 6 bytes; table[0].name: -> .rodata, 3 bytes; table[1].count: -> same as errors */
struct entry table[2] = {{"ab"}, {"c", {.count = &errors}}};
struct { char *buffer; char room[8]; char more[8]; } cfg; /* cfg.buffer: .bss, same as cfg; cfg.room: not same as cfg */
int main(void) {
    cfg.buffer = malloc(5); /* cfg.buffer: -> heap, 5 bytes */
    cfg.buffer = cfg.room + 7; /* cfg.buffer: -> same as cfg.room, not same as cfg.more */
    table[0].flag = 1; /* .data */
    return 0;
}"#;

#[test]
fn a_member_or_an_element_is_a_subject() {
    let mutations = [
        ("6 bytes", "12 bytes"),
        ("table[0].name: -> .rodata, 3", "table[1].name: -> .rodata, 3"),
        ("same as errors", "same as cfg"),
        ("cfg.buffer: .bss", "cfg.room: .bss"),
        ("cfg.room + 7", "cfg.room + 8"),
        ("5 bytes", "8 bytes"),
    ];
    holds_and_can_fail(MEMBERS, "--level O0", &mutations);
    all_hold(MEMBERS, "--target m64 --level O0,O2 --cc m64=clang");
}

#[test]
fn a_member_that_does_not_exist_is_an_error() {
    let cases = [
        ("table[1].nmae: .data", "has no member `nmae`"),
        ("table[2]: .data", "has no element 2"),
        ("table[0].name[0]: .data", "is not an array"),
        ("table[0].flag: .data", "bit-field"),
        ("table[0].nosuch: -> .rodata", "has no member `nosuch`"),
        (".data, same as table[0].nosuch", "has no member `nosuch`"),
        (".data, same as nothing", "`nothing`"),
    ];
    for (claim, message) in cases {
        verify_once(&format!("struct {{ char *name; int flag : 1; }} table[2] = {{{{\"a\"}}}}; /* {claim} */"))
            .exits(2)
            .says(message);
    }
}

#[test]
fn same_as_agrees_with_the_symbol_table() {
    let source = "static const int a[4] = {1, 2, 3, 4};\nstatic const int b[4] = {1, 2, 3, 4}; /* .rodata, same as a */\nint f(int i) { return a[i & 3] + b[(i + 1) & 3]; }\nint main(void) { return 0; }";
    let project = Project::with_source(source);
    let report = project.json("verify a.c --target m64");
    for level in ["O0", "O1", "O2"] {
        project.shell(&format!("gcc -{level} a.c -o a.elf"));
        let symbols = project.shell("nm a.elf");
        let address = |name: &str| symbols.lines().find_map(|line| line.strip_suffix(&format!(" r {name}")));
        let expected = if address("a") == address("b") { "held" } else { "failed" };
        assert_eq!(verdicts(&report, "b", &[("level", level), ("aspect", "identity")]), expected, "{level}");
    }
    assert!(values(&report, "checks", &[("verdict", "failed")], "correction").contains("not same as a"));
}

#[test]
fn a_pointer_is_the_same_as_what_it_points_at_or_into() {
    let source = r#"int one[4], two[4];
const char *whole = "the world"; /* -> .rodata */
const char *tail = "world"; /* -> same as *whole; -> not same as *whole at O0 */
int *inner = &one[3]; /* -> same as one, not same as two */
void use(const void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }
int main(void) {
    int local, other;
    for (int i = 0; i < 4; i++) {
        int *p = one + i; /* -> same as one */
        use(p);
    }
    int *q = &local; /* -> same as local, not same as other */
    use(q), use(&other);
    return 0;
}"#;
    let mutations = [
        ("&one[3]", "&two[0]"),
        ("one + i", "i ? one : two"),
        ("= &local", "= &other"),
        ("= \"world\"", "= \"worlds\""),
    ];
    holds_and_can_fail(source, "--target m64 --level O0,O2", &mutations);
}

#[test]
fn from_names_the_compilers_section() {
    let source = r#"/* varplace: flags -fcommon */
int common; /* .bss, from COMMON */
int zero = 0; /* .bss from .bss */
__attribute__((section(".bss.noinit"))) int kept; /* .bss, from .bss.noinit */
static int own __attribute__((used, section(".data.hot"))) = 1; /* varplace: from .data.hot */
int main(void) { return 0; } /* .text, from .text */"#;
    holds_and_can_fail(
        source,
        "--level O0",
        &[("from COMMON", "from .bss"), ("from .bss.noinit", "from .bss"), ("from .data.hot", "from .data")],
    );
    let project = Project::with_source(source);
    project.shell("gcc -g -fcommon a.c -o a.elf -Wl,-Map=link.map");
    project.run("verify --elf a.elf --map link.map").exits(0).says("9 held");
    project.run("verify --elf a.elf").exits(1).says("5 unknown").says("map");
}

#[test]
fn input_directives_keep_their_text() {
    let source = r#"/* varplace: args "on" 'a b' "--" é on m64 -- a note */
/* varplace: stdin "a -- b\t\x41\101\"" " at\n" */
/* varplace: run */
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    char line[32];
    return argc != 5 || strcmp(argv[1], "on") || strcmp(argv[2], "a b") || strcmp(argv[3], "--") || strcmp(argv[4], "é")
        || strcmp(fgets(line, 32, stdin), "a -- b\tAA\" at\n");
}"#;
    verify_once(source).exits(0);
    for (directive, message) in [
        ("stdin 5", "write a string as in C"),
        ("stdin \"\\q\"", "write a string as in C"),
        ("args -- x", "quotation marks"),
        ("args turn on", "quotation marks"),
        ("args #1", "quotation marks"),
    ] {
        verify_once(&format!("/* varplace: {directive} */\nint x; /* .bss */")).exits(2).says(message);
    }
}
