//! The shortest claim that is true in every cell.

use super::evidence::{Evidence, Thing};
use super::{Checker, Verdict};
use crate::bind::{BoundClaim, Claimed};
use crate::claim::{self, Aspect, Claim, Clause, Condition, Places, Referent, Term, Wanted};
use crate::model::{Cell, Kind, Level, Name, Observation, Place};
use crate::support::groups::{distinct, group_by};
use crate::syntax::Source;

/// In this order, a size follows the term that it describes.
const ASPECTS: [Aspect; 9] = [
    Aspect::Place(Referent::Object),
    Aspect::Size(Referent::Object),
    Aspect::Region,
    Aspect::Load,
    Aspect::Startup,
    Aspect::Place(Referent::Pointee),
    Aspect::Size(Referent::Pointee),
    Aspect::Place(Referent::String),
    Aspect::Size(Referent::String),
];

type Terms = Vec<(Term, Condition)>;

/// A claim about where these subjects are. With `may_omit_names`, one that holds for all of them has none.
pub fn true_claim(
    checker: &Checker,
    source: &Source,
    subjects: &[Claimed],
    observations: &[Observation],
    may_omit_names: bool,
) -> Option<Claim> {
    let groups = group_by(subjects.iter().map(|claimed| (claimed.name.clone(), claimed)));
    let terms = |(name, group): (Name, Vec<&Claimed>)| {
        (Some(name), true_terms(checker, ASPECTS[0], source, &group, observations))
    };
    assemble(groups.into_iter().map(terms).collect(), may_omit_names)
}

/// A claim with its false aspects put right and the rest kept, if that gives one that passes.
pub fn corrected(checker: &Checker, claim: &BoundClaim, observations: &[Observation]) -> Option<Claim> {
    let (source, written) = (claim.source(), claim.mark().claim()?);
    let is_identifier = |name: &Name| name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c));
    let name_of = |claimed: &Claimed| {
        if claimed.kind == Kind::String {
            claimed.demands[0].name.clone()
        } else {
            Some(claimed.name.clone()).filter(is_identifier)
        }
    };
    let mut groups = Vec::new();
    for (name, group) in
        group_by(claim.subjects.iter().map(|claimed| ((name_of(claimed), claimed.kind == Kind::String), claimed)))
    {
        let outcomes: Vec<_> =
            group.iter().flat_map(|claimed| checker.outcomes(claim, claimed, observations)).collect();
        let mut terms = Terms::new();
        for aspect in ASPECTS {
            let mut verdicts = outcomes
                .iter()
                .filter(|(of, _)| *of == aspect)
                .flat_map(|(_, outcomes)| outcomes)
                .map(|outcome| outcome.verdict);
            let is_wrong = verdicts.any(|verdict| verdict != Verdict::Unknown && verdict.fails_run(checker.strict));
            let has_referent = aspect.referent() == Referent::Object
                || matches!(aspect, Aspect::Place(_))
                || terms.iter().any(|(term, _)| matches!(term, Term::Place(of, _) if *of == aspect.referent()));
            let kept = group[0]
                .demands
                .iter()
                .filter(|demand| demand.aspect == aspect)
                .map(|demand| (demand.term.clone(), demand.condition.clone()));
            // A clause about cells that this run left out may well be true.
            let is_untried = |(_, condition): &(Term, Condition)| {
                observations.iter().all(|build| build.cell.as_ref().is_some_and(|cell| !condition.selects(cell)))
            };
            if has_referent && is_wrong {
                terms.extend(
                    true_terms(checker, aspect, source, &group, observations)
                        .into_iter()
                        .chain(kept.filter(is_untried)),
                );
            } else if has_referent {
                terms.extend(kept);
            }
        }
        // Nothing is true of where a null pointer points, but the pointer itself is somewhere.
        if terms.is_empty() {
            terms = true_terms(checker, ASPECTS[0], source, &group, observations);
        }
        groups.push((name.0, terms));
    }
    let had_names = written.clauses.iter().any(|clause| clause.name.is_some());
    let is_one_variable = claim.subjects.iter().filter(|claimed| claimed.kind != Kind::String).count() == 1;
    if !had_names && is_one_variable {
        groups = vec![(None, groups.into_iter().flat_map(|(_, terms)| terms).collect())];
    }
    let fixed = Claim { note: written.note.clone(), ..assemble(groups, !had_names)? };
    // Read back, as the user's file will be.
    let fixed = claim::parse(&fixed.to_string()).ok()?;
    checker.passes(claim, &claim.subjects_of(&fixed, observations)?, observations).then_some(fixed)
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

