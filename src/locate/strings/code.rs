//! What the machine code shows of literals: the lines that it comes from, and text inside its instructions.

use std::cell::{OnceCell, RefCell};
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::image::{Image, LineTable, Scope, Use};
use crate::locate::Located;
use crate::model::{Kind, Name};
use crate::support::groups::group_by;
use crate::syntax::{Annotated, Source};

/// A source's key and a line of it, whatever `#line` says.
type Line<'a> = (&'a Name, u32);

/// Most literals need none of this, so all is read on demand.
pub struct Code<'a> {
    image: &'a Image<'a>,
    scope: &'a Scope<'a>,
    sources: &'a [Arc<Annotated>],
    located: &'a Located,
    table: OnceCell<Option<LineTable>>,
    with_code: OnceCell<FxHashSet<Line<'a>>>,
    /// By the address of a relocation.
    lines_of_use: RefCell<FxHashMap<u64, Vec<Line<'a>>>>,
    functions: OnceCell<FxHashMap<&'a str, Vec<&'a [u8]>>>,
}

impl<'a> Code<'a> {
    pub fn new(
        image: &'a Image<'a>,
        scope: &'a Scope<'a>,
        sources: &'a [Arc<Annotated>],
        located: &'a Located,
    ) -> Self {
        let (table, with_code, lines_of_use, functions) = Default::default();
        Self { image, scope, sources, located, table, with_code, lines_of_use, functions }
    }

    fn table(&self) -> Option<&LineTable> {
        self.table.get_or_init(|| self.image.line_table(self.scope).ok()).as_ref()
    }

    fn physical(&self, file: &Name, line: u32) -> impl Iterator<Item = Line<'a>> {
        let sources = self.sources.iter().map(|file| &file.source).filter(move |_| line > 0);
        sources.flat_map(move |source| source.physical_lines(file, line).into_iter().map(|line| (&source.key, line)))
    }

    /// The lines of the instructions that take a constant's address, and whether each of its uses has one.
    pub fn lines_of(&self, uses: &[Use]) -> (FxHashSet<Line<'a>>, bool) {
        let (mut all, mut is_complete) = (FxHashSet::default(), true);
        let mut known = self.lines_of_use.borrow_mut();
        for found in uses.iter().filter(|found| found.is_in_code) {
            let lines = known.entry(found.address).or_insert_with(|| {
                let rows =
                    self.image.instructions_of(found).into_iter().filter_map(|address| self.table()?.at(address));
                rows.flat_map(|(file, line)| self.physical(file, line)).collect()
            });
            is_complete &= !lines.is_empty();
            all.extend(lines.iter().copied());
        }
        (all, is_complete)
    }

    /// Whether any instruction comes from these lines.
    pub fn is_on(&self, source: &Source, mut lines: RangeInclusive<u32>) -> bool {
        let with_code = self.with_code.get_or_init(|| {
            let rows = self.table().into_iter().flat_map(LineTable::lines);
            rows.flat_map(|(file, line)| self.physical(file, line)).collect()
        });
        lines.any(|line| with_code.contains(&(&source.key, line)))
    }

    /// Whether the instructions of one of these functions hold the start of a text, as `movl $0x6c6c6568` does.
    pub fn holds_text(&self, functions: &[&str], text: &[u8]) -> bool {
        let code = self.functions.get_or_init(|| {
            let all = self.located.placed.iter().map(|placed| &placed.object).filter(|own| own.kind == Kind::Function);
            group_by(all.map(|own| (own.name.as_str(), self.image.bytes_of(&own.storage)))).into_iter().collect()
        });
        // Fewer bytes, or zeros, are found in any code.
        let Some(start) = text.get(..4).filter(|start| !start[..3].contains(&0)) else { return false };
        functions.iter().filter_map(|name| code.get(name)).flatten().any(|bytes| super::contains(bytes, start))
    }
}
