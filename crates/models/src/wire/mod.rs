//! The providers' formats. They know nothing of prompts' wording, HTTP or retries.

mod anthropic;
pub(crate) mod gemini;
mod openai;

use onbook_flow::{Json, JsonObject};
use reqwest::Url;

use crate::draft::Draft;
use crate::endpoint::Endpoint;
use crate::fault::Fault;
use crate::prompt::{Prompt, Tool};
use crate::{ModelConfig, Provider};

/// Like `json!` for one object, but it moves its values where `json!` copies them.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        onbook_flow::Json::Object([$(($key.to_owned(), onbook_flow::Json::from($value))),*].into_iter().collect())
    };
}
pub(crate) use object;

pub(crate) trait Wire: Send + Sync {
    fn url(&self, endpoint: &Endpoint, streamed: bool) -> Url;

    fn body(&self, prompt: Prompt) -> Json;

    /// Takes out what the provider refuses once `extra` is merged in, which is the same for every request.
    fn reconcile(&self, body: &mut JsonObject);

    /// Adds one event of a stream, or a whole answer, to the draft.
    fn read(&self, answer: &Json, draft: &mut Draft) -> Result<(), Fault>;

    /// Past calls may be sent as such only while some tool is offered.
    fn calls_need_tools(&self) -> bool;
}

pub(crate) fn of(config: &ModelConfig, endpoint: &Endpoint) -> Box<dyn Wire> {
    let sampling = Sampling { max_tokens: config.max_tokens, temperature: config.temperature };
    match config.provider {
        Provider::Anthropic => Box::new(anthropic::Anthropic { model: endpoint.model.to_string(), sampling }),
        Provider::Gemini => Box::new(gemini::Gemini { sampling }),
        _ => Box::new(openai::OpenAi::new(endpoint, config.token_field, sampling)),
    }
}

/// Sent only when configured: some models refuse a temperature, and vLLM a cap beyond its context.
struct Sampling {
    max_tokens: Option<u32>,
    temperature: Option<f64>,
}

impl Sampling {
    fn write(&self, object: &mut Json, token_field: &str) {
        if let Some(max_tokens) = self.max_tokens {
            object[token_field] = max_tokens.into();
        }
        if let Some(temperature) = self.temperature {
            object["temperature"] = temperature.into();
        }
    }
}

fn declaration(tool: Tool, schema_field: &str) -> Json {
    let mut declaration = object! {"name": tool.name};
    if let Some(description) = tool.description {
        declaration["description"] = description.into();
    }
    declaration[schema_field] = tool.input;
    declaration
}

/// Empty for anything but a string.
fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty for anything but an array.
fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The sum of those of `members` that are counts.
fn count(usage: &Json, members: &[&str]) -> u64 {
    members.iter().filter_map(|member| usage[member].as_u64()).fold(0, u64::saturating_add)
}

fn append(value: &mut Json, more: &str) {
    match value {
        Json::String(text) => text.push_str(more),
        _ => *value = more.into(),
    }
}
