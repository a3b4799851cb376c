//! The address ranges that start-up code copies and clears, from its boundary symbols.

mod known;
mod mentions;
mod unexplained;

use std::ops::Range;

use object::{Architecture, Object as _};
use serde::Deserialize;

use self::known::{CHIBIOS_AREAS, CLEARED, CLEARED_AFTER_DATA, COPIED, COPIED_FROM, ESP_LOADED, SOURCES};
use self::mentions::Mentions;
use super::Image;
use crate::model::{Layout, Region, Section, overlaps};

/// avr-gcc gives EEPROM, fuses and the like the addresses from here on. A programmer writes them, as it does flash.
const AVR_NON_VOLATILE: u64 = 0x81_0000;

/// Further pairs of boundary symbols, from varplace.toml.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Boundaries {
    pub copied: Vec<(String, String)>,
    pub cleared: Vec<(String, String)>,
}

impl Boundaries {
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.copied.iter().chain(&self.cleared).flat_map(|(start, end)| [start.as_str(), end.as_str()])
    }
}

impl Image<'_> {
    pub fn layout(&self, mut regions: Vec<Region>, boundaries: &Boundaries) -> Layout {
        if self.architecture() == Architecture::Avr {
            let non_volatile = regions.iter_mut().filter(|region| region.addresses.start >= AVR_NON_VOLATILE);
            non_volatile.for_each(|region| region.is_writable = Some(false));
        }
        let mut layout = Layout {
            sections: self.sections.clone(),
            regions,
            copied: self.copied(&boundaries.copied),
            cleared: self.cleared(&boundaries.cleared),
            is_hosted: self.is_hosted(),
            is_movable: self.elf.kind() == object::ObjectKind::Dynamic,
            ..Layout::default()
        };
        if !layout.is_hosted {
            layout.miscopied = self.miscopied(&layout.copied);
            layout.maybe_initialized = self.unexplained_ranges(&layout);
        }
        layout
    }

    fn between(&self, start: &str, end: &str) -> Option<Range<u64>> {
        Some(self.address_of(start)?..self.address_of(end)?).filter(|range| range.start <= range.end)
    }

    fn ranges(&self, usual: &[(&str, &str)], configured: &[(String, String)]) -> Vec<Range<u64>> {
        let configured = configured.iter().map(|(start, end)| (start.as_str(), end.as_str()));
        usual.iter().copied().chain(configured).filter_map(|(start, end)| self.between(start, end)).collect()
    }

    /// One part of each of ChibiOS's areas, as from `__ram0_init__` to `__ram0_clear__`.
    fn chibios_parts(&self, start: &str, end: &str) -> Vec<Range<u64>> {
        let part = |area| self.between(&format!("__ram{area}_{start}__"), &format!("__ram{area}_{end}__"));
        (0..CHIBIOS_AREAS).filter_map(part).filter(|range| !range.is_empty()).collect()
    }

    fn copied(&self, configured: &[(String, String)]) -> Vec<Range<u64>> {
        let mut copied = self.ranges(COPIED, configured);
        for (start, end, _) in COPIED_FROM.iter().filter(|(.., load)| self.defines(load)) {
            copied.extend(self.between(start, end));
        }
        copied.extend(self.chibios_parts("init", "clear"));
        copied.extend(self.copied_up_to_bss());
        // Data that is loaded where it runs is not copied, whatever symbols stand around it.
        copied.retain(|range| {
            let section = self.section_at(range.start).map(|id| self.section(id));
            section.is_none_or(|section| section.load.is_none() || section.is_relocated())
        });
        copied.extend(self.cmsis_table("__copy_table_start__", "__copy_table_end__", 3));
        copied.extend(self.table("__data_section_table", "__data_section_table_end", 3));
        if self.defines("call_start_cpu0") {
            let loaded = self.sections.iter().filter(|section| {
                section.load.is_some() && ESP_LOADED.iter().any(|prefix| section.name.starts_with(prefix))
            });
            copied.extend(loaded.map(|section| section.addresses.clone()));
        }
        copied
    }

    /// The sections in a copied range whose initial values are not stored where the copy reads them.
    fn miscopied(&self, copied: &[Range<u64>]) -> Vec<Range<u64>> {
        let sources = SOURCES.iter().copied().chain(COPIED_FROM.iter().map(|&(start, _, load)| (start, load)));
        let sources: Vec<(u64, u64)> =
            sources.filter_map(|(start, load)| self.address_of(start).zip(self.address_of(load))).collect();
        let shift_of = |section: &Section| Some(section.load?.wrapping_sub(section.addresses.start));
        let stored = || self.sections.iter().filter(|section| section.size() > 0 && section.is_relocated());
        // With no symbol for its source, a range is taken to be right for its first section.
        let shift_in = |range: &Range<u64>| match sources.iter().find(|(start, _)| *start == range.start) {
            Some((start, load)) => Some(load.wrapping_sub(*start)),
            None => {
                shift_of(stored().filter(|own| overlaps(range, &own.addresses)).min_by_key(|own| own.addresses.start)?)
            }
        };
        let shifts: Vec<_> =
            copied.iter().filter(|range| !range.is_empty()).map(|range| (range, shift_in(range))).collect();
        let is_miscopied = |section: &&Section| {
            let mut over = shifts.iter().filter(|(range, _)| overlaps(range, &section.addresses)).peekable();
            over.peek().is_some() && over.all(|(_, shift)| *shift != shift_of(section))
        };
        stored().filter(is_miscopied).map(|section| section.addresses.clone()).collect()
    }

    fn cleared(&self, configured: &[(String, String)]) -> Vec<Range<u64>> {
        let mut cleared = self.ranges(CLEARED, configured);
        if cleared.is_empty() && self.defines("_data_loadaddr") {
            cleared.extend(self.between(CLEARED_AFTER_DATA.0, CLEARED_AFTER_DATA.1));
        }
        cleared.extend(self.chibios_parts("clear", "noinit"));
        cleared.extend(self.cmsis_table("__zero_table_start__", "__zero_table_end__", 2));
        // NXP's code reads on from the end of the first table.
        cleared.extend(self.table("__data_section_table_end", "__bss_section_table_end", 2));
        cleared
    }

    /// The nRF5 SDK has CMSIS's symbols, but copies on past `__data_end__`. Only its code shows that.
    fn copied_up_to_bss(&self) -> Option<Range<u64>> {
        let all = self.between("__data_start__", "__bss_start__")?;
        let (data_end, load) = (self.address_of("__data_end__")?, self.address_of("__etext")?);
        let mut further = self.sections.iter().filter(|own| (data_end..all.end).contains(&own.addresses.start));
        further.find(|section| section.size() > 0 && section.is_relocated())?;
        let mentions = Mentions::find(self, [all.start, all.end, data_end, load]);
        let is_beside_load = |address: u64| mentions.are_near(mentions::start(load), address..=address);
        let ends_at_bss = is_beside_load(all.end) && (data_end == all.start || !is_beside_load(data_end));
        (ends_at_bss && mentions.are_near(mentions::start(load), mentions::start(all.start))).then_some(all)
    }

    /// The rows of a table of words, each of which ends with a destination and a length in bytes.
    fn table(&self, start: &str, end: &str, words_per_row: usize) -> Vec<Range<u64>> {
        let words = self.between(start, end).and_then(|table| {
            let section = self.section_at(table.start)?;
            let end = table.end.min(table.start.saturating_add(self.bytes_from(section, table.start).len() as u64));
            (table.start..end).step_by(4).map(|at| self.integer_at(section, at, 4)).collect::<Option<Vec<u64>>>()
        });
        let range = |row: &[u64]| row[words_per_row - 2]..row[words_per_row - 2] + row[words_per_row - 1];
        words.unwrap_or_default().chunks_exact(words_per_row).map(range).collect()
    }

    /// Older versions of CMSIS count bytes and newer ones words, so a row counts if one of the two ends with a section.
    fn cmsis_table(&self, start: &str, end: &str, words_per_row: usize) -> Vec<Range<u64>> {
        let ends_section = |end: &u64| self.sections.iter().any(|section| section.addresses.end.abs_diff(*end) < 4);
        let settle = |bytes: Range<u64>| {
            let words_end = bytes.start + (bytes.end - bytes.start) * 4;
            [words_end, bytes.end].into_iter().find(ends_section).map(|end| bytes.start..end)
        };
        self.table(start, end, words_per_row).into_iter().filter_map(settle).collect()
    }
}
