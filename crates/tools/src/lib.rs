//! Carries out the calls that the engine asks for, and says truthfully how each one ended.

mod connection;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use onbook_flow::{Call, Failure, Flow, Outcome, Tool};
use onbook_models::Embedder;
use serde::Deserialize;

pub use connection::Connection;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolLimits {
    /// The largest result of a tool.
    pub result_bytes: usize,
    /// The memory of one call of a function.
    pub function_memory_bytes: usize,
}

impl Default for ToolLimits {
    fn default() -> Self {
        Self { result_bytes: 1024 * 1024, function_memory_bytes: 64 * 1024 * 1024 }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ToolsError {
    #[error("connection `{name}`: {problem}")]
    Connection { name: String, problem: String },
}

pub struct Tools {
    connections: BTreeMap<String, Connection>,
    data_dir: PathBuf,
}

impl Tools {
    pub fn new(
        connections: BTreeMap<String, Connection>,
        data_dir: PathBuf,
        _embedder: Option<Arc<dyn Embedder>>,
        _limits: ToolLimits,
    ) -> Result<Self, ToolsError> {
        Ok(Self { connections, data_dir })
    }

    pub fn missing_connections(&self, flow: &Flow) -> Vec<String> {
        let names = flow.tools.iter().filter_map(Tool::connection);
        names.filter(|name| *name != "mail" && !self.connections.contains_key(*name)).map(Into::into).collect()
    }

    pub fn outbox(&self, flow: &Flow) -> Option<PathBuf> {
        let mails = flow.tools.iter().any(|tool| tool.connection() == Some("mail"));
        (mails && !self.connections.contains_key("mail")).then(|| self.data_dir.join("outbox"))
    }

    pub async fn prepare(&self, _flow: &Flow, _agent_folder: &Path) -> Result<(), ToolsError> {
        Ok(())
    }

    pub async fn call(&self, tool: &Tool, _call: &Call, _key: &str) -> Outcome {
        Outcome::Failed(Failure::new("tool", format!("`{}` cannot be run yet", tool.name)))
    }
}
