//! Digests of files, and of the other things that a result depends on.

use std::fmt::Debug;
use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

pub type Digest = [u8; 32];

pub(super) const ABSENT: Digest = [0; 32];

/// A larger file, such as a compiler or a library, is known by its inode, size and times.
const LARGEST_HASHED: u64 = 1 << 20;

static OWN_BUILD: LazyLock<Digest> =
    LazyLock::new(|| std::env::current_exe().map_or(ABSENT, |path| fingerprint(&path)));

/// A file's content, a folder's names, or the fact that neither is there.
pub fn fingerprint(path: &Path) -> Digest {
    let Ok(file) = fs::metadata(path) else { return ABSENT };
    let mut hasher = blake3::Hasher::new();
    if file.is_dir() {
        let mut names: Vec<_> =
            fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
        names.sort();
        let _ = write!(hasher, "folder {names:?}");
    } else if let Some(bytes) = (file.is_file() && file.len() <= LARGEST_HASHED).then(|| fs::read(path).ok()).flatten()
    {
        // Results name files by their real paths.
        let _ = write!(hasher.update(&bytes), "file {:?}", path.canonicalize().ok());
    } else {
        let _ =
            write!(hasher, "stamp {:?}", (file.dev(), file.ino(), file.len(), file.modified().ok(), changed_at(path)));
    }
    hasher.finalize().into()
}

/// When a file last changed, by a clock that no program can set.
pub fn changed_at(path: &Path) -> Option<(i64, i64)> {
    fs::metadata(path).ok().map(|file| (file.ctime(), file.ctime_nsec()))
}

/// The name of a cache entry. It always covers varplace's own build.
pub struct Key(blake3::Hasher);

impl Key {
    pub fn new(purpose: &str) -> Self {
        Self(blake3::Hasher::new_keyed(&OWN_BUILD)).with(purpose)
    }

    pub fn with(mut self, value: impl Debug) -> Self {
        let _ = self.0.write_all(format!("{value:?}\n").as_bytes());
        self
    }

    pub fn with_bytes(mut self, bytes: &[u8]) -> Self {
        self.0.update(blake3::hash(bytes).as_bytes());
        self
    }

    pub fn finish(self) -> Digest {
        self.0.finalize().into()
    }
}
