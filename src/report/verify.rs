//! The report of `verify`.

use std::io::{self, Write};

use anstyle::AnsiColor;
use anyhow::Result;
use serde::ser::SerializeMap;
use serde_json::json;

use super::ci::{self, Case, CaseResult};
use super::json::{self, Stream, target_and_level};
use super::{Diagnostic, Format, Out, Problems, Severity, short, to_stdout};
use crate::bind::Unread;
use crate::check::{Basis, Checked, Completed, Finding, Outcome, Verdict};
use crate::claim::{Aspect, Referent, describe_cells};
use crate::model::{Cell, Level, Name, Skipped, label};
use crate::snapshot::{Comparison, State, ToolchainChange};
use crate::support::files::shown;
use crate::support::groups::{distinct, group_by};
use crate::support::words::{count_of, join, printable};

/// In characters. A function's documentation may fill a screen.
const LONGEST_QUOTE: usize = 120;

/// What `--deny` can make a failure of.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Deny {
    Unread,
    Warnings,
}

#[derive(Default)]
pub struct Report {
    pub files: usize,
    pub results: Vec<Checked>,
    pub snapshots: Vec<Comparison>,
    /// The project lies in a Cargo project, where `cargo insta review` works.
    pub has_cargo: bool,
    /// The built-in targets that are not installed.
    pub left_out: Vec<Name>,
    pub strict: bool,
    pub denied: Vec<Deny>,
    pub problems: Problems,
}

impl Report {
    fn findings(&self) -> impl Iterator<Item = (&Finding, &[Cell])> {
        self.results.iter().flat_map(|checked| checked.findings.iter().map(|finding| (finding, &checked.cells[..])))
    }

    /// In the order of [`Verdict::ALL`].
    fn counts(&self) -> [usize; 4] {
        let mut counts = [0; 4];
        let outcomes = self.findings().flat_map(|(finding, _)| &finding.outcomes);
        outcomes.for_each(|outcome| counts[outcome.verdict as usize] += 1);
        Verdict::ALL.map(|verdict| counts[verdict as usize])
    }

    pub fn claims(&self) -> usize {
        self.results.iter().map(|checked| checked.claims).sum()
    }

    fn never_checked(&self) -> usize {
        self.results.iter().map(|checked| checked.never_checked).sum()
    }

    fn comments(&self, list: fn(&Checked) -> &Vec<Unread>) -> Vec<&Unread> {
        distinct(self.results.iter().flat_map(list))
    }

    pub fn has_failures(&self) -> bool {
        self.findings().any(|(finding, _)| finding.worst().fails_run(self.strict))
            || self.snapshots.iter().any(Comparison::fails_run)
            || self.denials().next().is_some()
    }

    fn skipped(&self) -> Vec<&Skipped> {
        distinct(self.results.iter().flat_map(|checked| &checked.skipped))
    }

    fn completed(&self) -> impl Iterator<Item = &Completed> {
        self.results.iter().flat_map(|checked| &checked.completed)
    }

    fn denials(&self) -> impl Iterator<Item = Diagnostic> {
        let counts = [
            (Deny::Unread, "unread", self.comments(|checked| &checked.unread).len(), "unread comment"),
            (Deny::Unread, "unread", self.skipped().len(), "skipped source"),
            (Deny::Warnings, "warnings", self.problems.warnings.len(), "warning"),
        ];
        let denied = counts.into_iter().filter(|(what, _, number, _)| *number > 0 && self.denied.contains(what));
        denied.map(|(_, word, number, noun)| {
            Diagnostic::new(Severity::Failure, format!("--deny {word} does not accept {}", count_of(number, noun)))
        })
    }

    fn failures(&self) -> impl Iterator<Item = Diagnostic> {
        let findings = self.findings().filter_map(|(finding, cells)| failure(finding, cells, self.strict));
        findings
            .chain(self.snapshots.iter().filter_map(|comparison| self.snapshot_failure(comparison)))
            .chain(self.denials())
    }

