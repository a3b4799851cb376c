//! Each comment that mentions a place is checked, an error, unread, not built or skipped.

use serde_json::Value;

use super::ONE_CELL;
use crate::project::{Project, select, values, verdicts, verify_once};

/// Asserts the lines of one of a report's lists, and some words of each one's reason.
#[track_caller]
fn lists(report: &Value, list: &str, expected: &[(u64, &str)]) {
    let items = select(report, list, &[]);
    let is_same = items.len() == expected.len()
        && items
            .iter()
            .zip(expected)
            .all(|(item, (line, words))| item["line"] == *line && item["reason"].as_str().unwrap().contains(words));
    assert!(is_same, "{list}: {items:#?}");
}

fn report_on(source: &str) -> Value {
    Project::with_source(source).json(&format!("verify a.c {ONE_CELL}"))
}

#[test]
fn a_section_where_nothing_has_a_place_is_unread_with_the_reason() {
    let source = "#define SIZE 4 /* .bss */
struct s {
    char *name; /* -> .rodata */
    char *text; /* .text is the message */
};
enum e { A, /* .data */
    B };
void f(char *p /* -> .bss */);
int g(void); /* optimized-out */
int table[] = {
    1, /* .count */
    2, /* .bss */
};
int x; /* not in RAM */
/* The counter.
 * varplace: .data */
int checked; /* .bss */
void f(char *p) {
    p = 0; /* to the heap */
    f(p); /* p is on the stack */
    f(0); /* register */
}";
    let project = Project::with_source(source);
    let report = project.run(&format!("verify a.c {ONE_CELL} --format json")).exits(0).json();
    let expected = [
        (1, "preprocessor line"),
        (3, "member"),
        (4, "member"),
        (6, "enumerator"),
        (8, "parameter"),
        (9, "prototype"),
        (11, "by nothing"),
        (12, "by nothing"),
        (14, "no region called `RAM`"),
        (15, "not in the form"),
        (19, "not in the form"),
        (20, "not in the form"),
        (21, "by nothing"),
    ];
    lists(&report, "unread", &expected);
    project.run(&format!("verify a.c {ONE_CELL} --deny unread")).exits(1);
}

#[test]
fn a_line_that_continues_a_trailing_comment_is_not_about_the_code_below() {
    let source = "int a = 1; // counts hits, and so
           // is in
           // .bss
int b;     // # of bytes in .bss
// .bss
int c;";
    let report = report_on(source);
    lists(&report, "unread", &[(3, "continues the comment above"), (4, "not in the form")]);
    assert_eq!(values(&report, "checks", &[], "subject"), "c");
}

#[test]
fn a_claim_where_none_can_be_checked_is_an_error() {
    let cases = [
        ("/* .bss */\n#ifdef BIG\nint a[9] = {1};\n#else\nint a[1] = {1};\n#endif", "preprocessor line stands between"),
        ("/* .bss */\n#pragma once\nint a = 1;", "preprocessor line stands between"),
        ("struct { char *name; } cfg = {\n    .name = \"x\", /* -> .rodata */\n};", "`cfg.name: -> .rodata`"),
        ("struct { struct { int n; } in; } cfg = { .in = {\n    .n = 1, /* .bss */\n} };", "`cfg.in.n: .bss`"),
        ("void f(int *p, int n) {\n    f(p,\n      n + /* -> .bss */\n      1);\n}", "middle of a statement"),
        ("int g;\nvoid f(void) { int n = ({\n    int *p = &g; /* -> .bss */\n    *p; });\n}", "statement expression"),
        ("void f(void) {\n    /* .bss */ }\nint x;", "no subject"),
        ("struct { char *a, *b; } cfg = { .a = 0, /* -> .rodata */\n    .b = 0 };", "`cfg.member: -> .rodata`"),
        ("int x, *p = &x; /* p: -> same as y */", "there is no `y` here"),
        ("#ifdef A\nvoid f(int n) {\n#else\nvoid f(void) { /* .text */\n#endif\n}", "only the first such branch"),
        ("void missing(void); /* .text */", "no definition of `missing`"),
    ];
    for (source, message) in cases {
        verify_once(source).exits(2).says(message);
    }
}

#[test]
fn a_branch_that_was_not_compiled_is_listed() {
    let source = "int a; /* .bss */
#if 0
int b = 1; /* .bss */
int c; /* .bss, 4 bites */
#endif
#ifdef NOT_SET
int d = 1; /* .bss */
#else
#define COMPILED 1 /* .bss */
#endif";
    let project = Project::with_source(source);
    let report = project.run(&format!("verify a.c {ONE_CELL} --deny unread,warnings --format json")).exits(1).json();
    lists(&report, "not_built", &[(3, "#if 0"), (4, "#if 0"), (7, "no build took")]);
    lists(&report, "unread", &[(9, "preprocessor line")]);
    assert_eq!(report["summary"]["claims"], 1);
}

