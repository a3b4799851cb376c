//! `varplace book`.

mod browser;
mod chromium;
mod commands;
mod pictures;
mod reading;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::json;

use crate::project::Project;
use browser::Browser;

const QUICK: &str = "book --target m64 --level O0";
const ZERO: &str = "int zero; /* .bss */\n";
const TAB: (&str, u32) = ("Tab", 9);
const RIGHT: (&str, u32) = ("ArrowRight", 39);

const MOVING: &str = r#"/* # A table that moves
 *
 * **Often written:** It stays where it is.
 *
 * **Measured:** It moves.
 */
#include <stdlib.h>

static int table[] = {1, 2, 3, 4}; /* .data; .rodata when optimized */
const char *name = "x";            /* .data -> .rodata */
long wide;                         /* .bss, 4 bytes; 8 bytes on m64 */
char *block;

int main(int argc, char **argv)
{
    block = malloc(40);            /* -> heap */
    return table[argc & 3] == !argv;
}
"#;

/// Every file of the site, by name.
fn site(project: &Project, folder: &str) -> BTreeMap<String, String> {
    let names =
        fs::read_dir(project.path(folder)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.map(|name| (project.read(&format!("{folder}/{name}")), name)).map(|(text, name)| (name, text)).collect()
}

/// A project with these lessons of the corpus in `c/`.
fn lessons(paths: &[&str]) -> Project {
    let copy = |project: Project, path: &&str| {
        project.copy(&format!("corpus/{path}"), &format!("c/{}", path.rsplit('/').next().unwrap()))
    };
    paths.iter().fold(Project::new(), copy)
}

#[track_caller]
fn assert_fits(browser: &mut Browser, page: &Path, width: u32) {
    let screen = json!({"width": width, "height": 640, "deviceScaleFactor": 1, "mobile": true});
    browser.call("Emulation.setDeviceMetricsOverride", screen);
    browser.open(page);
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), width, "{page:?} scrolls sideways");
}

#[track_caller]
fn assert_in_order(page: &str, parts: &[&str]) {
    parts
        .iter()
        .fold(page, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} next in:\n{page}")).1);
}

#[track_caller]
fn assert_links_resolve(site: &BTreeMap<String, String>) {
    for (name, text) in site {
        for link in text.split(" href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()) {
            let is_sound = match link.strip_prefix('#') {
                Some(id) => text.contains(&format!(" id=\"{id}\"")),
                None => {
                    site.contains_key(link.trim_end_matches("#search"))
                        || link == "data:,"
                        || link.starts_with("https://")
                }
            };
            assert!(is_sound, "{name} links to {link}");
        }
    }
}

