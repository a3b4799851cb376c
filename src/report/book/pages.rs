//! The pages: contents, chapters, lessons, myths and compilers.

use std::path::Path;

use maud::{Markup, html};

use super::frame::turn_page;
use super::lesson::Myth;
use super::listing::lines_of_block;
use super::outline::{Chapter, Entry, Page};
use super::switch::Switch;
use super::targets::meaning;
use super::{Book, COMPILERS, CONTENTS, File, Lab, MYTHS};
use crate::model::{Cell, Level, short_target_name};
use crate::support::groups::distinct;
use crate::support::words::{join, printable};

/// How many of a lesson's different words the search knows.
const MOST_WORDS: usize = 4000;

/// Each place, its colour and what it is.
const PLACES: [(&str, &str, &str); 8] = [
    ("stack", "stack", "The locals and parameters of each call, gone when it returns."),
    ("heap", "heap", "Blocks from malloc and its kin, kept until they are freed."),
    (".bss", "zero", "Static variables that start as zero. They take no room in the file."),
    (".data", "data", "Static variables with an initial value, which the file holds."),
    (".rodata", "constant", "Constants and string literals."),
    (".text", "code", "Machine code."),
    ("register", "register", "Inside the processor, with no address."),
    ("optimized-out", "nowhere", "No storage of its own: unused, or folded into the code."),
];

