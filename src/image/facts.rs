//! What the debug information and the symbols of an image say. `locate` draws the conclusions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::members::TypeOffset;
use super::symbols::static_local;
use crate::model::{CompilerVersion, Duration, Kind, Level, Name, Piece, Slot, Storage, Type, UnitId};

#[derive(Default)]
pub struct Facts {
    pub units: Vec<Unit>,
    pub records: Vec<Record>,
    pub loose: Vec<Loose>,
    /// By a function's name, those that hold a copy of its code: itself, and those into which it was inlined.
    pub hosts: FxHashMap<Name, FxHashSet<Name>>,
    /// Variables that a unit declares `extern`.
    pub declared_variables: Vec<Name>,
    /// Link-time optimisation has mixed the units.
    pub has_lto: bool,
}

/// One compiled file.
#[derive(Clone, Debug)]
pub struct Unit {
    pub file: Name,
    pub level: Option<Level>,
    pub compiler: Option<CompilerVersion>,
    /// Every file that declares something in it, with its MD5 sum if the compiler recorded one.
    pub files: Vec<(Name, Option<[u8; 16]>)>,
    /// Code that link-time optimisation generated for other units.
    pub is_lto: bool,
}

/// What the debug entries of one variable, parameter or function say, over all its inlined and cloned copies.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub name: Name,
    pub file: Name,
    /// From 1. DWARF writes 0 for none.
    pub line: u32,
    pub column: u32,
    pub owner: Owner,
    pub kind: Kind,
    pub is_external: bool,
    /// `None` for a local that has no storage, which may have been static or automatic.
    pub duration: Option<Duration>,
    pub ty: Type,
    pub type_offset: Option<TypeOffset>,
    pub unit: Option<UnitId>,
    /// What its address or its name leads to in the symbol table.
    pub storage: Option<Storage>,
    pub locations: Locations,
    /// A function's code outside `storage`.
    pub pieces: Box<[Piece]>,
}

/// The scope that declares something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Owner {
    #[default]
    File,
    Function(Name),
    /// clang leaves the name off a function that it inlined everywhere. A symbol such as `f.n` suggests one,
    /// but an equal constant of another function may share that symbol.
    UnnamedFunction {
        suggested: Option<Name>,
    },
}

/// What the location lists of a variable say, in the code that survived linking.
#[derive(Clone, Copy, Debug, Default)]
pub struct Locations {
    /// It is, or belongs to, a function of which the debug information shows some code in the image.
    pub is_in_live_code: bool,
    pub on_stack: bool,
    pub in_register: bool,
    pub is_in_pieces: bool,
    /// They give its value somewhere, if only as a constant.
    pub has_value: bool,
    pub is_unreadable: bool,
    pub slot: Option<Slot>,
    /// If `slot` is its only one: the address of the function whose frame has it.
    pub frame: Option<u64>,
    /// They show no stack slot, but compilers leave out those of such variables, and the frame has room for one.
    pub may_hide_slot: bool,
}

/// A symbol to which no debug entry leads.
#[derive(Clone, Debug)]
pub struct Loose {
    pub symbol: Name,
    pub owners: Owners,
    pub storage: Storage,
    /// Its initial value, if it fits an integer.
    pub value: Option<u64>,
    pub is_function: bool,
    pub is_thread_local: bool,
}

/// The units that a symbol may have come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Owners {
    Global,
    /// Link-time optimisation has mixed them.
    AnyUnit,
    Units(Vec<UnitId>),
    /// A file without debug information.
    Library,
}

impl Facts {
    pub fn unit(&self, id: UnitId) -> &Unit {
        &self.units[id.index()]
    }

    pub fn unit_ids(&self) -> impl Iterator<Item = UnitId> + use<> {
        (0..self.units.len()).map(UnitId::new)
    }

    /// Every source file that the units name, perhaps several times.
    pub fn files(&self) -> impl Iterator<Item = &Name> {
        self.units.iter().flat_map(Unit::all_files)
    }

    /// The same facts about sources that have moved.
    pub fn with_files_moved(mut self, moved: &FxHashMap<Name, Name>) -> Self {
        if moved.is_empty() {
            return self;
        }
        let rename = |file: &mut Name| {
            if let Some(new) = moved.get(file) {
                *file = new.clone();
            }
        };
        for unit in &mut self.units {
            rename(&mut unit.file);
            unit.files.iter_mut().for_each(|(file, _)| rename(file));
        }
        self.records.iter_mut().for_each(|record| rename(&mut record.file));
        self
    }

    /// The same facts, with the user's word for the level at which every unit was compiled.
    pub fn with_level(mut self, level: Option<Level>) -> Self {
        self.units.iter_mut().for_each(|unit| unit.level = level.or(unit.level));
        self
    }
}

impl Unit {
    pub fn is_clang(&self) -> bool {
        self.compiler.is_some_and(CompilerVersion::is_clang)
    }

    pub fn all_files(&self) -> impl Iterator<Item = &Name> {
        std::iter::once(&self.file).chain(self.files.iter().map(|(file, _)| file))
    }
}

impl Owner {
    pub fn function(&self) -> Option<&Name> {
        match self {
            Self::File => None,
            Self::Function(name) => Some(name),
            Self::UnnamedFunction { suggested } => suggested.as_ref(),
        }
    }
}

impl Loose {
    /// The function, where the symbol shows it, and the name of the static local that it would belong to.
    pub fn static_local(&self) -> Option<(Option<&str>, &str)> {
        static_local(&self.symbol).filter(|_| !self.is_function)
    }

    pub fn duration(&self) -> Duration {
        if self.is_thread_local { Duration::Thread } else { Duration::Static }
    }
}
