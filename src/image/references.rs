//! What code and data refer to, from the relocations of the user's own object files.
//!
//! This is how a string literal is found. Searching an image for its bytes would also find
//! the C library's tables, and the tails that the linker merges.

use std::sync::Arc;

use anyhow::Result;
use object::{Object as _, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionIndex, SymbolKind};
use rustc_hash::FxHashMap;

use super::symbols::{Symbol, is_data_label, is_mapping_symbol};
use super::{Image, arch};
use crate::model::{Basis, Doubt, Name, SectionId, Storage};
use crate::support::groups::distinct;

#[derive(Default)]
pub struct References {
    pub strings: Vec<StoredString>,
    /// Each use of a symbol that the object file does not define.
    pub imports: Vec<Import>,
    /// By address, the uses of a symbol that the link left undefined too.
    pub undefined: FxHashMap<u64, Name>,
    /// By address, the section of the image into which a pointer's relocation leads.
    pub target_sections: FxHashMap<u64, SectionId>,
    /// By address, the start of the symbol that a pointer's relocation names. A `static` mostly has only its section named.
    pub target_symbols: FxHashMap<u64, (SectionId, u64)>,
}

/// A constant with no name that survived linking.
#[derive(Clone, Debug)]
pub struct StoredString {
    /// Up to the next label, so with any padding.
    pub bytes: Vec<u8>,
    /// In the image. Its size is that of `bytes`.
    pub storage: Storage,
    /// Constants that are reached from one anchor share a list.
    pub uses: Arc<[Use]>,
}

/// A relocation that leads to a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The symbol of the function or the data that holds it.
    pub symbol: Name,
    /// In the image. Outside every section if it is not known.
    pub address: u64,
    pub is_in_code: bool,
    /// It fills a whole word, as an entry of a literal pool does.
    pub is_word: bool,
}

pub struct Import {
    pub name: Name,
    /// The address in the image of the instruction or the pointer that uses it.
    pub address: u64,
}

impl StoredString {
    pub fn is(&self, literal: &[u8]) -> bool {
        self.bytes.strip_prefix(literal).is_some_and(|padding| padding.iter().all(|&byte| byte == 0))
    }

    /// The storage of its first `size` bytes.
    pub fn first(&self, size: usize) -> Storage {
        let extent = self.storage.extent.clone().map(|(section, all)| (section, all.start..all.start + size as u64));
        Storage { size: Some(size as u64), extent, ..self.storage.clone() }
    }
}

/// A symbol of an object file.
struct Defined<'a> {
    name: &'a str,
    offset: u64,
    size: u64,
}

