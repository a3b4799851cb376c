//! What is executed, under which limits, and what is left behind.

mod confined;

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{Project, Run, all_hold, verify_once};

fn program(body: &str) -> Project {
    Project::with_source(format!(
        "#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\nint main(void) {{\n    char *volatile early = malloc(1); /* heap */\n    {body}\n    return 0;\n}}"
    ))
}

/// The processes that were started in the project's temporary folder.
fn survivors(project: &Project) -> Vec<String> {
    let tmp = project.path("../tmp").canonicalize().unwrap();
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let ours =
        processes.filter(|process| process.path().join("cwd").read_link().is_ok_and(|folder| folder.starts_with(&tmp)));
    ours.map(|process| std::fs::read_to_string(process.path().join("comm")).unwrap_or_default()).collect()
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    assert!((0..6000).any(|_| is_done() || (std::thread::sleep(std::time::Duration::from_millis(10)), false).1));
}

#[track_caller]
fn leaves_nothing(project: &Project) {
    wait_until(|| survivors(project).is_empty());
    assert_eq!(std::fs::read_dir(project.path("../tmp")).unwrap().count(), 0);
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn the_run_directive() {
    all_hold("/* varplace: run */\n#include <stdio.h>\nint main(void) { return getchar() != EOF; }", "--level O0,O2");
    let writes_literal = "/* varplace: run */\n/* varplace: run SIGSEGV on m64, m32 */\nint main(void) { volatile char *volatile p = \"x\"; *p = 1; }";
    all_hold(writes_literal, "--level O0,O2");
    all_hold("/* varplace: run SIGSEGV */\nint main(void) { return *(volatile int *)0xfffffff0; }", "--level O0");
    let asserts = Project::with_source("/* varplace: run */\n#include <assert.h>\nint main(void) { assert(1 == 2); }");
    asserts.run("verify a.c --level O0").exits(1).says("found: SIGABRT in every cell").says("1 == 2");
    Project::with_source("/* varplace: run */\nint main(void) { return 3; }")
        .run("verify a.c --level O0")
        .exits(1)
        .says("found: exit 3 in every cell");
    verify_once("/* varplace: run */\nint f(void);\nint main(void) { return f(); }").exits(2).says("--with");
}

#[test]
fn arguments_and_standard_input_reach_every_kind_of_run() {
    let source = r#"/* varplace: run */
/* varplace: args a,b "c d" "" */
/* varplace: stdin "5\n" */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    int count = 0;
    if (argc != 4 || strcmp(argv[1], "a,b") || strcmp(argv[2], "c d") || *argv[3] || scanf("%d", &count) != 1)
        return 1;
    char *volatile block = malloc(count * 1000); /* heap, 5000 bytes */
    return getchar() != '\n' || getchar() != EOF;
}"#;
    all_hold(source, "--level O0");
    Project::with_source(source).run("size a.c --run --level O0 --target m64,arm").exits(0).says("5000");
}

#[test]
fn a_bad_ending_proves_nothing() {
    let endings = [
        ("for (;;) {}", "timed out"),
        ("*(volatile int *)0xfffffff0 = 1;", "crashed with SIGSEGV"),
        ("abort();", "crashed with SIGABRT"),
    ];
    for (body, message) in endings {
        let project = program(body);
        project
            .run("verify a.c --level O0 --timeout 3")
            .exits(1)
            .says(&format!("warning: the program {message}"))
            .says("0 held")
            .says("3 unknown");
        leaves_nothing(&project);
    }
}

#[test]
fn a_flood_of_output_or_of_allocations_is_cut_short() {
    let project = program("static char line[65536]; memset(line, 'x', sizeof line - 1); for (;;) puts(line);");
    project
        .run("verify a.c --level O0 --timeout 100")
        .exits(1)
        .says("exceeded the output limit")
        .never_says("timed out");
    leaves_nothing(&project);
    let project = program("char *volatile huge = malloc(1500u << 20); /* heap */");
    project.run("verify a.c --level O0 --target m64").exits(1).says("found: null");
}

#[test]
fn children_are_ended_too() {
    for body in [
        "if (!fork()) for (;;) pause();",
        "if (!fork()) { setsid(); for (;;) pause(); } usleep(100000);",
        "system(\"/bin/sleep 1000 &\");",
    ] {
        let project = program(body);
        project.run("verify a.c --level O0 --target m64 --timeout 100").exits(0).never_says("timed out");
        leaves_nothing(&project);
    }
}

