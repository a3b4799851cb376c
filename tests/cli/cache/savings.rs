//! What is not done twice, by counting the tools that start.

use std::path::Path;

use crate::project::{Project, Run};

/// A project in the folder `one`, whose gcc notes each start of cc1, as and ld.
struct Counted(Project);

impl Counted {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Project::new().file("log", "");
        for tool in ["cc1", "as", "ld"] {
            let real = which::which(project.shell(&format!("gcc -print-prog-name={tool}")).trim()).unwrap();
            let note =
                format!("case \"$*\" in *--help*|*test.c*) ;; *) echo {tool} >> {:?};; esac", project.path("log"));
            project.script(&format!("tools/{tool}"), &format!("{note}\nexec {real:?} \"$@\""));
        }
        for (name, text) in files.iter().chain(&[("varplace.toml", "targets = ['m64']\nlevels = ['O0', 'O2']")]) {
            project.write(&format!("one/{name}"), text);
        }
        Self(project)
    }

    /// The output, and how often cc1, as and ld started.
    #[track_caller]
    fn run_in(&self, folder: &str, line: &str) -> (Run, [usize; 3]) {
        self.0.write("log", "");
        let mut command = self.0.command(&shlex::split(line).unwrap());
        let path = format!("{}:{}", self.0.path("tools").display(), std::env::var("PATH").unwrap());
        command.current_dir(self.0.path(folder)).env("COMPILER_PATH", self.0.path("tools")).env("PATH", path);
        let run = Run::from(command.output().unwrap());
        (run, ["cc1", "as", "ld"].map(|tool| self.count(tool)))
    }

    fn count(&self, tool: &str) -> usize {
        self.0.read("log").lines().filter(|line| *line == tool).count()
    }

    #[track_caller]
    fn starts(&self, line: &str) -> [usize; 3] {
        let (run, counts) = self.run_in("one", line);
        run.exits(0);
        counts
    }
}

const PROGRAM: &str = "/* A lesson. */
/* varplace: flags -Iinc */
/* varplace: run */
#include <stdlib.h>
#include \"v.h\"
int x = V; /* .bss */
int main(void) {
    char *volatile p = malloc(4); /* heap */
    return x;
}
";
const FILES: [(&str, &str); 2] = [("src/a.c", PROGRAM), ("src/inc/v.h", "#define V 0\nextern int x; /* About x. */\n")];

#[test]
fn other_comments_cells_and_commands_start_no_tool() {
    let project = Counted::new(&FILES);
    assert!(project.starts("verify src --level O0,O2")[0] > 2);
    project.0.edit("one/src/a.c", "A lesson.", "A longer lesson, on `static`.");
    project.0.edit("one/src/a.c", "/* .bss */", "// not .data, 4 bytes");
    project.0.edit("one/src/inc/v.h", "About x.", "More about x.");
    for line in
        ["verify src --level O0,O2", "verify src --level O2", "explain src --level O0", "annotate src --level O0,O2"]
    {
        assert_eq!(project.starts(line), [0; 3], "{line}");
    }
    project.0.edit("one/src/a.c", "not .data", ".data");
    let (run, counts) = project.run_in("one/src", "verify a.c --level O0,O2");
    run.exits(1).says("claimed .data");
    assert_eq!(counts, [0; 3]);
}

#[test]
fn another_checkout_starts_no_tool_and_names_its_own_files() {
    let script = "SECTIONS { .text : { *(.text*) } .bss : { *(.bss*) } }";
    let board = "/* varplace: flags -nostdlib -static -T b.ld */\nint y; /* .bss */";
    let article = "```c\n#include \"inc/v.h\"\nint x = V; /* .bss */\n```";
    let project = Counted::new(&[FILES[0], FILES[1], ("src/b.c", board), ("src/b.ld", script), ("src/c.md", article)]);
    let line = "verify src/a.c src/b.c src/c.md --level O0,O2 --format json";
    let (first, _) = project.run_in("one", line);
    std::fs::rename(project.0.path("one"), project.0.path("another one")).unwrap();
    let (second, counts) = project.run_in("another one", line);
    assert_eq!((&second.exits(0).stdout, counts), (&first.stdout, [0; 3]));
    // The first checkout is back, as it was, and the second goes its own way.
    project.0.tool(&["cp", "-r", "another one", "one"]);
    project.0.edit("another one/src/inc/v.h", "V 0", "V 1");
    project.run_in("another one", line).0.exits(1);
    project.run_in("one", line).0.exits(0);
}

