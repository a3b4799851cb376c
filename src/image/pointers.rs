//! The initial values of static pointers.

use object::read::elf::{ElfFile, FileHeader, SectionHeader};
use object::{Object as _, ObjectKind, ObjectSymbol, ObjectSymbolTable, RelocationTarget};
use rustc_hash::FxHashMap;

use super::Image;
use crate::model::{Name, Storage};

const AVR_POINTER_SIZE: u64 = 2;

/// Each of AVR's memories counts from 0. The image tells them apart by adding these.
const AVR_RAM: u64 = 0x80_0000;
const AVR_EEPROM: u64 = 0x81_0000;

#[derive(Clone, Debug, PartialEq)]
pub enum PointerValue {
    Null,
    Address(u64),
    /// A fixed address in an image that the loader may put anywhere, so none of the image's own.
    Outside(u64),
    /// The loader fills it in from a shared library.
    Imported(Name),
}

/// `None` where the loader adds the image's address to what the file holds.
pub type DynamicRelocations = FxHashMap<u64, Option<PointerValue>>;

impl Image<'_> {
    /// Each pointer in an object, with the address at which it is kept.
    pub fn pointers_in(&self, storage: &Storage) -> Vec<(u64, PointerValue)> {
        let Some((section, addresses)) = storage.extent.clone() else { return Vec::new() };
        let relocations = self.relocations.get_or_init(|| self.dynamic_relocations());
        let size = if self.is_avr() { AVR_POINTER_SIZE } else { self.pointer_size() };
        // A table with no bytes in the file is all null, however long.
        let count = ((addresses.end - addresses.start) / size)
            .min(self.bytes_from(section, addresses.start).len() as u64 / size + 1);
        let is_movable = self.elf.kind() == ObjectKind::Dynamic && self.is_hosted();
        let value = |at: u64| {
            relocations.get(&at).cloned().flatten().or_else(|| match self.integer_at(section, at, size)? {
                0 => Some(PointerValue::Null),
                value if self.is_avr() => {
                    Some(PointerValue::Address(*self.avr_targets(value).first().unwrap_or(&value)))
                }
                address if is_movable && !relocations.contains_key(&at) => Some(PointerValue::Outside(address)),
                address => Some(PointerValue::Address(address)),
            })
        };
        (0..count).map(|index| addresses.start + index * size).filter_map(|at| Some((at, value(at)?))).collect()
    }

    /// Why the pointers in an object do not show what they point at, if they do not.
    pub fn doubt_on_pointers(&self, storage: &Storage) -> Option<&'static str> {
        for (at, value) in self.pointers_in(storage) {
            let PointerValue::Address(address) = value else { continue };
            let holders = self.sections.iter().filter(|own| own.takes_addresses() && own.addresses.contains(&address));
            if holders.count() > 1 {
                return Some("it points into an overlay, where several sections have the same address");
            }
            if self.is_avr() {
                let value = self.integer_at(storage.extent.as_ref()?.0, at, AVR_POINTER_SIZE)?;
                if self.avr_targets(value).len() != 1 || !storage.size?.is_multiple_of(AVR_POINTER_SIZE) {
                    return Some("on AVR, its value alone does not show whether it is an address in RAM or in flash");
                }
            }
        }
        None
    }

    /// Whether one value of a pointer may mean several things, so that [`Self::doubt_on_pointers`] is worth asking.
    pub fn has_shared_addresses(&self) -> bool {
        let sections = self.sections.iter().filter(|section| section.takes_addresses() && section.size() > 0);
        let mut ranges: Vec<_> = sections.map(|section| &section.addresses).collect();
        ranges.sort_by_key(|range| range.start);
        self.is_avr() || ranges.windows(2).any(|pair| pair[1].start < pair[0].end)
    }

    fn is_avr(&self) -> bool {
        self.architecture() == object::Architecture::Avr
    }

    /// What an AVR pointer may point at: RAM, EEPROM, a constant in flash, or a function, which it counts in words.
    fn avr_targets(&self, value: u64) -> Vec<u64> {
        let mut targets = vec![AVR_RAM + value, AVR_EEPROM + value];
        targets.retain(|&address| self.section_at(address).is_some());
        if self.symbols_around(value).0.is_some_and(|symbol| !symbol.is_function) {
            targets.push(value);
        }
        if self.symbols.at(value * 2).any(|id| self.symbols[id].is_function) {
            targets.push(value * 2);
        }
        targets
    }

    /// Whether the linker found this symbol in a shared library, and the image has no entry of its own for it.
    pub fn takes_from_library(&self, name: &str) -> bool {
        // One that no library defines has no type. One with a value is reached through the image's own PLT.
        let is_import = |symbol: &object::Symbol| {
            symbol.is_undefined() && symbol.address() == 0 && symbol.kind() != object::SymbolKind::Unknown
        };
        self.elf.dynamic_symbols().any(|symbol| symbol.name() == Ok(name) && is_import(&symbol))
    }

    /// With explicit addends the file may hold 0, as lld leaves it, and only the relocation has the target.
    fn dynamic_relocations(&self) -> DynamicRelocations {
        let symbols = self.elf.dynamic_symbol_table();
        let value = |relocation: object::Relocation| match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = symbols.as_ref()?.symbol_by_index(index).ok()?;
                Some(match symbol.is_undefined() {
                    true => PointerValue::Imported(symbol.name().ok()?.into()),
                    false => PointerValue::Address(symbol.address().wrapping_add_signed(relocation.addend())),
                })
            }
            _ => (!relocation.has_implicit_addend()).then(|| PointerValue::Address(relocation.addend() as u64)),
        };
        let relocations = self.elf.dynamic_relocations().into_iter().flatten();
        let packed = match &self.elf {
            object::File::Elf32(elf) => packed_relocations(elf),
            object::File::Elf64(elf) => packed_relocations(elf),
            _ => Vec::new(),
        };
        let relocations = relocations.map(|(address, relocation)| (address, value(relocation)));
        relocations.chain(packed.into_iter().map(|address| (address, None))).collect()
    }
}

/// The addresses that `-z pack-relative-relocs` lists.
fn packed_relocations<Elf: FileHeader>(elf: &ElfFile<Elf>) -> Vec<u64> {
    let tables = elf.elf_section_table().iter().filter_map(|section| section.relr(elf.endian(), elf.data()).ok()?);
    tables.flatten().map(Into::into).collect()
}
