//! Which code a snapshot was taken of. That tells an edit, which all compilers follow, from one that disagrees.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;

use crate::config::{Config, flags};
use crate::model::Name;
use crate::observe::{Example, Survey};
use crate::support::groups::group_by;
use crate::support::words::join;

/// For each target, the digest of the code when all of its cells were last blessed. Format 1 has none.
#[derive(Default)]
pub struct Digests(pub BTreeMap<Name, String>);

/// Of all that the user can edit and that can move an object, so not of comments or layout.
pub fn of(config: &Config, example: &Example, survey: &Survey) -> String {
    let mut hasher = blake3::Hasher::new();
    let root = config.root.to_string_lossy();
    let mut add = |text: &str| {
        for word in text.split_whitespace() {
            hasher.update(word.replace(&*root, "").as_bytes()).update(b" ");
        }
    };
    for file in &survey.files {
        let (source, mut start) = (&file.source, 0);
        for comment in &source.comments {
            add(&String::from_utf8_lossy(&source.code.text[start..comment.span.start]));
            start = comment.span.end;
        }
        add(&String::from_utf8_lossy(&source.code.text[start..]));
    }
    let targets = config.known_targets.iter().filter(|target| config.targets.contains(&target.name));
    let flags: Vec<String> = targets.flat_map(|target| &target.flags).chain(example.all_flags()).cloned().collect();
    flags.iter().for_each(|flag| add(flag));
    for script in flags::linker_scripts(&flags) {
        add(&String::from_utf8_lossy(&fs::read(script).unwrap_or_default()));
    }
    hasher.finalize().to_hex()[..8].into()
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
