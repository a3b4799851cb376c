//! `[[rule]]` against every object that it selects.

use super::evidence::Evidence;
use super::{Basis, Checked, Checker, Finding, Outcome, Verdict};
use crate::claim::{Aspect, STANDARD_SECTIONS, Term};
use crate::model::{Kind, Name, Object, Observation, Problem};
use crate::support::groups::{distinct, group_by};
use crate::support::words::{did_you_mean, one_slip_from};

/// What can be said of the rules only once every example has been seen.
#[derive(Default)]
pub struct RuleTally {
    matched: Vec<usize>,
    pub regions: Vec<Name>,
    sections: Vec<Name>,
}

/// A function that has only inlined copies has no size or address of its own, and data has no stack.
fn applies(aspect: Aspect, object: &Object) -> bool {
    match aspect {
        Aspect::Reach | Aspect::StackDepth => object.kind == Kind::Function,
        Aspect::Place(_) | Aspect::Region(_) | Aspect::Load | Aspect::Startup => true,
        _ => !object.storage.is_gone(),
    }
}

impl Checker<'_> {
    pub(super) fn check_rules(&self, observations: &[Observation], checked: &mut Checked) {
        let layouts = || observations.iter().map(|observation| &observation.layout);
        checked.rules.regions =
            distinct(layouts().flat_map(|layout| &layout.regions).map(|region| region.name.clone()));
        for (index, rule) in self.rules.iter().enumerate() {
            let (demands, basis) = (rule.claim.demands(), Basis::Configuration(rule.describe().into()));
            let selected: Vec<_> = observations
                .iter()
                .flat_map(|observation| {
                    let selected = rule.select(observation).into_iter();
                    selected
                        .filter(|object| demands.iter().any(|demand| applies(demand.aspect, object)))
                        .map(move |object| (object, observation))
                })
                .collect();
            checked.rules.matched.extend((!selected.is_empty()).then_some(index));
            let outcomes = selected.into_iter().flat_map(|(object, observation)| {
                let outcomes = self.judge_all(&demands, &Evidence::of_object(object, observation));
                let outcomes = outcomes.into_iter().filter(|(aspect, _)| applies(*aspect, object));
                outcomes.map(move |(aspect, outcome)| ((object.identity(), aspect), (object, outcome)))
            });
            for ((_, aspect), outcomes) in group_by(outcomes) {
                let object = outcomes[0].0;
                let finding = Finding::new(
                    object.name.clone(),
                    aspect,
                    basis.clone(),
                    outcomes.into_iter().map(|(_, outcome)| outcome).collect(),
                );
                let line = Some(object.line).filter(|&line| line > 0);
                checked.findings.push(Finding {
                    file: object.file.clone(),
                    line,
                    function: object.function.clone(),
                    ordinal: object.ordinal,
                    ..finding
                });
            }
        }
        if !self.rules.is_empty() {
            checked.rules.sections = distinct(
                layouts()
                    .flat_map(|layout| {
                        layout.sections.iter().map(|section| &section.name).chain(&layout.script_sections)
                    })
                    .cloned(),
            );
        }
    }

    /// A rule that matches nothing fails, unless the run saw only a part of what it is meant for.
    pub fn conclude_rules(&self, results: &[Checked], saw_everything: bool) -> Checked {
        let tallies = || results.iter().map(|checked| &checked.rules);
        let regions: Vec<&str> = distinct(tallies().flat_map(|tally| &tally.regions).map(Name::as_str));
        let mut conclusion = Checked { claims: self.rules.len(), ..Checked::default() };
        for (index, rule) in self.rules.iter().enumerate().filter(|_| saw_everything) {
            let is_unknown = |name: &&Name| {
                !STANDARD_SECTIONS.contains(&name.as_str())
                    && !tallies()
                        .flat_map(|tally| &tally.sections)
                        .any(|known| known.trim_start_matches('.') == &name[1..])
            };
            let typo = |term: &Term| {
                term.sections()
                    .filter(is_unknown)
                    .find(|name| term.is_negated() || one_slip_from(name, STANDARD_SECTIONS).is_some())
                    .cloned()
            };
            if let Some(name) =
                rule.claim.terms().flat_map(Term::regions).find(|name| !regions.contains(&name.as_str()))
            {
                conclusion.errors.push(
                    Problem::new(format!("{} names the unknown region `{name}`", rule.describe()))
                        .help(did_you_mean(name, &regions, "regions")),
                );
            } else if let Some(name) = rule.claim.terms().find_map(typo) {
                conclusion.errors.push(Problem::new(format!(
                    "{} names the section `{name}`, which no image or linker script has",
                    rule.describe()
                )));
            } else if !tallies().any(|tally| tally.matched.contains(&index)) {
                let demand = &rule.claim.demands()[0];
                let reason = Some("it matches nothing, so it protects nothing".into());
                let outcome = Outcome::new(None, demand.term.value(), "nothing", Verdict::Failed, reason);
                conclusion.findings.push(Finding::new(
                    rule.pattern(),
                    demand.aspect,
                    Basis::Configuration(rule.describe().into()),
                    vec![outcome],
                ));
            }
        }
        conclusion
    }
}
