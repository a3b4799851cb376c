//! Results on disk, each valid for as long as every file that it was made from is unchanged.

mod fingerprint;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use fingerprint::{Digest, Key, changed_at, fingerprint};

use crate::model::Name;
use crate::support::files;
use crate::support::memo::Memo;

const SHARDS: u8 = 16;
const LARGEST_SHARD_MIB: u64 = 32;
/// Using an entry marks it as recent at most this often, to keep a warm run free of writes.
const TOUCH_AFTER: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    fingerprints: Memo<Name, Digest>,
    /// One bit for each shard that this run wrote to.
    written: AtomicU16,
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    inputs: Vec<Name>,
    /// Of the fingerprints of all the inputs.
    digest: Digest,
    value: T,
}

impl Cache {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: Some(folder.join("entries")), ..Self::default() }
    }

    pub fn default_folder() -> Option<PathBuf> {
        files::user_folder("XDG_CACHE_HOME", ".cache")
    }

    /// A file's fingerprint as this run first saw it.
    pub fn fingerprint(&self, path: &Name) -> Digest {
        self.fingerprints.get(path.clone(), || fingerprint(Path::new(path.as_str())))
    }

    fn digest(&self, inputs: &[Name]) -> Digest {
        let fingerprints: Vec<Digest> = inputs.iter().map(|input| self.fingerprint(input)).collect();
        blake3::hash(fingerprints.as_flattened()).into()
    }

    fn path_of(&self, key: &Digest) -> Option<PathBuf> {
        let name = blake3::Hash::from_bytes(*key).to_hex();
        Some(self.folder.as_ref()?.join(format!("{:x}", key[0] % SHARDS)).join(name.as_str()))
    }

    /// `None` if the entry is missing, damaged or out of date.
    pub fn get<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        let path = self.path_of(key)?;
        let bytes = files::read(&path, LARGEST_SHARD_MIB).ok()?;
        let (checksum, payload) = bytes.split_first_chunk::<32>()?;
        let entry: Entry<T> =
            (blake3::keyed_hash(key, payload) == *checksum).then(|| postcard::from_bytes(payload).ok())??;
        if self.digest(&entry.inputs) != entry.digest {
            return None;
        }
        if fs::metadata(&path).ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            let _ = fs::File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(entry.value)
    }

    /// Stores a value that was made from `inputs`, some of which may not exist. `started` is the file
    /// system's time when that work began: an input that changed since may not be the one that was used.
    /// The cache is disposable, so a failure to write is no error.
    pub fn put<T: Serialize>(&self, key: &Digest, value: &T, inputs: Vec<Name>, started: (i64, i64)) {
        let Some(path) = self.path_of(key) else { return };
        let digest = self.digest(&inputs);
        let is_settled = |input: &Name| match changed_at(Path::new(input.as_str())) {
            Some(changed) => changed < started && self.fingerprint(input) != fingerprint::ABSENT,
            None => self.fingerprint(input) == fingerprint::ABSENT,
        };
        if inputs.iter().all(is_settled)
            && let Ok(payload) = postcard::to_stdvec(&Entry { inputs, digest, value })
            && (payload.len() as u64) < LARGEST_SHARD_MIB << 20
        {
            let _ = files::replace(&path, &[blake3::keyed_hash(key, &payload).as_bytes(), &payload[..]].concat());
            self.written.fetch_or(1 << (key[0] % SHARDS), Ordering::Relaxed);
        }
    }

    /// Removes the entries that were used longest ago from each shard that has outgrown its limit.
    pub fn trim(&self) {
        let written = self.written.swap(0, Ordering::Relaxed);
        for shard in (0..SHARDS).filter(|shard| written >> shard & 1 == 1) {
            self.folder
                .iter()
                .for_each(|folder| trim_folder(&folder.join(format!("{shard:x}")), LARGEST_SHARD_MIB << 20));
        }
    }
}

fn trim_folder(folder: &Path, limit: u64) {
    let is_ours = |name: &str| name.starts_with(".varplace-") || blake3::Hash::from_hex(name).is_ok();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_ours));
    let dated =
        |entry: fs::DirEntry| entry.metadata().and_then(|file| Ok((file.modified()?, file.len(), entry.path()))).ok();
    let mut entries: Vec<_> = ours.filter_map(dated).collect();
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries.into_iter().rev() {
        total += size;
        if total > limit {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_the_newest_entries_and_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let path = |age: u64| folder.path().join(format!("{age:064x}"));
        for age in 0..4 {
            fs::write(path(age), [0; 100]).unwrap();
            fs::File::open(path(age)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(age * 60)).unwrap();
        }
        fs::write(folder.path().join("notes.txt"), [0; 1000]).unwrap();
        trim_folder(folder.path(), 250);
        assert_eq!([0, 1, 2, 3].map(|age| path(age).exists()), [true, true, false, false]);
        assert!(folder.path().join("notes.txt").exists());
    }
}
