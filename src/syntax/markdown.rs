//! The C blocks of a Markdown file.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::lex::{BYTE_ORDER_MARK, line_starts};

pub struct Block {
    /// The line of the Markdown file on which the code starts.
    pub first_line: u32,
    pub code: String,
}

/// The fenced blocks marked `c`, except those also marked `ignore`.
pub fn c_blocks(markdown: &[u8], encoding: &'static encoding_rs::Encoding) -> Vec<Block> {
    let markdown = markdown.strip_prefix(BYTE_ORDER_MARK).unwrap_or(markdown);
    let text = encoding.decode_without_bom_handling(markdown).0.replace("\r\n", "\n").replace('\r', "\n");
    let lines = line_starts(text.as_bytes());
    let mut blocks = Vec::new();
    let mut open = None;
    for (event, span) in Parser::new(&text).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if is_c(&info) => {
                let fence_line = lines.partition_point(|&start| start <= span.start) as u32;
                open = Some(Block { first_line: fence_line + 1, code: String::new() });
            }
            Event::Text(code) => open.iter_mut().for_each(|block| block.code.push_str(&code)),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

fn is_c(info: &str) -> bool {
    let mut words = info.split(|c: char| c.is_whitespace() || ",{}.:".contains(c)).filter(|word| !word.is_empty());
    words.next().is_some_and(|language| language.eq_ignore_ascii_case("c")) && words.all(|word| word != "ignore")
}
