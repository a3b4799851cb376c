//! The source lines of the code that takes a constant's address.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::{Image, LineTable, Scope, Use};
use crate::model::Name;
use crate::syntax::Annotated;

/// A source's key and a line of it, whatever `#line` says.
pub type Line<'a> = (&'a Name, u32);

/// Most literals need no lines, so they are read on demand.
pub struct Lines<'a> {
    image: &'a Image<'a>,
    scope: &'a Scope<'a>,
    sources: &'a [Arc<Annotated>],
    table: OnceCell<Option<LineTable>>,
    /// By the address of a relocation.
    known: RefCell<FxHashMap<u64, Vec<Line<'a>>>>,
}

impl<'a> Lines<'a> {
    pub fn new(image: &'a Image<'a>, scope: &'a Scope<'a>, sources: &'a [Arc<Annotated>]) -> Self {
        Self { image, scope, sources, table: OnceCell::new(), known: RefCell::default() }
    }

    pub fn of(&self, uses: &[Use]) -> FxHashSet<Line<'a>> {
        let (mut all, mut known) = (FxHashSet::default(), self.known.borrow_mut());
        for found in uses {
            all.extend(known.entry(found.address).or_insert_with(|| self.of_one(found)).iter().copied());
        }
        all
    }

    fn of_one(&self, found: &Use) -> Vec<Line<'a>> {
        let Some(table) = self.table.get_or_init(|| self.image.line_table(self.scope).ok()) else { return Vec::new() };
        let mut lines = Vec::new();
        for (file, line) in self.image.instructions_of(found).into_iter().filter_map(|address| table.at(address)) {
            for source in self.sources.iter().map(|file| &file.source) {
                lines.extend(source.physical_lines(file, line).into_iter().map(|line| (&source.key, line)));
            }
        }
        lines
    }
}
