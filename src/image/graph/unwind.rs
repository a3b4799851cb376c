//! How deep the stack is at each instruction, by the compiler's call-frame information.

use gimli::{BaseAddresses, CfaRule, CieOrFde, UnwindContext, UnwindSection};
use object::{Object as _, ObjectSection};
use rustc_hash::FxHashMap;

use crate::image::{Image, LARGEST_DEBUG_DATA_MIB, Reader, debug_section};

/// By the addresses at which a function starts and ends.
#[derive(Default)]
pub struct Unwinding(FxHashMap<(u64, u64), Option<Rows>>);

/// From each address on, the depth. It is `None` where a frame pointer stands in for the stack pointer.
#[derive(PartialEq)]
pub struct Rows(Vec<(u64, Option<i64>)>);

impl Unwinding {
    /// Damaged information ends the reading: the instructions alone give a depth too.
    pub fn read(image: &Image) -> Self {
        let mut unwinding = Self::default();
        let address_size = image.pointer_size() as u8;
        let load = |name| debug_section(&image.elf, name, &mut (LARGEST_DEBUG_DATA_MIB << 20)).unwrap_or_default();
        let (debug_frame, eh_frame) = (load(".debug_frame"), load(".eh_frame"));
        let mut section = gimli::DebugFrame::new(&debug_frame, image.endian());
        section.set_address_size(address_size);
        let _ = unwinding.add(image, &section, &BaseAddresses::default());
        let mut section = gimli::EhFrame::new(&eh_frame, image.endian());
        section.set_address_size(address_size);
        let address = image.elf.section_by_name(".eh_frame").map_or(0, |section| section.address());
        let _ = unwinding.add(image, &section, &BaseAddresses::default().set_eh_frame(address));
        unwinding
    }

    fn add<'a, S: UnwindSection<Reader<'a>>>(
        &mut self,
        image: &Image,
        section: &S,
        bases: &BaseAddresses,
    ) -> gimli::Result<()> {
        let (stack_pointer, mut context) = (image.arch().stack_pointer, UnwindContext::new());
        let mut entries = section.entries(bases);
        while let Some(entry) = entries.next()? {
            let CieOrFde::Fde(partial) = entry else { continue };
            let function = partial.parse(S::cie_from_offset)?;
            let mut table = function.rows(section, bases, &mut context)?;
            let mut rows = Rows(Vec::new());
            while let Ok(Some(row)) = table.next_row() {
                let depth = match *row.cfa() {
                    CfaRule::RegisterAndOffset { register, offset } if Some(register.0) == stack_pointer => {
                        Some(offset)
                    }
                    _ => None,
                };
                rows.0.push((row.start_address(), depth));
            }
            // Overlays share addresses, and discarded functions all lie at 0. Rows that disagree are no evidence.
            let addresses = (function.initial_address(), function.end_address());
            let is_disputed = self.0.get(&addresses).is_some_and(|known| known.as_ref() != Some(&rows));
            self.0.insert(addresses, (!is_disputed).then_some(rows));
        }
        Ok(())
    }

    pub fn of(&self, function: &std::ops::Range<u64>) -> Option<&Rows> {
        self.0.get(&(function.start, function.end))?.as_ref()
    }
}

impl Rows {
    /// Counted from the function's first instruction.
    pub fn depth_at(&self, address: u64) -> Option<i64> {
        let row = self.0[..self.0.partition_point(|(start, _)| *start <= address)].last()?;
        row.1?.checked_sub(self.0[0].1?)
    }

    pub fn deepest(&self) -> i64 {
        self.0.iter().filter_map(|(start, _)| self.depth_at(*start)).max().unwrap_or(0)
    }
}
