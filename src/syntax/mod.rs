//! C or Markdown to statements, literals and comments, from tokens alone: no macro is expanded.
//!
//! [`Source`] is a file cut into statements. [`Annotated`] adds its marks: the comments that are claims or mention a
//! place, each with its [`Anchor`], which says where it stands.

mod anchor;
mod code;
mod columns;
mod declarator;
mod fragment;
mod index;
mod initializer;
mod lex;
mod literal;
mod markdown;
mod marks;
mod preprocessed;
mod preprocessor;
mod prose;
mod statement;
mod uncommented;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use anchor::{Anchor, Aside};
pub use code::Code;
pub use declarator::{Declarator, Role, integer, is_declaration_word, looks_like_macro};
pub use fragment::{Completion, Missing};
pub use index::Mention;
pub use lex::{BYTE_ORDER_MARK, Kind as TokenKind, lex, raw_string, splice_length};
pub use literal::{Encoding, Literal, narrow_text};
pub use markdown::{Article, PassedOver, plain_markdown};
pub use marks::{Annotated, Mark, Reading};
pub use preprocessed::Preprocessed;
pub use preprocessor::{Include, includes};
pub use statement::{Assignment, Form, Statement};
pub use uncommented::{HEEDS_COMMENTS, uncommented};

use crate::model::{Excerpt, Name, Problem};
use crate::support::{alias, files};

/// A larger source is refused.
pub const LARGEST_SOURCE_MIB: u64 = 16;
const DEEPEST_NESTING: usize = 1000;
const LONGEST_EXCERPT: usize = 400;
/// Further along a line, a column counts bytes, so that a line with many claims is not decoded for each.
const LONGEST_COUNTED: usize = 4096;

/// How the comments of a file are encoded.
pub type TextEncoding = &'static encoding_rs::Encoding;

/// The extensions of C++ sources and headers. `.C` is C++ only in capitals.
pub const CPP_EXTENSIONS: [&str; 14] =
    ["cpp", "cc", "cxx", "c++", "cp", "cppm", "C", "ino", "hpp", "hh", "hxx", "h++", "ipp", "tpp"];

/// Whether a file's name says that it is C++.
pub fn is_cpp(path: &Path) -> bool {
    has_extension(path, &CPP_EXTENSIONS)
}

/// Case matters only in an extension of one letter, where it tells C from C++.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(extension) = path.extension() else { return false };
    extensions.iter().any(|wanted| extension == *wanted || wanted.len() > 1 && extension.eq_ignore_ascii_case(wanted))
}

/// The text of a file whose words matter, or an error that says where it is not in this encoding.
pub fn decode_strictly<'a>(path: &Path, bytes: &'a [u8], encoding: TextEncoding) -> Result<std::borrow::Cow<'a, str>> {
    let (text, _, had_errors) = encoding.decode(bytes);
    let line = || text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
    ensure!(
        !had_errors,
        "{} is not {} on line {}, so its text cannot be read; name its encoding, as in `--encoding gbk`",
        files::shown(path),
        encoding.name(),
        line()
    );
    Ok(text)
}

/// One C file, or one C block of a Markdown file.
pub struct Source {
    pub path: PathBuf,
    /// See [`files::key`].
    pub key: Name,
    pub code: Code,
    pub comments: Vec<lex::Comment>,
    /// In source order, and never nested: a function or a loop is its header, followed by those of its body.
    pub statements: Vec<Statement>,
    /// The `#if` branches, in the order in which they open.
    pub branches: Vec<preprocessor::Branch>,
    /// The names in `#include "..."`, or `None` if a macro supplies one.
    pub quoted_includes: Option<Vec<String>>,
    /// The bytes of each line that starts with `#`.
    pub preprocessor_lines: Vec<Range<usize>>,
    /// For a block of a Markdown file, the line on which it starts.
    pub block_line: Option<u32>,
    /// For a block that `--prose` tries to compile, what it added.
    pub completion: Option<Completion>,
    /// What `--prose` took out of it, if it did not compile as a whole.
    pub missing: Option<Missing>,
    index: std::sync::OnceLock<index::Index>,
    line_starts: Vec<usize>,
    line_marks: Vec<preprocessor::LineMark>,
    encoding: TextEncoding,
}

impl Source {
    /// Reads a C file.
    pub fn read(path: &Path, encoding: TextEncoding) -> Result<Self> {
        Self::new(path, files::read_text(path, LARGEST_SOURCE_MIB)?, encoding, None)
    }

