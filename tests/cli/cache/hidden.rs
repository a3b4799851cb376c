//! Inputs that neither the compiler's list nor a plain look at the source shows.

use super::{USES_HEADER, VERIFY, compilations, counting, notices};

const PASTE: &str = "#define PASTE(a, b) a##b\n";

#[test]
fn a_word_that_is_pasted_or_spliced_together() {
    for word in ["PASTE(__TI, ME__)", "PASTE(__, DATE__)", "__TI\\\nME__"] {
        let project = counting(&format!("{PASTE}char now[] = {word};\nint x; /* .bss */"));
        project.run(VERIFY).exits(0);
        let count = compilations(&project);
        project.run(VERIFY).exits(0);
        assert!(compilations(&project) > count, "{word}");
    }
    let asks = "#if PASTE(__has_, include)(\"v.h\")\n#define V 1\n#else\n#define V 0\n#endif\nint x = V; /* .bss */";
    let project = counting(&format!("{PASTE}{asks}"));
    project.run(VERIFY).exits(0);
    project.write("v.h", "");
    project.run(VERIFY).exits(1);
}

#[test]
fn other_pasting_and_other_assembly_are_kept() {
    let source = "#include <link.h>\n#include <math.h>\nint PASTE(a, s);\n__asm__(\"nop\");\nint x = 0; /* .bss */";
    let project = counting(&format!("{PASTE}{source}"));
    notices(&project, "", || project.edit("a.c", "= 0", "= 1"));
}

#[test]
fn a_file_that_assembly_reads() {
    let project = counting("").file("value", "0");
    let path = project.path("value").display().to_string();
    let includes = format!(
        r#"#define BIN "bin"
        extern char c;
        __asm__(".data\nc: .inc" BIN " \"{path}\"\n.text");
        int main(void) {{ return c - '0'; }}"#
    );
    let reads = format!(
        r#"static long ask(long number, long a, long b, long c) {{
            __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
            return number;
        }}
        int main(void) {{ char c; ask(0, ask(2, (long)"{path}", 0, 0), (long)&c, 1); return c - '0'; }}"#
    );
    let escaped = includes.replace("\"bin\"", r#""\142in""#);
    let repeated =
        includes.replace(".inc\" BIN \"", r"\n.irp rest, bin\n.inc\\rest").replace(r"\n.text", r"\n.endr\n.text");
    for (source, compiler) in [(&includes, "./cc"), (&escaped, "clang"), (&repeated, "gcc"), (&reads, "gcc")] {
        project.write("a.c", format!("/* varplace: run */\n{source}"));
        for (value, status) in [("0", 0), ("1", 1)] {
            project.write("value", value);
            project.run(&VERIFY.replace("./cc", compiler)).exits(status);
        }
    }
}

#[test]
fn a_shared_library_of_the_compiler() {
    // An assembler whose library gives a symbol its value, with which the program exits.
    let assembler = r#"#include <unistd.h>
        char *option(void);
        int main(int count, char **words) {
            char *all[99] = {"as", option()};
            for (int at = 1; at < count; at++) all[at + 1] = words[at];
            return execvp("as", all);
        }"#;
    let source = r#"/* varplace: run */
        extern int v;
        __asm__(".data\nv: .long VALUE\n.text");
        int main(void) { return v; }"#;
    let project = counting(source).file("tools/as.c", assembler);
    let library = |value: u8| {
        project.write("tools/option.c", format!("char *option(void) {{ return \"--defsym=VALUE={value}\"; }}"));
        project.shell("gcc -shared -fPIC tools/option.c -o tools/liboption.so");
    };
    library(0);
    project.tool(&["gcc", "tools/as.c", "-Ltools", "-loption", "-Wl,-rpath,$ORIGIN", "-o", "tools/as"]);
    project.edit("cc", "$EXTRA", &format!("-B{}/", project.path("tools").display()));
    notices(&project, "", || library(1));
}

#[test]
fn a_member_of_a_thin_archive() {
    let project = counting("extern int x; /* .bss */\nint main(void) { return x; }").file("b.c", "int x;");
    project.shell("sh -c 'gcc -c b.c && ar rcT libb.a b.o'");
    notices(&project, "--flags '-L. -lb'", || {
        project.write("b.c", "int x = 1;");
        project.shell("gcc -c b.c");
    });
}

#[test]
fn a_header_that_mmd_would_leave_off_the_list() {
    for (wrapper, flags) in [("gcc", "-MMD"), ("gcc -MMD", ""), ("clang -MMD", "")] {
        let project = counting("#include <v.h>\nint x = V; /* .bss */").file("inc/v.h", "#include \"w.h\"");
        project.edit("cc", "gcc", wrapper);
        for (value, status) in [(0, 0), (1, 1)] {
            project.write("inc/w.h", format!("#define V {value}"));
            project.run(&format!("{VERIFY} --flags '{flags} -isystem inc'")).exits(status);
        }
    }
}

#[test]
fn a_new_header_in_a_folder_that_a_wrapper_names() {
    let project = counting(USES_HEADER).file("late/v.h", "#define V 0").file("early/notes", "");
    project.edit("cc", "$EXTRA", &format!("-iquote {:?}", project.path("early")));
    notices(&project, "--flags -Ilate", || project.write("early/v.h", "#define V 1"));
}

#[test]
fn a_file_that_is_read_by_code_that_a_flag_links_in() {
    let project = counting("/* varplace: run */\nint f(void);\nint main(void) { return f(); }");
    let path = project.path("value");
    project.write("b.c", format!("#include <stdio.h>\nint f(void) {{ return fgetc(fopen({path:?}, \"r\")) - '0'; }}"));
    project.shell("gcc -shared -fPIC b.c -o libb.so.1");
    for (value, status) in [("0", 0), ("1", 1)] {
        project.write("value", value);
        project.run(&format!("{VERIFY} --flags libb.so.1")).exits(status);
    }
}
