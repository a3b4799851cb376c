//! One term against what was found.

use super::evidence::{Evidence, Memory, Thing};
use super::{Checker, Outcome, Verdict, reason};
use crate::claim::{Aspect, Condition, Demand, Places, Referent, Term, Wanted};
use crate::model::{ARM_TARGET, Duration, Kind, Layout, Name, Place, Shape, covers, overlaps};
use crate::support::groups::distinct;
use crate::support::words::{count, join};

struct Judgement {
    verdict: Verdict,
    found: Name,
    /// A reason other than why the compiler chose that place.
    reason: Option<String>,
}

fn unknown(why: impl Into<String>) -> Judgement {
    Judgement { verdict: Verdict::Unknown, found: "unknown".into(), reason: Some(why.into()) }
}

fn decided(is_true: bool, found: impl Into<Name>) -> Judgement {
    Judgement { verdict: if is_true { Verdict::Held } else { Verdict::Failed }, found: found.into(), reason: None }
}

impl Checker<'_> {
    /// The outcome of each aspect of which something is claimed in this build.
    pub(super) fn judge_all(&self, demands: &[Demand], evidence: &Evidence) -> Vec<(Aspect, Outcome)> {
        let is_first = |(index, demand): &(usize, &Demand)| {
            demands[..*index].iter().all(|earlier| earlier.aspect != demand.aspect)
        };
        let outcome = |(_, first): (usize, &Demand)| {
            let of_aspect = demands.iter().filter(|demand| demand.aspect == first.aspect);
            let outcome = match self.in_force(of_aspect, evidence) {
                Some(terms) => self.judge(first.aspect, &terms, evidence)?,
                None => {
                    let why =
                        "the image does not show whether the claim's condition holds; say so with --target or --level";
                    Outcome {
                        cell: None,
                        claimed: first.term.value().into(),
                        found: "unknown".into(),
                        verdict: Verdict::Unknown,
                        reason: Some(why.into()),
                    }
                }
            };
            Some((first.aspect, outcome))
        };
        demands.iter().enumerate().filter(is_first).filter_map(outcome).collect()
    }

    /// A clause with a condition replaces the earlier ones; others add up. `None` if a condition cannot be decided.
    fn in_force<'a>(&self, demands: impl Iterator<Item = &'a Demand>, evidence: &Evidence) -> Option<Vec<&'a Term>> {
        let mut in_force: Vec<&Demand> = Vec::new();
        for demand in demands {
            if self.selects(&demand.condition, evidence)? {
                in_force.retain(|earlier| demand.condition.is_always() || earlier.clause == demand.clause);
                in_force.push(demand);
            }
        }
        Some(in_force.into_iter().map(|demand| &demand.term).collect())
    }

    fn selects(&self, condition: &Condition, evidence: &Evidence) -> Option<bool> {
        let observation = evidence.observation;
        if let Some(cell) = &observation.cell {
            return Some(condition.selects(cell));
        }
        let is_built_in = |name: &Name| ["m64", "m32", ARM_TARGET].contains(&name.as_str());
        let on_target = match (&condition.targets, &self.image_target, &observation.like_target) {
            (None, ..) => Some(true),
            (Some(targets), Some(stated), _) => Some(targets.contains(stated)),
            (Some(targets), None, Some(like)) if targets.contains(like) => Some(true),
            (Some(targets), None, _) => targets.iter().all(is_built_in).then_some(false),
        };
        let at_level = condition.levels.as_ref().map_or(Some(true), |levels| Some(levels.contains(&evidence.level()?)));
        let under = if condition.compilers.is_empty() { Some(true) } else { None };
        if [on_target, at_level, under].contains(&Some(false)) {
            Some(false)
        } else {
            on_target.and(at_level).and(under)
        }
    }

    /// `None` if there is no term, or if this build does not have the subject.
    pub(super) fn judge(&self, aspect: Aspect, terms: &[&Term], evidence: &Evidence) -> Option<Outcome> {
        let things = evidence.things(aspect.referent());
        let judge = |term: &Term, thing: &Thing| match judge_thing(term, thing, evidence) {
            Judgement { verdict: Verdict::Held | Verdict::Elided, .. } if !evidence.is_current(aspect) => unknown(
                "the image agrees, but the source was saved after it was built, and this declaration may have changed; rebuild the image",
            ),
            judgement => judgement,
        };
        let judgements: Vec<(Judgement, &Thing)> =
            things.iter().flat_map(|thing| terms.iter().map(move |term| (judge(term, thing), thing))).collect();
        let verdict = judgements.iter().map(|(judgement, _)| judgement.verdict).max()?;
        let mut deciding = judgements.iter().filter(|(judgement, _)| judgement.verdict == verdict);
        let found = match &judgements[..] {
            [(only, _)] => only.found.clone(),
            _ => join(distinct(deciding.clone().map(|(judgement, _)| &judgement.found)), " or ").into(),
        };
        let explain = |(judgement, thing): &(Judgement, &Thing)| match (&judgement.reason, thing, aspect) {
            (Some(reason), ..) => Some(reason.into()),
            (None, Thing::Memory(memory), Aspect::Place(Referent::Object)) if may_mean_pointee(terms, memory) => {
                let why = why_there(memory, evidence).map(|why| format!("{why}. ")).unwrap_or_default();
                Some(format!("{why}That is the pointer itself; for what it points at, write `-> {}`", terms[0]).into())
            }
            (None, Thing::Memory(memory), Aspect::Place(_)) => why_there(memory, evidence),
            (None, Thing::Memory(memory), _) if memory.storage.is_gone() => why_there(memory, evidence),
            (None, Thing::Memory(memory), Aspect::Region | Aspect::Load | Aspect::Startup) => {
                Some(format!("it lies in the section {}", memory.storage.place()).into())
            }
            _ => None,
        };
        let reason = deciding.next().filter(|_| verdict.fails_run(self.strict)).and_then(explain);
        Some(Outcome {
            cell: evidence.observation.cell.clone(),
            claimed: join(terms.iter().map(|term| term.value()), ", ").into(),
            found,
            verdict,
            reason,
        })
    }
}