#[test]
fn in_an_image_only_a_missing_declaration_shows_a_branch_as_not_built() {
    let source = "int a; /* .bss */
int main(void) {
#ifndef NOT_SET
    a = 1; /* .data */
#endif
    int n = 0; /* stack */
    return a + n;
}
#ifdef NOT_SET
int b = 1; /* .bss */
#endif";
    let project = Project::with_source(source);
    project.shell("gcc -g a.c -o a.elf");
    let report = project.json("verify --elf a.elf");
    lists(&report, "not_built", &[(10, "no build took")]);
    lists(&report, "unread", &[(4, "whether its `#if` branch"), (6, "with --elf")]);
}

#[test]
fn the_claims_of_a_file_that_does_not_compile_are_listed() {
    let report = report_on("int a; /* .bss */\nint b = ; /* lives in .data */");
    assert_eq!(values(&report, "unread", &[], "line"), "1 2");
    assert_eq!(select(&report, "errors", &[]).len(), 1);
}

#[test]
fn a_header_that_nothing_includes_is_skipped() {
    let project = Project::with_source("#include \"used.h\"\nint y; /* .bss */")
        .file("used.h", "int used; /* .bss */")
        .file("only.h", "\nint x = 1; /* .bss */")
        .file("part.inc", "int z = 1; /* .bss */")
        .file("plain.h", "int delay; /* in ms */");
    let report = project.run(&format!("verify . {ONE_CELL} --format json")).exits(0).json();
    assert_eq!(values(&report, "skipped", &[], "file"), "only.h part.inc");
    lists(&report, "skipped", &[(2, "includes it"), (1, "includes it")]);
    project.run(&format!("verify . {ONE_CELL} --deny unread")).exits(1);
    project.run(&format!("verify only.h {ONE_CELL}")).exits(1).says("found: .data");
}

#[test]
fn a_claim_in_cpp_is_an_error_and_is_never_compiled_as_c() {
    for name in ["b.cpp", "b.cc", "b.cxx", "b.C", "b.hpp", "b.ino"] {
        let project = Project::with_source("int a; /* .bss */").file(name, "int b; /* .bss */");
        for path in [".", name] {
            let report = project.run(&format!("verify {path} {ONE_CELL} --format json")).exits(2).json();
            assert!(values(&report, "errors", &[("file", name)], "message").contains("C++"));
            assert_eq!(verdicts(&report, "b", &[]), "");
        }
    }
    let project = Project::with_source("int a; /* .bss */").file("b.cpp", "class B {}; // a class");
    project.run(&format!("verify . {ONE_CELL} --deny unread")).exits(0);
}

#[test]
fn each_markdown_block_with_a_claim_is_checked_or_skipped() {
    let article = "```c
int a; /* .bss */
```
```cpp
int b = 1; /* .bss */
```
!!! note
    ```c
    int c; /* .bss */
    ```

```{code-block} c
int d; /* .bss */
```
```
int e = 1; /* .bss */
```
```c ignore
int f = 1; /* .bss */
```

    int g = 1; /* .bss */

<pre>
int h = 1; // .bss
</pre>

```c
int i; // perhaps in .bss
```
```rust
let j = 1; // the top of the stack
```
Write `int k; /* .bss */`, as at https://example.org/.bss
";
    let report =
        Project::new().file("a.md", article).run(&format!("verify a.md {ONE_CELL} --format json")).exits(0).json();
    assert_eq!(values(&report, "checks", &[], "subject"), "a c d");
    let expected = [
        (5, "`cpp`"),
        (16, "no language"),
        (19, "`ignore`"),
        (22, "indented"),
        (25, "no code block"),
        (34, "inline code"),
    ];
    lists(&report, "skipped", &expected);
    lists(&report, "unread", &[(29, "not in the form")]);
}

#[test]
fn a_block_with_only_unclear_prose_still_lists_it() {
    let article =
        "```c\nint fine; // in the BSS segment\n```\n\n```c\nint maybe = 0; // probably in the data segment\n```\n";
    let report = Project::new().file("a.md", article).json(&format!("verify --prose a.md {ONE_CELL}"));
    lists(&report, "unread", &[(6, "hedge")]);
}

#[test]
fn a_claim_in_a_cpp_file_of_an_image_is_an_error() {
    let project = Project::new().file("a.cpp", "int a = 1; /* .bss */\nint main(void) { return a; }");
    project.shell("gcc -x c -g a.cpp -o a.elf");
    project.run("verify --elf a.elf").exits(2).says("C++ file");
}
