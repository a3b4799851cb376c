//! A damaged image or map gives a result or an error, never a panic or a hang.

use std::fs;

use crate::project::{Project, Run};
use crate::random::Random;

const SOURCE: &str = "\
struct pair { int first; long second; } pairs[3] = {{1, 2}}; /* .data in RAM */
const char *name = \"text\";                                   /* .data -> .rodata */
static int hits;                                             /* .bss, cleared */
static inline int twice(int value) { static int calls; calls++; return value * 2 + calls; }
int main(int argc, char **argv) { volatile char room[argc]; room[0] = 1; return twice(hits++) + room[0]; }
";

const SCRIPT: &str = "\
MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 64K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 16K }
ENTRY(main)
SECTIONS {
  .text : { *(.text*) } > FLASH
  .rodata : { *(.rodata*) } > FLASH
  .data : { _sdata = .; *(.data*) _edata = .; } > RAM AT> FLASH
  .bss : { _sbss = .; *(.bss*) _ebss = .; } > RAM
}
";

/// With small pages, nearly every byte of an image is one that varplace reads.
const LINK: &str = "-g -O1 -nostdlib a.c -Wl,-z,max-page-size=16,-Map=good.map -o good.elf";

fn project(compiler: &str) -> Project {
    let project = Project::with_source(SOURCE).file("board.ld", SCRIPT);
    project.shell(&format!("{compiler} {LINK}"));
    project
}

fn firmware() -> Project {
    project("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -T board.ld")
}

fn damage(bytes: &[u8], seed: u64) -> Vec<u8> {
    let (mut random, mut bytes) = (Random::new(seed), bytes.to_vec());
    if random.one_in(8) {
        bytes.truncate(random.below(bytes.len()));
        return bytes;
    }
    for _ in 0..random.pick(&[1, 2, 4, 16]) {
        let (start, length) = (random.below(bytes.len()), random.pick(&[1, 1, 4, 8]));
        let any = random.below(256) as u8;
        let value = random.pick(&[0, 0xff, 0x80, b'f', b'\n', any]);
        bytes.iter_mut().skip(start).take(length).for_each(|byte| *byte = value);
    }
    bytes
}

/// Damages one file in many ways, and gives it to each command. A hang ends at the limit on processor time.
fn survives(project: &Project, good: &str, bad: &str, commands: &[&str]) {
    let seeds = std::env::var("DAMAGED_SEEDS").map_or(25, |seeds| seeds.parse().expect("DAMAGED_SEEDS is a number"));
    let bytes = fs::read(project.path(good)).unwrap();
    project.write(bad, &bytes);
    for command in commands {
        project.run(command).exits(0);
    }
    for seed in 0..seeds {
        project.write(bad, damage(&bytes, seed));
        for command in commands {
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &format!("ulimit -t 60; exec \"$0\" {command}"), env!("CARGO_BIN_EXE_varplace")]);
            let run = Run::from(shell.current_dir(project.path("")).output().unwrap());
            let is_orderly = matches!(run.status, Some(0..=2)) && !run.stderr.contains("panicked");
            assert!(is_orderly, "seed {seed}: `varplace {command}` ended with {:?}:\n{}", run.status, run.stderr);
            assert!(run.status != Some(2) || run.output().contains("error"), "seed {seed}: no error is shown");
        }
    }
}

#[test]
fn a_damaged_firmware_image() {
    let commands = [
        "explain --elf bad.elf --map good.map a.c",
        "size --elf bad.elf --map good.map",
        "verify --elf bad.elf --map good.map a.c",
        "diff good.elf bad.elf --map good.map",
    ];
    survives(&firmware(), "good.elf", "bad.elf", &commands);
}

#[test]
fn a_damaged_hosted_image() {
    let commands = ["explain --elf bad.elf a.c", "size --elf bad.elf", "diff good.elf bad.elf"];
    survives(&project("gcc -fPIE -pie -Wl,-emain,-z,noseparate-code,-z,norelro"), "good.elf", "bad.elf", &commands);
}

#[test]
fn a_damaged_map() {
    let commands = [
        "explain --elf good.elf --map bad.map",
        "size --elf good.elf --map bad.map",
        "verify --elf good.elf --map bad.map a.c",
        "diff good.elf good.elf --map good.map --map bad.map",
    ];
    survives(&firmware(), "good.map", "bad.map", &commands);
}
