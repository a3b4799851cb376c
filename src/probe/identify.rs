//! Names what each watched pointer pointed at, from the addresses that a run recorded.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::allocation::{Request, call_before, is_allocator};
use super::doubts::Given;
use super::evidence::{Position, Value, Visit};
use super::expanded::AddressUse;
use super::instrument::MARKER;
use super::marks::{Site, Watch};
use crate::image::{Image, Line, LineTable, Scope, StoredString, Symbol, base_of};
use crate::locate::encoding_of;
use crate::model::{Duration, Identity, Kind, Name, Object, Observation, SectionId, Shape, Spot};
use crate::support::groups::{distinct, group_by};
use crate::syntax::{Annotated, Source};
use crate::toolchain::Build;

/// What a pointer pointed at, in words that hold for every build of the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Seen {
    /// A variable or a function, with the lowest and highest offset into it.
    Static(Identity, RangeInclusive<u64>),
    Local(Identity, RangeInclusive<u64>),
    /// The end of the first, or the start of the second.
    Either(Identity, Identity),
    /// A block whose size, or an object the offset into which, may depend on input that the run did not have.
    Unmeasured(Box<Seen>),
    /// `alloca`, a compound literal, the program's arguments.
    UnnamedStack,
    /// Stack memory in an optimised run, which names no locals. At `O0` it was this one, but the run may differ.
    LikelyLocal(Identity),
    /// Something that the compiler made, by its symbol without the number, and its size.
    Anonymous(Name, Option<u64>),
    /// As stored, with its NUL.
    Literal(Vec<u8>),
    /// The C library's own blocks have no request.
    Heap {
        size: u64,
        request: Option<Request>,
    },
    /// What a library has in one of the program's sections.
    Library {
        what: Name,
        section: Name,
        is_read_only: bool,
        size: Option<u64>,
    },
    /// Heap memory that was freed and handed out again. The pointer may be left from the earlier block.
    ReusedBlock,
    /// An address in no memory that is known.
    Stray(u64),
    Mapping,
    Null,
    Dangling,
    NotAPointer,
    Unknown(String),
}

impl Seen {
    /// Whether a run that never hands freed memory out again could tell better.
    pub fn may_be_about_freed_memory(&self) -> bool {
        matches!(self, Self::ReusedBlock | Self::Stray(_) | Self::Dangling)
    }
}

/// The locals of one function that have a fixed place in its frame.
pub struct Frame<'a> {
    pub slots: Vec<Slot<'a>>,
    uses: AddressUse,
}

pub struct Slot<'a> {
    /// From the frame's marker.
    pub start: i64,
    pub size: u64,
    local: &'a Object,
}

impl Frame<'_> {
    /// Whether a pointer to one of its locals may outlast the call.
    pub fn lets_a_local_escape(&self) -> bool {
        let escapes = &self.uses.escapes;
        self.slots.iter().any(|slot| {
            escapes.addresses.contains(&slot.local.name)
                || !slot.is_scalar() && escapes.values.contains(&slot.local.name)
        })
    }

    /// No pointer can lead to a local whose address is never taken.
    fn can_be_pointed_at(&self, slot: &Slot) -> bool {
        let name = &slot.local.name;
        let decays = match slot.local.ty.shape {
            Shape::Scalar | Shape::Pointer => false,
            Shape::PointerArray => self.uses.bare.contains(name),
            // An element or a member may be an array itself.
            _ => true,
        };
        slot.is_users() && (decays || self.uses.taken.contains(name))
    }
}

impl Slot<'_> {
    fn is_scalar(&self) -> bool {
        matches!(self.local.ty.shape, Shape::Scalar | Shape::Pointer)
    }

    fn is_users(&self) -> bool {
        !self.local.name.starts_with("varplace_")
    }
}

