//! What stands beside a comment, and which of that each term of a claim is about.

use std::ops::Range;

use super::subjects::{Claimed, Subject, bound_to, declared_by};
use crate::claim::{Claim, Demand, Referent, SharedClaim, Term, Wanted, root_of};
use crate::model::{Kind, Name, Observation, Problem, Shape};
use crate::support::groups::{distinct, group_by};
use crate::support::words::did_you_mean;
use crate::syntax::{Anchor, Form, Mark, Mention, Source};

const ALL_BYTES: Range<usize> = 0..u32::MAX as usize;

/// What stands beside a comment, in any of the builds.
pub struct Scene<'a> {
    source: &'a Source,
    anchor: &'a Anchor,
    observations: &'a [Observation],
    /// `declared` is only the comment's share of its statements.
    is_shared: bool,
    /// Variables, functions and string literals.
    declared: Vec<Claimed>,
    /// The left sides of assignments.
    assigned: Vec<Claimed>,
}

impl<'a> Scene<'a> {
    pub fn new(source: &'a Source, mark: &'a Mark, observations: &'a [Observation]) -> Self {
        let anchor = &mark.anchor;
        let mut scene =
            Self { source, anchor, observations, is_shared: false, declared: Vec::new(), assigned: Vec::new() };
        match anchor {
            Anchor::Code { statements, share, .. } => {
                if let Some(share) = share {
                    scene.declared = scene.declared_in(statements.clone(), share);
                    scene.is_shared = scene.declares_variables();
                }
                if !scene.is_shared {
                    scene.declared = scene.declared_in(statements.clone(), &ALL_BYTES);
                }
                if scene.declared.is_empty() {
                    scene.declared = scene.declared_in(mark.statements(source), &ALL_BYTES);
                }
                scene.assigned = scene.assigned_in(&ALL_BYTES);
            }
            Anchor::Expression { share, .. } => {
                scene.declared = scene.declared_in(anchor.statements(), share);
                scene.declared.retain(|claimed| claimed.kind == Kind::String);
                scene.assigned = scene.assigned_in(share);
            }
            Anchor::InnerDeclaration { statement, names } => {
                scene.declared = bound_to(source, *statement, 0..u32::MAX, observations, |offset, object| {
                    let is_it = |&token: &usize| {
                        source.code.word(token) == object.name
                            && source.line_of(source.offset_of(token)) == source.line_of(offset)
                    };
                    let is_outer = source.declaration_at(offset, &object.name).is_some();
                    object.kind == Kind::Variable && !is_outer && names.iter().any(is_it)
                });
            }
            Anchor::Aside(_) | Anchor::AbovePreprocessorLine | Anchor::Nothing => {}
        }
        scene
    }

    fn declared_in(&self, statements: Range<usize>, bytes: &Range<usize>) -> Vec<Claimed> {
        let bytes = bytes.start as u32..bytes.end as u32;
        let each = statements.map(|statement| declared_by(self.source, statement, bytes.clone(), self.observations));
        let all = each.reduce(|mut all, more| {
            all.extend(more);
            all
        });
        all.unwrap_or_default()
    }

    /// The left sides of the assignments that end in these bytes. `p++` counts as one.
    fn assigned_in(&self, bytes: &Range<usize>) -> Vec<Claimed> {
        let code = &self.source.code;
        let mut assigned = Vec::new();
        let mut has_alternatives = false;
        for index in self.anchor.statements() {
            let statement = &self.source.statements[index];
            for assignment in statement.assignments(code) {
                if bytes.contains(&self.source.offset_of(assignment.whole.end - 1)) {
                    assigned.push(self.left_side(index, assignment.left));
                }
            }
            assigned.extend(
                statement.stepped(code).filter(|_| *bytes == ALL_BYTES).map(|left| self.left_side(index, left)),
            );
            has_alternatives |=
                statement.form == Form::Control || code.word(statement.tokens.start.saturating_sub(1)) == "else";
        }
        if has_alternatives || assigned.len() < 2 {
            return assigned;
        }
        // After `p = a; p = b;` only the last one counts.
        let by_name = group_by(assigned.into_iter().map(|claimed| (claimed.name.clone(), claimed)));
        by_name.into_iter().filter_map(|(_, mut same)| same.pop()).collect()
    }

