//! The title and the prose that go with an example or a chapter.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::markdown;
use crate::support::files;
use crate::support::words::join;
use crate::syntax::{LARGEST_SOURCE_MIB, Source, TextEncoding};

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

pub struct Myth {
    pub written: String,
    pub measured: String,
    /// The rest of the lesson.
    pub afterword: String,
}

impl Lesson {
    pub fn of_document(text: &str) -> Self {
        match Parser::new(text).into_offset_iter().next() {
            Some((Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }), heading)) => {
                Self { title: title_of(&text[heading.clone()]), text: text[heading.end..].into(), ..Self::default() }
            }
            _ => Self { text: text.into(), ..Self::default() },
        }
    }

    /// That of its title comment, or for a Markdown block, the prose that leads up to it.
    pub fn of_example(source: &Source, encoding: TextEncoding) -> Result<Self> {
        let lesson = match (Self::of_title_comment(source), source.block_line) {
            (Some(lesson), _) => lesson,
            (None, Some(line)) => Self::before_block(&read_markdown(&source.path, encoding)?, line),
            (None, None) => Self::default(),
        };
        Ok(lesson.with_myth_apart())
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

    fn before_block(document: &str, first_line: u32) -> Self {
        let fence: usize = document.split_inclusive('\n').take(first_line as usize - 2).map(str::len).sum();
        let (mut title, mut start) = (None, 0);
        for (event, span) in Parser::new(document).into_offset_iter().filter(|(_, span)| span.end <= fence) {
            match event {
                Event::End(TagEnd::Heading(_)) => (title, start) = (title_of(&document[span.clone()]), span.end),
                Event::End(TagEnd::CodeBlock) => start = span.end,
                _ => {}
            }
        }
        Self { title, text: document[start..fence].into(), ..Self::default() }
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

pub fn read_markdown(path: &Path, encoding: TextEncoding) -> Result<String> {
    Ok(with_line_feeds(&encoding.decode(&files::read_text(path, LARGEST_SOURCE_MIB)?).0))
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
