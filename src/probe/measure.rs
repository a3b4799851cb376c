//! Peak stack, peak heap and the memory map, from a run of the unmodified object code.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::evidence::Record;
use super::runner::{NoRun, Run, Runner};
use super::runtime::Purpose;
use crate::image::{Image, Scope};
use crate::locate::objects_of;
use crate::model::{Area, Name, Object, Observation, Problem, Process, SectionId, overlaps};
use crate::support::files::base_name;
use crate::support::words::{count, join};
use crate::syntax::Annotated;
use crate::toolchain::Build;

impl Runner<'_> {
    pub fn measure(
        &self,
        build: &Build,
        objects: &[PathBuf],
        sources: &[Arc<Annotated>],
        units: &[PathBuf],
    ) -> Result<Process, Problem> {
        let (linked, run) = self.run_unmodified(build, objects, Purpose::Measure).map_err(|why| match why {
            NoRun::Unable(why) => Problem::new(format!("the program cannot be run: {why}")),
            NoRun::Broken(problem) => problem,
        })?;
        let image = Image::parse(&linked.bytes)?;
        let peaks = run.records.iter().find_map(|record| match *record {
            Record::Peaks { stack, own_heap, all_heap } => Some((stack, own_heap, all_heap)),
            _ => None,
        });
        let (Some((peak_stack, own_heap, all_heap)), Some(bias)) = (peaks, run.load_bias(&image)) else {
            return Err(Problem::new(format!(
                "the program cannot be measured: it {} without returning from `main` or calling `exit`",
                run.ending.describe()
            )));
        };
        let program = objects_of(&image, &Scope::Compiled(units, build.level), sources)?;
        let mut areas = areas(&run, &image, &linked.path.to_string_lossy());
        for area in &mut areas {
            area.contents = match area.name.as_str() {
                "stack" => labels(program.objects.iter().filter(|object| object.storage.place().uses_stack()))
                    .into_iter()
                    .collect(),
                "heap" if all_heap > 0 => {
                    vec![format!("{} requested by the program at the peak", count(own_heap, "byte")).into()]
                }
                _ => sections_in(&area.addresses, bias, &image, &program),
            };
        }
        Ok(Process { peak_stack, peak_heap: Some(own_heap), peak_heap_with_library: Some(all_heap), areas })
    }
}

fn labels<'a>(objects: impl Iterator<Item = &'a Object>) -> Option<Name> {
    Some(join(objects.map(Object::label), ", ")).filter(|list| !list.is_empty()).map(Name::from)
}

/// `.data: a, b` for each section that has the user's objects in an area.
fn sections_in(area: &Range<u64>, bias: u64, image: &Image, program: &Observation) -> Vec<Name> {
    let loaded = |addresses: &Range<u64>| addresses.start.wrapping_add(bias)..addresses.end.wrapping_add(bias);
    let line = |(index, section): (SectionId, &crate::model::Section)| {
        let is_here = |object: &&Object| {
            object
                .storage
                .extent
                .as_ref()
                .is_some_and(|(of, addresses)| *of == index && area.contains(&loaded(addresses).start))
        };
        let mut objects: Vec<&Object> = program.objects.iter().filter(is_here).collect();
        objects.sort_by_key(|object| object.storage.extent.as_ref().map(|(_, addresses)| addresses.start));
        match labels(objects.into_iter()) {
            Some(names) => Some(format!("{}: {names}", section.name).into()),
            None => ([".text", ".rodata", ".data", ".bss"].contains(&section.name.as_str())
                && overlaps(area, &loaded(&section.addresses)))
            .then(|| section.name.clone()),
        }
    };
    SectionId::all().zip(&image.sections).filter_map(line).collect()
}

fn areas(run: &Run, image: &Image, program_path: &str) -> Vec<Area> {
    let area = |addresses, permissions: &str, name: &str| Area {
        addresses,
        permissions: permissions.into(),
        name: name.into(),
        contents: Vec::new(),
    };
    let mut areas: Vec<Area> = Vec::new();
    // `start-end permissions offset device inode path`
    for line in run.maps.lines() {
        let mut fields = line.splitn(6, ' ');
        let address = |text: &str| u64::from_str_radix(text, 16).ok();
        let Some(addresses) = fields
            .next()
            .and_then(|range| range.split_once('-'))
            .and_then(|(start, end)| Some(address(start)?..address(end)?))
        else {
            continue;
        };
        let permissions = fields.next().and_then(|letters| letters.get(..3)).unwrap_or_default();
        let follows = areas.last().filter(|last| last.addresses.end == addresses.start).map(|last| last.name.clone());
        let name = match fields.nth(3).unwrap_or_default().trim() {
            path if path == program_path => "program",
            path if path.ends_with("/evidence") => continue,
            // The zeroed part of a file's last segment has no file behind it.
            "" => follows.as_deref().filter(|name| *name != "heap").unwrap_or("anonymous"),
            path => base_name(path).trim_matches(['[', ']']),
        };
        match areas.last_mut() {
            Some(last)
                if last.name == name && (name != "program" || last.permissions == permissions) && follows.is_some() =>
            {
                last.addresses.end = addresses.end;
                last.permissions = if last.permissions == permissions { permissions } else { "mixed" }.into();
            }
            _ => areas.push(area(addresses, permissions, name)),
        }
    }
    for record in &run.records {
        let Record::Areas { heap, stack } = record else { continue };
        // Painting has grown the mapping far beyond what the program used.
        if let Some(mapped) = areas.iter_mut().find(|area| area.name == "stack") {
            mapped.addresses.start = stack.start;
            continue;
        }
        let sections =
            image.sections.iter().filter(|section| section.size() > 0 && !section.name.starts_with(".varplace"));
        for section in sections {
            match areas.last_mut() {
                Some(last) if last.permissions == section.permissions => last.addresses.end = section.addresses.end,
                _ => areas.push(area(section.addresses.clone(), &section.permissions, "program")),
            }
        }
        areas.extend(
            [area(heap.clone(), "rw-", "heap"), area(stack.clone(), "rw-", "stack")]
                .into_iter()
                .filter(|area| !area.addresses.is_empty()),
        );
        areas.sort_by_key(|area| area.addresses.start);
    }
    areas
}
