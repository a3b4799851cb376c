//! When a pointer is read, and that nothing in the user's code gets in a probe's way.

use super::as_noted;
use crate::project::Project;

#[test]
fn a_pointer_is_read_after_the_whole_statement_or_condition() {
    let source = "#include <stdlib.h>
char zeroed[4], filled[4] = {1}, *last;
static int put(char **out, char *value) { *out = value; return 0; }
static int load(void) {
    return put(&last, filled);                /* last: -> .data -- T */
}
static char *pass(register char *given) {
    return given;                             /* given: -> .bss -- T */
}
int main(void) {
    char *p = zeroed, *unset;
    void *block = 0;
    if (put(&p, filled))                      /* p: -> .bss -- F */
        return 1;
    if (posix_memalign(&block, 64, 100) != 0) /* block: heap, 100 bytes -- T */
        return 1;
    int status = put(&p, zeroed);             /* p: -> .bss -- T */
    switch (put(&p, filled)) {                /* p: -> .data -- T */
    case 0: p = zeroed;                       /* p: -> .bss -- T */
    }
    while (put(&p, filled))                   /* p: -> .data -- T */
        ;
    do
        p = filled;
    while (put(&p, zeroed));                  /* p: -> .bss -- T */
    p = zeroed, put(&p, filled);              /* p: -> .bss -- F */
    char *q = zeroed, *r = (q = filled);      /* q: -> .data -- T */
    for (int i = 0; i < 2; i++) {
        i ? (p = filled) : put(&p, zeroed);   /* p: -> .data -- F */
        if (i && (unset = filled))            /* unset: -> .data -- T */
            break;                            /* unset: -> .data -- T */
    }
    return status + load() + *pass(zeroed) + (q != r);
}";
    as_noted(source, "--level O0");
    as_noted(source, "--level O0 --target m64 --cc m64=clang");
}

#[test]
fn every_step_of_a_loop_counts_but_not_the_null_that_ends_it() {
    let source = "#include <stdlib.h>
struct node { struct node *next; } tail;
#define EACH(cursor, first) for (cursor = first; cursor != &tail; cursor = cursor->next)
int main(void) {
    struct node *head = calloc(1, sizeof *head), *at = head, *none = 0;
    for (struct node *p = head; p; p = p->next) /* heap -- T */
        ;
    head->next = &tail;
    for (struct node *p = head; p; p = p->next) /* heap -- F */
        ;
    while ((at = at->next) != 0)                /* -> .bss -- T */
        ;
    for (at = none; at; at = at->next)          /* heap -- F */
        ;
    for (at = head;; at = at->next)             /* heap -- F */
        if (at == &tail) break;
    EACH(at, head) {                            /* at: heap -- T */
    }
    return 0;
}";
    as_noted(source, "--level O0 --target m64,arm");
}

#[test]
fn macros_keep_their_meaning() {
    let source = "/* varplace: run */
#include <assert.h>
#include <stdlib.h>
char zeroed[4], filled[4] = {1};
#define TWICE(p, a, b) do { p = a; p = b; } while (0)
#define BLOCK(p, a) { p = a; }
#define BOTH(p, q) p = zeroed; q = filled
#define POINTER(name) char *name = filled
#define UNLESS(condition) if (condition) ; else
#define FUNCTION(name) static int name(int (*use)(char *)) { char own[24]; return use(own); }
FUNCTION(made)
static int use(char *given)       /* given: -> stack, 24 bytes -- T */
{
    return !given;
}
int main(void) {
    char *p = 0, *q;
    if (!p)
        TWICE(p, zeroed, filled); /* p: -> .data -- T */
    else
        abort();
    for (int i = 0; i < 2; i++)
        if (i)
            BLOCK(p, zeroed);     /* p: -> .bss -- T */
    BOTH(p, q);                   /* q: -> .data -- T */
    POINTER(r);                   /* r: -> .data -- T */
    assert((p = malloc(3)) != 0); /* p: heap -- T */
    UNLESS(!p) {                  /* p: heap -- T */
    }
    return made(use) + (r != q);
}";
    as_noted(source, "--level O0 --target m64,arm").run("verify a.c --level O0 --target m64").exits(0);
}

#[test]
fn no_name_of_the_users_breaks_a_probe() {
    let names = "#include <stddef.h>
void *malloc(size_t);
int open, close, mmap, ftruncate, getauxval, syscall, read, write, fopen, end;
#define value 10
#define frame )
#define site
#define function }
#define cleanup 1
#undef linux
int linux;
void *memset(void *to, int byte, size_t count) {
    char *p = to;
    while (count--) p[count] = byte;
    return to;
}
int main(void) {
    int *p = malloc(value); /* heap, 10 bytes -- T */
    int *q = &open;         /* -> .bss -- T */
    return p == q;
}";
    as_noted(names, "--level O0 --flags '-Dcount=count_ -Dcaller=0 -Dself=( -fno-builtin'");
    Project::with_source(names).run("size a.c --run --level O0 --target m64").exits(0).never_says("cannot be");
    let project = Project::with_source(
        "#include <stdlib.h>\nextern int open;\nint main(void) {\nint *p = &open; /* -> .data */\n}",
    );
    project.file("b.c", "int open = 1;").run("verify a.c --with b.c --level O0 --target m64").exits(0);
}

