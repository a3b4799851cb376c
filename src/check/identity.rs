//! `same as`: whether two things start at one address, or a pointer points into an object.

use std::ops::Range;

use super::evidence::{Evidence, Memory, Thing};
use crate::claim::{Referent, Term};
use crate::model::{Duration, SectionId};

/// Whether two things start at one address. The error says why that cannot be told.
pub fn start_together(one: &Memory, other: &Memory) -> Result<Inside, &'static str> {
    let start = |memory: &Memory| memory.offsets.as_ref().map_or(0, |offsets| *offsets.start());
    let is_same = match (extent(one), extent(other)) {
        (Some((section, these)), Some((other_section, those))) => {
            these.start == those.start && section == other_section
        }
        _ if is_one_object(one, other) => start(one) == start(other),
        (None, None) => return Err("automatic variables have no fixed address, and may share a slot"),
        _ => false,
    };
    Ok(if is_same { Inside::Always } else { Inside::Never })
}

/// Whether a `same as` could be true, where one of the two has no memory in this build.
pub fn could_hold(term: &Term, referent: Referent, one: &Memory, other: &Memory, evidence: &Evidence) -> bool {
    let compare = if referent == Referent::Pointee { points_into } else { start_together };
    let wanted = if term.is_negated() { Inside::Never } else { Inside::Always };
    // Which variable it is, or is pointed at, does not depend on the optimiser.
    if is_one_object(one, other) || referent == Referent::Pointee && one.object.is_some() && other.object.is_some() {
        return compare(one, other).ok().is_none_or(|inside| inside == wanted);
    }
    let mut elsewhere = Vec::new();
    for sibling in evidence.siblings() {
        let Some(Thing::Memory(other)) = term.other().map(|name| sibling.other(name)) else { continue };
        for thing in sibling.things(referent) {
            match thing {
                Thing::Memory(one) if !one.storage.is_gone() && !other.storage.is_gone() => {
                    elsewhere.extend(compare(&one, &other))
                }
                _ => {}
            }
        }
    }
    // The optimiser may merge two equal constants, or two literals, that O0 keeps apart.
    let is_static = |memory: &Memory| memory.duration == Some(Duration::Static) && !memory.ty.is_volatile;
    let may_merge = is_static(one) && is_static(other) && one.ty.size == other.ty.size;
    elsewhere.contains(&wanted)
        || if term.is_negated() {
            elsewhere.is_empty()
        } else {
            may_merge || elsewhere.is_empty() && one.duration == other.duration
        }
}

/// Whether a pointer was at or inside `other` at its visits.
pub fn points_into(pointee: &Memory, other: &Memory) -> Result<Inside, &'static str> {
    let is_member = other.offsets.is_some() && other.name.is_none();
    if is_one_object(pointee, other) && is_member {
        let start = other.offsets.as_ref().map_or(0, |offsets| *offsets.start());
        let size = other.ty.size.or(other.storage.size).ok_or("the member's size is not known")?;
        let offsets = pointee.offsets.as_ref().ok_or("it points into that variable, but the offset is not known")?;
        return Inside::of(*offsets.start(), *offsets.end(), &(start..start.saturating_add(size.max(1))));
    } else if is_one_object(pointee, other) {
        return Ok(Inside::Always);
    }
    // Two objects still share memory where they were merged, or where one literal is the tail of another.
    let (Some((section, these)), Some((other_section, those))) = (extent(pointee), extent(other)) else {
        let may_be_it = pointee.object.is_none()
            && pointee.duration == Some(Duration::Automatic)
            && other.duration == Some(Duration::Automatic);
        return if may_be_it {
            Err("it points at stack memory that the build gives no name")
        } else {
            Ok(Inside::Never)
        };
    };
    let those = those.start..those.end.max(those.start + 1);
    match &pointee.offsets {
        _ if section != other_section || these.end <= those.start && !these.is_empty() || those.end <= these.start => {
            Ok(Inside::Never)
        }
        _ if those.start <= these.start && these.end <= those.end => Ok(Inside::Always),
        Some(offsets) => Inside::of(these.start + offsets.start(), these.start + offsets.end(), &those),
        None => Err("the two overlap only in part, and the offset at which it points is not known"),
    }
}

/// At how many of its visits a pointer was inside something.
#[derive(Clone, Copy, PartialEq)]
pub enum Inside {
    Always,
    Sometimes,
    Never,
}

impl Inside {
    /// The pointer really had the `lowest` and the `highest` value.
    fn of(lowest: u64, highest: u64, range: &Range<u64>) -> Result<Self, &'static str> {
        match (range.contains(&lowest), range.contains(&highest)) {
            (true, true) => Ok(Self::Always),
            (false, false) if highest < range.start || lowest >= range.end => Ok(Self::Never),
            (false, false) => Err("it pointed both below and above that, and the values between were not recorded"),
            _ => Ok(Self::Sometimes),
        }
    }
}

fn is_one_object(one: &Memory, other: &Memory) -> bool {
    one.object.zip(other.object).is_some_and(|(one, other)| std::ptr::eq(one, other))
}

fn extent<'a>(memory: &'a Memory) -> Option<(SectionId, &'a Range<u64>)> {
    memory.storage.extent.as_ref().map(|(section, addresses)| (*section, addresses))
}
