//! The C code in a Markdown file.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::lex::{BYTE_ORDER_MARK, line_starts};
use super::{CPP_EXTENSIONS, LARGEST_SOURCE_MIB, Reading, Source, decode_strictly};
use crate::support::files;

const C_TAGS: [&str; 8] = ["c", "h", "language-c", "c89", "c99", "c11", "c23", "c语言"];

/// The code of a Markdown file, in the order of its lines.
#[derive(Default)]
pub struct Article {
    /// The fenced blocks that are marked as C. Under `--prose`, also those that may be C, and each is completed.
    pub blocks: Vec<Source>,
    /// All else that has comments as C writes them.
    pub others: Vec<(Source, PassedOver)>,
}

/// Why some code of a Markdown file is not taken as C.
#[derive(Clone, Debug, PartialEq)]
pub enum PassedOver {
    Untagged,
    Language(String),
    /// It is marked `c ignore`.
    Ignored,
    Indented,
    Inline,
    /// Markdown sees no code block there, as in HTML.
    NoBlock,
}

impl PassedOver {
    /// Whether it may well be C all the same.
    pub fn may_be_c(&self) -> bool {
        let Self::Language(language) = self else { return true };
        CPP_EXTENSIONS.iter().chain(&["arduino"]).any(|known| known.eq_ignore_ascii_case(language))
    }
}

impl Article {
    /// Reads a Markdown file. Each block keeps the line numbers of the file.
    pub fn read(path: &Path, reading: Reading) -> Result<Self> {
        let bytes = files::read_text(path, LARGEST_SOURCE_MIB)?;
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let text = match reading.prose {
            true => decode_strictly(path, bytes, reading.encoding)?,
            false => reading.encoding.decode_without_bom_handling(bytes).0,
        };
        let text = plain_markdown(&text.replace("\r\n", "\n").replace('\r', "\n"));
        let mut article = Self::default();
        for Block { first_line, code, passed_over } in blocks(&text, 1) {
            let is_tried = match &passed_over {
                // Authors pick any tag that colours the code well.
                Some(why @ PassedOver::Language(_)) => why.may_be_c() || code.contains("#include <"),
                other => matches!(other, None | Some(PassedOver::Untagged | PassedOver::Indented)),
            };
            let source = Source::new(path, code.into(), encoding_rs::UTF_8, Some(first_line));
            match (passed_over, source) {
                (why, Ok(source)) if reading.prose && is_tried => {
                    let language =
                        if let Some(PassedOver::Language(language)) = &why { Some(&language[..]) } else { None };
                    article.blocks.extend(source.programs(language)?);
                }
                (None, source) => article.blocks.push(source?),
                // Text in another language may be beyond the limits for C.
                (Some(why), source) => article.others.extend(source.ok().map(|source| (source, why))),
            }
        }
        Ok(article)
    }
}

/// Rewrites, line for line, what site generators add: MkDocs' admonitions and tabs, and Jekyll's and Hugo's `highlight`.
pub fn plain_markdown(text: &str) -> String {
    const INDENT: usize = 4;
    // The column of the text in each admonition that is open.
    let mut margins: Vec<usize> = Vec::new();
    let rewrite = |line: &str| {
        let rest = line.trim_start_matches([' ', '\t']);
        let indent: usize = line[..line.len() - rest.len()].chars().map(|c| if c == '\t' { INDENT } else { 1 }).sum();
        margins.retain(|&margin| margin <= indent || rest.is_empty());
        let lead = margins.last().map(|margin| " ".repeat(indent.saturating_sub(*margin)));
        let lead = lead.as_deref().unwrap_or(&line[..line.len() - rest.len()]);
        let tag = ["{%", "{{<"].iter().find_map(|opener| rest.strip_prefix(opener));
        match tag.unwrap_or_default().split([' ', '%', '>']).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..] {
            ["highlight", language, ..] => format!("{lead}```{language}\n"),
            ["endhighlight" | "/highlight", ..] => format!("{lead}```\n"),
            _ if ["!!! ", "??? ", "???+ ", "=== \""].iter().any(|marker| rest.starts_with(marker)) => {
                margins.push(indent + INDENT);
                // Its title, or else its kind, as a heading: unlike a paragraph, that leaves the next line as it is.
                let title = rest.split('"').nth(1).or(rest.split_whitespace().nth(1)).unwrap_or_default();
                if title.is_empty() { "\n".into() } else { format!("###### {title}\n") }
            }
            _ => format!("{lead}{rest}\n"),
        }
    };
    text.lines().map(rewrite).collect()
}

