//! Every file whose content, or absence, a compilation or a link depended on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::Build;
use crate::cache::{Aspect, Input};
use crate::config::flags;
use crate::support::groups::distinct;
use crate::support::{alias, files};
use crate::syntax::{HEEDS_COMMENTS, LARGEST_SOURCE_MIB, quoted_includes, uncommented};
use crate::toolchain::compiler::search_path;

/// Words that make a compilation depend on the clock, or on files that the compiler does not list.
const UNTRACKED_WORDS: [&str; 6] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed", ".incbin", ".include"];
/// The starts of flags that make it read such files, or look for headers in folders that are not known here.
const UNTRACKED_FLAGS: [&str; 12] = [
    "-fprofile-use",
    "-fprofile-instr-use",
    "-fprofile-sample-use",
    "-fauto-profile",
    "-fbranch-probabilities",
    "-fmodules",
    "-iwith",
    "--include",
    "-Xpreprocessor",
    "-Wp,-I",
    "-Wp,-i",
    "-Wp,-M",
];

/// What the text of a source or a header says about the inputs of its compilation.
pub struct Hints {
    /// The names in `__has_include`.
    asked: Vec<PathBuf>,
    /// The names in `#include "..."`, or `None` if a macro supplies one.
    quoted: Option<Vec<String>>,
    /// A pragma switches on a warning that reads comments.
    heeds_comments: bool,
}

pub fn is_untracked(text: &[u8]) -> bool {
    UNTRACKED_WORDS.iter().any(|word| has(text, word))
}

fn has(text: &[u8], word: &str) -> bool {
    memmem::find(text, word.as_bytes()).is_some()
}

impl Hints {
    /// `None` if the file depends on something that cannot be watched.
    fn read(path: &Path, is_system: bool) -> Option<Arc<Self>> {
        let text = files::read(path, LARGEST_SOURCE_MIB).ok()?;
        // A system folder is watched as a whole, and so are the comments of its headers.
        let quoted = if is_system { Some(Vec::new()) } else { quoted_includes(&text) };
        let text = if is_system || !is_c(path) { text } else { uncommented(&text) };
        let embeds = memmem::find_iter(&text, "embed").any(|at| text[..at].trim_ascii_end().ends_with(b"#"));
        let heeds_comments = has(&text, "diagnostic")
            && text.split(|&byte| byte == b'\n').any(|line| {
                has(line, "-W") && !has(line, "ignored") && HEEDS_COMMENTS.iter().any(|word| has(line, word))
            });
        let asked = asked_in(&text).filter(|_| !embeds && !is_untracked(&text))?;
        Some(Arc::new(Self { asked, quoted, heeds_comments }))
    }
}

fn is_c(path: &Path) -> bool {
    !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("s"))
}

/// The names in `__has_include`. `None` if a macro supplies one.
fn asked_in(text: &[u8]) -> Option<Vec<PathBuf>> {
    let mut names = Vec::new();
    for at in memmem::find_iter(text, "__has_include") {
        let before = text[..at].trim_ascii_end();
        let before = before.strip_suffix(b"(").unwrap_or(before).trim_ascii_end();
        let rest = &text[at + "__has_include".len()..];
        let rest = rest.strip_prefix(b"_next").unwrap_or(rest);
        let rest = rest.strip_prefix(b"__").unwrap_or(rest).trim_ascii_start();
        let line = &text[memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1)..at];
        match rest.strip_prefix(b"(").map(<[u8]>::trim_ascii_start) {
            _ if before.ends_with(b"define") => {}
            // In a macro, the name is looked for beside whichever file uses that.
            Some([b'"', ..]) if has(line, "define ") => return None,
            Some([b'"' | b'<', name @ ..]) => {
                let end = memchr::memchr2(b'"', b'>', name)?;
                names.push(PathBuf::from(std::str::from_utf8(&name[..end]).ok()?));
            }
            // It asks whether the compiler has the operator, or it is a comment, as after `#endif`.
            None if [&b"def"[..], b"defined"].iter().any(|word| before.ends_with(word)) => {}
            None if has(line, "/*") || has(line, "//") || !line.contains(&b'#') && !line.is_empty() => {}
            _ => return None,
        }
    }
    Some(names)
}

/// Gathers inputs. A path that cannot be named as text spoils the list.
#[derive(Default)]
struct List(Vec<Option<Input>>);

impl List {
    fn add(&mut self, aspect: Aspect, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.0.extend(paths.into_iter().map(|path| Input::new(aspect, path.as_ref())));
    }

    /// A tool that has come by a real path in the project would not find that of another checkout.
    fn pin_if_real(&mut self, listed: &[PathBuf]) {
        let project = alias::project_folder();
        if listed.iter().any(|path| path.starts_with(&project)) {
            self.add(Aspect::Location, [project]);
        }
    }

    fn finish(self) -> Option<Vec<Input>> {
        distinct(self.0).into_iter().collect()
    }
}

