//! Which section of an object file each part of an image came from.

use anyhow::Result;
use object::{Object as _, ObjectSection, ObjectSymbol, SymbolKind, SymbolSection};
use rustc_hash::FxHashMap;

use super::map::InputSection;
use super::{Image, LinkMap};
use crate::model::{InputRun, Inputs, Name, SectionId, Storage};

impl Image<'_> {
    pub fn inputs_by_map(&self, map: &LinkMap) -> Inputs {
        let (mut inputs, mut patterns) = (Vec::new(), Vec::new());
        for (id, section) in SectionId::all().zip(&self.sections) {
            let Some(mapped) = map.section(section) else { continue };
            for input in mapped.inputs.iter().filter(|input| !input.is_padding()) {
                inputs.push(InputRun { section: id, addresses: input.addresses.clone(), name: input.name.clone() });
            }
            for (first, pattern) in &mapped.patterns {
                patterns.extend(mapped.inputs.get(*first).map(|input| (id, input.addresses.start, pattern.clone())));
            }
        }
        Inputs::new(inputs).with_patterns(patterns)
    }

    /// clang gives a switch table no symbol, but with `-fdata-sections` an input section that the map names.
    pub fn switch_tables_by_map(&self, map: &LinkMap) -> Vec<(Name, Storage)> {
        let mut tables = Vec::new();
        for (id, section) in SectionId::all().zip(&self.sections) {
            for InputSection { name, addresses, .. } in map.section(section).iter().flat_map(|mapped| &mapped.inputs) {
                let Some(label) = name.find(".Lswitch.table.").map(|at| &name[at..]) else { continue };
                if !addresses.is_empty() && self.symbols.labels.iter().all(|kept| kept.address != addresses.start) {
                    let size = addresses.end - addresses.start;
                    tables.push((label.into(), self.storage_at(id, addresses.start, Some(size))));
                }
            }
        }
        tables
    }

    /// Follows each symbol back to the object file that defines it.
    pub fn inputs_by_symbols(&self, object_files: &[Vec<u8>]) -> Result<Inputs> {
        // By a local symbol's source file, if it is local, and its name: its strength and its section.
        let mut defined = FxHashMap::<(Option<&str>, &str), (u8, Option<Name>)>::default();
        for bytes in object_files {
            let file = object::File::parse(&bytes[..])?;
            let mut source = None;
            for symbol in file.symbols() {
                let Ok(name) = symbol.name() else { continue };
                // The linker prefers a definition to a common symbol, and that to a weak one.
                let (strength, section) = match symbol.section() {
                    _ if symbol.kind() == SymbolKind::File => {
                        source = Some(name);
                        continue;
                    }
                    SymbolSection::Section(index) => {
                        (if symbol.is_weak() { 0 } else { 2 }, file.section_by_index(index)?.name()?)
                    }
                    SymbolSection::Common => (1, "COMMON"),
                    _ => continue,
                };
                let key = (source.filter(|_| symbol.is_local()), name);
                let known = defined.entry(key).or_insert((strength, Some(section.into())));
                if strength > known.0 {
                    *known = (strength, Some(section.into()));
                } else if symbol.is_local() && known.1.as_deref() != Some(section) {
                    // Two source files have one name.
                    known.1 = None;
                }
            }
        }
        let input = |symbol: &super::Symbol| {
            // The linker makes a hidden symbol local.
            let own = defined.get(&(self.symbols.file_of(symbol), symbol.name));
            let is_made_local = self.symbols.file_of(symbol) == Some("");
            let (_, name) = own.or_else(|| defined.get(&(None, symbol.name)).filter(|_| is_made_local))?;
            // A label has no size, and reaches as far as the next symbol.
            let is_label = symbol.size == 0 && symbol.name.starts_with(".L");
            let end = if is_label { u64::MAX } else { symbol.address.saturating_add(symbol.size) };
            Some(InputRun { section: symbol.section, addresses: symbol.address..end, name: name.clone()? })
        };
        Ok(Inputs::new(self.symbols.all.iter().chain(&self.symbols.labels).filter_map(input).collect()))
    }
}
