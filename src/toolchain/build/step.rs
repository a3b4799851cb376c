//! A step of a build as the cache keeps it: its result, and the files that it leaves in the build's folder.

use std::cell::Cell;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Build;
use crate::cache::{Digest, Done, Key, LARGEST_ENTRY_MIB};
use crate::model::Problem;
use crate::support::alias;

/// Tells the files that a step makes from the others in the folder.
pub type IsOutput<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Clone, Serialize, Deserialize)]
struct Made<T> {
    value: T,
    /// `None` if they are too large to keep.
    files: Option<Arc<Vec<(String, ByteBuf)>>>,
}

impl Build<'_> {
    /// The start of a step's key.
    pub(in crate::toolchain) fn key(&self, purpose: &str) -> Key {
        Key::new(purpose).with_bytes(&self.toolchain_identity())
    }

    /// Runs tools, or puts in place the files that they made before. `copies` is what that alias stands for.
    pub(in crate::toolchain) fn step<T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static>(
        &self,
        key: Digest,
        copies: Option<&Path>,
        is_output: IsOutput,
        work: impl Fn() -> Result<Done<T>, Problem>,
    ) -> Result<Done<T>, Problem> {
        let has_run = Cell::new(false);
        let run = || {
            self.link_aliases(copies)?;
            has_run.set(true);
            work()
        };
        let take = || {
            self.outputs(is_output)?.iter().try_for_each(|name| fs::remove_file(self.folder.join(name)))?;
            let done = self.trail.step(key, copies, || {
                let Done { value, inputs } = run()?;
                let inputs = inputs.map(|inputs| [inputs, self.compiler.files.clone()].concat());
                Ok(Done { value: self.made(value, is_output)?, inputs })
            })?;
            match has_run.get() || self.restore(&done.value)? {
                true => Ok(Done { value: done.value.value, inputs: done.inputs }),
                false => run(),
            }
        };
        take().inspect_err(|_| self.trail.spoil())
    }

    /// The same for a step that is too cheap to keep on disk, and that the levels of an example may have in common.
    pub(in crate::toolchain) fn shared_step<T: Clone + Send + Sync + 'static>(
        &self,
        key: Digest,
        is_output: IsOutput,
        work: impl Fn() -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let has_run = Cell::new(false);
        let made = self.trail.once(key, || {
            has_run.set(true);
            Ok(self.made(work()?, is_output)?)
        })?;
        if has_run.get() || self.restore(&made)? { Ok(made.value) } else { work() }
    }

    fn link_aliases(&self, copies: Option<&Path>) -> io::Result<()> {
        for (name, folder) in [(alias::PROJECT, Some(&*alias::project_folder())), (alias::COPIES, copies)] {
            let link = self.folder.join(name);
            if let Some(folder) = folder.filter(|folder| !link.read_link().is_ok_and(|old| old == *folder)) {
                let _ = fs::remove_file(&link);
                symlink(folder, link)?;
            }
        }
        Ok(())
    }

    fn outputs(&self, is_output: IsOutput) -> io::Result<Vec<String>> {
        let entries = fs::read_dir(self.folder)?.collect::<io::Result<Vec<_>>>()?;
        let names = entries.into_iter().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.filter(|name| is_output(name)).collect())
    }

    fn made<T>(&self, value: T, is_output: IsOutput) -> io::Result<Made<T>> {
        let (mut files, mut size) = (Vec::new(), 0);
        for name in self.outputs(is_output)? {
            let path = self.folder.join(&name);
            size += path.metadata()?.len();
            if size > (LARGEST_ENTRY_MIB << 20) / 2 {
                return Ok(Made { value, files: None });
            }
            files.push((name, fs::read(path)?.into()));
        }
        Ok(Made { value, files: Some(files.into()) })
    }

    /// Returns whether the files were kept.
    fn restore<T>(&self, made: &Made<T>) -> io::Result<bool> {
        for (name, bytes) in made.files.iter().flat_map(|files| files.iter()) {
            // One of them may be a program.
            let mut options = fs::File::options();
            options
                .write(true)
                .create(true)
                .truncate(true)
                .mode(0o700)
                .open(self.folder.join(name))?
                .write_all(bytes)?;
        }
        Ok(made.files.is_some())
    }
}
