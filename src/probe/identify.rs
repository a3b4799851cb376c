//! Names what each watched pointer pointed at, from the addresses that a run recorded.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::evidence::{NearFrame, Value};
use super::instrument::{FRAME_MARKER, Watch};
use crate::image::{Image, Line, LineTable, Symbol, base_of};
use crate::locate::{Clues, Target, encoding_of, target_of};
use crate::model::{Identity, Kind, Level, Name, Object, Observation, Spot};
use crate::support::groups::{distinct, group_by};
use crate::syntax::{Annotated, Source};
use crate::toolchain::Build;

/// What a pointer pointed at, in words that hold for every build of the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Seen {
    Object(Identity),
    /// Something that the compiler made, by its symbol without the number, and its size.
    Anonymous(Name, Option<u64>),
    /// As stored, with its NUL.
    Literal(Vec<u8>),
    /// `call` is the line of the user's call to the allocator; the C library's own have none.
    Heap {
        size: u64,
        call: Option<Line>,
    },
    /// `alloca`, a compound literal, the program's arguments.
    UnnamedStack,
    Null,
    Dangling,
    NotAPointer,
    Unknown(String),
}

pub struct Identifier<'a> {
    image: &'a Image<'a>,
    lines: &'a LineTable,
    sources: &'a [Arc<Annotated>],
    by_address: FxHashMap<(u32, u64), &'a Object>,
    /// For each function with a frame marker, its locals that have a slot.
    frames: Vec<Vec<&'a Object>>,
    literals: Vec<Vec<u8>>,
    bias: u64,
}

