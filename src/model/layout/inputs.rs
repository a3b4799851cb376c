//! The input sections from which the linker made each output section.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::{Name, SectionId, Storage};

/// Runs of addresses, each with the section of an object file that it came from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    runs: Vec<InputRun>,
    /// The linker script's patterns, as in `*(.bss*)`, each with the address of the first bytes that it took.
    patterns: Vec<(SectionId, u64, Name)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputRun {
    pub section: SectionId,
    pub addresses: Range<u64>,
    /// As in `.bss.noinit` or `COMMON`.
    pub name: Name,
}

impl Inputs {
    pub fn new(mut inputs: Vec<InputRun>) -> Self {
        inputs.sort_by_key(|input| (input.section, input.addresses.start));
        Self { runs: inputs, patterns: Vec::new() }
    }

    pub fn with_patterns(self, mut patterns: Vec<(SectionId, u64, Name)>) -> Self {
        patterns.sort_by_key(|(section, start, _)| (*section, *start));
        Self { patterns, ..self }
    }

    /// The last pattern that the map lists before an object.
    pub fn pattern_of(&self, storage: &Storage) -> Option<&Name> {
        let (section, addresses) = storage.extent.as_ref()?;
        let end = self.patterns.partition_point(|(own, start, _)| (own, *start) <= (section, addresses.start));
        self.patterns[..end].last().filter(|(own, ..)| own == section).map(|(.., pattern)| pattern)
    }

    /// The input section that holds an object. `None` if it is not known, as with `--elf` and no map.
    pub fn of(&self, storage: &Storage) -> Option<&Name> {
        let (section, addresses) = storage.extent.as_ref()?;
        let end =
            self.runs.partition_point(|input| (input.section, input.addresses.start) <= (*section, addresses.start));
        // A map lists a section of merged constants with the size that it had before, so the last to start counts.
        let start = self.runs[..end].last()?.addresses.start;
        let last = self.runs[..end].iter().rev().take_while(|input| input.addresses.start == start);
        let mut holders = last.filter(|input| input.section == *section && addresses.end <= input.addresses.end);
        let first = holders.next()?;
        holders.all(|other| other.name == first.name).then_some(&first.name)
    }
}
