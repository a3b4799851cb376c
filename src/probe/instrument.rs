//! Turns the marks of a preprocessed unit into calls of the runtime, keeping its lines and its meaning.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::expanded::{AddressUse, Expanded, Function, Mark};
use super::flow::{Escapes, Flow, FunctionId};
use super::marks::{HELD, Insertion, RAN, Reading, Site, Watch, with_insertions};
use crate::support::groups::{distinct, group_by};
use crate::syntax::{Code, is_declaration_word};

/// With the number of a function, the name of the local that marks its frame. probe.h declares it.
pub const MARKER: &str = "varplace_marker_";

/// What has been done to the units of one program.
pub struct Instrumenter<'a> {
    watches: &'a [Watch],
    pub sites: Vec<Site>,
    /// For each function that has a marker.
    pub functions: Vec<AddressUse>,
    /// Optimised code has no fixed slots for a marker to find, and would be inlined differently with one.
    wants_markers: bool,
    flow: Flow<'a>,
    escapes: FxHashMap<FunctionId, Escapes>,
    /// For each unit, the expressions that ask for arguments which the run does not have.
    asks: Vec<Vec<Range<usize>>>,
}

/// Adds to one unit.
struct Editor<'a> {
    code: &'a Code,
    insertions: Vec<Insertion>,
    /// The tokens to leave out.
    dropped: Vec<usize>,
}

impl<'a> Instrumenter<'a> {
    pub fn new(
        watches: &'a [Watch],
        sites: Vec<Site>,
        units: &'a [Expanded],
        wants_markers: bool,
        has_arguments: bool,
    ) -> Self {
        let flow = Flow::new(units);
        let asks = if has_arguments { vec![Vec::new(); units.len()] } else { flow.asks_for_arguments() };
        Self { watches, sites, functions: Vec::new(), wants_markers, escapes: flow.escapes(), asks, flow }
    }

    /// `number` is the unit's index among those that [`Self::new`] was given.
    pub fn instrument(&mut self, number: usize, unit: &Expanded) -> Vec<u8> {
        let mut editor = Editor { code: &unit.code, insertions: Vec::new(), dropped: Vec::new() };
        for tokens in &self.asks[number] {
            editor.insert_before(tokens.start, 4, "(varplace_ask_for_arguments(),".into());
            editor.insert_before(tokens.end, 0, ")".into());
        }
        let mut marks_in: Vec<Vec<&Mark>> = vec![Vec::new(); unit.functions.len()];
        for mark in &unit.marks {
            let index = unit.functions.partition_point(|function| function.body.end <= mark.tokens.start);
            match unit.functions.get(index).filter(|function| function.body.start < mark.tokens.start) {
                Some(_) => marks_in[index].push(mark),
                None => self.sites[mark.site].obstacle = Some("it lies in no function once macros are expanded"),
            }
        }
        for (index, (function, mut marks)) in unit.functions.iter().zip(marks_in).enumerate() {
            self.start_function(&mut editor, unit, (number, index), &marks);
            marks.retain(|mark| self.sites[mark.site].reading != Reading::Value);
            for (tokens, marks) in group_by(marks.into_iter().map(|mark| (mark.tokens.clone(), mark))) {
                self.look_at_exits(&mut editor, function, &tokens, &marks);
                if self.look_after(&mut editor, function, tokens, &marks).is_none() {
                    let why = "its macro expands to neither a statement nor the head of one";
                    marks.iter().for_each(|mark| self.sites[mark.site].obstacle = Some(why));
                }
            }
        }
        let mut text = unit.code.text.clone();
        for token in editor.dropped {
            text[unit.code.tokens[token].span()].fill(b' ');
        }
        [super::runtime::PROBE_HEADER.as_bytes(), &with_insertions(&text, editor.insertions)].concat()
    }

