//! One cell's memory map, as SVG.

mod arrows;
mod labels;
mod rows;

use maud::{Markup, html};
use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use super::bands::{Band, bands};
use super::scene::Scene;
use crate::model::Place;
use labels::{labels, shortened};
use rows::{Line, Middles, Row, rows};

const WIDTH: usize = 400;
const HEADING: usize = 24;
const LINE: usize = 20;
const GAP: usize = 4;
const NOTE: usize = 12;
const PADDING: usize = 6;
const CHIP_LEFT: usize = 118;
const INDENT: usize = 10;
/// The width of a letter of a label, and at most that of a note's, in tenths.
const LETTER: usize = 73;
const NOTE_LETTER: usize = 57;
const LONGEST_BAND_NAME: usize = 14;

/// What the maps of one example have in common, so that nothing jumps when the cell changes.
struct Canvas<'a> {
    chip_right: usize,
    labels: FxHashMap<&'a str, String>,
    band_labels: FxHashMap<&'a str, String>,
    heights: FxHashMap<(&'a Place, bool), usize>,
}

/// One for each scene.
pub fn maps<'a>(scenes: &'a [Scene<'a>]) -> Vec<Markup> {
    let target = |scene: &Scene<'a>| scene.observation.cell.as_ref().map(|cell| &cell.target);
    let plan = |scene: &'a Scene<'a>| {
        let levels: Vec<&Scene> = scenes.iter().filter(|other| target(other) == target(scene)).collect();
        bands(scene, &levels).into_iter().map(|band| (rows(scene, &scenes[0], &band), band)).collect::<Vec<_>>()
    };
    let plans: Vec<_> = scenes.iter().map(plan).collect();
    let has_arrows = scenes.iter().flat_map(|scene| &scene.items).any(|item| item.pointees().next().is_some());
    let chip_right = WIDTH - PADDING - if has_arrows { arrows::GUTTER } else { 0 };
    let lines = || {
        plans.iter().flatten().flat_map(|(rows, _)| rows).flat_map(|row| match row {
            Row::Chip { lines, .. } => &lines[..],
            _ => &[],
        })
    };
    let longest_size = lines().map(|line| size_text(line).len()).max().unwrap_or(0);
    let room = ((chip_right - CHIP_LEFT - 2 * PADDING) * 10 / LETTER).saturating_sub(longest_size + 1);
    let mut canvas = Canvas {
        chip_right,
        labels: labels(lines().map(|line| line.name), room.max(LONGEST_BAND_NAME)),
        band_labels: labels(plans.iter().flatten().map(|(_, band)| band.place.as_str()), LONGEST_BAND_NAME),
        heights: FxHashMap::default(),
    };
    for (rows, band) in plans.iter().flatten() {
        let needed = rows.iter().map(|row| canvas.height_of(row)).sum::<usize>() + PADDING + 2;
        let height = canvas.heights.entry((&band.place, band.is_vague)).or_default();
        *height = (*height).max(needed).max(LINE + GAP + band.notes.len() * NOTE);
    }
    scenes.iter().zip(&plans).map(|(scene, filled)| canvas.draw(scene, filled)).collect()
}

fn size_text(line: &Line) -> String {
    line.size.map(|size| format!("{size} B")).unwrap_or_default()
}

