//! Claims on what has no memory in a build. Such a claim is elided only if it could be true of that object.

use super::evidence::{Evidence, Memory};
use super::judge::{Judgement, decided, elided, has_size, is_at, unknown};
use crate::claim::{Places, Referent, STANDARD_SECTIONS, Term, Wanted};
use crate::model::{Duration, Initializer, Kind, Layout, Object, Observation, Place, Shape};
use crate::support::groups::distinct;
use crate::support::words::{count, join};

const READ_ONLY_SECTIONS: [&str; 5] = [".rodata", ".data.rel.ro", ".srodata", ".lrodata", ".sdata2"];
const CODE_SECTIONS: [&str; 2] = [".text", ".ltext"];
const THREAD_SECTIONS: [&str; 2] = [".tdata", ".tbss"];

pub fn judge(term: &Term, referent: Referent, memory: &Memory, evidence: &Evidence) -> Judgement {
    let gone = |is_true: bool| decided(is_true, Place::OptimizedOut.as_str());
    let is_static = matches!(memory.duration, Some(Duration::Static | Duration::Thread));
    if is_static && evidence.observation.cell.is_none() {
        return gone(false).because("it is not in the image: the compiler or the linker removed it");
    }
    let may_be_elided = evidence.level().is_none_or(|level| level.is_optimized())
        || evidence.was_never_emitted()
        || evidence.is_forgiving;
    let has_fixed_size =
        memory.name.is_none() && !memory.ty.is_variable_length && memory.object.is_some_and(Object::is_variable);
    match term {
        Term::Size(_) | Term::SizeAtMost(_) | Term::SizeMultipleOf(_) => match sizes(referent, memory, evidence) {
            sizes if sizes.is_empty() && has_fixed_size => unknown("it has no memory, and no build records its type"),
            sizes if sizes.is_empty() && may_be_elided => elided(memory),
            sizes if sizes.is_empty() => gone(false),
            sizes if sizes.iter().any(|&size| has_size(term, size)) && may_be_elided => elided(memory),
            sizes => decided(
                sizes.iter().any(|&size| has_size(term, size)),
                join(sizes.iter().map(|&size| count(size, "byte")), " or "),
            ),
        },
        _ if !may_be_elided => gone(term.is_negated()),
        Term::Place(..) | Term::Input(_) => {
            let Some(duration) = memory.duration else {
                return unknown("it was optimised out, and a macro hides whether it is static; check it at O0 too");
            };
            let options = Options {
                memory,
                duration,
                layout: &evidence.observation.layout,
                keeps_zeros_in_data: evidence.observation.has_flag("-fno-zero-initialized-in-bss"),
                seen: evidence.elsewhere(referent),
            };
            let is_possible = match term {
                Term::Place(_, places) => options.allow(places),
                _ => options.could_come_from(&term.value()),
            };
            match is_possible {
                true => elided(memory),
                false => gone(false).because(format!("it was optimised out, and {}", options.describe())),
            }
        }
        _ => elided(memory),
    }
}

/// The sizes that it would have. Empty where they depend on the level, as a function's does.
fn sizes(referent: Referent, memory: &Memory, evidence: &Evidence) -> Vec<u64> {
    match (memory.ty.size, memory.object.map(|object| object.kind)) {
        (_, Some(Kind::Function)) => Vec::new(),
        // A flexible array member makes an object larger than its type.
        (of_type, _) => distinct(
            of_type.into_iter().chain(evidence.elsewhere(referent).iter().filter_map(|(other, _)| other.storage.size)),
        ),
    }
}

/// Where an eliminated object could have been.
struct Options<'a> {
    memory: &'a Memory<'a>,
    duration: Duration,
    layout: &'a Layout,
    keeps_zeros_in_data: bool,
    /// Its memory in the builds that keep it.
    seen: Vec<(Memory<'a>, &'a Observation)>,
}

