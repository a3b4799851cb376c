//! Writes what the witness saw into a program's comments, and compares `verify`'s findings with it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cell::{Cell, ask};
use crate::project::Project;
use crate::random::Random;
use crate::tally::Tally;

pub const GONE: &str = "optimized-out";
/// No claim is true of such a pointer.
const FAULTS: [&str; 2] = ["null", "dangling"];
const FALSE_PLACE: &str = ".elsewhere";

/// What the witness knows of one site.
#[derive(Debug)]
pub struct Expected {
    pub places: BTreeSet<String>,
    /// Another answer that the witness can neither confirm nor refute.
    pub or_else: Option<&'static str>,
}

impl Expected {
    pub fn exactly(place: &str) -> Self {
        Self { places: [place.into()].into(), or_else: None }
    }
}

struct Claim {
    line: usize,
    /// As in `p: -> heap`.
    name: Option<String>,
    expected: Expected,
    is_true: bool,
}

/// In `source`, `{{123}}` stands for the places of site 123, and `{{word 123}}` gives `expect` that word too.
pub fn verify(
    source: &str,
    cell: &Cell,
    random: &mut Random,
    expect: impl Fn(&str, usize) -> Expected,
) -> (Tally, Project) {
    let mut claims = Vec::new();
    let mut lines = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        let mut text = text.to_owned();
        while let Some((before, rest)) = text.split_once("{{") {
            let (marker, after) = rest.split_once("}}").unwrap();
            let (word, site) = marker.split_once(' ').unwrap_or(("", marker));
            let name = before.strip_suffix(": -> ").map(|before| before.rsplit(' ').next().unwrap().into());
            let (places, claim) = write_claim(line, name, expect(word, site.parse().unwrap()), random);
            claims.push(claim);
            text = format!("{before}{places}{after}");
        }
        lines.push(text);
    }
    let project = cell.project(&[("a.c", lines.join("\n") + "\n")]);
    project.shell(&format!("cp {} .", cell.compiler.runtime("support.o")));
    (ask(&project, "verify a.c --with support.o", "checks", |checks| compare(&claims, checks, &lines)), project)
}

/// `found` lists only what decided the verdict. So the claim is as true as it can be, and a place that varplace adds or
/// misses shows. Where there is only one place, a false claim shows as much, and must fail.
fn write_claim(line: usize, name: Option<String>, mut expected: Expected, random: &mut Random) -> (String, Claim) {
    let (faults, places): (BTreeSet<String>, BTreeSet<String>) =
        expected.places.iter().cloned().partition(|place| FAULTS.contains(&place.as_str()));
    let is_false = places.is_empty() || expected.places.len() == 1 && !places.contains(GONE) && random.one_in(8);
    let text = if is_false { FALSE_PLACE.into() } else { Vec::from_iter(places).join(" or ") };
    let is_true = !is_false && faults.is_empty();
    if !faults.is_empty() {
        expected.places = faults;
    }
    (text, Claim { line, name, expected, is_true })
}

fn compare(claims: &[Claim], checks: &[Value], lines: &[String]) -> Tally {
    let mut tally = Tally::default();
    for claim in claims {
        // A check has the first line of its statement, which may lie above the comment.
        let earlier = claims.iter().map(|other| other.line).filter(|&line| line < claim.line).max().unwrap_or(0);
        let mut own: Vec<&Value> = checks.iter().collect();
        own.retain(|check| (earlier + 1..=claim.line).contains(&(check["line"].as_u64().unwrap() as usize)));
        own.retain(|check| claim.name.as_ref().is_none_or(|name| check["subject"] == *name));
        let words = |key: &str| -> BTreeSet<String> {
            own.iter()
                .filter_map(|check| check[key].as_str())
                .flat_map(|text| text.split(" or "))
                .map(|word| word.trim_end_matches("+register").into())
                .collect()
        };
        let (found, verdicts) = (words("found"), words("verdict"));
        let description = format!(
            "a.c:{}: varplace {verdicts:?} {found:?}, witness {:?}: {} {:?}",
            claim.line,
            claim.expected.places,
            lines[claim.line - 1],
            own.iter().find_map(|check| check["reason"].as_str()).unwrap_or_default()
        );
        let verdict = if claim.is_true { "held" } else { "failed" };
        if verdicts.contains("unknown") {
            tally.unknown.push(description);
        } else if found == claim.expected.places && verdicts.iter().eq([verdict]) {
            tally.agreed += 1;
        } else if claim.expected.or_else.is_some_and(|other| found.iter().eq([other])) {
            tally.agreed_in_part += 1;
        } else {
            tally.disagreed.push(description);
        }
    }
    tally
}
