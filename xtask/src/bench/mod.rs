//! `cargo xtask bench [--setup] [--seed N] [NAME...]`: varplace beside its peers, as ratios within one run.

mod cache;
mod generate;
mod measure;
mod reach;
mod watch;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use generate::{LEVELS, TARGETS};
use measure::{Cost, command, measure, median};

use crate::{project_root, step};

const LLVM: &str = "/usr/lib/llvm-14";
const LIT_CONFIGURATION: &str = "import lit.formats
config.name = 'bench'
config.test_format = lit.formats.ShTest()
config.suffixes = ['.c']
";

type Benchmark = fn(&mut Bench) -> Result<()>;

const BENCHMARKS: [(&str, Benchmark); 9] = [
    ("small", |bench| bench.against_lit(20, 3)),
    ("large", |bench| bench.against_lit(200, 1)),
    ("claims", Bench::many_claims),
    ("image", Bench::large_image),
    ("reach", Bench::reach),
    ("cache", Bench::after_a_full_run),
    ("watch", Bench::watch),
    ("commands", Bench::other_commands),
    ("memory", Bench::many_files),
];

struct Bench {
    binary: PathBuf,
    folder: PathBuf,
    rng: Rng,
}

pub fn run(arguments: &[String]) -> Result<()> {
    let (mut seed, mut names, mut words) = (1, Vec::new(), arguments.iter());
    while let Some(word) = words.next() {
        match word.as_str() {
            "--setup" => step("cargo", &["xtask", "doctor", "--setup"])
                .and_then(|()| varplace::internal::setup::install(&["llvm-14-tools"]))?,
            "--seed" => seed = words.next().and_then(|number| number.parse().ok()).context("--seed takes a number")?,
            name => names.push(name),
        }
    }
    let known = BENCHMARKS.map(|(name, _)| name);
    ensure!(
        names.iter().all(|name| known.contains(name)),
        "usage: cargo xtask bench [--setup] [--seed N] [{}]...",
        known.join("|")
    );
    step("cargo", &["build", "--release", "--locked"])?;
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(project_root().join("target"), PathBuf::from);
    println!(
        "seed {seed}, {} cores\n\n| work | against | times | result |\n| --- | --- | --- | --- |",
        rayon::current_num_threads()
    );
    for (_, benchmark) in BENCHMARKS.iter().filter(|(name, _)| names.is_empty() || names.contains(name)) {
        let folder = tempfile::tempdir()?;
        benchmark(&mut Bench {
            binary: target.join("release/varplace"),
            folder: folder.path().into(),
            rng: Rng::with_seed(seed),
        })?;
    }
    Ok(())
}

fn row(work: &str, against: &str, ours: f64, theirs: f64) {
    let result = if ours < theirs {
        format!("{:.1} times faster", theirs / ours)
    } else {
        format!("{:.2} times its time", ours / theirs)
    };
    println!("| {work} | {against} | {ours:.3} s, {theirs:.3} s | {result} |");
}

impl Bench {
    fn varplace(&self, line: &str) -> Command {
        let mut command = command(&self.folder, &self.binary, line);
        command.env("XDG_CACHE_HOME", self.folder.join("cache"));
        command
    }

    fn cold(&self, line: &str) -> Result<Cost> {
        let _ = fs::remove_dir_all(self.folder.join("cache"));
        measure(self.varplace(line))
    }

