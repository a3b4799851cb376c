//! Why an object is where it is. A reason is given only where the facts support it.

use std::borrow::Cow;

use globset::Glob;

use crate::model::{Basis, Duration, Initializer, Kind, Layout, Level, Object, Observation, Place, Shape, Storage};
use crate::support::files::shown;

pub fn reason(object: &Object, observation: &Observation) -> Option<Cow<'static, str>> {
    match overridden(object, observation) {
        Some(why) => Some(why.into()),
        None => own_reason(object, observation).map(Cow::Borrowed),
    }
}

/// For a weak definition, the other one that the linker took instead.
pub fn overridden(object: &Object, observation: &Observation) -> Option<String> {
    if !object.written.is_weak {
        return None;
    }
    let overrides = |other: &&Object| {
        other.is_external && !other.written.is_weak && other.name == object.name && other.file != object.file
    };
    let file = observation.objects.iter().find(overrides)?.file.as_ref()?;
    Some(format!("this definition is weak, and the one in {} overrides it", shown(file.as_str())))
}

/// The input section of an object and the pattern that took it, where a map shows the work of a linker script.
pub fn how_linked(storage: &Storage, layout: &Layout) -> Option<String> {
    let input = layout.inputs.of(storage).filter(|_| !layout.script_regions.is_empty())?;
    // ld lists a section that no pattern takes after those of the last pattern.
    let takes = |pattern: &str| {
        let mut words = pattern.split(['(', ')', ' ']).skip(1);
        !pattern.contains('(')
            || words.any(|word| Glob::new(word).is_ok_and(|glob| glob.compile_matcher().is_match(input.as_str())))
    };
    Some(match layout.inputs.pattern_of(storage).filter(|pattern| takes(pattern)) {
        Some(pattern) => format!("the linker script's `{pattern}` took its input section {input}"),
        None => format!("no pattern of the linker script takes its input section {input}"),
    })
}

fn own_reason(object: &Object, observation: &Observation) -> Option<&'static str> {
    match (object.storage.place(), object.kind) {
        _ if object.is_veneer() => {
            Some("a veneer, which the linker added for a call that is too far for one instruction")
        }
        (Place::OptimizedOut, _) => why_gone(object, observation),
        (Place::Section(_), Kind::Variable) if is_made_writable(object, observation) => {
            Some("const, but a writable variable shares its output section, which makes all of that writable")
        }
        (Place::Section(_), _) if object.written.names_section => Some("its section attribute leads there"),
        (Place::Section(name), Kind::Function) => (name == ".text").then_some("machine code"),
        (Place::Section(_), Kind::String) => observation
            .layout
            .section_of(&object.storage)?
            .is_read_only()
            .then_some("a string literal, which a program may not change"),
        (Place::Section(_), Kind::Anonymous) => Some(match &object.name {
            name if name.contains("CSWTCH") || name.contains("switch.table") => {
                "a table that the compiler made of a switch"
            }
            name if name.contains("compound") => "a compound literal",
            _ => "made by the compiler",
        }),
        // A macro may hide the attribute, and the linker may put that section among the ordinary ones.
        (Place::Section(_), _) if has_own_input_section(object, observation) => None,
        (Place::Section(name), _) if object.file.is_some() => why_in_section(name, object, observation),
        (Place::Stack | Place::Register | Place::StackAndRegister, _) => why_automatic(object),
        _ => None,
    }
}

/// The linker gives an output section the permissions of all its inputs together.
fn is_made_writable(object: &Object, observation: &Observation) -> bool {
    let Some(section) = observation.layout.section_of(&object.storage) else { return false };
    object.ty.is_const && section.name == ".rodata" && !section.is_read_only()
}

/// Whether it came from a section that the compiler would not choose by itself.
fn has_own_input_section(object: &Object, observation: &Observation) -> bool {
    const USUAL: [&str; 12] = [
        ".data", ".bss", ".rodata", ".tdata", ".tbss", ".sdata", ".sbss", ".srodata", ".ldata", ".lbss", ".lrodata",
        "COMMON",
    ];
    let input = observation.layout.inputs.of(&object.storage);
    input.is_some_and(|input| !USUAL.iter().any(|usual| input.starts_with(usual)))
}

fn is_optimized(object: &Object) -> bool {
    object.level.is_some_and(Level::is_optimized)
}

