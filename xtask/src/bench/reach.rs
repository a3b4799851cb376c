//! Reach and stack depth for every function of a large firmware, beside `objdump -d`.

use std::fmt::Write;
use std::fs;

use anyhow::Result;
use fastrand::Rng;

use super::measure::{Cost, command, measure, median};
use super::{Bench, row};

/// 40 units make about 1 MB of code.
const FUNCTIONS_IN_A_UNIT: usize = 125;
const GCC: &str = "arm-none-eabi-gcc";
const FLAGS: &str = "-mcpu=cortex-m4 -mthumb -Os -g";
const SCRIPT: &str = "MEMORY { FLASH : ORIGIN = 0x08000000, LENGTH = 4M
  RAM : ORIGIN = 0x20000000, LENGTH = 1M }
SECTIONS { .text : { *(.text* .rodata*) } > FLASH
  .bss : { *(.bss*) } > RAM }
";
const RULE: &str = "[region.CCM]
origin = 0x10000000
length = 0x10000

[[rule]]
name = 'f*'
kind = 'function'
claim = 'uses nothing in CCM, at most 100000000 bytes of stack'
";

/// Each function calls some of those before it, so that most reach most of the image.
fn unit(rng: &mut Rng, first: usize) -> Result<String> {
    let mut text =
        "static volatile unsigned state[8];\nstatic const unsigned table[8] = {3, 1, 4, 1, 5, 9, 2, 6};\n".to_string();
    for index in first..first + FUNCTIONS_IN_A_UNIT {
        writeln!(
            text,
            "__attribute__((noinline)) unsigned f{index}(unsigned x) {{\n    volatile char b[{}];",
            rng.usize(8..200)
        )?;
        for _ in 0..4 {
            let (factor, slot) = (rng.u32(3..4000), rng.usize(..8));
            writeln!(text, "    b[x & 7] = x;\n    x = x * {factor} + table[x & 7] + state[{slot}];")?;
            if index > 0 {
                writeln!(
                    text,
                    "    unsigned f{0}(unsigned);\n    if (x & {factor}) x += f{0}(x);",
                    rng.usize(..index)
                )?;
            }
        }
        text += "    return x + b[1];\n}\n";
    }
    Ok(text)
}

impl Bench {
    pub(super) fn reach(&mut self) -> Result<()> {
        for index in 0..40 {
            fs::write(self.folder.join(format!("{index}.c")), unit(&mut self.rng, index * FUNCTIONS_IN_A_UNIT)?)?;
        }
        fs::write(self.folder.join("link.ld"), SCRIPT)?;
        fs::write(self.folder.join("varplace.toml"), RULE)?;
        self.compile(&self.folder, &[format!("{GCC} {FLAGS} -c")])?;
        let (small, large) = (self.reach_of_units(4)?, self.reach_of_units(40)?);
        let objdump = median(5, || measure(command(&self.folder, "arm-none-eabi-objdump", "-d image")))?.seconds;
        let work =
            format!("reach and depth of {} functions, in {:.0} MB", 40 * FUNCTIONS_IN_A_UNIT, large.peak_megabytes);
        row(&work, "`objdump -d`", large.seconds, objdump);
        row("the same", "a tenth of the functions", large.seconds, small.seconds);
        Ok(())
    }

    fn reach_of_units(&self, units: usize) -> Result<Cost> {
        let objects: String = (0..units).map(|unit| format!(" {unit}.o")).collect();
        measure(command(
            &self.folder,
            GCC,
            &format!("{FLAGS} -nostdlib -e f0 -T link.ld -Wl,--emit-relocs{objects} -o image"),
        ))?;
        median(5, || measure(self.varplace("verify --elf image")))
    }
}
