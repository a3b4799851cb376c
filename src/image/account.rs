//! Splits each section into parts that add up to the byte.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::map::InputSection;
use super::{Image, LinkMap, Provenance, StoredString};
use crate::model::{Account, Kind, Name, Object, Part, PartKind, Section, SectionId};
use crate::support::files::base_name;
use crate::support::groups::group_by;

const LINKER_TABLES: [&str; 17] = [
    ".interp",
    ".note",
    ".hash",
    ".gnu.",
    ".dyn",
    ".rel.",
    ".rela.",
    ".relr.",
    ".plt",
    ".iplt",
    ".got",
    ".igot",
    ".eh_frame",
    ".ARM.ex",
    ".sframe",
    ".glue_",
    ".relro_padding",
];

/// The parts of one section. Whatever is painted first keeps its bytes.
struct Canvas {
    addresses: Range<u64>,
    painted: BTreeMap<u64, Part>,
}

impl Canvas {
    fn gaps(&self, within: &Range<u64>) -> Vec<Range<u64>> {
        let (start, mut end) = (within.start.max(self.addresses.start), within.end.min(self.addresses.end));
        let mut gaps = Vec::new();
        // Backwards, so that one search finds all the parts in the way.
        for (&at, part) in self.painted.range(..end).rev().take_while(|&(at, part)| at + part.size > start) {
            gaps.extend(Some(at + part.size..end).filter(|gap| !gap.is_empty()));
            end = at;
        }
        gaps.extend(Some(start..end).filter(|gap| !gap.is_empty()));
        gaps.reverse();
        gaps
    }

    fn paint(&mut self, addresses: &Range<u64>, kind: PartKind, name: impl Into<Name>) {
        let name = name.into();
        for gap in self.gaps(addresses) {
            self.painted.insert(gap.start, Part { kind, name: name.clone(), size: gap.end - gap.start });
        }
    }
}