    fn start_function(&mut self, editor: &mut Editor, unit: &Expanded, id: FunctionId, marks: &[&Mark]) {
        let (code, function) = (editor.code, &unit.functions[id.1]);
        let uncalled = self.flow.name_if_uncalled(id);
        for mark in marks {
            let site = &mut self.sites[mark.site];
            let pointer = (!site.is_assigned).then_some(self.watches[mark.site].pointer.as_str());
            site.may_be_stale |= self.flow.may_be_stale(id, mark.tokens.clone(), pointer);
            site.uncalled = uncalled.map(Into::into);
        }
        let words = || (function.head.start..function.body.end).map(|token| code.word(token));
        // A marker needs a frame, and needs it to the function's end.
        let is_special = words().any(|word| matches!(word.trim_matches('_'), "naked" | "musttail"));
        let mut text = if self.wants_markers && !is_special {
            let escapes = self.escapes.remove(&id).unwrap_or_default();
            self.functions.push(AddressUse { escapes, ..unit.address_use(function) });
            format!("VARPLACE_FRAME({})", self.functions.len() - 1)
        } else if !marks.is_empty() {
            "VARPLACE_NO_FRAME".into()
        } else {
            return;
        };
        let assigned = marks.iter().map(|mark| mark.site).filter(|&site| self.sites[site].is_assigned);
        let noted = words().filter_map(|word| word.strip_prefix(RAN)?.parse().ok());
        for site in distinct(assigned.chain(noted)) {
            text += &match self.sites[site].reading {
                Reading::Address => format!(" VARPLACE_HELD({site})"),
                _ => format!(" char {RAN}{site} = 0;"),
            };
        }
        editor.insert_before(after_local_labels(code, function.body.start + 1), 0, text);
    }

    /// A macro or a statement expression may jump out of the statement, and so past the look that follows it.
    fn look_at_exits(&mut self, editor: &mut Editor, function: &Function, tokens: &Range<usize>, marks: &[&Mark]) {
        let code = editor.code;
        for exit in exits(code, tokens) {
            let mut looks = String::new();
            // A pointer has no value until its declaration is done.
            for &mark in marks.iter().filter(|mark| !self.watches[mark.site].declares_pointer()) {
                let site = &self.sites[mark.site];
                if declares_namesake(code, tokens.start..exit.start, &mark.pointer) {
                    self.sites[mark.site].obstacle = Some("its macro jumps away from where another variable hides it");
                } else if code.word(exit.start) == "return" && !(site.is_assigned && site.may_be_unset) {
                    looks += &self.look_later(&[mark]);
                    editor.drop_register(function, &[mark]);
                } else {
                    looks += &self.look(mark, None);
                }
            }
            editor.surround(&exit, format!("{{ {looks}"), "}");
        }
    }

    /// `None` if there is no place for the look.
    fn look_after(
        &self,
        editor: &mut Editor,
        function: &Function,
        tokens: Range<usize>,
        marks: &[&Mark],
    ) -> Option<()> {
        let (code, site) = (editor.code, &self.sites[marks[0].site]);
        let looks: String = marks.iter().map(|mark| self.look(mark, None)).collect();
        let (first, last) = (tokens.start, tokens.end - 1);
        if tokens.is_empty() || code.is(last, b'{') {
            editor.insert_before(after_local_labels(code, tokens.end), 1, looks);
        } else if let Some((keyword, condition)) = last_condition(code, &tokens) {
            let is_loop = matches!(keyword, "for" | "while");
            let looks: String = marks.iter().map(|mark| self.look(mark, is_loop.then_some(keyword))).collect();
            let open =
                if keyword == "switch" { "__auto_type varplace_result = +(" } else { "int varplace_result = !!(" };
            let always = if condition.is_empty() { "1" } else { "" };
            editor.insert_before(condition.start, 2, format!("({{ {open}{always}"));
            editor.insert_before(condition.end, 3, format!("); {looks} varplace_result; }})"));
        } else if matches!(code.word(last), "else" | "do") {
            editor.insert_before(tokens.end, 1, format!("if (({{ {looks} 0; }})) ; else"));
        } else if !code.is(last, b';') && !code.is(last, b'}') {
            return None;
        } else if is_one_statement(code, &tokens) && code.word(first) == "return" {
            editor.surround(&tokens, format!("{{ {}", self.look_later(marks)), "}");
            editor.drop_register(function, marks);
        } else if matches!(code.word(first), "goto" | "break" | "continue") {
            editor.surround(&tokens, format!("{{ {looks}"), "}");
        } else if code.is(tokens.end, b'}') && code.is(tokens.end + 1, b')') && is_expression(code, &tokens, site) {
            // It gives a statement expression its value.
            editor.surround(&tokens, format!("({{ {}", self.look_later(marks)), "});");
            editor.drop_register(function, marks);
        } else if !site.declares && !matches!(code.word(first - 1), ";" | "{" | "}") && is_one_statement(code, &tokens)
        {
            // It may be all the body of an `if` or a loop.
            editor.surround(&tokens, "{".into(), &format!("{looks} }}"));
        } else {
            editor.insert_before(tokens.end, 1, looks);
        }
        Some(())
    }

