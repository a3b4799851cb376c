//! Images that the user built, regions, rules, and the bugs that section names alone do not show.

mod functions;
mod memories;
mod sources;
mod startup;

use crate::project::{Project, select, values, verdicts};

const KEEP: &str = "#include \"keep.h\"\n";

fn board(source: &str) -> Project {
    Project::with_source(format!("{KEEP}{source}")).copy("tests/fixtures/firmware", "")
}

/// Builds `a.c` into `a.elf`, with its map where varplace does not look by itself.
fn link(project: &Project, flags: &str) {
    project.shell(&format!(
        "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -g -nostdlib -T board.ld -Wl,-Map=link.map a.c -o a.elf {flags}"
    ));
}

fn built(source: &str) -> Project {
    let project = board(source);
    link(&project, "");
    project
}

const ARM_GCC: &str = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb";
const ARM_CLANG: &str = "clang --target=thumbv7em-none-eabi";

/// Compiles `a.c` with any compiler for ARM or RISC-V, and links it with GNU ld and the script `a.ld`.
fn scripted(source: &str, script: &str, compiler: &str) -> Project {
    let project = Project::with_source(source).file("a.ld", script);
    let linker = if compiler.starts_with("riscv") { compiler } else { ARM_GCC };
    project.shell(&format!("{compiler} -g -c a.c -o a.o"));
    project.shell(&format!("{linker} -nostdlib -T a.ld -Wl,-Map=link.map a.o -o a.elf"));
    project
}

const VERIFY: &str = "verify --elf a.elf --map link.map";

#[test]
fn lto_defeats_a_rule_by_file_name() {
    let source = format!("{KEEP}int by_file[16]; /* in CCM */\nint main(void) {{ KEEP(by_file); return 0; }}");
    let config = "[target.board]\ncc = 'arm-none-eabi-gcc'\nflags = ['-mcpu=cortex-m4', '-mthumb', '-nostdlib']\nlinker-script = 'board.ld'";
    let project = board("").file("by_file.c", source).file("varplace.toml", config);
    project.run("verify by_file.c --flags -flto").exits(1).says("found: RAM in every cell");
    project.run("verify by_file.c").exits(0).says("6 held").never_says("warning");
}

#[test]
fn noinit_swallowed_by_bss() {
    let project = built(
        "__attribute__((section(\".bss.noinit\"))) unsigned resets; /* in RAM, untouched */\nint main(void) { KEEP(&resets); return 0; }",
    );
    project.run(VERIFY).exits(1).says("found: cleared").says("`*(.bss*)` took its input section .bss.noinit");
    project.edit("a.c", ".bss.noinit", ".noinit");
    link(&project, "");
    project.run(VERIFY).exits(0).never_says("warning");
}

#[test]
fn a_misspelt_section_is_neither_copied_nor_cleared() {
    let project = built(
        "int ordinary = 1; /* .data in RAM, loaded from FLASH, copied */\n__attribute__((section(\".pool_dma\"))) char pool[64];\nint main(void) { KEEP(&ordinary); KEEP(pool); return 0; }",
    );
    project.run(VERIFY).exits(0).says("warning: `pool` is in .pool_dma, outside every range");
    project.run("explain --elf a.elf").exits(0).says("warning: `pool`");
    project.edit("a.c", "pool[64];", "pool[64]; /* in RAM, untouched */");
    project.run(VERIFY).exits(0).never_says("outside every range");
    project.edit("a.c", ".pool_dma", ".dma_pool");
    link(&project, "");
    project.run(VERIFY).exits(0).never_says("warning");
}

#[test]
fn a_dma_buffer_in_the_wrong_ram() {
    let rule = "[[rule]]\nname = '*_dma_*'\nclaim = 'not in CCM'";
    let project = built("unsigned char uart_dma_rx[128];\nint main(void) { KEEP(uart_dma_rx); return 0; }")
        .file("varplace.toml", rule);
    project.run(VERIFY).exits(0).says("1 held");
    project.edit("board.ld", "_ebss = .; } > RAM", "_ebss = .; } > CCM");
    link(&project, "");
    project.run(VERIFY).exits(1).says("a.c:2").says("found: CCM").says("by the rule for `*_dma_*`");
}

