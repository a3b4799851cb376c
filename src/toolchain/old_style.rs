//! C that compilers used to take, and that new ones reject by default.

use super::{Build, Finished};
use crate::model::{Ending, Problem};

/// What clang 15 and later need in place of gcc's `-fpermissive`.
const CLANG_PERMISSIVE: [&str; 5] = [
    "-Wno-error=implicit-int",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=return-type",
];

/// Compiles a rejected file again with older rules, and returns a warning if that worked.
///
/// The compiler's version alone says what to try, as the wording and the colour of its errors vary.
pub fn retry(
    build: &Build,
    first: &Finished,
    compile: impl Fn(&[String]) -> Result<Finished, Problem>,
) -> Result<Option<Problem>, Problem> {
    let compiler = build.compiler.facts.compiler;
    let permissive: &[&str] = match compiler.is_clang() {
        true if compiler.major() >= 15 => &CLANG_PERMISSIVE,
        false if compiler.major() >= 14 => &["-fpermissive"],
        _ => return Ok(None),
    };
    // In C23, `f()` takes no arguments and `bool` is a keyword. A standard that the user chose stays.
    let is_c23 = !compiler.is_clang()
        && compiler.major() >= 15
        && !["-std", "--std", "-ansi"].iter().any(|flag| build.has_flag(flag));
    let attempts = [
        Some(permissive),
        is_c23.then_some(&["-std=gnu17"][..]),
        is_c23.then_some(&["-std=gnu17", "-fpermissive"][..]),
    ];
    for options in attempts.into_iter().flatten().filter(|_| matches!(first.ending, Ending::Exit(_))) {
        if compile(&options.iter().map(|&option| option.into()).collect::<Vec<_>>())?.succeeded() {
            let how = if compiler.is_clang() { "its errors for that made warnings".into() } else { options.join(" ") };
            let version = &build.compiler.facts.version;
            return Ok(Some(Problem::new(format!(
                "this is old-style C, which {version} takes only with {how}, so it was compiled that way"
            ))));
        }
    }
    Ok(None)
}
