//! The line tables: file names, and the source line of an instruction.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gimli::UnitRef;

use super::{Image, Reader};
use crate::model::Name;
use crate::support::files;
use crate::support::memo::Memo;

/// The [`files::key`] of each path that debug information names, as many units name the same headers.
#[derive(Default)]
pub struct FileKeys {
    keys: Memo<PathBuf, Name>,
    existing: Memo<PathBuf, bool>,
}

impl FileKeys {
    fn exists(&self, path: &Path) -> bool {
        self.existing.get(path.into(), || path.exists())
    }

    pub fn of(&self, path: PathBuf) -> Name {
        self.keys.get(path.clone(), || {
            if path.is_absolute() { files::key(&path) } else { files::normalize(&path).to_string_lossy().into() }
        })
    }
}

/// Joins as DWARF does: an absolute part, of Unix or of Windows, replaces what came before.
pub fn join_path<'a>(parts: impl IntoIterator<Item = Option<Reader<'a>>>) -> PathBuf {
    parts.into_iter().flatten().fold(PathBuf::new(), |path, part| {
        let part: Vec<u8> = part.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
        let base = if matches!(part[..], [_, b':', b'/', ..]) { Path::new("") } else { &path };
        base.join(OsStr::from_bytes(&part))
    })
}

/// A file of a unit's line table, and its MD5 sum if the compiler recorded one.
pub fn file_of(unit: UnitRef<Reader>, index: u64, keys: &FileKeys) -> Option<(Name, Option<[u8; 16]>)> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    // Folder 0 is the compilation folder itself.
    let folder =
        file.directory(header).filter(|_| file.directory_index() != 0).and_then(|folder| unit.attr_string(folder).ok());
    let name = unit.attr_string(file.path_name()).ok();
    let mut path = join_path([unit.comp_dir, folder, name]);
    if let Ok(tail) = join_path([folder, name]).strip_prefix("/") {
        // Under LTO, gcc takes `./` off `.//src/a.c`, and what is left looks absolute.
        let meant = join_path([unit.comp_dir]).join(tail);
        let is_unit = || files::normalize(&meant) == files::normalize(&join_path([unit.comp_dir, unit.name]));
        if is_unit() || !keys.exists(&path) && keys.exists(&meant) {
            path = meant;
        }
    }
    Some((keys.of(path), Some(*file.md5()).filter(|sum| header.file_has_md5() && *sum != [0; 16])))
}

pub struct LineTable(Vec<(Range<u64>, Name, u32)>);

impl LineTable {
    pub fn at(&self, address: u64) -> Option<(&Name, u32)> {
        let rows = &self.0[..self.0.partition_point(|(code, ..)| code.start <= address)];
        rows.last().filter(|(code, ..)| code.contains(&address)).map(|(_, file, line)| (file, *line))
    }
}

impl Image<'_> {
    /// The lines of the units that `scope` takes.
    pub fn line_table(&self, scope: &super::Scope) -> gimli::Result<LineTable> {
        let (dwarf, keys) = (self.dwarf(), FileKeys::default());
        let mut table = Vec::new();
        for header in dwarf.units() {
            let unit = dwarf.unit(header?)?;
            let unit = unit.unit_ref(&dwarf);
            let Some(program) = unit.line_program.clone().filter(|_| scope.takes(unit)) else { continue };
            let mut names = rustc_hash::FxHashMap::default();
            let mut rows = program.rows();
            let mut previous: Option<gimli::LineRow> = None;
            while let Some((_, row)) = rows.next_row()? {
                if let Some(start) = previous.filter(|start| start.address() < row.address())
                    && let Some((file, _)) =
                        names.entry(start.file_index()).or_insert_with(|| file_of(unit, start.file_index(), &keys))
                {
                    table.push((
                        start.address()..row.address(),
                        file.clone(),
                        start.line().map_or(0, |line| line.get() as u32),
                    ));
                }
                previous = (!row.end_sequence()).then_some(*row);
            }
        }
        table.sort_by_key(|(code, ..)| code.start);
        Ok(LineTable(table))
    }
}
