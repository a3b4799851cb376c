//! Which code a comment is about: its own line, the line above or below, or a group of lines.

use super::beside::beside;
use super::lines::{self, trailing_comment};
use super::printed;
use crate::claim::prose::{self, Beside, Code, Reading, Side, why};
use crate::claim::{Comment, Hint, Referent, Term};
use crate::syntax::{Anchor, Mark, Source};

pub struct Reader<'a> {
    pub source: &'a Source,
    pub has_containers: bool,
}

/// How a text reads beside some code.
pub struct Attempt {
    pub anchor: Anchor,
    pub beside: Beside,
    pub reading: Reading,
}

impl Reader<'_> {
    pub fn attempt(&self, anchor: Anchor, text: &str) -> Attempt {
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
    pub fn locate(&self, passage: &[Mark], text: &str) -> Attempt {
        let (source, first) = (self.source, &passage[0]);
        let after_gap = lines::last_line(source, passage[passage.len() - 1].comment) + 2;
        // A ruled heading may have a blank line under it.
        let is_ruled = first.anchor == Anchor::Nothing && source.stands_alone(first.comment) && prose::is_ruled(text);
        let below = is_ruled.then(|| lines::code_on(source, after_gap)).flatten();
        let below = below.unwrap_or(first.anchor.clone());
        // A group of printed addresses may start with a line that prints its title.
        let is_title = source.stands_alone(first.comment) && printed::is_title(source, below.statements());
        let titled = is_title.then(|| lines::group(source, &below, Side::Below).next()).flatten();
        let titled = titled.map(|anchor| self.attempt(anchor, text)).filter(|next| next.beside.code == Code::Print);
        let below = titled.unwrap_or_else(|| self.attempt(below, text));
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
            Some(Side::Above) => above,
            Some(Side::Below) => below,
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
    pub fn rest_of_group(&self, comment: usize, text: &str, anchor: &Anchor, first: &Beside) -> Vec<Mark> {
        let sort = |beside: &Beside| {
            let subject = beside.variables.iter().find(|variable| variable.is_subject)?;
            let value = (beside.code != Code::Print).then_some(subject.value);
            Some((subject.is_static, subject.is_const, value, subject.printed))
        };
        let source = self.source;
        let line_of = |anchor: &Anchor| source.last_line(anchor.statements().end - 1);
        // An unlike line with a comment of its own may be there as the exception.
        let suits = |Attempt { anchor, beside, .. }: &Attempt| match prose::is_heading(text)
            && trailing_comment(source, line_of(anchor)).is_none()
        {
            true => sort(beside).is_some_and(|(is_static, ..)| prose::calls_local(text) != Some(false) || is_static),
            false => sort(beside).is_some() && sort(beside) == sort(first),
        };
        let side = if line_of(anchor) < lines::first_line(source, comment) { Side::Above } else { Side::Below };
        // Under a line, a comment may well be about that line alone.
        let group = lines::group(source, anchor, side).take_while(|_| side == Side::Below || prose::is_heading(text));
        let attempts =
            group.filter(|anchor| !self.has_own_place(line_of(anchor))).map(|anchor| self.attempt(anchor, text));
        let alike =
            attempts.take_while(|next| !prose::mentions(text, first) && next.beside.code == first.code && suits(next));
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
