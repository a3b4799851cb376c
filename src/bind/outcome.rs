//! What becomes of one comment. [`Reader::outcome`] has no way to drop one.

use std::fmt;

use super::names::Names;
use super::scene::Scene;
use super::{Claimed, Known};
use crate::claim::{Claim, Comment, Directive, Hint, Referent, SharedClaim, Term, is_unmistakable};
use crate::model::{Name, Observation, Problem};
use crate::syntax::{Anchor, Aside, Mark, Source, is_cpp};

/// The end of a comment that is a claim or mentions a place.
pub enum Outcome {
    Checked(Vec<Claimed>),
    Error(Box<Problem>),
    Unread(Reason),
    /// Its `#if` branch was not compiled, which shows in this way.
    NotBuilt(&'static str),
    /// Its whole file has no build, which is reported for the file.
    WithoutBuild,
    /// It is obeyed when its example is built.
    Directive,
}

/// Why a comment is unread.
pub enum Reason {
    Text(Hint),
    Mentions(Name),
    UnknownRegion(Name),
    Aside(Aside),
    Prototype,
    /// A lone place inside a statement, such as `/* .data */` on a line of a table.
    Label,
    Unparsed,
    Continuation,
    AbovePreprocessorLine,
    ProseWithoutSubject,
    BranchUnknown,
    NoRecord,
    Cpp,
}

/// Whether the code around a comment reached the compiler.
#[derive(PartialEq)]
enum Compiled {
    Yes,
    No(&'static str),
    /// The user's image does not show it.
    Unknown,
}

/// Reads comments against the builds of one example, or against the user's image.
pub struct Reader<'a> {
    observations: &'a [Observation],
    names: Names<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(observations: &'a [Observation], known: &'a Known) -> Self {
        Self { observations, names: Names::new(observations, known) }
    }

    /// Whether a comment is a claim or mentions a place. For `in RAM` and `in ms`, only the build can tell.
    pub fn counts(&self, mark: &Mark) -> bool {
        match &mark.meaning {
            Comment::Ordinary => false,
            Comment::MayMention(names) => names.iter().any(|name| self.names.has(name)),
            Comment::IfRegion(claim) if self.names.has_region_of(claim) => true,
            // A member's `in RPM` is a unit.
            Comment::IfRegion(claim) => {
                !matches!(mark.anchor, Anchor::Aside(_)) && self.names.likely_region(claim).is_some()
            }
            Comment::Unread(_) | Comment::Claim { .. } | Comment::Directive(_) | Comment::Invalid { .. } => true,
        }
    }

    /// Whether this is the user's image, and nothing says what its regions are.
    pub fn lacks_map(&self) -> bool {
        self.is_given() && self.names.regions.is_empty()
    }

    fn is_given(&self) -> bool {
        self.observations.iter().any(|build| build.cell.is_none())
    }

    /// What becomes of a comment that [counts](Self::counts).
    pub fn outcome(&self, source: &Source, mark: &Mark) -> Outcome {
        let is_under_if_0 = mark.branch(source).is_some_and(|branch| source.branches[branch].never);
        let compiled = if is_under_if_0 { Compiled::No("it lies under `#if 0`") } else { self.compiled(source, mark) };
        let misplaced = misplaced(source, mark);
        match (&mark.meaning, compiled) {
            (Comment::Directive(Directive::Run(..)), Compiled::No(how)) if is_under_if_0 => Outcome::NotBuilt(how),
            (Comment::Directive(_), _) => Outcome::Directive,
            // A slip is worth telling whichever branch this run takes.
            (Comment::Invalid { error, .. }, _) if !is_under_if_0 && misplaced.is_none() => Outcome::Error(
                Problem::new(format!("cannot read this claim: {}", error.message)).help(&error.help).into(),
            ),
            (Comment::Unread(hint), _) => Outcome::Unread(Reason::Text(*hint)),
            (Comment::Ordinary, _) => Outcome::Unread(Reason::Unparsed),
            (Comment::MayMention(names), _) => {
                let name = names.iter().find(|name| self.names.has(name)).unwrap_or(&names[0]);
                Outcome::Unread(Reason::Mentions(name.clone()))
            }
            (_, Compiled::No(how)) => Outcome::NotBuilt(how),
            (Comment::Invalid { .. }, _) => Outcome::Unread(misplaced.unwrap_or(Reason::Unparsed)),
            (Comment::IfRegion(claim), _) if !self.names.has_region_of(claim) => {
                match self.names.likely_region(claim) {
                    Some(name) if !self.observations.is_empty() => Outcome::Unread(Reason::UnknownRegion(name.clone())),
                    _ => Outcome::WithoutBuild,
                }
            }
            (Comment::Claim { claim, .. } | Comment::IfRegion(claim), compiled) => match misplaced {
                Some(reason) => Outcome::Unread(reason),
                None => self.bind(source, mark, claim, compiled == Compiled::Yes),
            },
        }
    }

