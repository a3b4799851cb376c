//! String literals and static pointers, from relocations. Sizes are those that C gives the literals.

use crate::project::{Project, all_hold, values, verdicts};

#[test]
fn escapes_adjacent_and_wide_literals() {
    let source = r#"void use(const void *);
void f(void) {
    use("a\tb\x41\101\\\"");   /* .rodata string, 8 bytes */
    use("one, " "two, "
        "three");              /* .rodata string, 16 bytes */
    use(L"wide");              /* .rodata string, 20 bytes */
    use(u"é\U0001F600");       /* .rodata string, 8 bytes */
    use(U"x" "y");             /* .rodata string, 12 bytes */
    use(u8"é\u00e9");          /* .rodata string, 5 bytes */
    use("in\0side");           /* .rodata string, 8 bytes */
    use("");                   /* .rodata string, 1 byte */
    use("spl\
iced");                        /* .rodata string, 8 bytes */
}"#;
    all_hold(source, "--strict");
    all_hold(source, "--strict --target m64 --cc m64=clang");
}

#[test]
fn printf_becomes_puts_and_macros_join_literals() {
    let source = r#"#include <inttypes.h>
#include <stdio.h>
#define LOG(text) printf("[log] " text " %d", 1)
void f(uint32_t x) {
    printf("PUTSME\n");            /* .rodata string, 7 bytes */
    printf("x=%d\n", (int)x);      /* .rodata string, 6 bytes */
    printf("Z");                   /* optimized-out string */
    LOG("joined");                 /* .rodata string, 16 bytes */
    printf("v=%" PRIx32 "!\n", x); /* .rodata string */
}"#;
    all_hold(source, "--strict");
}

#[test]
fn literals_that_became_immediates_or_vanished_are_never_reported() {
    let source = r#"#include <stdio.h>
#include <string.h>
void use(const void *);
const char decoy[] = "xxxx";      /* optimized-out string */
char *tail = "GLOBAL123456";      /* .rodata string */
void other(void) { use("shared"); } /* .rodata string */
int main(int c, char **v) {
    char *p = "123456";           /* .rodata string; optimized-out string when optimized */
    char *q = "shared";           /* .rodata string; optimized-out string when optimized */
    char s[] = "abcde";           /* optimized-out string; .rodata string on arm */
    strcpy(v[0], "xxxx");         /* optimized-out string; .rodata string on arm; .rodata string at Os */
    use(s);
    printf("%d\n", c);            /* .rodata string */
    return strlen("folded");      /* optimized-out string */
}"#;
    all_hold(source, "--strict");
    // newlib's digit tables hold "123456" too.
    all_hold(source, "--strict --target arm --flags --specs=nosys.specs");
}

#[test]
fn a_literal_is_followed_into_inlined_and_cloned_code() {
    let source = r#"void use(const void *);
static inline void inlined(void) { use("from inside"); }       /* .rodata string */
static __attribute__((noinline)) void cloned(const char *s) { use(s); use(s + 1); }
static const char *folded = "behind a pointer";                /* .rodata string */
int main(void) {
    inlined();
    cloned("an argument");                                     /* .rodata string */
    use(folded);
    return 0;
}"#;
    all_hold(source, "--strict");
    let opaque =
        source.replace("void use(const void *);", "#define use(p) __asm__ volatile(\"\" : : \"r\"(p) : \"memory\")");
    all_hold(&opaque, "--strict --level O0,O2 --flags -flto");
}

#[test]
fn a_function_that_was_merged_with_an_equal_one_keeps_its_literal() {
    let source = "void use(const void *);\nvoid one(void) { use(\"same\"); }\nvoid two(void) { use(\"same\"); } /* .rodata string */";
    all_hold(source, "--strict");
}

