//! Parameters and automatic variables: what their locations say, over all copies of their function.

use std::ops::Range;
use std::sync::Arc;

use super::Resolver;
use crate::image::entries::Entry;
use crate::image::frames::Frames;
use crate::image::{Locations, Record, types};
use crate::model::{Kind, Level, Shape};

impl<'a> Resolver<'a> {
    pub(super) fn locations(
        &self,
        record: &Record,
        root: &'a Entry<'a>,
        instances: impl Iterator<Item = &'a Entry<'a>> + Clone,
    ) -> Locations {
        let mut all = Locations::default();
        // In optimised code, memory behind a pointer is borrowed, unless the variable cannot have a plain slot.
        let owns_any_memory =
            self.unit(root).level == Some(Level::O0) || record.ty.is_variable_length || record.ty.is_over_aligned;
        let mut has_one_slot = true;
        for entry in instances.clone() {
            let location = &entry.location;
            let Some(host) = self.entry(entry.host) else {
                all.in_register |= location.in_register;
                continue;
            };
            if !self.live.contains_key(&host.offset) {
                continue;
            }
            let is_frame = |(register, over): &(u16, _)| {
                host.code_starts.iter().any(|&start| self.frames().is_frame_register(start, *register, over))
            };
            // What holds a parameter for all of a call is its own, though x86's gcc may name any register as its base.
            let is_passed_in_memory = record.kind == Kind::Parameter && location.is_fixed;
            // clang describes no borrowed memory, and reaches a realigned frame through a register of its choice.
            all.on_stack = all.on_stack
                || location.on_stack && !self.borrows_slot(record, entry, host)
                || (is_passed_in_memory || self.unit(entry).is_clang()) && !location.based.is_empty()
                || owns_any_memory && (location.indirect || !location.based.is_empty())
                || location.based.iter().any(is_frame);
            all.in_register |= location.in_register;
            all.is_in_pieces |= location.is_in_pieces;
            all.is_in_live_code = true;
            all.has_value |= location.has_value;
            all.is_unreadable |= location.is_unreadable;
            if let Some((base, _)) = location.slot {
                let frame = self.live[&host.offset].iter().map(|&symbol| &self.image.symbols[symbol]);
                let frame = frame.min_by_key(|symbol| symbol.name.len()).map(|symbol| symbol.address);
                // The stack pointer may move between the ranges of a list.
                has_one_slot &= (base.is_none() || location.is_fixed)
                    && !location.has_other_slots
                    && (all.slot.is_none() || (all.slot, all.frame) == (location.slot, frame));
                all.frame = frame;
            }
            all.slot = all.slot.or(location.slot);
        }
        all.frame = all.frame.filter(|_| has_one_slot && !all.is_in_pieces);
        all.may_hide_slot = !all.on_stack && self.may_hide_slot(record, root, instances);
        all
    }

    /// After `int copy = n; volatile int kept = n;`, gcc may say that the value of `copy` is in the slot of `kept`.
    fn borrows_slot(&self, record: &Record, entry: &Entry, host: &Entry) -> bool {
        let location = &entry.location;
        let is_plain = record.kind == Kind::Variable && matches!(record.ty.shape, Shape::Scalar | Shape::Pointer);
        let Some((None, offset)) =
            location.slot.filter(|_| is_plain && !location.is_fixed && !location.has_other_slots)
        else {
            return false;
        };
        !self.unit(entry).is_clang()
            && self.fixed_slots.get(host.offset, || self.fixed_slots_of(host)).iter().any(|slot| slot.contains(&offset))
    }

    /// The parts of a function's frame that belong to a local for all of its life.
    fn fixed_slots_of(&self, host: &Entry) -> Arc<[Range<i64>]> {
        let after = &self.entries[self.entries.partition_point(|entry| entry.offset <= host.offset)..];
        let own = after.iter().take_while(|entry| entry.host.is_some()).filter(|entry| entry.host == Some(host.offset));
        let slot = |entry: &&'a Entry<'a>| {
            let (None, start) =
                entry.location.slot.filter(|_| entry.kind == Kind::Variable && entry.location.is_fixed)?
            else {
                return None;
            };
            let ty =
                types::describe(&self.types, self.chain(entry).find_map(|entry| entry.ty), self.image.pointer_size());
            Some(start..start.saturating_add_unsigned(ty.size?))
        };
        own.filter_map(slot).collect()
    }

    /// gcc follows a parameter's value from register to register, and leaves out the slot that `f(&parameter)`
    /// needs. On ARM it loses the slots of over-aligned locals. clang can lose that of any variable.
    fn may_hide_slot(
        &self,
        record: &Record,
        root: &'a Entry<'a>,
        mut instances: impl Iterator<Item = &'a Entry<'a>>,
    ) -> bool {
        let has_room = |host: usize| self.has_room(host, record.ty.size.unwrap_or(1));
        if self.unit(root).is_clang() {
            // It may leave the variable out of an inlined copy altogether.
            let function = self.entry(root.parent).map(|parent| self.root(parent).offset);
            let hosts = function.and_then(|function| self.hosts.get(&function));
            return self.unit(root).level != Some(Level::O0) && hosts.into_iter().flatten().copied().any(has_room);
        }
        // Neither a constant nor a value on entry among the locations rules a slot out.
        (record.kind == Kind::Parameter || record.ty.is_over_aligned)
            && instances.any(|entry| entry.host.is_some_and(has_room))
    }

    /// Whether a function may keep `size` bytes on the stack, besides the registers that it saves.
    fn has_room(&self, function: usize, size: u64) -> bool {
        self.rooms.get(function, || self.room(function)).is_none_or(|room| room >= size.max(1))
    }

    /// `None` if there is no telling.
    fn room(&self, function: usize) -> Option<u64> {
        let Some(symbols) = self.live.get(&function) else { return Some(0) };
        let code = |&symbol| self.image.bytes_of(&self.image.storage_of(&self.image.symbols[symbol]));
        if symbols.is_empty() || symbols.iter().map(code).any(self.image.arch().may_use_red_zone) {
            return None;
        }
        // A function in several runs of code has call-frame information for each symbol.
        symbols
            .iter()
            .try_fold(0, |most, &symbol| Some(self.frames().room(self.image.symbols[symbol].address)?.max(most)))
    }

    fn frames(&self) -> &Frames {
        self.frames.get_or_init(|| Frames::read(self.image))
    }
}
