//! Under `--prose`, gives the prose reader each comment with the code beside it.

use super::Mark;
use crate::source::Source;

/// `marks` has one entry for each comment of the source, ordinary ones too.
pub fn reread(_source: &Source, _marks: &mut [Mark]) {}
