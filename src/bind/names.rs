//! The targets, regions and sections that a claim may name.

use super::Known;
use crate::claim::{Claim, STANDARD_SECTIONS, Term, Wanted, looks_like_region};
use crate::model::{Name, Observation, Problem, is_triple};
use crate::support::groups::distinct;
use crate::support::words::{did_you_mean, one_slip_from};

/// The names that the configuration and the builds have.
pub struct Names<'a> {
    observations: &'a [Observation],
    targets: Vec<&'a str>,
    pub regions: Vec<&'a str>,
    /// Without their first dot.
    sections: Vec<&'a str>,
}

impl<'a> Names<'a> {
    pub fn new(observations: &'a [Observation], known: &'a Known) -> Self {
        let (mut regions, mut sections) = (Vec::new(), Vec::new());
        for layout in observations.iter().map(|observation| &observation.layout) {
            regions.extend(layout.regions.iter().map(|region| &region.name));
            sections.extend(layout.sections.iter().map(|section| &section.name).chain(&layout.script_sections));
        }
        Self {
            observations,
            targets: known.targets.iter().map(Name::as_str).collect(),
            regions: distinct(regions.into_iter().chain(&known.regions).map(Name::as_str)),
            sections: distinct(sections.into_iter().map(|name| name.trim_start_matches('.'))),
        }
    }

    /// Whether there is such a section, for a name with a dot, or else such a region.
    pub fn has(&self, name: &str) -> bool {
        match name.strip_prefix('.') {
            Some(section) => self.sections.contains(&section),
            None => self.regions.contains(&name),
        }
    }

    /// Whether a claim names a region that exists.
    pub fn has_region_of(&self, claim: &Claim) -> bool {
        regions_of(claim).any(|name| self.has(name))
    }

    /// The first region of a claim that was probably meant as one: `RAM` or a misspelling, but not the `ms` of `in ms`.
    pub fn likely_region<'c>(&self, claim: &'c Claim) -> Option<&'c Name> {
        regions_of(claim).find(|name| {
            looks_like_region(name)
                || claim.terms().count() > 1 && claim.terms().any(|term| matches!(term, Term::Startup(_)))
                || one_slip_from(name, self.regions.iter().copied()).is_some()
        })
    }

    /// Refuses a claim with a name that is probably a slip.
    pub fn check(&self, claim: &Claim) -> Result<(), Problem> {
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
        if let Some(region) = term.regions().find(|name| !self.regions.contains(&name.as_str())) {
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

/// The regions that a claim names.
fn regions_of(claim: &Claim) -> impl Iterator<Item = &Name> {
    claim.terms().flat_map(Term::regions)
}
