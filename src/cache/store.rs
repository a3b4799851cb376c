//! Bytes on disk by key, within a limit, for any number of processes at once.
//!
//! An entry is written under another name and then renamed, and it has a checksum, so a kill, a crash or a full disk
//! can only lose it. The ledger is a file with one byte for each block in use. A writer adds to it first, so it never
//! says too little. Writers share a lock on it, and whoever removes entries takes that lock alone.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;

use super::Digest;
use crate::support::{files, interrupt};

pub const LARGEST_ENTRY_MIB: u64 = 32;
const LIMIT_MIB: u64 = 512;
const BLOCK: u64 = 4096;
const SHARDS: u8 = 16;
const DRAFT: &str = ".varplace-";
/// Using an entry marks it as recent at most this often, to keep a warm run free of writes.
const TOUCH_AFTER: Duration = Duration::from_secs(3600);
/// Another process may have been suspended while it held the lock.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub struct Store {
    folder: PathBuf,
    most_blocks: u64,
    has_given_up: AtomicBool,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, most_blocks: (LIMIT_MIB << 20) / BLOCK, has_given_up: false.into() }
    }

    fn shard(&self, number: u8) -> PathBuf {
        self.folder.join(format!("{:x}", number % SHARDS))
    }

    fn path_of(&self, key: &Digest) -> PathBuf {
        self.shard(key[0]).join(blake3::Hash::from_bytes(*key).to_hex().as_str())
    }

    /// `None` if the entry is missing or damaged.
    pub fn read(&self, key: &Digest) -> Option<Vec<u8>> {
        let path = self.path_of(key);
        let modified = fs::metadata(&path).ok()?.modified().ok()?;
        let bytes = files::read(&path, LARGEST_ENTRY_MIB * 2).ok()?;
        let (_, packed) = bytes.split_first_chunk().filter(|(sum, packed)| blake3::keyed_hash(key, packed) == **sum)?;
        if modified.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        lz4_flex::block::decompress_size_prepended(packed).ok()
    }

    /// The cache is disposable, so a failure is no error.
    pub fn write(&self, key: &Digest, bytes: &[u8]) {
        if self.has_given_up.load(Ordering::Relaxed) || bytes.len() as u64 > LARGEST_ENTRY_MIB << 20 {
            return;
        }
        let packed = lz4_flex::block::compress_prepend_size(bytes);
        let entry = [blake3::keyed_hash(key, &packed).as_bytes(), &packed[..]].concat();
        let written = self.reserve(blocks(entry.len() as u64)).and_then(|_lock| self.place(key, &entry));
        if written.is_err_and(|error| error.kind() == io::ErrorKind::TimedOut) {
            self.has_given_up.store(true, Ordering::Relaxed);
        }
    }

    fn place(&self, key: &Digest, entry: &[u8]) -> io::Result<()> {
        let _uninterrupted = interrupt::defer();
        let mut draft = tempfile::Builder::new();
        draft.prefix(DRAFT).permissions(fs::Permissions::from_mode(0o666));
        let shard = self.shard(key[0]);
        let mut draft = in_folder(&shard, || draft.tempfile_in(&shard))?;
        draft.write_all(entry)?;
        draft.persist(self.path_of(key))?;
        Ok(())
    }

    /// Makes room and enters it in the ledger. Returns the ledger, locked.
    fn reserve(&self, blocks: u64) -> io::Result<File> {
        let open = || File::options().append(true).create(true).open(self.folder.join("ledger"));
        let mut ledger = in_folder(&self.folder, open)?;
        // An empty ledger is new, and says nothing of the entries.
        let has_room = |used: u64| used > 0 && used + blocks <= self.most_blocks;
        let claim = vec![0; blocks as usize];
        lock(&ledger, FlockOperation::NonBlockingLockShared)?;
        if has_room(ledger.metadata()?.len()) {
            ledger.write_all(&claim)?;
            // Another writer may have taken the room in between.
            if ledger.stream_position()? <= self.most_blocks {
                return Ok(ledger);
            }
        }
        flock(&ledger, FlockOperation::Unlock)?;
        lock(&ledger, FlockOperation::NonBlockingLockExclusive)?;
        if !has_room(ledger.metadata()?.len()) {
            // With a quarter free, the next scan is a long way off.
            ledger.set_len(self.trim(self.most_blocks / 4 * 3))?;
        }
        ledger.write_all(&claim)?;
        Ok(ledger)
    }

    /// Removes the entries that were used longest ago, and the drafts of killed runs. Returns the blocks left.
    fn trim(&self, most_blocks: u64) -> u64 {
        let mut entries = Vec::new();
        for entry in (0..SHARDS).flat_map(|shard| fs::read_dir(self.shard(shard))).flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(DRAFT) {
                let _ = fs::remove_file(entry.path());
            } else if let (Ok(_), Ok(file)) = (blake3::Hash::from_hex(&name), entry.metadata()) {
                entries.push((file.modified().ok(), blocks(file.len()), entry.path()));
            }
        }
        entries.sort();
        let mut left: u64 = entries.iter().map(|(_, blocks, _)| blocks).sum();
        for (_, blocks, path) in entries {
            if left > most_blocks && fs::remove_file(path).is_ok() {
                left -= blocks;
            }
        }
        left
    }
}

fn blocks(bytes: u64) -> u64 {
    bytes.div_ceil(BLOCK)
}

/// Makes the folder only if `create` needs it.
fn in_folder<T>(folder: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    create().or_else(|_| fs::create_dir_all(folder).and_then(|()| create()))
}

fn lock(ledger: &File, operation: FlockOperation) -> io::Result<()> {
    let started = Instant::now();
    // A file system that has no locks gives another error, and the ledger is then a close estimate.
    while flock(ledger, operation) == Err(Errno::WOULDBLOCK) {
        if started.elapsed() > LONGEST_WAIT {
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: u32) -> Digest {
        blake3::hash(&number.to_le_bytes()).into()
    }

    fn entries_in(store: &Store) -> usize {
        (0..SHARDS).flat_map(|shard| fs::read_dir(store.shard(shard))).flatten().count()
    }

    #[test]
    fn the_oldest_entries_and_the_drafts_make_room_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store { most_blocks: 4, ..Store::new(folder.path().into()) };
        for age in 0..4 {
            store.write(&key(age), b"value");
            let time = SystemTime::now() - Duration::from_secs(u64::from(age) * 60);
            File::open(store.path_of(&key(age))).unwrap().set_modified(time).unwrap();
        }
        let [notes, draft] = ["notes.txt", ".varplace-1"].map(|name| store.shard(key(0)[0]).join(name));
        [&notes, &draft].into_iter().for_each(|path| fs::write(path, "text").unwrap());
        store.write(&key(4), b"value");
        assert_eq!([0, 1, 2, 3, 4].map(|age| store.read(&key(age)).is_some()), [true, true, true, false, true]);
        assert!(notes.exists() && !draft.exists());
    }

    #[test]
    fn writers_at_the_same_time_keep_to_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Store { most_blocks: 20, ..Store::new(folder.path().into()) };
        std::thread::scope(|scope| {
            for writer in 0..4 {
                scope.spawn(move || {
                    let store = open();
                    for number in writer * 100..writer * 100 + 100 {
                        store.write(&key(number), &number.to_le_bytes());
                        assert!(store.read(&key(number)).is_none_or(|bytes| bytes == number.to_le_bytes()));
                    }
                });
            }
        });
        assert!((15..=20).contains(&entries_in(&open())));
    }
}
