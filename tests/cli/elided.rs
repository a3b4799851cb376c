//! What has no memory in a build: a claim on it is elided only if it could be true of that object.

use crate::project::{Project, select, values, verdicts};

/// Each `@` is followed by a claim that could never be true, and by one that could.
const ELIMINATED: &str = r#"#include <stdlib.h>
#include <string.h>
static int d = 5; @ .bss @ .data
static int never_written = 5; @ .tdata @ .rodata
static const int k = 3; @ .bss @ read-only-data
static int z; @ .text @ .bss
static int y; @ .nosuchsection @ not .data
static int w[4]; @ static-storage, 400 bytes @ static-storage, 16 bytes
static int helper(int x) { return x + 1; } @ helper: .bss @ helper: .text
static const char *sp = "abc"; @ -> .bss @ -> .rodata
static const char *sp2 = "abc"; @ heap @ -> not heap
static const char *sp3 = "abc"; @ -> not static-storage @ -> static-storage
int main(void) {
    int a = 1;
    int *p = &a; @ heap @ -> stack
    int *q = malloc(4); @ -> stack @ heap
    int *r = malloc(4); @ heap, 400 bytes @ heap, 4 bytes
    int b = 3; @ not stack or register @ not stack
    char *s = "hello"; @ -> .data @ -> .rodata
    int n = strlen("xyz"); @ .bss string @ .rodata string
    free(q);
    free(r);
    return *p + d + never_written + k + z + y + w[0] + helper(1) + b + n + s[0] + sp[0] + sp2[0] + sp3[0];
}"#;

fn with_claims(choice: usize) -> Project {
    let line = |line: &str| match line.split(" @ ").collect::<Vec<_>>()[..] {
        [code, never, possible] => format!("{code} /* {} */\n", [never, possible][choice]),
        _ => format!("{line}\n"),
    };
    Project::with_source(ELIMINATED.lines().map(line).collect::<String>())
}

#[test]
fn a_claim_that_could_never_be_true_fails_even_when_only_o2_is_run() {
    let report = with_claims(0).json("verify a.c --target m64,arm --level O2");
    for target in ["m64", "arm-none-eabi"] {
        let failed = select(&report, "checks", &[("target", target), ("verdict", "failed")]);
        assert_eq!(failed.len(), ELIMINATED.matches('@').count() / 2, "{report}");
    }
    let report = with_claims(1).json("verify a.c --target m64,arm --level O2");
    assert_eq!(values(&report, "checks", &[], "verdict"), "elided", "{report}");
}

#[test]
fn a_clause_for_optimised_builds_must_be_possible_too() {
    let project = Project::with_source(
        "static int limit = 5; /* .data; .text when optimized */\nint main(void) { return limit; }",
    );
    project.run("verify a.c --target m64").exits(1).says("the builds that keep it give `.data`");
}

#[test]
fn what_a_macro_puts_in_a_section_is_elided_there() {
    let source = "#define MINE __attribute__((section(\".mine\")))\nMINE static int x = 1; /* .mine */\nint main(void) { return x; }";
    Project::with_source(source).run("verify a.c --target m64 --level O2 --cc m64=clang").exits(0);
}

#[test]
fn a_function_that_was_never_emitted_is_no_failure_even_at_o0() {
    let source = "static inline int next(void) { /* next: .text */\n    static int n; /* .bss */\n    static int m; /* stack */\n    return n++ + m++; }\nint main(void) { return 0; }";
    for compiler in ["gcc", "clang"] {
        let report = Project::with_source(source).json(&format!("verify a.c --target m64 --cc m64={compiler}"));
        assert_eq!(["next", "n", "m"].map(|name| verdicts(&report, name, &[])), ["elided", "elided", "failed"]);
    }
}

#[test]
fn in_a_function_that_was_never_emitted_only_a_possible_claim_is_elided() {
    let source = r#"int puts(const char *);
static inline int unused(void) {
    static int n = 4; /* .bss */
    static int z; /* .data */
    static int big; /* .bss, 400 bytes */
    static const char *m = "x"; /* -> .rodata */
    return puts("hello") + n + z + big + *m; /* .rodata string */
}"#;
    let report = Project::with_source(source).json("verify a.c --target m64 --level O0");
    let expected = ["failed", "failed", "elided unknown", "elided", "elided"];
    assert_eq!(["n", "z", "big", "m", "\"hello\""].map(|name| verdicts(&report, name, &[])), expected);
}

#[test]
fn from_and_same_as_must_be_possible_too() {
    let source = "#include <stdlib.h>
static int w, v, x, y; /* w: .bss from .text; v: .bss from .bss; x: .bss, not same as x; y: .bss, not same as x */
static int *to_w = &w, *to_v = &v; /* to_w: -> not same as w; to_v: -> same as v */
int main(void) {
    int a = 1;
    int *block = malloc(4); /* -> same as a */
    free(block);
    return w + v + x + y + a + *to_w + *to_v;
}";
    let report = Project::with_source(source).json("verify a.c --target m64 --level O2");
    assert_eq!(values(&report, "checks", &[("verdict", "failed")], "subject"), "block to_w w x");
    assert_eq!(report["summary"]["unknown"], 0);
}

#[test]
fn a_correction_does_not_keep_an_impossible_clause_for_levels_that_are_not_built() {
    let project = Project::with_source(
        "static int limit = 5; /* .data; .text when optimized */\nint main(void) { return limit; }",
    );
    project
        .file("varplace.toml", "targets = ['m64']\nlevels = ['O0', 'O2']")
        .run("verify a.c")
        .exits(1)
        .says("true: /* .data */");
}

#[test]
fn a_file_of_which_clang_leaves_nothing_still_gets_verdicts() {
    let project = Project::with_source("static int idle = 1; /* .data */\nstatic int wrong; /* stack */");
    let report = project.json("verify a.c --target m64 --level O2 --cc m64=clang");
    assert_eq!(["idle", "wrong"].map(|subject| verdicts(&report, subject, &[])), ["elided", "failed"]);
}
