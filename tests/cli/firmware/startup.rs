//! What start-up code copies and clears is told only on evidence.

use super::{ARM_CLANG, ARM_GCC, VERIFY, scripted};
use crate::project::verdicts;

const RISCV_GCC: &str = "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32";

/// Each holds addresses in another way: in literal pools, or in pairs of instructions.
fn arm_compilers() -> [String; 4] {
    [
        format!("{ARM_GCC} -Os"),
        format!("{ARM_GCC} -O2"),
        format!("{ARM_GCC} -Os -mslow-flash-data"),
        format!("{ARM_CLANG} -Os"),
    ]
}

const OWN_LOOP: &str = r#"int b;
int keep __attribute__((section(".ccm_bss"))); /* in CCM, untouched -- FALSE: _start clears it */
extern int _sccm[], _eccm[];
void _start(void) { for (volatile int *p = _sccm; p < _eccm; p++) *p = 0; }"#;
const OWN_SCRIPT: &str = r#"MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 32K  CCM (rw) : ORIGIN = 0x10000000, LENGTH = 32K }
SECTIONS { .text : { *(.text*) } > FLASH
 .ccm_bss (NOLOAD) : { _sccm = .; *(.ccm_bss) _eccm = .; } > CCM
 .bss : { _sbss = .; *(.bss* .sbss*) _ebss = .; } > RAM }"#;

#[test]
fn a_loop_of_ones_own_is_seen_however_it_holds_its_bounds() {
    let riscv = ["-Os", "-O2 -mcmodel=medany"].map(|flags| format!("{RISCV_GCC} {flags}"));
    let bytewise = "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os -mpure-code".to_string();
    for compiler in arm_compilers().iter().chain(&riscv).chain([&bytewise]) {
        let startup = |source: &str| {
            verdicts(&scripted(source, OWN_SCRIPT, compiler).json(VERIFY), "keep", &[("aspect", "startup")])
        };
        assert_eq!(startup(OWN_LOOP), "unknown", "{compiler}");
        let plain = OWN_LOOP.replace("p = _sccm; p < _eccm", "p = (int *)0x10000000; p < (int *)0x10004000");
        assert_eq!(startup(&plain), "unknown", "plain numbers, {compiler}");
        assert_eq!(startup(&OWN_LOOP.replace("p = _sccm; p < _eccm", "p = &keep; b")), "held", "{compiler}");
    }
}

#[test]
fn a_loop_over_part_of_a_section_and_a_table_of_ones_own() {
    let part = OWN_SCRIPT.replace("_sccm = .;", ". += 64; _sccm = .;").replace("_eccm = .;", "_eccm = .; . += 64;");
    let table = OWN_SCRIPT.replace("*(.text*)", "*(.text*) . = ALIGN(4); LONG(ADDR(.ccm_bss)) LONG(SIZEOF(.ccm_bss))");
    let memory = OWN_SCRIPT.replace("_sccm = .; ", "").replace("_eccm = .; ", "")
        + " _sccm = ORIGIN(CCM); _eccm = _sccm + LENGTH(CCM);";
    for (source, script) in
        [(OWN_LOOP, memory), (OWN_LOOP, part), (&OWN_LOOP[..OWN_LOOP.find("extern").unwrap()], table)]
    {
        scripted(source, &script, ARM_GCC).run(VERIFY).exits(1).says("1 unknown").says("[startup]");
    }
}