impl Options<'_> {
    fn allow(&self, places: &Places) -> bool {
        if !places.negated {
            return places.any_of.iter().any(|wanted| self.could_be(wanted));
        }
        let is_excluded = |wanted: &Wanted| match wanted {
            Wanted::Section(name) => places.any_of.iter().any(|other| {
                other == wanted
                    || *other == Wanted::StaticStorage
                    || *other == Wanted::ReadOnlyData && READ_ONLY_SECTIONS.contains(&name.as_str())
            }),
            _ => places.any_of.contains(wanted),
        };
        let sections = STANDARD_SECTIONS.into_iter().map(|name| Wanted::Section(name.into()));
        let mut others = sections.chain([Wanted::Stack, Wanted::Register, Wanted::Heap]);
        self.seen.iter().any(|(other, build)| !places.any_of.iter().any(|wanted| is_at(wanted, other, &build.layout)))
            || others.any(|wanted| !is_excluded(&wanted) && self.could_be(&wanted))
    }

    fn could_be(&self, wanted: &Wanted) -> bool {
        if self.seen.iter().any(|(other, build)| is_at(wanted, other, &build.layout)) {
            return true;
        }
        match (wanted, self.duration) {
            (Wanted::Stack | Wanted::Register, duration) => duration == Duration::Automatic,
            (Wanted::Heap, duration) => duration == Duration::Allocated,
            (Wanted::StaticStorage, Duration::Static | Duration::Thread) => true,
            (Wanted::StaticStorage | Wanted::ReadOnlyData, _) => self.may_become_read_only(),
            (Wanted::Section(name), _) => self.could_be_in(name),
            _ => false,
        }
    }

    /// Input sections are named after the standard ones, as `.text.startup` is, or else by an attribute.
    fn could_come_from(&self, input: &str) -> bool {
        let is_named_after =
            |section: &&str| input.strip_prefix(section).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let standard = STANDARD_SECTIONS.into_iter().filter(is_named_after).max_by_key(|section| section.len());
        self.seen.iter().any(|(other, build)| build.layout.inputs.of(&other.storage).is_some_and(|seen| seen == input))
            || self.could_be(&Wanted::Section(standard.unwrap_or(input).into()))
    }

    /// Whether its initial value and its `const` let the compiler choose this section for a static.
    fn suits_declaration(&self, section: &str) -> bool {
        let Some(object) = self.memory.object else { return true };
        // With no debug entry, `const` may belong to what a pointer points at.
        let is_const = object.ty.is_const && !object.ty.is_volatile && object.ty.shape != Shape::Unknown;
        match object.written.initializer {
            _ if is_const => !section.ends_with("bss") && !section.ends_with("data"),
            Initializer::Integer(_) | Initializer::NonZero => !section.ends_with("bss"),
            Initializer::Absent => !section.ends_with("data"),
            Initializer::Zero => !section.ends_with("data") || self.keeps_zeros_in_data,
            Initializer::Computed => true,
        }
    }

    fn kind(&self) -> Option<Kind> {
        self.memory.object.map(|object| object.kind)
    }

    /// The optimiser does that to a static that is never written, and to a const local array or struct.
    fn may_become_read_only(&self) -> bool {
        let ty = self.memory.object.map(|object| object.ty).unwrap_or_default();
        match self.duration {
            Duration::Static => !ty.is_volatile || ty.is_const,
            Duration::Automatic => {
                self.kind() == Some(Kind::Variable)
                    && ty.is_const
                    && !matches!(ty.shape, Shape::Scalar | Shape::Pointer)
            }
            _ => false,
        }
    }

    fn could_be_in(&self, name: &str) -> bool {
        let mut known = self.layout.sections.iter().map(|section| &section.name).chain(&self.layout.script_sections);
        let is_laid_out = known.any(|known| known.trim_start_matches('.') == &name[1..]);
        let keeps_constants_with_code =
            !self.layout.regions.is_empty() && self.layout.sections.iter().all(|section| section.name != ".rodata");
        // Where it is kept in some build, only the optimiser can have moved it.
        let is_unseen = self.seen.is_empty() && self.duration == Duration::Static;
        let names_section = self.memory.object.is_some_and(|object| object.written.names_section);
        match self.kind() {
            _ if self.duration == Duration::Thread => THREAD_SECTIONS.contains(&name) && self.seen.is_empty(),
            _ if THREAD_SECTIONS.contains(&name) => false,
            _ if is_unseen && names_section => true,
            Some(Kind::Function) => {
                is_unseen && (CODE_SECTIONS.contains(&name) || is_laid_out && !STANDARD_SECTIONS.contains(&name))
            }
            _ if CODE_SECTIONS.contains(&name) => keeps_constants_with_code && self.may_become_read_only(),
            _ if READ_ONLY_SECTIONS.contains(&name) => self.may_become_read_only(),
            Some(Kind::String) => is_unseen && is_laid_out && !STANDARD_SECTIONS.contains(&name),
            _ if STANDARD_SECTIONS.contains(&name) => is_unseen && self.suits_declaration(name),
            _ => is_unseen && is_laid_out,
        }
    }

    fn describe(&self) -> String {
        let seen = distinct(self.seen.iter().map(|(other, _)| other.storage.place().as_str()));
        match (self.duration, self.kind()) {
            _ if !seen.is_empty() => format!("the builds that keep it give `{}`", seen.join(" or ")),
            (Duration::Thread, _) => "as a thread-local it could only be in .tdata or .tbss".into(),
            (Duration::Automatic, _) => "with automatic storage it could only be on the stack or in a register".into(),
            (Duration::Allocated, _) => "it would have been on the heap".into(),
            (_, Some(Kind::Function)) => "a function could only be in a section of code".into(),
            (_, Some(Kind::String)) => "a literal could only be in read-only data".into(),
            _ => "its declaration would not lead there".into(),
        }
    }
}
