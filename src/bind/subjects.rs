//! What a claim can be about, and how to find that in a build.

use std::ops::Range;
use std::sync::Arc;

use crate::claim::{Aspect, Demand, Referent, Term};
use crate::model::{Kind, Name, Object, Observation, Problem, Spot};
use crate::support::groups::distinct;
use crate::syntax::Source;

/// How to find a subject's objects in any one build.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// What a statement declares or holds.
    Declared {
        spot: Spot,
        /// The byte at which the statement names it.
        offset: u32,
        name: Name,
        /// Tells apart the namesakes that one macro call declares.
        twin: u32,
    },
    /// A file-scope variable that another file declares.
    Global(Name),
    /// A function that another file defines.
    Function(Name),
    /// Something assigned to that is no variable, such as `node->next`.
    Expression,
}

/// A subject, with all that one claim says of it.
#[derive(Clone, Debug)]
pub struct Claimed {
    pub subject: Subject,
    /// As it is spelled. For a member or an element, such as `cfg.buffer`, `subject` is the whole variable.
    pub name: Name,
    pub kind: Kind,
    /// The statement that the claim speaks of, after which a pointer is looked at.
    pub statement: usize,
    /// The byte at which that statement names it.
    pub offset: usize,
    pub demands: Arc<[Demand]>,
    /// For each `same as NAME` among the demands, the name as written and the variable or function at its root.
    pub(super) others: Vec<(Name, Subject)>,
}

pub type Objects<'a> = smallvec::SmallVec<[&'a Object; 2]>;

impl Subject {
    /// More than one where a header leaves a copy in each unit.
    pub fn objects<'a>(&self, observation: &'a Observation) -> Objects<'a> {
        match self {
            Self::Declared { spot, offset, name, twin } => {
                let there = observation.within(spot, *offset..offset + 1).map(|(_, object)| object);
                there.filter(|object| object.name == *name && object.twin == *twin).collect()
            }
            Self::Global(name) => observation
                .objects
                .iter()
                .filter(|object| object.function.is_none() && object.is_variable() && object.name == *name)
                .collect(),
            Self::Function(name) => {
                let is_it = |object: &&Object| object.kind == Kind::Function && object.name == *name;
                let (external, others): (Objects, Objects) =
                    observation.objects.iter().filter(is_it).partition(|object| object.is_external);
                if external.is_empty() { others } else { external }
            }
            Self::Expression => Objects::new(),
        }
    }
}

/// What a statement declares or holds in these bytes, in any of the builds.
pub fn declared_by(source: &Source, statement: usize, bytes: Range<u32>, observations: &[Observation]) -> Vec<Claimed> {
    // The locals of a macro or a statement expression on the right of `=` are not what the statement is about.
    let (code, written) = (&source.code, &source.statements[statement]);
    let has_own_subject = written.declarators.iter().any(|declarator| declarator.certain)
        || written.assignments(code).iter().any(|assignment| !code.is(assignment.left.end - 1, b')'));
    bound_to(source, statement, bytes, observations, |offset, object| {
        let is_local = object.function.is_some() && object.kind == Kind::Variable;
        !is_local || !has_own_subject || source.declaration_at(offset, &object.name).is_some()
    })
}

/// The objects that any build ties to these bytes of a statement, and that `keep` accepts at their offset.
pub(super) fn bound_to(
    source: &Source,
    statement: usize,
    bytes: Range<u32>,
    observations: &[Observation],
    keep: impl Fn(usize, &Object) -> bool,
) -> Vec<Claimed> {
    let spot = source.spot(statement);
    let objects = observations.iter().flat_map(|observation| observation.within(&spot, bytes.clone()));
    let kept = objects.filter(|(offset, object)| keep(*offset as usize, object));
    let found = distinct(kept.map(|(offset, object)| (offset, &object.name, object.twin, object.kind)));
    let claimed = |&(offset, name, twin, kind): &(u32, &Name, u32, Kind)| {
        let subject = Subject::Declared { spot: spot.clone(), offset, name: name.clone(), twin };
        Claimed::new(subject, name.clone(), kind, statement, offset as usize)
    };
    found.iter().map(claimed).collect()
}

impl Claimed {
    pub(super) fn new(subject: Subject, name: impl Into<Name>, kind: Kind, statement: usize, offset: usize) -> Self {
        Self { subject, name: name.into(), kind, statement, offset, demands: Arc::default(), others: Vec::new() }
    }

    /// The variable or function at the root of `name`, if one of the demands is `same as name`.
    pub fn other(&self, name: &str) -> Option<&Subject> {
        self.others.iter().find(|(written, _)| written == name).map(|(_, subject)| subject)
    }

    /// Whether any demand is about this aspect.
    pub fn asks(&self, aspect: Aspect) -> bool {
        self.demands.iter().any(|demand| demand.aspect == aspect)
    }

    /// The error for `->` on something else than a pointer.
    pub fn not_a_pointer(&self) -> Problem {
        Problem::new(format!("`{}` is not a pointer", self.name))
            .help("`->` and `heap` say what a pointer points at; with several names, say which one: `p: heap`")
    }

    /// Refuses demands that contradict each other, or that do not say what they seem to.
    pub(super) fn check_demands(&self) -> Result<(), Problem> {
        let is_ambiguous = |pair: &&[Demand]| {
            pair[0].clause == pair[1].clause
                && pair[0].aspect.referent() == Referent::Pointee
                && matches!(pair[1].aspect, Aspect::Load | Aspect::Startup | Aspect::Address | Aspect::Alignment)
        };
        if let Some(pair) = self.demands.windows(2).find(is_ambiguous) {
            let message = format!("`{}` would be about the pointer itself, not about what it points at", pair[1].term);
            return Err(Problem::new(message).help("write it before the `->`, or on the variable that is pointed at"));
        }
        let positives: Vec<&Demand> = self.demands.iter().filter(|demand| !demand.term.adds_up()).collect();
        for (index, later) in positives.iter().enumerate() {
            let clashes = |earlier: &&&Demand| {
                earlier.aspect == later.aspect && (later.condition.is_always() || earlier.clause == later.clause)
            };
            if let Some(earlier) = positives[..index].iter().find(clashes) {
                let help = match (earlier.condition.is_always() || earlier.clause == later.clause, &later.term) {
                    (false, _) => "put the general clause first, and those with conditions after it".into(),
                    (true, Term::Place(..)) => format!(
                        "write `{} or {}`, or give the second a condition such as `on arm`",
                        earlier.term.value(),
                        later.term.value()
                    ),
                    (true, _) => "give the second a condition such as `on arm`".to_owned(),
                };
                return Err(Problem::new(format!(
                    "the claim says both `{}` and `{}` of `{}`",
                    earlier.term, later.term, self.name
                ))
                .help(help));
            }
        }
        Ok(())
    }
}
