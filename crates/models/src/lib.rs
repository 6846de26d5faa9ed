//! Language models behind one trait, and the hosted ones: OpenAI-compatible, Anthropic and Gemini.

mod client;
mod config;
mod error;
mod schema;

use std::sync::Arc;

use onbook_flow::model::{Respond, Response, Understand, Understanding};

pub use client::http_client;
pub use config::{ModelConfig, Provider, TokenField};
pub use error::ModelError;
pub use schema::json_schema;

#[async_trait::async_trait]
pub trait Model: Send + Sync {
    async fn understand(&self, request: &Understand) -> Result<Understanding, ModelError>;

    /// `on_text` gets the reply's text piece by piece as it is produced.
    async fn respond(
        &self,
        request: &Respond,
        on_text: &(dyn for<'a> Fn(&'a str) + Send + Sync),
    ) -> Result<Response, ModelError>;
}

#[async_trait::async_trait]
pub trait Embedder: Send + Sync {
    /// One vector for each text, in order.
    async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, ModelError>;

    /// Vectors may be compared only when they come from embedders of one name.
    fn name(&self) -> &str;
}

pub fn hosted(_config: &ModelConfig) -> Result<Arc<dyn Model>, ModelError> {
    Err(ModelError::new("hosted models are not built yet"))
}

pub fn with_fallback(first: Arc<dyn Model>, _second: Arc<dyn Model>) -> Arc<dyn Model> {
    first
}

pub fn embedder(_config: &ModelConfig) -> Result<Arc<dyn Embedder>, ModelError> {
    Err(ModelError::new("embedders are not built yet"))
}
