//! One example as a page shows it: source, verdicts, commands, map and table.

use maud::{Markup, html};
use rustc_hash::FxHashMap;

use super::listing::{LineIds, lines_of_block, listing};
use super::recipe::Recipe;
use super::scene::Scene;
use super::switch::Switch;
use super::{Book, map, objects, verdicts};
use crate::bind::Claims;
use crate::check::{Basis, Checked, Finding};
use crate::model::{Cell, Freed, short_target_name};
use crate::observe::Survey;
use crate::support::words::{printable, printable_lines};

pub struct Lab {
    pub(super) markup: Markup,
    pub(super) cells: Vec<Cell>,
    /// The pairs of `cells` between which something moves.
    pub(super) moves: Vec<(usize, usize)>,
    /// For a myth: what the builds showed.
    pub(super) measurements: Option<Markup>,
}

/// One example with all that is known of it.
struct Results<'a> {
    book: &'a Book<'a>,
    index: usize,
    line_ids: LineIds,
    survey: &'a Survey,
    claims: &'a Claims,
    checked: &'a Checked,
    scenes: Vec<Scene<'a>>,
    switch: Switch<'a>,
    recipe: Recipe<'a>,
}

impl Book<'_> {
    pub fn lab(&self, index: usize, survey: &Survey, claims: &Claims, checked: &Checked) -> Lab {
        let (cells, scenes) = (&checked.cells, Scene::of_each_cell(survey, claims));
        let pairs = (0..cells.len()).flat_map(|from| (0..cells.len()).map(move |to| (from, to)));
        let is_one_step = |from: &Cell, to: &Cell| (from.target == to.target) != (from.level == to.level);
        let steps = pairs.filter(|&(from, to)| is_one_step(&cells[from], &cells[to]));
        let moves: Vec<_> = steps.filter(|&(from, to)| scenes[from].places_differ(&scenes[to])).collect();
        let (switch, recipe) = (Switch::new(self, cells), Recipe::new(self, &self.examples[index], survey));
        let line_ids = LineIds { block: lines_of_block(self.examples[index].source()) };
        let results = Results { book: self, index, line_ids, survey, claims, checked, scenes, switch, recipe };
        let is_myth = self.outline.cases.iter().any(|case| case.example == index) && !checked.findings.is_empty();
        Lab {
            markup: html! { div.lab { (results.markup(moves.is_empty())) } },
            measurements: is_myth.then(|| verdicts::measurements(&checked.findings, &survey.observations, cells)),
            cells: cells.clone(),
            moves,
        }
    }
}

impl Results<'_> {
    fn markup(&self, is_steady: bool) -> Markup {
        let (scenes, switch) = (&self.scenes, &self.switch);
        let source = self.book.examples[self.index].source();
        if switch.cells.is_empty() && !self.survey.cells.is_empty() {
            return html! {
                pre.unchecked { code { (printable_lines(&source.decode_as_written(0..source.code.text.len()))) } }
                p.quiet lang="en" { "This block does not build by itself, so it was not checked." }
            };
        }
        let steps = source.completion.as_ref().map_or(&[][..], |completion| &completion.steps);
        let Some(cell) = switch.cells.first() else {
            return html! {
                p.notice lang="en" { "This example is for targets or levels that this book was not built with, so it was not checked." }
                (self.listings())
            };
        };
        let first = format!("{} at {}", short_target_name(&cell.target), cell.level);
        let changes = |index: usize| match index {
            0 if is_steady => {
                html! { p.quiet { "Nothing here changes its place, in any of the " (scenes.len()) " cells." } }
            }
            0 => html! { p.quiet { "Choose a target or a level with a dot, and see what moves." } },
            _ => objects::changes(&scenes[index], &scenes[0]),
        };
        let (is_block, maps) = (self.line_ids.block.is_some(), map::maps(scenes));
        let (heading, table) = ("Every object, in every cell", objects::table(scenes, switch, &self.line_ids));
        html! {
            @if let Some(classes) = switch.only_elsewhere().filter(|_| is_block) {
                div class=(classes) { p.notice lang="en" { "This block is not built in the chosen cell. It is for " (first) "." } }
            }
            div.panes {
                div.sources {
                    (self.listings())
                    @if !steps.is_empty() {
                        p.added lang="en" { "To build this, varplace " (printable(&steps.join("; ").replace('`', ""))) "." }
                    }
                    div.command lang="en" { (switch.variants(|index| self.commands(index))) }
                }
                figure.map lang="en" { (switch.variants(|index| maps[index].clone())) figcaption { (self.legend(is_steady, &first)) } }
                @if scenes.len() > 1 {
                    section.changes lang="en" { h2 { "What differs from " (first) } (switch.variants(changes)) }
                }
            }
            // In an article, a table after each block would bury the text.
            @if is_block { details.all lang="en" { summary { (heading) } (table) } }
            @else { section lang="en" { h2 { (heading) } (table) } }
        }
    }

    fn legend(&self, is_steady: bool, first: &str) -> Markup {
        let items = || self.scenes.iter().flat_map(|scene| &scene.items);
        let arrows = || items().flat_map(|item| &item.pointers).flat_map(|pointer| &pointer.arrows);
        let frames = || self.scenes.iter().map(|scene| &scene.observation.arrangement.frames);
        html! {
            "Not to scale."
            @if arrows().any(|arrow| arrow.line.is_none()) { " A dashed arrow is a starting value." }
            @if arrows().any(|arrow| arrow.line.is_some()) { " A solid arrow was seen in a run, after a line with a claim." }
            @if items().any(|item| item.freed == Some(Freed::Later)) { " “Freed later” is after the last arrow to a block." }
            @if frames().any(|frames| frames.len() > 2) { " Two frames have an order only if one function calls the other." }
            @if frames().flatten().any(|frame| frame.is_recursive) {
                " “Each frame” stands for all calls of a recursive function, so an arrow may lead from one call to another."
            }
            @if !is_steady { " " mark { "Marked" } ": not where it is on " (first) "." }
        }
    }

    fn commands(&self, index: usize) -> Markup {
        let (lines, is_unlinked) = self.recipe.commands(&self.survey.observations[index], &self.switch.cells[index]);
        html! {
            // A line breaks between words, and not at an option's hyphen.
            @for line in lines { code { @for (number, word) in line.split(' ').enumerate() { @if number > 0 { " " } span { (word) } } } }
            @if is_unlinked {
                small { "It uses something that it does not define, so this stops before the linker joins the sections." }
            }
        }
    }

    /// The example, then every other file of the user's that went into it.
    fn listings(&self) -> Markup {
        let Self { survey, claims, checked, .. } = self;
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
        html! {
            @for (number, file) in survey.files.iter().enumerate() {
                @let lesson = if number == 0 { self.book.outline.lesson_comments[self.index].clone() } else { 0..0 };
                // The start-up code that many examples share would bury each of them.
                details.listing open[number == 0 || file.has_claims()] {
                    summary { (printable(&self.recipe.name_of(&file.source.path))) }
                    div.source {
                        (listing(file, lesson, |line| self.line_ids.of(number, line), |line| {
                            let findings = by_line.get(&(&file.source.key, line))?;
                            Some(verdicts::badges(findings, &survey.observations, &self.switch))
                        }))
                    }
                }
            }
            @for (path, text) in &self.recipe.other_files {
                details.listing { summary { (printable(&self.recipe.name_of(path))) } pre.source { (printable_lines(text)) } }
            }
        }
    }
}
