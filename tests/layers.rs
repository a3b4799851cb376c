//! The invariants of docs/architecture.md that the compiler does not enforce.

use std::fs;
use std::path::{Path, PathBuf};

/// Each folder of `src/` may use only those before it.
const LAYERS: [&str; 17] = [
    "support",
    "model",
    "claim",
    "syntax",
    "image",
    "cache",
    "config",
    "toolchain",
    "locate",
    "bind",
    "probe",
    "observe",
    "check",
    "analysis",
    "snapshot",
    "report",
    "cli",
];

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The Rust files of a layer, without their comments and their unit tests.
fn code_of(layer: &str) -> Vec<(PathBuf, String)> {
    let paths =
        walkdir::WalkDir::new(repository().join("src").join(layer)).into_iter().map(|entry| entry.unwrap().into_path());
    let mut files = Vec::new();
    for path in
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs"))
    {
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        files.push((path, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")));
    }
    files
}

#[track_caller]
fn never_in(layers: &[&str], forbidden: &[&str]) {
    for (path, code) in layers.iter().flat_map(|layer| code_of(layer)) {
        for word in forbidden {
            assert!(!code.contains(word), "{} has `{word}`", path.display());
        }
    }
}

#[test]
fn every_folder_is_a_layer_and_the_architecture_lists_them_in_order() {
    for entry in fs::read_dir(repository().join("src")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(LAYERS.contains(&name.as_str()) || name == "lib.rs" || name == "main.rs", "src/{name} is in no layer");
    }
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"));
    assert_eq!(rows.map(|(folder, _)| folder).filter(|folder| LAYERS.contains(folder)).collect::<Vec<_>>(), LAYERS);
}

#[test]
fn a_layer_uses_only_those_before_it() {
    for (index, layer) in LAYERS.iter().enumerate() {
        let later: Vec<String> = LAYERS[index + 1..].iter().map(|later| format!("crate::{later}")).collect();
        // A grouped import would hide a layer's name from this test.
        never_in(&[layer], &later.iter().map(String::as_str).chain(["crate::{"]).collect::<Vec<_>>());
    }
}

#[test]
fn the_readers_know_nothing_of_each_other() {
    never_in(&["image"], &["crate::claim", "crate::syntax"]);
}

#[test]
fn data_and_verdicts_touch_no_file() {
    never_in(
        &["model", "claim", "bind", "check", "analysis"],
        &["std::fs", "std::process", "files::read", "files::replace"],
    );
}

#[test]
fn only_the_toolchain_starts_a_process() {
    let others: Vec<&str> = LAYERS.into_iter().filter(|layer| *layer != "toolchain").collect();
    never_in(&others, &["Command::new"]);
}
