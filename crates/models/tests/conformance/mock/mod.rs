//! A server that refuses what the real service would, and otherwise follows a script.

mod anthropic;
mod gemini;
mod openai;
mod schemas;
mod script;
mod spec;

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use onbook_flow::model::{Respond, Response};
use onbook_models::{Model, ModelConfig, hosted};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub use script::{Said, Step, Stop, says};

pub const KEY: &str = "sk-secret";
/// What a model's calls carry, and must be given back.
pub const SIGNATURE: &str = "c2lnbmVk";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    OpenAi,
    Ollama,
    Anthropic,
    Gemini,
}

impl Service {
    pub fn provider(self) -> &'static str {
        match self {
            Self::OpenAi | Self::Ollama => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
        }
    }

    fn api(self) -> &'static dyn Api {
        match self {
            Self::OpenAi => &openai::OpenAi { is_ollama: false },
            Self::Ollama => &openai::OpenAi { is_ollama: true },
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
        }
    }
}

/// The rule that was broken, if one was.
type Verdict = Result<(), String>;

fn rule(holds: bool, broken: &str) -> Verdict {
    if holds { Ok(()) } else { Err(broken.to_owned()) }
}

trait Api: Sync {
    fn check(&self, request: &Request) -> Verdict;
    /// The system prompt, then each message, as roles and texts.
    fn transcript(&self, body: &Value) -> Vec<(String, String)>;
    fn whole(&self, said: &Said) -> Value;
    /// Each event's lines.
    fn events(&self, said: &Said, body: &Value) -> Vec<String>;
    fn error(&self, status: u16, code: &str, message: &str) -> Value;
    fn vectors(&self, _body: &Value) -> Value {
        unreachable!("this service has no embeddings")
    }
}

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    requests: Vec<Request>,
    refusals: Vec<String>,
}

pub struct Mock {
    service: Service,
    url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    /// It stops with the test's runtime.
    pub async fn start(service: Service, script: impl IntoIterator<Item = Step>) -> Self {
        spec::load();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { script: script.into_iter().collect(), ..State::default() }));
        let shared = state.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serve(service.api(), socket, shared.clone()));
            }
        });
        Self { service, url, state }
    }

    /// Its entry in `onbook.yaml`, with `settings` added.
    pub fn config(&self, settings: Value) -> ModelConfig {
        let mut entry = json!({"provider": self.service.provider(), "model": "m", "base_url": self.url});
        if self.service != Service::Ollama {
            entry["api_key"] = KEY.into();
        }
        if self.service == Service::OpenAi {
            // The default for OpenAI's own host.
            entry["token_field"] = "max_completion_tokens".into();
        }
        entry.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        serde_json::from_value(entry).unwrap()
    }

    pub fn model(&self) -> Arc<dyn Model> {
        self.model_with(json!({}))
    }

    pub fn model_with(&self, settings: Value) -> Arc<dyn Model> {
        hosted(&self.config(settings)).unwrap()
    }

    pub async fn respond(&self, request: &Respond) -> Result<Response, String> {
        crate::requests::listen(&*self.model(), request).await.0
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn count(&self) -> usize {
        self.requests().len()
    }

    pub fn body(&self, index: usize) -> Value {
        self.requests().swap_remove(index).body
    }

    pub fn transcript(&self, index: usize) -> Vec<(String, String)> {
        self.service.api().transcript(&self.body(index))
    }

    pub fn system(&self, index: usize) -> String {
        self.transcript(index).swap_remove(0).1
    }

    /// For a test that breaks a rule on purpose. Any other refusal fails its test.
    pub fn take_refusals(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().refusals)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.take_refusals(), [""; 0], "the service refused a request");
        }
    }
}

async fn serve(api: &dyn Api, socket: TcpStream, state: Arc<Mutex<State>>) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    let mut head = String::new();
    while socket.read_line(&mut head).await? > 2 {}
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let mut body = vec![0; headers["content-length"].parse().unwrap()];
    socket.read_exact(&mut body).await?;
    let path = head.strip_prefix("POST ").unwrap().split(' ').next().unwrap().to_owned();
    let request = Request { path, headers, body: serde_json::from_slice(&body)? };

    // A panic in here, such as for an answer that breaks the spec, poisons the lock and so fails the test.
    let (response, hangs) = {
        let mut state = state.lock().unwrap();
        let is_json = rule(request.header("content-type") == "application/json", "the body must be JSON");
        let step = match is_json.and_then(|()| api.check(&request)) {
            Ok(()) => state.script.pop_front().expect("more requests than the script has steps"),
            Err(broken) => {
                state.refusals.push(broken.clone());
                Step::error(400, &broken)
            }
        };
        let response = step.render(api, &request);
        state.requests.push(request);
        (response, matches!(step, Step::Silence | Step::Stall(_)))
    };
    // Small pieces end in the middle of lines and of characters.
    for piece in response.as_bytes().chunks(7.max(response.len() / 200)) {
        socket.write_all(piece).await?;
        tokio::task::yield_now().await;
    }
    if hangs {
        std::future::pending::<()>().await;
    }
    Ok(())
}

/// Empty for anything but an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty for anything but a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn joined_texts(parts: &Value) -> String {
    items(parts).iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n\n")
}

fn only_members(object: &Value, known: &str) -> Verdict {
    let mut members = object.as_object().ok_or("an object was expected")?.keys();
    let unknown = members.find(|member| !known.split(' ').any(|known| known == *member));
    unknown.map_or(Ok(()), |member| Err(format!("unknown member `{member}`")))
}

fn check_name(name: &Value) -> Verdict {
    let plain = text(name).chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    rule(plain && (1..=64).contains(&text(name).len()), "a name must be 1 to 64 letters, digits, _ and -")
}

fn check_unique<'v>(values: impl Iterator<Item = &'v Value>, what: &str) -> Verdict {
    let mut seen = std::collections::HashSet::new();
    rule(values.map(text).all(|value| seen.insert(value)), &format!("{what} must be unique"))
}

/// The mock's embedding of a text: its length, and a constant.
fn vector(text: &str) -> Value {
    json!([text.len() as f64, 0.5])
}
