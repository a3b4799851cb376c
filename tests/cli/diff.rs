//! What moved between two images or two compilers.

use crate::project::{Project, values};

const OLD: &str = "void use(const void *p) { __asm__ volatile(\"\" : : \"r\"(p) : \"memory\"); }
int moves = 1, stays = 2, goes, grows[2];
static void helper(void) { static int n = 1; use(&n); }
void f(void) { { static int n; use(&n); } { static int n = 3; use(&n); } helper(); }
int main(void) { static const int n = 1; use(&n); use(&moves); use(&stays); use(grows); f(); return 0; }";

#[test]
fn folders_lines_levels_and_suffixes_are_no_change() {
    let project = Project::new()
        .file("one/src/a.c", OLD)
        .file("two/deeper/src/a.c", format!("\n\n{}", OLD.replace("goes,", "goes __attribute__((used)),")));
    project.shell("gcc -g -O0 one/src/a.c -o old.elf");
    project.shell("gcc -g -O2 -flto two/deeper/src/a.c -o new.elf");
    let run = project.run("diff old.elf new.elf");
    assert_eq!(run.exits(0).says("nothing moved").output().lines().count(), 1);
}

#[test]
fn files_of_one_name_at_different_depths_keep_their_identity() {
    let project = Project::new();
    for root in ["old", "new"] {
        project.write(&format!("{root}/main.c"), "static int n = 1;\nint main(void) { return n++; }");
        project.write(&format!("{root}/app/main.c"), "static int n;\nint f(void) { return n++; }");
        project.shell(&format!("gcc -g {root}/main.c {root}/app/main.c -o {root}.elf"));
    }
    project.run("diff old.elf new.elf").exits(0);
}

#[test]
fn changes_are_grouped_with_totals() {
    let project = Project::with_source(OLD);
    project.shell("gcc -g a.c -o old.elf");
    project.write(
        "a.c",
        OLD.replace("moves = 1", "moves")
            .replace("goes", "comes")
            .replace("grows[2]", "grows[64]")
            .replace("n = 3", "n"),
    );
    project.shell("gcc -g a.c -o new.elf");
    project
        .run("diff old.elf new.elf")
        .exits(1)
        .says("moved (2)")
        .says("vanished (1)")
        .says("appeared (1)")
        .says("resized (1)")
        .says("f::n#2")
        .says("total bytes");
    let report = project.json("diff old.elf new.elf");
    let changed = ["moved", "vanished", "appeared", "resized"]
        .map(|change| values(&report, "changes", &[("change", change)], "name"));
    assert_eq!(changed, ["moves n", "goes", "comes", "grows"]);
    assert_eq!(values(&report, "changes", &[("name", "grows")], "new"), r#"{"place":".bss","size":256}"#);
    assert!(values(&report, "totals", &[], "name").contains(".bss"));
    project.run("diff old.elf new.elf --format github").exits(1).says("::error file=a.c,line=2");
}

#[test]
fn a_move_to_another_region_is_a_change() {
    let project = Project::with_source("int buffer[8];\nint main(void) { return buffer[1]; }")
        .copy("tests/fixtures/firmware", "");
    let link = |name: &str| {
        project.shell(&format!("arm-none-eabi-gcc -g -nostdlib -T board.ld a.c -o {name}.elf -Wl,-Map={name}.map"))
    };
    link("old");
    project.edit("board.ld", "_ebss = .; } > RAM", "_ebss = .; } > CCM");
    link("new");
    project.run("diff old.elf new.elf").exits(1).says(".bss in RAM, 32 bytes  .bss in CCM, 32 bytes").says("+32");
}

#[test]
fn swapping_a_compiler() {
    // With this flag, every gcc leaves a variable with no initialiser in `.bss`, and every clang moves it.
    let project = Project::with_source("/* varplace: flags -fno-zero-initialized-in-bss */\nint trim;\nint plain = 1;");
    let report = project.json("diff --cc m64=clang a.c");
    let expected = serde_json::json!({"file": "a.c", "function": null, "name": "trim", "change": "moved", "target": "m64", "level": "O0",
        "old": {"place": ".bss", "size": 4}, "new": {"place": ".data", "size": 4}});
    assert_eq!(report["changes"][0], expected);
    assert_eq!(values(&report, "changes", &[], "name"), "trim");
    project.run("diff --cc m64=clang a.c").exits(1).says("in every cell");
    project.run("diff --cc m64=cc a.c").exits(0).says("nothing moved");
}

#[test]
fn a_weak_variable_that_is_overridden_does_not_vanish_under_lto() {
    let project = Project::with_source("__attribute__((weak)) volatile int speed;\nint main(void) { return speed; }")
        .file("b.c", "volatile int speed = 3;");
    project.shell("gcc -g -O2 a.c b.c -o old.elf");
    project.shell("gcc -g -O2 -flto a.c b.c -o new.elf");
    project.run("diff old.elf new.elf").exits(0).says("nothing moved");
}

#[test]
fn equal_tables_that_clang_merges_stay_in_their_own_functions() {
    let project = Project::with_source(
        "static int one(int n) { static const int t[4] = {1, 5, 3, 9}; return t[n & 3]; }
         static int two(int n) { static const int t[4] = {1, 5, 3, 9}; return t[n & 3]; }
         volatile int v;
         int main(void) { return one(v) + two(v); }",
    );
    project.run("diff --cc m64=clang --level O2 a.c").exits(0).says("nothing moved");
    project.shell("gcc -g -O2 a.c -o old.elf");
    project.shell("clang -g -O2 a.c -o new.elf");
    project.run("diff old.elf new.elf").exits(0).says("nothing moved");
}
