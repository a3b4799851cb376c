//! A program with statements that do not compile is checked without them.

use super::{VERIFY, lines_with, report};
use crate::project::{Project, values};

const PROGRAM: &str = r#"#include <stdio.h>
#include <stdlib.h>
int zero = 0;               // in the data segment
int shadowed;               // in bss
int twice;                  // in bss
long twice = 1;
int main(void)
{
    int n = 1;              // on the stack
    int *p = malloc(4);     // p on stack, points to heap
    p = &n + missing;       // points to the stack
    char *text = "abc";     // 常量区
    int shadowed = absent;  // on the stack
    printf("%p", &shadowed); // on the stack
    int once;               // on the stack
    for (i = 0; i < 2; i++) {
        static int calls;   // in bss
        calls++;
    }
    once = lacking;
    return n + *text + *p;
}
"#;

#[test]
fn only_what_cannot_depend_on_the_missing_statements_gets_a_verdict() {
    let project = Project::with_source(PROGRAM);
    for compiler in ["gcc", "clang"] {
        let document = project.run(&format!("{VERIFY} --cc m64={compiler} a.c --format json")).exits(1).json();
        assert_eq!(values(&document, "skipped", &[], "line"), "11 13 16 20 6");
        assert_eq!(values(&document, "unread", &[], "line"), "11 13 14 5");
        assert_eq!(lines_with(&document, "failed"), "3");
        assert_eq!(values(&document, "checks", &[("verdict", "held"), ("aspect", "pointee")], "line"), "");
        assert_eq!(lines_with(&document, "elided"), "");
        // Clang keeps a slot for the local whose only use is gone.
        assert_eq!(lines_with(&document, "held").replace("15 ", ""), "10 17 4 9");
        assert_eq!(lines_with(&document, "unknown").replace(" 15", ""), "10 12");
    }
    project.run("verify --target m64 --level O0 a.c").exits(2).says("does not compile");
}

#[test]
fn an_optimised_build_of_the_rest_decides_nothing() {
    let source = "static int n = 1; // in the data segment\nint f(void) {\n  n = missing;\n  return n;\n}\n";
    let project = Project::with_source(source);
    let document = project.run("verify --prose --target m64 --level O2 a.c --format json").exits(1).json();
    assert_eq!(values(&document, "checks", &[], "verdict"), "unknown");
    project.run(&format!("{VERIFY} a.c")).exits(0).says("a.c:3: left out line 3, which does not compile: ");
    project.run(&format!("{VERIFY} a.c --deny unread")).exits(1);
}

#[test]
fn a_comment_on_a_missing_line_does_not_move_to_another() {
    let article = "```cpp\nint g; // in bss\nvoid f(int &r) {\n  int k = r; // on the stack\n}\n\
                   int main() {\n  // on the heap\n  int *p = new int;\n  static int n; // in bss\n  return n;\n}\n```\n";
    for line_end in ["\n", "\r\n"] {
        let document = report("a.md", &article.replace('\n', line_end), 0);
        assert_eq!(lines_with(&document, "held"), "2 9");
        assert_eq!(values(&document, "unread", &[], "line"), "4 7");
        assert!(values(&document, "skipped", &[], "reason").contains("left out lines 3 to 5"));
    }
}

#[test]
fn a_program_with_many_errors_stays_an_error() {
    let lines: String = (0..6).map(|n| format!("  missing{n} = 1;\n")).collect();
    let project = Project::with_source(format!("int g; // in bss\nvoid f(void) {{\n{lines}}}\n"));
    project.run(&format!("{VERIFY} a.c")).exits(2).says("missing0");
}

#[test]
fn the_locals_of_a_fragment_in_a_c_file_are_not_judged_as_globals() {
    let project = Project::with_source("int n = 1; // on the stack\nn++;\n");
    project.run(&format!("{VERIFY} a.c")).exits(2).says("does not compile").never_says("false claim");
}
