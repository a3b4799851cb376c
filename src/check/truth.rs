//! The shortest claim that is true in every cell.

use super::Checker;
use super::cover::Cover;
use super::evidence::{Evidence, Thing};
use super::judge::{in_force, input_of};
use crate::bind::{BoundClaim, Claimed};
use crate::claim::{self, Aspect, Claim, Clause, Condition, Demand, Places, Referent, Term, Wanted};
use crate::model::{Cell, Kind, Name, Observation, Place};
use crate::support::groups::{distinct, group_by};
use crate::syntax::Source;

/// In this order, a size or a `same as` follows the term that it describes.
const ASPECTS: [Aspect; 19] = [
    Aspect::Place(Referent::Object),
    Aspect::Size(Referent::Object),
    Aspect::Identity(Referent::Object),
    Aspect::Input,
    Aspect::Region(Referent::Object),
    Aspect::Address,
    Aspect::Alignment,
    Aspect::Load,
    Aspect::Startup,
    Aspect::Reach,
    Aspect::StackDepth,
    Aspect::Place(Referent::Pointee),
    Aspect::Region(Referent::Pointee),
    Aspect::Identity(Referent::Pointee),
    Aspect::Size(Referent::Pointee),
    Aspect::Place(Referent::String),
    Aspect::Region(Referent::String),
    Aspect::Size(Referent::String),
    Aspect::Identity(Referent::String),
];

type Terms = Vec<(Term, Condition)>;

/// A claim about where these subjects are. With `may_omit_names`, one that holds for all of them has none.
/// Those that `allocates` picks are claimed to point at the heap too, which only a run can confirm.
pub fn true_claim(
    checker: &Checker,
    source: &Source,
    subjects: &[Claimed],
    observations: &[Observation],
    may_omit_names: bool,
    allocates: impl Fn(&Claimed) -> bool,
) -> Option<Claim> {
    let mut groups = Vec::new();
    for (name, group) in group_by(subjects.iter().map(|claimed| (claimed.name.clone(), claimed))) {
        let mut terms = true_terms(checker, ASPECTS[0], source, &group, observations);
        if group.iter().all(|claimed| allocates(claimed)) {
            let heap = Places { negated: false, any_of: vec![Wanted::Heap] };
            terms.push((Term::Place(Referent::Pointee, heap), Condition::default()));
        }
        groups.push((Some(name), terms));
    }
    assemble(groups, may_omit_names)
}

/// A claim with its false aspects put right and the rest kept, if that gives one that is false nowhere.
pub fn corrected(checker: &Checker, claim: &BoundClaim, observations: &[Observation]) -> Option<Claim> {
    let written = claim.mark().claim()?;
    let is_identifier = |name: &Name| name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    let name_of = |claimed: &Claimed| match &claimed.demands[0].name {
        None if claimed.kind != Kind::String => Some(claimed.name.clone()).filter(is_identifier),
        written => written.clone(),
    };
    let mut groups = Vec::new();
    for ((name, _), group) in
        group_by(claim.subjects.iter().map(|claimed| ((name_of(claimed), claimed.kind == Kind::String), claimed)))
    {
        groups.push((name, corrected_terms(checker, claim, &group, observations)?));
    }
    let had_names = written.clauses.iter().any(|clause| clause.name.is_some());
    let is_one_variable = claim.subjects.iter().filter(|claimed| claimed.kind != Kind::String).count() == 1;
    if !had_names && is_one_variable {
        groups = vec![(None, groups.into_iter().flat_map(|(_, terms)| terms).collect())];
    }
    let fixed = Claim { note: written.note.clone(), ..assemble(groups, !had_names)? };
    // Read back, as the user's file will be.
    let fixed = claim::parse(&fixed.to_string()).ok()?;
    let verdicts = checker.verdicts(claim, &claim.subjects_of(&fixed, observations)?, observations);
    (!verdicts.into_iter().any(|verdict| checker.refutes(verdict))).then_some(fixed)
}

