//! Where items lie relative to each other, and which of them share memory.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Item, Scene};
use crate::model::{Basis, Place, Storage};
use crate::support::groups::{distinct, group_by};

/// Positions in one place, and on the stack in one frame, can be compared.
#[derive(Clone)]
pub struct Position {
    /// One of the observation's frames.
    pub frame: Option<usize>,
    pub bytes: Range<i128>,
}

impl Position {
    pub(super) fn at(addresses: &Range<u64>) -> Self {
        Self { frame: None, bytes: addresses.start.into()..addresses.end.into() }
    }

    /// `None` for a variable that the optimiser split up, and for one that is known only from a pointer into it.
    pub(super) fn of(storage: &Storage) -> Option<Self> {
        let is_exact = !matches!(storage.basis(), Some(Basis::Pieces | Basis::Pointer));
        storage.extent.as_ref().filter(|_| is_exact).map(|(_, addresses)| Self::at(addresses))
    }

    /// Sorts high addresses first.
    pub fn rank(&self) -> (Option<usize>, Reverse<i128>) {
        (self.frame, Reverse(self.bytes.start))
    }
}

impl Scene<'_> {
    pub(super) fn place_locals(&mut self) {
        for (number, frame) in self.observation.arrangement.frames.iter().enumerate() {
            for &(object, offset) in &frame.locals {
                let Some(item) = self.of_object[object.index()].map(|index| &mut self.items[index]) else { continue };
                let (start, size) = (i128::from(offset), i128::from(item.facts.size.unwrap_or(0)));
                item.position = Some(Position { frame: Some(number), bytes: start..start + size });
            }
        }
    }

    pub(super) fn find_shared_memory(&mut self) {
        let placed = self.items.iter().enumerate().filter_map(|(index, item)| {
            let position = item.position.as_ref().filter(|position| !position.bytes.is_empty())?;
            Some(((item.place.as_str().trim_end_matches("+register"), position.frame), (index, position.bytes.clone())))
        });
        let mut shared = Vec::new();
        for ((place, _), mut neighbours) in group_by(placed) {
            // The longest item leads those that lie in it. Heap blocks overlap only by taking turns, so they share a
            // box only if they start alike, and the latest leads.
            let is_heap = place == Place::Heap.as_str();
            neighbours
                .sort_by_key(|(index, bytes)| (bytes.start, Reverse(if is_heap { *index as i128 } else { bytes.end })));
            let (mut lead, mut end) = (0, i128::MIN);
            for (index, bytes) in neighbours {
                if bytes.start < end {
                    shared.push((index, lead));
                } else {
                    lead = index;
                }
                end = end.max(if is_heap { bytes.start + 1 } else { bytes.end });
            }
        }
        for (index, lead) in shared {
            self.items[index].shares_with = Some(lead);
        }
    }

    /// The places in which what both scenes have lies in another order.
    pub fn reordered_since(&self, first: &Scene) -> Vec<&str> {
        let rank = |item: &Item| item.position.as_ref().filter(|_| item.shares_with.is_none()).map(Position::rank);
        let ranks = self.items.iter().filter_map(|item| {
            let old = Some(&first.items[first.index_of(item)?]).filter(|old| old.place == item.place)?;
            let ((frame, rank), (old_frame, old_rank)) = (rank(item)?, rank(old)?);
            Some(((item.place.as_str(), frame, old_frame), (rank, old_rank)))
        });
        let is_reordered = |((place, ..), mut ranks): ((_, _, _), Vec<(_, _)>)| {
            ranks.sort();
            (!ranks.is_sorted_by_key(|(_, old)| *old)).then_some(place)
        };
        distinct(group_by(ranks).into_iter().filter_map(is_reordered))
    }
}
