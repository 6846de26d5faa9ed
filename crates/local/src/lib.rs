//! The embedded model: Onbook's default, which needs no key and no server.

use std::sync::Arc;

use onbook_flow::model::{Respond, Response, Understand, Understanding};
use onbook_models::{Model, ModelError};

#[derive(Clone, Debug, Default)]
pub struct LocalConfig {
    /// A Hugging Face name or a folder.
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// In bytes, over all of the model's files.
    Downloading { model: String, done: u64, total: u64 },
    Preparing,
    Ready,
    Failed(String),
}

pub struct Local;

impl Local {
    /// Returns at once, and loads the model on a background thread. Calls wait for it.
    pub fn start(_config: LocalConfig, on_progress: Arc<dyn Fn(Progress) + Send + Sync>) -> Self {
        on_progress(Progress::Failed(NOT_BUILT.to_owned()));
        Self
    }
}

const NOT_BUILT: &str = "the embedded model is not built yet";

#[async_trait::async_trait]
impl Model for Local {
    async fn understand(&self, _request: &Understand) -> Result<Understanding, ModelError> {
        Err(ModelError::new(NOT_BUILT))
    }

    async fn respond(
        &self,
        _request: &Respond,
        _on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Response, ModelError> {
        Err(ModelError::new(NOT_BUILT))
    }
}
