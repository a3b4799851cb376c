//! Reads the records of runtime/evidence.h.

use std::fs::File;
use std::io::Read;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    Started { anchor: u64 },
    Undefined { stub: usize },
    Signal(i32),
    Peaks { stack: Option<u64>, own_heap: u64, all_heap: u64 },
    Areas { heap: Range<u64>, stack: Range<u64> },
    Lacked(Lacks),
    Allocated { size: u64, caller: u64, count: u64, layout: u64 },
    Uncounted,
    Full,
    Sighting { site: usize, visit: Visit },
    Block { number: u32, start: u64, size: u64, caller: Option<u64>, is_displaced: bool },
    Link { site: usize, target: Option<u32>, holder: Option<u32>, address: u64, count: u64, lacks: Lacks },
    Freed { number: u32, links_before: u64 },
}

/// What a site saw, and in what circumstances.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visit {
    pub value: Value,
    /// What the program had asked for by then.
    pub lacks: Lacks,
    /// The address was once among the locals of a call that has returned, and that may have let one escape.
    pub is_reused_stack: bool,
}

/// What a pointer held. The values of one record all lie in one object.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    /// One that ends a loop does not count, nor one that a skipped assignment left in place.
    Null {
        counts: bool,
    },
    Dangling,
    NoPointer,
    Heap {
        sizes: RangeInclusive<u64>,
        caller: Option<u64>,
        is_reused: bool,
    },
    Image(RangeInclusive<u64>),
    /// From `varplace_thread_anchor`.
    ThreadLocal(RangeInclusive<u64>),
    /// `distances` are from the frame's marker.
    Frame {
        function: usize,
        distances: RangeInclusive<i64>,
        position: Position,
    },
    Stack,
    OtherStack,
    Mapping,
    Elsewhere(u64),
    TooMany,
    Unset,
    /// The pointer itself lies in a freed block.
    FreedHolder,
}

/// Where a frame's function has got to.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Position {
    AtTheSite,
    InCall { returns_to: u64 },
}

/// What the program has asked for, of the things that a run may not have.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Lacks {
    pub arguments: bool,
    pub stdin: bool,
    pub file: bool,
    pub environment: bool,
    pub memory: bool,
    /// A call failed as it does when confinement refuses it.
    pub permission: bool,
}

impl Lacks {
    fn from_bits(bits: u64) -> Self {
        let [stdin, file, environment, memory, permission, arguments] = std::array::from_fn(|bit| bits >> bit & 1 != 0);
        Self { arguments, stdin, file, environment, memory, permission }
    }
}

const RECORD_SIZE: usize = 40;
const MOST_RECORDS: usize = 1 << 19;
const RECORDS_AT_ONCE: usize = 256;

/// The file is far longer than its records, and zero after them.
pub fn read(path: &Path) -> Vec<Record> {
    let mut records = Vec::new();
    let Some(Ok(file)) = path.is_file().then(|| File::open(path)) else { return records };
    for _ in 0..MOST_RECORDS / RECORDS_AT_ONCE {
        let mut bytes = Vec::new();
        let is_read = (&file).take((RECORDS_AT_ONCE * RECORD_SIZE) as u64).read_to_end(&mut bytes).is_ok();
        if !is_read || bytes.iter().all(|&byte| byte == 0) {
            break;
        }
        records.extend(bytes.as_chunks().0.iter().filter_map(record));
    }
    records
}

/// Every machine that can run a program is little-endian.
fn record(bytes: &[u8; RECORD_SIZE]) -> Option<Record> {
    let [head, first, second, low, high] = std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
    let site = (head >> 32) as usize;
    let (lacks, is_reused_stack) = (Lacks::from_bits(head >> 16), head & 1 << 8 != 0);
    let frame =
        |position| Value::Frame { function: (second >> 32) as usize, distances: low as i64..=high as i64, position };
    let sighting = |value| Record::Sighting { site, visit: Visit { value, lacks, is_reused_stack } };
    Some(match head as u8 {
        1 => Record::Started { anchor: first },
        2 => Record::Undefined { stub: site },
        3 => Record::Signal(site as i32),
        4 => Record::Peaks { stack: (first as i64 >= 0).then_some(first), own_heap: second, all_heap: low },
        5 => Record::Areas { heap: first..second, stack: low..high },
        6 => Record::Lacked(Lacks::from_bits(first)),
        7 => Record::Allocated { size: first, caller: second, count: low, layout: high },
        8 => Record::Uncounted,
        9 => Record::Full,
        10 => sighting(Value::Null { counts: second != 0 }),
        11 => sighting(Value::Dangling),
        12 => sighting(Value::NoPointer),
        13 => {
            sighting(Value::Heap { sizes: low..=high, caller: (first != 0).then_some(first), is_reused: second != 0 })
        }
        14 => sighting(Value::Image(low..=high)),
        15 => sighting(Value::ThreadLocal(low..=high)),
        16 => sighting(frame(Position::AtTheSite)),
        17 => sighting(frame(Position::InCall { returns_to: first })),
        18 => sighting(Value::Stack),
        19 => sighting(Value::OtherStack),
        20 => sighting(Value::Mapping),
        21 => sighting(Value::Elsewhere(low)),
        22 => sighting(Value::TooMany),
        23 => sighting(Value::Unset),
        24 => sighting(Value::FreedHolder),
        25 => Record::Block {
            number: site as u32,
            start: first,
            size: second,
            caller: (low != 0).then_some(low),
            is_displaced: high != 0,
        },
        26 => {
            let [target, holder] = [first, second].map(|number| (number != 0).then_some(number as u32));
            let (count, lacks) = (u64::from(low as u32), Lacks::from_bits(low >> 32));
            Record::Link { site, target, holder, address: high, count, lacks }
        }
        27 => Record::Freed { number: site as u32, links_before: first },
        _ => return None,
    })
}
