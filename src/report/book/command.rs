//! A compiler's command line, without this machine's folders.

use std::path::Path;

use super::Book;
use crate::support::files::base_name;
use crate::support::words::join;
use crate::toolchain::Compiler;

impl Book<'_> {
    pub(super) fn command<'b>(&'b self, compiler: &'b Compiler, more: impl IntoIterator<Item = &'b String>) -> String {
        let target = &compiler.target;
        let words = target.command.iter().chain(&target.flags).chain(self.flags).chain(more);
        join(words.map(|word| join(word.split(',').map(without_folder), ",")), " ")
    }
}

/// `-I/home/me/include` to `-Iinclude`. A slash that starts no path of this machine stays, as in `-DHALF=1/2`.
fn without_folder(word: &str) -> String {
    let is_local = |path: &str| Path::new(path).ancestors().any(|folder| folder.parent().is_some() && folder.exists());
    match word.find('/').map(|slash| word.split_at(slash)) {
        Some((option, path)) if is_local(path) => {
            format!("{option}{}", base_name(path.trim_end_matches('/')))
        }
        _ => word.into(),
    }
}
