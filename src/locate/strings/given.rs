//! The string literals of an image that the user built, of which there are no object files.

use rustc_hash::FxHashMap;

use super::Occurrence;
use crate::image::{Image, PointerValue};
use crate::locate::Placed;
use crate::model::{Basis, Doubt, Graph, SectionId, Spot, Storage};
use crate::syntax::Encoding;

/// A literal is where the code of its statement, or a pointer that the statement initializes, refers to its text.
/// That nothing does is no proof that it is gone.
pub fn stored_in_given(
    all: &[Occurrence],
    image: &Image,
    graph: Option<&Graph>,
    objects: &[Placed],
    encoding: Encoding,
) -> Vec<Storage> {
    let mut statics: FxHashMap<&Spot, Vec<&Storage>> = FxHashMap::default();
    for placed in objects.iter().filter(|placed| placed.object.is_variable() && placed.object.has_static_storage()) {
        placed.spots.iter().for_each(|(spot, _)| statics.entry(spot).or_default().push(&placed.object.storage));
    }
    let mut stored = Vec::new();
    for literals in
        all.chunk_by(|left, right| (&left.source.key, left.statement) == (&right.source.key, right.statement))
    {
        let ((file, first), last) = literals[0].lines();
        let in_code = graph.into_iter().flat_map(|graph| graph.literals_at(file, first..=last));
        let mut targets: Vec<(SectionId, u64)> =
            in_code.filter_map(|node| Some((node.section?, node.addresses.start))).collect();
        for storage in statics.get(&literals[0].source.spot(literals[0].statement)).into_iter().flatten() {
            for (_, pointer) in image.pointers_in(storage) {
                if let PointerValue::Address(address) = pointer {
                    targets.extend(image.section_at(address).map(|section| (section, address)));
                }
            }
        }
        stored.extend(literals.iter().map(|at| storage_among(at, &targets, image, encoding)));
    }
    stored
}

fn storage_among(at: &Occurrence, targets: &[(SectionId, u64)], image: &Image, encoding: Encoding) -> Storage {
    for form in [Some(at.literal.stored(encoding)), at.literal.stored_for_puts(encoding)].into_iter().flatten() {
        let mut copies =
            targets.iter().filter(|(section, address)| image.bytes_from(*section, *address).starts_with(&form));
        let Some(&(section, address)) = copies.next() else { continue };
        if copies.any(|(other, _)| *other != section) {
            return Storage::unknown(Doubt::EqualLiteral);
        }
        return image.storage_at(section, address, Some(form.len() as u64)).on_basis(Basis::Relocation);
    }
    Storage::unknown(Doubt::StringInGivenImage)
}
