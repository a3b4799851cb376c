//! The address ranges that start-up code copies and clears, from its boundary symbols.

use std::ops::Range;

use serde::Deserialize;

use object::Object as _;

use super::Image;
use crate::model::{Layout, Region, Section, covers};

/// ST's `_sccmram` is left out: its scripts define that pair, and its start-up code does not copy it.
const COPIED: [(&str, &str); 14] = [
    ("_sdata", "_edata"),                         // ST
    ("__data_start__", "__data_end__"),           // CMSIS, Pico
    ("__data_start", "__data_end"),               // picolibc, avr-libc
    ("__data_start", "_edata"),                   // newlib
    ("_data", "_edata"),                          // libopencm3
    ("_srelocate", "_erelocate"),                 // Microchip
    ("__data_base__", "__data_end__"),            // ChibiOS
    ("__scratch_x_start__", "__scratch_x_end__"), // Pico
    ("__scratch_y_start__", "__scratch_y_end__"), // Pico
    ("__data_region_start", "__data_region_end"), // Zephyr
    ("__data_ram_start", "__data_ram_end"),       // Zephyr before 2.7
    ("__ramfunc_start", "__ramfunc_end"),         // Zephyr
    ("__ccm_data_start", "__ccm_data_end"),       // Zephyr
    ("__dtcm_data_start", "__dtcm_data_end"),     // Zephyr
];

const CLEARED: [(&str, &str); 8] = [
    ("_sbss", "_ebss"),                     // ST
    ("__bss_start__", "__bss_end__"),       // CMSIS, newlib, Pico
    ("__bss_start", "__bss_end"),           // Zephyr, picolibc
    ("_bss", "_ebss"),                      // TI
    ("_szero", "_ezero"),                   // Microchip
    ("__bss_base__", "__bss_end__"),        // ChibiOS
    ("__ccm_bss_start", "__ccm_bss_end"),   // Zephyr
    ("__dtcm_bss_start", "__dtcm_bss_end"), // Zephyr
];

/// libopencm3 has no symbol for the start, and clears on from the end of the data.
const CLEARED_AFTER_DATA: (&str, &str) = ("_edata", "_ebss");

/// ChibiOS also copies one part and clears the next in each of `ram0` to `ram7`.
const CHIBIOS_AREAS: usize = 8;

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
    pub fn layout(&self, regions: Vec<Region>, boundaries: &Boundaries) -> Layout {
        let mut layout = Layout {
            sections: self.sections.clone(),
            regions,
            is_hosted: self.is_hosted(),
            is_movable: self.elf.kind() == object::ObjectKind::Dynamic,
            ..Layout::default()
        };
        let range = |(start, end): (&str, &str)| {
            Some(self.address_of(start)?..self.address_of(end)?).filter(|range| range.start <= range.end)
        };
        let ranges = |usual: &[(&str, &str)], configured: &[(String, String)]| -> Vec<Range<u64>> {
            let configured = configured.iter().map(|(start, end)| (start.as_str(), end.as_str()));
            usual.iter().copied().chain(configured).filter_map(range).collect()
        };
        layout.copied = ranges(&COPIED, &boundaries.copied);
        // Data that is loaded where it runs is not copied, whatever symbols stand around it.
        let in_place = |range: &Range<u64>| {
            self.section_at(range.start)
                .map(|index| &self.sections[index])
                .is_some_and(|section| section.load.is_some() && !section.is_relocated())
        };
        layout.copied.retain(|range| !in_place(range));
        layout.cleared = ranges(&CLEARED, &boundaries.cleared);
        if layout.cleared.is_empty() && self.defines("_data_loadaddr") {
            layout.cleared.extend(range(CLEARED_AFTER_DATA));
        }
        for area in 0..CHIBIOS_AREAS {
            let [data, zeros, end] = ["init", "clear", "noinit"].map(|bound| format!("__ram{area}_{bound}__"));
            layout.copied.extend(range((&data, &zeros)).filter(|range| !range.is_empty() && !in_place(range)));
            layout.cleared.extend(range((&zeros, &end)).filter(|range| !range.is_empty()));
        }
        layout.copied.extend(self.table(range(("__copy_table_start__", "__copy_table_end__")), 3));
        layout.cleared.extend(self.table(range(("__zero_table_start__", "__zero_table_end__")), 2));
        let is_known = |section: &Section| {
            layout.copied.iter().chain(&layout.cleared).any(|range| covers(range, &section.addresses))
        };
        let others = self
            .sections
            .iter()
            .filter(|section| !layout.is_hosted && !is_known(section) && self.has_own_loop(section));
        layout.maybe_initialized = others.map(|section| section.addresses.clone()).collect();
        layout
    }

    /// CMSIS's tables, whose rows end with a destination and a length.
    /// Older versions count bytes and newer ones words, so a row counts if one of the two ends with a section.
    fn table(&self, table: Option<Range<u64>>, words_per_row: usize) -> Vec<Range<u64>> {
        let words = table.and_then(|table| {
            let section = self.section_at(table.start)?;
            let end = table.end.min(table.start.saturating_add(self.bytes_from(section, table.start).len() as u64));
            (table.start..end).step_by(4).map(|at| self.integer_at(section, at, 4)).collect::<Option<Vec<u64>>>()
        });
        let row_range = |row: &[u64]| {
            let (start, length) = (row[words_per_row - 2], row[words_per_row - 1]);
            let ends_section = |end: &u64| self.sections.iter().any(|section| section.addresses.end.abs_diff(*end) < 4);
            [start + length * 4, start + length].into_iter().find(ends_section).map(|end| start..end)
        };
        words.unwrap_or_default().chunks_exact(words_per_row).filter_map(row_range).collect()
    }

    /// Whether a section in RAM has markers at both ends, and the image holds the addresses that a loop over it needs.
    fn has_own_loop(&self, section: &Section) -> bool {
        let is_marked = |address: u64| self.symbols.at(address).any(|id| self.symbols[id].size == 0);
        let (start, end) = (section.addresses.start, section.addresses.end);
        let needed = match section.load {
            Some(load) if load != start => load,
            Some(_) => return false,
            None => end,
        };
        section.size() > 0 && is_marked(start) && is_marked(end) && self.holds_words_together(start, needed)
    }

    /// Whether two addresses stand close together, as in one literal pool or one row of a table.
    fn holds_words_together(&self, first: u64, second: u64) -> bool {
        const NEAR: usize = 16;
        let word = |address: u64| {
            if self.is_big_endian() { (address as u32).to_be_bytes() } else { (address as u32).to_le_bytes() }
        };
        let (first, second) = (word(first), word(second));
        self.contents.iter().any(|bytes| {
            let words = bytes.as_chunks::<4>().0;
            let near = |at: usize| &words[at.saturating_sub(NEAR)..words.len().min(at + NEAR)];
            words.iter().enumerate().any(|(at, word)| *word == first && near(at).contains(&second))
        })
    }
}
