//! Which levels can share one run.
//!
//! A program does the same at every level, unless its code differs after preprocessing, as under
//! `#ifdef __OPTIMIZE__`, or it asks the optimiser what that knows, as `__builtin_constant_p` does.

use std::sync::Arc;

use super::expanded::Expanded;
use crate::model::{Level, Problem};
use crate::syntax::Annotated;
use crate::toolchain::Build;

/// The code that some levels have in common.
pub struct Variant {
    pub units: Vec<Expanded>,
    pub levels: Vec<Level>,
    pub differs_from_unoptimized: bool,
}

impl Variant {
    fn has_code(&self, units: &[Expanded]) -> bool {
        self.units.iter().zip(units).all(|(one, other)| one.has_same_code_as(other))
    }

    pub fn asks_the_optimizer(&self) -> bool {
        self.units.iter().any(Expanded::asks_the_optimizer)
    }
}

/// `expand` preprocesses the program at one level.
pub fn variants(
    build: &Build,
    sources: &[Arc<Annotated>],
    levels: &[Level],
    expand: impl Fn(Level) -> Result<Vec<Expanded>, Problem>,
) -> Result<Vec<Variant>, Problem> {
    let may_differ = may_depend_on_macros(build, sources);
    // The compilers have three sets of predefined macros.
    let same_macros = |level: Level| match level {
        _ if !may_differ => Level::O0,
        Level::O0 | Level::Os => level,
        _ => Level::O2,
    };
    let mut variants: Vec<Variant> = Vec::new();
    for (level, levels) in crate::support::groups::group_by(levels.iter().map(|&level| (same_macros(level), level))) {
        let units = expand(level)?;
        match variants.iter_mut().find(|variant| variant.has_code(&units)) {
            Some(variant) => variant.levels.extend(levels),
            None => variants.push(Variant { units, levels, differs_from_unoptimized: true }),
        }
    }
    let unoptimized = match variants.iter().position(|variant| !may_differ || variant.levels.contains(&Level::O0)) {
        Some(index) => Some(index),
        None => {
            let units = expand(Level::O0)?;
            variants.iter().position(|variant| variant.has_code(&units))
        }
    };
    if let Some(index) = unoptimized {
        variants[index].differs_from_unoptimized = false;
    }
    Ok(variants)
}

/// Saves preprocessing more than once. Code can depend on a macro only by testing it, naming it, or pasting its name
/// together. The headers of the C library do, and mean the same either way; any other header is among `sources`,
/// unless an option has it treated as the system's.
fn may_depend_on_macros(build: &Build, sources: &[Arc<Annotated>]) -> bool {
    let may_name_one = |text: &[u8]| {
        ["__OPTIMIZE", "__NO_INLINE", "##", "%:", "??"]
            .iter()
            .any(|word| memchr::memmem::find(text, word.as_bytes()).is_some())
    };
    sources.iter().any(|file| !file.source.branches.is_empty() || may_name_one(&file.source.code.text))
        || build.flags.iter().any(|flag| flag.starts_with("-isystem") || may_name_one(flag.as_bytes()))
}
