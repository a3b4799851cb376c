//! Which comments are claims, and what they are about.

mod gaps;
mod outcomes;
mod subjects;

use crate::project::{Project, all_hold, values, verdicts, verify_once};

const ONE_CELL: &str = "--target m64 --level O0";

#[test]
fn every_style_and_position() {
    let source = "int a; // .bss
int b; /** .bss */
int c; /**< .bss */
int d; ///< .bss
/* .data */
int e = 1;
/*
 * .data, 8 bytes -- spread over
 * several lines
 */
int f[2] = {1};
int g[] = { /* .data */
    1, 2,
};
int h[] = {
    1, 2,
}; /* .data */
int i,     /* .bss */
    j = 1; /* .data */
int k; int l; /* BSS */
const int m = 1; /* RoData */
int n; /* varplace: static-storage; not read-only-data; not .data or .rodata */
struct { /* .bss */
    int member;
} o;
int p(void) /* .text */
{
    a = 1; /* .bss */
    e += 1; /* e: .data */
    f[1] = 1; /* .data */
    o.member = 2; /* .bss */
    return b; /* b: .bss */
}
int q(void)
{ /* .text */
    return 0;
}";
    let report = all_hold(source, ONE_CELL);
    assert_eq!(report["summary"]["claims"], 21);
    assert_eq!(values(&report, "checks", &[], "subject"), "a b c d e f f[1] g h i j k l m n o o.member p q");
}

#[test]
fn ordinary_comments_raise_no_alarm() {
    let source = r#"/* # A lesson about the stack */
int taught;
#define SIZE 4 /* stack */
/* heap */
#define MORE 8
struct s {
    int top; /* stack */
    /* in RPM */
    char *block; /* mapping */
};
struct t { int only; /* heap */
};
enum e {
    FIRST, /* register */
};
void prototype(int size /* stack */); /* heap, grows up */
int keys[4]; /* mapping */
int *codes; /* mapping, from keys to codes */
int again; /* same as above */
int copy; /* from x */
char buffer[4]; /* data buffer */
int delay; /* in ms */
int todo; /* TODO: register it */
int width; /* 4 bytes */
int done; /* cleared */
const char *text = "/* .rodata */";
void f(void) {
    prototype(1); /* pops the stack */
}
#if 0
don't /* .bss or */
#endif
int checked; /* .bss */"#;
    assert_eq!(all_hold(source, ONE_CELL)["summary"]["claims"], 1);
}

#[test]
fn the_locals_of_a_macro_on_the_right_are_no_subjects() {
    let source = "/* varplace: args a */
#define MAX(a, b) ({ int x = (a), y = (b); x > y ? x : y; })
int most;
int main(int argc, char **argv) {
    most = MAX(argc, 2);               /* .bss */
    int *p = ({ int n = 1; &most; });  /* -> .bss */
    return *p;
}";
    for compiler in ["gcc", "clang"] {
        let report = all_hold(source, &format!("{ONE_CELL} --cc m64={compiler}"));
        assert_eq!(values(&report, "checks", &[], "subject"), "most p");
    }
}

#[test]
fn statement_macros_with_no_semicolon_declare_nothing() {
    let source = "#define ENTER depth++;
#define Py_LEAVE() depth--;
#define SWAP(a, b) { int *t = a; a = b; b = t; }
int depth, zero, one = 1;
/* Stack */
typedef struct { int top; } Stack;
int main(void) {
    int *p, *q = &one;
    ENTER
    zero = 1;              /* .bss */
    Py_LEAVE()
    p = &zero;             /* stack -> .bss */
    ENTER
    *p = 2;
    SWAP(p, q)             /* p: -> .data */
    p = &one; p = &zero;   /* -> .bss */
    return 0;
}";
    assert_eq!(values(&all_hold(source, ONE_CELL), "checks", &[], "subject"), "p zero");
}

#[test]
fn a_static_on_a_function_headers_line_is_the_subject() {
    let source = "void f(void) { static char s[8] __attribute__((section(\".fast\"))); /* not .fast */\n}";
    verify_once(source).exits(1).says("where `s` is");
}

#[test]
fn a_long_unread_comment_is_cut_short_in_text_only() {
    let project = Project::with_source(format!("int a; /* .bss */\nint b; /* lives in .bss {}end */", "é ".repeat(99)));
    project
        .run(&format!("verify a.c {ONE_CELL}"))
        .exits(0)
        .says("a.c:2: lives in .bss é")
        .says("...")
        .never_says("end");
    assert!(values(&project.json(&format!("verify a.c {ONE_CELL}")), "unread", &[], "text").ends_with("é end"));
}

