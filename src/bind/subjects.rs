//! The subjects of one claim, each with the terms that are said of it.

use std::ops::Range;

use crate::claim::{Aspect, Claim, Demand, Referent, Term, Wanted};
use crate::model::{Kind, Name, Object, Observation, Problem, Shape, Spot};
use crate::support::groups::{distinct, group_by};
use crate::support::words::did_you_mean;
use crate::syntax::{Anchor, Assignment, Form, Source};

/// How to find a subject's objects in any one build.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Declared {
        spot: Spot,
        offset: u32,
        name: Name,
        twin: u32,
    },
    /// A file-scope variable that another file declares.
    Global(Name),
    /// Something assigned to that is no variable, such as `node->next`.
    Expression,
}

#[derive(Clone, Debug)]
pub struct Claimed {
    pub subject: Subject,
    /// As the source spells it.
    pub name: Name,
    pub kind: Kind,
    /// The statement that the claim speaks of, after which a pointer is looked at.
    pub statement: usize,
    pub offset: usize,
    pub demands: Vec<Demand>,
    /// For each `same as NAME` among the demands, the name as written and the variable or function at its root.
    others: Vec<(Name, Subject)>,
}

impl Subject {
    pub fn objects<'a>(&self, observation: &'a Observation) -> Vec<&'a Object> {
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
            Self::Expression => Vec::new(),
        }
    }
}

/// What a statement names in these bytes, in any of the builds.
pub fn declared_by(source: &Source, statement: usize, bytes: Range<u32>, observations: &[Observation]) -> Vec<Claimed> {
    let spot = source.spot(statement);
    let objects = observations.iter().flat_map(|observation| observation.within(&spot, bytes.clone()));
    // The locals of a macro or a statement expression on the right of `=` are not what the statement is about.
    let (code, written) = (&source.code, &source.statements[statement]);
    let has_own_subject = written.declarators.iter().any(|declarator| declarator.certain)
        || written.assignments(code).iter().any(|assignment| !code.is(assignment.left.end - 1, b')'));
    let is_subject = |(offset, object): &(u32, &Object)| {
        let is_spelled = || source.declaration_at(*offset as usize, &object.name).is_some();
        !has_own_subject || object.function.is_none() || object.kind != Kind::Variable || is_spelled()
    };
    let objects = objects.filter(is_subject);
    let claimed = |(offset, name, twin, kind): (u32, &Name, u32, Kind)| {
        let subject = Subject::Declared { spot: spot.clone(), offset, name: name.clone(), twin };
        Claimed {
            subject,
            name: name.clone(),
            kind,
            statement,
            offset: offset as usize,
            demands: Vec::new(),
            others: Vec::new(),
        }
    };
    distinct(objects.map(|(offset, object)| (offset, &object.name, object.twin, object.kind)))
        .into_iter()
        .map(claimed)
        .collect()
}

/// What stands beside a comment, in any of the builds.
pub struct Scene<'a> {
    source: &'a Source,
    observations: &'a [Observation],
    statements: Range<usize>,
    is_shared: bool,
    declared: Vec<Claimed>,
    assigned: Vec<Claimed>,
}

impl<'a> Scene<'a> {
    /// `reach` is the anchor's statements and those to which a bare macro among them may belong.
    pub fn new(source: &'a Source, anchor: &Anchor, reach: Range<usize>, observations: &'a [Observation]) -> Self {
        let (statements, share) = match anchor {
            Anchor::Code { statements, share, .. } => (statements.clone(), share.clone()),
            _ => (0..0, None),
        };
        let mut scene = Self {
            source,
            observations,
            statements: statements.clone(),
            is_shared: false,
            declared: Vec::new(),
            assigned: Vec::new(),
        };
        if let Some(share) = share {
            scene.declared = scene.declared_in(statements.clone(), share.start as u32..share.end as u32);
            scene.is_shared = scene.declared.iter().any(|claimed| claimed.kind != Kind::String);
        }
        if !scene.is_shared {
            scene.declared = scene.declared_in(statements.clone(), 0..u32::MAX);
        }
        if scene.declared.is_empty() {
            scene.declared = scene.declared_in(reach, 0..u32::MAX);
        }
        let assignments = statements.flat_map(|statement| {
            source.statements[statement]
                .assignments(&source.code)
                .into_iter()
                .map(move |assignment| (statement, assignment))
        });
        scene.assigned = assignments.map(|(statement, assignment)| scene.assigned_by(statement, &assignment)).collect();
        // After `p = a; p = b;` only the last one counts.
        if source.statements[scene.statements.clone()].iter().all(|statement| {
            statement.form != Form::Control && source.code.word(statement.tokens.start.saturating_sub(1)) != "else"
        }) {
            scene.assigned = group_by(scene.assigned.drain(..).map(|claimed| (claimed.name.clone(), claimed)))
                .into_iter()
                .filter_map(|(_, mut same)| same.pop())
                .collect();
        }
        scene
    }

