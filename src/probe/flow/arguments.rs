//! Where a program's arguments steer it.

use std::ops::Range;

use super::{Flow, Holder, is_member, is_unary, reach};
use crate::syntax::{Code, is_declaration_word};

impl Flow<'_> {
    /// For each unit, the expressions by which the program asks for its arguments: those that use `argv` for more
    /// than the program's name, and those in which `argc`, or a value made from it, chooses a branch.
    pub fn asks_for_arguments(&self) -> Vec<Vec<Range<usize>>> {
        let mut asks = vec![Vec::new(); self.units.len()];
        let Some((main, parameters)) = self.parameters.get("main") else { return asks };
        let [count, vector] = [0, 1].map(|index| Some(Holder::Local(*main, (*parameters.get(index)?)?, None)));
        let counts = reach(count, self.uses.iter().filter_map(|used| Some((used.holder, used.context.goes_to?))));
        for used in &self.uses {
            let (code, token) = (self.function(used.function).0, used.token);
            let is_count = counts.contains(&used.holder);
            let is_vector = Some(used.holder) == vector && !is_idle_use_of_argv(code, token);
            match &used.context.condition {
                Some(condition) if is_count || is_vector => asks[used.function.0].push(condition.clone()),
                _ if is_vector || is_count && used.context.chooses => {
                    asks[used.function.0].extend(operand(code, token))
                }
                _ => {}
            }
        }
        asks.iter_mut().for_each(Vec::dedup);
        asks
    }
}

/// `(void)argv`, `!argv` and `argv[0]` are the same whatever the arguments are.
fn is_idle_use_of_argv(code: &Code, token: usize) -> bool {
    let words = |tokens: Range<usize>| tokens.map(|token| code.word(token));
    words(token - 3..token).eq(["(", "void", ")"])
        || code.is(token - 1, b'!') && !code.is(token + 1, b'[')
        || words(token + 1..token + 4).eq(["[", "0", "]"])
}

/// A name, with as much around it as gives a value that need not be an lvalue: `argc`, `--argc`, `&argv`, `o.count`.
fn operand(code: &Code, token: usize) -> Option<Range<usize>> {
    let mut start = token;
    while is_member(code, start) {
        start = Some(start - 2).filter(|&owner| code.is_identifier(owner))?;
    }
    let before_stars = (0..start).rfind(|&at| !code.is(at, b'*'))?;
    let after = code.word(token + 1);
    let is_assigned = after.ends_with('=') && !matches!(after, "==" | "!=" | "<=" | ">=");
    if is_assigned || is_declaration_word(code.word(before_stars)) || code.word(start - 1) == "sizeof" {
        return None;
    }
    let has_prefix =
        matches!(code.word(start - 1), "++" | "--") || code.is(start - 1, b'&') && is_unary(code, start - 1);
    let takes_prefix = has_prefix && !matches!(after, "[" | "->" | "." | "(");
    Some(start - usize::from(takes_prefix)..token + 1 + usize::from(matches!(after, "++" | "--")))
}
