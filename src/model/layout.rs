//! An image's sections and memory regions, and what start-up code does to them.

mod inputs;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::inputs::*;
use crate::model::{Name, Startup, Storage};

/// More than the alignment of a section leaves before it, as a rule.
pub const LARGEST_PADDING: u64 = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    /// Those that take memory, in the order of the section headers.
    pub sections: Vec<Section>,
    pub inputs: Inputs,
    pub regions: Vec<Region>,
    pub copied: Vec<Range<u64>>,
    pub cleared: Vec<Range<u64>>,
    /// Sections in `copied` whose initial values are not stored where the copy reads them.
    pub miscopied: Vec<Range<u64>>,
    /// Memory that code of the user's own seems to copy or clear, by symbols that are not known.
    pub maybe_initialized: Vec<Range<u64>>,
    /// Section names in the linker script, which may have produced no section.
    pub script_sections: Vec<Name>,
    /// The regions that the linker script declares, as against those of varplace.toml.
    pub script_regions: Vec<Name>,
    /// An operating system loads it.
    pub is_hosted: bool,
    /// It is position-independent: the loader adds an offset to every address.
    pub is_movable: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Section {
    pub name: Name,
    pub addresses: Range<u64>,
    /// Where its initial bytes are stored. `None` if it has none in the file.
    pub load: Option<u64>,
    pub is_writable: bool,
    pub is_code: bool,
    pub is_thread_local: bool,
    /// Writable only until the loader has applied the relocations.
    pub is_relro: bool,
    /// Those of its segment, as in `r-x`.
    pub permissions: Name,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub name: Name,
    pub addresses: Range<u64>,
    /// `None` where the linker script gives no attributes.
    pub is_writable: Option<bool>,
    pub budget: Option<u64>,
}

/// The columns of `size(1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Text,
    Data,
    Bss,
}

impl Section {
    pub fn size(&self) -> u64 {
        self.addresses.end - self.addresses.start
    }

    pub fn is_read_only(&self) -> bool {
        !self.is_writable || self.is_relro
    }

    /// Its bytes are stored at one address and used at another.
    pub fn is_relocated(&self) -> bool {
        self.load.is_some_and(|load| load != self.addresses.start)
    }

    /// `.tbss` is only a size for each thread's block, and overlaps the next section.
    pub fn takes_addresses(&self) -> bool {
        !self.is_thread_local || self.load.is_some()
    }

    pub fn column(&self) -> Column {
        match self.load {
            _ if self.is_code || !self.is_writable => Column::Text,
            Some(_) => Column::Data,
            None => Column::Bss,
        }
    }

    /// Where the initial bytes of part of it are stored.
    pub fn load_of(&self, addresses: &Range<u64>) -> Option<Range<u64>> {
        let start = self.load?.saturating_add(addresses.start.saturating_sub(self.addresses.start));
        Some(start..start.saturating_add(addresses.end - addresses.start))
    }
}

impl Column {
    pub const ALL: [Column; 3] = [Self::Text, Self::Data, Self::Bss];

    pub fn as_str(self) -> &'static str {
        ["text", "data", "bss"][self as usize]
    }
}

pub fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end && !outer.is_empty()
}

/// An empty range overlaps the one that it starts in.
pub fn overlaps(left: &Range<u64>, right: &Range<u64>) -> bool {
    left.contains(&right.start) || right.contains(&left.start) && !left.is_empty()
}

impl Layout {
    pub fn section_of(&self, storage: &Storage) -> Option<&Section> {
        self.sections.get(storage.extent.as_ref()?.0.index())
    }

    pub fn region(&self, name: &str) -> Option<&Region> {
        self.regions.iter().find(|region| region.name == name)
    }

    /// The smallest region that holds all of these addresses.
    pub fn region_at(&self, addresses: &Range<u64>) -> Option<&Region> {
        let holders = self.regions.iter().filter(|region| covers(&region.addresses, addresses));
        holders.min_by_key(|region| {
            (!region.addresses.contains(&addresses.start), region.addresses.end - region.addresses.start)
        })
    }