impl Book<'_> {
    pub(super) fn contents_page(&self, labs: &[Lab]) -> File {
        let (cover, chapters) = (&self.outline.cover, &self.outline.chapters);
        let body = html! {
            h1 { (cover.title) }
            (self.lesson(cover, labs))
            div.prose lang="en" {
                p {
                    "A comment such as " code { "/* .bss */" } " in an example is a claim, checked against "
                    a href=(COMPILERS) { "real compilers" } ". On each page, choose a "
                    em { "cell" } ", which is a target and an optimisation level, and watch what moves."
                }
                @if let Some(first) = chapters.first() { p { a.start href=(first.page.name) { "Start reading" } } }
            }
            h2 lang="en" { "Chapters" }
            p.search.needs-script hidden lang="en" {
                input #search type="search" placeholder="Search the lessons" aria-label="Search the lessons";
                output for="search" {}
            }
            div.chapters {
                @for (number, chapter) in (1..).zip(chapters) {
                    section {
                        h3 { a href=(chapter.page.name) { span.quiet { (number) " " } (chapter.page.title) } }
                        (self.lesson_list(chapter, true))
                    }
                }
            }
            section lang="en" {
                h2 { "Targets" }
                dl.key { @for compiler in self.compilers { dt { (short_target_name(&compiler.target.name)) } dd { (meaning(compiler)) } } }
                h2 { "Places" }
                dl.key { @for (name, tone, meaning) in PLACES { dt { span class={ "place " (tone) } { (name) } } dd { (meaning) } } }
                h2 { "Verdicts" }
                dl.key {
                    dt { span.verdict.held { b { "held" } } }
                    dd { "The build agrees with the claim. What was found stands beside it." }
                    dt { span.verdict.elided { b { "elided" } } }
                    dd { "The optimiser kept no memory for it, and the claim suits how it was declared." }
                }
            }
        };
        self.frame(CONTENTS, &cover.plain_title, self.language_of(cover), body)
    }

    fn lesson_list(&self, chapter: &Chapter, is_searched: bool) -> Markup {
        html! {
            ol.examples {
                @for Entry { page, position, .. } in &self.outline.entries[chapter.entries.clone()] {
                    // A lesson keeps its number while the search hides those before it.
                    li value=(position + 1) data-words=[is_searched.then(|| self.words_to_search(page))] {
                        a href=(page.name) { (page.title) }
                    }
                }
            }
        }
    }

    fn words_to_search(&self, page: &Page) -> String {
        let sources = page.examples.iter().map(|&index| self.examples[index].source());
        let code = sources.map(|source| source.decode(0..source.code.text.len()));
        let text = format!("{} {} {}", page.plain_title, page.words(), join(code, " ")).to_lowercase();
        printable(&join(distinct(text.split_whitespace()).into_iter().take(MOST_WORDS), " ")).into()
    }

    /// A page's text and its labs, which one switch serves.
    fn lesson(&self, page: &Page, labs: &[Lab]) -> Markup {
        let own = || page.examples.iter().map(|&index| (self.examples[index].source(), &labs[index]));
        let mut cells: Vec<Cell> = distinct(own().flat_map(|(_, lab)| lab.cells.clone()));
        cells.sort_by_key(|cell| (self.target_number(cell), self.levels.iter().position(|&level| level == cell.level)));
        let moves = |from: usize, to: usize| {
            let is_step = |lab: &Lab, &(one, other): &(usize, usize)| {
                (&lab.cells[one], &lab.cells[other]) == (&cells[from], &cells[to])
            };
            own().any(|(_, lab)| lab.moves.iter().any(|step| is_step(lab, step)))
        };
        let switch = html! { @if !cells.is_empty() { (Switch::new(self, &cells).controls(moves)) } };
        let insets: Vec<_> = own().filter_map(|(source, lab)| Some((lines_of_block(source)?, &lab.markup))).collect();
        let text = self.outline.prose(&page.lesson.text, &page.folder, &insets);
        html! {
            @if insets.is_empty() {
                div.prose {
                    (text)
                    @if let Some(myth) = &page.lesson.myth {
                        (self.myth(myth, &page.folder))
                        (self.outline.prose(&myth.afterword, &page.folder, &[]))
                    }
                }
                div { (switch) @for (_, lab) in own() { (lab.markup) } }
            } @else {
                div { (switch) div.prose { (text) } }
            }
        }
    }

    fn myth(&self, myth: &Myth, folder: &Path) -> Markup {
        html! {
            dl.myth {
                div.written { dt lang="en" { "Often written" } dd { (self.outline.prose(&myth.written, folder, &[])) } }
                div.measured { dt lang="en" { "Measured" } dd { (self.outline.prose(&myth.measured, folder, &[])) } }
            }
        }
    }

    pub(super) fn chapter_page(&self, index: usize, labs: &[Lab]) -> File {
        let chapter = &self.outline.chapters[index];
        let page = &chapter.page;
        let body = html! {
            p.trail lang="en" { "Chapter " (index + 1) }
            h1 { (page.title) }
            (self.lesson(page, labs))
            (self.lesson_list(chapter, false))
            (turn_page(self.outline.neighbours(index, None)))
        };
        self.frame(&page.name, &page.plain_title, self.language_of(page), body)
    }

    pub(super) fn lesson_page(&self, entry: &Entry, labs: &[Lab]) -> File {
        let (page, chapter) = (&entry.page, &self.outline.chapters[entry.chapter].page);
        let body = html! {
            p.trail { a href=(chapter.name) { (chapter.title) } " · " (entry.chapter + 1) "." (entry.position + 1) }
            h1 { (page.title) }
            (self.lesson(page, labs))
            (turn_page(self.outline.neighbours(entry.chapter, Some(entry.position))))
        };
        self.frame(&page.name, &page.plain_title, self.language_of(page), body)
    }

    pub(super) fn myths_page(&self, labs: &[Lab]) -> File {
        let title = "Myths and measurements";
        let body = html! {
            h1 lang="en" { (title) }
            div.prose lang="en" {
                p { "What is often written about C's memory, beside what the compilers did. Each title leads to the proof." }
            }
            @for case in &self.outline.cases {
                section.case {
                    h2 { a href=(case.page_name) { (case.title) } }
                    (self.myth(&case.myth, &case.folder))
                    @if let Some(measurements) = &labs[case.example].measurements { (measurements) }
                }
            }
        };
        self.frame(MYTHS, title, self.language_of(&self.outline.cover), body)
    }

    pub(super) fn compilers_page(&self) -> File {
        let body = html! {
            h1 { "Compilers" }
            div.prose {
                p {
                    "The C standard says how long an object lives, not where. Every place in this book was read from "
                    "programs that these compilers built, and others may choose differently."
                }
            }
            h2 { "Targets" }
            dl.key {
                @for compiler in self.compilers {
                    dt { (short_target_name(&compiler.target.name)) }
                    dd { (meaning(compiler)) br; (compiler.facts.version) br; code { (self.command(compiler)) } }
                }
            }
            h2 { "Levels" }
            dl.key { @for &level in self.levels { dt { code { "-" (level.as_str()) } } dd { (purpose(level)) } } }
            p.quiet { "Checked by varplace " (env!("CARGO_PKG_VERSION")) "." }
        };
        self.frame(COMPILERS, "Compilers", "en", body)
    }
}

fn purpose(level: Level) -> &'static str {
    match level {
        Level::O0 => "No optimisation: the closest to what the source says.",
        Level::Og => "Only what keeps debugging easy.",
        Level::O1 => "The optimisations that are quick to do.",
        Level::O2 => "The usual choice for a release.",
        Level::O3 => "For speed, even if the code grows.",
        Level::Os => "For small code, as is usual in firmware.",
    }
}
