//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::script::{data, pieces};
use super::{
    Api, KEY, Request, SIGNATURE, Said, Stop, Verdict, check_name, check_unique, items, joined_texts,
    only_members, rule, schemas, text,
};

pub struct Anthropic;

impl Api for Anthropic {
    fn check(&self, request: &Request) -> Verdict {
        let body = &request.body;
        rule(request.path == "/v1/messages", "no such route")?;
        rule(request.header("x-api-key") == KEY, "no API key")?;
        rule(request.header("anthropic-version") == "2023-06-01", "`anthropic-version` is required")?;
        only_members(
            body,
            "model max_tokens system messages stream tools tool_choice output_config temperature top_p thinking metadata",
        )?;
        rule(body["model"].is_string(), "`model` is required")?;
        rule(body["max_tokens"].is_u64(), "`max_tokens` is required")?;

        let (messages, tools) = (items(&body["messages"]), items(&body["tools"]));
        check_messages(messages)?;
        let blocks =
            || messages.iter().flat_map(|message| items(&message["content"])).chain(items(&body["system"]));
        let is_blank = |block: &Value| block["type"] == "text" && text(&block["text"]).trim().is_empty();
        rule(!blocks().any(is_blank), "a text block is blank")?;
        rule(
            blocks().chain(tools).filter(|block| block["cache_control"].is_object()).count() <= 4,
            "at most 4 cache marks",
        )?;
        let calls = || blocks().filter(|block| block["type"] == "tool_use");
        check_unique(calls().map(|call| &call["id"]), "calls' ids")?;
        rule(
            !tools.is_empty() || (calls().count() == 0 && body.get("tool_choice").is_none()),
            "`tools` must be given",
        )?;
        rule(
            body["thinking"]["type"] != "enabled" || body["tool_choice"]["type"] != "any",
            "a call cannot be forced while thinking",
        )?;
        check_unique(tools.iter().map(|tool| &tool["name"]), "tools' names")?;
        for tool in tools {
            check_name(&tool["name"])?;
            let schema = &tool["input_schema"];
            if tool["strict"] == true {
                schemas::anthropic_strict(schema)
            } else {
                schemas::well_formed(schema)
            }?;
        }
        body["output_config"].get("format").map_or(Ok(()), |format| {
            rule(format["type"] == "json_schema", "unknown format")?;
            schemas::anthropic_strict(&format["schema"])
        })
    }

    fn transcript(&self, body: &Value) -> Vec<(String, String)> {
        let line = |message: &Value| (text(&message["role"]).into(), joined_texts(&message["content"]));
        [("system".into(), joined_texts(&body["system"]))]
            .into_iter()
            .chain(items(&body["messages"]).iter().map(line))
            .collect()
    }

    fn whole(&self, said: &Said) -> Value {
        let mut content = vec![json!({"type": "thinking", "thinking": "Hmm.", "signature": SIGNATURE})];
        content.extend((!said.text.is_empty()).then(|| json!({"type": "text", "text": said.text})));
        for (index, (name, arguments)) in said.calls.iter().enumerate() {
            content.push(call(index, name, serde_json::from_str(arguments).unwrap()));
        }
        message(content, Some(stop_reason(said)), 20)
    }

    fn events(&self, said: &Said, _body: &Value) -> Vec<String> {
        let deltas = |kind: &str, member: &str, whole: &str| {
            Vec::from_iter(pieces(whole).into_iter().map(|piece| json!({"type": kind, member: piece})))
        };
        let thinking =
            [deltas("thinking_delta", "thinking", "Hmm."), deltas("signature_delta", "signature", SIGNATURE)];
        let mut blocks = vec![(json!({"type": "thinking", "thinking": ""}), thinking.concat())];
        if !said.text.is_empty() {
            blocks.push((json!({"type": "text", "text": ""}), deltas("text_delta", "text", &said.text)));
        }
        for (index, (name, arguments)) in said.calls.iter().enumerate() {
            blocks
                .push((call(index, name, json!({})), deltas("input_json_delta", "partial_json", arguments)));
        }
        let mut events = vec![
            json!({"type": "message_start", "message": message(Vec::new(), None, 1)}),
            json!({"type": "ping"}),
        ];
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
            events.extend(
                deltas
                    .iter()
                    .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
            );
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason(said)}, "usage": {"output_tokens": 20}}));
        events.push(json!({"type": "message_stop"}));
        events.iter().map(|event| format!("event: {}\n{}", text(&event["type"]), data(event))).collect()
    }

    fn error(&self, status: u16, _code: &str, message: &str) -> Value {
        let kind = match status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            500 => "api_error",
            501.. => "overloaded_error",
            _ => "invalid_request_error",
        };
        json!({"type": "error", "error": {"type": kind, "message": message}})
    }
}

fn check_messages(messages: &[Value]) -> Verdict {
    let mut owed: Vec<&Value> = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        rule(message["role"] == ["user", "assistant"][index % 2], "roles must alternate")?;
        let blocks = items(&message["content"]);
        rule(!blocks.is_empty() || !text(&message["content"]).is_empty(), "a message is empty")?;
        let of = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
        let leading = blocks.iter().map_while(|block| block.get("tool_use_id"));
        rule(
            leading.eq(owed.iter().copied()) && of("tool_result").count() == owed.len(),
            "results must open the message after their calls",
        )?;
        for block in of("thinking") {
            rule(
                block == &blocks[0] && block["thinking"] == "Hmm." && block["signature"] == SIGNATURE,
                "thinking must come first, unchanged",
            )?;
        }
        for call in of("tool_use") {
            check_name(&call["id"])?;
            check_name(&call["name"])?;
            rule(call["input"].is_object(), "arguments must be an object")?;
        }
        owed = of("tool_use").map(|call| &call["id"]).collect();
    }
    rule(messages.len() % 2 == 1, "the last message must be the user's")
}

fn call(index: usize, name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": format!("toolu_{index}"), "name": name, "input": input})
}

fn message(content: Vec<Value>, stop_reason: Option<&str>, output_tokens: u32) -> Value {
    let usage = json!({"input_tokens": 30, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": output_tokens});
    json!({"type": "message", "id": "msg", "role": "assistant", "model": "m", "content": content, "stop_reason": stop_reason, "usage": usage})
}

fn stop_reason(said: &Said) -> &'static str {
    match said.stop {
        Stop::Truncated => "max_tokens",
        Stop::Refused | Stop::Filtered => "refusal",
        Stop::Done if said.calls.is_empty() => "end_turn",
        Stop::Done => "tool_use",
    }
}
