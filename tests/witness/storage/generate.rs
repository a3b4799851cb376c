//! A seed to a program: two units and a header, full of namesakes.

use std::collections::HashMap;

use super::program::{Class, HEADER, HIDDEN_NAME, Object, Program, UNITS, Usage, header_preamble, name_of};
use super::types::{INT, RECORD, TYPES, Type};
use crate::random::Random;

const DEEPEST_BLOCK: usize = 2;

/// Ways to pass on an address. `#` is the object's number, `%` its name, and `$` a member or element of it.
const SHOWINGS: [&str; 10] = [
    "show(#, &%);",
    "show(#, &%);",
    "show(#, &(%));",
    "SHOW(#, %);",
    "show(#, ADDRESS(%));",
    "show(#, AND %);",
    "show(#, (const char *)&%);",
    "show(#, (void *)(unsigned long)(&%));",
    "show(#, &$);",
    "show(#, pick ? 0 : ADDRESS($));",
];
/// The same for an array, which needs no `&`.
const DECAYS: [&str; 3] = ["show(#, %);", "show(#, % + pick);", "show(#, (const char *)%);"];

pub fn generate(random: &mut Random) -> Program {
    let name_count = random.pick(&[6, 20, 60]);
    let mut generator =
        Generator { random, program: Program::default(), name_count, globals: Vec::new(), sections: HashMap::new() };
    generator.program.files.push((HEADER, header_preamble()));
    let mut in_header = Vec::new();
    let header_uses = generator.file_scope(&mut in_header, 4, 2);
    for (index, unit) in UNITS.into_iter().enumerate() {
        let preamble = vec![format!("#define COPY(name) name##_{index}"), format!("#include \"{HEADER}\"")];
        generator.program.files.push((unit, preamble));
        let mut uses = generator.file_scope(&mut in_header.clone(), [30, 12][index], [14, 6][index]);
        uses.extend(header_uses.iter().cloned());
        generator.line(["void other(void); int main(void) { other();", "void other(void) {"][index].into());
        uses.into_iter().for_each(|statement| generator.line(statement));
        generator.line("}".into());
    }
    generator.program
}

struct Generator<'a> {
    random: &'a mut Random,
    program: Program,
    /// The fewer names there are, the more of them clash.
    name_count: usize,
    globals: Vec<String>,
    /// The one section attribute that each name may have.
    sections: HashMap<String, &'static str>,
}

/// The text of a declaration without its `;`, and a statement that uses it.
struct Declared {
    declaration: String,
    statement: String,
}

