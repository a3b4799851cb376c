//! What local pointers point at, from a run on each target.

mod memory;
mod runs;
mod statements;

use crate::project::{Project, all_hold, select, values, verdicts, verify_once};

const HEAP: &str = r#"#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static char pool[64];
static void *my_alloc(size_t n) { return pool; }
int main(void) {
    int *h = malloc(40);             /* heap, 40 bytes */
    char *big = malloc(1 << 20);     /* heap, 1048576 bytes */
    char *dup = strdup("dup");       /* heap, 4 bytes */
    char *cal = calloc(4, 4);        /* heap, 16 bytes */
    char *al = alloca(32);           /* -> stack */
    char *lit = "123456";            /* -> .rodata, 7 bytes */
    char *fake = my_alloc(8);        /* -> .bss, 64 bytes */
    int *dead = malloc(8);           /* heap, 8 bytes */
    free(dead);
    printf("%p %p %p %p %p %p %p\n", h, big, dup, cal, al, lit, fake);
    free(h);
    return 7;
}"#;

/// Every claim whose note is `T` holds, every one with `F` fails, and every one with `U` is unknown.
#[track_caller]
fn as_noted(source: &str, options: &str) -> Project {
    let project = Project::with_source(source);
    let report = project.json(&format!("verify a.c {options}"));
    let shown = || project.run(&format!("verify a.c {options}")).output();
    for (line, text) in (1..).zip(source.lines()) {
        let notes = [("-- T", "held"), ("-- F", "failed"), ("-- U", "unknown"), ("-- E", "elided")];
        let Some((_, expected)) = notes.iter().find(|(note, _)| text.contains(note)) else { continue };
        let checks = select(&report, "checks", &[]).into_iter().filter(|check| check["line"] == line);
        let found: Vec<&str> = checks.map(|check| check["verdict"].as_str().unwrap()).collect();
        assert!(!found.is_empty() && found.iter().all(|verdict| verdict == expected), "{text}: {found:?}\n{}", shown());
    }
    project
}

#[test]
fn each_kind_of_memory_on_each_target() {
    let report = all_hold(HEAP, "");
    for subject in ["h", "big", "dup", "cal", "al", "lit", "fake"] {
        assert_eq!(verdicts(&report, subject, &[]), "held", "{subject}");
    }
    assert_eq!(
        ["O0", "Og", "O2"].map(|level| verdicts(&report, "dead", &[("level", level)])),
        ["held", "elided", "elided"]
    );
    all_hold(HEAP, "--target m64 --cc m64=clang");
}

#[test]
fn each_wrong_claim_on_them_fails() {
    for wrong in ["heap", "-> stack", "-> .rodata", "-> .bss", "-> .data"] {
        let swap = |line: &str| match line.split_once("/* ") {
            Some((code, claim)) if !claim.starts_with(wrong) => format!("{code}/* {wrong} */\n"),
            Some((code, _)) => format!("{code}\n"),
            None => format!("{line}\n"),
        };
        let report = Project::with_source(HEAP.lines().map(swap).collect::<String>()).json("verify a.c --level O0,O2");
        assert_eq!(values(&report, "checks", &[], "verdict"), "failed", "{wrong}");
    }
}

#[test]
fn probes_keep_lines_and_meaning() {
    let source = r#"/* varplace: run */
#include <assert.h>
#include <stdlib.h>
struct node { struct node *next; };
static char *kept;
static void take(char *given, int n)          /* given: heap */
{
    assert(n == __LINE__ - 8);
}
int main(void) {
    char *slots[2] = {0}, **at = slots, *p = 0;
    if (p)
        p = 0;
    else
        p = malloc(3);                        /* heap, 3 bytes */
    if (!p) kept = 0; else kept = p + 1;
    *at++ = realloc(p, 30);                   /* heap, 30 bytes */
    assert(at == slots + 1 && __LINE__ == 18);
    for (char *q = slots[0]; q; q = 0)        /* heap */
        take(q, 0);
    if ((kept = aligned_alloc(16, 32)) == 0)  /* heap, 32 bytes */
        return 1;
    struct node first, *last = &first;        /* last: -> stack */
    for (int i = 0; i < 3; i++)
        last = last->next = calloc(1, 24);    /* heap, 24 bytes */
    int *volatile numbers = (int[]){1, 2};    /* -> stack */
    const char *words[] = {"one", "two", 0};  /* -> .rodata */
    take(kept, numbers[1] - 2 + !*words);     /* kept: heap */
    return !last;
}"#;
    all_hold(source, "");
}

