//! Memories that are unusual, share addresses, or hold no initial values.

use super::{ARM_GCC, VERIFY, built, link, scripted};
use crate::project::{Project, values, verdicts};

#[test]
fn negated_attributes_of_regions() {
    let source = r#"int a = 1; /* .data */
volatile int serial __attribute__((section(".config"))) = 7; /* in CONFIG */
void _start(void) {}"#;
    let script = r#"MEMORY { FLASH (rx!w) : ORIGIN = 0x08000000, LENGTH = 60K  CONFIG (r!w) : ORIGIN = 0x0800f000, LENGTH = 4K  RAM (w!rx) : ORIGIN = 0x20000000, LENGTH = 32K }
SECTIONS { .text : { *(.text*) } > FLASH
 .config : { *(.config) } > CONFIG
 .data : { _sdata = .; *(.data*) _edata = .; } > RAM AT> FLASH
 .bss : { _sbss = .; *(.bss*) _ebss = .; } > RAM }"#;
    scripted(source, script, ARM_GCC).run(VERIFY).exits(0).never_says("warning");
    let forgetful = script.replace(" AT> FLASH", "");
    scripted(source, &forgetful, ARM_GCC).run(VERIFY).says(".data has loadable bytes at a RAM address");
}

#[test]
fn a_claim_on_an_alias_of_a_region_is_unread() {
    let script = r#"MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K  SRAM1 (rwx) : ORIGIN = 0x20000000, LENGTH = 32K }
REGION_ALIAS("RAM", SRAM1)
SECTIONS { .text : { *(.text*) } > FLASH  .bss : { _sbss = .; *(.bss*) _ebss = .; } > RAM }"#;
    let project = scripted("int a; /* .bss */\nint b; /* not in RAM */", script, ARM_GCC);
    assert_eq!(values(&project.json(VERIFY), "unread", &[], "line"), "2");
}

#[test]
fn an_initial_value_in_a_section_that_is_not_loaded() {
    let source = "#define KEPT __attribute__((section(\".ccm_zero\")))
KEPT int gain = 1234; /* in CCM */\nKEPT int count;\nint main(void) { return gain + count; }";
    built(source).run(VERIFY).exits(0).says("`gain` loses its initial value of 1234").never_says("`count`");
}

#[test]
fn a_budget_is_unknown_where_another_region_may_hold_the_bytes() {
    let script = r#"MEMORY { FLASH : ORIGIN = 0x08000000, LENGTH = 64K
 RAM : ORIGIN = 0x20000000, LENGTH = 16K
 BOOT : ORIGIN = 0x20000000, LENGTH = 8K }
SECTIONS { .text : {*(.text*)} >FLASH .bss : {*(.bss*)} >RAM }"#;
    let verify = |bytes: u32, region: &str| {
        let project = scripted(&format!("char b[{bytes}]; /* in RAM */"), script, ARM_GCC);
        project.file("varplace.toml", format!("[region.{region}]\nbudget = '1K'")).run(VERIFY)
    };
    verify(1000, "BOOT").exits(0);
    verify(4000, "BOOT").exits(1).says("0 failed, 1 unknown").says("RAM starts at the same address");
    verify(9000, "RAM").exits(1).says("1 failed");
}

#[test]
fn a_pointer_into_an_overlay_is_unknown() {
    let source = r#"int a __attribute__((section(".ov1"))) = 1; /* .ov1 in RAM, loaded from F2 */
int b[4] __attribute__((section(".ov2"))) = {1}; /* .ov2 in RAM, loaded from F2 */
int *p = b; /* .data -> .ov2 */
int *q = &a; /* .data -> .ov1 */
void _start(void) {}"#;
    let script = r#"MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K  F2 (rx) : ORIGIN = 0x09000000, LENGTH = 64K RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 32K }
SECTIONS { .text : { *(.text*) } > FLASH  .data : { *(.data*) } > RAM AT> FLASH
 OVERLAY : { .ov1 { *(.ov1) } .ov2 { *(.ov2) } } > RAM AT> F2 }"#;
    scripted(source, script, ARM_GCC).run(VERIFY).says("0 failed, 2 unknown").says("overlay");
}

#[test]
fn a_shared_library_is_no_firmware() {
    let project = Project::with_source("int d = 1; /* .data, copied */");
    project.shell("gcc -g -shared -fPIC a.c -o a.so");
    project.run("verify --elf a.so").says("an operating system loads this image").never_says("warning");
}

