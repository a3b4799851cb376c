//! Files as people save and name them, and input past the limits.

use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::project::{Project, values};

const SOURCE: &str = "#include <stdlib.h>
int a, b = 1; /* a: .bss; b: .data, 4 bytes */
#if 1
const char *name = \"x\"; // .data -> .rodata -- NOTE
#endif
/* .data */
int wrong;
int main(void) {
    static int n; /* .bss */
    char *p = malloc(2); /* heap, 2 bytes */
    return n + !p; // NOTE
}
";

const ONE_CELL: &str = "--target m64 --level O0";

fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let bytes = |old: &str, new: &[u8]| text.split(old).map(str::as_bytes).collect::<Vec<_>>().join(new);
    let in_comments = |old: &str, new: &str| {
        let line = |line: &str| {
            line.find("/*").map_or(line.to_owned(), |at| line[..at].to_owned() + &line[at..].replace(old, new))
        };
        text.split_inclusive('\n').map(line).collect::<String>().into_bytes()
    };
    vec![
        bytes("\n", b"\r\n"),
        bytes("\n", b"\r"),
        bytes("\n", b"  \n"),
        format!("\u{feff}{text}").into(),
        bytes("    ", b"\t"),
        text.trim_end().into(),
        bytes("NOTE", b"\xc8\xab\xbe\xd6\xb1\xe4\xc1\xbf"),
        bytes("NOTE", b"d\xe9j\xe0"),
        in_comments(" ", "\u{a0}"),
        in_comments(" ", "\u{3000}"),
        in_comments(", ", "\u{ff0c}"),
        in_comments("; ", "\u{ff1b}"),
        in_comments(": ", "\u{ff1a}"),
    ]
}

fn checks(project: &Project, name: &str) -> Value {
    let run = project.run(&format!("verify {name} {ONE_CELL} --format json"));
    run.exits(1).json()["checks"].clone()
}

#[test]
fn c_and_markdown_give_the_same_verdicts_however_they_are_saved() {
    for (name, text) in [("a.c", SOURCE.to_owned()), ("a.md", format!("```c\n{SOURCE}```\n"))] {
        let clean = checks(&Project::new().file(name, &text), name);
        assert_eq!(clean.as_array().unwrap().len(), 9);
        for (index, form) in saved_forms(&text).into_iter().enumerate() {
            assert_eq!(checks(&Project::new().file(name, form), name), clean, "{name}, form {index}");
        }
    }
}

#[test]
fn the_configuration_too() {
    let config = "# NOTE\ncorpus = ['a.c']\nlevels = [\n    'O1',\n]\n";
    // TOML does not allow a carriage return alone.
    for form in saved_forms(config).into_iter().filter(|form| form.contains(&b'\n')) {
        Project::with_source("int x; /* .bss */").file("varplace.toml", form).run("verify").exits(0).says("3 held");
    }
}

#[test]
fn utf_16_is_named_as_the_cause() {
    let utf_16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for name in ["a.c", "a.md", "varplace.toml"] {
        for text in ["\u{feff}int x;", "int x;"] {
            Project::new()
                .file("b.c", "int x; /* .bss */")
                .file(name, utf_16(text))
                .run(&format!("verify . {ONE_CELL}"))
                .exits(2)
                .says("UTF-16");
        }
    }
}

#[test]
fn odd_paths_and_links() {
    let names = ["-dash.c", "@at.c", "d é/sp ace.c", "d é/x.c", "e/x.c", "e/q\"uo'te$#,.c"];
    let source = "#include \"h $#.h\"\nint main(void) {\n    char *p = malloc(V); /* heap */\n    return !p;\n}";
    let header = "#include <stdlib.h>\n#define V 1\nint in_header; /* .bss */\n";
    let project = names.iter().fold(Project::new(), |project, name| project.file(name, source));
    let project = project.file("h $#.h", header).file("d é/h $#.h", header).file("e/h $#.h", header);
    for (target, link) in [(".", "loop"), ("self", "self"), ("e", "z-again"), ("nowhere", "dangling")] {
        symlink(target, project.path(link)).unwrap();
    }
    let run = project.run("verify . --level O0 --format json");
    let report = run.exits(0).json();
    assert_eq!(report["summary"]["held"], 2 * 3 * names.len());
    assert_eq!(
        values(&report, "checks", &[("subject", "p")], "file"),
        "-dash.c @at.c d é/sp ace.c d é/x.c e/q\"uo'te$#,.c e/x.c"
    );
    project.run(&format!("verify {ONE_CELL} -- -dash.c")).exits(0);
    project.write("line\nbreak.c", source);
    project.run(&format!("verify 'line\nbreak.c' {ONE_CELL}")).exits(2).says("holds a line break");
    project.run("verify self").exits(2).says("cannot read self");
}

#[test]
fn nothing_is_written_beside_the_source() {
    let project = Project::with_source(
        "/* varplace: flags -fstack-usage -flto */\n/* varplace: run */\nint x; /* not .data */\nint main(void) { return x; }",
    );
    let modified = || project.path("").metadata().unwrap().modified().unwrap();
    let before = modified();
    project.shell("chmod a-w .");
    project.run("verify a.c --level O0").exits(0);
    project.shell("chmod u+w .");
    assert_eq!(modified(), before);
}

#[test]
fn input_past_a_limit_is_refused() {
    let project = Project::new()
        .file("large.c", " ".repeat(17 << 20))
        .file("deep.c", format!("int x = {}1{};", "(".repeat(1001), ")".repeat(1001)));
    project.run("verify large.c").exits(2).says("limit of 16 MiB");
    project.run("verify deep.c").exits(2).says("limit of 1000");
    project.run("verify /dev/zero").exits(2).says("not a regular file");
    project.write("a.c", "int x; /* .bss */\nint main(void) { return 0; }");
    project.shell("gcc -g -gz a.c -o a.elf");
    let headers = project.shell("readelf -SW a.elf");
    let fields: Vec<&str> = headers.split_once(".debug_info").unwrap().1.split_whitespace().collect();
    let mut image = std::fs::read(project.path("a.elf")).unwrap();
    // ch_size, in the compression header at the section's file offset.
    image[usize::from_str_radix(fields[2], 16).unwrap() + 8..][..8].copy_from_slice(&(1u64 << 40).to_le_bytes());
    project.file("a.elf", image).run("explain --elf a.elf").exits(2).says("limit of 1024 MiB");
}
