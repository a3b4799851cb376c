//! A program's bytes by column, section and part, or its growth over another program.

use crate::model::{Column, Name, Observation, PartKind, Section};
use crate::support::groups::group_by;

/// Sizes are signed, so that one type serves for a program and for a difference.
#[derive(Default)]
pub struct Sizes {
    pub sections: Vec<SectionSize>,
}

pub struct SectionSize {
    pub name: Name,
    pub column: Column,
    pub size: i128,
    /// The bytes that the file holds of it.
    pub stored: i128,
    pub parts: Vec<PartSize>,
}

#[derive(serde::Serialize)]
pub struct PartSize {
    pub kind: PartKind,
    pub name: Name,
    pub size: i128,
}

impl Sizes {
    pub fn of(observation: &Observation) -> Self {
        let parts = observation.account.iter().flat_map(|account| &account.parts);
        let section = |(section, parts): (&Section, &Vec<crate::model::Part>)| SectionSize {
            name: section.name.clone(),
            column: section.column(),
            size: section.size().into(),
            stored: section.load.map_or(0, |_| section.size().into()),
            parts: parts
                .iter()
                .map(|part| PartSize { kind: part.kind, name: part.name.clone(), size: part.size.into() })
                .collect(),
        };
        Self { sections: observation.layout.sections.iter().zip(parts).map(section).collect() }
    }

    /// Only the sections and parts that differ.
    pub fn growth_over(&self, base: &Sizes) -> Self {
        let signed =
            self.sections.iter().map(|section| (section, 1)).chain(base.sections.iter().map(|section| (section, -1)));
        let difference = |(name, both): (&Name, Vec<(&SectionSize, i128)>)| {
            let parts = both.iter().flat_map(|&(section, sign)| {
                section.parts.iter().map(move |part| ((part.kind, &part.name), part.size * sign))
            });
            let parts = group_by(parts).into_iter().map(|((kind, name), sizes)| PartSize {
                kind,
                name: name.clone(),
                size: sizes.iter().sum(),
            });
            SectionSize {
                name: name.clone(),
                column: both[0].0.column,
                size: both.iter().map(|(section, sign)| section.size * sign).sum(),
                stored: both.iter().map(|(section, sign)| section.stored * sign).sum(),
                parts: parts.filter(|part| part.size != 0).collect(),
            }
        };
        let sections = group_by(signed.map(|pair| (&pair.0.name, pair))).into_iter().map(difference);
        Self { sections: sections.filter(|section| !section.parts.is_empty()).collect() }
    }

    pub fn in_column(&self, column: Column) -> impl Iterator<Item = &SectionSize> {
        self.sections.iter().filter(move |section| section.column == column)
    }

    pub fn total(&self, column: Column) -> i128 {
        self.in_column(column).map(|section| section.size).sum()
    }

    pub fn of_kind(&self, column: Column, kind: PartKind) -> i128 {
        self.in_column(column)
            .flat_map(|section| &section.parts)
            .filter(|part| part.kind == kind)
            .map(|part| part.size)
            .sum()
    }

    pub fn file_bytes(&self) -> i128 {
        self.sections.iter().map(|section| section.stored).sum()
    }

    pub fn memory_bytes(&self) -> i128 {
        self.sections.iter().map(|section| section.size).sum()
    }
}
