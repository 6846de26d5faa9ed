//! What a session has spent on models.

use serde::Serialize;

/// Tokens are as the provider counts them, and 0 where it does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// With those to fallbacks and for embeddings, and those that failed.
    pub model_calls: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    /// The part of `input_tokens` that was read from the provider's cache.
    pub cached_tokens: i64,
}
