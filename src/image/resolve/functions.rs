//! All the code of a function: its body, its clones and parts, and its inlined copies.

use super::Resolver;
use crate::image::Record;
use crate::image::entries::Entry;
use crate::image::symbols::{Symbol, SymbolId, base_of};
use crate::model::{Doubt, Piece, Storage};

impl<'a> Resolver<'a> {
    /// Notes whether one instance of a function has code in the image, and where.
    pub(super) fn find_code(&mut self, root: &'a Entry<'a>, function: &'a Entry<'a>) {
        if function.is_inlined {
            self.hosts.entry(root.offset).or_default().extend(function.host);
        } else if let Some(&first) = function.code_starts.first() {
            let name = self.link_name(function);
            let is_own = |symbol: &Symbol| symbol.name == name || base_of(symbol.name) == base_of(name);
            let own = |&start: &u64| self.own_symbol(start, function.unit, is_own);
            let symbols: Vec<SymbolId> = function.code_starts.iter().filter_map(own).collect();
            symbols.iter().for_each(|&symbol| self.takers.take(symbol, function.unit));
            if !symbols.is_empty() || self.lost_its_symbol(first) {
                self.live.insert(function.offset, symbols);
                self.hosts.entry(root.offset).or_default().push(function.offset);
            }
        }
    }

    /// A function's own code, without the parts that the compiler split off unless it has no other.
    pub(super) fn body_of(
        &self,
        record: &Record,
        root: &'a Entry<'a>,
        instances: impl Iterator<Item = &'a Entry<'a>>,
    ) -> Option<Storage> {
        let table = &self.image.symbols;
        let live: Vec<&Vec<SymbolId>> = instances.filter_map(|entry| self.live.get(&entry.offset)).collect();
        let is_part = |&id: &SymbolId| table[id].name.split('.').any(|suffix| suffix == "cold" || suffix == "part");
        let (parts, mut whole): (Vec<_>, Vec<_>) = live.iter().copied().flatten().copied().partition(is_part);
        if whole.is_empty() {
            whole = self.global_symbol(record, root).map_or(parts, |symbol| vec![symbol]);
        }
        // Clones in other sections than the plainest symbol's are only pieces.
        if let Some(plainest) = whole.iter().map(|&id| &table[id]).min_by_key(|symbol| symbol.name.len()) {
            whole.retain(|&id| table[id].section == plainest.section);
        }
        let symbols_were_discarded = live.iter().any(|symbols| symbols.is_empty());
        Storage::of_pieces(whole.iter().map(|&id| self.image.storage_of(&table[id])))
            .or_else(|| symbols_were_discarded.then(|| Storage::unknown(Doubt::NoLocalSymbols)))
    }

    /// Its code outside its own symbol, with one piece for each function into which it was inlined.
    pub(super) fn pieces_of(
        &self,
        record: &Record,
        root: &'a Entry<'a>,
        instances: impl Iterator<Item = &'a Entry<'a>>,
    ) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for instance in instances {
            let holder = if instance.is_inlined { instance.host } else { Some(instance.offset) };
            let Some(symbols) = holder.and_then(|holder| self.live.get(&holder)) else { continue };
            if symbols.is_empty() {
                pieces.extend(self.pieces_without_symbol(instance, holder));
            }
            for symbol in symbols.iter().map(|&id| &self.image.symbols[id]) {
                let addresses = symbol.address..symbol.address.saturating_add(symbol.size);
                let starts = &instance.code_starts;
                if !instance.is_inlined || starts.is_empty() || starts.iter().any(|start| addresses.contains(start)) {
                    let (is_inlined, section) = (instance.is_inlined, symbol.section);
                    pieces.push(Piece { symbol: symbol.name.into(), is_inlined, section, addresses });
                }
            }
        }
        // A function may be inlined into itself, or into its own clone.
        pieces.sort_by_key(|piece| (piece.section, piece.addresses.start, piece.is_inlined));
        pieces.dedup_by_key(|piece| (piece.section, piece.addresses.start));
        if let Some((section, body)) = record.storage.as_ref().and_then(|storage| storage.extent.as_ref()) {
            let is_body = |piece: &Piece| piece.addresses == *body || piece.symbol == self.link_name(root);
            pieces.retain(|piece| piece.section != *section || !is_body(piece));
        }
        pieces
    }

    /// Where local symbols were discarded, the debug information still says where code starts.
    fn pieces_without_symbol(&self, instance: &Entry, holder: Option<usize>) -> Vec<Piece> {
        let Some(holder) = self.entry(holder) else { return Vec::new() };
        let starts = if instance.code_starts.is_empty() { &holder.code_starts } else { &instance.code_starts };
        let piece = |&start: &u64| {
            let (symbol, section) = (self.link_name(holder).into(), self.image.section_at(start)?);
            Some(Piece { symbol, is_inlined: instance.is_inlined, section, addresses: start..start })
        };
        starts.iter().filter_map(piece).collect()
    }
}