#[test]
fn loadable_bytes_at_a_ram_address() {
    let project = built(
        "__attribute__((section(\".ccm_zero\"))) char scratch[256]; /* .ccm_zero */\nint main(void) { KEEP(scratch); return 0; }",
    );
    project.run(VERIFY).exits(0).never_says("warning");
    project.edit("board.ld", ".ccm_init : { *(.ccm_init) } > CCM AT> FLASH", "");
    project.edit("board.ld", ".ccm_zero (NOLOAD)", ".ccm_zero");
    link(&project, "");
    project.run(VERIFY).exits(0).says("warning: .ccm_zero has loadable bytes at a RAM address in CCM");
}

#[test]
fn a_function_in_ram_reads_a_switch_table_in_flash() {
    let source = "__attribute__((section(\".ramfunc\"), noinline)) int delay_for(int mode) { /* in RAM, loaded from FLASH, copied */
    switch (mode) { case 0: return 17; case 1: return 230; case 2: return 41; case 3: return 999; case 4: return 5; case 5: return 612; }
    return 0;
}
int main(int argc, char **argv) { return delay_for(argc); }";
    let project = built(source).file("varplace.toml", "[[rule]]\nname = 'CSWTCH*'\nfile = 'a.c'\nclaim = 'in RAM'");
    assert_eq!(
        values(&project.json("explain --elf a.elf --map link.map"), "objects", &[("kind", "anonymous")], "region"),
        "FLASH"
    );
    project.run(VERIFY).exits(1).says("CSWTCH").says("found: FLASH").says("3 held");
    project.edit("board.ld", "*(.rodata*)", "*(.rodata)");
    project.edit("board.ld", "*(.ramfunc*)", "*(.ramfunc*) *(.rodata.CSWTCH*)");
    link(&project, "-fdata-sections");
    project.run(VERIFY).exits(0).never_says("warning");
}

#[test]
fn rules_select_by_name_file_and_kind_and_must_match() {
    let project =
        built("int uart_rx, uart_tx = 1;\nvoid uart_start(void) {}\nint main(void) { return uart_rx + uart_tx; }");
    let with_rule = |rule: &str| {
        project.write("varplace.toml", format!("[[rule]]\n{rule}"));
        project.run(VERIFY)
    };
    with_rule("name = 'uart_*'\nkind = 'variable'\nclaim = 'in RAM'").exits(0).says("2 held");
    with_rule("name = 'uart_*'\nclaim = 'in RAM'").exits(1).says("uart_start").says("2 held");
    with_rule("name = 'uart_*'\nkind = 'any'\nclaim = 'in RAM'").exits(1).says("uart_start");
    with_rule("name = 'uart_start'\nclaim = 'in FLASH'").exits(0);
    with_rule("name = 'uart_*'\nfile = 'drivers/**'\nclaim = 'in RAM'").exits(1).says("matches nothing");
    with_rule("name = 'uart_*'\nclaim = 'not in CMM'").exits(2).says("did you mean `CCM`?");
    with_rule("name = 'uart_*'\nclaim = 'not .dta'").exits(2).says("`.dta`");
}

#[test]
fn regions_from_the_configuration_cover_whole_extents_and_have_budgets() {
    let project = built("char first[100]; /* in LOW */\nint main(void) { KEEP(first); return 0; }");
    let with_regions = |low: &str, more: &str| {
        project.write("varplace.toml", format!("[region.LOW]\norigin = 0x20000000\nlength = {low}\n{more}"));
        project.run("verify --elf a.elf")
    };
    with_regions("'1K'", "budget = 100").exits(0).says("2 held");
    with_regions("'1K'", "budget = 99").exits(1).says("LOW is over its budget").says("found: 100 bytes");
    with_regions("64", "[region.HIGH]\norigin = 0x20000040\nlength = 64").exits(1).says("found: HIGH+LOW");
    with_regions("'1K'", "[region.RAM]\nbudget = '1K'").exits(2).says("[region.RAM]");
    project.edit("a.c", "in LOW", "not in HIGH");
    with_regions("64", "[region.HIGH]\norigin = 0x20000040\nlength = 64").exits(1);
}

