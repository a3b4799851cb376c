//! What a result depends on, and how to tell that it is unchanged.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::store::Store;
use super::{Digest, Key};
use crate::model::Name;
use crate::support::{alias, files};
use crate::syntax::{LARGEST_SOURCE_MIB, uncommented};

/// The digest of a larger file, such as a compiler or a library, is itself kept in the cache.
const LARGEST_REREAD: u64 = 256 << 10;

/// How much of a file matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Aspect {
    /// Its bytes, or a folder's names and where its links lead.
    Content,
    /// Its C code, without the comments that a compiler cannot notice.
    Code,
    /// Whether it is a file, a folder, or not there.
    Presence,
    /// Its real path.
    Location,
}

/// One aspect of a file, which need not exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    pub(super) aspect: Aspect,
    /// As [`alias::of`] gives it.
    name: Name,
}

/// Changes whenever a file does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stamp {
    inode: (u64, u64),
    size: u64,
    is_folder: bool,
    is_file: bool,
    /// The time of the last change, which unlike that of modification no program can set.
    pub changed: SystemTime,
}

impl Input {
    /// `None` if the path cannot be named as text.
    pub fn new(aspect: Aspect, path: &Path) -> Option<Self> {
        Some(Self { aspect, name: alias::of(path).to_str()?.into() })
    }

    pub(super) fn is_copy(&self) -> bool {
        self.name.starts_with(alias::COPIES)
    }

    pub(super) fn path(&self, copies: Option<&Path>) -> PathBuf {
        alias::resolve(Path::new(self.name.as_str()), copies).into()
    }
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        // Some file systems round down to two seconds.
        let rounding = if file.ctime_nsec() == 0 { 2 } else { 0 };
        let changed = UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64 + rounding, file.ctime_nsec() as u32);
        let (is_folder, is_file) = (file.is_dir(), file.is_file());
        Some(Self { inode: (file.dev(), file.ino()), size: file.len(), is_folder, is_file, changed })
    }
}

/// A digest of one aspect of a file whose stamp is `stamp`.
pub(super) fn fingerprint(aspect: Aspect, path: &Path, stamp: Option<Stamp>, store: Option<&Store>) -> Digest {
    let Some(stamp) = stamp else { return Key::new("absent").finish() };
    let known = match aspect {
        Aspect::Presence => Some(Key::new("present").with(stamp.is_folder).finish()),
        Aspect::Location => Some(Key::new("location").with(files::key(path)).finish()),
        _ if stamp.is_folder => names_in(path),
        Aspect::Code => files::read(path, LARGEST_SOURCE_MIB).ok().map(|text| blake3::hash(&uncommented(&text)).into()),
        Aspect::Content if !stamp.is_file => None,
        Aspect::Content if stamp.size <= LARGEST_REREAD => content_of(path),
        Aspect::Content => store.and_then(|store| remembered_content_of(path, stamp, store)),
    };
    known.unwrap_or_else(|| Key::new("stamp").with(stamp).finish())
}

fn names_in(folder: &Path) -> Option<Digest> {
    let named = |entry: fs::DirEntry| {
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        (entry.file_name(), is_link.then(|| files::key(&entry.path())))
    };
    let mut names: Vec<_> = fs::read_dir(folder).ok()?.flatten().map(named).collect();
    names.sort();
    Some(Key::new("folder").with(names).finish())
}

fn content_of(path: &Path) -> Option<Digest> {
    Some(blake3::Hasher::new().update_reader(fs::File::open(path).ok()?).ok()?.finalize().into())
}

/// By content and not by stamp, so that a new installation of the same compiler, as in CI, still counts as the same.
fn remembered_content_of(path: &Path, stamp: Stamp, store: &Store) -> Option<Digest> {
    let key = Key::new("content").with((path, stamp)).finish();
    if let Some(digest) = store.read(&key).and_then(|bytes| bytes.try_into().ok()) {
        return Some(digest);
    }
    let digest = content_of(path)?;
    // A file that has only just changed may change again and keep its stamp.
    if Stamp::of(path) == Some(stamp) && stamp.changed.elapsed().is_ok_and(|age| age.as_secs() >= 1) {
        store.write(&key, &digest);
    }
    Some(digest)
}
