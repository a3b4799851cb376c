//! `verify --watch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::project::Project;

const ONE_CELL: &str = "--target m64 --level O0";
const TRUE: &str = "int a = 1; /* .data */\n";
const FALSE: &str = "int a = 1; /* .bss */\n";
/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

struct Watch {
    child: Child,
    /// All that each check wrote.
    checks: Receiver<String>,
}

impl Watch {
    fn start(project: &Project, options: &str) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = project.command(&shlex::split(&format!("verify --watch --format short {options}")).unwrap());
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (sender, checks) = channel();
        std::thread::spawn(move || {
            let mut check = String::new();
            for line in BufReader::new(reader).lines().map_while(Result::ok) {
                check += &format!("{line}\n");
                if line.starts_with("watching for changes") {
                    let _ = sender.send(std::mem::take(&mut check));
                }
            }
        });
        Self { child, checks }
    }

    /// Waits for a check that says this, and returns all that was written until its end.
    /// An earlier one may have seen half of a save.
    #[track_caller]
    fn says(&self, text: &str) -> String {
        let mut all = String::new();
        while !all.contains(text) {
            match self.checks.recv_timeout(PATIENCE) {
                Ok(check) => all += &check,
                Err(error) => panic!("{error}: expected {text:?} after:\n{all}"),
            }
        }
        all
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn every_way_to_save_is_seen() {
    let project = Project::with_source(TRUE);
    let rename = |from, to| fs::rename(project.path(from), project.path(to)).unwrap();
    let watch = Watch::start(&project, &format!("a.c {ONE_CELL}"));
    watch.says("ok: 1 claim");
    for _ in 0..2 {
        project.write(".a.c.tmp", FALSE);
        rename(".a.c.tmp", "a.c");
        assert!(watch.says("a.c:1:12: error: false claim").contains("checking again, as a.c changed"));
        rename("a.c", "a.c~");
        project.write("a.c", TRUE);
        watch.says("ok: 1 claim");
    }
    // In place, and with the same size and time.
    let modified = project.path("a.c").metadata().unwrap().modified().unwrap();
    project.write("a.c", TRUE.replace("= 1", "= 0"));
    fs::File::open(project.path("a.c")).unwrap().set_modified(modified).unwrap();
    watch.says("found: .bss");
}

#[test]
fn errors_do_not_end_it() {
    let project = Project::new().file("varplace.toml", "levels = [");
    let watch = Watch::start(&project, "src/a.c --target m64");
    watch.says("in varplace.toml");
    project.write("varplace.toml", "levels = ['O0']");
    watch.says("cannot read src/a.c");
    project.write("src/a.c", "#include \"../inc/a.h\"\nint a = VALUE; /* .data */\n");
    watch.says("inc/a.h");
    project.write("inc/a.h", "#include \"deep/b.h\"\n");
    project.write("inc/deep/b.h", "#error not yet\n");
    watch.says("not yet");
    project.write("inc/deep/b.h", "#define VALUE 1\n");
    watch.says("ok: 1 claim in 1 file, 1 cell");
    project.write("varplace.toml", "levels = ['O0', 'O2']");
    watch.says("ok: 1 claim in 1 file, 2 cells");
}

#[test]
fn files_and_folders_come_and_go() {
    let project = Project::new().file("corpus/a.c", TRUE).file("varplace.toml", "corpus = ['corpus']");
    let watch = Watch::start(&project, ONE_CELL);
    watch.says("ok: 1 claim in 1 file");
    for _ in 0..2 {
        project.write("corpus/new/deep/b.c", TRUE);
        watch.says("ok: 2 claims in 2 files");
        project.write("corpus/new/deep/b.c", FALSE);
        watch.says("corpus/new/deep/b.c:1:12: error");
        fs::remove_dir_all(project.path("corpus/new")).unwrap();
        watch.says("ok: 1 claim in 1 file");
    }
}

#[test]
fn linked_files_scripts_and_headers_elsewhere_count() {
    let script = |section| format!("SECTIONS {{ .text : {{ *(.text*) }} {section} : {{ *(.data*) }} }}");
    let project = Project::new()
        .file("real/a.c", "#include <sys/value.h>\nint a = VALUE; /* .data */\n")
        .file("include/sys/value.h", "#define VALUE 1\n")
        .file("board/link.script", script(".data"))
        .file("other/b.c", "int b;\n");
    std::os::unix::fs::symlink("real/a.c", project.path("a.c")).unwrap();
    let watch =
        Watch::start(&project, "a.c --target arm --level O0 --with other/b.c --flags '-Iinclude -T board/link.script'");
    watch.says("ok: 1 claim");
    project.write("board/link.script", script(".fast"));
    watch.says("found: .fast");
    project.write("include/sys/value.h", "#define VALUE 0\n");
    watch.says("found: .bss");
    project.edit("real/a.c", ".data", ".bss");
    watch.says("ok: 1 claim");
    project.write("other/b.c", "int b; /* .bss */\n");
    watch.says("ok: 2 claims");
}

#[test]
fn a_file_of_flags_and_a_linked_file_count_before_they_exist() {
    let project = Project::with_source("/* varplace: with lib/b.c */\nint a = VALUE; /* .data */\n")
        .file("varplace.toml", "[target.m64]\nflags = ['@build/flags.txt']");
    let watch = Watch::start(&project, &format!("a.c {ONE_CELL}"));
    watch.says("flags.txt");
    project.write("build/flags.txt", "-DVALUE=1");
    watch.says("there is no file `lib/b.c`");
    project.write("lib/b.c", "int b;\n");
    watch.says("ok: 1 claim");
    project.write("build/flags.txt", "-DVALUE=0");
    watch.says("found: .bss");
}

#[test]
fn an_image_and_its_sources_count() {
    let project = Project::with_source(format!("{TRUE}int main(void) {{ return 0; }}\n"));
    let build = |flags: &str| {
        fs::create_dir_all(project.path("build")).unwrap();
        project.shell(&format!("gcc -g a.c -o build/fw.elf {flags}"));
    };
    let watch = Watch::start(&project, "--elf build/fw.elf");
    watch.says("cannot read build/fw.elf");
    build("");
    watch.says("ok: 1 claim");
    project.edit("a.c", ".data", ".bss");
    watch.says("found: .data");
    fs::remove_dir_all(project.path("build")).unwrap();
    watch.says("cannot read build/fw.elf");
    project.edit("a.c", "= 1", "= 0");
    build("");
    watch.says("ok: 1 claim");
}

#[test]
fn other_files_and_its_own_drafts_of_snapshots_start_no_check() {
    let project = Project::with_source(TRUE).file("varplace.toml", "corpus = ['.']\nsnapshots = 'snapshots'");
    let watch = Watch::start(&project, ONE_CELL);
    watch.says("is missing");
    for name in ["notes.txt", "a.c~", ".a.c.swp", ".#a.h", ".git/b.c"] {
        project.write(name, TRUE);
    }
    // This run leaves time for a check that those would start.
    project.run(&format!("verify {ONE_CELL} --no-cache")).exits(1);
    project.run(&format!("verify {ONE_CELL} --bless")).exits(0);
    let written = watch.says("1 snapshot unchanged");
    assert!(
        written.lines().filter(|line| line.starts_with("checking again")).all(|line| line.contains("as snapshots/")),
        "{written}"
    );
}

#[test]
fn ctrl_c_ends_it_and_leaves_nothing() {
    let project = Project::with_source(TRUE);
    let mut watch = Watch::start(&project, &format!("a.c {ONE_CELL}"));
    watch.says("ok: 1 claim");
    kill_process(Pid::from_child(&watch.child), Signal::INT).unwrap();
    assert_eq!(watch.child.wait().unwrap().signal(), Some(2));
    assert_eq!(fs::read_dir(project.path("../tmp")).unwrap().count(), 0);
}

#[test]
fn it_blesses_nothing() {
    Project::with_source(TRUE).run("verify a.c --watch --bless").exits(2).says("cannot be used with");
}
