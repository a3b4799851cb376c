//! Namesakes on one line, which clang's debug information does not tell apart, as it has no columns.
//!
//! They are taken in order. That is right only if the line shows which are static, and none of a kind is missing.

use rustc_hash::FxHashSet;

use super::declared::Declared;
use crate::image::Record;
use crate::model::{Kind, Storage};
use crate::support::groups::group_by;
use crate::syntax::{Form, Mention, Source, looks_like_macro};

/// A local, and whether it lies in a section.
struct Stored<'a> {
    record: &'a Record,
    is_in_section: bool,
}

/// The declarations whose order is not certain. `fixed` gives the storage of one that has a symbol.
pub fn confusable(declared: &[Declared], fixed: impl Fn(usize) -> Option<Storage>) -> FxHashSet<usize> {
    let locals = declared.iter().enumerate().filter_map(|(index, own)| {
        own.unit.filter(|unit| unit.is_clang() && own.is_local() && own.record.kind == Kind::Variable)?;
        let position = own.position()?;
        let line = position.source.line_of(position.offset as usize);
        Some(((own.record.unit, &position.source.key, line, &own.record.name), (index, position.source)))
    });
    let stored = |&(index, _): &(usize, _)| {
        let (record, fixed) = (declared[index].record, fixed(index));
        let has_storage = fixed.is_some() || record.locations.on_stack || record.locations.in_register;
        has_storage.then(|| Stored { record, is_in_section: fixed.is_some_and(|storage| storage.extent.is_some()) })
    };
    let mut confusable = FxHashSet::default();
    for ((_, _, line, name), namesakes) in group_by(locals) {
        let stored: Vec<Stored> = namesakes.iter().filter_map(stored).collect();
        let may_hide_slot = namesakes.iter().any(|&(index, _)| declared[index].record.locations.may_hide_slot);
        if !is_order_certain(namesakes[0].1, line, name, &stored, may_hide_slot) {
            confusable.extend(namesakes.iter().map(|&(index, _)| index));
        }
    }
    confusable
}

fn is_order_certain(source: &Source, line: u32, name: &str, stored: &[Stored], may_hide_slot: bool) -> bool {
    let declarations = source.declarations_on(line, name);
    let specifiers = || declarations.iter().map(|mention| source.statements[mention.statement].specifiers);
    let may_declare_it = |&index: &usize| {
        let statement = &source.statements[index];
        matches!(statement.form, Form::Expression | Form::BareMacro)
            && looks_like_macro(source.code.word(statement.tokens.start))
            && source.mentions(index, name)
    };
    let macro_calls = source.statements_in(source.line_span(line)).filter(may_declare_it).count();
    let found = |is_static: bool| stored.iter().filter(|local| local.is_in_section == is_static).count();
    let written = |is_static: bool| specifiers().filter(|specifiers| specifiers.is_static == is_static).count();
    let is_all_or_none = |is_static: bool| found(is_static) == 0 || found(is_static) == written(is_static);
    // A local whose slot the debug information leaves out looks just like a static that was eliminated.
    let may_be_swapped = may_hide_slot && found(true) < written(true) && found(false) < written(false);
    // A const automatic may be kept in a section, and then passes for a static that was eliminated.
    let is_const_automatic = |mention: &Mention| {
        !source.statements[mention.statement].specifiers.is_static && source.mentions(mention.statement, "const")
    };
    let may_pass_for_static = stored.len() < declarations.len()
        && stored.iter().any(|local| local.record.ty.is_const && local.is_in_section)
        && declarations.iter().any(is_const_automatic);
    declarations.len() + macro_calls < 2
        || macro_calls == 0
            && !may_pass_for_static
            && !may_be_swapped
            && specifiers().all(|specifiers| !specifiers.opaque)
            && is_all_or_none(true)
            && is_all_or_none(false)
}
