//! One pass over a unit's debug entries, keeping those of variables, functions and types.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use gimli::{AttributeValue, DwTag, UnitRef};
use rustc_hash::FxHashMap;

use super::lines::{FileKeys, file_of, join_path};
use super::location::Location;
use super::type_units::TypeUnits;
use super::types::{TypeEntry, is_type};
use super::{Reader, Unit};
use crate::model::{CompilerVersion, Family, Kind, Level, UnitId};

pub struct UnitEntries<'a> {
    pub unit: Unit,
    pub entries: Vec<Entry<'a>>,
    pub types: Vec<TypeEntry>,
}

/// A variable, parameter or function. Offsets count from the start of `.debug_info`.
#[derive(Debug, Default)]
pub struct Entry<'a> {
    pub offset: usize,
    pub unit: UnitId,
    pub kind: Kind,
    pub name: Option<Cow<'a, str>>,
    pub linkage_name: Option<&'a str>,
    /// An index into [`Unit::files`].
    pub file: Option<u32>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub ty: Option<usize>,
    /// The entry of which this is an inlined, cloned or link-time instance.
    pub origin: Option<usize>,
    /// The declaration that this defines.
    pub specification: Option<usize>,
    /// The function, inlined or not, that it lies in.
    pub parent: Option<usize>,
    /// The function whose machine code it lies in.
    pub host: Option<usize>,
    pub is_declaration: bool,
    pub is_external: bool,
    pub is_artificial: bool,
    pub is_aligned: bool,
    pub is_inlined: bool,
    pub location: Location,
    /// Where each run of a function's code starts. For an inlined copy, only if its host has several runs.
    pub code_starts: Vec<u64>,
}

/// The unit's offsets count from `base`.
pub fn read<'a>(
    unit: UnitRef<Reader<'a>>,
    (index, base): (UnitId, usize),
    keys: &FileKeys,
    type_units: &TypeUnits<'a>,
    stack_pointer: Option<u16>,
) -> Result<UnitEntries<'a>> {
    ensure!(unit.dwo_id.is_none(), "its debug information is in separate .dwo files; build it without -gsplit-dwarf");
    let file = keys.of(join_path([unit.comp_dir, unit.name]));
    let is_lto = unit.name.is_some_and(|name| name.slice() == b"<artificial>");
    let found = UnitEntries {
        unit: Unit { file, is_lto, level: None, compiler: None, files: Vec::new() },
        entries: Vec::new(),
        types: Vec::new(),
    };
    let mut walk =
        Walk { unit, index, base, keys, type_units, stack_pointer, found, file_indices: FxHashMap::default() };
    let mut raw = unit.entries_raw(None)?;
    let mut die = gimli::DebuggingInformationEntry::null();
    let mut functions: Vec<Around> = Vec::new();
    // The parameters under a function type or a declaration are no variables.
    let mut ignored_below = isize::MAX;
    while !raw.is_empty() {
        if !raw.read_entry(&mut die)? || die.depth() > ignored_below {
            continue;
        }
        ignored_below = isize::MAX;
        while functions.last().is_some_and(|around| around.depth >= die.depth()) {
            functions.pop();
        }
        let kind = match die.tag() {
            gimli::DW_TAG_variable => Kind::Variable,
            gimli::DW_TAG_formal_parameter => Kind::Parameter,
            gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine => Kind::Function,
            tag => {
                if tag == gimli::DW_TAG_subroutine_type {
                    ignored_below = die.depth();
                }
                walk.other(tag, &die);
                continue;
            }
        };
        let mut entry = walk.entry(kind, &die)?;
        (entry.parent, entry.host) = functions.last().map(|around| (around.offset, around.host)).unzip();
        let is_in_split_host = functions.last().is_some_and(|around| around.is_host_split);
        if kind == Kind::Function && (!entry.is_inlined || is_in_split_host) {
            entry.code_starts = walk.code_starts(&die)?;
        }
        if entry.is_declaration {
            ignored_below = die.depth();
        } else if kind == Kind::Function {
            let host = entry.host.filter(|_| entry.is_inlined).unwrap_or(entry.offset);
            let is_host_split = if entry.is_inlined { is_in_split_host } else { entry.code_starts.len() > 1 };
            functions.push(Around { depth: die.depth(), offset: entry.offset, host, is_host_split });
        }
        walk.found.entries.push(entry);
    }
    Ok(walk.found)
}

type Die<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

/// A function, inlined or not, around the current entry.
struct Around {
    depth: isize,
    offset: usize,
    host: usize,
    /// The host has several runs of code, as with a `.cold` part.
    is_host_split: bool,
}

struct Walk<'a, 'u> {
    unit: UnitRef<'u, Reader<'a>>,
    index: UnitId,
    base: usize,
    keys: &'u FileKeys,
    type_units: &'u TypeUnits<'a>,
    stack_pointer: Option<u16>,
    found: UnitEntries<'a>,
    file_indices: FxHashMap<u64, Option<u32>>,
}

