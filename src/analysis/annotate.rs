//! A source with true claims added and false ones corrected. Every other byte stays as it is.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use unicode_width::UnicodeWidthStr;

use crate::bind::{Claimed, declared_by};
use crate::check::{Checker, Verdict, corrected, true_claim};
use crate::claim::{Claim, NOTE_DASHES, Referent, Wanted};
use crate::model::{Kind, Name, Observation, Problem, Shape};
use crate::observe::{Example, Survey};
use crate::syntax::{Annotated, BYTE_ORDER_MARK, Form, Source, TextEncoding};

const TAB_WIDTH: usize = 8;
/// A longer line does not push its neighbours' claims to the right.
const WIDEST_ALIGNED: usize = 64;

#[derive(Default)]
pub struct Annotation {
    pub text: Vec<u8>,
    pub added: usize,
    pub corrected: usize,
    /// Claims that neither pass nor can be put right.
    pub unsettled: Vec<Problem>,
    pub errors: Vec<Problem>,
}

struct Edit {
    replaced: Range<usize>,
    text: String,
}

/// A pointer that a statement declares, by the statement's index and the pointer's name.
pub type Declared = (usize, Name);

/// The local pointers with no claim whose initial value comes from a call, in a file that names an allocator.
pub fn possible_allocations(example: &Example, survey: &Survey) -> FxHashSet<Declared> {
    const ALLOCATOR_WORDS: [&str; 3] = ["alloc", "dup", "memalign"];
    let (source, code) = (example.source(), &example.source().code);
    let is_call = |token: usize| code.is_identifier(token) && code.is(token + 1, b'(');
    let allocates = |file: &Arc<Annotated>| {
        ALLOCATOR_WORDS.iter().any(|word| memchr::memmem::find(&file.source.code.text, word.as_bytes()).is_some())
    };
    let has_main = survey
        .observations
        .iter()
        .flat_map(|build| &build.objects)
        .any(|object| object.name == "main" && object.kind == Kind::Function);
    let mut found = FxHashSet::default();
    if !has_main || !survey.files.iter().any(allocates) {
        return found;
    }
    let claimed: FxHashSet<usize> = example.file.claimed_statements(None).collect();
    for (index, statement) in source
        .statements
        .iter()
        .enumerate()
        .filter(|(index, statement)| !statement.at_file_scope() && !claimed.contains(index))
    {
        for declarator in statement
            .declarators
            .iter()
            .filter(|declarator| declarator.initializer.clone().is_some_and(|mut value| value.any(is_call)))
        {
            let mut objects = survey.observations.iter().flat_map(|build| build.at(&source.spot(index)));
            let name = code.word(declarator.name);
            found.extend(
                objects
                    .any(|object| object.name == name && object.ty.shape == Shape::Pointer)
                    .then(|| (index, name.into())),
            );
        }
    }
    found
}

/// The pointers whose claim on what they point at passes, and holds in some build.
pub fn confirmed_allocations(checker: &Checker, example: &Example, survey: &Survey) -> FxHashSet<Declared> {
    let mut confirmed = FxHashSet::default();
    for claim in
        checker.claims(survey, Some(example)).claims.iter().filter(|claim| claim.source().key == example.source().key)
    {
        for subject in &claim.subjects {
            let mut pointer = subject.clone();
            let on_pointee = subject.demands.iter().filter(|demand| demand.aspect.referent() == Referent::Pointee);
            pointer.demands = on_pointee.cloned().collect();
            let verdicts = checker.verdicts(claim, &[pointer], &survey.observations);
            if verdicts.contains(&Verdict::Held) && !verdicts.iter().any(|verdict| verdict.fails_run(checker.strict)) {
                confirmed.insert((subject.statement, subject.name.clone()));
            }
        }
    }
    confirmed
}

