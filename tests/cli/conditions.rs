//! `under`, and what a narrowed run says of the cells that it leaves out.

use crate::project::{Project, values};

/// `trim` is constant under clang and from gcc 13 on, whichever gcc the system has.
fn trim(claim: &str) -> Project {
    let source = format!("#if VERSION >= 13 || defined __clang__\nconst\n#endif\nint trim = 7; /* {claim} */\n");
    let project = Project::with_source(source)
        .file("varplace.toml", "levels = ['O0', 'O2']\ntargets = ['m64']\n[target.m64]\ncc = './gcc-12'");
    for version in [12, 13, 14] {
        project.gcc_of_version(version);
    }
    project
}

#[test]
fn under_selects_by_family_and_version() {
    let cases = [
        (".data; .rodata under gcc >= 13, clang", [0, 0, 0, 0]),
        (".rodata; .data under gcc<13", [0, 0, 0, 0]),
        (".data; .rodata under clang gcc \u{2265} 13.2", [0, 1, 0, 0]),
        (".data; .rodata under gcc >= 13 under gcc < 14", [0, 0, 1, 1]),
        (".data; .rodata on m64 under clang at O0, O2", [0, 1, 1, 0]),
    ];
    for (claim, statuses) in cases {
        let project = trim(claim);
        for (compiler, status) in ["./gcc-12", "./gcc-13", "./gcc-14", "clang"].into_iter().zip(statuses) {
            project.run(&format!("verify a.c --cc m64={compiler}")).exits(status);
        }
    }
    for (claim, message) in [
        (".data under gcc 13", "expected `gcc` or `clang`, found `13`"),
        (".data under icc", "found `icc`"),
        (".data under gcc >=", "expected a version"),
    ] {
        trim(claim).run("verify a.c").exits(2).says(message);
    }
}

#[test]
fn a_claim_that_no_compiler_could_check_gets_a_warning() {
    trim(".data under gcc >= 13 under gcc < 13")
        .run("verify a.c")
        .exits(0)
        .says("warning: this claim was never checked");
    trim(".rodata under gcc >= 13").run("verify a.c").exits(0).says("1 claim never checked").never_says("warning");
}

#[test]
fn under_works_in_directives_and_on_an_image() {
    let source = "/* varplace: flags -DV=1 under clang */\n/* varplace: run SIGILL under gcc < 1 */\n#ifndef V\n#define V 0\n#endif\nint v = V; /* .bss; .data under clang */\nint main(void) { return 0; }";
    let project = Project::with_source(source);
    for (compiler, flags) in [("gcc", ""), ("clang", "-DV=1")] {
        project.run(&format!("verify a.c --target m64 --level O0 --cc m64={compiler}")).exits(0).never_says("warning");
        project.shell(&format!("{compiler} -g {flags} a.c -o a.elf"));
        project.run("verify --elf a.elf").exits(0).says("1 held");
    }
    project.shell("gcc -g -DV=1 a.c -o a.elf");
    project.run("verify --elf a.elf").exits(1).says("1 failed");
}

#[test]
fn a_correction_keeps_what_is_true_under_other_compilers() {
    let cases = [
        (".data", "--cc m64=./gcc-14", ".data; .rodata under gcc >= 14"),
        (".data", "--cc m64=clang", ".data; .rodata under clang"),
        (".data; .rodata under clang", "--cc m64=./gcc-13", ".data; .rodata under gcc >= 13, clang"),
        (".bss; .rodata under gcc >= 13", "", ".data; .rodata under gcc >= 13"),
        (".bss under gcc", "", ".data under gcc"),
        (".bss", "--cc m64=./gcc-12", ".data"),
    ];
    for (claim, options, correction) in cases {
        let project = trim(claim);
        assert_eq!(values(&project.json(&format!("verify a.c {options}")), "checks", &[], "correction"), correction);
        project.run(&format!("annotate a.c {options}")).exits(0).says(&format!("/* {correction} */"));
    }
}

#[test]
fn after_an_upgrade_a_correction_keeps_what_the_blessed_compiler_did() {
    let project = trim(".data");
    project.edit("varplace.toml", "levels", "corpus = ['.']\nsnapshots = 'snapshots'\nlevels");
    project.run("verify --bless").exits(0);
    project.edit("varplace.toml", "gcc-12", "gcc-14");
    project.run("verify").exits(1).says("this would be true: /* .data; .rodata under gcc >= 14 */");
}

#[test]
fn a_correction_in_a_narrowed_run_is_true_in_the_other_cells() {
    let project = Project::with_source(
        "long total; /* .bss, 4 bytes */\nint plain; /* .data */\nlong own; /* 2 bytes, .bss; 8 bytes on thumbv6m-none-eabi */",
    );
    for command in ["verify", "annotate"] {
        let run = project.run(&format!("{command} a.c --target m64 --level O0"));
        run.says("/* .bss, 4 bytes; 8 bytes on m64 */")
            .says("/* .bss */")
            .says("/* .bss, 8 bytes; 4 bytes on m32, arm */");
    }
}

#[test]
fn a_narrowed_run_counts_what_it_leaves_out_and_does_not_warn() {
    let project = Project::with_source(
        "/* varplace: run on arm */\nint a; /* .bss on arm */\nstatic int b; /* .bss */\nint main(void) { return b; }",
    )
    .file("b.c", "/* varplace: targets m32 */\nint c; /* .bss */");
    project
        .run("verify . --target m64 --level O2 --deny warnings")
        .exits(0)
        .says("4 claims never checked")
        .never_says("warning");
    project.write("varplace.toml", "targets = ['m64']\nlevels = ['O2']");
    let run = project.run("verify . --deny warnings");
    assert_eq!(run.exits(1).output().matches("warning: ").count(), 4, "{}", run.output());
}
