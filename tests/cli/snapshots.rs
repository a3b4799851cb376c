//! Snapshots: a diff means that something moved, and nothing is lost.

mod compilers;

use crate::project::{Project, Run};

const SNAPSHOT: &str = "snapshots/corpus/a.c.snap";
const DRAFT: &str = "snapshots/corpus/a.c.snap.new";
const SOURCE: &str = "#include <stdlib.h>
int claimed; /* .bss */
const volatile int trim = 1;
static long table[2] = {1, 2};
int main(int argc, char **argv) { /* main: .text */
    char *block = malloc(4); /* heap */
    const char *text = \"a | b\"; /* .rodata string */
    return table[argc & 1] + *text + !block;
}";

fn unblessed() -> Project {
    Project::new()
        .file("varplace.toml", "corpus = ['corpus']\nsnapshots = 'snapshots'\nlevels = ['O0', 'O2']")
        .file("corpus/a.c", SOURCE)
}

fn blessed() -> Project {
    let project = unblessed();
    project.run("verify --bless").exits(0).says("1 snapshot blessed");
    project
}

/// The lines that only the old text has, and those that only the new one has, without their padding.
fn changed_rows(old: &str, new: &str) -> (Vec<String>, Vec<String>) {
    let only = |these: &str, those: &str| {
        let lines = these.lines().filter(|line| !those.lines().any(|other| other == *line));
        lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    };
    (only(old, new), only(new, old))
}

#[test]
fn format_1_opens_whole_and_is_rewritten_only_by_a_blessing() {
    let stored = include_str!("../fixtures/format-1.snap.txt");
    // It was taken under gcc 12, which keeps `trim` writable.
    let released = || {
        let project = unblessed().file(SNAPSHOT, stored);
        project.edit("corpus/a.c", "const volatile int trim", "volatile int trim");
        project.file("snapshots/compilers.txt", "m64: gcc 12.2.0\nm32: gcc 12.2.0\narm-none-eabi: gcc 12.2.1\n")
    };
    released().file(SNAPSHOT, stored.replace('\n', "\r\n")).run("verify").exits(0);
    let project = released();
    for command in ["verify", "verify --bless", "verify --bless --target m64 --cc m64=clang"] {
        project.run(command).exits(0).says("1 snapshot unchanged");
        assert_eq!(project.read(SNAPSHOT), stored);
    }
    project.edit("corpus/a.c", "int claimed;", "int added;\nint claimed;");
    project.run("verify --bless").exits(0).says("1 snapshot blessed");
    let (lost, _) = changed_rows(stored, &project.read(SNAPSHOT));
    assert_eq!(lost, ["format: 1"]);
}

#[test]
fn a_missing_snapshot_fails_and_leaves_a_draft_except_under_ci() {
    let project = unblessed();
    Run::from(project.command(&["verify"]).env("CI", "true").output().unwrap()).exits(1).says("is missing");
    assert!(!project.path("snapshots").exists());
    project.run("verify").exits(1);
    std::fs::rename(project.path(DRAFT), project.path(SNAPSHOT)).unwrap();
    project.run("verify").exits(0);
}

#[test]
fn only_movement_is_a_difference() {
    let project = blessed();
    project.write("corpus/a.c", format!("{SOURCE}\nconst int limit = 1;"));
    project.run("verify --bless").exits(0);
    project.write("corpus/a.c", format!("const int limit = 7;\n\n{SOURCE}"));
    project.write("snapshots/compilers.txt", "m64: gcc 1.0\n");
    project.run("verify").exits(0);
    let run = project.run("verify --flags -Dconst= --target m64");
    run.exits(1)
        .says("limit: was .rodata, 4 bytes; is .data, 4 bytes on m64")
        .says("m64 was blessed with gcc 1.0; this run used gcc");
    project.run("verify").exits(0);
    assert!(!project.path(DRAFT).exists());
}

#[test]
fn a_narrowed_run_neither_fails_on_the_rest_nor_loses_it() {
    let project = blessed();
    let before = project.read(SNAPSHOT);
    for options in ["--target arm", "--level O2", "--level O3", "corpus/a.c"] {
        project.run(&format!("verify {options}")).exits(0);
    }
    project.run("verify --no-run").exits(1).says("1 snapshot unchanged");
    project.edit("corpus/a.c", "const volatile int", "const volatile char");
    project.run("verify --bless --no-run --target m32 --level O0").says("1 snapshot blessed");
    project.run("verify --target m32 --level O0").exits(0);
    project.run("verify --target arm").exits(1);
    project.edit("corpus/a.c", "const volatile char", "const volatile int");
    project.run("verify --bless --target m32").exits(0);
    assert_eq!(project.read(SNAPSHOT), before);
}

#[test]
fn bless_removes_only_its_own_orphans_and_passes_no_false_claim() {
    let foreign = "---\nsource: tests/other.rs\nexpression: value\n---\n1\n";
    let project = blessed()
        .file("snapshots/other.snap", foreign)
        .file("snapshots/notes.snap", "notes")
        .file("corpus/b.c", "int b; /* .data */");
    std::fs::remove_file(project.path("corpus/a.c")).unwrap();
    project.run("verify").exits(1).says("a.c.snap belongs to no example").never_says("other.snap");
    project.run("verify --bless").exits(1).says("false claim");
    assert!(!project.path(SNAPSHOT).exists());
    assert_eq!([project.read("snapshots/other.snap"), project.read("snapshots/notes.snap")], [foreign, "notes"]);
}

#[test]
fn a_broken_example_keeps_its_snapshot() {
    let project = blessed();
    let before = project.read(SNAPSHOT);
    for broken in [&b"int x = ;"[..], b"\xff\xfei\0n\0", b"/* varplace: targets vax */", b"int x; /* .bss or */"] {
        project.write("corpus/a.c", broken);
        project.run("verify --bless").exits(2);
        assert_eq!(project.read(SNAPSHOT), before);
    }
}

#[test]
fn a_damaged_snapshot_is_an_error_and_a_newer_one_is_never_overwritten() {
    let project = blessed();
    let whole = project.read(SNAPSHOT);
    for damaged in
        [&whole[..20], "", "\0\0\0", &whole.replace("| all", "| at O9"), &whole[..whole.find("object").unwrap() + 3]]
    {
        project.write(SNAPSHOT, damaged);
        project.run("verify").exits(2).says("cannot read the snapshot");
    }
    project.run("verify --bless").exits(0);
    project.edit(SNAPSHOT, "format: 2", "format: 3");
    project.run("verify --bless").exits(2).says("upgrade varplace");
    assert!(project.read(SNAPSHOT).contains("format: 3"));
}

#[test]
fn files_outside_the_corpus_have_no_snapshot() {
    let project = unblessed().file("loose.c", "int x; /* .bss */");
    project.run("verify loose.c --bless").exits(0);
    assert!(!project.path("snapshots").exists());
}