impl<'a> Walk<'a, '_> {
    fn global(&self, offset: gimli::UnitOffset) -> usize {
        self.base.wrapping_add(offset.0)
    }

    fn reference(&self, value: AttributeValue<Reader<'a>>) -> Option<usize> {
        self.type_units.follow(value, self.base)
    }

    fn file(&mut self, number: u64) -> Option<u32> {
        *self.file_indices.entry(number).or_insert_with(|| {
            self.found.unit.files.push(file_of(self.unit, number, self.keys)?);
            Some(self.found.unit.files.len() as u32 - 1)
        })
    }

    fn entry(&mut self, kind: Kind, die: &Die<'a>) -> Result<Entry<'a>> {
        let is_inlined = die.tag() == gimli::DW_TAG_inlined_subroutine;
        let mut entry =
            Entry { offset: self.global(die.offset()), unit: self.index, kind, is_inlined, ..Entry::default() };
        for attribute in die.attrs() {
            let value = attribute.raw_value();
            let is_set = value != AttributeValue::Flag(false);
            let text = || self.unit.attr_string(value).map(|text| text.slice());
            match attribute.name() {
                gimli::DW_AT_name => entry.name = Some(String::from_utf8_lossy(text()?)),
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => {
                    entry.linkage_name = std::str::from_utf8(text()?).ok()
                }
                gimli::DW_AT_decl_file => entry.file = value.udata_value().and_then(|number| self.file(number)),
                gimli::DW_AT_decl_line => entry.line = value.udata_value().map(|line| line as u32),
                gimli::DW_AT_decl_column => entry.column = value.udata_value().map(|column| column as u32),
                gimli::DW_AT_type => entry.ty = self.reference(value),
                gimli::DW_AT_abstract_origin => entry.origin = self.reference(value),
                gimli::DW_AT_specification => entry.specification = self.reference(value),
                gimli::DW_AT_declaration => entry.is_declaration = is_set,
                gimli::DW_AT_external => entry.is_external = is_set,
                gimli::DW_AT_artificial => entry.is_artificial = is_set,
                gimli::DW_AT_alignment => entry.is_aligned = true,
                gimli::DW_AT_const_value => entry.location.has_value = true,
                gimli::DW_AT_location => {
                    entry.location = Location::read(self.unit, attribute.value(), self.stack_pointer)?
                }
                _ => {}
            }
        }
        Ok(entry)
    }

    fn code_starts(&self, die: &Die<'a>) -> Result<Vec<u64>> {
        let mut starts = Vec::new();
        if let Some(low) = die.attr_value(gimli::DW_AT_low_pc) {
            starts.extend(self.unit.attr_address(low)?);
        } else if let Some(value) = die.attr_value(gimli::DW_AT_ranges) {
            for range in self.unit.attr_ranges(value)?.into_iter().flatten() {
                starts.push(range?.begin);
            }
        }
        Ok(starts)
    }

    fn other(&mut self, tag: DwTag, die: &Die<'a>) {
        if is_type(tag) {
            let inner = die
                .attr_value(gimli::DW_AT_signature)
                .or(die.attr_value(gimli::DW_AT_type))
                .and_then(|value| self.reference(value));
            self.found.types.push(TypeEntry::read(die, self.global(die.offset()), inner));
        } else if tag == gimli::DW_TAG_subrange_type
            && let Some(array) = self.found.types.last_mut()
        {
            array.add_dimension(die);
        } else if tag == gimli::DW_TAG_compile_unit {
            let producer = die.attr_value(gimli::DW_AT_producer).and_then(|value| self.unit.attr_string(value).ok());
            let producer = producer.map(|producer| producer.to_string_lossy()).unwrap_or_default();
            (self.found.unit.level, self.found.unit.compiler) = (level_of(&producer), compiler_of(&producer));
        }
    }
}

/// Reads `GNU C17 12.2.0 -O2` and `Debian clang version 14.0.6-12`.
fn compiler_of(producer: &str) -> Option<CompilerVersion> {
    let (family, rest) = match producer.split_once("clang version ") {
        Some((_, rest)) => (Family::Clang, rest),
        None => {
            (Family::Gcc, producer.strip_prefix("GNU ").filter(|rest| !rest.starts_with("AS "))?.split_once(' ')?.1)
        }
    };
    let number = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    Some(CompilerVersion { family, version: number.parse().ok()? })
}

/// gcc records its switches after its version, unless told not to.
fn level_of(producer: &str) -> Option<Level> {
    let switches = || producer.split(' ').filter(|word| word.starts_with('-'));
    switches().next()?;
    Some(match switches().filter_map(|switch| switch.strip_prefix("-O")).next_back() {
        None | Some("0") => Level::O0,
        Some("g") => Level::Og,
        Some("" | "1") => Level::O1,
        Some("2") => Level::O2,
        Some("s" | "z") => Level::Os,
        Some(_) => Level::O3,
    })
}
