//! Parameters and automatic variables. The expected places follow the ABIs and `readelf --debug-dump=loc`.

use crate::project::{Project, all_hold, values, verdicts};

#[test]
fn variables_that_need_memory_are_on_the_stack_at_every_level() {
    let source = "void use(const void *);
int escapes(int x) { int e = x; use(&e); return e; }          /* e: stack */
int vla(int n) { int v[n]; use(v); return v[0]; }             /* v: stack */
int aligned(int n) {
    _Alignas(64) int wide = n;                                /* stack */
    int plain = 2;                                            /* stack */
    use(&wide); use(&plain);
    return wide;
}
int both(int n) {
    _Alignas(64) int wide = n;                                /* stack */
    int v[n];                                                 /* stack */
    int plain = n;                                            /* stack */
    use(&wide); use(v); use(&plain);
    return wide;
}
int main(void) { char realigned[32]; use(realigned); return 0; } /* stack, 32 bytes */";
    all_hold(source, "--strict");
    all_hold(source, "--strict --target m64 --cc m64=clang");
}

#[test]
fn borrowed_memory_and_constants_are_no_storage() {
    let source = "void use(const void *);
int global;
int copies(int *q) {
    int via_pointer = q[1];   /* stack; optimized-out at O2 */
    int of_global = global;   /* stack; optimized-out at O2 */
    int constant = 5;         /* stack; optimized-out at O2 */
    int *address = &global;   /* stack; optimized-out at O2 */
    return q[2] + constant;
}";
    all_hold(source, "--level O0,O2 --strict");
}

#[test]
fn what_o0_does() {
    let source = "void use(const void *);
int f(int x, int i) {
    register int r = x + 1;   /* register */
    short unused;             /* optimized-out */
    char unused_array[100];   /* stack, 100 bytes */
    const int scalar = 4;     /* stack */
    for (int k = 0; k < 2; k++) use(0); /* stack */
    return r + scalar;
}";
    all_hold(source, "--level O0 --strict");
}

#[test]
fn a_const_local_array_may_be_in_read_only_data() {
    let source = "int f(int i) {
    static int calls;
    const int table[80] = {1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,
        1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,1,2,3,4,5,6,7,8,9,10};
    const struct { int a[20]; } whole = {{1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20}};
    return table[i] + whole.a[1];
}";
    let project = Project::with_source(source);
    project.shell("gcc -m64 -O0 -c a.c");
    let symbols = project.shell("nm a.o");
    let objects = project.json("explain a.c --target m64 --level O0");
    assert!(symbols.contains(" r whole."), "{symbols}");
    for name in ["table", "whole"] {
        let expected = if symbols.contains(&format!(" r {name}.")) { ".rodata" } else { "stack" };
        assert_eq!(values(&objects, "objects", &[("name", name)], "place"), expected);
    }
}

#[test]
fn parameters_follow_the_calling_convention() {
    let source = "struct big { int v[20]; };
int f(int first, /* stack; register on m64, arm when optimized */
      struct big last) /* stack, 80 bytes */
{ return first + last.v[1]; }
int old(a, b)
    int a;   /* stack or register */
    char *b; /* stack or register */
{ return a + *b; }";
    let report = all_hold(source, "--level O0,O2 --strict");
    assert_eq!(verdicts(&report, "a", &[]), "held");
}

#[test]
fn a_variable_in_both_places_satisfies_both() {
    let source = "void use(const void *);
int g(int x) { volatile int w = x; use(0); return w * 5; } /* x: stack */
int h(int x) { volatile int w = x; use(0); return w * 6; } /* x: register */
int i(int x) { volatile int w = x; use(0); return w * 7; } /* x: not register */";
    let report = Project::with_source(source).json("verify a.c --target m64 --level O2");
    assert_eq!(values(&report, "checks", &[], "found"), "stack+register");
    assert_eq!(
        ["g", "h", "i"].map(|function| verdicts(&report, "x", &[("function", function)])),
        ["held", "held", "failed"]
    );
}

#[test]
fn a_function_that_was_merged_with_an_equal_one_keeps_its_frame() {
    let source = "void use(const void *);
#define APART static __attribute__((noinline))
int first(int n) { char buffer[64]; use(buffer); return buffer[n]; }  /* buffer: stack */
int copied(int n) { char line[64]; use(line); return line[n]; }       /* line: stack, 64 bytes; n: stack or register */
APART int second(int n) { int a = n, b = 7; use(&a); return a + b; }  /* a: stack; b: stack; optimized-out when optimized */
APART int aliased(int n) { int a = n, b = 7; use(&a); return a + b; } /* a: stack; b: stack; optimized-out when optimized */
void idle(void) { int one = 1; }
void also_idle(void) { int two = 2, three = 3; }                      /* stack; optimized-out when optimized */
int main(void) { int kept; use(&kept); return second(kept) + aliased(kept); }";
    let project = Project::with_source(source);
    let merges = project.shell("gcc -O2 -c a.c -fdump-ipa-icf-details=stdout");
    assert_eq!(merges.matches("Unified;").count(), 3, "{merges}");
    all_hold(source, "--strict");
    all_hold(source, "--strict --target m64 --cc m64=clang --flags '-ffunction-sections -fuse-ld=lld -Wl,--icf=all'");
}

#[test]
fn a_merged_functions_variable_with_no_sure_counterpart_is_unknown() {
    let source = "void use(const void *);
int first(int n) { int kept = n, folded = 7; use(&kept); return kept + folded; }
int second(int n) { int seven = 7, slot = n; use(&slot); return slot + seven; } /* slot: not stack */";
    let report = Project::with_source(source).json("verify a.c --level O2");
    assert_eq!(verdicts(&report, "slot", &[]), "unknown");
}

