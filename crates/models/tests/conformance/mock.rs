use std::sync::{Arc, Mutex};

use onbook_models::{Model, ModelConfig, Provider, hosted};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

pub const KEY: &str = "sk-secret";

/// A model whose server gives these HTTP responses in turn, and the requests that it got.
pub async fn serve(provider: Provider, responses: Vec<String>) -> (Arc<dyn Model>, Arc<Mutex<Vec<Value>>>) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = Some(format!("http://{}", listener.local_addr().unwrap()));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    tokio::spawn(async move {
        for response in responses {
            let mut socket = BufReader::new(listener.accept().await.unwrap().0);
            let mut head = String::new();
            while socket.read_line(&mut head).await.unwrap() > 2 {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            socket.read_exact(&mut body).await.unwrap();
            let body = serde_json::from_slice(&body).unwrap();
            assert!(head.contains(KEY));
            if provider == Provider::OpenAi {
                check_against_spec(&body);
            }
            log.lock().unwrap().push(body);
            socket.write_all(response.as_bytes()).await.unwrap();
        }
    });
    let config = ModelConfig {
        provider,
        base_url,
        model: Some("m".into()),
        api_key: Some(KEY.into()),
        ..Default::default()
    };
    (hosted(&config).unwrap(), seen)
}

fn check_against_spec(request: &Value) {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/specs/openai.openapi.json");
    let Ok(spec) = std::fs::read(path) else { return eprintln!("skipped: OpenAI's spec is absent") };
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:spec", serde_json::from_slice(&spec).unwrap()).unwrap();
    let schema =
        compiler.compile("urn:spec#/components/schemas/CreateChatCompletionRequest", &mut schemas).unwrap();
    schemas.validate(request, schema).unwrap();
}

pub fn http(status: u16, header: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{header}\r\n\r\n{body}")
}

pub fn whole(provider: Provider, text: &str) -> String {
    let body = match provider {
        Provider::OpenAi => json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}),
        Provider::Anthropic => {
            json!({"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"})
        }
        _ => json!({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]}),
    };
    http(200, "content-type: application/json", &body.to_string())
}

/// The first `count` events of an answer that says "Hi" and calls `find`.
pub fn stream(provider: Provider, count: usize) -> String {
    let events = match provider {
        Provider::OpenAi => vec![
            json!({"choices": [{"delta": {"content": "Hi"}}]}),
            json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "c", "extra_content": "SIGNED", "function": {"name": "find", "arguments": "{\"n\""}}]}}]}),
            json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": ":1}"}}]}, "finish_reason": "tool_calls"}]}),
            json!({"choices": []}),
        ],
        Provider::Anthropic => vec![
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}}),
            json!({"type": "content_block_start", "index": 1, "content_block": {"type": "redacted_thinking", "data": "SIGNED"}}),
            json!({"type": "content_block_start", "index": 2, "content_block": {"type": "tool_use", "id": "c", "name": "find", "input": {}}}),
            json!({"type": "content_block_delta", "index": 2, "delta": {"type": "input_json_delta", "partial_json": "{\"n\":1}"}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
        ],
        _ => vec![
            json!({"candidates": [{"content": {"parts": [{"text": "Hi"}]}}]}),
            json!({"candidates": [{"content": {"parts": [{"functionCall": {"name": "find", "args": {"n": 1}}, "thoughtSignature": "SIGNED"}]}, "finishReason": "STOP"}]}),
        ],
    };
    let body: Vec<_> = events.iter().take(count).map(|event| format!("data: {event}\n\n")).collect();
    http(200, "content-type: text/event-stream", &body.concat())
}