impl Generator<'_> {
    fn file(&self) -> &'static str {
        self.program.files.last().unwrap().0
    }

    fn line(&mut self, text: String) {
        self.program.files.last_mut().unwrap().1.push(text);
    }

    /// Adds an object that the next line declares.
    fn add(&mut self, object: Object) -> usize {
        let line = self.program.files.last().unwrap().1.len() + 1;
        self.program.objects.push(Object { file: self.file(), line, ..object });
        self.program.objects.len() - 1
    }

    fn fresh_name(&mut self, scope: &mut Vec<String>) -> String {
        let first = self.random.below(self.name_count);
        let names = (first..).map(|number| if number == 0 { HIDDEN_NAME.into() } else { format!("x{number}") });
        let name = names.into_iter().find(|name| !scope.contains(name)).unwrap();
        scope.push(name.clone());
        name
    }

    /// Whether a new file-scope name can have external linkage, and then has.
    fn exports(&mut self, name: &String) -> bool {
        let exports = self.file() != HEADER && !self.globals.contains(name) && self.random.one_in(2);
        self.globals.extend(exports.then(|| name.clone()));
        exports
    }

    /// Returns the statements that use what it declared.
    fn file_scope(&mut self, scope: &mut Vec<String>, variables: usize, functions: usize) -> Vec<String> {
        let mut uses = Vec::new();
        for _ in 0..variables {
            let name = self.fresh_name(scope);
            let storage = if self.exports(&name) { "" } else { self.static_word() };
            let Declared { declaration, statement } = self.variable(name, storage, Class::Static, None);
            let head = declaration.split(" = ").next().unwrap();
            let is_plain = !declaration.contains("DECLARE") && !declaration.contains("__thread");
            match self.random.below(12) {
                0 if is_plain && storage.is_empty() => self.line(format!("extern {head};")),
                1 if is_plain => self.line(format!("{head};")),
                _ => {}
            }
            self.line(declaration + ";");
            uses.push(statement);
        }
        let mut callable = Vec::new();
        for _ in 0..functions {
            callable.extend(self.function(scope, &callable));
        }
        for function in callable {
            let arguments = self.random.pick(&[&["pick, pick"][..], &["1, 2"], &["pick, 3", "4, pick"]]);
            uses.extend(arguments.iter().map(|arguments| format!("sink = {};", self.call(function, arguments))));
        }
        uses
    }

    fn type_of(&self, object: usize) -> &'static Type {
        &TYPES[self.program.objects[object].ty.unwrap()]
    }

    /// `arguments` are the first two. A function's parameters are the objects that follow it.
    fn call(&self, function: usize, arguments: &str) -> String {
        format!("{}({arguments}, ({}){{0}})", name_of(function), self.type_of(function + 3).name())
    }

    fn static_word(&mut self) -> &'static str {
        if self.random.one_in(10) { "STATIC" } else { "static" }
    }

    /// Returns its object if it is to be called.
    fn function(&mut self, file_scope: &mut Vec<String>, callable: &[usize]) -> Option<usize> {
        let name = (0..).map(|number| format!("f{number}")).find(|name| !file_scope.contains(name)).unwrap();
        file_scope.push(name.clone());
        let specifiers = match self.exports(&name) {
            true => self.random.pick(&["", "", "__attribute__((weak))", "__attribute__((section(\".fast\")))"]),
            false => self.random.pick(&[
                "static",
                "static inline",
                "static __attribute__((noinline))",
                "static inline __attribute__((always_inline))",
            ]),
        };
        let usage = if self.random.one_in(6) { Usage::Unreferenced } else { Usage::Called };
        let function = self.add(Object { name, class: Class::Function, usage, ..Object::default() });
        let mut scope = Vec::new();
        // An array would become a pointer.
        let third_type = Some(self.random.below(TYPES.len())).filter(|&ty| !TYPES[ty].member.starts_with('['));
        let parameters = [INT, INT, third_type.unwrap_or(RECORD)].map(|ty| {
            let (name, usage) = (self.fresh_name(&mut scope), self.usage(false, true));
            let (function, class) = (Some(function), Class::Automatic);
            self.add(Object { name, function, class, ty: Some(ty), usage, ..Object::default() })
        });
        let declarations = parameters.map(|object| self.type_of(object).declaration.replace('%', &name_of(object)));
        self.line(format!("{specifiers} int {}({}) {{", name_of(function), declarations.join(", ")));
        let statements = parameters.map(|object| self.statement(object));
        self.line(statements.concat());
        self.block(function, &mut scope, 0);
        let callee = (usage == Usage::Called && !callable.is_empty() && self.random.one_in(4))
            .then(|| self.random.pick(callable));
        let callee = callee.map(|callee| self.call(callee, "pick, 5"));
        self.line(format!("return {}; }}", callee.unwrap_or("pick".into())));
        (usage == Usage::Called).then_some(function)
    }

    fn block(&mut self, function: usize, scope: &mut Vec<String>, depth: usize) {
        for _ in 0..2 + self.random.below(8 >> depth) {
            match self.random.below(16) {
                0..=2 if depth < DEEPEST_BLOCK => {
                    let (open, close) =
                        self.random.pick(&[("{", "}"), ("if (!pick) {", "}"), ("do {", "} while (pick);")]);
                    self.line(open.into());
                    self.block(function, &mut Vec::new(), depth + 1);
                    self.line(close.into());
                }
                3 => self.hidden_static(function),
                4 if self.file() != HEADER && self.random.one_in(3) => {
                    let name = self.fresh_name(&mut Vec::new());
                    let [left, right] = [(); 2].map(|()| self.local(name.clone(), function));
                    self.line(format!("{{ {left} }} {{ {right} }}"));
                }
                5 if self.random.one_in(3) => {
                    let (name, function) = (self.fresh_name(scope), Some(function));
                    let (class, usage) = (Class::Automatic, Usage::Shown);
                    let array = self.add(Object { name, function, class, usage, ..Object::default() });
                    let statement = self.statement(array);
                    self.line(format!("char {}[pick + 3]; {statement}", name_of(array)));
                }
                _ => {
                    let name = self.fresh_name(scope);
                    let text = self.local(name, function);
                    self.line(text);
                }
            }
        }
    }

    fn hidden_static(&mut self, function: usize) {
        let (call, usage) = self.random.pick(&[("COUNT", Usage::Updated), ("MARK", Usage::Unreferenced)]);
        let (name, function, start) = (HIDDEN_NAME.into(), Some(function), self.random.below(3));
        let object =
            self.add(Object { name, function, ty: Some(INT), usage, is_from_macro: true, ..Object::default() });
        let unique = if self.file() == HEADER { format!("COPY(u{object})") } else { format!("u{object}") };
        self.line(format!("{call}({unique}, {start});"));
    }

    fn local(&mut self, name: String, function: usize) -> String {
        let (storage, class) = match self.random.below(12) {
            0..=6 => (self.static_word(), Class::Static),
            7 => ("register", Class::Register),
            _ => ("", Class::Automatic),
        };
        let Declared { declaration, statement } = self.variable(name, storage, class, Some(function));
        format!("{declaration}; {statement}")
    }

    fn usage(&mut self, is_const: bool, has_address: bool) -> Usage {
        use Usage::*;
        match self.random.pick(&[Unreferenced, Read, Written, Updated, Shown, Shown]) {
            Written | Updated if is_const => Read,
            Shown if !has_address => Read,
            usage => usage,
        }
    }

    fn variable(&mut self, name: String, storage: &str, class: Class, function: Option<usize>) -> Declared {
        let is_static = class == Class::Static;
        let index = if self.random.one_in(4) { INT } else { self.random.below(TYPES.len()) };
        let index = if class == Class::Register && TYPES[index].member.contains('[') { INT } else { index };
        let ty = &TYPES[index];
        let qualifiers = self.random.pick(&["", "", "", "", "", "const", "const", "volatile", "const volatile"]);
        let is_thread_local = is_static && self.random.one_in(12);
        let usage = self.usage(qualifiers.contains("const"), class != Class::Register);
        let must_be_set = !is_static && matches!(usage, Usage::Read | Usage::Updated);
        let initializer = match self.random.below(5) {
            0 if !must_be_set => String::new(),
            1 => format!(" = {}", ty.zero),
            _ => {
                let digit = (1 + self.random.below(9)).to_string();
                format!(" = {}", self.random.pick(ty.values).replace('#', &digit))
            }
        };
        let may_name_section = is_static && !is_thread_local;
        let attribute = match (self.random.below(24), qualifiers) {
            (0 | 1, "const") if may_name_section && !ty.is_relocated => "section(\".table\")",
            (0, "" | "volatile") if may_name_section => {
                self.random.pick(&["section(\".state\")", "section(\".data.hot\")"])
            }
            (1, "" | "volatile") if may_name_section && initializer.is_empty() => "section(\".bss.cold\")",
            (2, _) if class != Class::Register => "aligned(64)",
            (3, _) if is_static => "used",
            (4, _) if is_static && storage.is_empty() => "weak",
            (5, "" | "volatile") if may_name_section && initializer.is_empty() => "section(\".noinit\")",
            _ => "",
        };
        // gcc ignores a section that conflicts with that of a visible namesake, and the twin has no namesakes.
        let conflicts =
            attribute.starts_with("section") && *self.sections.entry(name.clone()).or_insert(attribute) != attribute;
        let attribute = if conflicts { "" } else { attribute };
        let is_from_macro = self.random.one_in(12);
        let object =
            self.add(Object { name, function, class, ty: Some(index), usage, is_from_macro, ..Object::default() });
        let words = [
            storage.into(),
            if is_thread_local { "__thread".into() } else { String::new() },
            ty.declaration.replace('%', format!("{qualifiers} {}", name_of(object)).trim_start()),
            if attribute.is_empty() { String::new() } else { format!("__attribute__(({attribute}))") },
        ];
        let text = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ") + &initializer;
        Declared {
            declaration: if is_from_macro { format!("DECLARE({text})") } else { text },
            statement: self.statement(object),
        }
    }

    fn statement(&mut self, object: usize) -> String {
        let Object { ty, usage, .. } = self.program.objects[object];
        let name = name_of(object);
        let scalar = format!("{name}{}", ty.map_or("", |ty| TYPES[ty].member));
        match usage {
            Usage::Unreferenced | Usage::Called => String::new(),
            Usage::Read => format!("sink = (long){scalar};"),
            Usage::Written => format!("{scalar} = 0;"),
            // A variable that only ever takes two values invites clang to shrink it.
            Usage::Updated if object.is_multiple_of(3) => format!("sink = (long){scalar}; {scalar} = 0;"),
            Usage::Updated => format!("sink = (long){scalar}; {scalar} += pick;"),
            Usage::Shown => {
                let decays = ty.is_none_or(|ty| TYPES[ty].member.starts_with('[')) && self.random.one_in(2);
                let form = self.random.pick(if decays { &DECAYS[..] } else { &SHOWINGS });
                form.replace('#', &object.to_string()).replace('%', &name).replace('$', &scalar)
            }
        }
    }
}
