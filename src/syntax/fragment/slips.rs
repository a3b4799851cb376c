//! Mends the slips of code that was pasted into an article, or typed there and never compiled.

use std::ops::Range;

use super::tidy::{tell, text_bytes};
use crate::syntax::prose::trailing_comment;
use crate::syntax::statement::starts_declaration;
use crate::syntax::{Source, TokenKind};

/// The text without a listing's line numbers, with `//` before a remark that lacks it, and with its braces closed.
pub fn with_mended_lines(source: &Source, steps: &mut Vec<String>) -> Vec<u8> {
    let (code, is_text) = (&source.code, text_bytes(source));
    let lines = || (source.line_of(0)..=source.line_of(code.text.len())).map(|line| (line, source.line_span(line)));
    let number_end = |span: &Range<usize>| {
        let rest = code.text[span.clone()].trim_ascii_start();
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (digits > 0).then(|| span.end - rest.len() + digits + usize::from(rest.get(digits) == Some(&b'.')))
    };
    let is_numbered = lines().all(|(_, span)| number_end(&span).is_some() || code.text[span].trim_ascii().is_empty());
    steps.extend(is_numbered.then(|| "left out the line numbers".into()));
    let (mut text, mut copied, mut remarks) = (Vec::new(), 0, Vec::new());
    for (line, span) in lines() {
        if let Some(end) = number_end(&span).filter(|_| is_numbered) {
            text.extend(&code.text[copied..span.start]);
            copied = end;
        }
        let end_of_code = span.clone().rfind(|&at| !is_text[at] && b";{}".contains(&code.text[at]));
        let is_remark = |&at: &usize| (at..span.end).any(|at| !is_text[at] && !code.text[at].is_ascii());
        if let Some(end) = end_of_code.filter(is_remark).filter(|_| trailing_comment(source, line).is_none()) {
            text.extend([&code.text[copied..=end], b" //"].concat());
            copied = end + 1;
            remarks.push(line);
        }
    }
    text.extend(&code.text[copied..]);
    tell(steps, "took the text after the code as a comment on", remarks);
    let count = |brace| (0..code.tokens.len()).filter(|&token| code.is(token, brace)).count();
    let unclosed = count(b'{').saturating_sub(count(b'}'));
    if unclosed > 0 && !source.preprocessor_lines.iter().any(|line| source.decode(line.clone()).contains("else")) {
        text.extend(format!("\n{}\n", "}".repeat(unclosed)).bytes());
        steps.push("closed the braces at the end".into());
    }
    text
}

/// The text with a `;` after each commented line that starts a declaration, ends in a value, and lacks one.
pub fn with_semicolons(source: &Source, steps: &mut Vec<String>) -> Vec<u8> {
    let code = &source.code;
    let line_of = |token: usize| source.line_of(source.offset_of(token));
    let (mut text, mut copied, mut ended, mut first) = (Vec::new(), 0, Vec::new(), 0);
    for last in (0..code.tokens.len()).filter(|&at| at + 1 == code.tokens.len() || line_of(at + 1) > line_of(at)) {
        let start = std::mem::replace(&mut first, last + 1);
        let is_begun =
            starts_declaration(code, start) && (start == 0 || b";{}".iter().any(|&end| code.is(start - 1, end)));
        let count = |marks: &[u8]| (start..=last).filter(|&at| marks.iter().any(|&mark| code.is(at, mark))).count();
        let is_whole = (start..last).any(|at| code.is(at, b'='))
            && count(b"({[") == count(b")}]")
            && (code.is(last, b')') || !matches!(code.kind(last), Some(TokenKind::Mark(_))));
        let is_followed = last + 1 == code.tokens.len() || code.is_identifier(last + 1) || code.is(last + 1, b'}');
        if is_begun && is_whole && is_followed && trailing_comment(source, line_of(last)).is_some() {
            let end = code.tokens[last].span().end;
            text.extend([&code.text[copied..end], b";"].concat());
            copied = end;
            ended.push(line_of(last));
        }
    }
    tell(steps, "added a `;` to", ended);
    [&text, &code.text[copied..]].concat()
}
