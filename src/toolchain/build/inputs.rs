//! Every file whose content, or absence, a compilation or a link depended on.

use std::fs::File;
use std::io::Read as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::hints::{Hints, has_untracked_strings, heeds_comments, is_c, is_preprocessed, is_untracked};
use super::{Build, pasting};
use crate::cache::{Aspect, Input};
use crate::config::flags;
use crate::image::LARGEST_IMAGE_MIB;
use crate::support::alias;
use crate::support::files::{self, key};
use crate::support::groups::distinct;
use crate::syntax::Include;
use crate::toolchain::compiler::{run_tool, search_path};

/// The starts of flags that make the compiler read files that it does not list, or search folders not known here.
const UNTRACKED_FLAGS: [&str; 13] = [
    "@",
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

/// A file that the compiler read.
struct Read<'a> {
    path: &'a PathBuf,
    is_system: bool,
    hints: Arc<Hints>,
}

/// Each name in each folder.
fn joined(folders: impl IntoIterator<Item = impl AsRef<Path>>, names: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    folders.into_iter().flat_map(|folder| names.iter().map(move |name| folder.as_ref().join(name))).collect()
}

/// It only names its members, and GNU ld does not list those.
fn is_thin_archive(path: &Path) -> bool {
    let mut magic = [0; 8];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"!<thin>\n"
}

/// Gathers inputs. A path that cannot be named as text spoils the list.
#[derive(Default)]
struct List(Vec<(Aspect, PathBuf)>);

impl List {
    fn add(&mut self, aspect: Aspect, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.0.extend(paths.into_iter().map(|path| (aspect, path.as_ref().into())));
    }

    /// A tool that has come by a real path in the project would not find that of another checkout.
    fn pin_if_real<'a>(&mut self, listed: impl IntoIterator<Item = &'a PathBuf>) {
        let project = alias::project_folder();
        if listed.into_iter().any(|path| path.starts_with(&project)) {
            self.add(Aspect::Location, [project]);
        }
    }

    /// Under `#pragma once`, gcc passes over a header that has the text and the time of another, and does not list it.
    fn has_unread_twin(&self, files: &[Read]) -> bool {
        let size = |path: &Path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        let sizes: Vec<u64> =
            files.iter().filter(|file| file.hints.is_once_only).flat_map(|file| size(file.path)).collect();
        if sizes.is_empty() {
            return false;
        }
        let read: Vec<_> = files.iter().map(|file| key(file.path)).collect();
        self.0
            .iter()
            .any(|(_, path)| size(path).is_some_and(|size| sizes.contains(&size)) && !read.contains(&key(path)))
    }

    fn finish(self) -> Option<Vec<Input>> {
        distinct(self.0.iter().map(|(aspect, path)| Input::new(*aspect, path))).into_iter().collect()
    }
}

