//! The catalog of `onbook serve`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use onbook_runtime::{Agent, Catalog, Error, Result, Runtime, WorkingFiles, Workspace};

use crate::blocking;
use crate::standing::{Active, Standing};
use crate::versions::{files_of, has_documents};

/// New sessions run the active versions. Each start reads one small record, so an activation by any process
/// counts at once.
pub struct ActiveVersions {
    data: PathBuf,
    /// The last that each agent ran.
    loaded: Mutex<HashMap<String, Agent>>,
    otherwise: Option<WorkingFiles>,
    /// The connections that could be used when this process started.
    connections: Vec<String>,
}

impl ActiveVersions {
    pub fn new(workspace: &Workspace) -> Self {
        let usable = workspace.connections().into_iter().filter(|(_, kind)| kind.is_ok());
        let connections = usable.map(|(name, _)| name.to_owned()).collect();
        Self { data: workspace.data_folder(), loaded: Mutex::default(), otherwise: None, connections }
    }

    /// An agent that has never been activated runs its working files.
    pub fn or_working_files(workspace: &Workspace) -> Self {
        Self { otherwise: Some(WorkingFiles::new(workspace.root.clone())), ..Self::new(workspace) }
    }

    /// A store that has been moved comes without the documents and their index, which are made again from it.
    async fn load(&self, runtime: &Runtime, name: &str, active: Active) -> crate::Result<Agent> {
        let flow = runtime.flow(&active.runs).await?;
        let home = crate::versions::home(&self.data, &active.runs);
        if has_documents(&flow) && !home.is_dir() {
            let files = files_of(runtime.store(), name, active.number).await?;
            let (data, folder) = (self.data.clone(), home.clone());
            blocking(move || files.check_out(&data, &folder)).await?;
            return Ok(runtime.save_as(active.runs, (*flow).clone(), &home).await?);
        }
        Ok(Agent { version: active.runs, flow })
    }
}

#[async_trait::async_trait]
impl Catalog for ActiveVersions {
    async fn agent(&self, runtime: &Runtime, name: &str) -> Result<Agent> {
        let active = match (runtime.store().get::<Standing>(name).await?, &self.otherwise) {
            (Some(Standing { active: Some(active), .. }), _) => active,
            (None, Some(working)) => return working.agent(runtime, name).await,
            _ => return Err(Error::NotActive(name.to_owned())),
        };
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(agent) = loaded().get(name).filter(|agent| agent.version == active.runs) {
            return Ok(agent.clone());
        }
        let agent = self.load(runtime, name, active).await.map_err(|error| match error {
            crate::Error::Runtime(error) => error,
            error => std::io::Error::other(error).into(),
        })?;
        // Another process may have activated it against an `onbook.yaml` that has changed since.
        let lacking =
            agent.flow.connections().find(|named| self.connections.iter().all(|known| known != named));
        if let Some(connection) = lacking.filter(|_| self.otherwise.is_none()) {
            return Err(Error::NeedsRestart { agent: name.to_owned(), connection: connection.to_owned() });
        }
        loaded().insert(name.to_owned(), agent.clone());
        Ok(agent)
    }
}
