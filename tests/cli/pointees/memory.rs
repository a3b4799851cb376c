//! The kinds of memory that are easy to mistake for each other.

use super::as_noted;
use crate::project::{Project, values};

#[test]
fn every_allocator_gives_heap() {
    let source = r#"#define _GNU_SOURCE
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    free(malloc(100000));
    char *page = valloc(100), *text = 0;     /* page: heap, 100 bytes -- T */
    char *pages = pvalloc(100);              /* heap -- T */
    char *aligned = memalign(64, 10);        /* heap, 10 bytes -- T */
    char *array = reallocarray(0, 3, 4);     /* heap, 12 bytes -- T */
    array = realloc(array, 6);               /* heap, 6 bytes -- T */
    asprintf(&text, "%d", 5);                /* text: heap -- T */
    FILE *file = fmemopen(text, 1, "r");     /* -> not stack -- T */
    return 0;
}"#;
    as_noted(source, "--level O0");
}

#[test]
fn libraries_and_mappings() {
    let hosted = "#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int (*say)(const char *) = puts;       /* -> mapping -- T */
int main(void) {
    const char *message = strerror(1); /* -> not heap -- T */
    message = strerror(2);             /* -> mapping -- T */
    message = strerror(3);             /* -> .rodata -- F */
    FILE **out = &stdout;              /* -> .bss; -> mapping on m32 -- T */
    int (*code)(const char *) = puts;  /* -> mapping -- T */
    char *page = mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* -> mapping -- T */
    munmap(page, 4096);                /* page: -> mapping -- U */
    char *grown = sbrk(64);            /* -> mapping -- U */
    return 0;
}";
    as_noted(hosted, "--level O0 --target m64,m32 --flags '-fPIE -pie'");
    let linked_in = "#include <stdio.h>
#include <string.h>
int main(void) {
    const char *message = strerror(1); /* -> .rodata -- T */
    message = strerror(2);             /* -> read-only-data -- T */
    int (*code)(const char *) = puts;  /* -> .text -- T */
    code = puts;                       /* -> mapping -- F */
    return 0;
}";
    as_noted(linked_in, "--level O0,O2 --target arm");
}

#[test]
fn freed_memory_is_not_mistaken_for_the_block_that_would_reuse_it() {
    let source = "#include <stdlib.h>
int main(void) {
    char *first = malloc(16), *grown = malloc(16), *old = grown;
    free(first);
    char *second = malloc(16); /* heap -- T */
    char *stale = first;       /* heap -- F */
    grown = realloc(grown, 5000);
    second = malloc(16);
    stale = old;               /* heap -- F */
    for (int i = 0; i < 600; i++) {
        free(first = malloc(1000000));
    }
    second = malloc(1000000);  /* heap -- T */
    stale = second;            /* heap -- U */
    return 0;
}";
    as_noted(source, "--level O0");
}

#[test]
fn another_threads_stack() {
    let source = "#include <pthread.h>
int *left_behind;
__thread int mine;
static void *inner(void *given) {
    int *outer = given;          /* -> stack, 12 bytes -- T */
    return 0;
}
static void *work(void *given) {
    int **of_main = given;       /* -> stack, 16 bytes -- T */
    int *tls = of_main[0];       /* -> .tbss -- T */
    int own[3];
    pthread_t thread;
    pthread_create(&thread, 0, inner, own);
    pthread_join(thread, 0);
    left_behind = own;
    return 0;
}
int main(void) {
    int *two[2] = {&mine};
    pthread_t thread;
    pthread_create(&thread, 0, work, two);
    pthread_join(thread, 0);
    int *late = left_behind;     /* -> stack or mapping -- F */
    return 0;
}";
    as_noted(source, "--level O0 --target m64 --flags -pthread");
}

#[test]
fn the_end_of_an_array_and_the_end_of_a_scope() {
    let source = "char one[16], two[32], three[64];
static char *same(char *p) { return p; }
static void use(int *given) /* given: -> stack -- F */
{}
int main(void) {
    char *ends[] = {one + 16, two + 32};
    char *p = same(ends[0]);  /* -> .bss, 16 bytes -- T */
    p = same(ends[1]);        /* -> .bss, 32 bytes -- T */
    p = same(two);            /* -> .bss, 32 bytes -- T */
    int *inner = 0;
    for (int i = 0; i < 2; i++) {
        if (inner) {
            int *old = inner; /* -> stack -- F */
        }
        { int scoped; inner = &scoped; }
    }
    use(inner);
    return 0;
}";
    as_noted(source, "--level O0");
}

#[test]
fn an_allocator_that_is_called_through_a_pointer_is_not_taken_for_deleted() {
    let source = "#include <stdlib.h>
void *(*volatile allocate)(size_t) = malloc;
char filled[4] = {1}, *volatile sink;
int main(void) {
    char *p = allocate(8); /* heap -- T */
    free(p);
    p = filled;            /* -> .data -- T */
    sink = p;
}";
    for flags in ["-g", "-flto", "-fuse-ld=gold"]
        .into_iter()
        .filter(|flag| !flag.contains("gold") || which::which("ld.gold").is_ok())
    {
        as_noted(source, &format!("--level O2 --target m64 --flags={flags}"));
    }
}

