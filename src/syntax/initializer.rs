//! The parts of a braced initialiser, by the names that claims give them: `cfg.buffer`, `table[2].name`.

use std::ops::Range;

use super::{Declarator, Source, TokenKind};

impl Source {
    /// The name of the member that a designator such as `.buffer =` sets around a token.
    /// An element with no designator is written `[N]`.
    pub(super) fn designated_at(&self, declarator: &Declarator, token: usize) -> Option<String> {
        let code = &self.code;
        let mut brackets = code.open_at(declarator.initializer.as_ref()?.start, token);
        brackets.push(token);
        let mut name = code.word(declarator.name).to_owned();
        let mut is_designated = false;
        for pair in brackets.windows(2).take_while(|pair| code.is(pair[0], b'{')) {
            let designator = self.designator(code.item_start(pair[1])..code.tokens.len());
            is_designated = designator.is_some();
            name += designator.as_ref().map_or("[N]", |(text, _)| text);
        }
        is_designated.then_some(name)
    }

    /// The bytes of the value that an initialiser gives to a part, such as `.buffer` or `[2].name`.
    /// `None` unless the source shows it for certain.
    pub fn value_of_part(&self, declarator: &Declarator, part: &str) -> Option<Range<usize>> {
        let code = &self.code;
        let (mut value, mut rest) = (declarator.initializer.clone()?, part);
        let bytes = code.span(&value);
        let next_directive = self.preprocessor_lines.partition_point(|line| line.start < bytes.start);
        if self.preprocessor_lines.get(next_directive).is_some_and(|line| line.start < bytes.end) {
            return None;
        }
        let is_list_of_pointers =
            declarator.has_star && declarator.has_brackets && !code.is(code.after(declarator.name + 1), b'[');
        while !rest.is_empty() {
            if !code.is(value.start, b'{') {
                return None;
            }
            (value, rest) = self.item(value.start, rest, is_list_of_pointers)?;
        }
        (!value.is_empty()).then(|| code.span(&value))
    }

    /// The value in a braced list with which a path starts, and the rest of the path.
    fn item<'a>(&self, brace: usize, path: &'a str, is_list_of_pointers: bool) -> Option<(Range<usize>, &'a str)> {
        let code = &self.code;
        let mut found = None;
        // A macro, a designator or left-out braces make it impossible to count elements.
        let mut can_count = true;
        for (position, item) in code.split(code.inside(brace), b',').into_iter().enumerate() {
            let designator = self.designator(item.clone());
            let is_pointer = code.kind(item.start) == Some(TokenKind::String) || code.word(item.start) == "NULL";
            can_count &= code.is(item.start, b'{') || is_list_of_pointers && is_pointer;
            let (step, value) = match designator {
                Some((text, value)) => (text, value..item.end),
                None if can_count => (format!("[{position}]"), item),
                None => continue,
            };
            if let Some(rest) = path.strip_prefix(&step)
                && (rest.is_empty() || rest.starts_with(['.', '[']))
            {
                found = Some((value, rest));
            }
        }
        found
    }

    /// For an item that starts with `.a[1] =`, that text without the `=`, and the token after it.
    fn designator(&self, item: Range<usize>) -> Option<(String, usize)> {
        let code = &self.code;
        let mut at = item.start;
        while at < item.end && (code.is(at, b'.') || code.is(at, b'[')) {
            at = if code.is(at, b'.') { at + 2 } else { code.after(at) };
        }
        (at > item.start && code.is(at, b'=')).then(|| (code.spelling(item.start..at).replace(' ', ""), at + 1))
    }
}
