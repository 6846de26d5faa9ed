//! Gemini's `generateContent` and `batchEmbedContents`.

use serde_json::{Value, json};

use super::script::{data, pieces};
use super::{
    Api, KEY, Request, SIGNATURE, Said, Stop, Verdict, check_name, check_unique, items, joined_texts,
    only_members, rule, schemas, text, vector,
};

pub struct Gemini;

impl Api for Gemini {
    fn check(&self, request: &Request) -> Verdict {
        let body = &request.body;
        rule(request.header("x-goog-api-key") == KEY, "no API key")?;
        let (model, method) = request
            .path
            .strip_prefix("/v1beta/")
            .and_then(|rest| rest.split_once(':'))
            .ok_or("no such route")?;
        if method == "batchEmbedContents" {
            let requests = items(&body["requests"]);
            rule((1..=100).contains(&requests.len()), "1 to 100 requests")?;
            return requests.iter().try_for_each(|request| {
                only_members(request, "model content taskType outputDimensionality")?;
                rule(request["model"] == model, "each request must name the model")?;
                rule(!joined_texts(&request["content"]["parts"]).is_empty(), "a text is empty")
            });
        }
        rule(matches!(method, "generateContent" | "streamGenerateContent?alt=sse"), "no such route")?;
        only_members(body, "systemInstruction contents generationConfig tools toolConfig safetySettings")?;
        check_contents(items(&body["contents"]))?;
        let functions = items(&body["tools"][0]["functionDeclarations"]);
        rule(
            !functions.is_empty() || body.get("tools").or(body.get("toolConfig")).is_none(),
            "`tools` must be given",
        )?;
        check_unique(functions.iter().map(|function| &function["name"]), "tools' names")?;
        for function in functions {
            only_members(function, "name description parametersJsonSchema")?;
            check_name(&function["name"])?;
            rule(
                text(&function["name"]).starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'),
                "a name must start with a letter or _",
            )?;
            schemas::gemini(&function["parametersJsonSchema"])?;
        }
        let generation = &body["generationConfig"];
        only_members(
            generation,
            "maxOutputTokens temperature topP thinkingConfig responseMimeType responseJsonSchema",
        )?;
        generation.get("responseJsonSchema").map_or(Ok(()), |schema| {
            rule(generation["responseMimeType"] == "application/json", "a schema needs its MIME type")?;
            schemas::gemini(schema)
        })
    }

    fn transcript(&self, body: &Value) -> Vec<(String, String)> {
        let line = |content: &Value| {
            (
                content["role"].as_str().unwrap_or("system").replace("model", "assistant"),
                joined_texts(&content["parts"]),
            )
        };
        [&body["systemInstruction"]].into_iter().chain(items(&body["contents"])).map(line).collect()
    }

    fn whole(&self, said: &Said) -> Value {
        ending(said, parts(said))
    }

    fn events(&self, said: &Said, _body: &Value) -> Vec<String> {
        let mut parts = parts(said);
        let last = ending(said, Vec::from_iter(parts.pop()));
        let chunk = |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}], "usageMetadata": {"promptTokenCount": 100}});
        parts.into_iter().map(chunk).chain([last]).map(|event| data(&event)).collect()
    }

    fn error(&self, status: u16, _code: &str, message: &str) -> Value {
        json!({"error": {"code": status, "message": message}})
    }

    fn vectors(&self, body: &Value) -> Value {
        let embedding =
            |request: &Value| json!({"values": vector(&joined_texts(&request["content"]["parts"]))});
        json!({"embeddings": items(&body["requests"]).iter().map(embedding).collect::<Value>()})
    }
}

fn check_contents(contents: &[Value]) -> Verdict {
    let mut owed: Vec<&Value> = Vec::new();
    for (index, content) in contents.iter().enumerate() {
        rule(content["role"] == ["user", "model"][index % 2], "roles must alternate")?;
        let parts = items(&content["parts"]);
        rule(!parts.is_empty() && parts.iter().all(|part| part["text"] != ""), "a message is empty")?;
        let responses: Vec<_> = parts.iter().filter_map(|part| part.get("functionResponse")).collect();
        let pairs = |(call, response): (&&Value, &&Value)| {
            call["name"] == response["name"]
                && call["id"] == response["id"]
                && response["response"].is_object()
        };
        rule(
            responses.len() == owed.len() && owed.iter().zip(&responses).all(pairs),
            "all of a turn's calls need their responses next",
        )?;
        owed = parts.iter().filter_map(|part| part.get("functionCall")).collect();
        for call in &owed {
            check_name(&call["name"])?;
            rule(call["args"].is_object(), "arguments must be an object")?;
        }
        if let Some(first) = parts.iter().find(|part| part.get("functionCall").is_some()) {
            let signed =
                [SIGNATURE, "skip_thought_signature_validator"].contains(&text(&first["thoughtSignature"]));
            rule(signed, "the first call needs its thought signature")?;
        }
    }
    rule(contents.len() % 2 == 1, "the last message must be the user's")
}

/// Gemini parses arguments itself, and leaves out a call whose arguments it cannot.
fn parts(said: &Said) -> Vec<Value> {
    let mut parts = vec![json!({"text": "Hmm.", "thought": true})];
    parts.extend(pieces(&said.text).iter().map(|piece| json!({"text": piece})));
    for (index, (name, arguments)) in said.calls.iter().enumerate() {
        let mut part = json!({"functionCall": {"name": name}});
        if !arguments.is_empty() {
            let Ok(arguments) = serde_json::from_str(arguments) else { continue };
            part["functionCall"]["args"] = arguments;
        }
        if index == 0 {
            part["thoughtSignature"] = SIGNATURE.into();
        }
        parts.push(part);
    }
    parts
}

fn ending(said: &Said, parts: Vec<Value>) -> Value {
    let usage = json!({"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 15, "thoughtsTokenCount": 5});
    let is_malformed = |(_, arguments): &(String, String)| {
        !arguments.is_empty() && serde_json::from_str::<Value>(arguments).is_err()
    };
    let reason = match said.stop {
        Stop::Filtered => return json!({"promptFeedback": {"blockReason": "OTHER"}, "usageMetadata": usage}),
        Stop::Refused => "SAFETY",
        Stop::Truncated => "MAX_TOKENS",
        Stop::Done if said.calls.iter().any(is_malformed) => "MALFORMED_FUNCTION_CALL",
        Stop::Done => "STOP",
    };
    json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}], "usageMetadata": usage})
}
