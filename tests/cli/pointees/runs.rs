//! What one run proves, and for which levels.

use super::as_noted;
use crate::project::{Project, all_hold, verdicts};

#[test]
fn a_run_that_ends_early_can_only_refute() {
    let source = |ending: &str| {
        format!(
            "#include <stdlib.h>
void log_it(void);
static void use(char *p) /* p: heap -- U */
{{}}
int main(void) {{
    char local[3], *wrong = local; /* wrong: heap -- F */
    use(malloc(3));
    {ending}
    use(local);
}}"
        )
    };
    let options = "--level O0 --target m64,arm";
    as_noted(&source("log_it();"), options).run(&format!("verify a.c {options}")).says("at the call of `log_it`");
    as_noted(&source("abort();"), options).run(&format!("verify a.c {options}")).says("varplace: run SIGABRT");
    as_noted(&(source("abort();").replace("-- U", "-- T") + "\n/* varplace: run SIGABRT */"), options);
    as_noted(&(source("abort();") + "\n/* varplace: run SIGSEGV */"), options);
}

#[test]
fn a_run_with_no_input_proves_nothing_by_a_null() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
int main(void) {
    char buffer[80];
    char *early = 0;                                  /* heap -- F */
    char *line = fgets(buffer, sizeof buffer, stdin); /* -> stack -- U */
    if (line)
        early = malloc(1);                            /* heap -- U */
}"#;
    let options = "--level O0 --target m64,arm";
    let hint = "the run had no input: it reads standard input, which `/* varplace: stdin";
    let run = as_noted(source, options).run(&format!("verify a.c {options}"));
    run.says(&format!("the pointer is null, but {hint}")).says(&format!("never reached this line, and {hint}"));
    as_noted(&(source.replace("-- U", "-- T") + "\n/* varplace: stdin \"x\" */"), options);
    let lacks = [
        ("argv[1]", "varplace: args"),
        ("(char *)fopen(\"data.txt\", \"r\")", "could not open a file"),
        ("getenv(\"HOME\")", "environment"),
        ("read(0, &(char){0}, 1) ? \"\" : 0", "varplace: stdin"),
    ];
    let program = |value: &str, note: &str| {
        format!(
            "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
int main(int argc, char **argv) {{\n    (void)argc;\n    char *p = {value}; /* heap -- {note} */\n}}"
        )
    };
    for (value, hint) in lacks {
        as_noted(&program(value, "U"), options).run(&format!("verify a.c {options}")).says(hint);
    }
    as_noted(&program("argv[0] ? 0 : \"\"", "F"), options);
    as_noted(&(program("argv[2]", "F") + "\n/* varplace: args one */"), options);
}

#[test]
fn code_that_can_tell_the_level_is_probed_at_each() {
    let choices = [
        ("", "__builtin_constant_p(known)"),
        ("#define KNOWN(x) __builtin_constant_p(x)", "KNOWN(known)"),
        ("#include <level.h>", "LEVEL"),
        (
            "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\n#define JOIN(a, b) a##b",
            "sizeof VALUE(JOIN(__OPT, IMIZE__)) == 2",
        ),
    ];
    for (definitions, is_optimized) in choices {
        let project = Project::with_source(format!(
            "{definitions}\nint a = 1, b;\nint main(void) {{\n    int known = 3;
    int *volatile p = {is_optimized} ? &a : &b; /* -> .bss */\n    return p != &a;\n}}"
        ))
        .file("system/level.h", "#ifdef __OPTIMIZE__\n#define LEVEL 1\n#else\n#define LEVEL 0\n#endif\n");
        let report = project.json("verify a.c --target m64 --level O0,O2,Os --flags '-isystem system'");
        let at = |level| verdicts(&report, "p", &[("level", level)]);
        assert_eq!(["O0", "O2", "Os"].map(at), ["held", "failed", "failed"], "{is_optimized}");
    }
}

#[test]
fn a_program_that_asserts_what_the_allocator_and_the_optimiser_do_is_still_checked() {
    let source = "#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
int main(void) {
    char *first = malloc(32), *last = malloc(32); /* first: heap -- T */
    volatile uintptr_t hole = (uintptr_t)first;
    free(first);
    char *again = malloc(32);                     /* heap -- T */
    assert((uintptr_t)again == hole);
    char *copy = again;                           /* heap -- U */
    return copy == last;
}";
    as_noted(source, "--level O0 --target m64,arm");
    let source = "#include <stdlib.h>
char zeroed[1], *volatile p;
int main(void) {
    p = zeroed;     /* -> .bss -- T */
    for (int i = 0; i < 2; i++) {
        p = zeroed; /* -> .bss -- U */
#ifdef __OPTIMIZE__
        abort();
#endif
    }
}";
    as_noted(source, "--level O2 --target m64");
}

