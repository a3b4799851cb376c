//! For each symbol, the unit whose debug entry leads to it.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::image::symbols::SymbolId;
use crate::model::UnitId;

/// Threads fill it in together. Of several units the first stays, whichever thread comes first.
pub struct Takers(Vec<AtomicU32>);

impl Takers {
    /// Larger than any unit's index, as an atomic cannot hold an `Option`.
    const NONE: u32 = u32::MAX;

    pub fn new(symbols: usize) -> Self {
        Self((0..symbols).map(|_| Self::NONE.into()).collect())
    }

    pub fn take(&self, symbol: SymbolId, unit: UnitId) {
        self.0[symbol.index()].fetch_min(unit.index() as u32, Ordering::Relaxed);
    }

    pub fn of(&self, symbol: SymbolId) -> Option<UnitId> {
        let index = self.0[symbol.index()].load(Ordering::Relaxed);
        (index != Self::NONE).then(|| UnitId::new(index as usize))
    }
}
