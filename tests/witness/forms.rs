//! Puts a program together from a `.forms` file: a preamble, then pieces of C with a blank line between them.
//!
//! In a piece, `@` is a number of its own, so `p@` is a unique name and `@1` a unique site. Lines above a `--` go to
//! file scope, and the rest into a function. A piece that starts with `// linux` is left out for the board.

use crate::cell::Cell;
use crate::random::Random;

const FUNCTIONS: usize = 24;
const PIECES_IN_FUNCTION: usize = 5;
/// Every site has four digits, so a piece that allocates `@1` bytes has a block of a size that no other has.
const FIRST_PIECE: usize = 100;
/// Any piece may use these, and the parameters `given` and `number`.
const LOCALS: &str = "char local[16], spare[8];\nstruct record automatic;";

/// Each function is called twice, with `turn` 0 and 1. `vary` fills in the rest of a piece's placeholders.
pub fn assemble(
    forms: &str,
    cell: &Cell,
    random: &mut Random,
    mut vary: impl FnMut(String, &mut Random) -> String,
) -> String {
    let (preamble, pieces) = forms.split_once("\n====\n\n").unwrap();
    let pieces: Vec<&str> = pieces
        .trim_end()
        .split("\n\n")
        .filter(|piece| cell.compiler.is_native || !piece.starts_with("// linux"))
        .collect();
    let mut text = format!("{preamble}\n");
    let mut calls = String::new();
    for function in 0..FUNCTIONS {
        let mut body = String::new();
        for index in 0..PIECES_IN_FUNCTION {
            let number = FIRST_PIECE + function * PIECES_IN_FUNCTION + index;
            let lines: Vec<&str> = random.pick(&pieces).lines().filter(|line| !line.starts_with("//")).collect();
            let piece = vary(lines.join("\n").replace('@', &number.to_string()), random);
            let (outside, inside) = piece.split_once("--\n").unwrap_or(("", &piece));
            text += outside;
            body += &format!("{{\n{inside}\n}}\n");
        }
        let specifiers = random.pick(&["", "static", "static __attribute__((noinline))"]);
        text += &format!("{specifiers} void f{function}(char *given, int number)\n{{\n{LOCALS}\n{body}}}\n");
        calls += &format!("f{function}(turn ? outer : given_bytes, 7);\n");
    }
    format!("{text}int main(void)\n{{\nchar outer[8];\nfor (turn = 0; turn < 2; turn++) {{\n{calls}}}\nreturn 0;\n}}\n")
}

/// Replaces each `word` with a text of its own.
pub fn replace_each(text: &str, word: &str, mut replacement: impl FnMut() -> String) -> String {
    let mut parts = text.split(word);
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |text, part| text + &replacement() + part)
}
