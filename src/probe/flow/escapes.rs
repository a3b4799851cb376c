//! Which locals' addresses may outlast their calls, and which pointers may then have them.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flow, FunctionId, Holder, Taken, Use, reach};
use crate::model::Name;

/// The names in a function whose value, or whose address, may outlast its call.
#[derive(Clone, Default)]
pub struct Escapes {
    pub values: FxHashSet<Name>,
    pub addresses: FxHashSet<Name>,
}

impl<'a> Flow<'a> {
    /// For each function that has any.
    pub fn escapes(&self) -> FxHashMap<FunctionId, Escapes> {
        let pointers = || self.uses.iter().filter(|used| used.taken != Taken::Contents);
        let lasting = self.uses.iter().filter_map(|used| used.context.goes_to).filter(|holder| match holder {
            Holder::Local(..) => false,
            Holder::Global(name) => !self.return_numbers.contains(name),
            Holder::Memory => true,
        });
        let copies = pointers().filter(|used| used.taken == Taken::Value && matches!(used.holder, Holder::Local(..)));
        let escaping = reach(lasting, copies.filter_map(|used| Some((used.context.goes_to?, used.holder))));
        let mut escapes = FxHashMap::<_, Escapes>::default();
        for used in pointers().filter(|used| used.context.goes_to.is_some_and(|holder| escaping.contains(&holder))) {
            let names = escapes.entry(used.function).or_default();
            let names = if used.taken == Taken::Address { &mut names.addresses } else { &mut names.values };
            names.insert(self.function(used.function).0.word(used.token).into());
        }
        escapes
    }

    /// The address of a local goes stale once it is in a static variable or in unnamed memory, or once its own
    /// function returns it or stores it through a parameter. Passing it down and back again does no harm.
    pub(super) fn find_stale(&self) -> FxHashSet<Holder<'a>> {
        let assigned: FxHashSet<Holder> = self.uses.iter().filter_map(|used| used.context.goes_to).collect();
        let is_local = |used: &&Use| matches!(used.holder, Holder::Local(..));
        // An array is never assigned to.
        let is_address = |used: &Use| {
            let (code, token) = (self.function(used.function).0, used.token);
            let may_be_array = !assigned.contains(&used.holder) && !self.is_parameter(used.holder);
            used.taken != Taken::Contents
                && !code.is(token + 1, b'(')
                && (code.is(token - 1, b'&') || code.is(token + 1, b'.') || may_be_array)
        };
        let locals = || self.uses.iter().filter(is_local);
        let addresses = || locals().filter(|used| is_address(used));
        let own_steps = || locals().filter_map(|used| Some((used.holder, used.context.own_destination()?)));
        let own = reach(addresses().filter_map(|used| used.context.own_destination()), own_steps());
        let steps = locals().filter_map(|used| Some((used.holder, used.context.destination()?)));
        let passed = addresses().filter_map(|used| used.context.destination());
        let anywhere = reach(own.iter().copied().chain(passed), own_steps().chain(steps));

        let written_through: FxHashSet<Holder> = self.uses.iter().filter_map(|used| used.context.through).collect();
        let is_way_out = |holder: Holder| written_through.contains(&holder) && self.is_parameter(holder);
        let sources = anywhere.into_iter().filter(|&holder| match holder {
            Holder::Local(..) => is_way_out(holder) && own.contains(&holder),
            Holder::Global(name) if self.parameters.contains_key(name) => {
                !self.return_numbers.contains(name) && own.contains(&holder)
            }
            Holder::Global(_) | Holder::Memory => true,
        });
        let mut steps = Vec::new();
        for used in &self.uses {
            let Some(destination) = used.context.destination() else { continue };
            steps.push((used.holder, destination));
            if used.context.is_argument && is_way_out(destination) {
                steps.push((destination, used.holder));
            }
        }
        reach(sources, steps.into_iter())
    }

    /// Whether a statement may deal in the address of a local whose call has returned. `pointer` is the one that is
    /// watched there, unless the statement assigns to it.
    pub fn may_be_stale(&self, function: FunctionId, tokens: Range<usize>, pointer: Option<&'a str>) -> bool {
        let code = self.function(function).0;
        let is_read = |&token: &usize| code.is_identifier(token) && !code.is(token + 1, b'=');
        let names = pointer.into_iter().flat_map(|path| path.split(['.', '[']));
        self.stale.contains(&Holder::Memory)
            || tokens.clone().filter(is_read).any(|token| self.stale.contains(&self.holder(function, token)))
            || names
                .flat_map(|name| [self.variable(function, name, tokens.end - 1), Holder::Global(name)])
                .any(|holder| self.stale.contains(&holder))
    }
}
