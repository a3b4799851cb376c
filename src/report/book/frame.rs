//! What every page has around it.

use maud::{DOCTYPE, Markup, html};

use super::outline::Page;
use super::output::SIGNATURE;
use super::{Book, COMPILERS, CONTENTS, File, MYTHS, STYLE_SHEET};

/// A second line of defence: even markup that slipped through could run nothing and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'self' file: 'unsafe-inline'; img-src data:";

impl Book<'_> {
    pub(super) fn frame(&self, name: &str, title: &str, body: Markup) -> File {
        let cover = &self.outline.cover;
        let link = |target: &str, text: &str| {
            html! { a href=(target) aria-current=[(target == name).then_some("page")] { (text) } }
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="generator" content=(SIGNATURE);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (title) @if name != CONTENTS { " · " (cover.plain_title) } }
                    link rel="icon" href="data:,";
                    link rel="stylesheet" href=(STYLE_SHEET);
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    header {
                        a.brand href=(CONTENTS) { (cover.title) }
                        nav aria-label="Book" {
                            (link(CONTENTS, "Contents"))
                            @if self.outline.has_myths { (link(MYTHS, "Myths")) }
                            (link(COMPILERS, "Compilers"))
                        }
                    }
                    main #main { (body) }
                    footer { "Measured with real compilers by varplace." }
                }
            }
        };
        File { name: name.into(), text: page.into_string() + "\n" }
    }
}

pub fn turn_page((previous, next): (&Page, Option<&Page>)) -> Markup {
    html! {
        nav.turn aria-label="Pages" {
            a rel="prev" href=(previous.name) { small { "Previous" } (previous.title) }
            @if let Some(next) = next { a rel="next" href=(next.name) { small { "Next" } (next.title) } }
        }
    }
}
