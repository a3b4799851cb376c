//! Folders and examples, to chapters and pages in teaching order.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lesson::{Lesson, Myth, read_markdown};
use super::listing::lines_of_block;
use super::names::{folder_title, locate, natural, unique_name};
use super::{COMPILERS, CONTENTS, MYTHS, cjk, markdown};
use crate::model::Name;
use crate::observe::Example;
use crate::support::files::{self, WORKING_FOLDER};
use crate::support::groups::group_by;
use crate::support::words::{join, printable};
use crate::syntax::TextEncoding;

const README: &str = "README.md";
const BOOK_TITLE: &str = "Where C puts things";

pub struct Outline {
    pub cover: Page,
    pub chapters: Vec<Chapter>,
    /// In teaching order.
    pub entries: Vec<Entry>,
    /// The myths, in teaching order.
    pub cases: Vec<Case>,
    /// For each example, the bytes of the comment that its page shows as the lesson.
    pub lesson_comments: Vec<Range<usize>>,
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
    /// A C file, or the checked blocks of a Markdown file.
    pub examples: Vec<usize>,
    pub language: &'static str,
}

pub struct Chapter {
    pub page: Page,
    pub entries: Range<usize>,
}

/// The page of one file.
pub struct Entry {
    pub page: Page,
    pub chapter: usize,
    /// From 0 within the chapter.
    pub position: usize,
    /// The file's path within the corpus.
    path: String,
}

/// A myth, and the example that answers it.
pub struct Case {
    pub example: usize,
    pub myth: Myth,
    pub title: Markup,
    pub page_name: String,
    pub folder: PathBuf,
}

impl Page {
    fn new(name: String, lesson: Lesson, fallback_title: &str, folder: &Path, examples: Vec<usize>) -> Self {
        let (title, plain_title) = match &lesson.title {
            Some(heading) => (markdown::title(heading), markdown::plain(heading)),
            None => (html! { (printable(fallback_title)) }, printable(fallback_title).into()),
        };
        Self { name, title, plain_title, lesson, folder: folder.into(), examples, language: "en" }
    }

    /// All that it says outside code.
    pub fn words(&self) -> String {
        let Lesson { title, text, myth, .. } = &self.lesson;
        let myth = myth.iter().flat_map(|myth| [&myth.written, &myth.measured, &myth.afterword]);
        join(title.iter().chain([text]).chain(myth).map(|part| markdown::plain(part)), " ")
    }

    fn cases(&self, examples: &[Example]) -> Vec<Case> {
        let (lines, mut read) = (self.lesson.text.lines().collect::<Vec<_>>(), 0);
        let case = |&example: &usize| {
            let source = examples[example].source();
            let (title, myth) = match lines_of_block(source) {
                None => (None, self.lesson.myth.clone()?),
                // Each side of a block has a line for its fence.
                Some(block) => {
                    let start = std::mem::replace(&mut read, block.end as usize);
                    Lesson::myth_of_block(
                        source,
                        &lines.get(start..(block.start as usize).saturating_sub(2))?.join("\n"),
                    )?
                }
            };
            let title = title.map_or(self.title.clone(), |title| markdown::title(&title));
            Some(Case { example, myth, title, page_name: self.name.clone(), folder: self.folder.clone() })
        };
        self.examples.iter().filter_map(case).collect()
    }
}

