use std::path::PathBuf;

use anyhow::Result;

use super::Status;
use super::options::Building;
use super::session::Session;
use super::verify::{conclude_rules, gather_problems};
use crate::observe::Wants;
use crate::report::book::{self, Builds, File};
use crate::report::verify::Report;
use crate::report::{Format, Problems, to_stdout};
use crate::support::files::shown;
use crate::support::groups::distinct;
use crate::support::words::{count_of, printable};

#[derive(clap::Args)]
pub struct Book {
    /// C files, Markdown files or folders [default: the corpus of varplace.toml]
    paths: Vec<PathBuf>,
    /// The folder to write the site to
    #[arg(long, value_name = "DIR", default_value = "book")]
    out: PathBuf,
    /// The language of the lessons, such as de or zh-Hant [default: zh, ja or ko by their script, else en]
    #[arg(long, value_name = "TAG", value_parser = language_tag)]
    lang: Option<String>,
    #[command(flatten)]
    building: Building,
}

fn language_tag(text: &str) -> Result<String, &'static str> {
    let is_subtag = |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_tag = text.split('-').all(is_subtag) && (2..=3).contains(&text.find('-').unwrap_or(text.len()));
    is_tag.then(|| text.into()).ok_or("expected a language tag, such as de or zh-Hant")
}

impl Book {
    pub(super) fn run(self) -> Result<Status> {
        let mut problems = Problems::default();
        let (mut report, site) = problems.attempt(|problems| self.check_and_render(problems));
        gather_problems(&mut report, problems, false);
        report.print(Format::Text)?;
        let status = Status::of(&report.problems, report.has_failures());
        let outcome = match status {
            Status::Passed => {
                book::write(&self.out, &site)?;
                let pages = site.iter().filter(|file| file.name.ends_with(".html")).count();
                format!("wrote {}; open {}", count_of(pages, "page"), shown(self.out.join(book::CONTENTS)))
            }
            _ => "the book was not written".into(),
        };
        to_stdout(|out| std::io::Write::write_fmt(out, format_args!("{}\n", printable(&outcome))))?;
        Ok(status)
    }

    fn check_and_render(&self, problems: &mut Problems) -> Result<(Report, Vec<File>)> {
        let session = Session::new(&self.building)?;
        let examples = session.examples(&self.paths, problems)?;
        let toolchains = session.toolchains(problems)?;
        let roots = if self.paths.is_empty() { &session.config.corpus } else { &self.paths };
        let builds = Builds {
            compilers: &toolchains.compilers,
            levels: &session.levels,
            flags: &session.flags,
            root: &session.config.root,
        };
        let book = book::Book::new(roots, &examples, self.building.encoding, self.lang.as_deref(), builds)?;
        let checker = session.checker(false);
        let wants = Wants { everything: true, runs_for_claims: true, book: true, ..Wants::default() };
        let results = session.survey(&toolchains.compilers, &examples, wants, |index, survey| {
            let example = Some(&examples[index]);
            let claims = checker.claims(&survey, example);
            let mut checked = checker.check_claims(&claims, &survey, example);
            let garbled = survey.files.iter().filter_map(|file| file.source.check_encoding().err());
            checked.errors.extend(garbled.map(Into::into));
            let lab = book.lab(index, &survey, &claims, &checked);
            (checked, lab)
        });
        let (mut results, labs): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        results.push(conclude_rules(&session, &checker, &self.paths, &results, problems));
        let files = distinct(examples.iter().map(|example| &example.source().key)).len();
        let site = book.files(&labs);
        Ok((Report { files, results, left_out: toolchains.left_out, ..Report::default() }, site))
    }
}
