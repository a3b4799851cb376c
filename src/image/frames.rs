//! Which register holds a function's frame and how large that is, from call-frame information.

use std::ops::Range;

use gimli::{BaseAddresses, CfaRule, CieOrFde, Operation, RegisterRule, UnwindContext, UnwindSection};
use object::{Object as _, ObjectSection};
use rustc_hash::FxHashMap;

use super::{Image, LARGEST_DEBUG_DATA_MIB, Reader, debug_section};
use crate::model::overlaps;

/// By the address at which a function starts.
#[derive(Default)]
pub struct Frames(FxHashMap<u64, Frame>);

#[derive(Default)]
struct Frame {
    /// The register that it is found from, over each run of code.
    bases: Vec<(Range<u64>, u16)>,
    /// The most bytes that it has besides the saved registers.
    room: u64,
    /// It is found from a frame pointer, so the information does not follow its size.
    is_unsized: bool,
}

impl Frames {
    /// Damaged information ends the reading: a frame that is not known proves nothing.
    pub fn read(image: &Image) -> Self {
        let mut frames = Self::default();
        let address_size = image.pointer_size() as u8;
        let load = |name| debug_section(&image.elf, name, &mut (LARGEST_DEBUG_DATA_MIB << 20)).unwrap_or_default();
        let (debug_frame, eh_frame) = (load(".debug_frame"), load(".eh_frame"));
        let mut section = gimli::DebugFrame::new(&debug_frame, image.endian());
        section.set_address_size(address_size);
        let _ = frames.add(image, &section, &BaseAddresses::default());
        let mut section = gimli::EhFrame::new(&eh_frame, image.endian());
        section.set_address_size(address_size);
        let address = image.elf.section_by_name(".eh_frame").map_or(0, |section| section.address());
        let _ = frames.add(image, &section, &BaseAddresses::default().set_eh_frame(address));
        frames
    }

    fn add<'a, S: UnwindSection<Reader<'a>>>(
        &mut self,
        image: &Image,
        section: &S,
        bases: &BaseAddresses,
    ) -> gimli::Result<()> {
        let (arch, mut context) = (image.arch(), UnwindContext::new());
        let mut entries = section.entries(bases);
        while let Some(entry) = entries.next()? {
            let CieOrFde::Fde(partial) = entry else { continue };
            let function = partial.parse(S::cie_from_offset)?;
            let mut rows = function.rows(section, bases, &mut context)?;
            let frame = self.0.entry(function.initial_address()).or_default();
            let (mut size, mut saved) = (0, 0);
            while let Ok(Some(row)) = rows.next_row() {
                match *row.cfa() {
                    CfaRule::RegisterAndOffset { register, offset } if Some(register.0) == arch.stack_pointer => {
                        size = size.max(offset.unsigned_abs());
                    }
                    _ => frame.is_unsized = true,
                }
                let pushed = || {
                    row.registers()
                        .filter(|(_, rule)| matches!(rule, RegisterRule::Offset(_)))
                        .map(|(register, _)| register.0)
                };
                let makes_room = pushed().any(|register| register == arch.pushed_for_room.start);
                saved = saved
                    .max(pushed().filter(|register| !makes_room || !arch.pushed_for_room.contains(register)).count());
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
                frame.bases.push((code, register.0));
            }
            frame.room = frame.room.max(size.saturating_sub(saved as u64 * image.pointer_size()));
        }
        Ok(())
    }

    /// The bytes of a function's frame that hold no saved register, if that is known.
    pub fn room(&self, function_start: u64) -> Option<u64> {
        self.0.get(&function_start).filter(|frame| !frame.is_unsized).map(|frame| frame.room)
    }

    pub fn is_frame_register(&self, function_start: u64, register: u16, over: &Option<Range<u64>>) -> bool {
        let mut rows = self.0.get(&function_start).into_iter().flat_map(|frame| &frame.bases);
        rows.any(|(code, base)| *base == register && over.as_ref().is_none_or(|over| overlaps(over, code)))
    }
}
