//! What must hold for any input. The property tests and the fuzz targets both call these.

use std::path::Path;
use std::sync::Arc;

use varplace::claim::{self, Surroundings};
use varplace::image::{Facts, Image, LinkMap, Scope};
use varplace::locate::{Declarations, Locator, Origin};
use varplace::snapshot::Table;
use varplace::syntax::{Annotated, Reading, Source};

/// Whatever parses is printed as text that parses to the same claim.
pub fn read_comment(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for firmware in [false, true] {
        claim::recognize(&claim::body_of(&text), &Surroundings { names: &["a".into()], firmware });
    }
    if let Ok(claim) = claim::parse(&text) {
        assert_eq!(claim::parse(&claim.to_string()), Ok(claim.clone()), "{text:?} is printed as \"{claim}\"");
    }
}

/// Every statement and comment lies inside the text, and can be shown.
pub fn read_source(bytes: &[u8]) {
    let encoding = encoding_rs::UTF_8;
    for prose in [false, true] {
        let reading = Reading { encoding, prose, firmware: false };
        let source = Source::new(Path::new("/any.c"), bytes.into(), encoding, None);
        let Ok(file) = source.and_then(|source| Annotated::new(source, reading)) else { return };
        let source = &file.source;
        for statement in 0..source.statements.len() {
            assert!(source.first_line(statement) <= source.last_line(statement));
            source.literals(statement);
            source.statements[statement].assignments(&source.code);
        }
        for mark in &file.marks {
            let excerpt = source.excerpt(source.comments[mark.comment].span.clone(), None);
            assert!(excerpt.text.get(excerpt.marked).is_some());
            assert!(mark.statements(source).end <= source.statements.len());
        }
        // With no debug entries, every declaration is taken from the source.
        Declarations::new(&Facts::default(), &[Arc::new(file)], Origin::Built).complete();
    }
}

/// No range of a map runs backwards.
pub fn read_map(bytes: &[u8]) {
    let Ok(map) = LinkMap::parse(&String::from_utf8_lossy(bytes)) else { return };
    let regions = map.regions.iter().map(|region| &region.addresses);
    let inputs = map.sections.iter().flat_map(|section| &section.inputs).map(|input| &input.addresses);
    assert!(regions.chain(inputs).all(|addresses| addresses.start <= addresses.end));
}

/// Every row of a snapshot speaks only of its cells, and it can be written again.
pub fn read_snapshot(bytes: &[u8]) {
    let Ok(table) = Table::parse(&String::from_utf8_lossy(bytes)) else { return };
    assert!(table.rows.values().flat_map(|row| row.keys()).all(|cell| table.cells.contains(cell)));
    assert!(table.render().starts_with("format: "));
}

/// Whatever is placed in a section is placed in one that the image has.
pub fn read_image(bytes: &[u8]) {
    let Ok(image) = Image::parse(bytes) else { return };
    let Ok(facts) = image.facts(&Scope::Everything) else { return };
    image.types(facts.records.iter().filter_map(|record| record.type_offset).collect());
    let declarations = Declarations::new(&facts, &[], Origin::Given).complete();
    let (observation, _) = Locator::new(&image, &declarations).locate(None).into_observation(Vec::new());
    let mut extents = observation.objects.iter().filter_map(|object| object.storage.extent.as_ref());
    assert!(extents.all(|(section, _)| (*section as usize) < image.sections.len()));
}
