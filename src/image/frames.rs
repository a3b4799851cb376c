//! Which register holds a function's frame, from call-frame information.

use std::ops::Range;

use gimli::{BaseAddresses, CfaRule, CieOrFde, Operation, UnwindContext, UnwindSection};
use object::{Object as _, ObjectSection};
use rustc_hash::FxHashMap;

use super::{Image, LARGEST_DEBUG_DATA_MIB, Reader, debug_section};
use crate::model::overlaps;

/// For each function's start, the register that its frame is found from over each run of code.
#[derive(Default)]
pub struct Frames(FxHashMap<u64, Vec<(Range<u64>, u16)>>);

impl Frames {
    /// Damaged information ends the reading: a frame that is not known proves nothing.
    pub fn read(image: &Image) -> Self {
        let mut frames = Self::default();
        let address_size = image.pointer_size() as u8;
        let load = |name| debug_section(&image.elf, name, &mut (LARGEST_DEBUG_DATA_MIB << 20)).unwrap_or_default();
        let (debug_frame, eh_frame) = (load(".debug_frame"), load(".eh_frame"));
        let mut section = gimli::DebugFrame::new(&debug_frame, image.endian());
        section.set_address_size(address_size);
        let _ = frames.add(&section, &BaseAddresses::default());
        let mut section = gimli::EhFrame::new(&eh_frame, image.endian());
        section.set_address_size(address_size);
        let address = image.elf.section_by_name(".eh_frame").map_or(0, |section| section.address());
        let _ = frames.add(&section, &BaseAddresses::default().set_eh_frame(address));
        frames
    }

    fn add<'a, S: UnwindSection<Reader<'a>>>(&mut self, section: &S, bases: &BaseAddresses) -> gimli::Result<()> {
        let mut context = UnwindContext::new();
        let mut entries = section.entries(bases);
        while let Some(entry) = entries.next()? {
            let CieOrFde::Fde(partial) = entry else { continue };
            let function = partial.parse(S::cie_from_offset)?;
            let mut rows = function.rows(section, bases, &mut context)?;
            while let Ok(Some(row)) = rows.next_row() {
                let register = match row.cfa() {
                    CfaRule::RegisterAndOffset { register, .. } => *register,
                    // A realigned frame keeps its base in a slot at the frame pointer.
                    CfaRule::Expression(rule) => {
                        match rule.get(section)?.operations(function.cie().encoding()).next()? {
                            Some(Operation::RegisterOffset { register, .. }) => register,
                            _ => continue,
                        }
                    }
                };
                let code = row.start_address()..row.end_address();
                self.0.entry(function.initial_address()).or_default().push((code, register.0));
            }
        }
        Ok(())
    }

    pub fn is_frame_register(&self, function_start: u64, register: u16, over: &Option<Range<u64>>) -> bool {
        let mut rows = self.0.get(&function_start).into_iter().flatten();
        rows.any(|(code, base)| *base == register && over.as_ref().is_none_or(|over| overlaps(over, code)))
    }
}
