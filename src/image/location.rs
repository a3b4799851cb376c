//! What a variable's DWARF location expressions say about its storage.

use std::ops::Range;

use gimli::{AttributeValue, Expression, Operation, UnitRef};

use super::Reader;
use crate::model::Slot;

/// All of one debug entry's ranges and pieces, combined.
#[derive(Clone, Debug, Default)]
pub struct Location {
    pub on_stack: bool,
    pub in_register: bool,
    /// In memory that something else points to, which may or may not be its own.
    pub indirect: bool,
    /// In memory at a register other than the stack pointer, over these code addresses (`None`: throughout).
    pub based: Vec<(u16, Option<Range<u64>>)>,
    pub addresses: smallvec::SmallVec<[Address; 1]>,
    pub has_value: bool,
    pub is_in_pieces: bool,
    pub slot: Option<Slot>,
    /// It is one expression, and not a list that follows the value from place to place.
    pub is_fixed: bool,
    /// It is on the stack somewhere other than `slot`.
    pub has_other_slots: bool,
    pub is_unreadable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Address {
    Fixed(u64),
    ThreadOffset(u64),
}

impl Address {
    pub fn is_zero(self) -> bool {
        matches!(self, Self::Fixed(0) | Self::ThreadOffset(0))
    }
}

impl Location {
    pub fn read<'a>(
        unit: UnitRef<Reader<'a>>,
        value: AttributeValue<Reader<'a>>,
        stack_pointer: Option<u16>,
    ) -> gimli::Result<Self> {
        let mut location = Self::default();
        if let Some(expression) = value.exprloc_value() {
            location.is_fixed = true;
            location.add(unit, expression, None, stack_pointer)?;
        } else if let Some(mut list) = unit.attr_locations(value)? {
            while let Some(entry) = list.next()? {
                if entry.range.begin < entry.range.end {
                    location.add(unit, entry.data, Some(entry.range.begin..entry.range.end), stack_pointer)?;
                }
            }
        }
        Ok(location)
    }

    fn add<'a>(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        expression: Expression<Reader<'a>>,
        range: Option<Range<u64>>,
        stack_pointer: Option<u16>,
    ) -> gimli::Result<()> {
        let mut operations = smallvec::SmallVec::<[_; 4]>::new();
        for operation in expression.operations(unit.encoding()) {
            match operation {
                Ok(Operation::AddressIndex { index } | Operation::ConstantIndex { index }) => {
                    operations.push(Operation::Address { address: unit.address(index)? });
                }
                Ok(Operation::Uninitialized | Operation::Nop) => {}
                Ok(operation) => operations.push(operation),
                Err(_) => {
                    self.is_unreadable = true;
                    return Ok(());
                }
            }
        }
        let ends_piece = |operation: &Operation<Reader>| matches!(operation, Operation::Piece { .. });
        self.is_in_pieces |= operations.iter().any(ends_piece);
        for piece in operations.split(ends_piece) {
            self.add_piece(piece, &range, stack_pointer);
        }
        Ok(())
    }

    fn add_piece(&mut self, piece: &[Operation<Reader>], range: &Option<Range<u64>>, stack_pointer: Option<u16>) {
        use Operation::*;
        let earlier_slot = self.slot;
        match *piece {
            [] | [.., ImplicitPointer { .. }] => return,
            [Register { .. }] => self.in_register = true,
            [Address { address: offset } | UnsignedConstant { value: offset }, TLS, ..] => {
                self.addresses.push(self::Address::ThreadOffset(offset));
            }
            // clang shrinks a two-valued static to one byte, and computes the value from that. DWARF 3 has no `stack_value`.
            [Address { address }] | [Address { address }, Deref { .. }, .., StackValue | Plus] => {
                self.addresses.push(self::Address::Fixed(address));
            }
            // On ARM it also merges statics into one block, and gives each one's offset.
            [Address { address }, PlusConstant { value }]
            | [Address { address }, PlusConstant { value }, Deref { .. }, .., StackValue | Plus] => {
                self.addresses.push(self::Address::Fixed(address.wrapping_add(value)));
            }
            [.., StackValue | ImplicitValue { .. }] => {}
            [FrameOffset { offset }] => (self.on_stack, self.slot) = (true, Some((None, offset))),
            [FrameOffset { .. }, PlusConstant { .. }] => (self.on_stack, self.has_other_slots) = (true, true),
            [RegisterOffset { register, offset, .. }] => {
                self.slot = Some((Some(register.0), offset));
                match Some(register.0) == stack_pointer {
                    true => self.on_stack = true,
                    false => self.based.push((register.0, range.clone())),
                }
            }
            _ => self.indirect = true,
        }
        self.has_other_slots |= earlier_slot.is_some() && earlier_slot != self.slot;
        self.has_value = true;
    }
}
