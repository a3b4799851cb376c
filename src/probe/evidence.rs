//! Reads the records of runtime/evidence.h.

/// A frame next to an address on the stack.
#[derive(Clone, Copy, Debug)]
pub struct NearFrame {
    pub function: u32,
    /// From the frame's marker to the address.
    pub distance: i64,
    /// It is the frame of the statement that is watched.
    pub is_current: bool,
}

#[derive(Clone, Debug)]
pub enum Record {
    Started { anchor: u64 },
    Sighting { site: usize, value: Value },
    Undefined { stub: usize },
    Signal(i32),
    Peaks { stack: Option<u64>, own_heap: u64, all_heap: u64 },
    Areas { heap: std::ops::Range<u64>, stack: std::ops::Range<u64> },
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Dangling,
    NoPointer,
    Heap { size: u64, caller: u64 },
    Stack(Vec<NearFrame>),
    Address { address: u64, from_thread_anchor: u64 },
    TooMany,
}

const RECORD_SIZE: usize = 48;

/// Every machine that can run a program is little-endian.
pub fn records(bytes: &[u8]) -> Vec<Record> {
    bytes.as_chunks::<RECORD_SIZE>().0.iter().filter_map(record).collect()
}

fn record(bytes: &[u8; RECORD_SIZE]) -> Option<Record> {
    let [head, first, second, third, fourth, fifth] =
        std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
    let site = (head >> 32) as usize;
    let frame = |function: u64, distance: u64, position: u64| {
        (function != u64::from(u32::MAX)).then_some(NearFrame {
            function: function as u32,
            distance: distance as i64,
            is_current: fifth == position,
        })
    };
    let value = match head as u32 {
        1 => return Some(Record::Started { anchor: first }),
        2 => Value::Null,
        3 => Value::Dangling,
        4 => Value::NoPointer,
        5 => Value::Heap { size: first, caller: second },
        6 => Value::Stack([frame(first, second, 0), frame(third, fourth, 1)].into_iter().flatten().collect()),
        7 => Value::Address { address: first, from_thread_anchor: second },
        8 => Value::TooMany,
        9 => return Some(Record::Undefined { stub: site }),
        10 => return Some(Record::Signal(site as i32)),
        11 => {
            return Some(Record::Peaks {
                stack: (first != u64::MAX).then_some(first),
                own_heap: second,
                all_heap: third,
            });
        }
        12 => return Some(Record::Areas { heap: first..second, stack: third..fourth }),
        _ => return None,
    };
    Some(Record::Sighting { site, value })
}
