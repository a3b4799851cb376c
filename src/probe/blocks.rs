//! Which heap block each watched pointer pointed at, and what became of it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::evidence::{Record, Value, Visit};
use super::identify::Seen;
use crate::model::{Arrangement, Block, Freed, Link, LinkTarget, Storage};
use crate::probe::Watch;

/// As in runtime/sightings.c, which records one more to show that there were more.
const MOST_LINKS: usize = 8;

/// The links of one run, in the order in which it first saw them.
#[derive(Clone, Default)]
pub struct Journal(Vec<Entry>);

#[derive(Clone)]
struct Entry {
    site: usize,
    holder: Option<(u32, u64)>,
    target: LinkTarget,
    block: Option<SeenBlock>,
}

#[derive(Clone)]
struct SeenBlock {
    seen: Seen,
    addresses: Option<Range<u64>>,
    freed: Freed,
}

/// Equal for two runs whose blocks lay at the same distances from each other.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct HeapLayout(u64);

impl HeapLayout {
    pub fn of(records: &[Record]) -> Self {
        // A board writes each record twice, and the second is the whole.
        let latest = records.iter().filter_map(|record| match *record {
            Record::Allocated { size, caller, layout, .. } => Some(((size, caller), layout)),
            _ => None,
        });
        Self(FxHashMap::from_iter(latest).into_values().fold(0, u64::wrapping_add))
    }
}

impl Journal {
    /// `identify` names what a site saw at one visit.
    pub fn of(records: &[Record], identify: impl Fn(usize, &Visit) -> Option<Seen>) -> Self {
        let (mut blocks, mut frees, mut links) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
        for record in records {
            match *record {
                Record::Block { number, start, size, caller, is_displaced } => {
                    let block = (start, size, caller, is_displaced);
                    // After `fork`, two processes may give one number to different blocks.
                    if blocks.insert(number, block).is_some_and(|other| other != block) {
                        return Self::default();
                    }
                }
                Record::Freed { number, links_before } => drop(frees.insert(number, links_before)),
                Record::Link { site, target, holder, address, count, lacks } => {
                    links.push((count, site, target, holder.map(|number| (number, address)), lacks))
                }
                _ => {}
            }
        }
        // A board writes each record twice.
        links.sort_by_key(|&(count, site, ..)| (count, site));
        links.dedup_by_key(|&mut (count, site, ..)| (count, site));
        let last = links.last().map_or(0, |&(count, ..)| count);
        let mut counts = FxHashMap::<usize, usize>::default();
        let entry = |(_, site, target, holder, lacks): (_, usize, Option<u32>, Option<(u32, u64)>, _)| {
            let count = counts.entry(site).or_default();
            *count += 1;
            if *count > MOST_LINKS {
                return Entry { site, holder: None, target: LinkTarget::Unfollowed, block: None };
            }
            let block = target.and_then(|number| {
                let &(start, size, caller, is_displaced) = blocks.get(&number)?;
                let value = Value::Heap { sizes: size..=size, caller, is_reused: false };
                Some(SeenBlock {
                    seen: identify(site, &Visit { value, lacks, is_reused_stack: false })?,
                    addresses: (!is_displaced).then(|| start..start.saturating_add(size)),
                    freed: match frees.get(&number) {
                        Some(&links_before) if links_before < last => Freed::Meanwhile,
                        Some(_) => Freed::Later,
                        None => Freed::NotSeen,
                    },
                })
            });
            let holder =
                holder.and_then(|(number, address)| Some((number, address.wrapping_sub(blocks.get(&number)?.0))));
            Entry { site, holder, target: target.map_or(LinkTarget::NoBlock, LinkTarget::Block), block }
        };
        Self(links.into_iter().map(entry).collect())
    }

    /// The blocks and links of one unmodified build. `storage` says what that has left of a block, if it is known.
    pub fn settle(&self, watches: &[Watch], storage: impl Fn(&Watch, &Seen) -> Option<Storage>) -> Arrangement {
        let (mut blocks, mut links) = (indexmap::IndexMap::<u32, Block>::new(), Vec::new());
        for Entry { site, holder, target, block } in &self.0 {
            let Some(watch) = watches.get(*site) else { continue };
            if let (&LinkTarget::Block(number), Some(SeenBlock { seen, addresses, freed })) = (target, block)
                && !blocks.contains_key(&number)
                && let Some(storage) = storage(watch, seen)
            {
                blocks.insert(number, Block { number, storage, addresses: addresses.clone(), freed: *freed });
            }
            links.push(Link {
                spot: watch.spot.clone(),
                pointer: watch.pointer.clone(),
                holder: *holder,
                target: *target,
            });
        }
        Arrangement { blocks: blocks.into_values().collect(), links, frames: Vec::new() }
    }
}