#[test]
fn unnamed_stack_memory_that_is_in_use_is_never_elided() {
    let source = r#"#include <alloca.h>
#include <stdio.h>
int main(int argc, char **argv) {
    char array[argc + 5];
    char *in_array = array + argc; /* -> stack */
    char *grown = alloca(8);       /* -> stack */
    int *listed = (int[]){1, argc}; /* -> stack */
    printf("%p %p %p", in_array, grown, listed);
}"#;
    for compiler in ["gcc", "clang"] {
        let report =
            Project::with_source(source).json(&format!("verify a.c --target m64 --level O1,Os --cc m64={compiler}"));
        let found = values(&report, "checks", &[], "verdict");
        assert!(found == "held" || found == "held unknown", "{compiler}: {found}");
    }
}

#[test]
fn static_structs_and_offsets() {
    let source = r#"struct config { const char *name; int *errors; int size; };
int counts[4];
struct config table[2] = {{"a", counts, 1}, {"b", &counts[2], 2}}; /* table[1].name: -> .rodata, 2 bytes -- T */
struct config cfg = {"uart", &counts[1], 0};                       /* cfg.errors: -> same as counts[1] -- T */
struct config other = {"spi", &counts[3], 0};                      /* other.errors: -> same as counts[1] -- F */
int main(void) {
    struct config local = cfg;
    int *size = &local.size;                                       /* -> same as local.size -- T */
    for (int i = 0; i < 2; i++)
        size = &counts[i];                                         /* -> same as counts[0] -- F */
    return *size;
}"#;
    as_noted(source, "--level O0 --target m64,arm");
}

#[test]
fn merged_and_deleted_allocations_are_told_apart() {
    let source = "#include <stdlib.h>
void *volatile sink;
volatile int choice;
static char *make(int size) { return malloc(size); }
int main(void) {
    char *p = malloc(1); /* heap -- E */
    free(p);
    p = make(2);         /* heap -- E */
    free(p);
    p = make(3);         /* heap -- T */
    sink = p;
    if (choice)
        p = malloc(10);
    else
        p = malloc(20);  /* heap -- T */
    sink = p;
    return 0;
}";
    for compiler in ["gcc", "clang"] {
        as_noted(source, &format!("--level O2,Os --target m64 --cc m64={compiler}"));
    }
}

#[test]
fn the_end_of_one_object_is_not_taken_for_the_start_of_the_next() {
    let source = "#define END(x) ((x) + sizeof(x) / sizeof *(x))
#define C_END (c + 2)
int a[2] = {1}, b[2] = {2};
static int c[2] = {1}, d[2] = {2};
int *end_a = END(a); /* -> same as a -- T */
int *end_b = END(b); /* -> same as b -- T */
int *end_c = END(c); /* -> same as c -- T */
int *end_d = END(d); /* -> same as d -- T */
int *start_d = d;    /* -> same as d -- T */
int *hidden = C_END; /* -> same as c -- U */
int *placed = C_END; /* -> .data -- T */
struct { int count, *all[]; } list = {2, {a, b}}; /* list.all: -> .data -- T */";
    as_noted(source, "--level O0 --target m64,m32,arm");
    let source = "char one[32], two[32];
static char *past(char *p) { return p + 32; }
int main(void) {
    char low[32], high[32], *p;
    p = past(low);  /* -> stack; -> not same as high */
    p = past(high); /* -> stack; -> not same as low */
    p = past(one);  /* -> .bss; -> not same as two */
    p = past(two);  /* -> .bss; -> not same as one */
}";
    let report = Project::with_source(source).json("verify a.c --level O0 --target m64 --flags -fcommon");
    assert_eq!(values(&report, "checks", &[], "verdict"), "held unknown");
}

#[test]
fn a_pointer_that_is_left_from_a_call_or_was_never_set_proves_nothing() {
    let source = "int zeroed, *kept;
static void keep(int *p) { kept = p; }
static void lend(void) { int gone[8]; keep(gone + 4); }
static void cover(void) {
    int other[64], *own = other; /* own: -> stack -- T */
    int *stale = kept;           /* -> stack -- U */
}
static void leave_garbage(int **out) { *out = &zeroed; }
static void give_nothing(int **out) {}
static void fetch(void (*get)(int **), int is_second) {
    int *p;
    get(&p);
    if (is_second)
        get(&p);                 /* p: -> .bss -- U */
}
int main(void) {
    lend();
    cover();
    fetch(leave_garbage, 0);
    fetch(give_nothing, 1);
}";
    as_noted(source, "--level O0 --target m64,arm")
        .run("verify a.c --level O0 --target m64")
        .says("not been given a value");
    as_noted(source, "--level O0 --target m64 --cc m64=clang");
}

#[test]
fn a_member_that_was_never_set_proves_nothing_under_any_gcc() {
    let source = "int zeroed;
struct holder { int *p; };
static void visit(int is_first) {
    struct holder local;
    if (is_first)
        local.p = &zeroed; /* -> .bss -- T */
    else
        is_first++;        /* local.p: -> .bss -- U */
}
int main(void) { visit(1); visit(0); }";
    let project = as_noted(source, "--level O0 --target m64");
    project.gcc_of_version(11);
    project.run("verify a.c --level O0 --target m64 --cc m64=./gcc-11").says("1 held").says("only from version 12");
}

#[test]
fn a_static_pointer_in_a_function_that_was_never_emitted_is_elided() {
    let source = "static inline const char *unused(void) {
    static const char *text = \"x\"; /* -> .rodata -- E */
    return text;
}
int main(void) {}";
    as_noted(source, "--level O0 --target m64 --cc m64=clang");
}

#[test]
fn a_function_that_is_always_inlined_calls_no_pointer_dangling() {
    let source = "#include <stdlib.h>
static inline __attribute__((always_inline)) void take(char *value) /* value: heap -- U */
{}
int main(void) { char *block = malloc(1); free(block); take(block); }";
    as_noted(source, "--level O0 --target m32");
}
