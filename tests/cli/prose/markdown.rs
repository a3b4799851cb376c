//! Articles in Markdown: their blocks, and the fragments in them.

use super::{VERIFY, lines_with, report};
use crate::project::{Project, values};

#[test]
fn every_way_of_tagging_c_counts_without_prose() {
    let tags = ["c", "C", "h", "c title=\"x.c\"", "{.c}", "{code-block} c", "c,linenos", "c {1,2}", "c:main.c", "c{2}"];
    let fenced = tags.map(|tag| format!("```{tag}\nCODE\n```"));
    let nested = [
        "~~~c\nCODE\n~~~",
        "- item\n\n  ```c\n  CODE\n  ```",
        "> ```c\n> CODE\n> ```",
        "!!! note\n    ```c\n    CODE\n    ```",
        "??? tip \"More\"\n\n    === \"C\"\n\n\t\t```c\n\t\tCODE\n\t\t```",
        "````{note}\n```{code-block} c\n:linenos:\n\nCODE\n```\n````",
        "{% highlight c %}\nCODE\n{% endhighlight %}",
    ];
    let blocks: Vec<&str> = fenced.iter().map(String::as_str).chain(nested).collect();
    let article = blocks.join("\n\n") + "\n\n```cpp\nint b; /* .bss */\n```\n```\nint p; /* .bss */\n```\n";
    let mut lines: Vec<String> =
        (1..).zip(article.lines()).filter(|(_, line)| line.ends_with("CODE")).map(|(n, _)| n.to_string()).collect();
    lines.sort();
    for line_end in ["\n", "\r\n"] {
        let text = article.replace("CODE", "int n = 1; /* .bss */").replace('\n', line_end);
        let project = Project::new().file("a.md", text);
        let document = project.run("verify --target m64 --level O0 a.md --format json").exits(1).json();
        assert_eq!(lines_with(&document, "failed"), lines.join(" "));
        assert_eq!(document["skipped"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn blocks_that_may_be_c_are_tried() {
    let code = "int zero = 0; // in the data segment";
    let article = format!(
        "```cpp\n{code}\n```\n\n```\n{code}\n```\n\n    {code}\n\n```bash\n#include <stdio.h>\n{code}\n```\n\n\
         ```cpp ignore\n{code}\n```\n\n```java\n{code}\n```\n\n```c\nint maybe; // probably in the data segment\n```\n"
    );
    let document = report("a.md", &article, 1);
    assert_eq!(lines_with(&document, "failed"), "13 2 6 9");
    assert_eq!(values(&document, "skipped", &[], "line"), "17 21");
    assert_eq!(values(&document, "unread", &[], "line"), "25");
}

const FRAGMENTS: &str = r#"```c
uint32_t ticks; // stored in BSS
```

```c
int *cells = malloc(8 * sizeof(int)); // stored in heap
```

```c
int depth = 3; // local variable, stored on the stack
```

```c
void make(void) {
    int *p = malloc(4); // points to the heap
}
```

```c
int total = 1;      // global, in the data segment
...
int x = 10;         // local
int *p = &x;        // points to the stack
int later;          // global, in the BSS
for (int i = 0; i < 2; i++) {
    char *b = strdup("b"); // on the heap
}
```

```c
int n; // in bss
int main(void) { return n; }
int n = 1; // in the data segment
int main(void) { return n; }
```

```c
int main(void) { return 0; }
char *late = malloc(1); // on the heap
```
"#;

#[test]
fn fragments_are_completed_and_keep_their_lines() {
    let project = Project::new().file("a.md", FRAGMENTS);
    for compiler in ["gcc", "clang"] {
        let document = project.run(&format!("{VERIFY} --cc m64={compiler} a.md --format json")).exits(0).json();
        assert_eq!(lines_with(&document, "held"), "10 15 2 20 23 24 26 31 33 39 6");
        assert_eq!(values(&document, "completed", &[], "line"), "10 14 2 20 38 6");
    }
    let run = project.run(&format!("{VERIFY} a.md"));
    run.says("a.md:6: included <stdlib.h>; put line 6 into a function").says("called `make`");
    run.says("put lines 22 to 27 into a function; made the global on line 24 static");
}

#[test]
fn completion_makes_no_false_claim_true() {
    let article = "```c\nint g = 1; // global variable, on the stack\n```\n\n\
                   ```c\nconst int k = 1; // local constant, in .rodata\n```\n\n\
                   ```c\nint g = 1; // on the stack\nint main(void) { return g; }\n```\n";
    assert_eq!(lines_with(&report("a.md", article, 1), "failed"), "10 2 6");
    let project = Project::new().file("a.md", article);
    project.run(&format!("{VERIFY} a.md")).says("6 | const int k = 1; // local constant").never_says("fragment_1(");
}

#[test]
fn a_block_that_does_not_compile_is_skipped_with_its_first_error() {
    let article = "```c\nint fine; // in bss\n```\n\n```cpp\nint n; // in bss\ntypedef missing m;\n```\n";
    let document = report("a.md", article, 0);
    assert_eq!(lines_with(&document, "held"), "2");
    let reason = values(&document, "skipped", &[], "reason");
    assert!(reason.contains("line 7: ") && reason.contains("missing") && !reason.contains('\n'), "{reason}");
    Project::new().file("a.md", article).run(&format!("{VERIFY} a.md --deny unread")).exits(1);
}

#[test]
fn what_was_never_meant_to_compile_is_left_out() {
    let article = r#"```cpp
#include <iostream>
using namespace std;
int n = 1；        // 数据段
void stub(int count, ...) { ... } // 代码段
int main() {
    cout << n << endl;
    struct reading now; // on the stack
    char line[WIDTH];   // on the stack
    return printf("%p %p", &now, line); }
prints: 1
```
```c
char s[] = "a；";  // local, on the stack
s = "b";           // error: an array cannot be assigned
char *s = "c";     // points to .rodata
```
```c
struct reading all; // in bss, and takes 4 bytes
```
```
- 示例：
  * BSS = "zeros"
  int idle; // 存储在 .bss 段
```
"#;
    let document = report("a.md", article, 0);
    assert_eq!(lines_with(&document, "held"), "14 16 24 4 5 8 9");
    assert_eq!(values(&document, "skipped", &[], "line"), "19");
    let steps = document["completed"].to_string();
    for step in [
        "wide characters on line 4",
        "left out lines 2, 3, 7",
        "made up `struct reading`, `WIDTH`",
        "from line 11 on",
        "line 15",
    ] {
        assert!(steps.contains(step), "{steps}");
    }
}

#[test]
fn a_lone_static_gets_a_verdict_where_the_compiler_drops_it() {
    let project = Project::new().file("a.md", "```c\nstatic int idle; // stored in the BSS segment\n```\n");
    let document = project.run(&format!("{VERIFY} --cc m64=clang a.md --format json")).exits(0).json();
    assert_eq!(lines_with(&document, "elided"), "2");
}

#[test]
fn a_claimed_place_never_chooses_the_scope() {
    let blocks = [
        "puts(\"\");\nint n = 5; // in the data segment",
        "puts(\"\");\nint n = 5; // 全局（静态）初始化区",
        "puts(\"\");\nint n = 5; // 全局/静态区",
        "int n = 5; // not on the stack\nn++;",
        "int n = 5;\nprintf(\"%p\", &n); // in the data segment",
        "int n; // unlike a local, it lasts; stored in bss\nn++;",
        "int n; // auto-initialized to 0, in bss\nn++;",
        "int m = 1;\nint n = 5; // on the stack",
        "int n = 5;\nint *p = &n; // points to the stack",
        "int n = 5; n++;\nint *p = &n; // points to the data segment",
        "puts(\"\");\nint n = 5; // global and static area",
        "puts(\"\");\nint n = 5; // 全局、静态区",
        "int n = 5; // in the local stack frame",
        "int n = rand(); // global, in the data segment",
        "int n = rand(); // global, on the stack",
    ];
    // In these, the code or a word of scope decides.
    let plain = "```c\nint g = 1; // data segment\nint n = 1; // local, on the stack\n```\n\
                 ```c\nint i = 0; // on the stack\nwhile (i++ < 1) {\n  int n = i; // data segment\n}\n```\n";
    let article = plain.to_owned() + &blocks.map(|code| format!("```c\n{code}\n```\n")).concat();
    let document = report("a.md", &article, 1);
    assert_eq!((lines_with(&document, "held"), lines_with(&document, "failed")), ("2 3 6".into(), "8".into()));
    assert_eq!(values(&document, "unread", &[], "line"), "13 17 21 24 29 32 36 41 45 49 53 57 60 63 66");
    assert!(values(&document, "unread", &[], "reason").contains("local or global"));
}

#[test]
fn a_pasted_listing_is_mended() {
    let article = "```\n 9 int g = 1; // data segment\n10 int main() {\n11   int n = g; // on the stack\n```\n\
                   ```c\nint a = 0; 全局初始化区\nint main() {\nint b = a； 栈\n}\n```\n\
                   ```c\nint c = 1 // data segment\nint d = 1 // and so on\n    + 2;\n```\n";
    let document = report("a.md", article, 1);
    assert_eq!(lines_with(&document, "held"), "13 2 4 9");
    assert_eq!(lines_with(&document, "failed"), "7");
}
