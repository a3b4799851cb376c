//! `uses nothing in`, `at most N bytes of stack` and `explain --uses`, on images for Cortex-M and RISC-V.

mod depth;
mod libraries;

use crate::project::{Project, values, verdicts};

const M0: &str = "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb";
const M4: &str = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb";
const RV32: &str = "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32";
const VERIFY: &str = "verify --elf a.elf";
const PRELUDE: &str = "#define IN_RAM __attribute__((section(\".ramfunc\"), noinline, used))
#define NOINLINE __attribute__((noinline, used))
volatile unsigned sink;
int main(void) { return 0; }
";

/// The source starts on line 5.
fn board(source: &str) -> Project {
    Project::with_source(format!("{PRELUDE}{source}")).copy("tests/fixtures/firmware", "")
}

/// Builds `a.c` into `a.elf`, with its map beside it.
fn link(project: &Project, compiler: &str, flags: &str) {
    let libraries = if compiler == RV32 { "-lgcc" } else { "-lc -lgcc" };
    project.shell(&format!("{compiler} -g -nostdlib -T board.ld -Wl,-Map=a.map a.c {flags} {libraries} -o a.elf"));
}

fn built(source: &str, compiler: &str, flags: &str) -> Project {
    let project = board(source);
    link(&project, compiler, &format!("-Wl,--emit-relocs {flags}"));
    project
}

const CHAIN: &str = "static const unsigned short other[4] = {1, 4, 16, 64};
static const unsigned short crc_table[4] = {10, 40, 160, 640};
static IN_RAM unsigned crc(unsigned n) { return crc_table[n & 3]; }
IN_RAM void erase(unsigned n) /* uses nothing in FLASH */
{ sink = crc(n) + 1; }
unsigned elsewhere(unsigned n) { return other[n & 3]; }
";

#[test]
fn a_failure_shows_the_shortest_chain_and_except_lifts_it() {
    for (compiler, flags) in [(M0, "-Os"), (M4, "-O2 -mlong-calls"), (M4, "-O2 -flto"), (RV32, "-Os"), (RV32, "-O0")] {
        let project = built(CHAIN, compiler, flags);
        let run = project.run(VERIFY);
        run.exits(1).says("erase -> crc -> crc_table (.").says("rodata in FLASH)").says("a.c:9").says("a.c:7");
        for (except, status) in [("other", 1), ("crc_table", 0), ("crc", 0)] {
            let source = CHAIN.replace("in FLASH", &format!("in FLASH except {except}"));
            built(&source, compiler, flags).run(VERIFY).exits(status);
        }
    }
}

#[test]
fn reach_asks_for_relocations() {
    let project = board(CHAIN);
    link(&project, M4, "-O2");
    project.run(VERIFY).exits(1).says("-Wl,--emit-relocs");
    assert_eq!(verdicts(&project.json(VERIFY), "erase", &[]), "unknown");
}

#[test]
fn calls_that_the_compiler_added_are_said_to_be() {
    let source = "struct big { int v[40]; } a, b;
IN_RAM void copies(void) /* uses nothing in FLASH */
{ a = b; }
IN_RAM void divides(unsigned long long n) /* uses nothing in FLASH */
{ sink = n / sink; }
IN_RAM void switches(unsigned n) /* uses nothing in FLASH */
{ switch (n) { case 0: sink = 3; break; case 1: sink += 17; break; case 2: sink ^= 5; break; case 3: sink <<= 1; break;
  case 4: sink--; break; case 5: sink |= 9; break; case 6: sink &= 77; } }
IN_RAM void asks(unsigned n) /* uses nothing in FLASH */
{ __builtin_memmove(&a, (char *)&a + 1, n); }
";
    let run = built(source, M0, "-Os").run(VERIFY);
    run.says("added the call of memcpy at a.c:7, for a struct copy").says("for a division").says("for a switch");
    run.says("asks calls memmove at a.c:14");
    built(source, M0, "-O0").run(VERIFY).says("switches -> a switch table (.rodata in FLASH)");
    assert_eq!(verdicts(&built(source, M4, "-O2").json(VERIFY), "switches", &[]), "held");
}

#[test]
fn a_pointer_call_is_unknown_until_its_targets_are_listed() {
    let source = "IN_RAM void on_rx(void) { sink++; }
NOINLINE void on_tx(void) { sink--; }
void (*hook)(void) = on_tx;
static inline void dispatch(void) { hook(); }
IN_RAM void isr(void) /* uses nothing in FLASH */
{ dispatch(); sink = 0; }
";
    for compiler in [M4, RV32] {
        let project = built(source, compiler, "-O2");
        project.run(VERIFY).exits(1).says("`dispatch` calls through a pointer at a.c:8");
        for (targets, verdict) in [("'on_rx'", "held"), ("'on_rx', 'on_tx'", "failed"), ("'on_xr'", "unknown")] {
            project.write("varplace.toml", format!("[calls]\ndispatch = [{targets}]"));
            assert_eq!(verdicts(&project.json(VERIFY), "isr", &[]), verdict, "{targets}");
        }
    }
}

