//! Results on disk, each valid for as long as every input that it was made from is unchanged.

mod input;
mod key;
mod store;
mod trail;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use input::{Aspect, Input};
pub use key::{Digest, Key};
pub use store::LARGEST_ENTRY_MIB;
pub use trail::{Done, Trail};

use self::input::Stamp;
use self::store::Store;
use crate::support::files;
use crate::support::memo::Memo;

/// The clock that dates files may be this far behind.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// It sees each file once, so whatever goes on after an edit needs a new one.
pub struct Cache {
    store: Option<Store>,
    /// Nothing is stored that depends on a file that has changed since.
    started: SystemTime,
    seen: Memo<Input, (Digest, Option<Stamp>)>,
    /// The digest of varplace's executable. Entries of other builds are not used.
    own_build: OnceLock<Option<Digest>>,
}

impl Cache {
    /// With no folder, it keeps nothing.
    pub fn new(folder: Option<&Path>) -> Self {
        let store = folder.map(|folder| Store::new(folder.join("entries")));
        Self { store, started: SystemTime::now(), seen: Memo::default(), own_build: OnceLock::new() }
    }

    pub fn is_kept(&self) -> bool {
        self.store.is_some()
    }

    pub fn default_folder() -> Option<PathBuf> {
        files::user_folder("XDG_CACHE_HOME", ".cache")
    }

    /// From then on, a file that is dated before the start of this run cannot change and keep that date.
    fn wait_for_the_clock(&self) {
        std::thread::sleep(CLOCK_TICK.saturating_sub(self.started.elapsed().unwrap_or_default()));
    }

    fn see(&self, input: &Input, copies: Option<&Path>) -> (Digest, Option<Stamp>) {
        let look = || {
            let path = input.path(copies);
            let stamp = Stamp::of(&path);
            if stamp.is_some_and(|stamp| stamp.changed + CLOCK_TICK > self.started) {
                self.wait_for_the_clock();
            }
            (input::fingerprint(input.aspect, &path, stamp, self.store.as_ref()), stamp)
        };
        if input.is_copy() { look() } else { self.seen.get(input.clone(), look) }
    }

    /// A digest of some inputs as this run first saw them. `copies` is what the alias of that name stands for.
    pub fn fingerprint(&self, inputs: &[Input], copies: Option<&Path>) -> Digest {
        let digests: Vec<Digest> = inputs.iter().map(|input| self.see(input, copies).0).collect();
        blake3::hash(digests.as_flattened()).into()
    }

    /// The same for the contents of files.
    pub fn fingerprint_files(&self, paths: impl IntoIterator<Item = PathBuf>) -> Digest {
        let inputs: Vec<Input> = paths.into_iter().filter_map(|path| Input::new(Aspect::Content, &path)).collect();
        self.fingerprint(&inputs, None)
    }

    fn place_of(&self, key: &Digest) -> Option<(&Store, Digest)> {
        let store = self.store.as_ref()?;
        let own_build = self.own_build.get_or_init(|| {
            let executable = std::env::current_exe().ok().filter(|path| path.exists())?;
            Some(self.fingerprint_files([executable]))
        });
        Some((store, blake3::keyed_hash(own_build.as_ref()?, key).into()))
    }

    /// A value with its inputs. `None` if the entry is missing, damaged or out of date.
    pub fn get<T: DeserializeOwned>(&self, key: &Digest, copies: Option<&Path>) -> Option<(T, Vec<Input>)> {
        let (store, key) = self.place_of(key)?;
        let bytes = store.read(&key)?;
        let ((inputs, digest), value): ((Vec<Input>, Digest), _) = postcard::take_from_bytes(&bytes).ok()?;
        if self.fingerprint(&inputs, copies) != digest {
            return None;
        }
        Some((postcard::from_bytes(value).ok()?, inputs))
    }

    /// Stores a value, unless an input has changed during this run: it may then not be the one that was used.
    pub fn put<T: Serialize>(&self, key: &Digest, value: &T, inputs: &[Input], copies: Option<&Path>) {
        let Some((store, key)) = self.place_of(key) else { return };
        let digest = self.fingerprint(inputs, copies);
        let is_settled = |input: &Input| {
            let stamp = Stamp::of(&input.path(None));
            let is_old = stamp.is_none_or(|stamp| stamp.changed < self.started);
            input.aspect == Aspect::Location || is_old && stamp == self.see(input, None).1
        };
        if inputs.iter().filter(|input| !input.is_copy()).all(is_settled)
            && let Ok(bytes) = postcard::to_stdvec(&((inputs, digest), value))
        {
            store.write(&key, &bytes);
        }
    }
}
