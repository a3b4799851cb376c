//! One small program for each kind of wrong or needlessly unknown place that the witness has found.

use crate::project::{Project, select};

/// The places of the objects of one name, in source order.
fn places(project: &Project, options: &str, name: &str) -> String {
    let document = project.json(&format!("explain {options}"));
    let objects = select(&document, "objects", &[("name", name)]);
    assert!(!objects.is_empty(), "no {name} in {document}");
    objects.iter().map(|object| object["place"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

const CLANG: &str = "a.c --target m64 --cc m64=clang";

#[test]
fn a_parameter_whose_address_escapes_is_on_the_stack() {
    let project = Project::with_source(
        "void show(int, int *);
         int always(int kept) { show(1, &kept); return 0; }
         static inline void triple(int *pointer) { *pointer *= 3; }
         int seen_through(int plain) { triple(&plain); return plain; }
         int never(int spared) { if (0) show(1, &spared); return spared * 5; }",
    );
    for target in ["m64", "arm"] {
        let options = format!("a.c --target {target} --level O2");
        assert_eq!(places(&project, &options, "kept"), "stack+register");
        assert!(["register", "optimized-out"].contains(&places(&project, &options, "plain").as_str()));
        assert_eq!(places(&project, &options, "spared"), "register");
    }
}

#[test]
fn an_over_aligned_local_without_a_location_is_on_the_stack() {
    let project = Project::with_source(
        "void show(void *);
         void f(int n) { char room[n]; show(room); int wide[4] __attribute__((aligned(64))) = {0}; show(&wide); }",
    );
    assert_eq!(places(&project, "a.c --target arm --level O0", "wide"), "stack");
}

#[test]
fn clang_reaches_a_realigned_frame_through_a_base_register() {
    let project = Project::with_source(
        "void show(void *);
         void f(int n) {
             int wide __attribute__((aligned(64))); show(&wide);
             char room[n]; show(room);
             long plain[4]; if (n > 3) { void *address = plain; show(address); }
         }",
    );
    assert_eq!(places(&project, &format!("{CLANG} --level O2"), "plain"), "stack");
}

#[test]
fn clang_namesakes_on_one_line_are_placed_in_order_or_not_at_all() {
    let project = Project::with_source(
        "#define STATIC static
         void show(void *);
         void f(void) {
             { static int both = 1; show(&both); } { static int both; show(&both); }
             { static int one = 1; } { static int one; show(&one); }
             { STATIC int hidden = 1; show(&hidden); } { static int hidden; show(&hidden); }
         }",
    );
    let options = format!("{CLANG} --level O2");
    assert_eq!(places(&project, &options, "both"), ".data .bss");
    assert_eq!(places(&project, &options, "one"), "unknown unknown");
    assert_eq!(places(&project, &options, "hidden"), "unknown unknown");
}

#[test]
fn a_clang_local_with_no_location_is_unknown_beside_a_macro_that_declares_a_namesake() {
    let project = Project::with_source(
        "#define DECLARE(declaration) declaration
         void show(void *);
         void f(void) { { static char n[6] = {1}; } { DECLARE(char n[6]); show(&n); } }",
    );
    assert!(!places(&project, &format!("{CLANG} --level Os"), "n").contains("optimized-out"));
}

#[test]
fn a_constant_that_clang_merged_lies_where_its_equal_does() {
    let project = Project::with_source(
        "int f(int i) { static const int table[4] = {5, 1, 7, 2}; return table[i]; }
         int g(int i) { static const int equal[4] = {5, 1, 7, 2}; return equal[i] + 1; }",
    );
    for name in ["table", "equal"] {
        assert_eq!(places(&project, &format!("{CLANG} --level O2"), name), ".rodata");
    }
}

#[test]
fn a_static_that_clang_shrank_is_found_in_dwarf_3() {
    let project = Project::with_source("static int mode = 4; int f(void) { int old = mode; mode = 0; return old; }");
    assert_eq!(places(&project, &format!("{CLANG} --level O2 --flags=-gdwarf-3"), "mode"), ".bss");
}

#[test]
fn a_discarded_thread_local_is_not_its_namesake_at_offset_zero() {
    let project = Project::with_source(
        "__thread char n = 1;
         void unused(void) { static __thread int n[4] = {1}; n[1]++; }
         int main(void) { static __thread volatile short n = 2; return n++; }",
    );
    let options = "a.c --target m64 --level O0 --flags '-fdata-sections -ffunction-sections -Wl,--gc-sections'";
    assert_eq!(places(&project, options, "n"), "optimized-out optimized-out .tdata");
}

#[test]
fn a_discarded_thread_local_is_not_another_files_namesake() {
    let project = Project::with_source("static __thread int n = 1; int unused(void) { return n++; }")
        .file("b.c", "__thread int n = 2; int main(void) { return n++; }");
    let options =
        "a.c --with b.c --target m64 --level O0 --flags '-fdata-sections -ffunction-sections -Wl,--gc-sections'";
    assert_eq!(places(&project, options, "n"), "optimized-out .tdata");
}

#[test]
fn an_unlocated_symbol_goes_to_the_static_that_gcc_must_keep() {
    let project = Project::with_source(
        "void f(void) { static volatile int n = -1; }
         int g(void) { static int n = -6; return n; }",
    );
    assert_eq!(places(&project, "a.c --target m64 --level O2", "n"), ".data optimized-out");
}

#[test]
fn a_merged_constant_does_not_give_one_files_symbols_to_another() {
    let shown = "void show(const void *); void NAME(void) { static const int same = 7; show(&same); }";
    let project = Project::with_source(shown.replace("NAME", "f") + "\nvoid g(void) { static int n = 1; }")
        .file("b.c", shown.replace("NAME", "h"));
    let options = "a.c --with b.c --target m64 --level O0 --flags='-fmerge-all-constants -fmerge-constants'";
    assert_eq!(places(&project, options, "n"), ".data");
}

#[test]
fn merged_namesakes_leave_no_symbol_to_an_eliminated_one() {
    let project = Project::with_source(
        "void show(const void *);
         void f(void) { static const int n = 7; show(&n); }
         void g(void) { static const int n = 7; show(&n); }
         int h(void) { static int n = 3; return n; }",
    );
    let options = "a.c --target m64 --level Og --flags=-fmerge-all-constants";
    assert_eq!(places(&project, options, "n"), ".rodata .rodata optimized-out");
}

#[test]
fn an_eliminated_static_behind_a_macro_is_not_another_files_global() {
    let project = Project::with_source("#define STATIC static\nSTATIC int n;\nint main(void) { return 0; }")
        .file("b.c", "int n = 2;");
    assert_eq!(places(&project, &format!("{CLANG} --with b.c --level O2"), "n"), "optimized-out .data");
}

#[test]
fn a_name_that_starts_like_a_mapping_symbol_is_a_variable() {
    assert_eq!(places(&Project::with_source("int $tree = 1;"), "a.c --target arm --level O0", "$tree"), ".data");
}

#[test]
fn physical_addresses_that_are_all_zero_are_no_load_addresses() {
    let project = Project::with_source("int value = 1; int main(void) { return value; }").file(
        "varplace.toml",
        "[region.LOW]\norigin = 0\nlength = \"64K\"\n[region.HIGH]\norigin = 0x400000\nlength = \"1M\"\n",
    );
    project.shell("gcc -m64 -g -no-pie a.c -o a.elf");
    let mut image = std::fs::read(project.path("a.elf")).unwrap();
    // In ELF64 the program headers start at byte 64 and take 56 each, with p_paddr at 24. Byte 56 counts them.
    for header in 0..usize::from(image[56]) {
        image[64 + header * 56 + 24..][..8].fill(0);
    }
    project.write("a.elf", image);
    let document = project.json("explain --elf a.elf a.c");
    assert_eq!(select(&document, "objects", &[("name", "value")])[0]["load"], "HIGH");
}

#[test]
fn a_used_statics_symbol_does_not_go_to_an_eliminated_namesake() {
    let project = Project::with_source(
        r#"void f(void) {
             { static int n __attribute__((section(".state"))) = 96; }
             { static int n __attribute__((used)) = 4; }
           }"#,
    );
    let found = places(&project, "a.c --target m32 --level Og", "n");
    assert!(["optimized-out .data", "unknown unknown"].contains(&found.as_str()), "{found}");
}

#[test]
fn a_promoted_const_local_is_not_taken_for_a_static_on_its_line() {
    let project = Project::with_source(
        "int f(int i) { { static int t = 8; } { const int t[40] = {5, 1, 2, [39] = 1}; return t[i]; } }",
    );
    assert_eq!(places(&project, &format!("{CLANG} --level O1 --flags -fmerge-all-constants"), "t"), "unknown unknown");
}
