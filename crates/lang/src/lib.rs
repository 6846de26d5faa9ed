//! Turns an agent's files into a [`Flow`], with diagnostics.
#![allow(dead_code)]

mod diagnostic;
mod limits;
mod source;
mod workspace;
mod yaml;

use std::path::Path;

pub use diagnostic::{Diagnostic, Diagnostics, Severity, nearest, suggest};
use onbook_flow::Flow;
pub use workspace::{check_links, find_agents};
pub use yaml::{Spanned, read_file, read_str};

#[derive(Debug)]
pub struct Compiled {
    /// `None` exactly when there are errors.
    pub flow: Option<Flow>,
    pub diagnostics: Diagnostics,
}

/// Compiles the agent in a folder, or the one whose main file this is.
pub fn compile(_path: &Path) -> Compiled {
    todo!()
}

/// Compiles an agent that has no other files.
pub fn compile_str(_yaml: &str) -> Compiled {
    todo!()
}

/// A JSON Schema for agent.yaml.
pub fn schema() -> serde_json::Value {
    todo!()
}