#[test]
fn no_syntax_of_the_users_breaks_a_probe() {
    let modern = "/* varplace: flags -std=gnu2x */
#include <stdlib.h>
struct __attribute__((packed)) { char c; } tagless;
static int (*rows(void))[2] { static int two[2]; return &two; }
static void take(char *given) /* given: heap -- T */
{
    __label__ out;
    goto out;
out:;
}
#ifdef _WIN32
int wmain(void) {
#else
int main(void) {
#endif
    __label__ done;
    [[maybe_unused]] int *q = malloc(4); /* heap -- T */
    _Atomic(char *) shared = malloc(2);  /* heap -- T */
    char *p = malloc(3);                 /* heap -- T */
#if FOO
    if (p) {
#else
    if (!p) {
#endif
        goto done;
    }
    take(p);
    int (*row)[2] = rows();              /* -> .bss -- T */
done:
    return 0;
}";
    for compiler in ["gcc", "clang"] {
        as_noted(modern, &format!("--level O0 --target m64 --cc m64={compiler}"));
    }
    let old = "/* varplace: flags -std=c89 -pedantic-errors */
#include <stdlib.h>
static int first(text, unused)
    char *text; /* heap -- T */
    int unused;
{
    char *copy = text; /* heap -- T */
    int same = copy == text;
    return !same;
}
int main(void) { return first((char *)malloc(1), 0); }";
    as_noted(old, "--level O0 --target m64,arm");
}

#[test]
fn members_and_elements_are_watched() {
    let source = "#include <stdlib.h>
struct config { int size; char *buffer; const char *names[2]; };
int main(void) {
    struct config cfg = {4, malloc(4), {\"a\", \"b\"}}; /* cfg.buffer: heap; cfg.names: -> .rodata -- T */
    struct config table[2] = {cfg, {0, (char *)&cfg}};  /* table[1].buffer: heap -- F */
    table[1].buffer = cfg.buffer;                       /* heap -- T */
    return table[0].size - 4;
}";
    as_noted(source, "--level O0 --target m64,arm");
}

#[test]
fn a_visit_that_jumps_out_of_a_macro_is_read() {
    let source = "#include <stdlib.h>
int filled = 1, zeroed;
#define OR_ELSE(test, jump) if (!(test)) jump
#define OR_OUT(test) do { if (test) break; goto out; } while (0)
#define BRIEFLY(p) do { p = &filled; if (p) { p = &zeroed; break; } } while (0)
static int get(int fails, int **out) { *out = fails ? &filled : &zeroed; return !fails; }
static int try(int fails) {
    int *p;
    OR_ELSE(get(fails, &p), return -1);                 /* p: -> .bss -- F */
    return 0;
}
int main(void) {
    int *p;
    try(0), try(1);
    for (int i = 0; i < 2; i++) {
        OR_ELSE(get(i, &p), continue);                  /* p: -> .bss -- F */
    }
    for (int i = 0; i < 2; i++)
        OR_ELSE(get(i, &p), break);                     /* p: -> .bss -- F */
    for (int i = 0; i < 2; i++)
        OR_OUT(get(i, &p));                             /* p: -> .bss -- F */
out:
    BRIEFLY(p);                                         /* p: -> .bss -- T */
    for (int i = 0; i < 2; i++)
        OR_ELSE(get(i, &p), exit(0));                   /* p: -> .bss -- F */
}";
    for compiler in ["gcc", "clang"] {
        as_noted(source, &format!("--level O0 --target m64 --cc m64={compiler}"));
    }
}

#[test]
fn a_member_is_read_after_the_whole_statement_too() {
    let source = "#include <stdlib.h>
struct node { char *text; };
char zeroed[4];
static int fill(char **out) { return !!(*out = malloc(4)); }
static int last(struct node *n) {
    return (n->text = zeroed) && fill(&n->text);       /* heap -- T */
}
int main(void) {
    struct node own, *n = &own, *block = malloc(sizeof own);
    char *slots[2], **at = slots;
    if ((n->text = zeroed) && fill(&n->text))          /* heap -- T */
        last(n);
    n->text = zeroed, fill(&n->text);                  /* -> .bss -- F */
    int i = 0;
    for (n->text = zeroed; i++ < 1; fill(&n->text))    /* -> .bss -- F */
        ;
    *at++ = malloc(1), *at++ = zeroed;                 /* -> .bss -- F */
    block->text = zeroed, free(block);                 /* -> .bss -- U */
    return at != slots + 2;
}";
    as_noted(source, "--level O0 --target m64,arm");
    as_noted(source, "--level O0 --target m64 --cc m64=clang");
}