fn true_terms(
    checker: &Checker,
    aspect: Aspect,
    source: &Source,
    group: &[&Claimed],
    observations: &[Observation],
) -> Terms {
    let in_build =
        |observation| group.iter().map(|claimed| Evidence::of(claimed, source, observation)).collect::<Vec<_>>();
    let mut builds: Vec<Vec<Evidence>> = observations.iter().map(in_build).collect();
    builds.retain(|build| build.iter().any(|evidence| !evidence.things(aspect.referent()).is_empty()));
    let candidates = distinct(builds.iter().flat_map(|build| observed(aspect, build)));
    let fits = |term: &Term, build: &[Evidence]| {
        build
            .iter()
            .filter_map(|evidence| checker.judge(aspect, &[term], evidence))
            .all(|outcome| !outcome.verdict.fails_run(checker.strict))
    };
    let fits: Vec<Vec<bool>> =
        candidates.iter().map(|term| builds.iter().map(|build| fits(term, build)).collect()).collect();
    match builds.iter().map(|build| build[0].observation.cell.as_ref()).collect::<Option<Vec<&Cell>>>() {
        Some(cells) => Cover { cells, fits }
            .shortest()
            .into_iter()
            .map(|(candidate, condition)| (candidates[candidate].clone(), condition))
            .collect(),
        None => candidates
            .into_iter()
            .zip(fits)
            .filter(|(_, fits)| fits[0])
            .map(|(term, _)| (term, Condition::default()))
            .take(1)
            .collect(),
    }
}

/// The terms that state just what one build shows.
fn observed(aspect: Aspect, build: &[Evidence]) -> Vec<Term> {
    let layout = &build[0].observation.layout;
    let things: Vec<Thing> = build.iter().flat_map(|evidence| evidence.things(aspect.referent())).collect();
    let storages =
        things.iter().filter_map(|thing| if let Thing::Memory(memory) = thing { Some(memory.storage) } else { None });
    let Aspect::Place(referent) = aspect else {
        let term = |storage| match aspect {
            Aspect::Region => layout.run_region(storage).map(|name| Term::Region { negated: false, name }),
            Aspect::Load => layout.load_region(storage).map(Term::Load),
            Aspect::Startup => layout.startup(storage).ok().map(Term::Startup),
            _ => storage.size.map(Term::Size),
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

/// Chooses clauses, each overriding the ones before, so that every cell ends with a term that fits it.
/// A cell that no term fits must be selected by none.
struct Cover<'a> {
    cells: Vec<&'a Cell>,
    /// By candidate, then by cell.
    fits: Vec<Vec<bool>>,
}

type Clauses = Vec<(usize, Condition)>;

impl Cover<'_> {
    fn can_be_covered(&self, cell: usize) -> bool {
        self.fits.iter().any(|fits| fits[cell])
    }

    /// Of equally short ones the first wins, which starts from what O0 shows.
    fn shortest(&self) -> Clauses {
        let may_start_general = (0..self.cells.len()).all(|cell| self.can_be_covered(cell));
        let starts =
            (0..self.fits.len()).filter(|_| may_start_general).map(|candidate| vec![(candidate, Condition::default())]);
        let words = |clauses: &Clauses| {
            clauses.iter().map(|(_, condition)| 1 + condition.to_string().split_whitespace().count()).sum::<usize>()
        };
        starts.chain([Vec::new()]).map(|start| self.complete(start)).min_by_key(words).unwrap_or_default()
    }

    fn is_right(&self, clauses: &Clauses, cell: usize) -> bool {
        match clauses.iter().rfind(|(_, condition)| condition.selects(self.cells[cell])) {
            Some((candidate, _)) => self.fits[*candidate][cell],
            None => !self.can_be_covered(cell),
        }
    }

    fn complete(&self, mut clauses: Clauses) -> Clauses {
        let targets = distinct(self.cells.iter().map(|cell| &cell.target));
        loop {
            let is_right: Vec<bool> = (0..self.cells.len()).map(|cell| self.is_right(&clauses, cell)).collect();
            // How many more cells would be right. `None` if it selects one that must stay out.
            let gain = |candidate: usize, condition: &Condition| -> Option<isize> {
                let selected = (0..self.cells.len()).filter(|&cell| condition.selects(self.cells[cell]));
                selected
                    .map(|cell| {
                        self.can_be_covered(cell)
                            .then(|| isize::from(self.fits[candidate][cell]) - isize::from(is_right[cell]))
                    })
                    .sum()
            };
            let mut options = Vec::new();
            for (candidate, fits) in self.fits.iter().enumerate() {
                let mended_on = |target: &&Name| {
                    let mended = (0..self.cells.len())
                        .filter(|&cell| self.cells[cell].target == **target && fits[cell] && !is_right[cell]);
                    Some(mended.map(|cell| self.cells[cell].level).collect::<Vec<_>>())
                };
                for levels in [None, Some(Level::OPTIMIZED.to_vec())].into_iter().chain(targets.iter().map(mended_on)) {
                    let on = |targets: Vec<Name>| Condition {
                        targets: Some(targets),
                        levels: levels.clone(),
                        compilers: Vec::new(),
                    };
                    let helped = targets.iter().filter(|&&target| gain(candidate, &on(vec![target.clone()])) > Some(0));
                    options.push((candidate, on(helped.map(|&target| target.clone()).collect())));
                    options.extend(
                        levels
                            .clone()
                            .map(|levels| (candidate, Condition { levels: Some(levels), ..Condition::default() })),
                    );
                }
            }
            let score = |(candidate, condition): &(usize, Condition)| {
                (std::cmp::Reverse(gain(*candidate, condition)), condition.to_string().split(' ').count())
            };
            match options
                .into_iter()
                .min_by_key(score)
                .filter(|(candidate, condition)| gain(*candidate, condition) > Some(0))
            {
                Some(best) => clauses.push(best),
                None => return clauses,
            }
        }
    }
}
