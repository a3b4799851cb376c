//! Under `--prose`, gives the prose reader each comment with the code beside it.

mod beside;
mod lines;
mod printed;
#[cfg(test)]
mod tests;

use super::Mark;
use crate::claim::prose::{self, Beside, Code, Reading, Side, why};
use crate::claim::{Claim, Comment, Hint, Referent, Term, is_unmistakable};
use crate::support::words::join;
use crate::syntax::{Anchor, Source};
use beside::{beside, is_free};
pub(super) use lines::trailing_comment;

/// `marks` has one entry for each comment of the source, ordinary ones too. A heading gets one more for each further line.
pub fn reread(source: &Source, marks: &mut Vec<Mark>) {
    let mut identifiers = (0..source.code.tokens.len()).filter(|&token| source.code.is_identifier(token));
    let reader =
        Reader { source, has_containers: identifiers.any(|at| prose::names_a_container(source.code.word(at))) };
    let goes_on = |one: &Mark, next: &Mark| {
        let is_text = |mark: &Mark| reader.is_open(mark) && !matches!(mark.meaning, Comment::Claim { .. });
        is_text(one) && is_text(next) && lines::continues(source, next.comment)
    };
    let passages = marks.chunk_by_mut(goes_on).filter(|passage| reader.is_open(&passage[0]));
    let further: Vec<Mark> = passages.flat_map(|passage| reader.read_passage(passage)).collect();
    marks.extend(further);
    marks.sort_by_key(|mark| mark.comment);
}

struct Reader<'a> {
    source: &'a Source,
    has_containers: bool,
}

/// How a text reads beside some code.
struct Attempt {
    anchor: Anchor,
    beside: Beside,
    reading: Reading,
}

