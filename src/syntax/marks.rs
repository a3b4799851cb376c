//! The comments of a file that matter, found before anything is built.

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::claim::{Claim, Comment, Referent, Surroundings, recognize};
use crate::model::Name;
use crate::support::files;
use crate::syntax::{Anchor, Form, Source, TextEncoding};

/// How to read comments.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub encoding: TextEncoding,
    pub prose: bool,
    /// The image is the user's own, given with `--elf`.
    pub firmware: bool,
}

pub struct Annotated {
    pub source: Source,
    pub marks: Vec<Mark>,
}

/// A comment that is not ordinary.
pub struct Mark {
    pub comment: usize,
    pub anchor: Anchor,
    pub meaning: Comment,
    pub is_prose: bool,
}

impl Annotated {
    pub fn new(source: Source, reading: Reading) -> Result<Self> {
        ensure!(
            !reading.prose || source.is_decodable(),
            "{} is not {}, so its comments cannot be read; name its encoding, as in `--encoding gbk`",
            files::shown(&source.path),
            reading.encoding.name()
        );
        let mut marks: Vec<Mark> = (0..source.comments.len()).map(|comment| mark(&source, comment, reading)).collect();
        if reading.prose {
            super::prose::reread(&source, &mut marks);
        }
        marks.retain(|mark| mark.meaning != Comment::Ordinary);
        Ok(Self { source, marks })
    }

    /// Whether it asks for anything to be checked, well or badly.
    pub fn has_claims(&self) -> bool {
        let runs = |mark: &Mark| matches!(mark.meaning, Comment::Directive(crate::claim::Directive::Run(..)));
        self.marks
            .iter()
            .any(|mark| matches!(mark.meaning, Comment::Claim { .. } | Comment::Invalid { .. }) || runs(mark))
    }

    pub fn claims_pointees(&self) -> bool {
        self.claimed_statements(Some(Referent::Pointee)).next().is_some()
    }

    /// The statements beside the claims, or beside those that speak of one thing.
    pub fn claimed_statements(&self, about: Option<Referent>) -> impl Iterator<Item = usize> {
        let speaks_of = move |claim: &Claim| about.is_none_or(|about| claim.speaks_of(about));
        self.marks
            .iter()
            .filter(move |mark| mark.claim().is_some_and(speaks_of))
            .flat_map(|mark| mark.statements(&self.source))
    }
}

impl Mark {
    pub fn claim(&self) -> Option<&Claim> {
        match &self.meaning {
            Comment::Claim { claim, .. } | Comment::IfRegion(claim) => Some(claim),
            _ => None,
        }
    }

    /// Those beside it, and the one to which a bare macro at their end may belong.
    pub fn statements(&self, source: &Source) -> Range<usize> {
        let Anchor::Code { statements, .. } = &self.anchor else { return 0..0 };
        let attributes =
            source.statements[statements.end - 1..].iter().take_while(|statement| statement.form == Form::BareMacro);
        statements.start..(statements.end + attributes.count()).min(source.statements.len())
    }

    /// The `#if` branch that it lies in.
    pub fn branch(&self, source: &Source) -> Option<usize> {
        source.branch_at(source.comments[self.comment].span.start)
    }
}

fn mark(source: &Source, comment: usize, reading: Reading) -> Mark {
    let (body, anchor) = (source.comment_body(comment), source.anchor(comment));
    let statements = match &anchor {
        Anchor::Code { statements, .. } => &source.statements[statements.clone()],
        _ => &[],
    };
    let code = &source.code;
    // Only a comment that starts with `NAME:` can depend on the names beside it.
    let head = body.split([':', '\u{ff1a}']).next().filter(|head| head.len() < body.len()).map(str::trim);
    let is_declared = |name: &&str| {
        let declares = |statement: &crate::syntax::Statement| match statement.form {
            Form::Declaration | Form::Function { .. } => statement
                .declarators
                .iter()
                .flat_map(|declarator| &declarator.candidates)
                .any(|&token| code.word(token) == *name),
            _ => statement.tokens.clone().any(|token| code.word(token) == *name),
        };
        statements.iter().any(declares)
    };
    let names: Vec<Name> = head.filter(is_declared).map(Name::from).into_iter().collect();
    let is_prototype = |statement: &crate::syntax::Statement| {
        statement.is_prototype() && statement.declarators.iter().all(|declarator| declarator.certain)
    };
    let never = anchor == Anchor::Never || !statements.is_empty() && statements.iter().all(is_prototype);
    let declares = statements.iter().any(|statement| !statement.declarators.is_empty());
    let is_type = |statement: &crate::syntax::Statement| {
        statement.specifiers.is_typedef || ["struct", "union", "enum"].contains(&code.word(statement.tokens.start))
    };
    let is_type_only = !declares && statements.first().is_some_and(is_type);
    let meaning = match recognize(&body, &Surroundings { names: &names, firmware: reading.firmware }) {
        kept @ (Comment::Directive(_)
        | Comment::Claim { explicit: true, .. }
        | Comment::Invalid { explicit: true, .. }) => kept,
        Comment::Claim { .. } if never && body.contains('.') && is_inside_call(source, comment) => Comment::Unread,
        _ if never => Comment::Ordinary,
        // A heading such as `Stack`, on the type of that name.
        Comment::Claim { .. } | Comment::Invalid { .. } if is_type_only && !body.contains('.') => Comment::Ordinary,
        // A Markdown heading starts an example's lesson.
        Comment::Unread | Comment::MayMentionRegion(_) if !declares || body.starts_with("# ") => Comment::Ordinary,
        other => other,
    };
    Mark { comment, anchor: if never { Anchor::Never } else { anchor }, meaning, is_prose: false }
}

fn is_inside_call(source: &Source, comment: usize) -> bool {
    let comment = &source.comments[comment];
    let around = &source.statements[source.statements_in(comment.span.clone())];
    !comment.in_preprocessor_line && around.iter().any(|statement| statement.form != Form::Declaration)
}
