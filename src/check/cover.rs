//! The fewest clauses that give every cell a term that is true there.

use std::cmp::Reverse;

use crate::claim::{Compilers, Condition};
use crate::model::{Cell, CompilerVersion, Family, Level, Name};
use crate::support::groups::{distinct, group_by};

/// Each clause overrides the ones before it. A cell that no term fits must be selected by none.
pub struct Cover<'a> {
    pub cells: Vec<&'a Cell>,
    /// By candidate term, then by cell.
    pub fits: Vec<Vec<bool>>,
    /// The candidate that the user claimed with no condition. It stays first if it is true anywhere.
    pub general: Option<usize>,
}

/// A candidate's index, and where it is claimed.
type Clause = (usize, Condition);

fn word_count(condition: &Condition) -> usize {
    condition.to_string().split_whitespace().count()
}

impl Cover<'_> {
    /// Of equally short ones the first wins, which starts from the first candidate.
    pub fn shortest(&self) -> Vec<Clause> {
        let may_start_general = (0..self.cells.len()).all(|cell| self.can_be_covered(cell));
        let generals =
            (0..self.fits.len()).filter(|_| may_start_general).map(|candidate| vec![(candidate, Condition::default())]);
        let covers = generals.chain([Vec::new()]).map(|start| self.pruned(self.completed(start)));
        let length = |clauses: &[Clause]| clauses.iter().map(|(_, condition)| 1 + word_count(condition)).sum::<usize>();
        let keeps_general = |clauses: &[Clause]| {
            clauses.first() == self.general.map(|general| (general, Condition::default())).as_ref()
        };
        covers
            .min_by_key(|clauses| (self.wrong_cells(clauses), !keeps_general(clauses), length(clauses)))
            .unwrap_or_default()
    }

    fn can_be_covered(&self, cell: usize) -> bool {
        self.fits.iter().any(|fits| fits[cell])
    }

    fn is_right(&self, clauses: &[Clause], cell: usize) -> bool {
        match clauses.iter().rfind(|(_, condition)| condition.selects(self.cells[cell])) {
            Some((candidate, _)) => self.fits[*candidate][cell],
            None => !self.can_be_covered(cell),
        }
    }

    fn wrong_cells(&self, clauses: &[Clause]) -> usize {
        (0..self.cells.len()).filter(|&cell| !self.is_right(clauses, cell)).count()
    }

    /// Adds the clause that puts most cells right, until none helps.
    fn completed(&self, mut clauses: Vec<Clause>) -> Vec<Clause> {
        loop {
            let is_right: Vec<bool> = (0..self.cells.len()).map(|cell| self.is_right(&clauses, cell)).collect();
            if !is_right.contains(&false) {
                return clauses;
            }
            let options = (0..self.fits.len()).flat_map(|candidate| self.options(candidate, &is_right));
            let scored =
                options.filter_map(|option| Some((self.gain(&option, &is_right).filter(|&gain| gain > 0)?, option)));
            match scored.min_by_key(|(gain, (_, condition))| (Reverse(*gain), word_count(condition))) {
                Some((_, best)) => clauses.push(best),
                None => return clauses,
            }
        }
    }

    /// Without the clauses that later ones have made needless.
    fn pruned(&self, mut clauses: Vec<Clause>) -> Vec<Clause> {
        for index in (0..clauses.len()).rev() {
            let without = [&clauses[..index], &clauses[index + 1..]].concat();
            if self.wrong_cells(&without) <= self.wrong_cells(&clauses) {
                clauses = without;
            }
        }
        clauses
    }

    /// How many more cells would be right. `None` if it selects one that must stay out.
    fn gain(&self, (candidate, condition): &Clause, is_right: &[bool]) -> Option<isize> {
        let selected = (0..self.cells.len()).filter(|&cell| condition.selects(self.cells[cell]));
        selected
            .map(|cell| {
                self.can_be_covered(cell)
                    .then(|| isize::from(self.fits[*candidate][cell]) - isize::from(is_right[cell]))
            })
            .sum()
    }

    /// The clauses worth trying for one candidate.
    fn options(&self, candidate: usize, is_right: &[bool]) -> Vec<Clause> {
        let mended = (0..self.cells.len())
            .filter(|&cell| self.fits[candidate][cell] && !is_right[cell])
            .map(|cell| self.cells[cell]);
        let mended_levels = group_by(mended.map(|cell| ((&cell.target, cell.compiler), cell.level))).into_iter().map(
            |(_, mut levels)| {
                levels.sort();
                Some(levels)
            },
        );
        let targets = distinct(self.cells.iter().map(|cell| &cell.target));
        let mut options = Vec::new();
        for levels in distinct([None, Some(Level::OPTIMIZED.to_vec())].into_iter().chain(mended_levels)) {
            for compilers in self.compiler_conditions() {
                let anywhere = Condition { targets: None, levels: levels.clone(), compilers };
                let on = |targets: Vec<Name>| (candidate, Condition { targets: Some(targets), ..anywhere.clone() });
                let helped = targets.iter().filter(|&&target| self.gain(&on(vec![target.clone()]), is_right) > Some(0));
                let on_helped = on(helped.map(|&target| target.clone()).collect());
                // Where both are as short, a difference that goes with the compiler is put down to it.
                options.extend((!anywhere.is_always()).then_some((candidate, anywhere)));
                options.push(on_helped);
            }
        }
        options
    }

    /// No `under` at all, and then each that tells apart the compilers of one target.
    fn compiler_conditions(&self) -> Vec<Vec<Vec<Compilers>>> {
        let mut conditions = vec![Vec::new()];
        let builders = distinct(self.cells.iter().map(|cell| (&cell.target, cell.compiler)));
        if builders.len() == distinct(builders.iter().map(|(target, _)| target)).len() {
            return conditions;
        }
        let mut compilers: Vec<CompilerVersion> = distinct(builders.iter().map(|(_, compiler)| *compiler));
        compilers.sort();
        let mut ranges = Family::ALL.map(Compilers::All).to_vec();
        for pair in compilers.windows(2).filter(|pair| pair[0].family == pair[1].family) {
            let first = if pair[0].major() == pair[1].major() { pair[1] } else { pair[1].series() };
            ranges.extend([Compilers::AtLeast(first), Compilers::Below(first)]);
        }
        for &range in &ranges {
            conditions.push(vec![vec![range]]);
            let other_families = Family::ALL
                .into_iter()
                .filter(|&family| family != range.family() && !matches!(range, Compilers::All(_)));
            conditions.extend(other_families.map(|family| vec![vec![range, Compilers::All(family)]]));
        }
        conditions
    }
}
