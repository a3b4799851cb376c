//! The comments of a file that matter, found before anything is built.

use std::ops::Range;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::claim::{
    Claim, Comment, Directive, Hint, Referent, Surroundings, Term, Wanted, is_unmistakable, recognize, root_of,
};

use crate::syntax::{Anchor, Form, Role, Source, Statement, TextEncoding};

/// How to read comments.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub encoding: TextEncoding,
    /// `--prose`: read plain language too.
    pub prose: bool,
    /// The image is the user's own, given with `--elf`.
    pub firmware: bool,
}

/// A source with its comments read.
pub struct Annotated {
    pub source: Source,
    pub marks: Vec<Mark>,
}

/// A comment that is a claim or a directive, or that mentions a place.
pub struct Mark {
    /// An index into the source's comments.
    pub comment: usize,
    pub anchor: Anchor,
    pub meaning: Comment,
    /// Its claim was read from plain language.
    pub is_prose: bool,
}

impl Annotated {
    /// Reads the comments of a source.
    pub fn new(source: Source, reading: Reading) -> Result<Self> {
        if reading.prose {
            source.check_encoding()?;
        }
        // Most claims are worded like an earlier one, so each wording is read once.
        let mut wordings = FxHashMap::<&[u8], (String, Comment)>::default();
        let mut marks = Vec::with_capacity(source.comments.len());
        for (comment, written) in source.comments.iter().enumerate() {
            let (body, meaning) = wordings.entry(&source.code.text[written.span.clone()]).or_insert_with(|| {
                let body = source.comment_body(comment);
                let meaning = recognize(&body, &Surroundings { names: &[], firmware: reading.firmware });
                (body, meaning)
            });
            marks.extend(mark(&source, comment, body, meaning.clone(), reading));
        }
        if reading.prose {
            super::prose::reread(&source, &mut marks);
            super::fragment::doubt_guessed_scopes(&source, &mut marks);
        }
        marks.retain(|mark| mark.meaning != Comment::Ordinary);
        marks.shrink_to_fit();
        Ok(Self { source, marks })
    }

    /// Whether it asks for anything to be checked, well or badly.
    pub fn has_claims(&self) -> bool {
        self.marks.iter().any(|mark| match mark.meaning {
            Comment::Directive(Directive::Run(..)) => true,
            Comment::Claim { explicit, .. } | Comment::Invalid { explicit, .. } => {
                explicit || !matches!(mark.anchor, Anchor::Aside(_))
            }
            _ => false,
        })
    }

    /// Whether any claim says what a pointer points at.
    pub fn claims_pointees(&self) -> bool {
        self.claimed_statements(Some(Referent::Pointee)).next().is_some()
    }

    /// The variables of which a claim may mean a member or an element, and perhaps some other words.
    pub fn roots_of_paths(&self) -> impl Iterator<Item = &str> {
        let (code, statements) = (&self.source.code, &self.source.statements);
        self.marks.iter().filter_map(|mark| Some((mark, mark.claim()?))).flat_map(move |(mark, claim)| {
            let named = claim.clauses.iter().filter_map(|clause| clause.name.as_ref());
            let named = named.chain(claim.terms().filter_map(Term::other));
            // The left side of an assignment is a subject too.
            let beside = statements[mark.anchor.statements()].iter().filter(|own| own.declarators.is_empty());
            let words = beside.flat_map(|statement| statement.tokens.clone()).map(|token| code.word(token));
            named.map(|name| root_of(name.trim_start_matches('*'))).chain(words)
        })
    }

    /// The statements beside the claims, or beside those that speak of one thing.
    /// A claim on a prototype brings in the function's definition.
    pub fn claimed_statements(&self, about: Option<Referent>) -> impl Iterator<Item = usize> {
        let source = &self.source;
        let speaks_of = move |claim: &Claim| about.is_none_or(|about| claim.speaks_of(about));
        let marks = self.marks.iter().filter(move |mark| mark.claim().is_some_and(speaks_of));
        marks.flat_map(|mark| mark.statements(source)).flat_map(|index| {
            let statement = &source.statements[index];
            let functions = if statement.is_prototype() { &statement.declarators[..] } else { &[] };
            let definitions =
                functions.iter().flat_map(|function| source.linked_declarations_of(source.code.word(function.name)));
            std::iter::once(index).chain(definitions.map(|definition| definition.statement))
        })
    }
}

impl Mark {
    /// Its claim, if its text parses as one.
    pub fn claim(&self) -> Option<&Claim> {
        match &self.meaning {
            Comment::Claim { claim, .. } | Comment::IfRegion(claim) => Some(&**claim),
            _ => None,
        }
    }

    /// Whether it starts with `varplace:`.
    pub fn is_explicit(&self) -> bool {
        matches!(
            self.meaning,
            Comment::Directive(_) | Comment::Claim { explicit: true, .. } | Comment::Invalid { explicit: true, .. }
        )
    }

    /// The statements beside it. A macro with no `;` may be an attribute, so the statement after one is included.
    pub fn statements(&self, source: &Source) -> Range<usize> {
        let statements = self.anchor.statements();
        if statements.is_empty() {
            return statements;
        }
        let attributes =
            source.statements[statements.end - 1..].iter().take_while(|statement| statement.form == Form::BareMacro);
        statements.start..(statements.end + attributes.count()).min(source.statements.len())
    }

    /// The `#if` branch that it lies in.
    pub fn branch(&self, source: &Source) -> Option<usize> {
        source.branch_at(source.comments[self.comment].span.start)
    }