#[test]
fn size_agrees_with_binutils_and_with_the_linkers_count_of_each_region() {
    let project =
        built("int d[9] = {1}, z[20];\nconst char *s = \"text\";\nint main(void) { KEEP(d); KEEP(z); return *s; }");
    let usage = project.shell(
        "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -nostdlib -T board.ld a.c -Wl,--print-memory-usage -o b.elf",
    );
    let cell = &project.json("size --elf a.elf --map link.map")["cells"][0];
    for name in ["FLASH", "RAM"] {
        let by_ld =
            usage.lines().find(|line| line.trim_start().starts_with(name)).unwrap().split_whitespace().nth(1).unwrap();
        assert_eq!(values(cell, "regions", &[("name", name)], "used"), by_ld);
    }
    let columns = project.shell("size a.elf");
    assert_eq!(
        columns.split_whitespace().skip(6).take(3).collect::<Vec<_>>(),
        ["text", "data", "bss"].map(|column| cell[column].to_string())
    );
}

#[test]
fn boundary_symbols_in_other_spellings() {
    let source = "int d = 1; /* .data, copied */\nint z; /* .bss, cleared */\nint main(void) { return d + z; }";
    let renamed = |names: [&str; 4]| {
        let project = board(source);
        ["_sdata", "_edata", "_sbss", "_ebss"]
            .iter()
            .zip(names)
            .for_each(|(old, new)| project.edit("board.ld", old, new));
        link(&project, "");
        project
    };
    renamed(["__data_start__", "__data_end__", "__bss_start__", "__bss_end__"]).run(VERIFY).exits(0);
    renamed(["__data_region_start", "__data_region_end", "__bss_start", "__bss_end"]).run(VERIFY).exits(0);
    let own = renamed(["from", "to", "zero_from", "zero_to"]);
    own.run(VERIFY).exits(1).says("2 unknown").says("[startup]").never_says("warning");
    own.write("varplace.toml", "[startup]\ncopied = [['from', 'too']]");
    own.run(VERIFY).exits(1).says("[startup] names `too`");
    own.file("varplace.toml", "[startup]\ncopied = [['from', 'to']]\ncleared = [['zero_from', 'zero_to']]")
        .run(VERIFY)
        .exits(0);
}

#[test]
fn cmsis_tables_and_copy_loops_of_your_own_raise_no_warning() {
    let fast = "__attribute__((section(\".ccm_init\"))) int fast = 1; /* .ccm_init, copied */\n";
    let project = board(&format!("{fast}int main(void) {{ return fast; }}"));
    project.edit("board.ld", "*(.rodata*)", "*(.rodata*) . = ALIGN(4); __copy_table_start__ = .; LONG(LOADADDR(.ccm_init)) LONG(ADDR(.ccm_init)) LONG(SIZEOF(.ccm_init) / 4) __copy_table_end__ = .;");
    link(&project, "");
    project.run(VERIFY).exits(0).never_says("warning");
    let project = board(&format!(
        "{fast}extern int _s[], _e[], _load[];\nint main(void) {{ for (volatile int *p = _s, *q = _load; p < _e;) *p++ = *q++; return fast; }}"
    ));
    project.edit(
        "board.ld",
        "{ *(.ccm_init) } > CCM AT> FLASH",
        "{ _s = .; *(.ccm_init) _e = .; } > CCM AT> FLASH _load = LOADADDR(.ccm_init);",
    );
    link(&project, "");
    project.run(VERIFY).exits(1).says("1 unknown").never_says("warning");
}

#[test]
fn only_sections_and_regions_make_a_claim_and_what_is_gone_fails() {
    let source = "unsigned area[256]; /* stack */
char *heap_top; /* heap, grows up */
int delay; /* in ms */
int gone = 1; /* .data */
#ifdef OPTION
int optional; /* .bss */
#endif
const char *text = \"x\"; /* -> .rodata */
int main(void) {
    volatile int local = 1; /* varplace: stack */
    char *volatile p = \"y\"; /* .rodata string; -> .rodata */
    KEEP(area); KEEP(&heap_top); KEEP(&delay); KEEP(&text);
    return local;
}";
    let project = board(source);
    link(&project, "-fdata-sections -Wl,--gc-sections");
    let report = project.json(VERIFY);
    assert_eq!(
        ["gone", "text", "local", "p", "\"y\"", "area"].map(|subject| verdicts(&report, subject, &[])),
        ["failed", "held", "held", "unknown", "unknown", ""]
    );
    assert_eq!([values(&report, "not_built", &[], "line"), values(&report, "checks", &[], "target")], ["7", "null"]);
    assert!(select(&report, "unread", &[]).is_empty() && select(&report, "errors", &[]).is_empty());
}