#[test]
fn in_a_browser_the_switch_moves_a_variable() {
    let project = Project::with_source(MOVING);
    project.run("book a.c --target m64,m32 --level O0,O2").exits(0);
    let mut browser = Browser::start();
    browser.open(&project.path("book/a.html"));
    let band = |browser: &mut Browser, place: &str| {
        let labels = browser.shown(&format!("[data-place='{place}'] .chip .label"));
        Vec::from_iter(BTreeSet::from_iter(labels.split('|'))).join("|")
    };
    assert_eq!(band(&mut browser, ".data"), "name|table");
    assert_eq!(band(&mut browser, "heap"), "*block");
    assert_eq!(browser.shown("#L9 .verdict"), "held .data");
    assert_eq!(browser.shown(".arrow"), "name points here at the start|block points here after line 16");
    assert_eq!(browser.shown(".moved, .differs"), "");

    browser.click("#O2");
    assert_eq!(band(&mut browser, ".data"), "name");
    assert_eq!(browser.shown("[data-place='.rodata'] .moved .label"), "table");
    assert_eq!(browser.shown("[data-place='.data'] .ghost .label"), "table");
    assert_eq!(browser.shown("#L9 .differs"), "held .rodata");
    assert!(browser.shown(".changes li").contains("table .data → .rodata"));

    browser.open(&project.path("book/index.html"));
    browser.open(&project.path("book/a.html"));
    let reaches_switch = (0..10).any(|_| {
        browser.press(TAB);
        browser.evaluate("document.activeElement.name") == "target"
    });
    assert!(reaches_switch);
    browser.press(RIGHT);
    assert_eq!(browser.shown("#L11 .differs"), "held .bss 4 bytes");
    assert_eq!(band(&mut browser, ".data"), "name|table");
    browser.press(TAB);
    browser.press(RIGHT);
    assert_eq!(band(&mut browser, ".data"), "name");
    assert_eq!(browser.shown(".command code:first-child"), "gcc -m32 -O2 a.c -o program");

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.evaluate(background);
    browser
        .call("Emulation.setEmulatedMedia", json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]}));
    assert_ne!(browser.evaluate(background), light);
    for page in site(&project, "book").keys().filter(|name| name.ends_with(".html")) {
        assert_fits(&mut browser, &project.path("book").join(page), 320);
    }

    // A browser drops a declaration that it cannot read, and says nothing.
    let style = project.read("book/book.css");
    let blocks = style.split('}').filter_map(|rule| Some(rule.rsplit_once('{')?.1));
    let declarations: Vec<&str> = blocks.flat_map(|block| block.split(';')).map(str::trim).collect();
    assert_eq!(
        browser.evaluate(&format!("{}.filter(text => text && !CSS.supports(text))", json!(declarations))),
        json!([])
    );
    assert!(browser.complaints().is_empty(), "{:#?}", browser.complaints());
}

#[test]
fn chapters_come_in_teaching_order_with_their_lessons_and_myths() {
    let project = Project::new()
        .file("varplace.toml", "corpus = ['corpus']\nsnapshots = 'snapshots'\n")
        .file("corpus/README.md", "# My course\n\nWelcome.\n")
        .file("corpus/10-late-things/1-myth.c", MOVING)
        .file("corpus/2-early/README.md", "# First `steps`\n\nSee [the myth](../10-late-things/1-myth.c).\n")
        .file("corpus/2-early/10-b.c", ZERO)
        .file("corpus/2-early/9-a.c", format!("// Licence\n/*\n * # Zero\n *\n * - one\n *   - two\n */\n\n{ZERO}"));
    project.run(QUICK).exits(0).says("wrote 8 pages; open book/index.html");
    assert!(!project.path("snapshots").exists());
    let site = site(&project, "book");
    assert_links_resolve(&site);
    let contents =
        ["My course", "Welcome.", "First <code>steps</code>", ">Zero<", ">10-b.c<", "Late things", "A table"];
    assert_in_order(&site["index.html"], &contents);
    assert_in_order(&site["2-early.html"], &["<a href=\"10-late-things-1-myth.html\">the myth</a>"]);
    let lesson = &site["2-early-9-a.html"];
    assert_in_order(
        lesson,
        &["<h1>Zero</h1>", "<li>one", "<ul>", "// Licence", "id=\"L9\"", "next\" href=\"2-early-10-b"],
    );
    assert!(!lesson.contains("# Zero") && !lesson.contains("id=\"L2\""));
    assert_in_order(&site["myths.html"], &["It stays where it is.", "It moves.", "<code>table</code>", ">.data<"]);
    let version = project.shell("gcc -dumpfullversion");
    assert_in_order(&site["compilers.html"], &[version.trim(), "gcc -m64"]);
}

