//! Under `--prose`, gives the prose reader each comment with the code beside it.

mod beside;
mod lines;
mod locate;
mod printed;
#[cfg(test)]
mod tests;

use super::Mark;
use crate::claim::prose::{self, Code, Reading};
use crate::claim::{Claim, Comment, Hint, Referent, Term, is_unmistakable};
use crate::support::words::join;
use crate::syntax::Source;
use beside::is_free;
pub(super) use lines::trailing_comment;
use locate::{Attempt, Reader};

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

impl Reader<'_> {
    /// Whether it may be plain language. One word such as `.bss` is a strict claim too, but authors use it more freely.
    fn is_open(&self, mark: &Mark) -> bool {
        let source = self.source;
        match &mark.meaning {
            _ if mark.is_explicit() => false,
            Comment::Claim { claim, .. } | Comment::IfRegion(claim) => {
                let is_one_word = !join(&claim.clauses, " ").contains(' ');
                let is_lone = is_one_word && (claim.note.is_none() || source.stands_alone(mark.comment));
                // The strict grammar has no subject for `printf("%p", &n); // .bss (zeroed)`.
                let is_unnamed = claim.clauses.iter().all(|clause| clause.name.is_none());
                let is_on_print = || self.attempt(mark.anchor.clone(), "").beside.code == Code::Print;
                let is_on_literal = claim.terms().any(|term| matches!(term, Term::Place(Referent::String, _)));
                is_lone && !mark.is_on_prototype(source)
                    || is_unnamed && !is_on_literal && is_on_print()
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
        // Lines that follow commented-out code stand by themselves if they name the real code.
        let after_code =
            join(&bodies[bodies.iter().rposition(|body| prose::is_code(body)).map_or(0, |at| at + 1)..], " ");
        let is_apart =
            bodies.len() > 1 && prose::mentions(&after_code, &self.attempt(passage[0].anchor.clone(), "").beside);
        let text = if is_apart { after_code } else { join(&bodies, " ") };
        let Attempt { anchor, beside, reading } = self.locate(passage, &text);
        // The report quotes the line that has the place.
        let quoted = bodies.iter().position(|body| prose::read(body, &beside) != Reading::Ordinary).unwrap_or(0);
        let is_on_free = matches!(&source.statements[anchor.statements()], [only] if is_free(source, only));
        // The strict grammar knows no subject for a printed address, and another one for `p->n = 0`.
        let is_indirect = beside.code == Code::Print || beside.variables.iter().any(|own| own.printed.is_some());
        let has_subject = !is_indirect && beside.code != Code::Other;
        let (first, mut further) = (passage[0].comment, Vec::new());
        for (index, mark) in passage.iter_mut().enumerate() {
            let is_strict = |claim: &Claim| !prose::parsed_by_accident(claim, |_| false);
            mark.meaning = match (&reading, &mark.meaning) {
                (Reading::Claim(claim), earlier) if index == quoted => {
                    if source.stands_alone(first) {
                        further = self.rest_of_group(mark.comment, &text, &anchor, &beside);
                    }
                    let is_same =
                        |strict: &Claim| is_strict(strict) && strict.terms().eq(claim.terms()) && !is_indirect;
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
}
