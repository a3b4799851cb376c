//! The page of one example.

use std::path::Path;

use maud::{Markup, html};
use rustc_hash::FxHashMap;

use super::frame::turn_page;
use super::listing::listing;
use super::outline::Page;
use super::scene::Scene;
use super::switch::Switch;
use super::{Book, File, map, objects, verdicts};
use crate::bind::Claims;
use crate::check::{Basis, Checked, Finding};
use crate::config::flags;
use crate::model::{Cell, short_target_name};
use crate::observe::Survey;
use crate::support::files::{self, base_name};
use crate::support::groups::distinct;
use crate::support::words::{printable, printable_lines};
use crate::syntax::LARGEST_SOURCE_MIB;

pub struct Rendered {
    pub(super) file: File,
    /// For a myth: what the builds showed.
    pub(super) measurements: Option<Markup>,
}

/// One example with all that is known of it.
struct Results<'a> {
    index: usize,
    survey: &'a Survey,
    claims: &'a Claims,
    checked: &'a Checked,
}

impl Book<'_> {
    pub fn example_page(&self, index: usize, survey: &Survey, claims: &Claims, checked: &Checked) -> Rendered {
        let entry = &self.outline.entries[index];
        let (page, chapter) = (&entry.page, &self.outline.chapters[entry.chapter].page);
        let results = Results { index, survey, claims, checked };
        let body = html! {
            p.trail { a href=(chapter.name) { (chapter.title) } " · " (entry.chapter + 1) "." (entry.position + 1) }
            h1 { (page.title) }
            div.prose {
                (self.outline.prose(&page.lesson.text, &page.folder))
                (self.myth(page))
                @if let Some(myth) = &page.lesson.myth { (self.outline.prose(&myth.afterword, &page.folder)) }
            }
            @if checked.cells.is_empty() {
                p.notice { "This example is for targets or levels that this book was not built with, so it was not checked." }
                (self.listings(&results, &[], &Switch::new(self, &[])))
            } @else {
                (self.lab(&results))
            }
            (turn_page(self.outline.neighbours(entry.chapter, Some(entry.position))))
        };
        let measure = |_| verdicts::measurements(&checked.findings, &survey.observations, &checked.cells);
        Rendered {
            file: self.frame(&page.name, &page.plain_title, body),
            measurements: page.lesson.myth.as_ref().filter(|_| !checked.findings.is_empty()).map(measure),
        }
    }

    pub(super) fn myth(&self, page: &Page) -> Markup {
        html! {
            @if let Some(myth) = &page.lesson.myth {
                dl.myth {
                    div.written { dt { "Often written" } dd { (self.outline.prose(&myth.written, &page.folder)) } }
                    div.measured { dt { "Measured" } dd { (self.outline.prose(&myth.measured, &page.folder)) } }
                }
            }
        }
    }

    /// The switch, and all that follows it.
    fn lab(&self, results: &Results) -> Markup {
        let cells = &results.checked.cells;
        let switch = Switch::new(self, cells);
        let scenes = Scene::of_each_cell(results.survey, results.claims);
        let maps = map::maps(&scenes);
        let first = format!("{} at {}", short_target_name(&cells[0].target), cells[0].level);
        let is_steady = scenes.iter().all(|scene| !scenes[0].places_differ(scene));
        let changes = |index: usize| match index {
            0 if is_steady => {
                html! { p.quiet { "Nothing here changes its place, in any of the " (cells.len()) " cells." } }
            }
            0 => html! { p.quiet { "Choose a target or a level with a dot, and see what moves." } },
            _ => objects::changes(&scenes[index], &scenes[0]),
        };
        html! {
            div.lab {
                (switch.controls(|from, to| scenes[from].places_differ(&scenes[to])))
                div.panes {
                    div.sources {
                        (self.listings(results, &scenes, &switch))
                        (self.linker_scripts(results.index, cells))
                        div.command { (switch.variants(|index| html! { code { (self.command_in(results.index, &cells[index])) } })) }
                    }
                    figure.map {
                        (switch.variants(|index| maps[index].clone()))
                        figcaption {
                            "Not to scale, and in source order within a band."
                            @if !is_steady { " " mark { "Marked" } ": not where it is on " (first) "." }
                        }
                    }
                    @if cells.len() > 1 {
                        section.changes { h2 { "What differs from " (first) } (switch.variants(changes)) }
                    }
                }
                h2 { "Every object, in every cell" }
                (objects::table(&scenes, &switch))
            }
        }
    }

    fn command_in(&self, example: usize, cell: &Cell) -> String {
        let compiler = &self.compilers[self.target_number(cell)];
        format!("{} -{}", self.command(compiler, self.examples[example].flags_in(cell)), cell.level)
    }

    /// The example, then those of its other files that have a claim or an object.
    fn listings(&self, results: &Results, scenes: &[Scene], switch: &Switch) -> Markup {
        let Results { survey, claims, checked, .. } = results;
        let entry = &self.outline.entries[results.index];
        let mut by_line = FxHashMap::<_, Vec<&Finding>>::default();
        for claim in &claims.claims {
            let source = claim.source();
            by_line.entry((&source.key, source.line_of(source.comments[claim.mark().comment].span.start))).or_default();
        }
        for finding in &checked.findings {
            if let (Some(file), Basis::Comment { line }) = (&finding.file, &finding.basis) {
                by_line.entry((file, *line)).or_default().push(finding);
            }
        }
        let has_objects = |number: usize| {
            scenes.iter().flat_map(|scene| &scene.items).any(|item| item.origin.is_some_and(|(file, _)| file == number))
        };
        html! {
            @for (number, file) in survey.files.iter().enumerate() {
                @if number == 0 || file.has_claims() || has_objects(number) {
                    @let (name, lesson) = match number {
                        0 => (entry.path.as_str(), entry.page.lesson.comment.clone()),
                        _ => (base_name(&file.source.key), 0..0),
                    };
                    // The start-up code that many examples share would bury each of them.
                    details.listing open[number == 0 || file.has_claims()] {
                        summary { (printable(name)) }
                        (listing(file, number, lesson, |line| {
                            let findings = by_line.get(&(&file.source.key, line))?;
                            Some(verdicts::badges(findings, &survey.observations, switch))
                        }))
                    }
                }
            }
        }
    }

    fn linker_scripts(&self, example: usize, cells: &[Cell]) -> Markup {
        let scripts = cells.iter().flat_map(|cell| {
            let target = &self.compilers[self.target_number(cell)].target;
            let all = target.flags.iter().chain(self.flags).chain(self.examples[example].flags_in(cell));
            flags::linker_scripts(&all.cloned().collect::<Vec<_>>()).map(Path::to_owned).collect::<Vec<_>>()
        });
        html! {
            @for path in distinct(scripts) {
                // One that the linker found along its own search path is not the user's.
                @if let Ok(text) = files::read_text(&path, LARGEST_SOURCE_MIB) {
                    details.listing {
                        summary { (printable(base_name(&path.to_string_lossy()))) }
                        pre { (printable_lines(&String::from_utf8_lossy(&text))) }
                    }
                }
            }
        }
    }
}
