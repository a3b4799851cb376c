//! The arrows of a scene.

mod nameless;

use rustc_hash::FxHashMap;

use super::{Item, Key, Scene, file_of};
use crate::bind::{Claims, Subject};
use crate::claim::root_of;
use crate::model::{Duration, Link, LinkTarget, Name, Object, Place, Pointee, Sighting, Spot};
use crate::observe::Survey;
use crate::support::groups::{distinct, group_by};
use crate::support::words::printable;
use nameless::{Stored, is_identified};

/// A pointer or an array of them: a whole item, or a member of one.
#[derive(Default)]
pub struct Pointer {
    /// As in `.next` or `[2].name`, or in a heap block the whole of `rows[i]`. Empty for the whole item.
    pub member: String,
    pub offset: Option<u64>,
    pub arrows: Vec<Arrow>,
    /// When it points at no memory, as in `starts as null`.
    pub dead_ends: Vec<String>,
}

impl Pointer {
    /// As in `table[2].name`, or `.next in *head`.
    pub fn name_in(&self, holder: &Item) -> String {
        match holder.key {
            Key::Block(..) => format!("{} in {}", self.member, holder.name),
            _ => format!("{}{}", holder.name, self.member),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Arrow {
    pub to: usize,
    /// The line after which a run saw it. `None` for a starting value, which the image holds.
    pub line: Option<u32>,
}

pub(super) type Subjects<'a> = FxHashMap<(Spot, Name), &'a Subject>;

/// A claim on an assignment speaks of a pointer that another statement declares.
pub(super) fn subjects(claims: &Claims) -> Subjects<'_> {
    let each = claims.claims.iter().flat_map(|claim| {
        let spot = |statement| claim.source().spot(statement);
        claim.subjects.iter().map(move |claimed| ((spot(claimed.statement), claimed.name.clone()), &claimed.subject))
    });
    each.collect()
}

struct Follower<'s, 'a> {
    scene: &'s mut Scene<'a>,
    survey: &'s Survey,
    nameless: FxHashMap<Stored<'a>, usize>,
    /// The item of each block's number.
    blocks: FxHashMap<u32, usize>,
}

impl<'a> Scene<'a> {
    pub(super) fn follow_pointers(&mut self, survey: &Survey, subjects: &Subjects) {
        let observation = self.observation;
        let mut follower =
            Follower { scene: self, survey, nameless: FxHashMap::default(), blocks: FxHashMap::default() };
        follower.merge_equal_literals();
        follower.add_blocks();
        let links = observation.arrangement.links.iter().map(|link| ((&link.spot, &link.pointer), link));
        let links: FxHashMap<_, Vec<&Link>> = group_by(links).into_iter().collect();
        for same in
            observation.sightings.chunk_by(|one, other| (&one.spot, &one.pointer) == (&other.spot, &other.pointer))
        {
            let (spot, name) = (&same[0].spot, &same[0].pointer);
            let declared = observation.at(spot).filter(|object| object.is_variable() && object.name == root_of(name));
            let declared: Vec<&Object> = declared.collect();
            // One macro call may declare several pointers of one name, which the links do not tell apart.
            let links = links.get(&(spot, name)).filter(|_| same.len() == 1).map_or(&[][..], Vec::as_slice);
            for (number, sighting) in same.iter().enumerate() {
                let variable = match subjects.get(&(spot.clone(), name.clone())) {
                    Some(subject) if same.len() == 1 => subject.objects(observation).first().copied(),
                    _ => declared.get(number).copied().filter(|_| declared.len() == same.len()),
                };
                let is_initial = !declared.is_empty() && variable.is_some_and(Object::has_static_storage);
                follower.follow(sighting, variable, is_initial, links);
            }
        }
    }
}

impl<'a> Follower<'_, 'a> {
    fn origin_of(&self, spot: &Spot) -> Option<(usize, u32)> {
        file_of(self.survey, &spot.file).map(|(file, source)| (file, source.first_line(spot.statement as usize)))
    }

    /// `variable` is the one that the pointer is, or is a member of.
    fn follow(&mut self, sighting: &'a Sighting, variable: Option<&Object>, is_initial: bool, links: &[&Link]) {
        let observation = self.scene.observation;
        let line = self.origin_of(&sighting.spot).map(|(_, line)| line).filter(|_| !is_initial);
        let block_of = |link: &Link| match link.target {
            LinkTarget::Block(number) => self.blocks.get(&number).copied(),
            _ => None,
        };
        let linked: Vec<(&Link, Option<usize>)> = links.iter().map(|&link| (link, block_of(link))).collect();
        let has_every_block = linked.iter().any(|(_, block)| block.is_some())
            && linked.iter().all(|(link, block)| block.is_some() || link.target == LinkTarget::NoBlock);
        let (mut others, mut dead_ends) = (Vec::new(), Vec::new());
        for (number, pointee) in sighting.pointees.iter().enumerate() {
            match pointee {
                Pointee::Object(object) => others.extend(self.scene.of_object[object.index()].or_else(|| {
                    let object = &observation.objects[*object];
                    Some(self.nameless(sighting, number, &object.name, &object.storage))
                })),
                Pointee::Unnamed { duration: Duration::Allocated, .. } if has_every_block => {}
                Pointee::Unnamed { what, storage, duration } => others.push(match is_identified(storage, *duration) {
                    true => self.nameless(sighting, number, what, storage),
                    false => self.somewhere(storage),
                }),
                Pointee::Null | Pointee::Dangling => dead_ends.push(match line {
                    None => format!("starts as {}", observation.place_of(pointee)),
                    Some(line) => format!("{} after line {line}", observation.place_of(pointee)),
                }),
                _ => {}
            }
        }
        let others = distinct(others);
        if let Some(variable) = variable {
            let Some(&item) = self.scene.by_key.get(&Key::Object(variable.identity())) else { return };
            let offset = observation.member(variable, &sighting.pointer).ok().map(|member| member.offset);
            let targets = linked.iter().filter_map(|(_, block)| *block).chain(others);
            let member = &sighting.pointer[root_of(&sighting.pointer).len()..];
            return self.point(item, (member, offset), targets.map(|to| Arrow { to, line }).collect(), dead_ends);
        }
        let member = member_of_block(&sighting.pointer);
        let elsewhere: Vec<usize> =
            others.into_iter().filter(|&to| *self.scene.items[to].place != Place::Heap).collect();
        for (link, block) in linked {
            // Of several pointees outside the heap, the run does not say which block had which.
            let only = Some(&elsewhere).filter(|all| all.len() == 1 && link.target == LinkTarget::NoBlock);
            let holder = link.holder.and_then(|(number, offset)| Some((*self.blocks.get(&number)?, offset)));
            if let (Some((holder, offset)), Some(to)) = (holder, block.or(only.map(|all| all[0]))) {
                self.point(holder, (&member, Some(offset)), vec![Arrow { to, line }], Vec::new());
            }
        }
    }

    fn point(
        &mut self,
        item: usize,
        (member, offset): (&str, Option<u64>),
        arrows: Vec<Arrow>,
        dead_ends: Vec<String>,
    ) {
        if arrows.is_empty() && dead_ends.is_empty() {
            return;
        }
        let (pointers, member) = (&mut self.scene.items[item].pointers, printable(member).into_owned());
        let at = pointers.iter().position(|pointer| pointer.member == member).unwrap_or_else(|| {
            pointers.push(Pointer { member, offset, ..Pointer::default() });
            pointers.len() - 1
        });
        pointers[at].arrows.extend(arrows);
        pointers[at].dead_ends.extend(distinct(dead_ends));
    }
}

/// What a pointer is called in the block that holds it: `.next` for `head->next`. Any other form is kept whole, as
/// `m->rows[0]` may lie in `*m` or in `*m->rows`.
fn member_of_block(pointer: &str) -> String {
    let is_plain = |path: &str| path.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    match pointer.rsplit_once("->") {
        Some((_, path)) if is_plain(path) && !pointer.starts_with('*') => format!(".{path}"),
        _ => pointer.into(),
    }
}
