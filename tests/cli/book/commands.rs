//! What a reader copies from a page builds, and binutils then agree with the map.

use std::fs;
use std::process::Command;

use rayon::prelude::*;
use serde::Deserialize;

use super::browser::Browser;
use super::{assert_links_resolve, site};
use crate::project::{Project, Run, repository};

#[derive(Debug, Deserialize)]
struct Copied {
    /// The name and the text of each listing.
    files: Vec<(String, String)>,
    commands: Vec<String>,
    /// Each section with the names drawn in it, from the top down.
    bands: Vec<(String, Vec<String>)>,
}

/// Selects as a reader would, so that the style sheet has its say in what is copied.
const COPY: &str = "{
    const shown = (selector, within = document) => [...within.querySelectorAll(selector)].filter(one => one.getClientRects().length);
    const copy = element => (getSelection().selectAllChildren(element), getSelection().toString());
    document.querySelectorAll('.listing').forEach(listing => listing.open = true);
    ({
        files: shown('.listing').map(listing => [listing.firstChild.textContent, copy(listing.lastChild)]),
        commands: shown('.command code').map(copy),
        bands: shown(`[data-place^='.']`).map(band => [band.dataset.place, shown('.chip .label, .caption tspan', band).map(label => label.textContent)]),
    })
}";

fn copy(browser: &mut Browser, project: &Project, page: &str) -> Copied {
    browser.open(&project.path(page));
    serde_json::from_value(browser.evaluate(COPY)).unwrap()
}

/// Returns what the second command prints.
fn follow(copied: &Copied) -> String {
    let folder = Project::new();
    copied.files.iter().for_each(|(name, text)| folder.write(name, format!("{text}\n")));
    let run = |line: &String| {
        let run = Run::from(Command::new("sh").args(["-c", line]).current_dir(folder.path("")).output().unwrap());
        assert_eq!(run.status, Some(0), "{line}\n{}", run.output());
        run.stdout
    };
    let [build, read_back] = &copied.commands[..] else { panic!("expected two commands in {copied:?}") };
    run(build);
    run(read_back)
}

/// Returns how many names were compared.
fn assert_agree(copied: &Copied, symbols: &str) -> usize {
    let mut compared = 0;
    for (section, labels) in &copied.bands {
        let unordered = labels.iter().skip_while(|label| *label != "order not measured").collect::<Vec<_>>();
        let names = labels.iter().map(|label| label.trim_end_matches("()"));
        let names =
            names.filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_') && !name.starts_with('_'));
        let mut above = u64::MAX;
        for name in names {
            // gcc calls a static local `name.1`, and clang `function.name`.
            let is_it = |words: &Vec<&str>| {
                words.contains(&section.as_str()) && words.last().unwrap().split('.').any(|part| part == name)
            };
            let lines = symbols.lines().map(|line| line.split_whitespace().collect()).filter(is_it);
            let addresses = lines.map(|words| u64::from_str_radix(words[0], 16).unwrap());
            let address =
                addresses.filter(|&address| address <= above || unordered.iter().any(|label| *label == name)).max();
            above =
                address.unwrap_or_else(|| panic!("no `{name}` next in {section}:\n{symbols}\n{:?}", copied.commands));
            compared += 1;
        }
    }
    compared
}

/// Each lesson is built in one cell, and the lessons take the targets in turn.
#[test]
fn every_lessons_commands_work_on_its_listing() {
    const CELLS: [(&str, &str); 3] = [("m64", "O0"), ("m32", "O2"), ("arm", "Os")];
    let project = Project::new().copy("corpus", "corpus").copy("varplace.toml", "varplace.toml");
    let all = walkdir::WalkDir::new(repository().join("corpus")).sort_by_file_name().into_iter().map(Result::unwrap);
    let mut shares: [Vec<String>; 3] = Default::default();
    for (turn, file) in all.filter(|file| file.path().extension().is_some_and(|extension| extension == "c")).enumerate()
    {
        let text = fs::read_to_string(file.path()).unwrap();
        let allows = |directive: &str, word: &str| {
            text.lines().filter(|line| line.contains(directive)).all(|line| line.contains(word))
        };
        let suits =
            |&cell: &usize| allows("varplace: targets", CELLS[cell].0) && allows("varplace: levels", CELLS[cell].1);
        if text.starts_with("/* # ") {
            let cell =
                (turn..turn + 3).map(|cell| cell % 3).find(suits).unwrap_or_else(|| panic!("no cell suits {file:?}"));
            shares[cell].push(file.path().strip_prefix(repository()).unwrap().display().to_string());
        }
    }
    let (mut browser, mut pages) = (Browser::start(), Vec::new());
    for ((target, level), share) in CELLS.iter().zip(&shares) {
        project.run(&format!("book --target {target} --level {level} --out {target} {}", share.join(" "))).exits(0);
        let lessons = site(&project, target).into_iter().filter(|(_, text)| text.contains("class=\"lab\""));
        pages.extend(lessons.map(|(name, _)| copy(&mut browser, &project, &format!("{target}/{name}"))));
    }
    assert_eq!(pages.len(), shares.concat().len());
    let compared: usize = pages.par_iter().map(|copied| assert_agree(copied, &follow(copied))).sum();
    assert!(compared > pages.len());
}