#[test]
fn the_programs_own_output_and_files_disturb_nothing() {
    let body = "fclose(fopen(\"evidence\", \"w\")); for (int fd = 0; fd < 64; fd++) { write(fd, \"\\5\\0\\0\\0\", 4); close(fd); }\n    char *late = \"x\"; /* -> .rodata */";
    let project = program(body);
    project.run("verify a.c --level O0").exits(0).says("6 held");
    leaves_nothing(&project);
}

#[test]
fn nothing_runs_unless_a_claim_needs_it() {
    let project = Project::new();
    let marker = project.path("ran");
    let source = |claims: &str| {
        format!(
            "#include <stdio.h>\nint x;\nint *p = &x; /* -> .bss */\nint main(void) {{\nFILE *f = fopen({marker:?}, \"w\"); {claims}\n}}"
        )
    };
    project.write("a.c", source("/* stack */"));
    for command in ["verify", "explain", "annotate", "size"] {
        project.run(&format!("{command} a.c --level O0 --unconfined")).exits(0);
    }
    project.write("a.c", source("/* heap */ /* varplace: run */"));
    project.run("verify a.c --level O0 --no-run --unconfined").exits(1).says("--no-run").says("6 unknown");
    project.run("explain a.c --level O0 --unconfined").exits(0);
    assert!(!marker.exists());
    project.run("verify a.c --level O0 --unconfined").exits(0);
    assert!(marker.exists());
}

#[test]
fn a_source_cannot_make_the_compiler_run_or_write_what_it_chooses() {
    let refused = [
        "-fplugin=./x.so",
        "-fplugin=x",
        "-wrapper sh",
        "-B.",
        "-B .",
        "-specs=./x.specs",
        "--specs=/x.specs",
        "-specs x",
        "@more",
        "-D @more",
        "-D@more",
        "-I@more",
        "-o out",
        "-Wl,-plugin,x.so",
        "-Wl,-Map=out",
        "-Wl,-o,out",
        "-Wl,@more",
        "-Wl,-T,@more",
        "-Wa,-a=out",
        "-Wp,-MD,out",
        "-MF out",
        "-Xlinker -plugin",
        "-Xclang -load",
        "-mllvm -load",
        "-fuse-ld=./ld",
        "-fdump-tree-all=/tmp/out",
        "-fopt-info=../out",
        "-dumpdir ../",
        "-fcompare-debug=-wrapper",
        "--sysroot=.",
        "x.o",
    ];
    let project = refused.iter().enumerate().fold(Project::new(), |project, (index, flags)| {
        project.file(&format!("{index}.c"), format!("/* varplace: flags {flags} */\nint x; /* .bss */"))
    });
    let run = project.run("verify . --level O0");
    assert_eq!(run.exits(2).output().matches("is refused in a source file").count(), refused.len(), "{}", run.output());
    // A specs file beside the source is not found by its bare name.
    let project = Project::with_source("/* varplace: flags --specs=own.specs */\nint x; /* .bss */")
        .file("own.specs", "*cc1:\n-Dint=error\n");
    project.run("verify a.c --level O0 --target m64").exits(2).says("cannot read spec file");
    let project = Project::with_source("int x = V; /* .data */").file("more", "-DV=1 -B.");
    project.run("verify a.c --level O0 --flags @more").exits(0);
}

fn start_endless(project: &Project) -> Child {
    let child = project.command(&["verify", "a.c", "--timeout", "1000"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| survivors(project).iter().any(|name| name.starts_with("program")));
    child
}

#[test]
fn ctrl_c_leaves_no_process_and_no_folder() {
    let project = program("for (;;) {}");
    let mut child = start_endless(&project);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&child.wait().unwrap()), Some(2));
    leaves_nothing(&project);
}

#[test]
fn a_kill_takes_the_running_program_with_it() {
    let project = program("for (;;) {}");
    let mut child = start_endless(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| survivors(&project).is_empty());
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_disk_does_not() {
    let project = Project::with_source("int x; /* .bss */");
    for line in ["verify a.c", "explain a.c --format json", "annotate a.c", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(&shlex::split(line).unwrap());
        assert_eq!(Run::from(command.stdout(writer).output().unwrap()).exits(0).stderr, "");
        Run::from(command.stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap())
            .exits(2)
            .says("No space left");
    }
}
