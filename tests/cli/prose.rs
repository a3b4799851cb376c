//! `verify --prose`: tutorials checked as they were written.

use crate::project::{Project, select, values};

const VERIFY: &str = "verify --prose --target m64 --level O0";

const ENGLISH: &str = r#"#include <stdlib.h>
int total;                    // uninitialized data segment
int limit = 5;                /* initialized global, stored in the data segment */
const char *title = "Memory"; // string in .rodata, pointer in .data
int plain;                    /* .bss */
int main(void)                // text segment
{
    static int calls;         // not on the stack
    char word[] = "abc";      // stack (copied from .rodata)
    int *p = malloc(4);       // p on stack, points to heap
    int top = 0;              // topmost in stack
    free(p);                  // heap
    return top + calls + word[3];
}
"#;

const CHINESE: &str = r#"#include <stdlib.h>
int level = 3;          // 全局（静态）初始化区
char *cursor;           // 全局未初始化区，占用8个字节
int main(void)
{
    char *name = "tea"; // tea\0在常量区，p3在栈上。
    int depth = 0;      // 当前堆大小
    cursor = (char *)malloc(12);
    // 分配得来的12字节的区域就在堆区
    return depth + name[3];
}
"#;

fn gbk(text: &str) -> Vec<u8> {
    encoding_rs::GBK.encode(text).0.into_owned()
}

/// Every check as `subject aspect found`; all must hold.
#[track_caller]
fn held(project: &Project, arguments: &str) -> Vec<String> {
    let document = project.run(&format!("{VERIFY} {arguments} --format json")).exits(0).json();
    assert_eq!(values(&document, "checks", &[], "verdict"), "held");
    assert_eq!(values(&document, "unread", &[], "text"), "");
    let shown =
        |check: &serde_json::Value| ["subject", "aspect", "found"].map(|key| check[key].as_str().unwrap()).join(" ");
    let mut checks: Vec<String> = select(&document, "checks", &[]).into_iter().map(shown).collect();
    checks.sort();
    checks
}

const CHINESE_CHECKS: [&str; 7] = [
    "\"tea\" string .rodata",
    "cursor pointee heap",
    "cursor size 12 bytes",
    "cursor size 8 bytes",
    "cursor storage .bss",
    "level storage .data",
    "name storage stack",
];

#[test]
fn an_english_tutorial_holds() {
    let expected = [
        "\"Memory\" string .rodata",
        "calls storage .bss",
        "limit storage .data",
        "main storage .text",
        "p pointee heap",
        "p storage stack",
        "plain storage .bss",
        "title storage .data",
        "total storage .bss",
        "word storage stack",
    ];
    assert_eq!(held(&Project::with_source(ENGLISH), "a.c"), expected);
}

#[test]
fn the_report_shows_how_each_comment_was_read() {
    let project = Project::with_source(CHINESE);
    project.run(&format!("{VERIFY} a.c")).exits(0).says("p3在栈上").says("name: stack; .rodata string");
    project.run("verify --target m64 --level O0 a.c").exits(2).says("--prose");
}

#[test]
fn gbk_files_are_read_once_their_encoding_is_named() {
    let article = format!("# 内存布局\n\n变量在栈上。\n\n```c\n{CHINESE}```\n");
    let project = Project::with_source(gbk(CHINESE)).file("a.md", gbk(&article));
    for file in ["a.c", "a.md"] {
        project.run(&format!("{VERIFY} {file}")).exits(2).says("--encoding gbk");
        assert_eq!(held(&project, &format!("--encoding gbk {file}")), CHINESE_CHECKS);
    }
}

#[test]
fn an_articles_errors_are_found_and_the_file_is_untouched() {
    let article = r#"# Where things live

```c
int zero = 0;            // 全局初始化区
int one = 1;             // 全局初始化区
int main(void)
{
    const int k = 2;     // stored in read-only data
    char *s = "hi";      // string in the code segment
    return k + s[0];
}
```
"#;
    let project = Project::new().file("a.md", article);
    let document = project.run(&format!("{VERIFY} a.md --format json")).exits(1).json();
    let failed = [("verdict", "failed")];
    assert_eq!(values(&document, "checks", &failed, "line"), "4 8 9");
    assert_eq!(values(&document, "checks", &failed, "found"), ".bss .rodata stack");
    assert_eq!(values(&document, "checks", &[("verdict", "held")], "subject"), "one");
    assert_eq!(project.read("a.md"), article);
}

#[test]
fn an_unclear_comment_is_listed_and_gets_no_verdict() {
    let project = Project::with_source("int a; // in bss\nint b; // maybe in the data segment\nint s[9]; // 栈\n");
    let document = project.run(&format!("{VERIFY} a.c --format json")).exits(0).json();
    assert_eq!(values(&document, "checks", &[], "subject"), "a");
    assert_eq!(values(&document, "unread", &[], "line"), "2 3");
}

#[test]
fn a_broken_claim_is_an_error_only_if_it_is_no_prose() {
    let project = Project::with_source("int a; // .bss section\nint b; // .bss, 4 byts\nint c; // varplace: bss段\n");
    let document = project.run(&format!("{VERIFY} a.c --format json")).exits(2).json();
    assert_eq!(values(&document, "errors", &[], "line"), "2 3");
    assert_eq!(values(&document, "checks", &[("verdict", "held")], "subject"), "a");
}
