//! Checks of a memory layout that need no annotation.

use super::{Basis, Checked, Finding, Outcome, Verdict};
use crate::claim::Aspect;
use crate::model::{Initializer, Kind, Layout, Name, Object, Observation, Problem, Section, Startup, covers};
use crate::support::groups::group_by;
use crate::support::words::count;

/// Further from the code than any one memory of a microcontroller reaches.
const ANOTHER_MEMORY: u64 = 16 << 20;

pub fn check_budgets(observations: &[Observation], file: Option<&Name>, checked: &mut Checked) {
    let regions = observations
        .iter()
        .flat_map(|observation| observation.layout.regions.iter().map(move |region| (observation, region)));
    let outcomes = regions.filter_map(|(observation, region)| {
        let (budget, used) = (region.budget?, observation.layout.used_in(region));
        let (verdict, reason) = match observation.layout.rival_of(region) {
            _ if used <= budget => (Verdict::Held, None),
            Some(rival) => {
                let why = format!(
                    "{} starts at the same address, and the map does not say which of the two the script put {} in",
                    rival.name,
                    count(used, "byte")
                );
                (Verdict::Unknown, Some(why))
            }
            None => {
                let why = format!("it is {} over; `varplace size` shows what fills it", count(used - budget, "byte"));
                (Verdict::Failed, Some(why))
            }
        };
        let claimed = format!("at most {}", count(budget, "byte"));
        let found = if verdict == Verdict::Unknown { "unknown".into() } else { count(used, "byte") };
        let outcome = Outcome::new(observation.cell.clone(), claimed, found, verdict, reason.map(Name::from));
        Some((&region.name, outcome))
    });
    for (name, outcomes) in group_by(outcomes) {
        let basis = Basis::Configuration(format!("the budget of [region.{name}]").into());
        checked.claims += 1;
        checked
            .findings
            .push(Finding { file: file.cloned(), ..Finding::new(name.clone(), Aspect::Budget, basis, outcomes) });
    }
}

pub fn warnings(observation: &Observation) -> Vec<Problem> {
    unacknowledged_warnings(observation, &[])
}

/// A claim that something is `untouched` says that this is meant.
pub fn unacknowledged_warnings(observation: &Observation, findings: &[Finding]) -> Vec<Problem> {
    let layout = &observation.layout;
    // Without a linker script of the user's, a debugger or an emulator loads the image.
    if layout.is_hosted || observation.cell.is_some() && layout.regions.is_empty() {
        return Vec::new();
    }
    let loaded_in_ram = layout.sections.iter().filter(|section| is_loaded_in_ram(section, layout)).map(|section| {
        let region = layout.region_at(&section.addresses).map(|region| format!(" in {}", region.name)).unwrap_or_default();
        let message = format!("{} has loadable bytes at a RAM address{region}: they are lost at power-off, and a .bin file grows to reach them", section.name);
        Problem::new(message).help("mark the section (NOLOAD), or load it with `AT> FLASH` and copy it at start-up")
    });
    let is_never_copied = |object: &&Object| {
        let is_relocated = layout.section_of(&object.storage).is_some_and(Section::is_relocated);
        object.kind != Kind::String && is_relocated && layout.startup(&object.storage) == Ok(Startup::Untouched)
    };
    let is_acknowledged = |object: &&Object| {
        let mut about_it = findings.iter().filter(|finding| {
            (&finding.file, &finding.function, &finding.subject) == (&object.file, &object.function, &object.name)
        });
        about_it.any(|finding| finding.aspect == Aspect::Startup && finding.worst() == Verdict::Held)
    };
    let never_copied = observation.objects.iter().filter(is_never_copied).filter(|object| !is_acknowledged(object)).map(|object| {
        let message = format!("`{}` is in {}, outside every range that start-up code is known to copy, so it never gets its initial value", object.label(), object.storage.place());
        let help = "check the section's spelling against the linker script; if code of your own copies it, name its bounds under [startup] in varplace.toml";
        Problem { file: object.file.clone(), line: Some(object.line).filter(|&line| line > 0), ..Problem::new(message).help(help) }
    });
    let lost = observation.objects.iter().filter(|object| loses_initial_value(object, observation)).map(|object| {
        let value = match object.written.initializer {
            Initializer::Integer(value) => format!(" of {value}"),
            _ => String::new(),
        };
        let message = format!(
            "`{}` loses its initial value{value}: the image holds no bytes for {}",
            object.label(),
            object.storage.place()
        );
        let help =
            "drop the initialiser, or load the section with `AT> FLASH` in place of (NOLOAD) and copy it at start-up";
        Problem { file: object.file.clone(), line: Some(object.line), ..Problem::new(message).help(help) }
    });
    loaded_in_ram.chain(never_copied).chain(lost).collect()
}

fn loses_initial_value(object: &Object, observation: &Observation) -> bool {
    let (written, Some(section)) = (object.written, observation.layout.section_of(&object.storage)) else {
        return false;
    };
    // The optimiser moves a variable whose value is never read to `.bss`, unless it has a section of its own.
    matches!(written.initializer, Initializer::Integer(1..) | Initializer::NonZero)
        && section.load.is_none()
        && (written.names_section || !section.name.contains("bss"))
        && !written.is_weak
        && object.file.as_ref().is_none_or(|file| observation.staleness(file).is_none())
}

/// An image that is loaded wholly into RAM, by a debugger or a boot loader, is in order.
fn is_loaded_in_ram(section: &Section, layout: &Layout) -> bool {
    let stored = || layout.sections.iter().filter(|section| section.size() > 0 && section.load.is_some());
    let Some(code) = stored().filter(|section| section.is_code).max_by_key(|section| section.size()) else {
        return false;
    };
    let code_stored = code.load_of(&code.addresses).unwrap_or_default();
    let flash = layout.region_at(&code_stored);
    let boots_from_flash =
        flash.is_some_and(|flash| flash.is_writable == Some(false)) || stored().any(Section::is_relocated);
    let is_ram = match (layout.region_at(&section.addresses), flash) {
        (Some(region), Some(flash)) if region == flash => false,
        (Some(region), _) => {
            let holds_variables = |other: &Section| {
                (other.load.is_none() || other.is_relocated())
                    && other.size() > 0
                    && region.addresses.contains(&other.addresses.start)
            };
            region.is_writable != Some(false) && (section.is_writable || layout.sections.iter().any(holds_variables))
        }
        (None, _) => section.is_writable && section.addresses.start.abs_diff(code_stored.start) > ANOTHER_MEMORY,
    };
    section.size() > 0
        && section.load == Some(section.addresses.start)
        && !section.is_thread_local
        && !layout.copied.iter().any(|range| covers(range, &section.addresses))
        && boots_from_flash
        && is_ram
}
