//! Every example of the corpus, each as named tests of the real binary.

#[allow(dead_code, reason = "shared with the other tests, which use the rest")]
#[path = "cli/project.rs"]
mod project;

use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use project::{Project, Run, repository, select};
use serde_json::Value;
use varplace::internal::{Annotated, Claim, Comment, Directive, Reading, Source};

type Check = fn(&str);

const CHECKS: [(&str, Check); 5] = [
    ("verifies", verifies_with_its_snapshot),
    ("has_no_warnings", compiles_without_warnings),
    ("fails_when_mutated", fails_with_each_claim_made_false),
    ("annotates", verifies_with_its_claims_written_afresh),
    ("sizes", has_the_sizes_that_binutils_reports),
];

fn main() {
    let files = walkdir::WalkDir::new(repository().join("corpus")).sort_by(|left, right| left.path().cmp(right.path()));
    let paths = files.into_iter().map(|entry| entry.unwrap().into_path());
    let examples =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "c") && read(path).has_claims());
    let examples: Vec<String> =
        examples.map(|path| path.strip_prefix(repository()).unwrap().to_str().unwrap().to_owned()).collect();
    // One check after the other, so that the first has filled the cache for the rest.
    let trials = CHECKS.into_iter().flat_map(|(name, check)| {
        examples.iter().map(move |example| {
            let example = example.clone();
            Trial::test(format!("{name}::{example}"), move || {
                check(&example);
                Ok(())
            })
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn read(path: &Path) -> Annotated {
    let reading = Reading { encoding: encoding_rs::UTF_8, prose: false, firmware: false };
    Annotated::new(Source::read(path, reading.encoding).unwrap(), reading).unwrap()
}

/// Runs with a cache that the checks share. A copy with other comments is thus not compiled again.
fn run_in(folder: &Path, arguments: &[&str]) -> Run {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_varplace"));
    command.args(arguments).args(["--cache-dir", env!("CARGO_TARGET_TMPDIR")]).current_dir(folder);
    command.env_remove("CLICOLOR_FORCE").output().unwrap().into()
}

fn in_repository(arguments: &[&str]) -> Run {
    run_in(repository(), arguments)
}

/// A copy of an example's chapter, with no snapshots, in which the example's comments are rewritten.
fn rewritten(example: &str, rewrite: impl Fn(&Comment) -> Option<String>) -> Project {
    let chapter = Path::new(example).parent().unwrap().to_str().unwrap();
    let project = Project::new().copy(chapter, chapter).copy("varplace.toml", "varplace.toml");
    project.edit("varplace.toml", "snapshots =", "# snapshots =");
    let (file, mut text) = (read(&project.path(example)), project.read(example));
    for mark in file.marks.iter().rev() {
        let span = file.source.comments[mark.comment].span.clone();
        if let Some(comment) = rewrite(&mark.meaning) {
            let line_ends = "\n".repeat(text[span.clone()].matches('\n').count() - comment.matches('\n').count());
            text.replace_range(span, &comment.replace("*/", &(line_ends + "*/")));
        }
    }
    project.file(example, text)
}

fn verifies_with_its_snapshot(example: &str) {
    in_repository(&["verify", example])
        .exits(0)
        .says("1 snapshot unchanged")
        .never_says("warning")
        .never_says("unread");
}

fn compiles_without_warnings(example: &str) {
    in_repository(&["explain", example, "--level", "O0,O2", "--flags", "-Wall -Wextra -Werror"]).exits(0);
}

fn fails_with_each_claim_made_false(example: &str) {
    let mutated = rewritten(example, |meaning| match meaning {
        Comment::Claim { claim, .. } | Comment::IfRegion(claim) => {
            let mut claim = Claim { note: None, ..Claim::clone(claim) };
            claim.clauses.iter_mut().flat_map(|clause| &mut clause.terms).for_each(|term| *term = term.opposite());
            Some(format!("/* {claim} */"))
        }
        Comment::Directive(Directive::Run(_, condition)) => Some(format!("/* varplace: run SIGUSR1 {condition} */")),
        _ => None,
    });
    let original = in_repository(&["verify", example, "--format", "json"]).json();
    let mutant = run_in(&mutated.path(""), &["verify", example, "--format", "json"]).exits(1).json();
    let (original, mutant) = (select(&original, "checks", &[]), select(&mutant, "checks", &[]));
    assert_eq!(original.len(), mutant.len());
    for (original, mutant) in original.iter().zip(mutant).filter(|(original, _)| original["verdict"] == "held") {
        // What the optimiser removed refutes a negation, but only elides the positive claim.
        let is_of_nothing =
            original["found"] == "optimized-out" || original["found"] == "register" && mutant["claimed"] == "stack";
        let is_caught = mutant["verdict"] == "failed" || is_of_nothing && mutant["verdict"] == "elided";
        assert!(is_caught && original["subject"] == mutant["subject"], "{original}\nbecame\n{mutant}");
    }
}

fn verifies_with_its_claims_written_afresh(example: &str) {
    let project =
        rewritten(example, |meaning| matches!(meaning, Comment::Claim { .. } | Comment::IfRegion(_)).then(String::new));
    let run = |arguments: &[&str]| run_in(&project.path(""), arguments);
    run(&["annotate", example, "--write"]).exits(0);
    let annotated = project.read(example);
    let verified = run(&["verify", example]);
    // An example may be about nothing but strings or functions.
    if read(&project.path(example)).has_claims() {
        verified.exits(0)
    } else {
        verified.says("no claims were found")
    };
    assert_eq!(run(&["annotate", example]).exits(0).stdout, annotated);
}

/// Builds each target by hand, as the example's directives say, for `size(1)` to measure.
fn has_the_sizes_that_binutils_reports(example: &str) {
    let file = read(&repository().join(example));
    let directives = || {
        file.marks
            .iter()
            .filter_map(|mark| if let Comment::Directive(directive) = &mark.meaning { Some(directive) } else { None })
    };
    let (folder, name) = example.rsplit_once('/').unwrap();
    let project = Project::new().copy(folder, "");
    let report = in_repository(&["size", example, "--format", "json"]).exits(0).json();
    let size = |item: &Value| item["size"].as_u64().unwrap();
    for cell in select(&report, "cells", &[]) {
        let target = cell["target"].as_str().unwrap();
        let mut words: Vec<String> = directives()
            .flat_map(|directive| match directive {
                Directive::With(files) => files.clone(),
                Directive::Flags(flags, condition)
                    if condition.selects_target(&target.into())
                        && condition.selects_level(varplace::internal::Level::O0) =>
                {
                    flags.clone()
                }
                _ => Vec::new(),
            })
            .collect();
        words.extend(
            (target == "arm-none-eabi" && !words.iter().any(|word| word == "-nostdlib"))
                .then(|| "--specs=nosys.specs".into()),
        );
        let compiler = if target == "arm-none-eabi" {
            "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb".into()
        } else {
            format!("gcc -{target} -fPIE -pie")
        };
        // `assert` stores the file's name.
        project.shell(&format!("{compiler} -fmacro-prefix-map=./={folder}/ ./{name} {} -o program", words.join(" ")));
        let by_binutils = project.shell("size program");
        let columns = ["text", "data", "bss"].map(|column| cell[column].to_string());
        assert_eq!(by_binutils.split_whitespace().skip(6).take(3).collect::<Vec<_>>(), columns, "{target}");
        for section in select(cell, "sections", &[]) {
            assert_eq!(
                select(section, "parts", &[]).into_iter().map(size).sum::<u64>(),
                size(section),
                "{target} {}",
                section["name"]
            );
        }
    }
}