    /// `x`, `x.member` and an element of the array `x` all lie where `x` does.
    fn left_side(&self, statement: usize, left: Range<usize>) -> Claimed {
        let code = &self.source.code;
        let variable =
            if code.is_identifier(left.start) { self.variable(code.word(left.start), statement) } else { None };
        let is_array = variable
            .as_ref()
            .is_some_and(|subject| matches!(self.shape_of(subject), Shape::Array | Shape::PointerArray));
        let members =
            if is_array && code.is(left.start + 1, b'[') { code.after(left.start + 1) } else { left.start + 1 };
        let stays_inside = (members..left.end).step_by(2).all(|token| code.is(token, b'.'));
        let subject = variable.filter(|_| stays_inside).unwrap_or(Subject::Expression);
        Claimed::new(subject, code.spelling(left.clone()), Kind::Variable, statement, self.source.offset_of(left.start))
    }

    fn declares_variables(&self) -> bool {
        self.declared.iter().any(|claimed| claimed.kind != Kind::String)
    }

    /// Whether no build has anything for the declaration beside the comment.
    pub fn lacks_declared(&self) -> bool {
        matches!(self.anchor, Anchor::Code { .. }) && !self.declares_variables() && !self.is_prototype()
    }

    /// Whether it looks like declarations of functions, and no build shows a variable there.
    pub fn is_prototype(&self) -> bool {
        let Anchor::Code { statements, .. } = self.anchor else { return false };
        !self.declares_variables()
            && self.source.statements[statements.clone()].iter().all(|statement| statement.is_prototype())
    }

    fn declared_at(&self, mention: Mention, name: &str) -> Subject {
        let offset = self.source.offset_of(mention.token) as u32;
        Subject::Declared { spot: self.source.spot(mention.statement), offset, name: name.into(), twin: 0 }
    }

    fn exists(&self, subject: &Subject) -> bool {
        self.observations.iter().any(|observation| !subject.objects(observation).is_empty())
    }

    /// The variable that a name means in a statement.
    fn variable(&self, name: &str, statement: usize) -> Option<Subject> {
        let declared = self.source.visible_declaration(name, statement).map(|mention| self.declared_at(mention, name));
        declared.into_iter().chain([Subject::Global(name.into())]).find(|subject| self.exists(subject))
    }

    /// What this file defines under a name outside any function, or else `elsewhere`.
    fn defined(&self, name: &str, elsewhere: Subject) -> Option<Subject> {
        let here = self.source.linked_declarations_of(name).iter().map(|&mention| self.declared_at(mention, name));
        here.chain([elsewhere]).find(|subject| self.exists(subject))
    }

    fn shape_of(&self, subject: &Subject) -> Shape {
        let objects = self.observations.iter().flat_map(|observation| subject.objects(observation));
        objects.map(|object| object.ty.shape).find(|&shape| shape != Shape::Unknown).unwrap_or_default()
    }

    fn of_kind(&self, kind: Kind) -> Vec<Claimed> {
        let all = || self.declared.iter().filter(|claimed| claimed.kind == kind);
        let mut found = Vec::with_capacity(all().count());
        found.extend(all().cloned());
        found
    }

    /// The subjects of a claim here, each with its demands.
    pub fn subjects(&self, claim: &SharedClaim) -> Result<Vec<Claimed>, Problem> {
        let demands = claim.demands();
        let mut subjects = match &demands[..] {
            [only] => self.subjects_of(claim, only)?,
            _ => Vec::new(),
        };
        if let [only] = &mut subjects[..] {
            only.demands = demands.clone();
        } else {
            subjects = self.share_out(claim)?;
        }
        for claimed in &mut subjects {
            self.check_type(claimed)?;
            claimed.check_demands()?;
            for name in claimed.demands.iter().filter_map(|demand| demand.term.other()) {
                claimed.others.push((name.clone(), self.other(name, claimed.statement)?));
            }
        }
        Ok(subjects)
    }

