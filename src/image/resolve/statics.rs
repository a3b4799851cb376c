//! Variables with static storage: from an address to the symbol that is their own.

use smallvec::SmallVec;

use super::Resolver;
use crate::image::entries::Entry;
use crate::image::location::Address;
use crate::image::symbols::{Symbol, SymbolId, base_of, static_local};
use crate::image::{Owner, Record};
use crate::model::{Basis, Doubt, Duration, Kind, Storage};
use crate::support::groups::group_by;

impl<'a> Resolver<'a> {
    /// Adds to a variable's record its symbols, or else its locations.
    pub(super) fn follow_variable(
        &self,
        record: &mut Record,
        root: &'a Entry<'a>,
        instances: impl Iterator<Item = &'a Entry<'a>> + Clone,
    ) {
        let (image, table) = (self.image, &self.image.symbols);
        let mut symbols = SmallVec::<[&Symbol; 1]>::new();
        let mut lost_its_symbol = false;
        for entry in instances.clone() {
            for &address in &entry.location.addresses {
                match (self.symbol_for(record, root, entry, address), address) {
                    (Some(id), _) if symbols.iter().any(|known| known.address == table[id].address) => {}
                    (Some(id), _) => {
                        self.takers.take(id, entry.unit);
                        symbols.push(&table[id]);
                    }
                    (None, Address::Fixed(address)) => lost_its_symbol |= self.lost_its_symbol(address),
                    (None, Address::ThreadOffset(_)) => record.duration = Some(Duration::Thread),
                }
            }
        }
        if symbols.is_empty() {
            symbols.extend(self.global_symbol(record, root).map(|id| &table[id]));
        }
        if let Some(first) = symbols.first() {
            record.duration = Some(if first.is_thread_local { Duration::Thread } else { Duration::Static });
            if let Owner::UnnamedFunction { suggested } = &mut record.owner {
                *suggested = static_local(first.name).and_then(|(function, _)| function).map(Into::into);
            }
            let size = |symbol: &Symbol| if symbol.size > 0 { symbol.size } else { record.ty.size.unwrap_or(0) };
            let piece = |symbol: &&Symbol| image.storage_at(symbol.section, symbol.address, Some(size(symbol)));
            record.storage = Storage::of_pieces(symbols.iter().map(piece));
        } else if let Some(storage) = instances.clone().find_map(|entry| self.merged_constant(record, entry)) {
            (record.storage, record.duration) = (Some(storage), Some(Duration::Static));
        } else {
            record.storage = lost_its_symbol.then(|| Storage::unknown(Doubt::NoLocalSymbols));
            record.locations = self.locations(record, root, instances);
            if record.locations.on_stack || record.locations.in_register {
                record.duration.get_or_insert(Duration::Automatic);
            }
        }
    }

    fn symbol_for(&self, record: &Record, root: &'a Entry<'a>, entry: &Entry, address: Address) -> Option<SymbolId> {
        let (name, is_local) = (self.link_name(root), record.owner != Owner::File);
        if is_local && address.is_zero() && self.has_namesake_at(root, address) {
            return None;
        }
        let (is_zero, is_clang) = (address.is_zero(), self.unit(root).is_clang());
        let (address, is_thread_local) = match address {
            Address::Fixed(address) => (address, false),
            Address::ThreadOffset(offset) => (offset.wrapping_add(self.image.symbols.tls_base), true),
        };
        // A discarded static is not the global that lies at 0. Link-time optimisation renames those that it exports.
        let has_its_linkage = |symbol: &Symbol| record.is_external || symbol.group.is_some() || symbol.name != name;
        let fits = |symbol: &Symbol| {
            !symbol.is_function && symbol.is_thread_local == is_thread_local && (!is_zero || has_its_linkage(symbol))
        };
        let is_named = |symbol: &Symbol| match is_local && name == record.name {
            true => record.kind == Kind::Variable && static_local(symbol.name).is_some_and(|(_, local)| local == name),
            // gcc's `n.0` is a local, and clang's a piece of `n`.
            false if is_zero && !is_clang && static_local(symbol.name).is_some() => false,
            false => symbol.name == name || base_of(symbol.name) == name,
        };
        // gcc records no linkage name for a static that `asm("x")` renames.
        let is_renamed = |symbol: &Symbol| {
            let has_no_entry = || !self.entries.iter().any(|other| other.name.as_deref() == Some(base_of(symbol.name)));
            !is_zero
                && symbol.group.is_some()
                && Some(symbol.size) == record.ty.size
                && !symbol.name.contains('.')
                && has_no_entry()
        };
        self.own_symbol(address, entry.unit, |symbol| fits(symbol) && is_named(symbol)).or_else(|| {
            self.own_symbol(address, entry.unit, |symbol| {
                fits(symbol) && !entry.location.in_register && is_renamed(symbol)
            })
        })
    }

    /// Discarded locals all point at 0, where one of their namesakes may really be. Its symbol is then left loose.
    fn has_namesake_at(&self, root: &'a Entry<'a>, address: Address) -> bool {
        let at_zero = self.at_zero.get_or_init(|| {
            let is_at_zero = |entry: &&Entry| entry.location.addresses.iter().any(|address| address.is_zero());
            let named = self.entries.iter().copied().filter(is_at_zero).map(|entry| (self.link_name(entry), entry));
            group_by(named).into_iter().collect()
        });
        at_zero.get(self.link_name(root)).into_iter().flatten().any(|other| {
            let other_root = self.root(other);
            other_root.offset != root.offset
                && other_root.parent.is_some()
                && other.location.addresses.contains(&address)
        })
    }

    /// clang keeps one of several equal constants, with its symbol, and gives the others its address.
    fn merged_constant(&self, record: &Record, entry: &Entry) -> Option<Storage> {
        let [Address::Fixed(address @ 1..)] = entry.location.addresses[..] else { return None };
        let index = self.image.section_at(address).filter(|_| self.unit(entry).is_clang())?;
        let section = self.image.section(index);
        let is_read_only = !section.is_writable || section.name == ".data.rel.ro";
        // What it was merged with may be a string or an initialiser, which has no symbol.
        let is_in_use = matches!(section.name.as_str(), ".rodata" | ".data.rel.ro")
            || self.image.symbols.at(address).next().is_some();
        (is_read_only && is_in_use)
            .then(|| self.image.storage_at(index, address, record.ty.size).on_basis(Basis::MergedConstant))
    }
}
