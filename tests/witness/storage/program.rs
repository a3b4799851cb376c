//! A generated program, which is written out twice: with names that clash, and as a twin in which none do.

use super::types::DEFINITIONS;

pub const UNITS: [&str; 2] = ["a.c", "b.c"];
pub const HEADER: &str = "both.h";
/// What `COUNT` and `MARK` declare.
pub const HIDDEN_NAME: &str = "n";

/// Stands on each side of an object's number in a file's text.
const NAME_MARK: char = '@';

#[derive(Default)]
pub struct Program {
    pub objects: Vec<Object>,
    /// The lines of each file, with [`name_of`] for every name.
    pub files: Vec<(&'static str, Vec<String>)>,
}

#[derive(Clone, Default)]
pub struct Object {
    pub name: String,
    pub file: &'static str,
    pub line: usize,
    /// The object of the function that it lies in.
    pub function: Option<usize>,
    pub class: Class,
    /// An index into `TYPES`, unless its size is not constant.
    pub ty: Option<usize>,
    pub usage: Usage,
    /// Only the compiler can tell that it exists.
    pub is_from_macro: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Class {
    #[default]
    Static,
    Automatic,
    Register,
    Function,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Usage {
    #[default]
    Unreferenced,
    Read,
    Written,
    Updated,
    /// Its address goes to code that the compiler cannot see.
    Shown,
    Called,
}

pub fn name_of(object: usize) -> String {
    format!("{NAME_MARK}{object}{NAME_MARK}")
}

impl Program {
    /// An object's names in the twin. What a header declares has one for each unit.
    pub fn unique_names(&self, object: usize) -> Vec<String> {
        let copies = if self.objects[object].file == HEADER { &["_0", "_1"][..] } else { &[""] };
        copies.iter().map(|copy| format!("u{object}{copy}")).collect()
    }

    pub fn original(&self) -> Vec<(&'static str, String)> {
        self.render(HIDDEN_NAME, |object| self.objects[object].name.clone())
    }

    pub fn twin(&self) -> Vec<(&'static str, String)> {
        let name = |object: usize| match self.objects[object].file {
            HEADER => format!("COPY(u{object})"),
            _ => format!("u{object}"),
        };
        self.render("unique", name)
    }

    /// `hidden` is the name in the body of a macro that hides a declaration: a plain word, or its parameter.
    fn render(&self, hidden: &str, name: impl Fn(usize) -> String) -> Vec<(&'static str, String)> {
        let render = |(file, lines): &(&'static str, Vec<String>)| {
            let text = lines.join("\n").replace("HIDDEN_NAME", hidden) + "\n";
            let parts = text.split(NAME_MARK).enumerate();
            let part = |(at, part): (usize, &str)| if at % 2 == 1 { name(part.parse().unwrap()) } else { part.into() };
            (*file, parts.map(part).collect())
        };
        self.files.iter().map(render).collect()
    }
}

pub fn header_preamble() -> Vec<String> {
    let lines = [
        DEFINITIONS,
        "void show(int object, const volatile void *address); extern volatile long sink; extern volatile int pick;",
        "#define SHOW(object, variable) show(object, &variable)",
        "#define ADDRESS(variable) (&(variable))",
        "#define AND &",
        "#define STATIC static",
        "#define DECLARE(...) __VA_ARGS__",
        "#define COUNT(unique, start) do { static int HIDDEN_NAME = start; sink = HIDDEN_NAME++; } while (0)",
        "#define MARK(unique, start) do { static int HIDDEN_NAME = start; } while (0)",
    ];
    lines.map(String::from).into()
}