    /// Gives each demand to its subjects.
    fn share_out(&self, claim: &SharedClaim) -> Result<Vec<Claimed>, Problem> {
        let (demands, mut pairs) = (claim.demands(), Vec::new());
        for (index, demand) in demands.iter().enumerate() {
            for claimed in self.subjects_of(claim, demand)? {
                pairs.push(((claimed.subject.clone(), claimed.name.clone(), claimed.statement), (claimed, index)));
            }
        }
        let groups = group_by(pairs);
        // A large image has a great many claims, so no list gets room to spare, or is copied without need.
        let mut subjects = Vec::with_capacity(groups.len());
        for (_, mut pairs) in groups {
            let own = pairs.iter().map(|(_, index)| *index);
            let has_all = own.clone().eq(0..demands.len());
            let demands = if has_all { demands.clone() } else { own.map(|index| demands[index].clone()).collect() };
            subjects.push(Claimed { demands, ..pairs.swap_remove(0).0 });
        }
        Ok(subjects)
    }

    fn subjects_of(&self, claim: &Claim, demand: &Demand) -> Result<Vec<Claimed>, Problem> {
        let referent = demand.aspect.referent();
        match self.anchor {
            Anchor::Expression { member: Some(member), .. }
                if demand.name.is_none() && referent != Referent::String =>
            {
                let help = format!("put it on the declaration's first or last line, as `{member}: {}`", demand.term);
                return Err(Problem::new("a claim inside an initialiser has no subject").help(help));
            }
            Anchor::InnerDeclaration { .. } if referent != Referent::Object || self.declared.is_empty() => {
                let problem =
                    Problem::new("inside a statement expression, only a declared variable's own place can be checked");
                return Err(problem.help("put the claim after the whole statement"));
            }
            _ => {}
        }
        let subjects = match (&demand.name, referent) {
            (name, Referent::String) => self.strings(name.as_ref())?,
            (name, _) if self.is_prototype() => self.definitions(name.as_ref())?,
            (Some(name), _) => self.named(name, referent)?,
            (None, _) => self.unnamed(claim, referent),
        };
        if subjects.is_empty() { Err(self.no_subject()) } else { Ok(subjects) }
    }

    /// The variable or function at the root of the name in `same as name`.
    fn other(&self, name: &str, statement: usize) -> Result<Subject, Problem> {
        let root = root_of(name.trim_start_matches('*'));
        // The locals of a statement expression are not among the file's declarations, and could hide this name.
        if matches!(self.anchor, Anchor::InnerDeclaration { .. }) {
            let problem = Problem::new("`same as` cannot be checked inside a statement expression");
            return Err(problem.help("put the claim after the whole statement"));
        }
        let visible = self.source.visible_declaration(root, statement).map(|mention| self.declared_at(mention, root));
        let subject = visible
            .filter(|subject| self.exists(subject))
            .or_else(|| self.defined(root, Subject::Global(root.into())))
            .or_else(|| self.defined(root, Subject::Function(root.into())));
        subject.ok_or_else(|| {
            Problem::new(format!("the claim says `same as {name}`, but there is no `{root}` here"))
                .help("name a variable that is in scope, or a variable or function of the program")
        })
    }

    fn no_subject(&self) -> Problem {
        let has_literal = || self.anchor.statements().any(|statement| !self.source.literals(statement).is_empty());
        Problem::new("the claim has no subject").help(match self.anchor {
            Anchor::AbovePreprocessorLine => {
                "a preprocessor line stands between it and the code; put it on the declaration"
            }
            Anchor::Expression { .. } => "it stands in the middle of a statement; put it on the first or the last line",
            _ if has_literal() => "for a literal, write `.rodata string`",
            _ => "a claim trails a declaration, an assignment or a function header, or stands on the line above one",
        })
    }

    /// The definitions of the functions that a prototype declares, or of the one with this name.
    fn definitions(&self, wanted: Option<&Name>) -> Result<Vec<Claimed>, Problem> {
        let mut functions = Vec::new();
        for statement in self.anchor.statements() {
            let names = self.source.statements[statement].declarators.iter().map(|declarator| declarator.name);
            functions
                .extend(names.map(|token| (statement, self.source.code.word(token), self.source.offset_of(token))));
        }
        if let Some(wanted) = wanted {
            let names: Vec<&str> = functions.iter().map(|(_, name, _)| *name).collect();
            functions.retain(|(_, name, _)| wanted == name);
            if functions.is_empty() {
                return Err(not_declared(wanted, &names));
            }
        } else if let Anchor::Code { share: Some(share), .. } = self.anchor
            && functions.iter().any(|(.., offset)| share.contains(offset))
        {
            functions.retain(|(.., offset)| share.contains(offset));
        }
        let mut definitions = Vec::new();
        for (statement, name, offset) in functions {
            let Some(subject) = self.defined(name, Subject::Function(name.into())) else {
                let problem =
                    Problem::new(format!("the build has no definition of `{name}`, and no variable is declared here"));
                return Err(
                    problem.help("on a prototype, a claim is about the definition; link in the file that has it")
                );
            };
            definitions.push(Claimed::new(subject, name, Kind::Function, statement, offset));
        }
        Ok(definitions)
    }

