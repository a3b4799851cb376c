//! varplace.toml, options, targets and `doctor`.

use crate::project::{Project, Run, values};

const SOURCE: &str = "int x; /* .bss */";

#[test]
fn the_file_is_found_from_a_subfolder_and_its_paths_start_beside_it() {
    let project = Project::new()
        .file("varplace.toml", "corpus = ['src']\ntargets = ['arm']\nlevels = ['O1']\n[target.arm]\nflags = ['-Iinc']")
        .file("inc/one.h", "#define ONE 1")
        .file("src/a.c", "#include <one.h>\nint x = ONE; /* .data */");
    let run =
        Run::from(project.command(&["verify", "--format", "json"]).current_dir(project.path("src")).output().unwrap());
    let check = &run.exits(0).json()["checks"];
    assert_eq!([&check[0]["file"], &check[0]["target"], &check[0]["level"]], ["a.c", "arm-none-eabi", "O1"]);
    assert_eq!(check.as_array().unwrap().len(), 1);
}

#[test]
fn bad_configuration_names_its_cause() {
    let cases = [
        ("corpos = []", "unknown field `corpos`"),
        ("[target.m64]\nflag = []", "unknown field `flag`"),
        ("targets = ['m46']", "did you mean `m64`?"),
        ("levels = ['O7']", "unknown level"),
        ("[target.board]\nflags = []", "needs `cc`"),
        ("[target.m64]\nlinker-script = 'gone.ld'", "gone.ld does not exist"),
        ("[region.RAM]\norigin = 0", "both `origin` and `length`"),
        ("[region.RAM]\nbudget = 'lots'", "expected a number of bytes"),
        ("[[rule]]\nname = 'x'\nclaim = 'stak'", "did you mean `stack`?"),
        ("targets = [", "line 1"),
    ];
    for (text, message) in cases {
        Project::with_source(SOURCE)
            .file("varplace.toml", text)
            .run("verify a.c")
            .exits(2)
            .says("varplace.toml")
            .says(message);
    }
}

#[test]
fn targets_of_your_own() {
    let config = "[target.clang]\ncc = 'clang'\n[target.riscv]\ncc = 'riscv64-unknown-elf-gcc'\nflags = ['-march=rv32imac', '-mabi=ilp32']";
    let source = "void use(const void *);
int small = 1; /* .data; .sdata on riscv */
int zero; /* .bss; .sbss on riscv */
int large[8]; /* .bss */
const char *name = \"a name\"; /* -> .rodata, 7 bytes */
void f(void) {
    int local; /* stack */
    use(&local);
    use(\"some text\"); /* .rodata string */
}";
    let project = Project::with_source(source).file("varplace.toml", config);
    project.run("verify a.c --strict").exits(0);
    assert_eq!(values(&project.json("verify a.c"), "checks", &[], "target"), "clang riscv");
    project
        .write("a.c", "void *malloc(__SIZE_TYPE__);\nint main(void) {\nvoid *p = malloc(1); /* heap */\nreturn !p; }");
    project.run("verify a.c --level O0").exits(1).says("1 held").says("no way to run programs for riscv");
}

#[test]
fn a_missing_toolchain_is_left_out_unless_it_was_named() {
    let project = Project::with_source(SOURCE);
    std::fs::create_dir(project.path("bin")).unwrap();
    for tool in ["gcc", "as", "ld"] {
        std::os::unix::fs::symlink(which::which(tool).unwrap(), project.path("bin").join(tool)).unwrap();
    }
    let run = |line: &str| {
        Run::from(project.command(&shlex::split(line).unwrap()).env("PATH", project.path("bin")).output().unwrap())
    };
    run("verify a.c").exits(0).says("12 cells").says("left out, as they are not installed: arm-none-eabi");
    run("verify a.c --target arm,m64").exits(2).says("gcc-arm-none-eabi libnewlib-arm-none-eabi").says("6 held");
    run("verify a.c --target arm --setup").exits(2).says("there is no apt here");
    run("verify a.c --target m64 --cc m64=riscv64-unknown-elf-gcc").exits(2).says("gcc-riscv64-unknown-elf");
    run("doctor").exits(0).says("does not work");
    run("doctor --target arm").exits(2);
    project.run("verify a.c --cc m64=no-such-cc").exits(2).says("no-such-cc was not found");
}

#[test]
fn a_toolchain_that_lacks_headers_is_reported_in_the_compilers_words() {
    let project = Project::with_source(SOURCE).file("varplace.toml", "[target.m32]\nflags = ['-include', 'absent.h']");
    project
        .run("doctor --target m32")
        .exits(2)
        .says("absent.h: No such file")
        .says("gcc-multilib")
        .never_says("Configured with");
}

#[test]
fn setup_says_what_it_will_install_and_removes_nothing() {
    let project = Project::with_source(SOURCE);
    for tool in ["apt-get", "sudo"] {
        project.script(&format!("bin/{tool}"), "echo \"$@\" >> \"$LOG\"");
    }
    project.script("bin/env", "shift; exec \"$@\"");
    let mut command = project.command(&["verify", "a.c", "--target", "m32", "--setup"]);
    let run = Run::from(command.env("PATH", project.path("bin")).env("LOG", project.path("log")).output().unwrap());
    let install = "install --yes --no-remove --no-install-recommends gcc-multilib";
    run.exits(2).says(&format!("apt-get {install}"));
    assert!(project.read("log").contains(install));
}

#[test]
fn doctor_names_each_compiler() {
    let project = Project::new();
    let version = project.shell("gcc -dumpfullversion");
    project.run("doctor").exits(0).says(&format!("gcc {}", version.trim())).says("under qemu");
}

#[test]
fn completions_cover_the_commands() {
    Project::new().run("completions bash").exits(0).says("annotate").says("--bless");
}