    /// Cuts a text into statements. `block_line` is where it starts, if it is a block of a Markdown file.
    pub fn new(path: &Path, text: Vec<u8>, encoding: TextEncoding, block_line: Option<u32>) -> Result<Self> {
        let lexed = lex::lex(&text);
        let lines = &lexed.preprocessor_lines;
        let mut branches = preprocessor::branches(&text, lines, &lexed.tokens);
        let (line_marks, quoted_includes) =
            (preprocessor::line_marks(&text, lines), preprocessor::quoted_includes(&text, lines));
        let code = Code::new(text, preprocessor::drop_unbalanced(lexed.tokens, &mut branches));
        let shown = files::shown(path);
        ensure!(
            code.deepest_nesting <= DEEPEST_NESTING,
            "{shown} nests brackets deeper than the limit of {DEEPEST_NESTING}"
        );
        let mut source = Self {
            path: path.into(),
            key: files::key(path),
            statements: statement::statements(&code),
            line_starts: lex::line_starts(&code.text),
            preprocessor_lines: lines.iter().map(|line| line.span.clone()).collect(),
            comments: lexed.comments,
            index: Default::default(),
            code,
            branches,
            quoted_includes,
            block_line,
            completion: None,
            missing: None,
            line_marks,
            encoding,
        };
        for index in 0..source.statements.len() {
            let span = source.code.span(&source.statements[index].tokens);
            if source.branch_at(span.start) != source.branch_at(span.end - 1) {
                let specifiers = &mut source.statements[index].specifiers;
                (specifiers.opaque, specifiers.is_static) = (true, false);
            }
        }
        Ok(source)
    }

    /// The same file or block with another text.
    pub fn with_text(&self, text: Vec<u8>) -> Result<Self> {
        let completion = self.completion.clone();
        Ok(Self { completion, ..Self::new(&self.path, text, self.encoding, self.block_line)? })
    }

    fn lines_before(&self) -> u32 {
        self.block_line.map_or(0, |line| line - 1)
    }

