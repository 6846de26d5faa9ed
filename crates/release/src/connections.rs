//! Whether the operator's connections are there, and whether they answer.

use std::collections::BTreeMap;

use onbook_flow::Flow;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Releases;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Health {
    pub name: String,
    /// Null when it cannot be read for lack of an environment variable.
    pub kind: Option<&'static str>,
    pub healthy: bool,
    pub problem: Option<String>,
}

impl Releases<'_> {
    /// Tries every configured connection at once, and changes nothing through them.
    pub async fn connections(&self) -> Vec<Health> {
        let mut probes = Vec::new();
        for (name, kind) in self.workspace.connections() {
            probes.push(async move {
                let problem = match &kind {
                    Ok(_) => self.runtime.tools().health(name).await.err().map(|error| error.to_string()),
                    Err(reason) => Some(reason.clone()),
                };
                Health { name: name.to_owned(), kind: kind.ok(), healthy: problem.is_none(), problem }
            });
        }
        futures_util::future::join_all(probes).await
    }

    /// Each connection that a live agent could not use, with a sentence that says why.
    pub(crate) fn missing_connections(&self, flow: &Flow) -> BTreeMap<String, String> {
        let (configured, mut missing) =
            (self.workspace.connections(), self.workspace.missing_connections(flow));
        for (name, is_via) in flow
            .tools
            .iter()
            .filter_map(|tool| Some((tool.connection()?, false)))
            .chain(flow.vias().map(|via| (via, true)))
        {
            let reason = match configured.get(name) {
                None if name == "mail" => "its mail would go to the outbox, and never be sent".to_owned(),
                Some(Ok(kind @ ("http" | "openapi" | "mcp"))) if is_via => {
                    format!("`via` names it, and `kind: {kind}` cannot reach people")
                }
                _ => continue,
            };
            missing.insert(name.to_owned(), reason);
        }
        missing
            .iter_mut()
            .for_each(|(name, why)| *why = format!("the connection `{name}` is missing: {why}"));
        missing
    }
}
