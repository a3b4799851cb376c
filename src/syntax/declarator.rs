//! The names that a declaration may declare.
//!
//! Macros hide what a word is, so this lists candidates and leaves the choice to the debug
//! information. The best guess serves only where the compiler recorded nothing.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::code::Code;
use super::lex::Kind;
use crate::model::{Duration, Initializer};

const TYPE_WORDS: [&str; 16] = [
    "void",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "_Bool",
    "bool",
    "_Complex",
    "__int128",
    "__auto_type",
    "__signed__",
    "_Float16",
];
const TAG_WORDS: [&str; 3] = ["struct", "union", "enum"];
const THREAD_WORDS: [&str; 3] = ["_Thread_local", "thread_local", "__thread"];
const QUALIFIERS: [&str; 17] = [
    "static",
    "extern",
    "register",
    "auto",
    "typedef",
    "const",
    "volatile",
    "restrict",
    "inline",
    "_Noreturn",
    "_Atomic",
    "constexpr",
    "__restrict",
    "__restrict__",
    "__inline",
    "__inline__",
    "__extension__",
];
const TYPE_OPERATORS: [&str; 5] = ["typeof", "__typeof__", "__typeof", "typeof_unqual", "_BitInt"];
const ATTRIBUTE_WORDS: [&str; 9] =
    ["__attribute__", "__attribute", "_Alignas", "alignas", "__declspec", "asm", "__asm", "__asm__", "_Pragma"];

/// One name of a declaration, with its value: `*p = 0` in `int n, *p = 0;`.
#[derive(Clone, Debug)]
pub struct Declarator {
    /// The token that most likely is the name.
    pub name: usize,
    /// Every token that could be the name: both `x` and `ALIGNED` in `int x ALIGNED;`.
    pub candidates: SmallVec<[usize; 2]>,
    /// The tokens after `=`.
    pub initializer: Option<Range<usize>>,
    pub role: Role,
    /// The words before the name are plain enough to trust the guess.
    pub certain: bool,
    pub has_star: bool,
    pub has_brackets: bool,
}

/// What a declarator looks like it declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Variable,
    Parameter,
    Function,
}

/// The storage-class words of a declaration.
#[derive(Clone, Copy, Debug, Default)]
pub struct Specifiers {
    pub is_static: bool,
    pub is_extern: bool,
    pub is_typedef: bool,
    pub is_thread_local: bool,
    pub is_register: bool,
    pub names_section: bool,
    /// It has the attribute `used`, or a macro that is named after it.
    pub is_kept: bool,
    /// A macro or an `#if` stands where `static` could hide.
    pub opaque: bool,
}

impl Specifiers {
    /// `None` where a macro could hide `static`.
    pub fn duration(self, at_file_scope: bool) -> Option<Duration> {
        if self.is_thread_local {
            Some(Duration::Thread)
        } else if self.is_static || self.is_extern || at_file_scope {
            Some(Duration::Static)
        } else {
            (!self.opaque).then_some(Duration::Automatic)
        }
    }
}

/// `struct`, `union` or `enum`.
pub fn is_tag_word(word: &str) -> bool {
    TAG_WORDS.contains(&word)
}

/// A word such as `__attribute__` or `asm`, whose brackets hold no part of a declarator.
pub fn is_attribute_word(word: &str) -> bool {
    ATTRIBUTE_WORDS.contains(&word)
}

/// A keyword that only a declaration can hold.
pub fn is_declaration_word(word: &str) -> bool {
    static ALL: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        [&TYPE_WORDS[..], &TAG_WORDS, &THREAD_WORDS, &QUALIFIERS, &TYPE_OPERATORS].concat().into_iter().collect()
    });
    ALL.contains(word)
}

/// A word in capitals, or one that starts with `__`.
pub fn looks_like_macro(word: &str) -> bool {
    word.starts_with("__") || !word.contains(|c: char| c.is_lowercase())
}

/// Reads `specifiers declarator, declarator...`.
pub fn declaration(code: &Code, range: Range<usize>, role: Role) -> (Specifiers, Vec<Declarator>) {
    let mut specifiers = Specifiers::default();
    let parts = code.split(range, b',').into_iter().enumerate();
    let mut declarators = Vec::with_capacity(parts.len());
    declarators.extend(parts.filter_map(|(index, part)| declarator(code, part, index == 0, role, &mut specifiers)));
    (specifiers, declarators)
}

