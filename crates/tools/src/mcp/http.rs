//! Streamable HTTP: one POST for each message, answered with JSON or with a stream of events.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use onbook_flow::Json;
use reqwest::{Method, Response};

use super::message::{MOST_BYTES, Message, answered, reply};
use crate::http::{Service, answer};
use crate::retry::Miss;
use crate::setback::{Reach, Setback};
use crate::{Job, json};

const SESSION_HEADER: &str = "mcp-session-id";
const RESUME_PAUSE: Duration = Duration::from_millis(250);

pub(super) struct Remote {
    service: Arc<Service>,
    session_id: OnceLock<String>,
    over: AtomicBool,
}

impl Remote {
    pub fn new(service: Arc<Service>) -> Self {
        Self { service, session_id: OnceLock::new(), over: AtomicBool::new(false) }
    }

    pub fn is_over(&self) -> bool {
        self.over.load(Ordering::Relaxed)
    }

    pub async fn send(&self, job: &Job<'_>, message: Message) -> Result<Json, Miss> {
        let response = match self.request(job, &message, Some(&message.text), "").await {
            Ok(response) => response,
            Err(miss) => return Err(self.refusal(&message, miss)),
        };
        if message.method == "initialize"
            && let Some(id) = response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok())
        {
            self.session_id.get_or_init(|| id.to_owned());
        }
        if message.id.is_none() {
            return Ok(Json::Null);
        }
        if answer::media_type(&response).is_some_and(|media| media.essence_str() == "text/event-stream") {
            return self.follow(job, &message, response).await;
        }
        message.result(answer::result(response, message.limit).await?, 0)
    }

    fn refusal(&self, message: &Message, miss: Miss) -> Miss {
        let failure = &miss.setback.failure;
        if !matches!(failure.status, Some(400 | 404)) {
            return miss;
        }
        // The server has forgotten the session, or has been replaced by one of another revision.
        let code = failure.body["error"]["code"].as_i64();
        let is_about_tool = matches!(code, Some(-32602 | -32021 | -32020));
        if !is_about_tool && !matches!(message.method, "server/discover" | "initialize") {
            self.over.store(true, Ordering::Relaxed);
        }
        code.and_then(|_| message.result(failure.body.clone(), 0).err())
            .map(
                |error| {
                    if is_about_tool {
                        error
                    } else {
                        Setback { reach: Reach::Unsent, ..error.setback }.into()
                    }
                },
            )
            .unwrap_or(miss)
    }

    /// With no `body`, it asks for the events after `last_event`.
    async fn request(
        &self,
        job: &Job<'_>,
        message: &Message,
        body: Option<&str>,
        last_event: &str,
    ) -> Result<Response, Miss> {
        let mut request = self.service.request(if body.is_some() { Method::POST } else { Method::GET });
        let own = [
            ("accept", "application/json, text/event-stream"),
            ("content-type", body.map_or("", |_| "application/json")),
            (SESSION_HEADER, self.session_id.get().map_or("", String::as_str)),
            ("last-event-id", last_event),
        ];
        for (name, value) in message.headers.iter().map(|(name, value)| (&**name, &**value)).chain(own) {
            request.set(name, value).map_err(Setback::input)?;
        }
        request.set_key(job).map_err(Setback::input)?;
        request.body = body.map(Into::into);
        self.service.send(job, &request).await
    }

    /// Reads events up to the answer, resuming a stream that ends early if its events have ids.
    async fn follow(&self, job: &Job<'_>, message: &Message, mut response: Response) -> Result<Json, Miss> {
        let unanswered =
            || Miss::passing(Setback::new(Reach::Unsure, "connection", "the stream ended with no answer"));
        let reading = job.reading();
        let mut events = Events { pause: RESUME_PAUSE, ..Events::default() };
        loop {
            let Ok(Some(chunk)) = response.chunk().await else {
                if events.last_id.is_empty() {
                    return Err(unanswered());
                }
                tokio::time::sleep(events.pause).await;
                response =
                    self.request(&reading, message, None, &events.last_id).await.map_err(|_| unanswered())?;
                events = Events { last_id: events.last_id, pause: events.pause, ..Events::default() };
                continue;
            };
            for data in events.push(&chunk) {
                let Ok(event) = json::parse(&data) else { continue };
                if answered(&event) == message.id {
                    return message.result(event, data.len());
                }
                if let Some(reply) = reply(&event) {
                    // If this is lost, the server's own answer or the time limit says so.
                    let _ = self.request(&reading, message, Some(&reply), "").await;
                }
            }
            if events.line.len() + events.data.len() > MOST_BYTES {
                return Err(answer::too_large(message.limit));
            }
        }
    }
}

/// Server-sent events, from chunks that may end anywhere.
#[derive(Default)]
struct Events {
    line: Vec<u8>,
    after_return: bool,
    data: String,
    /// It counts only once its event is whole.
    id: Option<String>,
    last_id: String,
    pause: Duration,
}

impl Events {
    /// The data of each event that this chunk completes.
    fn push(&mut self, chunk: &[u8]) -> Vec<String> {
        let mut complete = Vec::new();
        for &byte in chunk {
            match byte {
                b'\n' if self.after_return => {}
                b'\n' | b'\r' => complete.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.after_return = byte == b'\r';
        }
        complete
    }

    fn end_line(&mut self) -> Option<String> {
        let line = std::mem::take(&mut self.line);
        if line.is_empty() {
            self.last_id = self.id.take().unwrap_or_else(|| self.last_id.clone());
            return Some(std::mem::take(&mut self.data));
        }
        let line = String::from_utf8_lossy(&line);
        let (field, value) = line.trim_start_matches('\u{feff}').split_once(':')?;
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "data" => self.data.extend([value, "\n"]),
            "id" => self.id = Some(value.to_owned()),
            "retry" => self.pause = Duration::from_millis(value.parse::<u32>().ok()?.max(10).into()),
            _ => {}
        }
        None
    }
}
