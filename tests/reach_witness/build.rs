//! The ways to compile and link a firmware.

use crate::project::Project;
use crate::random::Random;

/// Flash starts at 0, where qemu's board boots. RISC-V would relax addresses that low.
pub const RAM_START: u64 = 0x2000_0000;
const RISCV_FLASH_START: u64 = 0x0800_0000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Processor {
    M0,
    M4,
    Rv32,
}

#[derive(Debug)]
pub struct Build {
    pub processor: Processor,
    is_clang: bool,
    flags: Vec<&'static str>,
    is_lto: bool,
    has_rodata_in_ram: bool,
    has_libraries_in_ram: bool,
    /// Code and constants that run from RAM share `.data` with the variables.
    has_one_ram_section: bool,
}

impl Build {
    /// Consecutive seeds go through the processors, then the compilers, then the levels.
    pub fn pick(seed: u64, random: &mut Random) -> Self {
        let processor = [Processor::M0, Processor::M4, Processor::Rv32][seed as usize % 3];
        let (is_clang, is_arm) = (seed / 3 % 3 == 2, processor != Processor::Rv32);
        let levels = ["-Os", "-O2", "-O0", "-O3", "-O1", "-Og", "-Oz"];
        let mut flags = vec![levels[(seed / 3) as usize % levels.len()]];
        let options = [
            ("-mlong-calls", is_arm),
            ("-ffunction-sections -fdata-sections", true),
            ("-mfloat-abi=softfp -mfpu=fpv4-sp-d16", processor == Processor::M4),
            ("-mcmodel=medany", !is_arm),
            ("-msave-restore", !is_arm),
        ];
        flags.extend(options.iter().filter(|(_, applies)| *applies && random.one_in(3)).map(|(flag, _)| flag));
        Self {
            processor,
            is_clang,
            flags,
            // clang's needs lld, and old versions of that cannot link RISC-V's libgcc.
            is_lto: random.one_in(3) && (is_arm || !is_clang),
            has_rodata_in_ram: !random.one_in(3),
            has_libraries_in_ram: !random.one_in(3),
            has_one_ram_section: random.one_in(3),
        }
    }

    pub fn tool(&self, name: &str) -> String {
        format!("{}-{name}", if self.processor == Processor::Rv32 { "riscv64-unknown-elf" } else { "arm-none-eabi" })
    }

    fn flash_start(&self) -> u64 {
        if self.processor == Processor::Rv32 { RISCV_FLASH_START } else { 0 }
    }

    pub fn regions(&self) -> String {
        let region = |name, start: u64| format!("[region.{name}]\norigin = {start:#x}\nlength = 0x100000\n");
        region("FLASH", self.flash_start()) + &region("RAM", RAM_START)
    }

    fn script(&self) -> String {
        let libraries =
            if self.has_libraries_in_ram { "*.a:*(.text* .rodata* .srodata*) *memory.o(.text*)" } else { "" };
        let (in_ram, in_flash) =
            if self.has_rodata_in_ram { ("*(.rodata* .srodata*)", "") } else { ("", "*(.rodata* .srodata*)") };
        let between =
            |next: &str| if self.has_one_ram_section { String::new() } else { format!("}} > RAM\n  {next} : {{") };
        format!(
            "MEMORY {{ FLASH : ORIGIN = {:#x}, LENGTH = 1M\n  RAM : ORIGIN = {RAM_START:#x}, LENGTH = 1M }}\nSECTIONS {{\n  \
             .vectors : {{ KEEP(*(.vectors)) }} > FLASH\n  \
             .ram : {{ *harness.o(.text* .rodata*) *(.ramfunc*) {libraries} {} *(.ramconst*) {in_ram} {} \
             *(.data*) __global_pointer$ = . + 0x800; *(.sdata*) }} > RAM\n  \
             .bss : {{ *(.sbss* .bss* COMMON) }} > RAM\n  \
             .text : {{ *(.text*) }} > FLASH\n  \
             .rodata : {{ *(.flashconst*) {in_flash} . = ALIGN(4); flash_end = .; }} > FLASH\n  \
             /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab* .eh_frame) }}\n}}\n",
            self.flash_start(),
            between(".ramconst"),
            between(".data"),
        )
    }

    /// Builds `a.c` into `a.elf`.
    pub fn run(&self, project: &Project) {
        let (machine, triple) = match self.processor {
            Processor::M0 => ("-mcpu=cortex-m0 -mthumb", "thumbv6m-none-eabi"),
            Processor::M4 => ("-mcpu=cortex-m4 -mthumb", "thumbv7em-none-eabi"),
            Processor::Rv32 => ("-march=rv32imac -mabi=ilp32", "riscv32-unknown-elf"),
        };
        let (gcc, flags) = (format!("{} {machine}", self.tool("gcc")), self.flags.join(" "));
        let flags = format!("{flags} -g -w {}", if self.is_lto { "-flto" } else { "" });
        let (support, source, entry, libraries) = match self.processor {
            Processor::Rv32 => ("memory", include_str!("runtime/memory.c"), "entries", &["gcc"][..]),
            _ => ("harness", include_str!("runtime/harness.c"), "reset", &["c", "gcc"][..]),
        };
        project.write("link.ld", self.script());
        project.write(&format!("{support}.c"), source);
        let plain = match self.processor {
            Processor::Rv32 => gcc.clone(),
            _ => format!("{} -mcpu=cortex-m0 -mthumb -ffixed-r8 -ffixed-r9 -ffixed-r10 -ffixed-r11", self.tool("gcc")),
        };
        project.shell(&format!("{plain} -O1 -ffreestanding -fno-delete-null-pointer-checks -c {support}.c"));
        let compiler =
            if self.is_clang { format!("clang --target={triple} {machine} -fshort-enums") } else { gcc.clone() };
        project.shell(&format!("{compiler} {flags} -c a.c"));
        let linker = if self.is_clang && self.is_lto {
            "ld.lld --emit-relocs".into()
        } else {
            format!("{gcc} {flags} -nostdlib -Wl,--emit-relocs")
        };
        let path = |name| project.shell(&format!("{gcc} {flags} -print-file-name=lib{name}.a")).trim().to_string();
        let libraries: Vec<String> = libraries.iter().map(path).collect();
        project.shell(&format!("{linker} -T link.ld -e {entry} a.o {support}.o {} -o a.elf", libraries.join(" ")));
    }
}
