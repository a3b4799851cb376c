//! What every page has around it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::outline::Page;
use super::output::SIGNATURE;
use super::{Book, COMPILERS, CONTENTS, File, MYTHS, STYLE_SHEET};

const SCRIPT: &str = include_str!("book.js");
/// A second line of defence: even markup that slipped through could run nothing and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'self' file: 'unsafe-inline'; img-src data:";

impl Book<'_> {
    pub(super) fn language_of(&self, page: &Page) -> &str {
        self.language.unwrap_or(page.language)
    }

    /// `language` is that of `body`. The book's own words are English.
    pub(super) fn frame(&self, name: &str, title: &str, language: &str, body: Markup) -> File {
        let cover = &self.outline.cover;
        let link = |target: &str, text: &str| {
            html! { a href=(target) aria-current=[(target == name).then_some("page")] { (text) } }
        };
        let body = html! {
            a.skip href="#main" lang="en" { "Skip to the content" }
            header {
                // The contents have the same words as their heading.
                @if name != CONTENTS { a.brand href=(CONTENTS) { (cover.title) } }
                nav aria-label="Book" lang="en" {
                    (link(CONTENTS, "Contents"))
                    a.needs-script href={ (CONTENTS) "#search" } hidden { "Search" }
                    @if !self.outline.cases.is_empty() { (link(MYTHS, "Myths")) }
                    (link(COMPILERS, "Compilers"))
                }
            }
            main #main { (body) }
            footer lang="en" { "Measured with real compilers by varplace." }
        };
        // No text can hold its own hash, so only the book's script has the nonce.
        let nonce = &blake3::hash(body.0.as_bytes()).to_hex()[..32];
        let page = html! {
            (DOCTYPE)
            html lang=(language) {
                head {
                    meta charset="utf-8";
                    meta name="generator" content=(SIGNATURE);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content={ (POLICY) "; script-src 'nonce-" (nonce) "'" };
                    title { (title) @if title != cover.plain_title { " · " (cover.plain_title) } }
                    link rel="icon" href="data:,";
                    link rel="stylesheet" href=(STYLE_SHEET);
                }
                body { (body) script nonce=(nonce) { (PreEscaped(SCRIPT)) } }
            }
        };
        File { name: name.into(), text: page.into_string() + "\n" }
    }
}

pub fn turn_page((previous, next): (&Page, Option<&Page>)) -> Markup {
    html! {
        nav.turn aria-label="Pages" {
            a rel="prev" href=(previous.name) { small lang="en" { "Previous" } (previous.title) }
            @if let Some(next) = next { a rel="next" href=(next.name) { small lang="en" { "Next" } (next.title) } }
        }
    }
}
