//! Markdown that anyone may have written, to HTML that runs nothing and fetches nothing.

use std::path::Path;

use maud::{Markup, PreEscaped};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html};

use super::outline::Outline;
use crate::support::files;

const SAFE_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

impl Outline {
    /// `folder` is where its relative links start from.
    pub fn prose(&self, text: &str, folder: &Path) -> Markup {
        let mut is_link_kept = false;
        let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
        to_html(events.filter_map(|event| match event {
            Event::Start(Tag::Link { link_type, dest_url, title, id }) => {
                let address = if link_type == LinkType::Email {
                    Some(dest_url.to_string())
                } else {
                    self.link(&dest_url, folder)
                };
                is_link_kept = address.is_some();
                Some(Event::Start(Tag::Link { link_type, dest_url: address?.into(), title, id }))
            }
            Event::End(TagEnd::Link) => std::mem::take(&mut is_link_kept).then_some(event),
            // The page has its own first-level heading.
            Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                Some(Event::Start(Tag::Heading { level: level.max(HeadingLevel::H2), id, classes, attrs }))
            }
            Event::End(TagEnd::Heading(level)) => Some(Event::End(TagEnd::Heading(level.max(HeadingLevel::H2)))),
            other => Some(other),
        }))
    }

    /// A web address, or the page of the example or chapter that a relative link names.
    fn link(&self, address: &str, folder: &Path) -> Option<String> {
        if SAFE_SCHEMES.iter().any(|scheme| address.to_ascii_lowercase().starts_with(scheme)) {
            return Some(address.into());
        }
        let path = address.split('#').next().filter(|path| !path.is_empty())?;
        self.page_names.get(&files::key(&folder.join(path.replace("%20", " ")))).cloned()
    }
}

/// A title with its code spans and emphasis, fit to stand inside a link.
pub fn title(heading: &str) -> Markup {
    to_html(Parser::new(heading).filter(|event| {
        !matches!(
            event,
            Event::Start(Tag::Heading { .. } | Tag::Link { .. }) | Event::End(TagEnd::Heading(_) | TagEnd::Link)
        )
    }))
}

pub fn plain(text: &str) -> String {
    let words = Parser::new(text).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) | Event::Html(text) => Some(text.into_string()),
        Event::SoftBreak | Event::HardBreak => Some(" ".into()),
        _ => None,
    });
    words.collect()
}

/// Raw HTML becomes text, and an image its description.
fn to_html<'a>(events: impl Iterator<Item = Event<'a>>) -> Markup {
    let harmless = events.filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::CodeBlock)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        other => Some(other),
    });
    let mut text = String::new();
    html::push_html(&mut text, harmless);
    PreEscaped(text)
}
