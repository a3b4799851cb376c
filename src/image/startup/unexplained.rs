//! Memory outside the known ranges whose bounds the image refers to, so that start-up code may well fill it.

use std::ops::Range;

use object::Object as _;

use super::mentions::{self, Mentions};
use crate::image::Image;
use crate::model::{LARGEST_PADDING, Layout, Section, covers, overlaps};

/// With more markers than this in one run of sections, it is not worth trying each pair.
const MOST_MARKERS: usize = 256;

/// How far past the last section the end of its memory is looked for.
const LARGEST_RAM: u64 = 1 << 20;

/// A loop that paints the stack may stop this far short of its top, to spare its own frame.
const PAINT_MARGIN: u64 = 1024;

/// The bounds of a memory, written as plain numbers, are multiples of this.
const ROUND: u64 = 1024;

/// How far after the entry function its literal pool is looked for.
const LARGEST_POOL: u64 = 64;

/// A symbol of no size, as a linker script defines.
struct Marker<'a> {
    name: &'a str,
    address: u64,
}

impl Image<'_> {
    pub(super) fn unexplained_ranges(&self, layout: &Layout) -> Vec<Range<u64>> {
        let known: Vec<&Range<u64>> = layout.copied.iter().chain(&layout.cleared).collect();
        let in_ram = |section: &&Section| {
            section.size() > 0 && section.takes_addresses() && (section.load.is_none() || section.is_relocated())
        };
        let is_open = |section: &&Section| !known.iter().any(|range| covers(range, &section.addresses));
        let open: Vec<&Section> = self.sections.iter().filter(in_ram).filter(is_open).collect();
        if open.is_empty() {
            return Vec::new();
        }
        let mut runs = runs_of(self.sections.iter().filter(in_ram));
        runs.retain(|run| open.iter().any(|section| overlaps(run, &section.addresses)));
        let markers = self.symbols.markers().map(|(name, address)| Marker { name, address });
        let markers: Vec<Marker> = markers.collect();
        let is_marked = |address: u64| markers.iter().any(|marker| marker.address == address);
        // The markers that may bound a loop of the user's own.
        let reads_code = mentions::reads_code_of(self);
        let bounds_in = |run: &Range<u64>| {
            let last = if reads_code { run.end.saturating_add(LARGEST_RAM) } else { run.end };
            let inside = markers.iter().filter(|marker| (run.start..=last).contains(&marker.address));
            let mut bounds: Vec<u64> = inside.filter(|marker| marker.may_bound_loop()).map(|own| own.address).collect();
            bounds.sort_unstable();
            bounds.dedup();
            bounds
        };
        let bounds: Vec<Vec<u64>> = runs.iter().map(bounds_in).collect();
        let mut stack: Vec<u64> = markers.iter().filter(|own| own.is_of_stack()).map(|own| own.address).collect();
        stack.sort_unstable();
        let of_sections = open.iter().flat_map(|section| {
            [section.addresses.start, section.addresses.end, section.size(), section.size() / 4]
                .into_iter()
                .chain(section.load)
        });
        let mentions = Mentions::find(
            self,
            of_sections
                .chain(stack.iter().flat_map(|&top| (top.saturating_sub(PAINT_MARGIN)..=top).step_by(8)))
                .chain(layout.copied.iter().map(|range| range.start))
                .chain(runs.iter().flat_map(round_addresses_around))
                .chain(bounds.iter().flatten().copied()),
        );

        let mut ranges = Vec::new();
        for section in open {
            let (Range { start, end }, size) = (section.addresses.clone(), section.size());
            let is_beside_start = |values| mentions.are_near(mentions::start(start), values);
            let is_in_table = [size, size / 4].into_iter().any(|length| mentions.are_adjacent(start, length));
            let is_looped_over = match section.load {
                Some(load) => {
                    // The source of the section before may be as little as a word away.
                    let earlier = self.sections.iter().filter_map(|other| other.load).filter(|&other| other < load);
                    let first = earlier.max().map_or(0, |other| other + 1).max(*mentions::start(load).start());
                    // A copy of that section may also run on over this one.
                    let runs_on = |range: &Range<u64>| {
                        let reaches = |end: u64| mentions.are_near(mentions::start(range.start), end..=end);
                        range.end == start && reaches(end) && !reaches(start)
                    };
                    is_beside_start(first..=load) || layout.copied.iter().any(runs_on)
                }
                None => is_marked(start) && is_marked(end) && is_beside_start(mentions::end(end)),
            };
            let has_size_symbol = is_marked(start) && is_marked(size) && mentions.has(start..=start);
            let is_referred_to = is_looped_over || has_size_symbol || is_in_table;
            if is_referred_to {
                ranges.push(start..end);
            }
        }
        // A loop may also cover a part of a section, several sections, or all of a memory.
        let is_known_bound = |address: u64| known.iter().any(|range| range.start == address || range.end == address);
        let entry = self.elf.entry() & !1;
        let entry_size = self.symbols.at(entry).map(|id| self.symbols[id].size).max().unwrap_or(0);
        let in_entry = entry..=entry.saturating_add(entry_size).saturating_add(LARGEST_POOL);
        // A plain number: neither a marker nor an object explains why the entry function holds it.
        let is_plain_bound = |address: u64| {
            mentions.has_at(address..=address, &in_entry) && !is_marked(address) && self.section_at(address).is_none()
        };
        for (run, bounds) in runs.into_iter().zip(&bounds) {
            if bounds.len() > MOST_MARKERS || round_addresses_around(&run).any(is_plain_bound) {
                ranges.push(run);
                continue;
            }
            ranges.extend(painted(&run, bounds, &stack, &mentions));
            for (index, &start) in bounds.iter().enumerate() {
                for &end in bounds[index + 1..].iter().filter(|&&end| {
                    start < run.end && (!is_known_bound(start) || !is_known_bound(end) && end <= run.end)
                }) {
                    if !reads_code || mentions.are_near(mentions::start(start), mentions::end(end)) {
                        ranges.push(start..end);
                    }
                }
            }
        }
        if !reads_code {
            // Without the code, the script's own word is the best evidence.
            let said = markers.iter().filter(|marker| marker.says_no_init());
            let kept: Vec<u64> = said.map(|marker| marker.address).collect();
            ranges.retain(|range| !kept.contains(&range.end));
        }
        ranges
    }
}

