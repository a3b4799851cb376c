//! The names of cache entries.

use std::fmt::Debug;
use std::io::Write;

pub type Digest = [u8; 32];

/// A digest of all that a piece of work is given, other than the files that it finds for itself.
pub struct Key(blake3::Hasher);

impl Key {
    pub fn new(purpose: &str) -> Self {
        Self(blake3::Hasher::new()).with(purpose)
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
