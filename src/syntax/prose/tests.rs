//! How comments read beside real C. The expected readings are model-labelled.

use std::path::Path;

use crate::claim::Comment;
use crate::support::words::join;
use crate::syntax::{Annotated, Reading, Source};

const UNREAD: &str = "unread";
const ORDINARY: &str = "";

/// What each comment that is not ordinary became.
fn read(text: &str) -> String {
    let source = Source::new(Path::new("a.c"), text.into(), encoding_rs::UTF_8, None).unwrap();
    let file = Annotated::new(source, Reading { encoding: encoding_rs::UTF_8, prose: true, firmware: false }).unwrap();
    let shown = file.marks.iter().map(|mark| match &mark.meaning {
        Comment::Claim { claim, .. } if mark.is_prose => claim.to_string(),
        Comment::Claim { claim, .. } | Comment::IfRegion(claim) => format!("strict {claim}"),
        Comment::Invalid { .. } => "error".into(),
        Comment::Directive(_) => "directive".into(),
        Comment::Unread(_) | Comment::Ordinary | Comment::MayMention(_) => UNREAD.into(),
    });
    join(shown, " | ")
}

#[track_caller]
fn check(cases: impl IntoIterator<Item = (String, String)>) {
    let differences = cases.into_iter().filter_map(|(text, expected)| {
        let found = read(&text);
        (found != expected).then(|| format!("{text:?}: expected {expected:?}, found {found:?}"))
    });
    let differences = join(differences, "\n");
    assert!(differences.is_empty(), "\n{differences}");
}

#[track_caller]
fn at_file_scope(cases: &[(&str, &str)]) {
    check(cases.iter().map(|(code, expected)| (format!("{code}\n"), expected.to_string())));
}

#[track_caller]
fn in_function(cases: &[(&str, &str)]) {
    let wrapped = |code| format!("char *q;\nint g;\nvoid f(void)\n{{\n{code}\n}}\n");
    check(cases.iter().map(|(code, expected)| (wrapped(code), expected.to_string())));
}

#[test]
fn every_phrase_names_its_place() {
    let table = [
        (
            "static int x;",
            "x: .bss",
            "in bss|BSS segment|uninitialized data|uninitialized data segment|uninit data|uninit data segment|\
             zero-initialized data|Zero-Initialized Data Segment|未初始化数据段|全局未初始化区|BSS段|bss 段|.bss段|\
             Uninitialized static variable stored in the BSS|未初始化數據段",
        ),
        (
            "static int x = 1;",
            "x: .data",
            "data segment|initialized data segment|data section|in data|DS|RW data|数据段|读写数据段|已初始化读写数据段|\
             全局（静态）初始化区|全局(静态)初始化区|initialized static variable stored in DS|in the .data section",
        ),
        (
            "static const int x = 1;",
            "x: .rodata",
            "in rodata|read-only data|read only area|RO data|只读数据段|只读数据区|只读数据存储区|常量区|文字常量区|常量區",
        ),
        ("static const int x = 1;", "x: .text", "text segment|code segment|代码段|代码区"),
        ("static int x;", "x: static-storage", "global area|static area|全局区|静态区|静态区/全局区|靜態區"),
        (
            "int x;",
            "x: stack",
            "on stack|on the stack|in stack|in the stack|stack frame|栈|栈区|栈上|堆栈|棧區|在栈上。|stack variable|\
             stack-allocated|局部变量，存放在栈中|在栈上面",
        ),
        (
            "int *x = malloc(4);",
            "x: heap",
            "on heap|on the heap|in heap|in the heap|堆|堆区|堆區|heap memory|从堆中分配",
        ),
        ("int x;", "x: 4 bytes", "takes 4 bytes|占用4个字节|占4字节|佔用４個字節"),
    ];
    check(table.into_iter().flat_map(|(code, claim, phrases)| {
        phrases.split('|').map(move |phrase| (format!("void f(void) {{\n{code} // {phrase}\n}}"), claim.into()))
    }));
}

