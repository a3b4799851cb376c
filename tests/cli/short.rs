//! `--format short`.

use crate::project::Project;

const SHORT: &str = "--target m64 --level O0 --format short";

#[test]
fn a_false_claim_is_one_line_at_its_comment() {
    let plain = "int a = 1; /* .data */\n/* größe */\tint b = 1; /* .bss */\n";
    for source in [plain.into(), format!("\u{feff}{}", plain.replace('\n', "\r\n"))] {
        let run = Project::with_source(source).run(&format!("verify a.c {SHORT}"));
        let lines: Vec<&str> = run.exits(1).stdout.lines().collect();
        assert!(lines[0].starts_with("a.c:2:24: error: false claim about where `b` is; claimed .bss; found: .data"));
        assert!(lines[0].ends_with("help: this would be true: /* .data */"), "{}", lines[0]);
        assert!(lines[1].starts_with("FAILED: 2 claims"));
        assert_eq!((lines.len(), run.stderr.as_str()), (2, ""));
    }
}

#[test]
fn the_column_is_right_far_along_a_line() {
    let source = format!("\u{feff}int b = 1;{}/* .bss */", " ".repeat(1000));
    Project::with_source(source).run(&format!("verify a.c {SHORT}")).exits(1).says("a.c:1:1011: error: ");
}

#[test]
fn errors_warnings_and_unread_comments_have_lines_too() {
    let project = Project::with_source("int a; /* .bss, because */\nint b; /* lives in .bss somehow */\n")
        .file("b.c", "int c; /* .bss at O2 */\nint d; /* .bss */\n")
        .file("unused.h", "\nint e; /* .bss */\n")
        .file("varplace.toml", "levels = ['O0']");
    let run = project.run(&format!("verify . {SHORT}"));
    run.exits(2).says("a.c:1:8: error: cannot read this claim").says("b.c:1:8: warning: this claim was never checked");
    run.says("a.c:2:1: note: unread: ").says("unused.h:2:1: note: skipped: ");
    assert_eq!((run.stdout.lines().count(), run.stderr.as_str()), (5, ""));
    project.run(&format!("verify . {SHORT} --deny unread")).says("a.c:2:1: error: unread: ");
    project.run("verify a.c --target m65 --format short").exits(2).says("varplace: error: unknown target `m65`");
}

#[test]
fn a_compilers_error_keeps_its_own_position() {
    let project = Project::with_source("int a; /* .bss */\nint b = nothing;\n");
    for compiler in ["gcc", "clang"] {
        let run = project.run(&format!("verify a.c {SHORT} --cc m64={compiler}"));
        run.exits(2).says("a.c:2:1: error: the file does not compile").says("\na.c:2:9: error: ").never_says(" | ");
    }
}

#[test]
fn diff_has_a_line_for_each_change() {
    let project = Project::with_source("int same;\n  int moved = 0;\nint main(void) { return 0; }\n");
    project.shell("gcc -g a.c -o old.elf");
    project.edit("a.c", "moved = 0", "moved = 1");
    project.shell("gcc -g a.c -o new.elf");
    let changes = project.run("diff old.elf new.elf --format short");
    assert_eq!(changes.exits(1).output(), "a.c:2:7: error: `moved` moved: was .bss, 4 bytes; is .data, 4 bytes\n");
    assert_eq!(project.run("diff old.elf old.elf --format short").exits(0).output(), "");
}
