//! `annotate`: its output verifies, a second run changes nothing, and other bytes are kept.

use std::os::unix::fs::PermissionsExt;

use crate::project::Project;

#[track_caller]
fn check(source: &str, expected: &str) {
    let project = Project::with_source(source);
    assert_eq!(project.run("annotate a.c").exits(0).stdout, expected);
    project.write("a.c", expected);
    project.run("verify a.c").exits(0);
    assert_eq!(project.run("annotate a.c").exits(0).stdout, expected);
}

#[test]
fn adds_the_shortest_true_claims_in_one_column() {
    check(
        "int hits;
static int table[] = {1, 2};
int a, b = 1;
int *const at = &hits;

int c, d;
int get(int i) {
\tint unused;
\tfor (int k = 0; k < i; k++)
\t\thits += table[k & 1];
\treturn hits;
}
",
        "int hits;                    /* .bss */
static int table[] = {1, 2}; /* .data; .rodata when optimized */
int a, b = 1;                /* a: .bss; b: .data */
int *const at = &hits;       /* .data.rel.ro; .rodata on arm */

int c, d; /* .bss */
int get(int i) {
\tint unused;                 /* optimized-out */
\tfor (int k = 0; k < i; k++) /* stack */
\t\thits += table[k & 1];
\treturn hits;
}
",
    );
}

