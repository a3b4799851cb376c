//! Comment text to claims and directives. Knows no C and no ELF.

mod condition;
mod directive;
mod parse;
pub mod prose;
mod recognize;
mod vocabulary;

use std::fmt;

pub use condition::{Compilers, Condition, describe_cells, rectangles};
pub use directive::Directive;
pub use parse::{NOTE_DASHES, SyntaxError, parse, parse_condition};
pub use recognize::{Comment, Hint, Surroundings, body_of, is_unmistakable, looks_like_region, recognize};
pub use vocabulary::{STANDARD_SECTIONS, Wanted};

use crate::model::{Name, Startup};
use crate::support::words::{count, join};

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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Place(Referent, Places),
    Size(u64),
    Region {
        negated: bool,
        name: Name,
    },
    Load(Name),
    Startup(Startup),
    /// The input section that the compiler put it in, or `COMMON`.
    Input(Name),
    /// `name` may be a member or an element, and may start with `*` for what a static pointer points at.
    Same {
        of: Referent,
        negated: bool,
        name: Name,
    },
}

/// What a place or a size is said of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Referent {
    Object,
    Pointee,
    String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Places {
    pub negated: bool,
    pub any_of: Vec<Wanted>,
}

/// One question about a subject. A term answers exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    Place(Referent),
    Size(Referent),
    Region,
    Load,
    Startup,
    Input,
    Identity(Referent),
    Run,
    /// How full a region is.
    Budget,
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

    /// Whether any of its terms is about this.
    pub fn speaks_of(&self, referent: Referent) -> bool {
        self.demands().iter().any(|demand| demand.aspect.referent() == referent)
    }

    pub fn demands(&self) -> Vec<Demand> {
        let (mut name, mut referent) = (None, Referent::Object);
        let mut demands = Vec::with_capacity(self.terms().count());
        for (index, clause) in self.clauses.iter().enumerate() {
            if clause.name.is_some() && clause.name != name {
                (name, referent) = (clause.name.clone(), Referent::Object);
            }
            for term in &clause.terms {
                let aspect = match term {
                    Term::Place(of, _) => Aspect::Place(*of),
                    Term::Size(_) => Aspect::Size(referent),
                    Term::Region { .. } => Aspect::Region,
                    Term::Load(_) => Aspect::Load,
                    Term::Startup(_) => Aspect::Startup,
                    Term::Input(_) => Aspect::Input,
                    // As a size does, it describes what the term before it does.
                    Term::Same { of: Referent::Object, .. } => Aspect::Identity(referent),
                    Term::Same { of, .. } => Aspect::Identity(*of),
                };
                referent = aspect.referent();
                let (name, term, condition) = (name.clone(), term.clone(), clause.condition.clone());
                demands.push(Demand { name, aspect, term, condition, clause: index });
            }
        }
        demands
    }
}

/// The variable that a name starts with: `table` for `table[2].name`.
pub fn root_of(name: &str) -> &str {
    name.split(['.', '[']).next().unwrap_or(name)
}

impl Term {
    /// A term that is false wherever this one is true.
    pub fn opposite(&self) -> Self {
        match self.clone() {
            Self::Place(of, places) => Self::Place(of, Places { negated: !places.negated, ..places }),
            Self::Size(bytes) => Self::Size(bytes.wrapping_add(1)),
            Self::Region { negated, name } => Self::Region { negated: !negated, name },
            Self::Load(name) => Self::Load(if name == "RAM" { "FLASH" } else { "RAM" }.into()),
            Self::Startup(Startup::Copied) => Self::Startup(Startup::Cleared),
            Self::Startup(_) => Self::Startup(Startup::Copied),
            Self::Input(name) => Self::Input(if name == ".data" { ".bss" } else { ".data" }.into()),
            Self::Same { of, negated, name } => Self::Same { of, negated: !negated, name },
        }
    }

    pub fn is_negated(&self) -> bool {
        matches!(
            self,
            Self::Place(_, Places { negated: true, .. })
                | Self::Region { negated: true, .. }
                | Self::Same { negated: true, .. }
        )
    }

    pub fn region(&self) -> Option<&Name> {
        match self {
            Self::Region { name, .. } | Self::Load(name) => Some(name),
            _ => None,
        }
    }

    /// The other object of a `same as`.
    pub fn other(&self) -> Option<&Name> {
        match self {
            Self::Same { name, .. } => Some(name),
            _ => None,
        }
    }

    pub fn sections(&self) -> impl Iterator<Item = &Name> {
        let places = match self {
            Self::Place(_, places) => &places.any_of[..],
            _ => &[],
        };
        places.iter().filter_map(|wanted| match wanted {
            Wanted::Section(name) => Some(name),
            _ => None,
        })
    }

    /// The term without the words that only say which aspect it is about.
    pub fn value(&self) -> String {
        match self {
            Self::Place(_, places) => places.to_string(),
            Self::Region { negated: false, name } | Self::Load(name) | Self::Input(name) => name.to_string(),
            Self::Same { negated, name, .. } => format!("{}same as {name}", if *negated { "not " } else { "" }),
            other => other.to_string(),
        }
    }
}

impl Aspect {
    pub fn referent(self) -> Referent {
        match self {
            Self::Place(of) | Self::Size(of) | Self::Identity(of) => of,
            _ => Referent::Object,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Place(Referent::Object) => "storage",
            Self::Place(Referent::Pointee) => "pointee",
            Self::Place(Referent::String) => "string",
            Self::Size(_) => "size",
            Self::Region => "region",
            Self::Load => "load",
            Self::Startup => "startup",
            Self::Input => "input",
            Self::Identity(_) => "identity",
            Self::Run => "run",
            Self::Budget => "budget",
        }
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
            // After the pointer's own place, `heap` reads better with its arrow.
            let follows_place = index > 0 && matches!(self.terms[index - 1], Term::Place(Referent::Object, _));
            let text = match term {
                Term::Place(Referent::Pointee, places) if follows_place => format!("-> {places}"),
                _ => term.to_string(),
            };
            let separator = match index {
                0 => "",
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

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Place(Referent::Pointee, places) if !places.any_of.iter().any(Wanted::is_only_pointed_at) => {
                write!(f, "-> {places}")
            }
            Self::Place(Referent::String, places) => write!(f, "{places} string"),
            Self::Place(_, places) => places.fmt(f),
            Self::Size(bytes) => f.write_str(&count(*bytes, "byte")),
            Self::Region { negated: false, name } => write!(f, "in {name}"),
            Self::Region { negated: true, name } => write!(f, "not in {name}"),
            Self::Load(name) => write!(f, "loaded from {name}"),
            Self::Startup(startup) => f.write_str(startup.as_str()),
            Self::Input(name) => write!(f, "from {name}"),
            Self::Same { of: Referent::Pointee, .. } => write!(f, "-> {}", self.value()),
            Self::Same { .. } => f.write_str(&self.value()),
        }
    }
}

impl fmt::Display for Places {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.negated { "not " } else { "" }, join(&self.any_of, " or "))
    }
}
