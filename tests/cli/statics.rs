//! Static storage. Each expected place is what readelf shows for the object's own symbol.

mod reasons;

use crate::project::{Project, all_hold, select, values, verdicts};

const CLANG: &str = "--target m64 --cc m64=clang";

#[test]
fn unreferenced_static_locals_have_storage_at_o0() {
    let source = r#"
void f(void) {
    static int c = 1;               /* .data, 4 bytes */
    static int z;                   /* .bss */
    static char text[] = "rw";      /* .data, 3 bytes */
    static const int k = 3;         /* .rodata */
    static const char *p = "lit";   /* .data */
    static double d = 1.5;          /* .data, 8 bytes */
}
void g(void) { static int c = 0; }        /* .bss */
void h(void) { static const int c = 2; }  /* .rodata */
void i(void) { static char c[9] = {1}; }  /* .data, 9 bytes */
int main(void) {
    int c;                          /* optimized-out */
    if (0) { static int dead = 1; } /* .data */
    return 0;
}"#;
    all_hold(source, "--level O0 --strict");
    all_hold(source, "");
}

#[test]
fn namesakes_that_nothing_tells_apart_are_unknown() {
    let source = "#define ZERO 0\n#define ONE 1
void f(void) { static int c = ZERO; } /* .bss */
void g(void) { static int c = ONE; }  /* .data */";
    let project = Project::with_source(source);
    project.run("verify a.c --level O0").exits(1).says("cannot be told from a namesake");
    assert_eq!(verdicts(&project.json("verify a.c --level O0"), "c", &[]), "unknown");
}

#[test]
fn a_thousand_unreferenced_namesakes() {
    let function = |index: usize| {
        format!("void f{index}(void) {{ static int n = {}; }} /* {} */\n", index % 2, [".bss", ".data"][index % 2])
    };
    all_hold(&(0..1000).map(function).collect::<String>(), "--target m64 --level O0");
}

#[test]
fn same_named_statics_and_shadowing() {
    let source = "void use(const void *);
int n = 1;                                     /* .data */
void f(void) { static int n = 2; use(&n); }    /* .data */
void g(void) { static int n; use(&n); }        /* .bss */
void h(void) {
    static const int n = 3; use(&n);           /* .rodata */
    { static int n; use(&n); } /* .bss */ { static int n = 4; use(&n); } /* .data */
    { int n = 5; use(&n); }                    /* stack */
    { extern int n; use(&n); }                 /* .data */
}
int
    multi
    = 7;                                       /* .data */
/* 中文 */ int after_utf8;                      /* .bss */
int main(void) { f(); g(); h(); return 0; }";
    let report = all_hold(source, "--strict");
    assert_eq!(values(&report, "checks", &[("function", "h")], "ordinal"), "1 2 3 4");
    assert_eq!(values(&report, "checks", &[("subject", "multi")], "line"), "11");
    all_hold(source, CLANG);
    all_hold(
        &source
            .replace("void use(const void *);", "#define use(p) __asm__ volatile(\"\" : : \"r\"(p) : \"memory\")")
            .replace("after_utf8;", "after_utf8 __attribute__((used));")
            .replace("    multi\n", "    __attribute__((used)) multi\n"),
        "--flags -flto",
    );
}

#[test]
fn redeclarations_and_renamed_symbols() {
    let source = r#"
extern int e;                    /* .data */
int e = 1;                       /* .data */
int tentative;                   /* .data */
int tentative = 2;               /* .data */
static int own;
static int own = 3;              /* .data */
extern int table[];
int table[3];                    /* .bss, 12 bytes */
int renamed __asm__("other") = 5;        /* .data */
static int hidden __asm__("another") = 6; /* .data */
int main(void) { return e + own++ + hidden++; }"#;
    all_hold(source, "--strict");
    all_hold(source, CLANG);
}

#[test]
fn macros_that_declare_variables_and_line_directives() {
    let source = r#"
#define DECLARE(n) int n
#define TWO(n) int n##_a; int n##_b = 1
#define FIXED static int fixed = 1
#define TWICE { static int t; use(&t); } { static int t = 1; use(&t); }
#define NAMED(n) var_##n
#define WHOLE(n) int n = 2;
void use(const void *);
DECLARE(m1);        /* .bss */
TWO(m2);            /* m2_a: .bss; m2_b: .data */
DECLARE(
    m3
);                  /* .bss */
int NAMED(x);       /* .bss */
WHOLE(m4)           /* .data */
int after;          /* .bss */
int main(void) {
    FIXED;          /* .data */
    use(&fixed);
    TWICE           /* .bss or .data */
    return 0;
}
#line 500 "other.c"
int relined;        /* .bss */
#line 3
int again = 1;      /* .data */
"#;
    let report = all_hold(source, "--strict");
    assert_eq!(values(&report, "checks", &[("subject", "relined")], "line"), "24");
    assert_eq!(values(&report, "checks", &[("subject", "t")], "found"), ".bss .data");
    all_hold(source, CLANG);
}

