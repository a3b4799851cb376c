//! The witness: a plain build of a program, what binutils show of it, and the addresses that it prints.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::ops::Range;

use crate::cell::{Cell, Files};
use crate::project::Project;

const WRAP_ALLOCATOR: &str = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free";
const FOR_BOARD: &str = "--specs=rdimon.specs -Wl,--section-start=.vectors=0,--undefined=vectors";
/// Finds qemu where `cargo xtask test --setup` unpacks it, too.
const ON_BOARD: &str = "root=/usr/local/lib/varplace/qemu; libraries=$(uname -m)-linux-gnu
    command -v qemu-system-arm >/dev/null ||
        export PATH=$PATH:$root/usr/bin LD_LIBRARY_PATH=$root/usr/lib/$libraries:$root/lib/$libraries
    timeout 60 qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none \
        -semihosting-config enable=on,target=native -kernel plain";

pub struct Plain {
    project: Project,
    is_native: bool,
}

pub struct Symbol {
    pub section: String,
    pub size: u64,
}

/// For each site of a program, the kinds of memory or the sections that it printed.
pub type Printed = HashMap<usize, BTreeSet<String>>;

struct Section {
    name: String,
    addresses: Range<u64>,
    offset: u64,
    is_thread_local: bool,
}

impl Plain {
    /// By the compiler's driver, with its start files and libraries and no debug information.
    pub fn build(files: &Files, cell: &Cell) -> Self {
        let (project, compiler) = (cell.project(files), cell.compiler);
        let mut words = vec![compiler.command.as_str(), WRAP_ALLOCATOR];
        words.extend(cell.flags.split(' ').filter(|flag| !flag.starts_with("-g")));
        words.extend(files.iter().map(|(name, _)| *name).filter(|name| name.ends_with(".c")));
        if !compiler.is_native {
            words.push(FOR_BOARD);
        }
        let (support, show) = (compiler.runtime("support.o"), compiler.runtime("show.o"));
        project.shell(&format!("{} -{} {support} {show} -o plain", words.join(" "), cell.level));
        Self { project, is_native: compiler.is_native }
    }

    /// By unique name, such as `u7`. Clones of a function and pieces of a struct share one.
    pub fn symbols(&self) -> HashMap<String, Vec<Symbol>> {
        let is_unique =
            |part: &&str| part.strip_prefix('u').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let mut symbols = HashMap::<String, Vec<Symbol>>::new();
        // Lines such as `0000401c l     O .bss<tab>00000004 u7.0`.
        for (left, right) in self.project.shell("objdump -t plain").lines().filter_map(|line| line.split_once('\t')) {
            let (section, size) = (left.rsplit(' ').next().unwrap(), hex(right.split(' ').next().unwrap()));
            let name = right.rsplit(' ').next().unwrap();
            // clang puts the function first, as in `u3.u7`. Its own inventions are not the user's objects:
            // `.L__const.u3.u7`, and `reltable.u3` or `u3.u7.rel` for offsets that replace a table of pointers.
            if let Some(unique) = name.split('.').take_while(is_unique).last()
                && !name.ends_with(".rel")
            {
                symbols.entry(unique.into()).or_default().push(Symbol { section: section.into(), size });
            }
        }
        symbols
    }

    /// The bytes of `.rodata`.
    pub fn constants(&self) -> Vec<u8> {
        let section = self.sections().into_iter().find(|section| section.name == ".rodata").unwrap();
        let file = fs::read(self.project.path("plain")).unwrap();
        file[section.offset as usize..][..(section.addresses.end - section.addresses.start) as usize].into()
    }

    pub fn run(&self) -> Printed {
        let output = self.project.tool(&["sh", "-c", if self.is_native { "./plain" } else { ON_BOARD }]);
        let sections = self.sections();
        let mut printed = Printed::new();
        // What the program itself prints does not start with a digit.
        for line in output.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_digit())) {
            let [site, memory, address] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("it printed {line}") };
            let holds = |section: &&Section| {
                section.addresses.contains(&hex(address)) && section.is_thread_local == (memory == "thread")
            };
            let place = match memory {
                "image" | "thread" => &sections.iter().find(holds).expect("no section holds a printed address").name,
                _ => memory,
            };
            printed.entry(site.parse().unwrap()).or_default().insert(place.into());
        }
        printed
    }

    fn sections(&self) -> Vec<Section> {
        // Lines such as `24 .bss  00000008  00004010  00004010  00003010  2**0  ALLOC`.
        let section = |line: &str| {
            let words: Vec<&str> = line.split_whitespace().collect();
            Section {
                name: words[1].into(),
                addresses: hex(words[3])..hex(words[3]) + hex(words[2]),
                offset: hex(words[5]),
                is_thread_local: line.contains("THREAD_LOCAL"),
            }
        };
        self.project.shell("objdump -hw plain").lines().filter(|line| line.contains("ALLOC")).map(section).collect()
    }
}

fn hex(word: &str) -> u64 {
    u64::from_str_radix(word, 16).unwrap()
}
