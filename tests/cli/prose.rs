//! `verify --prose`: tutorials checked as they were written.

mod left_out;
mod markdown;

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
    let article = format!("# 内存布局\n\n变量在栈上。\n\n```\n{CHINESE}```\n");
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
fn only_an_explicit_claim_can_be_an_error() {
    let source = "int a; // .bss section\nint b; // .bss or so I hear\nint c; // varplace: bss段\n";
    let document = Project::with_source(source).run(&format!("{VERIFY} a.c --format json")).exits(2).json();
    assert_eq!(values(&document, "errors", &[], "line"), "3");
    assert_eq!(values(&document, "unread", &[], "line"), "2");
    assert_eq!(values(&document, "checks", &[("verdict", "held")], "subject"), "a");
}

#[test]
fn a_book_refuses_text_in_another_encoding() {
    let program = "int n; /* .bss */\n";
    let in_header =
        Project::new().file("in/a.c", format!("#include \"a.h\"\n{program}")).file("in/a.h", gbk("// 计数\n"));
    let projects = [
        (Project::new().file("in/a.c", gbk(&format!("{program}// 计数\n"))), "a.c is not UTF-8 on line 2"),
        (
            Project::new().file("in/a.md", gbk(&format!("# 计数\n\n```c\n{program}```\n"))),
            "a.md is not UTF-8 on line 1",
        ),
        (Project::new().file("in/a.c", program).file("in/README.md", gbk("# 计数\n")), "README.md is not UTF-8"),
        (in_header, "a.h is not UTF-8"),
    ];
    for (project, cause) in projects {
        project.run("book in --target m64 --level O0").exits(2).says(cause).says("--encoding gbk");
        assert!(!project.path("book").exists());
        project.run("book in --target m64 --level O0 --encoding gbk").exits(0);
    }
}

/// The JSON report of a run that ends with this status.
#[track_caller]
fn report(name: &str, text: &str, status: i32) -> serde_json::Value {
    Project::new().file(name, text).run(&format!("{VERIFY} {name} --format json")).exits(status).json()
}

fn lines_with(document: &serde_json::Value, verdict: &str) -> String {
    values(document, "checks", &[("verdict", verdict)], "line")
}

#[test]
fn comments_are_read_as_they_were_typed() {
    let source = r#"#include <stdlib.h>
static char greeting[] = "hi";
 /* 已初始化数据段 */
char line[80];              /* 未初始化数据段 */
int total;                  // unset globls must be in bss
int main(void)
{
    long count = 3;         //存放在在栈(stack)中,占8个字节
    static int calls;       //位于未初始化数据段(bss),静态局部变量,作用域仅限本函数
    const int *view;        //在栈上,表示所指的数据不能修改
    char *copy = malloc(4); // take memory from teh heap
    view = &calls;
    return greeting[2] + *view;
}
"#;
    let expected = [
        "calls storage .bss",
        "copy pointee heap",
        "count size 8 bytes",
        "count storage stack",
        "greeting storage .data",
        "line storage .bss",
        "total storage .bss",
        "view storage stack",
    ];
    assert_eq!(held(&Project::with_source(source), "a.c"), expected);
}

#[test]
fn a_comment_on_a_printed_address_is_about_that_address() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
int zero = 0;
void helper(void) {}
int main(void)
{
    char *block = malloc(1);
    printf("%p\n", (void *)&zero);  // in the data segment
    printf("%p\n", (void *)&zero);  // 在数据段
    printf("%p\n", (void *)&zero);  // Heap section
    printf("%p\n", (void *)&zero);  // Stack section
    printf("%p\n", (void *)&zero);  // Read-only data
    printf("%p\n", (void *)&zero);  // 常量区
    printf("%p\n", (void *)&zero);  // .data
    printf("%p\n", (void *)&zero);  // stack
    printf("%p\n", (void *)block);  // stack
    printf("%p\n", (void *)&zero);  // bss
    printf("%p\n", (void *)block);  // heap
    printf("%p\n", (void *)&block); // stack
    printf("%p\n", (void *)helper); // 代码段
}
"#;
    let document = report("a.c", source, 1);
    assert_eq!(lines_with(&document, "failed"), "10 11 12 13 14 15 16 8 9");
    assert_eq!(lines_with(&document, "held"), "17 18 19 20");
}

#[test]
fn headings_cover_their_groups() {
    let source = r#"#include <stdio.h>
int seen, one = 1;
int main(void)
{
    int n = 1;
    static int calls; // lives in the frame of main
    // ==== stack part ====
    static int m;
    // .bss: globals with no initialiser
    printf("%p\n", (void *)&seen);
    printf("%p\n", (void *)&one);
    // STACK -- locals
    printf("%p\n", (void *)&n);
    printf("%p\n", (void *)&m); // 存储在栈中
}
"#;
    let document = report("a.c", source, 1);
    assert_eq!(lines_with(&document, "failed"), "11 14 6 8");
    assert_eq!(lines_with(&document, "held"), "10 13");
}

#[test]
fn an_unused_local_is_elided() {
    let project =
        Project::with_source("int main(void)\n{\n    int spare; // on the stack\n    int idle; // in bss\n}\n");
    project.run(&format!("{VERIFY} a.c")).exits(1).says("even at O0");
    let document = project.run(&format!("{VERIFY} a.c --format json")).json();
    assert_eq!((lines_with(&document, "elided"), lines_with(&document, "failed")), ("3".into(), "4".into()));
}

#[test]
fn a_comment_on_a_store_is_about_the_target() {
    let source = r#"#include <stdlib.h>
struct pair { int a, b; };
int main(void)
{
    int n = 0, *block = malloc(8), *near = &n;
    struct pair *both = malloc(sizeof *both);
    *block = 30;  // 堆区
    block[1] = 1; // on the heap
    both->a = 2;  // heap
    *near = 3;    // 栈区
    *near = 4;    // 堆区
    return 0;
}
"#;
    let document = report("a.c", source, 1);
    assert_eq!((lines_with(&document, "held"), lines_with(&document, "failed")), ("10 7 8 9".into(), "11".into()));
}
