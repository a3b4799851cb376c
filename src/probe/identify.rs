//! Builds and runs an instrumented program, and names what each watched pointer pointed at.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::evidence::{NearFrame, Record, Value};
use super::instrument::{FRAME_MARKER, Watch, instrument, obstacle};
use super::runner::{PROBE_HEADER, Purpose, Run, Runner};
use crate::bind::{Annotated, Binder, Clues, Origin, Target, encoding_of, target_of};
use crate::claim::Ending;
use crate::image::{Image, LineTable, Scope, Symbol, base_of};
use crate::observation::{Identity, Kind, Object, Observation, Spot};
use crate::place::{Level, Name};
use crate::problem::Problem;
use crate::source::Source;
use crate::toolchain::{Build, Linked, Machine, undefined_symbols};
use crate::words::{distinct, group_by};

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
        call: Option<(Name, u32)>,
    },
    /// `alloca`, a compound literal, the program's arguments.
    UnnamedStack,
    Null,
    Dangling,
    NotAPointer,
    Unknown(String),
}

#[derive(Default)]
pub struct Probed {
    /// For each watch.
    pub seen: Vec<Vec<Seen>>,
    pub warning: Option<Problem>,
    pub timed_out: bool,
    /// What the linker read, if it says.
    pub inputs: Option<Vec<PathBuf>>,
}

/// Flags that tie a program to one board, or that get in the way of watching it.
fn is_dropped(previous: &str, flag: &str) -> bool {
    const DROPPED: [&str; 9] =
        ["-T", "-nostdlib", "-nostartfiles", "-nodefaultlibs", "-flto", "-fsanitize", "-Werror", "--specs", "-specs"];
    let lays_out = |word: &str| {
        ["-T", "--script", "--gc-sections", "-e", "--entry", "--section-start"]
            .iter()
            .any(|prefix| word.starts_with(prefix))
    };
    previous == "-T"
        || DROPPED.iter().any(|prefix| flag.starts_with(prefix))
        || flag.starts_with("-Wl,") && flag.split(',').any(lays_out)
}

