//! One checkout stays green under every compiler that it was blessed with.

use super::{DRAFT, SNAPSHOT, changed_rows};
use crate::project::{Project, Run};

/// Like `const volatile`, `trim` moves with gcc 13. It does so whichever gcc the system has.
const SOURCE: &str = "int claimed; /* .bss */
#if VERSION >= 13
const
#endif
int trim = 7;
int table[2] = {1, 2};
";

fn project() -> Project {
    let config = "corpus = ['corpus']\nsnapshots = 'snapshots'\ntargets = ['m64']\nlevels = ['O0', 'O2']";
    let project = Project::new().file("varplace.toml", config).file("corpus/a.c", SOURCE);
    for version in 9..=16 {
        project.gcc_of_version(version);
    }
    project
}

fn under(project: &Project, version: u32, options: &str) -> Run {
    project.run(&format!("verify --cc m64=./gcc-{version} {options}"))
}

fn blessed_under(versions: &[u32]) -> Project {
    let project = project();
    for &version in versions {
        under(&project, version, "--bless").exits(0);
    }
    project
}

#[track_caller]
fn is_green_under(project: &Project, versions: &[u32]) {
    for &version in versions {
        under(project, version, "").exits(0).says("unchanged");
    }
}

impl Project {
    /// The system's gcc, as `./gcc-N`, with that version in its banner and in the macro `VERSION`.
    pub fn gcc_of_version(&self, version: u32) {
        let banner = format!("gcc \"$@\" 2>&1 | sed 's/^gcc version [0-9.]*/gcc version {version}.1.0/'; exit");
        self.script(
            &format!("gcc-{version}"),
            &format!("case \"$*\" in *-###*) {banner};; esac\nexec gcc -DVERSION={version} \"$@\""),
        );
    }
}

#[test]
fn a_new_compiler_is_a_toolchain_change_and_adds_only_what_it_moved() {
    let project = blessed_under(&[12]);
    let before = project.read(SNAPSHOT);
    let run = under(&project, 14, "");
    run.exits(1).says("after a toolchain change").says("m64 was blessed with gcc 12.1.0; this run used gcc 14.1.0");
    run.says("trim: was .data, 4 bytes; is .rodata, 4 bytes").never_says("cargo insta");
    assert_eq!(run.output().matches("diff:").count(), 1);
    under(&project, 14, "--bless").exits(0);
    let after = project.read(SNAPSHOT);
    assert_eq!(changed_rows(&before, &after), (vec![], vec!["trim | all under gcc >= 14 | .rodata | 4".to_owned()]));
    is_green_under(&project, &[9, 12, 14, 16]);
    under(&project, 16, "--bless").exits(0);
    assert_eq!(project.read(SNAPSHOT), after);
    assert_eq!(project.read("snapshots/compilers.txt"), "m64: gcc 12.1.0\nm64: gcc 14.1.0\nm64: gcc 16.1.0\n");
}

#[test]
fn another_compiler_is_compared_with_the_nearest_of_its_family_or_else_the_first() {
    let project = blessed_under(&[15, 9]);
    is_green_under(&project, &[9, 10, 11, 13, 14, 15, 16]);
    project.run("verify --cc m64=clang --flags -DVERSION=13").exits(0);
    project.run("verify --cc m64=clang").exits(1).says("blessed with gcc 15.1.0; this run used clang");
    project.run("verify --cc m64=clang --bless").exits(0);
    assert!(project.read(SNAPSHOT).contains("all under clang |"));
    project.run("verify --cc m64=clang").exits(0);
    // 12 agrees with 9, and 13 with 15, so neither shows a difference. Both must stay green once blessed.
    for version in [12, 13] {
        under(&project, version, "--bless").exits(0);
    }
    is_green_under(&project, &[9, 12, 13, 15]);
}

#[test]
fn an_edit_takes_one_blessing_with_any_one_compiler() {
    let project = blessed_under(&[12, 14]);
    let edits = [
        ("int table[2]", "int added;\nint table[2]", 14),
        ("table[2]", "table[3]", 14),
        ("int added;", "", 12),
        ("int trim", "char trim", 12),
        ("int table", "int f(void) { return 0; }\nint table", 12),
        ("return 0; }", "return 0; } /* .text */", 14),
        (" /* .text */", "", 14),
        ("int claimed;", "int more;\nint claimed;", 16),
    ];
    for (old, new, version) in edits {
        project.edit("corpus/a.c", old, new);
        under(&project, version, "--bless").exits(0).says("1 snapshot blessed");
        is_green_under(&project, &[12, 14]);
    }
    project.write("corpus/b.c", "int b; /* .bss */");
    under(&project, 14, "--bless").exits(0);
    is_green_under(&project, &[12, 14]);
    assert_eq!(project.read(SNAPSHOT).matches("under").count(), 1);
}

#[test]
fn compilers_that_disagree_on_a_new_object_do_not_undo_each_other() {
    for [first, second] in [[12, 14], [14, 12]] {
        let project = blessed_under(&[12, 14]);
        project.write("corpus/a.c", format!("{SOURCE}#if VERSION >= 13\nint only_new;\nconst\n#endif\nint gain = 1;"));
        under(&project, first, "--bless").exits(0);
        under(&project, second, "").exits(1).says("gain: was").says("only_new: was");
        under(&project, second, "--bless").exits(0);
        is_green_under(&project, &[12, 14]);
    }
}

#[test]
fn compilers_converge_whatever_headers_levels_and_edits_come_between() {
    let headers = "#if VERSION >= 13\n#include \"new.h\"\n#else\n#include \"old.h\"\n#endif\nQUALIFIER int gain = 1;";
    for options in ["--bless", "--bless --level O0"] {
        let project = blessed_under(&[12, 14])
            .file("corpus/new.h", "#define QUALIFIER const")
            .file("corpus/old.h", "#define QUALIFIER");
        // For gcc 12, the second edit moves nothing.
        for addition in ["int gain = 1;", headers] {
            project.write("corpus/a.c", format!("{SOURCE}{addition}"));
            under(&project, 12, options).exits(0);
        }
        under(&project, 14, options).exits(0);
        for version in [12, 14] {
            under(&project, version, "--level O0").exits(0);
        }
    }
}

#[test]
fn what_only_a_new_compiler_sees_is_not_put_down_to_an_earlier_edit() {
    let project = blessed_under(&[12]).file("corpus/a.c", format!("{SOURCE}#if VERSION >= 13\nint only_new;\n#endif"));
    under(&project, 14, "--bless").exits(0);
    is_green_under(&project, &[12, 14]);
}

#[test]
fn a_draft_or_a_part_blessed_under_a_new_compiler_loses_nothing() {
    let project = project().file("Cargo.toml", "");
    for version in [12, 14] {
        under(&project, version, "").exits(1).says("cargo insta review");
        std::fs::rename(project.path(DRAFT), project.path(SNAPSHOT)).unwrap();
    }
    is_green_under(&project, &[12, 14, 16]);
    let project = blessed_under(&[12]);
    for level in ["O0", "O2"] {
        under(&project, 14, &format!("corpus/a.c --level {level} --bless")).exits(0).says("1 snapshot blessed");
    }
    is_green_under(&project, &[12, 14]);
}

#[test]
fn a_damaged_list_of_compilers_is_an_error() {
    let project = blessed_under(&[12]).file("snapshots/compilers.txt", "<<<<<<< HEAD\n");
    under(&project, 12, "--bless").exits(2).says("cannot read `<<<<<<< HEAD` in snapshots/compilers.txt");
}
