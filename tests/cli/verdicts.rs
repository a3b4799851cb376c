//! Verdicts, exit statuses and how they are shown.

use crate::project::{Project, all_hold, select, values, verdicts, verify_once};

const TOUR: &str = include_str!("../fixtures/tour.c");
const TUTORIAL: &str = include_str!("../fixtures/tutorial.c");

#[test]
fn the_tour_passes_in_all_18_cells() {
    Project::with_source(TOUR).run("verify a.c").exits(0).says("13 claims in 1 file, 18 cells");
}

#[test]
fn a_tutorials_unused_things_hold_at_o0_and_are_elided_elsewhere() {
    let report = all_hold(TUTORIAL, "");
    assert_eq!(report["summary"]["claims"], 9);
    assert_eq!(values(&report, "checks", &[("level", "O0")], "verdict"), "held");
    for subject in ["seen", "codes", "history", "samples"] {
        assert_eq!(select(&report, "checks", &[("subject", subject), ("verdict", "elided")]).len(), 15, "{subject}");
    }
    Project::with_source(TUTORIAL).run("verify a.c --strict --level O2").exits(1).says("--strict does not accept");
}

#[test]
fn only_a_claim_that_suits_the_storage_duration_is_elided() {
    let source = "static int on_stack = 1; /* stack */
static int negated = 1; /* not .data */
static int sized = 1; /* .data, 99 bytes */
static __thread int per_thread = 1; /* .data */
int f(int in_register) { /* in_register: stack */
    int in_section = 1; /* .data */
    int kept = 2; /* not optimized-out */
    return in_register + 1;
}";
    let report = Project::with_source(source).json("verify a.c --target m64 --level O2");
    let expected = [
        ("on_stack", "failed"),
        ("negated", "elided"),
        ("sized", "elided failed"),
        ("per_thread", "failed"),
        ("in_register", "elided"),
        ("in_section", "failed"),
        ("kept", "failed"),
    ];
    assert_eq!(
        expected.map(|(subject, _)| (subject, verdicts(&report, subject, &[]))),
        expected.map(|(subject, verdict)| (subject, verdict.to_owned()))
    );
}

#[test]
fn nothing_is_elided_at_o0() {
    verify_once("void f(void) {\nint unused; /* stack */\n}")
        .exits(1)
        .says("found: optimized-out")
        .says("/* optimized-out */");
    verify_once("int f(int x) {\nregister int r = x; /* stack */\nreturn r; }").exits(1).says("found: register");
}

#[test]
fn a_claim_that_no_cell_decides_is_reported() {
    let project = Project::with_source("static int gone = 1; /* .data */\nint x; /* .bss on arm */");
    project
        .file("varplace.toml", "targets = ['m64']\nlevels = ['O2']")
        .run("verify a.c")
        .exits(0)
        .says("keeps any memory")
        .says("select none")
        .says("2 claims never checked");
}

#[test]
fn a_failure_reads_like_a_compilers_error() {
    let source = "static int table[] = {1, 2, 3, 4}; /* .data */\nlong wide;\t/* .bss, 4 bytes -- a note */\nint get(int i) { return table[i & 3]; }\n";
    let run = Project::with_source(source).run("verify a.c");
    insta::assert_snapshot!(run.exits(1).output());
}

#[test]
fn the_json_document_has_the_promised_shape() {
    let project =
        Project::with_source("\n\nstatic int table[] = {1, 2}; /* .data */\nint get(int i) { return table[i & 1]; }");
    let run = project.run("verify a.c --target m64 --level O2 --format json");
    let report = run.exits(1).json();
    let expected = serde_json::json!({"file": "a.c", "line": 3, "function": null, "subject": "table", "aspect": "storage",
        "target": "m64", "level": "O2", "claimed": ".data", "found": ".rodata", "verdict": "failed"});
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(report["checks"][0][key], *value, "{key}"));
    assert_eq!([&report["version"], &report["summary"]["failed"], &report["summary"]["files"]], [1, 1, 1]);
    for line in ["verify gone.c", "verify a.c --target vax", "explain gone.c", "size gone.c", "diff a.c a.c"] {
        let run = project.run(&format!("{line} --format json"));
        assert_eq!(select(&run.exits(2).json(), "errors", &[]).len(), 1, "{line}");
    }
}

