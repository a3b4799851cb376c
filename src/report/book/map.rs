//! One cell's memory map, as SVG.

use std::ops::RangeInclusive;

use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::bands::{Band, bands};
use super::scene::{Change, Item, Scene};
use crate::model::Place;
use crate::support::groups::distinct;
use crate::support::words::count;

const WIDTH: usize = 400;
const HEADING: usize = 24;
const ROW: usize = 24;
const CHIP_HEIGHT: usize = 20;
const NOTE: usize = 12;
const PADDING: usize = 6;
const CHIP_LEFT: usize = 118;
const LANE: usize = 8;
const LANES: usize = 5;
/// The room for arrows, on the right.
const GUTTER: usize = LANE * (LANES + 1);
/// The width of a letter of the monospaced font, in tenths.
const LETTER: usize = 73;
const LONGEST_BAND_NAME: usize = 14;
/// The rest of a crowded band is left to the table under the map.
const MOST_ROWS: usize = 20;

enum Row<'a> {
    /// The index of one of the scene's items.
    Item(usize),
    /// Where an item is in the first cell.
    Ghost(&'a Item<'a>),
    More(usize),
}

struct Map<'a> {
    scene: &'a Scene<'a>,
    first: &'a Scene<'a>,
    chip_right: usize,
}

/// One for each scene. A band is as high as its fullest cell needs, so that nothing jumps when the cell changes.
pub fn maps<'a>(scenes: &'a [Scene<'a>]) -> Vec<Markup> {
    let has_arrows = scenes.iter().flat_map(|scene| &scene.items).any(|item| !item.pointees.is_empty());
    let chip_right = WIDTH - PADDING - if has_arrows { GUTTER } else { 0 };
    let target = |scene: &Scene<'a>| scene.observation.cell.as_ref().map(|cell| &cell.target);
    let plan = |scene: &'a Scene<'a>| {
        let map = Map { scene, first: &scenes[0], chip_right };
        let levels: Vec<&Scene> = scenes.iter().filter(|other| target(other) == target(scene)).collect();
        let filled: Vec<_> = bands(scene, &levels).into_iter().map(|band| (map.rows(&band), band)).collect();
        (map, filled)
    };
    let plans: Vec<_> = scenes.iter().map(plan).collect();
    let mut heights = FxHashMap::<&Place, usize>::default();
    for (rows, band) in plans.iter().flat_map(|(_, filled)| filled) {
        let height = heights.entry(&band.place).or_default();
        *height = (*height).max(rows.len() * ROW + PADDING + 2).max(ROW + band.notes.len() * NOTE);
    }
    plans.iter().map(|(map, filled)| map.draw(filled, &heights)).collect()
}