impl Build<'_> {
    /// `listed` is what the compiler says it read, and `copies` is what that alias stands for.
    /// `None` if there is no telling.
    pub(super) fn inputs_of_compilation(&self, listed: &[PathBuf], copies: Option<&Path>) -> Option<Vec<Input>> {
        let is_untracked_flag = |flag: &String| {
            UNTRACKED_FLAGS.iter().any(|start| flag.starts_with(start))
                || is_untracked(flag.as_bytes())
                || flag.contains("__has_include")
                || ["--sysroot", "-isysroot"].iter().any(|start| flag.starts_with(start))
                    && !self.compiler.target.flags.contains(flag)
        };
        if !self.trail.is_kept() || self.flags.iter().any(is_untracked_flag) {
            return None;
        }
        let read: Vec<PathBuf> = listed.iter().map(|path| alias::resolve(path, copies).into()).collect();
        let (system, users) = (&self.compiler.facts.include_folders, self.user_include_folders());
        let mut files = Vec::new();
        for path in &read {
            let is_system = system.iter().any(|folder| path.starts_with(folder));
            let hints = || Hints::read(path, is_system).filter(|_| path.is_absolute());
            let is_copy = copies.is_some_and(|folder| path.starts_with(folder));
            files.push((
                path,
                is_system,
                if is_copy { hints() } else { self.compiler.hints.get(path.clone(), hints) }?,
            ));
        }
        let heeds_comments = self.compiler.heeds_comments
            || heeds_comments(&self.flags)
            || !is_c(read.first()?)
            || files.iter().any(|(.., hints)| hints.heeds_comments);

        let beside = files.iter().filter(|(_, is_system, _)| !is_system).filter_map(|(path, ..)| path.parent());
        let folders = distinct(system.iter().chain(&users).map(PathBuf::as_path).chain(beside));
        // Each name by which a file may have been found.
        let names: Vec<&Path> =
            distinct(read.iter().flat_map(|path| folders.iter().filter_map(|folder| path.strip_prefix(folder).ok())));
        let mut list = List::default();
        list.pin_if_real(listed);
        // The places where a new header would hide one that was read.
        let mut hiding: Vec<PathBuf> =
            users.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).collect();
        for (path, is_system, hints) in &files {
            list.add(if *is_system || heeds_comments { Aspect::Content } else { Aspect::Code }, [path]);
            let quoted = hints.quoted.as_ref().map_or(names.clone(), |names| names.iter().map(Path::new).collect());
            for folder in users.iter().map(PathBuf::as_path).chain(path.parent()) {
                hiding.extend(quoted.iter().map(|name| folder.join(name)));
            }
            for folder in system.iter().chain(&users).map(PathBuf::as_path).chain(path.parent()) {
                list.add(Aspect::Presence, hints.asked.iter().map(|name| folder.join(name)));
            }
        }
        let forced: Vec<PathBuf> = self.forced_headers().map(PathBuf::from).collect();
        list.add(Aspect::Content, hiding.iter().chain(&forced).map(|path| format!("{}.gch", path.display())));
        list.add(Aspect::Presence, &hiding);
        // A system folder is watched as a whole; a user's changes too often for that.
        let subfolders = distinct(names.iter().filter_map(|name| name.parent()));
        list.add(Aspect::Content, system.iter().flat_map(|folder| subfolders.iter().map(|name| folder.join(name))));
        let is_script = |path: &PathBuf| flags::linker_scripts(&self.flags).any(|script| script == path);
        list.add(
            Aspect::Content,
            flags::named_files(&self.flags).filter(|path| !read.contains(path) && !is_script(path)),
        );
        list.add(Aspect::Content, flags::values_of(&self.flags, "-B"));
        list.finish()
    }

    fn forced_headers(&self) -> impl Iterator<Item = &str> {
        flags::values_of(&self.flags, "-include").chain(flags::values_of(&self.flags, "-imacros"))
    }

    /// `listed` is what the linker says it read. `None` if there is no telling.
    pub(in crate::toolchain) fn inputs_of_link(&self, listed: Vec<PathBuf>) -> Option<Vec<Input>> {
        if !self.trail.is_kept() {
            return None;
        }
        let named = flags::values_of(&self.flags, "-L").map(Path::new).chain(self.script_folders());
        let users: Vec<PathBuf> = named.map(PathBuf::from).chain(search_path("LIBRARY_PATH")).collect();
        let mut list = List::default();
        let listed = distinct(listed.into_iter().filter(|path| !path.starts_with(self.folder)));
        list.pin_if_real(&listed);
        for path in listed.iter().map(|path| alias::resolve(path, None)) {
            if path.is_absolute() {
                list.add(Aspect::Content, [&path]);
                // Another library of this name may come to hide it.
                let name = Path::new(path.file_name()?);
                let kinds = if name.to_str()?.starts_with("lib") { &["a", "so"][..] } else { &[] };
                for folder in users.iter().chain(&self.compiler.library_folders).map(PathBuf::as_path) {
                    list.add(Aspect::Presence, kinds.iter().map(|kind| folder.join(name).with_extension(kind)));
                }
                list.add(Aspect::Presence, users.iter().map(|folder| folder.join(name)));
            } else if !self.folder.join(&path).exists() {
                // An included script is listed by the name that it was asked for.
                users.iter().find(|folder| folder.join(&path).exists())?;
                list.add(Aspect::Content, users.iter().map(|folder| folder.join(&path)));
            }
        }
        let is_header = |path: &PathBuf| self.forced_headers().any(|header| Path::new(header) == path);
        list.add(Aspect::Content, flags::named_files(&self.flags).filter(|path| !is_header(path)));
        list.add(Aspect::Content, flags::values_of(&self.flags, "-B"));
        list.finish()
    }
}

/// Whether any comment may matter under these options.
pub fn heeds_comments(options: &[String]) -> bool {
    options.iter().any(|option| {
        let option = if option.starts_with('-') { option.clone() } else { format!("={option}") };
        option.split(',').any(|word| word == "-C" || word == "-CC")
            || HEEDS_COMMENTS.iter().any(|part| option.contains(part))
    })
}
