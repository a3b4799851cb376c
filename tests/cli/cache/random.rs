//! Random edits, each followed by a command that must print the same with and without the cache.
//!
//! `VARPLACE_SEEDS=1..50 cargo test --test cli cache::random` tries more of them.

use std::collections::BTreeSet;

use crate::project::{Project, Run};

const SOURCE: &str = "$LESSON
$DIRECTIVE
#include <stdlib.h>
#include \"v.h\"
#include <asks.h>
char line[__LINE__];        $CLAIM
char name[] = __FILE__;     /* .data, 1 byte */
int x = V + $VALUE;         /* .bss */
char sized[1 + EXTRA + D];  /* .bss, 1 byte */
extern int other;           /* .bss */
$BEFORE static const char *text = \"text\"; /* -> .rodata */
int main(void)
{
    switch (other) {
    case 2:
        x += *text;         $FALLS
    case 3:
        x++;
    }
    char *volatile p = $POINTER; $POINTEE
    return x + !p;
}
";

/// What can be edited, and the texts that it can have. A name with a `.` is a file, which is absent if empty.
const CHOICES: [(&str, &[&str]); 22] = [
    ("$LESSON", &["/* One. */", "// Another.", "/* Two\n   lines. */", "/* A /* inside. */", "// Spliced \\\nint y;"]),
    ("$DIRECTIVE", &["", "/* varplace: run */", "/* varplace: run exit 1 */", "/* varplace: flags -fcommon */"]),
    ("$CLAIM", &["/* .bss, 6 bytes */", "// .data", "", "/* .bss; aligned 4 */"]),
    ("$VALUE", &["0", "1"]),
    ("$BEFORE", &["", "/* a */", "/* abc */", "#line 70\n"]),
    ("$FALLS", &["/* Falls through. */", "/* Goes on. */", "/* fallthrough */", ""]),
    ("$POINTER", &["malloc(4)", "malloc(8)", "line", "(char[2]){0}"]),
    ("$POINTEE", &["/* heap, 4 bytes */", "/* -> .bss */", ""]),
    ("v.h", &["", "#define V 0", "#define V 1", "static int own; /* .bss */\n#define V 0"]),
    ("early/v.h", &["", "#define V 1", "static int own; /* .data */\n#define V 0"]),
    ("late/v.h", &["#define V 0", "/* A comment. */\n#define V (__LINE__ - 7)", "#include \"../deep.h\""]),
    ("deep.h", &["#define V 0", "#define V 2"]),
    ("early/asks.h", &["", "", "#define EXTRA 5"]),
    ("../system/extra.h", &["", "/* Here. */"]),
    ("b.c", &["int other;", "int other = 1;", "int other; /* .data */"]),
    ("../cc.sh", &["#!/bin/sh\nexec gcc \"$@\"", "#!/bin/sh\nexec gcc -fno-zero-initialized-in-bss \"$@\""]),
    ("flags", &["-DD=0", "-DD=1", "-DD=0 -fdata-sections", "-DD=0 -std=c99"]),
    ("warnings", &["", "-Werror=implicit-fallthrough", "-Werror=comment", ""]),
    ("compiler", &["gcc", "gcc", "clang", "../cc.sh"]),
    ("cells", &["--level O0", "--level O2", "--level O0,O2", "--level O2,O3"]),
    ("command", &["verify", "verify", "verify", "verify --no-run", "explain", "size"]),
    ("checkout", &["one", "the other"]),
];
const ASKS: &str = "#if __has_include(<extra.h>)\n#define EXTRA 2\n#else\n#define EXTRA 0\n#endif";
const EDITS: usize = 30;

/// The current text of each of [`CHOICES`].
struct State([&'static str; CHOICES.len()]);

impl State {
    fn get(&self, name: &str) -> &'static str {
        self.0[CHOICES.iter().position(|(other, _)| *other == name).unwrap()]
    }

    /// Changes only the checkout that is in use, so the other has older texts.
    fn write(&self, project: &Project) {
        let mut source = SOURCE.to_owned();
        let put = |name: &str, text: &str| {
            let name = format!("{}/{name}", self.get("checkout"));
            match std::fs::read_to_string(project.path(&name)).ok() {
                Some(_) if text.is_empty() => std::fs::remove_file(project.path(&name)).unwrap(),
                old if old.as_deref().unwrap_or_default() != text => project.write(&name, text),
                _ => {}
            }
        };
        for ((name, _), text) in CHOICES.iter().zip(self.0) {
            if name.starts_with('$') {
                source = source.replace(name, text);
            } else if name.contains('.') {
                put(name, text);
            }
        }
        put("a.c", &source);
    }

    fn run(&self, project: &Project, options: &str) -> Run {
        let [command, compiler, cells, flags, warnings] =
            ["command", "compiler", "cells", "flags", "warnings"].map(|name| self.get(name));
        let cells = if command == "size" { "--level O2" } else { cells };
        let line = format!(
            "{command} a.c --with b.c --target m64 --cc m64={compiler} {cells} --format json \
             --flags '-Iearly -Ilate {flags} {warnings}' {options}"
        );
        let mut command = project.command(&shlex::split(&line).unwrap());
        command.current_dir(project.path(self.get("checkout"))).env("C_INCLUDE_PATH", project.path("system"));
        command.output().unwrap().into()
    }
}

#[test]
fn the_cache_changes_no_answer() {
    let seeds = std::env::var("VARPLACE_SEEDS").unwrap_or("0..1".into());
    let (first, end) = seeds.split_once("..").expect("VARPLACE_SEEDS is a range, such as 1..50");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let project = Project::new().file("system/asks.h", ASKS);
        project.script("cc.sh", "");
        let mut state = State(CHOICES.map(|(_, texts)| texts[0]));
        let (mut history, mut answers) = (Vec::new(), BTreeSet::new());
        for _ in 0..EDITS {
            state.write(&project);
            let (cached, fresh) = (state.run(&project, ""), state.run(&project, "--no-cache"));
            assert_eq!((cached.status, cached.output()), (fresh.status, fresh.output()), "seed {seed}: {history:#?}");
            match history.last() {
                // An error would hide the next edits, so the one that caused it is taken back.
                Some(&(index, _, old, _)) if fresh.status == Some(2) => state.0[index] = old,
                _ => drop(answers.insert(fresh.json().to_string())),
            }
            let index = rng.usize(..CHOICES.len());
            let (name, texts) = CHOICES[index];
            let new = rng.choice(texts.iter().filter(|text| **text != state.0[index]).collect::<Vec<_>>()).unwrap();
            history.push((index, name, state.0[index], *new));
            state.0[index] = new;
        }
        assert!(answers.len() >= EDITS / 4, "seed {seed} gave only {} different answers", answers.len());
    }
}
