//! A scripted model that speaks OpenAI's chat completions.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Request, Server, items};

pub enum Reply {
    Say(&'static str),
    Call(&'static str, Value),
}

#[derive(Default)]
struct Script {
    readings: Vec<(&'static str, Value)>,
    replies: VecDeque<Reply>,
}

pub struct Model {
    pub server: Server,
    script: Arc<Mutex<Script>>,
}

impl Model {
    /// What it says once its replies have run out.
    pub const STOCK_REPLY: &str = "I see. Do go on.";

    pub fn start() -> Self {
        let script = Arc::<Mutex<Script>>::default();
        let shared = script.clone();
        Self { server: Server::start(move |request| Some(shared.lock().unwrap().answer(request))), script }
    }

    /// Whenever the prompt's last message has these words, it reports `values`, `intent`, `judgments` or `routes`.
    pub fn reads(&self, words: &'static str, report: Value) -> &Self {
        self.script.lock().unwrap().readings.push((words, report));
        self
    }

    /// Each is used once, in order.
    pub fn replies(&self, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.script.lock().unwrap().replies.extend(replies);
        self
    }

    pub fn calls(&self) -> usize {
        self.server.requests().len()
    }
}

impl Script {
    fn answer(&mut self, Request { body, .. }: &Request) -> (&'static str, String) {
        let message = match body.get("response_format") {
            Some(_) => json!({"content": self.read(body).to_string()}),
            None => match self.replies.pop_front().unwrap_or(Reply::Say(Model::STOCK_REPLY)) {
                Reply::Say(text) => json!({"content": text}),
                Reply::Call(name, args) => {
                    let function = json!({"name": name, "arguments": args.to_string()});
                    let id = format!("call_{}", self.replies.len());
                    json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]})
                }
            },
        };
        let finish = if message["content"].is_string() { "stop" } else { "tool_calls" };
        if body["stream"] != true {
            let choice = json!({"index": 0, "message": message, "finish_reason": finish});
            return ("application/json", json!({"choices": [choice]}).to_string());
        }
        let chunk = |delta: Value, finish: Option<&str>| {
            format!(
                "data: {}\n\n",
                json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
            )
        };
        let chunks: String = match message["content"].as_str() {
            Some(text) => {
                text.split_inclusive(' ').map(|word| chunk(json!({"content": word}), None)).collect()
            }
            None => chunk(message, None),
        };
        ("text/event-stream", chunks + &chunk(json!({}), Some(finish)) + "data: [DONE]\n\n")
    }

    fn read(&self, body: &Value) -> Value {
        let latest = items(&body["messages"]).last().unwrap()["content"].to_string();
        let mut report = json!({"values": {}, "intent": "", "judgments": {}, "routes": []});
        if let Some((_, Value::Object(given))) =
            self.readings.iter().find(|(words, _)| latest.contains(words))
        {
            report.as_object_mut().unwrap().extend(given.clone());
        }
        report
    }
}