#[test]
fn an_overridden_weak_function_borrows_nothing_from_the_strong_one() {
    let weak = "/* varplace: with strong.c */
void use(const void *);
__attribute__((weak)) void hook(void) { int slot; use(&slot); } /* slot: optimized-out */";
    let strong = "void use(const void *);\nvoid hook(void) { int slot; use(&slot); }";
    Project::with_source(weak).file("strong.c", strong).run("verify a.c --strict").exits(0).says("18 held");
}

const HIDDEN_ADDRESSES: &str = "void use(const void *);
#define USE(x) use(&x)
#define ADDRESS_OF_P &p
struct pair { int first, second; };
struct text { char bytes[8]; };
int by_macro(int p) { USE(p); return 1; }                          /* p: stack */
int by_name(int p) { use(ADDRESS_OF_P); return 2; }                /* p: stack */
int in_brackets(int p) { use(&(p)); return 3; }                    /* p: stack */
int by_cast(int p) { use((void *)(unsigned long)&p); return 4; }   /* p: stack */
int of_member(struct pair p) { use(&p.second); return 5; }         /* p: stack */
int by_decay(struct text p) { use(p.bytes); return 6; }            /* p: stack */
static inline void inlined(int q) { USE(q); }                      /* q: stack */
void caller(void) { inlined(7); }
__attribute__((noinline)) static void own(int p) { USE(p); }        /* p: stack */
void other(int n) { own(n); own(n + 1); }
int spared(int p) { char room[8]; use(room); if (0) USE(p); return p; } /* p: not stack */
";

#[test]
fn an_address_counts_however_the_source_hides_it() {
    all_hold(HIDDEN_ADDRESSES, "--strict --target m64,arm --level O1,O2");
    all_hold(
        &HIDDEN_ADDRESSES.replace("p: not stack", "room: stack"),
        "--strict --target m32 --level Os --flags '-fno-pie -no-pie'",
    );
    all_hold(HIDDEN_ADDRESSES, "--strict --target m64 --cc m64=clang --level O2");
}

#[test]
fn a_given_image_never_denies_a_slot_that_its_frames_have_room_for() {
    let source = "void use(const void *);
#define USE(x) use(&x)
int hidden(int p) { USE(p); return 1; }               /* varplace: p: not stack */
int leaf(int q, int i) { return ((char *)&q)[i]; }    /* varplace: q: not stack */
int frameless(int r) { return r * 3; }                /* varplace: r: not stack */";
    let project = Project::with_source(source).file("use.c", "void use(const void *p) {}");
    for compiler in ["gcc -O2", "clang -O2", "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os"] {
        project.shell(&format!("{compiler} -g -nostdlib -Wl,-e,hidden a.c use.c -o a.elf"));
        let report = project.json("verify --elf a.elf");
        let [p, q, r] = ["p", "q", "r"].map(|name| verdicts(&report, name, &[]));
        assert!([p, q].iter().all(|verdict| verdict == "unknown" || verdict == "failed"), "{compiler}: {report}");
        assert_eq!(r, "held", "{compiler}");
    }
}

#[test]
fn explain_shows_the_basis_of_each_place() {
    let source = "void use(const void *);
int global;
static inline int unused(void) { static int never; return never++; }
int hidden(int kept) { use(&kept); return 1; }
int first(void) { char line[64]; use(line); use(\"text\"); return 0; }
int second(int n) { char buffer[32]; use(buffer); return buffer[n]; }
int equal(int n) { char copy[32]; use(copy); return copy[n]; }";
    let project = Project::with_source(source);
    let report = project.json("explain a.c --target m64 --level O0,O2");
    for (name, level, basis) in [
        ("global", "O0", "symbol"),
        ("never", "O0", "function-not-emitted"),
        ("line", "O2", "locations"),
        ("\"text\"", "O2", "relocation"),
        ("kept", "O2", "second-build"),
        ("copy", "O2", "equal-function"),
    ] {
        assert_eq!(values(&report, "objects", &[("name", name), ("level", level)], "basis"), basis, "{name}");
    }
    project.run("explain a.c --target m64 --level O0").never_says("its symbol");
    project.run("explain a.c --target m64 --level O0 --basis").says("its symbol");
}

#[test]
fn another_variables_slot_that_holds_the_same_value_is_not_this_ones() {
    let source = "#include <stdio.h>
int x;
int main(int c, char **v) {
    int r = c; /* not stack */
    volatile int kept = c; /* stack */
    int table[50]; table[c] = 1; printf(\"%p\", &x);
    return r + table[kept];
}";
    crate::project::all_hold(source, "--target m64 --level O2");
}

#[test]
fn an_argument_on_the_stack_is_found_from_a_realigned_frame() {
    let source = "struct record { int a, b, c; };
void show(const void *);
void f(int n,
       struct record passed) /* passed: stack */
{
    int wide[40] __attribute__((aligned(64)));
    show(&n);
    show(&passed);
    show(wide);
}";
    Project::with_source(source).run("verify a.c --strict --target m32 --level O1,O2,Os").exits(0);
}

#[test]
fn a_slot_that_clang_leaves_out_is_not_taken_for_an_eliminated_static() {
    let source = r#"void show(const volatile void *);
void f(void) {
    { char volatile text[6] = "a2"; show(&text); } { static int const text = 7; }
}"#;
    let report = Project::with_source(source).json("explain a.c --target m64 --level Os --cc m64=clang");
    let places = values(&report, "objects", &[("name", "text")], "place");
    assert!(places.contains("stack") || places.contains("unknown"), "{places}");
}
