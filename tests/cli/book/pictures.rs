//! The map shows what the lessons' own assertions prove, and no more.

use super::browser::Browser;
use super::{assert_fits, lessons};
use crate::project::Project;

/// The lines of a band from the top down, with `+` between those of one chip.
fn band(browser: &mut Browser, place: &str) -> String {
    let script = format!(
        "[...document.querySelectorAll(`[data-place='{place}'] .chip`)].filter(chip => chip.getClientRects().length)
            .sort((one, other) => one.getBoundingClientRect().y - other.getBoundingClientRect().y)
            .map(chip => [...chip.querySelectorAll('.label, .member')].map(label => label.textContent).join('+')).join(' ')"
    );
    browser.evaluate(&script).as_str().unwrap().into()
}

/// Each arrow by the lines at which it is drawn to start and end, sorted. `~>` is one for a starting value.
fn arrows(browser: &mut Browser) -> String {
    let script = "{
        const shown = selector => [...document.querySelectorAll(selector)].filter(one => one.getClientRects().length);
        const middle = one => one.getBoundingClientRect().y + one.getBoundingClientRect().height / 2;
        const line = end => shown('.chip .label, .member, .remark')
            .sort((one, other) => Math.abs(middle(one) - middle(end)) - Math.abs(middle(other) - middle(end)))[0].textContent;
        shown('.arrow').flatMap(arrow => [...arrow.querySelectorAll('.head')].map(head => line(arrow.querySelector('circle'))
            + (getComputedStyle(arrow.querySelector('path')).strokeDasharray == 'none' ? '->' : '~>') + line(head))).sort().join(' ')
    }";
    browser.evaluate(script).as_str().unwrap().into()
}