#[test]
fn the_place_of_a_named_object_comes_from_the_unmodified_build() {
    let source = "static int table[4] = {1, 2, 3, 4};
static int add(const int *value) { /* value: -> stack; -> optimized-out at O2 */
    return *value + 1;
}
int main(int argc, char **argv) {
    const int *p = table;  /* -> .data; -> .rodata at O2 */
    const int *end = table + 4; /* -> .data; -> .rodata at O2 */
    int local = argc;
    int *q = &local;       /* -> stack, 4 bytes; -> optimized-out at O2 */
    return table[argc & 3] + add(q);
}";
    let report = all_hold(source, "--level O0,O2");
    assert_eq!(values(&report, "checks", &[("aspect", "pointee")], "verdict"), "held");
}

#[test]
fn thread_locals_arguments_functions_and_other_threads() {
    let source = "#include <pthread.h>
#include <stdlib.h>
__thread int mine;
static void *work(void *given) {
    int local;
    int *own = &local;     /* -> stack */
    int *tls = &mine;      /* -> .tbss */
    char *block = given;   /* heap */
    return 0;
}
int main(int argc, char **argv) {
    char *name = argv[0];            /* -> stack */
    void *(*code)(void *) = work;    /* -> .text */
    pthread_t thread;
    pthread_create(&thread, 0, code, malloc(1));
    return pthread_join(thread, 0);
}";
    all_hold(source, "--level O0 --target m64,m32 --flags -pthread");
}

#[test]
fn null_and_dangling_pointers_fail_and_say_so() {
    let source = "#include <stdlib.h>
static int *escape(int **out) { int gone[4] = {0}; *out = gone; return *out; }
int main(void) {
    int *null = 0;            /* heap */
    int *block = malloc(4), *large = malloc(1 << 20), *unused, *inner;
    free(block); free(large);
    int *freed = block;       /* heap */
    int *unmapped = large;    /* heap */
    int *returned = escape(&unused); /* -> stack */
    { int scoped = 1; inner = &scoped; }
    int *ended = inner;       /* -> stack */
    return 0;
}";
    let project = Project::with_source(source);
    project.run("verify a.c --level O0").exits(1).says("the pointer is null").says("the pointer is dangling");
    let report = project.json("verify a.c --level O0");
    assert_eq!(values(&report, "checks", &[], "verdict"), "failed");
    for subject in ["freed", "unmapped", "returned", "ended"] {
        assert_eq!(values(&report, "checks", &[("subject", subject)], "found"), "dangling", "{subject}");
    }
}

#[test]
fn a_line_must_hold_each_time_and_be_reached_at_least_once() {
    let source = "#include <stdlib.h>
static char spare[4];
int main(void) {
    char *p;
    for (int i = 0; i < 100000; i++) {
        p = i == 99999 ? spare : malloc(i % 50); /* heap */
        p = malloc(i < 5 ? 8 : 9);               /* heap, 8 bytes */
        free(p);
    }
    if (spare[0])
        p = malloc(1);                           /* heap */
    char *unset;                                 /* heap */
    return 0;
}";
    let run = verify_once(source);
    run.exits(1)
        .says("found: .bss")
        .says("/* heap or .bss */")
        .says("found: 9 bytes")
        .says("never reached this line")
        .says("no value yet");
    run.says("1 held, 0 elided, 2 failed, 2 unknown");
}

#[test]
fn merged_code_is_not_taken_for_a_deleted_allocation() {
    let source = "#include <stdlib.h>
void *volatile sink;
__attribute__((noinline)) char *one(void) { return malloc(8); }
__attribute__((noinline)) char *equal(void) { return malloc(8); }
int main(int argc, char **argv) {
    char *first = one(), *second = equal(), *branch; /* first: heap; second: heap */
    sink = first; sink = second;
    char *deleted = malloc(3), *kept = malloc(2);    /* heap */
    sink = kept; free(deleted);
    switch (argc) {
    case 2: branch = malloc(argc); sink = branch; break;
    case 1: branch = malloc(argc); /* heap */
        sink = branch; break;
    case 7: branch = malloc(argc); sink = branch; break;
    }
    return 0;
}";
    let report = Project::with_source(source).json("verify a.c --level Os --target m64");
    assert_eq!(
        ["first", "second", "deleted", "kept"].map(|subject| verdicts(&report, subject, &[])),
        ["held", "held", "elided", "held"]
    );
    assert!(["held", "unknown"].contains(&verdicts(&report, "branch", &[]).as_str()));
}

