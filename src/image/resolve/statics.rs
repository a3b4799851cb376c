//! Variables with static storage: from an address to the symbol that is their own.

use super::{NO_LOCAL_SYMBOLS, Resolver};
use crate::image::entries::Entry;
use crate::image::location::Address;
use crate::image::symbols::{Symbol, base_of, static_local};
use crate::model::{Duration, Kind, Object, Storage};
use crate::support::groups::group_by;

impl<'a> Resolver<'a> {
    pub(super) fn place_variable(
        &self,
        object: &mut Object,
        root: &'a Entry<'a>,
        instances: impl Iterator<Item = &'a Entry<'a>> + Clone,
    ) {
        let image = self.image;
        let mut symbols = smallvec::SmallVec::<[usize; 1]>::new();
        let mut doubt = None;
        let start_of = |symbol: usize| image.symbols.all[symbol].address;
        for entry in instances.clone() {
            for &address in &entry.location.addresses {
                match (self.symbol_for(object, root, entry, address), address) {
                    (Some(symbol), _) if symbols.iter().any(|&known| start_of(known) == start_of(symbol)) => {}
                    (Some(symbol), _) => {
                        self.take(symbol, entry.unit);
                        symbols.push(symbol);
                    }
                    (None, Address::Fixed(address)) if self.lost_its_symbol(address) => doubt = Some(NO_LOCAL_SYMBOLS),
                    (None, Address::Fixed(_)) => {}
                    (None, Address::ThreadOffset(_)) => object.duration = Some(Duration::Thread),
                }
            }
        }
        if symbols.is_empty() {
            symbols.extend(self.global_symbol(object, root));
        }
        let symbols = symbols.iter().map(|&symbol| &image.symbols.all[symbol]);
        if let Some(first) = symbols.clone().next() {
            object.duration = Some(if first.is_thread_local { Duration::Thread } else { Duration::Static });
            if let Some((Some(function), _)) =
                static_local(first.name).filter(|_| object.function.as_deref() == Some(""))
            {
                (object.function, object.trace.is_function_guessed) = (Some(function.into()), true);
            }
        }
        let size = |symbol: &Symbol| Some(symbol.size).filter(|&size| size > 0).or(object.ty.size).or(Some(0));
        match Storage::of_pieces(symbols.map(|symbol| image.storage_at(symbol.section, symbol.address, size(symbol)))) {
            Some(storage) => object.storage = storage,
            None => match instances.clone().find_map(|entry| self.merged_constant(object, entry)) {
                Some(storage) => (object.storage, object.duration) = (storage, Some(Duration::Static)),
                None => self.place_automatic(object, instances, doubt),
            },
        }
    }

    fn symbol_for(&self, object: &Object, root: &'a Entry<'a>, entry: &Entry, address: Address) -> Option<usize> {
        let (name, is_local) = (self.link_name(root), object.function.is_some());
        if is_local && address.is_zero() && self.has_namesake_at(root, address) {
            return None;
        }
        let (is_zero, is_clang) = (address.is_zero(), self.units[root.unit as usize].is_clang);
        let (address, is_thread_local) = match address {
            Address::Fixed(address) => (address, false),
            Address::ThreadOffset(offset) => (offset.wrapping_add(self.image.symbols.tls_base), true),
        };
        // A discarded static is not the global that lies at 0. Link-time optimisation renames those that it exports.
        let has_its_linkage = |symbol: &Symbol| object.is_external || symbol.group.is_some() || symbol.name != name;
        let fits = |symbol: &Symbol| {
            !symbol.is_function && symbol.is_thread_local == is_thread_local && (!is_zero || has_its_linkage(symbol))
        };
        let is_named = |symbol: &Symbol| match is_local && name == object.name {
            true => object.kind == Kind::Variable && static_local(symbol.name).is_some_and(|(_, local)| local == name),
            // gcc's `n.0` is a local, and clang's a piece of `n`.
            false if is_zero && !is_clang && static_local(symbol.name).is_some() => false,
            false => symbol.name == name || base_of(symbol.name) == name,
        };
        // gcc records no linkage name for a static that `asm("x")` renames.
        let is_renamed = |symbol: &Symbol| {
            let has_no_entry = || !self.entries.iter().any(|other| other.name.as_deref() == Some(base_of(symbol.name)));
            !is_zero
                && symbol.group.is_some()
                && Some(symbol.size) == object.ty.size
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
    fn merged_constant(&self, object: &Object, entry: &Entry) -> Option<Storage> {
        let [Address::Fixed(address @ 1..)] = entry.location.addresses[..] else { return None };
        let index = self.image.section_at(address).filter(|_| self.units[entry.unit as usize].is_clang)?;
        let section = &self.image.sections[index as usize];
        let is_read_only = !section.is_writable || section.name == ".data.rel.ro";
        // What it was merged with may be a string or an initialiser, which has no symbol.
        let is_in_use = matches!(section.name.as_str(), ".rodata" | ".data.rel.ro")
            || self.image.symbols.at(address).next().is_some();
        (is_read_only && is_in_use).then(|| self.image.storage_at(index, address, object.ty.size))
    }
}