    /// A statement that looks at a pointer. In a loop's condition, `varplace_result` says whether the loop goes on.
    fn look(&self, mark: &Mark, loop_keyword: Option<&str>) -> String {
        let (number, site) = (mark.site, &self.sites[mark.site]);
        let has_run = if site.is_assigned { format!("{RAN}{number}") } else { "1".into() };
        let goes_on = if loop_keyword.is_some() { "varplace_result" } else { "1" };
        if site.reading == Reading::Address {
            // The first clause of a `for` assigns for all the rounds.
            let is_kept = if loop_keyword == Some("for") { goes_on } else { "0" };
            return format!("VARPLACE_SEE_HELD({HELD}{number}, {goes_on}, {is_kept})");
        }
        let null_counts = format!("{has_run} && {goes_on}");
        let see = match self.watches[number].is_table || self.watches[number].pointer.contains(['.', '[']) {
            true => format!("VARPLACE_SEE({})", self.look_in(mark, &null_counts)),
            false => format!("VARPLACE_SEE_VALUE({number}, {null_counts}, {})", mark.pointer),
        };
        let has_value = if site.may_be_unset { &has_run } else { "1" };
        // What a macro leaves in its cursor at the end of its loop is the macro's own affair.
        let is_meant = if site.is_macro_header { goes_on } else { "1" };
        // The first clause of a `for` assigns for all the rounds.
        let reset = match (site.is_assigned, loop_keyword) {
            (false, _) => String::new(),
            (true, Some("for")) => format!("{has_run} &= varplace_result;"),
            (true, _) => format!("{has_run} = 0;"),
        };
        format!("{{ if ({has_value} && {is_meant}) {see}; {reset} }}")
    }

    fn look_in(&self, mark: &Mark, null_counts: &str) -> String {
        let kind = if self.watches[mark.site].is_table { "_TABLE" } else { "" };
        format!("VARPLACE_LOOK_IN{kind}({}, {null_counts}, {})", mark.site, mark.pointer)
    }

    fn look_later(&self, marks: &[&Mark]) -> String {
        let look = |mark: &&Mark| match self.sites[mark.site].reading {
            Reading::Address => format!("VARPLACE_SEE_HELD_LATER({})", mark.site),
            _ => format!("VARPLACE_SEE_LATER({}, {})", mark.site, self.look_in(mark, "1")),
        };
        marks.iter().map(look).collect()
    }
}

impl Editor<'_> {
    /// Right after the token before, so that no `#pragma` is parted from the statement that it is about.
    fn insert_before(&mut self, token: usize, rank: u8, text: String) {
        self.insertions.push(Insertion { offset: self.code.tokens[token - 1].span().end, rank, text });
    }

    fn surround(&mut self, tokens: &Range<usize>, open: String, close: &str) {
        self.insert_before(tokens.start, 2, open);
        self.insert_before(tokens.end, 1, close.into());
    }

    /// Lets the addresses of these pointers be taken.
    fn drop_register(&mut self, function: &Function, marks: &[&Mark]) {
        let code = self.code;
        let is_watched =
            |token| marks.iter().any(|mark| mark.pointer.trim_matches(['(', ')', ' ']) == code.word(token));
        for token in (function.head.start..function.body.end).filter(|&token| code.word(token) == "register") {
            if (token..function.body.end).take_while(|&at| !matches!(code.word(at), ";" | "{")).any(is_watched) {
                self.dropped.push(token);
            }
        }
    }
}

/// The statements inside another, past its start, that leave it.
fn exits(code: &Code, tokens: &Range<usize>) -> Vec<Range<usize>> {
    let is_inside = |token: usize, keywords: &[&str]| {
        (tokens.start..token).any(|start| keywords.contains(&code.word(start)) && token < end_of_statement(code, start))
    };
    let has_label = |name: &str| {
        tokens.clone().any(|at| code.word(at) == name && code.is(at + 1, b':') && starts_statement(code, at))
    };
    let leaves = |&token: &usize| match code.word(token) {
        "return" => true,
        "goto" => !has_label(code.word(token + 1)),
        "break" => !is_inside(token, &["for", "while", "do", "switch"]),
        "continue" => !is_inside(token, &["for", "while", "do"]),
        "exit" | "_exit" | "_Exit" | "longjmp" | "_longjmp" | "siglongjmp" => {
            code.is(token + 1, b'(') && code.is(code.after(token + 1), b';') && starts_statement(code, token)
        }
        _ => false,
    };
    tokens.clone().skip(1).filter(leaves).map(|start| start..end_of_statement(code, start)).collect()
}

