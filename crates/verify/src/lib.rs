//! Checking an agent without running it for real: its tests, their coverage, and pictures of its flow.

mod picture;
mod report;
mod runner;

pub use picture::{document, mermaid};
pub use report::*;
pub use runner::{Way, run_tests, test_files};