impl<'a> Identifier<'a> {
    pub fn new(
        image: &'a Image<'a>,
        program: &'a Observation,
        lines: &'a LineTable,
        sources: &'a [Arc<Annotated>],
        functions: &[Spot],
        bias: u64,
        build: &Build,
    ) -> Self {
        let start = |object: &'a Object| {
            object.storage.extent.as_ref().map(|(section, addresses)| ((*section, addresses.start), object))
        };
        let slotted = program.objects.iter().filter(|object| object.trace.slot.is_some() && build.level == Level::O0);
        let locals: FxHashMap<_, _> =
            group_by(slotted.map(|object| ((object.file.clone(), object.function.clone()), object)))
                .into_iter()
                .collect();
        let frame = |header: &Spot| {
            let function = program.at(header).find(|object| object.kind == Kind::Function)?;
            locals.get(&(function.file.clone(), Some(function.name.clone()))).cloned()
        };
        let encoding = encoding_of(image, &build.flags);
        let literals = sources
            .iter()
            .flat_map(|file| (0..file.source.statements.len()).flat_map(|statement| file.source.literals(statement)));
        let wide = literals.filter(|literal| literal.unit_size(encoding) > 1 || literal.text().contains('\0'));
        Self {
            by_address: program
                .objects
                .iter()
                .filter(|object| object.storage.size != Some(0))
                .filter_map(start)
                .collect(),
            frames: functions.iter().map(|header| frame(header).unwrap_or_default()).collect(),
            literals: distinct(wide.map(|literal| literal.stored(encoding))),
            image,
            lines,
            sources,
            bias,
        }
    }

    pub fn identify(&self, value: &Value, watch: &Watch, clues: &Clues) -> Seen {
        match *value {
            Value::Null => Seen::Null,
            Value::Dangling => Seen::Dangling,
            Value::NoPointer => Seen::NotAPointer,
            Value::TooMany => Seen::Unknown(
                "the program's pointers took more than the 16384 different values that a run can record".into(),
            ),
            Value::Heap { size, caller } => {
                // The call is the instruction before the return address, whose lowest bit is set in Thumb code.
                let call = self.lines.at(caller.wrapping_sub(self.bias).wrapping_sub(2)).filter(|_| caller != 0);
                Seen::Heap { size, call: call.map(|(file, line)| (file.clone(), line)) }
            }
            Value::Stack(ref frames) => {
                frames.iter().find_map(|frame| self.local(frame, watch, clues)).unwrap_or(Seen::UnnamedStack)
            }
            Value::Address { address, from_thread_anchor } => self.in_image(address, from_thread_anchor, watch, clues),
        }
    }

    /// The local that an address lies in. The marker's slot gives the base from which the other slots count.
    fn local(&self, frame: &NearFrame, watch: &Watch, clues: &Clues) -> Option<Seen> {
        let locals = self.frames.get(frame.function as usize)?;
        let (base, marker) = locals.iter().find(|local| local.name == FRAME_MARKER)?.trace.slot?;
        let source = source_of(self.sources, &watch.spot)?;
        let statement = watch.spot.statement as usize;
        let offset_in = |local: &Object| {
            local
                .trace
                .slot
                .filter(|slot| slot.0 == base)
                .and_then(|slot| u64::try_from(marker + frame.distance - slot.1).ok())
        };
        let is_users = |local: &&&Object| !local.name.starts_with("varplace_");
        let holder = locals
            .iter()
            .filter(is_users)
            .find(|local| offset_in(local).zip(local.ty.size).is_some_and(|(offset, size)| offset < size));
        let ender =
            locals.iter().filter(is_users).find(|local| local.ty.length.is_some() && offset_in(local) == local.ty.size);
        let is_held = holder.is_some_and(|holder| clues.names(&holder.name, &watch.pointer));
        let local = ender.filter(|ender| !is_held && clues.goes_past(&ender.name, &watch.pointer)).or(holder)?;
        let declared = source.statements_in(local.offset as usize..local.offset as usize + 1).next();
        let has_ended = declared.is_some_and(|declared| {
            let declared = &source.statements[declared];
            !declared.declarators.is_empty() && declared.scope_end <= source.statements[statement].tokens.start
        });
        Some(if frame.is_current && has_ended { Seen::Dangling } else { Seen::Object(local.identity()) })
    }

    fn in_image(&self, address: u64, from_thread_anchor: u64, watch: &Watch, clues: &Clues) -> Seen {
        let object_of = |symbol: &Symbol| self.by_address.get(&(symbol.section, symbol.address)).copied();
        let named = |symbol: &Symbol| match object_of(symbol) {
            Some(object) if object.kind == Kind::Anonymous => {
                Seen::Anonymous(base_of(&object.name).into(), object.storage.size)
            }
            Some(object) => Seen::Object(object.identity()),
            None => Seen::Unknown(format!(
                "it points at `{}`, which belongs to a library or is not defined here",
                base_of(symbol.name)
            )),
        };
        let address = address.wrapping_sub(self.bias);
        match target_of(self.image, (&watch.pointer, address, None), clues, |symbol| object_of(symbol).is_some()) {
            Target::Symbol(symbol) => named(symbol),
            Target::Unnamed(_) => match self.image.constant_around(address) {
                Some(bytes) => {
                    let spelled = self
                        .literals
                        .iter()
                        .filter(|literal| bytes.starts_with(literal))
                        .max_by_key(|literal| literal.len());
                    Seen::Literal(
                        spelled.cloned().unwrap_or_else(|| {
                            bytes.split_inclusive(|&byte| byte == 0).next().unwrap_or_default().into()
                        }),
                    )
                }
                None => Seen::Unknown("it points at bytes of the program that belong to none of its objects".into()),
            },
            Target::Unknown(why) => match self.image.thread_local_near("varplace_thread_anchor", from_thread_anchor) {
                Some(symbol) => named(symbol),
                None if self.image.section_at(address).is_some() => Seen::Unknown(why),
                None => Seen::Unknown(
                    "it points outside the program's sections, stack and heap, as into a shared library or a mapping"
                        .into(),
                ),
            },
        }
    }
}

pub fn source_of<'a>(sources: &'a [Arc<Annotated>], spot: &Spot) -> Option<&'a Source> {
    sources.iter().map(|file| &file.source).find(|source| source.key == spot.file)
}
