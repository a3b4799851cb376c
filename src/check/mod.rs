//! Claims and observations, to verdicts and their reasons. Pure.

mod cover;
mod evidence;
mod firmware;
mod gone;
mod identity;
mod judge;
mod partial;
mod reason;
mod rules;
mod runs;
mod truth;
mod uses;

pub use firmware::warnings as layout_warnings;
pub use reason::reason;
pub use rules::RuleTally;
pub use truth::{corrected, true_claim};
pub use uses::{Usage, usage_of};

use std::borrow::Borrow;

use rayon::prelude::*;

use evidence::{Evidence, Mistake};

use crate::bind::{BoundClaim, Claimed, Claims, Known, Unread, read_claims};
use crate::claim::{Aspect, Claim, Comment, Condition};
use crate::config::{Calls, Rule};
use crate::model::{Cell, Excerpt, Level, Name, Observation, Problem, Skipped};
use crate::observe::{Example, Survey};
use crate::support::groups::{distinct, group_by};
use crate::syntax::Source;

const CLAIMS_FOR_A_THREAD: usize = 512;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    Held,
    Elided,
    Unknown,
    Failed,
}

/// One subject and aspect, in one cell.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub cell: Option<Cell>,
    pub claimed: Name,
    pub found: Name,
    pub verdict: Verdict,
    /// Why the build is so, or why the verdict is unknown. Only for one that fails the run.
    pub reason: Option<Name>,
    mistake: Option<Mistake>,
}

/// One subject and aspect, in every cell.
#[derive(Clone, Debug)]
pub struct Finding {
    pub file: Option<Name>,
    /// The first line of the subject's statement.
    pub line: Option<u32>,
    pub function: Option<Name>,
    pub subject: Name,
    pub ordinal: Option<u32>,
    pub aspect: Aspect,
    pub outcomes: Vec<Outcome>,
    pub basis: Basis,
    /// For one that fails the run: the source, and the claim that would be true.
    pub excerpt: Option<Box<Excerpt>>,
    pub correction: Option<String>,
}

/// What asked for a check.
#[derive(Clone, Debug, PartialEq)]
pub enum Basis {
    Comment {
        line: u32,
    },
    /// A rule or a budget, described.
    Configuration(Name),
}

/// How a comment in plain language was understood.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProseReading {
    pub comment: Unread,
    pub claim: String,
}

/// What `--prose` added to a Markdown block.
pub struct Completed {
    pub file: Name,
    pub line: u32,
    pub steps: Vec<String>,
}

/// The result for one example, or for the user's image.
#[derive(Default)]
pub struct Checked {
    /// Those that were built.
    pub cells: Vec<Cell>,
    pub claims: usize,
    pub never_checked: usize,
    pub findings: Vec<Finding>,
    pub unread: Vec<Unread>,
    pub not_built: Vec<Unread>,
    pub skipped: Vec<Skipped>,
    /// The sources that went into it.
    pub files: Vec<Name>,
    pub readings: Vec<ProseReading>,
    pub completed: Option<Completed>,
    pub warnings: Vec<Problem>,
    pub errors: Vec<Problem>,
    pub rules: RuleTally,
}

/// What is known of an example beyond the cells of a narrowed run.
#[derive(Default)]
pub struct Context {
    pub observations: Vec<Observation>,
    /// The other cells in which a correction must stay true. Some may have no observation.
    pub cells: Vec<Cell>,
}

impl Context {
    pub const NONE: &Context = &Context { observations: Vec::new(), cells: Vec::new() };
}

#[derive(Clone)]
pub struct Checker<'a> {
    pub known: Known,
    pub rules: &'a [Rule],
    pub calls: &'a Calls,
    pub strict: bool,
    /// `--prose`: what nothing uses is elided at `O0` too.
    pub prose: bool,
    /// The user's word for the target of their own image.
    pub image_target: Option<Name>,
    /// The cells of a run that is not narrowed.
    pub configured: Vec<(Name, Level)>,
    pub context: &'a Context,
}

impl Verdict {
    pub const ALL: [Verdict; 4] = [Self::Held, Self::Elided, Self::Failed, Self::Unknown];

