//! A file's marks and its builds, to claims with subjects, unread comments and errors.

use std::sync::Arc;

use super::subjects::{Claimed, Scene};
use crate::claim::{Claim, Comment, STANDARD_SECTIONS, Term, Wanted, looks_like_region};
use crate::model::{Name, Observation, Problem, is_triple};
use crate::support::groups::distinct;
use crate::support::words::{did_you_mean, one_slip_from};
use crate::syntax::{Anchor, Annotated, Mark, Source};

pub struct BoundClaim {
    pub file: Arc<Annotated>,
    /// An index into the file's marks.
    pub mark: usize,
    /// Empty if it lies in a branch that no build took.
    pub subjects: Vec<Claimed>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unread {
    pub file: Name,
    pub line: u32,
    pub text: String,
    /// Why it was not checked.
    pub reason: String,
}

#[derive(Default)]
pub struct Claims {
    pub claims: Vec<BoundClaim>,
    pub unread: Vec<Unread>,
    /// Claims in an `#if` branch that is known not to have been compiled.
    pub not_built: Vec<Unread>,
    /// Claims of a file that has no build: it did not compile, or the run has no cell for it.
    pub without_build: Vec<Unread>,
    pub errors: Vec<Problem>,
    /// Some of the unread comments seem to name regions, and none are known.
    pub lack_map: bool,
}

/// The names that the configuration gives.
#[derive(Clone, Default)]
pub struct Known {
    pub targets: Vec<Name>,
    pub regions: Vec<Name>,
}

impl BoundClaim {
    pub fn source(&self) -> &Source {
        &self.file.source
    }

    pub fn mark(&self) -> &Mark {
        &self.file.marks[self.mark]
    }

    /// The subjects that another claim would have in its place.
    pub fn subjects_of(&self, claim: &Claim, observations: &[Observation]) -> Option<Vec<Claimed>> {
        Scene::new(self.source(), &self.mark().anchor, self.mark().statements(self.source()), observations)
            .subjects(claim)
            .ok()
    }
}

pub fn read_claims(files: &[Arc<Annotated>], observations: &[Observation], known: &Known) -> Claims {
    let layouts = || observations.iter().map(|observation| &observation.layout);
    let regions = layouts().flat_map(|layout| &layout.regions).map(|region| region.name.as_str());
    let sections =
        layouts().flat_map(|layout| layout.sections.iter().map(|section| &section.name).chain(&layout.script_sections));
    let reader = Reader {
        observations,
        targets: known.targets.iter().map(Name::as_str).collect(),
        regions: distinct(regions.chain(known.regions.iter().map(Name::as_str))),
        sections: distinct(sections.map(|name| name.trim_start_matches('.'))),
    };
    let mut claims = Claims::default();
    for file in files {
        for (index, mark) in file.marks.iter().enumerate() {
            let source = &file.source;
            match reader.read(source, mark) {
                Ok(Read::Nothing) => {}
                Ok(Read::Claim(subjects)) => {
                    claims.claims.push(BoundClaim { file: file.clone(), mark: index, subjects })
                }
                Ok(read @ (Read::Unread | Read::NeedsMap)) => {
                    claims.lack_map |= matches!(read, Read::NeedsMap);
                    let line = source.line_of(source.comments[mark.comment].span.start);
                    claims.unread.push(Unread {
                        file: source.key.clone(),
                        line,
                        text: source.comment_body(mark.comment),
                        reason: "it mentions a place, but is not in the form of a claim".into(),
                    });
                }
                Err(problem) => claims.errors.push(source.at_comment(mark.comment, problem)),
            }
        }
    }
    claims
}

enum Read {
    Nothing,
    Unread,
    /// It would be a claim if the image's regions were known.
    NeedsMap,
    Claim(Vec<Claimed>),
}

struct Reader<'a> {
    observations: &'a [Observation],
    targets: Vec<&'a str>,
    regions: Vec<&'a str>,
    /// Without their first dot.
    sections: Vec<&'a str>,
}

