//! The options that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use crate::report::Format;
use crate::syntax::TextEncoding;

#[derive(Args, Clone)]
#[command(next_help_heading = "Building")]
pub struct Building {
    /// Only these targets: m64, m32, arm, or those of varplace.toml
    #[arg(long, value_name = "T,T", value_delimiter = ',')]
    pub target: Vec<String>,
    /// Only these levels: O0, Og, O1, O2, O3, Os
    #[arg(long, value_name = "L,L", value_delimiter = ',', allow_hyphen_values = true)]
    pub level: Vec<String>,
    /// Another compiler for a target, as in m64=clang
    #[arg(long, value_name = "TARGET=COMPILER", value_parser = assignment)]
    pub cc: Vec<(String, String)>,
    /// Extra flags for compiling and linking
    #[arg(long, allow_hyphen_values = true)]
    pub flags: Vec<String>,
    /// Link this file into every program
    #[arg(long, value_name = "FILE")]
    pub with: Vec<PathBuf>,
    /// Install missing toolchains with apt first
    #[arg(long)]
    pub setup: bool,
    /// How long a program may run
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
    /// Let programs write outside their scratch folder, use the network and signal other processes
    #[arg(long)]
    pub unconfined: bool,
    /// How many builds run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
    /// Where the cache is kept [default: varplace in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Also read placement comments in plain English or Chinese
    #[arg(long, help_heading = "Reading")]
    pub prose: bool,
    /// The encoding of comments, such as gbk
    #[arg(long, value_name = "NAME", default_value = "utf-8", value_parser = encoding, help_heading = "Reading")]
    pub encoding: TextEncoding,
}

#[derive(Args)]
#[command(next_help_heading = "An image of your own")]
pub struct OwnImage {
    /// Read this linked ELF file, and compile nothing
    #[arg(long, value_name = "IMAGE", conflicts_with_all = ["cc", "flags", "with"])]
    pub elf: Option<PathBuf>,
    /// GNU ld's map of it, for the memory regions [default: one beside the image]
    #[arg(long, value_name = "MAP", requires = "elf")]
    pub map: Option<PathBuf>,
}

/// The parser of a `--format` that takes only these.
pub fn formats(names: &'static [&'static str]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(names).try_map(|name| Format::from_str(&name, false))
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (target, compiler) = text.split_once('=').ok_or("expected TARGET=COMPILER, as in m64=clang")?;
    Ok((target.into(), compiler.into()))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

fn encoding(label: &str) -> Result<TextEncoding, &'static str> {
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes())
        .ok_or("no such encoding; try gbk, big5, shift_jis or latin1")?;
    encoding
        .is_ascii_compatible()
        .then_some(encoding)
        .ok_or("C compilers cannot read this encoding; save the file as UTF-8")
}
