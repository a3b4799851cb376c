//! The memory map's bands, from the top down, and their colours.

use crate::model::{Layout, Place, Section, overlaps};
use crate::support::groups::distinct;

use super::scene::{Item, Scene};

/// Shown even when they hold nothing of the example's, as landmarks.
const LANDMARKS: [&str; 4] = [".text", ".rodata", ".data", ".bss"];

/// The heading over the stack, mappings and the heap. Their order is not measured, only that within each.
const RUN_TIME: &str = "Set aside at run time; in each, high addresses first";

pub struct Band {
    pub place: Place,
    /// Bands with equal headings stand under one.
    pub heading: String,
    pub notes: Vec<String>,
    pub tone: &'static str,
    /// It is for the arrows of which only the place is known. Any row of the place's own band would suggest an order.
    pub is_vague: bool,
}

impl Band {
    pub fn holds(&self, item: &Item) -> bool {
        let place = item.place;
        match self.place {
            // Nothing in a mapping is told apart, so its band has no order.
            Place::Mapping => *place == Place::Mapping,
            _ if self.is_vague != item.is_vague() => false,
            Place::Stack => place.uses_stack(),
            Place::Register => place.uses_register(),
            _ => self.place == *place,
        }
    }
}

/// The class that colours a place, which is given by its name.
pub fn tone(place: &str, layout: &Layout) -> &'static str {
    match layout.sections.iter().find(|section| section.name == place) {
        Some(section) if section.is_code && !section.is_writable => "code",
        Some(section) if section.is_read_only() && !section.is_thread_local => "constant",
        Some(section) if section.load.is_some() => "data",
        Some(_) => "zero",
        None => match place {
            "stack" | "stack+register" => "stack",
            "heap" | "mapping" => "heap",
            "register" => "register",
            _ => "nowhere",
        },
    }
}

/// `levels` are the scenes of the same target. They share their bands, so that only the objects move.
pub fn bands(scene: &Scene, levels: &[&Scene]) -> Vec<Band> {
    let layout = &scene.observation.layout;
    let items = || levels.iter().flat_map(|level| &level.items);
    let is_used = |place: &Place| items().any(|item| item.place == place);
    let fixed = |place: Place, heading: &str, note: &str| Band {
        tone: tone(place.as_str(), layout),
        place,
        heading: heading.into(),
        notes: vec![note.into()],
        is_vague: false,
    };
    let mut bands = vec![fixed(Place::Stack, RUN_TIME, "for one call")];
    bands.extend(is_used(&Place::Mapping).then(|| fixed(Place::Mapping, RUN_TIME, "libraries, mmap")));
    bands.push(fixed(Place::Heap, RUN_TIME, "until freed"));
    for (section, layout) in sections(scene, levels).into_iter().rev() {
        let place = Place::Section(section.name.clone());
        if LANDMARKS.contains(&section.name.as_str()) || is_used(&place) {
            let heading = match layout.region_at(&section.addresses) {
                Some(region) => format!("{} at {:#010x}, high addresses first", region.name, region.addresses.start),
                None if layout.regions.is_empty() => "The image, high addresses first".into(),
                None => "In no region".into(),
            };
            let (notes, tone) = (notes(section, layout), tone(&section.name, layout));
            bands.push(Band { place, heading, notes, tone, is_vague: false });
        }
    }
    for place in
        distinct(items().filter(|item| item.is_vague() && *item.place != Place::Mapping).map(|item| item.place))
    {
        bands.push(Band { is_vague: true, notes: Vec::new(), ..fixed(place.clone(), "Position not measured", "") });
    }
    bands.push(fixed(Place::Register, "No address", "in the CPU"));
    bands.push(fixed(Place::OptimizedOut, "No address", "no storage"));
    bands.extend(is_used(&Place::Unknown).then(|| fixed(Place::Unknown, "No address", "undecided")));
    bands
}

/// In address order. One that is empty at this level, and so was dropped, stands where another level has it.
fn sections<'a>(scene: &Scene<'a>, levels: &[&Scene<'a>]) -> Vec<(&'a Section, &'a Layout)> {
    let mut merged: Vec<(&Section, &Layout)> = Vec::new();
    for layout in [scene].into_iter().chain(levels.iter().copied()).map(|level| &level.observation.layout) {
        let mut sorted: Vec<&Section> = layout.sections.iter().collect();
        sorted.sort_by_key(|section| section.addresses.start);
        let mut next = 0;
        for section in sorted {
            match merged.iter().position(|(known, _)| known.name == section.name) {
                Some(position) => next = position + 1,
                None => {
                    merged.insert(next, (section, layout));
                    next += 1;
                }
            }
        }
    }
    merged
}

fn notes(section: &Section, layout: &Layout) -> Vec<String> {
    let nature = match tone(&section.name, layout) {
        _ if section.is_thread_local => "for each thread",
        "code" => "machine code",
        "constant" if section.is_relro => "set, then locked",
        "constant" => "read-only",
        "data" => "initial values",
        _ if layout.is_hosted || section.name == ".bss" => "starts as zero",
        _ => "not in the file",
    };
    let stored = section.load_of(&section.addresses).filter(|_| section.is_relocated());
    let source = stored.and_then(|addresses| layout.region_at(&addresses));
    let mut notes = vec![nature.into()];
    notes.extend(source.map(|region| format!("stored in {}", region.name)));
    // The bands of an overlay stand one above the other, though neither is higher.
    let is_overlaid = |other: &&Section| {
        other.name != section.name
            && [section, other].iter().all(|one| one.takes_addresses() && one.size() > 0)
            && overlaps(&other.addresses, &section.addresses)
    };
    if let Some(other) = layout.sections.iter().find(is_overlaid) {
        notes.extend(["same addresses as".into(), other.name.to_string()]);
    }
    notes
}