impl Outline {
    pub fn new(roots: &[PathBuf], examples: &[Example], encoding: TextEncoding) -> Result<Self> {
        let roots: Vec<PathBuf> = roots.iter().map(|root| files::absolute(root)).collect();
        let by_file = group_by(examples.iter().enumerate().map(|(index, example)| (&example.source().path, index)));
        let mut located: Vec<_> = by_file.iter().map(|(file, _)| (locate(file, &roots), *file)).collect();
        let folder_of = |path: &Path| path.parent().unwrap_or(Path::new("")).to_owned();
        located.sort_by_cached_key(|((root, path), _)| (*root, natural(&folder_of(path)), natural(path)));
        let mut unplaced: FxHashMap<&PathBuf, Vec<usize>> = by_file.into_iter().collect();

        let mut taken = FxHashSet::from_iter([CONTENTS, MYTHS, COMPILERS].map(String::from));
        let mut page_names = FxHashMap::default();
        // The checked blocks of a README stay in it, and get no page of their own.
        let mut introduce =
            |name: String, title: &str, folder: &Path, unplaced: &mut FxHashMap<&PathBuf, Vec<usize>>| {
                let readme = folder.join(README);
                page_names.extend([(files::key(folder), name.clone()), (files::key(&readme), name.clone())]);
                let text = if readme.is_file() { read_markdown(&readme, encoding)? } else { String::new() };
                anyhow::Ok(Page::new(
                    name,
                    Lesson::of_document(&text),
                    title,
                    folder,
                    unplaced.remove(&readme).unwrap_or_default(),
                ))
            };
        let bare = |name: String, title: &str| Page::new(name, Lesson::default(), title, &WORKING_FOLDER, Vec::new());
        let cover = match &roots[..] {
            [root] if root.is_dir() => introduce(CONTENTS.into(), BOOK_TITLE, root, &mut unplaced)?,
            _ => bare(CONTENTS.into(), BOOK_TITLE),
        };
        located.retain(|(_, file)| unplaced.contains_key(file));

        let (mut chapters, mut entries) = (Vec::new(), Vec::new());
        for (folder, members) in group_by(located.iter().map(|((_, path), file)| (folder_of(path), (path, *file)))) {
            let page = match folder.as_os_str().is_empty() {
                true => bare(unique_name(Path::new("examples"), &mut taken), "Examples"),
                false => introduce(
                    unique_name(&folder, &mut taken),
                    &folder_title(&folder),
                    &folder_of(members[0].1),
                    &mut unplaced,
                )?,
            };
            let start = entries.len();
            for (path, file) in members {
                let Some(own) = unplaced.remove(file) else { continue };
                let lesson = match examples[own[0]].source() {
                    source if source.block_line.is_none() => Lesson::of_source(source),
                    _ => Lesson::of_document(&read_markdown(file, encoding)?),
                };
                let title = path.file_name().unwrap_or_default().to_string_lossy();
                let page =
                    Page::new(unique_name(&path.with_extension(""), &mut taken), lesson, &title, &folder_of(file), own);
                let path = path.to_string_lossy().into_owned();
                entries.push(Entry { page, chapter: chapters.len(), position: entries.len() - start, path });
            }
            chapters.push(Chapter { page, entries: start..entries.len() });
        }
        let mut lesson_comments = vec![0..0; examples.len()];
        for Entry { page, .. } in &entries {
            page_names.insert(examples[page.examples[0]].source().key.clone(), page.name.clone());
            lesson_comments[page.examples[0]] = page.lesson.comment.clone();
        }
        let mut outline = Self { cover, chapters, entries, cases: Vec::new(), lesson_comments, page_names };
        outline.tell_titles_apart();
        outline.find_languages();
        outline.cases = outline.pages().flat_map(|page| page.cases(examples)).collect();
        Ok(outline)
    }

    /// In teaching order.
    fn pages(&self) -> impl Iterator<Item = &Page> {
        let chapters = self.chapters.iter().flat_map(|chapter| {
            [&chapter.page].into_iter().chain(self.entries[chapter.entries.clone()].iter().map(|entry| &entry.page))
        });
        [&self.cover].into_iter().chain(chapters)
    }

    /// A lesson whose title another page has too gets its file's path after it.
    fn tell_titles_apart(&mut self) {
        let titles = group_by(self.pages().map(|page| (page.plain_title.clone(), ())));
        let repeated: FxHashSet<String> =
            titles.into_iter().filter(|(_, all)| all.len() > 1).map(|(title, _)| title).collect();
        for Entry { page, path, .. } in
            self.entries.iter_mut().filter(|entry| repeated.contains(&entry.page.plain_title))
        {
            let path = printable(path);
            (page.title, page.plain_title) = match page.lesson.title {
                Some(_) => (html! { (page.title) " (" (path) ")" }, format!("{} ({path})", page.plain_title)),
                None => (html! { (path) }, path.into()),
            };
        }
    }

    /// A page with no words of its own has the language of the whole book.
    fn find_languages(&mut self) {
        let of_book = cjk::language_of(&join(self.pages().map(Page::words), " "));
        let chapters = self.chapters.iter_mut().map(|chapter| &mut chapter.page);
        for page in
            [&mut self.cover].into_iter().chain(chapters).chain(self.entries.iter_mut().map(|entry| &mut entry.page))
        {
            let words = page.words();
            page.language = if words.trim().is_empty() { of_book } else { cjk::language_of(&words) }.unwrap_or("en");
        }
    }

    /// The pages before and after one of a chapter's: its own (`None`) or a lesson's.
    pub fn neighbours(&self, chapter: usize, position: Option<usize>) -> (&Page, Option<&Page>) {
        let lessons = |chapter: &Chapter| &self.entries[chapter.entries.clone()];
        let own = &self.chapters[chapter];
        let previous = match position {
            None => self.chapters[..chapter]
                .last()
                .map_or(&self.cover, |last| lessons(last).last().map_or(&last.page, |entry| &entry.page)),
            Some(position) => lessons(own)[..position].last().map_or(&own.page, |entry| &entry.page),
        };
        let next = lessons(own).get(position.map_or(0, |position| position + 1)).map(|entry| &entry.page);
        (previous, next.or_else(|| Some(&self.chapters.get(chapter + 1)?.page)))
    }
}