    fn declared_in(&self, statements: Range<usize>, bytes: Range<u32>) -> Vec<Claimed> {
        statements.flat_map(|statement| declared_by(self.source, statement, bytes.clone(), self.observations)).collect()
    }

    pub fn declares_variables(&self) -> bool {
        self.declared.iter().any(|claimed| claimed.kind != Kind::String)
    }

    /// The variable that a name means in a statement.
    fn lookup(&self, name: &str, statement: usize) -> Option<Subject> {
        let declared = self.source.visible_declaration(name, statement).map(|mention| Subject::Declared {
            spot: self.source.spot(mention.statement),
            offset: self.source.offset_of(mention.token) as u32,
            name: name.into(),
            twin: 0,
        });
        let exists =
            |subject: &Subject| self.observations.iter().any(|observation| !subject.objects(observation).is_empty());
        declared.into_iter().chain([Subject::Global(name.into())]).find(exists)
    }

    /// `x`, `x.member` and an element of the array `x` all lie where `x` does.
    fn assigned_by(&self, statement: usize, assignment: &Assignment) -> Claimed {
        let (code, left) = (&self.source.code, assignment.left.clone());
        let variable = code.is_identifier(left.start).then(|| self.lookup(code.word(left.start), statement)).flatten();
        let is_array = variable
            .as_ref()
            .is_some_and(|subject| matches!(self.shape_of(subject), Shape::Array | Shape::PointerArray));
        let members =
            if is_array && code.is(left.start + 1, b'[') { code.after(left.start + 1) } else { left.start + 1 };
        let stays_inside = (members..left.end).step_by(2).all(|token| code.is(token, b'.'));
        Claimed {
            subject: variable.filter(|_| stays_inside).unwrap_or(Subject::Expression),
            name: code.spelling(left.clone()).into(),
            kind: Kind::Variable,
            statement,
            offset: self.source.offset_of(left.start),
            demands: Vec::new(),
            others: Vec::new(),
        }
    }

    fn shape_of(&self, subject: &Subject) -> Shape {
        let mut shapes =
            self.observations.iter().flat_map(|observation| subject.objects(observation)).map(|object| object.ty.shape);
        shapes.find(|&shape| shape != Shape::Unknown).unwrap_or_default()
    }

    fn of_kind(&self, kind: Kind) -> Vec<Claimed> {
        self.declared.iter().filter(|claimed| claimed.kind == kind).cloned().collect()
    }

    fn unnamed(&self, claim: &Claim, referent: Referent) -> Vec<Claimed> {
        let (functions, variables, parameters) =
            (self.of_kind(Kind::Function), self.of_kind(Kind::Variable), self.of_kind(Kind::Parameter));
        // A function on one line with its variables, or with a comment for each parameter.
        let is_for_data = claim.terms().any(|term| match term {
            Term::Place(Referent::Object, places) => places.any_of.iter().all(|wanted| {
                wanted.is_standard() && *wanted != Wanted::Section(".text".into()) && *wanted != Wanted::OptimizedOut
            }),
            other => matches!(other, Term::Place(Referent::Pointee, _)),
        });
        let has_data = !variables.is_empty() || !self.assigned.is_empty() || self.is_shared && !parameters.is_empty();
        let is_static = |variable: &Claimed| self.source.statements[variable.statement].specifiers.is_static;
        let names_code = claim.terms().flat_map(Term::sections).any(|name| name == ".text");
        if !(functions.is_empty() || is_for_data && has_data || !names_code && variables.iter().any(is_static)) {
            functions
        } else if referent == Referent::Pointee && !self.assigned.is_empty() {
            // In `char *p; p = f();` the pointer has its value after the assignment.
            let declared = variables
                .into_iter()
                .filter(|variable| self.assigned.iter().all(|assigned| assigned.name != variable.name));
            declared
                .filter(|variable| self.source.statements[variable.statement].form != Form::Control)
                .chain(self.assigned.clone())
                .collect()
        } else {
            [
                variables,
                parameters.into_iter().filter(|_| functions.is_empty() || self.is_shared).collect(),
                self.assigned.clone(),
            ]
            .into_iter()
            .find(|list| !list.is_empty())
            .unwrap_or_default()
        }
    }

    fn named(&self, name: &Name, referent: Referent) -> Result<Vec<Claimed>, Problem> {
        let namesakes =
            |list: &[Claimed]| list.iter().filter(|claimed| claimed.name == *name).cloned().collect::<Vec<_>>();
        let whole = || if self.is_shared { self.declared_in(self.statements.clone(), 0..u32::MAX) } else { Vec::new() };
        let mut lists = [namesakes(&self.declared), namesakes(&self.assigned)];
        if referent == Referent::Pointee {
            lists.reverse();
        }
        // Beside a declaration, a name from elsewhere is far more likely a slip than meant.
        let in_scope = || {
            let statement = self.statements.clone().last()?;
            let written = &self.source.statements[statement];
            let is_argument = written.declarators.is_empty()
                && written.tokens.clone().any(|token| self.source.code.word(token) == name);
            if self.declares_variables() && !is_argument {
                return None;
            }
            let offset = self.source.offset_of(self.source.statements[statement].tokens.start);
            Some(vec![Claimed {
                subject: self.lookup(name, statement)?,
                name: name.clone(),
                kind: Kind::Variable,
                statement,
                offset,
                demands: Vec::new(),
                others: Vec::new(),
            }])
        };
        let found = lists.into_iter().chain(std::iter::once_with(|| namesakes(&whole()))).find(|list| !list.is_empty());
        found.or_else(in_scope).ok_or_else(|| {
            let known = self.declared.iter().chain(&self.assigned).filter(|claimed| claimed.kind != Kind::String);
            Problem::new(format!("the claim names `{name}`, which is not declared here")).help(did_you_mean(
                name,
                &distinct(known.map(|claimed| claimed.name.as_str())),
                "names",
            ))
        })
    }