#[test]
fn two_claims_share_a_comment_in_either_order() {
    let both = "p: stack; .rodata string";
    in_function(&[
        (r#"char *p = "hello"; // hello在常量区,p在栈上"#, both),
        (r#"char *p = "hello"; // p在栈上，“hello”在常量区。"#, both),
        (r#"char *p = "hello"; // p在栈上 hello在常量区"#, both),
        (r#"char *p = "2468"; // 2468\0在常量区，p在(stack)栈区"#, both),
        (r#"char *p = "hi there"; // hi there in rodata and p on the stack"#, both),
        (r#"char *p = "hello"; // 指针在栈上，指向常量区"#, both),
        (r#"char *p = "hello"; // 字符串在常量区；指针变量在栈区"#, both),
        ("int *p = malloc(4); // p on stack, points to heap", "p: stack; heap"),
        ("int *p = malloc(4); // *p在堆上，p本身在栈上", "p: stack; heap"),
        ("int *p = malloc(8); // elements on the heap, pointer on the stack", "p: stack; heap"),
    ]);
    at_file_scope(&[
        (r#"char *p = "a"; // pointer in .data, string in .rodata"#, "p: .data; .rodata string"),
        (r#"char *p = "a"; // string in .rodata, pointer in .data"#, "p: .data; .rodata string"),
        (r#"char *v[] = {"x", "y"}; // elements in .data, strings in .rodata"#, "v: .data; .rodata string"),
        ("int a, b = 1; // b in the data segment, a in bss", "a: .bss; b: .data"),
        (r#"char *v[] = {"x"}; // "x" -> .rodata v -> .data"#, "v: .data; .rodata string"),
        ("int a, b; // a和b都在BSS段", "a: .bss; b: .bss"),
    ]);
}

#[test]
fn the_code_decides_what_an_unnamed_place_is_about() {
    in_function(&[
        (r#"char *p = "abc"; // 常量区"#, "p: .rodata string"),
        (r#"char *p = "abc"; // string in read-only data"#, "p: .rodata string"),
        (r#"char *p = "abc"; // 栈"#, "p: stack"),
        (r#"char s[] = "abc"; // 栈"#, "s: stack"),
        (r#"char s[] = "abc"; // string on the stack"#, "s: stack"),
        ("char *p2; // 栈", "p2: stack"),
        ("static int n = 1; // initialized static --> data", "n: .data"),
        ("q = malloc(10); // 分配得来的10字节的区域就在堆区", "q: heap, 10 bytes"),
        ("q = alloca(10); // on the stack", "q: -> stack"),
        ("n->next = (struct n *)malloc(8); // on the heap", "n->next: heap"),
        (r#"q = "abc"; // 常量区"#, "q: .rodata string"),
        (r#"puts("abc"); // abc放在常量区，编译器可能会把它和别的字符串合并"#, ".rodata string"),
        ("int *p = &g; // points to the BSS segment", "p: -> .bss"),
    ]);
    at_file_scope(&[
        ("int main(int n) // 代码区\n{}", "main: .text"),
        ("int f(int m, int n) // parameters on the stack\n{}", "m: stack; n: stack"),
        (r#"char *p = "abc"; // data segment"#, "p: .data"),
        ("int a, // BSS段\n    b = 1; // 数据段", "a: .bss | b: .data"),
    ]);
}

#[test]
fn a_remark_on_other_code_is_no_claim() {
    in_function(&[
        ("static int n; // 去掉static，就在栈上", UNREAD),
        ("int n = 1; // 加上static后，存放在数据段", UNREAD),
        ("int n = 1; // 改成全局变量，就在数据段", UNREAD),
    ]);
}

#[test]
fn denials_comparisons_and_hearsay_are_no_claims() {
    let denials = ["doesn't go in bss", "won't be in bss", "no longer in bss", "没放在bss段"];
    check(denials.map(|words| (format!("int n = 1; // {words}\n"), "n: not .bss".into())));
    let remarks = "未放在bss段|used to be in bss|takes no space in the bss segment|和栈上的变量不同|栈上放不下|\
        like code in the text segment, it is fixed|the other variables are in bss|some say this is in bss|\
        很多人以为在bss段|a common mistake: stored in bss|without the initializer it goes in bss|初始化后就在数据段|\
        in the bss segment - NO|locals go on the stack|局部变量在栈上|\
        the next one is in bss|下一个变量在bss段|saves space in bss|set it to 0 and it goes in bss|bss segment ✗|\
        在bss段（错）|older compilers put it in bss|在VC中存放在bss段";
    check(remarks.split('|').map(|words| (format!("int n = 1; // {words}\n"), UNREAD.into())));
    in_function(&[
        ("static int n = 1; // g is in bss, this one is not", UNREAD),
        ("static int n = 0; // non-zero values go in the data segment", UNREAD),
        ("int *p = malloc(4); // heap memory, freed before the stack unwinds", "p: heap"),
        ("static int n = 1; // uninitialized variable stored in bss", "n: .bss"),
        ("int n = g; // 从数据段读取", UNREAD),
        ("int n = 9; // 在堆上分配n个int", UNREAD),
        ("int n = 9; // allocate n ints on the heap", UNREAD),
        ("static int n; // it isn't set so it is in bss", "n: .bss"),
        ("static int n; // without an initializer it is in bss", "n: .bss"),
        ("int n; // on the stack like any local", "n: stack"),
        ("// stack variables\nint a;\nstatic int b; // but for this one", "a: stack"),
    ]);
}

#[test]
fn pointing_to_read_only_memory_is_never_passed_over() {
    in_function(&[("int *p = &g; // points to read-only memory", "p: -> read-only-data")]);
}

#[test]
fn the_declaration_overrules_a_stale_name() {
    in_function(&[
        (r#"char *p4 = "new"; // old在常量区，p3在栈上"#, "p4: stack; .rodata string"),
        (r#"char *p = "24"; // p在栈上，2468在常量区"#, "p: stack; .rodata string"),
        ("int b; // total is on the stack", "b: stack"),
        ("int b, c; // d在栈上", UNREAD),
        ("int *p = &g; // g在全局区", "g: static-storage"),
    ]);
}

#[test]
fn no_part_of_a_comment_is_dropped_in_silence() {
    in_function(&[
        ("static int a;\nint b; // a,b在栈上", UNREAD),
        ("static int a;\nint b; // a and b are on the stack", UNREAD),
        ("static int m;\nint n; // m and n are on the stack", UNREAD),
        ("int a;\nint b; // b is a local on the stack", "b: stack"),
        ("static int n = 1; // stored in RAM (.data, .bss)", UNREAD),
        ("static int n; // 放到静态堆栈里", UNREAD),
        ("// 在栈上创建5个数据\nint n;", "n: stack"),
        (
            r#"char s[] = "abc"; // abc在常量区，s在栈上"#,
            "s: stack -- not checked: the literal only fills the array, and need not be stored",
        ),
    ]);
}

#[test]
fn repeats_negations_asides_and_sizes() {
    in_function(&[
        ("static const int k = 1; // 只读数据区(rodata)", "k: .rodata"),
        ("static int n; // 全局区（.bss段）", "n: .bss"),
        ("static int n; // not on the stack", "n: not stack"),
        ("static int n; // 不在栈上，而是在BSS段", "n: .bss, not stack"),
        ("int *p = malloc(4); // on the heap, not the stack", "p: heap -> not stack"),
        ("int n; // on the stack, not the heap", "n: stack"),
        ("int n; // on the stack or in a register", "n: stack or register"),
        (r#"char s[] = "abc"; // stack (copied from .rodata)"#, "s: stack"),
        (r#"char s[] = "abc"; // 在栈上，从常量区拷贝"#, "s: stack"),
        ("int n; // loop counter, on the stack, gone when f returns", "n: stack"),
        ("int v[3]; // 数组在栈上，占12字节", "v: stack, 12 bytes"),
        ("int v[3]; // the array takes 12 bytes", "v: 12 bytes"),
        ("static char b[8]; // BSS段，占用8个字节", "b: .bss, 8 bytes"),
        ("int *p = malloc(4); // 4 bytes on the heap; p takes 8 bytes", "p: 8 bytes; heap, 4 bytes"),
    ]);
}

#[test]
fn a_lone_comment_finds_its_line() {
    in_function(&[
        ("// 栈区\nint a;", "a: stack"),
        ("int a; // on the stack\n// 静态区\nstatic int b;", "a: stack | b: static-storage"),
        ("q = malloc(20);\n// 分配得来的10和20字节的区域就在堆区。\nputs(q);", "q: heap"),
        ("int a;\n// 栈区\nstatic int b;\n// 静态区", "a: stack | b: static-storage"),
        ("int a;\n// 上面的变量在栈上\nint b;", "a: stack"),
        ("int x;\n// x在栈上\nstatic int b;", "x: stack"),
        ("char *p = \"x\"; // p on the stack,\n               // string in rodata\nint b;", "p: stack; .rodata string"),
        ("static int a; // this is not\n              // on the stack\nint b;", "a: not stack"),
        ("int a; // a local,\n              // which is\n        // on the stack\nstatic int b;", "a: stack"),
        ("// this is not\n// on the stack\nstatic int a;", "a: not stack"),
        ("// 栈区\nint a;\n// 静态区\nstatic int b;\n// 静态区", "a: stack | unread | unread"),
        ("// int old; // 栈区\nstatic int b;", UNREAD),
    ]);
}

#[test]
fn what_could_mean_two_things_is_unread() {
    let local = [
        "int n; // probably on the stack",
        "int n; // on the stack?",
        "char *p; // start address of bss",
        "int n; // on the stack, unless it is unused",
        "int n; // on the stack (wrong!)",
        "int n; // on the stack or somewhere else",
        "int n; // on the heap",
        "int n; // on the stack (or in .bss)",
        "int n; // parse the data section",
        "int n; // stored in flash",
        "extern char etext; // text segment",
        "#define N 4 // 常量区",
        "struct s {\nchar *b; // 堆区\n};",
        "int n; // uninitialized data",
        "int n; // stak",
        "int v[3]; // int占4字节",
        "int v[3]; // elements take 4 bytes",
        "int n = 10; // 10在常量区",
        "int *p = &g; // in the data segment",
        "int *p; // points to the heap",
        "int *p = &g; // p -> stack",
        "int *p = malloc(4); // not on the stack",
        "int *p = malloc(4); // 占4字节",
        r#"char *p = "abc"; // p在常量区"#,
        r#"char *p = "abc"; // pointer to a string on the stack"#,
        r#"char s[] = "abc"; // "abc"在常量区"#,
        "q = other; // 栈区",
        "int *p; // p指向一个int，占用4个字节",
        "*q = g; // 栈区",
        "*q = 0; // on the stack",
        "static int n; // data segment (uninitialized)",
        "static int n; // 全局区，没有初始化的数据段",
        "static int n; // in bss, with -fno-common",
        "static int s[100]; // 栈",
        "static char *text; // text segment",
    ];
    in_function(&local.map(|code| (code, UNREAD)));
}

#[test]
fn ordinary_comments_raise_no_alarm() {
    let local = [
        "int *sp; // stack pointer",
        "s[n++] = 1; // push onto the stack",
        "int top; // topmost in stack",
        "char b[8]; // data buffer",
        "int n; // data length",
        "int n; // size of row from text file",
        "int t; // 堆顶",
        "int n; // 当前堆大小",
        "int n; // 4 bytes",
        "int n; // rows in the data set",
        "init(&s); // 初始化栈",
        "int n; // global variable",
        "free(q); // 堆区",
        "free(q); // heap",
        "free(q); // q is on the heap",
    ];
    in_function(&local.map(|code| (code, ORDINARY)));
}

#[test]
fn the_strict_reader_goes_first() {
    at_file_scope(&[
        (r#"char *p = "abc"; // .rodata"#, "p: .rodata string"),
        (r#"char *const p = "abc"; // .rodata"#, "strict .rodata"),
        (r#"char *p = "abc"; // p: .rodata"#, "strict p: .rodata"),
        ("int a; // .bss", "strict .bss"),
        ("int a; // in RAM", "strict in RAM"),
        ("int a; // varplace: stored in bss", "error"),
        ("// varplace: flags -fcommon", "directive"),
        ("int a; // .bss section", "a: .bss"),
        ("int a; // global: .bss", "a: .bss"),
        ("int a; // b: .bss", "strict b: .bss"),
        ("int a; // in the bss because it is zero", "a: .bss"),
        ("int a; // .bss, since nothing sets it", "a: .bss"),
        ("int a; // .bss, 4 byts", "a: .bss, 4 bytes"),
        ("int a; // .bss or so I hear", UNREAD),
    ]);
}

#[test]
fn unknown_words_and_slips_do_not_stop_a_claim() {
    in_function(&[
        ("static int n; // unset statcs must be in bss", "n: .bss"),
        ("static int n; // Unitialized data segmnet", "n: .bss"),
        ("static int n = 1; // 静态变量存在在data区 值为1", "n: .data"),
        ("static int n; // data segment (bss)", "n: .bss"),
        ("int n; // .stack, only while f runs", "n: stack"),
        ("int v[4]; // fixed-size array on the stack", "v: stack"),
        ("int *p = malloc(4); // ask teh heap for room", "p: heap"),
        ("static int n; // lives in the frame of f", "n: stack"),
        ("int n; // stored on the heap", "n: heap"),
        ("int n; // 向栈空间申请4个字节", "n: stack, 4 bytes"),
        ("static const int k = 1; // in .rdata", "k: .rodata"),
        ("static int n; // uninitialized data is in the data segment", "n: .data"),
        ("static int n; // 未初始化内存区域位于.data", "n: .data"),
        ("static int n; // 未初始化区位于.data", UNREAD),
        ("int n; // created on the stack when f is called", "n: stack"),
        ("int n; // loop index, can change, on the stack", "n: stack"),
        ("int n; // can be put in bss", UNREAD),
        ("static int n; // --> uninitialized (bss) data", "n: .bss"),
        ("static int n; // ✓ (\\`.bss\\`)", "n: .bss"),
        ("// Declare stack variables\nint a;\nint b;", "a: stack | b: stack"),
        (
            "q = malloc(1); // On the heap. If nothing frees it before the end, it may be lost for as long as we run",
            "q: heap",
        ),
        ("// int old = 1;\n// n在栈区\nint n;", "n: stack"),
    ]);
}

#[test]
fn a_printed_address_is_the_subject() {
    in_function(&[
        (r#"printf("%p", (void *)&g); // .bss"#, "g: .bss"),
        (r#"printf("%p", q); // 常量区"#, "q: -> .rodata"),
        (r#"printf("%s %p", q, &g); // BSS segment"#, "g: .bss"),
        (r#"printf("%p", &q[1]); // heap"#, "q: heap"),
        (r#"printf("%p", f); // 代码段"#, "f: .text"),
        (r#"printf("%p", "abc"); // 常量区"#, ".rodata string"),
        ("#define SHOW(x) printf(\"%p\", &x)\nSHOW(q); // in bss", "q: .bss"),
        ("#define SHOW(x) printf(\"%p\", x)\nSHOW(q); // on the heap", "q: heap"),
        (r#"printf("%p %p", q, &q); // in bss"#, UNREAD),
        (r#"printf("%d", g); // in bss"#, UNREAD),
        (r#"printf("%p", q); // q is in bss"#, UNREAD),
        (r#"printf("%p", q); // 命令行参数区"#, UNREAD),
        (r#"printf("%p", &g); // 未初始化变量区"#, "g: .bss"),
        (r#"printf("%p", &g); // .bss (zeroed)"#, "g: .bss"),
        (r#"printf("%p %p", &g, &q); // stack, bss"#, UNREAD),
        ("#define SHOW(s, x) printf(\"%s %x\", s, &x)\nSHOW(\"q\", *q); // 堆区", "q: heap"),
        ("SHOW(q); // in bss", UNREAD),
        (r#"printf("%ld", &g - q); // in bss"#, UNREAD),
        ("keep(q); // anchor it on q stack", UNREAD),
    ]);
}

#[test]
fn a_heading_covers_its_group() {
    in_function(&[
        ("// --- stack ---\nint a;\nstatic int b;\n\nint c;", "a: stack | b: stack"),
        (
            "// these are in bss\nstatic int a;\nstatic int b = 1; // data\nstatic int c;",
            "a: .bss | c: .bss | b: .data",
        ),
        ("// on the stack\nint a;\nint b;\nstatic int c;", "a: stack | b: stack"),
        ("static int a = 1;\n\n// in bss\nprintf(\"%p\", &g);\nprintf(\"%p\", &a);", "g: .bss | a: .bss"),
        ("// b is on the stack\nint b;\nint c;", "b: stack"),
        ("// bss segment\nputs(\"bss:\");\nprintf(\"%p\", &g);", "g: .bss"),
        ("/* === BSS === */\n\nstatic int a;", "a: .bss"),
        ("static int a;\nstatic int b;\n// the variables above are in bss\nint c;", "b: .bss | a: .bss"),
        ("static int a = 1;\n// data segment\nstatic int b; // bss段", "a: .data | b: .bss"),
        ("int a;\n// 在堆中申请内存\nq = malloc(4); // 如果失败，堆上就没有", "q: heap | unread"),
    ]);
}

#[test]
fn a_program_with_its_own_stack_means_that_one() {
    in_function(&[("int n; // values in the stack\npush(n);", UNREAD), ("int n; // 栈区\npush(n);", "n: stack")]);
    in_function(&[("// Find and remove from stack\nint i;", UNREAD)]);
    at_file_scope(&[("// Puts v on the stack\nvoid put(int v) {}", UNREAD)]);
}
