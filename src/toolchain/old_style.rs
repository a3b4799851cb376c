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

/// How a file was compiled that the compiler took only when told to.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct OldStyle {
    pub warning: Problem,
    pub options: Vec<String>,
}

/// Compiles a rejected file again with older rules. `None` if it still fails.
///
/// The compiler's version alone says what to try, as the wording and the colour of its errors vary.
pub fn retry(
    build: &Build,
    first: &Finished,
    compile: impl Fn(&[String]) -> Result<Finished, Problem>,
) -> Result<Option<OldStyle>, Problem> {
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
        let options: Vec<String> = options.iter().map(|&option| option.into()).collect();
        if compile(&options)?.succeeded() {
            let how = if compiler.is_clang() { "its errors for that made warnings".into() } else { options.join(" ") };
            let version = &build.compiler.facts.version;
            let warning = Problem::new(format!(
                "this is old-style C, which {version} takes only with {how}, so it was compiled that way"
            ));
            return Ok(Some(OldStyle { warning, options }));
        }
    }
    Ok(None)
}
