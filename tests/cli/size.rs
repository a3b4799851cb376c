//! `size`, and the memory map of `explain --run`.

use serde_json::Value;

use crate::project::Project;

const GROWN: &str = r#"#include <stdio.h>
#include <stdlib.h>
int d2[2] = {1, 2};
const int r3[3] = {1, 2, 3};
int z4[4] = {0};
int u5[5];
int main(void) {
    static int d6[6] = {1, 2, 3, 4, 5, 6};
    static const int r7[7] = {1, 2, 3, 4, 5, 6, 7};
    static int z8[8] = {0};
    static int u9[9];
    printf("sum=%d\n", d2[0]);
    return 0;
}"#;

fn bytes_of(sizes: &Value, section: &str, kind: &str) -> i64 {
    let section = crate::project::select(sizes, "sections", &[("name", section)])[0];
    crate::project::select(section, "parts", &[("kind", kind)]).iter().map(|part| part["size"].as_i64().unwrap()).sum()
}

#[test]
fn growth_is_split_into_variables_padding_and_tables() {
    let project = Project::with_source(GROWN).file("empty.c", "int main(void) { return 0; }");
    let line = "size a.c --against empty.c --target m64 --flags '-fno-pie -no-pie -fcommon'";
    let growth = &project.json(line)["cells"][0]["growth"];
    assert_eq!([bytes_of(growth, ".data", "object"), bytes_of(growth, ".bss", "object")], [32, 104]);
    assert_eq!([bytes_of(growth, ".rodata", "object"), bytes_of(growth, ".rodata", "string")], [40, 8]);
    let data_of = |name: &str| {
        project.shell(&format!("gcc -fno-pie -no-pie -fcommon {name}.c -o {name}"));
        project.shell(&format!("size {name}")).split_whitespace().nth(7).unwrap().parse::<i64>().unwrap()
    };
    assert_eq!(growth["data"], data_of("a") - data_of("empty"));
    project.run(line).exits(0).says("+32 yours, +8 padding").says(".got.plt").says("in the file").says("in memory");
}

#[test]
fn library_code_is_named() {
    let project = Project::with_source("int main(int argc, char **argv) { return 100 / argc; }");
    project.run("size a.c --target arm --flags -mcpu=cortex-m0").exits(0).says("divsi3");
}

#[test]
fn a_program_with_undefined_functions_has_no_size() {
    let project =
        Project::with_source("int f(void);\nint main(void) { return f(); }").file("f.c", "int f(void) { return 0; }");
    project.run("size a.c").exits(2).says("undefined reference to `f'").says("--with");
    assert_eq!(project.json("size a.c --with f.c")["cells"].as_array().unwrap().len(), 3);
}

#[test]
fn peak_stack_and_requested_heap() {
    let source = "#include <stdlib.h>
int deep(int n) { volatile char frame[1000]; frame[0] = n; return n ? deep(n - 1) + frame[0] : 0; }
int main(void) {
    free(malloc(500));
    char *a = malloc(300), *b = realloc(calloc(10, 10), 400);
    exit(deep(19) + !a + !b);
}";
    let project = Project::with_source(source);
    for cell in project.json("size a.c --run")["cells"].as_array().unwrap() {
        assert_eq!(cell["peak_heap"], 700);
        assert!((20_000..21_500).contains(&cell["peak_stack"].as_u64().unwrap()), "{}", cell["peak_stack"]);
    }
    assert!(project.json("size a.c")["cells"][0]["peak_stack"].is_null());
}

#[test]
fn the_memory_map_runs_from_low_to_high() {
    let project = Project::with_source(
        "#include <stdlib.h>\nconst int r = 1;\nint d = 1, z;\nint main(void) { int local = !malloc(9); return local; }",
    );
    for target in ["m64", "m32", "arm"] {
        let output = project.run(&format!("explain a.c --run --target {target}")).exits(0).stdout.clone();
        let map = output.split_once("from low to high").unwrap().1;
        let positions = [".text: main", ".rodata: r", ".data: d", ".bss: z", "9 bytes requested", "main::local"]
            .map(|text| map.find(text));
        assert!(positions[0].is_some() && positions.is_sorted(), "{map}");
    }
}
