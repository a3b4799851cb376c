//! Writes the site, and touches only files that an earlier run made.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::support::files;
use crate::support::groups::distinct;
use crate::support::words::join;

/// Near the start of every file, so that no manifest can pass off another file as one of the book's.
pub const SIGNATURE: &str = "Made by varplace book";
const SIGNATURE_WITHIN: usize = 256;
const MANIFEST: &str = ".varplace-book";
const LARGEST_FILE_MIB: u64 = 1024;

/// The site is one flat folder, so a name never holds a path.
pub struct File {
    pub name: String,
    pub text: String,
}

enum Found {
    Nothing,
    /// It has the signature. This is its line for a manifest.
    Signed(String),
    Foreign,
}

pub fn write(folder: &Path, site: &[File]) -> Result<()> {
    let manifest = folder.join(MANIFEST);
    let old = match look_at(folder, MANIFEST)? {
        Found::Nothing => String::new(),
        Found::Signed(_) => String::from_utf8_lossy(&files::read(&manifest, LARGEST_FILE_MIB)?).into_owned(),
        Found::Foreign => return refuse(folder, &[MANIFEST]),
    };
    let old: Vec<&str> = old.lines().skip(1).collect();
    let listed: FxHashSet<&str> = old.iter().copied().collect();
    let new: Vec<String> = site.iter().map(|file| entry(&file.name, file.text.as_bytes())).collect();
    let (mut changed, mut foreign) = (Vec::new(), Vec::new());
    for (file, line) in site.iter().zip(&new) {
        match look_at(folder, &file.name)? {
            Found::Signed(found) if found == *line => {}
            Found::Signed(found) if listed.contains(found.as_str()) => changed.push(file),
            Found::Nothing => changed.push(file),
            _ => foreign.push(file.name.as_str()),
        }
    }
    if !foreign.is_empty() {
        return refuse(folder, &foreign);
    }
    let record =
        |lines: Vec<&str>| files::replace(&manifest, format!("# {SIGNATURE}\n{}\n", join(lines, "\n")).as_bytes());
    // With both generations listed, the next run can clear up after one that is cut short.
    record(distinct(old.iter().copied().chain(new.iter().map(String::as_str))))?;
    changed.par_iter().try_for_each(|file| files::replace(&folder.join(&file.name), file.text.as_bytes()))?;
    let current: FxHashSet<&str> = site.iter().map(|file| file.name.as_str()).collect();
    for line in old {
        let Some((_, name)) = line.split_once("  ") else { continue };
        if !name.contains('/')
            && !current.contains(name)
            && matches!(look_at(folder, name), Ok(Found::Signed(found)) if found == line)
        {
            let stale = folder.join(name);
            fs::remove_file(&stale).with_context(|| format!("cannot remove {}", files::shown(&stale)))?;
        }
    }
    record(new.iter().map(String::as_str).collect())
}

/// As `b3sum` writes it.
fn entry(name: &str, bytes: &[u8]) -> String {
    format!("{}  {name}", blake3::hash(bytes).to_hex())
}

/// A symbolic link is never followed: the book makes none.
fn look_at(folder: &Path, name: &str) -> Result<Found> {
    let path = folder.join(name);
    match fs::symlink_metadata(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Found::Nothing),
        Err(error) => Err(error).with_context(|| format!("cannot write {}", files::shown(&path))),
        Ok(metadata) if !metadata.is_file() => Ok(Found::Foreign),
        Ok(_) => {
            let bytes = files::read(&path, LARGEST_FILE_MIB)?;
            let start = &bytes[..bytes.len().min(SIGNATURE_WITHIN)];
            let is_signed = memchr::memmem::find(start, SIGNATURE.as_bytes()).is_some();
            Ok(if is_signed { Found::Signed(entry(name, &bytes)) } else { Found::Foreign })
        }
    }
}

fn refuse(folder: &Path, names: &[&str]) -> Result<()> {
    bail!(
        "will not overwrite what varplace did not make, or what was edited since: {}; \
         move that away, or choose another folder with --out",
        join(names.iter().map(|name| files::shown(folder.join(name))), ", ")
    )
}
