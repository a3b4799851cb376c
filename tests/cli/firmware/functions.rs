//! A function is all of its code: its body, its clones and parts, and its inlined copies.

use super::{ARM_CLANG, ARM_GCC, VERIFY, board, built, link, scripted};
use crate::project::{Project, select, values, verdicts};

const SCRIPT: &str = "MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 32K }
SECTIONS { .fast : { *(.text.motor_isr) *(.ramfunc) } > RAM AT> FLASH
 .text : { *(.text*) *(.rodata*) *(.ARM.exidx*) } > FLASH  .data : { *(.data*) } > RAM AT> FLASH  .bss : { *(.bss*) } > RAM }";

#[test]
fn a_copy_that_was_inlined_into_flash_fails_a_claim_and_a_rule() {
    let source = r#"#include <stdint.h>
#define RAMFUNC __attribute__((section(".ramfunc")))
volatile uint32_t x;
RAMFUNC void flash_erase(void) { x = 0x45670123; }   /* in RAM */
RAMFUNC __attribute__((noinline)) void flash_write(void) { x = 2; }
RAMFUNC static void flash_wait(void) { while (x & 1) {} }
int main(void) { for (;;) { flash_erase(); flash_wait(); flash_write(); } }"#;
    for compiler in [ARM_GCC, ARM_CLANG] {
        let project = scripted(source, SCRIPT, &format!("{compiler} -O2"));
        project.run(VERIFY).exits(1).says("a copy of it was inlined into `main` (.text in FLASH)");
        project.write("varplace.toml", "[[rule]]\nname = '*flash_*'\nclaim = 'in RAM, aligned 2'");
        let report = project.json(VERIFY);
        assert_eq!(verdicts(&report, "flash_wait", &[]), "failed");
        assert!(!verdicts(&report, "flash_write", &[]).contains("failed"));
        assert_eq!(verdicts(&report, "__flash_write_veneer", &[]), "");
        project.run("explain --elf a.elf --map link.map").says("inlined into main (.text in FLASH)").says("a veneer");
    }
}

#[test]
fn a_part_that_stays_in_flash_fails() {
    let source = r#"volatile int x, y[8];
void motor_isr(int n)      /* in RAM */
{
    if (__builtin_expect(n == 0, 1)) return;
    for (int i = 0; i < n; i++) { y[i & 7] += x * i; x = y[(i + 1) & 7] / (x | 1); y[2] = x ^ i; y[3] = y[4] + y[5]; y[6] = y[7] * y[1]; y[0] = y[1] - y[2]; }
}
void (*volatile vec)(int) = motor_isr;
void a(void) { motor_isr(x); }
void b(void) { motor_isr(y[0]); }
int main(void) { for (;;) { vec(x); a(); b(); } }"#;
    let project = scripted(source, SCRIPT, &format!("{ARM_GCC} -O2 -ffunction-sections"));
    assert!(project.shell("nm a.elf").contains("motor_isr.part.0"));
    project.run(VERIFY).exits(1).says("`motor_isr.part.0` (.text in FLASH)").says(".text.motor_isr.part.0");
    let report = project.json("explain --elf a.elf --map link.map");
    let function = select(&report, "objects", &[("name", "motor_isr")])[0];
    assert_eq!(values(function, "pieces", &[("symbol", "motor_isr.part.0")], "region"), "FLASH");
}

#[test]
fn a_function_with_only_inlined_copies_is_where_those_are() {
    let source = r#"#define REG ((volatile unsigned *)0x40001000)
static inline void ack(unsigned m) /* in RAM -- helper */
{
    REG[0] = m; REG[1] &= ~m; REG[2] |= m;
}
__attribute__((section(".ramfunc"), noinline)) void isr(void) /* in RAM */
{
    if (REG[3]) ack(1);
    if (REG[4]) ack(2);
    if (REG[5]) ack(8);
}
int main(void) { isr(); return 0; }"#;
    for compiler in [ARM_GCC, ARM_CLANG] {
        let verify = |claim: &str| {
            scripted(&source.replace("in RAM -- helper", claim), SCRIPT, &format!("{compiler} -O2")).run(VERIFY)
        };
        verify(".fast in RAM, loaded from FLASH").exits(0);
        verify("varplace: optimized-out").exits(0);
        verify(".text").exits(1).says("inlined into `isr`");
    }
}