/// `functions` are those with a marker, in the order of their numbers.
pub fn frames(program: &Observation, functions: Vec<AddressUse>) -> Vec<Frame<'_>> {
    let mut frames: Vec<Frame> = functions.into_iter().map(|uses| Frame { slots: Vec::new(), uses }).collect();
    let slotted = program.objects.iter().filter(|object| object.trace.slot.is_some());
    for (_, locals) in group_by(slotted.map(|object| ((&object.file, &object.function), object))) {
        // A header's function has a marker for each unit, and the same locals in all.
        for marker in &locals {
            let number = marker.name.strip_prefix(MARKER).and_then(|number| number.parse::<usize>().ok());
            let (Some(frame), Some((base, at))) = (number.and_then(|number| frames.get_mut(number)), marker.trace.slot)
            else {
                continue;
            };
            for &local in &locals {
                if let (Some(size), Some((_, offset))) = (local.ty.size, local.trace.slot.filter(|slot| slot.0 == base))
                {
                    frame.slots.push(Slot { start: offset - at, size, local });
                }
            }
        }
    }
    frames
}

/// Knows the program with probes.
pub struct Identifier<'a> {
    image: &'a Image<'a>,
    pub lines: LineTable,
    sources: &'a [Arc<Annotated>],
    by_address: FxHashMap<(SectionId, u64), &'a Object>,
    /// By address.
    strings: Vec<(u64, StoredString)>,
    /// The literals that do not end at their first NUL.
    wide_literals: Vec<Vec<u8>>,
    allocator_calls: FxHashMap<Line, usize>,
    is_static: bool,
    frames: &'a [Frame<'a>],
    bias: u64,
    stubs: &'a [String],
}

/// The statement that is watched.
struct Context<'a> {
    watch: &'a Watch,
    source: &'a Source,
    site: &'a Site,
}

impl Context<'_> {
    /// Whether the statement takes its value straight from this object.
    fn names(&self, object: &Object) -> bool {
        self.site.origin.as_ref().is_some_and(|origin| origin.names(&object.name))
    }
}

impl<'a> Identifier<'a> {
    pub fn new(
        image: &'a Image<'a>,
        scope: &Scope,
        program: &'a Observation,
        machine_code: &[Vec<u8>],
        sources: &'a [Arc<Annotated>],
        build: &Build,
    ) -> anyhow::Result<Self> {
        let (lines, references) = (image.line_table(scope)?, image.references(machine_code)?);
        let mut allocator_calls = FxHashMap::default();
        for import in references.imports.iter().filter(|import| is_allocator(&import.name)) {
            if let Some((file, line)) = lines.at(import.address) {
                *allocator_calls.entry((file.clone(), line)).or_default() += 1;
            }
        }
        let with_address = |string: StoredString| Some((string.storage.extent.as_ref()?.1.start, string));
        let mut strings: Vec<_> = references.strings.into_iter().filter_map(with_address).collect();
        strings.sort_by_key(|(address, _)| *address);
        let mut by_address = FxHashMap::default();
        for object in program.objects.iter().filter(|object| object.storage.size != Some(0)) {
            by_address.extend(
                object.storage.extent.as_ref().map(|(section, addresses)| ((*section, addresses.start), object)),
            );
        }
        let encoding = encoding_of(image, &build.flags);
        let literals = sources
            .iter()
            .flat_map(|file| (0..file.source.statements.len()).flat_map(|statement| file.source.literals(statement)));
        let wide = literals.filter(|literal| literal.unit_size(encoding) > 1 || literal.text().contains('\0'));
        Ok(Self {
            wide_literals: distinct(wide.map(|literal| literal.stored(encoding))),
            is_static: build.has_flag("-static"),
            image,
            lines,
            sources,
            by_address,
            strings,
            allocator_calls,
            frames: &[],
            bias: 0,
            stubs: &[],
        })
    }

