//! What a mock does with each request, in no provider's terms.

use serde_json::Value;

use super::{Api, Request};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stop {
    #[default]
    Done,
    Truncated,
    /// By the model.
    Refused,
    /// By the provider's filter.
    Filtered,
}

/// Every answer counts 100 tokens in, 60 of them cached, and 20 out, 5 of them reasoning.
#[derive(Clone, Default)]
pub struct Said {
    pub text: String,
    /// Names, and arguments as written.
    pub calls: Vec<(String, String)>,
    pub stop: Stop,
}

impl Said {
    pub fn text(text: impl ToString) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    pub fn call(mut self, name: &str, arguments: &str) -> Self {
        self.calls.push((name.into(), arguments.into()));
        self
    }

    pub fn stop(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }
}

/// As a stream would carry it.
pub(super) fn pieces(text: &str) -> Vec<String> {
    let chars: Vec<char> = text.chars().collect();
    chars.chunks(4.max(chars.len() / 20)).map(String::from_iter).collect()
}

pub(super) fn data(event: &Value) -> String {
    format!("data: {event}")
}

#[derive(Clone)]
pub enum Step {
    /// Streamed, if the request asks.
    Say(Said),
    /// The stream is closed after this text, with no ending.
    Cut(&'static str),
    /// The stream stays open after this text.
    Stall(&'static str),
    /// The stream reports an overload after this text.
    Overload(&'static str),
    Silence,
    Vectors,
    Error {
        status: u16,
        code: &'static str,
        message: String,
        header: String,
    },
    /// A 200 with this content type and body, which no spec checks.
    Raw(&'static str, String),
}

pub fn says(text: impl ToString) -> Step {
    Step::Say(Said::text(text))
}

impl Step {
    pub fn error(status: u16, message: &str) -> Self {
        Self::Error { status, code: "", message: message.into(), header: String::new() }
    }

    pub fn with_header(status: u16, header: &str) -> Self {
        Self::Error { status, code: "", message: "Not here or now".into(), header: format!("{header}\r\n") }
    }

    pub(super) fn render(&self, api: &dyn Api, request: &Request) -> String {
        let http = |status: u16, header: &str, kind: &str, body: &str| {
            format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{header}content-type: {kind}\r\n\r\n{body}")
        };
        let json = |body: Value| http(200, "", "application/json", &body.to_string());
        let stream = |events: Vec<String>| {
            let body: String = events.iter().flat_map(|event| [event, "\r\n\r\n"]).collect();
            http(200, "", "text/event-stream; charset=utf-8", &body)
        };
        // The text is whole pieces, so the marker is an event of its own.
        let unfinished = |text: &str| {
            let mut events = api.events(&Said::text(format!("{text}####")), &request.body);
            events.truncate(events.iter().position(|event| event.contains("####")).unwrap());
            events
        };
        match self {
            Self::Say(said) if request.body["stream"] == true || request.path.contains(":stream") => {
                stream(api.events(said, &request.body))
            }
            Self::Say(said) => json(api.whole(said)),
            Self::Cut(text) | Self::Stall(text) => stream(unfinished(text)),
            Self::Overload(text) => {
                stream([unfinished(text), vec![data(&api.error(503, "", "Overloaded"))]].concat())
            }
            Self::Silence => String::new(),
            Self::Vectors => json(api.vectors(&request.body)),
            Self::Error { status, code, message, header } => {
                http(*status, header, "application/json", &api.error(*status, code, message).to_string())
            }
            Self::Raw(kind, body) => http(200, "", kind, body),
        }
    }
}
