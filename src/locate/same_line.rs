//! Namesakes on one line, which clang's debug information does not tell apart, as it has no columns.
//!
//! They are taken in order. That is right only if the line shows which are static, and none of a kind is missing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::image::Resolved;
use crate::model::{Kind, Object, Storage};
use crate::support::groups::group_by;
use crate::syntax::{Annotated, Form, Mention, Source, looks_like_macro};

pub fn doubt(placed: &mut [Object], sources: &[Arc<Annotated>], resolved: &Resolved) {
    let sources: FxHashMap<&str, &Source> =
        sources.iter().map(|file| (file.source.key.as_str(), &file.source)).collect();
    let locals = placed.iter().enumerate().filter_map(|(index, object)| {
        resolved.units.get(object.trace.unit as usize).filter(|unit| unit.is_clang)?;
        let source = sources
            .get(object.file.as_deref()?)
            .filter(|_| object.function.is_some() && object.kind == Kind::Variable)?;
        Some(((object.trace.unit, &source.key, source.line_of(object.offset as usize), &object.name), index))
    });
    let mut doubtful = Vec::new();
    for ((_, file, line, _), namesakes) in group_by(locals) {
        let objects: Vec<&Object> = namesakes.iter().map(|&index| &placed[index]).collect();
        if !is_order_certain(sources[file.as_str()], line, &objects) {
            doubtful.extend(namesakes);
        }
    }
    for index in doubtful {
        placed[index].storage =
            Storage::unknown("clang does not tell it from a namesake on the same line; give each a line of its own");
    }
}

fn is_order_certain(source: &Source, line: u32, objects: &[&Object]) -> bool {
    let name = objects[0].name.as_str();
    let declarations = source.declarations_on(line, name);
    let specifiers = || declarations.iter().map(|mention| source.statements[mention.statement].specifiers);
    let may_declare_it = |&index: &usize| {
        let statement = &source.statements[index];
        matches!(statement.form, Form::Expression | Form::BareMacro)
            && looks_like_macro(source.code.word(statement.tokens.start))
            && source.mentions(index, name)
    };
    let macro_calls = source.statements_in(source.line_span(line)).filter(may_declare_it).count();
    let stored = || objects.iter().filter(|object| !object.storage.is_gone());
    let is_all_or_none = |is_static: bool| {
        let found = stored().filter(|object| object.storage.place.is_section() == is_static).count();
        found == 0 || found == specifiers().filter(|specifiers| specifiers.is_static == is_static).count()
    };
    // A const automatic may be kept in a section, and then passes for a static that was eliminated.
    let is_const_automatic = |mention: &Mention| {
        !source.statements[mention.statement].specifiers.is_static && source.mentions(mention.statement, "const")
    };
    let may_pass_for_static = stored().count() < declarations.len()
        && stored().any(|object| object.ty.is_const && object.storage.place.is_section())
        && declarations.iter().any(is_const_automatic);
    declarations.len() + macro_calls < 2
        || macro_calls == 0
            && !may_pass_for_static
            && specifiers().all(|specifiers| !specifiers.opaque)
            && is_all_or_none(true)
            && is_all_or_none(false)
}
