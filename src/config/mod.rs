//! varplace.toml and options to targets, regions and rules.

mod file;
pub mod flags;
mod rule;
mod triple;
pub mod untrusted;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use file::{ConfigFile, RegionTable, TargetTable};
pub use rule::Rule;

use crate::image::Boundaries;
use crate::model::{ARM_TARGET, Level, Name, Region, is_triple, target_name};
use crate::support::files::{self, WORKING_FOLDER};
use crate::support::groups::distinct;
use crate::support::words::did_you_mean;

pub const FILE_NAME: &str = "varplace.toml";

const BUILT_IN: [(&str, &str, &[&str], &[&str]); 3] = [
    ("m64", "gcc", &["-m64"], &["gcc", "libc6-dev"]),
    ("m32", "gcc", &["-m32"], &["gcc-multilib"]),
    (
        ARM_TARGET,
        "arm-none-eabi-gcc",
        &["-mcpu=cortex-m4", "-mthumb"],
        &["gcc-arm-none-eabi", "libnewlib-arm-none-eabi"],
    ),
];

#[derive(Clone, Debug)]
pub struct Target {
    pub name: Name,
    /// The compiler, after any launcher such as `ccache`.
    pub command: Vec<String>,
    pub flags: Vec<String>,
    /// Debian's packages for it, if it is built in and has its own compiler.
    pub packages: &'static [&'static str],
    pub origin: TargetOrigin,
    /// The user named it, so it is an error if it does not work.
    pub is_required: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TargetOrigin {
    BuiltIn,
    Triple,
    /// The user named its compiler.
    Own,
}

pub struct Config {
    /// The folder of varplace.toml, or else the working folder.
    pub root: PathBuf,
    pub corpus: Vec<PathBuf>,
    pub snapshots: Option<PathBuf>,
    /// Every target that has a name, used or not.
    pub known_targets: Vec<Target>,
    /// Those used when the command line names none.
    pub targets: Vec<Name>,
    pub levels: Vec<Level>,
    pub rules: Vec<Rule>,
    pub memory: Memory,
    pub calls: Calls,
}

/// `[calls]`: for a function that calls through pointers, the functions that those can point at.
pub type Calls = BTreeMap<Name, Vec<Name>>;

/// What the user says of a board's memory.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    regions: BTreeMap<String, RegionTable>,
    pub boundaries: Boundaries,
}

impl Config {
    pub fn has_rule_that_needs_graph(&self) -> bool {
        self.rules.iter().any(|rule| rule.claim.terms().any(crate::claim::Term::needs_graph))
    }

    /// Reads the nearest varplace.toml at or above the working folder, if there is one.
    pub fn find() -> Result<Self> {
        let Some(root) = find_root() else {
            return Self::new(ConfigFile::default(), &WORKING_FOLDER);
        };
        let path = root.join(FILE_NAME);
        let text = files::read_text(&path, 16)?;
        let file = toml::from_str(&String::from_utf8_lossy(&text))
            .map_err(|error| anyhow!("{}", error.to_string().trim_end()));
        file.and_then(|file| Self::new(file, root)).with_context(|| format!("in {}", files::shown(&path)))
    }

    fn new(file: ConfigFile, root: &Path) -> Result<Self> {
        let built_in = |(name, cc, flags, packages): (&str, &str, &[&str], _)| Target {
            name: name.into(),
            command: vec![cc.into()],
            flags: flags.iter().map(|&flag| flag.into()).collect(),
            packages,
            origin: TargetOrigin::BuiltIn,
            is_required: false,
        };
        let mut config = Self {
            root: root.into(),
            corpus: file.corpus.iter().map(|path| files::normalize(&root.join(path))).collect(),
            snapshots: file.snapshots.map(|path| files::normalize(&root.join(path))),
            known_targets: BUILT_IN.map(built_in).into(),
            targets: BUILT_IN.map(|(name, ..)| name.into()).into(),
            levels: file.levels.as_deref().map_or(Ok(Level::ALL.into()), parse_levels)?,
            rules: Vec::new(),
            calls: file.calls,
            memory: Memory { regions: file.region, boundaries: file.startup },
        };
        for (name, table) in &file.target {
            config.define(name, table).with_context(|| format!("[target.{name}]"))?;
        }
        if let Some(names) = &file.targets {
            ensure!(!names.is_empty(), "`targets` is empty");
            config.targets = config.require(names)?;
        } else if config.known_targets.len() > BUILT_IN.len() {
            // Whoever defines a board does not want it built for a PC as well.
            config.targets = config.require(&file.target.into_keys().collect::<Vec<_>>())?;
        }
        for (name, region) in &config.memory.regions {
            ensure!(
                region.origin.is_some() == region.length.is_some(),
                "[region.{name}] needs both `origin` and `length`, or neither"
            );
        }
        config.rules = file.rule.into_iter().map(|table| Rule::new(table, &config)).collect::<Result<_>>()?;
        Ok(config)
    }

    fn define(&mut self, name: &str, table: &TargetTable) -> Result<()> {
        let is_typable =
            name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        ensure!(is_typable, "a target's name may hold only letters, digits, `_`, `-` and `.`");
        let root = self.root.clone();
        if self.find_target(name).is_err() && (table.cc.is_some() || !is_triple(name)) {
            ensure!(table.cc.is_some(), "a new target needs `cc`, unless its name is a target triple");
            self.known_targets.push(Target {
                name: name.into(),
                command: Vec::new(),
                flags: Vec::new(),
                packages: &[],
                origin: TargetOrigin::Own,
                is_required: true,
            });
        }
        let target = self.target_mut(name)?;
        target.is_required = true;
        if let Some(cc) = &table.cc {
            target.use_compiler(cc, &root)?;
        }
        target.flags.extend(flags::trusted(&table.flags, &root)?);
        if let Some(script) = table.linker_script.as_ref().map(|script| files::normalize(&root.join(script))) {
            ensure!(script.is_file(), "the linker script {} does not exist", files::shown(&script));
            target.flags.extend(["-T".into(), script.to_string_lossy().into()]);
        }
        Ok(())
    }