    /// `bias` is how far the program was loaded from its addresses, and `stubs` are its undefined functions.
    pub fn turn_to_run(&mut self, frames: &'a [Frame<'a>], bias: u64, stubs: &'a [String]) {
        (self.frames, self.bias, self.stubs) = (frames, bias, stubs);
    }

    /// All that one site saw.
    pub fn identify_all(&self, visits: &[&Visit], watch: &Watch, site: &Site, given: &Given) -> Vec<Seen> {
        let Some(source) = source_of(self.sources, &watch.spot) else { return Vec::new() };
        let context = Context { watch, source, site };
        let counts = |value: &Value| !matches!(value, Value::Null { counts: false, .. });
        let has_other = visits.iter().any(|visit| counts(&visit.value));
        let mut seen = Vec::new();
        for visit in visits.iter().filter(|visit| counts(&visit.value) || !has_other) {
            let unknown = |why: &str| Seen::Unknown(why.into());
            let last = match &visit.value {
                Value::Null { .. } => Seen::Null,
                Value::Dangling => Seen::Dangling,
                Value::NoPointer => Seen::NotAPointer,
                Value::Heap { sizes, caller, is_reused } => {
                    seen.push(given.weigh(
                        self.on_heap(*sizes.start(), *caller, *is_reused, &context),
                        visit.lacks,
                        site,
                    ));
                    self.on_heap(*sizes.end(), *caller, *is_reused, &context)
                }
                Value::Image(addresses) => self.in_image(addresses, &context),
                Value::ThreadLocal(distances) => self.thread_local(distances),
                Value::Frame { function, distances, position } => {
                    self.in_frame(*function, distances, *position, &context).unwrap_or(Seen::UnnamedStack)
                }
                Value::Stack => Seen::UnnamedStack,
                Value::OtherStack => unknown("it points into a thread's stack, at nothing that is known to be in use"),
                Value::Mapping if self.is_static => unknown(
                    "it points into a library or a mapping, and a run with probes cannot be linked with -static",
                ),
                Value::Mapping => Seen::Mapping,
                Value::Elsewhere(address) => Seen::Stray(*address),
                Value::TooMany => unknown("it pointed at more different objects than a run can record"),
                Value::Unset => unknown("the pointer has not been given a value there"),
                Value::FreedHolder => unknown("the block that holds the pointer is freed before the statement ends"),
            };
            let header = source.statements[watch.spot.statement as usize].function;
            let is_always_inlined = header.is_some_and(|header| {
                ["always_inline", "__always_inline__"].iter().any(|word| source.mentions(header, word))
            });
            if is_always_inlined && matches!(last, Seen::Dangling) {
                // Such a function shares its caller's frame even at O0, and a live local there can seem to have ended.
                seen.push(unknown("its function is always inlined, so the run does not show whether it dangles"));
            } else if visit.is_reused_stack
                && site.may_be_stale
                && !site.origin.as_ref().is_some_and(|origin| origin.explains(&last))
            {
                seen.push(unknown(
                    "it points into stack memory that an earlier call had, and may be left from a local of that call",
                ));
            } else {
                seen.push(given.weigh(last, visit.lacks, site));
            }
        }
        seen
    }

    fn call_before(&self, return_address: u64) -> u64 {
        call_before(return_address.wrapping_sub(self.bias))
    }

    fn on_heap(&self, size: u64, caller: Option<u64>, is_reused: bool, context: &Context) -> Seen {
        let request = caller.map(|caller| self.call_before(caller)).and_then(|call| {
            let line = self.lines.at(call).map(|(file, line)| (file.clone(), line))?;
            let function = base_of(self.image.symbols_around(call).0?.name).into();
            Some(Request {
                calls_on_line: self.allocator_calls.get(&line).copied().unwrap_or_default(),
                line,
                function,
            })
        });
        let (source, statement) = (context.source, context.watch.spot.statement as usize);
        let lines = source.first_line(statement)..=source.last_line(statement);
        let is_new =
            request.as_ref().is_some_and(|request| request.line.0 == source.key && lines.contains(&request.line.1));
        if is_reused && !is_new { Seen::ReusedBlock } else { Seen::Heap { size, request } }
    }

    fn in_frame(
        &self,
        function: usize,
        distances: &RangeInclusive<i64>,
        position: Position,
        context: &Context,
    ) -> Option<Seen> {
        let (frame, distance) = (self.frames.get(function)?, *distances.start());
        let holder =
            frame.slots.iter().find(|slot| distance >= slot.start && distance.abs_diff(slot.start) < slot.size);
        let ends_here = |slot: &&Slot| slot.start.checked_add_unsigned(slot.size) == Some(distance);
        let can_be_passed = |slot: &&Slot| match slot.is_scalar() {
            true => frame.uses.passed.contains(&slot.local.name),
            false => frame.can_be_pointed_at(slot),
        };
        let ender = frame.slots.iter().filter(ends_here).find(can_be_passed);
        let slot = match (ender, holder) {
            (None, holder) => holder.filter(|holder| holder.is_users())?,
            (Some(ender), _) if context.names(ender.local) => ender,
            // It may as well be the start of a compound literal, which has no name.
            (Some(_), None) => return None,
            (Some(ender), Some(holder)) if !frame.can_be_pointed_at(holder) => ender,
            (Some(_), Some(holder)) if context.names(holder.local) => holder,
            (Some(ender), Some(holder)) => {
                return Some(
                    match [ender, holder].map(|slot| self.is_out_of_scope(slot.local, position, context) == Some(true))
                    {
                        [false, false] => Seen::Either(ender.local.identity(), holder.local.identity()),
                        [true, true] => Seen::Dangling,
                        _ => Seen::Unknown(format!(
                            "it points at the end of `{}` or the start of `{}`, and the scope of one has ended",
                            ender.local.name, holder.local.name
                        )),
                    },
                );
            }
        };
        if self.is_out_of_scope(slot.local, position, context) == Some(true) {
            return Some(Seen::Dangling);
        }
        Some(Seen::Local(slot.local.identity(), distance.abs_diff(slot.start)..=distances.end().abs_diff(slot.start)))
    }

    /// Whether a local's function has got to a statement outside the local's block.
    fn is_out_of_scope(&self, local: &Object, position: Position, context: &Context) -> Option<bool> {
        let source =
            self.sources.iter().map(|file| &file.source).find(|source| Some(&source.key) == local.file.as_ref())?;
        let mut statements = match position {
            Position::AtTheSite if source.key == context.source.key => {
                let statement = context.watch.spot.statement as usize;
                statement..statement + 1
            }
            Position::AtTheSite => return None,
            Position::InCall { returns_to } => {
                let (_, line) = self.lines.at(self.call_before(returns_to)).filter(|(file, _)| **file == source.key)?;
                source.statements_in(source.line_span(line))
            }
        };
        let declared = source.declaration_at(local.offset as usize, &local.name)?;
        let (code, declaration) = (&source.code, &source.statements[declared.statement]);
        let is_outside = |index: usize| {
            let statement = &source.statements[index];
            let opens_block = |token: usize| code.is(token, b'{') && code.after(token) == declaration.scope_end;
            statement.function == declaration.function
                && (declaration.scope_end <= statement.tokens.start
                    || (statement.tokens.end..declaration.tokens.start).any(opens_block))
        };
        Some(!statements.is_empty() && !source.has_line_marks() && statements.all(is_outside))
    }

    fn object_of(&self, symbol: &Symbol) -> Option<&Object> {
        self.by_address.get(&(symbol.section, symbol.address)).copied()
    }

    /// `start` is the address in the image of the lowest of `values`.
    fn in_symbol(&self, symbol: &Symbol, start: u64, values: &RangeInclusive<u64>) -> Seen {
        let name = base_of(symbol.name);
        match self.object_of(symbol) {
            Some(object) if object.kind == Kind::Anonymous => {
                Seen::Anonymous(base_of(&object.name).into(), object.storage.size)
            }
            Some(object) => {
                let offset = if symbol.is_function { 0 } else { start.wrapping_sub(symbol.address) };
                let offsets = offset..=offset.wrapping_add(values.end().wrapping_sub(*values.start()));
                match object.duration {
                    Some(Duration::Automatic) => Seen::Local(object.identity(), offsets),
                    _ => Seen::Static(object.identity(), offsets),
                }
            }
            None if self.stubs.iter().any(|stub| stub == name) => {
                Seen::Unknown(format!("it points at `{name}`, which is not defined here"))
            }
            // The runtime stands in for some of the library's functions.
            None if self.image.is_hosted() && (name.starts_with("__wrap_") || is_allocator(name) || name == "free") => {
                Seen::Unknown(format!(
                    "it points at `{}`, which a run with probes replaces",
                    name.trim_start_matches("__wrap_")
                ))
            }
            None if name.starts_with("__wrap_") => self.in_library(&name["__wrap_".len()..], symbol.section, None),
            None => self.in_library(name, symbol.section, Some(symbol.size)),
        }
    }

    fn in_library(&self, what: &str, section: SectionId, size: Option<u64>) -> Seen {
        let section = &self.image.sections[section];
        Seen::Library { what: what.into(), section: section.name.clone(), is_read_only: section.is_read_only(), size }
    }

    fn thread_local(&self, distances: &RangeInclusive<u64>) -> Seen {
        const ANCHOR: &str = "varplace_thread_anchor";
        let distance = *distances.start();
        let near = |distance| self.image.thread_local_near(ANCHOR, distance);
        match (near(distance).or_else(|| near(distance.wrapping_sub(1))), self.image.address_of(ANCHOR)) {
            (Some(symbol), Some(anchor)) => self.in_symbol(symbol, anchor.wrapping_add(distance), distances),
            _ => Seen::Unknown("it points between the program's thread-local variables".into()),
        }
    }

    fn in_image(&self, addresses: &RangeInclusive<u64>, context: &Context) -> Seen {
        let address = addresses.start().wrapping_sub(self.bias);
        let (holder, ender) = self.image.symbols_around(address);
        // Padding leaves a gap after most variables, but not after common ones, nor in a section that they share.
        let ender = ender.and_then(|symbol| Some((symbol, self.object_of(symbol)?)));
        match (holder, ender, self.literal_at(address)) {
            (_, Some((symbol, ended)), _) if context.names(ended) => self.in_symbol(symbol, address, addresses),
            (Some(symbol), Some((_, ended)), _) => match self.object_of(symbol) {
                Some(started) if context.names(started) => self.in_symbol(symbol, address, addresses),
                Some(started) => Seen::Either(ended.identity(), started.identity()),
                None => Seen::Unknown(format!(
                    "it points at the end of `{}` or the start of `{}`, which have one address",
                    ended.name, symbol.name
                )),
            },
            (Some(symbol), None, _) | (None, Some((symbol, _)), None) => self.in_symbol(symbol, address, addresses),
            (None, _, Some(literal)) => Seen::Literal(literal),
            (None, None, None) => match self.image.section_at(address) {
                Some(section) => self.in_library("a library's data or code", section, None),
                None => Seen::Unknown(format!("its value, {address:#x}, lies in no section of the image")),
            },
        }
    }

    /// All of the literal that an address lies in.
    fn literal_at(&self, address: u64) -> Option<Vec<u8>> {
        let (start, string) = self.strings[..self.strings.partition_point(|(start, _)| *start <= address)].last()?;
        let bytes = &string.bytes;
        if address - start >= bytes.len() as u64 {
            return None;
        }
        let wide = self.wide_literals.iter().filter(|literal| string.is(literal)).max_by_key(|literal| literal.len());
        // What follows its NUL is padding.
        let length = bytes.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 2).min(bytes.len());
        Some(wide.cloned().unwrap_or_else(|| bytes[..length].into()))
    }
}

pub fn source_of<'a>(sources: &'a [Arc<Annotated>], spot: &Spot) -> Option<&'a Source> {
    sources.iter().map(|file| &file.source).find(|source| source.key == spot.file)
}