    /// The subjects of a term that follows no `NAME:`.
    fn unnamed(&self, claim: &Claim, referent: Referent) -> Vec<Claimed> {
        let (functions, variables) = (self.of_kind(Kind::Function), self.of_kind(Kind::Variable));
        let parameters =
            if functions.is_empty() || self.is_shared { self.of_kind(Kind::Parameter) } else { Vec::new() };
        // A function may share its line with its variables, or have a comment for each parameter.
        let has_data = !variables.is_empty() || !self.assigned.is_empty() || !parameters.is_empty();
        let has_static =
            variables.iter().any(|variable| self.source.statements[variable.statement].specifiers.is_static);
        let names_code = || claim.terms().flat_map(Term::sections).any(|name| name == ".text");
        let is_about_data = || has_data && claim.terms().any(suits_only_data) || has_static && !names_code();
        if !functions.is_empty() && !is_about_data() {
            return functions;
        }
        if referent == Referent::Pointee && !self.assigned.is_empty() {
            // In `char *p; p = f();` the pointer has its value after the assignment.
            let declared = variables.into_iter().filter(|variable| {
                self.assigned.iter().all(|assigned| assigned.name != variable.name)
                    && self.source.statements[variable.statement].form != Form::Control
            });
            return declared.chain(self.assigned.clone()).collect();
        }
        [variables, parameters, self.assigned.clone()].into_iter().find(|list| !list.is_empty()).unwrap_or_default()
    }

    /// The subjects of a term that follows `name:`, which may be a member or an element.
    fn named(&self, name: &Name, referent: Referent) -> Result<Vec<Claimed>, Problem> {
        let root = root_of(name);
        let mut assigned = self.assigned.clone();
        assigned.retain(|claimed| claimed.name == *name);
        let mut declared = match self.is_shared && self.declared.iter().all(|claimed| claimed.name != root) {
            true => self.declared_in(self.anchor.statements(), &ALL_BYTES),
            false => self.declared.clone(),
        };
        declared.retain(|claimed| claimed.name == root && claimed.kind != Kind::String);
        // A pointer has its value after the assignment, and not yet at its declaration.
        if !assigned.is_empty() && (declared.is_empty() || referent == Referent::Pointee) {
            return Ok(assigned);
        }
        if declared.is_empty() {
            declared.extend(self.in_scope(root));
        }
        if declared.is_empty() {
            let known = self.declared.iter().chain(&self.assigned).filter(|claimed| claimed.kind != Kind::String);
            return Err(not_declared(root, &distinct(known.map(|claimed| claimed.name.as_str()))));
        }
        Ok(declared.into_iter().map(|claimed| Claimed { name: name.clone(), ..claimed }).collect())
    }

    /// A variable that is declared elsewhere. Beside a declaration that does not use it, that is more likely a slip.
    fn in_scope(&self, name: &str) -> Option<Claimed> {
        // In `if (get(&p)) return 1;` the pointer is looked at after the condition, as the `return` may never run.
        let is_bystander =
            |&index: &usize| self.source.statements[index].form == Form::Jump && !self.source.mentions(index, name);
        let statement =
            self.anchor.statements().rfind(|index| !is_bystander(index)).or(self.anchor.statements().last())?;
        let (code, written) = (&self.source.code, &self.source.statements[statement]);
        let is_use =
            |token: usize| code.word(token) == name && !matches!(code.word(token.saturating_sub(1)), "." | "->");
        let is_used = written.tokens.clone().any(is_use);
        // In the middle of a statement, it is not plain when a pointer is meant to be read.
        let is_inside = matches!(self.anchor, Anchor::InnerDeclaration { .. })
            || matches!(self.anchor, Anchor::Expression { .. }) && !is_used;
        if is_inside || self.declares_variables() && !is_used && written.form != Form::Control {
            return None;
        }
        let function = || self.defined(name, Subject::Function(name.into())).filter(|_| is_used);
        let subject = self.variable(name, statement).or_else(function)?;
        let mut objects = self.observations.iter().flat_map(|observation| subject.objects(observation));
        let kind = if objects.any(|object| object.kind == Kind::Function) { Kind::Function } else { Kind::Variable };
        Some(Claimed::new(subject, name, kind, statement, self.source.offset_of(written.tokens.start)))
    }

