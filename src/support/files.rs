//! Paths and whole-file reads and writes.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::Name;
use crate::support::groups::group_by;

pub static WORKING_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// How a file is named in observations: by its real path, so that every route to it agrees.
pub fn key(path: &Path) -> Name {
    let path = super::alias::resolve(path, None);
    let real = path.canonicalize().unwrap_or_else(|_| normalize(&path));
    real.to_string_lossy().into()
}

/// An absolute path that keeps a final symbolic link, as `#include "..."` looks beside the link.
pub fn absolute(path: &Path) -> PathBuf {
    let joined = WORKING_FOLDER.join(path);
    match (joined.parent().map(Path::canonicalize), joined.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => normalize(&joined),
    }
}

/// Removes `.` and `..` without asking the file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// A path as users see it: relative to the working folder where it lies under it.
pub fn shown(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    path.strip_prefix(&*WORKING_FOLDER).unwrap_or(path).to_string_lossy().into_owned()
}

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Pairs the files of one tree with those of a copy in another folder, by the tails of their paths.
pub fn pair_paths(old: &[&str], new: &[&str]) -> FxHashMap<Name, Name> {
    let sides = old.iter().map(|&path| (path, false)).chain(new.iter().map(|&path| (path, true)));
    let mut pairs = FxHashMap::default();
    for (_, namesakes) in group_by(sides.map(|(path, is_new)| (base_name(path), (path, is_new)))) {
        let side = |wanted: bool| {
            namesakes.iter().filter(|(_, is_new)| *is_new == wanted).map(|(path, _)| *path).collect::<Vec<_>>()
        };
        let (mut old, mut new) = (side(false), side(true));
        // Once `app/main.c` has its partner, the `main.c` above it has only one left.
        while let Some((was, is)) = old.iter().find_map(|&was| {
            Some((
                was,
                closest_by_tail(was, new.iter().copied())
                    .filter(|is| closest_by_tail(is, old.iter().copied()) == Some(was))?,
            ))
        }) {
            pairs.insert(was.into(), is.into());
            old.retain(|&path| path != was);
            new.retain(|&path| path != is);
        }
    }
    pairs
}

/// The one candidate that shares the longest tail of path components with `path`.
fn closest_by_tail<'a>(path: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let shared = |other: &str| {
        let pairs = path.rsplit(['/', '\\']).zip(other.rsplit(['/', '\\']));
        pairs.take_while(|(left, right)| left == right).count()
    };
    let scored: Vec<_> = candidates.into_iter().map(|other| (shared(other), other)).collect();
    let best = scored.iter().map(|(score, _)| *score).max().filter(|&score| score > 0)?;
    let mut winners = scored.iter().filter(|(score, _)| *score == best);
    winners.next().filter(|_| winners.next().is_none()).map(|(_, other)| *other)
}

/// Reads a regular file of at most `limit_mib` MiB.
pub fn read(path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    let read = || -> Result<Vec<u8>> {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() <= limit_mib << 20, "it is larger than the limit of {limit_mib} MiB");
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        File::open(path)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", shown(path)))
}

/// Reads text in any encoding that extends ASCII.
pub fn read_text(path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    let bytes = read(path, limit_mib)?;
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] | [1..=127, 0, 1..=127, 0, ..] = bytes[..]
    {
        bail!("{} is saved as UTF-16; save it as UTF-8", shown(path));
    }
    Ok(bytes)
}

/// Replaces a file in one step, so that no reader and no crash sees half of it.
/// An existing file keeps its permissions, and a symbolic link stays a link.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let path = path.canonicalize().unwrap_or_else(|_| WORKING_FOLDER.join(path));
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let _uninterrupted = crate::support::interrupt::defer();
        let mut draft = tempfile::Builder::new()
            .prefix(".varplace-")
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        draft.write_all(bytes)?;
        if let Ok(existing) = fs::metadata(&path) {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away; anyone else keeps what they can.
            let _ = fchown(draft.as_file(), Some(existing.uid()), Some(existing.gid()));
            draft.as_file().set_permissions(existing.permissions())?;
            draft.as_file().sync_all()?;
        }
        draft.persist(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", shown(path)))
}

/// `$variable/varplace`, or `~/fallback/varplace`, as the XDG base directory specification has it.
pub fn user_folder(variable: &str, fallback: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(fallback)))?.join("varplace"))
}