fn why_in_section(section: &str, object: &Object, observation: &Observation) -> Option<&'static str> {
    let (ty, initializer) = (object.ty, object.written.initializer);
    let is_written_non_zero = matches!(initializer, Initializer::Integer(_) | Initializer::NonZero);
    let is_whole_program_seen =
        !object.is_external || observation.has_flag("-flto") || observation.has_flag("-fwhole-program");
    let is_read_only = observation.layout.section_of(&object.storage)?.is_read_only();
    let may_be_old_gcc = object.compiler.is_none_or(|compiler| !compiler.is_clang() && compiler.major() < 13);
    Some(match section {
        ".tbss" => "thread-local and zero: each thread gets a cleared copy",
        ".tdata" => "thread-local with an initial value: each thread gets a copy of it",
        ".lbss" | ".ldata" | ".lrodata" if observation.has_flag("-mcmodel=medium") => {
            "larger than the code model's threshold, so kept apart from the near data"
        }
        ".sbss" if object.storage.is_zero => "small and zero, so kept within reach of the global pointer",
        ".sdata" | ".srodata" => "small, so kept within reach of the global pointer",
        ".bss" if is_written_non_zero && is_optimized(object) && !object.is_external => {
            "never read, so the optimiser dropped its initial value"
        }
        ".bss" if ty.is_const && initializer == Initializer::Absent && observation.has_flag("-fcommon") => {
            "-fcommon makes a definition with no initialiser common, even a const one"
        }
        ".bss" if is_written_non_zero => return None,
        ".bss" if initializer == Initializer::Absent => {
            "no initialiser, so it starts as zero and needs no room in the file"
        }
        ".bss" if initializer == Initializer::Zero => "zero initialiser, so it needs no room in the file",
        ".bss" => "it starts as zero, so it needs no room in the file",
        ".data.rel.ro" if ty.is_const => {
            "const, but it holds an address, which the loader fills in before protecting it"
        }
        ".data.rel.ro" if is_optimized(object) && is_whole_program_seen => {
            "never written, so the optimiser made it read-only; it holds an address, which the loader fills in first"
        }
        ".data" if ty.is_const && ty.is_volatile && may_be_old_gcc => {
            "const volatile, which gcc keeps writable before version 13"
        }
        ".data" if ty.is_const => return None,
        ".data" if object.storage.is_zero && observation.has_flag("-fno-zero-initialized-in-bss") => {
            match initializer {
                Initializer::Zero => "-fno-zero-initialized-in-bss keeps an explicit zero in the file",
                _ => "it starts as zero, but -fno-zero-initialized-in-bss keeps it in the file",
            }
        }
        ".data"
            if !object.storage.is_zero
                || ty.shape == Shape::Pointer && !matches!(initializer, Initializer::Zero | Initializer::Absent) =>
        {
            "writable, with an initial value that the file must hold"
        }
        _ if !is_read_only || ty.shape == Shape::Unknown => return None,
        _ if object.duration == Some(Duration::Automatic) => {
            "a const local with a constant value, so one read-only copy serves every call"
        }
        ".rodata" if ty.is_const && ty.is_volatile => {
            "const volatile, which clang, and gcc from version 13, place as any const"
        }
        ".text" if ty.is_const => "const, and the linker script keeps constants with the code",
        _ if ty.is_const => "const, so it can be write-protected",
        ".rodata" if is_optimized(object) && is_whole_program_seen => {
            "never written, so the optimiser made it read-only"
        }
        _ => return None,
    })
}

fn why_automatic(object: &Object) -> Option<&'static str> {
    let is_parameter = object.kind == Kind::Parameter;
    Some(match object.storage.place() {
        Place::Stack if object.ty.is_variable_length => "a variable-length array, cut from the stack at run time",
        Place::Stack if object.ty.is_volatile => "a volatile local always has memory",
        Place::Stack if object.ty.is_const && !is_parameter => {
            "const does not change a local's lifetime: each call makes its own"
        }
        Place::Stack if is_parameter => "passed on the stack, or saved there by its function",
        Place::Stack => "automatic storage: it lives in its function's frame",
        Place::Register if object.level == Some(Level::O0) => {
            object.written.is_register.then_some("declared `register`, which gcc honours even at O0")?
        }
        Place::Register if is_parameter => "the optimiser keeps it in a register, with no copy in the frame",
        Place::Register => "it needs no address, so the optimiser keeps it in a register",
        _ => "in a register for part of its life, and on the stack for another",
    })
}

fn why_gone(object: &Object, observation: &Observation) -> Option<&'static str> {
    let is_collected = observation.has_flag("-Wl,--gc-sections");
    Some(match (object.kind, object.duration) {
        (Kind::String, _) => "no copy of it is stored: it is unused, fills an array, or became part of instructions",
        _ if object.storage.basis() == Some(Basis::FunctionNotEmitted) => "no code of its function is in the program",
        _ if observation.cell.is_none() && !observation.pieces_of(object).is_empty() => "it has only inlined copies",
        _ if observation.cell.is_none() && object.has_static_storage() => {
            "not in the image: the compiler or the linker removed it"
        }
        (_, Some(Duration::Static | Duration::Thread)) if is_collected => {
            "nothing reachable uses it, so the compiler or --gc-sections removed it"
        }
        (Kind::Function, _) => "inlined into its callers, or never called",
        (_, Some(Duration::Static | Duration::Thread)) => "unused, or its value was folded into the code",
        (_, Some(Duration::Automatic)) if is_optimized(object) => "unused, or its value is computed where it is needed",
        (_, Some(Duration::Automatic)) if object.level.is_some() && !is_collected => {
            "no code uses it, so it gets no stack slot even at O0"
        }
        _ => return None,
    })
}
