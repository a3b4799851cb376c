//! Tells the runtime where objects start and end. It then keeps one record for all the addresses between two such
//! boundaries, so a pointer can walk through a large array.

use object::{Object as _, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::identify::Frame;

/// As in runtime/evidence.h and runtime/sightings.c.
const IMAGE_SPACE: u64 = 0;
const THREAD_SPACE: u64 = 1;
const ESCAPES_SPACE: u64 = 2;
const FIRST_FRAME_SPACE: u64 = 3;
const OFFSET_BITS: u32 = 40;

pub struct Modes {
    /// Freed memory is not handed out again.
    pub holds_back: bool,
    pub follows_blocks: bool,
}

/// For a program with no probes.
pub const EMPTY: [u8; 24] = [0; 24];

/// The number of sites, the `modes`, the number of boundaries, and then those in order.
pub fn plan(program: &[u8], frames: &[Frame], sites: usize, modes: Modes) -> anyhow::Result<Vec<u8>> {
    let elf = object::File::parse(program)?;
    let address_of = |name| elf.symbol_by_name(name).map_or(0, |symbol| symbol.address());
    let (anchor, thread_anchor) = (address_of("varplace_anchor"), address_of("varplace_thread_anchor"));
    let mut boundaries = Vec::new();
    let mut add = |space: u64, start: i64, size: u64| {
        for offset in [start, start.wrapping_add_unsigned(size)] {
            boundaries.push(space << OFFSET_BITS | offset.wrapping_add(1 << (OFFSET_BITS - 1)) as u64);
        }
    };
    let is_loaded = |section: &object::Section| {
        use SectionKind::{Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, Text, UninitializedData};
        matches!(section.kind(), Text | Data | ReadOnlyData | ReadOnlyDataWithRel | ReadOnlyString | UninitializedData)
    };
    for section in elf.sections().filter(is_loaded) {
        add(IMAGE_SPACE, section.address().wrapping_sub(anchor) as i64, section.size());
    }
    for symbol in elf.symbols() {
        let Some(section) = symbol.section_index().and_then(|index| elf.section_by_index(index).ok()) else { continue };
        let is_inside = symbol.address().wrapping_sub(section.address()) <= section.size();
        if symbol.kind() == SymbolKind::Tls {
            add(THREAD_SPACE, symbol.address().wrapping_sub(thread_anchor) as i64, symbol.size());
        } else if is_loaded(&section) && is_inside {
            add(IMAGE_SPACE, symbol.address().wrapping_sub(anchor) as i64, symbol.size());
        }
    }
    for (space, frame) in (FIRST_FRAME_SPACE..).zip(frames) {
        frame.slots.iter().for_each(|slot| add(space, slot.start, slot.size));
        if frame.lets_a_local_escape() {
            add(ESCAPES_SPACE, (space - FIRST_FRAME_SPACE) as i64, 0);
        }
    }
    boundaries.sort_unstable();
    boundaries.dedup();
    Ok([sites as u64, u64::from(modes.holds_back) | u64::from(modes.follows_blocks) << 1, boundaries.len() as u64]
        .into_iter()
        .chain(boundaries)
        .flat_map(u64::to_le_bytes)
        .collect())
}
