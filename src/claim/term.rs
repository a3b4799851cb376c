//! The things that a claim can say, and the question that each answers.

use std::fmt;

use super::Wanted;
use crate::model::{Name, Startup};
use crate::support::words::{count, join};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Place(Referent, Places),
    Size(u64),
    SizeAtMost(u64),
    SizeMultipleOf(u64),
    /// In one of these regions, or if negated, in none of them.
    Region {
        of: Referent,
        negated: bool,
        any_of: Vec<Name>,
    },
    Load(Name),
    Startup(Startup),
    Address(u64),
    Aligned(u64),
    /// Nothing that a function uses lies in these regions or dotted sections. What `except` names is not followed.
    Reach {
        places: Vec<Name>,
        except: Vec<Name>,
    },
    /// The most bytes of stack that a function and its callees take.
    StackDepth(u64),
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
    Region(Referent),
    Address,
    Alignment,
    Reach,
    StackDepth,
    Load,
    Startup,
    Input,
    Identity(Referent),
    Run,
    /// How full a region is.
    Budget,
}

/// The variable that a name starts with: `table` for `table[2].name`.
pub fn root_of(name: &str) -> &str {
    name.split(['.', '[']).next().unwrap_or(name)
}

impl Term {
    /// A term that is false wherever this one is true. For a bound, it is the tightest one, which next to nothing meets.
    pub fn opposite(&self) -> Self {
        match self.clone() {
            Self::Place(of, places) => Self::Place(of, Places { negated: !places.negated, ..places }),
            Self::Size(bytes) => Self::Size(bytes.wrapping_add(1)),
            Self::Region { of, negated, any_of } => Self::Region { of, negated: !negated, any_of },
            Self::SizeAtMost(_) => Self::SizeAtMost(0),
            Self::SizeMultipleOf(_) => Self::SizeMultipleOf(u64::MAX),
            Self::Address(address) => Self::Address(address ^ 4),
            Self::Aligned(_) => Self::Aligned(1 << 63),
            Self::Reach { .. } => Self::Reach { places: vec!["FLASH".into(), "RAM".into()], except: Vec::new() },
            Self::StackDepth(_) => Self::StackDepth(0),
            Self::Load(name) => Self::Load(if name == "RAM" { "FLASH" } else { "RAM" }.into()),
            Self::Startup(Startup::Copied) => Self::Startup(Startup::Cleared),
            Self::Startup(_) => Self::Startup(Startup::Copied),
            Self::Input(name) => Self::Input(if name == ".data" { ".bss" } else { ".data" }.into()),
            Self::Same { of, negated, name } => Self::Same { of, negated: !negated, name },
        }
    }

    /// The question that it answers. A size or a `same as` describes what the term before it does: `previous`.
    pub fn aspect(&self, previous: Referent) -> Aspect {
        match self {
            Self::Place(of, _) => Aspect::Place(*of),
            Self::Size(_) | Self::SizeAtMost(_) | Self::SizeMultipleOf(_) => Aspect::Size(previous),
            Self::Region { of, .. } => Aspect::Region(*of),
            Self::Load(_) => Aspect::Load,
            Self::Startup(_) => Aspect::Startup,
            Self::Address(_) => Aspect::Address,
            Self::Aligned(_) => Aspect::Alignment,
            Self::Reach { .. } => Aspect::Reach,
            Self::StackDepth(_) => Aspect::StackDepth,
            Self::Input(_) => Aspect::Input,
            Self::Same { of: Referent::Object, .. } => Aspect::Identity(previous),
            Self::Same { of, .. } => Aspect::Identity(*of),
        }
    }

    /// Whether it is answered from what the image's code refers to.
    pub fn needs_graph(&self) -> bool {
        matches!(self, Self::Reach { .. } | Self::StackDepth(_))
    }

    /// Whether it leaves room for another term of its aspect, as `not .bss` and `at most 8 bytes` do.
    pub fn adds_up(&self) -> bool {
        self.is_negated() || matches!(self, Self::SizeAtMost(_) | Self::SizeMultipleOf(_))
    }