    pub fn as_str(self) -> &'static str {
        ["held", "elided", "unknown", "failed"][self as usize]
    }

    pub fn fails_run(self, strict: bool) -> bool {
        self > if strict { Self::Held } else { Self::Elided }
    }
}

impl Outcome {
    fn new(
        cell: Option<Cell>,
        claimed: impl Into<Name>,
        found: impl Into<Name>,
        verdict: Verdict,
        reason: Option<Name>,
    ) -> Self {
        Self { cell, claimed: claimed.into(), found: found.into(), verdict, reason, mistake: None }
    }
}

impl Finding {
    fn new(subject: impl Into<Name>, aspect: Aspect, basis: Basis, outcomes: Vec<Outcome>) -> Self {
        Self {
            file: None,
            line: None,
            function: None,
            subject: subject.into(),
            ordinal: None,
            aspect,
            outcomes,
            basis,
            excerpt: None,
            correction: None,
        }
    }

    pub fn worst(&self) -> Verdict {
        self.outcomes.iter().map(|outcome| outcome.verdict).max().unwrap_or(Verdict::Held)
    }
}

impl Checker<'_> {
    pub fn claims(&self, survey: &Survey, example: Option<&Example>) -> Claims {
        read_claims(&Survey::checked_files(&survey.files, example), &survey.observations, &self.known)
    }

    pub fn check(&self, survey: &Survey, example: Option<&Example>) -> Checked {
        let mut claims = self.claims(survey, example);
        // Each claim is freed once it is checked, and so makes room for the findings.
        self.check_each(std::mem::take(&mut claims.claims).into_iter(), &claims, survey, example)
    }

    pub fn check_claims(&self, claims: &Claims, survey: &Survey, example: Option<&Example>) -> Checked {
        self.check_each(claims.claims.iter(), claims, survey, example)
    }

    /// `claims` gives only the comments that are not checked.
    fn check_each<C: Borrow<BoundClaim> + Send>(
        &self,
        mut bound: impl ExactSizeIterator<Item = C>,
        claims: &Claims,
        survey: &Survey,
        example: Option<&Example>,
    ) -> Checked {
        let errors = [&survey.errors[..], &claims.errors].concat();
        let mut checked = Checked {
            cells: survey.built_cells(),
            claims: bound.len(),
            unread: claims.unread.clone(),
            not_built: claims.not_built.clone(),
            skipped: survey.skipped.clone(),
            files: survey.files.iter().map(|file| file.source.key.clone()).collect(),
            errors,
            ..Checked::default()
        };
        if !survey.errors.is_empty() {
            checked.unread.extend_from_slice(&claims.without_build);
        }
        let left_out = self.left_out(survey, example);
        let check_part = |claims: Vec<C>| {
            let mut part = Checked { findings: Vec::with_capacity(claims.len()), ..Checked::default() };
            claims
                .iter()
                .for_each(|claim| self.check_claim(claim.borrow(), &survey.observations, &left_out, &mut part));
            part
        };
        checked.findings.reserve(bound.len());
        // In batches, so that only a few findings are in memory twice.
        let check_batch = || {
            let batch: Vec<C> = bound.by_ref().take(CLAIMS_FOR_A_THREAD * 8 * rayon::current_num_threads()).collect();
            let parts: Vec<Checked> = batch.into_par_iter().chunks(CLAIMS_FOR_A_THREAD).map(check_part).collect();
            Some(parts).filter(|parts| !parts.is_empty())
        };
        for mut part in std::iter::from_fn(check_batch).flatten() {
            checked.never_checked += part.never_checked;
            checked.findings.append(&mut part.findings);
            checked.readings.append(&mut part.readings);
            checked.warnings.append(&mut part.warnings);
            checked.errors.append(&mut part.errors);
        }
        if claims.lack_map {
            let problem =
                Problem::new("some comments seem to name memory regions, and were not checked: no regions are known");
            checked
                .warnings
                .push(problem.help("pass this build's map with --map, or give [region.NAME] in varplace.toml"));
        }
        if let Some(example) = example {
            let source = example.source();
            checked.completed = source.completion.as_ref().zip(source.block_line).and_then(|(completion, line)| {
                let is_told = !completion.steps.is_empty() && !survey.observations.is_empty();
                is_told.then(|| Completed { file: source.key.clone(), line, steps: completion.steps.clone() })
            });
            self.check_runs(example, survey, &left_out, &mut checked);
            checked.warnings.extend(misplaced_directives(survey, example));
            let count = claims.without_build.len() + example.runs.len();
            if survey.cells.is_empty() && count > 0 {
                (checked.claims, checked.never_checked) = (count, count);
                let message = "its claims were never checked: its `targets` and `levels` leave it no cell";
                checked
                    .warnings
                    .extend(left_out.is_empty().then(|| Problem::new(message).in_file(&example.source().key)));
            }
        }
        let file = example.map(|example| &example.source().key);
        // Rules and budgets speak of whole programs.
        if example.is_none_or(|example| example.source().missing.is_none()) {
            self.check_rules(&survey.observations, &mut checked);
            firmware::check_budgets(&survey.observations, file, &mut checked);
        }
        let warnings =
            survey.warnings(|observation| firmware::unacknowledged_warnings(observation, &checked.findings), file);
        checked.warnings.extend(warnings);
        checked
    }

    /// The configured cells of an example that this run does not have.
    fn left_out(&self, survey: &Survey, example: Option<&Example>) -> Vec<Cell> {
        let is_run =
            |cell: &Cell| survey.cells.iter().any(|other| (&other.target, other.level) == (&cell.target, cell.level));
        let cells = self.configured.iter().map(|(target, level)| Cell {
            target: target.clone(),
            level: *level,
            compiler: Default::default(),
        });
        cells.filter(|cell| example.is_some_and(|example| example.has_cell(cell)) && !is_run(cell)).collect()
    }

    fn evidence<'b>(
        &'b self,
        claimed: &'b Claimed,
        source: &'b Source,
        build: &'b Observation,
        all: &'b [Observation],
    ) -> Evidence<'b> {
        Evidence::of(claimed, source, build, [all, &self.context.observations]).forgiving(self.prose)
    }

    /// The outcomes of one subject, by aspect.
    fn outcomes(
        &self,
        claim: &BoundClaim,
        claimed: &Claimed,
        observations: &[Observation],
    ) -> Vec<(Aspect, Vec<Outcome>)> {
        let branch = claim.mark().branch(claim.source());
        let compiled =
            observations.iter().filter(|observation| observation.took(&claim.source().key, branch) == Some(true));
        group_by(compiled.flat_map(|observation| {
            let evidence = self.evidence(claimed, claim.source(), observation, observations);
            let mut outcomes = self.judge_all(&claimed.demands, &evidence);
            if let Some(missing) = &claim.source().missing {
                partial::doubt(&mut outcomes, missing, &evidence);
            }
            outcomes
        }))
    }

    /// The distinct verdicts that a claim would get, with these subjects.
    pub fn verdicts(&self, claim: &BoundClaim, subjects: &[Claimed], observations: &[Observation]) -> Vec<Verdict> {
        let by_aspect = subjects.iter().flat_map(|claimed| self.outcomes(claim, claimed, observations));
        distinct(by_aspect.flat_map(|(_, outcomes)| outcomes).map(|outcome| outcome.verdict))
    }

    /// Whether a verdict fails the run on evidence, and not for want of it.
    pub fn refutes(&self, verdict: Verdict) -> bool {
        verdict != Verdict::Unknown && verdict.fails_run(self.strict)
    }

    fn check_claim(&self, claim: &BoundClaim, observations: &[Observation], left_out: &[Cell], checked: &mut Checked) {
        let (source, mark) = (claim.source(), claim.mark());
        let span = source.comments[mark.comment].span.clone();
        let comment_line = source.line_of(span.start);
        let quoted = || Unread {
            file: source.key.clone(),
            line: comment_line,
            text: source.comment_body(mark.comment),
            reason: String::new(),
        };
        if let Some(read) = mark.claim().filter(|_| mark.is_prose) {
            checked.readings.push(ProseReading { comment: quoted(), claim: read.to_string() });
        }
        let correction = std::cell::LazyCell::new(|| {
            corrected(self, claim, observations).map(|fixed| Claim { note: None, ..fixed }.to_string())
        });
        let mut verdicts = Vec::new();
        for claimed in &claim.subjects {
            let object =
                observations.iter().find_map(|observation| claimed.subject.objects(observation).into_iter().next());
            for (aspect, mut outcomes) in self.outcomes(claim, claimed, observations) {
                outcomes.shrink_to_fit();
                if let Some(mistake) = outcomes.iter().find_map(|outcome| outcome.mistake.as_ref()) {
                    let problem = match mistake {
                        Mistake::NotAPointer => claimed.not_a_pointer(),
                        Mistake::NotAFunction => Problem::new(format!("`{}` is not a function", claimed.name))
                            .help("`uses nothing in` and `bytes of stack` go on a function's header or prototype"),
                        Mistake::Member(error) => Problem::new(error.to_string()),
                    };
                    checked.errors.push(source.at_comment(mark.comment, problem));
                    verdicts.push(Verdict::Failed);
                    continue;
                }
                verdicts.extend(outcomes.iter().map(|outcome| outcome.verdict));
                let line = source.first_line(claimed.statement);
                let mut finding =
                    Finding::new(claimed.name.clone(), aspect, Basis::Comment { line: comment_line }, outcomes);
                (finding.file, finding.line, finding.ordinal) =
                    (Some(source.key.clone()), Some(line), object.and_then(|object| object.ordinal));
                finding.function = object.map_or_else(
                    || source.function_name(claimed.statement).map(Name::from),
                    |object| object.function.clone(),
                );
                if finding.worst().fails_run(self.strict) {
                    finding.excerpt = Some(source.excerpt(span.clone(), Some(line)));
                    if source.missing.is_none() && finding.outcomes.iter().any(|outcome| self.refutes(outcome.verdict))
                    {
                        finding.correction = correction.clone();
                    }
                }
                checked.findings.push(finding);
            }
        }
        if verdicts.iter().all(|&verdict| verdict == Verdict::Elided) {
            checked.never_checked += 1;
            let conditions =
                || claim.subjects.iter().flat_map(|claimed| claimed.demands.iter()).map(|demand| &demand.condition);
            let is_at_o0 = observations.iter().flat_map(|build| &build.cell).any(|cell| cell.level == Level::O0);
            let is_unused = self.prose && is_at_o0 && !verdicts.is_empty();
            if is_unused || !conditions().any(|condition| is_narrowed_away(condition, left_out)) {
                let why = match verdicts.is_empty() {
                    true => NO_CELL,
                    false if is_unused => "nothing needs it in memory, so it has none even at O0",
                    false => "no build keeps any memory for it",
                };
                checked.warnings.push(source.at_comment(mark.comment, never_checked(why)));
            }
        }
    }
}

const NO_CELL: &str = "its conditions select none of the cells";

fn never_checked(why: &str) -> Problem {
    Problem::new(format!("this claim was never checked: {why}"))
}

/// Whether a run of other cells, or with another compiler, may check what this one did not.
fn is_narrowed_away(condition: &Condition, left_out: &[Cell]) -> bool {
    let has_other_compiler =
        condition.telling_compilers().into_iter().any(|compiler| condition.selects_compiler(compiler));
    has_other_compiler || left_out.iter().any(|cell| condition.selects(cell))
}

/// A linked file's directives serve it as an example of its own; a header's would serve nothing.
fn misplaced_directives<'a>(survey: &'a Survey, example: &'a Example) -> impl Iterator<Item = Problem> {
    survey.files[1..].iter().filter(|file| !example.with.contains(&file.source.path)).flat_map(|header| {
        let directives = header.marks.iter().filter(|mark| matches!(mark.meaning, Comment::Directive(_)));
        directives.map(|mark| {
            header.source.at_comment(
                mark.comment,
                Problem::new("a directive in an included file has no effect")
                    .help("move it to the file that is compiled"),
            )
        })
    })
}
