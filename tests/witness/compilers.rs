//! The compilers under test, and the flags that a seed picks for each.

use crate::random::Random;

pub struct Compiler {
    pub name: &'static str,
    pub command: &'static str,
    pub flags: &'static str,
}

pub const COMPILERS: [Compiler; 6] = [
    Compiler { name: "m64", command: "gcc", flags: "-m64" },
    Compiler { name: "m32", command: "gcc", flags: "-m32" },
    Compiler { name: "arm", command: "arm-none-eabi-gcc", flags: "-mcpu=cortex-m4 -mthumb" },
    Compiler { name: "clang", command: "clang", flags: "-m64" },
    Compiler { name: "clang-m32", command: "clang", flags: "-m32" },
    Compiler { name: "gcc-11", command: "gcc-11", flags: "-m64" },
];

pub const LEVELS: [&str; 7] = ["O0", "O2", "Og", "O0", "Os", "O1", "O3"];

impl Compiler {
    pub fn is_native(&self) -> bool {
        !self.command.starts_with("arm")
    }

    pub fn pick_flags(&self, random: &mut Random) -> String {
        let is_clang = self.command == "clang";
        let mut flags = vec!["-w"];
        let mut sometimes = |odds, choices: &[&'static str]| {
            let choice = random.one_in(odds).then(|| random.pick(choices));
            flags.extend(choice);
            choice.is_some()
        };
        sometimes(4, &["-fcommon"]);
        sometimes(6, &["-fno-zero-initialized-in-bss"]);
        sometimes(3, &["-gdwarf-4", "-gdwarf-4", "-gdwarf-3", "-gz"]);
        sometimes(3, &["-fdata-sections", "-fdata-sections -ffunction-sections -Wl,--gc-sections"]);
        sometimes(8, &["-fno-omit-frame-pointer", "-fmerge-all-constants", "-fno-inline"]);
        let has_lto = sometimes(5, if is_clang { &["-flto -fuse-ld=lld"] } else { &["-flto"] });
        if self.is_native() {
            sometimes(3, &["-fno-pie -no-pie", "-fno-pie -no-pie", "-fPIC"]);
            if !has_lto {
                sometimes(6, &["-fuse-ld=lld", "-fuse-ld=gold"]);
            }
        }
        // With these, LLVM keeps one symbol for a common variable and a static namesake, which the twin does not have.
        flags.retain(|flag| !(is_clang && has_lto && *flag == "-fcommon"));
        flags.join(" ")
    }
}