    fn snapshot_failure(&self, comparison: &Comparison) -> Option<Diagnostic> {
        let path = shown(&comparison.path);
        let accept = match (self.has_cargo, comparison.toolchain_changes.is_empty()) {
            (true, true) => "review it with `cargo insta review`, or accept it with --bless",
            (false, true) => "accept it with --bless",
            (true, false) => {
                "review it with `cargo insta review`, or accept it with --bless; other compilers keep their results"
            }
            (false, false) => "accept it with --bless; other compilers keep their results",
        };
        let (what, changes, help) = match &comparison.state {
            State::Same | State::Blessed => return None,
            State::Missing => ("is missing", &[][..], accept),
            State::Different(changes) if !comparison.toolchain_changes.is_empty() => {
                ("differs after a toolchain change", &changes[..], accept)
            }
            State::Different(changes) => ("differs", &changes[..], accept),
            State::Orphaned => ("belongs to no example", &[][..], "--bless removes it"),
        };
        let compilers = comparison.toolchain_changes.iter().map(|ToolchainChange { target, blessed, current }| {
            ("note", format!("{target} was blessed with {blessed}; this run used {current}"))
        });
        let notes = changes
            .iter()
            .map(|change| ("diff", change.clone()))
            .chain(compilers)
            .chain([("help", help.into())])
            .collect();
        Some(Diagnostic {
            notes,
            file: Some(path.clone()),
            ..Diagnostic::new(Severity::Failure, format!("the snapshot {path} {what}"))
        })
    }

    pub fn print(&self, format: Format) -> Result<()> {
        if format == Format::Text {
            self.problems.print()?;
        }
        to_stdout(|out| match format {
            Format::Json => self.json(out),
            Format::Junit => ci::junit(out, &self.cases()),
            Format::Github => {
                self.problems
                    .diagnostics()
                    .chain(self.failures())
                    .try_for_each(|diagnostic| ci::github(out, &diagnostic))?;
                self.summary(out)
            }
            Format::Short => self.short(out),
            _ => self.text(out),
        })
    }

    fn text(&self, out: &mut Out) -> io::Result<()> {
        let quote = |comment: &Unread| {
            let text = match comment.text.char_indices().nth(LONGEST_QUOTE) {
                Some((end, _)) => format!("{}...", &comment.text[..end]),
                None => comment.text.clone(),
            };
            format!("{}:{}: {text}", shown(comment.file.as_str()), comment.line)
        };
        let readings = distinct(self.results.iter().flat_map(|checked| &checked.readings));
        let lists: [(&str, Vec<String>); 4] = [
            (
                "completed:",
                self.completed()
                    .map(|block| format!("{}:{}: {}", shown(block.file.as_str()), block.line, join(&block.steps, "; ")))
                    .collect(),
            ),
            (
                "read as claims:",
                readings.iter().map(|reading| format!("{}  =>  {}", quote(&reading.comment), reading.claim)).collect(),
            ),
            (
                "unread (these mention a place, and were not checked):",
                self.comments(|checked| &checked.unread)
                    .into_iter()
                    .map(|comment| format!("{}  [{}]", quote(comment), comment.reason))
                    .collect(),
            ),
            (
                "skipped:",
                self.skipped()
                    .iter()
                    .map(|skipped| format!("{}:{}: {}", shown(skipped.file.as_str()), skipped.line, skipped.reason))
                    .collect(),
            ),
        ];
        for (heading, lines) in lists.iter().filter(|(_, lines)| !lines.is_empty()) {
            out.heading(heading)?;
            lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
            writeln!(out)?;
        }
        self.failures().try_for_each(|diagnostic| diagnostic.write(out))?;
        if self.results.is_empty() { Ok(()) } else { self.summary(out) }
    }