#[test]
fn near_misses_are_listed_as_unread() {
    let source = "int a; /* lives in .bss */\nvoid f(void) {\nint b = 1; /* stak */\nint c = b; /* in the stack */\n}\nint d; /* .bss */";
    let project = Project::with_source(source);
    project.run(&format!("verify a.c {ONE_CELL}")).exits(0).says("a.c:3: stak");
    assert_eq!(values(&project.json(&format!("verify a.c {ONE_CELL}")), "unread", &[], "line"), "1 3 4");
}

#[test]
fn malformed_claims_are_errors_with_a_hint() {
    let cases = [
        ("const int x = 1; /* .rodat */", "did you mean `.rodata`?"),
        ("int x; /* not .dta */", "did you mean `.data`?"),
        ("int x; /* not .elsewhere */", "could never fail"),
        ("int x; /* .bss because it is zero */", "free text goes after ` -- `"),
        ("int x; /* .bss, 4 bites */", "did you mean `bytes`?"),
        ("void f(void) { int x = 1; /* stack, I think */\n}", "cannot read this claim"),
        ("int x; /* x: .bss maybe */", "cannot read this claim"),
        ("int x; /* y: .bss */", "names `y`"),
        ("int y;\nint x; /* y: .bss */", "names `y`"),
        ("int x; /* .bss on m46 */", "did you mean `m64`?"),
        ("int x; /* .bss at O4 */", "unknown level `O4`"),
        ("int x; /* .bss in RAM */", "unknown region `RAM`"),
        ("int x; /* .rodata string */", "no string literal"),
        ("int x; /* heap */", "`x` is not a pointer"),
        ("int x[2]; /* -> .bss */", "`x` is not a pointer"),
        ("int x; /* .bss; .data */", "write `.bss or .data`"),
        ("int x; /* .data on arm; .bss */", "general clause first"),
        ("/* .bss */\n\nint x;", "no subject"),
        ("void g(int);\nvoid f(void) {\ng(1); /* stack */\n}", "no subject"),
        ("struct s { int x; /* varplace: .bss */\n};", "no subject"),
        ("int x; /* varplace: nonsense */", "expected a place"),
        ("/* varplace: flag -g */\nint x; /* .bss */", "did you mean `flags`?"),
        ("/* varplace: targets vax */\nint x; /* .bss */", "unknown target `vax`"),
        ("/* varplace: levels O9 */\nint x; /* .bss */", "unknown level"),
        ("/* varplace: with gone.c */\nint x; /* .bss */", "no file `gone.c`"),
        ("/* varplace: run SIGNOPE */\nint x; /* .bss */", "unknown signal"),
        ("/* varplace: flags -O2 */\nint x; /* .bss */", "each cell sets the level"),
        ("#ifdef A\n/* varplace: flags -g */\n#endif\nint x; /* .bss */", "cannot depend on `#if`"),
        ("int x;", "no claims were found"),
    ];
    for (source, message) in cases {
        verify_once(source).exits(2).says(message);
    }
}

#[test]
fn a_section_that_is_merely_absent_is_a_false_claim() {
    verify_once("int x; /* .fast */").exits(1).says("found: .bss");
}

#[test]
fn conditions_replace_and_negations_add_up() {
    let source = "long w = 0; /* .bss, 4 bytes; 8 bytes on m64 */
int n = 1; /* not .bss; not .data */
int *const p = &n; /* .bss; .data.rel.ro on m64 m32; .rodata on arm at O0, O2 */
int only; /* .bss on arm */";
    let report = Project::with_source(source).json("verify a.c --level O0,O1 --flags '-fPIE'");
    assert_eq!(verdicts(&report, "w", &[]), "held");
    assert_eq!(verdicts(&report, "n", &[]), "failed");
    assert_eq!(verdicts(&report, "p", &[("target", "m32")]), "held");
    assert_eq!(values(&report, "checks", &[("subject", "p"), ("target", "arm-none-eabi")], "claimed"), ".bss .rodata");
    assert_eq!(values(&report, "checks", &[("subject", "only")], "target"), "arm-none-eabi");
}