/// For subjects of one name. `None` if the claim can only be dropped, and that may lose something true.
fn corrected_terms(
    checker: &Checker,
    claim: &BoundClaim,
    group: &[&Claimed],
    observations: &[Observation],
) -> Option<Terms> {
    let outcomes: Vec<_> = group.iter().flat_map(|claimed| checker.outcomes(claim, claimed, observations)).collect();
    let is_static = |claimed: &&Claimed| {
        observations.iter().flat_map(|build| claimed.subject.objects(build)).any(|object| object.has_static_storage() && object.function.is_none())
    } && claim.source().statements[group[0].statement].at_file_scope();
    let mut terms = Terms::new();
    for aspect in ASPECTS {
        let mut own = outcomes.iter().filter(|(of, _)| *of == aspect).flat_map(|(_, outcomes)| outcomes);
        // A size or a `same as` with nothing before it would be about the object itself.
        let has_referent = aspect.referent() == Referent::Object
            || matches!(aspect, Aspect::Place(_) | Aspect::Region(_) | Aspect::Identity(Referent::Pointee))
            || terms.iter().any(
                |(term, _)| matches!(term, Term::Place(of, _) | Term::Region { of, .. } | Term::Same { of, .. } if *of == aspect.referent()),
            );
        if !has_referent {
            continue;
        } else if !own.any(|outcome| checker.refutes(outcome.verdict)) {
            terms.extend(demands_on(group, aspect).map(|demand| (term_of(demand), demand.condition.clone())));
            continue;
        }
        if has_lost_protection(group, observations)
            || demands_on(group, aspect).any(|demand| is_requirement(&demand.term))
        {
            return None;
        }
        let mended = true_terms(checker, aspect, claim.source(), group, observations);
        // A pointer that was null in this run may not be in another. A static one's first value is the same in all.
        if mended.is_empty() && aspect.referent() == Referent::Pointee && !group.iter().all(is_static) {
            return None;
        }
        terms.extend(mended);
    }
    if terms.is_empty() {
        terms = true_terms(checker, ASPECTS[0], claim.source(), group, observations);
    }
    Some(terms)
}

/// Such a term says what the hardware or the design needs, so where it fails, the program is what needs mending.
fn is_requirement(term: &Term) -> bool {
    term.needs_graph()
        || matches!(term, Term::Address(_) | Term::Aligned(_) | Term::SizeAtMost(_) | Term::SizeMultipleOf(_))
}

/// A writable `.rodata` is a bug in the program, and a claim of `.rodata` would be true and hide it.
fn has_lost_protection(group: &[&Claimed], observations: &[Observation]) -> bool {
    observations.iter().any(|build| {
        let objects = group.iter().flat_map(|claimed| claimed.subject.objects(build));
        objects
            .filter_map(|object| build.layout.section_of(&object.storage))
            .any(|section| section.name == ".rodata" && !section.is_read_only())
    })
}

fn demands_on<'a>(group: &[&'a Claimed], aspect: Aspect) -> impl Iterator<Item = &'a Demand> + Clone + use<'a> {
    group[0].demands.iter().filter(move |demand| demand.aspect == aspect)
}

/// A demand's term, in a form that does not depend on the term before it.
fn term_of(demand: &Demand) -> Term {
    match (demand.term.clone(), demand.aspect) {
        (Term::Same { negated, name, .. }, Aspect::Identity(of @ Referent::Pointee)) => {
            Term::Same { of, negated, name }
        }
        (term, _) => term,
    }
}

fn assemble(mut groups: Vec<(Option<Name>, Terms)>, may_omit_names: bool) -> Option<Claim> {
    if may_omit_names && groups.iter().all(|(_, terms)| *terms == groups[0].1) {
        groups.truncate(1);
        groups.first_mut()?.0 = None;
    }
    // A name lasts until the next one.
    groups.sort_by_key(|(name, _)| name.is_some());
    let mut clauses = Vec::new();
    let mut current = None;
    for (name, terms) in groups.into_iter().filter(|(_, terms)| !terms.is_empty()) {
        let mut name = name.filter(|name| current.replace(name.clone()).as_ref() != Some(name));
        for same in terms.chunk_by(|left, right| left.1 == right.1) {
            clauses.push(Clause {
                name: name.take(),
                terms: same.iter().map(|(term, _)| term.clone()).collect(),
                condition: same[0].1.clone(),
            });
        }
    }
    (!clauses.is_empty()).then_some(Claim { clauses, note: None })
}

