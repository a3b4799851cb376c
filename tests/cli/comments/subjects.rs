//! Each claim is about what a reader would take it to be about.

use super::ONE_CELL;
use crate::project::{Project, all_hold, values, verdicts, verify_once};

/// The subjects of a source whose claims all hold, under gcc and under clang.
#[track_caller]
fn subjects(source: &str) -> String {
    let [gcc, clang] = ["gcc", "clang"].map(|compiler| {
        values(&all_hold(source, &format!("{ONE_CELL} --cc m64={compiler}")), "checks", &[], "subject")
    });
    assert_eq!(gcc, clang);
    gcc
}

#[test]
fn inside_a_declaration_a_claim_is_about_the_names_on_its_line() {
    assert_eq!(subjects("int a = 1,\n    b, c, /* .bss */\n    d = 3;"), "b c");
    assert_eq!(subjects("int a, /* .bss */\n    b = 1;"), "a");
    assert_eq!(subjects("int a[] = { /* .data */\n    1 },\n    b;"), "a");
    assert_eq!(subjects("int a = 1,\n    /* .bss */\n    b,\n    c = 3;"), "b");
    assert_eq!(subjects("int a,\n    b; /* .bss */"), "a b");
    assert_eq!(subjects("int a; /* note */; /* .bss */"), "a");
    assert_eq!(subjects("int a[] = {\n    1 }, /* .data */\n    b;"), "a");
    assert_eq!(subjects("int a = 1 /* .data */;"), "a");
    assert_eq!(subjects("int f(int a,\n      int b, /* stack */\n      int c) { return a + b + c; }"), "b");
}

#[test]
fn a_claim_on_a_macro_is_not_about_the_next_line() {
    let macros = "#define COUNTERS int hits;\n#define LIMITS int max = 9;\ntypedef int number;\n";
    for rest in ["LIMITS\nint z;", "LIMITS\nLIMITS_END\nnumber z = 1;", "number z = 1;"] {
        assert_eq!(subjects(&format!("#define LIMITS_END\n{macros}COUNTERS /* .bss */\n{rest}")), "hits");
    }
}

#[test]
fn a_claim_on_a_prototype_is_about_the_definition() {
    let source = "#define OF(args) args
typedef int handler(int);
int plain(int); /* .text */
static int hidden(int); /* .fast */
int old OF((int x)); /* .text */
int (wrapped)(int); /* .text */
handler typed; /* .text */
__attribute__((section(\".fast\"))) static int hidden(int x) { return x; }
int plain(int x) { return hidden(x); }
int old(int x) { return x; }
int (wrapped)(int x) { return x; }
int typed(int x) { return x; }";
    assert_eq!(subjects(source), "hidden old plain typed wrapped");
    let project = Project::with_source("/* varplace: with b.c */\nint f(void); /* .fast */")
        .file("b.c", "int f(void) { return 0; }");
    project.run(&format!("verify a.c {ONE_CELL}")).exits(1).says("found: .text");
}

#[test]
fn a_prototype_behind_a_macro_declares_no_variable() {
    let source = "#define OF(args) args\nint f OF((int x));\nint (g)(int);\nint f(int x) { return x; }\n";
    Project::with_source(source).run(&format!("annotate a.c {ONE_CELL}")).exits(0).never_says("/*");
    verify_once(&source.replace("x));", "x)); /* optimized-out */")).says("0 held").says("1 comment unread");
}

#[test]
fn a_claim_in_a_statement_expression_is_about_the_inner_variable() {
    let source = "int main(void) {
    int r = ({ static int n; /* .bss */
               int copy = n++; /* stack */
               copy; });
    int s = ({ /* stack */
        static int m; m; });
    return r + s;
}";
    assert_eq!(subjects(source), "copy n s");
}

#[test]
fn a_claim_in_a_condition_is_about_the_assignment_before_it() {
    let source = "#include <stdlib.h>
int g;
int main(void) {
    int *p, *q;
    if (g == 0 &&
        (p = malloc(4)) != NULL && /* heap */
        (q = &g) /* -> .bss */ != NULL)
        return *q;
}";
    assert_eq!(subjects(source), "p q");
    verify_once(&source.replace("/* heap */", "/* -> stack */")).exits(1);
}

#[test]
fn steps_and_out_parameters_have_subjects() {
    let source = "#include <stdlib.h>
int fetch(char **out) { *out = malloc(8); return 0; }
int main(void) {
    char *p, *q, *r;
    int status = fetch(&p); /* p: heap */
    q = r = p;
    q++; /* heap */
    --q; /* heap */
    r += 2; /* heap */
    return status;
}";
    assert_eq!(subjects(source), "p q r");
    verify_once("void f(void) {\n    char *p = 0;\n    *p++; /* heap */\n}").exits(2).says("no subject");
}

#[test]
fn a_members_literals_are_those_of_its_own_value() {
    let source = "struct item { char tag[4]; const char *name; };
struct item one = { .tag = \"t\", .name = \"first\" }; /* one.name: .rodata string */
struct item table[] = { { .name = \"a\" }, { .name = \"second\" } }; /* table[1].name: .rodata string */
const char *names[] = { \"b\", \"third\" }; /* names[1]: .rodata string */";
    assert_eq!(subjects(source), "\"first\" \"second\" \"third\"");
    let errors = [
        ("struct { char *a, *b; } s = { \"a\", \"b\" }; /* s.b: .rodata string */", "cannot tell which literals"),
        ("int *p; /* p[2]: .bss */", "no part of `p`"),
        ("struct { int n; } s;\nint x; /* s.n: .bss */", "names `s`"),
    ];
    for (source, message) in errors {
        verify_once(source).exits(2).says(message);
    }
}

#[test]
fn a_bare_mapping_is_a_claim_only_where_a_pointer_gets_a_value() {
    let source = "int keys[2]; /* mapping */\nint *p = keys; /* mapping */";
    let report = Project::with_source(source).json(&format!("verify a.c {ONE_CELL}"));
    assert_eq!([verdicts(&report, "keys", &[]), verdicts(&report, "p", &[])], ["", "failed"]);
}

#[test]
fn same_as_takes_the_name_in_scope_or_else_one_of_the_program() {
    let source = "int x;
extern int later;
int *early = &later; /* -> same as later */
int *global = &x; /* -> same as x */
void *code(void);
void *(*call)(void) = code; /* -> same as code */
void *code(void) {
    static int x;
    static int *inner = &x; /* -> same as x */
    static int *outer = &later; /* -> not same as x */
    return *inner ? inner : outer;
}
int later;";
    assert_eq!(subjects(source), "call early global inner outer");
}

#[test]
fn a_named_pointer_is_read_after_a_condition_whose_jump_is_not_taken() {
    let source = "#include <stdlib.h>\nint get(char **p) { return !(*p = malloc(1)); }\nint main(void) {\n    char *p;\n    if (get(&p)) return 1; /* p: heap */\n}";
    crate::project::verify_once(source).exits(0).says("1 held");
}
