//! The compilers under test, and the flags that a seed picks for each.

use crate::project::Project;
use crate::random::Random;

const SHORT_NAMES: [(&str, &str); 4] = [
    ("m64", "gcc -m64"),
    ("m32", "gcc -m32"),
    ("arm", "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb"),
    ("clang-m32", "clang -m32"),
];

pub struct Compiler {
    /// As written in `WITNESS_COMPILERS`.
    pub name: String,
    /// The program and the target's flags.
    pub command: String,
    pub is_clang: bool,
    /// Its programs run on this machine, and not under qemu.
    pub is_native: bool,
    /// Holds the objects of `runtime/`.
    runtime: Project,
}

impl Compiler {
    /// `name` is a short name, or a compiler's name or path with any flags.
    pub fn new(name: &str) -> Self {
        let command = SHORT_NAMES.iter().find(|(short, _)| *short == name).map_or(name, |(_, command)| command);
        let runtime = Project::new()
            .file("support.c", include_str!("runtime/support.c"))
            .file("show.c", include_str!("runtime/show.c"));
        let macros = runtime.shell(&format!("{command} -dM -E support.c"));
        let (is_clang, is_native) = (macros.contains("__clang__"), macros.contains("__linux__"));
        runtime.shell(&format!("{command} {} -w -c support.c show.c", if is_native { "-fPIC" } else { "" }));
        Self { name: name.into(), command: command.into(), is_clang, is_native, runtime }
    }

    /// The quoted path of `support.o` or `show.o`.
    pub fn runtime(&self, object: &str) -> String {
        format!("'{}'", self.runtime.path(object).display())
    }

    pub fn pick_flags(&self, random: &mut Random) -> String {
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
        let has_lto = sometimes(5, if self.is_clang { &["-flto -fuse-ld=lld"] } else { &["-flto"] });
        if self.is_native {
            sometimes(3, &["-fno-pie -no-pie", "-fno-pie -no-pie", "-fPIC"]);
            if !has_lto {
                sometimes(6, &["-fuse-ld=lld", "-fuse-ld=gold"]);
            }
        }
        // With these, LLVM keeps one symbol for a common variable and a static namesake, which the twin does not have.
        flags.retain(|flag| !(self.is_clang && has_lto && *flag == "-fcommon"));
        flags.retain(|flag| self.accepts(flag));
        flags.join(" ")
    }

    /// Not every compiler can compress its debug information, or has each linker.
    fn accepts(&self, flags: &str) -> bool {
        if flags != "-gz" && !flags.contains("-fuse-ld") {
            return true;
        }
        let project = Project::with_source("int main(void) { return 0; }");
        let script = format!("{} {flags} -g -nostdlib a.c 2>errors && echo accepted; true", self.command);
        !project.tool(&["sh", "-c", &script]).is_empty()
    }
}