impl Image<'_> {
    pub fn references(&self, object_files: &[Vec<u8>]) -> Result<References> {
        let mut by_name = FxHashMap::<&str, Vec<&Symbol>>::default();
        for symbol in self.symbols.all.iter().chain(&self.symbols.labels) {
            by_name.entry(symbol.name).or_default().push(symbol);
        }
        let mut references = References::default();
        for bytes in object_files {
            self.add_references(&object::File::parse(&bytes[..])?, &by_name, &mut references)?;
        }
        let undefined = references.imports.iter().filter(|import| !self.defines(&import.name));
        references.undefined = undefined.map(|import| (import.address, import.name.clone())).collect();
        Ok(references)
    }

    fn add_references(
        &self,
        file: &object::File,
        by_name: &FxHashMap<&str, Vec<&Symbol>>,
        references: &mut References,
    ) -> Result<()> {
        let source =
            file.symbols().find(|symbol| symbol.kind() == SymbolKind::File).and_then(|symbol| symbol.name().ok());
        let linked = |name: &str, fits: &dyn Fn(&Symbol) -> bool| {
            let namesakes = by_name.get(name).into_iter().flatten().copied().filter(|symbol| fits(symbol));
            let rank = |symbol: &&Symbol| match self.symbols.file_of(symbol) {
                file if file == source => Some(0),
                None | Some("") => Some(1),
                _ => (source == Some("<artificial>")).then_some(2),
            };
            namesakes.filter(|symbol| rank(symbol).is_some()).min_by_key(rank)
        };
        let defined = defined_symbols(file)?;
        let holder = |section: SectionIndex, offset: u64| {
            let symbols = defined.get(&section)?;
            symbols[..symbols.partition_point(|symbol| symbol.offset <= offset)].last()
        };
        let mut label_uses = FxHashMap::<&str, Vec<Use>>::default();
        let mut section_uses = FxHashMap::<SectionIndex, Vec<Use>>::default();
        for section in file.sections().filter(|section| defined.contains_key(&section.index())) {
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(target), Some(user)) =
                    (relocation.target(), holder(section.index(), offset))
                else {
                    continue;
                };
                let Some(survivor) = linked(user.name, &|_| true) else { continue };
                let address = survivor.address + (offset - user.offset);
                let target = file.symbol_by_index(target)?;
                let name = target.name()?;
                let is_object =
                    target.kind() != SymbolKind::Section && (!name.starts_with(".L") || is_data_label(name));
                if is_object && !survivor.is_function {
                    let named = linked(name, &|_| true);
                    references.target_symbols.extend(named.map(|symbol| (address, (symbol.section, symbol.address))));
                }
                let Some(target_section) = target.section_index() else {
                    references.imports.push(Import { name: target.name()?.into(), address });
                    continue;
                };
                let is_word = relocation.size() == 32 && relocation.kind() == RelocationKind::Absolute;
                let found = Use { symbol: user.name.into(), address, is_in_code: survivor.is_function, is_word };
                // An entry of a table of offsets counts from the table's start.
                let bias =
                    if survivor.is_function { self.arch().relative_bias } else { -((offset - user.offset) as i64) };
                let target_offset = match target.kind() {
                    SymbolKind::Section => addend(file, section.data()?, offset, &relocation, bias),
                    _ => Some(target.address()),
                };
                if target_offset.is_none() || self.arch().has_anchors && !is_data_label(target.name()?) {
                    section_uses.entry(target_section).or_default().push(found.clone());
                }
                let is_past = |label: &&Defined| {
                    is_data_label(label.name) && label.size > 0 && target_offset >= Some(label.offset + label.size)
                };
                let label = target_offset.and_then(|offset| holder(target_section, offset));
                if let Some(offset) = target_offset.filter(|_| label.is_none_or(|label| is_past(&label))) {
                    references.strings.extend(self.unlabelled(
                        &file.section_by_index(target_section)?,
                        offset,
                        &found,
                        &relocation,
                    )?);
                }
                if let Some(label) = label {
                    label_uses.entry(label.name).or_default().push(found);
                    let in_image = linked(label.name, &|_| !survivor.is_function);
                    references.target_sections.extend(in_image.map(|symbol| (address, symbol.section)));
                }
            }
        }
        for section in file.sections().filter(|section| !defined.contains_key(&section.index())) {
            references.strings.extend(self.listed_in_unlabelled(file, &section)?);
        }
        // An initialiser that holds addresses passes its uses on.
        let with_initializers = |direct: &[Use]| -> Arc<[Use]> {
            let initializers = direct.iter().map(|found| found.symbol.as_str()).filter(|symbol| is_data_label(symbol));
            let indirect = distinct(initializers).into_iter().filter_map(|label| label_uses.get(label)).flatten();
            direct.iter().chain(indirect).cloned().collect()
        };
        for section in file.sections() {
            let of_section = with_initializers(section_uses.get(&section.index()).map_or(&[], Vec::as_slice));
            let symbols = defined.get(&section.index()).map_or(&[][..], Vec::as_slice);
            for (at, label) in symbols.iter().enumerate().filter(|(_, symbol)| is_data_label(symbol.name)) {
                let next = symbols[at..].iter().map(|next| next.offset).find(|&next| next > label.offset);
                let end = if label.size > 0 { label.offset + label.size } else { next.unwrap_or(section.size()) };
                let bytes = section.data_range(label.offset, end - label.offset)?.unwrap_or_default();
                let text = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
                let holds_it = |symbol: &Symbol| self.bytes_from(symbol.section, symbol.address).starts_with(text);
                // A constant of addresses differs once it is linked.
                let Some(survivor) = linked(label.name, &holds_it).or_else(|| linked(label.name, &|_| text.is_empty()))
                else {
                    continue;
                };
                let uses = match label_uses.get(label.name) {
                    Some(direct) => with_initializers(direct),
                    // Code that reaches it from an anchor or the program counter shows only the section.
                    None => Arc::clone(&of_section),
                };
                let storage = self
                    .storage_at(survivor.section, survivor.address, Some(bytes.len() as u64))
                    .on_basis(Basis::Relocation);
                references.strings.push(StoredString { bytes: bytes.into(), storage, uses });
            }
        }
        references.strings.retain(|string| !string.uses.is_empty());
        Ok(())
    }

    /// The constants in a table that has no label, as a switch's has none after clang's link-time optimisation.
    /// Nothing shows where the table went, so their places are unknown.
    fn listed_in_unlabelled(&self, file: &object::File, table: &object::Section) -> Result<Vec<StoredString>> {
        let (name, mut strings) = (table.name()?, Vec::new());
        let is_data = name.starts_with(".rodata") || name.starts_with(".data");
        for (offset, relocation) in table.relocations().filter(|_| is_data) {
            let RelocationTarget::Symbol(target) = relocation.target() else { continue };
            let target = file.symbol_by_index(target)?;
            let distance = addend(file, table.data()?, offset, &relocation, -(offset as i64));
            let (Some(section), Some(distance)) = (target.section_index(), distance) else { continue };
            let found = Use { symbol: name.into(), address: u64::MAX, is_in_code: false, is_word: false };
            let section = file.section_by_index(section)?;
            strings.extend(self.unlabelled(&section, target.address() + distance, &found, &relocation)?);
        }
        Ok(strings)
    }

    /// The constant at an offset that no label covers. clang's link-time optimisation keeps only some labels.
    fn unlabelled(
        &self,
        section: &object::Section,
        offset: u64,
        found: &Use,
        relocation: &object::Relocation,
    ) -> Result<Option<StoredString>> {
        let (name, data, offset) = (section.name()?, section.data()?, offset as usize);
        if !name.starts_with(".rodata") || offset >= data.len() {
            return Ok(None);
        }
        // A section of strings is named for the size of its characters, as in `.rodata.str4.4`.
        let width =
            name.strip_prefix(".rodata.str").and_then(|rest| rest.get(..1)?.parse().ok()).filter(|&width| width > 0);
        let is_nul = |character: &[u8]| character.iter().all(|&byte| byte == 0);
        let (start, end) = match width {
            Some(width) => {
                let offset = offset - offset % width;
                let start = data[..offset].chunks(width).rposition(is_nul).map_or(0, |last| (last + 1) * width);
                let length = data[offset..].chunks(width).position(is_nul).map_or(data.len(), |nul| (nul + 1) * width);
                (start, data.len().min(offset + length))
            }
            None => (offset, data.len()),
        };
        // A word that holds an address shows where the linker put it.
        let storage = || {
            let word =
                self.integer_at(self.section_at(found.address)?, found.address, u64::from(relocation.size() / 8));
            let word = word.filter(|_| relocation.kind() == RelocationKind::Absolute && relocation.size() >= 32)?;
            let address = word.checked_sub((offset - start) as u64)?;
            let section = self
                .section_at(address)
                .filter(|&section| self.bytes_from(section, address).starts_with(&data[start..end]))?;
            Some(self.storage_at(section, address, Some((end - start) as u64)).on_basis(Basis::Relocation))
        };
        let storage = storage().unwrap_or(Storage::unknown(Doubt::NoLabel));
        Ok(Some(StoredString { bytes: data[start..end].into(), storage, uses: [found.clone()].into() }))
    }

    /// The instructions that take a constant's address. Empty if they are not known, or if data holds it.
    pub fn instructions_of(&self, found: &Use) -> Vec<u64> {
        let Some(section) = self.section_at(found.address).filter(|_| found.is_in_code) else { return Vec::new() };
        let Some(pool_loads) = self.arch().pool_loads else { return vec![found.address] };
        let start = self.section(section).addresses.start;
        let loads = pool_loads(self.bytes_from(section, start), start, found.address);
        if loads.is_empty() && !found.is_word { vec![found.address] } else { loads }
    }
}

