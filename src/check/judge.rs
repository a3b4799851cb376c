//! One term against what was found.

mod pieces;

use super::evidence::{Evidence, Memory, Mistake, Thing};
use super::identity::{self, Inside};
use super::reason::how_linked;
use super::{Checker, Outcome, Verdict, gone, reason, uses};
use crate::claim::{Aspect, Condition, Demand, Referent, Term, Wanted};
use crate::config::Calls;
use crate::model::{ARM_TARGET, Kind, Layout, Name, Place, covers, overlaps};
use crate::support::groups::distinct;
use crate::support::words::{count, join};

/// The verdict on one term and one thing.
pub struct Judgement {
    verdict: Verdict,
    found: Name,
    /// A reason other than why the compiler chose that place.
    reason: Option<String>,
    mistake: Option<Mistake>,
}

pub fn unknown(why: impl Into<String>) -> Judgement {
    Judgement { verdict: Verdict::Unknown, ..decided(false, "unknown").because(why) }
}

pub fn decided(is_true: bool, found: impl Into<Name>) -> Judgement {
    Judgement {
        verdict: if is_true { Verdict::Held } else { Verdict::Failed },
        found: found.into(),
        reason: None,
        mistake: None,
    }
}

pub fn elided(memory: &Memory) -> Judgement {
    Judgement { verdict: Verdict::Elided, ..decided(true, memory.storage.place().as_str()) }
}

impl Judgement {
    pub fn because(self, why: impl Into<String>) -> Self {
        Self { reason: Some(why.into()), ..self }
    }
}

impl Checker<'_> {
    /// The outcome of each aspect of which something is claimed in this build.
    pub(super) fn judge_all(&self, demands: &[Demand], evidence: &Evidence) -> Vec<(Aspect, Outcome)> {
        let is_first = |(index, demand): &(usize, &Demand)| {
            demands[..*index].iter().all(|earlier| earlier.aspect != demand.aspect)
        };
        let outcome = |(_, first): (usize, &Demand)| {
            let of_aspect = demands.iter().filter(|demand| demand.aspect == first.aspect);
            let outcome = match in_force(of_aspect, |condition| self.selects(condition, evidence)) {
                Some(terms) => self.judge(first.aspect, &terms, evidence)?,
                None => {
                    let why = match demands.iter().any(|demand| !demand.condition.compilers.is_empty())
                        && evidence.compiler().is_none()
                    {
                        true => "the image does not show which compiler built it",
                        false => {
                            "the image does not show whether the claim's condition holds; say so with --target or --level"
                        }
                    };
                    Outcome::new(None, first.term.value(), "unknown", Verdict::Unknown, Some(why.into()))
                }
            };
            Some((first.aspect, outcome))
        };
        demands.iter().enumerate().filter(is_first).filter_map(outcome).collect()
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
        let under = if condition.compilers.is_empty() {
            Some(true)
        } else {
            evidence.compiler().map(|compiler| condition.selects_compiler(compiler))
        };
        if [on_target, at_level, under].contains(&Some(false)) {
            Some(false)
        } else {
            on_target.and(at_level).and(under)
        }
    }

    /// `None` if there is no term, or if this build does not have the subject.
    pub(super) fn judge(&self, aspect: Aspect, terms: &[&Term], evidence: &Evidence) -> Option<Outcome> {
        let things = evidence.things(aspect.referent());
        let judge = |term: &Term, thing: &Thing| match judge_thing(term, aspect.referent(), thing, evidence, self.calls)
        {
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
            (None, Thing::Memory(memory), Aspect::Place(Referent::Object)) => {
                with_link(why_there(memory, evidence), memory, evidence)
            }
            (None, Thing::Memory(memory), Aspect::Size(Referent::Object)) if !memory.storage.is_gone() => {
                memory.object.and_then(|object| reason::overridden(object, evidence.observation)).map(Name::from)
            }
            (None, Thing::Memory(memory), Aspect::Place(_) | Aspect::Identity(Referent::Pointee)) => {
                why_there(memory, evidence)
            }
            (None, Thing::Memory(memory), _) if memory.storage.is_gone() => why_there(memory, evidence),
            (None, Thing::Memory(memory), Aspect::Region(_) | Aspect::Load | Aspect::Startup) => {
                let section = format!("it lies in the section {}", memory.storage.place());
                with_link(Some(section.into()), memory, evidence)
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
            mistake: judgements.iter().find_map(|(judgement, _)| judgement.mistake.clone()),
        })
    }
}

