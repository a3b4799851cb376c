//! Grouping that keeps the order of the input, so that every report is repeatable.

/// Groups values by key, in the order in which each key first appears.
pub fn group_by<K: Eq + std::hash::Hash, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups = indexmap::IndexMap::<K, Vec<V>, rustc_hash::FxBuildHasher>::default();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups.into_iter().collect()
}

/// The distinct items, in the order in which each first appears.
pub fn distinct<T: Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let set: indexmap::IndexSet<T, rustc_hash::FxBuildHasher> = items.into_iter().collect();
    set.into_iter().collect()
}