/// `allocations` are the pointers to claim `heap` of.
pub fn annotate(
    checker: &Checker,
    example: &Example,
    survey: &Survey,
    encoding: TextEncoding,
    allocations: &FxHashSet<Declared>,
) -> Annotation {
    let (source, observations) = (example.source(), &survey.observations);
    let claims = checker.claims(survey, Some(example));
    let mut annotation = Annotation { errors: [&survey.errors[..], &claims.errors].concat(), ..Annotation::default() };
    let mut edits = Vec::new();
    let mut claimed = FxHashSet::default();
    for claim in claims.claims.iter().filter(|claim| claim.source().key == source.key) {
        let comment = claim.mark().comment;
        claimed.extend(claim.subjects.iter().map(|subject| subject.statement));
        let verdicts = checker.verdicts(claim, &claim.subjects, observations);
        let is_refuted = verdicts.iter().any(|&verdict| checker.refutes(verdict));
        let fixed = (is_refuted && !claim.mark().is_prose).then(|| corrected(checker, claim, observations)).flatten();
        if verdicts.contains(&Verdict::Unknown) || is_refuted && fixed.is_none() {
            let message = if fixed.is_some() {
                "this claim is unknown in some cells"
            } else {
                "this claim does not pass, and was left as it is"
            };
            annotation
                .unsettled
                .push(source.at_comment(comment, Problem::new(message).help("`varplace verify` says why")));
        }
        if let Some(fixed) = fixed {
            let (replaced, mut text) =
                (claim_bytes(source, comment, encoding), Claim { note: None, ..fixed }.to_string());
            // `int stk[100]; /* stack */` may say what the array is for.
            let old = source.decode(replaced.clone());
            let is_plain_word = matches!(
                Wanted::from_word(&old),
                Some(Wanted::Stack | Wanted::Register | Wanted::Heap | Wanted::Mapping)
            );
            if is_plain_word && !claim.mark().is_explicit() && !text.contains(&old.to_lowercase()) {
                text += &format!(" -- {old}");
            }
            edits.push(Edit { replaced, text });
        }
    }
    annotation.corrected = edits.len();
    edits.extend(place_comments(source, &new_claims(checker, source, observations, &claimed, allocations)));
    annotation.added = edits.len() - annotation.corrected;
    edits.sort_by_key(|edit| edit.replaced.start);
    let mut copied = 0;
    for edit in edits {
        annotation.text.extend(&source.code.text[copied..edit.replaced.start]);
        annotation.text.extend(edit.text.as_bytes());
        copied = edit.replaced.end;
    }
    annotation.text.extend(&source.code.text[copied..]);
    annotation
}