impl Runner<'_> {
    /// `units` are the files to compile; `extern_variables` tells variables from functions among undefined symbols.
    pub fn probe(
        &self,
        build: &Build,
        sources: &[Arc<Annotated>],
        units: &[PathBuf],
        watches: &[Watch],
        extern_variables: &[Name],
    ) -> Probed {
        let result = Machine::for_target(build.compiler, &build.flags)
            .map_err(Problem::new)
            .and_then(|machine| self.try_probe(build, machine, sources, units, watches, extern_variables));
        let mut probed = result.unwrap_or_else(|problem| {
            let detail =
                problem.output.as_deref().and_then(|output| output.lines().find(|line| line.contains("error")));
            let why = detail
                .map_or(problem.message.clone(), |detail| format!("with probes added, {}: {detail}", problem.message));
            // It may work next time: a tool may be installed, or the disk have room.
            Probed { seen: vec![vec![Seen::Unknown(why)]; watches.len()], ..Probed::default() }
        });
        for (watch, seen) in watches.iter().zip(&mut probed.seen) {
            if let Some(why) = source_of(sources, &watch.spot).and_then(|source| obstacle(source, watch)) {
                *seen = vec![Seen::Unknown(why.into())];
            }
        }
        probed
    }

    fn try_probe(
        &self,
        build: &Build,
        machine: Machine,
        sources: &[Arc<Annotated>],
        units: &[PathBuf],
        watches: &[Watch],
        extern_variables: &[Name],
    ) -> Result<Probed, Problem> {
        // Copies of all the user's files keep their places relative to each other, so `#include` finds the copies.
        let mirrored = |path: &Path| {
            build.folder.join("mirror").join(crate::files::normalize(path).strip_prefix("/").unwrap_or(path))
        };
        let mut functions = Vec::new();
        for source in sources.iter().map(|file| &file.source) {
            let copy = mirrored(&source.path);
            fs::create_dir_all(copy.parent().unwrap_or(build.folder))?;
            fs::write(copy, instrument(source, watches, &mut functions))?;
        }
        let header = build.folder.join(PROBE_HEADER.0);
        fs::write(&header, PROBE_HEADER.1)?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut flags: Vec<String> =
            build.user_include_folders().iter().map(|folder| format!("-I{}", text(&mirrored(folder)))).collect();
        let previous = std::iter::once("").chain(build.flags.iter().map(String::as_str));
        flags.extend(
            previous
                .zip(&build.flags)
                .filter(|(previous, flag)| !is_dropped(previous, flag))
                .map(|(_, flag)| flag.clone()),
        );
        flags.extend(units.iter().filter_map(|unit| Some(format!("-iquote{}", text(unit.parent()?)))));
        let plain = Build { flags: flags.clone(), ..build.clone() };
        flags.extend(["-w".into(), format!("-include{}", text(&header))]);
        flags.extend((!build.compiler.facts.is_clang).then(|| "-fstack-reuse=none".into()));
        let instrumented = Build { flags, ..build.clone() };
        let copies: Vec<PathBuf> = units
            .iter()
            .map(|unit| Some(mirrored(unit)).filter(|copy| copy.exists()).unwrap_or(unit.clone()))
            .collect();
        let object_of = |(unit, copy): (&PathBuf, &PathBuf)| {
            if unit == copy { plain.object_of(unit) } else { instrumented.object_of(copy) }
        };
        let objects: Vec<PathBuf> =
            units.iter().zip(&copies).map(|pair| Ok(object_of(pair)?.object)).collect::<Result<_, Problem>>()?;
        let (linked, stubs) = self.link_with_stubs(&plain, machine, objects, extern_variables)?;
        let run = self.execute(build, machine, &linked.path)?;
        let image = Image::parse(&linked.bytes)?;
        let scope = Scope::Compiled(&copies, build.level);
        let program = Binder::new(image.resolve(&scope)?, sources, Origin::Built).finish(Vec::new());
        let lines = image.line_table(&scope).map_err(anyhow::Error::from)?;
        let bias = run
            .load_bias(&image)
            .ok_or_else(|| Problem::new(format!("the program {} before it reached `main`", run.ending.describe())))?;
        let identifier = Identifier::new(&image, &program, &lines, sources, &functions, bias, build);
        let mut seen = vec![Vec::new(); watches.len()];
        let sightings = run.records.iter().filter_map(|record| match record {
            Record::Sighting { site, value } => Some((*site, value)),
            _ => None,
        });
        for (site, values) in group_by(sightings) {
            if let Some(watch) = watches.get(site)
                && let Some(source) = source_of(sources, &watch.spot)
            {
                let clues = Clues::new(source, watch.spot.statement as usize);
                seen[site] = values.into_iter().map(|value| identifier.identify(value, watch, &clues)).collect();
            }
        }
        let seen = seen
            .into_iter()
            .map(|seen| if seen.is_empty() { vec![Seen::Unknown(why_unreached(&run, &stubs))] } else { distinct(seen) })
            .collect();
        Ok(Probed { seen, warning: run.warning(), timed_out: run.ending == Ending::TimedOut, inputs: linked.inputs })
    }

    /// An undefined function becomes a stub that ends the run.
    fn link_with_stubs(
        &self,
        build: &Build,
        machine: Machine,
        mut objects: Vec<PathBuf>,
        extern_variables: &[Name],
    ) -> Result<(Linked, Vec<String>), Problem> {
        let problem = match self.link(build, machine, &objects, Purpose::Probe) {
            Ok(linked) => return Ok((linked, Vec::new())),
            Err(problem) => problem,
        };
        let undefined = undefined_symbols(problem.output.as_deref().unwrap_or_default());
        let with = "link in the file that defines it, with `/* varplace: with FILE */` or --with";
        if undefined.iter().any(|name| name == "main") {
            return Err(Problem::new(format!("it takes a run to see this, and there is no `main`; {with}")));
        } else if let Some(name) =
            undefined.iter().find(|name| extern_variables.iter().any(|variable| variable == *name))
        {
            return Err(Problem::new(format!(
                "it takes a run to see this, and the variable `{name}` is not defined; {with}"
            )));
        } else if undefined.is_empty() {
            return Err(problem);
        }
        let stub = |(index, name): (usize, &String)| {
            format!(
                "void stub{index}(void) __asm__({name:?});\nvoid stub{index}(void) {{ varplace_undefined({index}); }}\n"
            )
        };
        let path = build.folder.join("varplace-stubs.c");
        fs::write(
            &path,
            "void varplace_undefined(unsigned);\n".to_owned()
                + &undefined.iter().enumerate().map(stub).collect::<String>(),
        )?;
        objects.push(build.compile(&path)?.object);
        Ok((self.link(build, machine, &objects, Purpose::Probe)?, undefined))
    }
}

fn source_of<'a>(sources: &'a [Arc<Annotated>], spot: &Spot) -> Option<&'a Source> {
    sources.iter().map(|file| &file.source).find(|source| source.key == spot.file)
}

fn why_unreached(run: &Run, stubs: &[String]) -> String {
    let stub = run
        .records
        .iter()
        .find_map(|record| if let Record::Undefined { stub } = record { stubs.get(*stub) } else { None });
    match (stub, run.ending) {
        (Some(name), _) => format!(
            "the run ended before this line, at the call of `{name}`, which is not defined; link that in with `/* varplace: with FILE */` or --with"
        ),
        (None, Ending::Exit(_)) => "the program never reached this line".into(),
        (None, ending) => format!("the program {} before it reached this line", ending.describe()),
    }
}

struct Identifier<'a> {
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
    fn new(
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

    fn identify(&self, value: &Value, watch: &Watch, clues: &Clues) -> Seen {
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
