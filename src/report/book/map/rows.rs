//! What one band of the map holds, from the top down.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Freed, Place};
use crate::report::book::bands::Band;
use crate::report::book::scene::{Change, Item, Position, Scene};
use crate::support::groups::group_by;
use crate::support::words::{count, join};

/// The rest of a crowded band or chip is left to the table under the map.
const MOST_CHIPS: usize = 20;
const MOST_LINES: usize = 10;

/// Where an arrow starts or ends: an item, or one of its [`Item::pointers`].
pub type Anchor = (usize, Option<usize>);

pub enum Row<'a> {
    /// One piece of memory, with a line for each name that it has and for each member that points.
    Chip { class: &'static str, lines: Vec<Line<'a>> },
    /// Says what the chips below it have in common.
    Caption(String),
    /// Text that stands for what is not drawn.
    Remark(String, Option<Anchor>),
}

#[derive(Default)]
pub struct Line<'a> {
    pub class: &'static str,
    pub name: &'a str,
    pub aside: String,
    pub size: Option<u64>,
    pub title: String,
    pub anchors: Vec<Anchor>,
}

/// `first` is the scene that this one is compared with.
pub fn rows<'a>(scene: &'a Scene, first: &'a Scene, band: &Band) -> Vec<Row<'a>> {
    let items = &scene.items;
    let is_here = |item: &Item| band.holds(item) && item.merged_into.is_none();
    let here = || (0..items.len()).filter(|&index| is_here(&items[index]));
    let has_addresses = !matches!(band.place, Place::Register | Place::OptimizedOut | Place::Unknown);
    let lead_of = |index: usize| items[index].shares_with.filter(|_| has_addresses).unwrap_or(index);
    let mut chips = group_by(here().filter(|&index| !items[index].is_vague()).map(|index| (lead_of(index), index)));
    let left_out = keep_the_telling(&mut chips, scene, first);
    let position = |lead: usize| items[lead].position.as_ref().filter(|_| has_addresses);
    chips.sort_by_key(|&(lead, _)| (position(lead).is_none(), position(lead).map(Position::rank), lead));

    let copies = group_by(items.iter().filter_map(|item| Some((item.merged_into?, item)))).into_iter().collect();
    let writer = Writer { scene, first, copies, has_addresses };
    let (mut rows, mut group) = (Vec::new(), None);
    for (lead, sharers) in &chips {
        let own = position(*lead).map(|position| position.frame);
        if group.replace(own) != Some(own) {
            rows.extend(match own {
                Some(Some(frame)) => Some(Row::Caption(writer.frame_caption(frame))),
                None if has_addresses && chips.len() > 1 => Some(Row::Caption("order not measured".into())),
                _ => None,
            });
        }
        rows.push(writer.chip(*lead, sharers));
    }
    rows.extend((left_out > 0).then(|| Row::Remark(format!("and {left_out} more, in the table below"), None)));
    let vague = here().filter(|&index| items[index].is_vague());
    rows.extend(vague.map(|index| Row::Remark(items[index].name.clone(), Some((index, None)))));
    let ghosts = items.iter().filter_map(|item| match scene.change_of(item, first) {
        Change::Moved(old) if is_here(old) && !band.holds(item) => {
            let title = format!("{} has moved from here", old.name);
            let line = Line { class: "label", name: &old.name, aside: old.scope.clone(), title, ..Line::default() };
            Some(Row::Chip { class: "ghost", lines: vec![line] })
        }
        _ => None,
    });
    rows.extend(ghosts.take(MOST_CHIPS - chips.len()));
    rows
}

/// Pointers, pointees and what moved are the last to go. Returns how many items went.
fn keep_the_telling(chips: &mut Vec<(usize, Vec<usize>)>, scene: &Scene, first: &Scene) -> usize {
    if chips.len() <= MOST_CHIPS {
        return 0;
    }
    let pointees: FxHashSet<usize> = scene.items.iter().flat_map(Item::pointees).collect();
    let dullness = |&index: &usize| {
        let item = &scene.items[index];
        (item.pointers.is_empty() && !pointees.contains(&index), !scene.change_of(item, first).is_move())
    };
    chips.sort_by_cached_key(|(_, sharers)| sharers.iter().map(dullness).min());
    chips.drain(MOST_CHIPS - 1..).map(|(_, sharers)| sharers.len()).sum()
}

struct Writer<'a, 'b> {
    scene: &'a Scene<'b>,
    first: &'a Scene<'a>,
    /// For a literal that stands for equal ones too: those.
    copies: FxHashMap<usize, Vec<&'a Item<'b>>>,
    has_addresses: bool,
}