    /// All the literals, or those that give a value to `name`.
    fn strings(&self, name: Option<&Name>) -> Result<Vec<Claimed>, Problem> {
        let mut strings = self.of_kind(Kind::String);
        if let Some(name) = name {
            if self.is_shared {
                strings = self.declared_in(self.anchor.statements(), &ALL_BYTES);
            }
            let bytes = self.value_of(name)?;
            strings.retain(|string| string.kind == Kind::String && bytes.contains(&string.offset));
        }
        if strings.is_empty() {
            let help =
                "one inside a macro's definition does not count; for what a pointer points at, write `-> .rodata`";
            return Err(Problem::new("the claim says `string`, but there is no string literal here").help(help));
        }
        Ok(strings)
    }

    /// The bytes from a name to the next one; for a member, those of its value in the initialiser.
    fn value_of(&self, name: &Name) -> Result<Range<usize>, Problem> {
        let named = self.named(name, Referent::String)?.swap_remove(0);
        let (root, part) = name.split_at(root_of(name).len());
        if !part.is_empty() && self.assigned.iter().all(|assigned| assigned.name != *name) {
            let declaration = self.source.declaration_at(named.offset, root);
            let bytes =
                declaration.and_then(|mention| self.source.value_of_part(self.source.declarator(mention), part));
            let problem = Problem::new(format!("cannot tell which literals are the value of `{name}`"));
            return bytes
                .ok_or(problem.help(format!("use designators, as in `.name = \"x\"`, or write `{name}: -> .rodata`")));
        }
        let whole = self.declared_in(self.anchor.statements(), &ALL_BYTES);
        let names = whole.iter().chain(&self.assigned).filter(|other| other.kind != Kind::String);
        let next = names.map(|other| other.offset).filter(|&offset| offset > named.offset).min();
        Ok(named.offset..next.unwrap_or(usize::MAX))
    }

    /// Refuses `->` on what is no pointer, and a member or an element of what has none.
    fn check_type(&self, claimed: &Claimed) -> Result<(), Problem> {
        let root = root_of(&claimed.name);
        let is_whole = root == claimed.name;
        let on_pointee = claimed.demands.iter().find(|demand| demand.aspect.referent() == Referent::Pointee);
        if claimed.kind == Kind::String || is_whole && on_pointee.is_none() {
            return Ok(());
        }
        let shape = self.shape_of(&claimed.subject);
        if !is_whole && (claimed.kind == Kind::Function || matches!(shape, Shape::Scalar | Shape::Pointer)) {
            let problem =
                Problem::new(format!("`{}` is no part of `{root}`, which is no struct or array", claimed.name));
            return Err(problem.help(format!("for what a pointer points at, write `{root}: -> .bss`")));
        }
        let is_no_pointer =
            claimed.kind == Kind::Function || is_whole && matches!(shape, Shape::Scalar | Shape::Array | Shape::Record);
        match on_pointee {
            Some(demand) if is_whole && shape == Shape::Record => {
                Err(claimed.not_a_pointer().help(format!("name the member, as in `{root}.member: {}`", demand.term)))
            }
            Some(_) if is_no_pointer => Err(claimed.not_a_pointer()),
            _ => Ok(()),
        }
    }
}

/// Whether a term could not be true of a function.
fn suits_only_data(term: &Term) -> bool {
    let is_for_data = |wanted: &Wanted| {
        wanted.is_standard() && *wanted != Wanted::Section(".text".into()) && *wanted != Wanted::OptimizedOut
    };
    match term {
        Term::Place(Referent::Object, places) => places.any_of.iter().all(is_for_data),
        other => matches!(other, Term::Place(Referent::Pointee, _) | Term::Same { of: Referent::Pointee, .. }),
    }
}

fn not_declared(name: &str, declared: &[&str]) -> Problem {
    Problem::new(format!("the claim names `{name}`, which is not declared here"))
        .help(did_you_mean(name, declared, "names"))
}
