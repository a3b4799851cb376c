//! The initial values of static pointers.

use object::{Object as _, ObjectSymbol, ObjectSymbolTable, RelocationTarget};
use rustc_hash::FxHashMap;

use super::Image;
use crate::model::{Name, Storage};

#[derive(Clone, Debug, PartialEq)]
pub enum PointerValue {
    Null,
    Address(u64),
    /// The loader fills it in from a shared library.
    Imported(Name),
}

pub type DynamicRelocations = FxHashMap<u64, PointerValue>;

impl Image<'_> {
    /// Each pointer in an object, with the address at which it is kept.
    pub fn pointers_in(&self, storage: &Storage) -> Vec<(u64, PointerValue)> {
        let Some((section, addresses)) = storage.extent.clone() else { return Vec::new() };
        let relocations = self.relocations.get_or_init(|| self.dynamic_relocations());
        let size = self.pointer_size();
        // A table with no bytes in the file is all null, however long.
        let count = ((addresses.end - addresses.start) / size)
            .min(self.bytes_from(section, addresses.start).len() as u64 / size + 1);
        let value = |at: u64| {
            relocations.get(&at).cloned().or_else(|| match self.integer_at(section, at, size)? {
                0 => Some(PointerValue::Null),
                address => Some(PointerValue::Address(address)),
            })
        };
        (0..count).map(|index| addresses.start + index * size).filter_map(|at| Some((at, value(at)?))).collect()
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
        relocations.filter_map(|(address, relocation)| Some((address, value(relocation)?))).collect()
    }
}