fn round_addresses_around(run: &Range<u64>) -> impl Iterator<Item = u64> + use<> {
    // Small numbers are too common to be addresses.
    let first = run.start.saturating_sub(LARGEST_RAM).max(LARGEST_RAM) / ROUND * ROUND;
    (first..=run.start.saturating_add(LARGEST_RAM)).step_by(ROUND as usize)
}

/// A loop that fills all memory from one of `bounds` to the top of the stack, to measure its use.
/// One that has the stack's own bottom fills only the stack. `stack` is sorted.
fn painted(run: &Range<u64>, bounds: &[u64], stack: &[u64], mentions: &Mentions) -> Option<Range<u64>> {
    let in_reach = run.start..=run.end.saturating_add(LARGEST_RAM);
    let top = *stack.iter().rfind(|address| in_reach.contains(address))?;
    let end = top.saturating_sub(PAINT_MARGIN).max(run.end.saturating_add(4)).min(*mentions::end(top).start())
        ..=*mentions::end(top).end();
    let is_beside_top = |address: u64| mentions.are_near(mentions::start(address), end.clone());
    if stack.iter().any(|&bottom| bottom < top && in_reach.contains(&bottom) && is_beside_top(bottom)) {
        return None;
    }
    bounds.iter().find(|&&start| start < top && is_beside_top(start)).map(|&start| start..top)
}

impl Marker<'_> {
    fn is_of_stack(&self) -> bool {
        self.name.to_ascii_lowercase().contains("stack")
    }

    /// The bounds of the stack and the heap stand in all start-up code, beside those of the loops.
    fn may_bound_loop(&self) -> bool {
        let name = self.name.trim_matches('_').to_ascii_lowercase();
        !matches!(name.as_str(), "end" | "global_pointer$" | "sp") && !name.contains("stack") && !name.contains("heap")
    }

    fn says_no_init(&self) -> bool {
        self.name.to_ascii_lowercase().replace('_', "").contains("noinit")
    }
}

/// The addresses of sections that follow one another with no more than padding between them.
fn runs_of<'a>(sections: impl Iterator<Item = &'a Section>) -> Vec<Range<u64>> {
    let mut runs: Vec<Range<u64>> = sections.map(|section| section.addresses.clone()).collect();
    runs.sort_by_key(|run| run.start);
    runs.dedup_by(|next, run| {
        let follows = next.start.saturating_sub(run.end) <= LARGEST_PADDING;
        if follows {
            run.end = run.end.max(next.end);
        }
        follows
    });
    runs
}