/// Terms for one aspect that are true in every build at hand. Where no build can tell, what was claimed stays.
fn true_terms(
    checker: &Checker,
    aspect: Aspect,
    source: &Source,
    group: &[&Claimed],
    observations: &[Observation],
) -> Terms {
    let (context, claimed) = (checker.context, demands_on(group, aspect));
    let is_covered = |build: &&Observation| build.cell.as_ref().is_some_and(|cell| context.cells.contains(cell));
    let mut builds: Vec<Vec<Evidence>> = Vec::new();
    let mut untried: Vec<Cell> = context.cells.clone();
    for build in observations.iter().chain(context.observations.iter().filter(is_covered)) {
        let evidence: Vec<Evidence> =
            group.iter().map(|claimed| checker.evidence(claimed, source, build, observations)).collect();
        let things: Vec<Thing> = evidence.iter().flat_map(|evidence| evidence.things(aspect.referent())).collect();
        untried.retain(|cell| Some(cell) != build.cell.as_ref());
        if claimed.clone().next().is_some()
            && build.cell.is_some()
            && things.iter().any(|thing| matches!(thing, Thing::Doubt(_)))
        {
            untried.extend(build.cell.clone());
        } else if !things.is_empty() {
            builds.push(evidence);
        }
    }
    let as_claimed = |cell: &Cell| {
        let terms = in_force(claimed.clone(), |condition| Some(condition.selects(cell)))?;
        claimed.clone().find(|demand| terms.first() == Some(&&demand.term)).map(term_of)
    };
    let built = builds.iter().map(|build| build[0].observation.cell.as_ref()).collect::<Option<Vec<&Cell>>>();
    let known: Vec<Cell> =
        observations.iter().filter_map(|build| build.cell.clone()).chain(context.cells.clone()).collect();
    let holds = |term: &Term, evidence: &Evidence| {
        checker.judge(aspect, &[term], evidence).is_none_or(|outcome| !outcome.verdict.fails_run(checker.strict))
    };
    // A clause that is false at one level is not presumed true at the levels that nothing builds.
    let is_discredited = |cell: &Cell| {
        builds.iter().flatten().any(|evidence| {
            let built = evidence
                .observation
                .cell
                .as_ref()
                .filter(|built| built.target == cell.target && built.compiler == cell.compiler);
            built
                .and_then(as_claimed)
                .is_some_and(|term| as_claimed(cell).as_ref() == Some(&term) && !holds(&term, evidence))
        })
    };
    untried.extend(mentioned_cells(claimed.clone(), &known).into_iter().filter(|cell| !is_discredited(cell)));
    // A correction must not spread to an untried cell that the claim left out. A new claim is about the builds alone.
    untried.retain(|_| claimed.clone().next().is_some());
    let is_identity = matches!(aspect, Aspect::Identity(_));
    let either_way =
        claimed.clone().filter(|_| is_identity).flat_map(|demand| [term_of(demand), term_of(demand).opposite()]);
    let seen = builds.iter().flat_map(|build| observed(aspect, build));
    let candidates = distinct(seen.chain(either_way).chain(untried.iter().filter_map(as_claimed)));
    let general = claimed.clone().find(|demand| demand.condition.is_always()).map(term_of);
    let general = candidates.iter().position(|term| Some(term) == general.as_ref());
    let fits = |term: &Term| -> Vec<bool> {
        let in_builds = builds.iter().map(|build| build.iter().all(|evidence| holds(term, evidence)));
        in_builds.chain(untried.iter().map(|cell| as_claimed(cell).as_ref() == Some(term))).collect()
    };
    let Some(built) = built else {
        let fitting = candidates.into_iter().find(|term| fits(term)[0]);
        return fitting.map(|term| (term, Condition::default())).into_iter().collect();
    };
    let cover = Cover {
        cells: built.into_iter().chain(&untried).collect(),
        fits: candidates.iter().map(fits).collect(),
        general,
    };
    cover.shortest().into_iter().map(|(candidate, condition)| (candidates[candidate].clone(), condition)).collect()
}

