//! Parameters and automatic variables: from their locations to the stack, a register or nothing.

use super::Resolver;
use crate::image::entries::Entry;
use crate::image::frames::Frames;
use crate::model::{Duration, Level, Object, Place, Storage};

impl<'a> Resolver<'a> {
    pub(super) fn place_automatic(
        &self,
        object: &mut Object,
        instances: impl Iterator<Item = &'a Entry<'a>>,
        mut doubt: Option<&str>,
    ) {
        let (mut on_stack, mut in_register) = (false, false);
        // In optimised code, memory behind a pointer is borrowed, unless the variable cannot have a plain slot.
        let owns_any_memory =
            object.level == Some(Level::O0) || object.ty.is_variable_length || object.ty.is_over_aligned;
        for entry in instances {
            let Some(host) = self.entry(entry.host) else {
                in_register |= entry.location.in_register;
                continue;
            };
            if !self.live.contains_key(&host.offset) {
                continue;
            }
            let location = &entry.location;
            let is_frame = |(register, over): &(u16, _)| {
                let frames = self.frames.get_or_init(|| Frames::read(self.image));
                host.code_starts.iter().any(|&start| frames.is_frame_register(start, *register, over))
            };
            // clang describes no borrowed memory, and reaches a realigned frame through a register of its choice.
            let is_clang = self.units[entry.unit as usize].is_clang;
            on_stack = on_stack
                || is_clang && !location.based.is_empty()
                || location.on_stack
                || owns_any_memory && (location.indirect || !location.based.is_empty())
                || location.based.iter().any(is_frame);
            in_register |= location.in_register;
            object.trace.is_in_live_code = true;
            object.trace.is_behind_pointer |= !location.based.is_empty();
            object.trace.has_value |= location.has_value;
            object.trace.slot = object.trace.slot.or(location.slot);
            doubt = doubt
                .or(location.unreadable.then_some("its location uses a DWARF operation that varplace cannot read"));
        }
        if on_stack || in_register {
            object.duration.get_or_insert(Duration::Automatic);
        }
        object.storage = doubt
            .map_or_else(|| Storage::at(Place::automatic(on_stack, in_register), object.ty.size), Storage::unknown);
    }
}