#[test]
fn attributes_and_the_macros_that_stand_for_them() {
    let source = r#"
#define FAST_RAM __attribute__((section(".fast")))
#define NOINIT __attribute__((section(".noinit")))
#define SECTION(name) __attribute__((section(name)))
#define STATIC static
typedef unsigned char u8;
FAST_RAM int x;                        /* .fast */
int y NOINIT;                          /* .noinit */
int z SECTION(".a") = 1;               /* .a */
SECTION(".b")
u8 above[2] = {1};                     /* .b, 2 bytes */
u8 SECTION(".c") BETWEEN[3] = {1};     /* .c, 3 bytes */
__attribute__((aligned(64))) int wide; /* .bss */
void (*handler)(int);                  /* .bss */
int (*rows)[4], count = 1;             /* rows: .bss; count: .data */
int f(void) { STATIC int calls; return ++calls; } /* calls: .bss; f: .text */
"#;
    all_hold(source, "--strict");
}

#[test]
fn inlined_cloned_and_uncalled_functions() {
    let source = "void use(const void *);
static inline int count(int k) {
    static int calls;                /* .bss */
    int local = k * 2;               /* stack */
    if (k > 100) use(&local);
    return ++calls + local;
}
static __attribute__((noinline)) int cloned(int k, int x) { /* .text */
    static int hits;                 /* .bss */
    use(&hits);
    return k * x;
}
static int never_called(void) {      /* .text; optimized-out when optimized */
    static int ghost = 1;            /* .data; optimized-out when optimized */
    int plain = 2;                   /* stack; optimized-out when optimized */
    return ghost++ + plain;
}
int main(int argc, char **argv) { return count(1) + count(argc) + cloned(7, argc) + cloned(7, argc + 1); }";
    all_hold(source, "--strict");
    // With no O0 build to learn from, the source alone shows that `ghost` exists.
    all_hold(source, "--level O2");
}

#[test]
fn garbage_collected_objects_do_not_live_at_address_zero() {
    let script = "MEMORY { F : ORIGIN = 0, LENGTH = 4M  R : ORIGIN = 0x20000000, LENGTH = 4M }
ENTRY(main)
SECTIONS { .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > F  .data : { *(.data*) } > R AT > F  .bss : { *(.bss*) } > R }";
    let source = r#"/* varplace: flags -nostdlib -T gc.ld -ffunction-sections -fdata-sections -Wl,--gc-sections */
int live = 1;                /* .data */
int dead = 2;                /* optimized-out */
const int dead_const = 3;    /* optimized-out */
int dead_function(int a) {   /* dead_function: optimized-out; a: optimized-out */
    static int s = 1;        /* optimized-out */
    volatile int local = a;  /* optimized-out */
    return s++ + local;
}
__attribute__((section(".vectors"), used)) const int vectors[4] = {1}; /* .text in F */
int main(void) { return live; }"#;
    Project::with_source(source).file("gc.ld", script).run("verify a.c --target arm --strict").exits(0);
    let gold = r#"__attribute__((section(".dd"))) int pad[500] = {1};
__attribute__((section(".dd"))) static int dead = 2; /* optimized-out */
int main(void) { return 0; }"#;
    all_hold(gold, "--target m64 --flags '-fuse-ld=gold -Wl,--gc-sections'");
}

#[test]
fn deleting_everything_for_want_of_an_entry_point_is_an_error() {
    let project = Project::with_source("int x; /* .bss */");
    project.run("verify a.c --level O2").exits(0);
    for flags in ["-flto", "-Wl,--gc-sections"] {
        project.run(&format!("verify a.c --level O2 --flags {flags}")).exits(2).says("no entry point");
    }
}

#[test]
fn thread_locals_and_objects_of_no_size() {
    let source = r#"void use(const void *);
_Thread_local int one = 1;     /* .tdata */
__thread char big[64];         /* .tbss, 64 bytes */
const __thread int fixed = 3;  /* .tdata; not read-only-data */
int after = 1;                 /* .data */
void f(void) { static __thread int t = 2; use(&t); } /* .tdata */
void g(void) { static __thread int t; use(&t); }     /* .tbss */
int nothing[0];                /* .bss, 0 bytes */
const int nothing_const[0];    /* .rodata */
extern int alias __attribute__((alias("after")));    /* .data */
__attribute__((weak)) int weak;                      /* .bss */
struct { int n; int a[]; } flexible = {2, {1, 2}};   /* .data, 12 bytes */
"#;
    all_hold(source, "--strict");
}