    fn short(&self, out: &mut Out) -> io::Result<()> {
        let unread = self.comments(|checked| &checked.unread).into_iter();
        let unread = unread.map(|comment| (&comment.file, comment.line, "unread", &comment.reason));
        let skipped =
            self.skipped().into_iter().map(|skipped| (&skipped.file, skipped.line, "skipped", &skipped.reason));
        let kind = if self.denied.contains(&Deny::Unread) { "error" } else { "note" };
        for (file, line, what, why) in unread.chain(skipped) {
            short::line(out, Some((&shown(file.as_str()), (line, 1))), kind, &format!("{what}: {why}"))?;
        }
        short::problems(out, &self.problems)?;
        self.failures().try_for_each(|diagnostic| short::write(out, &diagnostic))?;
        self.summary(out)
    }

    fn summary(&self, out: &mut Out) -> io::Result<()> {
        let (word, color) = match (self.problems.errors.len(), self.has_failures()) {
            (0, false) => ("ok", AnsiColor::Green),
            (0, true) => ("FAILED", AnsiColor::Red),
            _ => ("ERROR", AnsiColor::Red),
        };
        let cells = distinct(self.results.iter().flat_map(|checked| &checked.cells)).len();
        let cells = if cells > 0 { format!(", {}", count_of(cells, "cell")) } else { String::new() };
        let verdicts = self.counts().into_iter().zip(Verdict::ALL);
        let verdicts = join(verdicts.map(|(count, verdict)| format!("{count} {}", verdict.as_str())), ", ");
        let snapshots = |is_counted: fn(&Comparison) -> bool| {
            self.snapshots.iter().filter(|comparison| is_counted(comparison)).count()
        };
        let extras = [
            (self.never_checked(), "claim", " never checked"),
            (self.comments(|checked| &checked.unread).len(), "comment", " unread"),
            (self.comments(|checked| &checked.not_built).len(), "claim", " not built"),
            (self.skipped().len(), "source", " skipped"),
            (snapshots(|comparison| comparison.state == State::Same), "snapshot", " unchanged"),
            (snapshots(|comparison| comparison.state == State::Blessed), "snapshot", " blessed"),
            (snapshots(Comparison::fails_run), "snapshot", " to review"),
            (self.problems.errors.len(), "error", ""),
        ];
        let extras: String = extras
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, state)| format!("; {}{state}", count_of(*number, noun)))
            .collect();
        writeln!(
            out,
            "{}: {} in {}{cells}: {verdicts}{extras}",
            out.styled(color.on_default().bold(), word),
            count_of(self.claims(), "claim"),
            count_of(self.files, "file")
        )?;
        match &self.left_out[..] {
            [] => Ok(()),
            targets => {
                writeln!(out, "left out, as they are not installed: {} (see `varplace doctor`)", join(targets, ", "))
            }
        }
    }

    fn cases(&self) -> Vec<Case> {
        let case = |(finding, cells): (&Finding, &[Cell])| Case {
            file: finding.file.as_ref().map(|file| shown(file.as_str())),
            line: finding.line,
            name: format!(
                "{} {}{}",
                subject_of(finding),
                finding.aspect.as_str(),
                finding.line.map(|line| format!(" (line {line})")).unwrap_or_default()
            ),
            result: match failure(finding, cells, self.strict) {
                Some(diagnostic) => CaseResult::Reported(diagnostic.into()),
                None if finding.outcomes.iter().all(|outcome| outcome.verdict == Verdict::Elided) => {
                    CaseResult::Skipped("elided in every cell")
                }
                None => CaseResult::Passed,
            },
        };
        let snapshots = self.snapshots.iter().filter_map(|comparison| self.snapshot_failure(comparison));
        self.findings()
            .map(case)
            .chain(snapshots.chain(self.denials()).chain(self.problems.diagnostics()).map(Case::of))
            .collect()
    }

    fn json(&self, out: &mut Out) -> io::Result<()> {
        let comment = |comment: &Unread| json!({"file": shown(comment.file.as_str()), "line": comment.line, "text": comment.text, "reason": comment.reason});
        let skipped = self.skipped().into_iter().map(
            |skipped| json!({"file": shown(skipped.file.as_str()), "line": skipped.line, "reason": skipped.reason}),
        );
        let comments = |list| self.comments(list).into_iter().map(comment).collect::<Vec<_>>();
        let readings = distinct(self.results.iter().flat_map(|checked| &checked.readings)).into_iter().map(|reading| {
            json!({"file": shown(reading.comment.file.as_str()), "line": reading.comment.line, "text": reading.comment.text, "claim": reading.claim})
        });
        let completed = self
            .completed()
            .map(|block| json!({"file": shown(block.file.as_str()), "line": block.line, "steps": block.steps}));
        let snapshot = |comparison: &Comparison| {
            let (status, changes) = match &comparison.state {
                State::Same => return None,
                State::Missing => ("missing", &[][..]),
                State::Different(changes) => ("different", &changes[..]),
                State::Orphaned => ("orphaned", &[][..]),
                State::Blessed => ("blessed", &[][..]),
            };
            let toolchain = |change: &ToolchainChange| json!({"target": change.target, "blessed": change.blessed, "current": change.current});
            let toolchains: Vec<_> = comparison.toolchain_changes.iter().map(toolchain).collect();
            Some(
                json!({"file": shown(&comparison.path), "status": status, "changes": changes, "toolchain_changes": toolchains}),
            )
        };
        let [held, elided, failed, unknown] = self.counts();
        let summary = json!({
            "files": self.files, "claims": self.claims(), "held": held, "elided": elided, "failed": failed, "unknown": unknown,
            "never_checked": self.never_checked(), "left_out": self.left_out,
            "unread": self.comments(|checked| &checked.unread).len(), "not_built": self.comments(|checked| &checked.not_built).len(),
            "skipped": self.skipped().len(),
        });
        json::document(out, &self.problems, |map| {
            map.serialize_entry("summary", &summary)?;
            map.serialize_entry("checks", &Stream(|| self.findings().flat_map(|(finding, _)| checks(finding))))?;
            map.serialize_entry("unread", &comments(|checked| &checked.unread))?;
            map.serialize_entry("not_built", &comments(|checked| &checked.not_built))?;
            map.serialize_entry("skipped", &skipped.collect::<Vec<_>>())?;
            map.serialize_entry("readings", &readings.collect::<Vec<_>>())?;
            map.serialize_entry("completed", &completed.collect::<Vec<_>>())?;
            map.serialize_entry("snapshots", &self.snapshots.iter().filter_map(snapshot).collect::<Vec<_>>())
        })
    }
}

