//! What a run of tests found, and how it reads in a terminal.

use std::fmt::Write;
use std::path::PathBuf;

use onbook_lang::Diagnostics;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub passed: usize,
    pub failed: usize,
    pub agents: Vec<AgentReport>,
    /// Why an agent, a file or a test could not be used.
    pub errors: Diagnostics,
}

#[derive(Debug, Serialize)]
pub struct AgentReport {
    pub name: String,
    pub path: PathBuf,
    pub tests: Vec<TestReport>,
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct TestReport {
    pub name: String,
    pub file: PathBuf,
    pub line: u32,
    pub passed: bool,
    /// `None` also when the test did not run because of one of the report's `errors`.
    pub failure: Option<TestFailure>,
}

/// The first turn that went wrong.
#[derive(Debug, Serialize)]
pub struct TestFailure {
    /// Counts from 1, as the file lists them.
    pub turn: usize,
    pub conversation: Vec<Line>,
    pub unmet: Vec<Unmet>,
}

/// One line of a conversation: words, a tool call or something else that happened.
#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub who: &'static str,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Unmet {
    /// The key of `expect`, or `turn` when the turn could not be played.
    pub key: &'static str,
    pub line: u32,
    pub expected: String,
    pub actual: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Coverage {
    pub branches: usize,
    pub missed: Vec<Branch>,
}

#[derive(Debug, Serialize)]
pub struct Branch {
    #[serde(skip)]
    pub way: crate::Way,
    pub file: PathBuf,
    pub line: u32,
    pub name: String,
}

/// The terminal lists this many missed branches for an agent; the JSON form has them all.
const MISSED_SHOWN: usize = 20;

const RED: &str = "1;31";
const GREEN: &str = "32";
const BOLD: &str = "1";
const DIM: &str = "2";

impl Report {
    /// Whether there were tests, every file could be used, and every test passed.
    pub fn passed(&self) -> bool {
        self.passed > 0 && self.failed == 0 && self.errors.is_empty()
    }

    /// For a terminal. The last line is `N passed, N failed`, and then how many errors if there were any.
    pub fn render(&self, color: bool) -> String {
        let mut out = Terminal { text: String::new(), color };
        for agent in &self.agents {
            out.agent(agent);
        }
        for test in self.agents.iter().flat_map(|agent| &agent.tests) {
            if let Some(failure) = &test.failure {
                out.failure(test, failure);
            }
        }
        if !self.errors.is_empty() {
            out.text += &self.errors.render(color);
            out.text += "\n\n";
        }
        let mut summary = format!("{} passed, {} failed", self.passed, self.failed);
        match self.errors.list.len() {
            0 => {}
            1 => summary += ", 1 error",
            errors => summary += &format!(", {errors} errors"),
        }
        out.line(&[(if self.passed() { GREEN } else { RED }, &summary)]);
        out.text
    }
}

struct Terminal {
    text: String,
    color: bool,
}

impl Terminal {
    fn agent(&mut self, agent: &AgentReport) {
        self.line(&[(BOLD, &agent.name), (DIM, &format!(" ({})", agent.path.display()))]);
        for test in &agent.tests {
            let mark = if test.passed { (GREEN, "  ok   ") } else { (RED, "  FAIL ") };
            self.line(&[mark, ("", &test.name)]);
        }
        let Coverage { branches, missed } = &agent.coverage;
        if agent.tests.is_empty() {
            self.line(&[("", "  no tests")]);
        } else {
            self.line(&[("", &format!("  coverage: {} of {branches} branches", branches - missed.len()))]);
            for branch in missed.iter().take(MISSED_SHOWN) {
                self.line(&[(
                    DIM,
                    &format!("    missed {}:{} {}", branch.file.display(), branch.line, branch.name),
                )]);
            }
            if missed.len() > MISSED_SHOWN {
                self.line(&[(DIM, &format!("    and {} more", missed.len() - MISSED_SHOWN))]);
            }
        }
        self.line(&[]);
    }

    fn failure(&mut self, test: &TestReport, failure: &TestFailure) {
        self.line(&[(RED, "FAIL "), (BOLD, &test.name), ("", &format!(" (turn {})", failure.turn))]);
        for line in &failure.conversation {
            self.line(&[(DIM, &format!("  {:>7}: ", line.who)), ("", &line.text)]);
        }
        for unmet in &failure.unmet {
            self.line(&[(BOLD, &format!("  {}:{}: {}", test.file.display(), unmet.line, unmet.key))]);
            self.line(&[("", "    expected: "), (GREEN, &unmet.expected)]);
            self.line(&[("", "    instead:  "), (RED, &unmet.actual)]);
        }
        self.line(&[]);
    }

    /// Control characters in a test's texts are shown, not sent to the terminal.
    fn line(&mut self, parts: &[(&str, &str)]) {
        for (style, text) in parts {
            let styled = self.color && !style.is_empty();
            if styled {
                let _ = write!(self.text, "\x1b[{style}m");
            }
            for character in text.chars() {
                if character.is_control() {
                    self.text.extend(character.escape_debug());
                } else {
                    self.text.push(character);
                }
            }
            if styled {
                self.text += "\x1b[0m";
            }
        }
        self.text.push('\n');
    }
}
