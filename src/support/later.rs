//! Work that nobody need wait for.

/// Frees a value on another thread, if the program lasts that long. A large image has a great many parts.
pub fn drop_later(value: impl Send + 'static) {
    rayon::spawn(move || drop(value));
}
