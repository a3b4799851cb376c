//! The cache saves the work, and never gives a stale answer.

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
    // Files as young as the run itself are not trusted, so the first run may store nothing.
    let first = [(); 2].map(|()| project.run(&line).exits(0).output());
    let count = compilations(project);
    assert_eq!(project.run(&line).output(), first[0]);
    assert_eq!(compilations(project), count, "it compiled again");
    change();
    project.run(&line).exits(1);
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
    project.run(VERIFY).exits(0);
    project.run(VERIFY).exits(0);
    project.file("v.h", "").run(VERIFY).exits(1);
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
fn damaged_entries_are_rebuilt_and_the_options_are_obeyed() {
    let project = counting("int x; /* .bss */");
    let entries = |folder: &str| {
        walkdir::WalkDir::new(project.path(folder))
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file() && entry.file_name() != "ledger")
            .map(|entry| entry.into_path())
            .collect::<Vec<_>>()
    };
    project.run(&format!("{VERIFY} --no-cache")).exits(0);
    project.run(&format!("{VERIFY} --cache-dir own")).exits(0);
    assert!(entries("../cache").is_empty() && !entries("own").is_empty());
    for damage in [|bytes: &mut Vec<u8>| bytes.truncate(40), |bytes: &mut Vec<u8>| *bytes.last_mut().unwrap() ^= 1] {
        for entry in entries("own") {
            let mut bytes = std::fs::read(&entry).unwrap();
            damage(&mut bytes);
            std::fs::write(entry, bytes).unwrap();
        }
        let count = compilations(&project);
        project.run(&format!("{VERIFY} --cache-dir own")).exits(0).says("1 held");
        assert_eq!(compilations(&project), count + 1);
    }
    project.run(&format!("{VERIFY} --cache-dir a.c/impossible")).exits(0);
}

#[test]
fn runs_at_the_same_time_agree() {
    let project = (0..4).fold(Project::new(), |project, index| {
        project.file(&format!("c/{index}.c"), format!("int v{index}; /* .bss */"))
    });
    let project = project.file("varplace.toml", "corpus = ['c']\nsnapshots = 's'\nlevels = ['O0']");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                project.run("verify --bless").exits(0).says("12 held");
            });
        }
    });
    project.run("verify").exits(0).says("4 snapshots unchanged");
}
