//! Claims and observations, to verdicts and their reasons. Pure.

mod evidence;
mod firmware;
mod judge;
mod reason;
mod rules;
mod truth;

pub use firmware::warnings as layout_warnings;
pub use reason::reason;
pub use rules::RuleTally;
pub use truth::{corrected, true_claim};

use evidence::Evidence;

use crate::bind::{BoundClaim, Claimed, Claims, Known, Unread, read_claims};
use crate::claim::{Aspect, Claim, Comment};
use crate::config::Rule;
use crate::model::{Cell, Ending, Excerpt, Name, Observation, Problem, Skipped};
use crate::observe::{Example, Survey};
use crate::support::groups::{distinct, group_by};
use crate::support::words::join;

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
    pub warnings: Vec<Problem>,
    pub errors: Vec<Problem>,
    pub rules: RuleTally,
}

#[derive(Clone, Default)]
pub struct Checker<'a> {
    pub known: Known,
    pub rules: &'a [Rule],
    pub strict: bool,
    /// The user's word for the target of their own image.
    pub image_target: Option<Name>,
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
        self.check_claims(&self.claims(survey, example), survey, example)
    }

    pub fn check_claims(&self, claims: &Claims, survey: &Survey, example: Option<&Example>) -> Checked {
        let errors = [&survey.errors[..], &claims.errors].concat();
        let mut checked = Checked {
            cells: survey.built_cells(),
            claims: claims.claims.len(),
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
        for claim in &claims.claims {
            self.check_claim(claim, &survey.observations, &mut checked);
        }
        if claims.lack_map {
            let problem =
                Problem::new("some comments seem to name memory regions, and were not checked: no regions are known");
            checked
                .warnings
                .push(problem.help("pass this build's map with --map, or give [region.NAME] in varplace.toml"));
        }
        if let Some(example) = example {
            self.check_runs(example, survey, &mut checked);
            checked.warnings.extend(misplaced_directives(survey, example));
            if survey.cells.is_empty() && example.file.has_claims() {
                let count =
                    example.file.marks.iter().filter(|mark| matches!(mark.meaning, Comment::Claim { .. })).count()
                        + example.runs.len();
                (checked.claims, checked.never_checked) = (count, count);
                let message = "its claims were never checked: its `targets` and `levels` leave it no cell in this run";
                checked.warnings.push(Problem::new(message).in_file(&example.source().key));
            }
        }
        self.check_rules(&survey.observations, &mut checked);
        let file = example.map(|example| &example.source().key);
        firmware::check_budgets(&survey.observations, file, &mut checked);
        let warnings =
            survey.warnings(|observation| firmware::unacknowledged_warnings(observation, &checked.findings), file);
        checked.warnings.extend(warnings);
        checked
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
            self.judge_all(&claimed.demands, &Evidence::of(claimed, claim.source(), observation))
        }))
    }

    /// Whether a claim would pass, with these subjects.
    pub fn passes(&self, claim: &BoundClaim, subjects: &[Claimed], observations: &[Observation]) -> bool {
        let outcomes = subjects
            .iter()
            .flat_map(|claimed| self.outcomes(claim, claimed, observations))
            .flat_map(|(_, outcomes)| outcomes);
        outcomes.map(|outcome| outcome.verdict).all(|verdict| !verdict.fails_run(self.strict))
    }

    fn check_claim(&self, claim: &BoundClaim, observations: &[Observation], checked: &mut Checked) {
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
            for (aspect, outcomes) in self.outcomes(claim, claimed, observations) {
                if outcomes.iter().any(|outcome| outcome.found == evidence::NOT_A_POINTER) {
                    checked.errors.extend(
                        matches!(aspect, Aspect::Place(_))
                            .then(|| source.at_comment(mark.comment, claimed.not_a_pointer())),
                    );
                    verdicts.push(Verdict::Failed);
                    continue;
                }
                verdicts.extend(distinct(outcomes.iter().map(|outcome| outcome.verdict)));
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
                    finding.correction = correction.clone().filter(|_| {
                        finding
                            .outcomes
                            .iter()
                            .any(|outcome| outcome.verdict != Verdict::Unknown && outcome.verdict != Verdict::Held)
                    });
                }
                checked.findings.push(finding);
            }
        }
        let why = match &verdicts[..] {
            [] if claim.subjects.is_empty() && observations.iter().any(|observation| observation.cell.is_none()) => {
                checked.not_built.push(quoted());
                "it lies under an `#if`, and the image has no record of it: not built"
            }
            [] if claim.subjects.is_empty() => "no build took its `#if` branch",
            [] => "its conditions select none of the cells",
            _ if verdicts.iter().all(|&verdict| verdict == Verdict::Elided) => {
                "the optimiser left no memory for it in any cell"
            }
            _ => return,
        };
        checked.never_checked += 1;
        checked
            .warnings
            .push(source.at_comment(mark.comment, Problem::new(format!("this claim was never checked: {why}"))));
    }

    fn check_runs(&self, example: &Example, survey: &Survey, checked: &mut Checked) {
        let source = example.source();
        let outcome = |observation: &Observation| {
            let (comment, expected) = example.run_in(observation.cell.as_ref()?)?;
            let (verdict, found, reason) = match observation.run.as_ref()? {
                Ok(ending) if *ending == expected => (Verdict::Held, ending.to_string(), None),
                Ok(ending @ (Ending::TimedOut | Ending::Flooded)) if expected != Ending::Exit(0) => {
                    (Verdict::Unknown, ending.to_string(), Some(format!("the program {}", ending.describe())))
                }
                Ok(ending) => (
                    Verdict::Failed,
                    ending.to_string(),
                    Some(join(
                        [format!("the program {}", ending.describe())]
                            .into_iter()
                            .chain(observation.last_words.clone()),
                        ": ",
                    )),
                ),
                Err(why) => (Verdict::Unknown, "unknown".into(), Some(why.clone())),
            };
            Some((
                comment,
                Outcome {
                    cell: observation.cell.clone(),
                    claimed: expected.to_string().into(),
                    found: found.into(),
                    verdict,
                    reason: reason.map(Name::from),
                },
            ))
        };
        let mut by_comment = group_by(survey.observations.iter().filter_map(outcome));
        for &(comment, ..) in example.runs.iter().filter(|_| !survey.observations.is_empty()) {
            checked.claims += 1;
            let Some(index) = by_comment.iter().position(|(other, _)| *other == comment) else {
                checked.never_checked += 1;
                checked.warnings.push(source.at_comment(
                    comment,
                    Problem::new("this claim was never checked: its conditions select none of the cells"),
                ));
                continue;
            };
            let span = source.comments[comment].span.clone();
            let line = source.line_of(span.start);
            let finding =
                Finding::new("program", Aspect::Run, Basis::Comment { line }, by_comment.swap_remove(index).1);
            let excerpt = finding.worst().fails_run(self.strict).then(|| source.excerpt(span, None));
            checked.findings.push(Finding { file: Some(source.key.clone()), line: Some(line), excerpt, ..finding });
        }
    }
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