#[test]
fn a_new_compiler_or_header_costs_only_the_cells_that_use_it() {
    let source = "#ifdef __i386__\n#include \"v.h\"\n#endif\nint x; /* .bss */";
    let project = Counted::new(&[("a.c", source), ("v.h", "int y;")]);
    let line = "verify a.c --level O0 --target m64,m32";
    assert_eq!(project.starts(line), [2; 3]);
    assert_eq!(project.starts(&format!("{line} --cc m64=clang"))[0], 0);
    project.0.write("one/v.h", "int z;");
    assert_eq!(project.starts(line), [1; 3]);
}

#[test]
fn annotate_compiles_only_its_probe_to_try_a_heap_claim() {
    let source = "#include <stdlib.h>\nint x; /* .bss */\nint main(void) {\n  char *p = malloc(4); \n  return !p;\n}\n";
    let project = Counted::new(&[("a.c", source), ("b.c", &source.replace("(4); ", "(4); /* heap */"))]);
    // This one has the runtime compiled.
    project.starts("verify b.c");
    project.starts("verify a.c");
    let (run, [compilations, ..]) = project.run_in("one", "annotate a.c");
    run.exits(0).says("heap");
    // One to preprocess it, and one to compile that.
    assert_eq!(compilations, 2);
}

#[test]
fn equal_assembly_is_assembled_and_linked_once_even_without_a_cache() {
    let project = Counted::new(&[("a.c", "int x; /* .bss */")]);
    assert_eq!(project.starts("verify a.c --level O1,O2,O3 --no-cache"), [3, 1, 1]);
}

#[test]
fn a_run_is_kept_only_for_the_same_rights_input_and_limit() {
    let source = "/* varplace: run */\n/* varplace: args a */\nint main(int argc, char **argv) { return argc - 2; }\n";
    let project = Counted::new(&[("a.c", source)]);
    // They are the host's.
    project.0.tool(&["rm", "tools/cc1", "tools/as", "tools/ld"]);
    let unpacked = Path::new("/usr/local/lib/varplace/qemu");
    let real = which::which("qemu-system-arm").map_or_else(
        |_| {
            let libraries =
                ["usr/lib", "lib"].map(|lib| unpacked.join(lib).join("x86_64-linux-gnu").display().to_string());
            format!("env LD_LIBRARY_PATH={} {}/usr/bin/qemu-system-arm", libraries.join(":"), unpacked.display())
        },
        |path| path.display().to_string(),
    );
    // Confined, it cannot write its note, and it then stops.
    let note = format!("echo qemu >> {:?} || exit 1", project.0.path("log"));
    project.0.script("tools/qemu-system-arm", &format!("{note}\nexec {real} \"$@\""));
    let runs = |options: &str, status| {
        project.run_in("one", &format!("verify a.c --target arm --level O0 {options}")).0.exits(status);
        project.count("qemu")
    };
    assert_eq!(runs("--unconfined", 0), 1);
    project.0.edit("one/a.c", "}\n", "} /* A comment. */\n");
    assert_eq!(runs("--unconfined", 0), 0);
    assert_eq!(runs("--unconfined --timeout 7", 0), 1);
    runs("", 2);
    project.run_in("one", "verify a.c --target arm --level O0 --unconfined --no-run").0.says("--no-run");
    project.0.edit("one/a.c", "args a", "args a b");
    assert_eq!(runs("--unconfined", 1), 1);
}