#[test]
fn constants_are_followed_and_variables_are_not() {
    let source = "const char *volatile changing = \"text\";
__attribute__((section(\".data.fixed\"))) const char *const fixed[2] = {\"one\", \"two\"};
NOINLINE void far(void) { sink++; }
IN_RAM void has_veneer(void) { far(); sink++; }
IN_RAM const char *of_variable(void) /* uses nothing in FLASH */
{ return changing; }
IN_RAM const char *of_constant(int i) /* uses nothing in .rodata */
{ return fixed[i]; }
IN_RAM unsigned of_number(void) /* uses nothing in FLASH */
{ return *(volatile unsigned *)0x0807fffc; }
";
    for compiler in [M4, RV32] {
        let report = built(source, compiler, "-O2").json(VERIFY);
        let found = ["of_variable", "of_constant", "of_number"].map(|name| verdicts(&report, name, &[]));
        assert_eq!(found, ["held", "failed", "failed"], "{compiler}");
    }
}

#[test]
fn an_address_past_one_array_is_not_taken_for_the_next() {
    for (used, excepted) in [("first", "second"), ("second", "first")] {
        let source = format!(
            "static const unsigned first[4] = {{1, 2, 3, 4}}, second[4] = {{5, 6, 7, 8}};
const void *keep[] = {{first, second}};
IN_RAM unsigned last(const unsigned *end) {{ return end[-1]; }}
IN_RAM unsigned f(void) /* uses nothing in FLASH except {excepted} */
{{ return last({used} + 4) + 1; }}"
        );
        for flags in ["-O0", "-Og"] {
            assert_ne!(verdicts(&built(&source, M4, flags).json(VERIFY), "f", &[]), "held");
        }
    }
}

#[test]
fn an_inlined_copy_counts() {
    let source = "__attribute__((section(\".ramfunc\"), always_inline)) static inline void erase(void) /* uses nothing in FLASH */
{ sink = 1; }
NOINLINE void caller(void) { erase(); sink = 2; }
";
    built(source, M4, "-O2").run(VERIFY).exits(1).says("it is inlined into caller (.text in FLASH)");
    built(&source.replace("NOINLINE", "IN_RAM"), M4, "-O2").run(VERIFY).exits(0).says("1 held");
}

#[test]
fn assembly_is_followed_as_far_as_it_can_be() {
    let source = r#"__asm__(".pushsection .ramfunc, \"ax\"\n.thumb_func\nfirst: nop\n.size first, .-first\n"
    ".thumb_func\nsecond: b.w main\n.size second, .-second\n"
    ".thumb_func\nodd: nop\n.word 0xbf00bf00\nbx lr\n.size odd, .-odd\n.popsection");
void first(void), odd(void);
IN_RAM void falls(void) /* uses nothing in FLASH */
{ first(); }
IN_RAM void hides(void) /* uses nothing in FLASH */
{ odd(); }
"#;
    built(source, M4, "-O1").run(VERIFY).says("falls -> first -> second -> main").says("`odd` has an instruction");
}

#[test]
fn rules_and_snippets_are_judged_too() {
    let project = built(&CHAIN.replace("/* uses nothing in FLASH */", ""), M4, "-O2");
    project.write("varplace.toml", "[[rule]]\nname = 'erase'\nclaim = 'uses nothing in FLASH'");
    project.run(VERIFY).exits(1).says("erase -> crc -> crc_table");

    let config = "[target.board]\ncc = 'arm-none-eabi-gcc'\nflags = ['-mcpu=cortex-m4', '-mthumb', '-nostdlib']\nlinker-script = 'board.ld'";
    let project = board(CHAIN).file("varplace.toml", config);
    project.run("verify a.c --target board --level O0,Os").exits(1).says("erase -> crc -> crc_table");
    project.edit("a.c", "in FLASH", "in CCM, at most 64 bytes of stack");
    project.run("verify a.c --target board --level O0,Os").exits(0).says("4 held");
}

#[test]
fn explain_lists_what_a_function_uses() {
    let project = built(CHAIN, M4, "-Os");
    let report = project.json("explain --elf a.elf --uses erase");
    assert_eq!(values(&report, "uses", &[], "name"), "crc crc_table sink");
    let table = [("name", "crc_table"), ("place", ".rodata"), ("region", "FLASH")];
    assert_eq!(values(&report, "uses", &table, "via"), "crc");
    assert_eq!((&report["stack"]["bytes"], &report["stack"]["path"][0]), (&8.into(), &"erase".into()));
    project.run("explain --elf a.elf --uses erase").exits(0).says("stack: at most 8 bytes");
    project.run("explain --elf a.elf --uses erasd").exits(2).says("did you mean `erase`?");
}

#[test]
fn the_strings_of_a_given_image_are_found() {
    let source = "const char *name = \"at file scope\"; /* string in FLASH */
IN_RAM void show(const char *text) { sink = text[sink]; }
void greet(void) {
    show(\"in code\"); /* string in RAM */
}
";
    for compiler in [M4, RV32] {
        let report = built(source, compiler, "-O2").json(VERIFY);
        assert_eq!(values(&report, "checks", &[("found", "FLASH")], "verdict"), "failed held", "{report}");
    }
}

#[test]
fn damaged_code_gives_an_answer_or_an_error() {
    let project = built(&format!("{CHAIN}double ratio(double a) {{ return a / sink; }}"), M4, "-O2");
    let image = std::fs::read(project.path("a.elf")).unwrap();
    let (used, mut random): (Vec<usize>, _) =
        ((52..image.len()).filter(|&at| image[at] != 0).collect(), crate::random::Random::new(1));
    for round in 0..60 {
        let mut damaged = image.clone();
        // The code comes first in the file.
        let within = if round % 2 == 0 { used.len().min(2000) } else { used.len() };
        (0..1 + round).for_each(|_| damaged[used[random.below(within)]] = random.below(256) as u8);
        project.write("a.elf", damaged);
        let run = project.run("explain --elf a.elf --uses ratio");
        assert!(matches!(run.status, Some(0 | 2)) && !run.stderr.contains("panicked"), "{}", run.output());
    }
}

#[test]
fn a_plain_address_is_not_lost() {
    let bodies = [
        "return ((volatile int *)0x08020000)[i];",
        "return *(volatile int *)(0x08000000 + i * 1024);",
        "return *(volatile int *)(0x08000000 + i * 4096);",
        "return *(volatile int *)(i ? 0x08020000 : 0x40000000);",
        "for (int *p = (int *)0x08020000; p < (int *)0x08030000; p++) i += *p; return i;",
        "return read((const int *)0x0803fc00) + 1;",
        "return *places[i];",
    ];
    let mut source = "__attribute__((noipa)) IN_RAM int read(const int *p) { return *p; }
__attribute__((section(\".data.places\"))) const int *const places[] = {(int *)0x08020000, (int *)0x08030000};
IN_RAM void peripheral(void) /* uses nothing in FLASH */
{ *(volatile int *)0x40021000 |= 1 << 27; }
"
    .to_string();
    for (index, body) in bodies.iter().enumerate() {
        source += &format!("IN_RAM int f{index}(int i) /* uses nothing in FLASH */\n{{ {body} }}\n");
    }
    for (compiler, level) in [(M0, "-Os"), (M4, "-O0"), (M4, "-O2"), (RV32, "-O2")] {
        let report = built(&source, compiler, level).json(VERIFY);
        assert_eq!(values(&report, "checks", &[("verdict", "held")], "subject"), "peripheral", "{compiler} {level}");
    }
}

#[test]
fn a_read_near_zero_counts_only_where_flash_starts_there() {
    let source = "IN_RAM unsigned reset_vector(void) /* uses nothing in FLASH */\n{ return *(volatile unsigned *)4; }";
    for compiler in [M0, RV32] {
        let project = built(source, compiler, "-Os");
        project.run(VERIFY).exits(0);
        project.shell("sed -i s/0x08000000/0/ board.ld");
        link(&project, compiler, "-Wl,--emit-relocs -Os");
        project.run(VERIFY).exits(1).says("the address 0x4");
    }
}

#[test]
fn pointer_calls_that_the_optimiser_merged_need_every_list() {
    let source = "IN_RAM int near(int x) { return x; }
NOINLINE int far(int x) { return x + sink; }
int (*first)(int), (*second)(int);
static inline int one(int x) { return first(x); }
static inline int two(int x) { return second(x); }
IN_RAM int isr(int x) /* uses nothing in FLASH */
{ int r; if (x & 1) r = two(x); else r = one(x); return r + sink; }
";
    for (compiler, level) in [(M0, "-Os"), (M4, "-O2"), (RV32, "-Os")] {
        let project = built(source, compiler, level);
        for calls in
            ["one = ['near']\ntwo = ['far']", "one = ['far']\ntwo = ['near']", "one = ['near']", "two = ['near']"]
        {
            project.write("varplace.toml", format!("[calls]\n{calls}"));
            assert_ne!(verdicts(&project.json(VERIFY), "isr", &[]), "held", "{compiler}: {calls}");
        }
    }
}

#[test]
fn except_covers_an_inlined_function() {
    let source = "const int table[4] = {1, 2, 3, 5};
static inline int panic(int x) { return table[x]; }
IN_RAM int only_there(int x) /* uses nothing in FLASH except panic */
{ return panic(x); }
IN_RAM int here_too(int x) /* uses nothing in FLASH except panic */
{ return panic(x) + table[sink]; }
IN_RAM int twice(int x) /* uses nothing in FLASH except panic */
{ int sum = 0;
  while (x--) sum += sink ? panic(x) : 2;
  return sum; }
";
    for (compiler, level) in [(M0, "-Os"), (M4, "-O2"), (M4, "-O2 -flto -mlong-calls"), (RV32, "-O2")] {
        let report = built(source, compiler, level).json(VERIFY);
        assert_ne!(verdicts(&report, "twice", &[]), "failed", "{compiler}");
        assert_ne!(verdicts(&report, "only_there", &[]), "failed", "{compiler}");
        assert_ne!(verdicts(&report, "here_too", &[]), "held", "{compiler}");
    }
}