impl Reader<'_> {
    fn read(&self, source: &Source, mark: &Mark) -> Result<Read, Problem> {
        let branch = mark.branch(source);
        let is_compiled = match self.observations {
            [] => branch.is_none(),
            builds => builds.iter().any(|build| build.took(&source.key, branch) == Some(true)),
        };
        let regions = || mark.claim().into_iter().flat_map(Claim::terms).filter_map(Term::region);
        let claim = match &mark.meaning {
            Comment::Invalid { error, .. } if !branch.is_some_and(|branch| source.branches[branch].never) => {
                return Err(Problem::new(format!("cannot read this claim: {}", error.message)).help(&error.help));
            }
            Comment::Unread if is_compiled => return Ok(Read::Unread),
            Comment::MayMentionRegion(names)
                if is_compiled && names.iter().any(|name| self.regions.contains(&name.as_str())) =>
            {
                return Ok(Read::Unread);
            }
            Comment::IfRegion(_) if !regions().any(|name| self.regions.contains(&name.as_str())) => {
                let is_near = regions().any(|name| one_slip_from(name, self.regions.iter().copied()).is_some());
                let is_given = self.observations.iter().any(|build| build.cell.is_none());
                if is_compiled && is_given && self.regions.is_empty() && regions().any(|name| looks_like_region(name)) {
                    return Ok(Read::NeedsMap);
                }
                return Ok(if is_near && is_compiled { Read::Unread } else { Read::Nothing });
            }
            Comment::Claim { claim, .. } | Comment::IfRegion(claim) => claim,
            _ => return Ok(Read::Nothing),
        };
        if self.observations.is_empty() {
            return Ok(Read::Nothing);
        }
        if !is_compiled {
            return Ok(Read::Claim(Vec::new()));
        }
        let scene = Scene::new(source, &mark.anchor, mark.statements(source), self.observations);
        let is_explicit = matches!(mark.meaning, Comment::Claim { explicit: true, .. });
        let is_prototype = matches!(&mark.anchor, Anchor::Code { statements, .. } if source.statements[statements.clone()].iter().all(|statement| statement.is_prototype()));
        if is_prototype && !is_explicit && !scene.declares_variables() {
            return Ok(Read::Nothing);
        }
        self.check_names(claim)?;
        let is_given = self.observations[0].cell.is_none();
        match scene.subjects(claim) {
            Ok(subjects) => Ok(Read::Claim(subjects)),
            Err(_) if is_given && branch.is_some() && !scene.declares_variables() => Ok(Read::Claim(Vec::new())),
            Err(_) if mark.is_prose => Ok(Read::Unread),
            Err(problem) => Err(match self.observations[0].staleness(&source.key) {
                Some(how) => {
                    problem.help(format!("the source has changed since the image was built ({how}); rebuild the image"))
                }
                None => problem,
            }),
        }
    }

    fn check_names(&self, claim: &Claim) -> Result<(), Problem> {
        for clause in &claim.clauses {
            if let Some(target) = clause
                .condition
                .targets
                .iter()
                .flatten()
                .find(|name| !self.targets.contains(&name.as_str()) && !is_triple(name))
            {
                return Err(Problem::new(format!("unknown target `{target}`")).help(did_you_mean(
                    target,
                    &self.targets,
                    "targets",
                )));
            }
            // A run that leaves out a clause's cells has not seen their linker script.
            let is_built = |build: &Observation| build.cell.as_ref().is_none_or(|cell| clause.condition.selects(cell));
            for term in clause.terms.iter().filter(|_| self.observations.iter().any(is_built)) {
                self.check_term(term)?;
            }
        }
        Ok(())
    }

    fn check_term(&self, term: &Term) -> Result<(), Problem> {
        if let Some(region) = term.region().filter(|name| !self.regions.contains(&name.as_str())) {
            let help = match self.regions[..] {
                [] => "regions come from a linker script, from --map, or from [region.NAME] in varplace.toml".into(),
                _ => did_you_mean(region, &self.regions, "regions"),
            };
            return Err(Problem::new(format!("unknown region `{region}`")).help(help));
        }
        let is_known =
            |name: &&Name| Wanted::Section((*name).clone()).is_standard() || self.sections.contains(&&name[1..]);
        for name in term.sections().filter(|name| !is_known(name)) {
            let near_standard = one_slip_from(name, STANDARD_SECTIONS).map(|near| &near[1..]);
            if near_standard.is_some() || term.is_negated() {
                let help = match near_standard.or_else(|| one_slip_from(&name[1..], self.sections.iter().copied())) {
                    Some(near) => format!("did you mean `.{near}`?"),
                    None => "no image or linker script has it, so the claim could never fail".into(),
                };
                return Err(Problem::new(format!("unknown section `{name}`")).help(help));
            }
        }
        Ok(())
    }
}
