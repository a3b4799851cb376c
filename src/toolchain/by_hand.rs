//! What a reader must add to a cell's flags to link its program with a plain command.

use std::path::PathBuf;

use super::{Build, Link};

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
        let link = trials.into_iter().find(|link| self.link(objects, link).is_ok())?;
        Some(self.library_option(&link).map(String::from).into_iter().chain(link.extra).collect())
    }
}
