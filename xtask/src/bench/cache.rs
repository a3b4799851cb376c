//! What people do after a full `verify`, as a share of its cold time.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::measure::measure;
use super::{Bench, generate};
use crate::project_root;

impl Bench {
    pub(super) fn after_a_full_run(&mut self) -> Result<()> {
        let own = self.folder.join("own");
        copy(&project_root().join("corpus"), &own.join("corpus"))?;
        // Without its snapshots, which another compiler would not match.
        let configuration = fs::read_to_string(project_root().join("varplace.toml"))?;
        fs::write(own.join("varplace.toml"), configuration.replace("snapshots =", "# snapshots ="))?;
        self.shares_of_cold_time(&own, "the corpus")?;

        let generated = self.folder.join("generated");
        generate::corpus(&generated.join("corpus/plain"), &mut self.rng, 15, false)?;
        generate::corpus(&generated.join("corpus/heap"), &mut self.rng, 5, true)?;
        fs::write(generated.join("varplace.toml"), "corpus = ['corpus']")?;
        self.shares_of_cold_time(&generated, "20 generated files")
    }

    fn shares_of_cold_time(&self, project: &Path, what: &str) -> Result<()> {
        let run = |folder: &Path, line: &str| {
            let mut command = self.varplace(line);
            command.current_dir(folder);
            Ok::<_, anyhow::Error>(measure(command)?.seconds)
        };
        let (cache, filled, other) = (self.folder.join("cache"), self.folder.join("filled"), self.folder.join("other"));
        for folder in [&cache, &filled, &other] {
            let _ = fs::remove_dir_all(folder);
        }
        let cold = run(project, "verify")?;
        copy(&cache, &filled)?;
        // Each starts from the cache as the first run left it.
        let share = |work: &str, folder: &Path, line: &str| {
            fs::remove_dir_all(&cache)?;
            copy(&filled, &cache)?;
            let seconds = run(folder, line)?;
            println!(
                "| {work} | cold `verify`, {what} | {seconds:.3} s, {cold:.3} s | {:.3} of its time |",
                seconds / cold
            );
            Ok::<_, anyhow::Error>(())
        };
        share("`verify` again", project, "verify")?;
        for line in ["verify --level O2", "book", "explain corpus", "annotate corpus"] {
            share(&format!("`{}`", line.replace(" corpus", "")), project, line)?;
        }
        // The same gcc under another name is new to the cache, and passes the same claims.
        let new = self.folder.join("new-gcc");
        let _ = fs::remove_file(&new);
        std::os::unix::fs::symlink(which::which("gcc")?, &new)?;
        share("`verify`, one compiler of three new", project, &format!("verify --cc m64={}", new.display()))?;
        copy(project, &other)?;
        share("`verify` in a second checkout", &other, "verify")?;
        edit_comments(&project.join("corpus"))?;
        share("`verify`, a comment edited in every file", project, "verify")
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() { fs::create_dir_all(copy) } else { fs::copy(entry.path(), copy).map(drop) }?;
    }
    Ok(())
}

/// Adds a note to the first comment that follows a statement, which is mostly a claim, and a word to the lesson.
fn edit_comments(corpus: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(corpus) {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "c") {
            continue;
        }
        let old = fs::read_to_string(&path)?;
        let claim = old.lines().find(|line| line.contains("; ") && line.ends_with("*/") && !line.starts_with("/*"));
        let text = claim.map_or(old.clone(), |line| old.replacen(line, &line.replace("*/", "-- edited */"), 1));
        let text = text.replacen("/* # ", "/* # Edited: ", 1);
        ensure!(text != old || !old.contains("/* ."), "{} was not edited", path.display());
        fs::write(path, text)?;
    }
    Ok(())
}
