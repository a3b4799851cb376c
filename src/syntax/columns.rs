//! How comments are laid out on their lines.

use super::Source;

const TAB_WIDTH: usize = 4;
/// How far back to look for the start of a comment that runs over several lines.
const MOST_CONTINUATION_LINES: usize = 32;

impl Source {
    /// The text before a byte on its line.
    fn lead(&self, offset: usize) -> &[u8] {
        &self.code.text[self.line_span(self.line_of(offset)).start..offset]
    }

    /// The column of a byte, from 0.
    pub(super) fn column_of(&self, offset: usize) -> usize {
        let advance = |width: usize, &byte| if byte == b'\t' { (width / TAB_WIDTH + 1) * TAB_WIDTH } else { width + 1 };
        self.lead(offset).iter().fold(0, advance)
    }

    /// The column at which the text of a line starts.
    pub(super) fn indent_of(&self, line: u32) -> usize {
        let span = self.line_span(line);
        self.column_of(span.end - self.code.text[span].trim_ascii_start().len())
    }

    /// Whether a comment has no code on its lines.
    pub(super) fn stands_alone(&self, comment: usize) -> bool {
        let span = &self.comments[comment].span;
        let lead = self.lead(span.start);
        let next = || self.code.tokens.get(self.token_at(span.end));
        lead.strip_prefix(super::BYTE_ORDER_MARK).unwrap_or(lead).trim_ascii().is_empty()
            && next().is_none_or(|token| self.line_of(token.span().start) > self.line_of(span.end - 1))
    }

    /// Whether a comment is set under one that trails some code, and further in than the code below:
    ///
    /// ```text
    /// int hits; // counts hits, and is not in
    ///           // .data
    /// int next;
    /// ```
    pub fn continues_trailing_comment(&self, comment: usize) -> bool {
        let start = |comment: usize| self.comments[comment].span.start;
        if !self.stands_alone(comment) {
            return false;
        }
        let column = self.column_of(start(comment));
        let code_below = self.code.tokens.get(self.token_at(start(comment)));
        if code_below.is_some_and(|token| self.column_of(token.span().start) >= column) {
            return false;
        }
        for earlier in (0..comment).rev().take(MOST_CONTINUATION_LINES) {
            if self.line_of(self.comments[earlier].span.end - 1) + 1 != self.line_of(start(earlier + 1)) {
                return false;
            }
            if !self.stands_alone(earlier) {
                // Tabs of another width, or wide characters, may shift the columns a little.
                return column + TAB_WIDTH > self.column_of(start(earlier));
            }
        }
        false
    }
}
