//! `examples/backend.py`, on a port of its own.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::Value;

use super::{PATIENCE, Running, repository};

pub struct Backend {
    address: String,
    _process: Running,
}

impl Backend {
    pub fn start() -> Self {
        let script = repository().join("examples/backend.py");
        let mut process = Running::spawn(Command::new("python3").arg(script).arg("0"));
        Self { address: format!("127.0.0.1:{}", process.until("")), _process: process }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Every POST that it has had: `{path, key, body, status, repeated}`.
    pub fn writes(&self) -> Vec<Value> {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(b"GET /writes HTTP/1.0\r\n\r\n").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}
