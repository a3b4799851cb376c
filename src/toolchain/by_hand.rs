//! What a reader must add to a cell's flags to link its program with a plain command.

use std::path::{Path, PathBuf};

use super::{Build, Link, stubs};

/// For code with no `main`.
const NO_ENTRY: [&str; 2] = ["-nostartfiles", "-Wl,-e,0"];
const MATHS: &str = "-lm";

impl Build<'_> {
    /// The options with which a trial links. `None` if something is left undefined with any of them.
    pub fn options_to_link_by_hand(&self, objects: &[PathBuf], has_main: bool) -> Option<Vec<String>> {
        let needs_no_entry = !has_main && !self.has_linker_script();
        let entry = if needs_no_entry { &NO_ENTRY[..] } else { &[] };
        let trial = |options: Vec<&str>| {
            let extra = options.into_iter().map(String::from).collect();
            Link { output: "by-hand", is_complete: true, wants_map: false, extra }
        };
        let trials = [entry.into(), [entry, &[MATHS]].concat()].map(trial);
        let link = trials.into_iter().find(|link| self.is_self_contained(objects) || self.links(objects, link))?;
        Some(self.library_option(&link).map(String::from).into_iter().chain(link.extra).collect())
    }

    fn links(&self, objects: &[PathBuf], link: &Link) -> bool {
        // Nothing reads the image, and copying the libraries' debug information is a third of the work.
        self.link(objects, &Link { extra: [&link.extra[..], &["-Wl,-S".into()]].concat(), ..*link }).is_ok()
    }

    /// Whether the code needs nothing of the libraries, and has no name in common with the start files.
    fn is_self_contained(&self, objects: &[PathBuf]) -> bool {
        let is_alone = |code: Vec<Vec<u8>>| {
            stubs::missing_from(&code).is_ok_and(|missing| missing.is_empty()) && !stubs::defines_reserved_name(&code)
        };
        self.is_plain()
            && objects.iter().all(|object| object.is_relative())
            && self.machine_code(objects, Path::new("")).is_ok_and(is_alone)
    }
}