/// Cells beyond the `known` ones that a claim's conditions tell from those: other targets, levels and compilers.
fn mentioned_cells<'a>(demands: impl Iterator<Item = &'a Demand> + Clone, known: &[Cell]) -> Vec<Cell> {
    let conditions = || demands.clone().map(|demand| &demand.condition);
    let mut builders = distinct(known.iter().map(|cell| (cell.target.clone(), cell.compiler)));
    let Some(&(_, any_compiler)) = builders.first() else { return Vec::new() };
    for target in conditions().flat_map(|condition| condition.targets.iter().flatten()) {
        if builders.iter().all(|(other, _)| other != target) {
            builders.push((target.clone(), any_compiler));
        }
    }
    let selection = |compiler| conditions().map(|condition| condition.selects_compiler(compiler)).collect::<Vec<_>>();
    for target in distinct(builders.iter().map(|(target, _)| target.clone())) {
        for compiler in conditions().flat_map(Condition::telling_compilers) {
            // One that no condition tells from a compiler at hand is taken to do the same.
            if !builders.iter().any(|(other, known)| *other == target && selection(*known) == selection(compiler)) {
                builders.push((target.clone(), compiler));
            }
        }
    }
    let levels = known
        .iter()
        .map(|cell| cell.level)
        .chain(conditions().flat_map(|condition| condition.levels.iter().flatten().copied()));
    let levels = distinct(levels);
    let all = builders.iter().flat_map(|(target, compiler)| {
        levels.iter().map(|&level| Cell { target: target.clone(), level, compiler: *compiler })
    });
    all.filter(|cell| !known.contains(cell)).collect()
}

/// The terms that state just what one build shows.
fn observed(aspect: Aspect, build: &[Evidence]) -> Vec<Term> {
    let layout = &build[0].observation.layout;
    let things: Vec<Thing> = build.iter().flat_map(|evidence| evidence.things(aspect.referent())).collect();
    let memories =
        things.iter().filter_map(|thing| if let Thing::Memory(memory) = thing { Some(memory) } else { None });
    if aspect == Aspect::Input {
        return memories.filter_map(|memory| input_of(memory, &build[0]).ok()).map(Term::Input).collect();
    }
    // A function lies wherever its pieces do, but one with only inlined copies is still `optimized-out`.
    let mut all_code = Vec::new();
    for memory in memories {
        all_code.push(memory.storage.clone().into_owned());
        let is_about_pieces = match aspect {
            Aspect::Place(Referent::Object) => !memory.storage.is_gone(),
            _ => matches!(aspect, Aspect::Region(Referent::Object) | Aspect::Load | Aspect::Startup),
        };
        if let Some(object) = memory.object.filter(|_| is_about_pieces) {
            all_code.extend(build[0].observation.pieces_of(object).iter().map(|piece| piece.storage(layout)));
        }
    }
    let storages = all_code.iter();
    let Aspect::Place(referent) = aspect else {
        let term = |storage| match aspect {
            Aspect::Region(of) => {
                layout.run_region(storage).map(|name| Term::Region { of, negated: false, any_of: vec![name] })
            }
            Aspect::Load => layout.load_region(storage).map(Term::Load),
            Aspect::Startup => layout.startup(storage).ok().map(Term::Startup),
            Aspect::Size(_) => storage.size.map(Term::Size),
            _ => None,
        };
        return storages.filter_map(term).collect();
    };
    let all = distinct(storages.filter_map(|storage| wanted(storage.place())));
    let stored: Vec<Wanted> = all.iter().filter(|wanted| **wanted != Wanted::OptimizedOut).cloned().collect();
    [stored, all]
        .into_iter()
        .filter(|any_of| !any_of.is_empty())
        .map(|any_of| Term::Place(referent, Places { negated: false, any_of }))
        .collect()
}

fn wanted(place: &Place) -> Option<Wanted> {
    Some(match place {
        Place::Section(name) => {
            let dotted = format!(".{}", name.strip_prefix('.').unwrap_or(name));
            let is_writable = claim::parse(&dotted).is_ok_and(|read| read.to_string() == dotted);
            if is_writable { Wanted::Section(dotted.into()) } else { Wanted::StaticStorage }
        }
        Place::Stack | Place::StackAndRegister => Wanted::Stack,
        Place::Register => Wanted::Register,
        Place::Heap => Wanted::Heap,
        Place::Mapping => Wanted::Mapping,
        Place::OptimizedOut => Wanted::OptimizedOut,
        Place::Unknown => return None,
    })
}
