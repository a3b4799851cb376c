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
