//! Comment text to claims and directives. Knows no C and no ELF.

mod condition;
mod directive;
mod parse;
pub mod prose;
mod recognize;
mod shared;
mod term;
mod vocabulary;

use std::fmt;

pub use condition::{Compilers, Condition, describe_cells, rectangles};
pub use directive::Directive;
pub use parse::{NOTE_DASHES, SyntaxError, parse, parse_condition};
pub use recognize::{Comment, Hint, Surroundings, body_of, is_unmistakable, looks_like_region, recognize};
pub use shared::SharedClaim;
pub use term::{Aspect, Places, Referent, Term, root_of};
pub use vocabulary::{STANDARD_SECTIONS, Wanted};

use crate::model::Name;
use crate::support::words::join;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub clauses: Vec<Clause>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clause {
    /// As written: a name lasts until the next one.
    pub name: Option<Name>,
    pub terms: Vec<Term>,
    pub condition: Condition,
}

/// One term with all that its clause and its neighbours say about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Demand {
    pub name: Option<Name>,
    pub aspect: Aspect,
    pub term: Term,
    pub condition: Condition,
    pub clause: usize,
}

impl Claim {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.clauses.iter().flat_map(|clause| &clause.terms)
    }

    /// Whether it depends on addresses, which only a link with all the libraries settles.
    pub fn needs_full_link(&self) -> bool {
        self.terms().any(|term| matches!(term, Term::Address(_) | Term::Aligned(_)) || term.needs_graph())
    }

    /// Whether any of its terms is about this.
    pub fn speaks_of(&self, referent: Referent) -> bool {
        self.terms_in_context().any(|(.., aspect)| aspect.referent() == referent)
    }

    pub fn demands(&self) -> Vec<Demand> {
        let demand = |(clause, name, term, aspect): (usize, Option<&Name>, &Term, Aspect)| {
            let condition = self.clauses[clause].condition.clone();
            Demand { name: name.cloned(), aspect, term: term.clone(), condition, clause }
        };
        self.terms_in_context().map(demand).collect()
    }

    /// Each term, after the index of its clause and the name that it is about, and before its aspect.
    fn terms_in_context(&self) -> impl Iterator<Item = (usize, Option<&Name>, &Term, Aspect)> {
        let (mut name, mut referent) = (None, Referent::Object);
        let clauses = self.clauses.iter().enumerate();
        let terms = clauses.flat_map(|(index, clause)| clause.terms.iter().map(move |term| (index, clause, term)));
        terms.map(move |(index, clause, term)| {
            if clause.name.is_some() && clause.name.as_ref() != name {
                (name, referent) = (clause.name.as_ref(), Referent::Object);
            }
            let aspect = term.aspect(referent);
            referent = aspect.referent();
            (index, name, term, aspect)
        })
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&join(&self.clauses, "; "))?;
        self.note.iter().try_for_each(|note| write!(f, " -- {note}"))
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{name}: ")?;
        }
        for (index, term) in self.terms.iter().enumerate() {
            let before = &self.terms[..index];
            let text = match (before.last(), term) {
                // After the pointer's own place, `heap` reads better with its arrow.
                (Some(Term::Place(Referent::Object, _)), Term::Place(Referent::Pointee, places)) => {
                    format!("-> {places}")
                }
                (Some(Term::Place(last, _)), Term::Region { of, .. }) if last == of => term.region_words(),
                _ => term.to_string(),
            };
            let separator = match (before.last(), term) {
                (None, _) => "",
                // With no comma, it would be about the literal.
                (Some(Term::Place(Referent::String, _)), Term::Region { of: Referent::Object, .. }) => ", ",
                (Some(Term::Place(Referent::String, _)), Term::Region { of: Referent::String, .. })
                    if !text.starts_with("string") =>
                {
                    " "
                }
                (Some(Term::Reach { except, .. }), _) if !except.is_empty() => ", ",
                _ if text.starts_with("->") || text.starts_with("in ") => " ",
                _ => ", ",
            };
            write!(f, "{separator}{text}")?;
        }
        if !self.condition.is_always() {
            write!(f, " {}", self.condition)?;
        }
        Ok(())
    }
}
