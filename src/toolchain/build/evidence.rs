//! Has the compiler say more about the code that it makes. None of these flags changes that code.

use std::fs;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::Build;
use crate::model::Name;

const MERGES: &str = "merged-functions.txt";
const FINAL_CODE: &str = "optimized.gimple";

pub(in crate::toolchain) fn is_report(name: &str) -> bool {
    name == MERGES || name == FINAL_CODE
}

impl<'a> Build<'a> {
    /// The same build, in which gcc also writes out each function as the optimiser leaves it.
    pub fn with_final_code(&self) -> Self {
        let mut build = self.clone();
        if !self.compiler.is_clang() && self.level.is_optimized() && !self.has_lto() {
            build.flags.push(format!("-fdump-tree-optimized={FINAL_CODE}"));
        }
        build
    }

    /// Names that include those of all variables that the last compilation kept in memory. `None` if it did not say.
    pub fn take_names_in_memory(&self) -> Option<FxHashSet<Name>> {
        Some(names_in_memory(&self.take(FINAL_CODE)?))
    }

    fn take(&self, report: &str) -> Option<String> {
        let path = self.folder.join(report);
        let text = fs::read(&path).ok()?;
        fs::remove_file(path).ok()?;
        Some(String::from_utf8_lossy(&text).into_owned())
    }

    /// The same build in another folder, with debug information that shows every stack slot and with a list of the
    /// functions that were merged.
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
        self.take(MERGES).unwrap_or_default().lines().filter_map(merged_function).collect()
    }
}

/// The words of the statements. A variable in memory appears there as `n`, and any other as `n_3` or `n_1(D)`.
fn names_in_memory(final_code: &str) -> FxHashSet<Name> {
    let (mut names, mut is_in_body) = (FxHashSet::default(), false);
    for line in final_code.lines() {
        is_in_body = line != "}" && (is_in_body || line.trim_start().starts_with("<bb "));
        if is_in_body && !line.trim_start().starts_with("# DEBUG") {
            names.extend(line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(Name::from));
        }
    }
    names
}

/// Reads `a.c:12:5: optimized: Semantic equality hit:original/7->copy/8`.
fn merged_function(line: &str) -> Option<(Name, Name)> {
    let (original, copy) = line.split_once("Semantic equality hit:")?.1.split_once("->")?;
    let name = |node: &str| node.trim().split(['/', '.']).next().map(Name::from);
    name(copy).zip(name(original))
}
