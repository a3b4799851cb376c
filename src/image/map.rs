//! GNU ld's link map: the memory regions, and which file each run of bytes came from.

use std::fmt;
use std::ops::Range;

use crate::model::{Name, Region, Section};

#[derive(Debug, Default)]
pub struct LinkMap {
    pub regions: Vec<Region>,
    pub sections: Vec<OutputSection>,
}

#[derive(Debug)]
pub struct OutputSection {
    pub name: Name,
    /// `None` for one that the script names and that stayed empty.
    pub addresses: Option<Range<u64>>,
    pub inputs: Vec<InputSection>,
    /// The script's patterns, each with the number of `inputs` before it.
    pub patterns: Vec<(usize, Name)>,
}

#[derive(Debug)]
pub struct InputSection {
    pub name: Name,
    pub addresses: Range<u64>,
    pub file: Name,
}

/// Why a map cannot be used.
#[derive(Debug, PartialEq)]
pub enum MapError {
    OfLld,
    NoRegions,
    UnreadableRegion(String),
    Truncated,
    /// This section of the image is not where the map has it.
    OfAnotherBuild(Name),
}

impl std::error::Error for MapError {}

impl fmt::Display for MapError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OfLld => f.write_str(
                "it is a map of lld, which lists no memory regions; give each [region.NAME] an origin and a length in varplace.toml",
            ),
            Self::NoRegions => f.write_str("it is not a map of GNU ld, or it is truncated: it has no table of memory regions"),
            Self::UnreadableRegion(line) => write!(f, "cannot read the memory region in `{line}`"),
            Self::Truncated => f.write_str("it is truncated: its OUTPUT line is missing"),
            Self::OfAnotherBuild(section) => write!(f, "it is the map of another build: the image's {section} is not where the map has it"),
        }
    }
}

impl InputSection {
    pub fn is_padding(&self) -> bool {
        self.name == "*fill*"
    }
}

impl LinkMap {
    /// Headings are translated in other locales, so this goes by the shape of each line.
    pub fn parse(text: &str) -> Result<Self, MapError> {
        let lines: Vec<&str> = text.lines().collect();
        let Some(last_region) = lines.iter().position(|line| line.starts_with("*default*")) else {
            let is_lld = lines.first().is_some_and(|header| header.contains("VMA") && header.contains("Align"));
            return Err(if is_lld { MapError::OfLld } else { MapError::NoRegions });
        };
        let mut map = Self::default();
        for line in lines[..last_region].iter().rev().take_while(|line| line.contains(" 0x")) {
            map.regions.push(region(line).ok_or_else(|| MapError::UnreadableRegion(line.to_string()))?);
        }
        map.regions.reverse();
        let mut ended = false;
        for (index, line) in lines.iter().enumerate().skip(last_region + 1) {
            ended |= line.starts_with("OUTPUT(");
            let mut words = line.split_whitespace();
            let Some(name) = words.next().filter(|_| !line.starts_with("  ")) else { continue };
            // A long name pushes the numbers onto the next line.
            let stands_alone = words.clone().next().is_none();
            if stands_alone {
                words = lines.get(index + 1).filter(|next| next.starts_with("  ")).unwrap_or(&"").split_whitespace();
            }
            let addresses = words.next().and_then(number).zip(words.next().and_then(number));
            let addresses = addresses.map(|(start, size)| start..start.saturating_add(size));
            match (line.starts_with(' '), addresses, map.sections.last_mut()) {
                (false, addresses, _) if stands_alone || addresses.is_some() => {
                    map.sections.push(OutputSection {
                        name: name.into(),
                        addresses,
                        inputs: Vec::new(),
                        patterns: Vec::new(),
                    });
                }
                (true, Some(addresses), Some(section)) => {
                    section.inputs.push(InputSection {
                        name: name.into(),
                        addresses,
                        file: crate::support::words::join(words, " ").into(),
                    });
                }
                (true, None, Some(section)) if line.ends_with(')') => {
                    section.patterns.push((section.inputs.len(), line.trim().into()));
                }
                _ => {}
            }
        }
        if ended { Ok(map) } else { Err(MapError::Truncated) }
    }

    pub fn section(&self, section: &Section) -> Option<&OutputSection> {
        self.sections
            .iter()
            .find(|mapped| mapped.name == section.name && mapped.addresses.as_ref() == Some(&section.addresses))
    }

    /// A map of another build would give wrong regions.
    pub fn check_describes(&self, sections: &[Section]) -> Result<(), MapError> {
        match sections.iter().find(|section| section.size() > 0 && self.section(section).is_none()) {
            Some(section) => Err(MapError::OfAnotherBuild(section.name.clone())),
            None => Ok(()),
        }
    }
}

fn number(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

/// `RAM  0x20000000  0x00040000  xrw !i`. Some versions of ld leave out the space before `!`.
fn region(line: &str) -> Option<Region> {
    let mut words = line.split_whitespace();
    let (name, origin, length) = (words.next()?, number(words.next()?)?, number(words.next()?)?);
    let attributes: String = words.collect();
    let (has, lacks) = attributes.split_once('!').unwrap_or((&attributes, ""));
    let is_stated = !has.is_empty() || lacks.contains('w');
    Some(Region {
        name: name.into(),
        addresses: origin..origin.saturating_add(length),
        is_writable: is_stated.then(|| has.contains('w')),
        budget: None,
    })
}