#[test]
fn a_compile_error_is_shown_once_and_stops_no_other_file() {
    let project = Project::new().file("bad.c", "int x = ; /* .bss */").file("good.c", "int y; /* .bss */");
    let run = project.run("verify .");
    run.exits(2).says("18 held");
    assert_eq!(run.output().matches("expected expression").count(), 1);
    assert_eq!(values(&project.json("verify ."), "errors", &[("file", "bad.c")], "line"), "1");
    project.write("bad.c", "#include <sys/mman.h>\nint x; /* .bss */");
    project.run("verify bad.c").exits(2).says("does not compile (on arm)").says("12 held");
}

#[test]
fn output_does_not_depend_on_threads_or_the_environment() {
    let project = (0..8).fold(Project::new(), |project, index| {
        project.file(&format!("{index}.c"), format!("int v{index}; /* .data */"))
    });
    let line = |jobs| format!("verify . --level O0,O2 --no-cache --jobs {jobs}");
    let alone = project.run(&line(1));
    alone.exits(1).never_says("\x1b");
    let mut command = project.command(&shlex::split(&line(8)).unwrap());
    let output =
        command.env("CFLAGS", "-fcommon -Dint=char").env("CPPFLAGS", "-Dv0=w").env("CC", "false").output().unwrap();
    assert_eq!(crate::project::Run::from(output).output(), alone.output());
}

#[test]
fn a_terminal_gets_a_progress_bar_and_colour_unless_it_declines() {
    let project = Project::with_source("int x; /* .data */");
    let on_terminal = |setting: &str| {
        let line = format!(
            "env -u NO_COLOR -u CI TERM=xterm {setting} {} verify a.c --no-cache",
            env!("CARGO_BIN_EXE_varplace")
        );
        project.tool(&["script", "--quiet", "--command", &line, "/dev/null"])
    };
    let (coloured, plain) = (on_terminal(""), on_terminal("NO_COLOR=1"));
    assert!(coloured.contains("/18 builds") && coloured.contains("\x1b[1m"), "{coloured:?}");
    assert!(plain.contains("FAILED") && !plain.contains("\x1b[1m"), "{plain:?}");
}

#[test]
fn explain_collapses_equal_cells_and_gives_reasons() {
    let source = "long zero = 0;\nstatic int table[] = {1, 2};\nconst char *name = \"a|b\";\nint *get(int i) { static int n; n += table[i & 1]; return &n; }\n";
    let project = Project::with_source(source);
    let without_code = |text: String| {
        text.lines()
            .filter(|line| !line.contains("get()") && !line.contains("register") && !line.contains("stack"))
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
            .collect::<String>()
    };
    insta::assert_snapshot!(without_code(project.run("explain a.c").exits(0).output()));
    project.run("explain a.c --format markdown").exits(0).says("| `\"a\\|b\"` | `.rodata` | 4 |");
    let object = &project.json("explain a.c --target m32 --level O2")["objects"][1];
    let expected = serde_json::json!({"file": "a.c", "line": 2, "function": null, "name": "table", "kind": "variable", "target": "m32",
        "level": "O2", "place": ".rodata", "size": 8, "region": null, "load": null, "startup": null});
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(object[key], *value, "{key}"));
}

#[test]
fn source_text_and_file_names_stay_text_in_every_format() {
    let name = "a<&>,%\r::error::\x1b[31m.c";
    let project = Project::new()
        .file(name, "const char *f(void) { return \"<b>&]]>\x1b[2J\"; } /* .bss string -- \x1b]0;x\x07 */");
    for format in ["text", "junit", "github"] {
        let run = project.run(&format!("verify . --target m64 --level O0 --format {format}"));
        run.exits(1).never_says("\x1b").never_says("\x07").never_says("\r");
    }
    let junit = project.run("verify . --target m64 --level O0 --format junit").stdout;
    let mut reader = quick_xml::Reader::from_str(&junit);
    let tag = |event| {
        if let quick_xml::events::Event::Start(start) = event { Some(format!("{:?}", start.name())) } else { None }
    };
    let tags: Vec<String> = std::iter::from_fn(|| {
        Some(reader.read_event().unwrap()).filter(|event| *event != quick_xml::events::Event::Eof)
    })
    .filter_map(tag)
    .collect();
    assert!(tags.len() == 4 && tags[3].contains("failure"), "{tags:?}");
    project
        .run("verify . --target m64 --level O0 --format github")
        .says("::error file=a<&>%2C%25\\r%3A%3Aerror%3A%3A\\u{1b}[31m.c,line=1,");
}

#[test]
fn rodata_on_a_writable_pointer_gets_a_hint_about_the_arrow() {
    let run = verify_once("const char *text = \"x\"; /* .rodata */");
    run.exits(1).says("found: .data").says("for what it points at, write `-> .rodata`");
}