fn starts_statement(code: &Code, token: usize) -> bool {
    matches!(code.word(token - 1), ";" | "{" | "}" | "else" | "do")
        || code.is(token - 1, b')') && code.word(token - 2) != "void"
}

/// Whether the tokens declare something with the name of a pointer, which is given in brackets.
fn declares_namesake(code: &Code, mut tokens: Range<usize>, pointer: &str) -> bool {
    let name = pointer.trim_matches(['(', ')', ' ']);
    tokens.any(|token| {
        let before = (0..token).rfind(|&at| !code.is(at, b'*')).unwrap_or_default();
        let is_type = is_declaration_word(code.word(before))
            || code.is_identifier(before) && !matches!(code.word(before), "return" | "else" | "do" | "sizeof");
        code.word(token) == name && is_type && matches!(code.word(token + 1), "=" | ";")
    })
}

/// The sites in `main` that no loop or jump can come back to.
pub fn sites_reached_once(unit: &Expanded) -> Vec<usize> {
    let code = &unit.code;
    let mut mentions = (0..code.tokens.len()).filter(|&token| code.word(token) == "main");
    let (Some(name), None) = (mentions.next(), mentions.next()) else { return Vec::new() };
    let Some(main) = unit.functions.iter().find(|function| function.head.contains(&name)) else { return Vec::new() };
    let can_repeat =
        |word: &str| matches!(word, "goto" | "getcontext") || word.contains("setjmp") || word.contains("fork");
    if main.body.clone().any(|token| can_repeat(code.word(token))) {
        return Vec::new();
    }
    let starts = main.body.clone().filter(|&token| matches!(code.word(token), "for" | "while" | "do"));
    let loops: Vec<Range<usize>> = starts.map(|start| start..end_of_statement(code, start)).collect();
    let is_once = |mark: &Mark| {
        main.body.contains(&mark.tokens.start) && !loops.iter().any(|tokens| tokens.contains(&mark.tokens.start))
    };
    let by_site = group_by(unit.marks.iter().map(|mark| (mark.site, mark)));
    by_site
        .into_iter()
        .filter(|(_, marks)| matches!(marks[..], [only] if is_once(only)))
        .map(|(site, _)| site)
        .collect()
}

/// GNU C wants `__label__ name;` first in its block.
fn after_local_labels(code: &Code, mut token: usize) -> usize {
    while code.word(token) == "__label__" {
        token = end_of_statement(code, token);
    }
    token
}

/// If the tokens end with the head of an `if`, a `switch` or a loop: its keyword and its condition.
fn last_condition<'a>(code: &'a Code, tokens: &Range<usize>) -> Option<(&'a str, Range<usize>)> {
    let ends_do = code.word(tokens.start) == "while" && code.after(tokens.start + 1) + 1 == tokens.end;
    let end = tokens.end - usize::from(ends_do && code.is(tokens.end - 1, b';'));
    let opener = tokens.clone().find(|&token| code.is(token, b'(') && code.after(token) == end)?;
    match code.word(opener - 1) {
        "for" => Some(("for", code.split(code.inside(opener), b';').get(1)?.clone())),
        keyword @ ("if" | "while" | "switch") => Some((keyword, code.inside(opener))),
        _ => None,
    }
}

/// A macro that expands to a block is often followed by a `;`.
fn is_one_statement(code: &Code, tokens: &Range<usize>) -> bool {
    (end_of_statement(code, tokens.start)..tokens.end).all(|token| code.is(token, b';'))
}

fn is_expression(code: &Code, tokens: &Range<usize>, site: &Site) -> bool {
    !site.declares && is_one_statement(code, tokens) && code.is(tokens.end - 1, b';')
}

/// The token after the statement that starts here.
pub(super) fn end_of_statement(code: &Code, mut start: usize) -> usize {
    loop {
        match code.word(start) {
            "{" => return code.after(start),
            "for" | "while" | "switch" => start = code.after(start + 1),
            "do" => start = end_of_statement(code, start + 1),
            "if" => match end_of_statement(code, code.after(start + 1)) {
                end if code.word(end) == "else" => start = end + 1,
                end => return end,
            },
            _ => {
                let end = code.outermost(start..code.tokens.len()).find(|&token| code.is(token, b';'));
                return end.map_or(code.tokens.len(), |semicolon| semicolon + 1);
            }
        }
    }
}
