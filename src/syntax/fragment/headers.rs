//! The standard headers that a fragment leaves out.

use rustc_hash::FxHashSet;

use crate::syntax::Source;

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

/// Those whose names the block uses, unless it includes them or has its own meaning for one of their names.
pub fn missing(source: &Source) -> Vec<&'static str> {
    let code = &source.code;
    let directives: Vec<_> = source.preprocessor_lines.iter().map(|line| source.decode(line.clone())).collect();
    let in_directives = directives.iter().flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    let used: FxHashSet<&str> = (0..code.tokens.len()).map(|token| code.word(token)).chain(in_directives).collect();
    let typedefs = source.statements.iter().filter(|statement| statement.specifiers.is_typedef);
    let types: FxHashSet<&str> = typedefs.map(|statement| code.word(statement.tokens.end.saturating_sub(2))).collect();
    let is_own = |name: &str| {
        types.contains(name)
            || source.declarations_of(name).iter().any(|&mention| source.declarator(mention).name == mention.token)
    };
    let is_missing = |(header, names): &(&str, &str)| {
        names.split(' ').any(|name| used.contains(name))
            && !names.split(' ').any(is_own)
            && !directives.iter().any(|line| line.contains(header))
    };
    HEADERS.into_iter().filter(is_missing).map(|(header, _)| header).collect()
}
