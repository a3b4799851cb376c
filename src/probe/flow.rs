//! Follows values by name through a program's assignments, calls and returns, to learn what a run has to look out for:
//! where the arguments steer the program, and which calls may leave a pointer to their locals behind.
//!
//! It errs towards "may", which can only turn a verdict into `unknown`.

mod arguments;
mod escapes;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::expanded::{Expanded, Function};
use super::instrument::end_of_statement;
use crate::syntax::{Code, is_declaration_word};

pub use escapes::Escapes;

/// The index of a unit, and that of one of its functions.
pub type FunctionId = (usize, usize);

/// What can hold a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder<'a> {
    /// With the token that declares it in the function's body, which tells it from its namesakes.
    Local(FunctionId, &'a str, Option<usize>),
    /// A static variable, every member of this name, or the result of a function.
    Global(&'a str),
    /// `*out`, `slots[i]`.
    Memory,
}

/// What an expression takes from a name.
#[derive(Clone, Copy, PartialEq)]
enum Taken {
    /// `p`, `p + 1`, `&p[1]`.
    Value,
    /// `&n`.
    Address,
    /// `*p`, `p[1]`, `p->next`.
    Contents,
}

/// One mention of a name in a function.
struct Use<'a> {
    function: FunctionId,
    token: usize,
    holder: Holder<'a>,
    taken: Taken,
    context: Context<'a>,
}

/// What becomes of an expression's value.
#[derive(Clone, Default)]
struct Context<'a> {
    goes_to: Option<Holder<'a>>,
    /// Where it goes to memory, the name by which that is reached: `out` in `*out = p`.
    through: Option<Holder<'a>>,
    /// For an argument, where the result of the call goes.
    result_goes_to: Option<Holder<'a>>,
    is_argument: bool,
    /// The condition of an `if`, a `switch` or a loop that it is part of.
    condition: Option<Range<usize>>,
    /// It stands before a `?`, `&&` or `||`.
    chooses: bool,
}

impl<'a> Context<'a> {
    /// Counts a pointer and the memory behind it as one.
    fn destination(&self) -> Option<Holder<'a>> {
        self.through.or(self.goes_to)
    }

    /// The same without leaving the function, as if every call returned its arguments.
    fn own_destination(&self) -> Option<Holder<'a>> {
        if self.is_argument { self.result_goes_to } else { self.destination() }
    }
}

#[derive(Default)]
pub struct Flow<'a> {
    units: &'a [Expanded],
    globals: FxHashSet<&'a str>,
    /// By the function's name.
    parameters: FxHashMap<&'a str, (FunctionId, Vec<Option<&'a str>>)>,
    /// The functions whose result is no pointer.
    return_numbers: FxHashSet<&'a str>,
    /// All names but those in the heads of functions and prototypes.
    mentioned: FxHashSet<&'a str>,
    /// The tokens from each declaration of an automatic variable to the end of its block.
    scopes: FxHashMap<(FunctionId, &'a str), Vec<Range<usize>>>,
    uses: Vec<Use<'a>>,
    /// Those that may have the address of a local whose call has returned.
    stale: FxHashSet<Holder<'a>>,
}

impl<'a> Flow<'a> {
    pub fn new(units: &'a [Expanded]) -> Self {
        let mut flow = Self { units, ..Self::default() };
        for (index, unit) in units.iter().enumerate() {
            flow.read_declarations(index, unit);
        }
        for (index, unit) in units.iter().enumerate() {
            for (number, function) in unit.functions.iter().enumerate() {
                flow.read_block((index, number), function.body.start);
                flow.walk((index, number), unit.code.inside(function.body.start), &Context::default());
            }
        }
        flow.stale = flow.find_stale();
        flow
    }

    fn read_declarations(&mut self, index: usize, unit: &'a Expanded) {
        let code = &unit.code;
        for token in code.outermost(0..code.tokens.len()).filter(|&token| unit.is_own(token)) {
            if code.is(token, b'{') {
                self.mentioned.extend(code.inside(token).map(|inner| code.word(inner)));
            } else if code.is_identifier(token) {
                self.globals.insert(code.word(token));
                self.mentioned.extend((!code.is(token + 1, b'(')).then(|| code.word(token)));
            }
        }
        for (number, function) in unit.functions.iter().enumerate() {
            for start in function.body.clone().filter(|&token| code.word(token) == "static") {
                let declaration = code.outermost(start..function.body.end).take_while(|&token| !code.is(token, b';'));
                self.globals.extend(declaration.map(|token| code.word(token)));
            }
            let Some(name) = function.name else { continue };
            let parameters = code.split(code.inside(name + 1), b',').into_iter().map(|tokens| name_in(code, tokens));
            self.parameters.insert(code.word(name), ((index, number), parameters.collect()));
            if name > 0 && is_declaration_word(code.word(name - 1)) {
                self.return_numbers.insert(code.word(name));
            }
        }
    }

