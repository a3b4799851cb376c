//! Markdown that anyone may have written, to HTML that runs nothing and fetches nothing.

use std::ops::Range;
use std::path::Path;

use maud::{Markup, PreEscaped};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html};

use super::cjk;
use super::outline::Outline;
use crate::support::files;

const SAFE_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];
const EXTENSIONS: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_FOOTNOTES);

/// What is shown in place of some lines of code, which count from 1.
pub type Inset<'a> = (Range<u32>, &'a Markup);

impl Outline {
    /// `folder` is where its relative links start from. `insets` are in the order of their lines.
    pub fn prose(&self, text: &str, folder: &Path, insets: &[Inset]) -> Markup {
        let text = cjk::with_fillers(text);
        let mut is_link_kept = false;
        let events = harmless(&text).into_iter().filter_map(|(event, span)| {
            let event = match event {
                Event::Start(Tag::Link { link_type, dest_url, title, id }) => {
                    let is_mail = link_type == LinkType::Email;
                    let address = if is_mail { Some(dest_url.to_string()) } else { self.link(&dest_url, folder) };
                    is_link_kept = address.is_some();
                    Event::Start(Tag::Link { link_type, dest_url: address?.into(), title, id })
                }
                Event::End(TagEnd::Link) => std::mem::take(&mut is_link_kept).then_some(event)?,
                // The page has its own first-level heading.
                Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                    Event::Start(Tag::Heading { level: level.max(HeadingLevel::H2), id, classes, attrs })
                }
                Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(level.max(HeadingLevel::H2))),
                // A label becomes an id, which must not be one of the page's own.
                Event::FootnoteReference(label) => Event::FootnoteReference(footnote_id(&label).into()),
                Event::Start(Tag::FootnoteDefinition(label)) => {
                    Event::Start(Tag::FootnoteDefinition(footnote_id(&label).into()))
                }
                other => other,
            };
            Some((event, span))
        });
        to_html(with_insets(&text, events.collect(), insets))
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

fn footnote_id(label: &str) -> String {
    format!("note-{}", label.to_lowercase())
}

/// Insets replace a code block that holds nothing else. Otherwise they follow the block that they lie in.
fn with_insets<'a>(text: &str, events: Vec<(Event<'a>, Range<usize>)>, mut insets: &[Inset]) -> Vec<Event<'a>> {
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let last_line = |span: &Range<usize>| line_ends.partition_point(|&end| end + 1 < span.end) as u32 + 1;
    let markup = |(_, markup): &Inset| Event::Html(markup.0.clone().into());
    let (mut all, mut block_start) = (Vec::new(), 0);
    for (event, span) in events {
        if let Event::Start(Tag::CodeBlock(_)) = event {
            block_start = all.len();
        }
        let ends_code = event == Event::End(TagEnd::CodeBlock);
        let ends_block = ends_code || event == Event::End(TagEnd::Paragraph);
        all.push(event);
        let due = insets.iter().take_while(|(lines, _)| ends_block && lines.start <= last_line(&span)).count();
        let (due, later) = insets.split_at(due);
        // A MyST directive starts with options such as `:linenos:`.
        let length = |code: String| code.trim_end().lines().skip_while(|line| line.starts_with(':')).count();
        let replaced: usize = due.iter().map(|(lines, _)| lines.len()).sum();
        if ends_code && replaced > 0 && length(text_of(&all[block_start..])) <= replaced {
            all.truncate(block_start);
        }
        all.extend(due.iter().map(markup));
        insets = later;
    }
    all.extend(insets.iter().map(markup));
    all
}

/// A title with its code spans and emphasis, fit to stand inside a link.
pub fn title(heading: &str) -> Markup {
    let heading = cjk::with_fillers(heading);
    let is_inline = |event: &Event| {
        !matches!(
            event,
            Event::Start(Tag::Heading { .. } | Tag::Link { .. }) | Event::End(TagEnd::Heading(_) | TagEnd::Link)
        )
    };
    to_html(harmless(&heading).into_iter().map(|(event, _)| event).filter(is_inline).collect())
}

/// The words alone, without those of code blocks.
pub fn plain(text: &str) -> String {
    let (text, mut is_code) = (cjk::with_fillers(text), false);
    let mut events: Vec<Event> = harmless(&text).into_iter().map(|(event, _)| event).collect();
    events.retain(|event| {
        is_code =
            matches!(event, Event::Start(Tag::CodeBlock(_))) || is_code && *event != Event::End(TagEnd::CodeBlock);
        !is_code
    });
    text_of(&events).replace(cjk::FILLER, "").trim().into()
}

fn text_of(events: &[Event]) -> String {
    let words = events.iter().map(|event| match event {
        Event::Text(text) | Event::Code(text) => text,
        Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell) => " ",
        _ => "",
    });
    words.collect()
}

/// Raw HTML becomes text, and an image its description. A comment in HTML was not meant to be read, and goes.
fn harmless(text: &str) -> Vec<(Event<'_>, Range<usize>)> {
    let events: Vec<_> = Parser::new_ext(text, EXTENSIONS).into_offset_iter().collect();
    let is_comment =
        |html: &str| html.trim().strip_prefix("<!--").is_some_and(|rest| rest.find("-->") == rest.len().checked_sub(3));
    let mut comment_end = 0;
    let convert = |(index, (event, span)): (usize, &(Event<'_>, Range<usize>))| {
        if matches!(event, Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)) && is_comment(&text[span.clone()]) {
            comment_end = span.end;
        }
        let is_html = matches!(
            event,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock) | Event::End(TagEnd::HtmlBlock)
        );
        let [before, after] = [&events[..index], &events[index + 1..]].map(|side| side.iter().map(|(event, _)| event));
        let event = match event.clone() {
            _ if is_html && span.end <= comment_end => return None,
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => return None,
            Event::SoftBreak if cjk::joins_lines(before.rev(), after) => return None,
            other => other,
        };
        Some((event.into_static(), span.clone()))
    };
    events.iter().enumerate().filter_map(convert).collect()
}

fn to_html(events: Vec<Event>) -> Markup {
    let mut text = String::new();
    html::push_html(&mut text, events.into_iter());
    PreEscaped(text.replace(cjk::FILLER, ""))
}