/// A clause with a condition replaces the earlier ones; others add up. `None` if a condition cannot be decided.
pub fn in_force<'a>(
    demands: impl Iterator<Item = &'a Demand>,
    selects: impl Fn(&Condition) -> Option<bool>,
) -> Option<Vec<&'a Term>> {
    let mut in_force: Vec<&Demand> = Vec::new();
    for demand in demands {
        if selects(&demand.condition)? {
            in_force.retain(|earlier| demand.condition.is_always() || earlier.clause == demand.clause);
            in_force.push(demand);
        }
    }
    Some(in_force.into_iter().map(|demand| &demand.term).collect())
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
        (None, _, true) if memory.object.is_none() => "the pointer itself was optimised away".into(),
        (None, own, _) => own?.into(),
        (Some(name), Some(own), _) => format!("it points at `{name}`: {own}"),
        (Some(name), None, true) => format!("it would point at {name}, which the optimiser did away with"),
        (Some(name), None, false) => format!("it points at {name}"),
    };
    Some(text.into())
}

/// A reason, and then what the map says of how the object came to be there.
fn with_link(why: Option<Name>, memory: &Memory, evidence: &Evidence) -> Option<Name> {
    match (why, how_linked(&memory.storage, &evidence.observation.layout)) {
        (Some(why), Some(link)) => Some(format!("{why}; {link}").into()),
        (why, link) => why.or(link.map(Name::from)),
    }
}

fn memory_of<'a>(thing: &'a Thing) -> Result<&'a Memory<'a>, Judgement> {
    match thing {
        Thing::Memory(memory) => Ok(memory),
        Thing::Fault(found, why) => Err(decided(false, *found).because(*why)),
        Thing::Doubt(why) => Err(unknown(why)),
        Thing::Mistake(mistake) => Err(Judgement { mistake: Some(mistake.clone()), ..decided(false, "unknown") }),
    }
}

fn judge_thing(term: &Term, referent: Referent, thing: &Thing, evidence: &Evidence, calls: &Calls) -> Judgement {
    let memory = match memory_of(thing) {
        Ok(memory) => memory,
        Err(judgement) => return judgement,
    };
    let judge_one = |memory: &Memory| judge_memory(term, referent, memory, evidence, calls);
    // A pointer leads to a function's body, and never to an inlined copy.
    let of_all_code = match referent {
        Referent::Object => pieces::judge(term, memory, evidence.observation, judge_one),
        _ => None,
    };
    of_all_code.unwrap_or_else(|| judge_one(memory))
}

fn judge_memory(term: &Term, referent: Referent, memory: &Memory, evidence: &Evidence, calls: &Calls) -> Judgement {
    let (layout, storage) = (&evidence.observation.layout, &*memory.storage);
    let is_optimized = evidence.level().is_none_or(|level| level.is_optimized());
    match term {
        Term::Place(_, places) if !storage.is_gone() || places.any_of.contains(&Wanted::OptimizedOut) => {
            let is_true = places.any_of.iter().any(|wanted| is_at(wanted, memory, layout)) != places.negated;
            let moved_to_register =
                *storage.place() == Place::Register && places.any_of.contains(&Wanted::Stack) && !places.negated;
            if !is_true && is_optimized && moved_to_register {
                elided(memory)
            } else {
                decided(is_true, storage.place().as_str())
            }
        }
        Term::Reach { .. } | Term::StackDepth(_) => {
            match memory.object.filter(|object| object.kind == Kind::Function) {
                Some(function) => uses::judge(term, function, evidence.observation, calls)
                    .unwrap_or_else(|| gone::judge(term, referent, memory, evidence)),
                None => Judgement {
                    mistake: Some(Mistake::NotAFunction),
                    ..decided(false, "no function").because("only a function can be said to use something")
                },
            }
        }
        Term::Same { name, .. } => match memory_of(&evidence.other(name)) {
            Ok(other) => judge_same(term, referent, memory, other, evidence),
            Err(judgement) => judgement,
        },
        _ if storage.is_gone() => gone::judge(term, referent, memory, evidence),
        Term::Address(_) | Term::Aligned(_) => judge_address(term, memory, layout),
        Term::Size(_) | Term::SizeAtMost(_) | Term::SizeMultipleOf(_) => match storage.size {
            Some(size) => decided(has_size(term, size), count(size, "byte")),
            None => unknown("its size is not fixed until the program runs, or the build does not record it"),
        },
        Term::Startup(wanted) => {
            layout.startup(storage).map_or_else(unknown, |startup| decided(startup == *wanted, startup.as_str()))
        }
        Term::Input(_) if !storage.place().is_section() => decided(false, storage.place().as_str()),
        Term::Input(wanted) => match input_of(memory, evidence) {
            Ok(input) => decided(input == *wanted, input),
            Err(why) => unknown(why),
        },
        _ => judge_region(term, memory, layout),
    }
}

