//! The symbols that are left over, and the units that each may have come from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Resolver, is_mixed};
use crate::image::symbols::{Symbol, static_local};
use crate::model::{Name, Storage};
use crate::support::files::base_name;

/// A symbol to which no debug entry leads.
#[derive(Clone, Debug)]
pub struct Loose {
    pub symbol: Name,
    pub owners: Owners,
    pub storage: Storage,
    /// Its initial value, if it fits an integer.
    pub value: Option<u64>,
    pub is_function: bool,
    pub is_thread_local: bool,
}

/// The units that a symbol may have come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Owners {
    Global,
    /// Link-time optimisation has mixed them.
    AnyUnit,
    /// None, for a library without debug information.
    Units(Vec<u32>),
}

impl Loose {
    /// The function, where the symbol shows it, and the name of the static local that it would belong to.
    pub fn static_local(&self) -> Option<(Option<&str>, &str)> {
        static_local(&self.symbol).filter(|_| !self.is_function)
    }
}

impl Resolver<'_> {
    pub(super) fn loose_symbols(&self) -> Vec<Loose> {
        let symbols = &self.image.symbols;
        // The unit of each group of local symbols, where an address has proved it.
        let group_units: FxHashMap<u32, u32> = symbols
            .all
            .iter()
            .enumerate()
            .filter_map(|(index, symbol)| Some((symbol.group?, self.taker(index)?)))
            .collect();
        let proven: FxHashSet<u32> = group_units.values().copied().collect();
        let mut unproven = FxHashMap::<&str, Vec<u32>>::default();
        for (index, unit) in (0..).zip(&self.units).filter(|(index, _)| !proven.contains(index)) {
            unproven.entry(base_name(&unit.file)).or_default().push(index);
        }
        let has_lto = self.units.iter().any(|unit| unit.is_lto) || symbols.groups.contains(&"ld-temp.o");
        let owners =
            |symbol: &Symbol| match (symbols.file_of(symbol), symbol.group.and_then(|group| group_units.get(&group))) {
                // A static that another partition uses is made global under a new name.
                _ if symbol.name.contains(".lto_priv.") || symbol.name.contains(".llvm.") => Owners::AnyUnit,
                _ if symbol.group.is_none() => Owners::Global,
                (None, _) => Owners::AnyUnit,
                (Some(file), _) if is_mixed(file) => {
                    if has_lto {
                        Owners::AnyUnit
                    } else {
                        Owners::Global
                    }
                }
                (_, Some(&unit)) if self.units[unit as usize].is_lto => Owners::AnyUnit,
                (_, Some(&unit)) => Owners::Units(vec![unit]),
                (Some(file), None) => Owners::Units(unproven.get(base_name(file)).cloned().unwrap_or_default()),
            };
        let untaken =
            symbols.all.iter().enumerate().filter(|(index, _)| self.taker(*index).is_none()).map(|(_, symbol)| symbol);
        let tables = symbols.labels.iter().filter(|label| label.name.starts_with(".Lswitch"));
        let loose = |symbol: &Symbol| Loose {
            symbol: symbol.name.into(),
            owners: owners(symbol),
            storage: self.image.storage_of(symbol),
            value: self.image.integer_at(symbol.section, symbol.address, symbol.size),
            is_function: symbol.is_function,
            is_thread_local: symbol.is_thread_local,
        };
        untaken.chain(tables).map(loose).collect()
    }
}
