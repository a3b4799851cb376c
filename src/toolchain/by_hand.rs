//! What a reader must add to a cell's flags to link its program with a plain command.

use std::path::PathBuf;

use super::compiler::run_tool;
use super::{Build, Link};

/// For code with no `main`.
const NO_ENTRY: [&str; 2] = ["-nostartfiles", "-Wl,-e,0"];
const MATHS: &str = "-lm";

impl Build<'_> {
    /// The options with which a trial links. `None` if something is left undefined with any of them.
    pub fn options_to_link_by_hand(&self, objects: &[PathBuf], has_main: bool) -> Option<Vec<String>> {
        let library = self.library_option(&Link { is_complete: true, ..Link::default() });
        let needs_no_entry = !has_main && !self.has_linker_script();
        let always: Vec<&str> = library.into_iter().chain(NO_ENTRY.into_iter().filter(|_| needs_no_entry)).collect();
        let links = |options: &Vec<&str>| {
            let mut command = self.driver();
            command.args(self.arguments()).args(objects).args(options).args(["-o", "by-hand"]);
            command.args(self.script_folders().map(|folder| format!("-L{}", folder.display())));
            run_tool(command).is_ok_and(|finished| finished.succeeded())
        };
        let options = [always.clone(), [&always[..], &[MATHS]].concat()].into_iter().find(links)?;
        Some(options.into_iter().map(String::from).collect())
    }
}