    pub fn is_negated(&self) -> bool {
        matches!(
            self,
            Self::Place(_, Places { negated: true, .. })
                | Self::Region { negated: true, .. }
                | Self::Reach { .. }
                | Self::Same { negated: true, .. }
        )
    }

    /// The memory regions that it names.
    pub fn regions(&self) -> impl Iterator<Item = &Name> {
        let names = match self {
            Self::Region { any_of: names, .. } | Self::Reach { places: names, .. } => &names[..],
            Self::Load(name) => std::slice::from_ref(name),
            _ => &[],
        };
        names.iter().filter(|name| !name.starts_with('.'))
    }

    pub fn names_region(&self) -> bool {
        self.regions().next().is_some()
    }

    /// A region term without the words that say whose region it is.
    pub(super) fn region_words(&self) -> String {
        format!("{}in {}", if self.is_negated() { "not " } else { "" }, join(self.regions(), " or "))
    }

    /// The other object of a `same as`.
    pub fn other(&self) -> Option<&Name> {
        match self {
            Self::Same { name, .. } => Some(name),
            _ => None,
        }
    }

    pub fn sections(&self) -> impl Iterator<Item = &Name> {
        let (places, reached) = match self {
            Self::Place(_, places) => (&places.any_of[..], &[][..]),
            Self::Reach { places, .. } => (&[][..], &places[..]),
            _ => (&[][..], &[][..]),
        };
        let named =
            places.iter().filter_map(|wanted| if let Wanted::Section(name) = wanted { Some(name) } else { None });
        named.chain(reached.iter().filter(|name| name.starts_with('.')))
    }

    /// The term without the words that only say which aspect it is about.
    pub fn value(&self) -> String {
        match self {
            Self::Place(_, places) => places.to_string(),
            Self::Region { negated: false, any_of, .. } => join(any_of, " or "),
            Self::Region { .. } => self.region_words(),
            Self::Address(address) => format!("{address:#x}"),
            Self::Load(name) | Self::Input(name) => name.to_string(),
            Self::Same { negated, name, .. } => format!("{}same as {name}", if *negated { "not " } else { "" }),
            other => other.to_string(),
        }
    }
}

impl Aspect {
    pub fn referent(self) -> Referent {
        match self {
            Self::Place(of) | Self::Size(of) | Self::Identity(of) | Self::Region(of) => of,
            _ => Referent::Object,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Place(Referent::Object) => "storage",
            Self::Place(Referent::Pointee) => "pointee",
            Self::Place(Referent::String) => "string",
            Self::Size(_) => "size",
            Self::Region(Referent::Object) => "region",
            Self::Region(Referent::Pointee) => "pointee-region",
            Self::Region(Referent::String) => "string-region",
            Self::Address => "address",
            Self::Alignment => "alignment",
            Self::Reach => "reach",
            Self::StackDepth => "stack-depth",
            Self::Load => "load",
            Self::Startup => "startup",
            Self::Input => "input",
            Self::Identity(_) => "identity",
            Self::Run => "run",
            Self::Budget => "budget",
        }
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
            Self::SizeAtMost(bytes) => write!(f, "at most {}", count(*bytes, "byte")),
            Self::SizeMultipleOf(bytes) => write!(f, "multiple of {}", count(*bytes, "byte")),
            Self::Region { of: Referent::Object, .. } => f.write_str(&self.region_words()),
            Self::Region { of: Referent::Pointee, .. } => write!(f, "-> {}", self.region_words()),
            Self::Region { of: Referent::String, .. } => write!(f, "string {}", self.region_words()),
            Self::Address(address) => write!(f, "at {address:#x}"),
            Self::Aligned(bytes) => write!(f, "aligned {bytes}"),
            Self::Reach { places, except } if except.is_empty() => {
                write!(f, "uses nothing in {}", join(places, " or "))
            }
            Self::Reach { places, except } => {
                write!(f, "uses nothing in {} except {}", join(places, " or "), join(except, ", "))
            }
            Self::StackDepth(bytes) => write!(f, "at most {} of stack", count(*bytes, "byte")),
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