impl Canvas<'_> {
    /// The room inside a chip, in tenths.
    fn room(&self) -> usize {
        (self.chip_right - CHIP_LEFT - 2 * PADDING) * 10
    }

    fn note(&self, text: &str) -> String {
        shortened(text, self.room() / NOTE_LETTER)
    }

    /// An aside that does not fit beside its label goes below it.
    fn is_wrapped(&self, line: &Line) -> bool {
        let letters = self.labels[line.name].width() + size_text(line).len() + 2;
        !line.name.is_empty()
            && !line.aside.is_empty()
            && letters * LETTER + line.aside.width() * NOTE_LETTER > self.room()
    }

    fn line_height(&self, line: &Line) -> usize {
        LINE + if self.is_wrapped(line) { NOTE } else { 0 }
    }

    fn height_of(&self, row: &Row) -> usize {
        GAP + match row {
            Row::Chip { lines, .. } => lines.iter().map(|line| self.line_height(line)).sum(),
            Row::Caption(_) => NOTE,
            Row::Remark(..) => LINE,
        }
    }

    fn draw(&self, scene: &Scene, filled: &[(Vec<Row>, Band)]) -> Markup {
        let (mut parts, mut middles, mut y, mut heading) = (Vec::new(), Middles::default(), 0, "");
        for (rows, band) in filled {
            if band.heading != heading {
                heading = &band.heading;
                parts.push(
                    html! { text.heading x="2" y=(y + HEADING - 7) { (shortened(heading, WIDTH * 10 / LETTER)) } },
                );
                y += HEADING;
            }
            let (mut top, mut drawn) = (y + PADDING, Vec::new());
            for row in rows {
                drawn.push(self.row(row, top, &mut middles));
                top += self.height_of(row);
            }
            let (place, height) = (band.place.as_str(), self.heights[&(&band.place, band.is_vague)]);
            parts.push(html! {
                g class={ "band " (band.tone) } data-place=(place) {
                    rect y=(y) width=(WIDTH) height=(height) rx="5" { title { (place) } }
                    text.name x="8" y=(y + 17) { (self.band_labels[place]) }
                    @for (number, note) in (1..).zip(&band.notes) {
                        text.note x="8" y=(y + 17 + number * NOTE) { (shortened(note, LONGEST_BAND_NAME + 4)) }
                    }
                    @for row in drawn { (row) }
                }
            });
            y += height + 2;
        }
        html! {
            svg viewBox={ "0 0 " (WIDTH) " " (y) } role="img" aria-label="Memory map. The table below has the same facts." {
                @for part in parts { (part) }
                (arrows::arrows(scene, &middles, self.chip_right))
            }
        }
    }

    fn row(&self, row: &Row, top: usize, middles: &mut Middles) -> Markup {
        match row {
            Row::Caption(text) => {
                html! { text.note.caption x=(CHIP_LEFT) y=(top + NOTE - 2) { title { (text) } tspan { (self.note(text)) } } }
            }
            Row::Remark(text, anchor) => {
                middles.extend(anchor.map(|anchor| (anchor, top + LINE / 2)));
                html! { text.note.remark x=(self.chip_right - GAP) y=(top + LINE / 2 + 1) { (self.note(text)) } }
            }
            Row::Chip { class, lines } => {
                let (mut y, mut drawn) = (top, Vec::new());
                for line in lines {
                    for &anchor in &line.anchors {
                        middles.entry(anchor).or_insert(y + LINE / 2);
                    }
                    drawn.push(self.line(line, y + LINE / 2 + 4));
                    y += self.line_height(line);
                }
                html! {
                    g class=(class) {
                        rect x=(CHIP_LEFT) y=(top) width=(self.chip_right - CHIP_LEFT) height=(y - top) rx="4" {}
                        @for line in drawn { (line) }
                    }
                }
            }
        }
    }

    fn line(&self, line: &Line, baseline: usize) -> Markup {
        let left = CHIP_LEFT + PADDING + if line.class == "member" { INDENT } else { 0 };
        html! {
            text x=(left) y=(baseline) {
                @if !line.title.is_empty() { title { (line.title) } }
                @if !line.name.is_empty() { tspan class=(line.class) { (self.labels[line.name]) } }
                @if self.is_wrapped(line) { tspan.note x=(left) dy=(NOTE) { (self.note(&line.aside)) } }
                @else if !line.aside.is_empty() { tspan.note dx="5" { (line.aside) } }
            }
            @if line.size.is_some() { text.size x=(self.chip_right - PADDING) y=(baseline) { (size_text(line)) } }
        }
    }
}