fn declarator(
    code: &Code,
    range: Range<usize>,
    is_first: bool,
    role: Role,
    specifiers: &mut Specifiers,
) -> Option<Declarator> {
    let equals = code.outermost(range.clone()).find(|&index| code.is(index, b'='));
    let end = equals.unwrap_or(range.end);
    let mut candidates = SmallVec::<[usize; 2]>::new();
    // The candidates before this many cannot be the name: a type or a `*` follows them.
    let mut excluded = 0;
    let (mut has_type, mut has_star) = (!is_first, false);
    let mut at = range.start;
    while at < end {
        let word = code.word(at);
        let mut next = at + 1;
        match code.kind(at)? {
            Kind::Identifier
                if code.is(next, b'(')
                    && (is_attribute_word(word) || TYPE_OPERATORS.contains(&word) || word == "_Atomic") =>
            {
                has_type |= !is_attribute_word(word);
                let words = || code.inside(next).map(|index| code.word(index).trim_matches('_'));
                specifiers.names_section |= words().any(|word| word == "section");
                specifiers.is_kept |= words().any(|word| word == "used");
                next = code.after(next);
            }
            Kind::Identifier if is_tag_word(word) => {
                next = after_tag(code, at);
                (has_type, excluded) = (true, candidates.len());
            }
            Kind::Identifier if TYPE_WORDS.contains(&word) => (has_type, excluded) = (true, candidates.len()),
            Kind::Identifier if is_declaration_word(word) => {
                specifiers.is_static |= word == "static";
                specifiers.is_extern |= word == "extern";
                specifiers.is_typedef |= word == "typedef";
                specifiers.is_register |= word == "register";
                specifiers.is_thread_local |= THREAD_WORDS.contains(&word);
            }
            Kind::Identifier => {
                specifiers.is_kept |= matches!(word, "USED" | "__USED" | "__used");
                candidates.push(at);
                if code.is(next, b'(') && !code.is(next + 1, b'*') {
                    next = code.after(next);
                }
            }
            Kind::Mark(b'*') => (has_star, excluded) = (true, candidates.len()),
            // Parentheses after a name hold parameters; any others only group.
            Kind::Mark(b'(') if at > range.start && code.is(at - 1, b')') && candidates.len() > excluded => {
                next = code.after(at)
            }
            Kind::Mark(b'[' | b'{') => next = code.after(at),
            _ => {}
        }
        at = next;
    }
    if !has_type && candidates.len() > 1 {
        excluded = excluded.max(1);
    }
    let name = best_guess(code, &candidates[excluded..])?;
    let unexplained = candidates.iter().filter(|&&index| index < name).count().saturating_sub(usize::from(!has_type));
    specifiers.opaque |= unexplained > 0;
    let is_called = code.is(name + 1, b'(');
    let is_function = is_called || has_hidden_parameters(code, name);
    Some(Declarator {
        name,
        certain: !(is_called && looks_like_macro(code.word(name)))
            && (candidates.len() - excluded == 1 || !looks_like_macro(code.word(name))),
        candidates: candidates[excluded..].into(),
        initializer: equals.map(|equals| equals + 1..range.end).filter(|range| !range.is_empty()),
        role: if is_function && equals.is_none() && role == Role::Variable { Role::Function } else { role },
        has_star,
        has_brackets: code.is(name + 1, b'['),
    })
}

/// Whether a name is declared as `(name)(int)`, or as `name OF((int))` with a macro for compilers before C89.
fn has_hidden_parameters(code: &Code, name: usize) -> bool {
    if code.is(name + 1, b')') {
        return name > 0 && code.is(name - 1, b'(') && code.is(name + 2, b'(');
    }
    let wrapper = code.word(name + 1);
    code.is_identifier(name + 1)
        && code.is(name + 2, b'(')
        && code.is(name + 3, b'(')
        && !is_attribute_word(wrapper)
        && !wrapper.to_ascii_lowercase().contains("attr")
}

/// The index after `struct`, its attributes and its tag.
pub fn after_tag(code: &Code, keyword: usize) -> usize {
    let mut at = keyword + 1;
    while is_attribute_word(code.word(at))
        || code.is_identifier(at) && code.is(at + 1, b'(') && code.word(at).starts_with("__")
    {
        at = code.after(at + 1);
    }
    // In `struct PACKED tag {`, the first word is a macro.
    let words = if code.is_identifier(at + 1) && code.is(at + 2, b'{') { 2 } else { 1 };
    if code.is_identifier(at) { at + words } else { at }
}

fn best_guess(code: &Code, candidates: &[usize]) -> Option<usize> {
    let rank = |&index: &usize| {
        let word = code.word(index);
        let is_plain = !looks_like_macro(word) && !word.ends_with("_t");
        // Of plain words the last is the name; of capitals the first, as attributes trail it.
        let position = if is_plain { index as isize } else { -(index as isize) };
        (code.is(index + 1, b'['), is_plain, is_plain == code.is(index + 1, b'('), position)
    };
    candidates.iter().copied().max_by_key(rank)
}

impl Declarator {
    /// What the initialiser shows of the value without evaluating anything.
    pub fn initial_value(&self, code: &Code) -> Initializer {
        let Some(range) = self.initializer.clone() else { return Initializer::Absent };
        let mut value = Initializer::Zero;
        for index in range.clone() {
            let word = code.word(index);
            match code.tokens[index].kind {
                Kind::Mark(b'{' | b'}' | b',') => {}
                Kind::Identifier if word == "NULL" || word == "false" => {}
                Kind::Number => match integer(word) {
                    Some(0) => {}
                    Some(number) if range.len() == 1 => value = Initializer::Integer(number),
                    Some(_) => value = Initializer::NonZero,
                    None => return Initializer::Computed,
                },
                Kind::String
                    if word.as_bytes().get(1).is_some_and(u8::is_ascii_alphanumeric) && word.starts_with('"') =>
                {
                    value = Initializer::NonZero;
                }
                _ => return Initializer::Computed,
            }
        }
        value
    }
}

/// The value of an integer constant, such as `0x10u`.
pub fn integer(word: &str) -> Option<u64> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', ..] => u64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}
