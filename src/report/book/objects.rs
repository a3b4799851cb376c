//! The words that go with the map: what moved, and every object in every cell.

use maud::{Markup, html};

use super::bands::tone;
use super::listing::LineIds;
use super::scene::{Change, Item, Pointer, Scene};
use super::switch::Switch;
use crate::claim::describe_cells;
use crate::model::Startup;
use crate::support::groups::{distinct, group_by};
use crate::support::words::{count_of, join};

/// The rest of a long list of names is left to the table.
const MOST_NAMES: usize = 12;

fn place(item: &Item, scene: &Scene) -> Markup {
    html! { span class={ "place " (tone(item.place.as_str(), &scene.observation.layout)) } { (item.whereabouts()) } }
}

fn names(items: &[&Item]) -> Markup {
    html! {
        @for (number, item) in items.iter().take(MOST_NAMES).enumerate() {
            @if number > 0 { ", " }
            code { (item.name) }
        }
        @if items.len() > MOST_NAMES { " and " (count_of(items.len() - MOST_NAMES, "other")) }
    }
}

/// How a scene differs from the first, with objects that share their fate in one line.
pub fn changes(scene: &Scene, first: &Scene) -> Markup {
    let described = scene.items.iter().filter_map(|item| {
        let change = match scene.change_of(item, first) {
            Change::None => return None,
            Change::Moved(old) => html! {
                (place(old, first)) " → " (place(item, scene))
                @if !item.facts.why.is_empty() { small { (item.facts.why) } }
            },
            Change::Appeared => html! { "new in " (place(item, scene)) },
            Change::Regrouped => match item.shares_with {
                Some(lead) => html! { "shares its storage with " code { (scene.items[lead].name) } },
                None => html! { "has storage of its own" },
            },
            Change::Resized => {
                let old = &first.items[first.index_of(item)?];
                html! { (sizes([old])) " → " (sizes([item])) " bytes" }
            }
        };
        Some((change.into_string(), item))
    });
    let missing = first.missing_from(scene).map(|item| ("not in this build".to_owned(), item));
    let groups = group_by(described.chain(missing));
    let reordered = scene.reordered_since(first);
    html! {
        @if groups.is_empty() { p.quiet { "Every object has the same place and size." } }
        @else { ul { @for (change, items) in groups { li { (names(&items)) " " (maud::PreEscaped(change)) } } } }
        @if !reordered.is_empty() { p.quiet.order { "The order differs within: " (reordered.join(", ")) "." } }
    }
}

fn sizes<'a>(items: impl IntoIterator<Item = &'a Item<'a>>) -> String {
    let known = distinct(items.into_iter().filter_map(|item| item.facts.size));
    if known.is_empty() { "–".into() } else { join(known, " or ") }
}

/// What the map shows of a pointer, in words.
fn pointing(pointer: &Pointer, scene: &Scene) -> Vec<String> {
    let times = group_by(pointer.arrows.iter().map(|arrow| (arrow.line, &scene.items[arrow.to].name)));
    let arrows = times.into_iter().map(|(line, names)| {
        let names = distinct(names);
        let names = join(names.iter().take(MOST_NAMES), ", ") + if names.len() > MOST_NAMES { ", …" } else { "" };
        line.map_or(format!("starts pointing at {names}"), |line| format!("points at {names} after line {line}"))
    });
    let phrases = pointer.dead_ends.iter().cloned().chain(arrows);
    phrases.map(|phrase| format!("{} {phrase}", pointer.member).trim_start().into()).collect()
}

/// What the map shows by arrows and notes, in words.
fn details(item: &Item, scene: &Scene) -> String {
    let load = item.facts.load.as_ref().filter(|&load| item.facts.region.as_ref() != Some(load));
    let startup =
        item.facts.startup.filter(|&startup| startup != Startup::Untouched || item.facts.permissions.contains('w'));
    let parts = [
        Some(item.facts.why.to_string()).filter(|why| !why.is_empty()),
        load.map(|region| format!("loaded from {region}")),
        startup.map(|startup| format!("{} at start-up", startup.as_str())),
        item.shares_with.map(|lead| match item.freed {
            Some(_) => format!("its address went to {}", scene.items[lead].name),
            None => format!("shares its storage with {}", scene.items[lead].name),
        }),
    ];
    let pointers = item.pointers.iter().flat_map(|pointer| pointing(pointer, scene));
    join(parts.into_iter().flatten().chain(pointers), "; ")
}

pub fn table(scenes: &[Scene], switch: &Switch, ids: &LineIds) -> Markup {
    let sightings = scenes.iter().enumerate().flat_map(|(cell, scene)| {
        scene.items.iter().filter(|item| !item.is_vague()).map(move |item| (&item.key, (cell, item)))
    });
    let mut objects = group_by(sightings);
    objects.sort_by_key(|(_, seen)| seen[0].1.origin.unwrap_or((usize::MAX, 0)));
    html! {
        table.objects {
            thead { tr { @for name in ["Object", "Place", "Bytes", "Cells", "Why"] { th scope="col" { (name) } } } }
            @for (_, seen) in objects {
                @let alike = |&(cell, item): &(usize, &Item)| (item.whereabouts(), details(item, &scenes[cell]));
                @let variants = group_by(seen.iter().map(|sighting| (alike(sighting), *sighting)));
                tbody {
                    @for (number, ((_, details), same)) in variants.iter().enumerate() {
                        @let (cell, item) = same[0];
                        @let cells = distinct(same.iter().map(|(cell, _)| *cell));
                        tr {
                            @if number == 0 { th scope="rowgroup" rowspan=(variants.len()) { (heading(item, ids)) } }
                            td {
                                (place(item, &scenes[cell]))
                                @if cells.len() < scenes.len() {
                                    span class={ "now " (switch.only_in(cells.iter().copied())) } { "now" }
                                }
                            }
                            td.bytes { @if same.iter().any(|(_, item)| item.facts.size.is_some()) {
                                (sizes(same.iter().map(|(_, item)| *item)))
                            } }
                            td { (describe_cells(cells.iter().map(|&cell| &switch.cells[cell]), switch.cells)) }
                            td.why { (details) }
                        }
                    }
                }
            }
        }
    }
}

fn heading(item: &Item, ids: &LineIds) -> Markup {
    html! {
        @match item.origin {
            Some((file, line)) => a href={ "#" (ids.of(file, line)) } { code { (item.name) } },
            None => code { (item.name) },
        }
        @if !item.scope.is_empty() { " " small { (item.scope) } }
    }
}
