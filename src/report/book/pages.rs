//! The pages around the examples: contents, chapters, myths and compilers.

use maud::{Markup, html};

use super::frame::turn_page;
use super::outline::Chapter;
use super::{Book, COMPILERS, CONTENTS, File, MYTHS, Rendered};
use crate::model::Level;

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
    pub(super) fn contents_page(&self) -> File {
        let (cover, chapters) = (&self.outline.cover, &self.outline.chapters);
        let body = html! {
            h1 { (cover.title) }
            div.prose {
                (self.outline.prose(&cover.lesson.text, &cover.folder))
                p {
                    "A comment such as " code { "/* .bss */" } " in an example is a claim, checked against "
                    a href=(COMPILERS) { "real compilers" } ". On each page, choose a "
                    em { "cell" } ", which is a target and an optimisation level, and watch what moves."
                }
                @if let Some(first) = chapters.first() { p { a.start href=(first.page.name) { "Start reading" } } }
            }
            h2 { "Chapters" }
            div.chapters {
                @for (number, chapter) in (1..).zip(chapters) {
                    section {
                        h3 { a href=(chapter.page.name) { span.quiet { (number) " " } (chapter.page.title) } }
                        (self.example_list(chapter))
                    }
                }
            }
            h2 { "Places" }
            dl.key { @for (name, tone, meaning) in PLACES { dt { span class={ "place " (tone) } { (name) } } dd { (meaning) } } }
            h2 { "Verdicts" }
            dl.key {
                dt { span.verdict.held { b { "held" } } }
                dd { "The build agrees with the claim. What was found stands beside it." }
                dt { span.verdict.elided { b { "elided" } } }
                dd { "The optimiser kept no memory for it, and the claim suits how it was declared." }
            }
        };
        self.frame(CONTENTS, &cover.plain_title, body)
    }

    fn example_list(&self, chapter: &Chapter) -> Markup {
        let pages = chapter.examples.iter().map(|&index| &self.outline.entries[index].page);
        html! { ol.examples { @for page in pages { li { a href=(page.name) { (page.title) } } } } }
    }

    pub(super) fn chapter_page(&self, index: usize) -> File {
        let chapter = &self.outline.chapters[index];
        let page = &chapter.page;
        let body = html! {
            p.trail { "Chapter " (index + 1) }
            h1 { (page.title) }
            div.prose { (self.outline.prose(&page.lesson.text, &page.folder)) (self.example_list(chapter)) }
            (turn_page(self.outline.neighbours(index, None)))
        };
        self.frame(&page.name, &page.plain_title, body)
    }

    pub(super) fn myths_page(&self, rendered: &[Rendered]) -> File {
        let examples = self.outline.chapters.iter().flat_map(|chapter| &chapter.examples);
        let pages = examples.map(|&index| (&self.outline.entries[index].page, &rendered[index].measurements));
        let title = "Myths and measurements";
        let body = html! {
            h1 { (title) }
            p.prose { "What is often written about C's memory, beside what the compilers did. Each title leads to the proof." }
            @for (page, measurements) in pages.filter(|(page, _)| page.lesson.myth.is_some()) {
                section.case {
                    h2 { a href=(page.name) { (page.title) } }
                    (self.myth(page))
                    @if let Some(measurements) = measurements { (measurements) }
                }
            }
        };
        self.frame(MYTHS, title, body)
    }

    pub(super) fn compilers_page(&self) -> File {
        let body = html! {
            h1 { "Compilers" }
            p.prose {
                "The C standard says how long an object lives, not where. Every place in this book was read from "
                "programs that these compilers built, and others may choose differently."
            }
            h2 { "Targets" }
            dl.key {
                @for compiler in self.compilers {
                    dt { (compiler.target.name) }
                    dd { (compiler.facts.version) br; code { (self.command(compiler, [])) } }
                }
            }
            h2 { "Levels" }
            dl.key { @for &level in self.levels { dt { code { "-" (level.as_str()) } } dd { (purpose(level)) } } }
            p.quiet { "Checked by varplace " (env!("CARGO_PKG_VERSION")) "." }
        };
        self.frame(COMPILERS, "Compilers", body)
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