pub fn input_of(memory: &Memory, evidence: &Evidence) -> Result<Name, &'static str> {
    let observation = evidence.observation;
    observation.layout.inputs.of(&memory.storage).cloned().ok_or(match observation.cell {
        None => "it takes GNU ld's map of the image to see this; pass it with --map",
        Some(_) => "the object files do not show it",
    })
}

fn judge_same(term: &Term, referent: Referent, memory: &Memory, other: &Memory, evidence: &Evidence) -> Judgement {
    let (negated, name) = (term.is_negated(), term.other().map_or("", Name::as_str));
    let gone = [memory, other].into_iter().find(|memory| memory.storage.is_gone());
    let inside = match (gone, referent) {
        (None, Referent::Pointee) => identity::points_into(memory, other),
        (None, _) => identity::start_together(memory, other),
        (Some(gone), _) => match gone::judge(term, referent, gone, evidence) {
            elided @ Judgement { verdict: Verdict::Elided, .. }
                if identity::could_hold(term, referent, memory, other, evidence) =>
            {
                return elided;
            }
            Judgement { verdict: Verdict::Elided, .. } => Ok(if negated { Inside::Always } else { Inside::Never }),
            decided => return decided,
        },
    };
    match inside {
        Err(why) => unknown(why),
        Ok(Inside::Always) => decided(!negated, format!("same as {name}")),
        Ok(Inside::Never) => decided(negated, format!("not same as {name}")),
        Ok(Inside::Sometimes) => decided(false, format!("same as {name} at only some visits")),
    }
}

fn judge_region(term: &Term, memory: &Memory, layout: &Layout) -> Judgement {
    let storage = &*memory.storage;
    if let Some(name) = term.regions().find(|name| layout.region(name).is_none()) {
        return unknown(format!(
            "this build has no region {name}; pass --map, or give the claim a condition such as `on board`"
        ));
    }
    let (addresses, found) = match term {
        Term::Load(_) if storage.place().is_section() && layout.load_addresses(storage).is_none() => {
            return decided(false, "nowhere").because(format!("{} has no bytes in the image to load", storage.place()));
        }
        Term::Load(_) => (layout.load_addresses(storage), layout.load_region(storage)),
        _ => (layout.run_addresses(storage), layout.run_region(storage)),
    };
    let Some(addresses) = addresses else {
        return unknown("it has no fixed address, so the image does not show its region");
    };
    let regions = || term.regions().filter_map(|name| layout.region(name));
    let holder = regions().find(|region| covers(&region.addresses, &addresses));
    let is_true = if term.is_negated() {
        !regions().any(|region| overlaps(&region.addresses, &addresses))
    } else {
        holder.is_some()
    };
    decided(is_true, holder.map(|region| region.name.clone()).or(found).unwrap_or("no region".into()))
}

/// The address at which something starts, for a function without the Thumb bit.
pub fn address_of(memory: &Memory, layout: &Layout) -> Result<u64, &'static str> {
    layout.run_addresses(&memory.storage).map(|addresses| addresses.start).ok_or("it has no fixed address")
}

fn judge_address(term: &Term, memory: &Memory, layout: &Layout) -> Judgement {
    /// A loader moves a position-independent program by whole pages of at least this size.
    const PAGE: u64 = 4096;
    match (address_of(memory, layout), term) {
        (Err(why), _) => unknown(why),
        (Ok(address), Term::Aligned(bytes)) if !layout.is_movable || PAGE.is_multiple_of(*bytes) => {
            decided(address.is_multiple_of(*bytes), format!("{address:#x}"))
        }
        (Ok(address), Term::Address(wanted)) if !layout.is_movable => {
            decided(address == *wanted, format!("{address:#x}"))
        }
        _ => unknown("the program is position-independent, so the loader chooses its addresses; link it with -no-pie"),
    }
}

/// Whether a size is what a term says.
pub fn has_size(term: &Term, size: u64) -> bool {
    match *term {
        Term::SizeAtMost(most) => size <= most,
        Term::SizeMultipleOf(unit) => size.is_multiple_of(unit),
        _ => *term == Term::Size(size),
    }
}

pub fn is_at(wanted: &Wanted, memory: &Memory, layout: &Layout) -> bool {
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
        Wanted::ReadOnlyData => layout.section_of(&memory.storage).is_some_and(|section| section.is_read_only()),
    }
}
