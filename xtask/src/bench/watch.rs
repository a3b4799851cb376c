//! How soon `verify --watch` answers after an edit to a claim, beside that file's cold time.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::measure::{Cost, median};
use super::{Bench, generate, row};

const EDITED: &str = "corpus/0007.c";

impl Bench {
    pub(super) fn watch(&mut self) -> Result<()> {
        generate::corpus(&self.folder.join("corpus"), &mut self.rng, 20, false)?;
        let cold = median(5, || self.cold(&format!("verify {EDITED}")))?.seconds;
        for (path, what) in [(EDITED, "one file"), ("corpus", "20 files")] {
            let mut command = self.varplace(&format!("verify {path} --watch --format short"));
            let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            let answer = child.stdout.take().context("no output").and_then(|output| self.time_of_answer(output));
            child.kill()?;
            child.wait()?;
            row(&format!("`verify --watch` on {what}, after an edit to a claim"), "that file, cold", answer?, cold);
        }
        Ok(())
    }

    /// From the save to the summary. Each edit gives a text that no run has seen.
    fn time_of_answer(&mut self, output: ChildStdout) -> Result<f64> {
        let (mut lines, path) = (BufReader::new(output).lines(), self.folder.join(EDITED));
        let mut answer = || {
            // The lines for FileCheck are unread comments.
            let is_note = |line: &String| line.contains(": note: ");
            let line = lines.find(|line| !line.as_ref().is_ok_and(is_note)).context("`verify --watch` ended")??;
            ensure!(line.starts_with("ok: "), "`verify --watch` said: {line}");
            Ok(())
        };
        answer()?;
        let text = fs::read_to_string(&path)?;
        let cost = median(9, || {
            // Nobody saves again in the instant of an answer.
            std::thread::sleep(Duration::from_millis(200));
            let edited = text.replacen("/* .data */", &format!("/* .data or .own{} */", self.rng.u32(..)), 1);
            let started = Instant::now();
            fs::write(&path, edited)?;
            answer()?;
            Ok(Cost { seconds: started.elapsed().as_secs_f64(), own_seconds: 0.0, peak_megabytes: 0.0 })
        })?;
        Ok(cost.seconds)
    }
}
