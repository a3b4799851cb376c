//! Finding one's way through the book, and lessons in Markdown and in Chinese.

use serde_json::json;

use super::browser::Browser;
use super::{QUICK, ZERO, assert_in_order, assert_links_resolve, lessons, site};
use crate::project::Project;

fn chosen(browser: &mut Browser) -> String {
    browser.shown("label:has(:checked)")
}

fn turn(browser: &mut Browser, selector: &str) {
    let address = browser.evaluate(&format!("document.querySelector({}).href", json!(selector)));
    browser.open(address.as_str().unwrap().strip_prefix("file://").unwrap().as_ref());
}

#[test]
fn the_cell_stays_chosen_and_the_contents_can_be_searched() {
    let project = lessons(&["07-optimiser/02-never-written.c"])
        .file("c/03-only-on-a-pc.c", format!("/* varplace: targets m64 */\n{ZERO}"))
        .file("c/04-last.c", "/* # Last\n *\n * 全局\n * 变量 */\nint needle; /* .bss */\n");
    project.run("book c --target m64,arm --level O0,O2").exits(0);
    let browser = &mut Browser::start();
    browser.open(&project.path("book/02-never-written.html"));
    assert!(browser.shown(".meaning p").starts_with("m64: A 64-bit PC (x86-64) under Linux."));
    browser.click("[value=arm]");
    browser.click("#O2");
    assert!(browser.shown(".meaning p").starts_with("arm: A 32-bit ARM microcontroller (cortex-m4) with no operating"));
    let address = browser.evaluate("location.href");
    turn(browser, "[rel=next]");
    assert_eq!(chosen(browser), "m64|O2", "the links follow the switch without a reload");
    browser.open(&project.path("book/index.html"));
    browser.open(address.as_str().unwrap().strip_prefix("file://").unwrap().as_ref());
    assert_eq!(chosen(browser), "arm|O2");
    assert!(browser.shown(".command code").starts_with("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -O2 "));
    turn(browser, "[rel=next]");
    assert_eq!(chosen(browser), "m64|O2");
    turn(browser, "[rel=next]");
    assert_eq!(chosen(browser), "arm|O2");

    turn(browser, "header a[href*=search]");
    for (query, found) in [("NEEDLE", "Last"), ("全局变量", "Last"), ("zero pc", "03-only-on-a-pc.c"), ("haystack", "")]
    {
        browser.evaluate("document.querySelector('#search').select()");
        browser.call("Input.insertText", json!({"text": query}));
        assert_eq!(browser.shown(".chapters li"), found);
    }
    assert_eq!(browser.shown("output"), "0 of 3 lessons");
    assert!(browser.complaints().is_empty(), "{:#?}", browser.complaints());

    browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    browser.open(&project.path("book/index.html"));
    assert_eq!(browser.shown(".needs-script"), "");
    browser.open(&project.path("book/02-never-written.html"));
    browser.click("#O2");
    assert!(browser.shown(".changes li").contains(".data → .rodata"));
}

const ARTICLE: &str = "---\nlayout: post\n---\n# Zeroes\n\nAn introduction.<!-- A note to myself. -->\n\n## First\n\n\
    ```c\nint zero; /* .bss */\n```\n\nText after it.[^L10]\n\n```sh\nsize a.out\n```\n\n\
    ## Second\n\n**Often written:** A myth.\n\n**Measured:** Its answer.\n\n\
    1. A step:\n\n   ```c\n   /* varplace: levels O2 */\n   int one = 1; /* .data */\n   ```\n\n\
    ```c\nint unchecked;\n```\n\n## Summary\n\nThe end.\n\n[^L10]: A footnote.\n";

#[test]
fn a_markdown_lesson_is_one_whole_page() {
    let project = Project::new()
        .file("c/README.md", format!("# Course\n\nSee:\n\n```c\n{ZERO}```\n\nWelcome.\n"))
        .file("c/a.md", format!("\u{feff}{}", ARTICLE.replace('\n', "\r\n")))
        .file("c/b.c", format!("/* # Zeroes */\n{ZERO}"));
    project.run("book c --target m64 --level O0,O2").exits(0).says("wrote 6 pages");
    let site = site(&project, "book");
    assert_links_resolve(&site);
    assert_in_order(&site["index.html"], &["See:", "verdict held", "Welcome.", ">Zeroes (a.md)<", ">Zeroes (b.c)<"]);
    assert_in_order(&site["myths.html"], &[">Second<", "A myth.", "Its answer.", "<code>one</code>"]);

    let browser = &mut Browser::start();
    browser.open(&project.path("book/a.html"));
    let text = browser.evaluate("document.querySelector('main').innerText");
    let text = text.as_str().unwrap();
    let parts = [
        "An introduction.\n",
        "First",
        "int zero;",
        "held .bss",
        "Text after it.",
        "size a.out",
        "A step:",
        "not built in the chosen cell",
        "int one",
        "int unchecked;",
        "The end.",
        "A footnote.",
    ];
    assert_in_order(text, &parts);
    assert_eq!((text.matches("int zero;").count(), text.matches("int one").count()), (1, 1));
    assert!(!text.contains("layout") && !text.contains("held .data"));
    browser.click("#O2");
    assert_eq!([browser.shown(".notice"), browser.shown(".verdict")], ["", "held .bss|held .data"]);
}

#[test]
fn chinese_is_set_as_chinese() {
    let lesson = "/* # 全局变量\n *\n * **注意：**未初始化的\n * 变量放在**`.bss`**段，\n * `size` 可以\n * 看到。Then\n * English. */\n";
    let project =
        Project::new().file("c/a.c", format!("{lesson}{ZERO}")).file("c/b.c", format!("/* # Zero */\n{ZERO}"));
    project.run(&format!("{QUICK} c")).exits(0);
    let text = "<strong>注意：</strong>未初始化的变量放在<strong><code>.bss</code></strong>段，<code>size</code> 可以看到。Then\nEnglish.";
    assert_in_order(&project.read("book/a.html"), &["<html lang=\"zh\">", text]);
    assert_in_order(&project.read("book/b.html"), &["<html lang=\"en\">"]);
    assert_in_order(&project.read("book/index.html"), &["<html lang=\"zh\">"]);
    project.run(&format!("{QUICK} c --lang zh-Hant")).exits(0);
    assert_in_order(&project.read("book/a.html"), &["<html lang=\"zh-Hant\">"]);
    project.run(&format!("{QUICK} c --lang Chinese")).exits(2).says("a language tag");
}