    pub fn target_names(&self) -> Vec<&str> {
        self.known_targets.iter().map(|target| target.name.as_str()).collect()
    }

    /// The index of a target in `known_targets`.
    pub fn find_target(&self, typed: &str) -> Result<usize> {
        let position = self.known_targets.iter().position(|target| target.name == target_name(typed));
        position.with_context(|| {
            format!("unknown target `{typed}`; {}", did_you_mean(typed, &self.target_names(), "targets"))
                + if typed.contains('-') { "; a target triple, such as thumbv6m-none-eabi, works too" } else { "" }
        })
    }

    /// Whether a condition may name this target. A triple needs no definition, and may be left out of a run.
    pub fn check_target(&self, typed: &str) -> Result<()> {
        if is_triple(typed) { Ok(()) } else { self.find_target(typed).map(drop) }
    }

    /// A triple becomes a known target when it is first named.
    pub fn target_mut(&mut self, typed: &str) -> Result<&mut Target> {
        if self.find_target(typed).is_err() && is_triple(typed) {
            let (compiler, flags) = triple::toolchain(typed, None)?;
            self.known_targets.push(Target {
                name: typed.into(),
                command: vec![compiler],
                flags,
                packages: &[],
                origin: TargetOrigin::Triple,
                is_required: true,
            });
        }
        let index = self.find_target(typed)?;
        Ok(&mut self.known_targets[index])
    }

    /// Marks targets as named by the user, and returns their full names.
    pub fn require(&mut self, typed: &[String]) -> Result<Vec<Name>> {
        let mut names = Vec::new();
        for name in typed {
            let target = self.target_mut(name.trim())?;
            target.is_required = true;
            names.push(target.name.clone());
        }
        Ok(distinct(names))
    }
}

/// The folder of the nearest varplace.toml at or above the working folder.
pub fn find_root() -> Option<&'static Path> {
    WORKING_FOLDER.ancestors().find(|folder| folder.join(FILE_NAME).exists())
}

pub fn parse_levels(words: &[String]) -> Result<Vec<Level>> {
    let levels: Vec<Level> =
        words.iter().map(|word| word.trim().parse()).collect::<Result<_, String>>().map_err(anyhow::Error::msg)?;
    ensure!(!levels.is_empty(), "`levels` is empty");
    Ok(Level::ALL.into_iter().filter(|level| levels.contains(level)).collect())
}

impl Target {
    /// `command` is a program, or words as a shell splits them. A relative path starts from `base`.
    pub fn use_compiler(&mut self, command: &str, base: &Path) -> Result<()> {
        let is_one_path = command.contains('/') && base.join(command).is_file();
        self.command = if is_one_path { vec![command.into()] } else { flags::split(command)? };
        ensure!(!self.command.is_empty(), "the compiler of {} is empty", self.name);
        for path in self.command.iter_mut().filter(|word| word.contains('/') && !word.starts_with('-')) {
            *path = files::normalize(&base.join(&path)).to_string_lossy().into();
        }
        let compiler = self.command.iter().rfind(|word| !word.starts_with('-')).map_or("", String::as_str);
        match self.origin {
            // clang is one compiler for every machine, and must be told which.
            TargetOrigin::Triple => {
                let (_, flags) = triple::toolchain(&self.name, Some(compiler))?;
                self.flags.splice(0..0, flags.into_iter().filter(|flag| flag.starts_with("--target=")));
            }
            _ => self.origin = TargetOrigin::Own,
        }
        (self.packages, self.is_required) = (&[], true);
        Ok(())
    }
}

impl Memory {
    pub fn region_names(&self) -> impl Iterator<Item = Name> {
        self.regions.keys().map(Name::from)
    }

    /// The regions of a link map, if there is one, with those of varplace.toml laid over them.
    pub fn regions(&self, mapped: Option<&[Region]>) -> Vec<Region> {
        let mut regions = mapped.unwrap_or_default().to_vec();
        for (name, table) in &self.regions {
            let addresses =
                table.origin.zip(table.length).map(|(origin, length)| origin.0..origin.0.saturating_add(length.0));
            let budget = table.budget.map(|budget| budget.0);
            match (regions.iter_mut().find(|region| region.name == name), addresses) {
                // The linker's own word counts: the image was made by it.
                (Some(region), _) => region.budget = budget,
                (None, Some(addresses)) => {
                    regions.push(Region { name: name.into(), addresses, is_writable: None, budget })
                }
                (None, None) => {}
            }
        }
        regions
    }

    /// A budget on a region that nothing places would never be checked.
    pub fn check_placed<'a>(&self, placed: impl Iterator<Item = &'a str>) -> Result<()> {
        let placed: Vec<&str> = distinct(placed);
        if let Some(name) = self.regions.keys().find(|name| !placed.contains(&name.as_str())) {
            let hint = did_you_mean(name, &placed, "regions");
            bail!(
                "[region.{name}] in {FILE_NAME} is in no link map ({hint}); pass --map, or give it `origin` and `length`"
            );
        }
        Ok(())
    }
}