    /// All the literals, or those between a name and the next one.
    fn strings(&self, name: Option<&Name>) -> Result<Vec<Claimed>, Problem> {
        let mut strings = self.of_kind(Kind::String);
        if let Some(name) = name {
            let start = self.named(name, Referent::String)?[0].offset;
            let end = self
                .declared
                .iter()
                .chain(&self.assigned)
                .filter(|other| other.kind != Kind::String)
                .map(|other| other.offset)
                .filter(|&offset| offset > start)
                .min();
            strings.retain(|string| (start..end.unwrap_or(usize::MAX)).contains(&string.offset));
        }
        match strings.is_empty() {
            true => Err(Problem::new("the claim says `string`, but there is no string literal here").help(
                "one inside a macro's definition does not count; for what a pointer points at, write `-> .rodata`",
            )),
            false => Ok(strings),
        }
    }

    pub fn subjects(&self, claim: &Claim) -> Result<Vec<Claimed>, Problem> {
        let mut pairs = Vec::new();
        for demand in claim.demands() {
            let referent = demand.aspect.referent();
            let subjects = match (&demand.name, referent) {
                (name, Referent::String) => self.strings(name.as_ref())?,
                (Some(name), _) => self.named(name, referent)?,
                (None, _) => self.unnamed(claim, referent),
            };
            if subjects.is_empty() {
                let help = match self.statements.clone().any(|statement| !self.source.literals(statement).is_empty()) {
                    true => "for a literal, write `.rodata string`",
                    false => {
                        "a claim trails a declaration, an assignment or a function header, or stands on the line above one"
                    }
                };
                return Err(Problem::new("the claim has no subject").help(help));
            }
            pairs.extend(subjects.into_iter().map(|claimed| {
                ((claimed.subject.clone(), claimed.name.clone(), claimed.statement), (claimed, demand.clone()))
            }));
        }
        let gather = |(_, pairs): (_, Vec<(Claimed, Demand)>)| {
            let claimed =
                Claimed { demands: pairs.iter().map(|(_, demand)| demand.clone()).collect(), ..pairs[0].0.clone() };
            self.validate(&claimed).map(|()| claimed)
        };
        group_by(pairs).into_iter().map(gather).collect()
    }

    fn validate(&self, claimed: &Claimed) -> Result<(), Problem> {
        let is_whole_variable = !claimed.name.contains(['.', '[']);
        let is_no_pointer = || {
            claimed.kind == Kind::Function
                || is_whole_variable
                    && matches!(self.shape_of(&claimed.subject), Shape::Scalar | Shape::Array | Shape::Record)
        };
        if claimed.asks(Aspect::Place(Referent::Pointee)) && is_no_pointer() {
            return Err(claimed.not_a_pointer());
        }
        let is_ambiguous = |pair: &&[Demand]| {
            pair[0].clause == pair[1].clause
                && pair[0].aspect.referent() == Referent::Pointee
                && matches!(pair[1].aspect, Aspect::Region | Aspect::Load | Aspect::Startup)
        };
        if let Some(pair) = claimed.demands.windows(2).find(is_ambiguous) {
            let message = format!("`{}` would be about the pointer itself, not about what it points at", pair[1].term);
            return Err(Problem::new(message).help("write it before the `->`, or on the variable that is pointed at"));
        }
        let positives: Vec<&Demand> = claimed.demands.iter().filter(|demand| !demand.term.is_negated()).collect();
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
                    earlier.term, later.term, claimed.name
                ))
                .help(help));
            }
        }
        Ok(())
    }
}

impl Claimed {
    /// The variable or function at the root of `name`, if one of the demands is `same as name`.
    pub fn other(&self, name: &str) -> Option<&Subject> {
        self.others.iter().find(|(written, _)| written == name).map(|(_, subject)| subject)
    }

    pub fn asks(&self, aspect: Aspect) -> bool {
        self.demands.iter().any(|demand| demand.aspect == aspect)
    }

    pub fn not_a_pointer(&self) -> Problem {
        Problem::new(format!("`{}` is not a pointer", self.name))
            .help("`->` and `heap` say what a pointer points at; with several names, say which one: `p: heap`")
    }
}
