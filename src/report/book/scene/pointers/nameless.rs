//! Items for the memory that has no name: heap blocks, literals, and places of which no more is known.

use rustc_hash::FxHashMap;

use super::Follower;
use crate::analysis::explain::Facts;
use crate::model::{Basis, Duration, Freed, Kind, LinkTarget, Place, SectionId, Sighting, Storage};
use crate::report::book::scene::{Item, Key, Position, file_of, is_function_name, without_folder};

/// How a pointee with no name is matched with a literal, or with another pointer's.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Stored<'a> {
    At(SectionId, u64),
    Spelled(&'a str),
}

impl<'a> Stored<'a> {
    fn of(storage: &Storage, spelling: &'a str) -> Self {
        let extent = storage.extent.as_ref().filter(|_| Position::of(storage).is_some());
        extent.map_or(Self::Spelled(spelling), |(section, bytes)| Self::At(*section, bytes.start))
    }
}

impl<'a> Follower<'_, 'a> {
    pub(super) fn merge_equal_literals(&mut self) {
        for (object, index) in self.scene.observation.objects.iter().zip(&self.scene.of_object) {
            if let (Kind::String | Kind::Anonymous, Some(index)) = (object.kind, *index) {
                let first = *self.nameless.entry(Stored::of(&object.storage, &object.name)).or_insert(index);
                let is_copy = first != index && self.scene.items[index].name == self.scene.items[first].name;
                self.scene.items[index].merged_into = is_copy.then_some(first);
            }
        }
    }

    /// A block is named after the first pointer that was seen to point at it.
    pub(super) fn add_blocks(&mut self) {
        let (observation, mut counts) = (self.scene.observation, FxHashMap::<_, usize>::default());
        let heap = &observation.arrangement;
        let by_number: FxHashMap<u32, _> = heap.blocks.iter().map(|block| (block.number, block)).collect();
        for link in &heap.links {
            let LinkTarget::Block(number) = link.target else { continue };
            let Some(block) = by_number.get(&number).filter(|_| !self.blocks.contains_key(&number)) else { continue };
            let count = counts.entry((&link.spot, &link.pointer)).or_default();
            *count += 1;
            let name = format!("*{}{}", link.pointer, if *count > 1 { format!(" #{count}") } else { String::new() });
            let why = match block.freed {
                _ if block.storage.is_gone() => "a heap block, which the optimiser did away with",
                Freed::Meanwhile => "a heap block, freed before the last arrow to a block was seen",
                Freed::Later => "a heap block, freed later",
                Freed::NotSeen => "a heap block, which the run did not free",
            };
            let facts = Facts { why: why.into(), ..Facts::of_storage(&block.storage, observation) };
            let key = Key::Block(link.spot.clone(), link.pointer.clone(), *count);
            let origin = self.origin_of(&link.spot);
            let item = Item {
                scope: origin.map(|(_, line)| format!("line {line}")).unwrap_or_default(),
                origin,
                position: block.addresses.as_ref().map(Position::at),
                freed: (!block.storage.is_gone()).then_some(block.freed),
                ..Item::new(key, &name, block.storage.place(), facts)
            };
            self.blocks.insert(number, self.scene.add(item));
        }
    }

    /// A literal, or something of the compiler's or a library's.
    pub(super) fn nameless(
        &mut self,
        sighting: &Sighting,
        number: usize,
        what: &'a str,
        storage: &'a Storage,
    ) -> usize {
        if let Some(&known) = self.nameless.get(&Stored::of(storage, what)) {
            return known;
        }
        let name = match file_of(self.survey, &sighting.spot.file) {
            _ if is_function_name(what) => "__func__".into(),
            Some((_, source)) => without_folder(what, source),
            None => what.into(),
        };
        let why = format!("{} points at it", sighting.pointer).into();
        let facts = Facts { why, ..Facts::of_storage(storage, self.scene.observation) };
        let key = Key::Pointee(sighting.spot.clone(), sighting.pointer.clone(), number);
        let (origin, position) = (self.origin_of(&sighting.spot), Position::of(storage));
        let index = self.scene.add(Item { origin, position, ..Item::new(key, &name, storage.place(), facts) });
        self.nameless.insert(Stored::of(storage, what), index);
        index
    }

    pub(super) fn somewhere(&mut self, storage: &'a Storage) -> usize {
        let key = Key::Somewhere(storage.place().clone());
        self.scene.by_key.get(&key).copied().unwrap_or_else(|| {
            let why = "the place is known, but not which part of it".into();
            let facts = Facts { why, size: None, ..Facts::of_storage(storage, self.scene.observation) };
            let name = match storage.place() {
                place @ (Place::Stack | Place::Heap) => format!("somewhere in the {place}"),
                Place::Mapping => "somewhere in a mapping".into(),
                Place::OptimizedOut => "memory that was optimised out".into(),
                place => format!("somewhere in {place}"),
            };
            self.scene.add(Item::new(key, &name, storage.place(), facts))
        })
    }
}

/// Whether two pointers to this memory can be known to share it.
pub(super) fn is_identified(storage: &Storage, duration: Duration) -> bool {
    // A library's variable has a name and a size, but no address in a build that was linked without it.
    let is_librarys = storage.size.is_some() && storage.extent.as_ref().is_some_and(|(_, bytes)| bytes.is_empty());
    duration == Duration::Static && (storage.basis() != Some(Basis::Pointer) || is_librarys || storage.is_gone())
}
