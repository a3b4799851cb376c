//! What a target's name means, in a newcomer's words.

use maud::{Markup, html};

use super::Book;
use crate::model::{Cell, short_target_name};
use crate::toolchain::Compiler;

impl Book<'_> {
    pub(super) fn target_line(&self, cell: &Cell) -> Markup {
        let compiler = &self.compilers[self.target_number(cell)];
        html! { p { b { (short_target_name(&cell.target)) } ": " (meaning(compiler)) " Built with " (compiler.facts.version) "." } }
    }
}

/// From the compiler and its flags, as a project may give a built-in name to another machine.
pub fn meaning(compiler: &Compiler) -> String {
    let (triple, flags) = (&compiler.triple, &compiler.target.flags);
    let architecture = triple.split('-').next().unwrap_or(triple);
    let width = flags.iter().rfind(|flag| ["-m64", "-m32", "-mx32"].contains(&flag.as_str())).map(String::as_str);
    let value_of = |option| flags.iter().rev().find_map(|flag| flag.strip_prefix(option));
    let processor = match (architecture, width) {
        ("x86_64", None) | ("x86_64" | "i386" | "i686", Some("-m64")) => "A 64-bit PC (x86-64)".into(),
        ("i386" | "i686", None) | ("x86_64" | "i386" | "i686", Some("-m32")) => "A 32-bit PC (x86)".into(),
        _ => match (value_of("-mcpu=").or(value_of("-mmcu=")), value_of("-march=")) {
            (Some(model), _) if model.starts_with("cortex-m") => format!("A 32-bit ARM microcontroller ({model})"),
            (Some(model), _) => format!("The processor {model}"),
            (None, family) => format!("A processor of the {} architecture", family.unwrap_or(architecture)),
        },
    };
    let is_bare = triple == "avr" || triple.split('-').any(|part| ["none", "elf"].contains(&part));
    let system = if triple.contains("linux") {
        " under Linux"
    } else if is_bare {
        " with no operating system"
    } else {
        ""
    };
    format!("{processor}{system}.")
}
