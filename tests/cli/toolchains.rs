//! Other people's compilers, linkers and launchers.

use crate::project::{Project, Run, all_hold, values, verdicts};

const CALLER: &str = "extern int shared;
extern __thread int each;
void use(const void *);
int *to_shared = &shared; /* .data */
int count; /* .bss */
void f(void) { /* .text */
    use(\"text\"); /* .rodata string */
    count = shared + each;
}";

#[test]
fn what_is_undefined_links_without_the_linkers_leave() {
    let project = Project::with_source(CALLER);
    // A linker that cannot be told to ignore an undefined symbol.
    project.script(
        "strict/ld",
        "for word; do shift; case $word in --unresolved*) ;; *) set -- \"$@\" \"$word\";; esac; done\nexec ld \"$@\"",
    );
    for options in [
        "",
        "--flags -Wl,--no-undefined",
        "--target m64,m32 --flags -Bstrict/",
        "--target m64 --cc m64=clang --flags '-fuse-ld=lld -fno-pie -no-pie'",
    ] {
        project.run(&format!("verify a.c --strict --level O0,O2 {options}")).exits(0);
    }
}

#[test]
fn what_is_undefined_links_after_link_time_optimisation() {
    let project = Project::with_source(format!("{CALLER}\nint main(void) {{ f(); return count; }}"));
    for options in ["--flags -flto", "--target m64 --cc m64=clang --flags '-flto -fuse-ld=lld'"] {
        project.run(&format!("verify a.c --level O0 {options}")).says("0 unknown").never_says("does not link");
    }
}

#[test]
fn nothing_is_found_to_lie_where_it_is_not_defined() {
    let project = Project::with_source("extern int shared; /* .text */\nint *p = &shared; /* -> .text */");
    for options in ["", "--flags -Wl,--no-undefined"] {
        let report = project.json(&format!("verify a.c --level O0 {options}"));
        assert_eq!([verdicts(&report, "shared", &[]), verdicts(&report, "p", &[])], ["unknown"; 2]);
    }
}

#[test]
fn a_failure_of_the_toolchain_is_shown_once_with_its_files() {
    let project = (0..5).fold(Project::new(), |project, index| {
        project.file(&format!("{index}.c"), format!("int v{index}; /* .bss */"))
    });
    project.write("own.c", "int x = ; /* .bss */");
    project.script("broken/ld", "case $* in *--help*) exit;; esac; for i in $(seq 40); do echo \"ld: $$.o: in function f$i: dangerous relocation\"; done; exit 1");
    let run = project.run("verify . --target m64 --flags -Bbroken/");
    run.exits(2).says("the program does not link, in 5 files").says("0.c, 1.c, 2.c, 3.c, 4.c").says("own.c:1:9");
    assert!(run.output().lines().count() < 30, "{}", run.output());
    assert_eq!(
        values(&project.json("verify . --target m64 --flags -Bbroken/"), "errors", &[], "file"),
        "0.c 1.c 2.c 3.c 4.c own.c"
    );
}

#[test]
fn old_style_c_compiles_whatever_the_colour_of_the_errors() {
    let implicit = "count; /* .bss */\nstatic total = 1; /* .data */\nvoid main() { char *p = malloc(4); /* stack */\n printf(\"%p\", p, total++); }";
    let before_c23 =
        "typedef enum { false, true } bool;\nbool ready; /* .bss */\nint add();\nint f(void) { return add(1, 2); }";
    all_hold(implicit, "--level O0 --flags -fdiagnostics-color=always");
    all_hold(before_c23, "--level O0 --flags -fdiagnostics-color=always");
    // What gcc 15 does, on any gcc.
    for (source, option) in [(implicit, "-fpermissive"), (before_c23, "-std=gnu17")] {
        let project = Project::with_source(source);
        project.gcc_of_version(15);
        project.script("new-gcc", &format!("case \"$*\" in *{option}*|*-###*) exec ./../work/gcc-15 \"$@\";; esac\nexec gcc -Werror=implicit-int -Dfalse=0 \"$@\"").replace("./../work/gcc-15", project.path("gcc-15").to_str().unwrap()));
        let run =
            project.run("verify a.c --target m64 --level O0 --cc m64=./new-gcc --flags -fdiagnostics-color=always");
        run.exits(0).says(&format!("old-style C, which gcc 15.1.0 takes only with {option},"));
    }
}

#[test]
fn ccache_changes_nothing_even_with_a_base_folder() {
    let project =
        Project::with_source("#include \"a.h\"\nint x; /* .bss */\nconst char *name = __FILE__; /* -> .rodata */")
            .file("a.h", "int y = 1; /* .bss */");
    let mut command = project.command(&["verify", "a.c", "--target", "m64", "--cc", "m64=ccache gcc"]);
    let run =
        Run::from(command.env("CCACHE_BASEDIR", "/").env("CCACHE_DIR", project.path("../ccache")).output().unwrap());
    assert_eq!(run.exits(1).output(), project.run("verify a.c --target m64").output());
}

#[test]
fn a_triple_is_a_target_with_no_configuration() {
    let source = "#include <stdint.h>
void use(const void *);
uint32_t small = 1; /* .data; .sdata on riscv32imac-unknown-none-elf; .rodata on aarch64-unknown-linux-gnu */
void *const pointers[4] = {&small}; /* .rodata, 16 bytes */
int64_t divide(int64_t a, int64_t b) { use(&small); return a / b; } /* .text */";
    let project = Project::with_source(source);
    let line = [
        "verify",
        "a.c",
        "--format",
        "json",
        "--target",
        "thumbv6m-none-eabi,thumbv7em-none-eabihf,riscv32imac-unknown-none-elf",
    ];
    let run = Run::from(
        project
            .command(&line)
            .env("CC", "false")
            .env("CFLAGS", "-mbig-endian -fPIC")
            .env("CROSS_COMPILE", "no-")
            .output()
            .unwrap(),
    );
    assert_eq!(
        values(&run.exits(0).json(), "checks", &[], "target"),
        "riscv32imac-unknown-none-elf thumbv6m-none-eabi thumbv7em-none-eabihf"
    );
    project.run("doctor --target thumbv6m-none-eabi").exits(0).says("-march=armv6s-m").never_says("-f");
    project.run("doctor --target thumbv6m-none-eabi --cc thumbv6m-none-eabi=clang").says("--target=thumbv6m");
    project.write("varplace.toml", "[target.thumbv7m-none-eabi]\nflags = ['-Dconst=']");
    project.run("verify a.c").exits(1).says("found: .data in every cell");
}

#[test]
fn a_triple_with_no_compiler_says_what_to_install() {
    let project = Project::with_source("int x; /* .bss */");
    let without_tools = |target: &str| {
        Run::from(project.command(&["verify", "a.c", "--target", target]).env("PATH", "").output().unwrap())
    };
    without_tools("aarch64-unknown-linux-gnu")
        .exits(2)
        .says("aarch64-linux-gnu-gcc was not found")
        .says("gcc-aarch64-linux-gnu");
    without_tools("riscv32imac-unknown-none-elf").exits(2).says("gcc-riscv64-unknown-elf");
    without_tools("msp430-none-elf").exits(2).says("no compiler is known for `msp430-none-elf`");
    without_tools("thumbv6-none-ebai").exits(2).says("unknown target");
    Project::with_source("int x; /* .bss; .data on arm-none-ebai */")
        .run("verify a.c --level O0")
        .exits(2)
        .says("unknown target");
}

#[test]
fn no_word_of_a_sources_flags_changes_what_its_neighbour_means() {
    let refused = [
        "-Tbss -D -fplugin=./x.so",
        "-T bss -D -fplugin=./x.so",
        "-fintrinsic-modules-path -D -fplugin=./x.so",
        "-fdebug-compilation-dir -D -fplugin=./x.so",
        "-Wl,--warn-backrefs-exclude,-u,-Map=out",
        "-Wl,-Tbss,-u,-Map=out",
        "-Wl,-z,@more",
        "-mthread-model -D -fplugin=./x.so",
        "-D -fplugin=./x.so",
        "-include -pch",
        "-mllvm=-load",
        "-std= -fcommon",
        "-undef",
        "-fprofile-use=x",
        "--specs=../x.specs",
    ];
    let source = |flags: &str| format!("/* varplace: flags {flags} */\nint x; /* .bss */");
    let project = refused
        .iter()
        .enumerate()
        .fold(Project::new(), |project, (index, flags)| project.file(&format!("{index}.c"), source(flags)));
    let run = project.run("verify . --target m64 --level O0 --no-run");
    assert_eq!(run.exits(2).output().matches("is refused in a source file").count(), refused.len(), "{}", run.output());
    // To clang, `-undefined` takes the next word.
    Project::with_source(source("-undefined -fno-zero-initialized-in-bss"))
        .run("verify a.c --target m64 --level O0 --cc m64=clang")
        .exits(1);
    let allowed = "-D A=1 -U B -I . -isystem . -include a.h --param max-inline-insns-auto=9 -u x -Wall -Wno-unused -std=c99 -fno-builtin \
        -fno-pie -no-pie -march=x86-64 -Tbss 0x900000 -Wl,-z,relro,--defsym,y=1,-u,x -lm";
    Project::with_source(source(allowed)).file("a.h", "").run("verify a.c --target m64 --level O0").exits(0);
}