    /// The line of a byte, counted from 1 in the whole file.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32 + self.lines_before()
    }

    /// The bytes of a line, with its line end. Empty outside the text.
    pub fn line_span(&self, line: u32) -> Range<usize> {
        let start_of = |index: usize| self.line_starts.get(index).copied().unwrap_or(self.code.text.len());
        match line.checked_sub(self.lines_before() + 1) {
            Some(index) => start_of(index as usize)..start_of(index as usize + 1),
            None => 0..0,
        }
    }

    /// The byte at which a token starts.
    pub fn offset_of(&self, token: usize) -> usize {
        self.code.tokens[token].span().start
    }

    /// The line on which a statement starts.
    pub fn first_line(&self, statement: usize) -> u32 {
        self.line_of(self.offset_of(self.statements[statement].tokens.start))
    }

    /// The line on which a statement, or the header of a function or a loop, ends.
    pub fn last_line(&self, statement: usize) -> u32 {
        self.line_of(self.offset_of(self.statements[statement].tokens.end - 1))
    }

    /// The statements that have a token in these bytes.
    pub fn statements_in(&self, bytes: Range<usize>) -> Range<usize> {
        let first = self.statements.partition_point(|statement| self.code.span(&statement.tokens).end <= bytes.start);
        first
            ..self.statements.partition_point(|statement| self.offset_of(statement.tokens.start) < bytes.end).max(first)
    }

    /// The name of the function that a statement lies in or heads.
    pub fn function_name(&self, statement: usize) -> Option<&str> {
        let header = &self.statements[self.statements[statement].function?];
        Some(self.code.word(header.declarators.first()?.name))
    }

    /// The innermost `#if` branch around a byte.
    pub fn branch_at(&self, offset: usize) -> Option<usize> {
        let last_opened = self.branches.partition_point(|branch| branch.span.start <= offset).checked_sub(1);
        std::iter::successors(last_opened, |&index| self.branches[index].parent)
            .find(|&index| self.branches[index].span.contains(&offset))
    }

    /// Whether a byte lies in an `#if` branch whose tokens are left out.
    pub fn is_dropped(&self, offset: usize) -> bool {
        let mut around = std::iter::successors(self.branch_at(offset), |&index| self.branches[index].parent);
        around.any(|index| self.branches[index].is_dropped)
    }

    /// The lines of this file that the compiler calls `line` of `file`. Only `#line` makes them differ.
    pub fn physical_lines(&self, file: &str, line: u32) -> Vec<u32> {
        let start_of = |index: usize| self.line_marks.get(index).map_or(u32::MAX, |mark| self.line_of(mark.offset) + 1);
        let unmarked = (file == self.key && line < start_of(0)).then_some(line);
        let marked = self.line_marks.iter().enumerate().filter_map(|(index, mark)| {
            let named = |name: &String| files::base_name(file) == files::base_name(name);
            let physical = line.checked_sub(mark.line)?.checked_add(start_of(index))?;
            (mark.file.as_ref().map_or(file == self.key, named) && physical < start_of(index + 1)).then_some(physical)
        });
        unmarked.into_iter().chain(marked).collect()
    }

    /// The text for a compiler to read from another file, and still report under this one's name and lines.
    pub fn relocated(&self, text: &[u8]) -> Vec<u8> {
        let path = alias::of(&self.path);
        let name = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}"));
        let mark = format!("#line {} \"{}\"\n", self.block_line.unwrap_or(1), name.collect::<String>());
        let prelude = self.completion.as_ref().map_or("", |completion| &completion.prelude);
        [prelude.as_bytes(), mark.as_bytes(), text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)].concat()
    }

    /// How an observation refers to a statement.
    pub fn spot(&self, statement: usize) -> crate::model::Spot {
        crate::model::Spot { statement: statement as u32, file: self.key.clone() }
    }

    /// Whether a statement holds this identifier.
    pub fn mentions(&self, statement: usize, name: &str) -> bool {
        self.statements[statement].tokens.clone().any(|token| self.code.word(token) == name)
    }

    /// Whether it has a `#line` directive.
    pub fn has_line_marks(&self) -> bool {
        !self.line_marks.is_empty()
    }

    /// The string literals of a statement that the program can use: none of an attribute or `asm`.
    pub fn literals(&self, statement: usize) -> Vec<Literal> {
        let statement = &self.statements[statement];
        let first_word = self.code.word(statement.tokens.start);
        let ranges = match statement.form {
            Form::Declaration => {
                statement.declarators.iter().filter_map(|declarator| declarator.initializer.clone()).collect()
            }
            Form::Function { .. } => Vec::new(),
            _ if declarator::is_attribute_word(first_word) || first_word.to_lowercase().ends_with("static_assert") => {
                Vec::new()
            }
            _ => vec![statement.tokens.clone()],
        };
        ranges.into_iter().flat_map(|range| literal::literals(&self.code.text, &self.code.tokens, range)).collect()
    }

    /// The text of some bytes.
    pub fn decode(&self, bytes: Range<usize>) -> std::borrow::Cow<'_, str> {
        self.encoding.decode_without_bom_handling(&self.code.text[bytes]).0
    }

    /// An error unless all of it is valid in its encoding.
    pub fn check_encoding(&self) -> Result<()> {
        decode_strictly(&self.path, &self.code.text, self.encoding).map(drop)
    }

    /// A comment's text, without `/*`, `*/` and decoration.
    pub fn comment_body(&self, comment: usize) -> String {
        crate::claim::body_of(&self.decode(self.comments[comment].span.clone()))
    }

    /// The lines around `marked`, and as far as `also_line` if that is close.
    pub fn excerpt(&self, marked: Range<usize>, also_line: Option<u32>) -> Box<Excerpt> {
        let (first, last) = (self.line_of(marked.start), self.line_of(marked.end.saturating_sub(1).max(marked.start)));
        let also = also_line.filter(|line| line.abs_diff(first) <= 3).unwrap_or(first);
        let first_line = first.min(also);
        let start = self.line_span(first_line).start.max(marked.start.saturating_sub(LONGEST_EXCERPT));
        let end = self.line_span(last.max(also)).end.min(marked.end + LONGEST_EXCERPT);
        let part =
            |bytes| self.decode_as_written(bytes).replace("\r\n", "\n").replace('\r', "\n").replace('\u{feff}', "");
        let (before, inside) = (part(start..marked.start), part(marked.clone()));
        let text = format!("{before}{inside}{}", part(marked.end..end).trim_end());
        let lead = self.line_span(first).start..marked.start;
        let column = if lead.len() > LONGEST_COUNTED { lead.len() } else { part(lead).chars().count() };
        let position = (first, column as u32 + 1);
        Box::new(Excerpt { first_line, text, marked: before.len()..before.len() + inside.len(), position })
    }

    /// Points a problem at a comment.
    pub fn at_comment(&self, comment: usize, problem: Problem) -> Problem {
        let span = self.comments[comment].span.clone();
        let line = Some(self.line_of(span.start));
        Problem { line, excerpt: Some(self.excerpt(span, None)), ..problem.in_file(&self.key) }
    }
}
