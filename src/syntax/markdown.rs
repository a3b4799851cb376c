//! The C code in a Markdown file.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::lex::{BYTE_ORDER_MARK, line_starts};
use super::{LARGEST_SOURCE_MIB, Source, TextEncoding};
use crate::support::files;

/// The code of a Markdown file, in the order of its lines.
#[derive(Default)]
pub struct Article {
    /// The fenced blocks that are marked `c`.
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
    /// Markdown sees no code block there, as in an admonition or in HTML.
    NoBlock,
}

impl Article {
    /// Reads a Markdown file. Each block keeps the line numbers of the file.
    pub fn read(path: &Path, encoding: TextEncoding) -> Result<Self> {
        let bytes = files::read_text(path, LARGEST_SOURCE_MIB)?;
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let text = encoding.decode_without_bom_handling(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let mut article = Self::default();
        for Block { first_line, code, passed_over } in blocks(&text) {
            let source = Source::new(path, code.into(), encoding_rs::UTF_8, Some(first_line));
            match passed_over {
                None => article.blocks.push(source?),
                // Text in another language may be beyond the limits for C.
                Some(why) => article.others.extend(source.ok().map(|source| (source, why))),
            }
        }
        Ok(article)
    }
}

struct Block {
    /// The line of the Markdown file on which the code starts.
    first_line: u32,
    code: String,
    passed_over: Option<PassedOver>,
}

fn blocks(text: &str) -> Vec<Block> {
    let lines = line_starts(text.as_bytes());
    let line_of = |offset: usize| lines.partition_point(|&start| start <= offset) as u32;
    let mut blocks = Vec::new();
    let mut open = None;
    let mut outside_from = 0;
    let outside = |span: Range<usize>| stray_code(&text[span.clone()], line_of(span.start));
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                blocks.extend(outside(outside_from.min(span.start)..span.start));
                outside_from = span.end;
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
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks.extend(outside(outside_from..text.len()));
    blocks.sort_by_key(|block| block.first_line);
    blocks
}

/// Reads what follows a fence: `c`, `{.c}`, `c:main.c`, `c title="x"`, or MyST's `{code-block} c`.
fn why_not_c(info: &str) -> Option<PassedOver> {
    let words = info.split(|c: char| c.is_whitespace() || ",{}.:".contains(c));
    let mut words = words.filter(|word| !["", "code", "code-block", "sourcecode"].contains(word));
    match words.next() {
        None => Some(PassedOver::Untagged),
        Some(language) if !language.eq_ignore_ascii_case("c") => Some(PassedOver::Language(language.into())),
        Some(_) => words.any(|word| word == "ignore").then_some(PassedOver::Ignored),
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
