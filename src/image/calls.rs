//! The calls that an optimised build still makes, and the source lines from which each comes.

use std::ops::Range;

use gimli::UnitRef;
use rustc_hash::FxHashMap;

use super::lines::{FileKeys, file_of};
use super::{Image, Reader, References, Scope, base_of};
use crate::model::Name;

/// A file and a line of it.
pub type Line = (Name, u32);

pub struct Call {
    /// Known only for a function that the caller's object file does not define.
    pub callee: Option<Name>,
    /// The function whose machine code makes it.
    pub host: Name,
    /// `None` where the compiler merged calls from several lines.
    pub line: Option<Line>,
    /// The lines from which the code around it was inlined.
    pub inlined_at: Vec<Line>,
}

pub struct Calls {
    pub all: Vec<Call>,
    /// The debug information lists calls. Otherwise those within an object file are missing.
    pub is_complete: bool,
}

/// On x86 and ARM, a call's relocation patches the four bytes before the return address.
const OPERAND_SIZE: u64 = 4;

#[derive(Default)]
struct Entries {
    return_addresses: Vec<u64>,
    inlined: Vec<(Range<u64>, Line)>,
}

impl Image<'_> {
    /// Every use of an imported symbol counts as a call.
    pub fn calls(&self, scope: &Scope, references: &References) -> gimli::Result<Calls> {
        let (dwarf, keys, mut entries) = (self.dwarf(), FileKeys::default(), Entries::default());
        for header in dwarf.units() {
            let unit = dwarf.unit(header?)?;
            if scope.takes(unit.unit_ref(&dwarf)) {
                entries.read(unit.unit_ref(&dwarf), &keys)?;
            }
        }
        let mut callees: FxHashMap<u64, Option<Name>> =
            entries.return_addresses.iter().map(|address| (address.wrapping_sub(OPERAND_SIZE), None)).collect();
        callees.extend(references.imports.iter().map(|import| (import.address, Some(import.name.clone()))));
        let mut callees: Vec<_> = callees.into_iter().collect();
        callees.sort();
        let lines = self.line_table(scope)?;
        // The last byte lies in the instruction even if that is a short jump.
        let last_byte = |address: u64| address.wrapping_add(OPERAND_SIZE - 1);
        let call = |(address, callee): &(u64, Option<Name>)| Call {
            callee: callee.clone(),
            host: self.symbols_around(last_byte(*address)).0.map_or("", |symbol| base_of(symbol.name)).into(),
            line: lines.at(last_byte(*address)).filter(|(_, line)| *line > 0).map(|(file, line)| (file.clone(), line)),
            inlined_at: Vec::new(),
        };
        let mut all: Vec<Call> = callees.iter().map(call).collect();
        for (code, line) in entries.inlined {
            let before = |end: u64| callees.partition_point(|(address, _)| last_byte(*address) < end);
            let inside = all.get_mut(before(code.start)..before(code.end)).unwrap_or_default();
            inside.iter_mut().for_each(|call| call.inlined_at.push(line.clone()));
        }
        Ok(Calls { all, is_complete: !entries.return_addresses.is_empty() })
    }
}

impl Entries {
    fn read(&mut self, unit: UnitRef<Reader>, keys: &FileKeys) -> gimli::Result<()> {
        let mut cursor = unit.entries();
        while let Some(die) = cursor.next_dfs()? {
            let number = |name| die.attr(name).and_then(gimli::Attribute::udata_value);
            let address = |name| die.attr_value(name).and_then(|value| unit.attr_address(value).ok()?);
            match die.tag() {
                gimli::DW_TAG_GNU_call_site => self.return_addresses.extend(address(gimli::DW_AT_low_pc)),
                gimli::DW_TAG_call_site => {
                    // For a tail call, clang gives the jump's own address.
                    let after_jump = || Some(address(gimli::DW_AT_call_pc)?.wrapping_add(1));
                    self.return_addresses.extend(address(gimli::DW_AT_call_return_pc).or_else(after_jump));
                }
                gimli::DW_TAG_inlined_subroutine => {
                    let file = number(gimli::DW_AT_call_file).and_then(|index| file_of(unit, index, keys));
                    let Some(((file, _), line)) = file.zip(number(gimli::DW_AT_call_line)) else { continue };
                    for range in unit.die_ranges(die)? {
                        let range = range?;
                        self.inlined.push((range.begin..range.end, (file.clone(), line as u32)));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