#[test]
fn one_pointer_does_not_use_up_the_room_of_the_others() {
    let source = "#include <stdlib.h>
static char text[40000];
int main(void) {
    char local[40000];
    for (int i = 0; i < 40000; i++) {
        char *block = malloc(i % 7 + 1); /* heap -- T */
        char *c = &text[i];              /* -> .bss, 40000 bytes -- T */
        char *l = local + i;             /* -> stack, 40000 bytes -- T */
    }
    char *last = malloc(3);              /* heap -- T */
}";
    as_noted(source, "--level O0 --target m64,arm");
    let literals: String = (0..17000).map(|number| format!("\"{number}.\",")).collect();
    let source = format!(
        "const char *words[] = {{{literals}}};\nint main(void) {{\n    for (int i = 0; i < 17000; i++) {{
        const char *word = words[i]; /* -> .rodata -- U */\n    }}\n    const char *last = words[0]; /* -> .rodata -- T */\n}}"
    );
    as_noted(&source, "--level O0 --target m64");
}

#[test]
fn a_large_program_runs_in_the_boards_large_ram_or_is_told_that_it_does_not_fit() {
    let source = |pool: u32, block: u32| {
        format!(
            "/* varplace: run */\n#include <stdlib.h>\n#include <string.h>\nchar pool[{pool}];\nint main(void) {{
    char *p = malloc({block}); /* heap */\n    memset(p, 1, {block});\n    return pool[sizeof pool - 1];\n}}"
        )
    };
    all_hold(&source(10_000_000, 8), "--level O0 --target arm");
    all_hold(&source(8, 6_000_000), "--level O0 --target arm");
    all_hold(&source(10_000_000, 8), "--level O0 --target thumbv7em-none-eabihf,thumbv6m-none-eabi,thumbv7m-none-eabi");
    let project = Project::with_source(source(30_000_000, 8));
    project.run("verify a.c --level O0 --target arm").exits(1).says("does not fit").says("2 unknown");
    let project =
        Project::with_source("#include <stdlib.h>\nint main(void) {\nchar *p = malloc(50000000); /* heap */\n}");
    project.run("verify a.c --level O0 --target arm").exits(1).says("memory of qemu's board").says("1 unknown");
}

#[test]
fn a_local_that_only_the_unoptimised_run_chose_is_not_taken_for_the_pointee() {
    let source = "char *volatile sink;
__attribute__((noinline)) static void choose(char *given) {
    char own[8];
    int known = 3;
    char *volatile p = __builtin_constant_p(known) ? given : own; /* -> stack -- T */
    sink = p;
}
int main(void) { char outer[16]; choose(outer); }";
    as_noted(source, "--level O0,O2 --target m64");
}

#[test]
fn a_run_that_went_without_input_decides_only_what_input_cannot_change() {
    let source = |stop: &str| {
        format!(
            "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
int filled = 1, zeroed;
static int is_short(int count) {{ return count < 2; }}
static void use(int *p)                   /* p: -> .bss -- U */
{{
    char *own = malloc(4);                /* heap, 4 bytes -- T */
    char *sized = malloc(*p + 2);         /* heap, 2 bytes */
}}
int main(int argc, char **argv) {{
    int *early = &zeroed, *copy = early;  /* copy: -> .bss -- T */
    copy = early;                         /* -> .data -- F */
    use(&zeroed);
    int stops = {stop};
    int *chosen = stops ? &zeroed : &filled; /* -> .data -- U */
    int *named = &zeroed;                 /* -> .data -- F */
    if (stops)
        _exit(0);
    use(&filled);
}}"
        )
    };
    let stops =
        ["argc < 2", "is_short(argc)", "!*++argv", "!fopen(\"in\", \"r\")", "getchar() < 0", "!getenv(\"HOME\")"];
    for stop in stops {
        as_noted(&source(stop), "--level O0 --target m64");
    }
    let report = as_noted(&source("argc < 2"), "--level O0 --target arm").json("verify a.c --level O0 --target arm");
    assert_eq!(verdicts(&report, "sized", &[]), "held unknown");
    let source = "int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : \"default\"; /* -> stack -- U */\n}";
    let project = as_noted(source, "--level O0 --target m64");
    project.run("verify a.c --level O0 --target m64").says("varplace: args");
    project.run("annotate a.c --level O0 --target m64").never_says("-> .rodata");
    as_noted(&(source.replace("-- U", "-- T") + "\n/* varplace: args one */"), "--level O0 --target m64");
}

#[test]
fn argc_as_a_mere_number_is_no_missing_input() {
    let source = "#include <stdio.h>
int table[4];
static void use(int *p) /* p: -> .bss -- T */
{}
int main(int argc, char **argv) {
    (void)argv;
    printf(\"%d %s\", table[argc & 3], argv[0]);
    if (!table[argc & 3])
        use(&table[argc & 3]);
    return argc;
}";
    as_noted(source, "--level O0 --target m64");
}

#[test]
fn a_function_that_nothing_calls_is_not_blamed_on_input() {
    let source =
        "void idle(int *p) /* p: heap -- U */\n{}\nint main(int argc, char **argv) { return argc > 1 ? 1 : 0; }";
    let run = as_noted(source, "--level O0 --target m64").run("verify a.c --level O0 --target m64");
    run.says("nothing in it calls `idle`").never_says("varplace: args");
}