struct Block {
    /// The line of the Markdown file on which the code starts.
    first_line: u32,
    code: String,
    passed_over: Option<PassedOver>,
}

/// `start` is the line of the file on which the text starts.
fn blocks(text: &str, start: u32) -> Vec<Block> {
    let lines = line_starts(text.as_bytes());
    let line_of = |offset: usize| lines.partition_point(|&line| line <= offset) as u32 + start - 1;
    let mut blocks = Vec::new();
    let (mut open, mut is_directive) = (None, false);
    let mut outside_from = 0;
    let outside = |span: Range<usize>| stray_code(&text[span.clone()], line_of(span.start));
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                blocks.extend(outside(outside_from.min(span.start)..span.start));
                outside_from = span.end;
                is_directive = matches!(&kind, CodeBlockKind::Fenced(info) if info.starts_with('{'));
                let (first_line, passed_over) = match kind {
                    CodeBlockKind::Fenced(info) => (line_of(span.start) + 1, why_not_c(&info)),
                    CodeBlockKind::Indented => (line_of(span.start), Some(PassedOver::Indented)),
                };
                open = Some(Block { first_line, code: String::new(), passed_over });
            }
            Event::Text(code) => open.iter_mut().for_each(|block| block.code.push_str(&code)),
            // A comment alone in backticks is a quotation. With its declaration it is an example.
            // Backticks over several lines are a fence that `stray_code` reports.
            Event::Code(code)
                if !text[span.clone()].contains('\n')
                    && code
                        .split_once("/*")
                        .or(code.split_once("//"))
                        .is_some_and(|(before, _)| before.trim_end().ends_with(';')) =>
            {
                blocks.push(Block {
                    first_line: line_of(span.start),
                    code: code.into_string(),
                    passed_over: Some(PassedOver::Inline),
                });
            }
            Event::End(TagEnd::CodeBlock) if is_directive => {
                blocks.extend(open.take().into_iter().flat_map(in_directive))
            }
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks.extend(outside(outside_from..text.len()));
    blocks.sort_by_key(|block| block.first_line);
    blocks
}

/// A MyST directive starts with options such as `:linenos:`. One such as `{note}` holds more Markdown.
fn in_directive(block: Block) -> Vec<Block> {
    let options = block.code.lines().take_while(|line| line.starts_with(':')).count();
    let code: String = block.code.split_inclusive('\n').skip(options).collect();
    let first_line = block.first_line + options as u32;
    let holds_fence = code.lines().any(|line| ["```", "~~~"].iter().any(|fence| line.starts_with(fence)));
    // A limit on their number is one on the depth.
    let is_shallow = code.matches("`{").chain(code.matches("~{")).count() < 64;
    if holds_fence && is_shallow && block.passed_over.is_some() {
        blocks(&code, first_line)
    } else {
        vec![Block { first_line, code, ..block }]
    }
}

/// Reads what follows a fence: `c`, `h`, `{.c}`, `c:main.c`, `c title="x"`, or MyST's `{code-block} c`.
fn why_not_c(info: &str) -> Option<PassedOver> {
    let words = info.split(|c: char| c.is_whitespace() || ",{}.:=".contains(c));
    let mut words = words.filter(|word| !["", "code", "code-block", "code-cell", "sourcecode"].contains(word));
    match words.next() {
        None => Some(PassedOver::Untagged),
        Some(_) if info.split([' ', ',', '{', '}']).any(|word| word == "ignore") => Some(PassedOver::Ignored),
        Some(language) if C_TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(language)) => None,
        Some(language) => Some(PassedOver::Language(language.into())),
    }
}

/// In text outside code blocks, each run of lines that look like C with a comment.
fn stray_code(text: &str, first_line: u32) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut continues = false;
    for (number, line) in (first_line..).zip(text.lines()) {
        let comment = [line.find("/*"), line.find("//")].into_iter().flatten().min();
        let before = comment.map(|start| line[..start].trim());
        // Backticks quote a comment in a sentence.
        let is_code = before
            .is_some_and(|code| !code.contains('`') && (code.is_empty() || code.ends_with([';', '{', '}', ')', ','])));
        match blocks.last_mut() {
            Some(block) if continues && !line.trim().is_empty() && !line.contains('`') => {
                block.code += &format!("\n{line}");
            }
            _ => {
                continues = is_code;
                let block = || Block { first_line: number, code: line.into(), passed_over: Some(PassedOver::NoBlock) };
                blocks.extend(is_code.then(block));
            }
        }
    }
    blocks
}
