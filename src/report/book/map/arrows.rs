//! Each pointer has a trunk in the gutter, with a branch to each pointee. Short trunks get the inner lanes.

use std::ops::RangeInclusive;

use maud::{Markup, html};

use super::rows::Middles;
use crate::model::Place;
use crate::report::book::scene::Scene;
use crate::support::groups::{distinct, group_by};
use crate::support::words::join;

const LANE: usize = 8;
/// More than these stand closer together, as two trunks in one lane could not be told apart.
const LANES: usize = 5;
/// The room that they need, to the right of the chips.
pub const GUTTER: usize = LANE * (LANES + 2);

struct Trunk {
    from: usize,
    heads: Vec<usize>,
    span: RangeInclusive<usize>,
    is_initial: bool,
    /// The pointer itself has no memory.
    is_faint: bool,
    title: String,
}

/// `edge` is the right edge of the chips.
pub fn arrows(scene: &Scene, middles: &Middles, edge: usize) -> Markup {
    let mut trunks = trunks(scene, middles);
    trunks.sort_by_key(|trunk| trunk.span.end() - trunk.span.start());
    let mut lanes = Vec::new();
    let taken: Vec<usize> = trunks.iter().map(|trunk| take_lane(&mut lanes, trunk.span.clone())).collect();
    let spacing = (LANE * (LANES - 1)) as f32 / (lanes.len().max(LANES) - 1) as f32;
    html! {
        @for (Trunk { from, heads, is_initial, is_faint, title, .. }, lane) in trunks.into_iter().zip(taken) {
            @let x = (edge + 2 * LANE) as f32 + spacing * lane as f32;
            g.arrow.initial[is_initial].faint[is_faint] {
                title { (title) }
                @for to in heads {
                    @let (bend, end) = if to > from { (3, to - 3) } else { (-3, to + 3) };
                    path d=(format!("M{edge} {from}H{:.1}q3 0 3 {bend}V{end}q0 {bend} -3 {bend}H{}", x - 3.0, edge + 6)) {}
                    path.head d=(format!("M{edge} {to}l7 -3.5v7z")) {}
                }
                circle cx=(edge) cy=(from) r="2.5" {}
            }
        }
    }
}

fn trunks(scene: &Scene, middles: &Middles) -> Vec<Trunk> {
    let (items, mut trunks) = (&scene.items, Vec::new());
    let middle_of = |index: usize| middles.get(&(items[index].merged_into.unwrap_or(index), None));
    for (index, item) in items.iter().enumerate() {
        for (at, pointer) in item.pointers.iter().enumerate() {
            // Tails and heads are a little apart, as one line may have both.
            let Some(from) = middles.get(&(index, Some(at))).map(|middle| middle + 4) else { continue };
            for (is_initial, arrows) in group_by(pointer.arrows.iter().map(|arrow| (arrow.line.is_none(), arrow))) {
                let heads = distinct(arrows.iter().filter_map(|arrow| Some(middle_of(arrow.to)? - 3)));
                let (Some(&highest), Some(&lowest)) = (heads.iter().min(), heads.iter().max()) else { continue };
                let when = match is_initial {
                    true => "at the start".into(),
                    false => {
                        format!("after line {}", join(distinct(arrows.iter().filter_map(|arrow| arrow.line)), ", "))
                    }
                };
                trunks.push(Trunk {
                    span: from.min(highest)..=from.max(lowest),
                    is_faint: *item.place == Place::OptimizedOut,
                    title: format!("{} points here {when}", pointer.name_in(item)),
                    from,
                    heads,
                    is_initial,
                });
            }
        }
    }
    trunks
}

/// The innermost lane that is free along this span, or else a new one.
fn take_lane(lanes: &mut Vec<Vec<RangeInclusive<usize>>>, span: RangeInclusive<usize>) -> usize {
    let crosses = |other: &RangeInclusive<usize>| other.start() <= span.end() && span.start() <= other.end();
    let lane = lanes.iter().position(|lane| !lane.iter().any(crosses)).unwrap_or(lanes.len());
    lanes.resize(lanes.len().max(lane + 1), Vec::new());
    lanes[lane].push(span);
    lane
}