#[test]
fn any_corpus_will_do() {
    let many: String = (0..300).map(|number| format!("int v{number}; /* .bss */\n")).collect();
    let project = Project::new()
        .file("c/index.c", ZERO)
        .file("c/Café au lait #1?.c", ZERO)
        .file("c/cafe-au-lait-1.c", ZERO)
        .file("c/x/same.c", "#include \"shared.h\"\n")
        .file("c/x/shared.h", "int from_header = 1; /* .data */\n")
        .file("c/x/deep/same.c", format!("/* varplace: levels O2 */\n{ZERO}"))
        .file("c/elsewhere.c", format!("/* varplace: targets arm */\n{ZERO}"))
        .file("c/empty.c", "")
        .file("c/many.c", many + "int *last = &v299; /* -> .bss */\n")
        .file("c/notes.md", format!("# Notes\n\n## One\n\nFirst.\n\n```c\n{ZERO}```\n\nSecond.\n\n```c\n{ZERO}```\n"));
    project.run("book c --target m64 --level O0,O2").exits(0);
    let site = site(&project, "book");
    assert_links_resolve(&site);
    assert!(!site.contains_key("myths.html"));
    assert_in_order(&site["index-2.html"], &["<h1>index.c</h1>"]);
    assert_in_order(&site["cafe-au-lait-1-2.html"], &["<h1>Café au lait #1?.c</h1>"]);
    assert_in_order(&site["x-same.html"], &["shared.h</summary>", "from_header", "verdict held"]);
    assert_in_order(&site["x-deep-same.html"], &["value=\"O0\" disabled", "value=\"O2\" checked"]);
    assert_in_order(&site["elsewhere.html"], &["it was not checked"]);
    assert_in_order(
        &site["many.html"],
        &[">v299</tspan>", "and 281 more", "class=\"arrow initial\"", "<code>v150</code>"],
    );
    assert_in_order(&site["notes.html"], &["<h1>Notes</h1>", "First.", "id=\"L8\"", "Second.", "id=\"L14\""]);
}

#[test]
fn a_board_shows_its_regions_and_no_machine_shows_through() {
    let script = "MEMORY { FLASH (rx) : ORIGIN = 0x8000000, LENGTH = 64K\n RAM (rw) : ORIGIN = 0x20000000, LENGTH = 8K }\n\
        ENTRY(main)\nSECTIONS { .text : { *(.text*) } > FLASH\n .rodata : { *(.rodata*) } > FLASH\n\
        .data : { _sdata = .; *(.data*) _edata = .; } > RAM AT> FLASH }\n";
    let target = "[target.'my.board']\ncc = 'arm-none-eabi-gcc'\nflags = ['-nostdlib', '-Iinc', '-DHALF=1/2']\n\
        linker-script = 'board.ld'\n";
    let source = "int rate = 9; /* .data, in RAM */\nconst char *file = __FILE__;\nint main(void) { return rate; }\n";
    let build = || {
        let project = Project::with_source(source).file("board.ld", script).file("varplace.toml", target);
        project.run("book a.c --level O0,Os").exits(0);
        let site = site(&project, "book");
        let home = project.path("..").canonicalize().unwrap();
        assert!(site.values().all(|text| !text.contains(home.file_name().unwrap().to_str().unwrap())));
        site
    };
    let site = build();
    let parts = [
        "my.board",
        "ORIGIN",
        ">-Iinc<",
        ">-DHALF=1/2<",
        ">board.ld<",
        "RAM at 0x20000000",
        "stored in FLASH",
        "FLASH at 0x08",
    ];
    assert_in_order(&site["a.html"], &parts);
    assert_eq!(site, build());
}