impl Build<'_> {
    /// `listed` is what the compiler says it read, and `copies` is what that alias stands for.
    /// `is_unseen` says that an assembler ran on text that varplace has not read. `None` if there is no telling.
    pub(super) fn inputs_of_compilation(
        &self,
        listed: &[PathBuf],
        copies: Option<&Path>,
        is_unseen: bool,
    ) -> Option<Vec<Input>> {
        let is_untracked_flag = |flag: &String| {
            UNTRACKED_FLAGS.iter().any(|start| flag.starts_with(start))
                || is_untracked(flag.as_bytes())
                || flag.contains("__has_include")
                || ["--sysroot", "-isysroot"].iter().any(|start| flag.starts_with(start))
                    && !self.compiler.target.flags.contains(flag)
        };
        if !self.trail.is_kept() || self.compiler.hides_headers || self.flags.iter().any(is_untracked_flag) {
            return None;
        }
        let read: Vec<PathBuf> = listed.iter().map(|path| alias::resolve(path, copies).into()).collect();
        let system = &self.compiler.facts.include_folders;
        let mut files = Vec::new();
        for path in &read {
            let is_system = system.iter().any(|folder| path.starts_with(folder));
            let hints = || Hints::read(path, is_system).filter(|_| path.is_absolute());
            let is_copy = copies.is_some_and(|folder| path.starts_with(folder));
            let hints = if is_copy { hints() } else { self.compiler.hints.get(path.clone(), hints) }?;
            files.push(Read { path, is_system, hints });
        }
        let of_flags: Vec<String> =
            flags::values_of(&self.flags, "-D").flat_map(|value| pasting::pieces_in(value.as_bytes())).collect();
        let pieces = distinct(files.iter().flat_map(|file| &file.hints.pieces).chain(&of_flags));
        let may_hold_assembly =
            files.iter().any(|file| file.hints.may_hold_assembly) || self.flags.iter().any(|flag| flag.contains("asm"));
        if pasting::may_spell_a_word(&pieces)
            || is_unseen && may_hold_assembly && has_untracked_strings(&self.expanded(read.first()?)?)
        {
            return None;
        }
        let heeds_comments = self.compiler.heeds_comments
            || heeds_comments(&self.flags)
            || !is_c(read.first()?)
            || files.iter().any(|file| file.hints.heeds_comments);
        let mut list = List::default();
        list.pin_if_real(listed.iter().chain(system));
        for file in &files {
            list.add(if file.is_system || heeds_comments { Aspect::Content } else { Aspect::Code }, [file.path]);
        }
        self.add_places_searched(&files, &mut list);
        if list.has_unread_twin(&files) {
            return None;
        }
        let is_script = |path: &PathBuf| flags::linker_scripts(&self.flags).any(|script| script == path);
        let named = flags::named_files(&self.flags).filter(|path| !read.contains(path) && !is_script(path));
        list.add(Aspect::Content, named);
        list.add(Aspect::Content, flags::values_of(&self.flags, "-B"));
        list.finish()
    }

    /// A source with its macros expanded, by a run of the preprocessor that is no step of the cache.
    fn expanded(&self, source: &Path) -> Option<Vec<u8>> {
        if is_preprocessed(source) {
            return files::read(source, LARGEST_IMAGE_MIB).ok();
        }
        let (mut command, output) = (self.driver(), self.folder.join("expanded.i"));
        command.args(self.arguments()).args(["-E", "-x", "c"]).arg(alias::of(source)).arg("-o").arg(&output);
        run_tool(command).ok().filter(|finished| finished.succeeded())?;
        files::read(&output, LARGEST_IMAGE_MIB).ok()
    }

    /// The places where a new header would be found, perhaps before one that was read.
    fn add_places_searched(&self, files: &[Read], list: &mut List) {
        let (system, users) = (&self.compiler.facts.include_folders, self.user_include_folders());
        let (mut quoted, mut bracketed) = (Vec::from_iter(self.forced_headers().map(Path::new)), Vec::new());
        for file in files {
            let mut own = Vec::new();
            for include in &file.hints.includes {
                match include {
                    Include::Quoted(name) => own.push(Path::new(name)),
                    Include::Bracketed(name) => bracketed.push(Path::new(name)),
                    // It may be any tail of the path of any file.
                    Include::Computed => own.extend(files.iter().flat_map(|file| {
                        file.path.ancestors().skip(1).filter_map(|folder| file.path.strip_prefix(folder).ok())
                    })),
                }
            }
            let asked = file.hints.asked.iter().map(PathBuf::as_path);
            let is_computed = file.hints.includes.iter().any(|include| matches!(include, Include::Computed));
            bracketed.extend(asked.clone().chain(own.iter().copied().filter(|_| is_computed)));
            own.extend(asked);
            list.add(Aspect::Presence, joined(file.path.parent(), &own));
            quoted.extend(own);
        }
        let (quoted, bracketed) = (distinct(quoted), distinct(bracketed));
        let all = distinct([&quoted[..], &bracketed].concat());
        let named = |options: &'static [&str]| options.iter().flat_map(|option| flags::values_of(&self.flags, option));
        list.add(Aspect::Presence, joined(named(&["-iquote"]), &quoted));
        list.add(Aspect::Presence, joined(&self.compiler.quoted_folders, &quoted));
        list.add(Aspect::Presence, joined(named(&["-I"]).map(PathBuf::from).chain(search_path("CPATH")), &all));
        // gcc lists these by their real paths, so only the content shows that a link now leads elsewhere.
        list.add(Aspect::Content, joined(named(&["-isystem", "-idirafter"]), &all));
        // A system folder is watched as a whole; a user's changes too often for that.
        list.add(Aspect::Content, joined(system, &distinct(all.iter().filter_map(|name| name.parent()))));
        // A precompiled header takes the place of one that the source itself names.
        let first = files.iter().take(1).flat_map(|file| &file.hints.includes).flat_map(|include| match include {
            Include::Quoted(name) | Include::Bracketed(name) => vec![Path::new(name)],
            Include::Computed => quoted.clone(),
        });
        let first = first.chain(self.forced_headers().map(Path::new));
        let precompiled: Vec<PathBuf> = first.map(|name| format!("{}.gch", name.display()).into()).collect();
        let folders = users.iter().map(PathBuf::as_path).chain(files.first().and_then(|file| file.path.parent()));
        list.add(Aspect::Content, joined(folders, &precompiled));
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
            if is_thin_archive(&path) {
                return None;
            } else if path.is_absolute() {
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
