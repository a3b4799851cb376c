//! A fragment may not show whether a variable is local. A claim that suits the other reading is then left unread.

use rustc_hash::FxHashSet;

use super::functions::Scope;
use crate::claim::prose::why;
use crate::claim::{Claim, Comment, Hint, Places, Referent, Term, Wanted, root_of};
use crate::syntax::{Mark, Mention, Source};

/// How a variable of uncertain scope was compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Guess {
    is_global: bool,
    is_const: bool,
    /// Its comment and its code disagree, so neither choice is to be trusted.
    is_disputed: bool,
}

impl Guess {
    /// Whether these places could be right, had the guess gone the other way.
    fn may_refute(self, places: &Places) -> bool {
        let is_local = |wanted: &Wanted| matches!(wanted, Wanted::Stack | Wanted::Register);
        let is_static = |wanted: &Wanted| match wanted {
            Wanted::ReadOnlyData => self.is_const,
            Wanted::Section(name) => self.is_const || name != ".rodata" && name != ".text",
            _ => *wanted == Wanted::StaticStorage,
        };
        let (local, fixed) = (places.any_of.iter().any(is_local), places.any_of.iter().any(is_static));
        match self.is_global == places.negated {
            _ if self.is_disputed => fixed || local,
            true => fixed,
            false => local,
        }
    }
}

pub fn doubt_guessed_scopes(source: &Source, marks: &mut [Mark]) {
    let Some(guessed) = source.completion.as_ref().map(|completion| &completion.guessed) else { return };
    let code = &source.code;
    let guess = |name: &str, Mention { statement, .. }: Mention| {
        guessed.get(&(name.into(), source.first_line(statement))).map(|&scope| Guess {
            is_disputed: scope == Scope::Neither,
            is_global: source.statements[statement].at_file_scope(),
            is_const: source.mentions(statement, "const"),
        })
    };
    // A pointer can lead only to an array, or to a variable whose address is taken.
    let addressed: FxHashSet<&str> =
        (1..code.tokens.len()).filter(|&at| code.is(at - 1, b'&')).map(|at| code.word(at)).collect();
    let target = |name: &str, mention: Mention| {
        guess(name, mention).filter(|_| addressed.contains(name) || source.declarator(mention).has_brackets)
    };
    let targets: FxHashSet<Guess> = guessed
        .keys()
        .flat_map(|(name, _)| source.declarations_of(name).iter().filter_map(|&mention| target(name, mention)))
        .collect();
    let is_doubtful = |mark: &Mark, claim: &Claim| {
        let Some(last) = mark.anchor.statements().last() else { return false };
        let declared = mark.anchor.statements().flat_map(|index| &source.statements[index].declarators);
        let mut subjects: Vec<&str> = declared.map(|declarator| code.word(declarator.name)).collect();
        if subjects.is_empty() {
            subjects.push(code.word(source.statements[last].tokens.start));
        }
        claim.clauses.iter().any(|clause| {
            if let Some(name) = &clause.name {
                subjects = vec![name];
            }
            let own = |name: &&str| guess(root_of(name), source.visible_declaration(root_of(name), last)?);
            clause.terms.iter().any(|term| match term {
                Term::Place(Referent::Object, places) => {
                    subjects.iter().filter_map(own).any(|own| own.may_refute(places))
                }
                Term::Place(Referent::Pointee, places) => targets.iter().any(|target| target.may_refute(places)),
                _ => false,
            })
        })
    };
    for mark in marks {
        if !mark.is_explicit() && mark.claim().is_some_and(|claim| is_doubtful(mark, claim)) {
            mark.meaning = Comment::Unread(Hint::UnclearProse(why::SCOPE));
        }
    }
}
