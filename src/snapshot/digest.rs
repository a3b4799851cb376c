//! Which code a snapshot was taken of. That tells an edit, which all compilers follow, from one that disagrees.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::claim::Referent;
use crate::config::{Config, flags};
use crate::model::Name;
use crate::observe::Example;
use crate::support::files;
use crate::support::groups::group_by;
use crate::support::words::join;
use crate::syntax::Source;

/// For each target, the digest of the code when a blessed compiler last wrote it. Format 1 has none.
#[derive(Default)]
pub struct Digests(pub BTreeMap<Name, String>);

/// Of all that the user can edit and that can change a row, so not of layout, nor of what comments say.
/// It must not depend on the compiler, so headers count whether or not their `#if` was taken.
pub fn of(config: &Config, example: &Example) -> String {
    let mut hasher = blake3::Hasher::new();
    let root = config.root.to_string_lossy();
    let mut add = |text: &str| {
        for word in text.split_whitespace() {
            hasher.update(word.replace(&*root, "").as_bytes()).update(b" ");
        }
    };
    let others = other_sources(example);
    for source in std::iter::once(example.source()).chain(&others) {
        let mut start = 0;
        for comment in &source.comments {
            add(&String::from_utf8_lossy(&source.code.text[start..comment.span.start]));
            start = comment.span.end;
        }
        add(&String::from_utf8_lossy(&source.code.text[start..]));
    }
    // Functions, strings and pointees have a row only while they have a claim.
    for about in [None, Some(Referent::Pointee), Some(Referent::String)] {
        add(&format!("{:?}", example.file.claimed_statements(about).collect::<Vec<_>>()));
    }
    let targets = config.known_targets.iter().filter(|target| config.targets.contains(&target.name));
    let flags: Vec<String> = targets.flat_map(|target| &target.flags).chain(example.all_flags()).cloned().collect();
    flags.iter().for_each(|flag| add(flag));
    for script in flags::linker_scripts(&flags) {
        add(&String::from_utf8_lossy(&fs::read(script).unwrap_or_default()));
    }
    hasher.finalize().to_hex()[..8].into()
}

/// The linked C files, and the headers that an `#include "..."` finds beside its own file.
fn other_sources(example: &Example) -> Vec<Source> {
    let included = |source: &Source| -> Vec<PathBuf> {
        source.quoted_includes.iter().flatten().map(|name| source.path.with_file_name("").join(name)).collect()
    };
    let mut pending = [example.with.clone(), included(example.source())].concat();
    let (mut sources, mut seen) = (Vec::new(), FxHashSet::from_iter([example.source().key.clone()]));
    while let Some(path) = pending.pop() {
        if seen.insert(files::key(&path))
            && let Ok(source) = Source::read(&path, encoding_rs::UTF_8)
        {
            pending.extend(included(&source));
            sources.push(source);
        }
    }
    sources
}

impl Digests {
    /// Reads `code 1a2b3c4d on m64 m32, 5e6f7a8b on arm-none-eabi`.
    pub fn parse(description: &str) -> Self {
        let groups = description
            .strip_prefix("code ")
            .unwrap_or_default()
            .split(", ")
            .filter_map(|group| group.split_once(" on "));
        Self(
            groups
                .flat_map(|(digest, targets)| targets.split(' ').map(move |target| (target.into(), digest.into())))
                .collect(),
        )
    }
}

impl fmt::Display for Digests {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let groups = group_by(self.0.iter().map(|(target, digest)| (digest, target)));
        write!(
            f,
            "code {}",
            join(groups.iter().map(|(digest, targets)| format!("{digest} on {}", join(targets, " "))), ", ")
        )
    }
}