    fn function(&self, (unit, number): FunctionId) -> (&'a Code, &'a Function) {
        (&self.units[unit].code, &self.units[unit].functions[number])
    }

    /// Finds the automatic variables of a block, and of those inside it.
    fn read_block(&mut self, function: FunctionId, opener: usize) {
        let code = self.function(function).0;
        let (mut is_declaration, mut is_static) = (false, false);
        for token in code.outermost(code.inside(opener)) {
            match code.word(token) {
                ";" => (is_declaration, is_static) = (false, false),
                "static" | "extern" => is_static = true,
                "{" | "(" => self.read_block(function, token),
                name if code.is_identifier(token) && !is_declaration_word(name) && !is_static => {
                    let before = (0..token).rfind(|&at| !code.is(at, b'*')).unwrap_or_default();
                    let starts_declaration = is_declaration_word(code.word(before))
                        || code.is_identifier(before)
                            && matches!(code.word(before - 1), ";" | "{" | "}" | "struct" | "union" | "const")
                            && !matches!(code.word(before), "return" | "else" | "do" | "goto" | "case");
                    is_declaration |= starts_declaration;
                    if starts_declaration || is_declaration && code.is(before, b',') {
                        // What a `for` declares lasts through the statement that follows its brackets.
                        let end = match code.word(opener - 1) {
                            "for" => end_of_statement(code, opener - 1),
                            _ => code.after(opener),
                        };
                        self.scopes.entry((function, name)).or_default().push(token..end);
                    }
                }
                _ => {}
            }
        }
    }

    fn holder(&self, function: FunctionId, token: usize) -> Holder<'a> {
        let code = self.function(function).0;
        if is_member(code, token) {
            Holder::Global(code.word(token))
        } else {
            self.variable(function, code.word(token), token)
        }
    }

    /// What a name means at a token.
    fn variable(&self, function: FunctionId, name: &'a str, token: usize) -> Holder<'a> {
        let scopes = self.scopes.get(&(function, name)).map_or(&[][..], Vec::as_slice);
        let earlier = &scopes[..scopes.partition_point(|scope| scope.start <= token)];
        let declared = earlier.iter().rfind(|scope| scope.contains(&token)).map(|scope| scope.start);
        let local = Holder::Local(function, name, declared);
        if declared.is_none() && self.globals.contains(name) && !self.is_parameter(local) {
            Holder::Global(name)
        } else {
            local
        }
    }

    fn is_parameter(&self, holder: Holder) -> bool {
        let Holder::Local(function, name, None) = holder else { return false };
        let (code, definition) = self.function(function);
        let own = definition.name.and_then(|own| self.parameters.get(code.word(own)));
        own.is_some_and(|(_, parameters)| parameters.contains(&Some(name)))
    }

    fn walk(&mut self, function: FunctionId, tokens: Range<usize>, outer: &Context<'a>) {
        let (code, definition) = self.function(function);
        for part in code.split(tokens, b';').into_iter().flat_map(|statement| code.split(statement, b',')) {
            let last_choice =
                code.outermost(part.clone()).filter(|&at| matches!(code.word(at), "?" | "&&" | "||")).last();
            // In `one.two`, the last name is `two` and the variable is `one`.
            let (mut context, mut last_name, mut variable) = (outer.clone(), None, None);
            for token in code.outermost(part) {
                context.chooses = outer.chooses || last_choice.is_some_and(|choice| token < choice);
                match code.word(token) {
                    "return" => context.goes_to = definition.name.map(|name| Holder::Global(code.word(name))),
                    "=" | "+=" | "-=" if !code.is_identifier(token - 1) || is_dereferenced(code, token - 1) => {
                        context = Context {
                            goes_to: Some(Holder::Memory),
                            through: last_name,
                            is_argument: false,
                            ..context
                        };
                    }
                    "=" | "+=" | "-=" => {
                        let through = variable.filter(|_| code.is(token - 2, b'.'));
                        context = Context { goes_to: last_name, through, is_argument: false, ..context };
                    }
                    "(" => {
                        let first_use = self.uses.len();
                        self.walk_brackets(function, token, &context);
                        // As in `*(out) = p` and `int (*row)[2] = rows`.
                        last_name = self.uses.get(first_use).map(|used| used.holder).or(last_name);
                    }
                    // An index picks an element, but does not change what the program goes on to do.
                    "[" => self.walk(function, code.inside(token), &Context::default()),
                    "{" => self.walk(function, code.inside(token), &Context { chooses: false, ..context.clone() }),
                    word if code.is_identifier(token) && !is_declaration_word(word) => {
                        let (holder, taken) = (self.holder(function, token), taken_from(code, token));
                        last_name = Some(holder);
                        if !code.is(token - 1, b'.') {
                            variable = last_name;
                        }
                        self.uses.push(Use { function, token, holder, taken, context: context.clone() });
                    }
                    _ => {}
                }
            }
        }
    }

    fn walk_brackets(&mut self, function: FunctionId, opener: usize, context: &Context<'a>) {
        let code = self.function(function).0;
        let (inside, before) = (code.inside(opener), code.word(opener - 1));
        let deciding = |tokens: &Range<usize>| Context { condition: Some(tokens.clone()), ..Context::default() };
        if matches!(before, "if" | "while" | "switch") {
            self.walk(function, inside.clone(), &deciding(&inside));
        } else if before == "for" {
            for (index, clause) in code.split(inside, b';').into_iter().enumerate() {
                self.walk(function, clause.clone(), &if index == 1 { deciding(&clause) } else { Context::default() });
            }
        } else if let Some((callee, parameters)) = self.parameters.get(before).cloned() {
            for (index, argument) in code.split(inside, b',').into_iter().enumerate() {
                let goes_to = parameters.get(index).copied().flatten().map(|name| Holder::Local(callee, name, None));
                self.walk(
                    function,
                    argument,
                    &Context {
                        goes_to,
                        result_goes_to: context.own_destination(),
                        is_argument: true,
                        ..Context::default()
                    },
                );
            }
        } else if before != "sizeof" && !before.contains("typeof") {
            self.walk(function, inside, context);
        }
    }

    /// A function's name, if nothing calls it or takes its address.
    pub fn name_if_uncalled(&self, function: FunctionId) -> Option<&'a str> {
        let (code, definition) = self.function(function);
        let name = code.word(definition.name?);
        let runs_anyway = name == "main" || definition.head.clone().any(|token| code.word(token).contains("structor"));
        (!runs_anyway && !self.mentioned.contains(name)).then_some(name)
    }
}