#[test]
fn a_headers_function_has_the_copies_of_every_unit() {
    let project = board("#include \"h.h\"\nvoid isr(void);\nint main(void) { isr(); ack(); }")
        .file("h.h", "static inline void ack(void) { *(volatile int *)64 = 1; } /* in RAM */")
        .file("b.c", "#include \"h.h\"\n__attribute__((section(\".ramfunc\"), noipa)) void isr(void) { ack(); }");
    for flags in ["b.c", "b.c -flto"] {
        link(&project, flags);
        project.run(VERIFY).exits(1).says("inlined into `main`");
    }
}

#[test]
fn a_snippets_function_that_is_inlined_into_another_section_fails() {
    let source = "volatile int x;\n__attribute__((section(\".fast\"))) void f(void) { x = 1; } /* .fast */
static void g(void) { x = 2; } /* .text */\nint main(void) { f(); g(); }";
    let report = Project::with_source(source).json("verify a.c --target m64 --level O0,O2");
    assert_eq!(["f", "g"].map(|name| verdicts(&report, name, &[])), ["failed held", "elided held"]);
}

#[test]
fn a_rule_matches_an_alias() {
    let source = "volatile int x;\n__attribute__((section(\".ramfunc\"))) void shared(void) { x = 1; }
void uart_irq(void) __attribute__((alias(\"shared\")));\nint main(void) { shared(); }";
    let project = built(source).file("varplace.toml", "[[rule]]\nname = '*_irq'\nfile = 'a.c'\nclaim = 'in RAM'");
    assert_eq!(verdicts(&project.json(VERIFY), "shared", &[]), "failed");
}

#[test]
fn the_map_shows_a_switch_table_of_clangs() {
    let source = "int delay(int mode) { switch (mode) { case 0: return 17; case 1: return 230; case 2: return 41; case 3: return 999; } return 0; }
int gain(int mode) { switch (mode) { case 0: return 1700; case 1: return 23; case 2: return 4; case 3: return 9; case 4: return 77; } return 0; }";
    let project = scripted(source, SCRIPT, &format!("{ARM_CLANG} -O2 -fdata-sections"));
    project.write("varplace.toml", "[[rule]]\nname = '*switch.table*'\nclaim = 'in RAM'");
    project.run(VERIFY).exits(1).says("switch.table.gain").says("found: FLASH");
    // A table of 16 bytes lies among the constants that the linker may merge, and only its label shows it.
    project.shell(&format!("{ARM_GCC} -nostdlib -T a.ld -Wl,-Map=link.map,--discard-none a.o -o a.elf"));
    project.run(VERIFY).says("switch.table.delay").says("2 failed");
}

#[test]
fn a_weak_definition_says_who_overrides_it() {
    let project = board("int cfg[64];\nint main(void) { return cfg[1]; }")
        .file("lib.c", "__attribute__((weak)) int cfg[4] = {1}; /* .data, 16 bytes */");
    link(&project, "lib.c");
    project.run(VERIFY).exits(1).says("the one in a.c overrides it").never_says("optimiser").never_says("warning");
}

#[test]
fn a_correction_names_every_section_that_has_a_functions_code() {
    let source = "volatile int x;\n__attribute__((section(\".fast\"))) void f(void) /* .data */\n{ x = 1; }\nint main(void) { f(); }";
    Project::with_source(source).run("verify a.c --target m64 --level O2").exits(1).says(".fast or .text");
}

#[test]
fn a_rule_selects_assembly_functions_with_no_type_or_size() {
    let project = board("int main(void) { return 0; }")
        .file(
            "b.s",
            ".text\n.global bare_isr, typed_isr\nbare_isr: bx lr\n.type typed_isr, %function\ntyped_isr: bx lr\n",
        )
        .file("varplace.toml", "[[rule]]\nname = '*_isr'\nclaim = 'in RAM, at most 100 bytes'");
    link(&project, "b.s");
    project.run(VERIFY).exits(1).says("bare_isr").says("2 failed, 2 unknown");
}
