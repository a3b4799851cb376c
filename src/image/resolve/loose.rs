//! The symbols that are left over, and the units that each may have come from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Resolver, is_mixed};
use crate::image::{Loose, Owners, Symbol};
use crate::model::UnitId;
use crate::support::files::base_name;

impl Resolver<'_> {
    pub(super) fn loose_symbols(&self) -> Vec<Loose> {
        let symbols = &self.image.symbols;
        // The unit of each group of local symbols, where an address has proved it.
        let group_units: FxHashMap<u32, UnitId> =
            symbols.ids().filter_map(|id| Some((symbols[id].group?, self.takers.of(id)?))).collect();
        let proven: FxHashSet<UnitId> = group_units.values().copied().collect();
        let mut unproven = FxHashMap::<&str, Vec<UnitId>>::default();
        for (id, unit) in UnitId::all().zip(&self.units).filter(|(id, _)| !proven.contains(id)) {
            unproven.entry(base_name(&unit.file)).or_default().push(id);
        }
        let has_lto = self.has_lto();
        let owners =
            |symbol: &Symbol| match (symbols.file_of(symbol), symbol.group.and_then(|group| group_units.get(&group))) {
                // A static that another partition uses is made global under a new name.
                _ if symbol.name.contains(".lto_priv.") || symbol.name.contains(".llvm.") => Owners::AnyUnit,
                _ if symbol.group.is_none() => Owners::Global,
                (None, _) => Owners::AnyUnit,
                (Some(file), _) if is_mixed(file) && has_lto => Owners::AnyUnit,
                (Some(file), _) if is_mixed(file) => Owners::Global,
                (_, Some(unit)) if self.units[unit.index()].is_lto => Owners::AnyUnit,
                (_, Some(&unit)) => Owners::Units(vec![unit]),
                (Some(file), None) => unproven.get(base_name(file)).cloned().map_or(Owners::Library, Owners::Units),
            };
        let untaken = symbols.ids().filter(|&id| self.takers.of(id).is_none()).map(|id| &symbols[id]);
        let tables = symbols.labels.iter().filter(|label| label.name.starts_with(".Lswitch"));
        let loose = |symbol: &Symbol| {
            let is_function = symbol.is_function || self.is_code_label(symbol);
            // Assembly code need not say how long a function is.
            let size = Some(symbol.size).filter(|&size| size > 0 || !is_function);
            Loose {
                symbol: symbol.name.into(),
                owners: owners(symbol),
                storage: self.image.storage_at(symbol.section, symbol.address, size),
                value: self.image.integer_at(symbol.section, symbol.address, symbol.size),
                is_function,
                is_thread_local: symbol.is_thread_local,
            }
        };
        untaken.chain(tables).map(loose).collect()
    }

    /// A function in assembly with `.global` and no `.type`. The markers of a linker script start with `_`, as a rule.
    fn is_code_label(&self, symbol: &Symbol) -> bool {
        let (section, table) = (self.image.section(symbol.section), &self.image.symbols);
        let starts_data = || table.at(symbol.address).any(|id| !table[id].is_function && table[id].size > 0);
        symbol.size == 0
            && symbol.group.is_none()
            && section.is_code
            && section.addresses.contains(&symbol.address)
            && !symbol.name.starts_with('_')
            && !starts_data()
    }
}
