//! A report as JUnit XML, which CI services read.

use crate::report::NEEDS_LIVE;
use crate::{AgentReport, Report, TestReport};

struct Case {
    name: String,
    file: String,
    line: u32,
    /// `failure`, `error` or `skipped`, with its message and its details.
    verdict: Option<(&'static str, String, String)>,
}

impl Report {
    /// A suite for each agent. Too little coverage, and each error in a file, is a case of its own.
    pub fn junit(&self) -> String {
        let mut suites: Vec<(&str, Vec<Case>)> =
            self.agents.iter().map(|agent| (agent.name.as_str(), self.cases(agent))).collect();
        let errors = self.errors.list.iter().map(|error| Case {
            name: format!("{}:{}", error.file, error.line),
            file: error.file.to_string(),
            line: error.line,
            verdict: Some(("error", error.message.clone(), error.hint.clone().unwrap_or_default())),
        });
        suites.extend((!self.errors.is_empty()).then(|| ("errors", errors.collect())));

        let all = counts(suites.iter().flat_map(|(_, cases)| cases));
        let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {all}>\n");
        for (suite, cases) in &suites {
            let suite = escape(suite);
            xml += &format!("  <testsuite name=\"{suite}\" {}>\n", counts(cases.iter()));
            for Case { name, file, line, verdict } in cases {
                let (name, file) = (escape(name), escape(file));
                xml += &format!(
                    "    <testcase classname=\"{suite}\" name=\"{name}\" file=\"{file}\" line=\"{line}\">"
                );
                if let Some((tag, message, details)) = verdict {
                    let details: Vec<_> = details.lines().map(escape).collect();
                    xml += &format!("<{tag} message=\"{}\">{}</{tag}>", escape(message), details.join("\n"));
                }
                xml += "</testcase>\n";
            }
            xml += "  </testsuite>\n";
        }
        xml + "</testsuites>\n"
    }

    fn cases(&self, agent: &AgentReport) -> Vec<Case> {
        let coverage = self.min_coverage.map(|least| {
            let missed = agent.coverage.missed.iter().map(|branch| format!("missed {branch}\n"));
            let verdict =
                agent.coverage.shortfall(Some(least)).map(|message| ("failure", message, missed.collect()));
            Case { name: "branch coverage".into(), file: agent.path.display().to_string(), line: 0, verdict }
        });
        agent.tests.iter().map(case).chain(coverage).collect()
    }
}

fn case(test: &TestReport) -> Case {
    let verdict = match &test.failure {
        Some(failure) => {
            let mut message = format!("turn {} went wrong", failure.turn);
            if test.runs > 1 {
                message += &format!("; passed {} of {}", test.passes, test.runs);
            }
            Some(("failure", message, test.explain(failure)))
        }
        None if test.passed => None,
        None if test.skipped => Some(("skipped", NEEDS_LIVE.into(), String::new())),
        None => Some(("error", "it has an error, and did not run".into(), String::new())),
    };
    Case { name: test.name.clone(), file: test.file.display().to_string(), line: test.line, verdict }
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case>) -> String {
    let tags: Vec<_> = cases.map(|case| case.verdict.as_ref().map(|(tag, ..)| *tag)).collect();
    let [failures, errors, skipped] =
        ["failure", "error", "skipped"].map(|wanted| tags.iter().filter(|tag| **tag == Some(wanted)).count());
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"", tags.len())
}

/// XML cannot hold most control characters in any form, so they are spelled out.
fn escape(text: &str) -> String {
    let escape = |character: char| match character {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '"' => "&quot;".into(),
        _ if character.is_control() || "\u{fffe}\u{ffff}".contains(character) => {
            character.escape_default().to_string()
        }
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
