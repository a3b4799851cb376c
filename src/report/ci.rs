//! JUnit XML and GitHub's workflow commands.

use std::io::{self, Write};

use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Diagnostic, Out, Severity};
use crate::support::groups::group_by;
use crate::support::words::{printable, printable_lines};

/// One test of a JUnit report.
pub struct Case {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub name: String,
    pub result: CaseResult,
}

pub enum CaseResult {
    Passed,
    Skipped(&'static str),
    Reported(Box<Diagnostic>),
}

impl Case {
    pub fn of(diagnostic: Diagnostic) -> Self {
        let name = diagnostic.title.lines().next().unwrap_or_default().into();
        Self {
            file: diagnostic.file.clone(),
            line: diagnostic.line,
            name,
            result: CaseResult::Reported(diagnostic.into()),
        }
    }

    fn has(&self, severity: Severity) -> bool {
        matches!(&self.result, CaseResult::Reported(diagnostic) if diagnostic.severity == severity)
    }
}

fn counts(cases: &[&Case]) -> [(&'static str, String); 4] {
    let count = |is_counted: &dyn Fn(&Case) -> bool| cases.iter().filter(|case| is_counted(case)).count().to_string();
    [
        ("tests", cases.len().to_string()),
        ("failures", count(&|case| case.has(Severity::Failure))),
        ("errors", count(&|case| case.has(Severity::Error))),
        ("skipped", count(&|case| matches!(case.result, CaseResult::Skipped(_)))),
    ]
}

/// One suite for each source file. XML has no way to hold a control character, so those are spelled out.
pub fn junit(out: &mut Out, cases: &[Case]) -> io::Result<()> {
    fn borrowed<'a>(attributes: &'a [(&'static str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
        attributes.iter().map(|(key, value)| (*key, value.as_str()))
    }
    let mut xml = quick_xml::Writer::new_with_indent(&mut *out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all: Vec<&Case> = cases.iter().collect();
    xml.create_element("testsuites")
        .with_attribute(("name", "varplace"))
        .with_attributes(borrowed(&counts(&all)[..3]))
        .write_inner_content(|xml| {
            for (file, cases) in
                group_by(cases.iter().map(|case| (printable(case.file.as_deref().unwrap_or("varplace")), case)))
            {
                xml.create_element("testsuite")
                    .with_attribute(("name", &*file))
                    .with_attributes(borrowed(&counts(&cases)))
                    .write_inner_content(|xml| {
                        for case in &cases {
                            let mut attributes =
                                vec![("name", printable(&case.name).into()), ("classname", file.to_string())];
                            attributes.extend(case.file.as_ref().map(|_| ("file", file.to_string())));
                            attributes.extend(case.line.map(|line| ("line", line.to_string())));
                            write_case(
                                xml.create_element("testcase").with_attributes(borrowed(&attributes)),
                                &case.result,
                            )?;
                        }
                        Ok(())
                    })?;
            }
            Ok(())
        })?;
    writeln!(out)
}

fn write_case<W: Write>(case: quick_xml::ElementWriter<W>, result: &CaseResult) -> io::Result<()> {
    match result {
        CaseResult::Passed => case.write_empty(),
        CaseResult::Skipped(why) => case.write_inner_content(|xml| {
            xml.create_element("skipped").with_attribute(("message", *why)).write_empty().map(drop)
        }),
        CaseResult::Reported(diagnostic) => case.write_inner_content(|xml| {
            let title = printable(&diagnostic.title);
            let element = match diagnostic.severity {
                Severity::Failure => xml.create_element("failure").with_attribute(("message", &*title)),
                Severity::Error => xml.create_element("error").with_attribute(("message", &*title)),
                Severity::Warning => xml.create_element("system-out"),
            };
            element.write_text_content(BytesText::new(&printable_lines(&diagnostic.full_message()))).map(drop)
        }),
    }
    .map(drop)
}

/// `::error file=a.c,line=3,title=varplace::message`, with the escapes that the runner undoes.
pub fn github(out: &mut Out, diagnostic: &Diagnostic) -> io::Result<()> {
    let data = |text: &str| printable_lines(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = diagnostic.file.as_ref().map(|file| format!("file={},", property(file))).unwrap_or_default();
    let line = diagnostic.line.map(|line| format!("line={line},")).unwrap_or_default();
    let command = if diagnostic.severity == Severity::Warning { "warning" } else { "error" };
    writeln!(out, "::{command} {file}{line}title=varplace::{}", data(&diagnostic.full_message()))
}