#[test]
fn what_the_optimiser_really_moves() {
    let source = "void use(const void *);
static int table[4] = {1, 2, 3, 4};  /* .data; .rodata when optimized */
static int write_only = 9;           /* .data; .bss at Og; optimized-out at O1 O2 O3 Os */
static const int first[4] = {5, 6, 7, 8}, second[4] = {5, 6, 7, 8}; /* .rodata */
const volatile int sensed = 1;       /* .data; .rodata under gcc >= 13, clang */
int main(int argc, char **argv) { write_only = argc; return table[argc & 3] + first[argc] + second[argc + 1]; }";
    all_hold(source, "--strict");
    Project::with_source("const volatile int sensed = 1; /* .data */")
        .run(&format!("verify a.c --level O0 {CLANG}"))
        .exits(1)
        .says("found: .rodata")
        .says("place as any const");
    all_hold("const int c; /* .bss */", "--flags -fcommon");
    all_hold("const int c; /* .rodata */", "--flags -fno-common");
}

#[test]
fn clang_splits_and_shrinks_statics() {
    let source = "void use(const void *);
static struct { int a, b; } pair = {1, 2};  /* .data */
static int flag;                            /* .bss */
static inline int count(void) { static int calls; return ++calls; } /* calls: .bss */
void set(void) { flag = 42; }
int main(int argc, char **argv) { pair.a += argc; use(0); pair.b += pair.a; return pair.b + flag + count(); }";
    all_hold(source, &format!("{CLANG} --strict"));
    let objects = Project::with_source(source).json(&format!("explain a.c --level O2 {CLANG}"));
    assert_eq!(select(&objects, "objects", &[("name", "flag")])[0]["size"], 1);
    assert_eq!(select(&objects, "objects", &[("name", "calls")])[0]["function"], "count");
}

#[test]
fn every_form_of_debug_information() {
    let source = "int a = 1; /* .data */\nint main(int n) { static int s; volatile int v = n; return ++s + v; } /* s: .bss; v: stack */";
    for flags in ["-gdwarf-2", "-gdwarf-4", "-gz", "-gsplit-dwarf", "-g1", "-g3", "-ffile-prefix-map=/=/elsewhere/"] {
        all_hold(source, &format!("--level O0,O2 --strict --flags {flags}"));
    }
}

#[test]
fn the_lean_link_agrees_with_the_full_one() {
    let project = Project::new().copy("corpus/01-sections", "a").copy("corpus/07-optimiser", "b");
    let objects = |options: &str| project.json(&format!("explain a b --level O0,O2 {options}"))["objects"].clone();
    // Any option for the linker makes the link a full one.
    let (lean, full) = (objects(""), objects("--flags -Wl,--relax"));
    assert!(lean.as_array().unwrap().len() > 100);
    for (lean, full) in lean.as_array().unwrap().iter().zip(full.as_array().unwrap()) {
        assert_eq!([&lean["name"], &lean["place"], &lean["size"]], [&full["name"], &full["place"], &full["size"]]);
    }
}

#[test]
fn a_variable_of_another_file_is_unknown_until_it_is_linked_in() {
    let project = Project::with_source("extern int other; /* .data */\nint main(void) { return other; }")
        .file("b.c", "int other = 1;");
    project.run("verify a.c --level O0").exits(1).says("only declared here");
    project.run("verify a.c --level O0 --with b.c").exits(0);
}

#[test]
fn a_header_that_a_system_header_looks_for_is_seen_once_it_exists() {
    let header = "#if __has_include(\"opt.h\") || __has_include(<deep/opt.h>)\n#define VALUE 1\n#else\n#define VALUE 0\n#endif\n";
    for created in ["system/opt.h", "system/deep/opt.h"] {
        let project = Project::with_source("#include \"h.h\"\nint a = VALUE; /* .bss */").file("system/h.h", header);
        let verify = "verify a.c --target m64 --level O0 --flags '-isystem system'";
        // A file that was saved in the same tick as the build began keeps the result out of the cache.
        project.run(verify).exits(0);
        project.run(verify).exits(0);
        project.write(created, "");
        project.run(verify).exits(1).says("found: .data");
    }
}
