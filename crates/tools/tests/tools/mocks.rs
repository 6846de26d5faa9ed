//! Servers on loopback for the tests to call, and ways to look at what came of it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use onbook_flow::{Failure, Json, JsonObject, Outcome, Tool};
use onbook_tools::{ToolLimits, Tools};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

pub const HANG: &str = "hang";
pub const DROP: &str = "drop";

/// Tools with the one connection `service`.
pub fn connected(connection: Json) -> Tools {
    let connections = serde_json::from_value(json!({ "service": connection })).unwrap();
    Tools::new(connections, "unused".into(), None, ToolLimits { result_bytes: 4096, ..Default::default() })
        .unwrap()
}

#[track_caller]
pub fn succeeded(outcome: Outcome) -> Json {
    let Outcome::Succeeded(result) = outcome else { panic!("expected success: {outcome:?}") };
    result
}

#[track_caller]
pub fn failed(outcome: Outcome) -> Failure {
    let Outcome::Failed(failure) = outcome else { panic!("expected a failure: {outcome:?}") };
    failure
}

#[track_caller]
pub fn unknown(outcome: Outcome) -> Failure {
    let Outcome::Unknown(failure) = outcome else { panic!("expected an unknown outcome: {outcome:?}") };
    failure
}

#[track_caller]
pub fn mentions(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}

/// A port that refuses connections for as long as the socket is kept.
pub fn closed_port() -> (TcpSocket, u16) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

pub struct Mock {
    pub port: u16,
    received: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    async fn listen() -> (Self, TcpListener, impl Fn(String)) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = Self { port: listener.local_addr().unwrap().port(), received: Arc::default() };
        let received = mock.received.clone();
        (mock, listener, move |text| received.lock().unwrap().push(text))
    }

    /// Gives each request the next answer, as it is written. After the last, it refuses connections.
    pub async fn http(answers: &[&str]) -> Self {
        let answers: Vec<_> = answers.iter().map(|answer| answer.to_string()).collect();
        let (mock, listener, record) = Self::listen().await;
        tokio::spawn(async move {
            for answer in answers {
                let mut stream = tokio::io::BufReader::new(listener.accept().await.unwrap().0);
                let mut head = String::new();
                while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await.unwrap() > 0 {}
                let length =
                    head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap_or(0)];
                stream.read_exact(&mut body).await.unwrap();
                record(head + std::str::from_utf8(&body).unwrap());
                match answer.as_str() {
                    HANG => std::future::pending().await,
                    DROP => {}
                    answer => stream.write_all(answer.as_bytes()).await.unwrap(),
                }
            }
        });
        mock
    }

    /// Takes one message, but gives `reply` to the line that starts with `at`.
    pub async fn smtp(at: &'static str, reply: &'static str) -> Self {
        let (mock, listener, record) = Self::listen().await;
        tokio::spawn(async move {
            let (reader, mut writer) = listener.accept().await.unwrap().0.into_split();
            let mut lines = tokio::io::BufReader::new(reader).lines();
            writer.write_all(b"220 ready\r\n").await.unwrap();
            let mut in_message = false;
            while let Ok(Some(line)) = lines.next_line().await {
                record(line.clone());
                if in_message && line != "." {
                    continue;
                }
                in_message = line == "DATA";
                let usual = if in_message { "354 go on" } else { "250 ok" };
                match if line.starts_with(at) { reply } else { usual } {
                    HANG => std::future::pending().await,
                    DROP => return,
                    reply => drop(writer.write_all(format!("{reply}\r\n").as_bytes()).await),
                }
            }
        });
        mock
    }

    pub fn received(&self) -> Vec<String> {
        self.received.lock().unwrap().clone()
    }
}

/// A Python program, which is killed when this is dropped.
pub struct Python {
    child: Child,
    lines: mpsc::Receiver<String>,
}

impl Python {
    /// Says that the test is skipped where Python or that module is not installed.
    pub fn has(module: &str) -> bool {
        let probe = Command::new("python3").args(["-c", &format!("import {module}")]).output();
        let has = probe.is_ok_and(|output| output.status.success());
        if !has {
            eprintln!("skipped: this test needs python3 with {module}");
        }
        has
    }

    pub fn start(module: &str, args: &[&str]) -> Option<Self> {
        Self::has(module).then_some(())?;
        let mut child = Command::new("python3").args(args).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Some(Self { child, lines })
    }

    pub fn next_json(&self) -> Json {
        self.lines.recv_timeout(Duration::from_secs(30)).unwrap().parse().unwrap()
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// What the compiler makes of these definitions, by name.
pub fn compiled(tools: JsonObject) -> BTreeMap<String, Tool> {
    let compiled = onbook_lang::compile_str(&serde_json::json!({"name": "a", "tools": tools}).to_string());
    let flow = compiled.flow.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics));
    flow.tools.iter().map(|tool| (tool.name.clone(), tool.clone())).collect()
}