#[test]
fn text_stays_text() {
    let source = r#"/* # <i>Title</i> & [more](javascript:alert(1))
 *
 * <script>alert(2)</script>
 *
 * <img src=x onerror=alert(3)> [one](JavaScript:alert(4)) <javascript:alert(5)> [two](data:text/html,x)
 * ![picture](https://example.invalid/a.png) [three](//example.invalid) [kept](https://example.invalid/"a)
 */
const char *text = "</title></svg><script>"; /* .data -> .rodata -- <script> */
"#;
    let project = Project::new().file("c/<i>/<script>\"'.c", source).file("c/<i>/<i>.c", ZERO);
    project.run(&format!("{QUICK} c")).exits(0);
    let site = site(&project, "book");
    assert_links_resolve(&site);
    for (name, text) in &site {
        let text = text.rsplit_once("<script nonce").map_or(text.as_str(), |(page, _)| page);
        assert!(["<script", "<img", "<i>"].iter().all(|markup| !text.contains(markup)), "{name}:\n{text}");
    }
    let parts = [
        "<h1>&lt;i&gt;Title&lt;/i&gt; &amp; more</h1>",
        "&lt;script&gt;alert(2)",
        "picture three <a href=\"https://example.invalid/%22a\">kept</a>",
        "&lt;/title&gt;&lt;/svg&gt;",
    ];
    assert_in_order(&site["i-script.html"], &parts);
}

#[test]
fn nothing_is_written_unless_every_claim_holds() {
    let project = Project::with_source("int zero; /* .data */\n");
    let line = format!("{QUICK} a.c");
    let report = project.run("verify --target m64 --level O0 a.c").stdout;
    project.run(&line).exits(1).says(&report).says("the book was not written");
    project.write("a.c", "int zero = ; /* .bss */\n");
    project.run(&line).exits(2).says("does not compile");
    project.write("a.c", "int zero;\n");
    project.run(&line).exits(2).says("no claims were found");
    assert!(!project.path("book").exists());

    project.write("a.c", ZERO);
    project.run(&line).exits(0);
    let before = site(&project, "book");
    project.write("varplace.toml", "[[rule]]\nname = 'zero'\nclaim = '.data'\n");
    project.run(&line).exits(1);
    assert_eq!(site(&project, "book"), before);
}

#[test]
fn only_its_own_stale_pages_are_removed() {
    let project =
        Project::new().file("c/a.c", ZERO).file("c/old.c", ZERO).file("c/edited.c", ZERO).file("out/CNAME", "mine");
    let line = format!("{QUICK} c --out out");
    project.run(&line).exits(0);
    let page = project.read("out/old.html");
    project.edit("out/edited.html", "<h1>", "<h1>My ");
    project.write("out/copy.html", &page);
    project.write("outside.html", &page);
    std::os::unix::fs::symlink("../outside.html", project.path("out/link.html")).unwrap();
    let outside = project.path("outside.html");
    let forged =
        [("../outside.html", &*page), (outside.to_str().unwrap(), &page), ("link.html", &page), ("CNAME", "mine")];
    let forged = forged.map(|(name, text)| format!("{}  {name}\n", blake3::hash(text.as_bytes()).to_hex()));
    project.write("out/.varplace-book", project.read("out/.varplace-book") + &forged.concat());
    project.shell("rm c/old.c c/edited.c");
    project.run(&line).exits(0);
    assert!(!project.path("out/old.html").exists());
    for kept in ["outside.html", "out/CNAME", "out/edited.html", "out/copy.html", "out/link.html", "out/a.html"] {
        assert!(project.path(kept).exists(), "{kept} was removed");
    }
}

#[test]
fn a_foreign_file_is_never_overwritten() {
    let line = format!("{QUICK} a.c");
    for name in ["index.html", ".varplace-book"] {
        let project = Project::with_source(ZERO).file(&format!("book/{name}"), "mine");
        project.run(&line).exits(2).says("will not overwrite").says(name);
        assert_eq!(site(&project, "book"), BTreeMap::from([(name.into(), "mine".into())]));
    }
    let project = Project::with_source(ZERO);
    project.run(&line).exits(0);
    project.edit("a.c", "zero", "nought");
    project.run(&line).exits(0);
    project.edit("book/a.html", "nought", "mine");
    project.run(&line).exits(2).says("book/a.html");
    project.shell("ln -sf ../absent book/a.html");
    project.run(&line).exits(2).says("book/a.html");
    assert!(!project.path("absent").exists());
}
