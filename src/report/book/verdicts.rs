//! What was found for each claim: beside the source for one cell, or as a list for all.

use maud::{Markup, html};

use super::bands::tone;
use super::switch::Switch;
use crate::check::{Finding, Outcome, Verdict};
use crate::claim::{Aspect, Referent, describe_cells};
use crate::model::{Cell, Observation};
use crate::support::groups::{distinct, group_by};
use crate::support::words::printable;

/// The rest is left to the example's own page.
const MOST_MEASUREMENTS: usize = 6;

fn outcome_in<'a>(finding: &'a Finding, cell: &Cell) -> Option<&'a Outcome> {
    finding.outcomes.iter().find(|outcome| outcome.cell.as_ref() == Some(cell))
}

fn found(aspect: Aspect, outcome: &Outcome, observation: &Observation) -> Markup {
    html! {
        @match aspect {
            Aspect::Place(Referent::Pointee) => "→ ",
            Aspect::Region(_) if outcome.verdict == Verdict::Held => "in ",
            Aspect::Load if outcome.verdict == Verdict::Held => "loaded from ",
            _ => {}
        }
        @match aspect {
            Aspect::Place(_) => span class={ "place " (tone(&outcome.found, &observation.layout)) } { (outcome.found) },
            _ => (outcome.found),
        }
    }
}

/// The verdicts on one line's claims, a badge for each subject.
pub fn badges(findings: &[&Finding], observations: &[Observation], switch: &Switch) -> Markup {
    let subjects = group_by(findings.iter().map(|&finding| ((&finding.subject, finding.ordinal), finding)));
    let badge = |findings: &[&Finding], index: usize| {
        let outcomes =
            findings.iter().filter_map(|&finding| Some((finding, outcome_in(finding, &switch.cells[index])?)));
        let outcomes: Vec<(&Finding, &Outcome)> = outcomes.collect();
        let verdict = outcomes.iter().map(|(_, outcome)| outcome.verdict).max()?;
        let differs = outcomes.iter().any(|(finding, outcome)| {
            outcome_in(finding, &switch.cells[0]).is_some_and(|first| first.found != outcome.found)
        });
        // The size of something that is gone would only say again that it is gone.
        let is_news = |(number, (finding, outcome)): &(usize, &(&Finding, &Outcome))| {
            *number == 0 || outcome.verdict == Verdict::Held || matches!(finding.aspect, Aspect::Place(_))
        };
        Some(html! {
            span class={ "verdict " (verdict.as_str()) @if differs { " differs" } } {
                b { (verdict.as_str()) }
                @if subjects.len() > 1 { " " span.subject { (printable(&findings[0].subject)) } }
                @for (number, (finding, outcome)) in outcomes.iter().enumerate().filter(is_news) {
                    @if number > 0 && matches!(finding.aspect, Aspect::Load | Aspect::Startup) { "," }
                    " " (found(finding.aspect, outcome, &observations[index]))
                }
            }
        })
    };
    switch.variants(|index| {
        let badges: Vec<Markup> = subjects.iter().filter_map(|(_, findings)| badge(findings, index)).collect();
        html! {
            @if badges.is_empty() { span.verdict { "not checked in this cell" } }
            @for badge in badges { (badge) }
        }
    })
}

/// What the builds showed, with equal cells collapsed.
pub fn measurements(findings: &[Finding], observations: &[Observation], cells: &[Cell]) -> Markup {
    let row = |finding: &Finding| {
        let results = cells.iter().zip(observations).filter_map(|(cell, observation)| {
            Some((found(finding.aspect, outcome_in(finding, cell)?, observation).into_string(), cell))
        });
        let markup = html! {
            code { (printable(&finding.subject)) } " "
            @for (number, (found, there)) in group_by(results).into_iter().enumerate() {
                @if number > 0 { "; " }
                (maud::PreEscaped(found)) " " small { (describe_cells(there, cells)) }
            }
        };
        markup.into_string()
    };
    let rows = distinct(findings.iter().map(row));
    html! {
        ul.measurements {
            @for row in rows.iter().take(MOST_MEASUREMENTS) { li { (maud::PreEscaped(row)) } }
            @if rows.len() > MOST_MEASUREMENTS { li.quiet { "and " (rows.len() - MOST_MEASUREMENTS) " more" } }
        }
    }
}