#[test]
fn static_pointers() {
    let source = r#"int zero, one = 1, last[2] = {1, 2};
const int fixed = 1;
int f(void) { return 0; }
int *to_bss = &zero;                    /* .data -> .bss, 4 bytes */
const int *const to_const = &fixed;     /* -> .rodata */
int *inside = &last[1];                 /* -> .data, 8 bytes */
const char *text = "lit";               /* -> .rodata, 4 bytes */
const char *names[] = {"a", "bc", 0};   /* -> .rodata */
int (*code)(void) = f;                  /* -> .text */
int *literal = (int[]){1, 2, 3};        /* -> .data, 12 bytes */
int *zeroed = (int[3]){0};              /* -> .bss, 12 bytes */
static int very_last[1] = {1};
int *past = very_last + 1;              /* -> .data */
int *g(void) { static int *own = &one; return own++; } /* own: -> .data */"#;
    all_hold(source, "--strict");
    all_hold(source, "--strict --target m64 --cc m64=clang --flags '-fuse-ld=lld -fPIE -pie'");
}

#[test]
fn null_fails_and_what_is_not_defined_is_unknown() {
    let source = "#include <stdio.h>
extern int elsewhere[];
int *null; /* -> .bss */
int *undefined = elsewhere + 1; /* -> not .data */
int (*library)(const char *) = puts; /* -> .text */
int *device = (int *)0x40000000; /* -> .data */";
    let project = Project::with_source(source);
    project.run("verify a.c --level O0").exits(1).says("the pointer is null");
    let report = project.json("verify a.c --level O0");
    assert_eq!(values(&report, "checks", &[("subject", "null")], "found"), "null");
    assert_eq!(["undefined", "device"].map(|subject| verdicts(&report, subject, &[])), ["unknown"; 2]);
    assert_eq!(values(&report, "checks", &[("subject", "library"), ("target", "m64")], "found"), "mapping");
    assert_eq!(
        ["m64", "arm-none-eabi"].map(|target| verdicts(&report, "library", &[("target", target)])),
        ["failed", "held"]
    );
}

#[test]
fn a_literal_that_fills_an_array_is_not_its_equal_behind_a_pointer() {
    let source = r#"#include <stdio.h>
#define SPELL(x) #x
int main(void) {
    char array[] = "hello";        /* optimized-out string; .rodata string on arm */
    const char *pointer = "hello"; /* .rodata string */
    puts(array);
    puts(pointer);
}
void f(void) { char a[] = "name"; puts(a); } /* optimized-out string on m64, m32 */
void g(void) { puts(SPELL(name)); }"#;
    all_hold(source, "--strict --level O0,O2");
}

#[test]
fn equal_literals_are_stored_or_not_each_by_itself() {
    let source = r#"#include <stdio.h>
#include <string.h>
#define IGNORE(text) ((void)0)
void use(const void *);
volatile long sink;
char global[] = "a quiz";                          /* optimized-out string */
static inline void uncalled(void) { use("a quiz"); } /* optimized-out string */
static inline const char *name(void) { return "a quiz"; } /* .rodata string */
static const char *const table[] = {"one", "two"}; /* .rodata string */
static const char *const equal[] = {"one", "two"}; /* .rodata string */
void f(int i) {
    use("a quiz");                                 /* .rodata string */
    use("a quiz");                                 /* .rodata string */
    use(name());
    const char *unused = "a quiz";                 /* .rodata string; optimized-out string when optimized */
    IGNORE("a quiz");                              /* optimized-out string */
    sink = strlen("a quiz");                       /* optimized-out string */
    sink = sizeof "a quiz";                        /* optimized-out string */
    printf("%d\n", i);                             /* .rodata string */
    printf("%d\n", i + 1);                         /* .rodata string */
    if (0)
        printf("%d\n", i);                         /* optimized-out string */
    use(table[i]);
    use(equal[i]);
}"#;
    all_hold(source, "--strict --level O0,O2");
    all_hold(source, "--strict --level O0,O2 --target m64 --cc m64=clang");
}

#[test]
fn equal_literals_of_a_header_are_unknown_where_no_line_tells_them_apart() {
    let header = "void use(const void *);\nstatic void f(void) {\n    use(\"same\"); /* .rodata string */\n    if (0)\n        use(\"same\"); /* .rodata string */\n}";
    let project = Project::with_source("#include \"h.h\"\nvoid g(void) { f(); }").file("h.h", header);
    let report = project.json("verify a.c --level O0");
    let lines = ["held", "unknown"].map(|verdict| values(&report, "checks", &[("verdict", verdict)], "line"));
    assert_eq!(lines, ["3", "5"]);
}