/// Whether a pointer is claimed to be where only what it points at can be, as in `char *s = "x"; /* .rodata */`.
fn may_mean_pointee(terms: &[&Term], memory: &Memory) -> bool {
    let [Term::Place(_, places)] = terms else { return false };
    let is_for_constants =
        |wanted: &Wanted| matches!(wanted, Wanted::ReadOnlyData) || *wanted == Wanted::Section(".rodata".into());
    let is_plain_pointer = memory.object.is_some_and(|object| object.holds_pointers() && !object.ty.is_const);
    is_plain_pointer && !places.negated && places.any_of.iter().all(is_for_constants)
}

fn why_there(memory: &Memory, evidence: &Evidence) -> Option<Name> {
    let own = memory.object.and_then(|object| reason(object, evidence.observation));
    let text = match (memory.name, own, memory.storage.is_gone()) {
        (None, own, _) => own?.into(),
        (Some(name), Some(own), _) => format!("it points at `{name}`: {own}"),
        (Some(""), ..) => "the pointer itself was optimised away".into(),
        (Some(name), None, true) => format!("it would point at {name}, which the optimiser did away with"),
        (Some(name), None, false) => format!("it points at {name}"),
    };
    Some(text.into())
}

fn judge_thing(term: &Term, thing: &Thing, evidence: &Evidence) -> Judgement {
    let memory = match thing {
        Thing::Memory(memory) => memory,
        Thing::Fault(found, why) => return Judgement { reason: Some((*why).into()), ..decided(false, *found) },
        Thing::Doubt(why) => return unknown(why),
    };
    let (layout, storage) = (&evidence.observation.layout, memory.storage);
    let is_optimized = evidence.level().is_none_or(|level| level.is_optimized());
    let elided = || Judgement { verdict: Verdict::Elided, found: storage.place().as_str().into(), reason: None };
    match term {
        Term::Place(_, places) if !storage.is_gone() || places.any_of.contains(&Wanted::OptimizedOut) => {
            let is_true = places.any_of.iter().any(|wanted| is_at(wanted, memory, layout)) != places.negated;
            let moved_to_register =
                *storage.place() == Place::Register && places.any_of.contains(&Wanted::Stack) && !places.negated;
            if !is_true && is_optimized && moved_to_register {
                elided()
            } else {
                decided(is_true, storage.place().as_str())
            }
        }
        _ if storage.is_gone() => judge_gone(term, memory, evidence, is_optimized).unwrap_or_else(elided),
        Term::Size(bytes) => match storage.size {
            Some(size) => decided(size == *bytes, count(size, "byte")),
            None => unknown("its size is not fixed until the program runs, or the build does not record it"),
        },
        Term::Startup(wanted) => {
            layout.startup(storage).map_or_else(unknown, |startup| decided(startup == *wanted, startup.as_str()))
        }
        _ => judge_region(term, memory, layout),
    }
}

