//! Anthropic's Messages API.

use onbook_flow::{Json, JsonObject};
use reqwest::Url;

use super::{Sampling, Wire, append, count, declaration, items, object, text};
use crate::Tokens;
use crate::draft::{Draft, DraftCall, Finish};
use crate::endpoint::Endpoint;
use crate::fault::Fault;
use crate::prompt::{Prompt, Turn};

/// The API insists on a cap.
const DEFAULT_MAX_TOKENS: u32 = 8192;

pub(super) struct Anthropic {
    pub model: String,
    pub sampling: Sampling,
}

impl Wire for Anthropic {
    fn url(&self, endpoint: &Endpoint, _streamed: bool) -> Url {
        endpoint.url(&["messages"])
    }

    fn body(&self, prompt: Prompt) -> Json {
        let cached = |text: String| object! {"type": "text", "text": text, "cache_control": object! {"type": "ephemeral"}};
        let mut system: Vec<_> = prompt.stable.into_iter().map(cached).collect();
        if !prompt.volatile.is_empty() {
            system.push(text_block(prompt.volatile));
        }
        let mut body = object! {
            "model": self.model.as_str(),
            "max_tokens": DEFAULT_MAX_TOKENS,
            "system": system,
            "messages": messages(prompt.turns),
            "stream": prompt.streamed,
        };
        self.sampling.write(&mut body, "max_tokens");
        if !prompt.tools.is_empty() {
            body["tools"] = prompt.tools.into_iter().map(|tool| declaration(tool, "input_schema")).collect();
        }
        if prompt.must_call {
            body["tool_choice"] = object! {"type": "any"};
        }
        if let Some(schema) = prompt.schema {
            body["output_config"] = object! {"format": object! {"type": "json_schema", "schema": schema}};
        }
        body
    }

    fn reconcile(&self, body: &mut JsonObject) {
        // A model that thinks cannot be forced to call. The prompt still asks it to.
        let thinks = body.get("thinking").is_some_and(|thinking| thinking["type"] != "disabled");
        let forced = body.get("tool_choice").is_some_and(|choice| choice["type"] == "any");
        if !body.contains_key("tools") || (thinks && forced) {
            body.shift_remove("tool_choice");
        }
    }

    fn read(&self, answer: &Json, draft: &mut Draft) -> Result<(), Fault> {
        read_usage(&answer.get("message").unwrap_or(answer)["usage"], &mut draft.tokens);
        let index = answer["index"].as_u64();
        match text(&answer["type"]) {
            "message" => {
                items(&answer["content"]).iter().for_each(|block| read_block(block, None, draft));
                draft.finish = Some(finish(&answer["stop_reason"]));
            }
            "content_block_start" => read_block(&answer["content_block"], index, draft),
            "content_block_delta" => read_delta(&answer["delta"], index, draft),
            "message_delta" => draft.finish = Some(finish(&answer["delta"]["stop_reason"])),
            "message_stop" => draft.closed = true,
            "" => return Err(Fault::unreadable()),
            _ => {}
        }
        Ok(())
    }

    fn calls_need_tools(&self) -> bool {
        true
    }
}

fn text_block(text: impl Into<Json>) -> Json {
    object! {"type": "text", "text": text.into()}
}

fn messages(turns: Vec<Turn>) -> Vec<Json> {
    let mut messages = Vec::with_capacity(turns.len() + 1);
    let mut push = |role: &str, content: Vec<Json>| {
        if !content.is_empty() {
            messages.push(object! {"role": role, "content": content});
        }
    };
    // Results are the next user message.
    let mut from_user = Vec::new();
    for turn in turns {
        match turn {
            Turn::User(parts) => from_user.extend(parts.into_iter().map(text_block)),
            Turn::Agent { text, calls } => {
                push("user", std::mem::take(&mut from_user));
                let mut content = calls.first().map(|call| call.thinking.to_vec()).unwrap_or_default();
                if !text.is_empty() {
                    content.push(text_block(text));
                }
                for call in calls {
                    let id = call.id.as_str();
                    content
                        .push(object! {"type": "tool_use", "id": id, "name": call.name, "input": call.args});
                    from_user.push(object! {
                        "type": "tool_result", "tool_use_id": id, "content": call.result, "is_error": call.failed
                    });
                }
                push("assistant", content);
            }
        }
    }
    push("user", from_user);
    messages
}

/// A stream's counts are running totals, and later events may leave some out.
fn read_usage(usage: &Json, tokens: &mut Tokens) {
    let input = count(usage, &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]);
    tokens.input = tokens.input.max(input);
    tokens.output = tokens.output.max(count(usage, &["output_tokens"]));
    tokens.cached = tokens.cached.max(count(usage, &["cache_read_input_tokens"]));
}

fn read_block(block: &Json, index: Option<u64>, draft: &mut Draft) {
    match text(&block["type"]) {
        "text" => draft.text.push_str(text(&block["text"])),
        "thinking" | "redacted_thinking" => draft.thinking.push(block.clone()),
        "tool_use" => {
            // In a stream it starts empty, and comes in fragments.
            let input = block["input"].as_object().filter(|input| !input.is_empty());
            draft.calls.push(DraftCall {
                index,
                id: text(&block["id"]).to_owned(),
                name: text(&block["name"]).to_owned(),
                arguments: input.map(|_| block["input"].to_string()).unwrap_or_default(),
                ..DraftCall::default()
            });
        }
        _ => {}
    }
}

fn read_delta(delta: &Json, index: Option<u64>, draft: &mut Draft) {
    match text(&delta["type"]) {
        "text_delta" => draft.text.push_str(text(&delta["text"])),
        "input_json_delta" => {
            if let Some(call) = draft.calls.iter_mut().rfind(|call| call.index == index) {
                call.arguments.push_str(text(&delta["partial_json"]));
            }
        }
        kind @ ("thinking_delta" | "signature_delta") => {
            let member = kind.trim_end_matches("_delta");
            if let Some(block) = draft.thinking.last_mut() {
                append(&mut block[member], text(&delta[member]));
            }
        }
        _ => {}
    }
}

fn finish(stop_reason: &Json) -> Finish {
    match text(stop_reason) {
        "max_tokens" | "model_context_window_exceeded" => Finish::Truncated,
        "refusal" => Finish::Refused,
        _ => Finish::Complete,
    }
}
