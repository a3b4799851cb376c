//! What must hold for any input. The property tests and the fuzz targets both call these.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use varplace::internal::{
    self, Annotated, Declarations, Facts, Image, LinkMap, Locator, Origin, Reading, Scope, Source, Surroundings, Table,
};

/// Whatever parses is printed as text that parses to the same claim.
pub fn read_comment(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for firmware in [false, true] {
        internal::recognize(&internal::body_of(&text), &Surroundings { names: &["a".into()], firmware });
    }
    if let Ok(claim) = internal::parse_claim(&text) {
        assert_eq!(internal::parse_claim(&claim.to_string()), Ok(claim.clone()), "{text:?} is printed as \"{claim}\"");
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

/// Reads bytes as an image. Few get past the ELF header, so the others are read as damage to a real image.
pub fn read_image(bytes: &[u8]) {
    match Image::parse(bytes) {
        Ok(image) => check_image(&image),
        Err(_) => {
            // Each three bytes are a position and a value. With only a few, most of the image is still read.
            for changes in bytes.as_chunks::<3>().0.chunks(4) {
                let mut damaged = REAL_IMAGE.clone();
                for &[low, high, value] in changes {
                    let position = usize::from(u16::from_le_bytes([low, high])).wrapping_mul(40503) % damaged.len();
                    damaged[position] = value;
                }
                Image::parse(&damaged).iter().for_each(check_image);
            }
        }
    }
}

/// With small pages, nearly all of its bytes are tables and debug information.
static REAL_IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    const SOURCE: &str =
        "struct pair { int first; char name[3][2]; union { long bits : 3; void *any; }; } pairs[2] = {{1}};
        static __thread int hits;
        static inline int twice(int value) { static int calls; return value * 2 + calls++; }
        int main(int count) { volatile char room[count]; room[0] = 1; return twice(hits++) + room[0]; }";
    let folder = std::env::temp_dir().join(format!("varplace-image-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("a.c"), SOURCE).unwrap();
    let arguments = "-w -g -O1 -nostdlib -static -Wl,-emain,-z,max-page-size=16,-z,noseparate-code a.c";
    assert!(Command::new("gcc").args(arguments.split(' ')).current_dir(&folder).status().unwrap().success());
    let bytes = std::fs::read(folder.join("a.out")).unwrap();
    std::fs::remove_dir_all(folder).unwrap();
    assert!(Image::parse(&bytes).unwrap().facts(&Scope::Everything).unwrap().records.len() >= 5);
    bytes
});

/// Whatever is placed in a section is placed in one that the image has.
fn check_image(image: &Image) {
    let Ok(facts) = image.facts(&Scope::Everything) else { return };
    image.types(facts.records.iter().filter_map(|record| record.type_offset).collect());
    let declarations = Declarations::new(&facts, &[], Origin::Given).complete();
    let (observation, _) = Locator::new(image, &declarations).locate(None).into_observation(Vec::new());
    let mut extents = observation.objects.iter().filter_map(|object| object.storage.extent.as_ref());
    assert!(extents.all(|(section, _)| section.index() < image.sections.len()));
}
