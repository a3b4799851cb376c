//! A scratch project, and the real binary run in it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// The tests in these files and folders count on an empty cache, or on programs that really run.
const WITH_OWN_CACHE: [&str; 2] = ["tests/cli/cache", "tests/cli/running"];

pub struct Project {
    /// Holds `work`, and beside it `tmp` and any `cache` of its own.
    home: TempDir,
    /// Most tests share one, so that each toolchain is examined, and each runtime compiled, only once.
    cache_home: PathBuf,
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    #[track_caller]
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        for folder in ["work", "tmp"] {
            fs::create_dir(home.path().join(folder)).unwrap();
        }
        let caller = std::panic::Location::caller().file();
        let cache_home = match WITH_OWN_CACHE.iter().any(|start| caller.starts_with(start)) {
            true => home.path().join("cache"),
            false => env!("CARGO_TARGET_TMPDIR").into(),
        };
        Self { home, cache_home }
    }

    /// A project whose only file is `a.c`.
    #[track_caller]
    pub fn with_source(text: impl AsRef<[u8]>) -> Self {
        Self::new().file("a.c", text)
    }

    pub fn file(self, name: &str, text: impl AsRef<[u8]>) -> Self {
        self.write(name, text);
        self
    }

    /// Copies a file or a folder of the repository into the project.
    pub fn copy(self, from: &str, to: &str) -> Self {
        let from = repository().join(from);
        for entry in
            walkdir::WalkDir::new(&from).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file())
        {
            let inside = entry.path().strip_prefix(&from).unwrap();
            self.write(
                Path::new(to).join(inside).to_str().unwrap().trim_end_matches('/'),
                fs::read(entry.path()).unwrap(),
            );
        }
        self
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn script(&self, name: &str, text: &str) {
        self.write(name, format!("#!/bin/sh\n{text}\n"));
        self.tool(&["chmod", "+x", name]);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} does not hold {old}");
        self.write(name, text.replacen(old, new, 1));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join("work").join(name)
    }

    /// `varplace` with a temporary folder of this project's own, and never the user's cache.
    pub fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_varplace"));
        command.args(arguments).current_dir(self.path("")).env_remove("CI").env_remove("CLICOLOR_FORCE");
        command.env("XDG_CACHE_HOME", &self.cache_home).env("TMPDIR", self.path("../tmp"));
        command
    }

    /// `line` is split as a shell would split it.
    pub fn run(&self, line: &str) -> Run {
        self.command(&shlex::split(line).unwrap()).output().unwrap().into()
    }

    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --format json")).json()
    }

    /// Runs another program, which must succeed, and returns its output.
    pub fn tool(&self, words: &[&str]) -> String {
        let output = Command::new(words[0]).args(&words[1..]).current_dir(self.path("")).env("LC_ALL", "C").output();
        let run = Run::from(
            output.unwrap_or_else(|error| panic!("{}: {error}; `cargo xtask test --setup` installs it", words[0])),
        );
        run.exits(0).stdout.clone()
    }

    /// [`Self::tool`], with the line split as a shell would split it.
    pub fn shell(&self, line: &str) -> String {
        self.tool(&shlex::split(line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    pub fn output(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.output().contains(text), "expected {text:?} in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.output().contains(text), "did not expect {text:?} in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.output()))
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The items of one of a document's lists that have all these values.
pub fn select<'a>(document: &'a Value, list: &str, values: &[(&str, &str)]) -> Vec<&'a Value> {
    let items = document[list].as_array().unwrap_or_else(|| panic!("no {list} in {document}"));
    items.iter().filter(|item| values.iter().all(|(key, value)| item[key] == *value)).collect()
}

/// The distinct values of one key among [`select`]'s items, sorted and joined by spaces.
pub fn values(document: &Value, list: &str, filter: &[(&str, &str)], key: &str) -> String {
    let text = |item: &Value| item[key].as_str().map_or(item[key].to_string(), str::to_owned);
    let distinct: std::collections::BTreeSet<String> = select(document, list, filter).into_iter().map(text).collect();
    distinct.into_iter().collect::<Vec<_>>().join(" ")
}

/// Every claim of a source passes in every cell, and none of them for want of being checked.
#[track_caller]
pub fn all_hold(source: &str, options: &str) -> Value {
    let project = Project::with_source(source);
    project.run(&format!("verify a.c {options}")).exits(0).never_says("never checked").never_says("unread");
    let report = project.json(&format!("verify a.c {options}"));
    assert!(report["summary"]["held"].as_u64() > Some(0));
    report
}

/// `verify` of a source on m64 at O0.
pub fn verify_once(source: &str) -> Run {
    Project::with_source(source).run("verify a.c --target m64 --level O0")
}

/// The distinct verdicts on a subject, among the checks that have these values.
pub fn verdicts(report: &Value, subject: &str, filter: &[(&str, &str)]) -> String {
    values(report, "checks", &[&[("subject", subject)], filter].concat(), "verdict")
}
