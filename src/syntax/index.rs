//! A file's declarators, by name.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Declarator, Role, Source};
use crate::model::Name;

/// A place where a word may be the name that a declarator declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    pub statement: usize,
    pub declarator: usize,
    pub token: usize,
    pub line: u32,
}

/// Built on first use.
pub type Index = IndexMap<Name, Mentions, FxBuildHasher>;

/// Those of one name, in source order.
#[derive(Default)]
pub struct Mentions {
    all: SmallVec<[Mention; 1]>,
    /// File-scope variables, `extern` ones in blocks, and function definitions.
    linked: SmallVec<[Mention; 1]>,
}

impl Source {
    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let declarators = self.statements.iter().map(|statement| statement.declarators.len()).sum();
            let mut index = Index::with_capacity_and_hasher(declarators, FxBuildHasher);
            for (at, statement) in self.statements.iter().enumerate() {
                for (position, declarator) in statement.declarators.iter().enumerate() {
                    let is_linked = match declarator.role {
                        Role::Function => statement.is_function(),
                        Role::Variable => statement.at_file_scope() || statement.specifiers.is_extern,
                        Role::Parameter => false,
                    };
                    for &token in &declarator.candidates {
                        let mention = Mention {
                            statement: at,
                            declarator: position,
                            token,
                            line: self.line_of(self.offset_of(token)),
                        };
                        let mentions = index.entry(self.code.word(token).into()).or_default();
                        mentions.all.push(mention);
                        mentions.linked.extend(is_linked.then_some(mention));
                    }
                }
            }
            index
        })
    }

    /// Everything that may declare a name, in source order.
    pub fn declarations_of(&self, name: &str) -> &[Mention] {
        self.index().get(name).map_or(&[], |mentions| &mentions.all)
    }

    /// Those of [`Self::declarations_of`] that spell the name on this line.
    pub fn declarations_on(&self, line: u32, name: &str) -> &[Mention] {
        let all = self.declarations_of(name);
        &all[all.partition_point(|mention| mention.line < line)..all.partition_point(|mention| mention.line <= line)]
    }

    /// The declaration that spells this name at this byte.
    pub fn declaration_at(&self, offset: usize, name: &str) -> Option<Mention> {
        let on_line = self.declarations_on(self.line_of(offset), name);
        on_line.iter().copied().find(|mention| self.offset_of(mention.token) == offset)
    }

    /// The declarations that all stand for one function or file-scope variable.
    pub fn linked_declarations_of(&self, name: &str) -> &[Mention] {
        self.index().get(name).map_or(&[], |mentions| &mentions.linked)
    }

    /// The declaration that a name means in a statement.
    pub fn visible_declaration(&self, name: &str, statement: usize) -> Option<Mention> {
        let all = self.declarations_of(name);
        let earlier = all[..all.partition_point(|mention| mention.statement <= statement)].iter().rev();
        earlier
            .copied()
            .find(|mention| self.statements[mention.statement].scope_end > self.statements[statement].tokens.start)
    }

    /// The declarator that a mention lies in.
    pub fn declarator(&self, mention: Mention) -> &Declarator {
        &self.statements[mention.statement].declarators[mention.declarator]
    }
}
