//! Checking an agent without running it for real: its tests, their coverage, and pictures of its flow.

mod report;

use std::path::PathBuf;

use onbook_flow::Flow;
pub use report::*;

/// Runs the tests of every agent under `paths` whose name contains `filter`. A path may also be one test file.
pub fn run_tests(_paths: &[PathBuf], _filter: Option<&str>) -> Report {
    todo!()
}

/// The flow as a Mermaid flowchart.
pub fn mermaid(_flow: &Flow) -> String {
    todo!()
}

/// The flow as a Markdown document.
pub fn document(_flow: &Flow) -> String {
    todo!()
}