#[test]
fn nxps_tables() {
    let source = r#"int a = 1;   /* in RAM, copied */
int b;       /* in RAM, cleared */
int gain __attribute__((section(".data.$RAM2"))) = 7;   /* in RAM2, copied */
int reset_count __attribute__((section(".bss.$RAM2"))); /* in RAM2, untouched -- FALSE: ResetISR clears it */
extern unsigned __data_section_table[], __data_section_table_end[], __bss_section_table_end[];
void ResetISR(void) {
    unsigned *t = __data_section_table;
    for (; t < __data_section_table_end; t += 3) for (unsigned i = 0; i < t[2]; i++) ((volatile char *)t[1])[i] = ((char *)t[0])[i];
    for (; t < __bss_section_table_end; t += 2) for (unsigned i = 0; i < t[1]; i++) ((volatile char *)t[0])[i] = 0;
}"#;
    let script = r#"MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 64K  RAM (rwx) : ORIGIN = 0x10000000, LENGTH = 32K  RAM2 (rwx) : ORIGIN = 0x2007c000, LENGTH = 32K }
ENTRY(ResetISR)
SECTIONS {
 .text : { __data_section_table = .;
   LONG(LOADADDR(.data)) LONG(ADDR(.data)) LONG(SIZEOF(.data))
   LONG(LOADADDR(.data_RAM2)) LONG(ADDR(.data_RAM2)) LONG(SIZEOF(.data_RAM2))
   __data_section_table_end = .; __bss_section_table = .;
   LONG(ADDR(.bss)) LONG(SIZEOF(.bss)) LONG(ADDR(.bss_RAM2)) LONG(SIZEOF(.bss_RAM2))
   __bss_section_table_end = .; *(.text*) *(.rodata*) } > FLASH
 .data_RAM2 : ALIGN(4) { PROVIDE(__start_data_RAM2 = .); *(.data.$RAM2) . = ALIGN(4); PROVIDE(__end_data_RAM2 = .); } > RAM2 AT> FLASH
 .data : ALIGN(4) { _data = .; *(.data*) . = ALIGN(4); _edata = .; } > RAM AT> FLASH
 .bss_RAM2 : ALIGN(4) { PROVIDE(__start_bss_RAM2 = .); *(.bss.$RAM2) . = ALIGN(4); PROVIDE(__end_bss_RAM2 = .); } > RAM2 AT> RAM2
 .bss : ALIGN(4) { _bss = .; *(.bss*) . = ALIGN(4); _ebss = .; } > RAM AT> RAM
}"#;
    let report = scripted(source, script, ARM_GCC).json(VERIFY);
    let startup = ["gain", "reset_count"].map(|name| verdicts(&report, name, &[("aspect", "startup")]));
    assert_eq!(startup, ["held", "failed"]);
}

#[test]
fn nrf5_copies_up_to_the_bss_and_cmsis_does_not() {
    let source = r#"int a = 1, b;
int storage __attribute__((section(".fs_data"))) = 7;   /* in RAM, copied */
extern char __etext[], __data_start__[], __bss_start__[];
void Reset_Handler(void) { for (int i = 0; i < __bss_start__ - __data_start__; i++) ((volatile char *)__data_start__)[i] = __etext[i]; }"#;
    let script = r#"MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 64K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 32K }
ENTRY(Reset_Handler)
SECTIONS {
 .text : { *(.text*) *(.rodata*) } > FLASH
 . = ALIGN(4); __etext = .;
 .data : AT(__etext) { __data_start__ = .; *(.data*) . = ALIGN(4); __data_end__ = .; } > RAM
 .fs_data : { PROVIDE(__start_fs_data = .); KEEP(*(.fs_data)) PROVIDE(__stop_fs_data = .); } > RAM
 .bss : { . = ALIGN(4); __bss_start__ = .; *(.bss*) __bss_end__ = .; } > RAM
}"#;
    for compiler in arm_compilers() {
        scripted(source, script, &compiler).run(VERIFY).exits(0).never_says("warning");
        scripted(&source.replace("__bss_start__", "__data_end__"), script, &compiler).run(VERIFY).exits(1);
    }
}

