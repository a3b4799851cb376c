//! The choice of a cell. Each distinct variant is in the page once, and the style sheet hides all but the chosen.

use maud::{Markup, html};

use super::Book;
use crate::model::{Cell, Level, Name, short_target_name};
use crate::support::groups::group_by;
use crate::support::words::join;

pub struct Switch<'a> {
    book: &'a Book<'a>,
    /// Those of one example or one page. The others are compared with the first.
    pub cells: &'a [Cell],
}

/// A target goes by its number, as its name need not be fit for a selector.
fn class_name(target: usize, level: Level) -> String {
    format!("t{target}{level}")
}

impl Book<'_> {
    pub(super) fn switch_rules(&self) -> String {
        let selectors = self.cells().map(|(target, level)| {
            format!("main:has(#t{target}:checked):has(#{level}:checked) .varies:not(.{})", class_name(target, level))
        });
        format!("\n{} {{\n  display: none;\n}}\n", join(selectors, ",\n"))
    }

    /// Each target's number at each level.
    fn cells(&self) -> impl Iterator<Item = (usize, Level)> {
        (0..self.compilers.len()).flat_map(|target| self.levels.iter().map(move |&level| (target, level)))
    }

    fn targets(&self) -> impl Iterator<Item = &Name> {
        self.compilers.iter().map(|compiler| &compiler.target.name)
    }

    pub(super) fn target_number(&self, cell: &Cell) -> usize {
        self.targets().position(|target| *target == cell.target).unwrap_or_default()
    }
}

impl<'a> Switch<'a> {
    pub fn new(book: &'a Book<'a>, cells: &'a [Cell]) -> Self {
        Self { book, cells }
    }

    /// The classes of an element that shows only in these cells.
    pub fn only_in(&self, indices: impl IntoIterator<Item = usize>) -> String {
        let class = |index: usize| class_name(self.book.target_number(&self.cells[index]), self.cells[index].level);
        join(["varies".into()].into_iter().chain(indices.into_iter().map(class)), " ")
    }

    /// The classes of an element that shows only in the book's other cells, if it has any.
    pub fn only_elsewhere(&self) -> Option<String> {
        let is_own = |(target, level)| {
            self.cells.iter().any(|cell| (self.book.target_number(cell), cell.level) == (target, level))
        };
        let others = self.book.cells().filter(|&cell| !is_own(cell)).map(|(target, level)| class_name(target, level));
        Some(join(others, " ")).filter(|classes| !classes.is_empty()).map(|classes| format!("varies {classes}"))
    }

    /// What `render` makes of the chosen cell's index.
    pub fn variants(&self, render: impl Fn(usize) -> Markup) -> Markup {
        let variants = group_by((0..self.cells.len()).map(|index| (render(index).into_string(), index)));
        let is_constant = variants.len() == 1 && self.only_elsewhere().is_none();
        html! {
            @for (text, indices) in variants {
                @if is_constant { (maud::PreEscaped(text)) }
                @else { div class=(self.only_in(indices)) { (maud::PreEscaped(text)) } }
            }
        }
    }

    /// A dot marks each choice that would move something, as `moves` says of two cells.
    pub fn controls(&self, moves: impl Fn(usize, usize) -> bool) -> Markup {
        let choice = |group: &str, id: &str, text: &str, applied: &dyn Fn(&Cell) -> (Name, Level)| {
            let destination = |from: usize| {
                self.cells.iter().position(|cell| (cell.target.clone(), cell.level) == applied(&self.cells[from]))
            };
            let moving = (0..self.cells.len()).filter(|&from| destination(from).is_some_and(|to| moves(from, to)));
            let moving: Vec<usize> = moving.collect();
            let is_built = self.cells.iter().any(|cell| applied(cell) == (cell.target.clone(), cell.level));
            html! {
                label title=[(!is_built).then_some("This example is not built that way")] {
                    input type="radio" name=(group) id=(id) value=(text)
                        checked[destination(0) == Some(0)] disabled[!is_built];
                    (text)
                    @if !moving.is_empty() { span class={ "dot " (self.only_in(moving)) } aria-hidden="true" {} }
                }
            }
        };
        html! {
            div.switch lang="en" {
                fieldset {
                    legend { "Target" }
                    @for (number, target) in self.book.targets().enumerate() {
                        (choice("target", &format!("t{number}"), short_target_name(target),
                            &|cell| (target.clone(), cell.level)))
                    }
                }
                fieldset {
                    legend { "Level" }
                    @for &level in self.book.levels {
                        (choice("level", level.as_str(), level.as_str(), &|cell| (cell.target.clone(), level)))
                    }
                }
                @if (0..self.cells.len()).any(|from| (0..from).any(|to| moves(from, to))) {
                    p.hint { span.dot {} " moves something" }
                }
            }
            div.meaning lang="en" { (self.variants(|index| self.book.target_line(&self.cells[index]))) }
        }
    }
}