#[test]
fn corrects_what_is_false_and_leaves_the_rest() {
    check(
        "#include <stdlib.h>
int loose = 1;     /* not .bss */
long wrong = 0;    // .data, 4 bytes -- keep this note
int a, b = 1;      /**< .bss */
int added;
int counted;       /* how many */
int *null;         /* varplace: -> .bss */
int main(void) {
    char *p = malloc(3); /* -> stack, 4 bytes */
    return system(p - !p ? 0 : \"x\") & 0; /* .bss string */
}
",
        "#include <stdlib.h>
int loose = 1;     /* not .bss */
long wrong = 0;    // .bss, 4 bytes; 8 bytes on m64 -- keep this note
int a, b = 1;      /**< a: .bss; b: .data */
int added;         /* .bss */
/* .bss */
int counted;       /* how many */
int *null;         /* varplace: .bss */
int main(void) {
    char *p = malloc(3); /* heap, 3 bytes */
    return system(p - !p ? 0 : \"x\") & 0; /* .rodata string */
}
",
    );
}

#[test]
fn branches_macros_and_crowded_lines() {
    check(
        "#define MAKE(n) int n = 1
#ifdef __arm__
int x = 1;
#else
int x;
#endif
MAKE(made);
int *f(void) { static int n; return &n; }
int y,
    z = 1; // the second
extern int elsewhere;",
        "#define MAKE(n) int n = 1
#ifdef __arm__
int x = 1; /* .data */
#else
int x; /* .bss */
#endif
MAKE(made);                               /* .data */
int *f(void) { static int n; return &n; } /* n: .bss */
int y,
    z = 1; /* y: .bss; z: .data */ // the second
extern int elsewhere;",
    );
}

#[test]
fn a_narrowed_run_keeps_the_clauses_that_it_did_not_try() {
    let project = Project::with_source(
        "static int t[] = {1, 2}; /* .bss; .rodata when optimized */\nint f(int i) { return t[i & 1]; }",
    );
    project.run("annotate a.c --target m64 --level O0").exits(0).says("/* .data; .rodata when optimized */");
}

#[test]
fn write_keeps_every_other_byte_the_permissions_and_a_link() {
    let before = b"\xef\xbb\xbfint a;\r\nint b = 1; /* .bss -- \xc8\xab\xbe\xd6 */\r\nint c; // \xb1\xe4\xc1\xbf";
    let after = b"\xef\xbb\xbfint a;     /* .bss */\r\nint b = 1; /* .data -- \xc8\xab\xbe\xd6 */\r\n/* .bss */\r\nint c; // \xb1\xe4\xc1\xbf";
    let project = Project::new().file("real.c", before);
    std::fs::set_permissions(project.path("real.c"), std::fs::Permissions::from_mode(0o750)).unwrap();
    std::os::unix::fs::symlink("real.c", project.path("a.c")).unwrap();
    project.run("annotate a.c --write --level O0").exits(0).says("2 claims added, 1 corrected");
    assert_eq!(std::fs::read(project.path("real.c")).unwrap(), after);
    assert_eq!(project.path("real.c").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(project.path("a.c").is_symlink());
}

#[test]
fn a_file_that_cannot_be_checked_or_written_is_left_whole() {
    for source in ["int a;\nint b = ;", "int a;\nint b; /* .bs */"] {
        let project = Project::with_source(source);
        project.run("annotate a.c --write --level O0").exits(2);
        assert_eq!(project.read("a.c"), source);
    }
    let source = format!("int a;\n/*{}*/\n", " ".repeat(200_000));
    let project = Project::with_source(&source);
    let line = format!(
        "trap '' XFSZ; ulimit -f 100; {} annotate a.c --write --level O0 --no-cache 2>&1; echo status $?",
        env!("CARGO_BIN_EXE_varplace")
    );
    let output = project.tool(&["sh", "-c", &line]);
    assert!(output.contains("cannot write a.c") && output.contains("status 2"), "{output}");
    assert_eq!(project.read("a.c"), source);
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn a_word_that_may_describe_a_purpose_is_kept_as_a_note() {
    check(
        "int stk[100]; /* stack */\nint r2;       /* Register -- the accumulator */\nint x;        /* .data */\n",
        "int stk[100]; /* .bss -- stack */\nint r2;       /* .bss -- Register -- the accumulator */\nint x;        /* .bss */\n",
    );
}

#[test]
fn adds_heap_where_a_run_shows_that_a_declaration_allocates() {
    let source = "#include <stdlib.h>
#include <string.h>
static char *get(void) { return calloc(1, 8); }
int main(int argc, char **argv) {
    char *block = get();
    char *inside = strchr(argv[0], 0);
    if (argc > 5) {
        char *never = malloc(1);
    }
}
";
    let project = Project::with_source(source);
    let options = "a.c --target m64 --level O0";
    project.run(&format!("annotate {options} --no-run")).exits(0).never_says("heap");
    project.run(&format!("annotate {options} --write")).exits(0);
    let annotated = project.read("a.c");
    assert!(
        annotated.contains("get();               /* stack -> heap */") && annotated.matches("heap").count() == 1,
        "{annotated}"
    );
    project.run(&format!("verify {options}")).exits(0);
}

#[test]
fn a_claim_on_a_pointer_that_was_null_in_this_run_is_left_alone() {
    let source = "#include <stdio.h>\nint main(void) {\n    FILE *f = fopen(\"data.txt\", \"r\"); /* stack -> heap */\n    return !f;\n}\n";
    let run = Project::with_source(source).run("annotate a.c --target m64 --level O0");
    assert_eq!(run.exits(1).stdout, source);
}

#[test]
fn no_clause_of_a_suggestion_can_be_left_out() {
    let source = "#if defined __arm__ && !defined __OPTIMIZE__
#define V 1
#elif defined __i386__ && defined __OPTIMIZE_SIZE__ || defined __x86_64__ && defined __OPTIMIZE__
#define V 2
#else
#define V 0
#endif
char v[V + 1] = {V}; /* .rodata, 9 bytes */
";
    let project = Project::with_source(source);
    let annotated = project.run("annotate a.c").exits(0).stdout.clone();
    let claim = annotated.rsplit("/* ").next().unwrap().trim_end_matches(" */\n");
    let clauses: Vec<&str> = claim.split("; ").collect();
    for left_out in (0..clauses.len()).filter(|&index| clauses[index].contains(" on ")) {
        project.write(
            "a.c",
            annotated.replace(claim, &[&clauses[..left_out], &clauses[left_out + 1..]].concat().join("; ")),
        );
        project.run("verify a.c").exits(1);
    }
    project.file("a.c", annotated).run("verify a.c").exits(0);
}

#[test]
fn no_claim_is_suggested_that_would_hide_a_writable_rodata() {
    let source = "const int limit = 1; /* read-only-data */\n__attribute__((section(\".rodata.mine\"))) int count = 1; /* .rodata */\n";
    let project = Project::with_source(source);
    project.run("verify a.c --target m64 --level O0").exits(1).never_says("would be true");
    assert_eq!(project.run("annotate a.c --target m64 --level O0").exits(1).stdout, source);
}
