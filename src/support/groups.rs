//! Grouping that keeps the order of the input, so that every report is repeatable.

use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

/// Up to this many keys, a search is quicker than a table. Most lists here have one or two.
const FEW: usize = 8;

/// Groups values by key, in the order in which each key first appears.
pub fn group_by<K: Eq + Hash, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let (mut pairs, mut few) = (pairs.into_iter(), Vec::<(K, Vec<V>)>::new());
    while few.len() < FEW {
        let Some((key, value)) = pairs.next() else { return few };
        match few.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => few.push((key, vec![value])),
        }
    }
    let mut groups: IndexMap<K, Vec<V>, FxBuildHasher> = few.into_iter().collect();
    for (key, value) in pairs {
        groups.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(value);
    }
    groups.into_iter().collect()
}

/// The distinct items, in the order in which each first appears.
pub fn distinct<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let (mut items, mut few) = (items.into_iter(), Vec::new());
    while few.len() < FEW {
        let Some(item) = items.next() else { return few };
        if !few.contains(&item) {
            few.push(item);
        }
    }
    few.into_iter().chain(items).collect::<IndexSet<T, FxBuildHasher>>().into_iter().collect()
}
