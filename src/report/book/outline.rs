//! Folders and examples, to chapters and pages in teaching order.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::lesson::{Lesson, read_markdown};
use super::{COMPILERS, CONTENTS, MYTHS, markdown};
use crate::model::Name;
use crate::observe::Example;
use crate::support::files::{self, WORKING_FOLDER};
use crate::support::groups::group_by;
use crate::support::words::{join, printable};
use crate::syntax::TextEncoding;

const README: &str = "README.md";
/// At four bytes each, these still fit in a file name.
const LONGEST_SLUG: usize = 60;

pub struct Outline {
    pub cover: Page,
    pub chapters: Vec<Chapter>,
    /// In the order of the examples.
    pub entries: Vec<Entry>,
    pub has_myths: bool,
    /// For the key of each source, folder and README: its page.
    pub page_names: FxHashMap<Name, String>,
}

pub struct Page {
    pub name: String,
    pub title: Markup,
    pub plain_title: String,
    pub lesson: Lesson,
    /// Where the lesson's links start from.
    pub folder: PathBuf,
}

pub struct Chapter {
    pub page: Page,
    /// Indices of examples, in teaching order.
    pub examples: Vec<usize>,
}

pub struct Entry {
    pub page: Page,
    pub chapter: usize,
    /// From 0 within the chapter.
    pub position: usize,
    /// The source's path within the corpus.
    pub path: String,
}

impl Page {
    fn new(name: String, lesson: Lesson, fallback_title: &str, folder: &Path) -> Self {
        let (title, plain_title) = match &lesson.title {
            Some(heading) => (markdown::title(heading), markdown::plain(heading)),
            None => (html! { (printable(fallback_title)) }, printable(fallback_title).into()),
        };
        Self { name, title, plain_title, lesson, folder: folder.into() }
    }
}

impl Outline {
    pub fn new(roots: &[PathBuf], examples: &[Example], encoding: TextEncoding) -> Result<Self> {
        let roots: Vec<PathBuf> = roots.iter().map(|root| files::absolute(root)).collect();
        let located: Vec<_> = examples.iter().map(|example| locate(&example.source().path, &roots)).collect();
        let folder_of = |index: usize| located[index].1.parent().unwrap_or(Path::new(""));
        let mut order: Vec<usize> = (0..examples.len()).collect();
        order.sort_by_cached_key(|&index| (located[index].0, natural(folder_of(index)), natural(&located[index].1)));

        let mut taken = FxHashSet::from_iter([CONTENTS, MYTHS, COMPILERS].map(String::from));
        let mut page_names = FxHashMap::default();
        let mut introduce = |folder: &Path, name: &String| -> Result<Lesson> {
            let readme = folder.join(README);
            page_names.extend([(files::key(folder), name.clone()), (files::key(&readme), name.clone())]);
            Ok(if readme.is_file() {
                Lesson::of_document(&read_markdown(&readme, encoding)?)
            } else {
                Lesson::default()
            })
        };
        let (cover_folder, cover_lesson) = match &roots[..] {
            [root] if root.is_dir() => (root.as_path(), introduce(root, &CONTENTS.into())?),
            _ => (WORKING_FOLDER.as_path(), Lesson::default()),
        };
        let cover = Page::new(CONTENTS.into(), cover_lesson, "Where C puts things", cover_folder);

        let (mut chapters, mut entries) = (Vec::new(), Vec::new());
        for (folder, members) in group_by(order.into_iter().map(|index| (folder_of(index), index))) {
            let real_folder = |index: usize| examples[index].source().path.parent().unwrap_or(Path::new("/"));
            let is_top = folder.as_os_str().is_empty();
            let name = unique_name(if is_top { Path::new("examples") } else { folder }, &mut taken);
            let lesson = if is_top { Lesson::default() } else { introduce(real_folder(members[0]), &name)? };
            let title = if is_top { "Examples".into() } else { folder_title(folder) };
            for (position, &index) in members.iter().enumerate() {
                let (source, path) = (examples[index].source(), &located[index].1);
                let mut title = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                title.extend(source.block_line.map(|line| format!(", line {line}")));
                let name = unique_name(&path.with_extension(""), &mut taken);
                let page = Page::new(name, Lesson::of_example(source, encoding)?, &title, real_folder(index));
                let path = path.to_string_lossy().into_owned();
                entries.push((index, Entry { page, chapter: chapters.len(), position, path }));
            }
            chapters
                .push(Chapter { page: Page::new(name, lesson, &title, real_folder(members[0])), examples: members });
        }
        entries.sort_by_key(|(index, _)| *index);
        let entries: Vec<Entry> = entries.into_iter().map(|(_, entry)| entry).collect();
        for (example, entry) in examples.iter().zip(&entries) {
            page_names.entry(example.source().key.clone()).or_insert_with(|| entry.page.name.clone());
        }
        let has_myths = entries.iter().any(|entry| entry.page.lesson.myth.is_some());
        Ok(Self { cover, chapters, entries, has_myths, page_names })
    }