#[test]
fn the_ranges_of_other_systems() {
    let systems = [
        ("copied", "_stext", "_etext", "_stextload"),
        ("copied", "__itcm_start", "__itcm_end", "__itcm_load_start"),
        ("copied", "__ramfunc_region_start", "__ramfunc_end", "__ramfunc_load_start"),
        ("copied", "__ram_text_start__", "__ram_text_end__", "__ram_text_source__"),
        ("copied", "_sbackup_data", "_ebackup_data", "_sbackup_data_load"),
        ("cleared", "_sbackup_bss", "_ebackup_bss", "unused"),
        ("cleared", "_rtc_bss_start", "_rtc_bss_end", "unused"),
    ];
    for (claim, start, end, load) in systems {
        let kind = if claim == "cleared" { "(NOLOAD)" } else { "" };
        let script = format!(
            "MEMORY {{ FLASH (rx) : ORIGIN = 0x60000000, LENGTH = 64K  TCM (rwx) : ORIGIN = 0, LENGTH = 32K }}
SECTIONS {{ .text : {{ *(.text*) }} > FLASH  .own {kind} : {{ {start} = .; *(.own) {end} = .; }} > TCM AT> FLASH
 {load} = LOADADDR(.own); }}"
        );
        let source = format!("int x __attribute__((section(\".own\"))); /* in TCM, {claim} */\nvoid _start(void) {{}}");
        scripted(&source, &script, ARM_GCC).run(VERIFY).exits(0).says("2 held").never_says("warning");
    }
}

#[test]
fn esp_idfs_boot_loader_copies_what_the_image_has_in_ram() {
    let script =
        "MEMORY { irom (rx) : ORIGIN = 0x42000000, LENGTH = 64K  dram (rw) : ORIGIN = 0x3fc80000, LENGTH = 32K }
SECTIONS { .flash.text : { *(.text*) } > irom  .dram0.data : { *(.data* .sdata*) } > dram
 .dram0.bss (NOLOAD) : { _bss_start = .; *(.bss* .sbss*) _bss_end = .; } > dram }";
    let source = "int d = 1; /* in dram, copied */\nint z; /* in dram, cleared */\nvoid call_start_cpu0(void) {}";
    scripted(source, script, RISCV_GCC).run(VERIFY).exits(0).says("4 held").never_says("warning");
}

#[test]
fn a_copy_that_reads_other_bytes_does_not_hold() {
    let script =
        "MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 32K }
SECTIONS { .text : { *(.text*) } > FLASH  .rodata : { _etext = .; *(.rodata*) } > FLASH
 .data : { _sdata = .; *(.data*) _edata = .; } > RAM AT> FLASH  _sidata = LOADADDR(.data); }";
    let source = "const int table[4] = {1};\nint gain = 3; /* .data, copied */\nvoid _start(void) {}";
    scripted(source, script, ARM_GCC).run(VERIFY).exits(0);
    scripted(source, &script.replace("LOADADDR(.data)", "_etext"), ARM_GCC).run(VERIFY).exits(1).says("other bytes");
}

#[test]
fn painting_up_to_the_stack_is_told_from_setting_the_stack_pointer() {
    let script =
        "MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 32K }
SECTIONS { .text : { *(.text*) } > FLASH  .bss : { _sbss = .; *(.bss* .sbss*) _ebss = .; } > RAM
 .noinit (NOLOAD) : { *(.noinit) } > RAM  _estack = ORIGIN(RAM) + LENGTH(RAM); }";
    let source = "int b, kept __attribute__((section(\".noinit\"))); /* kept: in RAM, untouched */
extern int _sbss[], _ebss[], _estack[];
void _start(void) { __asm__(\"SET\"); for (volatile int *p = _sbss; p < _ebss; p++) *p = 0; }";
    let ways =
        [(ARM_GCC, "ldr sp, =_estack"), (ARM_GCC, "ldr r0, =_estack; mov sp, r0"), (RISCV_GCC, "la sp, _estack")];
    for (compiler, sets) in ways {
        let source = source.replace("SET", sets);
        scripted(&source, script, compiler).run(VERIFY).exits(0);
        let painting = source.replace("p = _sbss; p < _ebss", "p = _ebss; p < _estack - 64");
        scripted(&painting, script, compiler).run(VERIFY).exits(1).says("1 unknown");
    }
}