    /// The region's name, or `A+B` for addresses that run over a region's end.
    fn name_at(&self, addresses: &Range<u64>) -> Option<Name> {
        if let Some(region) = self.region_at(addresses) {
            return Some(region.name.clone());
        }
        let touched = self.regions.iter().filter(|region| overlaps(&region.addresses, addresses));
        match touched.map(|region| region.name.as_str()).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(format!("{only}+outside").into()),
            ref several => Some(several.join("+").into()),
        }
    }

    /// The addresses at which an object is used. Each thread's copy of a thread-local is made at run time.
    pub fn run_addresses(&self, storage: &Storage) -> Option<Range<u64>> {
        self.section_of(storage).filter(|section| !section.is_thread_local)?;
        storage.extent.clone().map(|(_, addresses)| addresses)
    }

    pub fn load_addresses(&self, storage: &Storage) -> Option<Range<u64>> {
        self.section_of(storage)?.load_of(&storage.extent.as_ref()?.1)
    }

    pub fn run_region(&self, storage: &Storage) -> Option<Name> {
        self.name_at(&self.run_addresses(storage)?)
    }

    pub fn load_region(&self, storage: &Storage) -> Option<Name> {
        self.name_at(&self.load_addresses(storage)?)
    }

    /// What start-up code does to an object, or why that cannot be told.
    pub fn startup(&self, storage: &Storage) -> Result<Startup, &'static str> {
        let (Some(section), Some(addresses)) = (self.section_of(storage), self.run_addresses(storage)) else {
            return Err("it has no fixed address");
        };
        let within = |ranges: &[Range<u64>]| ranges.iter().any(|range| covers(range, &addresses));
        let touches = |ranges: &[Range<u64>]| ranges.iter().any(|range| overlaps(range, &addresses));
        match (within(&self.copied), within(&self.cleared)) {
            _ if self.is_hosted => Err("an operating system loads this image, not start-up code"),
            (true, true) => Err("it lies both in a range that is copied and in one that is cleared"),
            (true, false) if touches(&self.miscopied) => Err(
                "start-up code seems to copy other bytes to it: its initial value is not stored where the range is copied from",
            ),
            (true, false) => Ok(Startup::Copied),
            (false, true) => Ok(Startup::Cleared),
            _ if touches(&self.copied) || touches(&self.cleared) => Err("only part of it lies in a start-up range"),
            _ if touches(&self.maybe_initialized) => Err(
                "code or a table may refer to the bounds of its memory, in a way that is not known; name them under [startup] in varplace.toml",
            ),
            _ if section.is_relocated() && self.copied.is_empty()
                || section.load.is_none() && self.cleared.is_empty() =>
            {
                Err("the image has none of the usual boundary symbols; name yours under [startup] in varplace.toml")
            }
            _ => Ok(Startup::Untouched),
        }
    }

    /// The bytes from a region's origin to the end of the last thing in it, as ld counts its use.
    pub fn used_in(&self, region: &Region) -> u64 {
        let sections = self.sections.iter().filter(|section| section.takes_addresses() && section.size() > 0);
        let ranges =
            sections.flat_map(|section| [Some(section.addresses.clone()), section.load_of(&section.addresses)]);
        let mut inside: Vec<_> = ranges.flatten().filter(|range| region.addresses.contains(&range.start)).collect();
        inside.sort_by_key(|range| range.start);
        let mut end = region.addresses.start;
        for range in inside {
            // ld fills a region from its origin, so what lies past a gap, in a region of its own, was put into that one.
            let is_its_own = |other: &Region| {
                other.addresses.contains(&range.start) && other.addresses.start.saturating_sub(end) > LARGEST_PADDING
            };
            if !self.regions.iter().any(is_its_own) {
                end = end.max(range.end);
            }
        }
        end - region.addresses.start
    }

    /// Another region of the script that starts where this one does, and may be the one that holds those bytes.
    /// The map does not say which region the script named.
    pub fn rival_of(&self, region: &Region) -> Option<&Region> {
        let is_scripted = |region: &Region| self.script_regions.contains(&region.name);
        let end = region.addresses.start.saturating_add(self.used_in(region));
        self.regions.iter().filter(|other| is_scripted(region) && is_scripted(other)).find(|other| {
            other.name != region.name && other.addresses.start == region.addresses.start && other.addresses.end >= end
        })
    }

    pub fn column_total(&self, column: Column) -> u64 {
        let sections = self.sections.iter().filter(|section| section.column() == column);
        sections.map(Section::size).fold(0, u64::saturating_add)
    }
}