    /// Runs a compiler for each file and each of these sets of flags, on all cores.
    fn compile(&self, folder: &Path, lines: &[String]) -> Result<Cost> {
        let files: Vec<PathBuf> = fs::read_dir(folder)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|c| c == "c"))
            .collect();
        let jobs: Vec<_> = files.iter().flat_map(|file| lines.iter().map(move |line| (file, line))).collect();
        let started = Instant::now();
        jobs.par_iter().with_max_len(1).try_for_each(|(file, line)| {
            let (program, flags) = line.split_once(' ').unwrap_or((line, ""));
            ensure!(command(folder, program, flags).arg(file).status()?.success(), "{line} failed");
            Ok(())
        })?;
        Ok(Cost { seconds: started.elapsed().as_secs_f64(), own_seconds: 0.0, peak_megabytes: 0.0 })
    }

    /// The compiler's own time for every cell: the floor.
    fn floor(&self, folder: &str) -> Result<Cost> {
        let cells: Vec<String> = TARGETS
            .iter()
            .flat_map(|target| LEVELS.map(|level| format!("{target} {level} -g -S -o /dev/null")))
            .collect();
        self.compile(&self.folder.join(folder), &cells)
    }

    fn against_lit(&mut self, files: usize, runs: usize) -> Result<()> {
        generate::corpus(&self.folder.join("corpus"), &mut self.rng, files, false)?;
        fs::write(self.folder.join("lit.cfg"), LIT_CONFIGURATION)?;
        let floor = median(runs, || self.floor("corpus"))?.seconds;
        let cold = median(runs, || self.cold("verify corpus"))?.seconds;
        let warm = median(9, || measure(self.varplace("verify corpus")))?.seconds;
        let mut rng = self.rng.fork();
        let mut after_an_edit = |run: &dyn Fn() -> Result<Cost>| {
            median(7, || {
                fs::write(
                    self.folder.join("corpus/0007.c"),
                    generate::program(&mut Rng::with_seed(7), false) + &format!("// {}\n", rng.u64(..)),
                )?;
                run()
            })
        };
        let edited = after_an_edit(&|| measure(self.varplace("verify corpus")))?.seconds;
        let alone = after_an_edit(&|| self.cold("verify corpus/0007.c"))?.seconds;
        let lit = format!("{LLVM}/build/utils/lit/lit.py --quiet --path {LLVM}/bin corpus");
        let lit = median(runs, || measure(command(&self.folder, "/usr/bin/python3", &lit)))?.seconds;
        row(&format!("cold `verify`, {files} files"), "lit + FileCheck", cold, lit);
        row("the same", "`gcc -S`", cold, floor);
        row("`verify` again, nothing changed", "lit + FileCheck", warm, lit);
        row(&format!("one file of {files} edited"), "that file alone, cold", edited, alone);
        Ok(())
    }

    fn many_claims(&mut self) -> Result<()> {
        let mut own_time = |claims: usize| {
            fs::write(self.folder.join("a.c"), generate::variables(&mut self.rng, "v", claims))?;
            Ok::<_, anyhow::Error>((0..3).map(|_| Ok(self.cold("verify a.c")?.own_seconds)).sum::<Result<f64>>()? / 3.0)
        };
        let (few, many) = (own_time(1_000)?, own_time(10_000)?);
        row("own processor time for 10,000 claims", "1,000 claims", many, few);
        Ok(())
    }

    fn large_image(&mut self) -> Result<()> {
        for unit in 0..200 {
            fs::write(
                self.folder.join(format!("{unit}.c")),
                generate::variables(&mut self.rng, &format!("unit{unit}"), 500),
            )?;
        }
        fs::write(self.folder.join("main.c"), "int main(void) { return 0; }\n")?;
        self.compile(&self.folder, &["gcc -g -c".into()])?;
        let objects: String = (0..200).map(|unit| format!(" {unit}.o")).collect();
        measure(command(&self.folder, "gcc", &format!("main.o {objects} -o image")))?;
        let readelf = median(5, || measure(command(&self.folder, "readelf", "--debug-dump=info image")))?.seconds;
        for line in ["explain --elf image", "verify --elf image", "size --elf image", "diff image image"] {
            let cost = median(5, || measure(self.varplace(line)))?;
            let work = format!("`{}`, 100,000 variables, in {:.0} MB", line.replace(" image", ""), cost.peak_megabytes);
            row(&work, "`readelf --debug-dump=info`", cost.seconds, readelf);
        }
        Ok(())
    }

    fn other_commands(&mut self) -> Result<()> {
        generate::corpus(&self.folder.join("corpus"), &mut self.rng, 20, false)?;
        generate::corpus(&self.folder.join("heap"), &mut self.rng, 20, true)?;
        let floor = median(3, || self.floor("corpus"))?.seconds;
        for line in ["explain corpus", "annotate corpus", "book corpus", "verify heap"] {
            let work = if line == "verify heap" {
                "`verify` with heap claims".into()
            } else {
                format!("`{}`", line.replace(" corpus", ""))
            };
            row(&format!("cold {work}, 20 files"), "`gcc -S`", self.cold(line)?.seconds, floor);
            row("the same again", "`gcc -S`", median(3, || measure(self.varplace(line)))?.seconds, floor);
        }
        let swapped = self.cold("diff corpus --cc m64=cc --cc m32=cc")?.seconds;
        row(
            "cold `diff --cc` on two targets, 20 files",
            "`gcc -S`, scaled to as many cells",
            swapped,
            floor * 4.0 / 3.0,
        );
        generate::corpus(&self.folder.join("one"), &mut self.rng, 1, false)?;
        let links = TARGETS.map(|target| format!("{target} -g -o /dev/null"));
        let links = median(3, || self.compile(&self.folder.join("one"), &links))?.seconds;
        row(
            "cold `size`, one file",
            "gcc with a full link",
            median(3, || self.cold("size one/0000.c"))?.seconds,
            links,
        );
        Ok(())
    }

    fn many_files(&mut self) -> Result<()> {
        generate::corpus(&self.folder.join("corpus"), &mut self.rng, 2_000, false)?;
        let cost = self.cold("verify corpus")?;
        println!(
            "| cold `verify`, 2,000 files | | {:.0} s | {:.0} MB at the peak |",
            cost.seconds, cost.peak_megabytes
        );
        Ok(())
    }
}