impl<'a> Map<'a> {
    fn rows(&self, band: &Band) -> Vec<Row<'a>> {
        let items = &self.scene.items;
        let is_here = |item: &Item| band.holds(item.place) && item.merged_into.is_none();
        let mut here: Vec<usize> = (0..items.len()).filter(|&index| is_here(&items[index])).collect();
        let left_out = if here.len() > MOST_ROWS { here.len() - (MOST_ROWS - 1) } else { 0 };
        if left_out > 0 {
            let pointees: FxHashSet<&usize> = items.iter().flat_map(|item| &item.pointees).collect();
            here.sort_by_cached_key(|index| {
                let has_moved = matches!(self.first.change_of(&items[*index]), Change::Moved(_));
                (items[*index].pointees.is_empty() && !pointees.contains(index), !has_moved)
            });
            here.truncate(MOST_ROWS - 1);
            here.sort_unstable();
        }
        let ghosts = items.iter().filter_map(|item| match self.first.change_of(item) {
            Change::Moved(old) if is_here(old) && !band.holds(item.place) => Some((item, old)),
            _ => None,
        });
        // In source order, a ghost keeps the row that its item had.
        let mut rows: Vec<_> = here.into_iter().map(|index| (&items[index], Row::Item(index))).collect();
        let room = MOST_ROWS - rows.len() - usize::from(left_out > 0);
        rows.extend(ghosts.take(room).map(|(item, old)| (item, Row::Ghost(old))));
        rows.sort_by_key(|(item, _)| self.scene.index_of(item));
        rows.into_iter().map(|(_, row)| row).chain((left_out > 0).then_some(Row::More(left_out))).collect()
    }

    fn draw(&self, filled: &[(Vec<Row>, Band)], heights: &FxHashMap<&Place, usize>) -> Markup {
        let (mut parts, mut middles, mut y, mut heading) = (Vec::new(), FxHashMap::default(), 0, "");
        for (rows, band) in filled {
            if band.heading != heading {
                heading = &band.heading;
                parts.push(html! { text.heading x="2" y=(y + HEADING - 7) { (heading) } });
                y += HEADING;
            }
            let middle = |row: usize| y + PADDING + row * ROW + CHIP_HEIGHT / 2;
            for (number, row) in rows.iter().enumerate() {
                if let Row::Item(index) = row {
                    middles.entry(*index).or_insert(middle(number));
                }
            }
            parts.push(html! {
                g class={ "band " (band.tone) } data-place=(band.place.as_str()) {
                    rect y=(y) width=(WIDTH) height=(heights[&band.place]) rx="5" {}
                    text.name x="8" y=(y + 17) { (shortened(band.place.as_str(), LONGEST_BAND_NAME)) }
                    @for (number, note) in (1..).zip(&band.notes) {
                        text.note x="8" y=(y + 17 + number * NOTE) { (shortened(note, LONGEST_BAND_NAME + 4)) }
                    }
                    @for (number, row) in rows.iter().enumerate() { (self.row(row, middle(number))) }
                }
            });
            y += heights[&band.place] + 2;
        }
        html! {
            svg viewBox={ "0 0 " (WIDTH) " " (y) } role="img" aria-label="Memory map. The table below has the same facts." {
                @for part in parts { (part) }
                (self.arrows(&middles))
            }
        }
    }

    fn row(&self, row: &Row, middle: usize) -> Markup {
        let (item, class) = match row {
            Row::More(number) => {
                return html! { text.note x=(CHIP_LEFT + PADDING) y=(middle + 4) { "and " (number) " more, in the table below" } };
            }
            Row::Ghost(old) => (*old, "ghost"),
            Row::Item(index) => {
                let item = &self.scene.items[*index];
                match self.first.change_of(item) {
                    Change::None => (item, "chip"),
                    Change::Resized => (item, "chip resized"),
                    Change::Moved(_) | Change::Appeared => (item, "chip moved"),
                }
            }
        };
        let size = item.facts.size.filter(|_| class != "ghost");
        let size_text = size.map(|size| format!("{size} B")).unwrap_or_default();
        let room = ((self.chip_right - CHIP_LEFT - 2 * PADDING) * 10 / LETTER).saturating_sub(size_text.len() + 1);
        let name = shortened(&item.name, room);
        let aside = match (item.dead_end, row) {
            (Some(end), _) if item.pointees.is_empty() => format!("→ {end}"),
            (_, Row::Item(index)) if self.is_shared(*index) => "shared".into(),
            _ => item.scope.clone(),
        };
        let aside = Some(aside).filter(|aside| !aside.is_empty() && name.width() + aside.width() < room + 2);
        html! {
            g class=(class) {
                title {
                    (item.name) " " (item.scope)
                    @if let Some(size) = size { " (" (count(size, "byte")) ")" }
                    @if class == "ghost" { " has moved from here" }
                    @else if !item.facts.why.is_empty() { ": " (item.facts.why) }
                }
                rect x=(CHIP_LEFT) y=(middle - CHIP_HEIGHT / 2) width=(self.chip_right - CHIP_LEFT) height=(CHIP_HEIGHT) rx="4" {}
                text x=(CHIP_LEFT + PADDING) y=(middle + 4) {
                    tspan.label { (name) }
                    @if let Some(aside) = aside { tspan.note dx="5" { (aside) } }
                }
                @if size.is_some() { text.size x=(self.chip_right - PADDING) y=(middle + 4) { (size_text) } }
            }
        }
    }

    fn is_shared(&self, index: usize) -> bool {
        self.scene.items[index].place.is_section()
            && self.scene.items.iter().any(|item| item.merged_into == Some(index))
    }

    /// Each pointer has one trunk in the gutter, with a branch to each pointee. Short ones get the inner lanes.
    fn arrows(&self, middles: &FxHashMap<usize, usize>) -> Markup {
        let items = &self.scene.items;
        let arrow = |(index, item): (usize, &'a Item<'a>)| {
            // Tails and heads are a little apart, as one item may have both.
            let from = middles.get(&index)? + 4;
            let drawn =
                item.pointees.iter().filter_map(|&index| middles.get(&items[index].merged_into.unwrap_or(index)));
            let heads = distinct(drawn.map(|middle| middle - 3));
            Some((from.min(*heads.iter().min()?)..=from.max(*heads.iter().max()?), from, heads, item))
        };
        let mut arrows: Vec<_> = items.iter().enumerate().filter_map(arrow).collect();
        arrows.sort_by_key(|(span, ..)| span.end() - span.start());
        let mut lanes: [Vec<RangeInclusive<usize>>; LANES] = Default::default();
        let edge = self.chip_right;
        html! {
            @for (span, from, heads, item) in arrows {
                @let x = edge + LANE * (2 + take_lane(&mut lanes, span));
                g.arrow.faint[*item.place == Place::OptimizedOut] {
                    title { (item.name) " points here" }
                    circle cx=(edge) cy=(from) r="2.5" {}
                    @for to in heads {
                        @let (bend, end) = if to > from { (3, to - 3) } else { (-3, to + 3) };
                        path d=(format!("M{edge} {from}H{}q3 0 3 {bend}V{end}q0 {bend} -3 {bend}H{}", x - 3, edge + 6)) {}
                        path.head d=(format!("M{edge} {to}l7 -3.5v7z")) {}
                    }
                }
            }
        }
    }
}

/// The innermost of the lanes that are least crowded along this span.
fn take_lane(lanes: &mut [Vec<RangeInclusive<usize>>], span: RangeInclusive<usize>) -> usize {
    let crosses = |other: &&RangeInclusive<usize>| other.start() <= span.end() && span.start() <= other.end();
    let lane = (0..lanes.len()).min_by_key(|&lane| lanes[lane].iter().filter(crosses).count()).unwrap_or_default();
    lanes[lane].push(span);
    lane
}

/// SVG does not wrap or clip text.
fn shortened(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used < columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
