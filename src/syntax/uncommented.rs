//! A file without the comments that can make no difference to a compiler.
//!
//! Two files that are equal in this form have the same tokens on the same lines and columns, and draw the same
//! warnings, unless one of [`HEEDS_COMMENTS`] is at work.

use memchr::memmem;

use super::lex::{self, Comment, Kind, Lexed};

/// Parts of the options under which any comment may matter: those that keep comments, that check them, and that
/// choose C90, which has no `//`.
pub const HEEDS_COMMENTS: [&str; 15] = [
    "fallthrough=1",
    "documentation",
    "-Weverything",
    "whitespace",
    "embed-source",
    "input-charset",
    "-traditional",
    "-fplugin",
    "-ansi",
    "=c89",
    "=c90",
    "=gnu89",
    "=gnu90",
    "=iso9899:199",
    "c90-c99",
];

/// Not C, but a text to compare with that of another file.
pub fn uncommented(text: &[u8]) -> Vec<u8> {
    let lexed = lex::lex(text);
    if may_be_lexed_otherwise(text, &lexed) {
        return [b"as it is\n", text].concat();
    }
    let directives = lexed.preprocessor_lines.iter().map(|line| line.span.clone());
    let code = || lexed.tokens.iter().map(|token| token.span()).chain(directives.clone());
    let start = code().map(|span| span.start).min().unwrap_or(text.len());
    let end = code().map(|span| span.end).max().unwrap_or(0);
    let (mut blanked, mut copied) = (b"uncommented\n".to_vec(), 0);
    for comment in lexed.comments.iter().filter(|comment| is_inert(text, comment)) {
        blanked.extend(&text[copied..comment.span.start]);
        copied = comment.span.end;
        for line in text[comment.span.clone()].split_inclusive(|&byte| byte == b'\n') {
            blanked.extend(line.iter().take_while(|byte| is_blank(byte)));
            // -Wmisleading-indentation looks at where the lines between two statements start.
            let starts_line = blanked.iter().rfind(|byte| !is_blank(byte)) == Some(&b'\n');
            if starts_line && !line.trim_ascii().is_empty() && (start..end).contains(&comment.span.start) {
                blanked.push(b'/');
            }
            blanked.extend(line.ends_with(b"\n").then_some(b'\n'));
        }
    }
    blanked.extend(&text[copied..]);
    let mut kept = Vec::new();
    for line in blanked.trim_ascii_end().split(|&byte| byte == b'\n') {
        // Blanks after a backslash draw a warning.
        kept.extend(Some(line.trim_ascii_end()).filter(|code| !code.ends_with(b"\\")).unwrap_or(line));
        kept.push(b'\n');
    }
    // clang can insist on the last line's end.
    kept.push(u8::from(text.ends_with(b"\n")));
    kept
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Whether some dialect may see other comments than [`lex`] does.
fn may_be_lexed_otherwise(text: &[u8], lexed: &Lexed) -> bool {
    let has = |text: &[u8], part: &str| memmem::find(text, part.as_bytes()).is_some();
    let mut tokens = lexed.tokens.iter().chain(lexed.preprocessor_lines.iter().flat_map(|line| &line.tokens));
    let has_odd_token = tokens.any(|token| match token.kind {
        Kind::String => lex::raw_string(&text[token.span()]).is_some() || text[..token.span().start].ends_with(b"R"),
        Kind::Number => text[token.span()].contains(&b'\''),
        Kind::Mark(b'\\') => true,
        // The digraph `%:` starts a preprocessor line.
        Kind::Mark(b'%') => text.get(token.span().end) == Some(&b':'),
        _ => false,
    });
    let is_splice = |at: usize| lex::splice_length(&text[at..]).is_some();
    let splits_a_token = |at: usize| is_splice(at) && !text[..at].ends_with(b" ") && !text[..at].ends_with(b"\t");
    let has_odd_comment = lexed.comments.iter().any(|comment| {
        let inside = &text[comment.span.start + 1..comment.span.end];
        let is_open = inside.starts_with(b"*") && !inside[1..].ends_with(b"*/");
        is_open || has(inside, "/*") || inside.starts_with(b"/") && inside.contains(&b'\n')
    });
    has_odd_token
        || has_odd_comment
        || memchr::memchr_iter(b'\\', text).any(splits_a_token)
        || ["??/", "??'", "??="].iter().any(|trigraph| has(text, trigraph))
        || memchr::memchr_iter(b'\r', text).any(|at| text.get(at + 1) != Some(&b'\n'))
}

/// Whether a comment moves no token, and no warning reads it.
fn is_inert(text: &[u8], comment: &Comment) -> bool {
    let Ok(words) = std::str::from_utf8(&text[comment.span.clone()]) else { return false };
    let next = text[comment.span.end..].iter().find(|byte| !is_blank(byte));
    let is_suspect = |c: char| {
        c.is_control() && !matches!(c, '\t' | '\r' | '\n')
            // -Wbidi-chars
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let lowercase = words.to_ascii_lowercase();
    let may_say_fallthrough = lowercase.contains("fall") && lowercase.contains("thr");
    !comment.in_preprocessor_line
        && next.is_none_or(|byte| matches!(byte, b'\r' | b'\n'))
        && !may_say_fallthrough
        && !words.contains("??")
        && !words.contains(is_suspect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_compiler_cannot_notice_is_left_out() {
        let alike = [
            ("int x; /* .bss */\nint y;\n", "int x;   // not .data, as it’s zero  \nint y;\n"),
            ("/* a \\\n b */\nint x;", "/* c\n d */\nint x;"),
            ("int x; \nint y;\n", "int x; /* .bss */ \nint y;\n"),
            ("int x;\r\nint y;\r\n", "int x; /* .bss */\r\nint y; // .bss\r\n"),
            ("/* a\n * b\n */\nint x;\n", "// c\n\n/* d */\nint x;\n\n// more\n"),
            ("int x;\n  /* a\n   * b */\nint y;", "int x;\n  /* cc\n   * dd */\nint y;"),
        ];
        for (one, other) in alike {
            assert_eq!(uncommented(one.as_bytes()), uncommented(other.as_bytes()), "{one}");
        }
        let different = [
            ("/* a */\nint x = __LINE__;", "/* a\n*/\nint x = __LINE__;"),
            ("/* a */ int x;", "/* ab */ int x;"),
            ("f(); /* Falls through. */\ncase 1:", "f(); /* Goes on. */\ncase 1:"),
            ("if (a)\n  f();\n// b\n  g();", "if (a)\n  f();\n  // b\n  g();"),
            ("char *s = \"/* a */\"\n;", "char *s = \"/* b */\"\n;"),
            ("char *s = R\"(\n// a\n)\";", "char *s = R\"(\n// b\n)\";"),
            ("#include <a//b.h>\n", "#include <a//c.h>\n"),
            ("// a\nint x;\nint y;", "// a \\\nint x;\nint y;"),
            ("// a\nint x;\nint y;", "// a ??/\nint x;\nint y;"),
            ("/* a *\\\n/ int x; /**/\n", "/* a *\\\n/ int y; /**/\n"),
            ("int x; /* a */\n", "int x; /* /* a */\n"),
            ("int x; /* a */\n", "int x; /* \u{202e} */\n"),
            ("int \\\nx;", "int \\/* a */\nx;"),
            ("int x; /* a */", "int x; /* a"),
            ("int x; /**/", "int x; /*/"),
        ];
        for (one, other) in different {
            assert_ne!(uncommented(one.as_bytes()), uncommented(other.as_bytes()), "{one}");
        }
    }
}
