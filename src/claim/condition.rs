//! Sets of cells, in the claim language's words.

use std::fmt;

use crate::model::{Cell, CompilerVersion, Family, Level, Name, short_target_name};
use crate::support::groups::{distinct, group_by};
use crate::support::words::join;

/// Some targets at some levels, under some compilers. `None` stands for all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Condition {
    pub targets: Option<Vec<Name>>,
    pub levels: Option<Vec<Level>>,
    /// One list for each `under`. A compiler must be in all of the lists.
    pub compilers: Vec<Vec<Compilers>>,
}

/// Some versions of one compiler, as in `clang` or `gcc >= 13`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compilers {
    All(Family),
    AtLeast(CompilerVersion),
    Below(CompilerVersion),
}

impl Compilers {
    pub fn family(self) -> Family {
        match self {
            Self::All(family) => family,
            Self::AtLeast(bound) | Self::Below(bound) => bound.family,
        }
    }

    pub fn contains(self, compiler: CompilerVersion) -> bool {
        match self {
            Self::All(family) => compiler.family == family,
            Self::AtLeast(first) => compiler.family == first.family && compiler.version >= first.version,
            Self::Below(end) => compiler.family == end.family && compiler.version < end.version,
        }
    }
}

impl Condition {
    pub fn is_always(&self) -> bool {
        self.targets.is_none() && self.levels.is_none() && self.compilers.is_empty()
    }

    pub fn selects(&self, cell: &Cell) -> bool {
        self.selects_target(&cell.target) && self.selects_level(cell.level) && self.selects_compiler(cell.compiler)
    }

    /// A compiler on each side of every bound in its `under`, and one of each family.
    pub fn telling_compilers(&self) -> Vec<CompilerVersion> {
        let mut compilers = Vec::new();
        for range in self.compilers.iter().flatten() {
            compilers.extend(Family::ALL.map(|family| CompilerVersion { family, version: Default::default() }));
            if let Compilers::AtLeast(bound) | Compilers::Below(bound) = range {
                compilers.push(*bound);
            }
        }
        compilers
    }

    pub fn selects_compiler(&self, compiler: CompilerVersion) -> bool {
        self.compilers.iter().all(|list| list.iter().any(|compilers| compilers.contains(compiler)))
    }

    pub fn selects_target(&self, target: &Name) -> bool {
        self.targets.as_ref().is_none_or(|targets| targets.contains(target))
    }

    pub fn selects_level(&self, level: Level) -> bool {
        self.levels.as_ref().is_none_or(|levels| levels.contains(&level))
    }
}

/// Conditions that together select exactly `cells` out of `all`.
pub fn rectangles<'a>(cells: impl IntoIterator<Item = &'a Cell>, all: &[Cell]) -> Vec<Condition> {
    let levels_by_target = group_by(cells.into_iter().map(|cell| (&cell.target, cell.level)));
    let sorted = |levels: Vec<Level>| Level::ALL.into_iter().filter(|level| levels.contains(level)).collect();
    let by_levels = group_by::<Vec<Level>, _>(
        levels_by_target.into_iter().map(|(target, levels)| (sorted(levels), target.clone())),
    );
    let target_count = distinct(all.iter().map(|cell| &cell.target)).len();
    let rectangle = |(levels, targets): (Vec<Level>, Vec<Name>)| {
        let mut of_these_targets = all.iter().filter(|cell| targets.contains(&cell.target));
        let every_level = of_these_targets.all(|cell| levels.contains(&cell.level));
        Condition {
            levels: (!every_level).then_some(levels),
            targets: (targets.len() < target_count).then_some(targets),
            compilers: Vec::new(),
        }
    };
    by_levels.into_iter().map(rectangle).collect()
}

/// `on m64, m32 when optimized`, or `in every cell`.
pub fn describe_cells<'a>(cells: impl IntoIterator<Item = &'a Cell>, all: &[Cell]) -> String {
    let mut conditions = rectangles(cells, all);
    // In `on m64 and on arm at O0`, the level would seem to hold for both.
    conditions.sort_by_key(|condition| condition.levels.is_none());
    match (&conditions[..], all) {
        (_, [only]) => format!("on {} at {}", short_target_name(&only.target), only.level),
        ([only], _) if only.is_always() => "in every cell".into(),
        (conditions, _) => join(conditions, " and "),
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let targets = self
            .targets
            .as_ref()
            .map(|targets| format!("on {}", join(targets.iter().map(|name| short_target_name(name)), ", ")));
        let levels = self.levels.as_deref().map(|levels| match levels {
            [] => "at O0 when optimized".into(),
            levels if levels == Level::OPTIMIZED => "when optimized".into(),
            levels => format!("at {}", join(levels, ", ")),
        });
        let compilers = self.compilers.iter().map(|list| format!("under {}", join(list, ", ")));
        f.write_str(&join(targets.into_iter().chain(levels).chain(compilers), " "))
    }
}

impl fmt::Display for Compilers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::All(family) => f.write_str(family.as_str()),
            Self::AtLeast(first) => write!(f, "{} >= {}", first.family.as_str(), first.version),
            Self::Below(end) => write!(f, "{} < {}", end.family.as_str(), end.version),
        }
    }
}
