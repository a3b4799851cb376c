//! A reason is true of the object that it is given for, or there is none.

use crate::project::{Project, values};

fn reason(project: &Project, options: &str, name: &str) -> String {
    values(&project.json(&format!("explain a.c --target m64 {options}")), "objects", &[("name", name)], "reason")
}

#[test]
fn a_variable_with_no_initialiser_has_no_explicit_zero() {
    let project = Project::with_source("/* varplace: flags -fno-zero-initialized-in-bss */\nint none;\nint zero = 0;");
    assert!(reason(&project, "--cc m64=clang --level O0", "zero").contains("explicit zero"));
    assert!(!reason(&project, "--cc m64=clang --level O0", "none").contains("explicit"));
}

#[test]
fn a_writable_input_makes_all_of_rodata_writable() {
    let source = "__attribute__((section(\".rodata.late\"))) int sealed = 1;
const int keys[4] = {1, 2, 3, 4}; /* read-only-data */
int main(int argc, char **argv) { sealed = argc; return keys[argc]; }";
    let run = Project::with_source(source).run("verify a.c --level O0");
    run.exits(1).says("a writable variable shares its output section");
}

#[test]
fn a_local_of_a_function_that_was_never_emitted_is_not_called_unused() {
    let project = Project::with_source("static inline int f(void) { int used = 1; return used; }\nint global;");
    assert_eq!(reason(&project, "--level O0", "used"), "no code of its function is in the program");
}

#[test]
fn an_overridden_weak_variable_did_not_lose_its_value_to_the_optimiser() {
    let project = Project::with_source("__attribute__((weak)) int level = 3;").file("b.c", "int level;");
    assert!(!reason(&project, "--with b.c --level O2", "level").contains("optimiser"));
}
