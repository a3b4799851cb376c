//! The cache saves the work, and never gives a stale answer.

mod hidden;
mod random;
mod safety;
mod savings;

use crate::project::{Project, Run};

const VERIFY: &str = "verify a.c --target m64 --level O0 --cc m64=./cc";

/// A project whose compiler notes each compilation.
fn counting(source: &str) -> Project {
    let project = Project::with_source(source).file("../log", "");
    project.script(
        "cc",
        &format!("case \"$*\" in *' -c '*) echo >> {:?};; esac\nexec gcc $EXTRA \"$@\"", project.path("../log")),
    );
    project
}

fn compilations(project: &Project) -> usize {
    project.read("../log").len()
}

/// Passes, is then served from the cache, and fails after the change.
#[track_caller]
fn notices(project: &Project, options: &str, change: impl FnOnce()) {
    let line = format!("{VERIFY} {options}");
    let first = project.run(&line).exits(0).output();
    let count = compilations(project);
    assert_eq!(project.run(&line).output(), first);
    assert_eq!(compilations(project), count, "it compiled again");
    change();
    let (cached, fresh) = (project.run(&line), project.run(&format!("{line} --no-cache")));
    assert_ne!(fresh.status, Some(0));
    assert_eq!(cached.output(), fresh.output());
}

const USES_HEADER: &str = "#include \"v.h\"\nint x = V; /* .bss */";

#[test]
fn a_changed_source_or_header_even_with_its_old_time() {
    let project = counting("int x = 0; /* .bss */");
    notices(&project, "", || project.edit("a.c", "= 0", "= 1"));
    let project = counting(USES_HEADER).file("v.h", "#include \"in ner.h\"").file("in ner.h", "#define V 0");
    notices(&project, "", || {
        let time = project.path("in ner.h").metadata().unwrap().modified().unwrap();
        project.edit("in ner.h", "0", "1");
        std::fs::File::open(project.path("in ner.h")).unwrap().set_modified(time).unwrap();
    });
}

#[test]
fn a_new_header_that_shadows_another() {
    for shadow in ["v.h", "early/v.h"] {
        let project = counting(USES_HEADER).file("late/v.h", "#define V 0");
        notices(&project, "--flags '-Iearly -Ilate'", || project.write(shadow, "#define V 1"));
    }
    let project = counting("#include <sys/types.h>\n#ifndef V\n#define V 0\n#endif\nint x = V; /* .bss */");
    notices(&project, "--flags -Iinc", || project.write("inc/sys/types.h", "#define V 1"));
}

#[test]
fn a_header_that_is_only_asked_about() {
    let project = counting("#if __has_include(\"v.h\")\nint x = 1; /* .bss */\n#endif\nint y; /* .bss */");
    notices(&project, "", || project.write("v.h", ""));
    let asks = "#if defined __has_include && __has_include (<sub/v.h>)\n#define V 1\n#else\n#define V 0\n#endif";
    for place in ["system/sub/v.h", "own/sub/v.h"] {
        let project = counting("#include <asks.h>\nint x = V; /* .bss */").file("system/asks.h", asks);
        project.edit("cc", "$EXTRA", &format!("-isystem {:?}", project.path("system")));
        notices(&project, "--flags -Iown", || project.write(place, ""));
    }
}

#[test]
fn a_linked_file_a_library_or_a_linker_script() {
    let project = counting("extern int x; /* .bss */\nint main(void) { return x; }").file("b.c", "int x;");
    notices(&project, "--with b.c", || project.write("b.c", "int x = 1;"));
    let archive = |text: &str| {
        project.write("b.c", text);
        project.shell("sh -c 'gcc -c b.c && mkdir -p lib && ar rcs lib/libb.a b.o'");
    };
    archive("int x;");
    notices(&project, "--flags '-Llib -lb'", || archive("int x = 1;"));
    let project = counting("int x; /* .bss */")
        .file("a.ld", "INCLUDE more.ld")
        .file("more.ld", "SECTIONS { .bss : { *(.bss) } }");
    notices(&project, "--flags '-nostdlib -static -T a.ld'", || project.edit("more.ld", ".bss :", ".other :"));
}

#[test]
fn the_compiler_its_flags_and_its_environment() {
    let project = counting("int x = 0; /* .bss */");
    notices(&project, "", || project.edit("cc", "$EXTRA", "-fno-zero-initialized-in-bss"));
    let project = counting(USES_HEADER).file("zero/v.h", "#define V 0").file("one/v.h", "#define V 1");
    let run = |name: &str, value: &str| {
        Run::from(
            project.command(&shlex::split(VERIFY).unwrap()).env("CPATH", "zero").env(name, value).output().unwrap(),
        )
    };
    run("EXTRA", "").exits(0);
    run("EXTRA", "").exits(0);
    run("CPATH", "one").exits(1);
    run("EXTRA", "-fno-zero-initialized-in-bss").exits(1);
    project.run(&format!("{VERIFY} --flags -Izero")).exits(0);
    project.run(&format!("{VERIFY} --flags -Ione")).exits(1);
}

