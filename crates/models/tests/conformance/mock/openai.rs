//! OpenAI's chat completions and embeddings, and Ollama's version of them.

use serde_json::{Value, json};

use super::script::{data, pieces};
use super::{
    Api, KEY, Request, SIGNATURE, Said, Stop, Verdict, check_name, check_unique, items, rule, schemas, spec,
    text, vector,
};

pub struct OpenAi {
    pub is_ollama: bool,
}

impl Api for OpenAi {
    fn check(&self, request: &Request) -> Verdict {
        let body = &request.body;
        rule(self.is_ollama || request.header("authorization") == format!("Bearer {KEY}"), "no API key")?;
        rule(body["model"].is_string(), "`model` is required")?;
        if request.path == "/v1/embeddings" {
            let inputs = items(&body["input"]);
            // At worst, a token is one byte.
            let tokens = || inputs.iter().map(|input| text(input).len());
            rule((1..=2048).contains(&inputs.len()), "1 to 2048 inputs")?;
            rule(tokens().all(|count| (1..=8192).contains(&count)), "an input must have 1 to 8192 tokens")?;
            rule(tokens().sum::<usize>() <= 300_000, "at most 300,000 tokens")?;
            return spec::check("CreateEmbeddingRequest", body);
        }
        rule(request.path == "/v1/chat/completions", "no such route")?;
        check_messages(items(&body["messages"]))?;
        let functions = || items(&body["tools"]).iter().map(|tool| &tool["function"]);
        check_unique(functions().map(|function| &function["name"]), "tools' names")?;
        let format = body["response_format"].get("json_schema");
        for (named, member) in functions()
            .map(|function| (function, "parameters"))
            .chain(format.map(|format| (format, "schema")))
        {
            check_name(&named["name"])?;
            let is_strict = named["strict"] == true && !self.is_ollama;
            if is_strict {
                schemas::openai_strict(&named[member])
            } else {
                schemas::well_formed(&named[member])
            }?;
        }
        if !self.is_ollama {
            let has = |member| body.get(member).is_some();
            rule(!has("max_tokens"), "use `max_completion_tokens`")?;
            rule(!has("stream_options") || body["stream"] == true, "`stream_options` needs `stream`")?;
            let about_tools = has("tools") || has("tool_choice") || has("parallel_tool_calls");
            rule(!about_tools || functions().count() > 0, "`tools` must be given, and not be empty")?;
        }
        spec::check("CreateChatCompletionRequest", body)
    }

    fn transcript(&self, body: &Value) -> Vec<(String, String)> {
        let line = |message: &Value| (text(&message["role"]).into(), text(&message["content"]).into());
        items(&body["messages"]).iter().map(line).collect()
    }

    fn whole(&self, said: &Said) -> Value {
        let mut message = json!({"role": "assistant", "content": null, "refusal": null});
        message[text_member(said)] = said.text.as_str().into();
        if !said.calls.is_empty() {
            message["tool_calls"] = said
                .calls
                .iter()
                .enumerate()
                .map(|(index, (name, arguments))| self.call(index, name, arguments))
                .collect();
        }
        if self.is_ollama {
            message["reasoning"] = "Hmm.".into();
        }
        let choice = json!({"index": 0, "message": message, "finish_reason": finish(said), "logprobs": null});
        spec::checked("CreateChatCompletionResponse", envelope("chat.completion", json!([choice]), usage()))
    }