#[test]
fn a_comment_about_a_region_is_never_passed_over_in_silence() {
    let source = "int a = 1; /* .data */\nint b; /* not in CCM */\nint c; /* in CCM, clered */\nint d; /* must be in CCM */\nint e; /* speed in RPM */\nint main(void) { return a + b + c + d + e; }";
    let project = built(source);
    assert_eq!(values(&project.json(VERIFY), "unread", &[], "line"), "4 5");
    project.run("verify --elf a.elf").says("no regions are known").says("a.c:3: not in CCM");
    built("int x, *p = &x; /* p: -> .bss, not in CCM */\nint main(void) { return *p; }")
        .run(VERIFY)
        .exits(0)
        .says("2 held");
}

#[test]
fn conditions_follow_what_the_image_shows() {
    let project = built(
        "static int t[2] = {1, 2}; /* .data; .rodata when optimized */\nlong w; /* .bss, 8 bytes; 4 bytes on arm */\nint main(int i) { return t[i & 1] + w; }",
    );
    project.run(VERIFY).exits(0);
    link(&project, "-gno-record-gcc-switches");
    project.run(VERIFY).exits(1).says("1 unknown").says("--level");
    project.run(&format!("{VERIFY} --level Os")).exits(0);
}

#[test]
fn a_changed_source_never_holds() {
    let source = "#define DECLARE(name) int name = 1\nint first = 1;\nint second;\nchar sized[8];\nDECLARE(made);\nint main(void) { return first + second + *sized + made; }";
    let edits = [
        ("int first = 1;\nint second;", "int second = 1; /* .data */\nint first; /* .data */"),
        ("int first = 1;", "int renamed = 1; /* .data */"),
        ("int first = 1;", "int first; /* .data */"),
        ("int first = 1;", "const int first = 1; /* .data */"),
        ("int second;", "int second = 2; /* .bss */"),
        ("int first = 1;", "int added; /* .data */\nint first = 1;"),
        ("sized[8];", "sized[16]; /* .bss, 8 bytes */"),
        ("DECLARE(made);", "DECLARE(other); /* .data */"),
    ];
    let project = built(source);
    for (old, new) in edits {
        project.write("a.c", format!("{KEEP}{}", source.replace(old, new)));
        let run = project.run(&format!("{VERIFY} --format json"));
        assert!(run.status != Some(0) && run.json()["summary"]["held"] == 0, "{new}: {}", run.output());
    }
    project.write("a.c", "int x = 1; /* .data */\nint main(void) { return x; }");
    project.shell("clang -g -gdwarf-5 a.c -o a.elf");
    project.run("verify --elf a.elf").exits(0);
    project.edit("a.c", "= 1", "= 2");
    project.run("verify --elf a.elf").exits(1).says("checksum differs");
}

