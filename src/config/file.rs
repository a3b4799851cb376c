//! The syntax of varplace.toml.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::image::Boundaries;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    pub corpus: Vec<PathBuf>,
    pub snapshots: Option<PathBuf>,
    pub targets: Option<Vec<String>>,
    pub levels: Option<Vec<String>>,
    pub target: BTreeMap<String, TargetTable>,
    pub region: BTreeMap<String, RegionTable>,
    pub rule: Vec<RuleTable>,
    pub startup: Boundaries,
    pub calls: super::Calls,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TargetTable {
    pub cc: Option<String>,
    pub flags: Vec<String>,
    pub linker_script: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RegionTable {
    pub origin: Option<Bytes>,
    pub length: Option<Bytes>,
    pub budget: Option<Bytes>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleTable {
    pub name: String,
    pub file: Option<String>,
    pub kind: Option<RuleKind>,
    pub claim: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleKind {
    Variable,
    Function,
    Any,
}

/// A number, or text as a linker script spells one: `64K`, `0x2000`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Bytes(pub u64);

impl TryFrom<toml::Value> for Bytes {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let from_text = |text: &str| {
            let (digits, shift) = match text.char_indices().next_back()? {
                (at, 'K' | 'k') => (&text[..at], 10),
                (at, 'M' | 'm') => (&text[..at], 20),
                (at, 'G' | 'g') => (&text[..at], 30),
                _ => (text, 0),
            };
            crate::syntax::integer(digits.trim())?.checked_mul(1 << shift)
        };
        let bytes = match value {
            toml::Value::Integer(number) => number.try_into().ok(),
            toml::Value::String(text) => from_text(text.trim()),
            _ => None,
        };
        bytes.map(Self).ok_or("expected a number of bytes, such as 65536, 0x10000 or \"64K\"")
    }
}