#[test]
fn a_rust_image_is_refused_as_such() {
    let project = built("void rust_begin_unwind(void) {}\nint main(void) { return 0; }");
    link(&project, "-g0");
    project.run(VERIFY).exits(2).says("does not read Rust").never_says("-g");
}

#[test]
fn types_in_units_of_their_own() {
    let source = "struct cfg { int a, b; };\nstruct cfg one = {1}, two[2]; /* one: .data, 8 bytes; two: .bss */
int main(void) { struct cfg own = one; /* varplace: stack, 8 bytes */\n return own.a; }";
    let project = Project::with_source(source);
    for version in [4, 5] {
        project.shell(&format!("gcc -gdwarf-{version} -fdebug-types-section a.c -o a.elf"));
        project.run("verify --elf a.elf").exits(0).says("5 held");
    }
}

fn for_avr(source: &str, flags: &str) -> Project {
    let project = Project::with_source(source);
    project.shell(&format!("avr-gcc -mmcu=atmega328p -Os {flags} a.c -Wl,-Map=link.map -o a.elf"));
    project
}

#[test]
fn avr_has_eeprom_and_short_pointers() {
    let source = r#"#include <avr/io.h>
#include <avr/pgmspace.h>
#include <avr/eeprom.h>
#include <avr/interrupt.h>
const uint8_t sine[64] PROGMEM = {1, 2, 3};   /* .text in text */
const uint8_t gamma_tab[200] = {1, 2, 3};     /* .data in data, loaded from text, copied */
const __flash uint8_t font[32] = {7};         /* .text */
uint8_t cal EEMEM = 5;                        /* .eeprom in eeprom */
uint8_t boots __attribute__((section(".noinit"))); /* .noinit, untouched */
volatile uint8_t ticks;                       /* .bss in data, cleared */
ISR(TIMER0_OVF_vect) { ticks++; }
void put(const char *s) { while (*s) UDR0 = *s++; }
int main(void)
{
    static uint8_t n;                         /* .bss */
    for (;;) { boots++; n++; put("a string that costs RAM on AVR");
        PORTB = pgm_read_byte(&sine[ticks & 63]) + gamma_tab[ticks] + font[n & 31] + eeprom_read_byte(&cal); }
}"#;
    for_avr(source, "-gdwarf-4").run(VERIFY).exits(0).never_says("warning");
    let source = r#"#include <avr/pgmspace.h>
int count;                      /* .bss, cleared */
int gain = 3;                   /* .data, copied */
const char text[] PROGMEM = "hi"; /* .text */
int *p = &count;                /* .data -> .bss */
int *t[2] = {&count, &gain};    /* .data -> .bss -- FALSE: the second is in .data */
int *u[2] = {&gain, 0};         /* .data -> .text -- FALSE: it is in .data */
int *w[2] = {&gain, &gain};     /* .data -> .data */
int keep __attribute__((section(".noinit"))); /* .noinit, untouched */
int main(void) { volatile int x = 1; /* varplace: stack */
 return x; }"#;
    let report = for_avr(source, "-gdwarf-4").json(VERIFY);
    let pointees = ["p", "t", "u", "w"].map(|name| verdicts(&report, name, &[("aspect", "pointee")]));
    assert_eq!(pointees, ["held", "failed", "failed", "held"]);
}

#[test]
fn a_fresh_build_with_an_old_gccs_lto_is_not_stale() {
    let source = r#"volatile unsigned char head;       /* .bss */
static unsigned char prev(unsigned char i)
{
    if (i == 0) i = 16;
    return i - 1;
}
static void recalc()
{
    unsigned char i = prev(head);
    while (i != head) { i = prev(i); head = i + 3; }
}
void poll(void) { recalc(); }
void poll2(void) { head++; recalc(); }
int main(void) { for (;;) { poll(); poll2(); } }"#;
    for_avr(source, "-gdwarf-4 -flto").run(VERIFY).exits(0).says("1 held");
}

#[test]
fn a_veneer_does_not_make_data_read_only() {
    let source = "int gain = 3;\n__attribute__((noipa)) int slow(void) { return gain; }
__attribute__((section(\".ramfunc\"), noipa)) int fast(void) { return slow() + 1; }\nint main(void) { return fast(); }";
    let project = built(source);
    assert!(project.shell("nm a.elf").contains("__slow_veneer"));
    assert_eq!(values(&project.json("explain --elf a.elf"), "objects", &[("name", "gain")], "permissions"), "rwx");
}