#[derive(serde::Serialize)]
struct Check<'a> {
    file: Option<Name>,
    line: Option<u32>,
    function: Option<&'a str>,
    subject: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    ordinal: Option<u32>,
    aspect: &'a str,
    target: Option<&'a str>,
    level: Option<Level>,
    claimed: &'a str,
    found: &'a str,
    verdict: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    correction: Option<&'a str>,
}

fn checks(finding: &Finding) -> impl Iterator<Item = Check<'_>> {
    let file = finding.file.as_ref().map(|file| Name::from(shown(file.as_str())));
    finding.outcomes.iter().map(move |outcome| {
        let (target, level) = target_and_level(outcome.cell.as_ref());
        Check {
            file: file.clone(),
            line: finding.line,
            function: finding.function.as_deref(),
            subject: &finding.subject,
            ordinal: finding.ordinal,
            aspect: finding.aspect.as_str(),
            target,
            level,
            claimed: &outcome.claimed,
            found: &outcome.found,
            verdict: outcome.verdict.as_str(),
            reason: outcome.reason.as_deref(),
            correction: finding.correction.as_deref().filter(|_| outcome.verdict != Verdict::Held),
        }
    })
}

fn subject_of(finding: &Finding) -> String {
    label(finding.function.as_deref(), &finding.subject, finding.ordinal)
}

