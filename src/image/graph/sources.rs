//! The functions of the source, with their code and their inlined copies, from the debug information.

use std::ops::Range;

use gimli::{AttributeValue, UnitRef};
use rustc_hash::FxHashMap;

use crate::image::lines::{FileKeys, file_of};
use crate::image::{Image, Reader};
use crate::model::Name;

/// From a copy to its abstract instance to its declaration is two steps, and LTO adds one.
const LONGEST_CHAIN: usize = 8;

/// An entry's offset in `.debug_info`.
type Offset = usize;

/// A function's name, and the file and the line that define it.
pub type Identity = (Name, Option<Name>, u32);

/// One compiled body of a function, or one inlined copy.
pub struct Instance {
    pub function: Identity,
    pub code: Vec<Range<u64>>,
    /// For an inlined copy, the index of the body that it lies in. A copy comes after the copies around it.
    pub host: Option<usize>,
}

#[derive(Default)]
struct Declaration {
    name: Option<Name>,
    file: Option<Name>,
    line: Option<u32>,
    /// The entry that gives what this one leaves out.
    origin: Option<Offset>,
}

#[derive(Default)]
struct Entries {
    declarations: FxHashMap<Offset, Declaration>,
    instances: Vec<(Offset, Vec<Range<u64>>, Option<usize>)>,
}

pub fn instances(image: &Image) -> gimli::Result<Vec<Instance>> {
    let (dwarf, keys, mut entries) = (image.dwarf(), FileKeys::default(), Entries::default());
    for header in dwarf.units() {
        entries.read(dwarf.unit(header?)?.unit_ref(&dwarf), &keys)?;
    }
    let instances = std::mem::take(&mut entries.instances).into_iter();
    Ok(instances.map(|(entry, code, host)| Instance { function: entries.identity(entry), code, host }).collect())
}

impl Entries {
    fn read(&mut self, unit: UnitRef<Reader>, keys: &FileKeys) -> gimli::Result<()> {
        let absolute = |offset: gimli::UnitOffset| offset.to_unit_section_offset(&unit.header).0;
        let mut files = FxHashMap::default();
        // The bodies around the current entry, each with its depth in the tree.
        let mut bodies: Vec<(isize, usize)> = Vec::new();
        let (mut raw, mut entry) = (unit.entries_raw(None)?, gimli::DebuggingInformationEntry::null());
        while !raw.is_empty() {
            // Most entries are types and variables, whose attributes need not be read.
            let (mut ahead, depth) = (raw.clone(), raw.next_depth());
            let Some(abbreviation) = ahead.read_abbreviation()? else {
                raw = ahead;
                continue;
            };
            let is_copy = abbreviation.tag() == gimli::DW_TAG_inlined_subroutine;
            if !is_copy && abbreviation.tag() != gimli::DW_TAG_subprogram {
                ahead.skip_attributes(abbreviation.attributes())?;
                raw = ahead;
                continue;
            }
            raw.read_entry(&mut entry)?;
            bodies.retain(|(outer, _)| *outer < depth);
            let number = |name| entry.attr(name).and_then(gimli::Attribute::udata_value);
            let origin =
                match entry.attr_value(gimli::DW_AT_abstract_origin).or(entry.attr_value(gimli::DW_AT_specification)) {
                    Some(AttributeValue::UnitRef(offset)) => Some(absolute(offset)),
                    Some(AttributeValue::DebugInfoRef(offset)) => Some(offset.0),
                    _ => None,
                };
            let own = absolute(entry.offset());
            if !is_copy {
                let name = entry.attr_value(gimli::DW_AT_name).and_then(|name| unit.attr_string(name).ok());
                let file = number(gimli::DW_AT_decl_file).and_then(|index| {
                    files.entry(index).or_insert_with(|| file_of(unit, index, keys).map(|(file, _)| file)).clone()
                });
                let (name, line) = (name.map(|name| name.to_string_lossy().into()), number(gimli::DW_AT_decl_line));
                self.declarations.insert(own, Declaration { name, file, line: line.map(|line| line as u32), origin });
            }
            let mut code = Vec::new();
            for range in unit.die_ranges(&entry)? {
                let range = range?;
                code.extend((range.begin < range.end).then_some(range.begin..range.end));
            }
            match (is_copy, origin, bodies.last()) {
                _ if code.is_empty() => {}
                (false, ..) => {
                    bodies.push((depth, self.instances.len()));
                    self.instances.push((own, code, None));
                }
                (true, Some(origin), Some(&(_, host))) => self.instances.push((origin, code, Some(host))),
                (true, ..) => {}
            }
        }
        Ok(())
    }

    fn identity(&self, entry: Offset) -> Identity {
        let first = self.declarations.get(&entry);
        let chain = || std::iter::successors(first, |own| self.declarations.get(&own.origin?)).take(LONGEST_CHAIN);
        let name = chain().find_map(|own| own.name.clone()).unwrap_or_default();
        (name, chain().find_map(|own| own.file.clone()), chain().find_map(|own| own.line).unwrap_or(0))
    }
}
