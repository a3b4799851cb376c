//! Where the source takes a variable's address.

use super::{Declarator, Form, Mention, Role, Source};

/// `&name` in a function, or an array that is an argument.
pub struct AddressTaken<'a> {
    pub name: &'a str,
    pub statement: usize,
    /// `None` if a macro declares it.
    pub declaration: Option<Mention>,
    /// The function to which it is an argument.
    pub callee: Option<&'a str>,
    /// Nothing before or around it lets the function end without getting there.
    pub is_unconditional: bool,
}

impl Source {
    pub fn addresses_taken(&self) -> Vec<AddressTaken<'_>> {
        let code = &self.code;
        let mut taken = Vec::new();
        let (mut may_have_left, mut follows_control) = (false, false);
        for (index, statement) in self.statements.iter().enumerate() {
            let Some(header) = statement.function.map(|header| &self.statements[header]) else { continue };
            may_have_left = !statement.is_function() && (may_have_left || statement.form == Form::Jump);
            let branch_of = |token| self.branch_at(self.offset_of(token));
            let mut is_unconditional = !may_have_left
                && !std::mem::replace(&mut follows_control, statement.form == Form::Control)
                && statement.scope_end == header.scope_end
                && code.word(statement.tokens.start.saturating_sub(1)) != "else"
                && branch_of(statement.tokens.start) == branch_of(header.tokens.start);
            let mut brackets: Vec<usize> = Vec::new();
            for at in statement.tokens.clone() {
                while brackets.last().is_some_and(|&opener| code.after(opener) <= at) {
                    brackets.pop();
                }
                brackets.extend((code.after(at) > at + 1).then_some(at));
                is_unconditional &= !matches!(code.word(at), "?" | "&&" | "||" | "sizeof");
                if !code.is_identifier(at) || at == statement.tokens.start {
                    continue;
                }
                let callee = brackets.last().and_then(|&opener| self.callee_of(opener, at));
                let is_explicit = self.has_address_taken(at);
                if !is_explicit && (callee.is_none() || !matches!(code.word(at - 1), "(" | "," | ")")) {
                    continue;
                }
                let (name, declaration) = (code.word(at), self.visible_declaration(code.word(at), index));
                let is_array = |declarator: &Declarator| declarator.has_brackets && declarator.role == Role::Variable;
                if is_explicit || declaration.is_some_and(|mention| is_array(self.declarator(mention))) {
                    taken.push(AddressTaken { name, statement: index, declaration, callee, is_unconditional });
                }
            }
        }
        taken
    }

    /// The word before the innermost bracket around a name, if that is a call and the name ends an argument of it.
    fn callee_of(&self, opener: usize, name: usize) -> Option<&str> {
        let code = &self.code;
        let ends_argument = matches!(code.word(name + 1), "," | ")" | ".");
        let callee = opener.checked_sub(1).filter(|&callee| code.is_identifier(callee) && code.is(opener, b'('))?;
        Some(code.word(callee)).filter(|word| ends_argument && !matches!(*word, "if" | "while" | "return" | "sizeof"))
    }

    /// `&p[1]` and `&p->x` are addresses of what `p` points at, and `a & b` is none at all.
    fn has_address_taken(&self, name: usize) -> bool {
        let before = |distance: usize| name.checked_sub(distance).map_or("", |at| self.code.word(at));
        let follows_cast = before(2) == ")" && before(3) == "*";
        before(1) == "&"
            && (follows_cast || matches!(before(2), "(" | "," | "=" | "{" | "?" | ":"))
            && !matches!(self.code.word(name + 1), "[" | "->")
    }
}
