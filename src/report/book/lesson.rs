//! The title and the prose that go with an example or a chapter.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::markdown;
use crate::support::files;
use crate::support::words::join;
use crate::syntax::{LARGEST_SOURCE_MIB, Source, TextEncoding, decode_strictly, plain_markdown};

const MYTH: &str = "**Often written:**";
const TRUTH: &str = "**Measured:**";

/// All of it is Markdown.
#[derive(Default)]
pub struct Lesson {
    pub title: Option<String>,
    /// As far as the myth, if there is one.
    pub text: String,
    pub myth: Option<Myth>,
    /// The bytes of the comment that it came from, which the listing leaves out.
    pub comment: Range<usize>,
}

#[derive(Clone)]
pub struct Myth {
    pub written: String,
    pub measured: String,
    /// The rest of the lesson.
    pub afterword: String,
}

impl Lesson {
    /// The text keeps its line numbers, though it loses its front matter and its title.
    pub fn of_document(text: &str) -> Self {
        let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
        let (mut title, mut start, mut text) = (None, 0, text.to_owned());
        let first = Parser::new_ext(&text, options).into_offset_iter().next();
        if let Some(span) =
            first.and_then(|(event, span)| matches!(event, Event::Start(Tag::MetadataBlock(_))).then_some(span))
        {
            let value =
                text[span.clone()].lines().find_map(|line| line.strip_prefix("title")?.trim().strip_prefix([':', '=']));
            title = value.and_then(|value| title_of(&format!("# {}", value.trim().trim_matches(['"', '\'']))));
            start = blank(&mut text, span);
        }
        let headings = headings(&text);
        let is_only_one = |level| headings.iter().filter(|(other, _)| *other <= level).count() == 1;
        if let Some((level, span)) = headings.first().cloned() {
            let opens = markdown::plain(&text[start.min(span.start)..span.start]).is_empty();
            if level == HeadingLevel::H1 && (opens || is_only_one(level))
                || title.is_none() && level < HeadingLevel::H6 && opens && is_only_one(level)
            {
                title = title_of(&text[span.clone()]);
                blank(&mut text, span);
            }
        }
        Self { title, text, ..Self::default() }
    }

    /// That of a C file's title comment.
    pub fn of_source(source: &Source) -> Self {
        Self::of_title_comment(source).unwrap_or_default().with_myth_apart()
    }

    /// The myth that a block of a Markdown file answers, with its title. `lead` is the text that leads up to the block.
    pub fn myth_of_block(source: &Source, lead: &str) -> Option<(Option<String>, Myth)> {
        let lesson = Self::of_title_comment(source).unwrap_or_else(|| match headings(lead).pop() {
            Some((_, span)) => {
                Self { title: title_of(&lead[span.clone()]), text: lead[span.end..].into(), ..Self::default() }
            }
            None => Self { text: lead.into(), ..Self::default() },
        });
        let Self { title, myth, .. } = lesson.with_myth_apart();
        Some((title, myth?))
    }

    /// A licence or a directive may come before it, but no code.
    fn of_title_comment(source: &Source) -> Option<Self> {
        let code_start = source.code.tokens.first().map_or(usize::MAX, |token| token.span().start);
        source.comments.iter().take_while(|comment| comment.span.start < code_start).find_map(|comment| {
            let text = undecorated(&source.decode(comment.span.clone()))?;
            (text.starts_with("# ") && !comment.in_preprocessor_line)
                .then(|| Self { comment: comment.span.clone(), ..Self::of_document(&text) })
        })
    }

    fn with_myth_apart(self) -> Self {
        let paragraph = |lead: &str| {
            Parser::new(&self.text).into_offset_iter().find_map(|(event, span)| {
                (event == Event::Start(Tag::Paragraph) && self.text[span.clone()].starts_with(lead)).then_some(span)
            })
        };
        let (Some(written), Some(measured)) = (paragraph(MYTH), paragraph(TRUTH)) else { return self };
        let (first, last) = if written.start < measured.start { (&written, &measured) } else { (&measured, &written) };
        let myth = Myth {
            written: self.text[written.start + MYTH.len()..written.end].trim().into(),
            measured: self.text[measured.start + TRUTH.len()..measured.end].trim().into(),
            afterword: [&self.text[first.end..last.start], &self.text[last.end..]].concat(),
        };
        Self { text: self.text[..first.start].into(), myth: Some(myth), ..self }
    }
}

fn headings(text: &str) -> Vec<(HeadingLevel, Range<usize>)> {
    let heading = |(event, span)| match event {
        Event::Start(Tag::Heading { level, .. }) => Some((level, span)),
        _ => None,
    };
    Parser::new(text).into_offset_iter().filter_map(heading).collect()
}

/// Leaves only the line ends of a span, and returns where it then ends.
fn blank(text: &mut String, span: Range<usize>) -> usize {
    let line_ends = "\n".repeat(text[span.clone()].matches('\n').count());
    text.replace_range(span.clone(), &line_ends);
    span.start + line_ends.len()
}

pub fn read_markdown(path: &Path, encoding: TextEncoding) -> Result<String> {
    let bytes = files::read_text(path, LARGEST_SOURCE_MIB)?;
    Ok(plain_markdown(&with_line_feeds(&decode_strictly(path, &bytes, encoding)?)))
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A heading without its `#` or its underline, unless it is empty.
fn title_of(heading: &str) -> Option<String> {
    let inner = Parser::new(heading)
        .into_offset_iter()
        .filter(|(event, _)| !matches!(event, Event::Start(Tag::Heading { .. }) | Event::End(TagEnd::Heading(_))));
    let span = inner.map(|(_, span)| span).reduce(|all, span| all.start..all.end.max(span.end))?;
    // As a heading again, so that `1. Start` is not read as a list.
    Some(format!("# {}", heading[span].replace('\n', " "))).filter(|title| !markdown::plain(title).is_empty())
}

/// A block comment's text. Unlike a claim's, it keeps its lines and their indentation.
fn undecorated(comment: &str) -> Option<String> {
    let inner = with_line_feeds(comment.strip_prefix("/*")?.strip_suffix("*/")?.trim_start_matches(['*', '!']));
    let (first, rest) = inner.split_once('\n').unwrap_or((&inner, ""));
    let filled = || rest.lines().filter(|line| !line.trim().is_empty());
    let has_stars = filled().map(str::trim_start).all(|line| line.starts_with('*') && !line.starts_with("**"));
    let indent = filled().map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
    let lines = rest.lines().map(|line| match line.trim_start().strip_prefix('*').filter(|_| has_stars) {
        Some(text) => text.strip_prefix(' ').unwrap_or(text),
        None => line.get(indent..).unwrap_or_default(),
    });
    Some(format!("{first}\n{}", join(lines, "\n")).trim().into())
}