#[test]
fn the_lessons_are_drawn_as_they_were_measured() {
    let project = lessons(&[
        "02-pointers-and-strings/08-compound-literals.c",
        "02-pointers-and-strings/10-struct-of-pointers.c",
        "03-stack/08-grows-down.c",
        "03-stack/11-overflow-on-bare-metal.c",
        "04-heap/03-realloc.c",
        "04-heap/06-outlives-function.c",
        "04-heap/07-grows-up.c",
        "04-heap/08-large-block.c",
        "07-optimiser/06-merged-tables.c",
        "07-optimiser/07-merged-strings.c",
        "10-myths/12-heap-is-fifo.c",
        "10-myths/13-stack-below-heap.c",
    ]);
    project.run("book c --target m64,arm --level O0,O2").exits(0);
    let browser = &mut Browser::start();
    let open = |browser: &mut Browser, page: &str, target: &str, level: &str| {
        browser.open(&project.path(&format!("book/{page}.html?target={target}&level={level}")));
    };
    for target in ["m64", "arm"] {
        open(browser, "06-outlives-function", target, "O0");
        assert_eq!(band(browser, "heap"), "*squares");
        assert_eq!(arrows(browser), "result->*squares squares->*squares");
        open(browser, "03-realloc", target, "O0");
        assert_eq!(browser.shown(".label.freed"), "*small");
        assert_eq!(arrows(browser), "large->*large small->*small");
        open(browser, "12-heap-is-fifo", target, "O2");
        assert_eq!(band(browser, "heap"), "*newest *again+*middle *oldest");
        assert_eq!(browser.shown(".label.freed"), "*middle");

        open(browser, "07-grows-up", target, "O0");
        assert_eq!(band(browser, "heap"), "*third *second *first");
        open(browser, "08-grows-down", target, "O2");
        assert_eq!(band(browser, "stack"), "outer inner");
        assert_eq!(browser.shown(".caption tspan"), "frame of main|frame of callee, below main");
        open(browser, "13-stack-below-heap", target, "O2");
        assert_eq!([band(browser, "stack"), band(browser, "heap")], ["outer inner", "*second *first"]);

        open(browser, "06-merged-tables", target, "O2");
        assert!(band(browser, ".rodata").contains("widths+heights"));
        assert!(browser.shown(".changes li").contains("heights shares its storage with widths"));
        open(browser, "07-merged-strings", target, "O2");
        assert_eq!(band(browser, ".rodata"), r#""the world"+"world""#);
        assert_eq!(arrows(browser), r#"tail~>"world" whole~>"the world""#);
        open(browser, "07-merged-strings", target, "O0");
        assert!(!band(browser, ".rodata").contains('+'));

        open(browser, "10-struct-of-pointers", target, "O0");
        assert_eq!(arrows(browser), r#".buffer->*cfg.buffer .errors~>error_count .name~>"uart""#);
    }
    open(browser, "08-large-block", "m64", "O0");
    assert_eq!(band(browser, "heap"), "*large *small");
    open(browser, "11-overflow-on-bare-metal", "arm", "O0");
    assert_eq!(browser.shown("[data-place='.bss'] .chip .note"), "in _sbrk, starts as null");

    // glibc's `assert` uses `__PRETTY_FUNCTION__`, and newlib's `__func__`.
    open(browser, "08-grows-down", "arm", "O0");
    assert_eq!([browser.shown(".moved"), browser.shown(".changes li")], ["", "outer 8 → 4 bytes"]);

    for width in [390, 720, 940] {
        assert_fits(browser, &project.path("book/08-compound-literals.html"), width);
    }
    assert!(browser.complaints().is_empty(), "{:#?}", browser.complaints());
}

const POINTERS: &str = r#"#include <alloca.h>
#include <stdlib.h>
struct node { struct node *next; const char *name; };
int total;
struct { int count; union { long number; int *unsure; }; struct { int *sum; } inner; } unclaimed = {1, {0}, {&total}};
int main(void)
{
    char *p = malloc(8);               /* heap */
    char *q = p + 2;                   /* heap */
    char *kept = realloc(p, -1ul / 2); /* stack */
    struct node *head = malloc(16);    /* heap */
    head->next = malloc(16);           /* heap */
    head->name = "first";              /* -> .rodata */
    char *room = alloca(8);            /* -> stack */
    char *same = room;                 /* -> stack */
    return kept || !q || !same;
}
"#;

const LOOP: &str = "#include <stdlib.h>\nint main(void)\n{\n    for (int i = 0; i < 400; i++) {\n        \
    char *each = malloc(8); /* heap */\n    }\n    char *late = malloc(8); /* heap */\n}\n";

const LONG_NAMES: &str = r#"#define IN(name) __attribute__((section(name)))
int receive_buffer_of_the_serial_port_1_for_the_boot_loader_only; /* .bss */
int receive_buffer_of_the_serial_port_2_for_the_boot_loader_only; /* .bss */
int one IN(".a_section_with_a_name_that_goes_on_1_and_on_for_far_longer_than_a_phone_is_wide") = 1;
/* .a_section_with_a_name_that_goes_on_2_and_on_for_far_longer_than_a_phone_is_wide */
int two IN(".a_section_with_a_name_that_goes_on_2_and_on_for_far_longer_than_a_phone_is_wide") = 2;
"#;

#[test]
fn only_what_is_known_of_pointers_is_drawn_and_long_names_stay_apart() {
    let project = Project::new().file("c/pointers.c", POINTERS).file("c/loop.c", LOOP).file("c/long.c", LONG_NAMES);
    project.run("book c --target m64 --level O0").exits(0);
    let browser = &mut Browser::start();
    browser.open(&project.path("book/pointers.html"));
    assert_eq!(band(browser, "heap"), "*head->next *head+.name+.next *p");
    assert_eq!(browser.shown(".label.freed"), "", "a realloc that fails frees nothing");
    let vague = "somewhere in the stack";
    let expected = format!(
        r#".inner.sum~>total .name->"first" .next->*head->next head->*head p->*p q->*p room->{vague} same->{vague}"#
    );
    assert_eq!(arrows(browser), expected);
    assert!(!browser.shown(".member").contains("unsure"));

    // By `late`, the probes have taken memory from the heap themselves.
    browser.open(&project.path("book/loop.html"));
    assert!(band(browser, "heap").starts_with("*each #8 *each #7"));
    assert!(band(browser, "heap").ends_with("*each #2 *each *late"));
    assert_eq!(
        browser.shown("[data-place='heap'] :is(.caption tspan, .remark)"),
        "order not measured|somewhere in the heap"
    );

    assert_fits(browser, &project.path("book/long.html"), 390);
    for selector in ["[data-place='.bss'] .label", "[data-place^='.a_'] .name"] {
        let labels = browser.shown(selector);
        assert!(labels.contains("_1_") && labels.contains("_2_"), "{labels}");
    }
}

const SLOTS: &str = r#"#include <stdio.h>
#define SHOW(name) printf("%020llu %s\n", (unsigned long long)(unsigned long)&name, #name)
__attribute__((noinline)) static void callee(void)
{
    short small; double wide[3]; char text[5];
    SHOW(small); SHOW(wide); SHOW(text);
}
int main(void)
{
    int first; char middle[64]; int last; /* stack */
    SHOW(first); SHOW(middle); SHOW(last);
    callee();
    return 0;
}
"#;

#[test]
fn the_stack_has_the_order_of_the_addresses_that_the_program_prints() {
    let project = Project::with_source(SLOTS);
    project.run("book a.c --target m64,m32 --level O0,O2 --cc m64=clang").exits(0);
    let browser = &mut Browser::start();
    for cell in ["target=m64&level=O0", "target=m64&level=O2", "target=m32&level=O0", "target=m32&level=O2"] {
        browser.open(&project.path(&format!("book/a.html?{cell}")));
        let build = browser.shown(".command code:first-child");
        let printed = project.tool(&["sh", "-c", &format!("{build} && ./program | sort -r | cut -d ' ' -f 2")]);
        // An optimised scalar may have no one slot in the debug information.
        let drawn = browser.shown("[data-place='stack'] :is(.chip .label, .caption tspan)");
        let ordered = drawn.split('|').take_while(|line| *line != "order not measured");
        let ordered: Vec<&str> = ordered.filter(|line| !line.starts_with("frame of")).collect();
        assert_eq!(ordered, printed.lines().filter(|name| ordered.contains(name)).collect::<Vec<_>>(), "{cell}");
        assert!(ordered.len() >= if cell.ends_with("O0") { 6 } else { 3 }, "{cell}: {drawn}");
    }
}

/// When optimised, `spare` is never allocated, or `late` comes from `calloc`. Either way `late` fills no hole.
const HOLE: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void)
{
    char *SPARE = malloc(80);
    char *early = malloc(80); /* heap */
    free(spare);
    char *late = malloc(80); /* heap */
    CLEAR;
    printf("%020lu *early\n%020lu *late\n", (unsigned long)early, (unsigned long)late);
}
"#;

#[test]
fn the_heap_has_an_order_only_where_the_cells_own_program_has_it() {
    let lesson = |spare, clear| HOLE.replace("SPARE", spare).replace("CLEAR", clear);
    let project = Project::new()
        .file("dropped.c", lesson("spare", ""))
        .file("cleared.c", lesson("volatile spare", "memset(late, 0, 80)"))
        .file("kept.c", lesson("volatile spare", ""));
    project.run("book dropped.c cleared.c kept.c --target m64 --level O0,O2").exits(0);
    let browser = &mut Browser::start();
    for (page, level) in [("dropped", "O0"), ("dropped", "O2"), ("cleared", "O2"), ("kept", "O2")] {
        browser.open(&project.path(&format!("book/{page}.html?level={level}")));
        let build = browser.shown(".command code:first-child");
        let printed = project.tool(&["sh", "-c", &format!("{build} && ./program | sort -r | cut -d ' ' -f 2")]);
        match browser.shown("[data-place='heap'] .caption tspan").as_str() {
            "" => assert_eq!(band(browser, "heap"), printed.trim().replace('\n', " "), "{page} at {level}"),
            caption => assert!(page != "kept" && level == "O2" && caption == "order not measured", "{page}: {caption}"),
        }
    }
}

const MEMBERS: &str = "#include <stdlib.h>
struct grid { int used; char **rows; char *own[2]; };
int main(void)
{
    struct grid *m = calloc(1, sizeof *m); /* heap */
    m->rows = malloc(16);                  /* heap */
    m->rows[0] = malloc(3);                /* heap */
    m->own[m->used] = malloc(4);           /* heap */
}
";

const RECURSION: &str = "/* varplace: with other.c */
static int count = 1;
void odd(int n);
void leaf(int n) {}
void even(int n) { if (n) odd(n - 1); }
void odd(int n) { leaf(n); even(n - 1); }
void own(int n) { if (n) own(n - 1); }
int main(int argc, char **argv) { even(2); own(count); }
";

const OVERLAY: &str =
    "SECTIONS { .text 0x1000 : { *(.text*) } OVERLAY 0x8000 : AT (0x2000) { .one { *(.one) } .two { *(.two) } } }";
const OVERLAID: &str = r#"/* varplace: flags -T overlay.ld -nostdlib */
int first __attribute__((section(".one"))) = 1;
int second __attribute__((section(".two"))) = 2;
void reset(void) {}
"#;

#[test]
fn a_label_says_no_more_than_is_known() {
    let project = Project::new()
        .file("members.c", MEMBERS)
        .file("recursion.c", RECURSION)
        .file("other.c", "static int count = 2;\nint next(void) { return count++; }\n")
        .file("overlay.ld", OVERLAY)
        .file("overlaid.c", OVERLAID);
    project.run("book members.c recursion.c overlaid.c --target arm --level O0").exits(0);
    let browser = &mut Browser::start();
    browser.open(&project.path("book/members.html"));
    assert_eq!(band(browser, "heap"), "*m->own[m->used] *m->rows[0] *m->rows+m->rows[0] *m+m->own[m->used]+.rows");

    browser.open(&project.path("book/recursion.html"));
    let captions = browser.shown("[data-place='stack'] .caption tspan");
    let mut captions: Vec<&str> = captions.split('|').filter_map(|caption| caption.split(',').next()).collect();
    captions.sort();
    assert_eq!(
        captions,
        ["each frame of even", "each frame of odd", "each frame of own", "frame of leaf", "frame of main"]
    );
    assert_eq!(browser.shown("[data-place='.data'] .chip .note"), "in other.c|in recursion.c");

    browser.open(&project.path("book/overlaid.html"));
    assert!(browser.shown("[data-place='.one'] > .note").ends_with("same addresses as|.two"));
}