    /// The pages before and after a chapter's own page (`None`) or one of its examples.
    pub fn neighbours(&self, chapter: usize, position: Option<usize>) -> (&Page, Option<&Page>) {
        let example = |index: &usize| &self.entries[*index].page;
        let own = &self.chapters[chapter];
        let previous = match position {
            None => self.chapters[..chapter].last().and_then(|last| last.examples.last()).map_or(&self.cover, example),
            Some(position) => own.examples[..position].last().map_or(&own.page, example),
        };
        let next = own.examples.get(position.map_or(0, |position| position + 1)).map(example);
        (previous, next.or_else(|| Some(&self.chapters.get(chapter + 1)?.page)))
    }
}

/// Which root a file lies under, and a path for it that holds none of this machine's folders.
fn locate(path: &Path, roots: &[PathBuf]) -> (usize, PathBuf) {
    let index = roots.iter().position(|root| path.starts_with(root)).unwrap_or(0);
    let root = roots.get(index).filter(|root| path.starts_with(root)).map_or(path, PathBuf::as_path);
    let base = match root.parent() {
        _ if roots.len() == 1 && root != path => root,
        _ if root.starts_with(&*WORKING_FOLDER) => WORKING_FOLDER.as_path(),
        parent => parent.unwrap_or(root),
    };
    (index, path.strip_prefix(base).unwrap_or(path).into())
}

/// A sort key by which `2-b` comes before `10-a`.
fn natural(path: &Path) -> Vec<Vec<Vec<u8>>> {
    let padded = |run: &[u8]| match run[0].is_ascii_digit() {
        true => format!("{:0>20}", String::from_utf8_lossy(run)).into_bytes(),
        false => run.to_ascii_lowercase(),
    };
    let alike = |left: &u8, right: &u8| left.is_ascii_digit() == right.is_ascii_digit();
    path.iter().map(|name| name.as_encoded_bytes().chunk_by(alike).map(padded).collect()).collect()
}

/// `03-bare-metal/dma` to `Bare metal / Dma`.
fn folder_title(folder: &Path) -> String {
    let title = |name: &std::ffi::OsStr| {
        let name = name.to_string_lossy();
        let words = name.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['-', '_', ' ']);
        let words = words.filter(|words| !words.is_empty()).unwrap_or(&name).replace(['-', '_'], " ");
        let mut letters = words.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    join(folder.iter().map(title), " / ")
}

/// A file name that needs no escaping in a link, and is unique even where letter case is ignored.
fn unique_name(path: &Path, taken: &mut FxHashSet<String>) -> String {
    let letters: String = path.to_string_lossy().nfkd().filter(|&c| !is_combining_mark(c)).nfc().collect();
    let letters = letters.to_lowercase();
    let words = join(letters.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()), "-");
    let slug: String = if words.is_empty() { "page".into() } else { words.chars().take(LONGEST_SLUG).collect() };
    let mut name = format!("{slug}.html");
    let mut number = 1;
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{slug}-{number}.html");
    }
    name
}
