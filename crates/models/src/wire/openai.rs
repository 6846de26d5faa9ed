//! OpenAI's chat completions, kept to what Ollama, llama.cpp and vLLM take too.

use onbook_flow::{Json, JsonObject};
use reqwest::Url;

use super::{Sampling, Wire, append, count, declaration, items, object, text};
use crate::draft::{Draft, DraftCall, Finish};
use crate::endpoint::Endpoint;
use crate::fault::Fault;
use crate::prompt::{PastCall, Prompt, Turn};
use crate::{TokenField, Tokens};

pub(super) struct OpenAi {
    model: String,
    token_field: &'static str,
    sampling: Sampling,
}

impl OpenAi {
    pub fn new(endpoint: &Endpoint, token_field: Option<TokenField>, sampling: Sampling) -> Self {
        // OpenAI's reasoning models refuse the old name, and Ollama does not know the new one.
        let is_openai = [".openai.com", ".azure.com"].iter().any(|domain| endpoint.host().ends_with(domain));
        let token_field = match (token_field, is_openai) {
            (Some(TokenField::MaxCompletionTokens), _) | (None, true) => "max_completion_tokens",
            (Some(TokenField::MaxTokens), _) | (None, false) => "max_tokens",
        };
        Self { model: endpoint.model.to_string(), token_field, sampling }
    }
}

impl Wire for OpenAi {
    fn url(&self, endpoint: &Endpoint, _streamed: bool) -> Url {
        endpoint.url(&["chat", "completions"])
    }

    fn body(&self, prompt: Prompt) -> Json {
        let mut messages = vec![object! {"role": "system", "content": prompt.system()}];
        for turn in prompt.turns {
            match turn {
                Turn::User(parts) => messages.push(object! {"role": "user", "content": parts.join("\n\n")}),
                Turn::Agent { text, calls } => write_agent(&mut messages, text, calls),
            }
        }
        let mut body =
            object! {"model": self.model.as_str(), "messages": messages, "stream": prompt.streamed};
        if prompt.streamed {
            body["stream_options"] = object! {"include_usage": true};
        }
        self.sampling.write(&mut body, self.token_field);
        if !prompt.tools.is_empty() {
            let tool = |tool| object! {"type": "function", "function": declaration(tool, "parameters")};
            body["tools"] = prompt.tools.into_iter().map(tool).collect();
        }
        if prompt.must_call {
            body["tool_choice"] = "required".into();
        }
        if let Some(schema) = prompt.schema {
            let format = object! {"name": "understanding", "strict": true, "schema": schema};
            body["response_format"] = object! {"type": "json_schema", "json_schema": format};
        }
        body
    }

    fn reconcile(&self, body: &mut JsonObject) {
        if !body.contains_key("tools") {
            body.shift_remove("tool_choice");
            body.shift_remove("parallel_tool_calls");
        }
        if body.get("stream") != Some(&Json::Bool(true)) {
            body.shift_remove("stream_options");
        }
    }

    fn read(&self, answer: &Json, draft: &mut Draft) -> Result<(), Fault> {
        if let usage @ Json::Object(_) = &answer["usage"] {
            draft.tokens = Tokens {
                input: count(usage, &["prompt_tokens"]),
                output: count(usage, &["completion_tokens"]),
                cached: count(&usage["prompt_tokens_details"], &["cached_tokens"]),
            };
        }
        // Chunks of usage or of content filters' results have no choice.
        let choice = &answer["choices"][0];
        let whole = choice.get("message").filter(|_| !choice["delta"].is_object());
        let message = whole.unwrap_or(&choice["delta"]);
        draft.text.push_str(text(&message["content"]));
        draft.text.extend(items(&message["content"]).iter().map(|part| text(&part["text"])));
        draft.refusal.push_str(text(&message["refusal"]));
        if let Some(thought) = message["reasoning_content"].as_str() {
            draft.thinking.resize(1, Json::Null);
            append(&mut draft.thinking[0], thought);
        }
        for fragment in items(&message["tool_calls"]) {
            read_fragment(fragment, &mut draft.calls);
        }
        draft.finish = match text(&choice["finish_reason"]) {
            "" if whole.is_none() => draft.finish,
            "length" => Some(Finish::Truncated),
            "content_filter" => Some(Finish::Refused),
            "error" | "abort" => return Err(Fault::passing("failed in the middle of its answer")),
            _ => Some(Finish::Complete),
        };
        Ok(())
    }

    fn calls_need_tools(&self) -> bool {
        false
    }
}

fn write_agent(messages: &mut Vec<Json>, text: String, calls: Vec<PastCall>) {
    let mut message = object! {"role": "assistant", "content": text};
    if let Some(first) = calls.first() {
        if let [thought] = first.thinking {
            message["reasoning_content"] = thought.clone();
        }
        message["tool_calls"] = calls.iter().map(tool_call).collect();
    }
    messages.push(message);
    let result = |call: PastCall| object! {"role": "tool", "tool_call_id": call.id, "content": call.result};
    messages.extend(calls.into_iter().map(result));
}

fn tool_call(call: &PastCall) -> Json {
    let mut written = Json::from(call.echo.cloned().unwrap_or_default());
    written["id"] = call.id.as_str().into();
    written["type"] = "function".into();
    written["function"] = object! {"name": call.name.as_str(), "arguments": call.args.to_string()};
    written
}

fn read_fragment(fragment: &Json, calls: &mut Vec<DraftCall>) {
    let (index, id, name) =
        (fragment["index"].as_u64(), text(&fragment["id"]), text(&fragment["function"]["name"]));
    // Some servers give whole calls all one index, or none: a name under another id then starts the next call.
    let continues = |call: &DraftCall| {
        name.is_empty() || call.name.is_empty() || (call.id == id && (index.is_some() || !id.is_empty()))
    };
    let earlier = calls.iter().rposition(|call| call.index == index).filter(|at| continues(&calls[*at]));
    let at = earlier.unwrap_or_else(|| {
        calls.push(DraftCall { index, ..DraftCall::default() });
        calls.len() - 1
    });
    let call = &mut calls[at];
    if call.id.is_empty() {
        call.id = id.to_owned();
    }
    if call.name.is_empty() {
        call.name = name.to_owned();
    }
    match &fragment["function"]["arguments"] {
        Json::Null => {}
        Json::String(piece) => call.arguments.push_str(piece),
        parsed => call.arguments = parsed.to_string(),
    }
    // Such as Gemini's thought signature, under `extra_content`.
    for (key, value) in fragment.as_object().into_iter().flatten() {
        if !value.is_null() && !matches!(key.as_str(), "index" | "id" | "type" | "function") {
            call.echo.insert(key.clone(), value.clone());
        }
    }
}