#[test]
fn a_literal_behind_a_table_of_clangs_own_is_stored() {
    let source = r#"const void *plain(void) { return __builtin___CFStringMakeConstantString("hello"); } /* .rodata string */
const void *wide(void) { return __builtin___CFStringMakeConstantString("héllo"); }  /* .rodata string */
const char *name(int n) {
    switch (n) {
    case 0: return "zero"; /* .rodata string */
    case 1: return "one";
    case 2: return "two";
    default: return "many";
    }
}"#;
    all_hold(source, "--strict --level O0,O2 --target m64 --cc m64=clang");
}

#[test]
fn a_literal_in_another_character_set_is_not_said_to_be_gone() {
    let project = Project::with_source("const char *text = \"h\u{e9}llo\"; /* optimized-out string */");
    let report = project.json("verify a.c --target m64 --level O0 --flags=-fexec-charset=ISO-8859-1");
    assert_eq!(values(&report, "checks", &[], "verdict"), "unknown");
}

#[test]
fn a_literal_is_found_where_link_time_optimisation_drops_its_label() {
    let source = "#include <stdio.h>\nint main(int argc, char **argv) {\n    puts(\"a quiz\"); /* .rodata string, 7 bytes */\n    puts(\"another\" + 2); /* .rodata string, 8 bytes */\n}";
    for target in ["m32", "m64"] {
        let options = format!(
            "--strict --target {target} --cc {target}=clang --level O0,O3 --flags='-flto -fuse-ld=lld -fno-pie -no-pie'"
        );
        crate::project::all_hold(source, &options);
    }
}

#[test]
fn a_raw_string_hides_no_claim_and_makes_none() {
    let source = r#"const char *page = R"end(<a href="/*">
    int fake; // .data
)" \n)end"; /* -> .rodata, 43 bytes */
int after; /* .bss */
const char *line = R"(a\b)"; /* .rodata string, 4 bytes */
int main(void) { return 0; }"#;
    for text in [source.to_string(), source.replace('\n', "\r\n")] {
        assert_eq!(all_hold(&text, "--target m64 --level O0,O2")["summary"]["claims"], 3);
    }
}

#[test]
fn a_load_that_clang_gives_no_line_is_not_the_previous_lines() {
    let source = r#"void show(int, const char *);
volatile long sink;
void f(void) {
    sink = __builtin_strlen("one text"); /* optimized-out string */
    sink = sizeof "one text";            /* optimized-out string */
    show(1, "one text");                 /* .rodata string */
    show(2, "one text");                 /* .rodata string */
}"#;
    all_hold(source, "--strict --target m64 --level Os,O2 --cc m64=clang");
}

#[test]
fn a_literal_in_a_switch_table_that_lost_its_label_is_not_gone() {
    let source = r#"#include <stdio.h>
int main(int n, char **words) {
    const char *p = "many";
    switch (n) {
    case 0: p = "zero"; break; /* .rodata string */
    case 1: p = "one"; break;  /* .rodata string */
    case 2: p = "two"; break;  /* .rodata string */
    }
    puts(p);
}"#;
    for more in ["", "-fno-pie -no-pie"] {
        let options = format!("--target m64 --level O3 --cc m64=clang --flags '-flto -fuse-ld=lld {more}'");
        let report = Project::with_source(source).json(&format!("verify a.c {options}"));
        assert_eq!(report["summary"]["claims"], 3);
        assert!(["held", "unknown"].contains(&values(&report, "checks", &[], "verdict").as_str()), "{report}");
    }
}

#[test]
fn an_empty_literal_that_lost_its_label_is_not_gone() {
    let source = r#"#include <stdio.h>
const char *volatile kept;
int main(void) {
    kept = ""; /* .rodata string */
    kept = ""; /* .rodata string */
    kept = "a\0b";
}"#;
    let options = "--target m64 --level O1 --cc m64=clang --flags '-flto -fuse-ld=lld -fno-pie -no-pie'";
    let found = values(&Project::with_source(source).json(&format!("verify a.c {options}")), "checks", &[], "verdict");
    assert!(["held", "unknown", "held unknown"].contains(&found.as_str()), "{found}");
}
