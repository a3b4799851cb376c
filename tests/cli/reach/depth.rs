//! Stack depth, against `-fstack-usage`.

use super::{M0, M4, RV32, VERIFY, board, link};
use crate::project::{Project, values, verdicts};

fn depth(project: &Project, function: &str) -> Option<u64> {
    project.json(&format!("explain --elf a.elf --uses {function}"))["stack"]["bytes"].as_u64()
}

#[test]
fn frames_add_up_as_the_compiler_counts_them() {
    let source = "NOINLINE void leaf(void) { volatile char b[100]; b[sink] = 1; }
NOINLINE void mid(void) { volatile char b[5000]; b[sink] = 1; leaf(); sink = 0; }
";
    for compiler in [M0, M4, RV32] {
        for level in ["-O0", "-Os", "-O2"] {
            let project = board(source);
            project.shell(&format!("{compiler} {level} -fstack-usage -c a.c"));
            let frames = project.read("a.su");
            let frame = |line: &str| line.split('\t').nth(1).unwrap().parse::<u64>().unwrap();
            let sum: u64 = frames.lines().filter(|line| !line.contains("main")).map(frame).sum();
            for (claimed, status) in [(sum, 0), (sum - 1, 1)] {
                let project =
                    board(&source.replace("mid(void)", &format!("mid(void) /* at most {claimed} bytes of stack */\n")));
                link(&project, compiler, level);
                let run = project.run(VERIFY);
                assert_eq!(run.exits(status).output().contains("-> leaf ("), status == 1);
            }
        }
    }
}

#[test]
fn what_stack_usage_leaves_out_is_counted() {
    let project = board(
        "NOINLINE void variadic(int n, ...) { __builtin_va_list a; __builtin_va_start(a, n); sink = __builtin_va_arg(a, int); }
__attribute__((interrupt)) void handler(void) { variadic(1, 2); }",
    );
    link(&project, M4, "-O2");
    // Four argument registers and a frame of 8 bytes. The handler may skip a word to align, and pushes two.
    assert_eq!((depth(&project, "variadic"), depth(&project, "handler")), (Some(24), Some(36)));

    let project = board("NOINLINE void leaf(void) { sink++; }\nvoid saves(void) { leaf(); sink++; }");
    link(&project, RV32, "-Os -msave-restore");
    assert_eq!(depth(&project, "saves"), Some(16));
}

#[test]
fn no_bound_is_unknown_unless_the_claim_is_already_broken() {
    let source = "NOINLINE void sized(unsigned n) /* at most 400 bytes of stack */
{ volatile char b[n]; b[0] = 1; }
void ping(unsigned n);
NOINLINE void pong(unsigned n) { ping(n); sink++; }
NOINLINE void ping(unsigned n) /* at most 400 bytes of stack */
{ if (n) pong(n - 1); sink++; }
void (*hook)(void);
NOINLINE void calls(void) /* at most 400 bytes of stack */
{ hook(); sink++; }
NOINLINE void large(void) /* at most 400 bytes of stack */
{ volatile char b[800]; b[sink] = 1; hook(); sink++; }
";
    for compiler in [M0, M4, RV32] {
        let project = board(source);
        link(&project, compiler, "-O2");
        let report = project.json(VERIFY);
        assert_eq!(values(&report, "checks", &[("verdict", "unknown")], "subject"), "calls ping sized");
        assert_eq!(verdicts(&report, "large", &[]), "failed");
        project.run(VERIFY).says("variable-length array").says("recursion").says("at least 8");
    }
}

#[test]
fn a_long_call_that_shares_its_instruction_with_a_pointer_call_is_not_lost() {
    let source = r#"NOINLINE void deep(void) { volatile char b[800]; b[sink] = 1; }
__attribute__((naked)) void merged(void (*hook)(void))
{ __asm__("push {r4, lr}\n cbnz r0, 1f\n ldr r0, =deep\n 1: blx r0\n pop {r4, pc}\n .ltorg"); }
"#;
    let project = board(source).file("varplace.toml", "[calls]\nmerged = ['main']");
    link(&project, M4, "-O2");
    assert_eq!(depth(&project, "merged"), Some(808));
}

#[test]
fn a_very_long_chain_of_calls_has_a_depth() {
    const LENGTH: usize = 30_000;
    let function =
        |n| format!(".thumb_func\nf{n}: push {{r4, lr}}\n bl f{}\n pop {{r4, pc}}\n.size f{n}, .-f{n}\n", n + 1);
    let chain: String = (0..LENGTH).map(function).collect();
    let project = board("").file("chain.s", format!(".syntax unified\n{chain}.thumb_func\nf{LENGTH}: bx lr\n"));
    link(&project, M4, "chain.s");
    assert_eq!(depth(&project, "f0"), Some(8 * LENGTH as u64));
}
