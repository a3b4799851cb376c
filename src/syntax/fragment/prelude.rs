//! What a fragment takes for granted: standard headers, and types and lengths from elsewhere in its article.

use rustc_hash::FxHashSet;

use super::functions::is_definition;
use crate::support::groups::distinct;
use crate::support::words::join;
use crate::syntax::{Source, is_declaration_word, looks_like_macro};

/// Each header, with the names of it that tutorials use.
const HEADERS: [(&str, &str); 11] = [
    ("stddef.h", "NULL size_t ptrdiff_t offsetof wchar_t"),
    ("stdbool.h", "bool true false"),
    (
        "stdint.h",
        "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t UINT32_MAX SIZE_MAX",
    ),
    ("limits.h", "INT_MAX INT_MIN UINT_MAX LONG_MAX CHAR_BIT"),
    (
        "stdio.h",
        "printf fprintf sprintf snprintf puts putchar getchar scanf fgets fopen perror FILE stdin stdout stderr",
    ),
    ("stdlib.h", "malloc calloc realloc aligned_alloc free exit abort atoi rand system EXIT_SUCCESS EXIT_FAILURE"),
    ("string.h", "strcpy strncpy strcat strlen strcmp strdup strndup memcpy memmove memset memcmp"),
    ("assert.h", "assert"),
    ("errno.h", "errno"),
    ("alloca.h", "alloca"),
    ("unistd.h", "sleep getpid fork sbrk pid_t"),
];

/// The text to compile before a block.
pub fn prelude(source: &Source, steps: &mut Vec<String>) -> String {
    let directives: Vec<String> =
        source.preprocessor_lines.iter().map(|line| source.decode(line.clone()).into()).collect();
    let headers: Vec<String> =
        missing_headers(source, &directives).iter().map(|header| format!("<{header}>")).collect();
    steps.extend((!headers.is_empty()).then(|| format!("included {}", join(&headers, ", "))));
    let stand_ins = stand_ins(source, &directives);
    let names = stand_ins.iter().map(|(name, _)| format!("`{name}`"));
    steps.extend((!stand_ins.is_empty()).then(|| format!("made up {}", join(names, ", "))));
    let includes = headers.iter().map(|header| format!("#include {header}\n"));
    includes.chain(stand_ins.into_iter().map(|(_, definition)| definition + "\n")).collect()
}

/// Each struct and array length that a declaration needs and the block lacks, with a definition.
/// These decide a size and no place, so a block that speaks of bytes gets none. Nor does one with headers of its own.
fn stand_ins(source: &Source, directives: &[String]) -> Vec<(String, String)> {
    let (code, text) = (&source.code, source.decode(0..source.code.text.len()));
    let is_known = |line: &str| !line.contains("include") || HEADERS.iter().any(|(header, _)| line.contains(header));
    if ["byte", "Byte", "字节", "位元組"].iter().any(|word| text.contains(word))
        || !directives.iter().all(|line| is_known(line))
    {
        return Vec::new();
    }
    // A name that may be defined here: a tag before its body, an enumerator, or a word of a directive or a typedef.
    let mut own: FxHashSet<&str> = words_of(directives).collect();
    own.extend((0..code.tokens.len()).filter(|&token| code.is(token + 1, b'{')).map(|token| code.word(token)));
    for statement in &source.statements {
        if statement.specifiers.is_typedef || statement.tokens.clone().any(|token| code.word(token) == "enum") {
            own.extend(statement.tokens.clone().map(|token| code.word(token)));
        }
    }
    let is_missing = |name: &str| {
        let is_standard = HEADERS.iter().any(|(_, names)| names.split(' ').any(|known| known == name));
        !own.contains(name) && !is_standard && !is_declared(source, name) && !is_declaration_word(name)
    };
    let mut found = Vec::new();
    for statement in source.statements.iter().filter(|statement| is_definition(source, statement)) {
        let Some(first) = statement.declarators.first() else { continue };
        let type_name = (statement.tokens.start..first.name).rfind(|&token| code.is_identifier(token));
        for token in statement.tokens.clone().filter(|&token| code.is_identifier(token) && is_missing(code.word(token)))
        {
            let name = code.word(token);
            if Some(token) == type_name && token > 0 && code.word(token - 1) == "struct" {
                found.push((format!("struct {name}"), format!("struct {name} {{ int member; }};")));
            } else if token > first.name && code.is(token - 1, b'[') && looks_like_macro(name) {
                found.push((name.into(), format!("#ifndef {name}\n#define {name} 64\n#endif")));
            }
        }
    }
    distinct(found)
}

/// Those whose names the block uses, unless it includes them or has its own meaning for one of their names.
fn missing_headers(source: &Source, directives: &[String]) -> Vec<&'static str> {
    let code = &source.code;
    let in_directives = words_of(directives);
    let used: FxHashSet<&str> = (0..code.tokens.len()).map(|token| code.word(token)).chain(in_directives).collect();
    let typedefs = source.statements.iter().filter(|statement| statement.specifiers.is_typedef);
    let types: FxHashSet<&str> = typedefs.map(|statement| code.word(statement.tokens.end.saturating_sub(2))).collect();
    let is_own = |name: &str| types.contains(name) || is_declared(source, name);
    let is_missing = |(header, names): &(&str, &str)| {
        names.split(' ').any(|name| used.contains(name))
            && !names.split(' ').any(is_own)
            && !directives.iter().any(|line| line.contains(header))
    };
    HEADERS.into_iter().filter(is_missing).map(|(header, _)| header).collect()
}

fn words_of(lines: &[String]) -> impl Iterator<Item = &str> {
    lines.iter().flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
}

fn is_declared(source: &Source, name: &str) -> bool {
    source.declarations_of(name).iter().any(|&mention| source.declarator(mention).name == mention.token)
}