/// A finding that fails the run, with its cells collapsed.
pub fn failure(finding: &Finding, all: &[Cell], strict: bool) -> Option<Diagnostic> {
    let verdict = Some(finding.worst()).filter(|verdict| verdict.fails_run(strict))?;
    let failing: Vec<&Outcome> = finding.outcomes.iter().filter(|outcome| outcome.verdict.fails_run(strict)).collect();
    let claimed = distinct(failing.iter().map(|outcome| &outcome.claimed));
    let mut notes = Vec::new();
    for ((expected, found), outcomes) in
        group_by(failing.iter().map(|outcome| ((&outcome.claimed, &outcome.found), outcome)))
    {
        let cells: Vec<&Cell> = outcomes.iter().filter_map(|outcome| outcome.cell.as_ref()).collect();
        let cells = if cells.is_empty() { String::new() } else { format!(" {}", describe_cells(cells, all)) };
        let instead = if claimed.len() > 1 { format!(", where {expected} is claimed") } else { String::new() };
        notes.push(("found", format!("{found}{cells}{instead}")));
        notes.extend(
            distinct(outcomes.iter().filter_map(|outcome| outcome.reason.as_ref()))
                .into_iter()
                .map(|reason| ("why", reason.to_string())),
        );
    }
    notes.extend(finding.correction.as_ref().map(|claim| ("help", format!("this would be true: /* {claim} */"))));
    let by = match &finding.basis {
        Basis::Comment { .. } => String::new(),
        Basis::Configuration(what) => format!(" by {what}"),
    };
    Some(Diagnostic {
        file: finding.file.as_ref().map(|file| shown(file.as_str())),
        line: finding.line,
        excerpt: finding.excerpt.clone(),
        label: Some(format!("claimed {}{by}", join(claimed, "; "))),
        notes,
        ..Diagnostic::new(Severity::Failure, title(finding, verdict))
    })
}

fn title(finding: &Finding, verdict: Verdict) -> String {
    let subject = format!("`{}`", finding.subject);
    let what = match finding.aspect {
        Aspect::Run if verdict == Verdict::Failed => return "the program does not end as claimed".into(),
        Aspect::Budget => return format!("the region {} is over its budget", finding.subject),
        _ if finding.outcomes.iter().any(|outcome| outcome.found == "nothing") => {
            return format!("the rule for {subject} matches nothing");
        }
        Aspect::Run => "how the program ends".into(),
        Aspect::Place(Referent::Pointee) => format!("what {subject} points at"),
        Aspect::Place(_) => format!("where {subject} is"),
        Aspect::Size(Referent::Pointee) => format!("the size of what {subject} points at"),
        Aspect::Size(_) => format!("the size of {subject}"),
        Aspect::Input => format!("the input section of {subject}"),
        Aspect::Identity(Referent::Pointee) => format!("which object {subject} points at"),
        Aspect::Identity(_) => format!("what {subject} shares its address with"),
        Aspect::Address => format!("the address of {subject}"),
        Aspect::Alignment => format!("the alignment of {subject}"),
        Aspect::Reach => format!("what {subject} uses"),
        Aspect::StackDepth => format!("how much stack {subject} takes"),
        Aspect::Region(Referent::Pointee) => format!("the region of what {subject} points at"),
        Aspect::Region(_) => format!("the region of {subject}"),
        Aspect::Load => format!("where {subject} is loaded from"),
        Aspect::Startup => format!("what start-up code does to {subject}"),
    };
    match verdict {
        Verdict::Failed => format!("false claim about {what}"),
        Verdict::Elided => format!("elided claim about {what}, which --strict does not accept"),
        _ => format!("cannot tell {what}"),
    }
}