    fn compiled(&self, source: &Source, mark: &Mark) -> Compiled {
        let Some(branch) = mark.branch(source) else { return Compiled::Yes };
        let took = |wanted| move |build: &Observation| build.took(&source.key, Some(branch)) == Some(wanted);
        if self.observations.iter().any(took(true)) {
            Compiled::Yes
        } else if !self.observations.is_empty()
            && self.observations.iter().all(took(false))
            && source.branches[branch].has_code
        {
            // Only a branch with code shows in the preprocessor's output whether it was taken.
            Compiled::No("no build took its `#if` branch")
        } else {
            Compiled::Unknown
        }
    }

    /// Finds the subjects of a claim that stands where one may.
    fn bind(&self, source: &Source, mark: &Mark, claim: &SharedClaim, is_compiled: bool) -> Outcome {
        let statements = &source.statements[mark.anchor.statements()];
        let declares = statements.iter().any(|statement| !statement.declarators.is_empty());
        if is_cpp(&source.path) {
            if !declares
                && !is_unmistakable(&source.comment_body(mark.comment))
                && claim.terms().all(|term| !term.names_region())
            {
                return Outcome::Unread(Reason::Cpp);
            }
            let problem = Problem::new("this claim is in a C++ file, which varplace cannot check yet");
            return Outcome::Error(problem.help("move the declaration to a C file, or reword the comment").into());
        }
        if self.observations.is_empty() {
            return Outcome::WithoutBuild;
        }
        if !is_compiled {
            return Outcome::Unread(Reason::BranchUnknown);
        }
        if source.is_dropped(source.comments[mark.comment].span.start) {
            let problem =
                Problem::new("this claim is in an `#if` branch that opens or closes a block, as an earlier one does");
            return Outcome::Error(
                problem.help("only the first such branch is read; move the brace out of the `#if`").into(),
            );
        }
        let scene = Scene::new(source, mark, self.observations);
        if scene.is_prototype() && !mark.is_explicit() && !suits_prototype(claim) {
            return Outcome::Unread(Reason::Prototype);
        }
        let problem = match self.names.check(claim).and_then(|()| scene.subjects(claim)) {
            Ok(subjects) => return Outcome::Checked(subjects),
            Err(problem) => problem,
        };
        if mark.is_prose {
            Outcome::Unread(Reason::ProseWithoutSubject)
        } else if is_label(source, mark, claim) {
            Outcome::Unread(Reason::Label)
        } else if let Some(how) = self.observations[0].staleness(&source.key) {
            let help = format!("the source has changed since the image was built ({how}); rebuild the image");
            Outcome::Error(problem.help(help).into())
        } else if self.is_given() && mark.branch(source).is_some() && declares && scene.lacks_declared() {
            Outcome::Unread(Reason::NoRecord)
        } else {
            Outcome::Error(problem.into())
        }
    }
}

/// Why a comment that looks like a claim is not taken as one where it stands. `varplace:` makes it one anywhere.
fn misplaced(source: &Source, mark: &Mark) -> Option<Reason> {
    let is_invalid = matches!(mark.meaning, Comment::Invalid { .. });
    match mark.anchor {
        _ if mark.is_explicit() => None,
        Anchor::Aside(aside) => Some(Reason::Aside(aside)),
        _ if !mark.is_prose && source.continues_trailing_comment(mark.comment) => Some(Reason::Continuation),
        Anchor::AbovePreprocessorLine if is_invalid || !is_unmistakable(&source.comment_body(mark.comment)) => {
            Some(Reason::AbovePreprocessorLine)
        }
        Anchor::Expression { .. } | Anchor::InnerDeclaration { .. } if is_invalid => Some(Reason::Unparsed),
        _ if is_invalid && (mark.is_on_prototype(source) || is_cpp(&source.path)) => Some(Reason::Unparsed),
        _ => None,
    }
}

/// Whether a claim names a section or a region for a function itself.
fn suits_prototype(claim: &Claim) -> bool {
    claim.terms().any(|term| term.sections().next().is_some() || term.names_region() || term.needs_graph())
        && !claim.speaks_of(Referent::Pointee)
}

/// Whether a lone place inside a statement may only say what an argument or a row of a table is for.
/// So may `register` anywhere. After `.member = value`, a standard section cannot be the member's name.
fn is_label(source: &Source, mark: &Mark, claim: &Claim) -> bool {
    let is_after_designator = match &mark.anchor {
        Anchor::Expression { member, .. } => member.is_some(),
        Anchor::InnerDeclaration { .. } => false,
        _ if source.comment_body(mark.comment).eq_ignore_ascii_case("register") => return true,
        _ => return false,
    };
    let is_lone = match &claim.clauses[..] {
        [clause] => clause.name.is_none() && clause.terms.len() == 1,
        _ => false,
    };
    let is_standard_section = claim.terms().any(|term| match term {
        Term::Place(_, places) => term.sections().next().is_some() && places.any_of[0].is_standard(),
        _ => false,
    });
    let is_surely_claim = mark.is_explicit()
        || claim.speaks_of(Referent::String)
        || source.comment_body(mark.comment).contains("->")
        || is_after_designator && is_standard_section;
    is_lone && !is_surely_claim
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Mentions(name) => return write!(f, "it mentions `{name}`, but is not in the form of a claim"),
            Self::UnknownRegion(name) => return write!(f, "no region called `{name}` is known"),
            Self::Text(Hint::Word | Hint::Phrase | Hint::Term) | Self::Unparsed => {
                "it mentions a place, but is not in the form of a claim"
            }
            Self::Text(Hint::Slip) => "it may be a misspelt place",
            Self::Text(Hint::NoSection) => "with --elf a claim needs a dotted section, a region or `varplace:`",
            Self::Text(Hint::NoPlace) => "`from` makes a claim only beside a place, a region or `varplace:`",
            Self::Text(Hint::UnclearProse(why)) => why,
            Self::Aside(Aside::PreprocessorLine) => "a preprocessor line has no place; put the claim on a declaration",
            Self::Aside(Aside::Member) => "a member of a type has no place; write `variable.member:` on a variable",
            Self::Aside(Aside::Enumerator) => "an enumerator has no place",
            Self::Aside(Aside::PrototypeParameter) => "a prototype's parameter has no place; put it on the definition",
            Self::Prototype => "on a prototype, a claim must name the function's section or region",
            Self::Label => "it stands by nothing that it could be checked on",
            Self::AbovePreprocessorLine => "a preprocessor line stands between it and the code",
            Self::Continuation => "it continues the comment above, so it could be about either line",
            Self::ProseWithoutSubject => "what it says does not suit anything that the build has on this line",
            Self::BranchUnknown => "nothing shows whether its `#if` branch was compiled",
            Self::NoRecord => "the image has no record of what is declared here",
            Self::Cpp => "its file is C++, which varplace cannot check yet",
        })
    }
}