fn judge_region(term: &Term, memory: &Memory, layout: &Layout) -> Judgement {
    let (storage, name) = (memory.storage, term.region().map_or("", Name::as_str));
    let Some(region) = layout.region(name) else {
        return unknown(format!(
            "this build has no region {name}; pass --map, or give the claim a condition such as `on board`"
        ));
    };
    let (addresses, found) = match term {
        Term::Load(_) if storage.place().is_section() && layout.load_addresses(storage).is_none() => {
            return Judgement {
                reason: Some(format!("{} has no bytes in the image to load", storage.place())),
                ..decided(false, "nowhere")
            };
        }
        Term::Load(_) => (layout.load_addresses(storage), layout.load_region(storage)),
        _ => (layout.run_addresses(storage), layout.run_region(storage)),
    };
    let Some(addresses) = addresses else {
        return unknown("it has no fixed address, so the image does not show its region");
    };
    let is_inside = covers(&region.addresses, &addresses);
    let is_true = if term.is_negated() { !overlaps(&region.addresses, &addresses) } else { is_inside };
    decided(is_true, if is_inside { name.into() } else { found.unwrap_or("no region".into()) })
}

/// For something with no storage of its own. `None` means that the claim is elided.
fn judge_gone(term: &Term, memory: &Memory, evidence: &Evidence, is_optimized: bool) -> Option<Judgement> {
    let gone = |is_true: bool| Some(decided(is_true, Place::OptimizedOut.as_str()));
    let is_static = matches!(memory.duration, Some(Duration::Static | Duration::Thread));
    match term {
        _ if is_static && evidence.observation.cell.is_none() => Some(Judgement {
            reason: Some("it is not in the image: the compiler or the linker removed it".into()),
            ..gone(false)?
        }),
        Term::Size(bytes) if !is_optimized => match memory.object.and_then(|object| object.ty.size) {
            Some(size) => Some(decided(size == *bytes, count(size, "byte"))),
            None => gone(false),
        },
        _ if !is_optimized => gone(term.is_negated()),
        Term::Place(_, places) if !places.negated => match suits(places, memory) {
            Some(true) => None,
            Some(false) => Some(Judgement { reason: Some(duration_reason(memory).into()), ..gone(false)? }),
            None => Some(unknown("it was optimised out, and a macro hides whether it is static; check it at O0 too")),
        },
        _ => None,
    }
}

fn duration_reason(memory: &Memory) -> &'static str {
    match memory.duration {
        Some(Duration::Thread) => "it was optimised out, and as a thread-local it could only be in .tdata or .tbss",
        Some(Duration::Automatic) => {
            "it was optimised out, and with automatic storage it could only be on the stack or in a register"
        }
        Some(Duration::Allocated) => "the allocation was optimised out, and it would have been on the heap",
        _ => "it was optimised out, and with static storage it could only be in an ordinary section",
    }
}

/// Whether an eliminated object could have been at one of these places.
fn suits(places: &Places, memory: &Memory) -> Option<bool> {
    let duration = memory.duration?;
    // A const local array or struct may be kept in read-only data.
    let may_be_promoted = memory.object.is_some_and(|object| {
        object.kind == Kind::Variable
            && object.ty.is_const
            && !matches!(object.ty.shape, Shape::Scalar | Shape::Pointer)
    });
    let suits = |wanted: &Wanted| match (wanted, duration) {
        (Wanted::Section(name), _) if name == ".tdata" || name == ".tbss" => duration == Duration::Thread,
        (Wanted::Section(_) | Wanted::ReadOnlyData, Duration::Static)
        | (Wanted::StaticStorage, Duration::Static | Duration::Thread) => true,
        (Wanted::Section(name), Duration::Automatic) => {
            may_be_promoted && (name.contains("rodata") || name == ".data.rel.ro" || name == ".text")
        }
        (Wanted::ReadOnlyData | Wanted::StaticStorage, Duration::Automatic) => may_be_promoted,
        (Wanted::Stack | Wanted::Register, Duration::Automatic) | (Wanted::Heap, Duration::Allocated) => true,
        _ => false,
    };
    Some(places.any_of.iter().any(suits))
}

fn is_at(wanted: &Wanted, memory: &Memory, layout: &Layout) -> bool {
    let place = memory.storage.place();
    match wanted {
        // A claim must write a dot, which a section such as Zephyr's `bss` lacks.
        Wanted::Section(name) => {
            place.is_section()
                && (place.as_str() == name
                    || place.as_str() == &name[1..] && layout.sections.iter().all(|section| section.name != *name))
        }
        Wanted::Stack => place.uses_stack(),
        Wanted::Register => place.uses_register(),
        Wanted::Heap => *place == Place::Heap,
        Wanted::Mapping => *place == Place::Mapping,
        Wanted::OptimizedOut => *place == Place::OptimizedOut,
        Wanted::StaticStorage => place.is_section(),
        Wanted::ReadOnlyData => layout.section_of(memory.storage).is_some_and(|section| section.is_read_only()),
    }
}
