//! The cache under its size limit, a kill, failing writes and other runs.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use super::{VERIFY, compilations, counting};
use crate::project::{Project, Run};

fn files_in(project: &Project, folder: &str) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(project.path(folder)).into_iter().flatten();
    files.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// Four examples with a heap claim each, in two cells.
fn examples() -> Project {
    let source = |size| {
        format!(
            "#include <stdlib.h>\nint main(void) {{\nchar *volatile p = malloc({size}); /* heap, {size} bytes */\n}}"
        )
    };
    let project = (2..6).fold(Project::new(), |project, size| project.file(&format!("c/{size}.c"), source(size)));
    project.file("varplace.toml", "corpus = ['c']\ntargets = ['m64']\nlevels = ['O0', 'O2']")
}

#[test]
fn damaged_entries_are_rebuilt_and_the_options_are_obeyed() {
    let project = counting("int x; /* .bss */");
    project.run(&format!("{VERIFY} --no-cache")).exits(0);
    project.run(&format!("{VERIFY} --cache-dir own")).exits(0);
    assert!(files_in(&project, "../cache").is_empty() && !files_in(&project, "own").is_empty());
    for damage in [|bytes: &mut Vec<u8>| bytes.truncate(40), |bytes: &mut Vec<u8>| *bytes.last_mut().unwrap() ^= 1] {
        for entry in files_in(&project, "own") {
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
fn a_cache_that_is_too_large_loses_its_oldest_entries() {
    let project = counting("int x; /* .bss */");
    let entry = |age: u64| project.path(&format!("../cache/varplace/entries/0/{age:064x}"));
    std::fs::create_dir_all(entry(0).parent().unwrap()).unwrap();
    for age in 1..=60 {
        // It has no blocks on the disk.
        let file = File::create(entry(age)).unwrap();
        file.set_len(10 << 20).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age * 60)).unwrap();
    }
    project.run(VERIFY).exits(0);
    let size: u64 = files_in(&project, "../cache").iter().map(|path| path.metadata().unwrap().len()).sum();
    assert!(size <= 512 << 20 && entry(1).exists() && !entry(60).exists());
    project.run(VERIFY).exits(0);
    assert_eq!(compilations(&project), 1);
}

#[test]
fn runs_that_are_killed_leave_nothing_wrong() {
    let project = examples();
    let expected = project.json("verify --no-cache");
    for more in [1, 2, 3, 5, 8] {
        let enough = files_in(&project, "../cache").len() + more;
        let mut child = project.command(&["verify"]).stdout(Stdio::null()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() && files_in(&project, "../cache").len() < enough {
            std::thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(project.json("verify"), expected);
}

/// Past a limit on the size of files, a write fails half way, as it does on a full disk.
#[test]
fn writes_that_fail_leave_nothing_wrong() {
    let project = examples();
    let expected = project.json("verify c/2.c --no-cache");
    let usual = project.command(&["verify", "c/2.c", "--format", "json"]);
    let mut endings = Vec::new();
    for blocks in [0, 2, 8, 32, 128, 512] {
        let mut limited = Command::new("sh");
        limited.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"]);
        limited.arg(usual.get_program()).args(usual.get_args()).current_dir(project.path(""));
        limited.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let run = Run::from(limited.output().unwrap());
        run.never_says("panicked").never_says("\"verdict\": \"failed\"");
        endings.push(run.status);
    }
    assert_eq!(endings[0], Some(2));
    assert_eq!(project.json("verify c/2.c"), expected);
}

#[test]
fn runs_at_the_same_time_agree() {
    let project = examples();
    project.edit("varplace.toml", "corpus", "snapshots = 's'\ncorpus");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                project.run("verify --bless").exits(0).says("16 held");
            });
        }
    });
    project.run("verify").exits(0).says("4 snapshots unchanged");
}

#[test]
fn a_file_that_is_saved_during_the_build_is_not_trusted() {
    let project = Project::with_source("#include \"v.h\"\nint x = V; /* .bss */").file("v.h", "#define V 0");
    let (header, once) = (project.path("v.h"), project.path("once"));
    let save = format!("[ -e {once:?} ] || {{ touch {once:?}; echo '#define V 1' > {header:?}; }}");
    project.script("cc", &format!("gcc \"$@\" || exit\ncase \"$*\" in *' -c '*) {save};; esac"));
    project.run(VERIFY).exits(0);
    project.run(VERIFY).exits(1);
}