const WITH_HEADERS: &str = "#include \"../limits.h\"\n#include <board/pins.h>\n#include <math.h>\n\n\n\
    int levels[MOST + PIN];\t/* .bss */\n\ndouble other(void);\n\ndouble root(void) { return sqrt(other()); }";

const NOTES: &str = "!!! tip \"Try it\"\n\n    Some advice.\n\n    ```\n    char *p = malloc(4); // on the heap\n    puts(p);\n    ```\n\n\
    ```c\nwidget w; // local, on the stack\n```\n";

#[test]
fn a_fragment_is_listed_with_what_completes_it() {
    let project = Project::new().file("notes.md", NOTES);
    project.run("book --prose notes.md --target m64 --level O0").exits(0);
    assert_links_resolve(&site(&project, "book"));
    let browser = &mut Browser::start();
    let copied = copy(browser, &project, "book/notes.html");
    assert!(assert_agree(&copied, &follow(&copied)) > 1);
    assert!(browser.shown(".added").contains("<stdlib.h>"));
    assert_eq!(browser.shown(".prose > :is(h6, p), pre"), "Try it|Some advice.|widget w; // local, on the stack");
}

#[test]
fn the_commands_name_every_file_and_library() {
    let project = Project::new()
        .file("c/limits.h", "#define MOST 4\n")
        .file("c/inc/board/pins.h", "#define PIN 2\n")
        .file("c/my lesson/other.c", "double other(void) { return 2; }\n")
        .file("c/my lesson/it's.c", format!("/* varplace: with other.c */\n{WITH_HEADERS}\n").replace('\n', "\r\n"))
        .file("c/my lesson/alone.c", WITH_HEADERS)
        .file("c/old.md", "```c\nint seen = 1; /* .data */\nmain() { return seen; }\n```\n");
    project.run("book c --flags=-Ic/inc --target m64,arm --level O0").exits(0);
    let browser = &mut Browser::start();
    for page in ["my-lesson-it-s.html", "my-lesson-it-s.html?target=arm", "my-lesson-alone.html", "old.html"] {
        let copied = copy(browser, &project, &format!("book/{page}"));
        assert!(assert_agree(&copied, &follow(&copied)) > 1);
    }
    // This target finds its C library through a flag.
    project.write("board.c", "#include <string.h>\nchar name[64]; /* .bss */\n");
    project.run("book board.c --target riscv32imac-unknown-none-elf --level O0 --out board").exits(0);
    let copied = copy(browser, &project, "board/board.html");
    assert_eq!(assert_agree(&copied, &follow(&copied)), 1);

    let copied = copy(browser, &project, "book/my-lesson-alone.html");
    let names: Vec<&str> = copied.files.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(names, ["my lesson/alone.c", "limits.h", "inc/board/pins.h"]);
    assert_eq!(copied.files[0].1.trim_end(), WITH_HEADERS);
    assert!(browser.shown(".command small").contains("stops before the linker"));
}

#[test]
fn the_headers_of_a_users_isystem_folder_are_listed() {
    let outside =
        Project::new().file("sdk/chip.h", "#include <sub/pins.h>\n").file("sdk/sub/pins.h", "#define PINS 2\n");
    let project = Project::new()
        .file("vendor/most.h", "#include <stdio.h>\n#define MOST 4\n")
        .file("c/a.c", "#include <most.h>\n#include <chip.h>\nint levels[MOST + PINS]; /* .bss */\n");
    let flags = format!("--flags=-isystemvendor --flags=-isystem{}", outside.path("sdk").display());
    project.run(&format!("book c {flags} --target m64 --level O0")).exits(0);
    let copied = copy(&mut Browser::start(), &project, "book/a.html");
    let names: Vec<&str> = copied.files.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(names, ["c/a.c", "vendor/most.h", "sdk/chip.h", "sdk/sub/pins.h"]);
    assert_eq!(assert_agree(&copied, &follow(&copied)), 1);
}
