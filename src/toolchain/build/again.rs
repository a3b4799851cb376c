//! Builds the same code again, and has the compiler say more about it.

use std::fs;
use std::path::Path;

use super::Build;
use crate::model::Name;

const MERGES: &str = "merged-functions.txt";

impl<'a> Build<'a> {
    /// The same build in another folder, with debug information that shows every stack slot and with a list of the
    /// functions that were merged. None of these flags changes the code.
    pub fn with_more_evidence(&self, folder: &'a Path) -> Self {
        let compiler = self.compiler.facts.compiler;
        let mut flags = self.flags.clone();
        if compiler.is_clang() {
            // Otherwise "it lies in this slot" becomes a list of the values that are stored there.
            flags.extend(["-mllvm", "-instcombine-lower-dbg-declare=0"].map(String::from));
            if self.has_lto() {
                flags.push("-Wl,-plugin-opt=-instcombine-lower-dbg-declare=0".into());
            }
            if compiler.major() >= 17 {
                flags.extend(["-Xclang", "-fexperimental-assignment-tracking=disabled"].map(String::from));
            }
        } else {
            // Untracked, a variable has the one place that it was given. At O0 only tracking finds a realigned one.
            flags.push(if self.level.is_optimized() { "-fno-var-tracking" } else { "-fvar-tracking" }.into());
            let report = if compiler.major() >= 10 { "-fopt-info-ipa-optimized" } else { "-fdump-ipa-icf" };
            flags.push(format!("{report}={MERGES}"));
        }
        Self { flags, folder, ..self.clone() }
    }

    /// The functions that the last step merged, each with its original.
    pub fn take_merged_functions(&self) -> Vec<(Name, Name)> {
        let path = self.folder.join(MERGES);
        let report = fs::read(&path).unwrap_or_default();
        let _ = fs::remove_file(path);
        String::from_utf8_lossy(&report).lines().filter_map(merged_function).collect()
    }
}

/// Reads `a.c:12:5: optimized: Semantic equality hit:original/7->copy/8`.
fn merged_function(line: &str) -> Option<(Name, Name)> {
    let (original, copy) = line.split_once("Semantic equality hit:")?.1.split_once("->")?;
    let name = |node: &str| node.trim().split(['/', '.']).next().map(Name::from);
    name(copy).zip(name(original))
}