#[test]
fn a_comment_that_the_compiler_notices() {
    let switch =
        "int x; /* .bss */\nvoid f(void) {\n  switch (x) {\n  case 0: x++; /* fallthrough */\n  case 1: x++;\n  }\n}\n";
    let indented = "int x; /* .bss */\nvoid f(void) {\n  if (x)\n    x++;\n// note\n    x++;\n}\n";
    let by_pragma =
        "#pragma GCC diagnostic error \"-Wdocumentation\"\n/** \\param a b */\nvoid f(int a);\nint x; /* .bss */";
    let project = counting(by_pragma);
    project.edit("cc", "gcc", "clang");
    notices(&project, "", || project.edit("a.c", "param a", "param c"));
    let cases = [
        ("/* a */\nchar x[__LINE__]; /* .bss, 2 bytes */", "", "a */", "a\n*/"),
        (switch, "-Wextra -Werror", "fallthrough", "goes on"),
        (&switch.replace("fallthrough", "on"), "-Werror=implicit-fallthrough=1", "/* on */", ""),
        ("int x; /* .bss */\n/* a */\n", "-Wall -Werror", "a */", "/* a */"),
        ("int x; /* .bss */\n/* a */\n", "-ansi", "/* a */", "// a"),
        ("// a\nint x; /* .bss */\nint y = sizeof x;", "-std=c99", "// a", "// a ??/"),
        (
            "extern char x[];\nint y; /* .bss */\nchar x[] = R\"(\n// a\n)\";\n_Static_assert(sizeof x == 7, \"\");",
            "-std=gnu11",
            "// a",
            "// ab",
        ),
        ("#define X x // a\nint X; /* .bss */\nint y = sizeof x;", "", "// a", "// a \\"),
    ];
    for (source, flags, old, new) in cases {
        let project = counting(source);
        notices(&project, &format!("--flags '{flags}'"), || project.edit("a.c", old, new));
    }
    // Whether a comment excuses the indentation depends on the version.
    let project = counting(indented);
    let line = format!("{VERIFY} --flags -Werror=misleading-indentation");
    project.run(&line);
    project.edit("a.c", "// note", "    // note");
    assert_eq!(project.run(&line).output(), project.run(&format!("{line} --no-cache")).output());
}

#[test]
fn a_file_that_the_assembler_or_the_program_reads() {
    let project = counting("").file("value", "0");
    let path = project.path("value");
    let reads = format!("#include <stdio.h>\nint main(void) {{ return fgetc(fopen({path:?}, \"r\")) - '0'; }}");
    let includes = format!(
        "extern char c;\n__asm__(\".data\\nc: .incbin \\\"{}\\\"\\n.text\");\nint main(void) {{ return c - '0'; }}",
        path.display()
    );
    for source in [reads, includes] {
        project.write("a.c", format!("/* varplace: run */\n{source}"));
        for (value, status) in [("0", 0), ("1", 1)] {
            project.write("value", value);
            project.run(VERIFY).exits(status);
        }
    }
}

#[test]
fn a_link_that_comes_to_lead_elsewhere() {
    let cases = [
        ("-I a-long-name", "a-long-name", "{}"),
        ("-isystem a-long-name", "a-long-name", "{}"),
        ("-isystem inc", "inc/a-long-name.h", "../{}/a-long-name.h"),
    ];
    for ((flags, link, target), is_built_in) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let project = counting("#include <a-long-name.h>\nint x = V; /* .bss */").file("inc/notes", "");
        let project = project.file("0/a-long-name.h", "#define V 0").file("1/a-long-name.h", "#define V 1");
        let lead_to = |value: &str| drop(project.tool(&["ln", "-sfn", &target.replace("{}", value), link]));
        lead_to("0");
        if is_built_in {
            project.edit("cc", "$EXTRA", &flags.replace(' ', &format!(" {}", project.path("").display())));
        }
        notices(&project, &if is_built_in { String::new() } else { format!("--flags '{flags}'") }, || lead_to("1"));
    }
}

#[test]
fn a_header_whose_name_a_macro_supplies() {
    let project =
        counting("#define H <sub/v.h>\n#include H\nint x = V; /* .bss */").file("late/sub/v.h", "#define V 0");
    notices(&project, "--flags '-Iearly -Ilate'", || project.write("early/sub/v.h", "#define V 1"));
}

#[test]
fn a_header_that_was_passed_over_as_the_twin_of_another() {
    let source = "#include \"v.h\"\n#include \"w.h\"\n#ifndef V\n#define V 0\n#endif\nint x = V; /* .bss */";
    let project = counting(source).file("v.h", "#pragma once\n#define A 1\n");
    project.tool(&["cp", "-p", "v.h", "w.h"]);
    project.run(VERIFY).exits(0);
    project.edit("w.h", "A 1", "V 1");
    project.run(VERIFY).exits(1);
}

#[test]
fn a_new_library_that_hides_another() {
    let project = counting("extern int x; /* .bss */\nint main(void) { return x; }").file("early/notes", "");
    let archive = |folder: &str, text: &str| {
        project.write("b.c", text);
        project.shell(&format!("sh -c 'gcc -c b.c && mkdir -p {folder} && ar rcs {folder}/libb.a b.o'"));
    };
    archive("late", "int x;");
    notices(&project, "--flags '-Learly -Llate -lb'", || archive("early", "int x = 1;"));
}

#[test]
fn the_name_of_a_file_is_relative_to_the_project_unless_a_flag_says_otherwise() {
    let project =
        Project::new().file("sub/a.c", "char name[] = __FILE__; /* .data, 8 bytes */").file("sub/b.c", "int x = ;");
    let line = "verify sub/a.c --target m64 --level O0";
    project.run(line).exits(0);
    let real = project.path("").canonicalize().unwrap();
    project.run(&format!("{line} --flags '-ffile-prefix-map={}/sub=xyz'", real.display())).exits(0);
    project.run(&format!("{line} --flags '-ffile-prefix-map={}=xyz'", real.display())).exits(1).says("12 bytes");
    project.run("explain sub/b.c --target m64 --level O0").exits(2).says("sub/b.c:1:9").never_says("varplace~");
}