/// All that the steps lead to, with the starts.
fn reach<'a>(
    starts: impl IntoIterator<Item = Holder<'a>>,
    steps: impl Iterator<Item = (Holder<'a>, Holder<'a>)>,
) -> FxHashSet<Holder<'a>> {
    let mut next = FxHashMap::<_, Vec<_>>::default();
    for (from, to) in steps {
        next.entry(from).or_default().push(to);
    }
    let (mut reached, mut waiting) = (FxHashSet::default(), Vec::from_iter(starts));
    while let Some(holder) = waiting.pop() {
        reached.insert(holder);
        waiting.extend(next.remove(&holder).unwrap_or_default());
    }
    reached
}

fn name_in(code: &Code, parameter: Range<usize>) -> Option<&str> {
    let is_name = |&token: &usize| {
        code.is_identifier(token) && !is_declaration_word(code.word(token)) && !code.is(token + 1, b'(')
    };
    code.outermost(parameter).filter(is_name).last().map(|token| code.word(token))
}

fn is_member(code: &Code, token: usize) -> bool {
    matches!(code.word(token - 1), "." | "->")
}

/// Whether an operator has no left operand.
fn is_unary(code: &Code, operator: usize) -> bool {
    let before = code.word(operator - 1);
    matches!(before, "return" | "else") || !before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | ']'))
}

/// As in `*out`, but not `char *out`.
fn is_dereferenced(code: &Code, token: usize) -> bool {
    let first_star = (0..token).rev().take_while(|&at| code.is(at, b'*')).last();
    first_star.is_some_and(|star| is_unary(code, star))
}

fn taken_from(code: &Code, token: usize) -> Taken {
    let has_ampersand = code.is(token - 1, b'&') && is_unary(code, token - 1);
    match (has_ampersand, matches!(code.word(token + 1), "[" | "->")) {
        (true, false) => Taken::Address,
        (false, true) => Taken::Contents,
        _ if is_dereferenced(code, token) => Taken::Contents,
        _ => Taken::Value,
    }
}