    fn events(&self, said: &Said, body: &Value) -> Vec<String> {
        let mut deltas = vec![json!({"role": "assistant", "content": ""})];
        deltas.extend(self.is_ollama.then(|| json!({"content": "", "reasoning": "Hmm."})));
        deltas.extend(pieces(&said.text).into_iter().map(|piece| json!({text_member(said): piece})));
        let mut fragments = Vec::new();
        for (index, (name, arguments)) in said.calls.iter().enumerate() {
            // Ollama sends each call whole, and some versions give them all one index.
            let mut call = self.call(index, name, if self.is_ollama { arguments } else { "" });
            call["index"] = if self.is_ollama { 0 } else { index }.into();
            deltas.push(json!({"tool_calls": [call]}));
            if !self.is_ollama {
                fragments.extend(
                    pieces(arguments).into_iter().enumerate().map(|(place, piece)| (place, index, piece)),
                );
            }
        }
        // Parallel calls' fragments are interleaved.
        fragments.sort();
        deltas.extend(fragments.into_iter().map(
            |(_, index, piece)| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}),
        ));

        let chunk = |choices, usage| {
            data(&spec::checked(
                "CreateChatCompletionStreamResponse",
                envelope("chat.completion.chunk", choices, usage),
            ))
        };
        let choice = |delta: Value, finish: Option<&str>| {
            chunk(json!([{"index": 0, "delta": delta, "finish_reason": finish}]), Value::Null)
        };
        let mut events: Vec<_> = deltas.into_iter().map(|delta| choice(delta, None)).collect();
        events.push(choice(json!({}), Some(finish(said))));
        events.extend((body["stream_options"]["include_usage"] == true).then(|| chunk(json!([]), usage())));
        events.push("data: [DONE]".into());
        events
    }

    fn error(&self, status: u16, code: &str, message: &str) -> Value {
        let kind = if status >= 500 { "server_error" } else { "invalid_request_error" };
        let code = Some(code).filter(|code| !code.is_empty());
        spec::checked(
            "ErrorResponse",
            json!({"error": {"type": kind, "message": message, "param": null, "code": code}}),
        )
    }

    fn vectors(&self, body: &Value) -> Value {
        // Only `index` says which input a vector is for.
        let inputs = items(&body["input"]).iter().enumerate().rev();
        let data: Value = inputs.map(|(index, input)| json!({"object": "embedding", "index": index, "embedding": vector(text(input))})).collect();
        let usage = json!({"prompt_tokens": 100, "total_tokens": 100});
        spec::checked(
            "CreateEmbeddingResponse",
            json!({"object": "list", "model": "m", "data": data, "usage": usage}),
        )
    }
}

impl OpenAi {
    fn call(&self, index: usize, name: &str, arguments: &str) -> Value {
        let mut call = json!({"id": format!("call_{index}"), "type": "function", "function": {"name": name, "arguments": arguments}});
        if index == 0 {
            // As Gemini's compatible endpoint adds.
            call["extra_content"] = json!({"google": {"thought_signature": SIGNATURE}});
        }
        call
    }
}

/// Alternation is the rule of many chat templates behind compatible servers.
fn check_messages(messages: &[Value]) -> Verdict {
    let (mut owed, mut last) = (Vec::new(), "");
    for message in messages {
        let role = text(&message["role"]);
        if role == "tool" {
            let answered = owed.iter().position(|id| *id == &message["tool_call_id"]);
            owed.remove(answered.ok_or("a tool message must answer a call")?);
        } else {
            rule(owed.is_empty(), "every call needs a tool message")?;
        }
        let alternates = matches!(
            (last, role),
            ("", "system" | "user")
                | ("system" | "assistant", "user")
                | ("user" | "tool", "assistant")
                | (_, "tool")
        );
        rule(alternates, "roles must alternate")?;
        for call in items(&message["tool_calls"]) {
            check_name(&call["function"]["name"])?;
            rule((1..=40).contains(&text(&call["id"]).len()), "a call's id has 1 to 40 characters")?;
            let arguments = serde_json::from_str::<Value>(text(&call["function"]["arguments"]));
            rule(arguments.is_ok_and(|arguments| arguments.is_object()), "arguments must be an object")?;
            owed.push(&call["id"]);
        }
        last = role;
    }
    rule(owed.is_empty(), "every call needs a tool message")?;
    check_unique(messages.iter().filter_map(|message| message.get("tool_call_id")), "calls' ids")?;
    rule(matches!(last, "user" | "tool"), "the last message must be the user's or a tool's")
}

fn text_member(said: &Said) -> &'static str {
    if said.stop == Stop::Refused { "refusal" } else { "content" }
}

fn finish(said: &Said) -> &'static str {
    match said.stop {
        Stop::Truncated => "length",
        Stop::Filtered => "content_filter",
        _ if said.calls.is_empty() => "stop",
        _ => "tool_calls",
    }
}

fn envelope(object: &str, choices: Value, usage: Value) -> Value {
    json!({"id": "c", "object": object, "created": 1, "model": "m", "choices": choices, "usage": usage})
}

fn usage() -> Value {
    json!({
        "prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120,
        "prompt_tokens_details": {"cached_tokens": 60}, "completion_tokens_details": {"reasoning_tokens": 5},
    })
}
