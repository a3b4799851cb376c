//! The sources of a given image: none that may hold a claim is passed over in silence.

use crate::project::{Project, values};

#[test]
fn a_claim_in_a_cpp_source_is_an_error() {
    let project = Project::with_source("int x; /* .bss */\nint main(void) { return x; }")
        .file("driver.cpp", "int ring[4]; /* .data */\n");
    project.shell("gcc -g a.c -x c driver.cpp -o a.elf");
    for sources in ["", "."] {
        project.run(&format!("verify --elf a.elf {sources}")).exits(2).says("driver.cpp").says("C++");
    }
}

#[test]
fn sources_that_are_passed_over_are_listed() {
    let project = Project::with_source("int x; /* .bss */\nint main(void) { return x; }")
        .file("lost.c", "int y; /* .data */")
        .file("other_board.c", "\nint absent; /* .bss */")
        .file("wide.c", b"\xff\xfei\0n\0t\0");
    project.shell("gcc -g a.c lost.c -o a.elf");
    project.shell("rm lost.c");
    assert_eq!(values(&project.json("verify --elf a.elf"), "skipped", &[], "file"), "lost.c");
    let report = project.json("verify --elf a.elf .");
    assert_eq!(values(&report, "skipped", &[], "file"), "other_board.c wide.c");
    assert_eq!(values(&report, "skipped", &[("file", "other_board.c")], "line"), "2");
    project.run("verify --elf a.elf . --deny unread").exits(1);
}

#[test]
fn a_header_that_was_saved_after_the_build_counts_as_an_edit() {
    let source = "#include \"board.h\"\nint pooled PLACE; /* .pool */\nint plain; /* .bss */\nint main(void) { return pooled + plain; }";
    let project = Project::with_source(source)
        .file("board.h", "#include \"place.h\"\n")
        .file("place.h", "#define PLACE __attribute__((section(\".pool\")))\n");
    project.shell("gcc -g a.c -o a.elf");
    project.shell("touch -d -2minutes a.c board.h place.h");
    project.shell("touch -d -1minute a.elf");
    project.run("verify --elf a.elf").exits(0).says("2 held").never_says("warning");
    project.edit("place.h", ".pool", ".other");
    project
        .run("verify --elf a.elf")
        .exits(1)
        .says("its header place.h was saved after")
        .says("1 held")
        .says("1 unknown");
}

#[test]
fn a_source_is_found_however_the_compiler_spelt_its_path() {
    let source = "#include \"h.h\"\n#if 1\nstatic volatile int hidden = 1; /* .bss */\n#endif
int main(void) {\n    static volatile int calls; /* .bss */\n    return calls + hidden + shared;\n}";
    let project = Project::new()
        .file("src/a.c", source)
        .file("inc/h.h", "static volatile int shared; /* .bss */")
        .file("build/keep", "");
    let root = project.path("src").parent().unwrap().canonicalize().unwrap().display().to_string();
    let builds = [
        ("-flto -I.//inc .//src/a.c".into(), ""),
        ("-Ibuild/../inc build/../src/a.c".into(), ""),
        (format!("-Iinc src/a.c -ffile-prefix-map={root}=."), ""),
        (format!("-I{root}/inc {root}/src/a.c -ffile-prefix-map={root}=/elsewhere"), "."),
        (
            format!(
                "-I{root}/inc {root}/src/a.c -ffile-prefix-map={root}=C:/Work -ffile-prefix-map={root}/inc/h=c:/work/INC/H"
            ),
            ".",
        ),
    ];
    for (flags, sources) in builds {
        project.shell(&format!("gcc -g -O1 {flags} -o build/a.elf"));
        let run = project.run(&format!("verify --elf build/a.elf {sources}"));
        assert!(run.output().contains("2 held, 0 elided, 1 failed, 0 unknown"), "{flags}: {}", run.output());
    }
}

#[test]
fn the_image_shows_a_branch_not_to_be_built() {
    let source = "#ifdef BIG\nstatic int ring[64]; /* .bss */\n#else\nstatic int ring[4]; /* .bss */\n#endif
#ifdef LOG\nint level; /* .bss */\nstatic int lines; /* .bss */\n#endif\nint main(int n, char **v) { return ring[n]++; }";
    let project = Project::with_source(source);
    for compiler in ["gcc", "clang"] {
        project.shell(&format!("{compiler} -g -O2 a.c -o a.elf"));
        let report = project.json("verify --elf a.elf");
        assert_eq!(values(&report, "not_built", &[("reason", "no build took its `#if` branch")], "line"), "2 7 8");
    }
}

#[test]
fn a_static_that_the_compiler_dropped_does_not_look_unbuilt() {
    let source = "int x; /* .bss */\n#if 1\nstatic int unused[4]; /* .data */\n#endif\nint main(void) { return x; }";
    let project = Project::with_source(source);
    project.shell("clang -g -O2 a.c -o a.elf");
    let report = project.json("verify --elf a.elf");
    assert_eq!(["unread", "not_built"].map(|list| values(&report, list, &[], "line")), ["3", ""]);
}

#[test]
fn a_function_that_a_macro_names_is_no_sign_of_an_edit() {
    let source = "#define TASK(name, argument) void name(void *argument)\nint ticks; /* .bss */
static TASK(idle, unused);\nint main(void) { idle(0); }\nstatic TASK(idle, unused)\n{\n    ticks++;\n}";
    let project = Project::with_source(source);
    project.shell("gcc -g a.c -o a.elf");
    project.run("verify --elf a.elf").exits(0).says("1 held");
}