#[test]
fn an_edit_that_moves_no_line_never_holds() {
    let source = "#include <stdint.h>
#define POOL __attribute__((section(\".dma_pool\")))
#define CCM __attribute__((section(\".ccmram\")))
#define START 0
#define COUNT 16
uint32_t typed = 1;
uint16_t table[8];
char pooled[8] POOL;
char named[8] __attribute__((section(\".noinit\")));
int zero;
int *pointer = &zero;
static int quiet[4] = {1, 2, 3, 4};
void work(void) {}
int main(void) { return quiet[zero]; }";
    let edits = [
        ("uint32_t typed = 1;", "const uint32_t typed = 1; /* .data */"),
        ("uint32_t typed = 1;", "uint32_t typed = START; /* .data */"),
        ("uint32_t typed = 1;", "uint32_t typed = COUNT - 16; /* .data */"),
        ("int zero;", "int zero CCM; /* not in CCM */"),
        ("uint16_t table[8];", "uint32_t table[8]; /* varplace: 16 bytes */"),
        ("table[8];", "table[COUNT]; /* varplace: 16 bytes */"),
        ("pooled[8] POOL;", "pooled[8]; /* .dma_pool */"),
        ("pooled[8] POOL;", "pooled[8] CCM; /* .dma_pool */"),
        ("named[8] __attribute__((section(\".noinit\")));", "named[8]; /* .noinit */"),
        ("\".noinit\")));", "\".ccmram\"))); /* .noinit */"),
        ("int zero;", "int zero CCM; /* .bss */"),
        ("int zero;", "int zero = -1; /* .bss */"),
        ("= &zero;", "= quiet; /* varplace: -> .bss */"),
        ("4};\nvoid work(void) {}", "4}; /* .rodata */\nvoid work(void) { quiet[zero]++; }"),
        ("void work(void) {}", "CCM void work(void) {} /* .text */"),
    ];
    let project = built(source);
    project.shell("touch -d -1minute a.elf");
    for (old, new) in edits {
        project.write("a.c", format!("{KEEP}{source}"));
        project.edit("a.c", old, new);
        for sources in ["", "."] {
            let report = project.json(&format!("{VERIFY} {sources}"));
            assert_eq!(values(&report, "checks", &[], "verdict"), "unknown", "{new}: {report}");
        }
    }
    let comments = [
        ("typed = 1;", ".data, 4 bytes"),
        ("table[8];", ".bss in RAM, 16 bytes"),
        ("\".noinit\")));", ".noinit"),
        ("= &zero;", ".data, 4 bytes"),
        ("work(void) {}", ".text"),
    ];
    project.write("a.c", format!("{KEEP}{source}"));
    comments.iter().for_each(|(code, claim)| project.edit("a.c", code, &format!("{code} /* {claim} */")));
    project.run(VERIFY).exits(0).says("9 held");
    project.edit("a.c", "POOL;", "POOL; /* .dma_pool */");
    project.run(VERIFY).exits(1).says("rebuild the image");
    link(&project, "");
    project.run(VERIFY).exits(0).says("10 held").never_says("saved after");
}

#[test]
fn sources_are_found_where_they_are_now() {
    let project = Project::new()
        .file(
            "old/one/util.c",
            "#include \"../h.h\"\nstatic int n = 1; /* .data */\nint one(void) { return n++ + h++; }",
        )
        .file("old/two/util.c", "#include \"../h.h\"\nstatic int n; /* .bss */\nint main(void) { return n++ + h++; }")
        .file("old/h.h", "static int h; /* .bss */\n")
        .file("old/other_board.c", "int absent; /* .bss */");
    project.shell("gcc -g old/one/util.c old/two/util.c -o a.elf");
    std::fs::rename(project.path("old"), project.path("new")).unwrap();
    project.run("verify --elf a.elf").exits(2).says("name their folder");
    project.run("verify --elf a.elf new").exits(0).says("3 held").says("holds nothing from this file");
    project.run("verify --elf a.elf new/other_board.c").exits(1).says("not in the image");
}

#[test]
fn every_kind_of_linked_image() {
    let source = "int d = 1; /* .data */\nstatic int z[4]; /* .bss, 16 bytes */\nconst int r[4] = {1}; /* .rodata */\nint *p = z; /* .data -> .bss */
__attribute__((used)) int main(void) {\n    static volatile int n = 2; /* .data */\n    __asm__ volatile(\"\" : : \"r\"(&d), \"r\"(z), \"r\"(r), \"r\"(&p) : \"memory\");\n    return n++;\n}";
    let project = Project::with_source(source);
    let builds = [
        "gcc -O2 -flto",
        "gcc -m32 -O2 -gdwarf-4 -gz",
        "gcc -O2 -static -ffunction-sections -fdata-sections -Wl,--gc-sections",
        "clang -O2 -fuse-ld=lld -fPIE -pie",
        "clang -O2 -fuse-ld=lld -flto",
        "clang -O2 -fuse-ld=lld -flto=thin -gdwarf-4",
        "clang -O2 -fuse-ld=lld --target=powerpc64-linux-gnu -nostdlib -Wl,-e,main",
        "clang -Os -fuse-ld=lld --target=thumbv7m-none-eabi -nostdlib -Wl,-e,main",
        "arm-none-eabi-gcc -O2 -mbig-endian -nostdlib -e main",
        "riscv64-unknown-elf-gcc -O2 -msmall-data-limit=0 -nostdlib -e main",
    ];
    for build in builds {
        project.shell(&format!("{build} -g a.c -o a.elf"));
        let run = project.run("verify --elf a.elf");
        assert!(run.status == Some(0) && run.output().starts_with("ok: 5 claims"), "{build}: {}", run.output());
    }
}

#[test]
fn a_static_that_lto_merges_with_another_partitions_table_is_found() {
    let project = Project::with_source("static const int own[4] = {1, 2, 3, 4}; /* .rodata */\nint other(int);\nint main(int n) { return own[n] + other(n); }")
        .file("b.c", "const int shared[4] = {1, 2, 3, 4};\n__attribute__((noinline)) int other(int n) { return shared[n + 1]; }");
    project.shell("gcc -g -Os -flto -flto-partition=max b.c a.c -o a.elf");
    assert!(project.shell("nm a.elf").contains(" own.lto_priv."));
    project.run("verify --elf a.elf").exits(0);
}

#[test]
fn an_image_that_cannot_be_used_says_why() {
    let project = built("int x; /* .bss */\nint main(void) { static int s; return x + s++; }");
    let cases = [
        ("gcc -g -s a.c -o bad", "it is stripped"),
        ("gcc a.c -o bad", "build it with -g"),
        ("arm-none-eabi-gcc --specs=nosys.specs a.c -o bad", "build it with -g"),
        ("gcc -g1 a.c -o bad", "not -g1"),
        ("arm-none-eabi-objcopy --strip-debug --add-section .stab=a.c a.elf bad", "build it with -gdwarf-4"),
        ("gcc -g -c a.c -o bad", "an object file"),
        ("gcc -g -gsplit-dwarf a.c -o bad", "-gsplit-dwarf"),
        ("arm-none-eabi-objcopy -O ihex a.elf bad", "not an ELF file"),
    ];
    for (build, message) in cases {
        project.shell(build);
        project.run("verify --elf bad").exits(2).says(message);
    }
    project.shell("gcc -g a.c -o other -Wl,-Map=other.map");
    project.run("verify --elf a.elf --map other.map").exits(2).says("the map of another build");
    project.shell("clang -g -fuse-ld=lld a.c -o lld.elf -Wl,-Map=lld.map");
    project.run("verify --elf lld.elf --map lld.map").exits(2).says("a map of lld");
}

#[test]
fn chibios_areas_and_a_region_inside_another() {
    let script = "MEMORY { flash : org = 0x08000000, len = 1M
         ram0 : org = 0x20000000, len = 128k
         ram2 : org = 0x2001C000, len = 16k }
SECTIONS { .text : { *(.text*) } >flash
 .bss (NOLOAD) : { __bss_base__ = .; *(.bss*) __bss_end__ = .; } >ram0
 .ram2_init : { __ram2_init__ = .; *(.ram2_init) } >ram2 AT>flash
 .ram2 (NOLOAD) : { __ram2_clear__ = .; *(.ram2_clear) __ram2_noinit__ = .; *(.ram2) } >ram2 }";
    let source = r#"int plain[3];
int copied __attribute__((section(".ram2_init"))) = 2; /* in ram2, copied */
int cleared __attribute__((section(".ram2_clear")));   /* in ram2, cleared */
int kept __attribute__((section(".ram2")));            /* in ram2, untouched */"#;
    let project = Project::with_source(source).file("c.ld", script).file("varplace.toml", "[region.ram0]\nbudget = 12");
    let usage =
        project.shell("arm-none-eabi-gcc -g -nostdlib -e0 -T c.ld -Wl,-Map=link.map,--print-memory-usage a.c -o a.elf");
    assert!(usage.lines().any(|line| line.contains("ram0:") && line.contains(" 12 B")), "{usage}");
    project.run(VERIFY).exits(0).says("7 held").never_says("warning");
}

#[test]
fn a_static_that_clang_shrank_and_merged_with_others_is_found() {
    let source = "static int flag;\nstatic int mode = 5; /* .bss, 1 byte */\nvolatile int v;
void set(void) { flag = 7; mode = 9; v = 1; }\nint main(void) { return flag + mode + v; }";
    let project = Project::with_source(source);
    project.shell("clang --target=thumbv7em-none-eabi -O3 -g -nostdlib -fuse-ld=lld -Wl,-emain a.c -o a.elf");
    assert!(project.shell("nm -S a.elf").contains("00000001 b mode"));
    project.run("verify --elf a.elf").exits(0).says("2 held");
}
