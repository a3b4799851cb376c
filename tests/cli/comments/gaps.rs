//! A false claim in any gap between two tokens is never passed over in silence.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::{Project, select};

// White space separates all the tokens of these programs, so each space or line end is a gap.

const DECLARATIONS: &str = "struct s { int a : 3 ;
char * b ; } v = {
. b = \"x\" ,
} , w [ 2 ] ;
enum e { A = 1 ,
B } ;
typedef int ( * t ) ( void ) ;
extern int g ( int n ,
... ) ;
const char * l [ ] = { \"a\"
\"b\" , 0 } ;
int k __attribute__ ( ( unused ) ) ;
";

const STATEMENTS: &str = "int f ( int n ) {
char * p = 0 ;
for ( int i = 0 ; i < n ;
i ++ ) continue ;
if ( n &&
( p = \"x\" ) ) n = ( { int t = n ;
t ; } ) ;
else do n -- ; while ( n ) ;
switch ( n ) { case 1 :
goto end ; default : ; }
f ( n ? 1 :
2 ) ;
end : return ! p ;
}
";

const PREPROCESSOR: &str = "# define OF(args) args
# define COUNTER int hits ; \\
int misses ;
# if 0
int never ;
# elif ! defined NOT_SET
COUNTER
int old OF ( ( ) ) ;
int old ( n )
int n ; {
# else
int old ( long n ) {
# endif
# pragma GCC diagnostic push
return n ; }
";

const HEADER: &str = "# ifndef H
# define H
extern int e ;
static inline int h ( void ) {
static int c ; return c ; }
# endif
";

const CLAIMS: [&str; 3] = [" /* .tbss */", " // .tbss\n", "\n/* .tbss */\n"];

/// Each text with one claim put in, and the line of that claim.
fn variants(program: &str) -> Vec<(String, u64)> {
    let mut variants = Vec::new();
    for (gap, _) in program.match_indices([' ', '\n']) {
        let (before, after) = program.split_at(gap);
        // A claim on a line of its own goes only between lines, which keeps the test quick.
        for claim in &CLAIMS[..if after.starts_with('\n') { 3 } else { 2 }] {
            let text = format!("{before}{claim}{after}");
            let line = text[..text.find(".tbss").unwrap()].matches('\n').count() + 1;
            variants.push((text, line as u64));
        }
    }
    variants
}

/// Whether the report fails the claim on a line of a file, or else lists it exactly once.
fn is_accounted_for(report: &Value, file: &str, line: u64) -> bool {
    let verdicts: BTreeSet<&str> =
        select(report, "checks", &[("file", file)]).iter().map(|check| check["verdict"].as_str().unwrap()).collect();
    let items = ["errors", "unread", "not_built", "skipped"].map(|list| select(report, list, &[("file", file)]));
    let listed = items.concat().iter().filter(|item| item["line"] == line).count();
    let does_not_compile = items[0].iter().any(|error| error["message"].as_str().unwrap().contains("does not compile"));
    match verdicts.is_empty() {
        true => listed == 1 || does_not_compile,
        false => listed == 0 && !verdicts.contains("held") && verdicts != BTreeSet::from(["elided"]),
    }
}

fn check(program: &str, extension: &str) {
    let (project, variants) = (Project::new(), variants(program));
    for (number, (text, _)) in variants.iter().enumerate() {
        project.write(&format!("{number}.{extension}"), text);
        if extension == "h" {
            project.write(&format!("{number}.c"), format!("#include \"{number}.h\"\nint e;\n"));
        }
    }
    let report = project.json("verify . --target m64 --level O0 --no-run --no-cache");
    let mut lost = String::new();
    for (number, (text, line)) in variants.iter().enumerate() {
        if !is_accounted_for(&report, &format!("{number}.{extension}"), *line) {
            lost += &format!("--- line {line} of\n{text}");
        }
    }
    assert!(lost.is_empty(), "\n{lost}");
    assert!(report["summary"]["failed"].as_u64() > Some(10), "the program itself must compile");
}

#[test]
fn in_declarations() {
    check(DECLARATIONS, "c");
}

#[test]
fn in_statements() {
    check(STATEMENTS, "c");
}

#[test]
fn among_macros_and_branches() {
    check(PREPROCESSOR, "c");
}

#[test]
fn in_a_header() {
    check(HEADER, "h");
}