/// The part of a comment between its opening and its note.
fn claim_bytes(source: &Source, comment: usize, encoding: TextEncoding) -> Range<usize> {
    let span = source.comments[comment].span.clone();
    let text = &source.code.text[span.clone()];
    let is_decoration = |byte: &&u8| b"/*!<".contains(byte) || byte.is_ascii_whitespace();
    let mut start = text.iter().take_while(is_decoration).count();
    if text[start..].get(..9).is_some_and(|prefix| prefix.eq_ignore_ascii_case(b"varplace:")) {
        start += 9 + text[start + 9..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
    }
    let dashes = NOTE_DASHES.iter().filter_map(|dash| memchr::memmem::find(text, &encoding.encode(dash).0));
    let end = dashes.min().unwrap_or(text.len());
    span.start + start..span.start + end - text[start..end].iter().rev().take_while(is_decoration).count()
}

/// For each line on which a declaration with no claim ends, the claim to give it.
fn new_claims(
    checker: &Checker,
    source: &Source,
    observations: &[Observation],
    claimed: &FxHashSet<usize>,
    allocations: &FxHashSet<Declared>,
) -> BTreeMap<u32, String> {
    let variables_of = |statement: usize| -> Vec<Claimed> {
        let declared = declared_by(source, statement, 0..u32::MAX, observations);
        declared.into_iter().filter(|subject| subject.kind == Kind::Variable).collect()
    };
    let mut by_line = BTreeMap::<u32, Vec<Claimed>>::new();
    for (index, statement) in source.statements.iter().enumerate().filter(|(index, _)| !claimed.contains(index)) {
        let is_static = |subject: &Claimed| {
            observations
                .iter()
                .flat_map(|observation| subject.subject.objects(observation))
                .any(|object| object.has_static_storage())
        };
        // A macro's own locals are not the user's declarations.
        let declares = statement.form == Form::Declaration || !statement.declarators.is_empty();
        let only_refers = statement.specifiers.is_extern
            && statement.declarators.iter().all(|declarator| declarator.initializer.is_none());
        let variables =
            variables_of(index).into_iter().filter(|subject| !only_refers && (declares || is_static(subject)));
        variables.for_each(|subject| by_line.entry(source.last_line(index)).or_default().push(subject));
    }
    let allocates = |subject: &Claimed| allocations.contains(&(subject.statement, subject.name.clone()));
    let claim = |(line, subjects): (u32, Vec<Claimed>)| {
        let on_line = source.statements_in(source.line_span(line));
        let is_spread = subjects.len() > 1 && subjects.iter().any(|subject| source.line_of(subject.offset) != line);
        let is_alone = !is_spread
            && on_line.clone().all(|statement| !source.statements[statement].is_function())
            && on_line.flat_map(variables_of).count() == subjects.len();
        Some((line, true_claim(checker, source, &subjects, observations, is_alone, allocates)?.to_string()))
    };
    by_line.into_iter().filter_map(claim).collect()
}

/// Where a line's code ends, and where a comment after that starts.
fn ends_of(source: &Source, line: u32) -> Option<(usize, Option<usize>)> {
    let (span, tokens) = (source.line_span(line), &source.code.tokens);
    let code_end = tokens[..tokens.partition_point(|token| token.span().start < span.end)]
        .last()
        .map(|token| token.span().end)
        .filter(|&end| end > span.start)?;
    let comment = source.comments.get(source.comments.partition_point(|comment| comment.span.start < code_end));
    Some((code_end, comment.map(|comment| comment.span.start).filter(|&start| start < span.end)))
}

fn column_of(source: &Source, offset: usize) -> usize {
    let before = source.decode(source.line_span(source.line_of(offset.saturating_sub(1))).start..offset);
    let pieces = before.split('\t').map(|piece| piece.trim_start_matches('\u{feff}').width());
    pieces.reduce(|column, piece| (column / TAB_WIDTH + 1) * TAB_WIDTH + piece).unwrap_or(0)
}

fn place_comments(source: &Source, claims: &BTreeMap<u32, String>) -> Vec<Edit> {
    let lines: Vec<u32> = claims.keys().copied().collect();
    let has_comment = |line: u32| ends_of(source, line).is_some_and(|(_, comment)| comment.is_some());
    let is_neighbour = |line: u32| claims.contains_key(&line) || has_comment(line);
    let mut edits = Vec::new();
    for run in lines.chunk_by(|left, right| (left + 1..*right).all(has_comment)) {
        let first = (1..run[0]).rev().take_while(|&line| is_neighbour(line)).last().unwrap_or(run[0]);
        let ends: Vec<_> =
            (first..).take_while(|&line| is_neighbour(line)).filter_map(|line| ends_of(source, line)).collect();
        let widths = ends.iter().filter(|(_, comment)| comment.is_none()).map(|(end, _)| column_of(source, *end) + 1);
        let existing = ends.iter().filter_map(|(_, comment)| Some(column_of(source, (*comment)?)));
        let column = existing.max().or(widths.filter(|&width| width <= WIDEST_ALIGNED).max()).unwrap_or(0);
        edits.extend(run.iter().filter_map(|line| place_comment(source, *line, &claims[line], column)));
    }
    edits
}

/// After the code; or on a line of its own above it, where another comment has that place.
fn place_comment(source: &Source, line: u32, claim: &str, column: usize) -> Option<Edit> {
    let (code_end, comment) = ends_of(source, line)?;
    let span = source.line_span(line);
    let text = &source.code.text[span.clone()];
    let start = span.start + if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let first_statement = source.offset_of(source.statements[source.statements_in(span.clone()).next()?].tokens.start);
    let indentation =
        source.code.text.get(start..first_statement).filter(|before| before.iter().all(|byte| b" \t".contains(byte)));
    Some(match (comment, indentation) {
        (Some(_), Some(indentation)) => {
            let previous = &source.code.text[source.line_span(line - 1)];
            let line_end = if text.ends_with(b"\r\n") || !text.ends_with(b"\n") && previous.ends_with(b"\r\n") {
                "\r\n"
            } else {
                "\n"
            };
            Edit {
                replaced: start..start,
                text: format!("{}/* {claim} */{line_end}", String::from_utf8_lossy(indentation)),
            }
        }
        _ => {
            let gap = if comment.is_some() { 1 } else { column.saturating_sub(column_of(source, code_end)).max(1) };
            Edit { replaced: code_end..code_end, text: format!("{}/* {claim} */", " ".repeat(gap)) }
        }
    })
}