#[test]
fn inactive_branches_are_not_checked() {
    let source = "#ifdef __arm__
int x = 1; /* .data */
#elif defined __OPTIMIZE__
const int x = 1; /* .rodata */
#else
int x; /* .bss */
#endif
#ifdef __x86_64__
static int f(void) {
#else
static int f(int unused) {
#endif
#if 1 + 1
    static int gone = 1; /* .data */
#endif
    return gone++;
}
#ifdef NEVER
int y; /* .rodata */
#endif";
    let project = Project::with_source(source);
    project.run("verify a.c --level O0,O2").exits(0).says("1 claim not built");
    let report = project.json("verify a.c --level O0,O2");
    assert_eq!(crate::project::select(&report, "checks", &[("subject", "x"), ("verdict", "held")]).len(), 6);
    assert_eq!(verdicts(&report, "gone", &[("level", "O2")]), "elided");
}

#[test]
fn the_users_headers_count_and_the_systems_do_not() {
    let project = Project::with_source("#include \"inc/own.h\"\n#include <theirs.h>\nint main(void) { return next(); }")
        .file("inc/own.h", "#ifndef OWN\n#define OWN\nint shared = 1; /* .bss */\nstatic inline int next(void) {\n    static int n; /* .bss */\n    return ++n;\n}\n#endif\n")
        .file("system/theirs.h", "int theirs = 1; /* .bss */\n");
    let report = project.json("verify a.c --level O0 --flags '-isystem system'");
    assert_eq!(values(&report, "checks", &[], "file"), "inc/own.h");
    assert_eq!([verdicts(&report, "shared", &[]), verdicts(&report, "n", &[])], ["failed", "held"]);
}

#[test]
fn a_directive_in_a_header_is_pointed_out() {
    let project =
        Project::with_source("#include \"h.h\"\nint x; /* .bss */").file("h.h", "/* varplace: flags -fcommon */");
    project.run(&format!("verify a.c {ONE_CELL}")).exits(0).says("h.h:1").says("has no effect");
}

#[test]
fn directives_shape_the_build() {
    let project = Project::new()
        .file("src/a.c", "/* varplace: targets m64 arm */\n/* varplace: levels O0, O2 */\n/* varplace: flags -DV=1 on arm -- a note */\n/* varplace: with lib/b.c */\n#ifndef V\n#define V 0\n#endif\nint v = V; /* .bss; .data on arm */\nextern int b; /* .data */\nint f(void) { return b; }")
        .file("src/lib/b.c", "#include \"b.h\"\nint b = B;")
        .file("src/lib/b.h", "#define B 2");
    project.run("verify src").exits(0).says("2 claims in 1 file, 4 cells: 8 held");
    project.edit("src/lib/b.c", "B;", "B; /* .bss */");
    project.run("verify src/a.c").exits(1).says("src/lib/b.c:2");
    assert_eq!(crate::project::select(&project.json("verify src"), "checks", &[("file", "src/lib/b.c")]).len(), 18);
}

#[test]
fn markdown_blocks_are_programs_with_the_articles_lines() {
    let article = "# Title\n\n```c\nint x; /* .bss */\n```\n\n```c\nno claims, and no C\n```\n\n- item\n  ```C\n  #include \"h.h\"\n  int x = ONE; /* .bss */\n  ```\n\n```c ignore\nint x; /* .data */\n```\n\n```c\n#include <stdlib.h>\nint main(void) {\n    char *p = malloc(3); /* heap, 3 bytes */\n}\n```\n";
    let project = Project::new().file("docs/a.md", article).file("docs/h.h", "#define ONE 1");
    let report = project.json(&format!("verify docs/a.md {ONE_CELL}"));
    assert_eq!(values(&report, "checks", &[("verdict", "held")], "line"), "24 4");
    assert_eq!(values(&report, "checks", &[("verdict", "failed"), ("file", "docs/a.md")], "line"), "14");
    project.edit("docs/a.md", "int x; /* .bss */", "int x = ; /* .bss */");
    project.run(&format!("verify docs {ONE_CELL}")).exits(2).says("docs/a.md:4:");
}

#[test]
fn a_claim_beside_the_name_or_the_opening_brace_is_never_dropped() {
    let source = "__attribute__((aligned(4)))
const int attributed[] = { /* .bss */
    1, /* .bss */
};
const int
below_type[] = { /* .bss */
    1 };
const int braced[] =
{ /* .bss */
    1 };
void use(const char *, const char *, int);
void f(void) {
    use(\"first\",
        \"middle\", /* .bss string */
        128 /* stack */
    );
}";
    let report = Project::with_source(source).json(&format!("verify a.c {ONE_CELL}"));
    assert_eq!(
        values(&report, "checks", &[("verdict", "failed")], "subject"),
        "\"middle\" attributed below_type braced"
    );
    assert_eq!(report["summary"]["claims"], 4);
    assert_eq!(values(&report, "unread", &[], "line"), "15 3");
}

#[test]
fn a_place_without_its_hyphen_and_a_claim_in_inline_code_are_listed() {
    let source = "int a = 1; /* optimized out */\nint b = 1; /* from COMMON */\nint c = 1; /* read-only data */\nint d; /* .bss */";
    let project = Project::with_source(source).file("a.md", "Write `/* .bss */` as in\n`int g = 1; /* .bss */`.\n");
    let report = project.json("verify . --target m64 --level O0");
    assert_eq!(crate::project::values(&report, "unread", &[], "line"), "1 2 3");
    assert_eq!(crate::project::values(&report, "skipped", &[], "line"), "2");
}