impl Image<'_> {
    /// `is_users` tells the user's object files from libraries, by their names in the map.
    pub fn account(
        &self,
        objects: &[Object],
        strings: &[StoredString],
        map: Option<&LinkMap>,
        is_users: impl Fn(&str) -> bool + Sync,
    ) -> Account {
        let canvas = |section: &Section| Canvas { addresses: section.addresses.clone(), painted: BTreeMap::new() };
        let mut canvases: Vec<Canvas> = self.sections.iter().map(canvas).collect();
        let by_file = objects.chunk_by(|left, right| left.file == right.file);
        let marked = by_file.flat_map(|own| own.iter().zip(std::iter::repeat(is_in_users_file(&own[0]))));
        for (object, _) in marked.clone().filter(|&(object, is_users)| is_users || object.kind == Kind::Anonymous) {
            let Some((section, addresses)) = &object.storage.extent else { continue };
            // The pieces of a split object have other things between them; their symbols name them below.
            if object.storage.size == Some(addresses.end - addresses.start) {
                match object.kind {
                    Kind::String => canvases[section.index()].paint(addresses, PartKind::String, object.name.clone()),
                    _ => canvases[section.index()].paint(addresses, PartKind::Object, object.label()),
                }
            }
        }
        for string in strings {
            let (length, kind, name) =
                match std::ffi::CStr::from_bytes_until_nul(&string.bytes).map(|text| text.to_str()) {
                    Ok(Ok(text)) if !text.is_empty() && string.is(text.as_bytes()) => {
                        (text.len() + 1, PartKind::String, format!("{text:?}"))
                    }
                    _ => (string.bytes.len(), PartKind::Object, "(constants)".into()),
                };
            if let Some((section, addresses)) = string.first(length).extent {
                canvases[section.index()].paint(&addresses, kind, name);
            }
        }
        let users: LazyCell<FxHashSet<&str>, _> =
            LazyCell::new(|| marked.filter(|(_, is_users)| *is_users).map(|(own, _)| own.name.as_str()).collect());
        let are_tables: Vec<bool> = self.sections.iter().map(|section| is_linker_table(&section.name)).collect();
        for symbol in self.symbols.all.iter().filter(|symbol| symbol.size > 0) {
            let kind = match are_tables[symbol.section.index()] {
                true => continue,
                false if symbol.name.contains('.') && users.contains(super::base_of(symbol.name)) => PartKind::Object,
                false => PartKind::Library,
            };
            let name = symbol.name.split('@').next().unwrap_or(symbol.name);
            canvases[symbol.section.index()].paint(
                &(symbol.address..symbol.address.saturating_add(symbol.size)),
                kind,
                name,
            );
        }
        let parts = canvases.into_par_iter().enumerate().map(|(index, mut canvas)| {
            let index = SectionId::new(index);
            let inputs = map.and_then(|map| map.section(&self.sections[index])).map(|section| &section.inputs[..]);
            self.fill_gaps(index, &mut canvas, inputs, &is_users);
            let merged = group_by(canvas.painted.into_values().map(|part| ((part.kind, part.name), part.size)));
            merged.into_iter().map(|((kind, name), sizes)| Part { kind, name, size: sizes.iter().sum() }).collect()
        });
        Account { parts: parts.collect() }
    }

    fn fill_gaps(
        &self,
        index: SectionId,
        canvas: &mut Canvas,
        inputs: Option<&[InputSection]>,
        is_users: impl Fn(&str) -> bool,
    ) {
        let section = &self.sections[index];
        if is_linker_table(&section.name) {
            return canvas.paint(&section.addresses, PartKind::Linker, section.name.clone());
        }
        let bytes = |gap: &Range<u64>| self.bytes_from(index, gap.start).iter().take((gap.end - gap.start) as usize);
        // Alignment leaves zeros, or in code a few no-ops, up to a boundary wider than the gap.
        let is_padding = |gap: &Range<u64>| {
            let (length, is_blank) = (gap.end - gap.start, bytes(gap).all(|&byte| byte == 0));
            let alignment = 1u64 << (gap.end | 1 << 16).trailing_zeros();
            length < alignment && (is_blank || section.is_code && length < 16)
        };
        // A merged section is listed with the size that it had before, so a later input overrules it.
        for input in inputs.into_iter().flatten().rev().filter(|input| !input.is_padding()) {
            for gap in canvas.gaps(&input.addresses) {
                let is_own = is_users(&input.file);
                let follows_part = gap.start > input.addresses.start;
                let (kind, name) = match &input.name {
                    _ if input.file.is_empty() || input.file.starts_with("linker stubs") => {
                        (PartKind::Linker, "(linker-made)")
                    }
                    _ if is_padding(&gap) && (follows_part || is_own) => (PartKind::Padding, "padding"),
                    name if is_linker_table(name) => (PartKind::Linker, name.as_str()),
                    name if is_own && name.contains(".str") => (PartKind::String, "(string literals)"),
                    _ if is_own => (PartKind::Object, "(constants)"),
                    _ => (PartKind::Library, base_name(&input.file)),
                };
                canvas.paint(&gap, kind, name);
            }
        }
        for gap in canvas.gaps(&section.addresses) {
            let is_text = || bytes(&gap).all(|byte| byte.is_ascii_graphic() || b" \t\r\n\0\x1b".contains(byte));
            let (kind, name) = match inputs {
                _ if is_padding(&gap) && !canvas.painted.is_empty() => (PartKind::Padding, "padding"),
                Some(_) => (PartKind::Linker, "(reserved by the linker script)"),
                None if bytes(&gap).all(|&byte| byte == 0) => (PartKind::Linker, "(reserved)"),
                None if is_text() => (PartKind::String, "(string literals)"),
                None => (PartKind::Library, "(no symbol)"),
            };
            canvas.paint(&gap, kind, name);
        }
    }
}

fn is_in_users_file(object: &Object) -> bool {
    object.file.as_ref().is_some_and(|file| Provenance::of_source(file) != Provenance::Library)
}

fn is_linker_table(section: &str) -> bool {
    LINKER_TABLES.iter().any(|prefix| section.starts_with(prefix))
}