#[test]
fn a_function_that_is_only_named_malloc_gives_its_pool() {
    let source = "static char pool[4096];\nvoid *malloc(__SIZE_TYPE__ n) { return pool; }\nint main(void) {\n    char *p = malloc(4); /* -> .bss */\n    return !p;\n}";
    all_hold(source, "--level O0");
}

#[test]
fn a_part_of_a_larger_program_is_checked_as_far_as_it_runs() {
    let source = "#include <stdlib.h>\nvoid elsewhere(void *);\nint main(void) {\n    void *before = malloc(1); /* heap */\n    elsewhere(before);\n    void *after = malloc(1); /* heap */\n    return !after;\n}";
    let project = Project::with_source(source).file("b.c", "void elsewhere(void *p) {}");
    project
        .run("verify a.c --level O0")
        .exits(1)
        .says("3 held")
        .says("3 unknown")
        .says("at the call of `elsewhere`")
        .says("with FILE");
    let repeated =
        source.replace("void *before", "again:; void *before").replace("return !after", "if (!after) goto again");
    verify_once(&repeated).exits(1).says("2 unknown");
    project.run("verify a.c --level O0 --with b.c").exits(0);
    verify_once("#include <stdlib.h>\nvoid *f(void) {\nvoid *p = malloc(1); /* heap */\nreturn p; }")
        .exits(1)
        .says("there is no `main`")
        .says("with FILE");
    verify_once("extern char *other;\nint main(void) {\nchar *p = other; /* heap */\n}")
        .exits(1)
        .says("`other` is not defined");
}

#[test]
fn claims_in_headers_and_on_things_that_are_no_pointers() {
    let project = Project::with_source("#include <make.h>\nint main(void) { return !make(); }")
        .file("inc/make.h", "#include <stdlib.h>\nstatic inline void *make(void) {\n    void *p = malloc(5); /* heap, 5 bytes */\n    return p;\n}\n");
    project.run("verify a.c --level O0 --flags -Iinc").exits(0).says("6 held");
    verify_once("struct s { int n; } v;\nint main(void) {\nv.n = 1; /* heap */\n}")
        .exits(2)
        .says("`v.n` is not a pointer");
}

#[test]
fn a_helpers_allocation_counts_where_it_survives_even_if_the_pointer_has_no_location() {
    let source = "#include <stdlib.h>
void *volatile sink;
char *make(void) { return malloc(8); }
char *publish(void) {
    char *block = malloc(8);
    sink = block;
    return block;
}
__attribute__((noinline)) char *apart(void) { return publish(); }
int main(void) {
    char *dropped = make();    /* heap */
    free(dropped);
    char *inlined = publish(); /* heap */
    char *called = apart();    /* heap */
    return 0;
}";
    let project = Project::with_source(source);
    for compiler in ["gcc", "clang"] {
        let code = project.shell(&format!("{compiler} -O2 -S a.c -o -"));
        assert_eq!(code.split_once("main:").unwrap().1.matches("malloc").count(), 1, "{code}");
        let report = project.json(&format!("verify a.c --level O2 --cc m64={compiler}"));
        assert_eq!(
            ["dropped", "inlined", "called"].map(|subject| verdicts(&report, subject, &[])),
            ["elided", "held", "held"]
        );
    }
}

#[test]
fn one_call_that_serves_two_branches_is_no_deleted_allocation() {
    let source = "#include <stdlib.h>
void *volatile sink;
int main(int argc, char **argv) {
    char *block;
    if (argc > 1)
        block = malloc(10);
    else
        block = malloc(20); /* heap */
    sink = block;
    return 0;
}";
    all_hold(source, "--strict --target m64 --cc m64=clang");
}

/// The loader moves a PIE, and with it only the pointers that have a relocation.
#[test]
fn a_fixed_address_does_not_point_into_a_movable_image() {
    let project = Project::with_source(
        "int total = 1;\n\
         int *moved = &total; /* -> same as total */\n\
         _Thread_local int *per_thread = &total; /* -> same as total */\n\
         char *fixed = (char *)0x1000; /* -> .text */\n\
         int main(void) { return 0; }\n",
    );
    for flags in ["", "--flags=-Wl,-z,pack-relative-relocs"] {
        let report = project.json(&format!("verify a.c --target m64,m32 --level O0 {flags}"));
        let verdicts = ["moved", "per_thread", "fixed"].map(|subject| crate::project::verdicts(&report, subject, &[]));
        assert_eq!(verdicts, ["held", "held", "unknown"], "{flags}");
    }
}
