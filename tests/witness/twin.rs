//! The witness: what binutils show of the twin, and the addresses that it prints.

use std::collections::HashMap;
use std::ops::Range;

use crate::compilers::Compiler;
use crate::program::{Program, UNITS};
use crate::project::Project;
use crate::types::{DEFINITIONS, TYPES};

pub struct Symbol {
    pub section: String,
    pub size: u64,
}

/// What one compiler needs for every program.
pub struct Support {
    project: Project,
    /// `sizeof` each of `TYPES`.
    pub sizes: Vec<u64>,
}

pub struct Twin {
    /// By unique name. Clones of a function and pieces of a struct share one.
    pub symbols: HashMap<String, Vec<Symbol>>,
    /// By object: `stack`, or the section that holds the address that was printed.
    pub printed: HashMap<usize, Vec<String>>,
}

impl Support {
    pub fn build(compiler: &Compiler) -> Self {
        let size = |(index, ty): (usize, &crate::types::Type)| {
            format!("char u{index}[sizeof({})] = {{1}};", ty.declaration.replace('%', ""))
        };
        let sizes: String = TYPES.iter().enumerate().map(size).collect();
        let project = Project::new()
            .file("support.c", include_str!("support.c"))
            .file("sizes.c", format!("{DEFINITIONS}{sizes}"));
        project.shell(&format!("{} {} -fPIC -c support.c sizes.c", compiler.command, compiler.flags));
        let symbols = symbols(&project, "sizes.o");
        Self { sizes: (0..TYPES.len()).map(|index| symbols[&format!("u{index}")][0].size).collect(), project }
    }

    pub fn object_file(&self) -> String {
        self.project.path("support.o").display().to_string()
    }
}

impl Twin {
    /// A plain build by the compiler's driver, with its start files and libraries and no debug information.
    pub fn build(program: &Program, compiler: &Compiler, flags: &str, support: &Support) -> Self {
        let project = program.twin().into_iter().fold(Project::new(), |project, (name, text)| project.file(name, text));
        let flags: Vec<&str> = flags.split(' ').filter(|flag| !flag.starts_with("-g")).collect();
        let library = if compiler.is_native() { "" } else { "--specs=nosys.specs" };
        let (units, support) = (UNITS.join(" "), support.object_file());
        let (command, target, flags) = (compiler.command, compiler.flags, flags.join(" "));
        project.shell(&format!("{command} {target} {flags} {library} {units} '{support}' -o twin"));
        let printed = if compiler.is_native() { printed(&project) } else { HashMap::new() };
        Self { symbols: symbols(&project, "twin"), printed }
    }
}

fn hex(word: &str) -> u64 {
    u64::from_str_radix(word, 16).unwrap()
}

/// Reads lines such as `0000401c l     O .bss<tab>00000004 u7.0`.
fn symbols(project: &Project, file: &str) -> HashMap<String, Vec<Symbol>> {
    let is_unique =
        |part: &&str| part.strip_prefix('u').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let mut symbols = HashMap::<String, Vec<Symbol>>::new();
    for (left, right) in project.tool(&["objdump", "-t", file]).lines().filter_map(|line| line.split_once('\t')) {
        let (section, size) = (left.rsplit(' ').next().unwrap(), hex(right.split(' ').next().unwrap()));
        let name = right.rsplit(' ').next().unwrap();
        // clang puts the function first, as in `u3.u7`. `reltable.u3` and `.L__const.u3.u7` are its own inventions.
        if let Some(unique) = name.split('.').take_while(is_unique).last() {
            symbols.entry(unique.into()).or_default().push(Symbol { section: section.into(), size });
        }
    }
    symbols
}

fn printed(project: &Project) -> HashMap<usize, Vec<String>> {
    let headers = project.tool(&["objdump", "-hw", "twin"]);
    let section = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        (words[1].to_owned(), hex(words[3])..hex(words[3]) + hex(words[2]), line.contains("THREAD_LOCAL"))
    };
    let sections: Vec<(String, Range<u64>, bool)> =
        headers.lines().filter(|line| line.contains("ALLOC")).map(section).collect();
    let mut printed = HashMap::<usize, Vec<String>>::new();
    for line in project.tool(&[project.path("twin").to_str().unwrap()]).lines() {
        let [object, memory, address] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("it printed {line}") };
        let holder = sections.iter().find(|(_, addresses, is_thread_local)| {
            addresses.contains(&hex(address)) && *is_thread_local == (memory == "thread")
        });
        let place = if memory == "stack" { memory } else { &holder.expect("no section holds a printed address").0 };
        printed.entry(object.parse().unwrap()).or_default().push(place.into());
    }
    printed
}
