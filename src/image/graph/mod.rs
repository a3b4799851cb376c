//! Builds the reference graph of a linked image, for Cortex-M and RISC-V.
//!
//! `decoder` turns bytes into `instruction`s. `walk` follows each function's paths with a `state` of what the
//! registers hold, which gives its calls, its frame and the addresses that it uses. `code` makes nodes of those
//! functions, and `data` of what the addresses lead to.

mod code;
mod data;
mod decoder;
mod effects;
mod instruction;
mod memory;
mod relocations;
mod riscv;
mod sources;
mod state;
mod text;
mod thumb;
mod unwind;
mod walk;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use self::decoder::InstructionSet;
use self::instruction::Register;
use self::memory::{Extent, Memory, starting_at};
use self::relocations::Relocations;
use self::text::Text;
use self::unwind::Unwinding;
use super::{Image, Scope, Symbol};
use crate::model::{Graph, Kind, Name, Object, SectionId};

const DAMAGED: &str = "its debug information is damaged";

/// What is read from the image before any code is followed.
struct Program<'a> {
    set: InstructionSet,
    memory: Memory<'a>,
    relocations: Relocations<'a>,
    unwinding: Unwinding,
    /// The register that holds `__global_pointer$`, and that address.
    global_pointer: Option<(Register, u64)>,
    has_outlined_code: bool,
    /// Where the functions start that were compiled from a source, and not written in assembly.
    compiled: FxHashSet<u64>,
}

/// The text of a line of a source file, if that file was read.
pub type SourceLines<'a> = &'a dyn Fn(&Name, u32) -> Option<&'a [u8]>;

impl Image<'_> {
    /// `None` for an architecture whose instructions are not decoded. `objects` say which variables are `const`.
    pub fn reference_graph(&self, objects: &[Object], source: SourceLines) -> Result<Option<Graph>> {
        let Some(set) = InstructionSet::of(self.architecture()) else { return Ok(None) };
        let memory = Memory::new(self)?;
        let (instances, (relocations, unwinding)) =
            rayon::join(|| sources::instances(self), || (Relocations::read(&memory, set), Unwinding::read(self)));
        let instances = instances.context(DAMAGED)?;
        // An assembler writes debug information too, but gives no line for a function.
        let compiled = instances.iter().filter(|instance| instance.host.is_none() && instance.function.2 > 0);
        let program = Program {
            set,
            relocations,
            unwinding,
            global_pointer: set.convention().global_pointer.zip(self.address_of("__global_pointer$")),
            has_outlined_code: memory.functions.iter().any(|symbol| symbol.name.starts_with("OUTLINED_FUNCTION")),
            compiled: compiled.flat_map(|instance| &instance.code).map(|code| code.start).collect(),
            memory,
        };
        let (code, lines) = rayon::join(|| code::Code::read(&program), || self.line_table(&Scope::Everything));
        let (mut code, lines) = (code?, lines.context(DAMAGED)?);
        let source = |file: &Name, line| source(file, line);
        let text = Text::new(&program.memory, &lines, &source);
        let functions = code.functions(instances);
        let variables = objects.iter().filter(|object| object.kind == Kind::Variable);
        let mut nodes = data::add(&program, code, variables, &text);
        let files = text.add_lines(&mut nodes);
        Ok(Some(Graph::new(nodes, functions, files, program.relocations.are_kept)))
    }
}

impl<'a> Program<'a> {
    /// The function that starts at an address, as code in the section `user` sees it.
    fn function_at(&self, address: u64, user: SectionId) -> Option<&'a Symbol<'a>> {
        let section = *self.memory.sections_at(address, user).first()?;
        starting_at(&self.memory.functions, (section, address)).last().copied()
    }

    fn is_compiled(&self, extent: &Extent) -> bool {
        extent.is_sized && self.compiled.contains(&extent.addresses.start)
    }
}