/// For each section that takes memory, its symbols in order.
fn defined_symbols<'a>(file: &object::File<'a>) -> Result<FxHashMap<SectionIndex, Vec<Defined<'a>>>> {
    let mut defined = FxHashMap::<_, Vec<Defined>>::default();
    for symbol in file.symbols().filter(|symbol| symbol.kind() != SymbolKind::Section) {
        let (Some(section), Ok(name)) = (symbol.section_index(), symbol.name()) else { continue };
        let is_marker = is_mapping_symbol(name) || name.starts_with(".L") && !is_data_label(name);
        if !is_marker && !file.section_by_index(section)?.name()?.starts_with(".debug") {
            let offset = symbol.address()
                & !u64::from(symbol.kind() == SymbolKind::Text && arch::of(file.architecture()).has_mode_bit);
            defined.entry(section).or_default().push(Defined { name, offset, size: symbol.size() });
        }
    }
    defined.values_mut().for_each(|symbols| symbols.sort_by_key(|symbol| symbol.offset));
    Ok(defined)
}

/// The offset into its section that a relocation against a section symbol means.
/// `bias` is added to a relative one.
fn addend(file: &object::File, code: &[u8], offset: u64, relocation: &object::Relocation, bias: i64) -> Option<u64> {
    if !relocation.has_implicit_addend() {
        let is_relative = relocation.kind() == RelocationKind::Relative;
        return u64::try_from(relocation.addend() + if is_relative { bias } else { 0 }).ok();
    }
    let is_plain = relocation.size() == 32
        && matches!(relocation.kind(), RelocationKind::Absolute | RelocationKind::GotBaseOffset);
    let word = *code.get(offset as usize..)?.first_chunk().filter(|_| is_plain)?;
    Some(if file.is_little_endian() { u32::from_le_bytes(word) } else { u32::from_be_bytes(word) }.into())
}
