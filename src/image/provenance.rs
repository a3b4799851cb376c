//! Whether a file that an image or its map names is the user's own.

use crate::support::files::base_name;

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/include/", "/usr/lib/", "/usr/local/include/"];

/// Toolchains ship these libraries with debug information, which names the folders that they were built in.
const LIBRARY_FOLDERS: [&str; 5] = ["/libgcc/", "/newlib/", "/libgloss/", "/picolibc/", "/sysdeps/"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    User,
    /// A header that is installed on the system.
    System,
    /// A source or an object file of the C library, or of the compiler's own.
    Library,
}

impl Provenance {
    pub fn of_source(path: &str) -> Self {
        if LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder)) {
            Self::Library
        } else if SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
            Self::System
        } else {
            Self::User
        }
    }

    /// For a name in a link map, such as `main.o`, `crt0.o` or `libc.a(memcpy.o)`.
    pub fn of_linked(file: &str) -> Self {
        let is_start_file = base_name(file).contains("crt") && file.contains("/lib");
        if file.contains(".a(") || is_start_file { Self::Library } else { Self::User }
    }
}