impl<'a> Writer<'a, '_> {
    fn frame_caption(&self, number: usize) -> String {
        let frame = &self.scene.observation.arrangement.frames[number];
        let whose = format!("{} of {}", if frame.is_recursive { "each frame" } else { "frame" }, frame.function);
        match &frame.caller {
            Some(caller) => format!("{whose}, below {caller}"),
            None if number == 0 => whose,
            None => format!("{whose}, position not measured"),
        }
    }

    fn chip(&self, lead: usize, sharers: &[usize]) -> Row<'a> {
        let items = &self.scene.items;
        let mut sharers = sharers.to_vec();
        sharers.sort_by_key(|&index| (index != lead, items[index].position.as_ref().map(Position::rank)));
        let mut lines: Vec<Line> = sharers.iter().flat_map(|&index| self.lines(index, lead)).collect();
        if lines.len() > MOST_LINES {
            let rest = lines.split_off(MOST_LINES - 1);
            let aside = format!("and {} more, in the table below", rest.len());
            lines.push(Line {
                aside,
                anchors: rest.into_iter().flat_map(|line| line.anchors).collect(),
                ..Line::default()
            });
        }
        let copies = || sharers.iter().filter_map(|index| self.copies.get(index)).flatten().copied();
        let all = || sharers.iter().map(|&index| &items[index]).chain(copies());
        let changes = || all().map(|item| self.scene.change_of(item, self.first));
        let class = if changes().any(|change| change.is_move()) {
            "chip moved"
        } else if items[lead].freed == Some(Freed::Meanwhile) {
            "chip freed"
        } else if changes().any(|change| matches!(change, Change::Resized)) {
            "chip resized"
        } else {
            "chip"
        };
        Row::Chip { class, lines }
    }

    /// The item's own, then those of its members.
    fn lines(&self, index: usize, lead: usize) -> Vec<Line<'a>> {
        let item = &self.scene.items[index];
        let (whole, mut members): (Vec<_>, Vec<_>) =
            item.pointers.iter().enumerate().partition(|(_, pointer)| pointer.member.is_empty());
        members.sort_by_key(|(_, pointer)| Reverse(pointer.offset));
        let notes = self.notes(index, lead).into_iter();
        let notes = notes.chain(whole.iter().flat_map(|(_, pointer)| pointer.dead_ends.clone()));
        let size = item.facts.size.map(|size| format!(" ({})", count(size, "byte"))).unwrap_or_default();
        let why = if item.facts.why.is_empty() { String::new() } else { format!(": {}", item.facts.why) };
        let own = Line {
            class: if item.freed == Some(Freed::Meanwhile) { "label freed" } else { "label" },
            name: &item.name,
            aside: join(notes, ", "),
            size: item.facts.size.filter(|_| index == lead || !item.place.is_section()),
            title: format!("{} {}{size}{why}", item.name, item.scope),
            anchors: [None].into_iter().chain(whole.iter().map(|(at, _)| Some(*at))).map(|at| (index, at)).collect(),
        };
        let members = members.into_iter().map(|(at, pointer)| Line {
            class: "member",
            name: &pointer.member,
            aside: pointer.dead_ends.join(", "),
            title: pointer.name_in(item),
            anchors: vec![(index, Some(at))],
            size: None,
        });
        [own].into_iter().chain(members).collect()
    }

    fn notes(&self, index: usize, lead: usize) -> Vec<String> {
        let (item, frames) = (&self.scene.items[index], &self.scene.observation.arrangement.frames);
        let frame = item.position.as_ref().and_then(|position| position.frame).filter(|_| self.has_addresses);
        let is_captioned = frame.is_some_and(|frame| item.scope == format!("in {}", frames[frame].function));
        let is_shared = item.place.is_section() && self.copies.contains_key(&index);
        let notes = [
            match item.freed {
                Some(Freed::Meanwhile) => Some("freed".into()),
                Some(Freed::Later) => Some("freed later".into()),
                _ if is_shared => Some("shared".into()),
                _ => Some(item.scope.clone()).filter(|scope| !scope.is_empty() && !is_captioned),
            },
            (index != lead).then(|| overlap(item, &self.scene.items[lead])),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// How an item lies in the one whose memory it shares.
fn overlap(item: &Item, lead: &Item) -> String {
    let [Some(own), Some(all)] = [item, lead].map(|item| item.position.as_ref().map(|position| &position.bytes)) else {
        return String::new();
    };
    match item.place {
        Place::Heap => "same address".into(),
        Place::Section(_) if own == all => "the same bytes".into(),
        Place::Section(_) if own.end == all.end => format!("its last {}", count((own.end - own.start) as u64, "byte")),
        Place::Section(_) => format!("from its byte {}", own.start - all.start),
        _ => "shares the slot".into(),
    }
}

/// The middle of the line at which each anchor was first drawn.
pub type Middles = FxHashMap<Anchor, usize>;