impl Reader<'_> {
    /// Whether it may be plain language. One word such as `.bss` is a strict claim too, but authors use it more freely.
    fn is_open(&self, mark: &Mark) -> bool {
        let source = self.source;
        match &mark.meaning {
            _ if mark.is_explicit() => false,
            Comment::Claim { claim, .. } | Comment::IfRegion(claim) => {
                let is_one_word = !join(&claim.clauses, " ").contains(' ');
                let is_lone = is_one_word && (claim.note.is_none() || source.stands_alone(mark.comment));
                is_lone && !mark.is_on_prototype(source)
                    || prose::parsed_by_accident(claim, |name| !source.declarations_of(name).is_empty())
                    || matches!(mark.meaning, Comment::IfRegion(_))
            }
            _ => true,
        }
    }

    /// Comments on consecutive lines are one text: "not" may stand on one, and its place on the next.
    fn read_passage(&self, passage: &mut [Mark]) -> Vec<Mark> {
        let source = self.source;
        let bodies: Vec<String> = passage.iter().map(|mark| source.comment_body(mark.comment)).collect();
        let text = join(&bodies, " ");
        let Attempt { anchor, beside, reading } = self.locate(passage, &text);
        // The report quotes the line that has the place.
        let quoted = bodies.iter().position(|body| prose::read(body, &beside) != Reading::Ordinary).unwrap_or(0);
        let is_on_free = matches!(&source.statements[anchor.statements()], [only] if is_free(source, only));
        let has_subject = !matches!(beside.code, Code::Print | Code::Other);
        let (first, mut further) = (passage[0].comment, Vec::new());
        for (index, mark) in passage.iter_mut().enumerate() {
            let is_strict = |claim: &Claim| !prose::parsed_by_accident(claim, |_| false);
            mark.meaning = match (&reading, &mark.meaning) {
                (Reading::Claim(claim), earlier) if index == quoted => {
                    if source.stands_alone(first) {
                        further = self.rest_of_group(mark.comment, &text, &anchor, &beside);
                    }
                    let is_same = |strict: &Claim| {
                        is_strict(strict) && strict.terms().eq(claim.terms()) && beside.code != Code::Print
                    };
                    if matches!(earlier, Comment::Claim { claim, .. } if is_same(claim) && anchor == mark.anchor) {
                        continue;
                    }
                    (mark.anchor, mark.is_prose) = (anchor.clone(), true);
                    Comment::Claim { claim: claim.clone().into(), explicit: false }
                }
                (Reading::Claim(_), _) => Comment::Ordinary,
                _ if is_on_free => Comment::Ordinary,
                (_, Comment::Claim { claim, .. })
                    if has_subject && is_strict(claim) && (is_unmistakable(&text) || reading == Reading::Ordinary) =>
                {
                    continue;
                }
                (_, Comment::IfRegion(claim)) if is_strict(claim) => continue,
                (Reading::Unread(why), _) if index == quoted => Comment::Unread(Hint::UnclearProse(why)),
                // An article cannot be edited to mend a claim, so none is an error.
                (Reading::Ordinary, Comment::Claim { .. } | Comment::Invalid { .. }) => Comment::Unread(Hint::Term),
                (Reading::Ordinary, Comment::MayMention(_) | Comment::Unread(Hint::Slip | Hint::Term)) => continue,
                _ => Comment::Ordinary,
            };
        }
        further
    }

    fn attempt(&self, anchor: Anchor, text: &str) -> Attempt {
        let beside = beside(self.source, &anchor, text).unwrap_or_default();
        let beside = Beside { has_containers: self.has_containers, ..beside };
        Attempt { reading: prose::read(text, &beside), anchor, beside }
    }

    /// Whether the comment that ends a line mentions a place.
    fn has_own_place(&self, line: u32) -> bool {
        let any_code = Beside { code: Code::Declaration, ..Beside::default() };
        let reading = |comment| prose::read(&self.source.comment_body(comment), &any_code);
        trailing_comment(self.source, line).is_some_and(|comment| reading(comment) != Reading::Ordinary)
    }

    /// The code that a passage is about, and how it reads there.
    fn locate(&self, passage: &[Mark], text: &str) -> Attempt {
        let (source, first) = (self.source, &passage[0]);
        let after_gap = lines::last_line(source, passage[passage.len() - 1].comment) + 2;
        // A ruled heading may have a blank line under it.
        let is_ruled = first.anchor == Anchor::Nothing && source.stands_alone(first.comment) && prose::is_ruled(text);
        let below = is_ruled.then(|| lines::code_on(source, after_gap)).flatten();
        let below = self.attempt(below.unwrap_or(first.anchor.clone()), text);
        let line_above = lines::first_line(source, first.comment) - 1;
        let above = lines::code_on(source, line_above).filter(|_| source.stands_alone(first.comment));
        let Some(above) = above.map(|anchor| self.attempt(anchor, text)) else { return below };
        let reads = |attempt: &Attempt| matches!(attempt.reading, Reading::Claim(_));
        let is_named = |attempt: &Attempt| reads(attempt) && prose::mentions(text, &attempt.beside);
        let is_pointee = |term: &Term| matches!(term, Term::Place(Referent::Pointee, _));
        let line_below = below.anchor.statements().last().map(|statement| source.last_line(statement));
        let unclear = |attempt| Attempt { reading: Reading::Unread(why::TWO_LINES), ..attempt };
        let (starts_with_comment, ends_with_comment) = lines::comments_at_ends(source, first.comment);
        match prose::side_named(text) {
            Some(side) => {
                if side == Side::Above {
                    above
                } else {
                    below
                }
            }
            None if lines::continues(source, first.comment) => above,
            None if !reads(&above) || is_named(&below) => below,
            None if is_named(&above) => above,
            None if self.has_own_place(line_above) || prose::is_heading(text) && reads(&below) => below,
            None if reads(&below) && starts_with_comment && ends_with_comment => unclear(below),
            None if !starts_with_comment
                && (line_below.is_none_or(|line| self.has_own_place(line)) || ends_with_comment) =>
            {
                above
            }
            None if !starts_with_comment
                && reads(&below)
                && line_below.and_then(|line| trailing_comment(source, line)).is_some() =>
            {
                unclear(below)
            }
            // Any declaration could be "on the stack", but few lines have a target to be on the heap.
            None if !reads(&below)
                && matches!(&above.reading, Reading::Claim(claim) if claim.terms().any(is_pointee)) =>
            {
                above
            }
            None => below,
        }
    }

    /// A comment above a group covers the lines that are like the first. A heading covers all that suit its words.
    fn rest_of_group(&self, comment: usize, text: &str, anchor: &Anchor, first: &Beside) -> Vec<Mark> {
        let sort = |beside: &Beside| {
            let subject = beside.variables.iter().find(|variable| variable.is_subject)?;
            let value = (beside.code != Code::Print || subject.shape != prose::Shape::Pointer).then_some(subject.value);
            Some((subject.is_static, subject.is_const, value, subject.printed))
        };
        let suits = |beside: &Beside| match prose::is_heading(text) {
            true => sort(beside).is_some_and(|(is_static, ..)| prose::calls_local(text) != Some(false) || is_static),
            false => sort(beside) == sort(first),
        };
        let source = self.source;
        let line_of = |anchor: &Anchor| source.last_line(anchor.statements().end - 1);
        let side = if line_of(anchor) < lines::first_line(source, comment) { Side::Above } else { Side::Below };
        // Under a line, a comment may well be about that line alone.
        let group = lines::group(source, anchor, side).take_while(|_| side == Side::Below || prose::is_heading(text));
        let attempts =
            group.filter(|anchor| !self.has_own_place(line_of(anchor))).map(|anchor| self.attempt(anchor, text));
        let alike = attempts
            .take_while(|next| !prose::mentions(text, first) && next.beside.code == first.code && suits(&next.beside));
        let mark = |Attempt { anchor, reading, .. }| {
            let meaning = match reading {
                Reading::Claim(claim) => Comment::Claim { claim: claim.into(), explicit: false },
                Reading::Unread(why) => Comment::Unread(Hint::UnclearProse(why)),
                Reading::Ordinary => Comment::Ordinary,
            };
            Mark { comment, anchor, meaning, is_prose: true }
        };
        alike.map(mark).collect()
    }
}