    /// The line on which it starts.
    pub fn line(&self, source: &Source) -> u32 {
        source.line_of(source.comments[self.comment].span.start)
    }

    /// Whether it stands beside declarations of functions, and no macro makes that doubtful.
    pub fn is_on_prototype(&self, source: &Source) -> bool {
        let is_prototype = |statement: &Statement| {
            statement.is_prototype() && statement.declarators.iter().all(|declarator| declarator.certain)
        };
        let statements = self.beside(source);
        !statements.is_empty() && statements.iter().all(is_prototype)
    }

    fn beside<'a>(&self, source: &'a Source) -> &'a [Statement] {
        &source.statements[self.anchor.statements()]
    }

    /// Whether it stands on a `typedef`, or on a `struct` that declares no variable.
    fn is_on_type(&self, source: &Source) -> bool {
        let statements = self.beside(source);
        let is_type = |first: &Statement| {
            first.specifiers.is_typedef || ["struct", "union", "enum"].contains(&source.code.word(first.tokens.start))
        };
        statements.iter().all(|statement| statement.declarators.is_empty()) && statements.first().is_some_and(is_type)
    }
}

/// `meaning` is that of `body` alone. `None` for an ordinary comment, except under `--prose`, which reads those too.
fn mark(source: &Source, comment: usize, body: &str, mut meaning: Comment, reading: Reading) -> Option<Mark> {
    // Only a comment that starts with `NAME:` can depend on the names beside it.
    let head = body.split_once([':', '\u{ff1a}']).map(|(head, _)| head.trim());
    if meaning == Comment::Ordinary && head.is_none() && !reading.prose {
        return None;
    }
    let mut anchor = source.anchor(comment);
    if let Anchor::Code { statements, .. } = &mut anchor {
        *statements = source.as_written(statements.clone());
    }
    if let Some(name) = head.filter(|name| anchor.statements().any(|statement| is_named_by(source, statement, name))) {
        meaning = recognize(body, &Surroundings { names: &[name.into()], firmware: reading.firmware });
    }
    let mut mark = Mark { comment, anchor, meaning, is_prose: false };
    if is_everyday_use(source, &mark, body) {
        mark.meaning = Comment::Ordinary;
    }
    Some(mark)
}

/// Whether a declaration declares a name, or any other statement uses it.
fn is_named_by(source: &Source, index: usize, name: &str) -> bool {
    let statement = &source.statements[index];
    match statement.form {
        Form::Declaration | Form::Function { .. } => {
            let mut candidates = statement.declarators.iter().flat_map(|declarator| &declarator.candidates);
            candidates.any(|&token| source.code.word(token) == name)
        }
        _ => source.mentions(index, name),
    }
}

/// Whether words such as `stack` and `mapping` have their everyday meaning here, as in `int top; /* stack */` on
/// a member. This is the only place where a comment's position makes it ordinary.
fn is_everyday_use(source: &Source, mark: &Mark, body: &str) -> bool {
    let statements = mark.beside(source);
    let has_no_place =
        matches!(mark.anchor, Anchor::Aside(_)) || mark.is_on_prototype(source) || mark.is_on_type(source);
    let has_subject = || {
        matches!(mark.anchor, Anchor::Code { .. })
            && statements
                .iter()
                .any(|statement| !statement.declarators.is_empty() || !statement.assignments(&source.code).is_empty())
    };
    match &mark.meaning {
        _ if mark.is_explicit() => false,
        Comment::Claim { claim, .. } if claim.terms().any(Term::needs_graph) => false,
        // A Markdown heading starts the lesson of an example.
        _ if body.starts_with("# ") && source.stands_alone(mark.comment) => true,
        Comment::Claim { claim, .. } if is_only_mapping(claim) && !is_unmistakable(body) => {
            has_no_place || !mark.anchor.statements().any(|statement| gives_pointer_a_value(source, statement))
        }
        Comment::Claim { .. } | Comment::Invalid { .. } => has_no_place && !is_unmistakable(body),
        Comment::Unread(Hint::Word | Hint::Slip) => has_no_place || !has_subject(),
        Comment::Unread(Hint::Phrase) => has_no_place || statements.is_empty(),
        // In firmware, `stack` on an array or a static says what it is for.
        Comment::Unread(Hint::NoSection) => {
            let is_for_a_stack = |statement: &Statement| {
                statement.at_file_scope()
                    || statement.specifiers.is_static
                    || statement.declarators.iter().any(|declarator| declarator.has_brackets)
            };
            !is_unmistakable(body) && (has_no_place || !has_subject() || statements.iter().any(is_for_a_stack))
        }
        _ => false,
    }
}

/// Whether `mapping` is the only place that a claim names.
fn is_only_mapping(claim: &Claim) -> bool {
    claim.terms().all(|term| match term {
        Term::Place(_, places) => places.any_of == [Wanted::Mapping],
        other => !other.names_region(),
    })
}

fn gives_pointer_a_value(source: &Source, index: usize) -> bool {
    let (code, statement) = (&source.code, &source.statements[index]);
    let declares = statement.declarators.iter().any(|declarator| {
        declarator.has_star && (declarator.initializer.is_some() || declarator.role == Role::Parameter)
    });
    let assigns = statement.assignments(code).iter().any(|assignment| {
        let declaration = source.visible_declaration(code.word(assignment.left.start), index);
        assignment.left.len() == 1 && declaration.is_some_and(|mention| source.declarator(mention).has_star)
    });
    // A member or a typedef hides that it is a pointer.
    declares || assigns || source.mentions(index, "mmap")
}
